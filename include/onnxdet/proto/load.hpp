// Reads a model from a file or from memory. This header alone does not include protobuf's.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// The model in a file, as it is: `check` finds its faults. External data is read only when it is needed.
ONNXDET_API Model load(const std::filesystem::path& path);

/// The same from the bytes of a file. A model with external data needs the `folder` that its locations start from.
ONNXDET_API Model deserialize(std::string_view bytes,
                              const std::optional<std::filesystem::path>& folder = std::nullopt);

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/proto/load.ipp"
#endif
