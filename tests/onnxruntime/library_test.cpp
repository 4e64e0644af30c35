// What the rest of the library does once it is given onnxruntime's operators.
#include <onnxdet/onnxruntime.hpp>

#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/refusal.hpp"

namespace library_test {

using namespace onnxdet;
using enum DataType;

const Type rows(Float, {"N", 4});

/// A node of `com.microsoft` with a declared output, made without the library.
Model unchecked_model(const char* name) {
  GraphBuilder g("plain");
  g.import_domain("com.microsoft", 1);
  const Value y = g.add_intermediate_variable("y", rows);
  g.add_node({"com.microsoft", name}, {g.add_input("x", rows)}, {y});
  g.add_output("y", y);
  return g.finish();
}

Model normalized_at(int opset, DataType scale = Float) {
  GraphBuilder g("norm", {.opset = opset});
  const Value x = g.add_input("x", rows);
  const auto [y, mean, deviation] = contrib::LayerNormalization(x, g.add_input("w", {scale, {4}}));
  g.add_output("y", contrib::Gelu(y));
  g.add_output("mean", mean);
  return g.finish();
}

TEST_CASE("an operator that ONNX has dropped is a warning, unless the runtime's are known") {
  GraphBuilder g("g", {.opset = 9});
  g.add_output("y", contrib::Scale(g.add_input("x", rows)));
  const Model model = g.finish();
  const Finding finding = check(model).at(0);
  CHECK(finding.severity == Severity::Warning);
  CHECK_THAT(finding.message, Catch::Contains("no longer part"));
  CHECK(check(model, onnxruntime_operators()).empty());
}

TEST_CASE("a misspelt operator is refused by a builder, and is a warning in a file") {
  GraphBuilder g("g");
  g.register_operators(onnxruntime_operators());
  const Value x = g.add_input("x", rows);
  const Value y = g.add_intermediate_variable("y", rows);
  CHECK_REFUSED(g.add_node({"com.microsoft", "FastGleu"}, {x}, {y}), UnknownOperator, "did you mean 'FastGelu'?");

  g.register_operator({.domain = "com.microsoft", .name = "FromALaterRelease", .inputs = {{"X"}}, .outputs = {{"Y"}}});
  g.add_node({"com.microsoft", "FromALaterRelease"}, {x}, {y});

  const std::vector<Finding> findings = check(unchecked_model("FastGleu"), onnxruntime_operators());
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].severity == Severity::Warning);
  CHECK_THAT(findings[0].message, Catch::Contains("did you mean 'FastGelu'?"));
}

TEST_CASE("an operator without a CPU kernel is checked, and takes declared outputs") {
  GraphBuilder g("g");
  g.register_operators(onnxruntime_operators());
  const Value x = g.add_input("x", rows);
  const Value y = g.add_intermediate_variable("y", rows);
  CHECK_REFUSED(g.add_node({"com.microsoft", "BiasSoftmax"}, {x, x}, {y}), InvalidAttribute, "is_inner_broadcast");
  g.add_node({"com.microsoft", "BiasSoftmax"}, {x, x}, {y}, {{"is_inner_broadcast", 0}});
  g.add_output("y", y);
  CHECK(check(g.finish(), onnxruntime_operators()).empty());
}

TEST_CASE("the bytes do not depend on how an operator was made known") {
  const auto built = [](bool typed) {
    GraphBuilder g("plain");
    if (!typed) g.register_operators(onnxruntime_operators());
    const Value x = g.add_input("x", rows);
    g.add_output("y", typed ? contrib::Gelu(x) : Value(g.call({"com.microsoft", "Gelu"}, {x})));
    return g.finish().serialize();
  };
  CHECK(built(true) == unchecked_model("Gelu").serialize());
  CHECK(built(false) == built(true));

  GraphBuilder unused("unused");
  unused.register_operators(onnxruntime_operators());
  unused.add_output("y", op::Gelu(unused.add_input("x", rows)));
  CHECK_FALSE(unused.finish().opset("com.microsoft"));
}

TEST_CASE("outputs that a kernel cannot do without stay, though nothing reads them") {
  GraphBuilder g("g");
  const Value table = g.add_input("table", {Float, {9, 4}});
  const Value scale = g.add_input("scale", {Float, {4}});
  const Value past = g.add_input("past", {Float, {"B", 2, "P", 2}});
  const Value x = contrib::EmbedLayerNormalization(g.add_input("ids", {Int32, {"B", "S"}}), table, table, scale, scale);
  const Value cached = contrib::MultiHeadAttention(x, 2, {.key = x, .past_key = past, .past_value = past, .value = x});
  g.add_output("y", contrib::MultiHeadAttention(cached, 2, {.key = x, .value = x}));
  std::vector<std::size_t> counts;
  for (const NodeView& node : g.finish().nodes()) counts.push_back(node.outputs().size());
  CHECK(counts == std::vector<std::size_t>{2, 3, 1});
}

TEST_CASE("onnxruntime's LayerNormalization becomes ONNX's from opset 17 on") {
  const Model old = normalized_at(14);
  CHECK(convert_opset(old, 16, "", onnxruntime_operators()).serialize() == normalized_at(16).serialize());
  CHECK(convert_opset(old, 17, "", onnxruntime_operators()).serialize() == normalized_at(17).serialize());
  CHECK_REFUSED(convert_opset(normalized_at(14, Float16), 17, "", onnxruntime_operators()), TypeMismatch,
                "must have one element type");

  GraphBuilder scaler("scaler", {.opset = 9});
  scaler.add_output("y", contrib::Scale(scaler.add_input("x", rows)));
  const Model scaled = scaler.finish();
  CHECK(convert_opset(scaled, 8, "", onnxruntime_operators()).nodes("Scale").size() == 1);
  CHECK(convert_opset(scaled, 10, "", onnxruntime_operators()).nodes("Mul").size() == 1);

  GraphBuilder g("outer", {.opset = 21});
  g.register_operators(onnxruntime_operators());
  const Values results = embed(g, "inner", old, {g.add_input("x", {Float, {"M", 4}}), g.add_input("w", {Float, {4}})});
  CHECK(results[0].type() == Type(Float, {"M", 4}));
}

TEST_CASE("canonicalize, to_text and to_dot infer with the operators that they are given") {
  const Model model = normalized_at(14);
  const CanonicalizeResult plain = canonicalize(model);
  const CanonicalizeResult knowing = canonicalize(model, onnxruntime_operators());
  CHECK(plain.kept.size() == 2);
  CHECK(knowing.kept.empty());
  CHECK(fingerprint(knowing.model) == fingerprint(plain.model));
  CHECK(to_text(plain.model, {}, onnxruntime_operators()).size() > to_text(plain.model).size());
  CHECK(to_dot(plain.model, onnxruntime_operators()).size() > to_dot(plain.model).size());
}

}  // namespace library_test
