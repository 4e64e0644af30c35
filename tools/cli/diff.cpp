// `onnxdet diff`: what differs between two models, in their structure or in their numbers, as lines or as JSON.
#include <cstdio>
#include <cstdlib>
#include <iomanip>
#include <iostream>

#include "comparing.hpp"
#include "json.hpp"
#include "running.hpp"

namespace onnxdet::cli {
namespace {

bool wants_colour() {
  const char* refusal = std::getenv("NO_COLOR");
  return is_terminal(stdout) && (refusal == nullptr || *refusal == '\0');
}

void print_lines(const std::vector<Difference>& differences) {
  const bool colour = wants_colour();
  for (const Difference& difference : differences) {
    const DifferenceKind kind = difference.kind;
    const bool added = kind == DifferenceKind::NodeAdded || kind == DifferenceKind::FunctionAdded;
    const bool removed = kind == DifferenceKind::NodeRemoved || kind == DifferenceKind::FunctionRemoved;
    if (colour) std::cout << (added ? "\x1b[32m" : removed ? "\x1b[31m" : "\x1b[33m");
    std::cout << (added ? "+ " : removed ? "- " : "~ ") << difference << (colour ? "\x1b[0m\n" : "\n");
  }
}

void print_json(const std::vector<Difference>& differences) {
  Json list = Json::array();
  for (const Difference& difference : differences) {
    list.push_back({{"kind", to_string(difference.kind)},
                    {"message", difference.message},
                    {"location", difference.location},
                    {"node", difference.node},
                    {"subject", difference.subject},
                    {"before", difference.before},
                    {"after", difference.after},
                    {"differing_elements", difference.differing_elements},
                    {"largest_difference", difference.largest_difference}});
  }
  print({{"equal", differences.empty()}, {"differences", std::move(list)}});
}

void print_table(const std::vector<LayerError>& layers) {
  std::cout << "\nrelative error      cosine  value\n";
  for (const LayerError& row : layers) {
    std::cout << std::scientific << std::setprecision(2) << std::setw(14) << row.relative_error << std::fixed
              << std::setprecision(6) << std::setw(12) << row.cosine << "  " << in_quotes(row.expected_value) << " ("
              << escape_text(row.op) << ")" << (row.value == row.expected_value ? "" : ", now " + in_quotes(row.value))
              << '\n';
  }
}

void print_json(const FileComparison& found) {
  const RunComparison& comparison = found.runs;
  Json outputs = Json::array();
  for (const auto& [name, agreement] : comparison.compared) {
    outputs.push_back({{"name", name},
                       {"agrees", agreement.agrees},
                       {"message", agreement.message},
                       {"differing_elements", agreement.differing_elements},
                       {"largest_difference", agreement.largest_difference}});
  }
  Json culprits = Json::array();
  for (const Culprit& culprit : comparison.culprits) {
    culprits.push_back({{"value", culprit.value},
                        {"node", culprit.node},
                        {"expected_value", culprit.expected_value},
                        {"iterations", culprit.iterations},
                        {"message", culprit.message}});
  }
  Json layers = Json::array();
  for (const LayerError& row : found.layers) {
    layers.push_back({{"value", row.value},
                      {"expected_value", row.expected_value},
                      {"op", row.op},
                      {"relative_error", row.relative_error},
                      {"cosine", row.cosine}});
  }
  print({{"equal", comparison.agrees},
         {"inconclusive", comparison.is_inconclusive},
         {"due_to_optimizer", comparison.is_due_to_optimizer},
         {"message", comparison.message},
         {"outputs", std::move(outputs)},
         {"culprits", std::move(culprits)},
         {"layers", std::move(layers)}});
}

class DiffVerb final : public Verb {
 public:
  Arguments arguments() override {
    Arguments arguments = with_diff_options(
        {{.name = "A", .target = &first_, .help = "The old model; - is standard input", .required = true},
         {.name = "B", .target = &second_, .help = "The new model", .required = true},
         json_argument(json_),
         {.name = "--run", .target = &runs_, .help = "Run both on onnxruntime, and compare their numbers"},
         {.name = "--layers", .target = &layers_, .help = "With --run: the error after each layer, the worst first"}},
        options_);
    for (const Argument& argument : run_.arguments()) arguments.push_back(argument);
    return arguments;
  }

  Status run() override {
    if (runs_) return compare_numbers();
    if (layers_) throw Unusable("--layers needs --run");
    for (const Argument& argument : run_.arguments()) {
      if (given.contains(argument.name)) throw Unusable(std::string(argument.name) + " needs --run");
    }
    const std::vector<Difference> differences =
        compare_files(first_, second_, [&](const Model& a, const Model& b) { return diff(a, b, options_); });
    json_ ? print_json(differences) : print_lines(differences);
    return differences.empty() ? Status::Fine : Status::Found;
  }

 private:
  Status compare_numbers() {
    for (const char* option : {"--strict", "--tolerate-thresholds"}) {
      if (given.contains(option))
        throw Unusable(std::string(option) + " is about structure, so it cannot go with --run");
    }
    if (given.contains("--tolerance")) run_.tolerances.absolute = options_.tolerance;
    if (given.contains("--relative-tolerance")) run_.tolerances.relative = options_.relative_tolerance;
    run_.settle(given);
    const FileComparison found = compare_runs_of_files(first_, second_, run_, layers_);
    if (json_) {
      print_json(found);
    } else {
      std::cout << found.runs << '\n';
      if (layers_) print_table(found.layers);
    }
    if (found.runs.is_inconclusive)
      throw Unusable("the comparison proves nothing; give other inputs with --inputs, --range or --dim");
    return found.runs ? Status::Fine : Status::Found;
  }

  std::string first_;
  std::string second_;
  DiffOptions options_;
  RunArguments run_;
  bool json_ = false;
  bool runs_ = false;
  bool layers_ = false;
};

const Listed<DiffVerb> diff_listing("diff", "Tell what differs between two models");

}  // namespace
}  // namespace onnxdet::cli
