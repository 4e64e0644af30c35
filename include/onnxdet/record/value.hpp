// Handles to what a builder has recorded.
#pragma once

#include <compare>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "onnxdet/core/type.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1 {

class GraphBuilder;

namespace detail {
class Recorder;
struct Handles;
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

  friend bool operator==(const Node&, const Node&) = default;

 private:
  friend struct detail::Handles;
  Node(detail::Recorder* recorder, detail::NodeId id) : recorder_(recorder), id_(id) {}

  detail::Recorder* recorder_;
  detail::NodeId id_;
};

/// A typed value in a graph: a small handle, valid while its builder lives, even if that moves.
///
/// The comparisons are of identity, for use as a key. Their order follows the calls, so never let it shape a graph.
class Value {
 public:
  /// The references stay valid while the builder lives.
  ONNXDET_API const Type& type() const;
  DataType dtype() const { return type().dtype(); }
  const Shape& shape() const { return type().shape(); }

  /// The stem of its generated name. A second, different hint is an error.
  ONNXDET_API Value hint(std::string_view hint, SourceLocation location = SourceLocation::current()) const;
  /// Its exact name, which must be unique.
  ONNXDET_API Value pin(std::string_view name, SourceLocation location = SourceLocation::current()) const;
  ONNXDET_API Value set_doc(std::string_view doc, SourceLocation location = SourceLocation::current()) const;
  /// Metadata below the model needs IR 10.
  ONNXDET_API Value set_metadata(std::string_view key, std::string_view value,
                                 SourceLocation location = SourceLocation::current()) const;

  /// Nothing for an input, an initializer or a variable that is not yet produced.
  ONNXDET_API std::optional<Node> producer() const;
  ONNXDET_API GraphBuilder& builder() const;

  friend auto operator<=>(const Value&, const Value&) = default;

 private:
  friend struct detail::Handles;
  Value(detail::Recorder* recorder, detail::ValueId id) : id_(id), recorder_(recorder) {}

  detail::ValueId id_;
  detail::Recorder* recorder_;
};

/// `'hint': float[N,3]`, for debugging. The final name is known only to the model.
ONNXDET_API void append_text(std::string& out, const Value& value);

/// An optional input or output that is left out.
inline constexpr std::nullopt_t absent = std::nullopt;

/// An input or output of `add_node`: a value, or `absent`.
using Slot = std::optional<Value>;

namespace detail {

/// The library's way in and out of handles.
struct Handles {
  static Value value(Recorder& recorder, ValueId id) { return {&recorder, id}; }
  static Node node(Recorder& recorder, NodeId id) { return {&recorder, id}; }
  static Recorder& recorder(const Value& value) { return *value.recorder_; }
  /// Only to compare: the builder may be gone.
  static const void* owner(const Value& value) { return value.recorder_; }
  /// Unchecked. `Recorder::readable` is the checked form.
  static ValueId id(const Value& value) { return value.id_; }
};

}  // namespace detail
}  // namespace onnxdet::inline v1

template <>
struct std::hash<onnxdet::Value> {
  std::size_t operator()(const onnxdet::Value& value) const noexcept {
    return onnxdet::detail::index_of(onnxdet::detail::Handles::id(value));
  }
};
