#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/number.hpp"
#include "onnxdet/edit/batch_axes.hpp"
#include "onnxdet/infer/finding_log.hpp"
#include "onnxdet/infer/known_tensor.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/ir/walk.hpp"

namespace onnxdet::inline v1::detail {
namespace batches {

/// Each treats the first axis of its first input as a batch, and has weights or settings for its other inputs.
inline constexpr std::string_view batch_first =
    "AveragePool BatchNormalization Conv ConvInteger ConvTranspose DepthToSpace GlobalAveragePool GlobalLpPool "
    "GlobalMaxPool GroupNormalization InstanceNormalization LRN LpPool MaxPool QLinearConv SpaceToDepth";
/// Those of ai.onnx.ml that compute each row of a table from that row alone.
inline constexpr std::string_view by_row =
    "ArrayFeatureExtractor Binarizer CategoryMapper Imputer LabelEncoder LinearClassifier LinearRegressor Normalizer "
    "OneHotEncoder SVMClassifier SVMRegressor Scaler TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor ZipMap";

/// One node that reads a value with a batch. Shapes are those of the source, at the old batch size.
class Follower {
 public:
  Follower(BatchAxes& batch, NodeId node)
      : batch_(batch),
        typed_(batch.typed),
        node_(node),
        op_(typed_.op(node)),
        call_(call_of(typed_.model, node)),
        outputs_(typed_.model.outputs_of(node).begin(), typed_.model.outputs_of(node).end()),
        traits_(standard_traits(typed_.model.operator_of(node))) {}

  void run() {
    require(subgraphs_of(typed_.model, node_).empty() && !outputs_.empty() && outputs_[0] != ValueId::none,
            "it has a subgraph, or no result");
    const auto is_typed = [&](ValueId input) { return input == ValueId::none || typed_.facts(input).type != nullptr; };
    // Otherwise no rule has checked its shapes.
    require(typed_.signature(node_) != nullptr && all_of(call_.inputs, is_typed),
            "its operator, or the type of one of its inputs, is not known");
    if (op_ == "Shape") return keep_old_sizes();
    const std::size_t axis = follow();
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      // A recurrent layer's first output has an axis for the steps before those of its states.
      if (outputs_[i] != ValueId::none) batch_.axes.insert(outputs_[i], axis + (i == 0 && is_recurrent() ? 1 : 0));
    }
    typed_.editor.set_inputs(node_, call_.inputs);
    if (op_ == "Unsqueeze" && axis > 0 && result()[axis] != 1 && can_move(result(), axis, axis - 1))
      split_off_batch(axis);
  }

 private:
  std::size_t follow() {
    const OperatorData& op = typed_.model.operator_of(node_);
    if (op_ == "CastLike" && !axis_of(0)) refuse("it takes only a type from the batch; simplify the model first");
    if (op_ == "CastLike") return *axis_of(0);
    if (traits_.elementwise) return broadcast(call_.inputs.size(), 0);
    if (op_ == "MatMul") return product();
    if (op_ == "Concat") return joined();
    if (op_ == "Attention") return attention();
    if (op_.starts_with("Gather")) return gathered();
    if (is_recurrent()) return recurrent();

    for (std::size_t i = 1; i < call_.inputs.size(); ++i)
      require(!axis_of(i), "more than its first input depends on the batch");
    std::size_t axis = axis_of(0).value();
    const std::size_t rank = shape_of(0).rank();
    if (is_among(op_, batch_first) || (op.domain.view() == "ai.onnx.ml" && is_among(op.name, by_row) && rank > 1)) {
      require(axis == 0 && (op_.empty() || outputs_.size() == 1) && integer("training_mode") == 0,
              "it mixes the axis that holds the batch");
      return 0;
    }
    if (op_ == "Gemm") {
      const bool has_row_bias = call_.has_input(2) && shape_of(2).rank() == 2 && shape_of(2)[0] != 1;
      require(axis == static_cast<std::size_t>(integer("transA") != 0) && !has_row_bias,
              "it sums over the batch, or has a bias for each row");
      return 0;
    }
    if (op_ == "Transpose") return transposed(axis);
    if (op_ == "Reshape" || op_ == "Flatten") return reshaped(axis);
    if (op_ == "Expand") return expanded(axis);
    if (op_ == "Unsqueeze") return unsqueezed(axis);
    if (op_ == "Resize" || op_ == "Upsample") return resized(axis);
    if (op_ == "Tile") require(element(1, axis) == 1, "it repeats the batch");
    if (op_ == "Pad") {
      require(!call_.has_input(3), "it names its axes");
      require(pad_amount(axis) == 0 && pad_amount(rank + axis) == 0, "it pads the batch");
    }
    if (is_among(op_, "Dropout Identity Pad Tile")) return axis;
    const std::vector<std::size_t> touched = touched_axes(rank);
    if (op_ == "Squeeze" && has_item(touched, axis)) {
      std::size_t next = axis;
      while (has_item(touched, next)) ++next;
      if (next < rank) axis = move_batch(0, next);
    }
    require(!has_item(touched, axis), "it works along the axis that holds the batch");
    const bool drops = op_ == "Squeeze" || (traits_.reduces && integer("keepdims") == 0);
    return axis - (drops ? static_cast<std::size_t>(std::count_if(touched.begin(), touched.end(),
                                                                  [&](std::size_t other) { return other < axis; }))
                         : 0);
  }

