#pragma once

#include <algorithm>

#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/io/data_layout.hpp"
#include "onnxdet/ir/walk.hpp"

namespace onnxdet::inline v1::detail {

namespace layouts {

inline constexpr std::uint64_t smallest_external = 1024;
/// From here on a tensor is worth mapping into memory, and too long to be a list of sizes.
inline constexpr std::uint64_t large = std::uint64_t{1} << 20U;
inline constexpr std::uint64_t page_alignment = 4096;
inline constexpr std::uint64_t windows_mapping_alignment = 65536;
inline constexpr std::uint64_t largest_file = std::uint64_t{1} << 62U;

}  // namespace layouts

ONNXDET_API DataLayout::DataLayout(const ModelData& model, std::string location) : location_(std::move(location)) {
  const auto collect = [&](GraphId root) {
    for (const GraphId graph : graphs_under(model, root)) {
      for (const NodeId node : model.graphs[graph].nodes) {
        const std::string_view op = model.operator_of(node).name;
        const std::span<const ValueId> inputs = model.inputs_of(node);
        if ((op == "Split" || op == "SplitToSequence") && inputs.size() > 1) split_sizes_.push_back(inputs[1]);
      }
    }
  };
  collect(model.main);
  for (const FunctionData& function : model.functions) collect(function.body);
  std::sort(split_sizes_.begin(), split_sizes_.end());
}

ONNXDET_API bool DataLayout::is_external(const Tensor& tensor, ValueId value) const {
  const DataType dtype = tensor.dtype();
  if (value == ValueId::none || dtype == DataType::String || holds_varints(tensor)) return false;
  if (tensor.byte_count() < layouts::smallest_external) return false;
  // Shape inference refuses to read external data. What it reads can come through any chain of nodes and calls, but is
  // always a list of integers, and only the sizes of a split are not bounded by a rank.
  const bool is_list = (dtype == DataType::Int64 || dtype == DataType::Int32) && tensor.shape().rank() == 1;
  if (!is_list) return true;
  return tensor.byte_count() >= layouts::large && !std::binary_search(split_sizes_.begin(), split_sizes_.end(), value);
}

ONNXDET_API std::uint64_t DataLayout::place(const Tensor& tensor) {
  const std::uint64_t alignment =
      tensor.byte_count() >= layouts::large ? layouts::windows_mapping_alignment : layouts::page_alignment;
  const std::uint64_t offset = (size() + alignment - 1) / alignment * alignment;
  entries_.push_back({&tensor, offset});
  if (size() > layouts::largest_file) {
    fail(ErrorCode::LimitExceeded, {"the model's tensors hold more than ", layouts::largest_file, " bytes"});
  }
  return offset;
}

}  // namespace onnxdet::inline v1::detail
