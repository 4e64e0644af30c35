// Which of a model's tensors go to its data file, and where in it.
//
// The writer asks about each tensor as it comes to it, so the data is in the order of the model file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

class DataLayout {
 public:
  struct Entry {
    const Tensor* tensor;
    std::uint64_t offset;
  };

  ONNXDET_API DataLayout(const ModelData& model, std::string location);

  /// `value` is the initializer or the Constant node's output that holds `tensor`, or else `none`.
  ONNXDET_API bool is_external(const Tensor& tensor, ValueId value) const;
  /// Appends a tensor of the model, and gives its offset.
  ONNXDET_API std::uint64_t place(const Tensor& tensor);
  void clear() { entries_.clear(); }

  const std::string& location() const { return location_; }
  const FlatArray<Entry>& entries() const { return entries_; }
  std::uint64_t size() const {
    return entries_.empty() ? 0 : entries_.back().offset + entries_.back().tensor->byte_count();
  }

 private:
  std::string location_;
  std::vector<ValueId> split_sizes_;  ///< Sorted.
  FlatArray<Entry> entries_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/io/data_layout.ipp"
#endif
