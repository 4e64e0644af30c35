#pragma once

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/fuse/pattern.hpp"
#include "onnxdet/model/state.hpp"
#include "onnxdet/simplify/operation.hpp"

namespace onnxdet::inline v1::detail::fusing {

/// No formula has a longer product, and without a bound a chain of Muls would cost the square of its length.
inline constexpr int deepest_product = 4;

ONNXDET_API bool Pattern::is_kept(const ValueView& value) const {
  return !kept_.empty() && kept_.contains(value.name());
}

ONNXDET_API bool Pattern::is_sound(const NodeView& candidate) const {
  const ModelData& model = state_of(candidate).data;
  const NodeId id = id_of(candidate);
  return canonical_domain(model.operator_of(id).domain).empty() && candidate.has_output(0) &&
         !any_of(model.attributes_of(id), [](const Attribute& given) { return given.is_reference(); }) &&
         !match.inference().is_faulty(id) && match.inference().facts_of(model.outputs_of(id)[0]).type != nullptr;
}

ONNXDET_API std::optional<NodeView> Pattern::producer(const ValueView& value, std::string_view ops) const {
  const std::string_view op = producer_in(state_of(value).data, id_of(value)).name;
  if (op.empty() || !is_among(op, ops)) return std::nullopt;
  std::optional<NodeView> found = value.producer();
  return found && is_sound(*found) && found->output(0) == value ? found : std::nullopt;
}

ONNXDET_API std::optional<NodeView> Pattern::inner(const ValueView& value, std::string_view ops,
                                                   std::size_t readers) const {
  std::optional<NodeView> found = producer(value, ops);
  if (!found || found->graph() != node.graph()) return std::nullopt;
  for (const ValueView& output : found->outputs()) {
    if (output.is_output() || is_kept(output) || output.users().size() != (output == value ? readers : 0))
      return std::nullopt;
  }
  return found;
}

ONNXDET_API std::optional<Tensor> Pattern::constant(const ValueView& value) const {
  std::optional<Tensor> data = value.constant();
  return data && is_plain_number(data->dtype()) && !is_kept(value) ? data : std::nullopt;
}

ONNXDET_API std::optional<Real> Pattern::number(const ValueView& value) const {
  const std::optional<Tensor> data = constant(value);
  return data && data->element_count() == 1 ? std::optional(reals_of(*data).front()) : std::nullopt;
}

ONNXDET_API std::optional<WithNumber> Pattern::with_number(const NodeView& binary) const {
  for (const std::size_t position : {1U, 0U}) {
    if (const std::optional<Real> found = number(binary.input(position))) return {{binary.input(1 - position), *found}};
  }
  return std::nullopt;
}

ONNXDET_API std::optional<Integers> Pattern::list(const NodeView& holder, std::string_view attribute,
                                                  std::size_t input) const {
  if (const Attribute* given = holder.attribute(attribute))
    return Integers(given->as_ints().begin(), given->as_ints().end());
  const std::optional<Tensor> data = holder.has_input(input) ? constant(holder.input(input)) : std::nullopt;
  return data ? std::optional(integers_of(*data)) : std::nullopt;
}

ONNXDET_API std::int64_t Pattern::integer(const NodeView& holder, std::string_view attribute) const {
  const std::optional<Attribute> found = match.attribute(holder, attribute);
  return found ? found->as_int() : 0;
}

ONNXDET_API Real Pattern::real(const NodeView& holder, std::string_view attribute) const {
  const std::optional<Attribute> found = match.attribute(holder, attribute);
  return found ? Real(found->as_float()) : Real();
}

ONNXDET_API Shape Pattern::shape(const ValueView& value) const {
  const std::optional<Type> type = match.type(value);
  return type && type->is_tensor() ? type->shape() : Shape::unranked();
}

ONNXDET_API DataType Pattern::dtype() const {
  const std::optional<Type> type = match.type(node.output(0));
  return type && type->is_tensor() ? type->dtype() : DataType::String;
}

ONNXDET_API void Pattern::multiply(Product& product, const NodeView& by, int depth) const {
  const auto multiply_by = [&](const ValueView& value) {
    if (const std::optional<Real> found = number(value)) {
      product.coefficient = product.coefficient * *found;
    } else if (const std::optional<NodeView> before = depth > 0 ? inner(value, "Div Mul Pow") : std::nullopt) {
      multiply(product, *before, depth - 1);
    } else {
      product.factors.push_back(value);
    }
  };
  const std::optional<Real> second = number(by.input(1));
  if (by.is("Mul")) {
    multiply_by(by.input(0));
    multiply_by(by.input(1));
  } else if (by.is("Div") && second) {
    multiply_by(by.input(0));
    product.coefficient = product.coefficient / *second;
  } else if (by.is("Pow") && (second == 2 || second == 3)) {
    product.factors.insert(product.factors.end(), second == 2 ? 2 : 3, by.input(0));
  } else {
    product.factors.push_back(by.output(0));
  }
}

ONNXDET_API Product Pattern::product_of(const NodeView& last) const {
  Product product;
  multiply(product, last, deepest_product);
  return product;
}

ONNXDET_API Product Pattern::product_of(const ValueView& value) const {
  const std::optional<NodeView> last = inner(value, "Div Mul Pow");
  return last ? product_of(*last) : Product{1, {value}};
}

ONNXDET_API bool Pattern::is_close(const Real& found, const Real& wanted) const {
  return abs(found - wanted) <= abs(wanted) * (dtype() == DataType::Float16 ? 2e-3 : 2e-5);
}

ONNXDET_API void Pattern::become(std::string_view op, int since, const ValueView& input,
                                 const std::function<Value()>& write, const std::function<Value(Value)>& finish) {
  // Runtimes have these operators in no other types, or compute their statistics in float.
  if (dtype() != DataType::Float && dtype() != DataType::Float16) return;
  // A number in the formula may have had more axes than the input.
  const Shape before = shape(input);
  const Shape after = shape(node.output(0));
  if (!before.is_ranked() || !after.is_ranked() || before.rank() != after.rank()) return;
  if (match.builder().opset() < since) return match.decline(text({"would apply after a conversion to opset ", since}));
  try {
    const Value result = write();
    const std::optional<Node> written = result.producer();
    if (written && written->op() == op) match.replace({finish ? finish(result) : result});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::UnsupportedByTarget) throw;
  }
}

}  // namespace onnxdet::inline v1::detail::fusing
