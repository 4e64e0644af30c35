// `onnxdet extract`: the part of a model between named values.
#include <onnxdet/edit.hpp>

#include "files.hpp"

namespace onnxdet::cli {
namespace {

std::vector<std::string> given_or(const std::vector<std::string>& given, const std::vector<ValueInfo>& own) {
  std::vector<std::string> names = given;
  for (std::size_t i = 0; given.empty() && i < own.size(); ++i) names.push_back(own[i].name);
  return names;
}

class ExtractVerb final : public Verb {
 public:
  Arguments arguments() override {
    return output_.with_options({input_argument(input_),
                                 output_.argument(),
                                 {.name = "--inputs",
                                  .target = &inputs_,
                                  .help = "Where the part starts; by default, at the model's inputs",
                                  .comma_separated = true},
                                 {.name = "--outputs",
                                  .target = &outputs_,
                                  .help = "Where it ends; by default, at the model's outputs",
                                  .comma_separated = true}});
  }

  Status run() override {
    const Input input(input_);
    const Model& model = input.model;
    write_model(
        extract(model, given_or(inputs_, model.inputs()), given_or(outputs_, model.outputs()), onnxruntime_operators()),
        input, output_);
    return Status::Fine;
  }

 private:
  std::string input_;
  Output output_;
  std::vector<std::string> inputs_;
  std::vector<std::string> outputs_;
};

const Listed<ExtractVerb> extract_listing("extract", "Cut out the part between named values");

}  // namespace
}  // namespace onnxdet::cli
