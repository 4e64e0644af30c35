// `onnxdet print`: a model as text.
#include <iostream>

#include "files.hpp"

namespace onnxdet::cli {
namespace {

class PrintVerb final : public Verb {
 public:
  Arguments arguments() override {
    return {{.name = "FILE", .target = &file_, .help = "The model; - is standard input", .required = true},
            {.name = "--full",
             .target = &full_,
             .help = "Print large tensors too, so that onnx.parser can read the model back"},
            {.name = "--short-lists", .target = &short_lists_, .help = "Cut lists after 16 items, as for a forest"},
            {.name = "--canonical", .target = &canonical_, .help = "Print its canonical form"}};
  }

  Status run() override {
    const Model model = full_ ? read_model(file_) : read_structure(file_);
    const OperatorLibrary& operators = onnxruntime_operators();
    std::cout << to_text(canonical_ ? canonicalize(model, operators).model : model,
                         {.full_tensors = full_, .short_lists = short_lists_}, operators);
    return Status::Fine;
  }

 private:
  std::string file_;
  bool full_ = false;
  bool short_lists_ = false;
  bool canonical_ = false;
};

const Listed<PrintVerb> print_listing("print", "Print a model in ONNX's textual syntax");

}  // namespace
}  // namespace onnxdet::cli