  // Reading

  [[noreturn]] void refuse(std::string_view reason) const {
    const Error error(ErrorCode::ShapeMismatch, std::string(reason));
    fail_with(finding_at(typed_.model, node_, Severity::Error, error), "the rows of a batch may not stay apart at ");
  }
  void require(bool condition, std::string_view reason) const {
    if (!condition) refuse(reason);
  }
  bool is_recurrent() const { return is_among(op_, "GRU LSTM RNN"); }
  std::int64_t integer(std::string_view attribute) const { return typed_.integer(node_, attribute); }
  NodeWriter writer() const { return {typed_.editor, outputs_[0]}; }

  /// The node's input in the source, whatever it has been given since.
  ValueId source(std::size_t input) const {
    return call_.has_input(input) ? typed_.model.inputs_of(node_)[input] : ValueId::none;
  }
  std::optional<std::size_t> axis_of(std::size_t input) const {
    const std::size_t* axis = batch_.axes.find(source(input));
    return axis != nullptr ? std::optional(*axis) : std::nullopt;
  }
  const Shape& ranked(ValueId value) const {
    const Shape* shape = typed_.shape(value);
    if (shape == nullptr) refuse("the rank of one of its values is not known");
    return *shape;
  }
  const Shape& shape_of(std::size_t input) const { return ranked(source(input)); }
  const Shape& result() const { return ranked(outputs_[0]); }
  static std::size_t from_front(std::int64_t axis, std::size_t rank) {
    return static_cast<std::size_t>(axis < 0 ? axis + static_cast<std::int64_t>(rank) : axis);
  }

  /// Unknown unless inference follows it.
  Dim element(std::size_t input, std::size_t position) const {
    const InputFacts facts = typed_.facts(source(input));
    if (facts.constant != nullptr) return Dim::integer(integers_of(*facts.constant).at(position));
    return facts.elements != nullptr ? facts.elements->at(position) : Dim::unknown();
  }
  Dim pad_amount(std::size_t position) const {
    const Attribute* pads = call_.attribute("pads");
    return pads != nullptr ? Dim::integer(pads->as_ints()[position]) : element(1, position);
  }
  /// Empty if the node has neither the attribute nor the input.
  Integers list(std::string_view attribute, std::size_t input) const {
    if (const Attribute* given = call_.attribute(attribute)) return {given->as_ints().begin(), given->as_ints().end()};
    if (!call_.has_input(input)) return {};
    const std::optional<Tensor> known = known_tensor(typed_.facts(source(input)));
    if (!known) refuse("its axes are not constant");
    return integers_of(*known);
  }

