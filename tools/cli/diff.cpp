// `onnxdet diff`: what differs between two models, as lines or as JSON.
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <nlohmann/json.hpp>

#include "comparing.hpp"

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
  using Json = nlohmann::ordered_json;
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
  const Json report = {{"equal", differences.empty()}, {"differences", std::move(list)}};
  std::cout << report.dump(2, ' ', true, Json::error_handler_t::replace) << '\n';
}

class DiffVerb final : public Verb {
 public:
  Arguments arguments() override {
    return with_diff_options(
        {{.name = "A", .target = &first_, .help = "The old model; - is standard input", .required = true},
         {.name = "B", .target = &second_, .help = "The new model", .required = true},
         {.name = "--json", .target = &json_, .help = "Print JSON"}},
        options_);
  }

  Status run() override {
    const std::vector<Difference> differences =
        compare_files(first_, second_, [&](const Model& a, const Model& b) { return diff(a, b, options_); });
    json_ ? print_json(differences) : print_lines(differences);
    return differences.empty() ? Status::Fine : Status::Found;
  }

 private:
  std::string first_;
  std::string second_;
  DiffOptions options_;
  bool json_ = false;
};

const Listed<DiffVerb> diff_listing("diff", "Tell what differs between two models");

}  // namespace
}  // namespace onnxdet::cli
