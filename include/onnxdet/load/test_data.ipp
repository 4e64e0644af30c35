#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/base/source_file.hpp"
#include "onnxdet/io/staged_files.hpp"
#include "onnxdet/io/writer.hpp"
#include "onnxdet/load/normalizer.hpp"
#include "onnxdet/load/test_data.hpp"
#include "onnxdet/load/value_reader.hpp"

namespace onnxdet::inline v1 {
namespace detail::test_files {

using Tensors = std::map<std::string, Tensor>;

inline std::pair<std::string, Tensor> read_named_tensor(const std::filesystem::path& path) {
  const File file = File::open(path);
  try {
    const std::uint64_t size = file.size();
    if (size > limits::model_bytes) fail(ErrorCode::LimitExceeded, {"it is too large for protobuf"});
    reading::ByteSource source(file, static_cast<std::size_t>(size));
    std::string bytes;
    const bool is_sound = reading::normalize(reading::MessageKind::Tensor, source, true, bytes).is_sound;
    reading::Message message(reading::MessageKind::Tensor, is_sound ? std::string_view(bytes) : "");
    if (message.one(TensorField::DataType).value == 0)
      fail(ErrorCode::InvalidTensor, {"it is damaged, or is not an ONNX tensor"});
    reading::DataSources sources{reading::payloads_in(source), ExternalData(path.parent_path())};
    std::string name(message.one(TensorField::Name).content);
    return {std::move(name), with_unmodelled_fields(reading::read_tensor(std::move(message), sources), {})};
  } catch (const Error& error) {
    fail(error.code(), {"cannot load ", quote(path_text(path)), ": ", error.what()});
  }
}

inline void write_tensor(const Tensor& tensor, const std::filesystem::path& path, std::string_view name,
                         InheritedMode mode) {
  require_utf8(name, "a tensor's name");
  const std::string bytes = serialize(with_unmodelled_fields(tensor, {}), name);
  const StagedFile::StepObserver unobserved;
  StagedFile file(path, mode, unobserved);
  file.write(bytes);
  file.publish();
}

/// The files named `input_N.pb` or `output_N.pb`.
inline std::vector<std::filesystem::path> run_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (std::filesystem::directory_iterator next(folder, error), end; !error && next != end; next.increment(error)) {
    const std::string stem = path_text(next->path().stem());
    const std::string word = stem.substr(0, stem.find_last_not_of("0123456789") + 1);
    const bool is_numbered = word.size() + 1 == stem.size() || (word.size() < stem.size() && stem[word.size()] != '0');
    if (is_numbered && (word == "input_" || word == "output_") && next->path().extension() == ".pb")
      files.push_back(next->path());
  }
  if (error) fail_on_file("read", folder, error);
  return files;
}

/// Has `write` put a whole run into a temporary folder, and then moves it in place of the one in `folder`. So a failure
/// while writing keeps the old run, and no moment has files of both.
inline void replace_run(const std::filesystem::path& folder, std::filesystem::perms allowed,
                        const std::function<void(const std::filesystem::path&, InheritedMode)>& write) {
  namespace fs = std::filesystem;
  File lock = File::open_folder(folder);
  lock.lock();
  const std::vector<fs::path> old_files = run_in(folder);
  for (const fs::path& file : old_files) allowed &= for_readers_of(permissions_of(file));
  const fs::path staged = folder / "run.onnxdet.partial";
  std::error_code error;
  fs::remove_all(staged, error);
  try {
    if (fs::create_directory(staged, error); error) fail_on_file("write to", folder, error);
    write(staged, {allowed});
    for (const fs::path& file : old_files) {
      if (fs::remove(file, error); error) fail_on_file("remove", file, error);
    }
    for (const fs::path& file : run_in(staged)) {
      if (fs::rename(file, folder / file.filename(), error); error) fail_on_file("write to", folder, error);
    }
  } catch (...) {
    fs::remove_all(staged, error);
    throw;
  }
  fs::remove(staged, error);
  lock.sync();
}

/// The inputs or the outputs of a model, in the order in which their files are numbered.
struct Side {
  const char* word;
  std::vector<ValueView> values;

  std::filesystem::path file(const std::filesystem::path& folder, std::size_t number) const {
    return folder / text({word, "_", number, ".pb"});
  }

