// The checks and shape arithmetic that many rules share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/infer/context.hpp"

namespace onnxdet::inline v1::detail {

/// The one rule for axes: `axis` must lie in `[-rank, rank-1]`, and comes back counted from the front.
ONNXDET_API std::size_t resolve_axis(std::int64_t axis, std::size_t rank, std::string_view what = "axis");
/// The same for several, in their order. A repeat is an error.
ONNXDET_API std::vector<std::size_t> resolve_axes(std::span<const std::int64_t> axes, std::size_t rank,
                                                  std::string_view what = "axes");

enum class ScalarForm : std::uint8_t {
  Strict,          ///< The specification wants rank 0. `[1]` draws an objection, anything else an error.
  AlsoOneElement,  ///< `[]` and `[1]` are both right.
};

/// The one rule for scalars. An absent or unranked input passes.
ONNXDET_COLD ONNXDET_API void require_scalar(const InferenceContext& node, std::size_t input,
                                             ScalarForm form = ScalarForm::Strict);

/// The input's shape, which must have this rank. Unknown dimensions stand in if it is unranked or absent.
ONNXDET_COLD ONNXDET_API Shape require_rank(const InferenceContext& node, std::size_t input, std::size_t rank);

/// Two dimensions that must be equal at run time: the better known of them. An error, which names `what`, if they are
/// certain to differ.
ONNXDET_API Dim unify(const Dim& a, const Dim& b, std::string_view what);

/// Numpy's broadcast.
ONNXDET_API Shape broadcast(const Shape& a, const Shape& b);
/// An error unless the input, if present, can broadcast to `target` without changing it.
ONNXDET_API void require_broadcast_to(const InferenceContext& node, std::size_t input, const Shape& target);

/// The shape of numpy's `matmul`.
ONNXDET_API Shape matmul_shape(const Shape& a, const Shape& b);

/// A string attribute, or its default, which must be one of `allowed`.
ONNXDET_COLD ONNXDET_API std::string_view enum_attribute(const InferenceContext& node, std::string_view name,
                                                         std::initializer_list<std::string_view> allowed);
/// An int attribute that names an element type: the node's, else its default. Nothing if that is 0 or there is none.
ONNXDET_COLD ONNXDET_API std::optional<DataType> dtype_attribute(const InferenceContext& node, std::string_view name);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/common.ipp"
#endif
