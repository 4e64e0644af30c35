#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "onnxdet/run.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"
#include "support/scratch_folder.hpp"

using namespace onnxdet;

TEST_CASE("a prepared model gives outputs and inner values, run after run") {
  GraphBuilder g("affine");
  const Value x = g.add_input("x", {DataType::Float, {"N"}});
  const Value scaled = x * g.add_input("scale", {DataType::Float, {}}, Tensor::scalar(2.0F));
  const Value shifted = scaled + 1;
  g.add_output("y", -shifted);
  const Model model = g.finish();

  const Runner runner(model, {.values = {scaled, model.name_of(shifted), "y"}});
  const RunResults first = runner.run({{"x", Tensor::of({1.0F, 2.0F})}});
  CHECK(first.size() == 3);
  CHECK(first[scaled] == Tensor::of({2.0F, 4.0F}));
  CHECK(first[shifted] == Tensor::of({3.0F, 5.0F}));
  CHECK(first["y"] == Tensor::of({-3.0F, -5.0F}));
  CHECK(runner.run({{"x", Tensor::of({1.0F})}, {"scale", Tensor::scalar(5.0F)}})["y"] == Tensor::of({-6.0F}));
  CHECK(runner.run({{"x", Tensor::of(std::vector<float>())}})["y"].shape() == Shape{0});
}

TEST_CASE("every element type that onnxruntime has goes in and comes out") {
  const Tensor numbers = Tensor::of<float>({1, 0, 1, 1, 0});
  for (int code = 1; code <= static_cast<int>(DataType::Int2); ++code) {
    const DataType dtype = *data_type_from_code(code);
    if (dtype == DataType::String || dtype == DataType::Complex64 || dtype == DataType::Complex128 ||
        dtype == DataType::Float4E2M1 || dtype == DataType::Float8E8M0) {
      continue;
    }
    CAPTURE(dtype);
    GraphBuilder g("casts", {.opset = 25});
    g.add_output("wide", op::Cast(g.add_input("narrow_in", {dtype, {5}}), DataType::Float));
    g.add_output("narrow", op::Cast(g.add_input("wide_in", numbers.type()), dtype));
    const RunResults results = run(g.finish(), {{"narrow_in", numbers.cast(dtype)}, {"wide_in", numbers}});
    CHECK(results["wide"] == numbers);
    CHECK(results["narrow"] == numbers.cast(dtype));
  }
}

TEST_CASE("a program that runs models has decided on telemetry before it starts") {
  CHECK(std::getenv("ORT_DISABLE_TELEMETRY") != nullptr);
}

TEST_CASE("strings, sequences, maps and optionals go in and come out") {
  GraphBuilder g("kinds");
  const Value list = g.add_input("list", Type::sequence({DataType::String, {"N"}}));
  g.add_output("longer", op::SequenceInsert(list, g.add_input("text", {DataType::String, {3}})));
  const Value features = g.add_input("features", Type::map(DataType::String, {DataType::Float, {}}));
  const Value row = op::DictVectorizer(features, {.string_vocabulary = {"b", "a"}});
  g.add_output("scores", op::ZipMap(row, {.classlabels_int64s = {20, 10}}));
  g.add_output("same", op::Identity(g.add_input("maybe", Type::optional({DataType::Float, {}}))));
  const Runner runner(g.finish());

  const Tensor text = Tensor::of(std::vector<std::string>{"", std::string("a\0b", 3), "größe"});
  const Tensor keys = Tensor::of(std::vector<std::string>{"a", "b"});
  NamedData inputs{
      {"list", Datum::sequence({keys})}, {"text", text}, {"features", Datum::map(keys, Tensor::of({1.0F, 2.0F}))}};
  const RunResults results = runner.run(inputs);
  CHECK(results.at("longer") == Datum::sequence({keys, text}));
  CHECK(results.at("scores") ==
        Datum::sequence({Datum::map(Tensor::of<std::int64_t>({10, 20}), Tensor::of({1.0F, 2.0F}))}));
  CHECK(results.at("same") == Datum::none());
  inputs.set("maybe", Tensor::scalar(3.0F));
  CHECK(runner.run(inputs)["same"] == Tensor::scalar(3.0F));
}

