// The `onnxdet` command: its arguments and exit statuses. CLI11 is slow to compile, so only this file includes it.
#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <new>

#include "files.hpp"
#include "onnxdet/schema/signature.hpp"
#include "verbs.hpp"

namespace onnxdet::cli {
namespace {

/// Adds a verb that runs on `options` once they are parsed.
template <class Options>
CLI::App& add_verb(CLI::App& app, const char* name, const char* summary, const Options& options, Status& status) {
  return *app.add_subcommand(name, summary)->callback([&] { status = run(options); });
}

void add_input_and_output(CLI::App& verb, std::string& input, std::string& output) {
  verb.add_option("IN", input, "The model to read")->required();
  verb.add_option("OUT", output, "Where to write the result; it may be IN")->required();
}

void add_diff_options(CLI::App& verb, DiffOptions& options) {
  verb.add_option("--tolerance", options.tolerance, "Floats that are this close agree");
  verb.add_option("--relative-tolerance", options.relative_tolerance, "The same, as a share of the larger one");
  verb.add_flag("--strict", options.strict, "Also compare inner names, doc strings and metadata");
}

Status parse_and_run(int argc, char** argv) {
  Status status = Status::Fine;
  CLI::App app("Checks, compares and transforms ONNX models.", "onnxdet");
  app.set_version_flag("--version", "onnxdet " ONNXDET_PROJECT_VERSION);
  app.require_subcommand(0, 1);

  CheckOptions check;
  add_verb(app, "check", "List every fault of a model", check, status)
      .add_option("FILE", check.file, "The model to check")
      ->required();

  InferOptions infer;
  add_input_and_output(add_verb(app, "infer", "Write every value's type and shape", infer, status), infer.input,
                       infer.output);

  ConvertOptions convert;
  CLI::App& convert_verb = add_verb(app, "convert", "Rewrite a model for another opset", convert, status);
  add_input_and_output(convert_verb, convert.input, convert.output);
  convert_verb.add_option("--opset", convert.opset, "The version to convert to")
      ->required()
      ->check(CLI::Range(1, detail::newest_opset));
  convert_verb.add_option("--domain", convert.domain, "A standard domain other than the default one: ai.onnx.ml");

  InlineVerbOptions inlining;
  CLI::App& inline_verb = add_verb(app, "inline", "Replace calls of local functions by their bodies", inlining, status);
  add_input_and_output(inline_verb, inlining.input, inlining.output);
  inline_verb.add_option("--only", inlining.only, "Inline just these functions: Name or domain.Name")
      ->delimiter(',')
      ->allow_extra_args(false);
  inline_verb.add_option("--except", inlining.except, "Keep these functions")->delimiter(',')->allow_extra_args(false);
  inline_verb.add_option("--node-limit", inlining.node_limit, "Refuse a result with more nodes")->capture_default_str();

  FingerprintOptions hash;
  CLI::App& hash_verb = add_verb(app, "fingerprint", "Print a hash of what each model computes", hash, status);
  hash_verb.add_option("FILE", hash.files, "The models")->required();
  hash_verb.add_flag("--bytes", hash.bytes, "Hash the file's bytes instead");

  CompareOptions compare;
  CLI::App& diff_verb = add_verb(app, "diff", "Tell what differs between two models", compare, status);
  diff_verb.add_option("A", compare.first, "The old model")->required();
  diff_verb.add_option("B", compare.second, "The new model")->required();
  add_diff_options(diff_verb, compare.diff);
  diff_verb.add_flag("--json", compare.json, "Print JSON");

  CanonicalizeOptions canonical;
  add_input_and_output(
      add_verb(app, "canonicalize", "Write the one file that has a model's fingerprint", canonical, status),
      canonical.input, canonical.output);

  PrintOptions print;
  CLI::App& print_verb = add_verb(app, "print", "Print a model in ONNX's textual syntax", print, status);
  print_verb.add_option("FILE", print.file, "The model")->required();
  print_verb.add_flag("--full", print.full, "Print large tensors too, so that onnx.parser can read the model back");
  print_verb.add_flag("--canonical", print.canonical, "Print its canonical form");

  DrawOptions draw;
  CLI::App& draw_verb = add_verb(app, "draw", "Print a model as Graphviz DOT", draw, status);
  draw_verb.add_option("FILE", draw.first, "The model")->required();
  draw_verb.add_option("NEW", draw.second, "A newer one, to draw with the differences highlighted");
  add_diff_options(draw_verb, draw.diff);

  app.footer("Exit status: 0 fine, 1 faults or differences found, 2 unreadable input or wrong usage.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Status::Fine : Status::Unusable;
  }
  if (app.get_subcommands().empty()) throw Unusable("a verb is required; --help lists them");
  if (!std::cout.flush()) throw Unusable("cannot write to standard output");
  return status;
}

int report(const char* cause, Status status) {
  std::cerr << "onnxdet: " << cause << '\n';
  return static_cast<int>(status);
}

}  // namespace
}  // namespace onnxdet::cli

int main(int argc, char** argv) {
  using namespace onnxdet;
  try {
    return static_cast<int>(cli::parse_and_run(argc, argv));
  } catch (const Error& error) {
    return cli::report(error.what(), error.code() == ErrorCode::Io ? cli::Status::Unusable : cli::Status::Found);
  } catch (const std::bad_alloc&) {
    return cli::report("out of memory", cli::Status::Unusable);
  } catch (const std::exception& error) {
    return cli::report(error.what(), cli::Status::Unusable);
  }
}
