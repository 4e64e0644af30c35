#include <algorithm>
#include <cstdint>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "onnxdet/numbers.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

namespace {

Model passing_on(const std::vector<ValueInfo>& inputs) {
  GraphBuilder g("inputs");
  for (const ValueInfo& input : inputs) g.add_output(input.name + "_out", g.add_input(input.name, *input.type));
  return g.finish();
}

std::set<std::int64_t> distinct(const Tensor& tensor) {
  const std::vector<std::int64_t> values = tensor.cast(DataType::Int64).values<std::int64_t>();
  return {values.begin(), values.end()};
}

}  // namespace

TEST_CASE("random inputs are a function of the seed") {
  const Model model = passing_on({{"x", Type(DataType::Float, {3})}});
  // Worked out apart from the library, from SplitMix64 in Python's integers.
  CHECK(random_inputs(model, {.seed = 7})["x"] ==
        Tensor::of<float>({2870853 * 0x1p-23F, 968958 * 0x1p-23F, -1895781 * 0x1p-23F}));
  CHECK(random_inputs(model, {.seed = 8}) != random_inputs(model, {.seed = 7}));
}

TEST_CASE("symbols get the sizes that are asked for") {
  const Model model = passing_on({{"x", Type(DataType::Float16, {"N", "past", Dim::unknown()})},
                                  {"y", Type(DataType::Bool, {Dim("N") * 2, "N + past"})},
                                  {"list", Type::sequence({DataType::Double, {"N"}})}});
  const NamedData inputs = random_inputs(model, {.sizes = {{"N", 5}}, .default_size = 2});
  CHECK(inputs["x"].type() == Type(DataType::Float16, {5, 2, 2}));
  CHECK(inputs["y"].shape() == Shape{10, 7});
  CHECK(inputs.at("list").elements().size() == 2);
  CHECK(random_inputs(model, {.given = {{"x", inputs["x"]}}})["y"] == inputs["y"]);
  CHECK(random_inputs(model, {.sizes = {{"N", 0}}})["x"].element_count() == 0);

  CHECK_REFUSED(random_inputs(model, {.sizes = {{"M", 5}}}), InvalidName, "no symbol 'M'; they have 'N'");
  CHECK_REFUSED(random_inputs(model, {.sizes = {{"N", 4}}, .given = inputs}), ShapeMismatch, "it is 5");
}

TEST_CASE("sizes that the model cannot take are replaced") {
  GraphBuilder g("patches");
  const Value image = g.add_input("image", {DataType::Float, {"N", 1, "H", "W"}});
  g.add_output("y", op::Conv(image, Tensor::of(std::vector<float>(144), {1, 1, 12, 12})));
  const Model model = g.finish();
  const Shape shape = random_inputs(model)["image"].shape();
  CHECK((shape[0].size() == 3 && shape[2].size() >= 12 && shape[3].size() >= 12));
  CHECK(random_inputs(model, {.sizes = {{"H", 13}}})["image"].shape()[2].size() == 13);
  CHECK_REFUSED(random_inputs(model, {.sizes = {{"H", 5}}}), ShapeMismatch, "give the sizes of 'N', 'W'");

  GraphBuilder columns("columns");
  const Type column(DataType::Float, {Dim::unknown(), 1});
  const Value a = columns.add_input("a", column);
  columns.add_output("y", op::Concat({a, columns.add_input("b", column)}, 1));
  const Tensor given = Tensor::of(std::vector<float>(7), {7, 1});
  CHECK(random_inputs(columns.finish(), {.given = {{"a", given}}})["b"].shape() == given.shape());
}

TEST_CASE("a range bounds floats and integers") {
  const Model model = passing_on({{"x", Type(DataType::Double, {500})}, {"k", Type(DataType::Int8, {500})}});
  const NamedData inputs = random_inputs(model, {.ranges = {{"x", {100, 103}}, {"k", {-2, 1}}}});
  CHECK(distinct(inputs["x"]) == std::set<std::int64_t>{100, 101, 102});
  CHECK(distinct(inputs["k"]) == std::set<std::int64_t>{-2, -1, 0});
  CHECK_REFUSED(random_inputs(model, {.ranges = {{"k", {0, 200}}}}), InvalidArgument, "int8 cannot hold");
  CHECK_REFUSED(random_inputs(model, {.ranges = {{"k", {1, 1}}}}), InvalidArgument, "empty");
  CHECK_REFUSED(random_inputs(model, {.ranges = {{"z", {0, 1}}}}), InvalidName, "no input 'z'");
}

TEST_CASE("a range may have fractions") {
  const Model model = passing_on({{"x", Type(DataType::Float, {500})}, {"k", Type(DataType::Int8, {500})}});
  const NamedData inputs = random_inputs(model, {.ranges = {{"x", {-0.001, 0.002F}}, {"k", {0.5, 2.5}}}});
  const std::vector<float> drawn = inputs["x"].values<float>();
  const auto [least, greatest] = std::minmax_element(drawn.begin(), drawn.end());
  CHECK((*least >= -0.001 && *least < -0.0009 && *greatest > 0.0019 && *greatest < 0.002F));
  CHECK(distinct(inputs["k"]) == std::set<std::int64_t>{1, 2});
  CHECK_REFUSED(random_inputs(model, {.ranges = {{"k", {0.25, 0.5}}}}), InvalidArgument, "too narrow");
  for (const double end : {1e19, std::numeric_limits<double>::quiet_NaN()})
    CHECK_REFUSED(random_inputs(model, {.ranges = {{"x", {0, end}}}}), InvalidArgument, "within that of int64");
}

TEST_CASE("integers and strings suit what reads them") {
  GraphBuilder g("uses");
  const auto integers = [&](const char* name) { return g.add_input(name, {DataType::Int64, {40, 5}}); };
  const Value table = g.add_initializer("table", Tensor::of(std::vector<float>(8), {2, 4}));
  g.add_output("a", op::Gather(table, op::Flatten(integers("ids")), {.axis = 1}));
  g.add_output("b", op::Gather(table, integers("shifted") + 2, {.axis = 1}));
  g.add_output("c", integers("attention_Mask") / integers("divisor"));
  g.add_output("d", op::Cast(g.add_input("pixels", {DataType::UInt8, {5000}}), DataType::Float));
  g.add_output("e",
               op::OneHotEncoder(g.add_input("colour", {DataType::String, {50}}), {.cats_strings = {"red", "blue"}}));
  g.add_output("f", -g.add_input("tuned", {DataType::Float, {}}, Tensor::scalar(1.0F)));
  const NamedData inputs = random_inputs(g.finish());

  CHECK(distinct(inputs["ids"]) == std::set<std::int64_t>{0, 1, 2, 3});
  CHECK(distinct(inputs["shifted"]) == std::set<std::int64_t>{0, 1});
  CHECK(*distinct(inputs["divisor"]).begin() == 1);
  CHECK(distinct(inputs["pixels"]).size() == 256);
  CHECK(inputs.find("tuned") == nullptr);
  const auto colours = inputs["colour"].strings();
  CHECK(std::set<std::string>(colours.begin(), colours.end()) == std::set<std::string>{"blue", "red"});

  const Tensor& mask = inputs["attention_Mask"];
  CHECK(distinct(mask) == std::set<std::int64_t>{0, 1});
  for (int row = 0; row < 40; ++row) {
    const std::vector<std::int64_t> flags = mask.slice(0, row, row + 1).values<std::int64_t>();
    CHECK((flags.front() == 1 && std::is_sorted(flags.rbegin(), flags.rend())));
  }
}
