#pragma once

#include <algorithm>
#include <istream>
#include <string>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/source_file.hpp"
#include "onnxdet/io/external_data.hpp"
#include "onnxdet/model/model_files.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API std::vector<std::filesystem::path> data_files_of(const Model& model) {
  std::vector<std::filesystem::path> paths;
  detail::HashSet<std::string> seen;
  const auto& loaded = model.data().loaded_from;
  detail::for_each_source_file(model.data(), [&](const detail::SourceFile& file) {
    // Inline weights that `load` left on disk do not make the model's own file a data file.
    if (file.owner() == nullptr && loaded && file.path() == loaded->model) return;
    if (seen.insert(detail::path_text(file.path()))) paths.push_back(file.path());
  });
  std::sort(paths.begin(), paths.end());
  return paths;
}

ONNXDET_API Digest stream_digest(std::istream& stream) {
  detail::Hasher hasher;
  std::string piece(std::size_t{1} << 16U, '\0');
  while (stream.read(piece.data(), static_cast<std::streamsize>(piece.size())).gcount() > 0) {
    hasher.update({piece.data(), static_cast<std::size_t>(stream.gcount())});
  }
  if (!stream.eof() || stream.bad()) detail::fail(ErrorCode::Io, {"it cannot be read to its end"});
  return hasher.digest();
}

}  // namespace onnxdet::inline v1
