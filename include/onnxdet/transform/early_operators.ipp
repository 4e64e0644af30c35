#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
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
#include "onnxdet/transform/in_place_emitter.hpp"

namespace onnxdet::inline v1::detail {
namespace early_operators {

inline constexpr int first_opset_without_experiments = 10;

inline bool is_formula(std::string_view name) {
  return is_among(name, "Affine ImageScaler ParametricSoftplus Scale ScaledTanh");
}

inline bool broadcasts_by_attribute(std::string_view name) {
  return is_among(name, "Add And Div Equal Greater Less Mul Or Pow Sub Xor");
}

/// A node as the file has it, which is changed here and then written back.
class EarlyNode final : private InPlaceEmitter {
 public:
  EarlyNode(ModelEditor& model_editor, NodeId node, int version)
      : InPlaceEmitter(model_editor, std::max(version, oldest_opset)),
        node_(node),
        opset_(version),
        description_(describe_node(model, node)),
        call_(call_of(model, node)) {}

  const std::string& description() const { return description_; }

  /// False if the node needs types, and `finish` must follow.
  bool start() {
    if (call_.name == "Crop") crop();
    if (opset_ < oldest_opset) update_attributes();
    const bool aligns = axis_ || (call_.name == "PRelu" && opset_ < oldest_opset);
    if (!aligns && !is_formula(call_.name) && !takes_constants()) {
      write(node_, call_);
      return true;
    }
    if (aligns) write(node_, {call_.name, {input(0), input(0)}});
    if (is_formula(call_.name)) write(node_, {"Identity", {input(0)}});
    if (call_.name == "Split") write(node_, {call_.name, {input(0)}, call_.attributes});
    return false;
  }

  void finish(const InferredModel& inferred) {
    inferred_ = &inferred;
    if (is_formula(call_.name)) return write_formula();
    if (call_.name == "Split") {
      call_.attributes.emplace_back("split", constant_input(1));
      call_.inputs.resize(1);
    } else if (call_.name == "Tile") {
      tile();
    } else {
      align_second_input();
    }
    write(node_, call_);
  }

 private:
  bool takes_constants() const {
    return (call_.name == "Tile" && opset_ < 6) || (call_.name == "Split" && opset_ < 2 && call_.inputs.size() > 1);
  }

  // The versions before opset 7

  void update_attributes() {
    call_.take("consumed_inputs");
    if (call_.name == "Gemm") call_.take("broadcast");
    if (is_among(call_.name, "GRU LSTM RNN")) call_.take("output_sequence");
    if (broadcasts_by_attribute(call_.name)) {
      const std::optional<Attribute> axis = call_.take("axis");
      if (take_or({"broadcast", 0}).as_int() != 0 && axis) axis_ = axis->as_int();
    }
    if (call_.name == "BatchNormalization" || call_.name == "Dropout") leave_mode_to_outputs();
    if (call_.name == "Cast" && opset_ < 6) call_.attributes.emplace_back("to", type_named(require("to").as_string()));
    if (call_.name == "Concat" && opset_ < 4) call_.attributes.push_back(take_or({"axis", 1}));
    if (call_.name == "Pad" && opset_ < 2) call_.attributes.push_back(require("paddings").renamed("pads"));
    if (call_.name == "Reshape" && opset_ < 5)
      call_.inputs = {input(0), stored(Tensor::of(require("shape").as_ints()))};
    if (call_.name == "Selu" && opset_ < 6) {
      call_.attributes.push_back(take_or({"alpha", 1.6732F}));
      call_.attributes.push_back(take_or({"gamma", 1.0507F}));
    }
    if (is_among(call_.name, "GlobalLpPool LpPool") && opset_ < 2) {
      const Tensor power = Tensor::scalar(take_or({"p", 2.0F}).as_float());
      const Tensor whole = power.cast(DataType::Int64);
      if (whole.cast(DataType::Float) != power) refuse({"later opsets need a whole number for 'p'"});
      call_.attributes.emplace_back("p", integers_of(whole).front());
    }
    if (call_.name == "Upsample" && call_.attribute("scales") == nullptr) {
      const float scales[] = {1, 1, require("height_scale").as_float(), require("width_scale").as_float()};
      call_.attributes.emplace_back("scales", std::span(scales));
    }
    if (call_.name == "Upsample") {
      const std::string mode = take_or({"mode", "nearest"}).as_string();
      call_.attributes.emplace_back("mode", mode == "bilinear" ? "linear" : mode);
    }
  }

  /// From opset 7 on, a BatchNormalization trains if it has more than one output, and a Dropout has no say.
  void leave_mode_to_outputs() {
    const std::optional<Attribute> is_test = call_.take("is_test");
    if (!is_test) return;
    if (is_test->as_int() == 0 && (call_.name == "Dropout" || model.outputs_of(node_).size() == 1))
      refuse({"later opsets have nothing for its 'is_test' of 0"});
    if (is_test->as_int() == 0 || call_.name == "Dropout") return;
    while (model.outputs_of(node_).size() > 1) {
      const ValueId last = model.outputs_of(node_).back();
      if (last != ValueId::none && editor.is_used(last)) refuse({"its statistics are read, though it does not train"});
      editor.drop_output(node_, model.outputs_of(node_).size() - 1);
    }
  }

