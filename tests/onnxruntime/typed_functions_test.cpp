// Calls each contrib:: function. The rules themselves are held against onnxruntime in tests/oracle.
#include <onnxdet/onnxruntime.hpp>

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "support/catch.hpp"

namespace typed_functions_test {

using namespace onnxdet;
using enum DataType;

/// Makes inputs, and keeps each result as an output.
struct Bench {
  explicit Bench(int opset) : g("bench", {.opset = opset}) {}

  Value of(const Type& type) { return g.add_input("v" + std::to_string(count++), type); }
  Value f(const Shape& shape) { return of({Float, shape}); }
  Value u8(const Shape& shape) { return of({UInt8, shape}); }
  Value i32(const Shape& shape) { return of({Int32, shape}); }
  Value i64(const Shape& shape) { return of({Int64, shape}); }

  void gives(const char* type, Value result) {
    CHECK(to_string(result.type()) == type);
    if (result.shape().is_ranked()) {
      g.add_output("v" + std::to_string(count++), result);
    } else {
      g.add_output("v" + std::to_string(count++), op::Size(result));
    }
  }

  GraphBuilder g;
  int count = 0;
};

void attention(Bench& b) {
  const Value x = b.f({"B", "S", 32});
  const Value narrow = b.f({"B", "S", 16});
  const Value past = b.f({"B", 1, "P", 16});
  const Value buffer = b.f({"B", 2, 64, 16});
  const Value token = b.f({"B", 1, 32});
  const Value lengths = b.i32({"B"});
  b.gives("float[B,S,8]", contrib::Attention(x, b.f({32, 24}), 2, {.bias = b.f({24})}));
  b.gives("float[2,B,2,S,4]", contrib::QAttention(b.u8({"B", "S", 32}), b.u8({32, 24}), b.f({24}), 1, 1, 2).present);
  b.gives("float[B,2,S,L]",
          contrib::MultiHeadAttention(x, 2, {.key = b.f({"B", "L", 32}), .value = b.f({"B", "L", 8})}).qk);
  b.gives("float[B,1,32]", contrib::DecoderMaskedMultiHeadAttention(token, 2, {.key = buffer, .value = buffer}));
  b.gives("float[B,1,P+S,16]",
          contrib::GroupQueryAttention(x, lengths, Dim("P") + Dim("S"), 1, 2,
                                       {.key = narrow, .past_key = past, .past_value = past, .value = narrow})
              .present_key);
  b.gives("float[B,2,64,16]", contrib::SparseAttention(x, buffer, buffer, b.i32({1, 5}), b.i32({1, 9}), 4, lengths, 2,
                                                       2, 16, {.key = x, .value = x})
                                  .present_key);
  b.gives("float[B,2,16,8]", contrib::LinearAttention(x, x, narrow, 2, 2, {.update_rule = "linear"}).present_state);
  b.gives("float[B,S,32]", contrib::RotaryEmbedding(x, b.i64({"B", "S"}), b.f({64, 8}), b.f({64, 8})));
}

void elementwise(Bench& b) {
  const Value x = b.f({"N", 4});
  const Value q = b.u8({"N", 4});
  for (const Value y : {contrib::Gelu(x), contrib::QuickGelu(x, {.alpha = 1}), contrib::FastGelu(x),
                        contrib::BiasGelu(x, {1, 2, 3, 4}), contrib::SampleOp(x), contrib::MemcpyFromHost(x),
                        contrib::MemcpyToHost(x), contrib::DequantizeLinear(q, 0.5), contrib::Trilu(x)}) {
    b.gives("float[N,4]", y);
  }
  for (const Value y : {contrib::QuantizeLinear(x, 0.5), contrib::QLinearAdd(q, 0.5, b.u8({4}), 0.5, 1),
                        contrib::QLinearMul(q, 0.5, q, 0.5, 1), contrib::QLinearSigmoid(q, 0.5, 1),
                        contrib::QLinearLeakyRelu(q, 0.5, 1), contrib::QLinearSoftmax(q, 0.5, 1, 0, 13),
                        contrib::QLinearWhere(b.of({Bool, {4}}), q, 1, 0, q, 1, 0, 1, 0)}) {
    b.gives("uint8[N,4]", y);
  }
  b.gives("uint32[N,4]", contrib::MurmurHash3(x));
}

void generation(Bench& b) {
  const Value ids = b.i32({"B", "S"});
  const auto decoder = [&] {
    return b.g.subgraph({ids.type()}, [](const Values& tokens) { return Values(op::Cast(tokens[0], Float)); });
  };
  b.gives("int32[...]", contrib::GreedySearch(ids, 9, decoder(), 0, 0));
  b.gives("int32[...]", contrib::Sampling(ids, 9, decoder(), 0, 0));
  b.gives("float[...]", contrib::BeamSearch(ids, 9, 2, 1, decoder(), 0, 0).scores);
  b.gives("int32[...]", contrib::WhisperBeamSearch(b.f({"B", 80, 3000}), 9, 2, 1, decoder(), 0, 0));
  b.gives("int64[S]", contrib::BifurcationDetector(b.i64({9}), b.i64({"S"}), b.i64({1})).tokens);
  b.gives("float[B,7]", contrib::NGramRepeatBlock(b.i64({"B", "S"}), b.f({"B", 7}), 2));
  b.gives("int32[2,?]", contrib::DynamicTimeWarping(b.f({3, 4})));
}

void images(Bench& b) {
  const Value x = b.f({"N", 3, "H", 8});
  const Value last = b.u8({"N", "H", 8, 3});
  b.gives("float[N,4,H-2,6]", contrib::FusedConv(x, b.f({4, 3, 3, 3}), {.activation = "Relu"}));
  b.gives("uint8[N,H-2,6,4]",
          contrib::QLinearConv(last, 1, 0, b.u8({4, 3, 3, 3}), 1, 0, 1, 0, {.channels_last = true}));
  b.gives("float[N,4,H,10]", contrib::ConvTransposeWithDynamicPads(x, b.f({3, 4, 3, 3}), {.pads = {1, 0, 1, 0}}));
  b.gives("float[N,3,2]", contrib::CausalConvWithState(b.f({"N", 3, "S"}), b.f({3, 1, 3})).present_state);
  b.gives("uint8[N,H-1,7,3]", contrib::NhwcMaxPool(last, {2, 2}));
  b.gives("uint8[N,H-1,7,3]", contrib::QLinearAveragePool(last, 1, 1, {2, 2}, {.channels_last = true}));
  b.gives("uint8[N,1,1,3]", contrib::QLinearGlobalAveragePool(last, 1, 0, 1, 0, {.channels_last = true}));
  b.gives("float[N,3,H-1,7]", contrib::MaxpoolWithMask(x, b.i32(x.shape()), {.kernel_shape = {2, 2}}));
  b.gives("float[R,3,5,6]", contrib::CropAndResize(x, b.f({"R", 4}), b.i32({"R"}), {5, 6}));
  b.gives("float[N,3,5,6]", contrib::GridSample(x, b.f({"N", 5, 6, 2})));
}

void normalization(Bench& b) {
  const Value x = b.f({"B", "S", 4});
  const Value scale = b.f({4});
  const Value ids = b.i32({"B", "S"});
  const Value table = b.u8({9, 4});
  b.gives("float[B,S,1]", contrib::SimplifiedLayerNormalization(x, scale).inv_std_var);
  b.gives("float[B,S,4]", contrib::SkipLayerNormalization(x, x, scale));
  b.gives("float[B,S,4]", contrib::SkipSimplifiedLayerNormalization(x, x, scale).input_skip_bias_sum);
  b.gives("float[B,S,4]", contrib::EmbedLayerNormalization(ids, b.f({9, 4}), b.f({9, 4}), scale, scale));
  b.gives("int32[B]", contrib::QEmbedLayerNormalization(ids, table, table, b.u8({4}), b.u8({4}), 1, 1, 1, 1, 0, 0, 0, 0)
                          .mask_index_out);
}

void products(Bench& b) {
  const Value x = b.f({"N", 32});
  const Value w = b.f({4, 32});
  const Value q = b.u8({"N", 32});
  const Value bytes = b.u8({32, 4});
  for (const Value y :
       {contrib::FusedMatMul(x, w, {.transb = true}), contrib::TransposeMatMul(x, w, {.transb = true}),
        contrib::FusedGemm(x, w, {.activation = "Relu", .transb = true}), contrib::QGemm(q, 1, 0, bytes, 1, 0),
        contrib::DynamicQuantizeMatMul(x, bytes, 1), contrib::MatMulIntegerToFloat(q, bytes, 1, 1),
        contrib::MatMulNBits(x, b.u8({4, 2, 8}), b.f({4, 2}), 32, 4, 16),
        contrib::MatMulBnb4(x, b.u8({64}), b.f({8}), 32, 4, 16, 1), contrib::MatMulFpQ4(x, b.u8({84}), {32, 4}),
        contrib::CDist(x, w),
        contrib::SparseToDenseMatMul(b.of(Type::sparse(Float, {"N", 32})), w, {.transb = true})}) {
    b.gives("float[N,4]", y);
  }
  b.gives("int32[N,4]", contrib::MatMulInteger16(b.of({Int16, {"N", 2}}), b.of({Int16, {2, 4}})));
  b.gives("float[N,4,4]", contrib::Inverse(b.f({"N", 4, 4})));
  b.gives("float[N,32]", contrib::MoE(x, b.f({"N", 2}), b.f({2, 8, 32}), b.f({2, 32, 8})));
  b.gives("float[N,32]",
          contrib::QMoE(x, b.f({"N", 2}), b.u8({2, 8, 16}), b.f({2, 8}), b.u8({2, 32, 4}), b.f({2, 32})));
}

void sequences_and_tensors(Bench& b) {
  const Value x = b.f({"S", "B", 3});
  b.gives("float[S,1,B,2]",
          contrib::DynamicQuantizeLSTM(x, b.u8({1, 3, 8}), b.u8({1, 2, 8}), {1}, {0}, {1}, {0}, {.hidden_size = 2}).y);
  b.gives("float[1,B,2]",
          contrib::AttnLSTM(x, b.f({1, 8, 7}), b.f({1, 8, 2}), {.hidden_size = 2, .m = b.f({"B", 5, 4})}).y_h);
  b.gives("float[S,B,1,3]", contrib::ExpandDims(x, -2));
  b.gives("float[5,3]", contrib::GatherND(x, b.i64({5, 2})));
  b.gives("float[S+3,B,3]", contrib::Pad(x, {1, 0, 0, 2, 0, 0}));
  b.gives("int64[S]", contrib::Range(b.g.value(0), x.shape()[0]));
  b.gives("float[S-1,B,3,2]", contrib::UnfoldTensor(x, 2, {.dim = 0}));
  b.gives("int64[N]", contrib::Unique(b.f({"N"})).idx);
  const Value zero = b.u8({});
  b.gives("uint8[N+2]", contrib::QLinearConcat(1, zero, {b.u8({"N"}), 0.5, zero, b.u8({2}), 0.5, zero}, 0));
  b.gives("float[B,S,32]",
          contrib::GatherBlockQuantized(b.u8({9, 16}), b.i64({"B", "S"}), b.f({9, 2}), {.block_size = 16}));
  b.gives("string[2,?]", contrib::Tokenizer(b.of({String, {2}}), false, 1, "#", {.separators = {" "}}));
  b.gives("float[S,6]", contrib::WordConvEmbedding(b.i32({"S", 5}), b.f({6, 1, 2, 3}), b.f({6}), b.f({9, 3})));
}

void before_opset_9(Bench& b) {
  const Value x = b.f({"N", 2, "H", 8});
  for (const Value y : {contrib::Affine(x), contrib::ImageScaler(x, {.bias = {1, 2}}), contrib::Scale(x),
                        contrib::ScaledTanh(x), contrib::ParametricSoftplus(x), contrib::ThresholdedRelu(x),
                        contrib::MeanVarianceNormalization(x), contrib::LayerNormalization(x, b.f({8})).y}) {
    b.gives("float[N,2,H,8]", y);
  }
  b.gives("float[N,2,H-6,4]", contrib::Crop(x, {.border = {1, 2, 3, 4}}));
  b.gives("float[N,2,H,3]", contrib::DynamicSlice(x, 1, 4, {.axes = 3}));
}

TEST_CASE("each of onnxruntime's operators that has a rule has a typed function") {
  Bench current(21);
  for (const auto family :
       {attention, elementwise, generation, images, normalization, products, sequences_and_tensors}) {
    family(current);
  }
  Bench old(8);
  before_opset_9(old);

  std::set<std::string> called;
  for (const Model& model : {current.g.finish(), old.g.finish()}) {
    for (const Finding& finding : check(model, onnxruntime_operators())) FAIL_CHECK(finding.message);
    for (const NodeView& node : model.nodes()) called.emplace(node.op());
  }
  for (const auto& definition : onnxruntime_operators().definitions()) {
    INFO(definition->name);
    CHECK(called.contains(std::string(definition->name)) == static_cast<bool>(definition->rule));
  }
}

}  // namespace typed_functions_test
