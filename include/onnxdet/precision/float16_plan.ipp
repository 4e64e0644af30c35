#pragma once

#include <algorithm>
#include <cstdint>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/number.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/precision/float16_plan.hpp"
#include "onnxdet/precision/float_bits.hpp"

namespace onnxdet::inline v1::detail {
namespace float16_limits {

// As the bits of floats.
inline constexpr std::uint32_t least_normal = 0x38800000;    // 2^-14. Below it, float16 runs out of digits.
inline constexpr std::uint32_t largest = 0x477FE000;         // 65504
inline constexpr std::uint32_t largest_sample = 0x47000000;  // 2^15, which leaves room for what the samples missed.

/// Their results are near 1, or at least far smaller than what they read.
inline constexpr std::string_view bounded =
    "Attention BatchNormalization Cos Erf GroupNormalization HardSigmoid InstanceNormalization LayerNormalization Log "
    "LpNormalization RMSNormalization Sigmoid Sign Sin Softmax Softsign Tanh";
inline constexpr std::string_view growing =
    "CumSum Exp Pow Range ReduceL1 ReduceL2 ReduceProd ReduceSum ReduceSumSquare";

inline bool admits(const ParameterView& parameter) { return parameter.types.contains({DataType::Float16, {}}); }

}  // namespace float16_limits

ONNXDET_API Float16Plan::Float16Plan(TypedEditor& typed, std::span<const std::string> keep, const ValueRanges& ranges)
    : typed_(typed),
      model_(typed.model),
      ranges_(ranges),
      named_(typed.model, keep),
      needs_(typed.model.values.size(), {}) {
  for (const GraphId graph : graphs_under(model_, model_.main)) {
    for (const ValueId value : values_of(model_, graph)) {
      if (const std::optional<Tensor> tensor = is_float(value) ? constant_of(model_, value) : std::nullopt)
        judge_constant(value, *tensor);
    }
  }
  for (const ValueId input : fed_inputs(model_, model_.main)) mark(input, &Needs::is_data);
  for (const NodeId node : typed_.nodes) link(node);

  // A link counts both where its subgraph starts and where it ends, so only what a loop carries takes another pass.
  HashMap<NodeId, std::vector<const Link*>> links_of;
  for (const Link& passed : links_) links_of[passed.holder].push_back(&passed);
  const Nesting nesting(model_);
  const FlatArray<Step> steps = Walker(model_).walk(model_.main, Walker::Reach::AllNodes);
  const auto visit = [&](Step step, void (Float16Plan::*spread_through)(NodeId)) {
    if (step.kind == Step::Kind::Leaf) return;
    const NodeId node = step.kind == Step::Kind::Node ? step.node() : nesting.holder(step.graph());
    if (const std::vector<const Link*>* passed = links_of.find(node)) {
      for (const Link* one : *passed) spread(*one);
    } else if (step.kind == Step::Kind::Node) {
      (this->*spread_through)(node);
    }
  };
  do {
    has_changed_ = false;
    for (const Step step : steps) visit(step, &Float16Plan::spread_forwards);
    for (std::size_t i = steps.size(); i-- > 0;) visit(steps[i], &Float16Plan::spread_backwards);
  } while (has_changed_);
}

ONNXDET_API void Float16Plan::mark(ValueId value, bool Needs::* fact) {
  if (is_float(value) && !std::exchange(needs_[value].*fact, true)) has_changed_ = true;
}

// Where the facts start

ONNXDET_API void Float16Plan::judge_constant(ValueId value, const Tensor& tensor) {
  using namespace float16_limits;
  const auto is_long = [](const Dim& size) { return size != 1; };
  needs_[value].is_data = std::count_if(tensor.shape().begin(), tensor.shape().end(), is_long) > 1;
  const Magnitudes magnitudes(tensor);
  // A bias may vanish beside the data, but an epsilon is there for when the data is 0.
  const auto loses_too_much = [&](Use use) {
    const std::string_view op = typed_.op(use.node);
    const bool divides = (op == "Div" && use.index == 1) || (op == "BatchNormalization" && use.index == 4) ||
                         is_among(op, "Log Reciprocal Sqrt");
    const bool is_bias = tensor.element_count() > 1 && (op == "Add" || use.index >= 2);
    return divides ? magnitudes.least < least_normal : !is_bias && magnitudes.greatest < least_normal;
  };
  needs_[value].is_wide = magnitudes.greatest > largest ||
                          (magnitudes.greatest > 0 && any_of(typed_.editor.uses_of(value), loses_too_much));
}

ONNXDET_API bool Float16Plan::overflows(ValueId value) const {
  const auto found = is_float(value) ? ranges_.find(model_.values[value].name.view()) : ranges_.end();
  const auto is_large = [](const float& bound) {
    return (bits_of(bound) & ~float_sign) > float16_limits::largest_sample;
  };
  return found != ranges_.end() && (is_large(found->second.low) || is_large(found->second.high));
}

ONNXDET_API bool Float16Plan::gives_wide(NodeId node) const {
  using namespace float16_limits;
  const std::string_view op = typed_.op(node);
  const std::span<const ValueId> inputs = model_.inputs_of(node);
  if (is_among(op, growing) || (op == "Mul" && inputs[0] == inputs[1])) return true;
  if (op == "Cast" || op == "CastLike") {
    const DataType from = typed_.dtype(inputs[0]).value_or(DataType::Double);
    if (from != DataType::Float)
      return from == DataType::BFloat16 || (bit_width(from) >= 16 && from != DataType::Float16);
  }
  if (const Attribute* fill = op == "ConstantOfShape" ? find_attribute(model_.attributes_of(node), "value") : nullptr) {
    const std::uint32_t magnitude = is_float(model_.outputs_of(node)[0]) ? Magnitudes(fill->as_tensor()).greatest : 0;
    return magnitude > largest || (magnitude > 0 && magnitude < least_normal);
  }
  if (is_among(op, bounded)) return false;
  // A product with ordinary data is taken to be ordinary again, as that with the inverse of a deviation is.
  const auto is_wide = [&](ValueId input) { return is_float(input) && needs_[input].is_wide; };
  const auto is_ordinary = [&](ValueId input) {
    return is_float(input) && needs_[input].is_data && !needs_[input].is_wide;
  };
  const bool multiplies = op == "Mul" || op == "Div" || is_layer(node);
  return any_of(inputs, [&](ValueId input) {
    return is_wide(input) && (!multiplies || !any_of(inputs, is_ordinary) || constant_of(model_, input));
  });
}

ONNXDET_API bool Float16Plan::needs_digits(NodeId node, std::size_t input) const {
  const std::string_view op = typed_.op(node);
  if (op == "Cast") return is_integer(typed_.dtype(model_.outputs_of(node)[0]).value_or(DataType::Float));
  if (is_among(op, "GridSample MaxRoiPool Resize RoiAlign Upsample")) return input > 0;
  return model_.operator_of(node).domain.view() == "ai.onnx.ml" ||
         is_among(op, "AffineGrid Ceil Cos Floor Mod NonMaxSuppression OneHot Range Round Sin Tan");
}

/// What it computes is a sum of many rounded terms, so its own inputs need no more digits than any data.
ONNXDET_API bool Float16Plan::is_layer(NodeId node) const {
  return is_among(typed_.op(node), "Attention Conv ConvTranspose Einsum GRU Gemm LSTM MatMul RNN");
}

// How they spread

ONNXDET_API void Float16Plan::spread_forwards(NodeId node) {
  if (typed_.op(node) == "Constant") return;
  const std::span<const ValueId> inputs = model_.inputs_of(node);
  // Pixels, quantized weights and whatever an unknown operator or a sequence gives are data too.
  const bool reads_data =
      typed_.op(node).empty() || any_of(inputs, [&](ValueId input) {
        const std::optional<DataType> dtype = input != ValueId::none ? typed_.dtype(input) : DataType::Bool;
        return dtype == DataType::Float ? needs_[input].is_data
                                        : dtype != DataType::Bool && (!dtype || bit_width(*dtype) < 32);
      });
  const bool is_wide =
      any_of(model_.outputs_of(node), [&](ValueId output) { return is_float(output); }) && gives_wide(node);
  for (const ValueId output : model_.outputs_of(node)) {
    if (reads_data) mark(output, &Needs::is_data);
    if (is_wide) mark(output, &Needs::is_wide);
  }
}

ONNXDET_API void Float16Plan::spread_backwards(NodeId node) {
  const auto is_precise = [&](ValueId output) { return is_float(output) && needs_[output].is_precise; };
  const bool passes_on = !is_layer(node) && any_of(model_.outputs_of(node), is_precise);
  const std::span<const ValueId> inputs = model_.inputs_of(node);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (passes_on || needs_digits(node, i)) mark(inputs[i], &Needs::is_precise);
  }
}

