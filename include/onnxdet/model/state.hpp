// What a `Model` and its views share: the data, and the indexes that answer questions about it in constant time.
//
// An index is made when it is first asked for, so a model that is only built and saved pays for none.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/share.hpp"
#include "onnxdet/ir/functions.hpp"
#include "onnxdet/ir/uses.hpp"
#include "onnxdet/ir/walk.hpp"

namespace onnxdet::inline v1::detail {

/// A name is filed under its own graph and under each graph around that, where an outer value of that name comes first.
struct NameIndex {
  ONNXDET_API explicit NameIndex(const ModelData& model);

  HashMap<CompoundKey<GraphId, std::string_view>, ValueId> values;
  HashMap<CompoundKey<GraphId, std::string_view>, NodeId> nodes;
};

struct FlowIndex {
  /// A cycle is an error.
  ONNXDET_API explicit FlowIndex(const ModelData& model);

  Table<GraphId, std::vector<NodeId>> sorted_nodes;
  /// Numbers the nodes and values so that each comes after all that it needs, a node after those of its subgraphs. A
  /// weight is numbered where it is first read.
  Table<NodeId, std::uint32_t> node_ranks;
  Table<ValueId, std::uint32_t> value_ranks;
  Table<ValueId, bool> is_output;
  Uses uses;
};

class ModelState {
 public:
  explicit ModelState(ModelData model) : data(std::move(model)) {}

  const NameIndex& names() const { return get(names_); }
  const FlowIndex& flow() const { return get(flow_); }
  const Nesting& nesting() const { return get(nesting_); }
  const FunctionIndex& functions() const { return get(functions_); }

  const ModelData data;

 private:
  template <class Index>
  struct Lazy {
    std::atomic<const Index*> ready{nullptr};
    std::shared_ptr<const Index> owned;
  };

  template <class Index>
  const Index& get(Lazy<Index>& index) const {
    if (const Index* ready = index.ready.load(std::memory_order_acquire)) return *ready;
    const std::lock_guard lock(making_);
    if (!index.owned) index.owned = share<const Index>(data);
    index.ready.store(index.owned.get(), std::memory_order_release);
    return *index.owned;
  }

  mutable std::mutex making_;
  mutable Lazy<NameIndex> names_;
  mutable Lazy<FlowIndex> flow_;
  mutable Lazy<Nesting> nesting_;
  mutable Lazy<FunctionIndex> functions_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/model/state.ipp"
#endif
