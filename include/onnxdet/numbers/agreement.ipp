#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "onnxdet/core/number.hpp"
#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/numbers/agreement.hpp"
#include "onnxdet/print/literals.hpp"

namespace onnxdet::inline v1 {
namespace detail::agreements {

// From the bits, because -ffast-math folds std::isnan and std::isfinite away.
inline constexpr std::uint64_t infinity_bits = std::uint64_t{0x7FF} << 52U;
inline bool is_finite(std::uint64_t bits) { return (bits & infinity_bits) != infinity_bits; }
inline bool is_nan(std::uint64_t bits) { return !is_finite(bits) && bits << 12U != 0; }
inline double infinite() { return std::bit_cast<double>(infinity_bits); }

inline bool holds_floats(DataType dtype) { return is_floating(part_type(dtype)); }

inline bool are_comparable(DataType a, DataType b) {
  return a == b || (is_floating(a) && is_floating(b)) || (is_integer(a) && is_integer(b));
}

/// The numbers of a tensor, of which a complex element has two.
class Numbers {
 public:
  explicit Numbers(const Tensor& tensor)
      : dtype_(part_type(tensor.dtype())),
        parts_(dtype_ == tensor.dtype() ? 1 : 2),
        size_(tensor.element_count() * parts_),
        data_(whole_data(tensor, buffer_)) {}
  Numbers(const Numbers&) = delete;
  Numbers& operator=(const Numbers&) = delete;

  std::uint64_t size() const { return size_; }
  std::uint64_t parts() const { return parts_; }
  Number at(std::uint64_t index) const { return decode(dtype_, bits(index)); }
  std::uint64_t double_bits(std::uint64_t index) const {
    if (dtype_ == DataType::Double) return bits(index);
    if (dtype_ != DataType::Float) return encode(at(index), DataType::Double).bits;
    return std::bit_cast<std::uint64_t>(double{std::bit_cast<float>(static_cast<std::uint32_t>(bits(index)))});
  }
  std::string text_at(std::uint64_t index) const {
    std::string out;
    is_floating(dtype_) ? append_float(out, dtype_, bits(index)) : append_integer(out, dtype_, bits(index));
    return out;
  }

 private:
  std::uint64_t bits(std::uint64_t index) const {
    return packed_bits(data_, index, static_cast<unsigned>(bit_width(dtype_)));
  }

  DataType dtype_;
  std::uint64_t parts_;
  std::uint64_t size_;
  std::string buffer_;
  std::string_view data_;
};

/// Exact where it is small, though a double cannot tell two large integers apart.
inline double integer_distance(const Number& a, const Number& b) {
  const std::uint64_t x = a.significand;
  const std::uint64_t y = b.significand;
  if (a.negative != b.negative) return static_cast<double>(x) + static_cast<double>(y);
  return static_cast<double>(std::max(x, y) - std::min(x, y));
}

/// What the default absolute tolerance is a share of. Rounding errors follow the largest numbers that were rounded. So
/// large ones that are equal in both tensors, such as the fill value of a mask, do not hide the others.
inline double scale_of(const Numbers& a, const Numbers& b, double least) {
  double scale = least;
  for (std::uint64_t i = 0; i < a.size(); ++i) {
    const std::uint64_t x = a.double_bits(i);
    const std::uint64_t y = b.double_bits(i);
    if (!is_finite(x) || !is_finite(y)) continue;
    const double magnitude = std::min(std::abs(std::bit_cast<double>(x)), std::abs(std::bit_cast<double>(y)));
    scale = std::max(scale, x == y ? std::min(magnitude, 1.0) : magnitude);
  }
  return scale;
}

inline std::string brief(double number) { return rounded_text(number, 3); }

inline std::string index_text(std::span<const std::int64_t> index) {
  std::string out;
  for (const std::int64_t position : index) out += text({out.empty() ? "[" : ",", position});
  return out + "]";
}

/// Goes through two data side by side, and keeps the counts and the worst element.
class Tally {
 public:
  explicit Tally(const Tolerances& tolerances) : given_(tolerances) {}

  TensorComparison compare(const Datum& actual, const Datum& expected) && {
    add(actual, expected);
    if (!mismatch_.empty()) return {.agrees = false, .message = mismatch_};
    result_.agrees = result_.differing_elements == 0;
    result_.message = result_.agrees ? agreement_text() : difference_text();
    return std::move(result_);
  }

