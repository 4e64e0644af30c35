#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/infer/known_tensor.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ir/functions.hpp"
#include "onnxdet/ir/ir_version.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/transform/early_operators.hpp"

namespace onnxdet::inline v1::detail {
namespace early_operators {

using Integers = std::vector<std::int64_t>;

inline constexpr int first_opset_without_experiments = 10;

inline bool is_formula(std::string_view name) {
  return is_among(name, "Affine ImageScaler ParametricSoftplus Scale ScaledTanh");
}

inline bool broadcasts_by_attribute(std::string_view name) {
  return is_among(name, "Add And Div Equal Greater Less Mul Or Pow Sub Xor");
}

/// A node as the file has it, which is changed here and then written back.
class EarlyNode {
 public:
  EarlyNode(ModelEditor& editor, NodeId node, int opset)
      : editor_(editor),
        model_(editor.model()),
        node_(node),
        opset_(opset),
        description_(describe_node(model_, node)),
        name_(model_.operator_of(node).name),
        inputs_(model_.inputs_of(node).begin(), model_.inputs_of(node).end()),
        attributes_(model_.attributes_of(node).begin(), model_.attributes_of(node).end()) {}

  const std::string& description() const { return description_; }

  /// False if the node needs types, and `finish` must follow.
  bool start() {
    if (name_ == "Crop") crop();
    if (opset_ < oldest_opset) update_attributes();
    const bool aligns = axis_ || (name_ == "PRelu" && opset_ < oldest_opset);
    if (!aligns && !is_formula(name_) && !takes_constants()) {
      write(name_, inputs_, attributes_);
      return true;
    }
    if (aligns) write(name_, {input(0), input(0)}, {});
    if (is_formula(name_)) write("Identity", {input(0)}, {});
    if (name_ == "Split") write(name_, {input(0)}, attributes_);
    return false;
  }

  void finish(const InferredModel& inferred) {
    inferred_ = &inferred;
    if (is_formula(name_)) return write_formula();
    if (name_ == "Split") {
      attributes_.emplace_back("split", constant_input(1));
      inputs_.resize(1);
    } else if (name_ == "Tile") {
      tile();
    } else {
      align_second_input();
    }
    write(name_, inputs_, attributes_);
  }

 private:
  bool takes_constants() const {
    return (name_ == "Tile" && opset_ < 6) || (name_ == "Split" && opset_ < 2 && inputs_.size() > 1);
  }

  // The versions before opset 7

  void update_attributes() {
    take("consumed_inputs");
    if (name_ == "Gemm") take("broadcast");
    if (is_among(name_, "GRU LSTM RNN")) take("output_sequence");
    if (broadcasts_by_attribute(name_)) {
      const std::optional<Attribute> axis = take("axis");
      if (take_or({"broadcast", 0}).as_int() != 0 && axis) axis_ = axis->as_int();
    }
    if (name_ == "BatchNormalization" || name_ == "Dropout") leave_mode_to_outputs();
    if (name_ == "Cast" && opset_ < 6) attributes_.emplace_back("to", type_named(require("to").as_string()));
    if (name_ == "Concat" && opset_ < 4) attributes_.push_back(take_or({"axis", 1}));
    if (name_ == "Pad" && opset_ < 2) attributes_.push_back(require("paddings").renamed("pads"));
    if (name_ == "Reshape" && opset_ < 5) inputs_ = {input(0), literal(Tensor::of(require("shape").as_ints()))};
    if (name_ == "Selu" && opset_ < 6) {
      attributes_.push_back(take_or({"alpha", 1.6732F}));
      attributes_.push_back(take_or({"gamma", 1.0507F}));
    }
    if (is_among(name_, "GlobalLpPool LpPool") && opset_ < 2) {
      const Tensor power = Tensor::scalar(take_or({"p", 2.0F}).as_float());
      const Tensor whole = power.cast(DataType::Int64);
      if (whole.cast(DataType::Float) != power) refuse({"later opsets need a whole number for 'p'"});
      attributes_.emplace_back("p", integers_of(whole).front());
    }
    if (name_ == "Upsample" && find_attribute(attributes_, "scales") == nullptr) {
      const float scales[] = {1, 1, require("height_scale").as_float(), require("width_scale").as_float()};
      attributes_.emplace_back("scales", std::span(scales));
    }
    if (name_ == "Upsample") {
      const std::string mode = take_or({"mode", "nearest"}).as_string();
      attributes_.emplace_back("mode", mode == "bilinear" ? "linear" : mode);
    }
  }

  /// From opset 7 on, a BatchNormalization trains if it has more than one output, and a Dropout has no say.
  void leave_mode_to_outputs() {
    const std::optional<Attribute> is_test = take("is_test");
    if (!is_test) return;
    if (is_test->as_int() == 0 && (name_ == "Dropout" || model_.outputs_of(node_).size() == 1))
      refuse({"later opsets have nothing for its 'is_test' of 0"});
    if (is_test->as_int() == 0 || name_ == "Dropout") return;
    while (model_.outputs_of(node_).size() > 1) {
      const ValueId last = model_.outputs_of(node_).back();
      if (last != ValueId::none && editor_.is_used(last)) refuse({"its statistics are read, though it does not train"});
      editor_.drop_output(node_, model_.outputs_of(node_).size() - 1);
    }
  }

