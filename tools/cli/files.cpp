#include "files.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <memory>
#include <utility>

#include "onnxdet/core/source_file.hpp"
#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/proto/load.hpp"

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace onnxdet::cli {
namespace {

/// A percentage on standard error, wiped when the work ends.
class ProgressLine {
 public:
  explicit ProgressLine(const char* activity) : activity_(activity) {}
  ~ProgressLine() {
    if (shown_ >= 0) std::cerr << "\r            \r";
  }

  void show(std::uint64_t written, std::uint64_t total) {
    if (total < worth_showing) return;
    const auto percent = static_cast<int>(written / (total / 100));
    if (std::exchange(shown_, percent) != percent) std::cerr << '\r' << activity_ << ' ' << percent << '%';
  }

 private:
  static constexpr std::uint64_t worth_showing = std::uint64_t{32} << 20U;

  const char* activity_;
  int shown_ = -1;
};

/// Loading leaves external data on disk, and nothing else.
bool is_external(const Tensor& tensor) { return detail::source_file_of(tensor) != nullptr; }

bool has_external_data(const Model& model) {
  const auto& tensors = model.data().tensors;
  return std::any_of(tensors.begin(), tensors.end(), is_external);
}

void save(const Model& model, const std::filesystem::path& path, bool external) {
  ProgressLine line("saving");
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

Model read_model_with_progress(const std::string& path) {
  Model model = read_model(path);
  if (!is_terminal(stderr) || !has_external_data(model)) return model;

  struct Count {
    std::uint64_t read = 0;
    std::uint64_t total = 0;
  };
  const auto count = std::make_shared<Count>();
  detail::ModelData data = model.data();
  for (Tensor& tensor : data.tensors) {
    if (!is_external(tensor)) continue;
    count->total += tensor.byte_count();
    detail::TensorExtras extras = *detail::TensorData::of(tensor).extras;
    extras.source = [count, source = extras.source](const detail::ByteSink& sink) {
      ProgressLine line("reading");
      source([&](std::string_view piece) {
        line.show(count->read % count->total, count->total);
        count->read += piece.size();
        sink(piece);
      });
    };
    tensor = detail::TensorData::with_extras(tensor.type(), nullptr, std::move(extras));
  }
  return Model(std::move(data));
}

void write_model(const Model& model, const std::string& path) { save(model, path, has_external_data(model)); }

void write_model_inline(const Model& model, const std::string& path) { save(model, path, false); }

}  // namespace onnxdet::cli