 private:
  void add(const Datum& actual, const Datum& expected) {
    if (actual.kind() != expected.kind()) return note_mismatch(actual, expected);
    if (actual.is_tensor()) return add_tensors(actual.tensor(), expected.tensor());
    if (actual.kind() == Datum::Kind::Map) {
      if (actual.keys() != expected.keys()) return note_mismatch(actual, expected);
      return add_tensors(actual.values(), expected.values());
    }
    if (actual.kind() == Datum::Kind::None) return;
    if (actual.elements().size() != expected.elements().size()) return note_mismatch(actual, expected);
    for (std::size_t i = 0; i < actual.elements().size() && mismatch_.empty(); ++i) {
      path_.push_back(static_cast<std::int64_t>(i));
      add(actual.elements()[i], expected.elements()[i]);
      path_.pop_back();
    }
  }

  void add_tensors(const Tensor& actual, const Tensor& expected) {
    if (actual.shape() != expected.shape() || !are_comparable(actual.dtype(), expected.dtype()))
      return note_mismatch(actual.type(), expected.type());
    result_.elements += actual.element_count();
    actual.dtype() == DataType::String ? add_strings(actual, expected) : add_numbers(actual, expected);
  }

  void add_strings(const Tensor& actual, const Tensor& expected) {
    for (std::size_t i = 0; i < actual.strings().size(); ++i) {
      if (actual.strings()[i] == expected.strings()[i]) continue;
      result_.largest_difference = infinite();
      if (++result_.differing_elements == 1)
        note_worst(actual.shape(), i, quote(actual.strings()[i]), quote(expected.strings()[i]));
    }
  }

  void add_numbers(const Tensor& actual, const Tensor& expected) {
    const Tolerances ours = default_tolerances(actual.dtype());
    const Tolerances theirs = default_tolerances(expected.dtype());
    const bool floats = holds_floats(actual.dtype());
    const bool exact = actual.dtype() == DataType::Bool;
    absolute_ = exact ? 0 : given_.absolute.value_or(std::max(*ours.absolute, *theirs.absolute));
    relative_ = floats ? given_.relative.value_or(std::max(*ours.relative, *theirs.relative)) : 0;

    const Numbers a(actual);
    const Numbers b(expected);
    if (floats && !given_.absolute && actual != expected) {
      // Below its smallest normal number, a type's steps get no finer.
      const bool is_half = actual.dtype() == DataType::Float16 || expected.dtype() == DataType::Float16;
      absolute_ *= scale_of(a, b, is_half ? 0x1p-14 : 0x1p-126);
    }
    std::optional<std::uint64_t> last_counted;
    for (std::uint64_t i = 0; i < a.size(); ++i) {
      const std::uint64_t x = a.double_bits(i);
      const std::uint64_t y = b.double_bits(i);
      double distance = infinite();
      double allowed = 0;
      if (is_finite(x) && is_finite(y)) {
        const double magnitude = std::max(std::abs(std::bit_cast<double>(x)), std::abs(std::bit_cast<double>(y)));
        result_.largest_magnitude = std::max(result_.largest_magnitude, magnitude);
        distance =
            floats ? std::abs(std::bit_cast<double>(x) - std::bit_cast<double>(y)) : integer_distance(a.at(i), b.at(i));
        allowed = absolute_ + relative_ * magnitude;
      } else if (x == y || (is_nan(x) && is_nan(y))) {
        if (is_nan(x)) ++shared_nans_;
        continue;
      }
      result_.largest_difference = std::max(result_.largest_difference, distance);
      if (distance <= allowed) continue;
      const std::uint64_t element = i / a.parts();
      if (std::exchange(last_counted, element) != element) ++result_.differing_elements;
      if (distance - allowed <= worst_excess_) continue;
      worst_excess_ = distance - allowed;
      note_worst(actual.shape(), element, a.text_at(i), b.text_at(i));
    }
  }

  void note_mismatch(Piece actual, Piece expected) {
    mismatch_ =
        text({path_.empty() ? "" : "element " + index_text(path_) + ": ", "got ", actual, ", expected ", expected});
  }

  void note_worst(const Shape& shape, std::uint64_t element, Piece actual, Piece expected) {
    std::vector<std::int64_t>& index = result_.worst_index = path_;
    index.resize(path_.size() + shape.rank());
    for (std::size_t axis = shape.rank(); axis-- > 0;) {
      const auto size = static_cast<std::uint64_t>(shape[axis].size());
      index[path_.size() + axis] = static_cast<std::int64_t>(element % size);
      element /= size;
    }
    worst_ = text({"got ", actual, ", expected ", expected});
  }

  std::string agreement_text() const {
    const std::uint64_t count = result_.elements;
    std::string out = text({count, count == 1 ? " element agrees" : " elements agree"});
    out += result_.largest_difference == 0 ? " exactly" : " within " + brief(result_.largest_difference);
    if (shared_nans_ > 0) out += text({", of which ", shared_nans_, " as NaN"});
    return out;
  }

