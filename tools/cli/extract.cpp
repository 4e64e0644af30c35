// `onnxdet extract`: the part of a model between named values.
#include <onnxdet/edit.hpp>

#include "assignment.hpp"
#include "files.hpp"

namespace onnxdet::cli {
namespace {

/// Commas separate the names, but for those within a name that the model has.
std::vector<std::string> names_in(const Model& model, const std::vector<std::string>& given,
                                  const std::vector<ValueInfo>& defaults) {
  std::vector<std::string> names;
  for (const std::string& text : given) {
    for (std::size_t start = 0; start < text.size();) {
      const std::size_t nearest = std::min(text.find(',', start), text.size());
      std::size_t end = text.size();
      while (end > nearest && !model.find_value(text.substr(start, end - start))) end = text.rfind(',', end - 1);
      const std::string name = text.substr(start, end - start);
      names.push_back(model.find_value(name) ? name : trimmed(name));
      start = end + 1;
    }
  }
  for (std::size_t i = 0; given.empty() && i < defaults.size(); ++i) names.push_back(defaults[i].name);
  return names;
}

class ExtractVerb final : public Verb {
 public:
  Arguments arguments() override {
    return output_.with_options(
        {input_argument(input_),
         output_.argument(),
         {.name = "--inputs", .target = &inputs_, .help = "Where the part starts; by default, at the model's inputs"},
         {.name = "--outputs", .target = &outputs_, .help = "Where it ends; by default, at the model's outputs"}});
  }

  Status run() override {
    const Input input(input_);
    const Model& model = input.model;
    write_model(extract(model, names_in(model, inputs_, model.inputs()), names_in(model, outputs_, model.outputs()),
                        onnxruntime_operators()),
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