  std::vector<std::size_t> touched_axes(std::size_t rank) const {
    const bool takes_the_rest = is_among(op_, "LayerNormalization RMSNormalization") ||
                                (is_among(op_, "Hardmax LogSoftmax Softmax") && typed_.opset() < 13);
    Integers axes;
    if (op_ == "Trilu") {
      axes = {-2, -1};
    } else if (op_ == "CumSum" || op_ == "Squeeze" || traits_.axes.kind == AxisOperand::List) {
      axes = list("axes", op_ == "Slice" ? 3 : 1);
    } else if (takes_the_rest || traits_.axes.kind == AxisOperand::Single ||
               is_among(op_, "DequantizeLinear LpNormalization QuantizeLinear TopK")) {
      if (op_.ends_with("uantizeLinear") && shape_of(1).element_count() == 1) return {};
      require(integer("block_size") == 0, "it has scales in blocks");
      axes = {integer("axis")};
    } else {
      refuse("how its operator treats a batch is not known");
    }
    std::vector<std::size_t> touched;
    for (const std::int64_t axis : axes) touched.push_back(from_front(axis, rank));
    for (std::size_t axis = touched.empty() ? 0 : takes_the_rest ? touched[0] : rank; axis < rank; ++axis)
      touched.push_back(axis);
    return touched;
  }

  // Changing

  /// Gives every row its own copy of an input that is the same for all.
  void repeat_for_each_row(std::size_t input, std::size_t axis) {
    require(batch_.old_size == 1, "an input that does not depend on the batch has its old size");
    call_.inputs[input] = writer().node("Tile", {call_.inputs[input], batch_.factors(shape_of(input).rank(), axis)});
  }

  /// A batch of 1 cannot be told from the axes of size 1 beside it, and `simplify` may have exchanged them.
  bool can_move(const Shape& shape, std::size_t from, std::size_t to) const {
    const auto between = std::span(shape.dims()).subspan(std::min(from, to), std::max(from, to) - std::min(from, to));
    return from == to || (batch_.old_size == 1 && Shape(between).element_count() == 1);
  }

  /// The inputs of the Reshape that moves it.
  std::vector<ValueId> moving(ValueId value, std::size_t rank, std::size_t from, std::size_t to) const {
    const NodeWriter add = writer();
    const ValueId old_sizes = batch_.with_old_batch(add, add.node("Shape", {value}), rank, from);
    return {value, batch_.with_new_batch(add, old_sizes, rank, to)};
  }

  std::size_t move_batch(std::size_t input, std::size_t to) {
    const std::size_t from = axis_of(input).value();
    require(can_move(shape_of(input), from, to), "its inputs have the batch in different axes");
    if (from != to)
      call_.inputs[input] = writer().node("Reshape", moving(source(input), shape_of(input).rank(), from, to));
    return to;
  }

  /// [batch * heads, ...] with an axis of 1 before it is [batch, heads, ...].
  void split_off_batch(std::size_t axis) {
    writer().define(outputs_[0], "Reshape",
                    moving(typed_.editor.split_off(outputs_[0]), result().rank(), axis, axis - 1));
    batch_.axes[outputs_[0]] = axis - 1;
  }

  void give_new_batch(std::size_t input, std::size_t length, std::size_t position) {
    call_.inputs[input] = batch_.with_new_batch(writer(), call_.inputs[input], length, position);
  }

  void keep_old_sizes() {
    const auto rank = static_cast<std::int64_t>(shape_of(0).rank());
    const std::int64_t start = std::clamp<std::int64_t>(integer("start") + (integer("start") < 0 ? rank : 0), 0, rank);
    const std::int64_t position = static_cast<std::int64_t>(axis_of(0).value()) - start;
    const std::int64_t length = result()[0].size();
    if (position < 0 || position >= length) return;
    const NodeWriter names = writer();
    const ValueId old = batch_.with_old_batch(names, typed_.editor.split_off(outputs_[0]),
                                              static_cast<std::size_t>(length), static_cast<std::size_t>(position));
    names.define(outputs_[0], "Identity", {old});
  }

  // The operators