  std::string difference_text() const {
    const std::uint64_t count = result_.differing_elements;
    std::string out = worst_;
    if (!result_.worst_index.empty()) {
      out = text({count, " of ", result_.elements, count == 1 ? " elements differs" : " elements differ",
                  "; the worst is at ", index_text(result_.worst_index), ": ", worst_});
    }
    if (absolute_ > 0 || relative_ > 0)
      out += text({" (tolerance ", brief(absolute_), ", relative ", brief(relative_), ")"});
    return out;
  }

  Tolerances given_;
  double absolute_ = 0;
  double relative_ = 0;
  std::vector<std::int64_t> path_;  ///< Through sequences, to the tensor at hand.
  TensorComparison result_;
  std::uint64_t shared_nans_ = 0;
  double worst_excess_ = 0;
  std::string worst_;
  std::string mismatch_;
};

}  // namespace detail::agreements

ONNXDET_API Tolerances default_tolerances(DataType dtype) {
  switch (detail::part_type(dtype)) {
    case DataType::Double: return {1e-9, 1e-7};
    case DataType::Float: return {1e-5, 1e-4};
    case DataType::Float16: return {2e-3, 1e-2};
    case DataType::BFloat16: return {2e-2, 5e-2};
    // For the narrower floats, one step of a mantissa of two bits.
    default: return {0.0, is_floating(dtype) ? 0.25 : 0.0};
  }
}

ONNXDET_API TensorComparison compare_tensors(const Datum& actual, const Datum& expected, const Tolerances& tolerances) {
  for (const double tolerance : {tolerances.absolute.value_or(0), tolerances.relative.value_or(0)}) {
    if (!detail::agreements::is_finite(std::bit_cast<std::uint64_t>(tolerance)) || tolerance < 0)
      detail::fail(ErrorCode::InvalidArgument, {"a tolerance must be a finite number, and not negative"});
  }
  return detail::agreements::Tally(tolerances).compare(actual, expected);
}

ONNXDET_API std::optional<detail::VectorError> detail::vector_error(const Datum& actual, const Datum& expected) {
  using namespace agreements;
  const auto has_floats = [](const Datum& datum) {
    return datum.is_tensor() && is_floating(datum.tensor().dtype()) && datum.tensor().element_count() > 0;
  };
  if (!has_floats(actual) || !has_floats(expected) || actual.tensor().shape() != expected.tensor().shape())
    return std::nullopt;
  const Numbers a(actual.tensor());
  const Numbers b(expected.tensor());
  // Sums of squares, and of products.
  double of_actual = 0;
  double of_expected = 0;
  double of_difference = 0;
  double of_both = 0;
  for (std::uint64_t i = 0; i < a.size(); ++i) {
    const std::uint64_t x_bits = a.double_bits(i);
    const std::uint64_t y_bits = b.double_bits(i);
    if (!is_finite(x_bits) || !is_finite(y_bits)) {
      if (x_bits == y_bits || (is_nan(x_bits) && is_nan(y_bits))) continue;
      return VectorError{infinite(), 0};
    }
    const auto x = std::bit_cast<double>(x_bits);
    const auto y = std::bit_cast<double>(y_bits);
    of_actual += x * x;
    of_expected += y * y;
    of_difference += (x - y) * (x - y);
    of_both += x * y;
  }
  if (of_difference == 0) return VectorError{0, 1};
  if (of_expected == 0 || !is_finite(std::bit_cast<std::uint64_t>(of_actual + of_expected)))
    return VectorError{infinite(), 0};
  const double cosine = of_actual == 0 ? 0 : of_both / std::sqrt(of_actual) / std::sqrt(of_expected);
  return VectorError{std::sqrt(of_difference / of_expected), std::clamp(cosine, -1.0, 1.0)};
}

ONNXDET_API detail::NonFiniteCounts detail::count_non_finite(const Datum& datum) {
  if (datum.kind() == Datum::Kind::Map) return count_non_finite(datum.values());
  NonFiniteCounts counts;
  if (datum.kind() == Datum::Kind::Sequence) {
    for (const Datum& element : datum.elements()) {
      const NonFiniteCounts more = count_non_finite(element);
      counts.nans += more.nans;
      counts.infinities += more.infinities;
      counts.others += more.others;
    }
  } else if (datum.is_tensor() && agreements::holds_floats(datum.tensor().dtype())) {
    const agreements::Numbers numbers(datum.tensor());
    for (std::uint64_t i = 0; i < numbers.size(); ++i) {
      const std::uint64_t bits = numbers.double_bits(i);
      ++(agreements::is_finite(bits) ? counts.others : agreements::is_nan(bits) ? counts.nans : counts.infinities);
    }
  } else if (datum.is_tensor()) {
    counts.others = datum.tensor().element_count();
  }
  return counts;
}

}  // namespace onnxdet::inline v1
