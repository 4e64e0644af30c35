// The verbs `check` and `infer`, which make the same analysis.
#include <iostream>
#include <vector>

#include "files.hpp"
#include "onnxdet/transform/infer.hpp"
#include "verbs.hpp"

namespace onnxdet::cli {
namespace {

Status report(const std::vector<Finding>& findings, std::ostream& out) {
  Status status = Status::Fine;
  for (const Finding& finding : findings) {
    out << finding << '\n';
    if (finding.severity == Severity::Error) status = Status::Found;
  }
  return status;
}

}  // namespace

Status run(const CheckOptions& options) { return report(check(read_model(options.file)), std::cout); }

Status run(const InferOptions& options) {
  const AnalyzeResult analysis = analyze(read_model(options.input));
  const Status status = report(analysis.findings, std::cerr);
  if (status == Status::Fine) write_model(analysis.model, options.output);
  return status;
}

}  // namespace onnxdet::cli
