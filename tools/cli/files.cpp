#include "files.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <utility>

#include "onnxdet/proto/load.hpp"

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace onnxdet::cli {
namespace {

/// A percentage on standard error, wiped when the save ends.
class ProgressLine {
 public:
  ~ProgressLine() {
    if (shown_ >= 0) std::cerr << "\r           \r";
  }

  void show(std::uint64_t written, std::uint64_t total) {
    if (total < worth_showing) return;
    const auto percent = static_cast<int>(written / (total / 100));
    if (std::exchange(shown_, percent) != percent) std::cerr << "\rsaving " << percent << '%';
  }

 private:
  static constexpr std::uint64_t worth_showing = std::uint64_t{32} << 20U;

  int shown_ = -1;
};

/// Loading leaves external data on disk, and nothing else.
bool has_external_data(const Model& model) {
  const auto& tensors = model.data().tensors;
  return std::any_of(tensors.begin(), tensors.end(), [](const Tensor& tensor) {
    return tensor.dtype() != DataType::String && tensor.byte_count() > 0 && detail::resident_bytes(tensor) == nullptr;
  });
}

void save(const Model& model, const std::filesystem::path& path, bool external) {
  ProgressLine line;
  SaveOptions options;
  if (external) options.external_data = path.filename().string() + ".data";
  if (is_terminal(stderr)) {
    options.progress = [&](std::uint64_t written, std::uint64_t total) { line.show(written, total); };
  }
  try {
    model.save(path, options);
  } catch (const Error& error) {
    // A model that is too large for one file is refused before any byte is written.
    if (external || error.code() != ErrorCode::LimitExceeded) throw Unusable(error.what());
    save(model, path, true);
  }
}

}  // namespace

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

Model read_model(const std::string& path) {
  try {
    return load(path);
  } catch (const Error& error) {
    throw Unusable(error.what());
  }
}

void write_model(const Model& model, const std::string& path) { save(model, path, has_external_data(model)); }

void write_model_inline(const Model& model, const std::string& path) { save(model, path, false); }

}  // namespace onnxdet::cli