  static DataType type_named(std::string name) {
    for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    for (int code = 1; code <= data_type_count; ++code) {
      if (facts_of(static_cast<DataType>(code)).name == name) return static_cast<DataType>(code);
    }
    refuse({"there is no element type ", quote(name)});
  }

  /// The second operand's first axis met the first operand's `axis`; now their last axes meet.
  void align_second_input() {
    const Shape& second = shape_of(input(1));
    if (all_of(second, [](const Dim& dim) { return dim == Dim(1); })) return;
    if (!axis_ && second.rank() > 1) return;  // A PRelu's slope is for the channels only if it is a list.
    const auto rank = static_cast<std::int64_t>(shape_of(input(0)).rank());
    const std::int64_t axis = axis_.value_or(rank > 1 ? 1 : 0);
    const std::int64_t end = rank - (axis < 0 ? axis + rank : axis);
    if (axis < -rank || end < static_cast<std::int64_t>(second.rank()))
      refuse({"its second input does not fit into the first at axis ", axis});
    Integers axes;
    for (auto added = static_cast<std::int64_t>(second.rank()); added < end; ++added) axes.push_back(added);
    if (!axes.empty()) inputs_[1] = emit("Unsqueeze", {input(1)}, {{"axes", axes}});
  }

  void tile() {
    const Integers count = constant_input(1);
    const Integers axis = constant_input(2);
    Integers repeats(shape_of(input(0)).rank(), 1);
    if (count.size() != 1 || axis.size() != 1 || axis[0] < 0 || std::cmp_greater_equal(axis[0], repeats.size()))
      refuse({"it needs one count, and one axis of its input"});
    repeats[static_cast<std::size_t>(axis[0])] = count[0];
    inputs_ = {input(0), literal(Tensor::of(repeats))};
  }

  // The experimental operators

  void crop() {
    const Attribute border = require("border");
    const Attribute size = take_or({"scale", Integers()});
    const std::span<const std::int64_t> edges = border.as_ints();  // Left, top, right, bottom.
    const std::span<const std::int64_t> sizes = size.as_ints();
    const auto is_size = [](std::int64_t n) { return n >= 0 && n <= std::numeric_limits<std::int32_t>::max(); };
    if (edges.size() != 4 || (!sizes.empty() && sizes.size() != 2) || !all_of(edges, is_size) ||
        !all_of(sizes, is_size)) {
      refuse({"it needs four sizes in 'border', and two or none in 'scale'"});
    }
    const auto end = [&](std::size_t axis, std::int64_t before, std::int64_t after) {
      return !sizes.empty() ? before + sizes[axis] : after > 0 ? -after : std::numeric_limits<std::int64_t>::max();
    };
    name_ = "Slice";
    attributes_ = {{"axes", {2, 3}},
                   {"ends", {end(0, edges[1], edges[3]), end(1, edges[0], edges[2])}},
                   {"starts", {edges[1], edges[0]}}};
  }

  void write_formula() {
    const DataType dtype = type_of(input(0)).dtype();
    const auto number = [&](const Attribute& given) { return literal(Tensor::scalar(given.as_float()).cast(dtype)); };
    if (name_ == "ParametricSoftplus" || name_ == "ScaledTanh") {
      const ValueId inner = emit("Mul", {input(0), number(require("beta"))});
      return write("Mul", {emit(name_ == "ScaledTanh" ? "Tanh" : "Softplus", {inner}), number(require("alpha"))}, {});
    }
    const ValueId factor = number(take_or({name_ == "Affine" ? "alpha" : "scale", 1.0F}));
    const std::optional<Attribute> shift = take(name_ == "Affine" ? "beta" : "bias");
    if (!shift) return write("Mul", {input(0), factor}, {});
    const ValueId scaled = emit("Mul", {input(0), factor});
    if (name_ == "Affine") return write("Add", {scaled, number(*shift)}, {});
    const std::span<const float> bias = shift->as_floats();
    write("Add", {scaled, literal(Tensor::of(bias, {bias.size(), 1, 1}).cast(dtype))}, {});
  }

  // Reading

  [[noreturn]] static void refuse(Pieces cause) { fail(ErrorCode::UnsupportedOpset, cause); }

  ValueId input(std::size_t index) const {
    if (index < inputs_.size() && inputs_[index] != ValueId::none) return inputs_[index];
    fail(ErrorCode::WrongArity, {"input ", index, " is required, but is absent"});
  }

  std::optional<Attribute> take(std::string_view name) {
    const Attribute* found = find_attribute(attributes_, name);
    if (found == nullptr) return std::nullopt;
    Attribute taken = *found;
    attributes_.erase(attributes_.begin() + (found - attributes_.data()));
    return taken;
  }

