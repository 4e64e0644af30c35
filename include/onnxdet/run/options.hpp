// How onnxruntime is to run a model.
#pragma once

#include <filesystem>
#include <functional>

namespace Ort {
struct SessionOptions;
}

namespace onnxdet::inline v1 {

/// The settings of each session that is opened.
struct RuntimeOptions {
  /// Lets onnxruntime fuse and fold nodes, as it does in production. Without it each node runs as it is written.
  bool optimize = false;
  /// 0 is one for each core.
  int threads = 1;
  /// The weights reach onnxruntime through a temporary file in this folder. Without one they do so in memory, or past
  /// 1 GiB through the system's temporary folder.
  std::filesystem::path scratch_folder{};
  /// Has the last word on each session: for another execution provider, or a library of custom operators.
  std::function<void(Ort::SessionOptions&)> configure{};
};

}  // namespace onnxdet::inline v1
