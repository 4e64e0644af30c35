#pragma once

#include <algorithm>
#include <bit>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/precision/float_bits.hpp"
#include "onnxdet/precision/levels.hpp"

namespace onnxdet::inline v1::detail {
namespace levels {

/// Finds the scale of each element of a weight, which it sees as [outer, length, inner].
class Layout {
 public:
  Layout(const Shape& shape, Sharing sharing)
      : length_(static_cast<std::uint64_t>(shape[sharing.axis].size())),
        inner_(static_cast<std::uint64_t>(
            Shape(std::span(shape.dims()).subspan(sharing.axis + 1)).element_count().size())),
        block_(static_cast<std::uint64_t>(sharing.block)) {
    std::vector<Dim> sizes = shape.dims();
    if (block_ > 0) sizes[sharing.axis] = blocks();
    scale_shape = block_ > 0 ? Shape(sizes) : Shape{length_};
  }

  Shape scale_shape = Shape::unranked();

  /// Calls `visit(done, count, scale, step)` for runs of elements. The scales of a run are `step` apart, which is 0
  /// or 1.
  template <class Visit>
  void for_each_run(std::uint64_t first, std::size_t count, Visit visit) const {
    for (std::size_t done = 0; done < count;) {
      const std::uint64_t within = (first + done) % inner_;
      const std::uint64_t line = (first + done) / inner_;
      const std::uint64_t index = line % length_;
      const std::uint64_t scale = block_ > 0 ? (line / length_ * blocks() + index / block_) * inner_ + within : index;
      const std::uint64_t rest = inner_ > 1   ? inner_ - within
                                 : block_ > 0 ? std::min(block_ - index % block_, length_ - index)
                                              : length_ - index;
      const auto run = static_cast<std::size_t>(std::min<std::uint64_t>(rest, count - done));
      visit(done, run, static_cast<std::size_t>(scale), std::size_t{(block_ > 0) == (inner_ > 1)});
      done += run;
    }
  }

 private:
  std::uint64_t blocks() const { return (length_ + block_ - 1) / block_; }

  std::uint64_t length_;
  std::uint64_t inner_;
  std::uint64_t block_;
};

/// The bits of the element of the largest magnitude for each scale, and of two such, the negative one.
inline std::vector<std::uint32_t> peaks_of(const Tensor& weight, const Layout& layout) {
  // With its sign last, a larger pattern is a larger magnitude.
  std::vector<std::uint32_t> peaks(
      size_in_memory(static_cast<std::uint64_t>(layout.scale_shape.element_count().size())));
  std::uint64_t first = 0;
  lazy_floats(weight).read([&](std::string_view piece) {
    layout.for_each_run(first, piece.size() / sizeof(float),
                        [&](std::size_t done, std::size_t count, std::size_t scale, std::size_t step) {
                          const char* bytes = piece.data() + done * sizeof(float);
                          std::uint32_t* peak = &peaks[scale];
                          for (std::size_t i = 0; i < count; ++i, peak += step)
                            *peak = std::max(*peak, std::rotl(float_bits_at(bytes + i * sizeof(float)), 1));
                        });
    first += piece.size() / sizeof(float);
  });
  for (std::uint32_t& peak : peaks) peak = std::rotr(peak, 1);
  return peaks;
}

/// Divides floats by one scale, which is a normal float, by way of its reciprocal.
class Divisor {
 public:
  explicit Divisor(std::uint32_t bits)
      : bits_(bits),
        reciprocal_(
            static_cast<std::uint32_t>(((std::uint64_t{1} << reciprocal_bits) - 1) / significand_of(bits) + 1)) {}

  int nearest_level(std::uint32_t bits) const {
    const std::uint64_t significand = significand_of(bits);
    // Past these bounds the quotient is 0, or beyond every level.
    const int shift = std::clamp(reciprocal_bits + exponent_of(bits_) - exponent_of(bits), 40, 60);
    const std::uint64_t raised = significand * reciprocal_ + (std::uint64_t{1} << (shift - 1));
    auto level = static_cast<int>(raised >> shift);
    // The reciprocal was rounded up, so only a quotient this near to a half can be on the wrong side of it.
    if ((raised & ((std::uint64_t{1} << shift) - 1)) < significand) [[unlikely]]
      level = exact_level(bits);
    const int sign = -static_cast<int>((bits ^ bits_) >> 31U);
    return (level ^ sign) - sign;
  }

 private:
  static constexpr int reciprocal_bits = 54;

