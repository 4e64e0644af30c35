#pragma once

#include <algorithm>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/files/file.hpp"
#include "onnxdet/io/staged_files.hpp"
#include "onnxdet/io/writer.hpp"
#include "onnxdet/proto/convert.hpp"
#include "onnxdet/proto/test_data.hpp"

namespace onnxdet::inline v1 {
namespace detail::test_files {

using Tensors = std::map<std::string, Tensor>;

inline std::pair<std::string, Tensor> read_named_tensor(const std::filesystem::path& path) {
  const File file = File::open(path);
  try {
    if (file.size() > limits::model_bytes) fail(ErrorCode::LimitExceeded, {"it is too large for protobuf"});
    std::string bytes(static_cast<std::size_t>(file.size()), '\0');
    file.read(0, bytes.data(), bytes.size());
    pb::TensorProto proto;
    if (!proto.ParseFromString(bytes) || proto.data_type() == 0)
      fail(ErrorCode::InvalidTensor, {"it is damaged, or is not an ONNX tensor"});
    std::string name(proto.name());
    return {std::move(name), from_proto(std::move(proto), path.parent_path())};
  } catch (const Error& error) {
    fail(error.code(), {"cannot load ", quote(path_text(path)), ": ", error.what()});
  }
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

  void save(const Tensors& tensors, const std::filesystem::path& folder) const {
    for (const auto& [name, tensor] : tensors) save_tensor(tensor, file(folder, *number_of(name)), name);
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
  detail::require_utf8(name, "a tensor's name");
  const std::string bytes = detail::serialize(detail::with_unmodelled_fields(tensor, {}), name);
  const detail::StagedFile::StepObserver unobserved;
  detail::StagedFile file(path, {}, unobserved);
  file.write(bytes);
  file.publish();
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
  inputs.save(data.inputs, folder);
  outputs.save(data.outputs, folder);
}

}  // namespace onnxdet::inline v1
