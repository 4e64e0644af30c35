// Models that go through protobuf keep their digests and fingerprints, whichever onnx and protobuf are linked.
//
// onnx 1.12 has no node or value metadata and no data type above bfloat16, so there the second model travels in unknown
// fields, and with a newer onnx in known ones.
#include <iostream>
#include <onnxdet/proto.hpp>
#include <sstream>
#include <string_view>

namespace {

using namespace onnxdet;

Value apply(GraphBuilder& g, std::string_view op, const std::vector<Value>& inputs, const Type& type,
            const std::vector<Attribute>& attributes = {}) {
  const Value result = g.add_intermediate_variable("result", type);
  g.add_node(op, inputs, {result}, attributes);
  return result;
}

Model old_features() {
  GraphBuilder g("old_features", {.opset = 13});
  g.set_doc("café");
  g.set_metadata("source", "golden");
  const Value x = g.add_input("x", {DataType::Float, {"N", 2}}, Tensor::of({1.5F, -0.0F}, {1, 2}));
  const Value flag = g.add_input("flag", {DataType::Bool, {}});
  const Value bias = g.add_initializer("bias", Tensor::of({0.25F, -3.0F}));
  const auto branch = [&](std::string_view op) {
    return g.subgraph({}, [&](auto) { return std::vector{apply(g, op, {x, bias}, x.type())}; });
  };
  const Value chosen =
      apply(g, "If", {flag}, x.type(), {{"then_branch", branch("Add")}, {"else_branch", branch("Sub")}});
  const Value best = apply(g, "ArgMax", {chosen}, {DataType::Int64, {"N"}}, {{"axis", -1}, {"keepdims", 0}});
  const Value labels = g.add_initializer("labels", Tensor::of(std::vector<std::string>{"rosé", ""}));
  g.add_output("label", apply(g, "Gather", {labels, best}, {DataType::String, {"N"}}));
  g.add_output("scaled", apply(g, "Scaler", {x}, x.type(), {{"offset", {0.5F, 1.0F}}, {"scale", {2.0F, 4.0F}}}));
  return g.finish();
}

Model new_features() {
  GraphBuilder g("new_features", {.opset = 21});
  const Value scale = g.add_input("scale", {DataType::Float, {}}).set_metadata("unit", "volt");
  for (const DataType dtype : {DataType::Int4, DataType::Float8E4M3FN}) {
    const Value packed = g.add_initializer("packed", Tensor::of({1, -2, 3}).cast(dtype));
    const Value unpacked = apply(g, "DequantizeLinear", {packed, scale}, {DataType::Float, {3}});
    unpacked.producer()->set_metadata("layer", "first");
    g.add_output(dtype == DataType::Int4 ? "from_int4" : "from_float8", unpacked);
  }
  return g.finish();
}

// Returns how many routes gave something other than `expected`: the digest, a space and the fingerprint.
int failures(const Model& built, std::string_view expected) {
  const std::pair<const char*, Model> routes[] = {
      {"as built", built},
      {"deserialized", deserialize(built.serialize())},
      {"through a ModelProto", from_proto(to_proto(built))},
      {"as protobuf writes it", deserialize(to_proto(built).SerializeAsString())},
  };
  int count = 0;
  for (const auto& [route, model] : routes) {
    std::ostringstream actual;
    actual << model.digest() << ' ' << fingerprint(model);
    if (actual.view() == expected) continue;
    std::cout << built.name() << ", " << route << ": expected " << expected << ", got " << actual.view() << '\n';
    ++count;
  }
  return count;
}

}  // namespace

int main() {
  std::cout << "protobuf " << GOOGLE_PROTOBUF_VERSION << ", protos of IR version " << onnx::IR_VERSION << '\n';
  int count = failures(old_features(), "bc517da79b65e188b229b4fe41c9fc6d 6709a615a93a275d4701308ce32c67e0");
  count += failures(new_features(), "01d930d4b940fdb3bde71f349cbbd6f1 a78f005161cd9481863cdfb6e334f39b");
  return count == 0 ? 0 : 1;
}
