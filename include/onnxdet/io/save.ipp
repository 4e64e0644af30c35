#pragma once

#include "onnxdet/io/save.hpp"
#include "onnxdet/io/staged_files.hpp"
#include "onnxdet/io/writer.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API void save_model(const ModelData& model, const std::filesystem::path& path, const SaveOptions& options) {
  if (!options.external_data.empty()) fail(ErrorCode::InvalidArgument, {"external data cannot be saved"});
  const StepObserver observer;
  StagedFile file(std::filesystem::absolute(path), observer);
  file.write(serialize(model));
  file.publish();
}

}  // namespace onnxdet::inline v1::detail
