// Simplifies many models in one process. Reads a JSON list of {"in", "out"} and options from standard
// input. Prints for each how often each rewrite applied and whether the saved result is simplest, or else a refusal.
#include "onnxdet/simplify/simplify.hpp"

#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "onnxdet/fuse/fusions.hpp"
#include "onnxdet/load/load.hpp"
#include "onnxdet/onnxruntime/operators.hpp"

int main() {
  nlohmann::json reports = nlohmann::json::array();
  for (const nlohmann::json& job : nlohmann::json::parse(std::cin)) {
    try {
      const onnxdet::SimplifyOptions options{
          .skip = job.value("skip", std::vector<std::string>()),
          .trust_symbols = job.value("trust_symbols", false),
          .operators = onnxdet::onnxruntime_operators(),
          .assume_nonempty = job.value("assume_nonempty", false),
          .fuse = job.value("fuse", false) ? onnxdet::fusions() : onnxdet::Fusions()};
      const onnxdet::SimplifyResult result = simplify(onnxdet::load(job["in"].get<std::string>()), options);
      const std::string bytes = result.model.serialize();
      std::ofstream(job["out"].get<std::string>(), std::ios::binary) << bytes;
      nlohmann::json rewrites = nlohmann::json::object();
      for (const onnxdet::RewriteCount& rewrite : result.rewrite_counts) rewrites[rewrite.name] = rewrite.times;
      const bool is_settled = simplify(onnxdet::deserialize(bytes), options).model.serialize() == bytes;
      reports.push_back({{"rewrites", rewrites}, {"notes", result.notes}, {"settled", is_settled}});
    } catch (const onnxdet::Error& error) {
      reports.push_back({{"refusal", error.what()}});
    }
  }
  std::cout << reports << '\n';
}
