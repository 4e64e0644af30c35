// The types that text and drawings show.
#pragma once

#include "onnxdet/infer/driver.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1::detail {

/// What the model declares, and where it declares nothing, what can be inferred.
class KnownTypes {
 public:
  KnownTypes(const Model& model, const OperatorLibrary& operators)
      : editor_(model.data()), inferred_(infer_model(editor_.model(), {operators})) {
    for (const GraphId graph : graphs_under(editor_.model(), editor_.model().main)) in_main_.insert(graph);
  }

  /// Null if there is neither.
  const Type* operator[](ValueId value) const {
    const ModelData& model = editor_.model();
    if (const Type* declared = model.type_of(value)) return declared;
    // What was inferred in a function holds for one call only.
    if (value == ValueId::none || inferred_.values.size() == 0 || !in_main_.contains(model.values[value].graph))
      return nullptr;
    return inferred_.values[value].type == TypeId::none ? nullptr : &inferred_.types[inferred_.values[value].type];
  }

 private:
  ModelEditor editor_;
  InferredModel inferred_;
  HashSet<GraphId> in_main_;
};

}  // namespace onnxdet::inline v1::detail
