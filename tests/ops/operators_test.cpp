#include <array>
#include <cstdint>
#include <limits>
#include <list>
#include <optional>
#include <set>

#include "written.hpp"

using namespace written;
using Catch::Contains;
using enum DataType;

TEST_CASE("a literal takes its partner's type") {
  GraphBuilder g("g");
  const Value half = g.add_input("half", {Float16, {2}});
  const Value wide = g.add_input("wide", {Double, {2}});
  const Value small = g.add_input("small", {Int32, {2}});
  const Value text = g.add_input("text", {String, {2}});
  CHECK(literal_at(half * 0.1, 1) == Tensor::scalar(0.1).cast(Float16));
  CHECK(literal_at(0.1 - wide, 0) == Tensor::scalar(0.1));
  CHECK(literal_at(small / 2.0, 1) == Tensor::scalar(std::int32_t{2}));
  CHECK(literal_at(op::Add(wide, {1, 2.5F}), 1) == Tensor::of({1.0, 2.5}));
  CHECK(literal_at(wide + std::list{1, 2}, 1) == Tensor::of({1.0, 2.0}));
  CHECK(literal_at(op::Max({0, half, 1}), 2).dtype() == Float16);
  CHECK(literal_at(op::Clip(small, {.max = 6}), 2).dtype() == Int32);
  CHECK(literal_at(op::Equal(text, "a"), 1) == Tensor::scalar("a"));
  CHECK(literal_at(op::Equal(text, {"a", std::string("b")}), 1) == Tensor::of({"a", "b"}));
  CHECK(literal_at(op::Pow(half, 2), 1).dtype() == Float16);
  CHECK(op::Pow(2, wide).dtype() == Double);
  CHECK(literal_at(op::CastLike(0.1, wide), 0) == Tensor::scalar(0.1));
  CHECK(literal_at(op::SequenceInsert(op::SequenceConstruct({wide}), {1, 2}), 1).dtype() == Double);
  CHECK(literal_at(op::Slice(wide, g.value({0}, Int32), {1}), 2).dtype() == Int32);
}

TEST_CASE("a literal without a partner has a default type") {
  GraphBuilder g("g");
  const Value mask = g.add_input("mask", {Bool, {2}});
  const Value x = g.add_input("x", {Float, {4}});
  CHECK(op::Where(mask, 1, std::size_t{0}).dtype() == Int64);
  CHECK(op::Where(mask, 1, 0.5).dtype() == Float);
  CHECK(op::Where(mask, "yes", "no").dtype() == String);
  CHECK(op::Where(mask, 1, Tensor::scalar(0.5)).dtype() == Double);
  CHECK(op::Where(std::vector<bool>{true, false}, 1, op::Cast(mask, Int32)).dtype() == Int32);
  CHECK(op::Range(g, 0, 1, 0.25).dtype() == Float);
  CHECK(op::QuantizeLinear(x, 0.5, {.y_zero_point = 3}).dtype() == UInt8);
  CHECK(op::QuantizeLinear(x, 0.5, {.y_zero_point = std::int8_t{3}}).dtype() == Int8);
  CHECK(op::QuantizeLinear(x, 0.5, {.output_dtype = Int4, .y_zero_point = -3}).dtype() == Int4);
  CHECK(op::TopK(x, 3).values.shape() == Shape{3});
  CHECK(op::Unsqueeze(x, 0).shape() == Shape{1, 4});
  CHECK(op::Reshape(op::Slice(x, 0, 1), {}).shape() == Shape{});
  CHECK(op::ConstantOfShape(g, {2, 3}).type() == Type{Float, {2, 3}});
  CHECK(op::ConstantOfShape(g, {2}, {.value = Tensor::scalar(true)}).type() == Type{Bool, {2}});
}

