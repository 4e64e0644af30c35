// `onnxdet quantize`: weights as integers, or layers that compute in them.
#include "assignment.hpp"
#include "files.hpp"
#include "precision.hpp"
#include "target.hpp"

namespace onnxdet::cli {
namespace {

class QuantizeVerb final : public Verb {
 public:
  Arguments arguments() override {
    return output_.with_options(ranges_.after(
        {input_argument(input_),
         output_.argument(),
         {.name = "--weights",
          .target = &weights_,
          .help = "int8 or int4: store the weights so, and compute in floats"},
         {.name = "--block",
          .target = &block_,
          .help = "Weights that share a scale; 0 is a channel, as for int8, and int4 has 32",
          .range = {0, 1 << 20}},
         {.name = "--activations",
          .target = &activations_,
          .help = "int8: compute the layers in integers; it needs --inputs or --ranges"},
         {.name = "--keep", .target = &keep_, .help = "A node or a weight that stays in float"},
         target_argument(target_, "Write for this runtime, such as onnxruntime-1.26; onnx is any runtime")}));
  }

  Status run() override {
    weights_ = in_lower_case(weights_);
    activations_ = in_lower_case(activations_);
    if (weights_.empty() == activations_.empty())
      throw Unusable("give either --weights or --activations, which covers the weights of its layers");
    if (!weights_.empty() && weights_ != "int8" && weights_ != "int4")
      throw Unusable("--weights: expected int8 or int4");
    if (!activations_.empty() && activations_ != "int8") throw Unusable("--activations: expected int8");
    if (ranges_.are_given() == activations_.empty())
      throw Unusable("--activations goes with --inputs or --ranges, and --weights with neither");
    if (given.contains("--block") && weights_.empty()) throw Unusable("--block needs --weights");
    const Target target = chosen_target(target_);
    const Input input(input_);
    const ValueRanges ranges = ranges_.ranges_of(input.model);
    const DataType dtype = weights_ == "int4" ? DataType::Int4 : DataType::Int8;
    const std::optional<std::int64_t> block =
        given.contains("--block") ? std::optional<std::int64_t>(block_) : std::nullopt;
    const PrecisionResult result =
        weights_.empty() ? quantize_activations(input.model, ranges, {keep_, onnxruntime_operators(), target})
                         : quantize_weights(input.model, {dtype, block, keep_, onnxruntime_operators(), target});
    write_model(result.model, input, output_);
    print_report(result, weights_.empty() ? "layers in integers" : "weights in integers", output_);
    return Status::Fine;
  }

 private:
  std::string input_;
  Output output_;
  std::string weights_;
  std::string activations_;
  int block_ = 0;
  std::vector<std::string> keep_;
  std::string target_;
  RangeArguments ranges_;
};

const Listed<QuantizeVerb> quantize_listing("quantize", "Store weights as int8 or int4, or compute layers in int8");

}  // namespace
}  // namespace onnxdet::cli
