#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/io/field_numbers.hpp"
#include "onnxdet/io/wire.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/simplify/declared_sizes.hpp"
#include "onnxdet/simplify/sweep.hpp"

namespace onnxdet::inline v1::detail {
namespace declared_sizes {

/// Exporters write -1 for an unknown size, and it is read as that. To onnx's checker it is a number like any other.
inline bool declares_negative_size(const ModelData& model, ValueId value) {
  const NotesId notes = model.values[value].notes;
  if (notes == NotesId::none) return false;
  std::vector<std::string_view> messages{model.notes[notes].written_type};
  for (const int field : {int{TypeField::Tensor}, int{TypeField::Shape}, int{ShapeField::Dim}}) {
    for (const std::string_view outer : std::exchange(messages, {})) wire::append_contents(messages, outer, field);
  }
  // Only a negative number takes all ten bytes.
  return any_of(messages, [](std::string_view fields) {
    return wire::take_fields_below(fields, ShapeField::Expression).size() > 10;
  });
}

/// The type that an output must declare in place of its own, if that is at odds with what is known.
inline std::optional<Type> corrected_type(const ModelData& model, const Knowledge& knowledge, ValueId output) {
  if (model.values[output].kind != ValueKind::NodeOutput || knowledge.shape(output) == nullptr) return std::nullopt;
  std::vector<Dim> sizes = knowledge.shape(output)->dims();
  std::replace_if(sizes.begin(), sizes.end(), [](const Dim& size) { return !size.is_static(); }, Dim::unknown());
  const Type known(knowledge.type(output)->dtype(), std::move(sizes));
  if (knowledge.judge_claim(output) == ShapeClaim::Impossible) return known;
  const Type* declared = model.type_of(output);
  if (declared == nullptr || !declares_negative_size(model, output)) return std::nullopt;
  if (compare_declared(*declared, known) == Agreement::TypeConflict) return std::nullopt;
  return sharpen(*declared, known);
}

/// A runtime believes a fixed size that a body declares for its input, though it may hold only in the first step.
inline bool drop_unproven_sizes(ModelEditor& editor, const Knowledge& knowledge, ValueId input) {
  const Type* declared = editor.model().type_of(input);
  const Shape* known = knowledge.shape(input);
  if (known == nullptr || knowledge.judge_claim(input) == ShapeClaim::Confirmed ||
      knowledge.judge_claim(input) == ShapeClaim::Impossible)
    return false;
  std::vector<Dim> sizes = declared->shape().dims();
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis].is_static() && sizes[axis] != (*known)[axis]) sizes[axis] = Dim::unknown();
  }
  const Type relaxed(declared->dtype(), std::move(sizes));
  editor.retype(input, &relaxed);
  return true;
}

/// onnx's checker computes with a declared -1 as with a size, in the nodes whose other inputs may just have become
/// constant.
inline bool computes_with_negative_sizes(const ModelData& model, const Knowledge& knowledge) {
  HashSet<ValueId> reached;
  for (const ValueId input : model.graphs[model.main].inputs) {
    if (declares_negative_size(model, input)) reached.insert(input);
  }
  if (reached.empty()) return false;
  for (const NodeId node : model.graphs[model.main].nodes) {
    if (!any_of(reads_of(model, node), [&](ValueId read) { return reached.contains(read); })) continue;
    const OperatorDefinition* definition = knowledge.checked(node).definition;
    const bool takes_sizes = definition != nullptr &&
                             (definition->traits.size_inputs.contains(1) || definition->traits.size_inputs.contains(2));
    if (takes_sizes || !subgraphs_of(model, node).empty()) return true;
    for (const ValueId output : model.outputs_of(node)) reached.insert(output);
  }
  return false;
}

inline void drop_negative_sizes(ModelEditor& editor, ValueId value) {
  if (!declares_negative_size(editor.model(), value)) return;
  const Type read = *editor.model().type_of(value);
  editor.retype(value, nullptr);
  editor.retype(value, &read);
}

}  // namespace declared_sizes

ONNXDET_API void correct_bodies(ModelEditor& editor, const Knowledge& knowledge, Tally& tally) {
  using namespace declared_sizes;
  const ModelData& model = editor.model();
  const std::vector<GraphId> roots = roots_of(model);
  const std::vector<GraphId> graphs = plain_graphs(model);
  for (const GraphId body : std::span(graphs).subspan(roots.size())) {
    bool is_stale = false;
    for (const ValueId input : model.graphs[body].inputs) is_stale |= drop_unproven_sizes(editor, knowledge, input);
    if (!is_stale) continue;
    tally.count(RewriteKind::Sizes);
    for (const GraphId inner : graphs_under(model, body)) {
      for (const ValueId value : values_of(model, inner)) {
        if (model.values[value].kind == ValueKind::NodeOutput) drop_unproven_sizes(editor, knowledge, value);
      }
    }
  }
}

ONNXDET_API void correct_declarations(ModelEditor& editor, const Knowledge& knowledge, const ModelData& source) {
  using namespace declared_sizes;
  const ModelData& model = editor.model();
  const bool drops_negative = computes_with_negative_sizes(model, knowledge);
  for (const GraphId graph : plain_graphs(model)) {
    std::vector<ValueId> described = model.graphs[graph].described;
    erase_where(described, [&](ValueId value) {
      // onnxruntime's quantizer changes the shape of a weight, and then trips over its old description.
      if (model.values[value].kind == ValueKind::Initializer && index_of(value) < source.values.size())
        return source.values[value].kind == ValueKind::NodeOutput;
      return model.values[value].kind == ValueKind::NodeOutput && !editor.is_output(value) &&
             (knowledge.judge_claim(value) >= ShapeClaim::Narrow || declares_negative_size(model, value));
    });
    editor.set_described(graph, std::move(described));
    for (const ValueId input : model.graphs[graph].inputs) {
      if (drops_negative) drop_negative_sizes(editor, input);
    }
    for (const ValueId output : model.graphs[graph].outputs) {
      if (const std::optional<Type> type = corrected_type(model, knowledge, output)) editor.retype(output, &*type);
      if (drops_negative) drop_negative_sizes(editor, output);
    }
  }
}

}  // namespace onnxdet::inline v1::detail
