// Remembers what a node's check and rule gave, for the next node that is just like it.
//
// Networks repeat their layers, and a rule is a pure function. Unless it read an input's data, its result holds for
// every node with the same operator, attributes and input types, so such a node costs one lookup.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

class InferenceCache {
 public:
  struct Question {
    OperatorId op;
    std::span<const ValueId> inputs;
    std::span<const ValueId> outputs;  ///< Only their number and their holes matter.
    std::span<const Attribute> attributes;
  };

  /// Nothing for a node with attributes that are too large to be worth comparing.
  ONNXDET_API static std::optional<std::uint64_t> hash(const ModelData& model, const Question& question);

  /// The inferred type of each output, or null.
  ONNXDET_API const TypeId* find(const ModelData& model, const Question& question, std::uint64_t hash) const;
  /// `node` is the recorded node that asked the question.
  ONNXDET_API void insert(NodeId node, const FlatArray<TypeId>& output_types, std::uint64_t hash);

 private:
  struct Entry {
    NodeId node;
    std::uint32_t first_type;
  };

  FlatArray<Entry> entries_;
  FlatArray<TypeId> types_;
  HashIndex index_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/record/inference_cache.ipp"
#endif
