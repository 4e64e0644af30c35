// The rules of neural network operators: the expressions that they give, what they decline to claim, and in which
// words they refuse a node. The oracle's tests judge their numbers.
#include <cstdint>
#include <optional>

#include "lone_node.hpp"
#include "support/catch.hpp"

namespace {

using namespace lone_node;

constexpr std::nullopt_t absent = std::nullopt;

TEST_CASE("windows over symbolic sizes give expressions") {
  const Type image = real({"N", 3, "H", 8});
  const Dim height = "H";
  CHECK(outcome("Conv", 21, {image, real({4, 3, 3, 3})}, {{"pads", {1, 1, 1, 1}}}) == "float[N,4,H,8]");
  CHECK(outcome("MaxPool", 21, {image}, {{"kernel_shape", {2, 2}}, {"strides", {2, 2}}}) == "float[N,3,H//2,4]");
  CHECK(outcome("MaxPool", 21, {image}, {{"kernel_shape", {2, 2}}, {"strides", {2, 2}}, {"ceil_mode", 1}}) ==
        to_string(real({"N", 3, (height + 1) / 2, 4})));
  CHECK(outcome("ConvTranspose", 21, {image, real({3, 5, 2, 2})}, {{"strides", {2, 2}}}) == "float[N,5,2*H,16]");
  CHECK(outcome("Conv", 21, {real(Shape::unranked()), real({4, 3, 3, 3})}) == "float[?,4,?,?]");
}

TEST_CASE("a size on which onnxruntime and onnx disagree is not claimed") {
  const std::vector<Attribute> last_window_outside = {{"kernel_shape", {1}}, {"strides", {2}}, {"ceil_mode", 1}};
  CHECK(outcome("MaxPool", 21, {real({1, 1, 4})}, last_window_outside) == "float[1,1,?]");
  CHECK(outcome("MaxPool", 22, {real({1, 1, 4})}, last_window_outside) == "float[1,1,2]");
  CHECK(outcome("Resize", 19, {real({10, 11}), absent, Tensor::of({0.7F, 0.7F})}) == "float[?,7]");
  CHECK(outcome("MaxPool", 22, {real({1, 1, 2})}, {{"kernel_shape", {3}}, {"strides", {2}}}) ==
        "(ShapeMismatch: the window spans 3 on axis 2, but the padded input has size 2) float[1,1,?]");
}

TEST_CASE("a convolution's operands must fit") {
  const Type image = real({"N", 3, 8, 8});
  const Type weights = real({4, 3, 3, 3});
  CHECK(outcome("Conv", 21, {image, real({4, 5, 3, 3})}) ==
        "ShapeMismatch: the input [N,3,8,8] has 3 channels, but the weights [4,5,3,3] with group 1 take 5");
  CHECK(outcome("Conv", 21, {image, real({4, 1, 3, 3})}, {{"group", 3}}) ==
        "ShapeMismatch: the weights' first size, which the groups share, must be a multiple of 3, but is 4");
  CHECK(outcome("Conv", 21, {image, weights, real({3})}) ==
        "ShapeMismatch: input 2 (B) must have shape [4], but has [3]");
  CHECK(outcome("Conv", 21, {image, weights, real({1, 4})}) ==
        "(ShapeMismatch: input 2 (B) must have shape [4], but has [1,4]) float[N,4,6,6]");
  CHECK(outcome("Conv", 21, {image, weights}, {{"kernel_shape", {5, 5}}}) ==
        "ShapeMismatch: input 1 (W) must have shape [?,?,5,5], but has [4,3,3,3]");
  CHECK(outcome("Conv", 21, {image, weights}, {{"dilations", {1, 4}}}) ==
        "ShapeMismatch: the window spans 9 on axis 3, but the padded input has size 8");
  CHECK(outcome("Conv", 21, {image, weights}, {{"pads", {1, 1}}}) ==
        "InvalidAttribute: attribute 'pads' must have length 4, but has length 2");
  CHECK(outcome("Conv", 21, {image, weights}, {{"strides", {1, 0}}}) ==
        "InvalidAttribute: the items of attribute 'strides' must be at least 1, but one is 0");
  CHECK(
      outcome("Conv", 21, {image, weights}, {{"auto_pad", "SAME"}}) ==
      "InvalidAttribute: attribute 'auto_pad' must be 'NOTSET', 'SAME_UPPER', 'SAME_LOWER' or 'VALID', but is 'SAME'");
  CHECK(outcome("Conv", 21, {image, weights}, {{"auto_pad", "VALID"}, {"pads", {1, 1, 1, 1}}}) ==
        "InvalidAttribute: attributes 'auto_pad' and 'pads' exclude each other");
  CHECK(outcome("GlobalMaxPool", 21, {real({2, 3})}) ==
        "ShapeMismatch: input 0 (X) must have rank 3 or more, but has shape [2,3]");
  CHECK(outcome("Col2Im", 18, {real({1, 4, 8}), longs({4, 4}), longs({2, 2})}) ==
        "ShapeMismatch: the input's last size, which is the number of blocks, must be 9, but is 8");
}

TEST_CASE("Resize scales a symbol only where no rounding can interfere") {
  const Type x = real({"H", "W"});
  CHECK(outcome("Resize", 19, {x, absent, Tensor::of({2.0F, 0.5F})}) == "float[2*H,W//2]");
  CHECK(outcome("Resize", 19, {x, absent, Tensor::of({0.75F, 0.7F})}) == "float[(3*H)//4,?]");
  CHECK(outcome("Resize", 19, {x, absent, real({1})}, {{"axes", {-1}}}) == "float[H,?]");
  CHECK(outcome("Resize", 19, {real(Shape::unranked()), absent, absent, longs({3, 4})}) == "float[3,4]");
}

TEST_CASE("Resize needs either scales or sizes, one for each axis") {
  const Type x = real({4, 4});
  const Tensor twice = Tensor::of({2.0F, 2.0F});
  CHECK(outcome("Resize", 19, {x, absent, twice, longs({8, 8})}) ==
        "WrongArity: exactly one of input 2 (scales) and input 3 (sizes) must be given");
  CHECK(outcome("Resize", 19, {x, absent, Tensor::of({2.0F})}) ==
        "ShapeMismatch: input 2 (scales) must have shape [2], but has [1]");
  CHECK(outcome("Resize", 19, {x, absent, Tensor::of({2.0F, -1.5F})}) ==
        "ShapeMismatch: a scale must be finite and above 0, but one is -1.5");
  CHECK(outcome("Resize", 19, {x, absent, twice}, {{"mode", "bilinear"}}) ==
        "InvalidAttribute: attribute 'mode' must be 'nearest', 'linear' or 'cubic', but is 'bilinear'");
}

TEST_CASE("NonMaxSuppression's limits may be scalars or have one element") {
  const Type boxes = real({1, "B", 4});
  const Type scores = real({1, 3, "B"});
  CHECK(outcome("NonMaxSuppression", 11, {boxes, scores, longs({5}), real({}), real({1})}) == "int64[?,3]");
  CHECK(outcome("NonMaxSuppression", 11, {boxes, scores, absent, real({2})}) ==
        "ShapeMismatch: input 3 (iou_threshold) must be a scalar or have shape [1], but has shape [2]");
}

TEST_CASE("GridSample's modes changed their names at opset 20") {
  const std::vector<Input> inputs = {real({"N", 3, 8, 8}), real({"N", "H", "W", 2})};
  CHECK(outcome("GridSample", 16, inputs, {{"mode", "bilinear"}}) == "float[N,3,H,W]");
  CHECK(outcome("GridSample", 20, inputs, {{"mode", "bilinear"}}) ==
        "InvalidAttribute: attribute 'mode' must be 'linear', 'nearest' or 'cubic', but is 'bilinear'");
}

TEST_CASE("the parameters of a normalization must fit its input") {
  const Type x = real({"N", 4, 5});
  const Type four = real({4});
  CHECK(outcome("BatchNormalization", 15, {x, four, four, real({5}), four}) ==
        "ShapeMismatch: input 3 (input_mean) must have shape [4], but has [5]");
  CHECK(outcome("BatchNormalization", 15, {x, four, four, four, four}, {}, 3) ==
        "WrongArity: the running statistics are outputs only when attribute 'training_mode' is 1");
  CHECK(outcome("GroupNormalization", 18, {x, four, four}, {{"num_groups", 2}}) ==
        "ShapeMismatch: input 1 (scale) must have shape [2], but has [4]");
  CHECK(outcome("LayerNormalization", 17, {x, four}) ==
        "ShapeMismatch: input 1 (Scale) has shape [4], which does not broadcast to [N,4,5]");
  CHECK(outcome("LayerNormalization", 17, {x, real({5})}, {{"axis", 3}}) ==
        "ShapeMismatch: axis 3 is outside the range [-3, 2] of rank 3");
  CHECK(outcome("Dropout", 13, {x, real({2})}) == "ShapeMismatch: input 1 (ratio) must be a scalar, but has shape [2]");
}

TEST_CASE("a recurrent layer's weights must fit its gates and directions") {
  const std::vector<Input> inputs = {real({"A", "B", 3}), real({1, 20, 3}), real({1, 20, 5})};
  CHECK(outcome("LSTM", 14, inputs, {{"hidden_size", 5}}, 3) == "float[A,1,B,5] float[1,B,5] float[1,B,5]");
  CHECK(outcome("LSTM", 14, inputs, {{"layout", 1}}, 2) == "float[A,B,1,5] float[A,1,5]");
  CHECK(outcome("GRU", 14, inputs, {{"hidden_size", 5}}) ==
        "ShapeMismatch: input 1 (W) must have shape [1,15,3], but has [1,20,3]");
  CHECK(outcome("LSTM", 14, inputs, {{"direction", "bidirectional"}}) ==
        "ShapeMismatch: input 1 (W) must have shape [2,20,3], but has [1,20,3]");
  CHECK(outcome("LSTM", 14, inputs, {{"activations", {"Sigmoid", "tanh", "Gelu"}}}) ==
        "InvalidAttribute: attribute 'activations' holds 'Gelu', which is not an activation");
}

TEST_CASE("attention adds the past to the present") {
  const Type query = real({"B", 4, "new", 8});
  const Type fresh = real({"B", 2, "new", 8});
  const Type past = real({"B", 2, "past", 8});
  CHECK(outcome("Attention", 23, {query, fresh, fresh, absent, past, past}, {}, 2) ==
        "float[B,4,new,8] float[B,2,new+past,8]");
  CHECK(outcome("Attention", 23, {query, fresh, fresh, absent, past}) ==
        "WrongArity: input 4 (past_key) and input 5 (past_value) must be given together");
  CHECK(outcome("Attention", 23, {real({"B", 3, "new", 8}), fresh, fresh}) ==
        "ShapeMismatch: the number of query heads, which share the key heads, must be a multiple of 2, but is 3");
  const Type packed = real({"B", "S", 16});
  CHECK(outcome("Attention", 23, {packed, packed, packed}) ==
        "InvalidAttribute: attribute 'q_num_heads' is needed here, and must be at least 1");
  CHECK(outcome("LinearAttention", 27, {packed, packed, packed}, {{"q_num_heads", 2}, {"kv_num_heads", 2}}, 2) ==
        "WrongArity: input 4 (decay) is needed when attribute 'update_rule' is 'gated_delta'");
  CHECK(outcome("RotaryEmbedding", 23, {query, real({"B", "new", 8}), real({"B", "new", 8})}) ==
        "ShapeMismatch: input 1 (cos_cache) must have shape [?,?,4], but has [B,new,8]");
}

TEST_CASE("a quantization's scale must fit its axis or its blocks") {
  const Type x = real({4, 7});
  CHECK(outcome("QuantizeLinear", 21, {x, real({4})}) ==
        "ShapeMismatch: input 1 (y_scale) must have shape [7], but has [4]");
  CHECK(outcome("QuantizeLinear", 21, {x, real({4, 3})}, {{"block_size", 2}}) ==
        "ShapeMismatch: input 1 (y_scale) must have shape [4,4], but has [4,3]");
  CHECK(outcome("QuantizeLinear", 21, {x, real({}), Type(DataType::Int8, {})}, {{"output_dtype", DataType::UInt8}}) ==
        "TypeMismatch: attribute 'output_dtype' is uint8, but input 2 (y_zero_point) is int8");
}

TEST_CASE("a sequence's type says only what holds for all its tensors") {
  const Type rows = Type::sequence(real({2, "N"}));
  CHECK(outcome("SequenceInsert", 11, {rows, real({3, "N"})}) == "seq(float[?,N])");
  CHECK(outcome("SequenceConstruct", 11, {real({2}), real({2, 2})}) == "seq(float[...])");
  CHECK(outcome("ConcatFromSequence", 11, {rows}, {{"axis", -1}, {"new_axis", 1}}) == "float[2,N,?]");
  CHECK(outcome("SplitToSequence", 11, {real({"N"}), Tensor::scalar<std::int64_t>(2)}) == "seq(float[?])");
  CHECK(outcome("SequenceInsert", 11, {rows, longs({1})}) ==
        "TypeMismatch: input 1 (tensor) is int64[1], but the sequence holds tensors of float");
  CHECK(outcome("SplitToSequence", 11, {real({5}), longs({2, 2})}) ==
        "ShapeMismatch: the sum of the pieces' sizes must be 5, but is 4");
  CHECK(outcome("Optional", 15, {}) == "InvalidAttribute: attribute 'type' is needed when there is no input");
}

TEST_CASE("signals, losses and optimizers are refused with the cause") {
  const Type step = {DataType::Int64, {}};
  CHECK(outcome("DFT", 20, {real({2, 8, 3})}) ==
        "ShapeMismatch: the last size of input 0 (input) must be 1 (real) or 2 (complex), but is 3");
  CHECK(outcome("DFT", 17, {real({2, 8, 1})}, {{"axis", -1}}) ==
        "ShapeMismatch: axis -1 is the last one, which holds the parts of each number");
  CHECK(outcome("STFT", 17, {real({1, 8, 1}), step, real({16})}) ==
        "ShapeMismatch: a frame of 16 samples is longer than the signal, which has 8");
  CHECK(outcome("SoftmaxCrossEntropyLoss", 13, {real({"N", 3}), Type(DataType::Int64, {"N", 1})}) ==
        "ShapeMismatch: input 1 (labels) must have shape [N], but has [N,1]");
  CHECK(outcome("NegativeLogLikelihoodLoss", 13, {real({"N", 3}), Type(DataType::Int64, {"N"}), real({4})}) ==
        "(ShapeMismatch: input 2 (weight) has 4 weights for 3 classes) float[]");
  CHECK(outcome("Adagrad", 1, {real({}), step, real({2}), real({2})}, {}, 2) ==
        "WrongArity: n tensors take 2 + 3n inputs and 2n outputs, but there are 4 and 2");
}

}  // namespace
