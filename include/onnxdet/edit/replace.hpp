// Carries out all replacements of values at once, so that their order cannot matter.
//
// Which readers a replacement needs, and so leaves on the old value, is settled for all of them before any is made.
#pragma once

#include <span>
#include <vector>

#include "onnxdet/edit/reinference.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/model/state.hpp"

namespace onnxdet::inline v1::detail {

class Replacer {
 public:
  /// The editor has the source's nodes as they were, and the `new_nodes`, which are sorted.
  ONNXDET_API Replacer(ModelEditor& editor, const ModelState& source, std::span<const NodeId> new_nodes);

  /// `may_take_name` is for a replacement that is new, and whose name the user did not choose.
  ONNXDET_API void add(ValueId value, ValueId replacement, bool may_take_name, SourceLocation location);
  /// Once all are added, and before any node is rewired.
  ONNXDET_API void plan();
  /// Returns the values that may have lost their last reader.
  ONNXDET_API std::vector<ValueId> carry_out(Reinference& reinference);
  /// Once those are erased: an input of the model that was replaced and has no reader left gives up its place and name.
  ONNXDET_API void retire_inputs();

 private:
  struct Plan {
    ValueId value;
    ValueId replacement;
    bool may_take_name;
    SourceLocation location;
    std::vector<Use> kept{};  ///< The readers that stay with the old definition.
  };

  ONNXDET_API std::uint32_t rank_of(ValueId value) const;
  ONNXDET_API void follow_chains();
  ONNXDET_API void find_kept(Plan& plan, std::uint32_t search);
  ONNXDET_API void carry_out(const Plan& plan, Reinference& reinference, std::vector<ValueId>& leftovers);

  ModelEditor& editor_;
  const ModelData& model_;
  const ModelState& source_;
  std::vector<Plan> plans_;
  /// As in `FlowIndex`. A new node has the highest rank of what it reads, so a node can depend on a value only if its
  /// rank is no lower.
  Table<NodeId, std::uint32_t> ranks_;
  Table<NodeId, std::uint32_t> last_search_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/replace.ipp"
#endif
