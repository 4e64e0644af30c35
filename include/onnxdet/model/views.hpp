// Views of what is inside a `Model`: its graphs, functions, nodes and values.
//
// A view is a small handle that keeps its model alive, so neither it nor anything that it returns can dangle. Like the
// model, it is immutable and can be read from many threads. Views are equal if they show the same thing of the same
// model. They are ordered and hashed for use as keys, but never let that order shape a graph.
#pragma once

#include <compare>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1 {

class FunctionView;
class GraphView;
class NodeView;

/// A span into a model, which it keeps alive.
template <class Item>
class SharedSpan : public std::span<const Item> {
 public:
  /// Not part of the stable interface.
  SharedSpan(std::span<const Item> items, std::shared_ptr<const void> owner)
      : std::span<const Item>(items), owner_(std::move(owner)) {}

 private:
  std::shared_ptr<const void> owner_;
};

namespace detail {

class ModelState;
using SharedModel = std::shared_ptr<const ModelState>;

/// It has no move operations, so that a view which was moved from is as it was.
template <class Id>
class View {
 public:
  View(SharedModel model, Id id) : id_(id), model_(std::move(model)) {}
  View(const View&) = default;
  View& operator=(const View&) = default;

  friend std::strong_ordering operator<=>(const View&, const View&) = default;
  friend Id id_of(const View& view) { return view.id_; }
  friend const ModelState& state_of(const View& view) { return *view.model_; }

 protected:
  Id id_;
  SharedModel model_;
};

}  // namespace detail

/// A value of a model: an input, a weight, or what a node produces.
class ValueView : public detail::View<detail::ValueId> {
 public:
  using View::View;

  ONNXDET_API std::string name() const;
  /// What the model declares. `infer` gives a model that declares every type that can be inferred.
  ONNXDET_API std::optional<Type> type() const;
  /// The element type and the shape of a tensor. An error if the model declares no type.
  ONNXDET_API DataType dtype() const;
  ONNXDET_API Shape shape() const;
  /// The graph that defines it.
  ONNXDET_API GraphView graph() const;

  /// Nothing for an input or an initializer.
  ONNXDET_API std::optional<NodeView> producer() const;
  /// The nodes that read it, those in subgraphs too, each once and in sorted order.
  ONNXDET_API std::vector<NodeView> users() const;
  /// Whether whoever runs its graph gives it.
  ONNXDET_API bool is_input() const;
  /// Whether its graph returns it.
  ONNXDET_API bool is_output() const;

  /// Its data, if it is an initializer or the output of a Constant node, dense or sparse. The data is not read yet.
  ONNXDET_API std::optional<Tensor> constant() const;
  /// What an input is if it is not given. A default is no constant.
  ONNXDET_API std::optional<Tensor> default_value() const;

  ONNXDET_API std::string doc() const;
  ONNXDET_API std::vector<MetadataEntry> metadata() const;
};

/// A node of a model. Like every view, it keeps its model alive, and can be compared and used as a key.
class NodeView : public detail::View<detail::NodeId> {
 public:
  using View::View;

  /// A loaded node's may be empty.
  ONNXDET_API std::string name() const;
  /// Its operator, or the function that it calls: "Conv".
  ONNXDET_API std::string op() const;
  /// "" for the default domain, however the file spells that.
  ONNXDET_API std::string domain() const;
  /// Without a domain, any of ONNX's own will do.
  ONNXDET_API bool is(std::string_view op, std::optional<std::string_view> domain = std::nullopt) const;
  ONNXDET_API GraphView graph() const;
  /// The local function that it calls, if any.
  ONNXDET_API std::optional<FunctionView> function() const;

  /// Those that are present, in order. To tell by position, use `has_input` and `input`.
  ONNXDET_API std::vector<ValueView> inputs() const;
  ONNXDET_API std::vector<ValueView> outputs() const;
  /// Absent ones included.
  ONNXDET_API std::size_t input_count() const;
  ONNXDET_API std::size_t output_count() const;
  ONNXDET_API bool has_input(std::size_t index) const;
  ONNXDET_API bool has_output(std::size_t index) const;
  /// An error for an absent one.
  ONNXDET_API ValueView input(std::size_t index) const;
  ONNXDET_API ValueView output(std::size_t index) const;
  /// Whether `value` is among its inputs.
  ONNXDET_API bool reads(const ValueView& value) const;

