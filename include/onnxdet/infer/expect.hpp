// Checks for operators whose inputs have a fixed layout, and whose attributes are lists that must fit each other.
//
// The rules that use them run once for each distinct node. So they are marked cold, which makes them quicker to
// compile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "onnxdet/infer/common.hpp"

namespace onnxdet::inline v1::detail {

/// The input must have the shape `expected`, in which an unknown dimension admits any. Gives what the two say together.
ONNXDET_COLD ONNXDET_API Shape expect_shape(const InferenceContext& node, std::size_t input, const Shape& expected);
/// For a vector that onnxruntime reads without a look at its rank: its elements under another shape draw only an
/// objection. Gives its length.
ONNXDET_COLD ONNXDET_API Dim expect_flat(const InferenceContext& node, std::size_t input, const Dim& length);
/// Whether the input is ranked. If it is, its rank must lie in `[least, most]`.
ONNXDET_COLD ONNXDET_API bool expect_rank_in(const InferenceContext& node, std::size_t input, std::size_t least,
                                             std::size_t most = SIZE_MAX);
/// An error unless `given` is `expected`, or may be. `what` names the size.
ONNXDET_COLD ONNXDET_API void expect_size(const Dim& given, const Dim& expected, std::string_view what);
/// `whole / parts`, which must leave no remainder.
ONNXDET_COLD ONNXDET_API Dim divide_evenly(const Dim& whole, const Dim& parts, std::string_view what);
/// What can be said of a tensor that has one of two shapes.
ONNXDET_COLD ONNXDET_API Shape either_shape(const Shape& a, const Shape& b);

/// The value of a scalar integer input, which must be at least `least`. Unknown if it is absent or was not followed.
ONNXDET_COLD ONNXDET_API Dim scalar_size(const InferenceContext& node, std::size_t input, std::int64_t least);
/// The input's `count` elements as sizes, unknown where they were not followed.
ONNXDET_COLD ONNXDET_API Shape expect_sizes(const InferenceContext& node, std::size_t input, std::size_t count);

/// An int attribute, or its default, which must lie in `[least, most]`.
ONNXDET_COLD ONNXDET_API std::int64_t bounded_attribute(const InferenceContext& node, std::string_view name,
                                                        std::int64_t least, std::int64_t most = INT64_MAX);
/// A flag that onnxruntime takes as set only if it is 1, though others take any number but 0. Another number draws an
/// objection.
ONNXDET_COLD ONNXDET_API bool flag_attribute(const InferenceContext& node, std::string_view name);
/// A list of `count` ints that are each at least `least`, which is also what an absent list is filled with.
ONNXDET_COLD ONNXDET_API std::vector<std::int64_t> per_axis_attribute(const InferenceContext& node,
                                                                      std::string_view name, std::size_t count,
                                                                      std::int64_t least);
/// The number of items in a list or tensor attribute; 0 if the node does not have it.
ONNXDET_COLD ONNXDET_API std::size_t list_length(const InferenceContext& node, std::string_view name);
/// An error unless the list `name` is as long as the list `other`.
ONNXDET_COLD ONNXDET_API void expect_same_length(const InferenceContext& node, std::string_view name,
                                                 std::string_view other);
/// The name of the one list among `names` that the node fills. To fill several, or to have none, is an error.
ONNXDET_COLD ONNXDET_API std::string_view one_list_of(const InferenceContext& node,
                                                      std::initializer_list<std::string_view> names);
/// The element type of a list or tensor attribute that the node has.
ONNXDET_COLD ONNXDET_API DataType list_dtype(const InferenceContext& node, std::string_view name);
/// For each item of a list or tensor attribute, the position of the first item that equals it.
ONNXDET_COLD ONNXDET_API std::vector<std::size_t> first_occurrences(const Attribute& list);

/// For the corners in which onnxruntime computes one size and onnx's checker infers another. Either number would be
/// false or refused, so neither is claimed; the checker has no opinion on an expression.
inline Dim undisputed(const Dim& computed, const Dim& checked) {
  return computed.is_static() && computed != checked ? Dim::unknown() : computed;
}

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/expect.ipp"
#endif
