// oracle_weights build PATH          a model with a tensor in each place that one can be, saved with external data
// oracle_weights sparse PATH OPSET   a model with sparse weights
// oracle_weights resave PATH         loads a model and saves it over its own files, twice
// oracle_weights fill PATH N [STEP]  saves weights that are all N, and dies without cleaning up at that step

#include <cstdlib>
#include <iostream>
#include <numeric>

#include "onnxdet/load/load.hpp"
#include "onnxdet/onnxdet.hpp"

namespace {

using namespace onnxdet;

const SaveOptions external{.external_data = "model.data"};

template <class T>
Tensor counting(std::size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{0});
  return Tensor::of(std::move(values));
}

Model everywhere() {
  GraphBuilder g("everywhere");
  const Value x = g.add_input("x", {DataType::Float, {400}});
  const Value flag = g.add_input("flag", {DataType::Bool, {}});
  const Tensor ramp = counting<float>(400);
  g.add_output("initializer", x + g.add_initializer("ramp", ramp));
  g.add_output("default", x + g.add_input("optional", ramp.type(), ramp));

  const Value constant = g.add_intermediate_variable("constant", ramp.type());
  g.add_node("Constant", {}, {constant}, {{"value", ramp}});
  g.add_output("node", x + constant);
  const auto add_ramp = [&] {
    const Value inner = g.add_intermediate_variable("inner", ramp.type());
    g.add_node("Constant", {}, {inner}, {{"value", ramp}});
    return x + inner;
  };
  g.add_output("branch", op::If(flag, add_ramp, [&] { return x; }));

  const Value sizes = g.add_initializer("sizes", Tensor::of(std::vector<std::int64_t>(200, 2)));
  g.add_output("piece", op::Split(x, {.split = sizes})[199]);
  g.add_output("gathered", op::Gather(g.add_initializer("table", counting<std::int64_t>(1 << 17)), {7}));
  g.add_output("empty", g.add_initializer("nothing", counting<float>(0)));
  g.add_output("text", g.add_initializer("words", Tensor::of({std::string(2000, 'a')})));
  const Value packed = g.add_initializer("packed", counting<float>(4097).cast(DataType::UInt4));
  g.add_output("nibbles", op::DequantizeLinear(packed, Tensor::scalar(1.0F)));
  return g.finish();
}

Model sparse(int opset) {
  GraphBuilder g("sparse", {.opset = opset});
  const Value x = g.add_input("x", {DataType::Float, {2, 3}});
  const Tensor values = Tensor::of({1.0F, 2.0F});
  const Value a = g.add_initializer("a", SparseTensor(values, Tensor::of<std::int64_t>({1, 4}), {2, 3}));
  const Value b = g.add_initializer("b", SparseTensor(values, Tensor::of<std::int64_t>({0, 0, 1, 2}, {2, 2}), {2, 3}));
  g.add_output("y", x + a + b);
  g.add_output("z", a);
  return g.finish();
}

/// The value is once in the model file and once in the data file.
Model filled(float value) {
  GraphBuilder g("filled");
  g.add_output("inline", g.constant(value));
  g.add_output("external", g.add_initializer("w", Tensor::of(std::vector<float>(100'000, value))));
  return g.finish();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string& path = words.at(1);
  if (words[0] == "build") everywhere().save(path, external);
  if (words[0] == "sparse") sparse(std::stoi(words.at(2))).save(path, external);
  if (words[0] == "resave") {
    const Model model = load(path);
    const Digest before = model.digest();
    model.save(path, external);
    model.save(path, external);
    return model.digest() == before && load(path).node_count() == model.node_count() ? 0 : 3;
  }
  if (words[0] == "fill") {
    int steps_left = words.size() > 3 ? std::stoi(words[3]) : -1;
    detail::save_model(filled(std::stof(words.at(2))).data(), path, external, [&](std::string_view) {
      if (steps_left-- == 0) std::_Exit(9);
    });
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
