// The types that text and drawings show.
#pragma once

#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/model/model.hpp"
#include "onnxdet/transform/inference.hpp"

namespace onnxdet::inline v1::detail {

/// What the model declares, and where it declares nothing, what can be inferred.
class KnownTypes {
 public:
  KnownTypes(const Model& model, const OperatorLibrary& operators)
      : editor_(model.data()), inference_(model, {operators}) {
    for (const GraphId graph : graphs_under(editor_.model(), editor_.model().main)) in_main_.insert(graph);
  }

  /// Null if there is neither.
  const Type* operator[](ValueId value) const {
    const ModelData& model = editor_.model();
    if (const Type* declared = model.type_of(value)) return declared;
    // What is inferred in a function need not hold for a later call.
    return value != ValueId::none && in_main_.contains(model.values[value].graph) ? inference_.facts_of(value).type
                                                                                  : nullptr;
  }

 private:
  ModelEditor editor_;
  mutable Inference inference_;
  HashSet<GraphId> in_main_;
};

}  // namespace onnxdet::inline v1::detail
