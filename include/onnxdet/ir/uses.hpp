// Which nodes read each value, in its own graph or in a subgraph.
//
// The input slots that hold one value form a doubly linked list, so a use comes and goes in constant time however many
// others there are.
#pragma once

#include <cstdint>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// Input `index` of `node`.
struct Use {
  NodeId node;
  std::uint32_t index;
};

class Uses {
 public:
  /// Takes in the values and nodes that `model` has gained since the last call.
  ONNXDET_API void catch_up(const ModelData& model);

  /// These two read the slot, so a use is removed before its slot changes and added after.
  ONNXDET_API void add(const ModelData& model, Use use);
  ONNXDET_API void remove(const ModelData& model, Use use);

  std::uint32_t count(ValueId value) const { return lists_[value].count; }
  /// In an order that follows the ids, and so must not reach a model's bytes.
  ONNXDET_API FlatArray<Use> of(const ModelData& model, ValueId value) const;

 private:
  enum class Slot : std::uint32_t { none = 0xFFFFFFFF };

  struct List {
    Slot first = Slot::none;
    std::uint32_t count = 0;
  };
  struct Link {
    NodeId node = NodeId::none;
    Slot previous = Slot::none;
    Slot next = Slot::none;
  };

  Table<ValueId, List> lists_;
  Table<Slot, Link> links_;
  std::uint32_t node_count_ = 0;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/ir/uses.ipp"
#endif
