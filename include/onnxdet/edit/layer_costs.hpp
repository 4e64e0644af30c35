// How many parameters each layer of a model has, and how much it computes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onnxdet/transform/inference.hpp"

namespace onnxdet::inline v1 {

/// One node that has parameters or multiplies matrices.
struct LayerCost {
  std::string name;  ///< The node's, or else that of its first output.
  std::string op;
  std::uint64_t parameters = 0;  ///< A weight that several layers read counts for the first.
  Dim multiply_adds = 0;         ///< In one run of the node: a number, a formula in the model's symbols, or unknown.
};

inline void append_text(std::string& out, const LayerCost& cost) {
  out += detail::text({detail::quote(cost.name), " (", escape_text(cost.op), "): ", cost.parameters, " parameters, ",
                       cost.multiply_adds, " multiply-adds"});
}

/// In the order of the nodes, with the functions inlined. It reads no large weight.
ONNXDET_API std::vector<LayerCost> layer_costs(const Model& model, const InferenceOptions& options = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/layer_costs.ipp"
#endif