// Subgraphs

ONNXDET_API void Float16Plan::link(NodeId holder) {
  const std::string_view op = typed_.op(holder);
  if (!is_among(op, "If Loop Scan") || (op == "Scan" && typed_.opset() < 9)) return;
  const std::vector<GraphId> graphs = subgraphs_of(model_, holder);
  const std::span<const ValueId> outputs = model_.outputs_of(holder);
  const std::vector<ValueId> parameters = fed_inputs(model_, graphs[0]);
  // A Loop's count and condition come before what it carries, and so does the condition that its body returns.
  const std::size_t counters = op == "Loop" ? 2 : 0;
  const std::size_t scanned = op == "Scan" ? static_cast<std::size_t>(typed_.integer(holder, "num_scan_inputs")) : 0;
  // Inference does not count the values of a body whose types are not all known.
  const auto fits = [&](GraphId graph) { return model_.graphs[graph].outputs.size() == outputs.size() + counters / 2; };
  const std::size_t given = op == "If" ? 0 : model_.inputs_of(holder).size();
  if (!all_of(graphs, fits) || parameters.size() != given || given < counters + scanned) return;
  const std::size_t carried = parameters.size() - counters - scanned;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Link& passed = links_.emplace_back(Link{holder});
    for (const GraphId graph : graphs) passed.results.emplace_back(graph, i + counters / 2);
    if (outputs[i] != ValueId::none) passed.receivers.push_back(outputs[i]);
    if (i >= carried) continue;
    passed.input = counters + i;
    passed.receivers.push_back(parameters[counters + i]);
  }
  for (std::size_t i = carried; i < carried + scanned; ++i) links_.push_back({holder, i, {}, {parameters[i]}});
}

