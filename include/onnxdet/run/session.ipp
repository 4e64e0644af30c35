#pragma once

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <random>
#include <string_view>
#include <system_error>
#include <utility>

#include "onnxdet/base/file.hpp"
#include "onnxdet/base/limits.hpp"
#include "onnxdet/builder/lifecycle.hpp"
#include "onnxdet/run/ort_values.hpp"
#include "onnxdet/run/session.hpp"

namespace onnxdet::inline v1::detail {
namespace sessions {

/// From release 1.30, onnxruntime uploads telemetry unless this variable forbids it. A value that the user has set
/// stays.
inline bool settle_telemetry() noexcept {
  constexpr const char* variable = "ORT_DISABLE_TELEMETRY";
  if (const char* given = std::getenv(variable)) return std::string_view(given) == "0";
#ifdef _WIN32
  _putenv_s(variable, "1");
#else
  setenv(variable, "1", 1);
#endif
  return false;
}

/// It is first done before `main`, since the environment may not change while other threads run.
inline const bool telemetry_at_start = settle_telemetry();

inline Ort::Env quiet_environment() {
  const bool is_allowed = settle_telemetry();
  Ort::Env environment(ORT_LOGGING_LEVEL_FATAL, "onnxdet");
  if (!is_allowed) environment.DisableTelemetryEvents();
  return environment;
}

/// In memory a weight is held three times while the model loads; from a file, onnxruntime maps it.
inline constexpr std::uint64_t most_bytes_in_memory = std::uint64_t{1} << 30U;

inline bool has_large_weights(const ModelData& model) {
  std::uint64_t total = 0;
  const auto add = [&](const Tensor& tensor) { total += std::min(tensor.byte_count(), most_bytes_in_memory); };
  for (const Tensor& tensor : model.tensors) add(tensor);
  for (const Attribute& attribute : model.attributes) {
    if (!attribute.is_reference() && attribute.kind() == AttributeKind::Tensor) add(attribute.as_tensor());
  }
  return total >= most_bytes_in_memory;
}

/// A new folder that only this user can enter, for as long as this object lasts.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(std::filesystem::path parent) {
    std::error_code error;
    if (parent.empty()) parent = std::filesystem::temp_directory_path(error);
    for (std::random_device random; !error;) {
      path_ = parent / text({"onnxdet-", random()});
      if (std::filesystem::create_directory(path_, error)) break;
    }
    if (!error) std::filesystem::permissions(path_, std::filesystem::perms::owner_all, error);
    if (error) fail_on_file("make a temporary folder in", parent, error);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// It logs nothing, since each failure is thrown.
inline Ort::SessionOptions session_options(const RuntimeOptions& options) {
  Ort::SessionOptions session;
  session.SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);
  session.SetIntraOpNumThreads(options.threads);
  session.SetGraphOptimizationLevel(options.optimize ? ORT_ENABLE_ALL : ORT_DISABLE_ALL);
  if (options.configure) options.configure(session);
  return session;
}

inline std::string message_of(const Ort::Exception& exception) {
  std::string message = exception.what();
  std::replace(message.begin(), message.end(), '\n', ' ');
  message.erase(message.find_last_not_of(' ') + 1);
  return escape_text(message);
}

/// onnxruntime does not tell its newest opset, but it refuses even an empty model of a later one.
inline bool takes_opset(const Ort::Env& environment, int opset) {
  GraphBuilder g("probe", {.opset = opset});
  g.add_output("y", g.add_input("x", {DataType::Float, {}}));
  const std::string bytes = g.finish().serialize();
  OrtSession* session = nullptr;
  const Ort::Status status(
      Ort::GetApi().CreateSessionFromArray(environment, bytes.data(), bytes.size(), session_options({}), &session));
  Ort::GetApi().ReleaseSession(session);
  return status.IsOK();
}

[[noreturn]] inline void refuse(const Model& model, const Ort::Env& environment, const Ort::Exception& exception) {
  constexpr int taken_by_every_release = 18;
  const int opset = model.opset().value_or(0);
  int taken = std::min(opset, limits::newest_opset);
  while (taken > taken_by_every_release && !takes_opset(environment, taken)) --taken;
  const std::string runtime = "onnxruntime " + Ort::GetVersionString();
  if (taken < opset) {
    fail(ErrorCode::UnsupportedOpset,
         {runtime, " runs opsets up to ", taken, ", and the model has ", opset, "; convert it to ", taken, " first"});
  }
  fail(ErrorCode::RunFailed, {runtime, " refuses the model: ", message_of(exception)});
}

}  // namespace sessions

/// The session comes last, so that it ends before what it needs.
struct Session::State {
  Ort::Env environment = sessions::quiet_environment();
  std::optional<sessions::TemporaryFolder> folder;
  Ort::Session session{nullptr};
};

ONNXDET_API Session::Session(const Model& model, const RuntimeOptions& options) : state_(std::make_shared<State>()) {
  if (options.threads < 0) fail(ErrorCode::InvalidArgument, {"the number of threads is negative"});
  try {
    const Ort::SessionOptions settings = sessions::session_options(options);
    if (options.scratch_folder.empty() && !sessions::has_large_weights(model.data())) {
      const std::string bytes = model.serialize();
      state_->session = Ort::Session(state_->environment, bytes.data(), bytes.size(), settings);
    } else {
      const std::filesystem::path file = state_->folder.emplace(options.scratch_folder).path() / "model.onnx";
      model.save(file, {.external_data = "weights"});
      state_->session = Ort::Session(state_->environment, file.c_str(), settings);
    }
  } catch (const Ort::Exception& exception) {
    sessions::refuse(model, state_->environment, exception);
  }
}

ONNXDET_API std::string Session::runtime_version() { return Ort::GetVersionString(); }

ONNXDET_API std::vector<Datum> Session::run(const NamedData& inputs, std::span<const std::string> outputs) const {
  try {
    std::vector<const char*> input_names;
    std::vector<Ort::Value> values;
    for (const auto& [name, datum] : inputs) {
      if (datum.kind() == Datum::Kind::None) continue;
      input_names.push_back(name.c_str());
      values.push_back(to_ort(datum));
    }
    std::vector<const char*> output_names;
    for (const std::string& name : outputs) output_names.push_back(name.c_str());
    std::vector<Datum> results;
    for (Ort::Value& result : state_->session.Run(Ort::RunOptions(), input_names.data(), values.data(), values.size(),
                                                  output_names.data(), output_names.size())) {
      results.push_back(from_ort(result));
      result = Ort::Value(nullptr);
    }
    return results;
  } catch (const Ort::Exception& exception) {
    fail(ErrorCode::RunFailed, {"onnxruntime failed: ", sessions::message_of(exception)});
  }
}

}  // namespace onnxdet::inline v1::detail
