#include <cstdint>
#include <string>
#include <vector>

#include "onnxdet/onnxruntime.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

namespace {

std::string written_operators(const Model& model) {
  std::string names;
  for (const NodeView& node : model.nodes()) names += (names.empty() ? "" : " ") + node.op();
  return names;
}

GraphBuilder builder_for(const char* release, int opset = 21) {
  return GraphBuilder("g", {.opset = opset, .target = onnxruntime_cpu(release)});
}

const Type flags{DataType::Bool, {"N"}};

/// A Where on bool in a function, which a branch calls.
Model nested_where(const BuilderOptions& options) {
  GraphBuilder g("g", options);
  const Function pick = define_function(g, {.name = "Pick", .inputs = {{"c", flags}}},
                                        [](FunctionBody& f) { return op::Where(f.input("c"), f.input("c"), false); });
  const Value c = g.add_input("c", flags);
  g.add_output(
      "y",
      op::If(g.add_input("go", {DataType::Bool, {}}), [&] { return pick({c}); }, [&] { return op::Where(c, c, c); }));
  return g.finish();
}

}  // namespace

TEST_CASE("only the measured releases are targets") {
  CHECK(onnxruntime_cpu("1.20").name() == "onnxruntime 1.20");
  CHECK(onnxruntime_cpu("1.20.1").opset() == 21);
  CHECK(onnxruntime_cpu("1.16").ir_version() == 9);
  CHECK(onnxruntime_cpu_releases().front().name() == "onnxruntime 1.16");
  CHECK(onnxruntime_cpu("1.26.1").name() == "onnxruntime 1.26");
  CHECK(onnxruntime_cpu().name() == onnxruntime_cpu_releases().back().name());
  CHECK_REFUSED(onnxruntime_cpu("1.2"), InvalidArgument, "the nearest that was is 1.16");
  CHECK_REFUSED(onnxruntime_cpu("1.28"), InvalidArgument, "the nearest that were are 1.27 and 1.29");
  CHECK_REFUSED(onnxruntime_cpu("1.26x"), InvalidArgument, "is no release");
}

TEST_CASE("a target is named as people type it") {
  for (const char* name : {"onnxruntime-1.20", "ORT1.20", "ort-1.20.1", "OnnxRuntime 1.20", "onnxruntime==1.20.0"})
    CHECK(target_named(name).name() == "onnxruntime 1.20");
  CHECK(target_named("onnxruntime").name() == onnxruntime_cpu().name());
  CHECK((!target_named("ONNX") && !target_named("onnx").is_default()));
  CHECK_REFUSED(target_named(""), InvalidArgument, "a target is onnx");
}

TEST_CASE("a call of onnxruntime's own operator is written as the release needs it") {
  const auto product = [](const char* release) {
    GraphBuilder g = builder_for(release);
    const Value x = g.add_input("x", {DataType::Float, {1, 32}});
    const Value levels = g.add_input("w", {DataType::UInt8, {2, 1, 16}});
    const Value scales = g.add_input("s", {DataType::Float, {2}});
    g.add_output("y", contrib::MatMulNBits(x, levels, scales, 32, 2, 32, {.weight_prepacked = 0}));
    return g.finish();
  };
  const Model old = product("1.20");
  CHECK(old.nodes()[0].attribute("bits")->as_int() == 4);
  CHECK(old.nodes()[0].attribute("weight_prepacked") == nullptr);
  const Model recent = product("1.31");
  CHECK(recent.nodes()[0].attribute("bits") == nullptr);
  CHECK(check(recent, onnxruntime_cpu("1.20")).at(0).id == "own-signature");
  CHECK(fingerprint(convert(recent, {.target = onnxruntime_cpu("1.20")}).model) == fingerprint(old));

  GraphBuilder g = builder_for("1.20");
  const Value q = g.add_input("q", {DataType::Float, {1, 2, 8}});
  const auto attended = contrib::MultiHeadAttention(q, 2, {.key = q, .value = q});
  g.add_output("y", attended.output);
  CHECK(check(g.finish(), onnxruntime_cpu("1.20")).empty());
  CHECK_REFUSED(op::Neg(attended.qk), UnsupportedByTarget, "onnxruntime 1.20 does not have it");
}