TEST_CASE("a literal may round, but lose nothing more") {
  GraphBuilder g("g");
  const Value half = g.add_input("half", {Float16, {2}});
  const Value ids = g.add_input("ids", {Int64, {2}});
  const Value bytes = g.add_input("bytes", {UInt8, {2}});
  CHECK_THAT(refusal([&] { ids * 0.5; }), Contains("LossyLiteral") && Contains("0.5 would be truncated as int64"));
  CHECK_THAT(refusal([&] { half + 1e-8; }), Contains("LossyLiteral") && Contains("zero"));
  CHECK_THAT(refusal([&] { half + -1e9; }), Contains("LossyLiteral") && Contains("range of float16"));
  CHECK_THAT(refusal([&] { bytes + -1; }), Contains("LossyLiteral"));
  CHECK_THAT(refusal([&] { bytes + std::vector{1, 256}; }), Contains("256"));
  CHECK_THAT(refusal([&] { ids + std::numeric_limits<std::uint64_t>::max(); }), Contains("LossyLiteral"));
  CHECK_THAT(refusal([&] { ids + std::numeric_limits<double>::quiet_NaN(); }), Contains("LossyLiteral"));
  CHECK_THAT(refusal([&] { ids + "1"; }), Contains("TypeMismatch") && Contains("'1'"));
  CHECK_THAT(refusal([&] { half + Tensor::scalar(1.0F); }), Contains("TypeMismatch"));
  CHECK_THAT(refusal([&] { op::Elu(half, {.alpha = 1e-60}); }), Contains("'alpha'") && Contains("operators_test.cpp"));
  CHECK(refusal([&] { half + -std::numeric_limits<double>::infinity(); }) == "accepted");
}

TEST_CASE("errors point at the caller's line") {
  GraphBuilder g("g", {.opset = GENERATE(11, 21)});
  Value x = g.add_input("x", {Float, {2, 3}});
  const Value ids = g.add_input("ids", {Int64, {2}});
  const auto line = [](int number) { return Contains("operators_test.cpp:" + std::to_string(number)); };
  CHECK_THAT(refusal([&] { x + ids; }), line(__LINE__) && Contains("Add"));
  CHECK_THAT(refusal([&] { 0.5 / ids; }), line(__LINE__) && Contains("Div"));
  CHECK_THAT(refusal([&] { x *= ids; }), line(__LINE__));
  CHECK_THAT(refusal([&] { -op::Less(x, 0); }), line(__LINE__));
  CHECK_THAT(refusal([&] { op::Softmax(x, {.axis = 2}); }), line(__LINE__) && Contains("Softmax") && Contains("axis"));
  CHECK_THAT(refusal([&] { op::Clip(x, {.min = {0}}); }), line(__LINE__) && Contains("scalar"));
  CHECK_THAT(refusal([&] { op::Sum({x, absent, x}); }), line(__LINE__) && Contains("Sum"));
  CHECK_THAT(refusal([&] { op::Sum({x, absent}); }), line(__LINE__) && Contains("Sum"));
  CHECK_THAT(refusal([&] { op::Add(x, absent); }), line(__LINE__) && Contains("Add"));
  CHECK_THAT(refusal([&] { op::Add(1, 2); }), line(__LINE__) && Contains("GraphBuilder::value"));
  CHECK_THAT(refusal([&] { op::Split(x); }), line(__LINE__) && Contains("num_outputs"));
  CHECK_THAT(refusal([&] { op::Split(x, {.num_outputs = INT64_MAX}); }), line(__LINE__) && Contains("LimitExceeded"));
  CHECK_THAT(refusal([&] { op::Relu(op::Split(x, {.split = {1, 1}})); }), line(__LINE__) && Contains("there are 2"));
  CHECK_THAT(refusal([&] { g.call("softmax", {x}); }), line(__LINE__) && Contains("'Softmax'"));
  CHECK_THAT(refusal([&] { g.call("Softmax", {x}, {{"axes", 1}}); }), line(__LINE__) && Contains("'axes'"));
  CHECK_THAT(refusal([&] { g.call("Relu", {x, 1}); }), line(__LINE__) && Contains("WrongArity"));
  CHECK_THAT(refusal([&] { g.call("ReduceSum", {x}, {{"axes", {1}}}); }), line(__LINE__) && Contains("newest"));
  CHECK_THAT(refusal([&] { op::Add(x, ids, {}); }), Contains("TypeMismatch"));
  GraphBuilder other("other");
  CHECK_THAT(refusal([&] { x + other.constant(1.0F); }), line(__LINE__) && Contains("InvalidValue"));
  CHECK_THAT(refusal([&] { op::Reshape(x, {other.value(6)}); }), line(__LINE__) && Contains("InvalidValue"));
}

