#pragma once

#include <numeric>
#include <span>

#include "onnxdet/lower/common.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/targeting/formulas.hpp"
#include "onnxdet/targeting/runtime.hpp"

namespace onnxdet::inline v1::detail {
namespace formulas {

/// A literal in the type of the node's first input.
inline ValueId number(Rewrite& node, int value) { return node.literal_like(Tensor::scalar(value), node.input(0)); }
inline ValueId number(Rewrite& node, std::string_view attribute) {
  return node.literal_like(node.float_attribute(attribute), node.input(0));
}

inline Family family(const Rewrite& node) { return facts_of(node.dtype(node.input(0))).family; }

// Arithmetic and logic

inline void where_by_logic(Rewrite& node) {
  if (node.dtype(node.input(1)) != DataType::Bool) node.refuse({"on other than bool"});
  const ValueId condition = node.input(0);
  node.replace({node.op("Or", {node.op("And", {condition, node.input(1)}),
                               node.op("And", {node.op("Not", {condition}), node.input(2)})})});
}

inline void compare_swapped(Rewrite& node) {
  node.replace({node.op(node.call.name == "Less" ? "Greater" : "Less", {node.input(1), node.input(0)})});
}

inline void is_nan(Rewrite& node) {
  node.replace({node.op("Not", {node.op("Equal", {node.input(0), node.input(0)})})});
}

inline void negate(Rewrite& node) { node.replace({node.op("Mul", {node.input(0), number(node, -1)})}); }

inline void subtract(Rewrite& node) {
  node.replace({node.op("Add", {node.input(0), node.op("Neg", {node.input(1)})})});
}

inline void reciprocal(Rewrite& node) { node.replace({node.op("Div", {number(node, 1), node.input(0)})}); }

inline void absolute(Rewrite& node) {
  const ValueId x = node.input(0);
  node.replace(
      {family(node) == Family::Unsigned ? node.op("Identity", {x}) : node.op("Max", {x, node.op("Neg", {x})})});
}

inline void sign_of_integer(Rewrite& node) {
  if (family(node) == Family::Floating) node.refuse({"on floats"});
  const ValueId capped = node.op("Min", {node.input(0), number(node, 1)});
  node.replace({family(node) == Family::Signed ? node.op("Max", {capped, number(node, -1)}) : capped});
}

inline void sum_or_mean(Rewrite& node) {
  const std::vector<ValueId>& terms = node.call.inputs;
  ValueId sum = terms.size() == 1 ? node.op("Identity", terms) : terms[0];
  for (const ValueId term : std::span(terms).subspan(1)) sum = node.op("Add", {sum, term});
  node.replace({node.call.name == "Sum" ? sum : node.op("Div", {sum, number(node, static_cast<int>(terms.size()))})});
}

inline void tangent(Rewrite& node) {
  node.replace({node.op("Div", {node.op("Sin", {node.input(0)}), node.op("Cos", {node.input(0)})})});
}

inline void clip(Rewrite& node) {
  constexpr int first_with_inputs = 11;
  if (node.target() < first_with_inputs) node.call.inputs = {node.input(0), number(node, "min"), number(node, "max")};
  ValueId y = node.input(0);
  if (node.has_input(1)) y = node.op("Max", {y, node.input(1)});
  if (node.has_input(2)) y = node.op("Min", {y, node.input(2)});
  node.replace({y == node.input(0) ? node.op("Identity", {y}) : y});
}

// Activations

inline void relu(Rewrite& node) { node.replace({node.op("Max", {node.input(0), number(node, 0)})}); }

/// The input where it is not negative, NaN included.
inline ValueId unless_negative(Rewrite& node, ValueId otherwise) {
  return node.op("Where", {node.op("Less", {node.input(0), number(node, 0)}), otherwise, node.input(0)});
}

inline void leaky_relu(Rewrite& node) {
  const ValueId slope = node.has_input(1) ? node.input(1) : number(node, "alpha");
  node.replace({unless_negative(node, node.op("Mul", {node.input(0), slope}))});
}

inline void elu_or_selu(Rewrite& node) {
  const ValueId curve = node.op("Sub", {node.op("Exp", {node.input(0)}), number(node, 1)});
  const ValueId elu = unless_negative(node, node.op("Mul", {curve, number(node, "alpha")}));
  node.replace({node.call.name == "Elu" ? elu : node.op("Mul", {elu, number(node, "gamma")})});
}

inline void sigmoid(Rewrite& node) {
  const ValueId one = number(node, 1);
  node.replace({node.op("Div", {one, node.op("Add", {one, node.op("Exp", {node.op("Neg", {node.input(0)})})})})});
}

inline void hard_sigmoid(Rewrite& node) {
  const ValueId line = node.op("Add", {node.op("Mul", {node.input(0), number(node, "alpha")}), number(node, "beta")});
  node.replace({node.op("Clip", {line, number(node, 0), number(node, 1)})});
}

inline void softsign(Rewrite& node) {
  const ValueId x = node.input(0);
  node.replace({node.op("Div", {x, node.op("Add", {node.op("Abs", {x}), number(node, 1)})})});
}

/// In a form whose exponential cannot overflow.
inline void softplus(Rewrite& node) {
  const ValueId x = node.input(0);
  const ValueId small = node.op("Exp", {node.op("Neg", {node.op("Abs", {x})})});
  node.replace({node.op("Add", {node.op("Relu", {x}), node.op("Log", {node.op("Add", {small, number(node, 1)})})})});
}

inline void softmax(Rewrite& node) {
  constexpr int first_with_one_axis = 13;
  const ValueId x = node.input(0);
  Integers along = from_front(node, {node.int_attribute("axis")}, x);
  while (node.target() < first_with_one_axis && along.back() + 1 < static_cast<std::int64_t>(node.rank(x)))
    along.push_back(along.back() + 1);
  const ValueId axes = node.integers(along);
  const ValueId shifted = node.op("Sub", {x, node.op("ReduceMax", {x, axes})});
  const ValueId weights = node.op("Exp", {shifted});
  const ValueId total = node.op("ReduceSum", {weights, axes});
  node.replace({node.call.name == "Softmax" ? node.op("Div", {weights, total})
                                            : node.op("Sub", {shifted, node.op("Log", {total})})});
}

// Layers and reductions

inline void gemm(Rewrite& node) {
  const auto matrix = [&](std::size_t index, std::string_view flag) {
    return node.int_attribute(flag) != 0 ? node.op("Transpose", {node.input(index)}) : node.input(index);
  };
  const auto scaled = [&](ValueId value, std::string_view factor) {
    if (node.float_attribute(factor) == Tensor::scalar(1.0F)) return value;
    if (family(node) != Family::Floating) node.refuse({"on integers with ", quote(factor)});
    return node.op("Mul", {value, number(node, factor)});
  };
  const ValueId product = scaled(node.op("MatMul", {matrix(0, "transA"), matrix(1, "transB")}), "alpha");
  node.replace({node.has_input(2) ? node.op("Add", {product, scaled(node.input(2), "beta")}) : product});
}

/// The axes after the batch and the channels.
inline Integers spatial_axes(const Rewrite& node) {
  if (node.rank(node.input(0)) < 3) node.refuse({"without spatial axes"});
  Integers axes(node.rank(node.input(0)) - 2);
  std::iota(axes.begin(), axes.end(), 2);
  return axes;
}

inline void global_pool(Rewrite& node) {
  const std::string_view reduction = node.call.name == "GlobalMaxPool" ? "ReduceMax" : "ReduceMean";
  node.replace({node.op(reduction, {node.input(0), node.integers(spatial_axes(node))})});
}

inline void instance_normalization(Rewrite& node) {
  Integers axes = spatial_axes(node);
  const ValueId x = node.input(0);
  const ValueId centered = node.op("Sub", {x, node.op("ReduceMean", {x, node.integers(axes)})});
  const ValueId variance = node.op("ReduceMean", {node.op("Mul", {centered, centered}), node.integers(axes)});
  const ValueId y = node.op("Div", {centered, node.op("Sqrt", {node.op("Add", {variance, number(node, "epsilon")})})});
  std::iota(axes.begin(), axes.end(), 1);
  const auto by_channel = [&](std::size_t index) {
    return node.op("Unsqueeze", {node.input(index), node.integers(axes)});
  };
  node.replace({node.op("Add", {node.op("Mul", {y, by_channel(1)}), by_channel(2)})});
}

inline void reduce_by_sum(Rewrite& node) {
  const std::string_view name = node.call.name;
  if (node.attribute("axes") != nullptr) {
    node.set_input(1, node.emitter.literal(Tensor::of(node.value_of("axes").as_ints())));
    node.drop("axes");
  }
  const ValueId x = node.input(0);
  const ValueId terms = name == "ReduceLogSum" ? x : name == "ReduceL1" ? node.op("Abs", {x}) : node.op("Mul", {x, x});
  const ValueId sum = node.op("ReduceSum", {terms, node.input(1)}, node.call.attributes);
  node.replace({name == "ReduceL2" ? node.op("Sqrt", {sum}) : name == "ReduceLogSum" ? node.op("Log", {sum}) : sum});
}

// Making tensors

inline void expand_the_value(Rewrite& node) {
  const Tensor value = node.attribute("value") != nullptr ? node.value_of("value").as_tensor() : Tensor::scalar(0.0F);
  node.replace({node.op("Expand", {node.emitter.literal(value.reshape({})), node.input(0)})});
}

inline void eye_of_floats(Rewrite& node) {
  const DataType wanted = node.attribute("dtype") != nullptr ? dtype_named(node, "dtype") : node.dtype(node.input(0));
  node.set({"dtype", DataType::Float});
  node.set_input(0, node.cast(node.input(0), DataType::Float));  // Only its shape is read.
  node.replace({node.cast(node.resume()[0], wanted)});
}

/// The specification casts the indices and the depth to int64 itself.
inline void one_hot_of_int64(Rewrite& node) {
  const Tensor* depth = node.constant(1);
  node.set_input(1, depth != nullptr ? node.emitter.literal(depth->cast(DataType::Int64))
                                     : node.cast(node.input(1), DataType::Int64));
  node.set_input(0, node.cast(node.input(0), DataType::Int64));
}

struct Formula {
  std::string_view operators;
  Adapter write;
};

inline constexpr Formula table[] = {
    {"Abs", absolute},
    {"Clip", clip},
    {"ConstantOfShape", expand_the_value},
    {"Elu Selu", elu_or_selu},
    {"EyeLike", eye_of_floats},
    {"Gemm", gemm},
    {"GlobalAveragePool GlobalMaxPool", global_pool},
    {"Greater Less", compare_swapped},
    {"HardSigmoid", hard_sigmoid},
    {"InstanceNormalization", instance_normalization},
    {"IsNaN", is_nan},
    {"LeakyRelu PRelu", leaky_relu},
    {"LogSoftmax Softmax", softmax},
    {"Max Min", as_before<12>},
    {"Mean Sum", sum_or_mean},
    {"Neg", negate},
    {"OneHot", one_hot_of_int64},
    {"Reciprocal", reciprocal},
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceSumSquare", reduce_by_sum},
    {"Relu", relu},
    {"Sigmoid", sigmoid},
    {"Sign", sign_of_integer},
    {"Softplus", softplus},
    {"Softsign", softsign},
    {"Sub", subtract},
    {"Tan", tangent},
    {"Where", where_by_logic},
};

}  // namespace formulas

ONNXDET_API std::vector<Adapter> formulas_for(std::string_view name) {
  std::vector<Adapter> found;
  for (const formulas::Formula& formula : formulas::table) {
    if (is_among(name, formula.operators)) found.push_back(formula.write);
  }
  const Change* first = find_change(name, versions_of(name).front().since);
  if (first != nullptr && first->down != nullptr) found.push_back(as_before_it_came);
  return found;
}

}  // namespace onnxdet::inline v1::detail
