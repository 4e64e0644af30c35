// `onnxdet edit`: further outputs, other names, other sizes and metadata.
#include <deque>
#include <onnxdet/edit.hpp>
#include <sstream>

#include "assignment.hpp"
#include "files.hpp"

namespace onnxdet::cli {
namespace {

/// "N,3,?", or nothing for a scalar. As elsewhere in ONNX's tools, -1 is an unknown size too.
Shape shape_in(const std::string& option, const std::string& sizes) {
  std::vector<Dim> dims;
  std::istringstream items(sizes.empty() ? "" : sizes + ",");
  for (std::string item; std::getline(items >> std::ws, item, ',');) {
    item.erase(item.find_last_not_of(' ') + 1);
    const std::optional<std::int64_t> size = integer_in(item);
    const bool is_unknown = item == "?" || size == -1;
    if (!is_unknown && (size ? *size < 0 : item.empty() || item.find_first_of("[]-.0123456789") == 0))
      throw Unusable(option + ": " + in_quotes(item) + " is neither a size, a symbol nor ?");
    dims.push_back(is_unknown ? Dim::unknown() : size ? Dim(*size) : Dim(item));
  }
  return dims;
}

/// "float[N,3,?]"
Type type_in(const Assignment& given) {
  const std::size_t open = given.value.find('[');
  if (open == std::string::npos || !given.value.ends_with(']'))
    throw Unusable(given.written + ": expected a type such as float[N,?]");
  const std::string word = given.value.substr(0, open);
  for (int code = 1; const std::optional<DataType> dtype = data_type_from_code(code); ++code) {
    if (to_string(*dtype) == word)
      return {*dtype, shape_in(given.written, given.value.substr(open + 1, given.value.size() - open - 2))};
  }
  throw Unusable(given.written + ": " + in_quotes(word) + " is no element type");
}

class EditVerb final : public Verb {
 public:
  Arguments arguments() override {
    return output_.with_options(
        {input_argument(input_),
         output_.argument(),
         {.name = "--expose", .target = &exposed_, .help = "VALUE: make it a further output"},
         {.name = "--rename", .target = &renamed_, .help = "OLD=NEW: give a value another name"},
         {.name = "--dim", .target = &dims_, .help = "N=8: fix a symbol"},
         {.name = "--shape", .target = &shapes_, .help = "x=N,3,H,W: give an input another shape; ? is unknown"},
         {.name = "--batch", .target = &batch_, .help = "N: a symbol or a number in place of a built-in batch size"},
         {.name = "--strip", .target = &strips_, .help = "Drop doc strings, and the metadata of nodes and values"},
         {.name = "--type", .target = &types_, .help = "t=float[N,?]: state a type that cannot be inferred"},
         {.name = "--metadata", .target = &metadata_, .help = "KEY=VALUE: set an entry of the model's metadata"}});
  }

  Status run() override {
    const Input input(input_);
    Model model = strips_ ? strip(input.model) : input.model;
    if (given.contains("--batch")) {
      const Shape size = shape_in("--batch", batch_);
      if (size.rank() != 1) throw Unusable("--batch: expected one symbol or number");
      const BatchResult freed = set_batch(model, size[0], {.operators = onnxruntime_operators()});
      print_notes(freed.notes);
      model = freed.model;
    }
    Editor edit(model, {.operators = onnxruntime_operators()});
    for (const std::string& name : exposed_) edit.expose(model.value(name), place("--expose " + in_quotes(name)));
    for (const std::string& text : renamed_) {
      const Assignment given("--rename", text, "OLD=NEW");
      edit.rename(model.value(given.name), given.value, place(given.written));
    }
    for (const std::string& text : dims_) {
      const Assignment given("--dim", text, "N=8");
      edit.set_dim(given.name, given.size(), place(given.written));
    }
    for (const std::string& text : shapes_) {
      const Assignment given("--shape", text, "x=N,3,H,W");
      edit.set_shape(model.value(given.name), shape_in(given.written, given.value), place(given.written));
    }
    for (const std::string& text : types_) {
      const Assignment given("--type", text, "t=float[N,?]");
      edit.set_type(model.value(given.name), type_in(given), place(given.written));
    }
    for (const std::string& text : metadata_) {
      // Unlike a name, the value may well hold a further =.
      const std::string written = Assignment("--metadata", text, "KEY=VALUE").written;
      const std::size_t sign = text.find('=');
      edit.set_metadata(model, text.substr(0, sign), text.substr(sign + 1), place(written));
    }
    write_model(edit.finish(place(in_quotes(input_))), input, output_);
    return Status::Fine;
  }

 private:
  /// An error then names the option that caused it, and not a line of this file.
  SourceLocation place(std::string option) { return {places_.emplace_back(std::move(option)).c_str(), 0}; }

  std::string input_;
  Output output_;
  std::vector<std::string> exposed_;
  std::vector<std::string> renamed_;
  std::vector<std::string> dims_;
  std::vector<std::string> shapes_;
  std::vector<std::string> types_;
  std::vector<std::string> metadata_;
  std::string batch_;
  bool strips_ = false;
  std::deque<std::string> places_;
};

const Listed<EditVerb> edit_listing("edit", "Expose or rename values, change sizes, and set or strip metadata");

}  // namespace
}  // namespace onnxdet::cli
