// What is known of the values of a model that is to be edited or cut. It is inferred when it is first asked for.
#pragma once

#include <optional>
#include <string>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1::detail {

class SourceTypes {
 public:
  SourceTypes(const Model& model, const OperatorLibrary& operators) : model_(model), operators_(operators) {}

  /// In a function that is called, the type is what all calls agree on, with the sizes that are numbers.
  ONNXDET_API InputFacts of(ValueId value);
  ONNXDET_API bool is_in_function(GraphId graph) const;
  /// Whether it is an input or output of the model.
  ONNXDET_API bool is_on_interface(ValueId value) const;
  /// Those that the model declares.
  ONNXDET_API const HashSet<std::string>& symbols();

 private:
  ONNXDET_API void note_call(ValueId value, const Type& type);

  Model model_;
  OperatorLibrary operators_;
  std::optional<InferredModel> inferred_;
  HashMap<ValueId, std::optional<Type>> in_calls_;  ///< Nothing where two calls differ in more than the shape.
  HashSet<std::string> symbols_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/source_types.ipp"
#endif
