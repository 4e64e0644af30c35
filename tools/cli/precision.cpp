#include "precision.hpp"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "files.hpp"
#include "running.hpp"

namespace onnxdet::cli {
namespace {

/// `{"name": [low, high]}`
using Pairs = std::map<std::string, std::pair<float, float>>;

ValueRanges read_ranges(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Unusable("--ranges: cannot read " + in_quotes(path));
  try {
    ValueRanges ranges;
    for (const auto& [name, pair] : nlohmann::json::parse(file).get<Pairs>()) ranges[name] = {pair.first, pair.second};
    return ranges;
  } catch (const nlohmann::json::exception& error) {
    throw Unusable("--ranges: " + in_quotes(path) +
                   " is not JSON in UTF-8 of the form {\"name\": [low, high]}: " + escape_text(error.what()));
  }
}

void write_ranges(const ValueRanges& ranges, const std::string& path) {
  Pairs pairs;
  for (const auto& [name, range] : ranges) pairs[name] = {range.low, range.high};
  const std::string text = nlohmann::json(pairs).dump(1);
  if (!(std::ofstream(path, std::ios::binary) << text << '\n' << std::flush))
    throw Unusable("--save-ranges: cannot write " + in_quotes(path));
}

}  // namespace

Arguments RangeArguments::after(Arguments all) {
  all.push_back({.name = "--inputs",
                 .target = &samples_,
                 .help = "An .npz file or a folder of input_N.pb with typical data; give it once for each sample"});
  all.push_back(named_input_argument(named_inputs_));
  all.push_back(
      {.name = "--save-ranges", .target = &save_to_, .help = "A JSON file for the ranges that the samples gave"});
  all.push_back(
      {.name = "--ranges", .target = &file_, .help = "Such a file in place of samples; this needs no runtime"});
  return all;
}

ValueRanges RangeArguments::ranges_of(const Model& model) const {
  const bool has_samples = !samples_.empty() || !named_inputs_.empty();
  if (has_samples && !file_.empty()) throw Unusable("--ranges cannot go with --inputs");
  if (!has_samples && !save_to_.empty()) throw Unusable("--save-ranges needs --inputs");
  if (!has_samples) return file_.empty() ? ValueRanges() : read_ranges(file_);
  // So that a slip of the hand does not replace a model.
  if (!save_to_.empty() && !save_to_.ends_with(".json"))
    throw Unusable("--save-ranges: the file's name must end in .json");
  std::vector<NamedData> samples;
  try {
    for (const std::string& path : samples_.empty() ? std::vector<std::string>(1) : samples_)
      samples.emplace_back(read_sample(model, path, named_inputs_).inputs);
  } catch (const Error& error) {
    throw Unusable(error.what());
  }
  ValueRanges ranges = calibrate_on(model, samples);
  if (!save_to_.empty()) write_ranges(ranges, save_to_);
  return ranges;
}

void print_report(const PrecisionResult& result, const char* what, const Output& output) {
  constexpr std::size_t most_named = 3;
  std::ostream& out = is_standard_stream(output.path) ? std::cerr : std::cout;
  out << what << ": " << result.converted << '\n';
  std::map<std::string, std::vector<const KeptInFloat*>> by_reason;
  for (const KeptInFloat& kept : result.kept) by_reason[kept.reason].push_back(&kept);
  for (const auto& [reason, kept] : by_reason) {
    out << kept.size() << " kept in float" << (kept.size() > 1 ? ", each" : "") << " because " << reason << ":\n";
    for (std::size_t i = 0; i < std::min(kept.size(), most_named); ++i)
      out << "  " << in_quotes(kept[i]->value) << " (" << escape_text(kept[i]->op) << ")\n";
    if (kept.size() > most_named) out << "  and " << kept.size() - most_named << " more\n";
  }
  print_notes(result.notes);
}

}  // namespace onnxdet::cli
