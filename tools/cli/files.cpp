#include "files.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <onnxdet/io/data_readers.hpp>
#include <onnxdet/load.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "assignment.hpp"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

namespace onnxdet::cli {
namespace {

namespace fs = std::filesystem;

void make_binary([[maybe_unused]] std::FILE* stream) {
#ifdef _WIN32
  _setmode(_fileno(stream), _O_BINARY);
#endif
}

/// Stops once past the limit for a model, which `deserialize` then reports.
std::string all_of(std::istream& stream) {
  std::string bytes;
  std::string piece(std::size_t{1} << 16U, '\0');
  while (bytes.size() <= limits::model_bytes &&
         stream.read(piece.data(), static_cast<std::streamsize>(piece.size())).gcount() > 0) {
    bytes.append(piece, 0, static_cast<std::size_t>(stream.gcount()));
  }
  return bytes;
}

Model load_or_refuse(const std::string& path, LoadOptions options) {
  options.leave_weights_on_disk = true;
  try {
    return is_standard_stream(path) ? deserialize(all_of(standard_input()), ".") : load(path, options);
  } catch (const Error& error) {
    throw Unusable(is_standard_stream(path) ? std::string("standard input: ") + error.what() : error.what());
  }
}

void write_to_standard_output(const Model& model) {
  if (is_terminal(stdout)) throw Unusable("a model is binary, so it is not written to a terminal");
  make_binary(stdout);
  try {
    std::cout << model.serialize();
  } catch (const Error& error) {
    throw Unusable(std::string("cannot write to standard output: ") + error.what());
  }
}

/// Equal for two paths that lead to one file, but not for two hard links, which a save replaces separately.
fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

/// The path in its real folder. A link is not followed, since a save replaces the link itself.
fs::path entry_of(const fs::path& path) {
  return resolved(path.has_parent_path() ? path.parent_path() : ".") / path.filename();
}

/// One save to a file, and what it means for the files of the input and of other models.
class Saver {
 public:
  Saver(const Input& input, fs::path path)
      : path_(std::move(path)),
        input_(is_standard_stream(input.path) ? "" : resolved(input.path)),
        input_data_(data_files_of(input.model)) {}

  void save(const Model& model, const Output& output, Weights weights) const {
    if (is_needed_by_input(path_)) {
      throw Unusable("cannot write " + in_quotes(path_.string()) + ": it holds the weights of the input");
    }
    if (!output.external_data.empty()) return save_with_named_data(model, output.external_data);
    const bool is_inline =
        (output.is_inline || weights == Weights::Inline || input_data_.empty()) && try_save(model, {});
    if (output.is_inline && !is_inline)
      throw Unusable("--inline-data: the model is too large for one file, which holds 2 GiB");
    const fs::path data = is_inline ? fs::path() : free_data_path();
    if (!is_inline) try_save(model, data);
    report_data_files(data);
  }

 private:
  void save_with_named_data(const Model& model, const fs::path& name) const {
    if (name != name.filename())
      throw Unusable("--external-data: " + in_quotes(name.string()) +
                     " is a path; give only a name, and the file goes beside OUT");
    const fs::path data = path_.parent_path() / name;
    if (const std::optional<std::string> reader = other_reader(data))
      throw Unusable("--external-data: " + *reader + " still needs " + in_quotes(data.string()));
    if (fs::exists(fs::symlink_status(data)) && !detail::reads_data_file(entry_of(path_), entry_of(data)))
      throw Unusable("--external-data: " + in_quotes(data.string()) +
                     " exists, and does not hold the weights of OUT; remove it first");
    try_save(model, data);
  }

  bool replaces_input() const { return !input_.empty() && resolved(path_) == input_; }

  bool is_needed_by_input(const fs::path& file) const {
    const fs::path real = resolved(file);
    return !replaces_input() && (real == input_ || std::binary_search(input_data_.begin(), input_data_.end(), real));
  }

  /// `model.onnx.data`, then `model.onnx.data1` and so on.
  fs::path data_path(int number) const {
    return fs::path(path_) += number == 0 ? ".data" : ".data" + std::to_string(number);
  }

  /// Who else than the model that is being replaced reads the file, in words.
  std::optional<std::string> other_reader(const fs::path& file) const {
    if (is_needed_by_input(file)) return "the input";
    const fs::path entry = entry_of(file);
    const std::optional<fs::path> model = detail::other_reader_of(entry, entry_of(path_));
    return model ? std::optional(in_quotes(model->filename().string())) : std::nullopt;
  }