  static DataType type_named(std::string name) {
    for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    for (int code = 1; code <= data_type_count; ++code) {
      if (detail::facts_of(static_cast<DataType>(code)).name == name) return static_cast<DataType>(code);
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
    if (!axes.empty()) call_.inputs[1] = op("Unsqueeze", {input(1), integers(axes)});
  }

  void tile() {
    const Integers count = constant_input(1);
    const Integers axis = constant_input(2);
    Integers repeats(shape_of(input(0)).rank(), 1);
    if (count.size() != 1 || axis.size() != 1 || axis[0] < 0 || std::cmp_greater_equal(axis[0], repeats.size()))
      refuse({"it needs one count, and one axis of its input"});
    repeats[static_cast<std::size_t>(axis[0])] = count[0];
    call_.inputs = {input(0), stored(Tensor::of(repeats))};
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
    call_.name = "Slice";
    call_.attributes = {{"axes", {2, 3}},
                        {"ends", {end(0, edges[1], edges[3]), end(1, edges[0], edges[2])}},
                        {"starts", {edges[1], edges[0]}}};
  }

  void write_formula() {
    const DataType dtype = type_of(input(0)).dtype();
    const auto number = [&](const Attribute& given) { return stored(Tensor::scalar(given.as_float()).cast(dtype)); };
    if (call_.name == "ParametricSoftplus" || call_.name == "ScaledTanh") {
      const ValueId inner = op("Mul", {input(0), number(require("beta"))});
      return write(node_,
                   {"Mul", {op(call_.name == "ScaledTanh" ? "Tanh" : "Softplus", {inner}), number(require("alpha"))}});
    }
    const ValueId factor = number(take_or({call_.name == "Affine" ? "alpha" : "scale", 1.0F}));
    const std::optional<Attribute> shift = call_.take(call_.name == "Affine" ? "beta" : "bias");
    if (!shift) return write(node_, {"Mul", {input(0), factor}});
    const ValueId scaled = op("Mul", {input(0), factor});
    if (call_.name == "Affine") return write(node_, {"Add", {scaled, number(*shift)}});
    const std::span<const float> bias = shift->as_floats();
    write(node_, {"Add", {scaled, stored(Tensor::of(bias, {bias.size(), 1, 1}).cast(dtype))}});
  }

  // Reading

  [[noreturn]] static void refuse(Pieces cause) { fail(ErrorCode::UnsupportedOpset, cause); }

  ValueId input(std::size_t index) const {
    if (call_.has_input(index)) return call_.input(index);
    fail(ErrorCode::WrongArity, {"input ", index, " is required, but is absent"});
  }

  Attribute take_or(const Attribute& fallback) { return call_.take(fallback.name()).value_or(fallback); }

  Attribute require(std::string_view name) {
    if (std::optional<Attribute> taken = call_.take(name)) return std::move(*taken);
    fail(ErrorCode::InvalidAttribute, {"attribute ", quote(name), " is required"});
  }

  InputFacts facts_of(ValueId value) override {
    const bool is_inferred = inferred_ != nullptr && !inferred_->failure && index_of(value) < inferred_->values.size();
    return is_inferred ? inferred_->facts_of(value) : InputFacts{};
  }

  const Type& type_of(ValueId value) {
    if (const Type* found = facts_of(value).type; found != nullptr && found->is_tensor()) return *found;
    refuse({"the type of ", quote(model.values[value].name), " is not known"});
  }

  const Shape& shape_of(ValueId value) {
    if (!type_of(value).shape().is_ranked()) refuse({"the rank of ", quote(model.values[value].name), " is not known"});
    return type_of(value).shape();
  }

  Integers constant_input(std::size_t index) {
    if (const std::optional<Tensor> tensor = known_tensor(facts_of(input(index))))
      return integers_of(tensor->cast(DataType::Int64));
    refuse({"input ", index, " must be a constant"});
  }

  // Writing

  ValueId origin() const { return model.outputs_of(node_).empty() ? ValueId::none : model.outputs_of(node_)[0]; }

  ValueId add_constant(const Tensor& tensor, ValueId named_after, std::string_view /*role*/) override {
    const ValueId value = add_value(named_after, "literal");
    editor.define_as_constant(value, model.nodes[node_].graph, tensor);
    return value;
  }

  /// A new node of an operator's newest version.
  ValueId op(std::string_view name, std::vector<ValueId> inputs) {
    const Call call = lower({name, std::move(inputs)}, origin());
    const ValueId output = add_value(origin(), name);
    editor.add_node(model.nodes[node_].graph, editor.intern_operator("", name), call.inputs, {&output, 1},
                    call.attributes);
    return output;
  }

  ValueId stored(const Tensor& tensor) { return add_constant(tensor, origin(), {}); }

  NodeId node_;
  int opset_;
  std::string description_;
  Call call_;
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
  FlatArray<std::unique_ptr<EarlyNode>> waiting;
  for (const NodeId node : nodes) {
    auto early = std::make_unique<EarlyNode>(editor, node, opset);
    bool is_done = false;
    blaming(*early, [&] { is_done = early->start(); });
    if (!is_done) waiting.push_back(std::move(early));
  }
  if (!waiting.empty()) {
    const InferredModel inferred = infer_model(editor.model(), {.operators = operators, .fresh = true});
    for (const auto& early : waiting) blaming(*early, [&] { early->finish(inferred); });
  }
  editor.sort();
  editor.set_ir_version(std::max(model.ir_version, lowest_ir_version(editor.model(), InnerMetadata::IsIgnored)));
  return std::move(editor).commit();
}

}  // namespace onnxdet::inline v1::detail
