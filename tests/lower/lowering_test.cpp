// What a builder makes of the adapters. tests/oracle/test_adapters.py judges their numbers.
#include <functional>
#include <string>

#include "onnxdet/onnxdet.hpp"
#include "support/catch.hpp"

namespace onnxdet::lowering_test {

using Layer = std::function<Value(Value)>;

Model build(int opset, const Layer& layer, DataType dtype = DataType::Float) {
  GraphBuilder g("lowered", {.opset = opset});
  g.add_output("y", layer(g.add_input("x", {dtype, {"N", 4, 6}})));
  return g.finish();
}

std::string operators_of(const Model& model) {
  const detail::ModelData& data = model.data();
  std::string names;
  for (const detail::NodeId node : data.graphs[data.main].nodes) {
    names += detail::text({names.empty() ? "" : " ", data.operator_of(node).name.view()});
  }
  return names;
}

TEST_CASE("a lowered call has the type of the call itself, at every opset") {
  const Layer layers[] = {
      [](Value x) { return op::Softmax(x, {.axis = 1}); },
      [](Value x) { return op::Clip(x, {.max = 6, .min = 0}); },
      [](Value x) { return op::ReduceMean(x, {.axes = {-1}, .keepdims = false}); },
      [](Value x) { return op::Gelu(x); },
      [](Value x) { return op::GreaterOrEqual(x, 0); },
      [](Value x) { return op::Gather(x, -1, {.axis = 0}); },
      [](Value x) { return op::Split(x, {.axis = -1, .num_outputs = 4})[1]; },
      [](Value x) { return op::Pad(x, {1, 2}, {.axes = {-1}}); },
      [](Value x) { return op::Dropout(x).mask; },
      [](Value x) { return op::LayerNormalization(x, Tensor::of(std::vector<float>(6, 1))).y; },
      [](Value x) { return op::Attention(x, x, x, {.is_causal = true, .kv_num_heads = 2, .q_num_heads = 2}).y; },
      [](Value x) {
        const Value shared = op::Slice(x, 0, 2, {.axes = 2});
        return op::Attention(x, shared, shared, {.kv_num_heads = 1, .q_num_heads = 3}).qk_matmul_output;
      },
      [](Value x) {
        const Value angles = op::Slice(x, 0, 1, {.axes = 2});
        return op::RotaryEmbedding(x, angles, angles, {.num_heads = 3});
      },
      [](Value x) { return op::LinearAttention(x, x, x, 2, 2, {.decay = x, .update_rule = "gated"}).output; },
      [](Value x) { return op::LinearAttention(x, x, x, 2, 2, {.update_rule = "linear"}).present_state; },
      [](Value x) { return op::Range(x.builder(), 0, x.shape()[0], 1); },
      [](Value x) { return op::HannWindow(x.builder(), x.shape()[0]); },
      [](Value x) {
        const Tensor ones = Tensor::of(std::vector<float>(4, 1));
        return op::GroupNormalization(x, ones, ones, 2);
      },
  };
  for (const Layer& layer : layers) {
    const Model newest = build(27, layer);
    for (int opset = 9; opset < 27; ++opset) {
      INFO(operators_of(newest) << " at " << opset);
      CHECK(build(opset, layer).outputs()[0].type == newest.outputs()[0].type);
    }
  }
}

TEST_CASE("lowering adds no node that is not needed") {
  CHECK(operators_of(build(9, [](Value x) { return op::Softmax(x); })) == "Softmax");
  CHECK(operators_of(build(12, [](Value x) { return op::Softmax(x, {.axis = 1}); })) == "Transpose Softmax Transpose");
  CHECK(operators_of(build(9, [](Value x) { return op::Clip(x, {.min = 0}); })) == "Clip");
  CHECK(operators_of(build(9, [](Value x) { return op::Dropout(x).output; })) == "Dropout");
  CHECK(operators_of(build(9, [](Value x) { return op::Gather(x, -1, {.axis = 1}); })) == "Gather");
}

TEST_CASE("a refusal names the first opset that can do it") {
  const auto needs = [](int first, const Layer& layer, DataType dtype = DataType::Float) {
    CHECK_NOTHROW(build(first, layer, dtype));
    for (const int opset : {9, first - 1}) {
      CHECK_THROWS_WITH(build(opset, layer, dtype),
                        Catch::Contains(detail::text({"needs opset ", first, " or later"})));
    }
  };
  needs(19, [](Value x) { return op::Pad(x, {0, 0, 1, 0, 0, 1}, {.mode = "wrap"}); });
  needs(14, [](Value x) { return op::Trilu(x); });
  needs(14, [](Value x) { return x + x; }, DataType::Int8);
  needs(19, [](Value x) { return op::Cast(x, DataType::Float8E5M2); });
  needs(13, [](Value x) { return op::Softmax(x); }, DataType::BFloat16);
  needs(18, [](Value x) { return op::ReduceMax(x, {.axes = x.builder().add_input("axes", {DataType::Int64, {1}})}); });
}

TEST_CASE("a mistake reads the same whether or not the call is lowered") {
  for (const int opset : {9, 12, 27}) {
    CHECK_THROWS_WITH(build(opset, [](Value x) { return op::Softmax(x, {.axis = 3}); }), Catch::Contains("[-3, 2]"));
    CHECK_THROWS_WITH(build(opset, [](Value x) { return op::Clip(x, {.min = Tensor::of({0.0F})}); }),
                      Catch::Contains("scalar"));
    CHECK_THROWS_WITH(build(opset, [](Value x) { return op::Gelu(x, {.approximate = "fast"}); }),
                      Catch::Contains("approximate"));
  }
}

TEST_CASE("a default is stated only where onnx's checker would misread its absence") {
  const auto attribute_count = [](int opset, const Dim& length, const Layer& layer) {
    GraphBuilder g("defaults", {.opset = opset});
    g.add_output("y", layer(g.add_input("x", {DataType::Float, {1, length, 1}})));
    const Model model = g.finish();
    return model.data().attributes_of(model.data().graphs[model.data().main].nodes.back()).size();
  };
  const Layer spectrum = [](Value x) { return op::STFT(x, 4, {.frame_length = 8}); };
  CHECK(attribute_count(21, 32, spectrum) == 1);
  CHECK(attribute_count(21, "T", spectrum) == 0);
  const Layer normal = [](Value x) { return op::MeanVarianceNormalization(op::Unsqueeze(x, 0)); };
  CHECK(attribute_count(13, 32, normal) == 1);
  CHECK(attribute_count(12, 32, normal) == 0);
}

TEST_CASE("onnx's checker takes MeanVarianceNormalization only on floats, so other types get the formula") {
  const Layer normal = [](Value x) { return op::MeanVarianceNormalization(x, {.axes = {1}}); };
  CHECK(operators_of(build(21, normal)) == "MeanVarianceNormalization");
  CHECK(operators_of(build(21, normal, DataType::Double)) == "ReduceMean Sub Mul ReduceMean Sqrt Add Div");
}

TEST_CASE("a mask is padded for opset 23 unless it is proven to span the keys") {
  const auto attend = [](const Dim& width) {
    return operators_of(build(23, [&](Value x) {
      const Value mask = x.builder().add_input("mask", {DataType::Bool, {4, width}});
      return op::Attention(x, x, x, {.attn_mask = mask, .kv_num_heads = 2, .q_num_heads = 2}).y;
    }));
  };
  CHECK(attend(4) == "Attention");
  CHECK(attend(1) == "Pad Attention");
  CHECK_THAT(attend("T"), Catch::EndsWith("Pad Attention"));
}

TEST_CASE("a key with two values is refused, since runtimes differ on which wins") {
  const auto encode = [](int last) {
    return build(
        21, [&](Value x) { return op::LabelEncoder(x, {.keys_floats = {1, 2, 1}, .values_int64s = {7, 8, last}}); });
  };
  CHECK_NOTHROW(encode(7));
  CHECK_THROWS_WITH(encode(9), Catch::Contains("items 0 and 2 of attribute 'keys_floats' are one key"));
}

TEST_CASE("where an adapter needs a constant, a value that inference knows will do") {
  const Layer layers[] = {
      [](Value x) { return op::ReduceMean(x, {.axes = op::Shape(x, {.end = 2, .start = 1}) - 3}); },
      [](Value x) { return op::Pad(x, op::Shape(x, {.start = 1}), {.axes = -1}); },
      [](Value x) { return op::Pow(x, op::Shape(x, {.start = 2})); },
      [](Value x) { return op::TopK(x, op::Shape(x, {.end = 2, .start = 1})).values; },
      [](Value x) { return op::CenterCropPad(x, {3, 9}, {.axes = {1, 2}}); },
  };
  for (const Layer& layer : layers) CHECK(build(9, layer).outputs()[0].type == build(21, layer).outputs()[0].type);
}

TEST_CASE("conversion refuses what it does not know") {
  const Model model = build(21, [](Value x) { return op::Relu(x); });
  CHECK_THROWS_WITH(convert_opset(model, 6), Catch::Contains("7 to 27"));
  CHECK_THROWS_WITH(convert_opset(model, 28), Catch::Contains("7 to 27"));
  CHECK_THROWS_WITH(convert_opset(model, 1, "com.example"), Catch::Contains("not a standard domain"));
  CHECK(convert_opset(model, 21).serialize() == model.serialize());
  CHECK(convert_opset(convert_opset(model, 7), 21).serialize() == model.serialize());
}

}  // namespace onnxdet::lowering_test
