// One call of each typed function, with as few options as it takes. test_every_function.py holds the list complete.
#pragma once

#include <onnxdet/onnxdet.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace every_function {

using namespace onnxdet;
using enum DataType;

/// The sizes are static, since that is where onnx's checker has most to say.
struct Inputs {
  GraphBuilder& g;
  Value image = g.add_input("image", {Float, {1, 4, 4, 4}});
  Value tokens = g.add_input("tokens", {Float, {1, 8, 4}});
  Value signal = g.add_input("signal", {Float, {1, 32, 1}});
  Value rows = g.add_input("rows", {Float, {2, 3}});
  Value ids = g.add_input("ids", {Int64, {2, 3}});
  Value flags = g.add_input("flags", {Bool, {2, 3}});
  Value bytes = g.add_input("bytes", {UInt8, {1, 1, 3, 3}});
  Value words = g.add_input("words", {String, {2}});

  Value map() const { return g.add_input("map", Type::map(Int64, {Float, {}})); }
  Value sequence() const { return op::SequenceConstruct({rows, -rows}); }
};

inline Tensor ones(const Shape& shape) {
  return Tensor::of(std::vector<float>(static_cast<std::size_t>(shape.element_count().size()), 1), shape);
}

struct Call {
  std::string_view source;
  Values (*make)(GraphBuilder& g, const Inputs& in);

  std::string_view name() const { return source.substr(4, source.find('(') - 4); }
};

#define CALL(...)                                                                                               \
  Call {                                                                                                        \
    #__VA_ARGS__,                                                                                               \
        []([[maybe_unused]] GraphBuilder& g, [[maybe_unused]] const Inputs& in) { return Values(__VA_ARGS__); } \
  }

