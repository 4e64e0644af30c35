// `onnxdet canonicalize`: the one file that has a model's fingerprint.
#include <iostream>

#include "files.hpp"

namespace onnxdet::cli {
namespace {

class CanonicalizeVerb final : public Verb {
 public:
  Arguments arguments() override { return output_.with_options({input_argument(input_), output_.argument()}); }

  Status run() override {
    const Input input(input_);
    const CanonicalizeResult canonical = canonicalize(input.model, onnxruntime_operators());
    write_model(canonical.model, input, output_, Weights::Inline);
    std::ostream& out = is_standard_stream(output_.path) ? std::cerr : std::cout;
    for (const std::string& loss : canonical.dropped) out << "dropped " << loss << '\n';
    for (const std::string& fact : canonical.kept) out << "kept " << fact << ", which cannot be inferred\n";
    for (const std::string& note : repair(canonical.model, {.operators = onnxruntime_operators()}).notes) {
      std::cerr << "warning: an error stays, to keep the fingerprint; `onnxdet infer --fresh` would have " << note
                << '\n';
    }
    return Status::Fine;
  }

 private:
  std::string input_;
  Output output_;
};

const Listed<CanonicalizeVerb> canonicalize_listing("canonicalize",
                                                    "Write the one file that has a model's fingerprint");

}  // namespace
}  // namespace onnxdet::cli
