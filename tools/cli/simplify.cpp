// `onnxdet simplify`: a smaller model with the same results.
#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <onnxdet/fuse.hpp>
#include <string>
#include <vector>

#include "files.hpp"
#include "json.hpp"
#include "target.hpp"

namespace onnxdet::cli {
namespace {

/// The operators whose count changed, and the total.
void print_counts(std::ostream& out, const std::vector<OperatorCount>& operators) {
  std::vector<OperatorCount> rows;
  OperatorCount total{"all nodes"};
  for (const OperatorCount& count : operators) {
    total.before += count.before;
    total.after += count.after;
    if (count.before != count.after) rows.push_back({escape_text(count.name), count.before, count.after});
  }
  rows.push_back(total);
  std::size_t width = 0;
  for (const OperatorCount& row : rows) width = std::max(width, row.name.size());
  const auto print_row = [&](const std::string& name, const auto& before, const auto& after) {
    out << name << std::string(width - name.size(), ' ') << std::setw(9) << before << std::setw(9) << after << '\n';
  };
  print_row("operator", "before", "after");
  for (const OperatorCount& row : rows) print_row(row.name, row.before, row.after);
}

Json as_json(const SimplifyResult& result) {
  Json operators = Json::object();
  for (const OperatorCount& count : result.operator_counts)
    operators[count.name] = {{"before", count.before}, {"after", count.after}};
  Json rewrites = Json::object();
  for (const RewriteCount& count : result.rewrite_counts) rewrites[count.name] = count.times;
  return {{"operators", std::move(operators)}, {"rewrites", std::move(rewrites)}, {"notes", result.notes}};
}

std::vector<RewriteInfo> all_rewrites() {
  std::vector<RewriteInfo> all(simplify_rewrites().begin(), simplify_rewrites().end());
  all.insert(all.end(), fusion_rewrites().begin(), fusion_rewrites().end());
  return all;
}

std::string skip_help() {
  std::string help = "Leave out these rewrites:";
  for (const RewriteInfo& rewrite : all_rewrites()) {
    help += help.back() == ':' ? " " : ", ";
    help += rewrite.name;
  }
  return help;
}

class SimplifyVerb final : public Verb {
 public:
  Arguments arguments() override {
    return output_.with_options(
        {input_argument(input_),
         output_.argument(),
         {.name = "--fuse", .target = &fuses_, .help = "Also merge nodes where that changes how numbers round"},
         {.name = "--skip", .target = &options_.skip, .help = skip_help_.c_str(), .comma_separated = true},
         {.name = "--keep", .target = &options_.keep, .help = "A value of the main graph that must stay"},
         {.name = "--trust-symbols",
          .target = &options_.trust_symbols,
          .help = "Take axes of the inputs that have one symbol to have one size"},
         {.name = "--assume-nonempty", .target = &options_.assume_nonempty, .help = "Take it that no size is ever 0"},
         {.name = "--freeze-weights",
          .target = &options_.freeze_weights,
          .help = "Make a constant of each input that has a default"},
         json_argument(json_),
         target_argument(target_,
                         "Keep the model running on this runtime, such as onnxruntime-1.26; onnx is any runtime")});
  }

  Status run() override {
    if (fuses_) options_.fuse = fusions();
    for (const std::string& name : options_.skip) {
      const auto is_named = [&](const RewriteInfo& known) { return known.name == name; };
      if (std::ranges::none_of(all_rewrites(), is_named))
        throw Unusable("--skip: there is no rewrite named " + in_quotes(name) + "; --help lists them");
      if (!fuses_ && std::ranges::any_of(fusion_rewrites(), is_named))
        throw Unusable("--skip: " + in_quotes(name) + " is a fusion, and applies only with --fuse");
    }
    options_.target = chosen_target(target_);
    options_.operators = onnxruntime_operators();
    const Input input(input_);
    const SimplifyResult result = simplify(input.model, options_);
    write_model(result.model, input, output_);
    std::ostream& out = is_standard_stream(output_.path) ? std::cerr : std::cout;
    if (json_) {
      print(as_json(result), out);
      return Status::Fine;
    }
    print_counts(out, result.operator_counts);
    print_notes(result.notes);
    return Status::Fine;
  }

 private:
  std::string input_;
  Output output_;
  std::string target_;
  std::string skip_help_ = skip_help();
  bool fuses_ = false;
  bool json_ = false;
  SimplifyOptions options_;
};

const Listed<SimplifyVerb> simplify_listing("simplify", "Make a model smaller without changing its results");

}  // namespace
}  // namespace onnxdet::cli
