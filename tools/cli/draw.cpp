// `onnxdet draw`: a model, or what changed between two, as Graphviz DOT.
#include <iostream>

#include "comparing.hpp"

namespace onnxdet::cli {
namespace {

class DrawVerb final : public Verb {
 public:
  Arguments arguments() override {
    return with_diff_options(
        {{.name = "FILE", .target = &first_, .help = "The model; - is standard input", .required = true},
         {.name = "NEW", .target = &second_, .help = "A newer one, to draw with the differences highlighted"}},
        options_);
  }

  Status run() override {
    const auto draw_both = [&](const Model& a, const Model& b) {
      return to_dot(a, b, options_, onnxruntime_operators());
    };
    std::cout << (second_.empty() ? to_dot(read_model(first_), onnxruntime_operators())
                                  : compare_files(first_, second_, draw_both));
    return Status::Fine;
  }

 private:
  std::string first_;
  std::string second_;
  DiffOptions options_;
};

const Listed<DrawVerb> draw_listing("draw", "Print a model as Graphviz DOT");

}  // namespace
}  // namespace onnxdet::cli