  /// Those that the node states, without the operator's defaults.
  ONNXDET_API SharedSpan<Attribute> attributes() const;
  /// Null if the node does not state it. The pointer lasts as long as the model or any view of it.
  ONNXDET_API const Attribute* attribute(std::string_view name) const;
  /// By attribute name.
  ONNXDET_API std::vector<GraphView> subgraphs() const;
  /// The graph in one attribute: `subgraph("then_branch")`.
  ONNXDET_API GraphView subgraph(std::string_view attribute_name) const;

  ONNXDET_API std::string doc() const;
  ONNXDET_API std::vector<MetadataEntry> metadata() const;
};

/// The main graph, a subgraph, or the body of a function.
class GraphView : public detail::View<detail::GraphId> {
 public:
  using View::View;

  ONNXDET_API std::string name() const;
  /// The node whose subgraph it is, if any.
  ONNXDET_API std::optional<NodeView> holder() const;

  /// Those that a caller feeds, with or without a default.
  ONNXDET_API std::vector<ValueView> inputs() const;
  ONNXDET_API std::vector<ValueView> outputs() const;
  /// The weights, and the inputs that have a default.
  ONNXDET_API std::vector<ValueView> initializers() const;
  /// All that it defines itself: inputs, initializers and its nodes' outputs.
  ONNXDET_API std::vector<ValueView> values() const;
  /// Its own nodes, each after those that it needs, whatever their order in the file. A cycle is an error.
  ONNXDET_API std::vector<NodeView> nodes() const;
  /// The same with those of its subgraphs, which come before the node that holds them.
  ONNXDET_API std::vector<NodeView> all_nodes() const;

  /// By name, in constant time, here or in a subgraph.
  ONNXDET_API std::optional<ValueView> find_value(std::string_view name) const;
  ONNXDET_API std::optional<NodeView> find_node(std::string_view name) const;
  /// Like `find_value`, but an error that suggests the nearest name if there is none.
  ONNXDET_API ValueView value(std::string_view name) const;
  /// Like `value`, for a node.
  ONNXDET_API NodeView node(std::string_view name) const;

  ONNXDET_API std::string doc() const;
  ONNXDET_API std::vector<MetadataEntry> metadata() const;
};

/// A function that the model defines.
class FunctionView : public detail::View<std::size_t> {
 public:
  using View::View;

  ONNXDET_API std::string name() const;
  ONNXDET_API std::string domain() const;
  ONNXDET_API std::string overload() const;
  /// It has the function's inputs, outputs, doc string and metadata.
  ONNXDET_API GraphView body() const;
  ONNXDET_API SharedSpan<OpsetImport> imports() const;
  /// The names of the attributes that have no default.
  ONNXDET_API SharedSpan<std::string> attribute_names() const;
  ONNXDET_API SharedSpan<Attribute> attribute_defaults() const;
};

namespace detail {

template <class Handle>
struct ViewHash {
  std::size_t operator()(const Handle& view) const noexcept { return static_cast<std::size_t>(id_of(view)); }
};

}  // namespace detail
}  // namespace onnxdet::inline v1

template <>
struct std::hash<onnxdet::ValueView> : onnxdet::detail::ViewHash<onnxdet::ValueView> {};
template <>
struct std::hash<onnxdet::NodeView> : onnxdet::detail::ViewHash<onnxdet::NodeView> {};
template <>
struct std::hash<onnxdet::GraphView> : onnxdet::detail::ViewHash<onnxdet::GraphView> {};
template <>
struct std::hash<onnxdet::FunctionView> : onnxdet::detail::ViewHash<onnxdet::FunctionView> {};

#if ONNXDET_WITH_BODIES
#include "onnxdet/model/views.ipp"
#endif
