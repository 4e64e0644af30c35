// Handles to what a builder has recorded.
//
// A handle owns nothing. It knows which builder it came from, so once that is gone every use of it is an error, but for
// `is` and its use as a key.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/builder/record/builder_id.hpp"
#include "onnxdet/core/type.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1 {

class AxisSize;
class GraphBuilder;
class Index;
class Selection;
class Value;

namespace detail {

struct Argument;
struct Handles;

/// Tells apart the handles to one shared value: see shared_values.hpp. Comparisons ignore it.
enum class Ticket : std::uint32_t { none = 0 };

}  // namespace detail

/// A node. Like a `Value`, it is valid while its builder lives.
class Node {
 public:
  /// The stem of its generated name. A second, different hint is an error.
  ONNXDET_API Node hint(std::string_view hint, SourceLocation location = SourceLocation::current()) const;
  /// Its exact name, which must be unique.
  ONNXDET_API Node pin(std::string_view name, SourceLocation location = SourceLocation::current()) const;
  ONNXDET_API Node set_doc(std::string_view doc, SourceLocation location = SourceLocation::current()) const;
  /// Metadata below the model needs IR 10.
  ONNXDET_API Node set_metadata(std::string_view key, std::string_view value,
                                SourceLocation location = SourceLocation::current()) const;

  /// Its operator, or the function that it calls, as the builder wrote it for its opset.
  ONNXDET_API std::string op() const;
  /// "" for the default domain.
  ONNXDET_API std::string domain() const;
  /// By position, with nothing for an absent one.
  ONNXDET_API std::vector<std::optional<Value>> inputs() const;
  ONNXDET_API std::vector<std::optional<Value>> outputs() const;
  /// Those that it states, sorted by name.
  ONNXDET_API std::vector<Attribute> attributes() const;
  ONNXDET_API std::optional<Attribute> attribute(std::string_view name) const;

  friend bool operator==(const Node& a, const Node& b) noexcept { return a.id_ == b.id_ && a.builder_ == b.builder_; }

 private:
  friend struct detail::Handles;
  Node(detail::BuilderId builder, detail::NodeId id, detail::Ticket ticket)
      : builder_(builder), id_(id), ticket_(ticket) {}

  detail::BuilderId builder_;
  detail::NodeId id_;
  detail::Ticket ticket_;
};

/// A typed value in a graph: a small handle, valid while its builder lives, even if that moves.
///
/// `==` and `<` add nodes. It is a key of `std::map` and `std::unordered_map` all the same; a map's order follows the
/// calls, so never let it shape a graph.
class Value {
 public:
  /// The references stay valid while the builder lives.
  ONNXDET_API const Type& type() const;
  DataType dtype() const { return type().dtype(); }
  const Shape& shape() const { return type().shape(); }
  /// The size of an axis as an operand, even if `shape()` does not know it. A negative axis counts from the end.
  ONNXDET_API AxisSize size(std::int64_t axis, SourceLocation location = SourceLocation::current()) const;
  /// The data of a weight or a literal, or of a small tensor that shape code computes from fixed sizes.
  ONNXDET_API std::optional<Tensor> constant() const;

  /// numpy's `x[...]`: `x(0, slice(1, -1), ellipsis, newaxis)`.
  template <class... Rest>
  Value operator()(const Index& first, const Rest&... rest) const;
  ONNXDET_API Value operator()(std::span<const Index> indices,
                               SourceLocation location = SourceLocation::current()) const;
  /// The same elements as a `Selection`, for numpy's `x[...] = v`: `x = x.at(0).set(v)`.
  template <class... Rest>
  [[nodiscard]] auto at(const Index& first, const Rest&... rest) const;
  [[nodiscard]] inline Selection at(std::span<const Index> indices) const;

  /// The stem of its generated name. A second, different hint is an error.
  ONNXDET_API Value hint(std::string_view hint, SourceLocation location = SourceLocation::current()) const;
  /// Its exact name, which must be unique.
  ONNXDET_API Value pin(std::string_view name, SourceLocation location = SourceLocation::current()) const;
  ONNXDET_API Value set_doc(std::string_view doc, SourceLocation location = SourceLocation::current()) const;
  /// Metadata below the model needs IR 10.
  ONNXDET_API Value set_metadata(std::string_view key, std::string_view value,
                                 SourceLocation location = SourceLocation::current()) const;

