// Converts many models in one process. Reads a JSON list of {"in", "out", "opset", "domain"} from standard input, and
// prints for each null, or the message of its refusal.
#include "onnxdet/transform/convert.hpp"

#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>

#include "onnxdet/load/load.hpp"

int main() {
  nlohmann::json refusals = nlohmann::json::array();
  for (const nlohmann::json& job : nlohmann::json::parse(std::cin)) {
    try {
      const onnxdet::Model model = onnxdet::load(job["in"].get<std::string>());
      const std::string bytes = convert_opset(model, job["opset"], job["domain"].get<std::string>()).serialize();
      std::ofstream(job["out"].get<std::string>(), std::ios::binary) << bytes;
      refusals.push_back(nullptr);
    } catch (const onnxdet::Error& error) {
      refusals.push_back(error.what());
    }
  }
  std::cout << refusals << '\n';
}