TEST_CASE("a call without a kernel or a workaround names what would work, and leaves the builder as it was") {
  GraphBuilder g = builder_for("1.20");
  const Value x = g.add_input("x", {DataType::Double, {1, 1, 4}});
  g.add_output("y", -x);
  const Digest before = g.finish().digest();
  CHECK_REFUSED(op::Erf(x), UnsupportedByTarget, "onnxruntime 1.20 has no Erf for double; it has float and float16");
  const Value byte = g.constant(std::int8_t{1});
  CHECK_REFUSED(g.add_node("Add", {byte, byte}, {g.add_intermediate_variable("sum", byte.type())}), UnsupportedByTarget,
                "there is one in onnxruntime 1.2");
  CHECK(g.finish().digest() == before);

  GraphBuilder later = builder_for("1.26", 22);
  CHECK_REFUSED(op::RandomNormalLike(later.constant(1.0F)), UnsupportedByTarget, "there is one at opsets 7 to 21");
}

TEST_CASE("add_node stays literal") {
  GraphBuilder g = builder_for("1.26");
  const Value c = g.add_input("c", flags);
  const Value y = g.add_intermediate_variable("y", flags);
  op::Where(c, c, c);
  CHECK_REFUSED(g.add_node("Where", {c, c, c}, {y}), UnsupportedByTarget, "no Where for bool");
}

TEST_CASE("a literal node whose fault depends on its readers is judged once they are known") {
  GraphBuilder g = builder_for("1.26");
  const Value x = g.add_input("x", {DataType::Double, {"N"}});
  const Value gate = g.add_intermediate_variable("gate", x.type());
  g.add_node("Sigmoid", {x}, {gate});
  g.add_output("halved", gate * 0.5);
  CHECK(written_operators(g.finish()) == "Sigmoid Mul");
  g.add_output("swish", gate * x);
  CHECK_REFUSED(g.finish(), UnsupportedByTarget, "QuickGelu");
}

TEST_CASE("a node that is wrong only on rare numbers is replaced in a typed call, whatever came before") {
  GraphBuilder g = builder_for("1.26");
  const Value x = g.add_input("x", {DataType::Int64, {"N"}});
  const Value literal = g.add_intermediate_variable("literal", x.type());
  g.add_node("Max", {x, g.add_input("other", x.type())}, {literal});
  g.add_output("y", op::Max({literal, x}));
  g.add_output("size", op::Max({op::Shape(x), 1}));
  const Model model = g.finish();
  CHECK(written_operators(model) == "Max Greater Where Shape Max");
  const std::vector<Finding> findings = check(model, onnxruntime_cpu("1.26"));
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].severity == Severity::Warning);
}

TEST_CASE("what is past a release's versions is refused where it is asked for") {
  CHECK_REFUSED(builder_for("1.16"), UnsupportedByTarget, "takes opset 19 at most, not 21");
  GraphBuilder g = builder_for("1.16", 19);
  CHECK_REFUSED(g.import_domain("ai.onnx.ml", 5), UnsupportedByTarget, "ai.onnx.ml 3 at most");
  CHECK_REFUSED(g.add_input("q", {DataType::Int4, {2}}), UnsupportedByTarget, "int4 needs IR version 10");
  CHECK_REFUSED(g.constant(Tensor::of({1, 2}).cast(DataType::Int4)), UnsupportedByTarget, "int4 needs IR version 10");
  CHECK_REFUSED(g.add_input("x", flags).set_metadata("unit", "m"), UnsupportedByTarget, "metadata below the model");
  g.set_metadata("author", "us");
}

