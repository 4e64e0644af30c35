#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "onnxdet/edit/apply.hpp"
#include "onnxdet/edit/editor.hpp"
#include "onnxdet/edit/edits.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/model/state.hpp"
#include "onnxdet/schema/check.hpp"

namespace onnxdet::inline v1 {
namespace detail::collecting {

inline void require_own(const Edits& edits, const ModelState& model) {
  if (&model != &source_of(edits)) fail(ErrorCode::InvalidValue, {"the view is of another model than the editor's"});
}

template <class Id>
Id own(const Edits& edits, const View<Id>& view) {
  require_own(edits, state_of(view));
  return id_of(view);
}

template <class Map, class Change>
void record_once(Map& edits, const typename Map::key_type& key, const Change& change, SourceLocation location,
                 Pieces what) {
  const auto [entry, is_new] = edits.insert({key, {change, location}});
  if (!is_new && !(entry->second.change == change))
    fail(ErrorCode::InvalidArgument, {text(what), " is edited already, at ", entry->second.location});
}

inline Overlay& overlay_for(Edits& edits, GraphId graph) {
  const GraphId root = source_of(edits).nesting().root(graph);
  if (!edits.overlays.contains(root))
    edits.overlays.emplace(root, std::make_unique<Overlay>(edits.model, root, edits.options, edits.types));
  return *edits.overlays[root];
}

/// `value`, for a reader in `graph`.
inline Replacement readable(const Edits& edits, ValueId value, GraphId graph) {
  const ValueData& data = edits.model.data().values[value];
  if (source_of(edits).nesting().encloses(data.graph, graph)) return value;
  fail(ErrorCode::InvalidValue, {quote(data.name), " belongs to a graph that cannot be read from there"});
}

inline Replacement readable(Edits& edits, const Value& value, GraphId graph) {
  Overlay& overlay = overlay_for(edits, graph);
  const ValueId id = overlay.accept(value);
  const ValueId original = overlay.original_of(id);
  return original != ValueId::none ? readable(edits, original, graph) : NewValue{id};
}

inline void replace(Edits& edits, const ValueView& value, const Replacement& replacement, SourceLocation location) {
  record_once(edits.replacements, id_of(value), replacement, location, {quote(value.name())});
}

inline void set_input(Edits& edits, const NodeView& node, std::size_t index, const Replacement& read,
                      SourceLocation location) {
  const NodeId id = own(edits, node);
  // No operator has so many optional inputs in a row.
  constexpr std::size_t widest_gap = 64;
  if (index > node.input_count() + widest_gap)
    fail(ErrorCode::WrongArity, {describe_node(edits.model.data(), id), " has no input ", index});
  record_once(edits.node_inputs, {id, index}, read, location, {"input ", index});
}

inline ValueId main_input(const Edits& edits, const ValueView& value) {
  const ValueId id = own(edits, value);
  if (value.is_input() && value.graph() == edits.model.graph()) return id;
  fail(ErrorCode::InvalidValue, {quote(value.name()), " is not an input of the model"});
}

/// With integers as floats where the operator wants floats, as a builder has it.
inline Attribute normalized(const Edits& edits, const NodeView& node, const Attribute& attribute) {
  const std::optional<int> opset = edits.model.opset(node.domain());
  const SharedDefinition* definition = edits.options.operators.find(node.domain(), node.op());
  if (definition == nullptr) definition = standard_operators().find(node.domain(), node.op());
  std::vector<Attribute> one{attribute};
  normalize_attributes(definition != nullptr && opset ? (*definition)->signature_at(*opset) : nullptr, one);
  return one.empty() ? attribute : one.front();
}

inline void reorder(std::optional<Edit<std::vector<std::string>>>& order, std::span<const std::string_view> names,
                    SourceLocation location) {
  std::vector<std::string> given(names.begin(), names.end());
  if (order && order->change != given)
    fail_at(location, ErrorCode::InvalidArgument, {"the order is edited already, at ", order->location});
  order = {std::move(given), location};
}

inline void annotate(Edits& edits, const Subject& subject, std::optional<std::string_view> key,
                     std::optional<std::string_view> value, SourceLocation location) {
  detail::at(location, [&] {
    require_own(edits, *subject.model);
    if (key && value) require_name(*key, "a metadata key");
    if (value) require_utf8(*value, key ? "a metadata value" : "a doc string");
    record_once(edits.notes, {subject.kind, subject.id, std::optional<std::string>(key)},
                std::optional<std::string>(value), location,
                {key ? text({"metadata ", quote(*key)}) : "the doc string"});
  });
}

}  // namespace detail::collecting

ONNXDET_API Editor::Editor(const Model& model, const EditorOptions& options)
    : edits_(std::make_shared<detail::Edits>(model, options)) {}

ONNXDET_API detail::Edits& Editor::edits() const {
  if (!edits_) detail::fail(ErrorCode::InvalidArgument, {"the editor was moved from"});
  return *edits_;
}

ONNXDET_API Value Editor::operator[](const ValueView& value) {
  using namespace detail;
  const ValueId id = collecting::own(edits(), value);
  InputFacts facts = edits_->types.of(id);
  if (const auto stated = edits_->value_types.find(id); facts.type == nullptr && stated != edits_->value_types.end())
    facts.type = &stated->second.change;
  if (facts.type == nullptr) {
    fail(ErrorCode::TypeMismatch, {"the type of ", quote(value.name()),
                                   " is neither declared nor inferred; state it with set_type, or give the editor a "
                                   "rule for its operator"});
  }
  return collecting::overlay_for(*edits_, id_of(value.graph())).import_value(id, facts);
}

ONNXDET_API GraphBuilder& Editor::builder() {
  return detail::collecting::overlay_for(edits(), edits().model.data().main).builder();
}

ONNXDET_API GraphBuilder& Editor::builder(const FunctionView& function) {
  using namespace detail::collecting;
  return overlay_for(edits(), own(edits(), function.body())).builder();
}

ONNXDET_API void Editor::replace(const ValueView& value, Value replacement, Location location) {
  using namespace detail::collecting;
  detail::at(location, [&] {
    detail::collecting::replace(edits(), value, readable(edits(), replacement, own(edits(), value.graph())), location);
  });
}

ONNXDET_API void Editor::replace(const ValueView& value, const ValueView& replacement, Location location) {
  using namespace detail::collecting;
  detail::at(location, [&] {
    const detail::GraphId graph = own(edits(), value.graph());
    detail::collecting::replace(edits(), value, readable(edits(), own(edits(), replacement), graph), location);
  });
}

ONNXDET_API void Editor::replace(const ValueView& value, const Tensor& replacement, Location location) {
  using namespace detail::collecting;
  detail::at(location, [&] {
    own(edits(), value);
    detail::collecting::replace(edits(), value, replacement, location);
  });
}

ONNXDET_API void Editor::rename(const ValueView& value, std::string_view name, Location location) {
  using namespace detail::collecting;
  detail::at(location, [&] {
    detail::require_name(name, "a name");
    record_once(edits().value_names, own(edits(), value), std::string(name), location,
                {"the name of ", detail::quote(value.name())});
  });
}

ONNXDET_API void Editor::rename(const NodeView& node, std::string_view name, Location location) {
  using namespace detail::collecting;
  detail::at(location, [&] {
    detail::require_name(name, "a name");
    record_once(edits().node_names, own(edits(), node), std::string(name), location, {"the node's name"});
  });
}

ONNXDET_API void Editor::set_input(const NodeView& node, std::size_t index, Slot value, Location location) {
  using namespace detail::collecting;
  detail::at(location, [&] {
    const detail::GraphId graph = own(edits(), node.graph());
    const detail::Replacement read = value ? readable(edits(), *value, graph) : detail::ValueId::none;
    detail::collecting::set_input(edits(), node, index, read, location);
  });
}

ONNXDET_API void Editor::set_input(const NodeView& node, std::size_t index, const ValueView& value, Location location) {
  using namespace detail::collecting;
  detail::at(location, [&] {
    const detail::GraphId graph = own(edits(), node.graph());
    detail::collecting::set_input(edits(), node, index, readable(edits(), own(edits(), value), graph), location);
  });
}

ONNXDET_API void Editor::set_input(const NodeView& node, std::size_t index, const Tensor& value, Location location) {
  detail::at(location, [&] { detail::collecting::set_input(edits(), node, index, value, location); });
}

ONNXDET_API void Editor::set_attribute(const NodeView& node, const Attribute& attribute, Location location) {
  using namespace detail;
  detail::at(location, [&] {
    const NodeId id = collecting::own(edits(), node);
    const Attribute* old = node.attribute(attribute.name());
    if (!attribute.subgraphs().empty() || (old != nullptr && !old->subgraphs().empty())) {
      fail(ErrorCode::InvalidAttribute, {"attribute ", quote(attribute.name()),
                                         " is a graph; edit what is inside it, or replace the node's outputs"});
    }
    collecting::record_once(edits_->attributes, {id, attribute.name()},
                            collecting::normalized(*edits_, node, attribute), location,
                            {"attribute ", quote(attribute.name())});
  });
}

ONNXDET_API void Editor::remove_attribute(const NodeView& node, std::string_view name, Location location) {
  if (node.attribute(name) == nullptr) {
    detail::NearestWord nearest(name);
    for (const Attribute& attribute : node.attributes()) nearest.consider(attribute.name());
    detail::fail_at(location, ErrorCode::InvalidAttribute,
                    {describe_node(state_of(node).data, id_of(node)), " has no attribute ", detail::quote(name),
                     nearest.suggestion()});
  }
  set_attribute(node, {name, std::nullopt}, location);
}

ONNXDET_API void Editor::expose(const ValueView& value, Location location) {
  using namespace detail;
  detail::at(location, [&] {
    const ValueId id = collecting::own(edits(), value);
    if (value.graph() != edits_->model.graph())
      fail(ErrorCode::InvalidValue, {quote(value.name()), " is not in the main graph, so it cannot be an output"});
    const auto overlay = edits_->overlays.find(edits_->model.data().main);
    edits_->exposures.push_back(
        {{id, overlay == edits_->overlays.end() ? 0 : overlay->second->output_count()}, location});
  });
}

ONNXDET_API void Editor::remove_output(const ValueView& output, Location location) {
  using namespace detail;
  detail::at(location, [&] {
    const ValueId id = collecting::own(edits(), output);
    if (!output.is_output() || output.graph() != edits_->model.graph())
      fail(ErrorCode::InvalidValue, {quote(output.name()), " is not an output of the model"});
    edits_->removed_outputs.emplace(id, location);
  });
}

ONNXDET_API void Editor::remove_input(const ValueView& input, Location location) {
  using namespace detail::collecting;
  detail::at(location, [&] { edits().removed_inputs.emplace(main_input(edits(), input), location); });
}

ONNXDET_API void Editor::reorder_inputs(const ListView<std::string_view>& names, Location location) {
  detail::collecting::reorder(edits().input_order, names, location);
}

ONNXDET_API void Editor::reorder_outputs(const ListView<std::string_view>& names, Location location) {
  detail::collecting::reorder(edits().output_order, names, location);
}

ONNXDET_API void Editor::set_dim(std::string_view symbol, const Dim& size, Location location) {
  using namespace detail;
  detail::at(location, [&] {
    const HashSet<std::string>& symbols = edits().types.symbols();
    if (!symbols.contains(symbol)) {
      NearestWord nearest(symbol);
      for (const auto& known : symbols) nearest.consider(known.key);
      fail(ErrorCode::InvalidName, {"the model has no symbol ", quote(symbol), nearest.suggestion()});
    }
    collecting::record_once(edits_->dims, std::string(symbol), Shape{size}[0], location, {"symbol ", quote(symbol)});
  });
}

ONNXDET_API void Editor::set_shape(const ValueView& input, const Shape& shape, Location location) {
  using namespace detail;
  detail::at(location, [&] {
    collecting::main_input(edits(), input);
    if (!input.type()) fail(ErrorCode::TypeMismatch, {quote(input.name()), " has no type; give it one with set_type"});
  });
  set_type(input, with_innermost_shape(*input.type(), shape), location);
}

ONNXDET_API void Editor::set_type(const ValueView& value, const Type& type, Location location) {
  using namespace detail;
  detail::at(location, [&] {
    const ValueId id = collecting::own(edits(), value);
    const std::optional<Tensor> data = value.is_input() ? value.default_value() : value.constant();
    if (data && !fits(data->type(), type))
      throw declaration_error(compare_declared(type, data->type()), text({quote(value.name())}), type, data->type());
    if (value.is_input() && value.graph() == edits_->model.graph() && type.is_tensor() && !type.shape().is_ranked())
      fail(ErrorCode::ShapeMismatch, {quote(value.name()), " is an input of the model, so it needs a rank"});
    collecting::record_once(edits_->value_types, id, type, location, {"the type of ", quote(value.name())});
  });
}

ONNXDET_API void Editor::set_doc(const detail::Subject& subject, std::string_view doc, Location location) {
  detail::collecting::annotate(edits(), subject, std::nullopt, doc, location);
}

ONNXDET_API void Editor::set_metadata(const detail::Subject& subject, std::string_view key, std::string_view value,
                                      Location location) {
  detail::collecting::annotate(edits(), subject, key, value, location);
}

ONNXDET_API void Editor::remove_metadata(const detail::Subject& subject, std::string_view key, Location location) {
  detail::collecting::annotate(edits(), subject, key, std::nullopt, location);
}

ONNXDET_API Model Editor::finish(Location location) const { return detail::apply_edits(edits(), location); }

}  // namespace onnxdet::inline v1