  /// The node that gives it. Nothing for an input, an initializer or a variable that is not yet produced.
  ONNXDET_API std::optional<Node> producer() const;
  /// The builder that made it.
  ONNXDET_API GraphBuilder& builder() const;

  /// Whether the two handles stand for the same value.
  bool is(const Value& other) const noexcept { return id_ == other.id_ && builder_ == other.builder_; }

 private:
  friend struct detail::Handles;
  Value(detail::BuilderId builder, detail::ValueId id, detail::Ticket ticket)
      : builder_(builder), id_(id), ticket_(ticket) {}

  detail::BuilderId builder_;
  detail::ValueId id_;
  detail::Ticket ticket_;
};

/// The size of an axis of a value. As an operand it is a number where that is known, else its symbol, and else it is
/// read by a Shape node. Like a `Dim` it takes the element type of its partners.
class AxisSize {
 public:
  const Dim& dim() const { return dim_; }
  /// As an int64 scalar.
  ONNXDET_API operator Value() const;

 private:
  friend class Value;
  friend struct detail::Argument;
  AxisSize(Value source, std::int64_t axis, Dim dim) : source_(source), axis_(axis), dim_(std::move(dim)) {}

  Value source_;
  std::int64_t axis_;
  Dim dim_;
};

/// `'hint': float[N,3]`, for debugging. The final name is known only to the model.
ONNXDET_API void append_text(std::string& out, const Value& value);

/// An optional input or output that is left out.
inline constexpr std::nullopt_t absent = std::nullopt;

/// An input or output of `add_node`: a value, or `absent`.
using Slot = std::optional<Value>;

namespace detail {

/// "... its builder is gone ...", after `location` if that has a line.
[[noreturn]] ONNXDET_API void refuse_stale_handle(SourceLocation location);

/// The library's way in and out of handles.
struct Handles {
  // Templates only because `Recorder` is not complete here.
  template <std::same_as<Recorder> R>
  static Value value(R& recorder, ValueId id, Ticket ticket = Ticket::none) {
    return {recorder.id(), id, ticket};
  }
  template <std::same_as<Recorder> R>
  static Node node(R& recorder, NodeId id, Ticket ticket = Ticket::none) {
    return {recorder.id(), id, ticket};
  }

  /// An error if the builder is gone.
  template <class Handle>
  static Recorder& recorder(const Handle& handle, SourceLocation location = {}) {
    if (!handle.builder_.is_live()) refuse_stale_handle(location);
    return *handle.builder_.slot->recorder;
  }
  static const BuilderId& owner(const Value& value) { return value.builder_; }
  /// Unchecked. `Recorder::readable` is the checked form.
  static ValueId id(const Value& value) { return value.id_; }
  static NodeId id(const Node& node) { return node.id_; }
  template <class Handle>
  static Ticket ticket(const Handle& handle) {
    return handle.ticket_;
  }
};

}  // namespace detail
}  // namespace onnxdet::inline v1

template <>
struct std::hash<onnxdet::Value> {
  std::size_t operator()(const onnxdet::Value& value) const noexcept {
    return onnxdet::detail::index_of(onnxdet::detail::Handles::id(value));
  }
};

template <>
struct std::equal_to<onnxdet::Value> {
  bool operator()(const onnxdet::Value& a, const onnxdet::Value& b) const noexcept { return a.is(b); }
};

template <>
struct std::less<onnxdet::Value> {
  bool operator()(const onnxdet::Value& a, const onnxdet::Value& b) const noexcept {
    using onnxdet::detail::Handles;
    if (Handles::id(a) != Handles::id(b)) return Handles::id(a) < Handles::id(b);
    const auto& [first, second] = std::pair(Handles::owner(a), Handles::owner(b));
    if (first.slot != second.slot) return std::less<const void*>()(first.slot, second.slot);
    return first.generation < second.generation;
  }
};
