// Doc strings and metadata: what has them, and how they change.
//
// A metadata key that is there keeps its place, and new ones follow in sorted order.
#pragma once

#include <cstdint>
#include <string_view>

#include "onnxdet/ir/model_data.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1::detail {

/// What has a doc string and metadata.
struct Subject {
  enum class Kind : std::uint8_t { Model, Graph, Node, Value };

  Subject(const Model& whole) : model(&state_of(whole.graph())) {}
  Subject(const GraphView& graph) : kind(Kind::Graph), id(index_of(id_of(graph))), model(&state_of(graph)) {}
  Subject(const FunctionView& function) : Subject(function.body()) {}
  Subject(const NodeView& node) : kind(Kind::Node), id(index_of(id_of(node))), model(&state_of(node)) {}
  Subject(const ValueView& value) : kind(Kind::Value), id(index_of(id_of(value))), model(&state_of(value)) {}

  Kind kind = Kind::Model;
  std::uint32_t id = 0;
  const ModelState* model;
};

/// What `more` says takes the place of what `notes` says of the same thing.
ONNXDET_API void merge_notes(Notes& notes, Notes more);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/notes.ipp"
#endif