  static int exponent_of(std::uint32_t bits) { return std::max(static_cast<int>((bits >> 23U) & 0xFFU), 1); }
  static std::uint64_t significand_of(std::uint32_t bits) {
    return (bits & 0x7FFFFFU) | ((bits & float_infinity) != 0 ? 0x800000U : 0);
  }

  int exact_level(std::uint32_t bits) const {
    const Real quotient = Real(decode(DataType::Float, bits)) / Real(decode(DataType::Float, bits_));
    return static_cast<int>(round(std::min(abs(quotient), Real(1000))).bits_as(DataType::Int32));
  }

  std::uint32_t bits_;
  std::uint32_t reciprocal_;
};

/// An `ElementReader` of the levels.
class Reader {
 public:
  Reader(const Tensor& weight, const Tensor& scales, Sharing sharing, DataType dtype)
      : layout_(weight.shape(), sharing),
        source_(open_reader(lazy_floats(weight))),
        bits_(bit_width(dtype)),
        zero_(facts_of(dtype).family == Family::Unsigned ? 1 << (bits_ - 1) : 0) {
    divisors_.reserve(static_cast<std::size_t>(scales.element_count()));
    lazy_floats(scales).read([&](std::string_view piece) {
      for (std::size_t i = 0; i < piece.size(); i += sizeof(float)) divisors_.emplace_back(float_bits_at(&piece[i]));
    });
  }

  void operator()(std::uint64_t first, std::size_t count, char* out) {
    for (std::size_t done = 0; done < count; done += piece_elements(DataType::Float)) {
      const std::size_t in_piece = std::min(count - done, piece_elements(DataType::Float));
      floats_.resize(in_piece * sizeof(float));
      source_(first + done, in_piece, floats_.data());
      if (bits_ == 8) {
        round_piece(first + done, in_piece, out + done);
        continue;
      }
      unpacked_.assign(in_piece + 1, 0);
      round_piece(first + done, in_piece, unpacked_.data());
      const char* pair = unpacked_.data();
      for (std::size_t i = 0; i < in_piece; i += 2)
        out[(done + i) / 2] = static_cast<char>((pair[i] & 0xF) | (pair[i + 1] & 0xF) << 4);
    }
  }

 private:
  void round_piece(std::uint64_t first, std::size_t count, char* out) const {
    const int highest = (1 << (bits_ - 1)) - 1;
    const int lowest = bits_ == 8 ? -highest : -highest - 1;
    const int zero = zero_;
    const char* floats = floats_.data();
    layout_.for_each_run(first, count, [&](std::size_t done, std::size_t run, std::size_t scale, std::size_t step) {
      const Divisor* divisor = &divisors_[scale];
      for (std::size_t i = done; i < done + run; ++i, divisor += step)
        out[i] = static_cast<char>(
            std::clamp(divisor->nearest_level(float_bits_at(floats + i * sizeof(float))), lowest, highest) + zero);
    });
  }

  Layout layout_;
  ElementReader source_;
  int bits_;
  int zero_;
  std::vector<Divisor> divisors_;
  std::string floats_;
  std::string unpacked_;
};

}  // namespace levels

ONNXDET_API std::optional<Tensor> scales_for(const Tensor& weight, Sharing sharing, int bits,
                                             std::span<const Real> least) {
  const levels::Layout layout(weight.shape(), sharing);
  const DataType dtype = weight.dtype();
  // The least float16, or the least normal float, since a runtime may take a smaller one for 0.
  const Number smallest = decode(dtype, dtype == DataType::Float ? 0x800000 : 1);
  std::vector<std::uint64_t> scales;
  for (const std::uint32_t peak : levels::peaks_of(weight, layout)) {
    if ((peak & float_infinity) == float_infinity) return std::nullopt;
    Number scale = decode(DataType::Float, peak);
    scale.negative = bits == 4 && !scale.negative;
    if (bits == 4) scale.exponent -= 3;
    if (bits == 8) scale = quotient_of(scale, {.significand = 127});
    if (!least.empty()) scale = std::max(Real(scale), least[scales.size()]).number();
    const std::uint64_t rounded = encode(scale, dtype).bits;
    const bool is_too_small = (rounded & (dtype == DataType::Float ? float_infinity : 0x7FFFU)) == 0;
    scales.push_back(is_too_small ? encode(smallest, dtype).bits : rounded);
  }
  return tensor_from_bits(dtype, layout.scale_shape, scales);
}

ONNXDET_API Tensor levels_of(const Tensor& weight, const Tensor& scales, Sharing sharing, DataType dtype) {
  return TensorData::lazy(
      {dtype, weight.shape()}, [=] { return levels::Reader(weight, scales, sharing, dtype); }, source_files_of(weight));
}

}  // namespace onnxdet::inline v1::detail