inline std::vector<Call> calls() {
  return {
      CALL(op::Abs(in.image)),
      CALL(op::Acos(in.image)),
      CALL(op::Acosh(in.image)),
      CALL(op::Adagrad(0.1, 1, {in.rows, in.rows, in.rows})),
      CALL(op::Adam(0.1, 1, {in.rows, in.rows, in.rows, in.rows})),
      CALL(op::Add(in.image, in.image)),
      CALL(op::AffineGrid(op::Slice(in.tokens, {0, 0}, {2, 3}, {.axes = {1, 2}}), {1, 4, 3, 5})),
      CALL(op::And(in.flags, in.flags)),
      CALL(op::ArgMax(in.image)),
      CALL(op::ArgMin(in.image)),
      CALL(op::ArrayFeatureExtractor(in.rows, {0, 2})),
      CALL(op::Asin(in.image)),
      CALL(op::Asinh(in.image)),
      CALL(op::Atan(in.image)),
      CALL(op::Atanh(in.image)),
      CALL(op::Attention(in.image, in.image, in.image)),
      CALL(op::AveragePool(in.image, {2, 2})),
      CALL(op::BatchNormalization(in.image, ones({4}), ones({4}), ones({4}), ones({4}))),
      CALL(op::Bernoulli(in.image)),
      CALL(op::Binarizer(in.image)),
      CALL(op::BitCast(in.image, Int32)),
      CALL(op::BitShift(in.bytes, 1, "LEFT")),
      CALL(op::BitwiseAnd(in.ids, 3)),
      CALL(op::BitwiseNot(in.ids)),
      CALL(op::BitwiseOr(in.ids, 3)),
      CALL(op::BitwiseXor(in.ids, 3)),
      CALL(op::BlackmanWindow(g, 8)),
      CALL(op::Cast(in.image, Int32)),
      CALL(op::CastLike(in.image, in.image)),
      CALL(op::CastMap(in.map())),
      CALL(op::CategoryMapper(in.words, {.cats_int64s = {7}, .cats_strings = {"a"}})),
      CALL(op::CausalConvWithState(in.tokens, ones({8, 1, 2})).output),
      CALL(op::Ceil(in.image)),
      CALL(op::Celu(in.image)),
      CALL(op::CenterCropPad(in.rows, {5, 1})),
      CALL(op::Clip(in.image)),
      CALL(op::Col2Im(in.tokens, {3, 3}, {2, 2})),
      CALL(op::Compress(in.rows, {true, false, true})),
      CALL(op::Concat({in.rows, in.rows}, 0)),
      CALL(op::ConcatFromSequence(in.sequence(), 0)),
      CALL(op::Constant(g, {.value_ints = {1, 2}})),
      CALL(op::ConstantOfShape(g, {2, 3})),
      CALL(op::Conv(in.image, ones({4, 4, 2, 2}))),
      CALL(op::ConvInteger(in.bytes, in.bytes)),
      CALL(op::ConvTranspose(in.image, ones({4, 4, 2, 2}))),
      CALL(op::Cos(in.image)),
      CALL(op::Cosh(in.image)),
      CALL(op::CumProd(in.image, 1)),
      CALL(op::CumSum(in.image, 1)),
      CALL(op::DFT(in.signal)),
      CALL(op::DeformConv(in.image, ones({4, 4, 2, 2}), ones({1, 8, 3, 3}))),
      CALL(op::DepthToSpace(in.image, 2)),
      CALL(op::DequantizeLinear(in.bytes, 0.5)),
      CALL(op::Det(in.image)),
      CALL(op::DictVectorizer(in.map(), {.int64_vocabulary = {1, 2}})),
      CALL(op::Div(in.image, in.image)),
      CALL(op::Dropout(in.image)),
      CALL(op::DynamicQuantizeLinear(in.image).y),
      CALL(op::Einsum({in.rows, in.rows}, "ij,kj")),
      CALL(op::Elu(in.image)),
      CALL(op::Equal(in.image, in.image)),
      CALL(op::Erf(in.image)),
      CALL(op::Exp(in.image)),
      CALL(op::Expand(in.rows, {2, 1, 1})),
      CALL(op::EyeLike(in.rows)),
      CALL(op::FeatureVectorizer({in.rows}, {.inputdimensions = {3}})),
      CALL(op::Flatten(in.image)),
      CALL(op::FlexAttention(in.image, in.image, in.image)),
      CALL(op::Floor(in.image)),
      CALL(op::GRU(in.tokens, ones({1, 6, 4}), ones({1, 6, 2}), {.hidden_size = 2}).y),
      CALL(op::Gather(in.rows, in.ids)),
      CALL(op::GatherElements(in.rows, in.ids)),
      CALL(op::GatherND(in.image, Tensor::of(std::vector<std::int64_t>{0, 1}, {1, 2}))),
      CALL(op::Gelu(in.image)),
      CALL(op::Gemm(in.rows, ones({3, 2}))),
      CALL(op::GlobalAveragePool(in.image)),
      CALL(op::GlobalLpPool(in.image)),
      CALL(op::GlobalMaxPool(in.image)),
      CALL(op::Gradient({in.rows}, {"rows"}, "rows")),
      CALL(op::Greater(in.image, in.image)),
      CALL(op::GreaterOrEqual(in.image, in.image)),
      CALL(op::GridSample(in.image, ones({1, 2, 2, 2}))),
      CALL(op::GroupNormalization(in.image, ones({4}), ones({4}), 2)),
      CALL(op::HammingWindow(g, 8)),
      CALL(op::HannWindow(g, 8)),
      CALL(op::HardSigmoid(in.image)),
      CALL(op::HardSwish(in.image)),
      CALL(op::Hardmax(in.image)),
      CALL(op::Identity(in.image)),
      CALL(op::If(
          op::Less(op::ReduceSum(in.rows), 1), [&] { return in.rows; }, [&] { return -in.rows; })),
      CALL(op::ImageDecoder(op::Reshape(in.bytes, {-1}))),
      CALL(op::Imputer(in.rows, {.imputed_value_floats = {1}})),
      CALL(op::InstanceNormalization(in.image, ones({4}), ones({4}))),
      CALL(op::IsInf(in.image)),
      CALL(op::IsNaN(in.image)),
      CALL(op::LRN(in.image, 3)),
      CALL(op::LSTM(in.tokens, ones({1, 8, 4}), ones({1, 8, 2}), {.hidden_size = 2}).y),
      CALL(op::LabelEncoder(in.words, {.keys_strings = {"a"}, .values_int64s = {7}})),
      CALL(op::LayerNormalization(in.image, ones({4}))),
      CALL(op::LeakyRelu(in.image)),
      CALL(op::Less(in.image, in.image)),
      CALL(op::LessOrEqual(in.image, in.image)),
      CALL(op::LinearAttention(in.tokens, in.tokens, in.tokens, 2, 2, {.update_rule = "linear"}).output),
      CALL(op::LinearClassifier(in.rows, {1, 2, 3, 3, 2, 1}, {.classlabels_ints = {0, 1}, .intercepts = {0, 1}}).y),
      CALL(op::LinearRegressor(in.rows, {.coefficients = {1, 2, 3}})),
      CALL(op::Log(in.image)),
      CALL(op::LogSoftmax(in.image)),
      CALL(op::Loop(g, {in.rows}, [](Value, const Values& v) { return op::LoopStep{.carried = -v[0]}; }, {.m = 3})
               .carried),
      CALL(op::LpNormalization(in.image)),
      CALL(op::LpPool(in.image, {2, 2})),
      CALL(op::MatMul(in.image, in.image)),
      CALL(op::MatMulInteger(in.bytes, in.bytes)),
      CALL(op::Max({in.image, -in.image})),
      CALL(op::MaxPool(in.image, {2, 2})),
      CALL(op::MaxRoiPool(in.image, Tensor::of({0.0F, 0.0F, 0.0F, 3.0F, 3.0F}, {1, 5}), {2, 2})),
      CALL(op::MaxUnpool(in.image, op::Cast(in.image, Int64), {2, 2})),
      CALL(op::Mean({in.image, -in.image})),
      CALL(op::MeanVarianceNormalization(in.image)),
      CALL(op::MelWeightMatrix(g, 4, 16, 8000, 0.0, 4000.0)),
      CALL(op::Min({in.image, -in.image})),
      CALL(op::Mish(in.image)),
      CALL(op::Mod(in.ids, 2)),
      CALL(op::Momentum(0.1, 1, {in.rows, in.rows, in.rows}, 0.9, 1, "standard", 0)),
      CALL(op::Mul(in.image, in.image)),
      CALL(op::Multinomial(in.rows)),
      CALL(op::Neg(in.image)),
      CALL(op::NegativeLogLikelihoodLoss(in.rows, {0, 2})),
      CALL(op::NonMaxSuppression(in.tokens, ones({1, 1, 8}))),
      CALL(op::NonZero(in.image)),
      CALL(op::Normalizer(in.rows)),
      CALL(op::Not(in.flags)),
      CALL(op::OneHot(in.ids, 3, {0.0, 1.0})),
      CALL(op::OneHotEncoder(in.ids, {.cats_int64s = {0, 1}})),
      CALL(op::Optional(g, {.input = in.rows})),
      CALL(op::OptionalGetElement(op::Optional(g, {.input = in.rows}))),
      CALL(op::OptionalHasElement(g)),
      CALL(op::Or(in.flags, in.flags)),
      CALL(op::PRelu(in.image, in.image)),
      CALL(op::Pad(in.rows, {1, 0, 0, 1})),
      CALL(op::Pow(in.image, in.image)),
      CALL(op::QLinearConv(in.bytes, 0.5, 1, in.bytes, 0.5, 1, 0.5, 1)),
      CALL(op::QLinearMatMul(in.bytes, 0.5, 1, in.bytes, 0.5, 1, 0.5, 1)),
      CALL(op::QuantizeLinear(in.image, 0.01)),
      CALL(op::RMSNormalization(in.image, ones({4}))),
      CALL(op::RNN(in.tokens, ones({1, 2, 4}), ones({1, 2, 2}), {.hidden_size = 2}).y),
      CALL(op::RandomNormal(g, {2, 3})),
      CALL(op::RandomNormalLike(in.image)),
      CALL(op::RandomUniform(g, {2, 3})),
      CALL(op::RandomUniformLike(in.image)),
      CALL(op::Range(g, 1, 8, 2)),
      CALL(op::Reciprocal(in.image)),
      CALL(op::ReduceL1(in.image)),
      CALL(op::ReduceL2(in.image)),
      CALL(op::ReduceLogSum(in.image)),
      CALL(op::ReduceLogSumExp(in.image)),
      CALL(op::ReduceMax(in.image)),
      CALL(op::ReduceMean(in.image)),
      CALL(op::ReduceMin(in.image)),
      CALL(op::ReduceProd(in.image)),
      CALL(op::ReduceSum(in.image)),
      CALL(op::ReduceSumSquare(in.image)),
      CALL(op::RegexFullMatch(in.words, {.pattern = "a+"})),
      CALL(op::Relu(in.image)),
      CALL(op::Reshape(in.rows, {3, 2})),
      CALL(op::Resize(in.image, {.scales = {1, 1, 2, 2}})),
      CALL(op::ReverseSequence(in.rows, {1, 2, 2})),
      CALL(op::RoiAlign(in.image, ones({1, 4}), {0})),
      CALL(op::RotaryEmbedding(in.image, ones({1, 4, 2}), ones({1, 4, 2}))),
      CALL(op::Round(in.image)),
      CALL(op::STFT(in.signal, 4, {.frame_length = 8})),
      CALL(op::SVMClassifier(in.rows, {.classlabels_ints = {0, 1},
                                       .coefficients = {1, -1},
                                       .kernel_params = {1, 0, 1},
                                       .rho = {0},
                                       .support_vectors = {1, 2, 3, 3, 2, 1},
                                       .vectors_per_class = {1, 1}})
               .y),
      CALL(op::SVMRegressor(in.rows,
                            {.coefficients = {1, 2, 3}, .kernel_params = {1, 0, 1}, .n_supports = 0, .rho = {0}})),
      CALL(op::Scaler(in.rows, {.offset = {1}, .scale = {2}})),
      CALL(op::Scan({0.0}, {in.rows},
                    [](Value sum, Value row) {
                      return op::ScanStep{.carried = sum + op::ReduceSum(row, {.keepdims = false})};
                    })
               .carried),
      CALL(op::Scatter(in.rows, in.ids, -in.rows)),
      CALL(op::ScatterElements(in.rows, in.ids, -in.rows)),
      CALL(op::ScatterND(in.rows, Tensor::of(std::vector<std::int64_t>{1}, {1, 1}), ones({1, 3}))),
      CALL(op::Selu(in.image)),
      CALL(op::SequenceAt(in.sequence(), 0)),
      CALL(op::SequenceConstruct({in.image, -in.image})),
      CALL(op::SequenceEmpty(g)),
      CALL(op::SequenceErase(in.sequence())),
      CALL(op::SequenceInsert(in.sequence(), in.rows)),
      CALL(op::SequenceLength(in.sequence())),
      CALL(op::SequenceMap(in.sequence(), [](Value item) { return -item; })),
      CALL(op::Shape(in.image)),
      CALL(op::Shrink(in.image)),
      CALL(op::Sigmoid(in.image)),
      CALL(op::Sign(in.image)),
      CALL(op::Sin(in.image)),
      CALL(op::Sinh(in.image)),
      CALL(op::Size(in.image)),
      CALL(op::Slice(in.rows, {0}, {1})),
      CALL(op::Softmax(in.image)),
      CALL(op::SoftmaxCrossEntropyLoss(in.rows, {0, 2})),
      CALL(op::Softplus(in.image)),
      CALL(op::Softsign(in.image)),
      CALL(op::SpaceToDepth(in.image, 2)),
      CALL(op::Split(in.rows, {.num_outputs = 2})),
      CALL(op::SplitToSequence(in.image)),
      CALL(op::Sqrt(in.image)),
      CALL(op::Squeeze(in.image)),
      CALL(op::StringConcat(in.words, in.words)),
      CALL(op::StringNormalizer(in.words, {.locale = "C"})),
      CALL(op::StringSplit(in.words).y),
      CALL(op::Sub(in.image, in.image)),
      CALL(op::Sum({in.image, -in.image})),
      CALL(op::Swish(in.image)),
      CALL(op::Tan(in.image)),
      CALL(op::Tanh(in.image)),
      CALL(op::TensorScatter(in.tokens, ones({1, 2, 4}))),
      CALL(op::TfIdfVectorizer(in.words, 1, 0, 1, "TF", {0}, {0}, {.pool_strings = {"a"}})),
      CALL(op::ThresholdedRelu(in.image)),
      CALL(op::Tile(in.rows, {2, 1})),
      CALL(op::TopK(in.rows, 2).values),
      CALL(op::Transpose(in.image)),
      CALL(op::TreeEnsemble(in.rows, {0, 0}, ones({2}), {1}, {1}, {0}, Tensor::of({std::uint8_t{0}}), ones({1}), {1},
                            {0}, {0}, {.n_targets = 1})),
      CALL(op::TreeEnsembleClassifier(in.rows, {.class_ids = {0, 1},
                                                .class_nodeids = {1, 2},
                                                .class_treeids = {0, 0},
                                                .class_weights = {1, 1},
                                                .classlabels_int64s = {0, 1},
                                                .nodes_falsenodeids = {2, 0, 0},
                                                .nodes_featureids = {0, 0, 0},
                                                .nodes_modes = {"BRANCH_LEQ", "LEAF", "LEAF"},
                                                .nodes_nodeids = {0, 1, 2},
                                                .nodes_treeids = {0, 0, 0},
                                                .nodes_truenodeids = {1, 0, 0},
                                                .nodes_values = {0.5, 0, 0}})
               .y),
      CALL(op::TreeEnsembleRegressor(in.rows, {.n_targets = 1,
                                               .nodes_falsenodeids = {2, 0, 0},
                                               .nodes_featureids = {0, 0, 0},
                                               .nodes_modes = {"BRANCH_LEQ", "LEAF", "LEAF"},
                                               .nodes_nodeids = {0, 1, 2},
                                               .nodes_treeids = {0, 0, 0},
                                               .nodes_truenodeids = {1, 0, 0},
                                               .nodes_values = {0.5, 0, 0},
                                               .target_ids = {0, 0},
                                               .target_nodeids = {1, 2},
                                               .target_treeids = {0, 0},
                                               .target_weights = {1, 2}})),
      CALL(op::Trilu(in.image)),
      CALL(op::Unique(in.image)),
      CALL(op::Unsqueeze(in.rows, {0})),
      CALL(op::Upsample(in.image, {1, 1, 2, 2})),
      CALL(op::Where(in.flags, in.rows, 0)),
      CALL(op::Xor(in.flags, in.flags)),
      CALL(op::ZipMap(in.rows, {.classlabels_int64s = {0, 1, 2}})),
  };
}

#undef CALL

}  // namespace every_function
