// `onnxdet edit`: further outputs, other names, other sizes and metadata.
#include <deque>
#include <onnxdet/edit.hpp>

#include "assignment.hpp"
#include "files.hpp"
#include "shapes.hpp"

namespace onnxdet::cli {
namespace {

class EditVerb final : public Verb {
 public:
  Arguments arguments() override {
    return output_.with_options(
        {input_argument(input_),
         output_.argument(),
         {.name = "--expose", .target = &exposed_, .help = "VALUE: make it a further output"},
         {.name = "--rename", .target = &renamed_, .help = "OLD=NEW: give a value another name"},
         {.name = "--dim", .target = &dims_, .help = "H=64,W=32: fix symbols; B=batch renames one"},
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
      const BatchResult freed = set_batch(model, size_in("--batch", batch_), {.operators = onnxruntime_operators()});
      print_notes(freed.notes);
      model = freed.model;
    }
    Editor edit(model, {.operators = onnxruntime_operators()});
    for (const std::string& name : exposed_) edit.expose(model.value(name), place("--expose " + in_quotes(name)));
    for (const std::string& text : renamed_) {
      const Assignment given("--rename", text, "OLD=NEW");
      edit.rename(model.value(given.name), given.value, place(given.written));
    }
    for (const Assignment& size : Assignment::all_in("--dim", dims_, "N=8")) {
      edit.set_dim(size.name, integer_in(size.value) ? size.size() : size_in(size.written, size.value),
                   place(size.written));
    }
    for (const std::string& text : shapes_) {
      const Assignment given("--shape", text, "x=N,3,H,W");
      edit.set_shape(model.value(given.name), shape_in(given.written, given.value), place(given.written));
    }
    for (const std::string& text : types_) {
      const Assignment given("--type", text, "t=float[N,?]");
      edit.set_type(model.value(given.name), type_in(given.written, given.value), place(given.written));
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
