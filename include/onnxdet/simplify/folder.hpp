// Replaces a node by constants, if that does not make the file notably larger.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "onnxdet/simplify/evaluate.hpp"
#include "onnxdet/simplify/rewriter.hpp"

namespace onnxdet::inline v1::detail {

/// What one rewrite may add to the constants of a file.
inline constexpr std::uint64_t most_added_bytes = 1024;

class Folder {
 public:
  explicit Folder(Rewriter& rewriter) : rewriter_(rewriter) {}

  /// A Constant node becomes an initializer.
  ONNXDET_API bool make_initializer(const Operation& node);
  /// For a node whose inputs are all constants.
  ONNXDET_API bool fold(const Operation& node);
  /// For a node whose result inference knows, as it does the fixed sizes of a tensor.
  ONNXDET_API bool take_known(const Operation& node);
  /// Runtimes take a list of one for a scalar of Range. onnx's checker does too, but only until it is a constant.
  ONNXDET_API bool mend_range(NodeId node);

 private:
  ONNXDET_API std::uint64_t freed_bytes(const Operation& node, std::span<const std::optional<Tensor>> inputs) const;
  ONNXDET_API bool may_amplify_rounding(ValueId value) const;
  ONNXDET_API bool substitute(const Operation& node, std::span<const Tensor> results);

  Rewriter& rewriter_;
  HashMap<ValueId, std::size_t> steps_;  ///< How many folds it takes to read a folded value.
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/folder.ipp"
#endif