TEST_CASE("ranges, optionals, stored options and calls by name all give the same model") {
  const int opset = GENERATE(11, 21);
  const auto bytes = [&](auto make) {
    GraphBuilder g("g", {.opset = opset});
    const Value x = g.add_input("x", {Float, {"N", 2, 8}});
    g.add_output("y", make(g, x, g.add_input("w", {Float, {4, 2, 3}})));
    return g.finish().serialize();
  };
  const std::string expected = bytes([](GraphBuilder&, Value x, Value w) {
    return op::ReduceSum(op::Conv(x, w, {.group = 1, .pads = {1, 2}}), {.axes = {0, 2}, .keepdims = false});
  });
  CHECK(expected == bytes([](GraphBuilder&, Value x, Value w) {
          op::ConvOptions options{.b = std::optional<Value>(), .strides = std::optional<std::vector<int>>()};
          options.pads = std::array<std::size_t, 2>{1, 2};  // The options outlive this temporary.
          options.group = std::optional(1);
          options.auto_pad = std::optional<std::string>();
          return op::ReduceSum(op::Conv(x, w, options), {.axes = std::optional(std::set{2, 0}), .keepdims = 0});
        }));
  CHECK(expected == bytes([](GraphBuilder& g, Value x, Value w) {
          const Value y = g.call("Conv", std::vector<Slot>{x, w, absent}, {{"pads", {1, 2}}, {"group", 1}});
          return g.call("ReduceSum", {y, {0, 2}}, {{"keepdims", 0}})[0];
        }));
}

TEST_CASE("a call by name reaches a registered operator") {
  GraphBuilder g("g");
  g.import_domain("com.example", 1);
  g.register_operator({.domain = "com.example",
                       .name = "Split",
                       .inputs = {{"x", {}, "T"}, {"by", {}, "T"}},
                       .outputs = {{"y", {}, "T"}},
                       .rule = [](InferenceContext& node) { node.set_type(0, node.type(0)); }});
  const Value x = g.add_input("x", {Double, {2}});
  CHECK(literal_at(g.call({"com.example", "Split"}, {x, 2}), 1) == Tensor::scalar(2.0));
  CHECK_THAT(refusal([&] { g.call({"com.example", "Other"}, {x}); }), Contains("Other"));
}

TEST_CASE("a failed call does not fix the version of ai.onnx.ml") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", {Int32, {2}});
  const op::LabelEncoderOptions table{
      .default_tensor = Tensor::of({0}), .keys_tensor = Tensor::of({1}), .values_tensor = Tensor::of({2})};
  CHECK_THAT(refusal([&] { op::LabelEncoder(x, table); }), Contains("ai.onnx.ml"));
  g.import_domain("ai.onnx.ml", 4);
  CHECK(op::LabelEncoder(x, table).dtype() == Int32);
}

TEST_CASE("an optional output that cannot exist fails only when it is used") {
  GraphBuilder g("g", {.opset = 7});
  const Value x = g.add_input("x", {Float, {1, 2, 4}});
  const auto pooled = op::MaxPool(x, {2});
  const auto normal = op::BatchNormalization(pooled * 2, {1, 1}, {0, 0}, {0, 0}, {1, 1});
  CHECK_THAT(refusal([&] { op::Identity(pooled.indices); }), Contains("UnsupportedOpset") && Contains("opset 8"));
  CHECK_THAT(refusal([&] { g.add_output("mean", normal.running_mean); }), Contains("training_mode"));
  g.add_output("y", normal);
  CHECK(operators_of(g.finish()) == "MaxPool Mul BatchNormalization");
}