  /// For the first `count` inputs, which broadcast but for their `core` last axes.
  std::size_t broadcast(std::size_t count, std::size_t core) {
    std::size_t from_end = 0;
    for (std::size_t i = 0; i < count; ++i)
      from_end = std::max(from_end, axis_of(i) ? shape_of(i).rank() - axis_of(i).value() : 0);
    require(from_end > core, "it sums over the batch");
    const Dim& size = result()[result().rank() - from_end];
    for (std::size_t i = 0; i < count; ++i) {
      if (!call_.has_input(i)) continue;
      require(!axis_of(i) || shape_of(i).rank() >= from_end, "its inputs have the batch in different axes");
      if (shape_of(i).rank() < from_end) continue;
      const std::size_t axis = shape_of(i).rank() - from_end;
      const Dim& own = shape_of(i)[axis];
      if (axis_of(i)) {
        require((own == 1) == (size == 1), "it broadcasts the axis that holds the batch");
        move_batch(i, axis);
      } else if (own != 1) {
        require(proven_equal(own, size), "it may broadcast the axis that holds the batch");
        repeat_for_each_row(i, axis);
      }
    }
    return result().rank() - from_end;
  }

  std::size_t product() {
    const std::size_t left = shape_of(0).rank();
    const std::size_t right = shape_of(1).rank();
    if (!axis_of(1) && right <= 2 && *axis_of(0) + 1 < left) return *axis_of(0);
    require(left > 1 && right > 1, "it multiplies a vector");
    return broadcast(2, 2);
  }

  /// For inputs of which each has the batch at `axis`, or else is the same for all rows.
  std::size_t side_by_side(std::size_t first, std::size_t end, std::size_t axis) {
    for (std::size_t i = first; i < end; ++i) {
      if (!call_.has_input(i)) continue;
      if (axis_of(i)) {
        move_batch(i, axis);
      } else {
        repeat_for_each_row(i, axis);
      }
    }
    return axis;
  }

  std::size_t joined() {
    std::size_t first = 0;
    while (!axis_of(first)) ++first;
    require(axis_of(first) != from_front(integer("axis"), result().rank()),
            "it joins along the axis that holds the batch");
    return side_by_side(0, call_.inputs.size(), axis_of(first).value());
  }

  std::size_t attention() {
    constexpr std::size_t mask = 3;
    const bool has_mask_rows =
        call_.has_input(mask) && shape_of(mask).rank() == 4 && (axis_of(mask) || shape_of(mask)[0] != 1);
    require(has_mask_rows || !axis_of(mask), "its mask has the batch in another axis");
    side_by_side(0, has_mask_rows ? mask + 1 : mask, 0);
    return side_by_side(mask + 1, call_.inputs.size(), 0);
  }

  std::size_t recurrent() {
    require(integer("layout") == 0 && !axis_of(1) && !axis_of(2) && !axis_of(3) && !axis_of(7),
            "its weights or its layout are unusual");
    side_by_side(0, 1, 1);
    side_by_side(4, 5, 0);
    return side_by_side(5, 7, 1);
  }

  std::size_t gathered() {
    const std::size_t along = op_ == "GatherND" ? 0 : from_front(integer("axis"), shape_of(0).rank());
    const std::size_t indices = shape_of(1).rank();
    require(integer("batch_dims") == 0, "it has batch_dims");
    if (op_ == "GatherElements") {
      const std::size_t axis = axis_of(0) ? *axis_of(0) : axis_of(1).value();
      require(axis != along && proven_equal(shape_of(0)[axis], shape_of(1)[axis]), "it picks among the rows");
      return side_by_side(0, 2, axis);
    }
    if (!axis_of(0)) {
      require(op_ == "Gather" || axis_of(1).value() + 1 < indices, "the batch is in its coordinates");
      return along + axis_of(1).value();
    }
    const std::size_t axis = *axis_of(0);
    require(!axis_of(1), "both its data and its indices depend on the batch");
    if (op_ == "Gather" && axis != along) return axis < along ? axis : axis + indices - 1;
    require(axis == along && batch_.old_size == 1 && indices > (op_ == "Gather" ? 0U : 1U) && typed_.opset() >= 11 &&
                typed_.dtype(source(1)) == DataType::Int64 && (op_ == "Gather" || shape_of(1)[-1].is_static()),
            "it picks among the rows");
    return pick_within_each_row(axis);
  }

