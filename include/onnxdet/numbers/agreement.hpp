// Whether two tensors hold the same numbers, within tolerances.
//
// This computes with floats. The results reach messages, never a model.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnxdet/numbers/datum.hpp"

namespace onnxdet::inline v1 {

/// Two floats agree if `|a - b| <= absolute + relative * max(|a|, |b|)`, or both are NaN, or both the same infinity.
/// Two integers agree if they are equal, or at most `absolute` apart where that is given.
struct Tolerances {
  // One that is not given is that of `default_tolerances`, and `absolute` is then scaled to the size of the numbers.
  std::optional<double> absolute{};
  std::optional<double> relative{};
};

/// What rounding in another order usually stays within, for numbers of about 1. Both are 0 for what is not floating.
ONNXDET_API Tolerances default_tolerances(DataType dtype);

/// True if the two agree. It prints as its message, so `CHECK(compare_tensors(a, b))` tells what is wrong.
struct TensorComparison {
  bool agrees = true;
  std::string message{};  ///< All of it in one line that is safe to print.
  /// The rest is 0 or empty if the kinds, types or shapes cannot be compared.
  std::uint64_t elements = 0;
  std::uint64_t differing_elements = 0;
  double largest_difference = 0;  ///< Among all elements. Infinite where only one is finite, or strings differ.
  double largest_magnitude = 0;   ///< Among the finite elements of both.
  /// The element that is furthest past its tolerance: its index, after its position in any sequence.
  std::vector<std::int64_t> worst_index{};

  explicit operator bool() const { return agrees; }
};

inline void append_text(std::string& out, const TensorComparison& agreement) { out += agreement.message; }

/// The shapes must be equal. Any two floating types can be compared, at the tolerances of the coarser one, and so can
/// any two integer types. Sequences and maps are compared element by element.
ONNXDET_API TensorComparison compare_tensors(const Datum& actual, const Datum& expected,
                                             const Tolerances& tolerances = {});

namespace detail {

struct NonFiniteCounts {
  std::uint64_t nans = 0;
  std::uint64_t infinities = 0;
  std::uint64_t others = 0;  ///< Finite numbers and strings.
};

ONNXDET_API NonFiniteCounts count_non_finite(const Datum& datum);

struct VectorError {
  double relative;
  double cosine;
};

/// Of two tensors as wholes. Nothing unless they are floating, of one shape, and not empty.
ONNXDET_API std::optional<VectorError> vector_error(const Datum& actual, const Datum& expected);

}  // namespace detail
}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/numbers/agreement.ipp"
#endif
