// `onnxdet inline`: a model with its functions' bodies in place of their calls.
#include <iostream>

#include "files.hpp"

namespace onnxdet::cli {
namespace {

class InlineVerb final : public Verb {
 public:
  Arguments arguments() override {
    return output_.with_options(
        {input_argument(input_),
         output_.argument(),
         {.name = "--only",
          .target = &only_,
          .help = "Inline just these functions: Name or domain.Name",
          .comma_separated = true},
         {.name = "--except", .target = &options_.except, .help = "Keep these functions", .comma_separated = true},
         {.name = "--node-limit",
          .target = &options_.node_limit,
          .help = "Refuse a result with more nodes",
          .shows_default = true}});
  }

  Status run() override {
    if (!only_.empty()) options_.only = only_;
    const Input input(input_);
    const InlineResult result = inline_functions(input.model, options_);
    write_model(result.model, input, output_);
    for (const KeptFunction& kept : result.kept) {
      std::cerr << "warning: function " << in_quotes(kept.name) << " stays: " << kept.reason << '\n';
    }
    return Status::Fine;
  }

 private:
  std::string input_;
  Output output_;
  std::vector<std::string> only_;
  InlineOptions options_{.operators = onnxruntime_operators()};
};

const Listed<InlineVerb> inline_listing("inline", "Replace calls of local functions by their bodies");

}  // namespace
}  // namespace onnxdet::cli
