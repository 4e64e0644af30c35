// `onnxdet convert`: a model at another opset, or for a runtime.

#include "files.hpp"
#include "target.hpp"

namespace onnxdet::cli {
namespace {

class ConvertVerb final : public Verb {
 public:
  Arguments arguments() override {
    return output_.with_options(
        {input_argument(input_),
         output_.argument(),
         {.name = "--opset",
          .target = &options_.opset,
          .help = "The version to convert to",
          .range = {1, limits::newest_opset}},
         target_argument(target_, "Make it fit this runtime, such as onnxruntime-1.20; onnx is any runtime"),
         {.name = "--assume-nonempty",
          .target = &options_.assume_nonempty,
          .help = "Take it that no size is ever 0, so that a Reshape can go below opset 14"},
         {.name = "--domain",
          .target = &options_.domain,
          .help = "A standard domain other than the default one: ai.onnx.ml",
          .may_be_empty = true}});
  }

  Status run() override {
    options_.target = chosen_target(target_);
    if (options_.opset == 0 && target_.empty()) throw Unusable("--opset is required, unless there is a --target");
    const Input input(input_);
    const ConvertResult result = convert(input.model, options_);
    write_model(result.model, input, output_);
    print_notes(result.notes);
    return Status::Fine;
  }

 private:
  std::string input_;
  Output output_;
  std::string target_;
  ConvertOptions options_{.operators = onnxruntime_operators()};
};

const Listed<ConvertVerb> convert_listing("convert", "Rewrite a model for another opset, or for a runtime");

}  // namespace
}  // namespace onnxdet::cli
