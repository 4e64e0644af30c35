// The start and the end of a transform that needs the type of every value, and so cannot leave any in a function.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "onnxdet/infer/driver.hpp"
#include "onnxdet/lower/call.hpp"
#include "onnxdet/transform/frame.hpp"

namespace onnxdet::inline v1::detail {

/// The source with its functions inlined, and at an opset whose operators are inferred. A note tells of each change.
ONNXDET_API Model inferable_source(const TransformStep& step);

class TypedEditor {
 public:
  /// An error of the model is thrown.
  ONNXDET_API TypedEditor(const Model& source, const OperatorLibrary& operators);

  ModelEditor editor;
  const ModelData& model;
  /// Those of the source, each after those that it reads and those of its subgraphs.
  std::vector<NodeId> nodes;

  // What was inferred in the source. Nothing is known of a new value.

  ONNXDET_API InputFacts facts(ValueId value) const;
  /// Of a dense tensor.
  ONNXDET_API std::optional<DataType> dtype(ValueId value) const;
  /// Of a dense tensor of known rank, and else null.
  ONNXDET_API const Shape* shape(ValueId value) const;

  /// Empty outside ONNX's default domain, and where there is no `signature`.
  ONNXDET_API std::string_view op(NodeId node) const;
  /// Null if the operator is not known, or the node does not fit it. That is no error in a branch that never runs.
  ONNXDET_API const Signature* signature(NodeId node) const;
  /// The node's value, else the signature's default, else 0.
  ONNXDET_API std::int64_t integer(NodeId node, std::string_view attribute) const;
  int opset() const { return imported_version(model.imports, "").value_or(0); }

  /// Sorts the nodes, and raises the IR version as far as the new ones need.
  ONNXDET_API Model finish() &&;

 private:
  bool is_checked(NodeId node) const { return index_of(node) >= is_checked_.size() || is_checked_[node]; }

  OperatorLibrary operators_;
  Table<NodeId, bool> is_checked_;
  InferredModel inferred_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/typed_editor.ipp"
#endif