  /// The indices counted within one row. Each row gets a copy of them, which starts where that row does.
  std::size_t pick_within_each_row(std::size_t axis) {
    require(shape_of(1)[0] == 1, "it picks among the rows");
    const NodeWriter add = writer();
    const auto constant = [&](const Tensor& tensor) { return add.constant("constant", tensor); };
    const auto size_at = [&](ValueId sizes, std::size_t position) {
      return add.node("Gather", {sizes, constant(Tensor::scalar(static_cast<std::int64_t>(position)))});
    };
    const ValueId sizes = add.node("Shape", {source(0)});
    const ValueId total = size_at(sizes, axis);
    const ValueId row = add.node("Div", {total, size_at(batch_.factors(1, 0), 0)});
    Integers column(shape_of(1).rank(), 1);
    column[0] = -1;
    ValueId starts = add.node("Reshape", {add.node("Range", {constant(Tensor::scalar(std::int64_t{0})), total, row}),
                                          constant(Tensor::of(column))});
    ValueId bounds = row;
    if (op_ == "GatherND") {
      const auto length = static_cast<std::size_t>(shape_of(1)[-1].size());
      Integers first(length, 0);
      Integers places(length, 0);
      first[0] = 1;
      for (std::size_t i = 0; i < length; ++i) places[i] = static_cast<std::int64_t>(i);
      starts = add.node("Mul", {starts, constant(Tensor::of(first))});
      bounds =
          add.node("Gather", {batch_.with_old_batch(add, sizes, shape_of(0).rank(), 0), constant(Tensor::of(places))});
    }
    // A negative index counts from the end of its own row.
    call_.inputs[1] = add.node("Add", {add.node("Mod", {source(1), bounds}), starts});
    return axis;
  }

  std::size_t transposed(std::size_t axis) {
    const std::size_t rank = shape_of(0).rank();
    Integers order = list("perm", 1);
    for (std::size_t i = order.size(); i < rank; ++i) order.push_back(static_cast<std::int64_t>(rank - 1 - i));
    if (!batch_.stays_in_front || axis != 0 || order[0] == 0 || shape_of(0)[0] == 1)
      return static_cast<std::size_t>(inverse_of(order)[axis]);

    const NodeWriter add = writer();
    const ValueId sizes = batch_.with_old_batch(add, add.node("Shape", {source(0)}), rank, 0);
    const ValueId rows =
        add.node("Reshape", {source(0), add.node("Concat", {batch_.factors(1, 0), sizes}, {{"axis", 0}})});
    const ValueId target =
        batch_.with_new_batch(add, add.node("Gather", {sizes, add.constant("order", Tensor::of(order))}), rank, 0);
    for (std::int64_t& moved : order) ++moved;
    order.insert(order.begin(), 0);
    call_.inputs = {add.node("Transpose", {rows}, {{"perm", order}}), target};
    typed_.editor.set_operator(node_, typed_.editor.intern_operator("", "Reshape"));
    typed_.editor.set_attributes(node_, {});
    return 0;
  }

  std::size_t unsqueezed(std::size_t axis) const {
    std::vector<std::size_t> added;
    for (const std::int64_t position : list("axes", 1)) added.push_back(from_front(position, result().rank()));
    std::sort(added.begin(), added.end());
    for (const std::size_t position : added) axis += position <= axis ? 1 : 0;
    return axis;
  }

