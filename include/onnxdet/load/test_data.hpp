// ONNX's test data: a `TensorProto` to a file, and folders of `input_N.pb` and `output_N.pb`.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// The data of a `.pb` file, without its name. External data is looked for beside it.
ONNXDET_API Tensor load_tensor(const std::filesystem::path& path);
/// Writes through a temporary file, so that `path` never holds half a tensor.
ONNXDET_API void save_tensor(const Tensor& tensor, const std::filesystem::path& path, std::string_view name = {});

/// Inputs of a model and the outputs that are expected, by the names that the model has.
struct TestData {
  std::map<std::string, Tensor> inputs{};
  std::map<std::string, Tensor> outputs{};
};

/// A tensor goes to the input or output whose name it bears, or else to the N-th, where the inputs that have a default
/// come last. Only tensors are read: the file of another kind of output is passed over, and that of another kind of
/// input is an error.
ONNXDET_API TestData load_test_data(const Model& model, const std::filesystem::path& folder);
/// Makes the folder if need be. It then holds this run alone: any other `input_N.pb` and `output_N.pb` is removed.
ONNXDET_API void save_test_data(const Model& model, const TestData& data, const std::filesystem::path& folder);

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/load/test_data.ipp"
#endif
