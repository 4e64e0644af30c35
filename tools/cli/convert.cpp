// `onnxdet convert`: a model at another opset.
#include "onnxdet/transform/convert.hpp"

#include "files.hpp"
#include "verbs.hpp"

namespace onnxdet::cli {

Status run(const ConvertOptions& options) {
  write_model(convert_opset(read_model(options.input), options.opset, options.domain), options.output);
  return Status::Fine;
}

}  // namespace onnxdet::cli