TEST_CASE("a list mixes integers, sizes and values") {
  GraphBuilder g("g", {.opset = GENERATE(9, 21)});
  const Value x = g.add_input("x", {Float, {"B", "S", 8}});
  const Value z = g.add_input("z", {Float, {Dim::unknown(), 2}});
  CHECK(op::Reshape(x, {x.shape()[0], x.shape()[1], 2, -1}).shape() == Shape{"B", "S", 2, 4});
  CHECK(op::Reshape(x, {Dim("S") * Dim("B"), 8}).shape() == Shape{Dim("B") * Dim("S"), 8});
  CHECK(op::Reshape(x, {"S", -1, "B"}).shape() == Shape{"S", 8, "B"});
  CHECK(op::Reshape(op::Flatten(x), x.shape()).shape() == x.shape());
  CHECK(op::ConstantOfShape({op::Shape(x), op::Size(x), 1}).shape() == Shape{"B", "S", 8, Dim("B") * Dim("S") * 8, 1});
  CHECK(op::ConstantOfShape(g, {minimum(Dim("B"), 4)}).shape() == Shape{minimum(Dim("B"), 4)});
  const std::vector<Operand::Item> items{Dim("B"), op::Size(z), 3};
  CHECK(op::ConstantOfShape(items).shape() == Shape{"B", Dim::unknown(), 3});
  CHECK((x / x.shape()[1]).type() == x.type());
  CHECK_THAT(refusal([&] { op::Reshape(z, z.shape()); }), Contains("unknown size") && Contains("size(axis)"));
  CHECK_THAT(refusal([&] { op::Reshape(x, {"T", -1}); }), Contains("'T'"));
  CHECK_THAT(refusal([&] { op::Reshape(x, {op::NonZero(x), 1}); }), Contains("scalar or a vector"));
  CHECK_THAT(refusal([&] { op::Flatten(x, {.axis = x.shape()[0]}); }), Contains("not static"));
}

TEST_CASE("a symbol that no input has is read off an operand") {
  GraphBuilder g("g");
  const Value found = g.refine(op::NonZero(g.add_input("x", {Float, {5}})), {Int64, {1, "found"}});
  CHECK(op::Reshape(found, {"found", 1}).shape() == Shape{"found", 1});
  CHECK_THAT(refusal([&] { g.value(Dim("found")); }), Contains("'found'"));
}

TEST_CASE("an input cannot come after a call that would have read a size off it") {
  GraphBuilder g("g");
  const Value found = g.refine(op::NonZero(g.add_input("x", {Float, {5}})), {Int64, {1, "found"}});
  const Value even = g.add_input("even", {Float, {2 * Dim("half")}});
  op::Reshape(found, {"found", 1});
  op::Reshape(even, {even.shape()[0], 1});
  CHECK_REFUSED(g.add_input("late", {Float, {"found"}}), InvalidArgument, "declare the input before");
  CHECK_REFUSED(g.add_input("late", {Float, {3, "half"}}), InvalidArgument, "'half'");

  CHECK_REFUSED(g.value(Dim("N")), InvalidArgument, "'N'");
  g.add_input("late", {Float, {"N"}});
  CHECK(g.value(Dim("N")).dtype() == Int64);
}

TEST_CASE("the nodes of a size are shared, whichever call asked first") {
  const auto build = [](int first) {
    GraphBuilder g("g");
    const Value flag = g.add_input("flag", {Bool, {}});
    const Value x = g.add_input("x", {Float, {"B", "S"}});
    const Value y = g.add_input("y", {Float, {"S", "B"}});
    const auto swap = [&](Value v) { return op::Reshape(v, {"S", "B"}); };
    std::vector<Value> results(3, x);
    for (int i = 0; i < 3; ++i) {
      const int step = (first + i) % 3;
      const auto scope = g.scope("step" + std::to_string(step));
      if (first == 1) {
        swap(y);  // Abandoned.
        CHECK(refusal([&] { op::Reshape(y, {"B", "S", -1, -1}); }) != "accepted");
      }
      if (step == 0) results[0] = op::If(flag, [&] { return swap(x); }, [&] { return y; });
      if (step == 1) results[1] = swap(x);
      if (step == 2) results[2] = swap(-y);
    }
    g.add_output("sum", op::Sum(results));
    return g.finish();
  };
  CHECK(operators_of(build(0)) == "Shape Gather Gather Concat If Reshape Neg Reshape Sum");
  CHECK(build(0).serialize() == build(1).serialize());
  CHECK(build(0).serialize() == build(2).serialize());
}

TEST_CASE("an input that was taken back is no source of a size") {
  GraphBuilder g("g");
  const Value flag = g.add_input("flag", {Bool, {}});
  const auto add_then_fail = [&] {
    g.add_input("early", {Float, {"N"}});
    return g.value(Dim("N")) * 0.5;
  };
  CHECK(refusal([&] { op::If(flag, add_then_fail, add_then_fail); }) != "accepted");
  g.add_input("other", {Float, {"M"}});
  CHECK_THAT(refusal([&] { g.value(Dim("N")); }), Contains("'N'"));
}
