// What the adapters of several families share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/lower/rewrite.hpp"

namespace onnxdet::inline v1::detail {

/// `axes` without negative ones. They count in the rank of `value` plus `added`, which only a negative one needs.
ONNXDET_API Integers from_front(const Rewrite& node, Integers axes, ValueId value, std::size_t added = 0);
/// The same for an int or a list of ints, if the node has that attribute. Before opset 11 no axis is negative.
ONNXDET_API void count_from_front(Rewrite& node, std::string_view attribute, ValueId value, std::size_t added = 0);

/// A vector of `size` elements that has those of `given` at `places`, and those of `rest` elsewhere.
ONNXDET_API ValueId spread(Rewrite& node, ValueId given, std::span<const std::size_t> places, ValueId rest,
                           std::size_t size);

/// The places of `axes` in a list of `rank` starts and then `rank` ends.
ONNXDET_API std::vector<std::size_t> starts_and_ends(std::span<const std::size_t> axes, std::size_t rank);

/// A number, or an int64 scalar that holds one when the model runs.
struct Extent {
  Extent(std::int64_t given) : number(given) {}
  Extent(ValueId given) : value(given) {}

  std::int64_t number = 0;
  ValueId value = ValueId::none;
};

/// "Add", "Sub", "Mul" or "Div" of two extents, as an int64 scalar: a literal if both are constants.
ONNXDET_API ValueId compute(Rewrite& node, std::string_view operation, std::initializer_list<Extent> pair);
/// An int64 vector: a literal if all are constants.
ONNXDET_API ValueId list_of(Rewrite& node, std::initializer_list<Extent> extents);
/// The int64 vector 0, 1 ... `count - 1`.
ONNXDET_API ValueId count_to(Rewrite& node, ValueId count);

/// A scalar that no compiler flag can make finite. Under -ffast-math, Clang warns of any function named `infinity`.
ONNXDET_API Tensor infinite_float(bool negative);
/// The type in which a formula on `dtype` is worked out: double for double, and otherwise float.
inline DataType working_type(DataType dtype) { return dtype == DataType::Double ? dtype : DataType::Float; }

/// The element type that an int attribute names.
ONNXDET_API DataType dtype_named(const Rewrite& node, std::string_view attribute);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/common.ipp"
#endif
