// float16 IN OUT: turns a float model into one that computes in float16, with the same inputs and outputs.
//
// Only what depends on the data is narrowed: on a float input, or on a weight matrix. Code that computes sizes,
// positions and masks needs float's precision or range, so it stays as it is, and is cast where it meets the data.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>
#include <onnxdet/edit.hpp>
#include <onnxdet/load.hpp>
#include <set>

using namespace onnxdet;

namespace {

/// A mask of -3.4e38 must not become infinity: 0 times that is NaN, and so is the softmax of a row that is all masked.
/// This is a little below float16's largest number, so that a score can still be added to it.
constexpr float largest = 60000;
/// An epsilon of 1e-12 must not become 0, or a row of zeros would be divided by it. This is float16's least number.
constexpr float smallest = 0x1p-24F;

Tensor narrowed(const Tensor& tensor) {
  return Tensor::on_demand(DataType::Float16, tensor.shape(), [tensor] {
    std::vector<float> values = tensor.values<float>();
    for (float& value : values) {
      if (std::isfinite(value) && value != 0)
        value = std::copysign(std::clamp(std::abs(value), smallest, largest), value);
    }
    return Tensor::of(std::move(values), tensor.shape()).cast(DataType::Float16);
  });
}

bool is_float(const ValueView& value) {
  const std::optional<Type> type = value.type();
  return type && type->is_tensor() && type->dtype() == DataType::Float;
}

bool is_weight_matrix(const ValueView& value) {
  return is_float(value) && value.constant() && value.shape().rank() > 1;
}

/// Some operators take no float16, or give results whose type an attribute or a subgraph decides.
bool can_narrow(const NodeView& node) {
  static const std::set<std::string> float_only{
      "DequantizeLinear", "DynamicQuantizeLinear", "NonMaxSuppression", "QuantizeLinear", "Range", "Resize",
      "Upsample"};
  const auto is_tensor = [](const ValueView& value) { return value.type() && value.type()->is_tensor(); };
  return node.domain().empty() && !float_only.contains(node.op()) && !node.attribute("dtype") &&
         node.subgraphs().empty() && std::ranges::all_of(node.inputs(), is_tensor) &&
         std::ranges::all_of(node.outputs(), is_tensor);
}

class Narrower {
 public:
  explicit Narrower(const Model& typed) : model_(typed), edit_(typed) {}

  Model run() {
    for (const ValueView& input : model_.graph().inputs()) {
      if (is_float(input)) data_.insert(input);
    }
    for (const NodeView& node : model_.graph().nodes()) choose(node);
    for (const NodeView& node : model_.nodes()) connect(node);
    return edit_.finish();
  }

 private:
  void choose(const NodeView& node) {
    const auto is_data = [&](const ValueView& input) { return data_.contains(input) || is_weight_matrix(input); };
    // Squares overflow float16 early, so a normalization's statistics stay in float until they meet the data again.
    if (!std::ranges::any_of(node.inputs(), is_data) || node.is("Pow")) return;
    if (can_narrow(node)) narrow_nodes_.insert(node);
    for (const ValueView& output : node.outputs()) {
      if (!is_float(output)) continue;
      data_.insert(output);
      if (!narrow_nodes_.contains(node)) continue;
      if (node.is("Cast")) edit_.set_attribute(node, {"to", DataType::Float16});
      if (output.is_output()) {
        edit_.replace(output, op::Cast(edit_[output], DataType::Float));
      } else {
        narrow_values_.insert(output);
      }
    }
  }

  /// Gives the node each float input in the type in which it now computes.
  void connect(const NodeView& node) {
    const bool is_narrow = narrow_nodes_.contains(node);
    for (std::size_t i = 0; i < node.input_count(); ++i) {
      if (!node.has_input(i) || !is_float(node.input(i)) || narrow_values_.contains(node.input(i)) == is_narrow)
        continue;
      const ValueView input = node.input(i);
      const auto reads_narrow = [&](const NodeView& user) { return narrow_nodes_.contains(user); };
      if (input.constant() && !input.is_output() && std::ranges::all_of(input.users(), reads_narrow)) {
        edit_.replace(input, narrowed(*input.constant()));
        narrow_values_.insert(input);
        continue;
      }
      if (!casts_.contains(input))
        casts_.emplace(input, is_narrow ? to_narrow(input) : op::Cast(edit_[input], DataType::Float));
      edit_.set_input(node, i, casts_.at(input));
    }
  }

  Value to_narrow(const ValueView& value) {
    if (value.constant()) return edit_.builder().add_initializer(value.name(), narrowed(*value.constant()));
    const Value wide = edit_[value];
    return op::Cast(data_.contains(value) ? wide : op::Clip(wide, {.max = largest, .min = -largest}),
                    DataType::Float16);
  }

  Model model_;
  Editor edit_;
  std::set<ValueView> data_;
  std::set<NodeView> narrow_nodes_;
  std::set<ValueView> narrow_values_;
  std::map<ValueView, Value> casts_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: float16 IN OUT\n";
    return 2;
  }
  try {
    Narrower(infer(inline_functions(load(argv[1])).model)).run().save(argv[2]);
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
