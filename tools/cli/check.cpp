// `onnxdet check`: every error of a model.
#include <iostream>

#include "files.hpp"
#include "findings.hpp"
#include "target.hpp"

namespace onnxdet::cli {
namespace {

class CheckVerb final : public Verb {
 public:
  Arguments arguments() override {
    return {{.name = "FILE", .target = &file_, .help = "The model to check; - is standard input", .required = true},
            target_argument(target_, "Judge as this runtime would, such as onnxruntime-1.26; onnx is any runtime")};
  }

  Status run() override {
    const Target target = target_named(target_);
    return report(check(read_model(file_), target, onnxruntime_operators()), std::cout);
  }

 private:
  std::string file_;
  std::string target_;
};

const Listed<CheckVerb> check_listing("check", "List every error of a model");

}  // namespace
}  // namespace onnxdet::cli
