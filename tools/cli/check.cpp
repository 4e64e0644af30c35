// `onnxdet check`: every fault of a model.
#include <iostream>

#include "files.hpp"
#include "findings.hpp"

namespace onnxdet::cli {
namespace {

class CheckVerb final : public Verb {
 public:
  Arguments arguments() override {
    return {{.name = "FILE", .target = &file_, .help = "The model to check; - is standard input", .required = true}};
  }

  Status run() override { return report(check(read_model(file_), onnxruntime_operators()), std::cout); }

 private:
  std::string file_;
};

const Listed<CheckVerb> check_listing("check", "List every fault of a model");

}  // namespace
}  // namespace onnxdet::cli