ONNXDET_API std::vector<ValueId> Float16Plan::senders_of(const Link& link) const {
  std::vector<ValueId> senders;
  if (link.input) senders.push_back(model_.inputs_of(link.holder)[*link.input]);
  for (const auto& [graph, position] : link.results) senders.push_back(model_.graphs[graph].outputs[position]);
  return senders;
}

ONNXDET_API void Float16Plan::spread(const Link& link) {
  for (const ValueId sender : senders_of(link)) {
    for (const ValueId receiver : is_float(sender) ? link.receivers : std::vector<ValueId>()) {
      if (needs_[sender].is_data) mark(receiver, &Needs::is_data);
      if (needs_[sender].is_wide) mark(receiver, &Needs::is_wide);
      if (needs_[receiver].is_precise) mark(sender, &Needs::is_precise);
    }
  }
}

// The decisions

ONNXDET_API bool Float16Plan::is_float16(const Link& link) const {
  const auto is_narrow_data = [&](ValueId receiver) { return fits(receiver) && needs_[receiver].is_data; };
  return !named_.nodes.contains(link.holder) && !link.receivers.empty() && all_of(link.receivers, is_narrow_data) &&
         all_of(senders_of(link), [&](ValueId sender) { return is_float(sender) && !overflows(sender); });
}

ONNXDET_API bool Float16Plan::takes_float16(NodeId node, std::size_t input) const {
  return is_float(model_.inputs_of(node)[input]) && !needs_digits(node, input) &&
         float16_limits::admits(parameter_at(typed_.signature(node)->inputs, input));
}

ONNXDET_API bool Float16Plan::gives_float16(NodeId node, std::size_t output) const {
  return is_float(model_.outputs_of(node)[output]) &&
         float16_limits::admits(parameter_at(typed_.signature(node)->outputs, output));
}

/// Their signatures admit float16, but onnxruntime or ONNX's own definition of them does not.
ONNXDET_API bool Float16Plan::needs_float_kernel(NodeId node) const {
  const std::string_view op = typed_.op(node);
  const std::size_t outputs = model_.outputs_of(node).size();
  const Attribute* reduction =
      op.starts_with("Scatter") ? find_attribute(model_.attributes_of(node), "reduction") : nullptr;
  return is_among(op, "BitCast DFT MeanVarianceNormalization STFT") ||
         (reduction != nullptr && reduction->as_string() != "none") || (op == "Attention" && outputs > 3) ||
         (op == "BatchNormalization" && outputs > 1);
}

ONNXDET_API std::string_view Float16Plan::why_float(NodeId node) const {
  const std::span<const ValueId> inputs = model_.inputs_of(node);
  const std::span<const ValueId> outputs = model_.outputs_of(node);
  const auto any_has = [&](std::span<const ValueId> values, bool Needs::* fact) {
    return any_of(values, [&](ValueId value) { return is_float(value) && needs_[value].*fact; });
  };
  const auto any_value = [&](auto test) { return any_of(inputs, test) || any_of(outputs, test); };
  const std::string_view op = typed_.op(node);
  if (named_.nodes.contains(node) ||
      any_of(inputs, [&](ValueId input) { return named_.values.contains(input) && constant_of(model_, input); }))
    return "it was named";
  if (!any_has(inputs, &Needs::is_data) && !any_has(outputs, &Needs::is_data))
    return "it computes sizes, positions or masks";

  const Signature* signature = typed_.signature(node);
  const auto is_no_tensor = [&](ValueId value) { return value != ValueId::none && !typed_.dtype(value); };
  if (signature == nullptr || any_value(is_no_tensor) || !subgraphs_of(model_, node).empty() ||
      signature->attribute("dtype") != nullptr || op.ends_with("uantizeLinear") || needs_float_kernel(node))
    return "its operator has no float16 form";
  if (any_value([&](ValueId value) { return overflows(value); })) return "its numbers overflow on the samples";
  bool takes_any = op == "Cast" && typed_.dtype(inputs[0]) != DataType::Float16;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!is_float(inputs[i]) || (i > 0 && is_among(op, "Resize Upsample"))) continue;
    if (needs_digits(node, i)) return "it computes sizes, positions or angles from the data";
    if (needs_[inputs[i]].is_wide && constant_of(model_, inputs[i])) return "its constants would vanish or overflow";
    if (needs_[inputs[i]].is_wide) return "its squares, sums or masks need float's range";
    takes_any = takes_any || takes_float16(node, i);
  }
  if (any_has(outputs, &Needs::is_wide)) return "its squares, sums or masks need float's range";
  if (!is_layer(node) && any_has(outputs, &Needs::is_precise))
    return "it computes sizes, positions or angles from the data";
  return takes_any ? "" : "its operator has no float16 form";
}

}  // namespace onnxdet::inline v1::detail
