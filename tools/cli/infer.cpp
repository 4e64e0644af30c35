// `onnxdet infer`: a model with the type of every value.
#include <iostream>

#include "files.hpp"
#include "findings.hpp"

namespace onnxdet::cli {
namespace {

class InferVerb final : public Verb {
 public:
  Arguments arguments() override {
    return output_.with_options({input_argument(input_),
                                 output_.argument(),
                                 {.name = "--fresh",
                                  .target = &options_.fresh,
                                  .help = "Ignore the types that the file declares, wherever they can be inferred"}});
  }

  Status run() override {
    const Input input(input_);
    const RepairResult repaired =
        repair(input.model, {.declared_types = options_.fresh, .operators = onnxruntime_operators()});
    for (const std::string& note : repaired.notes) std::cerr << "warning: " << note << '\n';
    const AnalyzeResult analysis = analyze(repaired.model, onnxruntime_operators(), options_);
    const Status status = report(analysis.findings, std::cerr);
    if (status == Status::Fine) write_model(analysis.model, input, output_);
    return status;
  }

 private:
  std::string input_;
  Output output_;
  InferOptions options_;
};

const Listed<InferVerb> infer_listing("infer", "Write every value's type and shape");

}  // namespace
}  // namespace onnxdet::cli
