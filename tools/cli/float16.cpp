// `onnxdet float16`: a model of half the size, which computes in float16.
#include "files.hpp"
#include "precision.hpp"
#include "target.hpp"

namespace onnxdet::cli {
namespace {

class Float16Verb final : public Verb {
 public:
  Arguments arguments() override {
    return output_.with_options(
        ranges_.after({input_argument(input_),
                       output_.argument(),
                       {.name = "--keep",
                        .target = &options_.keep,
                        .help = "A node that stays in float, by its name or that of its output"},
                       {.name = "--convert-interface",
                        .target = &options_.convert_interface,
                        .help = "Make the inputs and outputs float16 too"},
                       target_argument(target_, "Keep in float what this runtime does not take in float16")}));
  }

  Status run() override {
    options_.target = chosen_target(target_);
    const Input input(input_);
    options_.ranges = ranges_.ranges_of(input.model);
    const PrecisionResult result = to_float16(input.model, options_);
    write_model(result.model, input, output_);
    print_report(result, "nodes in float16", output_);
    return Status::Fine;
  }

 private:
  std::string input_;
  Output output_;
  std::string target_;
  RangeArguments ranges_;
  Float16Options options_{.operators = onnxruntime_operators()};
};

const Listed<Float16Verb> float16_listing("float16", "Store and compute a model in float16, wherever that is safe");

}  // namespace
}  // namespace onnxdet::cli
