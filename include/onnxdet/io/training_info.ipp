#pragma once

#include <cstdint>
#include <initializer_list>

#include "onnxdet/io/field_numbers.hpp"
#include "onnxdet/io/training_info.hpp"
#include "onnxdet/io/wire.hpp"

namespace onnxdet::inline v1::detail {
namespace training {

/// The contents of the given fields in each of `messages`.
inline std::vector<std::string_view> fields(const std::vector<std::string_view>& messages,
                                            std::initializer_list<int> numbers) {
  std::vector<std::string_view> found;
  for (const std::string_view message : messages) {
    for (const int number : numbers) wire::append_contents(found, message, number);
  }
  return found;
}

inline std::vector<std::string_view> infos(const ModelData& model) {
  if (model.model_notes == NotesId::none) return {};
  return fields({model.notes[model.model_notes].unmodelled_fields}, {ModelField::Training});
}

}  // namespace training

ONNXDET_API FlatArray<TrainingNode> training_nodes(const ModelData& model) {
  using namespace training;
  FlatArray<TrainingNode> found;
  for (auto graphs = fields(infos(model), {TrainingField::Initialization, TrainingField::Algorithm});
       !graphs.empty();) {
    const std::vector<std::string_view> nodes = fields(graphs, {GraphField::Node});
    for (const std::string_view node : nodes) {
      const auto text_of = [&](int field) {
        const std::vector<std::string_view> texts = fields({node}, {field});
        return texts.empty() ? std::string_view() : texts.back();
      };
      found.push_back({text_of(NodeField::Domain), text_of(NodeField::OpType), fields({node}, {NodeField::Input})});
    }
    graphs = fields(fields(nodes, {NodeField::Attribute}), {AttributeField::Graph, AttributeField::Graphs});
  }
  return found;
}

ONNXDET_API void drop_training_info(ModelEditor& editor) {
  if (training::infos(editor.model()).empty()) return;
  std::string_view rest = editor.model_notes().unmodelled_fields;
  std::string kept(wire::take_fields_below(rest, ModelField::Training));
  wire::take_fields_below(rest, ModelField::Training + 1);
  editor.model_notes().unmodelled_fields = kept.append(rest);
}

ONNXDET_API void pin_what_training_uses(ModelEditor& editor) {
  using namespace training;
  const ModelData& model = editor.model();
  HashSet<std::string_view> names;
  const std::vector<std::string_view> bindings =
      fields(infos(model), {TrainingField::InitializationBinding, TrainingField::UpdateBinding});
  for (const std::string_view name : fields(bindings, {EntryField::Key, EntryField::Value})) names.insert(name);
  for (const TrainingNode& node : training_nodes(model)) {
    for (const std::string_view input : node.inputs) names.insert(input);
  }
  for (std::uint32_t i = 0; !names.empty() && i < model.values.size(); ++i) {
    const ValueData& value = model.values[ValueId{i}];
    if (value.graph == model.main && names.contains(value.name.view())) editor.pin(ValueId{i});
  }
}

}  // namespace onnxdet::inline v1::detail
