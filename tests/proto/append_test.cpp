#include "onnxdet/proto/append.hpp"

#include <string>
#include <vector>

#include "onnxdet/builder/function.hpp"
#include "onnxdet/ops/operators.hpp"
#include "onnxdet/transform/infer.hpp"
#include "text_proto.hpp"

using namespace onnxdet;
using namespace proto_tests;
using Catch::Contains;
using Catch::StartsWith;

namespace {

/// `hidden` is computed from `x`, and has no declared type.
onnx::ModelProto host_with(const std::string& more = "") {
  return model_of(info("input", "x", {"batch", "4"}) + node("Relu", "x", "hidden") + more);
}

GraphBuilder part_on(const std::string& input, const Type& type = {DataType::Float, {"N", 4}}, int opset = 21) {
  GraphBuilder g("part", {.opset = opset});
  const Value negated = g.add_intermediate_variable("t", type);
  const Value result = g.add_intermediate_variable("result", type);
  g.add_node("Neg", {g.add_input(input, type)}, {negated});
  g.add_node("Abs", {negated}, {result});
  g.add_output("y", result);
  return g;
}

/// Also requires that the host is untouched.
std::string refused_append(onnx::ModelProto host, const GraphBuilder& part) {
  const std::string before = host.SerializeAsString();
  std::string message = refusal([&] { append_to(host, part); });
  REQUIRE(host.SerializeAsString() == before);
  return message;
}

}  // namespace

TEST_CASE("a part continues the host, in the host's symbols") {
  onnx::ModelProto host = host_with();
  append_to(host, part_on("hidden"));
  const Model model = from_proto(host);
  CHECK(check(model).empty());
  CHECK(model.inputs().size() == 1);
  CHECK(model.imports().size() == 1);
  CHECK(host.graph().node(1).input(0) == "hidden");
  CHECK(model.outputs().at(0).name == "y");
  CHECK(model.type_of("y") == Type(DataType::Float, {"batch", 4}));
  CHECK(model.type_of("t") == Type(DataType::Float, {"batch", 4}));
}

TEST_CASE("generated names avoid the host's subgraphs and sparse initializers") {
  onnx::ModelProto host =
      host_with("sparse_initializer { values { name: 't' } } node { op_type: 'If' attribute { g { " +
                node("Relu", "x", "t_0") + "} } }");
  append_to(host, part_on("x"));
  CHECK(host.graph().node(2).output(0) == "t_1");
}

TEST_CASE("a part's output may be internal, or one that the host has declared") {
  onnx::ModelProto host = host_with();
  append_to(host, part_on("x"), {.as_outputs = false});
  CHECK(host.graph().output().empty());
  CHECK(from_proto(host).type_of("y") == Type(DataType::Float, {"batch", 4}));

  host = host_with(info("output", "y", {"batch", "4"}));
  append_to(host, part_on("x"));
  CHECK(host.graph().output_size() == 1);
  CHECK(check(from_proto(host)).empty());
}

TEST_CASE("imports, metadata and the IR version are merged") {
  GraphBuilder g("part");
  const Value y = g.add_intermediate_variable("y", {DataType::Float, {"N", 4}});
  g.add_node("Binarizer", {g.add_input("x", {DataType::Float, {"N", 4}})}, {y});
  g.add_output("y", y);
  g.set_metadata("step", "binarize");

  onnx::ModelProto host = host_with();
  host.set_ir_version(7);
  append_to(host, g);
  CHECK(from_proto(host).opset("ai.onnx.ml") == 3);
  CHECK(host.ir_version() == 10);
  CHECK(host.metadata_props(0).value() == "binarize");

  host = host_with();
  *host.add_metadata_props() = parse<onnx::StringStringEntryProto>("key: 'step' value: 'other'");
  CHECK_THAT(refused_append(host, g), Contains("'step'"));
}

TEST_CASE("parts share an equal function, and cannot bring another under its name") {
  const auto part = [](const std::string& output, double factor) {
    const Type rows(DataType::Float, {"N", 4});
    GraphBuilder g("part");
    const Function scale = define_function(g, {.name = "Scale", .inputs = {{"x", rows}}},
                                           [&](FunctionBody& f) { return f.input("x") * factor; });
    g.add_output(output, scale({g.add_input("x", rows)}));
    return g;
  };
  onnx::ModelProto host = host_with();
  append_to(host, part("first", 2));
  append_to(host, part("second", 2));
  CHECK(host.functions_size() == 1);
  CHECK(check(from_proto(host)).empty());
  CHECK_THAT(refused_append(host, part("third", 3)), StartsWith("InvalidFunction") && Contains("'Scale'"));
}

TEST_CASE("a mismatch is refused and leaves the host untouched") {
  const onnx::ModelProto host = host_with();
  CHECK_THAT(refused_append(host, part_on("hiden")),
             StartsWith("InvalidValue") && Contains("did you mean 'hidden'") && Contains("append_test.cpp"));
  CHECK_THAT(refused_append(host, part_on("hidden", {DataType::Int64, {"N", 4}})),
             StartsWith("TypeMismatch") && Contains("float[batch,4]"));
  for (const Shape& shape : {Shape{"N"}, Shape{"N", 5}, Shape{1, 4}}) {
    CHECK_THAT(refused_append(host, part_on("x", {DataType::Float, shape})), StartsWith("ShapeMismatch"));
  }
  CHECK_THAT(refused_append(model_of(info("input", "x", {"3", "4"})), part_on("x", {DataType::Float, {"N", "N"}})),
             StartsWith("ShapeMismatch"));
  CHECK_THAT(refused_append(host, part_on("x", {DataType::Float, {"N", 4}}, 17)),
             StartsWith("UnsupportedOpset") && Contains("17") && Contains("21"));
  CHECK_THAT(refused_append(host_with(node("Relu", "x", "y")), part_on("x")), StartsWith("DuplicateName"));
  CHECK_THAT(refused_append(host_with(info("output", "y", {"batch", "4"}, 7)), part_on("x")),
             StartsWith("TypeMismatch"));
}
