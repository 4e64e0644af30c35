// What the fusions ask of the nodes before the one that they are offered.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/lower/call.hpp"
#include "onnxdet/rewrite/match.hpp"
#include "onnxdet/simplify/real.hpp"

namespace onnxdet::inline v1::detail::fusing {

/// A number times some values, however the Muls, Divs and Pows that compute it are grouped.
struct Product {
  Real coefficient = 1;
  std::vector<ValueView> factors{};
};

/// One input of a node of two that is a single constant number, and the other input.
struct WithNumber {
  ValueView other;
  Real number;
};

class Pattern {
 public:
  Pattern(Match& offered, const HashSet<std::string>& kept) : match(offered), node(offered.node()), kept_(kept) {}

  Match& match;
  const NodeView& node;

  // Reading

  /// Whether it is of ONNX's default domain, has passed its checks, and states all its attributes itself.
  ONNXDET_API bool is_sound(const NodeView& candidate) const;
  /// The sound node of one of these operators whose first output the value is.
  ONNXDET_API std::optional<NodeView> producer(const ValueView& value, std::string_view ops) const;
  /// The same, if the node goes with the pattern: only so many nodes read the value, and none its other outputs.
  ONNXDET_API std::optional<NodeView> inner(const ValueView& value, std::string_view ops,
                                            std::size_t readers = 1) const;

  ONNXDET_API std::optional<Tensor> constant(const ValueView& value) const;
  /// Of a constant of one element.
  ONNXDET_API std::optional<Real> number(const ValueView& value) const;
  ONNXDET_API std::optional<WithNumber> with_number(const NodeView& binary) const;
  /// A list that is an attribute in old opsets and an input in new ones. Nothing unless it is there and constant.
  ONNXDET_API std::optional<Integers> list(const NodeView& holder, std::string_view attribute, std::size_t input) const;
  /// The attribute or its default, and else 0.
  ONNXDET_API std::int64_t integer(const NodeView& holder, std::string_view attribute) const;
  ONNXDET_API Real real(const NodeView& holder, std::string_view attribute) const;
  /// Unranked if it is not known.
  ONNXDET_API Shape shape(const ValueView& value) const;
  /// Of the offered node's first output. String if it is not known.
  ONNXDET_API DataType dtype() const;

  /// What a Mul, Div or Pow computes, through the inner nodes of those operators before it.
  ONNXDET_API Product product_of(const NodeView& last) const;
  /// The same if an inner node computes the value, and else the value alone.
  ONNXDET_API Product product_of(const ValueView& value) const;
  /// Whether a constant of the model is `wanted`, as far as exporters and the element type give its digits.
  ONNXDET_API bool is_close(const Real& found, const Real& wanted) const;

  // Writing

  /// Replaces the node by what `write` returns, which is a call of `op` on `input`. It declines below the opset
  /// `since`, and leaves the node where a runtime would not take the operator or would compute it wrongly. `finish` may
  /// add nodes after the call.
  ONNXDET_API void become(std::string_view op, int since, const ValueView& input, const std::function<Value()>& write,
                          const std::function<Value(Value)>& finish = {});

 private:
  ONNXDET_API bool is_kept(const ValueView& value) const;
  ONNXDET_API void multiply(Product& product, const NodeView& by, int depth) const;

  const HashSet<std::string>& kept_;
};

}  // namespace onnxdet::inline v1::detail::fusing

#if ONNXDET_WITH_BODIES
#include "onnxdet/fuse/pattern.ipp"
#endif