  std::optional<std::size_t> number_of(const std::string& name) const {
    const auto found = std::find_if(values.begin(), values.end(), [&](const ValueView& v) { return v.name() == name; });
    return found != values.end() ? std::optional(static_cast<std::size_t>(found - values.begin())) : std::nullopt;
  }

  bool is_tensor(std::size_t number) const {
    const std::optional<Type> type = values[number].type();
    return !type || type->is_tensor();
  }

  Tensors load(const std::filesystem::path& folder) const {
    if (std::filesystem::exists(file(folder, values.size()))) {
      fail(ErrorCode::WrongArity, {quote(path_text(file(folder, values.size()))), " is one too many: the model has ",
                                   values.size(), " ", word, values.size() == 1 ? "" : "s"});
    }
    Tensors tensors;
    for (std::size_t number = 0; number < values.size(); ++number) {
      if (!is_tensor(number) || !std::filesystem::exists(file(folder, number))) continue;
      const auto [stored_name, tensor] = read_named_tensor(file(folder, number));
      const std::string name = values[number_of(stored_name).value_or(number)].name();
      const auto [entry, is_new] = tensors.emplace(name, tensor);
      if (!is_new && entry->second != tensor)
        fail(ErrorCode::DuplicateName, {quote(path_text(folder)), " has two files for the ", word, " ", quote(name)});
    }
    return tensors;
  }

  void require_names(const Tensors& tensors) const {
    for (const auto& [name, tensor] : tensors) {
      if (!number_of(name)) fail(ErrorCode::InvalidName, {"the model has no ", word, " ", quote(name)});
    }
  }

  void save(const Tensors& tensors, const std::filesystem::path& folder, InheritedMode mode) const {
    for (const auto& [name, tensor] : tensors) write_tensor(tensor, file(folder, *number_of(name)), name, mode);
  }
};

inline Side inputs_of(const Model& model) {
  std::vector<ValueView> inputs;
  for (const bool with_default : {false, true}) {
    for (const ValueView& input : model.graph().inputs()) {
      if (input.default_value().has_value() == with_default) inputs.push_back(input);
    }
  }
  return {"input", std::move(inputs)};
}

inline Side outputs_of(const Model& model) { return {"output", model.graph().outputs()}; }

}  // namespace detail::test_files

ONNXDET_API Tensor load_tensor(const std::filesystem::path& path) {
  return detail::test_files::read_named_tensor(path).second;
}

ONNXDET_API void save_tensor(const Tensor& tensor, const std::filesystem::path& path, std::string_view name) {
  detail::test_files::write_tensor(tensor, path, name, {});
}

ONNXDET_API TestData load_test_data(const Model& model, const std::filesystem::path& folder) {
  std::error_code error;
  if (!std::filesystem::is_directory(folder, error))
    detail::fail_on_file("read", folder, error ? error : std::make_error_code(std::errc::not_a_directory));
  const detail::test_files::Side inputs = detail::test_files::inputs_of(model);
  for (std::size_t number = 0; number < inputs.values.size(); ++number) {
    if (inputs.is_tensor(number) || !std::filesystem::exists(inputs.file(folder, number))) continue;
    detail::fail(ErrorCode::TypeMismatch, {"the input ", detail::quote(inputs.values[number].name()), " is ",
                                           *inputs.values[number].type(), ", and only tensors are read from files"});
  }
  return {inputs.load(folder), detail::test_files::outputs_of(model).load(folder)};
}

ONNXDET_API void save_test_data(const Model& model, const TestData& data, const std::filesystem::path& folder) {
  const detail::test_files::Side inputs = detail::test_files::inputs_of(model);
  const detail::test_files::Side outputs = detail::test_files::outputs_of(model);
  inputs.require_names(data.inputs);
  outputs.require_names(data.outputs);
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) detail::fail_on_file("create", folder, error);
  const auto& source = model.data().loaded_from;
  detail::test_files::replace_run(folder, source ? source->permissions : std::filesystem::perms::all,
                                  [&](const std::filesystem::path& staged, detail::InheritedMode mode) {
                                    inputs.save(data.inputs, staged, mode);
                                    outputs.save(data.outputs, staged, mode);
                                  });
}

}  // namespace onnxdet::inline v1