TEST_CASE("lazy weights past 2 GiB run, and leave no file behind") {
  constexpr std::int64_t rows = 540'000;
  const testing::ScratchFolder folder;
  const std::filesystem::path file = folder.write("weights", "");
  std::filesystem::resize_file(file, (rows - 1) * 4096);
  std::ofstream(file, std::ios::binary | std::ios::app) << std::string(4096, '\7');

  const auto looked_up = [&](std::int64_t first_row, const RuntimeOptions& runtime) {
    const Tensor table = Tensor::from_file(DataType::UInt8, {rows, 4096}, file).slice(0, first_row, rows);
    GraphBuilder g("large");
    g.add_output("row", op::Gather(g.add_initializer("table", table), g.add_input("i", {DataType::Int64, {}})));
    return run(g.finish(), {{"i", Tensor::scalar(std::int64_t{-1})}}, {.runtime = runtime})["row"];
  };
  const Tensor sevens = Tensor::of(std::vector<std::uint8_t>(4096, 7));
  CHECK(looked_up(0, {}) == sevens);
  CHECK(looked_up(rows - 2, {}) == sevens);

  std::filesystem::create_directory(folder / "scratch");
  CHECK(looked_up(rows - 2, {.scratch_folder = folder / "scratch"}) == sevens);
  CHECK(std::filesystem::is_empty(folder / "scratch"));
  CHECK_REFUSED(looked_up(rows - 2, {.scratch_folder = folder / "missing"}), Io, "temporary folder");
}

TEST_CASE("inputs are checked first, and a failure names its node") {
  GraphBuilder g("lookup");
  const Value table = g.add_input("table", {DataType::Float, {"N", 2}});
  const Value index = g.add_input("index", {DataType::Int64, {"N"}});
  g.add_output("picked", op::Gather(table, index));
  const Model model = g.finish();
  const Runner runner(model);
  const Tensor row = Tensor::of({1.0F, 2.0F}, {1, 2});
  const auto with = [&](const Tensor& indices) { return runner.run({{"table", row}, {"index", indices}}); };

  CHECK_REFUSED(runner.run({{"table", row}}), WrongArity, "'index': int64[N]");
  CHECK_REFUSED(runner.run({{"tabel", row}}), InvalidName, "did you mean 'table'");
  CHECK_REFUSED(runner.run({{"table", row.transpose()}}), ShapeMismatch, "is float[N,2], but got float[2,1]");
  CHECK_REFUSED(runner.run({{"table", Datum::sequence({row})}}), TypeMismatch, "a sequence of 1");
  CHECK_REFUSED(with(Tensor::of({0})), TypeMismatch, "got int32[1]");
  CHECK_REFUSED(with(Tensor::of<std::int64_t>({0, 0})), ShapeMismatch, "N is 1 in 'table'");
  const std::string node = model.nodes().front().name();
  CHECK_REFUSED(with(Tensor::of<std::int64_t>({5})), RunFailed, node.empty() ? "yields picked" : node);
  CHECK(with(Tensor::of<std::int64_t>({0}))["picked"] == row);
}

TEST_CASE("what onnxruntime cannot do is said in plain words") {
  const auto erf = [](DataType dtype, int opset) {
    GraphBuilder g("erf", {.opset = opset});
    g.add_output("y", op::Erf(g.add_input("x", {dtype, {}})));
    return g.finish();
  };
  CHECK_REFUSED(Runner(erf(DataType::BFloat16, 21)), RunFailed, "Erf");
  CHECK_REFUSED(Runner(erf(DataType::Float, limits::newest_opset)), UnsupportedOpset, "runs opsets up to");
}

TEST_CASE("a value in a branch is a sequence of what it held") {
  GraphBuilder g("branch");
  const Value x = g.add_input("x", {DataType::Float, {}});
  g.add_output("y", op::If(op::Less(x, 0), [&] { return op::Abs(op::Neg(x)); }, [&] { return x; }));
  const Model model = g.finish();
  const ValueView negated = model.nodes("Neg")[0].output(0);
  const Runner runner(model, {.values = {negated}});
  CHECK(runner.run({{"x", Tensor::scalar(-2.0F)}}).at(negated) == Datum::sequence({Tensor::scalar(2.0F)}));
  CHECK(runner.run({{"x", Tensor::scalar(2.0F)}}).at(negated) == Datum::sequence({}));
}
