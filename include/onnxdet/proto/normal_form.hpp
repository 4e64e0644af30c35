// Hands ONNX's protobuf classes to the one reader, in load/.
//
// A proto may hold more than protobuf can serialize, and its weights should be moved and not copied. So it is taken
// apart on the way to its tensors, and only the pieces are serialized.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "onnxdet/load/value_reader.hpp"
#include "onnxdet/proto/classes.hpp"

namespace onnxdet::inline v1::detail::protos {

struct NormalForm {
  std::string bytes;
  reading::DataSources sources;
};

// These empty the proto. `folder` is that of its external data.
ONNXDET_API NormalForm normal_form(pb::ModelProto& model, const std::optional<std::filesystem::path>& folder);
ONNXDET_API NormalForm normal_form(pb::TensorProto& tensor, const std::optional<std::filesystem::path>& folder);
ONNXDET_API NormalForm normal_form(pb::SparseTensorProto& tensor, const std::optional<std::filesystem::path>& folder);
ONNXDET_API NormalForm normal_form(pb::AttributeProto& attribute);

ONNXDET_API std::string normal_form(const pb::TypeProto& type);

}  // namespace onnxdet::inline v1::detail::protos

#if ONNXDET_WITH_BODIES
#include "onnxdet/proto/normal_form.ipp"
#endif
