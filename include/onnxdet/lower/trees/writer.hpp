// Writes trees as the one node that the emitter's ai.onnx.ml has for them: TreeEnsembleRegressor, or from version 5
// TreeEnsemble. Trees are taken one at a time, so that a million nodes are never held twice.
//
// The node only gathers the leaves. Runtimes disagree on its transforms and on TreeEnsembleClassifier's labels, so
// ordinary nodes make those: see results.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/lower/emitter.hpp"
#include "onnxdet/lower/trees/depth.hpp"
#include "onnxdet/lower/trees/leaf_table.hpp"
#include "onnxdet/lower/trees/settle.hpp"

namespace onnxdet::inline v1::detail::trees {

inline constexpr std::string_view ml_domain = "ai.onnx.ml";

class EnsembleWriter {
 public:
  /// `rows` is a matrix of floats or doubles. Room is made for `nodes`, and `budget` is that of `SettleOptions`.
  ONNXDET_API EnsembleWriter(Emitter& emitter, ValueId rows, Scoring scoring, std::size_t nodes,
                             std::size_t budget = SIZE_MAX);

  ONNXDET_API void add(const Pool& source, Root root);
  /// The scores, as `dtype`. There must be a tree by now.
  ONNXDET_API ValueId finish(DataType dtype) &&;

 private:
  using Integers = std::vector<std::int64_t>;

  /// Floats or doubles, which become an attribute without a copy.
  class Reals {
   public:
    ONNXDET_API void add(Bits number, DataType dtype);
    ONNXDET_API Tensor take_tensor(DataType dtype);
    /// In the form that TreeEnsembleRegressor has for the type.
    ONNXDET_API Attribute take_list(std::string_view name, DataType dtype);

   private:
    std::vector<float> floats_;
    std::vector<double> doubles_;
  };

  ONNXDET_API Vote vote_of(const Pool& tree, const Node& leaf, std::uint32_t index) const;
  ONNXDET_API std::optional<LeafTable> tabulate_weights(std::int64_t divisor);
  ONNXDET_API void add_split(const Node& node, Bits threshold, bool is_first);
  ONNXDET_API void add_by_id(const Pool& tree, std::uint32_t copy);
  ONNXDET_API void add_by_position(const Pool& tree, std::uint32_t copy);
  ONNXDET_API void add_members(std::span<const Bits> members);
  ONNXDET_API void add_set_columns();
  ONNXDET_API void shield_large_sets();
  ONNXDET_API std::vector<Attribute> take_by_id(Aggregate aggregate);
  ONNXDET_API std::vector<Attribute> take_by_position(Aggregate aggregate);

  Emitter& emitter_;
  ValueId rows_;
  Scoring scoring_;
  bool by_position_;  ///< Whether the node is a TreeEnsemble.
  SettleOptions form_;
  Settler settler_;
  SetColumns set_columns_;
  std::int64_t tree_count_ = 0;
  Integers places_;  ///< Of the nodes of the tree at hand, in the lists.

  Integers features_, missing_, if_true_, if_false_, targets_;
  Reals thresholds_, weights_;
  // TreeEnsembleRegressor alone has these,
  Integers tree_ids_, node_ids_, voting_trees_, voting_nodes_;
  std::vector<std::string> mode_names_;
  // and TreeEnsemble these.
  Integers roots_, true_is_leaf_, false_is_leaf_;
  std::vector<std::uint8_t> modes_;
  Reals members_;
  FlatArray<std::size_t> large_sets_;  ///< The splits whose set is not `is_small_set`.
};

}  // namespace onnxdet::inline v1::detail::trees

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/trees/writer.ipp"
#endif
