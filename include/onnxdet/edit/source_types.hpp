// What is known of the values of a model that is to be edited or cut. It is inferred when it is first asked for.
#pragma once

#include <optional>
#include <string>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/model/model.hpp"
#include "onnxdet/transform/inference.hpp"

namespace onnxdet::inline v1::detail {

class SourceTypes {
 public:
  SourceTypes(const Model& model, const OperatorLibrary& operators) : inference(model, {operators}), model_(model) {}

  /// In a function that is called, the type is what all calls agree on, with the sizes that are numbers.
  InputFacts of(ValueId value) { return inference.facts_of(value); }
  ONNXDET_API bool is_in_function(GraphId graph) const;
  /// Whether it is an input or output of the model.
  ONNXDET_API bool is_on_interface(ValueId value) const;
  /// Those that the model declares.
  ONNXDET_API const HashSet<std::string>& symbols();

  Inference inference;

 private:
  Model model_;
  HashSet<std::string> symbols_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/source_types.ipp"
#endif
