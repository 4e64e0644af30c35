// A value together with the nodes that compute it, for the bugs that show only in a pattern of nodes.
//
// The runtime folds constants and removes no-ops before it looks for patterns, so these functions look through both.
// Every walk is bounded, so that judging a model takes linear time.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "onnxdet/infer/context.hpp"
#include "onnxdet/lower/emitter.hpp"

namespace onnxdet::inline v1::detail {

/// The most nodes that one walk visits.
inline constexpr int most_traced_nodes = 64;

/// Names that are separated by spaces. Every typed call is tested against some, so most are ruled out by one bit.
class OperatorNames {
 public:
  template <std::convertible_to<std::string_view> Text>
  consteval OperatorNames(const Text& names) : names_(names) {
    for (std::string_view rest = names_; !rest.empty();) {
      const std::string_view name = rest.substr(0, rest.find(' '));
      filter_ |= bit_of(name);
      rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    }
  }

  bool contains(std::string_view name) const {
    return !name.empty() && (filter_ & bit_of(name)) != 0 && is_among(name, names_);
  }

 private:
  static constexpr std::uint64_t bit_of(std::string_view name) {
    return std::uint64_t{1} << ((static_cast<unsigned char>(name.front()) + 7 * name.size()) % 64);
  }

  std::string_view names_;
  std::uint64_t filter_ = 0;
};

/// It is valid until a node is emitted. An absent value, and the producer of a graph's input, match nothing.
class Traced {
 public:
  Traced() = default;
  ONNXDET_COLD ONNXDET_API Traced(GraphReader* graph, ValueId value);

  ValueId id() const { return value_; }
  explicit operator bool() const { return value_ != ValueId::none; }

  // The value

  /// Unranked unless the value is known to be a tensor of known rank.
  ONNXDET_API const Shape& shape() const;
  ONNXDET_API std::optional<DataType> dtype() const;
  bool has_rank(std::size_t rank) const { return shape().is_ranked() && shape().rank() == rank; }
  bool is_output() const { return *this && graph_->is_output(value_); }
  InputFacts facts() const { return *this ? graph_->facts_of(value_) : InputFacts{}; }
  /// The value of a tensor of one element, if that is known and is a small integer.
  ONNXDET_API std::optional<std::int64_t> number() const;
  /// Whether the runtime can compute the value when it loads the model.
  ONNXDET_API bool is_foldable() const;
  /// Whether the runtime may fold it to a tensor of this one number.
  ONNXDET_API bool may_fold_to(std::int64_t wanted) const;

  // Its producer

  /// Whether that is a node of one of these standard operators.
  bool is(OperatorNames operators) const { return operators.contains(producer_.name); }
  std::size_t input_count() const { return producer_.inputs.size(); }
  Traced input(std::size_t index) const {
    return index < input_count() ? Traced(graph_, producer_.inputs[index]) : Traced();
  }
  Traced operand(std::size_t index) const { return input(index).source(); }
  /// Null unless the producer gives it a value of that kind.
  ONNXDET_API const Attribute* attribute(std::string_view name, AttributeKind kind) const;
  ONNXDET_API std::int64_t int_attribute(std::string_view name, std::int64_t fallback) const;
  ONNXDET_API std::span<const std::int64_t> ints_attribute(std::string_view name) const;

  /// The value that the producer copies, if the runtime removes it as a no-op.
  ONNXDET_API Traced copied() const;
  /// The same value before all such copies.
  ONNXDET_API Traced source() const;

 private:
  GraphReader* graph_ = nullptr;
  ValueId value_ = ValueId::none;
  Producer producer_{};
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/bugs/traced.ipp"
#endif
