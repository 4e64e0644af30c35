// `onnxdet inline`: a model with its functions' bodies in place of their calls.
#include "onnxdet/transform/inline.hpp"

#include <iostream>

#include "files.hpp"
#include "verbs.hpp"

namespace onnxdet::cli {

Status run(const InlineVerbOptions& options) {
  InlineOptions selection{.except = options.except, .node_limit = options.node_limit};
  if (!options.only.empty()) selection.only = options.only;
  const InlineResult result = inline_functions(read_model(options.input), selection);
  write_model(result.model, options.output);
  for (const KeptFunction& kept : result.kept) {
    std::cerr << detail::text({"warning: function ", detail::quote(kept.name), " stays: ", kept.reason, "\n"});
  }
  return Status::Fine;
}

}  // namespace onnxdet::cli
