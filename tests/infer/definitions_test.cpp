// Operators that are not ONNX's own: libraries of them, and names that two domains share.
#include <string>
#include <vector>

#include "onnxdet/builder/lifecycle.hpp"
#include "onnxdet/infer/known_tensor.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/model/operator_list.hpp"
#include "onnxdet/ops/operators.hpp"
#include "onnxdet/transform/infer.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

namespace definitions_test {

using namespace onnxdet;

/// Gives every output the type `float[size]`.
CustomOperator sized(const std::string& name, int size) {
  return {.domain = "com.example",
          .name = name,
          .inputs = {{"X"}, {"W", {}, {}, Arity::Optional}, {"Z", {}, {}, Arity::Optional}},
          .outputs = {{"Y"}, {"extra", {}, {}, Arity::Optional}, {"more", {}, {}, Arity::Optional}},
          .rule = [size](InferenceContext& node) {
            for (std::size_t i = 0; i < node.output_count(); ++i) node.set_type(i, {DataType::Float, {size}});
          }};
}

// A runtime's tables: a name that ONNX has too, and one that ONNX takes over at opset 17.
constexpr detail::ParameterView one_input[] = {{"X", TypeSet::of({DataType::Float}), "T"}};
constexpr detail::ParameterView one_output[] = {{"Y", {}, "T"}};
constexpr detail::Signature signatures[] = {{"com.runtime", "Gelu", 2, false, one_input, one_output, {}},
                                            {"", "LayerNormalization", 1, false, one_input, one_output, {}},
                                            {"", "LayerNormalization", 17, true, {}, {}, {}}};

detail::RuleTable runtime_rules() {
  static constexpr detail::RuleEntry rules[] = {
      {"Gelu", [](InferenceContext& node) { node.set_shape(0, {7}); }},
      {"LayerNormalization", [](InferenceContext& node) { node.set_shape(0, {9}); }}};
  return rules;
}

const OperatorLibrary& runtime() {
  static constexpr detail::RuleFamily families[] = {runtime_rules};
  static const OperatorLibrary library = OperatorLibrary::of_tables(signatures, families);
  return library;
}

TEST_CASE("a namesake in another domain has none of a standard operator's traits") {
  for (const detail::SharedDefinition& standard : detail::standard_operators().definitions()) {
    const std::string name(standard->name);
    INFO(name);
    GraphBuilder g("g");
    g.import_domain("com.example", 1);
    g.register_operator(sized(name, 5));
    const Value x = g.add_input("x", {DataType::Double, {2}});
    CHECK(g.call({"com.example", name}, {x}).size() == 1);
    g.add_output("y", g.call({"com.example", name}, {x, 2.0, absent}, {}, 3)[1]);

    const Model model = g.finish();
    const detail::ModelData& data = model.data();
    const detail::NodeId node = data.graphs[data.main].nodes.at(0);
    REQUIRE(data.inputs_of(node).size() == 2);
    CHECK(*data.type_of(data.inputs_of(node)[1]) == Type(DataType::Float, {}));
    CHECK(data.outputs_of(node).size() == 2);
    CHECK(check(model, sized(name, 5)).empty());
  }
}

TEST_CASE("libraries add up, and the first of two namesakes counts") {
  const OperatorLibrary first{sized("A", 1), sized("B", 2)};
  const OperatorLibrary both = first + std::vector{sized("B", 3), sized("C", 4)};
  CHECK(OperatorLibrary().empty());
  CHECK(!first.contains("com.example", "C"));
  CHECK(!both.contains("", "A"));

  GraphBuilder g("g");
  const Value x = g.add_input("x", {DataType::Float, {2}});
  CHECK_REFUSED(g.register_operators(both), UnknownOperator, "import_domain");
  g.import_domain("com.example", 1);
  g.register_operators(first);
  CHECK_REFUSED(g.register_operators({sized("D", 1), sized("A", 1)}), DuplicateName, "'A'");
  CHECK_REFUSED(g.call({"com.example", "D"}, {x}), TypeMismatch, "cannot be inferred");
  g.register_operators(both);
  CHECK(Value(g.call({"com.example", "B"}, {x})).shape() == Shape{2});
  CHECK(Value(g.call({"com.example", "C"}, {x})).shape() == Shape{4});
}

TEST_CASE("any list of operators serves as a library") {
  GraphBuilder g("g");
  g.import_domain("com.example", 1);
  g.register_operator(sized("A", 1));
  g.add_output("y", g.call({"com.example", "A"}, {g.add_input("x", {DataType::Float, {2}})}));
  const Model model = g.finish();
  const auto passed_on = [&](const ListView<CustomOperator>& operators) { return check(model, operators); };
  const CustomOperator array[] = {sized("A", 1)};
  CHECK(passed_on({sized("A", 1)}).empty());
  CHECK(check(model, array).empty());
  CHECK(check(model, {sized("A", 1)}).empty());
  CHECK(check(model, {}).size() == 1);
}

TEST_CASE("a rule sees the version at which its domain is imported") {
  CustomOperator op = sized("Versioned", 0);
  op.rule = [](InferenceContext& node) { node.set_type(0, {DataType::Float, {node.version()}}); };
  const OperatorLibrary library = op;
  for (const int version : {3, 8}) {
    GraphBuilder g("g");
    g.import_domain("com.example", version);
    g.register_operators(library);
    const Value y = g.call({"com.example", "Versioned"}, {g.add_input("x", {DataType::Float, {2}})});
    CHECK(y.shape() == Shape{version});
    g.add_output("y", y);
    CHECK(check(g.finish(), library).empty());
  }
}

TEST_CASE("a runtime's operator holds until ONNX has one of its name") {
  GraphBuilder old("old", {.opset = 16});
  old.register_operators(runtime());
  CHECK(old.opset("com.runtime") == 2);
  const Value x = old.add_input("x", {DataType::Float, {4}});
  CHECK(Value(old.call({"com.runtime", "Gelu"}, {x})).shape() == Shape{7});
  CHECK(op::Gelu(x).shape() == Shape{4});
  CHECK(op::LayerNormalization(x, x).y.shape() == Shape{4});
  const Value y = old.add_intermediate_variable("y", {DataType::Float, Shape::unranked()});
  old.add_node("LayerNormalization", {x}, {y});
  CHECK(y.shape() == Shape{9});
  old.add_output("y", y);
  CHECK(check(old.finish(), runtime()).empty());
  CHECK(check(old.finish()).at(0).code == ErrorCode::UnsupportedOpset);

  GraphBuilder recent("recent", {.opset = 17});
  const Value z = recent.add_input("z", {DataType::Float, {4}});
  recent.add_output("y", op::LayerNormalization(z, z).y);
  recent.register_operators(runtime());
  CHECK(check(recent.finish(), runtime()).empty());
}

TEST_CASE("a typed call may bring its library along") {
  GraphBuilder g("g", {.opset = 13});
  const Operand x = g.add_input("x", {DataType::Float, {4}});
  const auto typed = [&](const OperatorName& op) {
    return detail::call_for_value(
        {.location = SourceLocation::current(), .op = op, .operands = {&x}, .library = &runtime()});
  };
  CHECK(typed({"com.runtime", "Gelu"}).shape() == Shape{7});
  CHECK(typed("LayerNormalization").shape() == Shape{9});
  g.register_operators(runtime());
}

TEST_CASE("a signature's text may come from temporary strings") {
  const auto text = [](char letter) { return std::string(40, letter); };
  CustomOperator op = sized("Temporary", 1);
  op.inputs = {{text('a'), {}, text('b')}};
  op.attributes = {{text('c'), AttributeKind::String, Presence::Defaulted, 0, text('d')}};
  const std::vector<std::string> reusing_the_memory(8, text('z'));
  CHECK(std::string(op.inputs[0].name) == text('a'));
  CHECK(std::string(op.inputs[0].type_variable) == text('b'));
  CHECK(std::string(op.attributes[0].name) == text('c'));
  CHECK(std::string(op.attributes[0].default_string) == text('d'));
}

TEST_CASE("an optional output that a node cannot have is refused where it is used") {
  GraphBuilder g("g", {.opset = 7});
  const Value x = g.add_input("x", {DataType::Float, {1, 2, 4}});
  const Value each = g.add_input("each", {DataType::Float, {2}});
  const Values pooled = g.call("MaxPool", {x}, {{"kernel_shape", std::vector{2}}}, 2);
  CHECK(pooled[0].shape() == Shape{1, 2, 3});
  CHECK_REFUSED(op::Identity(pooled[1]), UnsupportedOpset, "needs opset 8 or later");
  CHECK_REFUSED(op::Identity(g.call("BatchNormalization", {x, each, each, each, each}, {}, 3)[2]), InvalidValue,
                "only with training_mode");

  for (const int opset : {16, 17}) {
    GraphBuilder layers("g", {.opset = opset});
    const Value wide = layers.add_input("x", {DataType::Double, {4}});
    const Values results = layers.call("LayerNormalization", {wide, wide}, {{"stash_type", DataType::Double}}, 3);
    CHECK(results[0].type() == wide.type());
    if (opset == 16) CHECK(op::Identity(results[1]).type() == Type(DataType::Double, {1}));
    if (opset == 17) CHECK_REFUSED(op::Identity(results[1]), InvalidValue, "stash_type");
  }
}

TEST_CASE("followed elements become a tensor only if all are exact") {
  const auto known = [](DataType dtype, const std::vector<Dim>& elements) {
    const Type type(dtype, {2});
    return detail::known_tensor({&type, nullptr, &elements});
  };
  CHECK(known(DataType::Int32, {0, Dim::integer(-3)}) == Tensor::of<std::int32_t>({0, -3}));
  CHECK(known(DataType::Bool, {1, 0}) == Tensor::of<bool>({true, false}));
  CHECK(known(DataType::Float, {3, 4, Dim::integer(-2), 1}) == Tensor::of<float>({0.75F, -2.0F}));
  CHECK(!known(DataType::Float, {1, 3, 2, 1}));
  CHECK(!known(DataType::Int64, {1, "N"}));
}

TEST_CASE("operators are listed in the version that is in force") {
  const auto named = [](const OperatorListOptions& options, std::string_view name) {
    for (const OperatorSignature& op : list_operators(options)) {
      if (op.name == name) return op;
    }
    return OperatorSignature{};
  };
  CHECK(named({.opset = 12}, "Squeeze").attributes.at(0).name == "axes");
  CHECK(named({.opset = 13}, "Squeeze").inputs.at(1).name == "axes");
  CHECK(named({.opset = 19}, "Gelu").name.empty());
  CHECK(named({}, "Gelu").attributes.at(0).default_string == "none");
  CHECK(named({}, "Upsample").name.empty());
  CHECK(named({.domain = "ai.onnx.ml", .opset = 3}, "LabelEncoder").since == 2);
}

}  // namespace definitions_test
