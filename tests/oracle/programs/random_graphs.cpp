// Saves random graphs into the folder argv[1]: as built, with their functions inlined, and embedded at opset 21.
#include <filesystem>
#include <string>

#include "onnxdet/builder/embed.hpp"
#include "onnxdet/transform/inline.hpp"
#include "support/random_graph.hpp"

int main(int /*argc*/, char** argv) {
  using namespace onnxdet;
  const std::filesystem::path folder = argv[1];
  for (std::uint32_t seed = 0; seed < 28; ++seed) {
    const std::string stem = std::to_string(seed);
    const Model model = testing::RandomGraph(seed, seed).build();
    model.save(folder / (stem + ".built.onnx"));
    inline_functions(model).model.save(folder / (stem + ".inlined.onnx"));

    GraphBuilder g("host");
    const Value x = g.add_input("x", {DataType::Float, {"rows", 2}});
    const Values outputs = embed(g, "part", model, {x, g.add_input("t_0", x.type())});
    for (std::size_t i = 0; i < outputs.size(); ++i) g.add_output("y" + std::to_string(i), outputs[i]);
    g.finish().save(folder / (stem + ".embedded.onnx"));
  }
}