TEST_CASE("a runtime's own operators are known, and others need a definition") {
  GraphBuilder g = builder_for("1.26");
  const Value x = g.add_input("x", {DataType::Float, {"N"}});
  CHECK(Value(g.call({"com.microsoft", "FastGelu"}, {x})).type() == x.type());
  CHECK_REFUSED(g.call({"com.microsoft", "Rfft"}, {x}), UnsupportedByTarget, "has no com.microsoft.Rfft");

  g.import_domain("com.acme", 1);
  const Value y = g.add_intermediate_variable("y", x.type());
  CHECK_REFUSED(g.add_node({"com.acme", "Twirl"}, {x}, {y}), UnsupportedByTarget, "define it as a CustomOperator");
  const CustomOperator swirl{"com.acme", "Swirl", {{"x"}}, {{"y"}}};
  g.register_operator(swirl);
  g.add_node({"com.acme", "Swirl"}, {x}, {y});
  g.add_output("y", y);
  CHECK(check(g.finish(), onnxruntime_cpu("1.26"), swirl).empty());
  CHECK(check(g.finish(), onnxruntime_cpu("1.26")).at(0).severity == Severity::Error);
}

TEST_CASE("functions and subgraphs count") {
  const Target target = onnxruntime_cpu("1.26");
  const Model plain = nested_where({});
  CHECK(check(plain, target).size() == 2);
  CHECK(check(nested_where({.target = target}), target).empty());

  const ConvertResult converted = convert(plain, {.target = target});
  CHECK(check(converted.model, target).empty());
  REQUIRE(converted.notes.size() == 2);
  CHECK(converted.notes[0] == "inlined the function 'local.Pick'");
  CHECK_THAT(converted.notes[1], Catch::Contains("and 1 more: onnxruntime 1.26 has no Where for bool"));

  GraphBuilder g = builder_for("1.26");
  g.add_output("y", embed(g, "inner", plain, {g.add_input("c", flags), g.add_input("go", {DataType::Bool, {}})}));
  CHECK(check(g.finish(), target).empty());
}

TEST_CASE("a function's attribute is judged at each call") {
  GraphBuilder g = builder_for("1.26");
  const Type image{DataType::Float, {1, 4, 2, 2}};
  const Function normalize =
      define_function(g, {.name = "Normalize", .inputs = {{"x", image}}, .attributes = {{"size", 3}}},
                      [](FunctionBody& f) { return op::LRN(f.input("x"), f.attribute("size")); });
  const Value x = g.add_input("x", image);
  normalize({x}, {{"size", 5}});
  CHECK_REFUSED(normalize({x}, {{"size", 2}}), UnsupportedByTarget, "needs an odd 'size'");
}

TEST_CASE("a workaround keeps the sizes that the operator's rule gives") {
  GraphBuilder g = builder_for("1.26");
  const Value x = g.add_input("x", {DataType::Float, {1, 1, "H"}});
  const Value y = op::Conv(x, g.add_input("w", {DataType::Float, {1, 1, 3}}),
                           {.auto_pad = "SAME_UPPER", .dilations = {2}, .strides = {2}});
  CHECK(y.shape()[2] == (Dim("H") + 1) / 2);
}

TEST_CASE("convert lowers the opset as far as the kernels need, unless it is told one") {
  GraphBuilder g("g", {.opset = 24});
  g.add_output("y", op::RandomNormalLike(g.add_input("x", {DataType::Float, {2}})));
  const Target target = onnxruntime_cpu("1.26");
  CHECK(convert(g.finish(), {.target = target}).model.opset() == 21);
  CHECK_REFUSED(convert(g.finish(), {.opset = 23, .target = target}), UnsupportedByTarget,
                "(RandomNormalLike): onnxruntime");
  CHECK_REFUSED(convert(g.finish(), {.opset = 27, .target = target}), UnsupportedByTarget, "26 at most");
}

TEST_CASE("convert leaves a model that fits as it is") {
  const Target target = onnxruntime_cpu("1.26");
  const Model model = nested_where({.target = target});
  const ConvertResult result = convert(model, {.target = target});
  CHECK(result.model.digest() == model.digest());
  CHECK(result.notes.empty());
}