  /// A numbered file that exists is taken only if the old model reads it, since any other may be the user's. That one
  /// comes first, so that saving again leaves no file behind.
  fs::path free_data_path() const {
    const auto exists = [&](int number) { return fs::exists(fs::symlink_status(data_path(number))); };
    constexpr int widest_gap = 16;
    for (int number = 1, end = widest_gap; number <= end; ++number) {
      if (!exists(number)) continue;
      end = number + widest_gap;
      if (detail::reads_data_file(entry_of(path_), entry_of(data_path(number))) && !other_reader(data_path(number)))
        return data_path(number);
    }
    int number = 0;
    while ((number > 0 && exists(number)) || other_reader(data_path(number))) ++number;
    return data_path(number);
  }

  /// False if the model is too large to do without `data`, which shows before any byte is written.
  bool try_save(const Model& model, const fs::path& data) const {
    const DeferredSignals signals;
    ProgressLine line("saving");
    const auto progress = [&](std::uint64_t written, std::uint64_t total) {
      if (signals.any_came()) throw Unusable("interrupted");
      line.show(written, total);
    };
    try {
      model.save(path_, {.external_data = data.filename().string(), .progress = progress});
      return true;
    } catch (const Error& error) {
      if (data.empty() && error.code() == ErrorCode::LimitExceeded) return false;
      throw Unusable(error.what());
    }
  }

  /// Old data files are never removed, because a model in another folder may link to them.
  void report_data_files(const fs::path& written) const {
    if (!written.empty() && written != data_path(0)) {
      const std::optional<std::string> reader = other_reader(data_path(0));
      std::cerr << "note: " << (reader ? *reader + " still needs " + in_quotes(data_path(0).string()) + ", so " : "")
                << "the weights went to " << in_quotes(written.string()) << '\n';
    }
    std::vector<fs::path> unused = replaces_input() ? input_data_ : std::vector<fs::path>();
    const fs::path usual = resolved(data_path(0));
    std::error_code ignored;
    const bool is_listed = std::binary_search(unused.begin(), unused.end(), usual);
    if (!is_listed && fs::is_regular_file(usual, ignored)) unused.push_back(usual);
    if (!written.empty()) std::erase(unused, resolved(written));
    if (std::count(unused.begin(), unused.end(), usual) > 0 && other_reader(data_path(0))) std::erase(unused, usual);
    for (const fs::path& file : unused) {
      std::cerr << "note: " << in_quotes(path_.string()) << " no longer uses " << in_quotes(file.string())
                << "; remove it if no other model does\n";
    }
  }

  fs::path path_;
  fs::path input_;  ///< Empty for standard input.
  std::vector<fs::path> input_data_;
};

}  // namespace

std::istream& standard_input() {
  static bool was_read = false;
  if (std::exchange(was_read, true)) throw Unusable("standard input can be read only once");
  make_binary(stdin);
  return std::cin;
}

Model read_model(const std::string& path) { return load_or_refuse(path, {}); }

Model read_structure(const std::string& path) { return load_or_refuse(path, {.allow_absent_data = true}); }

Model read_model(const std::string& path, ProgressLine& line) {
  const auto show = [&line](std::uint64_t read, std::uint64_t total) { line.show(read % total, total); };
  return load_or_refuse(path, {.progress = show});
}

void write_model(const Model& result, const Input& input, const Output& output, Weights weights) {
  if (!output.external_data.empty() && (output.is_inline || is_standard_stream(output.path)))
    throw Unusable("--external-data cannot go with --inline-data or with standard output");
  const std::string ending = in_lower_case(fs::path(output.path).extension().string());
  for (const char* other :
       {".json", ".onnxjson", ".onnxtext", ".onnxtxt", ".ort", ".pbtxt", ".prototxt", ".textproto", ".txt", ".txtpb"}) {
    if (ending == other)
      throw Unusable("cannot write " + in_quotes(output.path) +
                     ": the result is a binary ONNX model, so end its name in .onnx; print --full gives text");
  }
  if (is_standard_stream(output.path)) return write_to_standard_output(result);
  Saver(input, output.path).save(result, output, weights);
}

void print_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) std::cerr << "warning: " << note << '\n';
}

}  // namespace onnxdet::cli
