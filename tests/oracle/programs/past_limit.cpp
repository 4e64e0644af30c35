// oracle_past_limit NAME: asks a builder for more than that limit allows, and prints the refusal.

#include <cstdint>
#include <functional>
#include <iostream>
#include <map>
#include <onnxdet/onnxdet.hpp>
#include <stdexcept>
#include <string>

namespace {

using namespace onnxdet;

/// Doubles that take no memory until they are read, which a refusal must not do.
void add_weights(GraphBuilder& g, int weights, std::int64_t elements) {
  const auto read = []() -> Tensor { throw std::logic_error("a weight was read"); };
  for (int i = 0; i < weights; ++i) {
    g.add_output("y" + std::to_string(i),
                 g.add_initializer("w", Tensor::on_demand(DataType::Double, {elements}, read)));
  }
  g.finish().serialize();
}

Value nest(Value flag) {
  return op::If(flag, [&] { return nest(flag); }, [&] { return nest(flag); });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  GraphBuilder g("g");
  const Value x = g.add_input("x", {DataType::Float, {"N"}});
  const std::map<std::string, std::function<void()>> attempts = {
      {"call_outputs", [&] { op::Split(x, {.num_outputs = std::int64_t{1} << 40U}); }},
      {"subgraph_depth", [&] { nest(g.add_input("flag", {DataType::Bool, {}})); }},
      {"rank", [&] { Shape::of_rank(std::size_t{1} << 31U); }},
      {"model_bytes", [&] { add_weights(g, 1, std::int64_t{1} << 28U); }},
      {"data_bytes", [&] { add_weights(g, 16, std::int64_t{1} << 58U); }},
      {"elements", [&] { add_weights(g, 1, std::int64_t{1} << 59U); }},
  };
  try {
    attempts.at(argv[1])();
  } catch (const Error& error) {
    std::cout << error.what() << '\n';
    return 1;
  }
}
