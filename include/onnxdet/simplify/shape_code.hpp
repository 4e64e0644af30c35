// Rebuilds shape code from its meaning.
//
// Inference says what each element of a small int64 tensor is, as an expression over sizes. The sweep notes where each
// list of sizes was first computed, and which tensor first had each size. From those a recipe is drawn up for a node's
// result, and it replaces the node if it takes fewer nodes than would go with it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/simplify/rewriter.hpp"

namespace onnxdet::inline v1::detail {

class ShapeCode {
 public:
  explicit ShapeCode(Rewriter& rewriter) : rewriter_(rewriter) {}

  /// Later nodes may read this value.
  ONNXDET_API void note(ValueId value);
  ONNXDET_API bool rebuild(const Operation& node);

 private:
  /// A value that exists, or a constant, or an operator on other recipes.
  struct Recipe {
    ValueId value = ValueId::none;
    std::optional<Tensor> constant{};
    std::string_view op{};
    std::vector<Recipe> inputs{};
    std::vector<Attribute> attributes{};
  };

  using Places = HashMap<std::string, ValueId>;
  using Sizes = std::span<const Dim>;

  ONNXDET_API std::optional<Elements> sizes_in(ValueId value) const;
  ONNXDET_API bool may_gain_reader(ValueId value) const;
  ONNXDET_API void enter(Places& places, std::string_view key, ValueId value) const;
  ONNXDET_API std::optional<ValueId> find(const Places& places, std::string_view key) const;

  ONNXDET_API std::optional<Recipe> recipe_for(Sizes sizes, bool is_scalar) const;
  ONNXDET_API std::optional<Recipe> read_off_tensor(Sizes sizes, bool is_scalar) const;
  ONNXDET_API std::optional<Recipe> picked_from_list(Sizes sizes, bool is_scalar) const;
  ONNXDET_API std::optional<Recipe> computed(const Dim& size, bool is_scalar) const;
  ONNXDET_API std::optional<Recipe> joined(Sizes sizes) const;

  ONNXDET_API static std::size_t cost_of(const Recipe& recipe, std::vector<ValueId>* read = nullptr);
  ONNXDET_API std::size_t freed_nodes(const Operation& node, std::span<const ValueId> still_read) const;
  ONNXDET_API std::vector<ValueId> emit_inputs(const Recipe& recipe, ValueId origin);

  Rewriter& rewriter_;
  Places values_;    ///< By all their elements.
  Places elements_;  ///< Lists, by each of their elements.
  Places axes_;      ///< Tensors, by each of their sizes.
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/simplify/shape_code.ipp"
#endif
