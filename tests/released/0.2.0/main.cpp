// Weights, files and whole models. The arguments are the folder of saved files and an empty one.
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <onnxdet/numbers.hpp>
#include <onnxdet/onnxdet.hpp>
#include <onnxdet/proto.hpp>
#include <onnxdet/simplify.hpp>
#include <optional>
#include <string>
#include <vector>

#include "show.hpp"

using namespace onnxdet;
using std::filesystem::path;

Model net_model();
Model forest_model(int version, double threshold);
Model masks_model();
Model contrib_model();
void show_views();
void show_editing();
void show_forests();
void show_targets();
void show_operator_libraries();

namespace {

Model heads_model() {
  GraphBuilder g("heads");
  const Value x = g.add_input("x", {DataType::Float, {"B", "S", 64}});
  const Value heads = g.constant(Tensor::of<std::int64_t>({4, -1}));
  const Value split = op::Reshape((x * 1).pin("same"), op::Concat({op::Shape(x, {.end = 2}), heads}, 0));
  g.add_output("y", op::Transpose(op::Relu(op::Transpose(split))));
  return g.finish();
}

// A later release may simplify further, so this holds bounds and no fingerprints.
void show_simplifying() {
  const Model model = heads_model();
  const SimplifyResult result = simplify(model);
  SHOW(result.model.node_count() <= 2);
  SHOW(result.model.inputs().front().name + result.model.outputs().front().name);
  SHOW(simplify(result.model).model.serialize() == result.model.serialize());
  for (const OperatorCount& row : result.operator_counts) {
    if (row.name == "Transpose") std::cout << row.name << ' ' << row.before << ' ' << row.after << '\n';
  }
  SHOW(result.rewrite_counts.empty());
  SHOW(result.notes.size());
  SHOW(simplify_rewrites().size() >= 17);
  SHOW(simplify(model, {.keep = {"same"}, .trust_symbols = true}).model.find_value("same").has_value());
  for (const char* name :
       {"dead-code", "initializers", "equal-weights", "duplicates", "no-ops", "folding", "sizes", "constant-sizes",
        "branches", "broadcasts", "reshapes", "transposes", "slices", "casts", "concats", "layout", "layout-sums"}) {
    std::cout << name << ' ' << (simplify(model, {.skip = {name}}).model.node_count() < model.node_count()) << '\n';
  }
  SHOW_REFUSAL(simplify(model, {.skip = {"no such rewrite"}}));
}

void show_transforms() {
  const Model model = net_model();
  const RepairResult repaired = repair(model);
  SHOW(repaired.notes.size());
  SHOW(repaired.model.digest() == model.digest());
  SHOW(fingerprint(infer(model, {}, {.fresh = true})));
  const ConvertResult older = convert(model, {.opset = 16});
  SHOW(fingerprint(older.model));

  GraphBuilder g("sum");
  const Value x = g.add_input("x", {DataType::Float, {2, 2}});
  std::optional<Value> sum;
  for (Value term : {op::Sin(x), op::Cos(x)}) sum = sum ? *sum + term : term;
  g.add_output("y", op::Gemm(x, x, {.c = sum}));
  SHOW(fingerprint(g.finish()));
}

Model weights_model(const path& scratch) {
  std::string bytes;
  for (int i = 0; i < 48 * 16; ++i) bytes += {static_cast<char>(i), static_cast<char>(0x3C + i / 256)};
  std::ofstream(scratch / "checkpoint.bin", std::ios::binary) << bytes;
  const Tensor fused = Tensor::from_file(DataType::BFloat16, {48, 16}, scratch / "checkpoint.bin");
  const Tensor query = fused.slice(0, 0, 32).transpose().cast(DataType::Float);
  const Tensor halves = query.reshape({16, 4, 4, 2}).transpose({0, 1, 3, 2}).reshape({16, 32});

  GraphBuilder g("weights");
  const Value x = g.add_input("x", {DataType::Float, {"N", 16}});
  g.add_output("y", op::MatMul(x, g.add_initializer("w", Tensor::concat({halves, query.slice(1, 0, 32, 8)}, 1))));
  return g.finish();
}

void show_numbers() {
  const Tensor w = Tensor::of({1, 2, 3, 4, 5, 6}, {2, 3});
  SHOW_EACH(w.transpose().values<int>());
  SHOW_EACH(Tensor::concat({w.slice(1, -1, 3), w.slice(1, 0, 2)}, 1).values<int>());

  const Model model = heads_model();
  SHOW(random_inputs(model)["x"].shape());
  const NamedData inputs = random_inputs(model, {.sizes = {{"B", 1}}, .default_size = 2, .seed = 1});
  SHOW(inputs["x"].shape());
  SHOW_EACH(inputs["x"].slice(2, 0, 2).values<float>());
  SHOW_EACH(random_inputs(net_model(), {.ranges = {{"x", {0, 10}}}})["x"].values<float>());
  const Tensor given = Tensor::of(std::vector<float>(8, 1), {2, 4});
  SHOW(random_inputs(net_model(), {.given = {{"x", given}}})["x"] == given);

  const Tensor one = Tensor::of({1.0F});
  SHOW(static_cast<bool>(compare_tensors(one, Tensor::of({1.00001F}))));
  SHOW(static_cast<bool>(compare_tensors(one, Tensor::of({1.001F}))));
  SHOW(static_cast<bool>(compare_tensors(one, Tensor::of({1.001F}).cast(DataType::Float16))));
  SHOW(static_cast<bool>(compare_tensors(one, Tensor::of({1.5F}), {.absolute = 0.25, .relative = 0.25})));
  SHOW(static_cast<bool>(compare_tensors(one, one.reshape({1, 1}))));

  NamedData recorded{{"a", one}};
  recorded.set("b", w);
  for (const auto& [name, datum] : recorded) SHOW(name);
  SHOW(recorded.tensors().size());
  SHOW_REFUSAL(recorded.at("c"));
}

void save_files(const path& scratch) {
  net_model().save(scratch / "net.onnx");
  heads_model().save(scratch / "heads.onnx");
  masks_model().save(scratch / "masks.onnx");
  contrib_model().save(scratch / "contrib.onnx");
  forest_model(3, 0.1).save(scratch / "forest.onnx");
  forest_model(3, 0.1001).save(scratch / "shifted.onnx");
  forest_model(5, 0.1).save(scratch / "forest5.onnx");
  weights_model(scratch).save(scratch / "weights.onnx", {.external_data = "weights.onnx.data"});

  const Model loaded = load(scratch / "weights.onnx");
  const Digest before = loaded.digest();
  loaded.save(scratch / "weights.onnx", {.external_data = "weights.onnx.data"});
  SHOW(loaded.digest() == before);

  const Tensor x = Tensor::of({1.0F, 1.0F, 0.0F, 0.0F, 0.0F, 0.0F, 0.0F, 0.0F}, {2, 4});
  const Tensor logits = Tensor::of({0.7310586F, 0.7310586F, 0.7310586F, 0.0F, 0.0F, 0.0F}, {2, 3});
  save_test_data(net_model(), {NamedData{{"x", x}}.tensors(), NamedData{{"logits", logits}}.tensors()},
                 scratch / "data");
  save_tensor(x, scratch / "tensor.pb");
}

void show_files(const path& folder) {
  for (const char* name : {"net", "heads", "masks", "contrib", "forest", "shifted", "forest5", "weights"}) {
    std::cout << name << ' ' << fingerprint(load(folder / (std::string(name) + ".onnx"))) << '\n';
  }
  bool has_read = false;
  const Model model =
      load(folder / "weights.onnx", {.progress = [&](std::uint64_t, std::uint64_t) { has_read = true; }});
  SHOW(has_read);
  SHOW(model.value("w").constant()->values<float>().back());
  SHOW(has_read);
  for (const path& file : data_files_of(model)) SHOW(file.filename().string());

  const TestData data = load_test_data(net_model(), folder / "data");
  SHOW_EACH(data.inputs.at("x").values<float>());
  SHOW(data.outputs.at("logits") == load_tensor(folder / "data/output_0.pb"));
  SHOW(load_tensor(folder / "tensor.pb").type());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  show_views();
  show_editing();
  show_forests();
  show_targets();
  show_operator_libraries();
  show_simplifying();
  show_transforms();
  show_numbers();
  save_files(argv[2]);
  show_files(argv[2]);
  show_files(argv[1]);
}
