// Finds an earlier node that computes the same, or an earlier constant that holds the same.
//
// Both tables keep one entry for each key. An entry that has been erased since, or lies in a subgraph that the sweep
// has left, gives way to the newcomer.
#pragma once

#include <cstddef>
#include <optional>

#include "onnxdet/simplify/rewriter.hpp"

namespace onnxdet::inline v1::detail {

class Duplicates {
 public:
  explicit Duplicates(Rewriter& rewriter) : rewriter_(rewriter) {}

  /// Each of these either merges its argument into an earlier one and returns true, or remembers it.
  ONNXDET_API bool merge_node(const Operation& node);
  ONNXDET_API bool merge_constant(ValueId value);

 private:
  ONNXDET_API Digest key_of(const Operation& node) const;
  ONNXDET_API std::optional<ValueId> find_or_enter(ValueId value, const Tensor& tensor, int depth);

  Rewriter& rewriter_;
  HashMap<Digest, NodeId> nodes_;
  HashMap<Digest, ValueId> constants_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/duplicates.ipp"
#endif