  /// The batch stays an outermost factor where as many elements come before it as did.
  std::size_t reshaped(std::size_t from) {
    const auto count_before = [](const Shape& shape, std::size_t axis) {
      return Shape(std::span(shape.dims()).first(axis)).element_count();
    };
    const Dim outer = count_before(shape_of(0), from);
    const auto holds_batch = [&](const Dim& size) {
      return batch_.old_size == 1 || (!size.is_unknown() && size / batch_.old_size * batch_.old_size == size);
    };
    std::size_t to = op_ == "Flatten" && from >= from_front(integer("axis"), shape_of(0).rank()) ? 1 : 0;
    while (to < result().rank() && !(proven_equal(count_before(result(), to), outer) && holds_batch(result()[to])))
      ++to;
    require(to < result().rank(), "it spreads the batch over several axes");
    if (op_ == "Flatten") return to;

    const std::size_t rank = result().rank();
    const bool zero_copies = integer("allowzero") == 0;
    const Dim entry = element(1, to);
    require(!zero_copies || from == to || (entry != 0 && (from >= rank || element(1, from) != 0)),
            "it copies a size across the batch");
    if (entry == -1 || (entry == 0 && zero_copies)) return to;
    if (const Tensor* known = typed_.facts(source(1)).constant) {
      Integers target = integers_of(*known);
      const bool is_copied = zero_copies && from == to && result()[to] == shape_of(0)[from];
      // A -1 beside a size of 0 could stand for any number.
      if (is_copied || (!has_item(target, -1) && !has_item(result(), Dim(0)))) {
        target[to] = is_copied ? 0 : -1;
        call_.inputs[1] = writer().constant("shape", Tensor::of(target));
        return to;
      }
    }
    give_new_batch(1, rank, to);
    if (never_negative(entry)) return to;
    require(batch_.old_size == 1 && typed_.opset() >= 9, "its target is not known");
    // A -1 must stay what it is.
    const ValueId is_open =
        writer().node("Less", {source(1), writer().constant("zero", Tensor::scalar(std::int64_t{0}))});
    call_.inputs[1] = writer().node("Where", {is_open, source(1), call_.inputs[1]});
    return to;
  }

  std::size_t expanded(std::size_t from) {
    const std::size_t from_end = shape_of(0).rank() - from;
    const std::size_t to = result().rank() - from_end;
    require(proven_equal(result()[to], shape_of(0)[from]) && shape_of(1)[0].is_static(), "it may repeat the batch");
    const auto length = static_cast<std::size_t>(shape_of(1)[0].size());
    if (length >= from_end && element(1, length - from_end) != 1) give_new_batch(1, length, length - from_end);
    return to;
  }

  std::size_t resized(std::size_t axis) {
    const Integers axes = list("axes", call_.inputs.size());
    const bool is_spared =
        !axes.empty() && !any_of(axes, [&](std::int64_t other) { return from_front(other, result().rank()) == axis; });
    if (is_spared) return axis;
    const Attribute* policy = call_.attribute("keep_aspect_ratio_policy");
    const Attribute* mode = call_.attribute("coordinate_transformation_mode");
    require(axes.empty() && proven_equal(result()[axis], shape_of(0)[axis]) &&
                (policy == nullptr || policy->as_string() == "stretch") &&
                (mode == nullptr || !mode->as_string().starts_with("tf_")),
            "it may resize the batch");
    if (call_.has_input(3)) {
      give_new_batch(3, result().rank(), axis);
      return axis;
    }
    // A scale of 1.5 leaves a size of 1 as it is too.
    const Attribute* stated = call_.attribute("scales");
    const std::optional<Tensor> scales =
        stated != nullptr ? dense_value(*stated) : known_tensor(typed_.facts(source(call_.inputs.size() - 1)));
    require(scales && element_bits(*scales).at(axis) == bits_of(1.0F), "it may resize the batch");
    return axis;
  }

  BatchAxes& batch_;
  TypedEditor& typed_;
  NodeId node_;
  std::string_view op_;
  Call call_;
  std::vector<ValueId> outputs_;
  const Traits& traits_;
};

}  // namespace batches

ONNXDET_API void follow_batch(BatchAxes& batch, NodeId node) {
  if (any_of(reads_of(batch.typed.model, node), [&](ValueId read) { return batch.axes.contains(read); }))
    batches::Follower(batch, node).run();
}

}  // namespace onnxdet::inline v1::detail