  Attribute take_or(const Attribute& fallback) { return take(fallback.name()).value_or(fallback); }

  Attribute require(std::string_view name) {
    if (std::optional<Attribute> taken = take(name)) return std::move(*taken);
    fail(ErrorCode::InvalidAttribute, {"attribute ", quote(name), " is required"});
  }

  InputFacts facts(ValueId value) const {
    return index_of(value) < inferred_->values.size() ? inferred_->values[value].facts(inferred_->types) : InputFacts{};
  }

  const Type& type_of(ValueId value) const {
    if (const Type* type = facts(value).type; type != nullptr && type->is_tensor()) return *type;
    refuse({"the type of ", quote(model_.values[value].name), " is not known"});
  }

  const Shape& shape_of(ValueId value) const {
    if (!type_of(value).shape().is_ranked())
      refuse({"the rank of ", quote(model_.values[value].name), " is not known"});
    return type_of(value).shape();
  }

  Integers constant_input(std::size_t index) const {
    if (const std::optional<Tensor> known = known_tensor(facts(input(index))))
      return integers_of(known->cast(DataType::Int64));
    refuse({"input ", index, " must be a constant"});
  }

  // Writing

  ValueId new_value(std::string_view word) {
    const std::span<const ValueId> outputs = model_.outputs_of(node_);
    const std::string_view stem =
        outputs.empty() || outputs[0] == ValueId::none ? name_ : model_.values[outputs[0]].name;
    return editor_.add_value(editor_.fresh_name(text({stem, "/", word})), nullptr);
  }

  ValueId literal(const Tensor& tensor) {
    const ValueId value = new_value("literal");
    editor_.define_as_constant(value, model_.nodes[node_].graph, tensor);
    return value;
  }

  ValueId emit(std::string_view name, const std::vector<ValueId>& inputs,
               const std::vector<Attribute>& attributes = {}) {
    const ValueId output = new_value(name);
    editor_.add_node(model_.nodes[node_].graph, editor_.intern_operator("", name), inputs, {&output, 1}, attributes);
    return output;
  }

  void write(std::string_view name, const std::vector<ValueId>& inputs, const std::vector<Attribute>& attributes) {
    editor_.set_operator(node_, editor_.intern_operator("", name));
    editor_.set_inputs(node_, inputs);
    editor_.set_attributes(node_, attributes);
  }

  ModelEditor& editor_;
  const ModelData& model_;
  NodeId node_;
  int opset_;
  std::string description_;
  std::string_view name_;
  std::vector<ValueId> inputs_;
  std::vector<Attribute> attributes_;
  std::optional<std::int64_t> axis_;  ///< Where the second input is broadcast to, if not to the end.
  const InferredModel* inferred_ = nullptr;
};

template <class Step>
void blaming(const EarlyNode& early, const Step& step) {
  try {
    step();
  } catch (const Error& error) {
    fail(error.code(), {"cannot convert ", early.description(), ": ", error.what()});
  }
}

}  // namespace early_operators

ONNXDET_API std::optional<ModelData> without_early_operators(const ModelData& model, int goal,
                                                             const OperatorLibrary& operators) {
  using namespace early_operators;
  // Functions came with IR 8, long after these opsets.
  const int opset = imported_version(model.imports, "").value_or(0);
  if (opset < 1 || opset >= first_opset_without_experiments || opset == goal) return std::nullopt;
  const FunctionIndex functions(model);
  const auto is_early = [&](NodeId node) {
    const OperatorData& op = model.operator_of(node);
    if (!canonical_domain(op.domain).empty() || functions.called_by(node)) return false;
    if (!is_formula(op.name) && op.name.view() != "Crop") return opset < oldest_opset;
    const SharedDefinition* given = operators.find("", op.name);
    return given == nullptr || (*given)->signature_at(std::max(goal, opset)) == nullptr;
  };
  std::vector<NodeId> nodes;
  for (const GraphId graph : graphs_under(model, model.main)) {
    for (const NodeId node : model.graphs[graph].nodes) {
      if (is_early(node)) nodes.push_back(node);
    }
  }
  // A model that only imports an early opset is left to the converter.
  if (nodes.empty()) return std::nullopt;

  ModelEditor editor(model);
  for (OpsetImport& import : editor.header().imports) {
    if (canonical_domain(import.domain).empty()) import.version = std::max(opset, oldest_opset);
  }
  FlatArray<EarlyNode> waiting;
  for (const NodeId node : nodes) {
    EarlyNode early(editor, node, opset);
    blaming(early, [&] {
      if (!early.start()) waiting.push_back(early);
    });
  }
  if (!waiting.empty()) {
    const InferredModel inferred = infer_model(editor.model(), {.operators = operators, .fresh = true});
    for (EarlyNode& early : waiting) blaming(early, [&] { early.finish(inferred); });
  }
  editor.sort();
  editor.set_ir_version(std::max(model.ir_version, lowest_ir_version(editor.model(), InnerMetadata::IsIgnored)));
  return std::move(editor).commit();
}

}  // namespace onnxdet::inline v1::detail
