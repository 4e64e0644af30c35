// Transposing, slicing and concatenating tensors.
//
// A transpose and a slice are both a walk over the source with a stride for each axis. The walk reads through a
// `Window`, which holds one part of a lazy source at a time. A slice moves through its source in order, so its window
// is small. A transpose jumps about, but only within the axes that it moves, so its window spans those.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/tensor.hpp"
#include "onnxdet/core/tensor_data.hpp"

namespace onnxdet::inline v1 {
namespace detail {
namespace rearranging {

template <std::size_t Width>
void copy_strided(const char* source, std::int64_t stride, char* target, std::size_t count) {
  const auto step = static_cast<std::ptrdiff_t>(stride) * static_cast<std::ptrdiff_t>(Width);
  for (std::size_t i = 0; i < count; ++i) {
    std::memcpy(target + i * Width, source + static_cast<std::ptrdiff_t>(i) * step, Width);
  }
}

/// The elements of a tensor that are in memory at present: all of a resident one, and one span of a lazy one.
class Window {
 public:
  Window(Tensor tensor, std::uint64_t span) : tensor_(std::move(tensor)), span_(span) {
    if (resident_bytes(tensor_) != nullptr) end_ = tensor_.element_count();
  }

  bool holds(std::uint64_t element) const { return element >= begin_ && element < end_; }

  void move_to(std::uint64_t element) {
    if (!reader_) reader_ = open_reader(tensor_);
    const std::uint64_t start = element / span_ * span_;
    begin_ = start / 8 * 8;
    end_ = std::min((start + span_ + 7) / 8 * 8, tensor_.element_count());
    buffer_.resize(size_in_memory(packed_size(tensor_.dtype(), end_ - begin_)));
    reader_(begin_, size_in_memory(end_ - begin_), buffer_.data());
  }

  /// How many elements it holds of those that lie `stride` apart from `element` on.
  std::uint64_t reach(std::uint64_t element, std::int64_t stride) const {
    return 1 + (stride > 0 ? (end_ - 1 - element) / static_cast<std::uint64_t>(stride)
                           : (element - begin_) / static_cast<std::uint64_t>(-stride));
  }

  void copy(std::uint64_t element, std::int64_t stride, char* target, std::size_t to, std::size_t count) const {
    const char* bytes = reader_ ? buffer_.data() : resident_bytes(tensor_);
    copy_elements(tensor_.dtype(), bytes, static_cast<std::size_t>(element - begin_), stride, target, to, count);
  }

 private:
  Tensor tensor_;
  std::uint64_t span_;
  ElementReader reader_;
  std::string buffer_;
  std::uint64_t begin_ = 0;
  std::uint64_t end_ = 0;
};

/// An axis of the result, and how far one step along it moves in the source.
struct Axis {
  std::int64_t size;
  std::int64_t stride;
};

inline std::vector<Axis> axes_of(const Shape& shape) {
  std::vector<Axis> axes(shape.rank());
  std::int64_t stride = 1;
  for (std::size_t i = axes.size(); i-- > 0; stride *= axes[i].size) axes[i] = {shape[i].size(), stride};
  return axes;
}

/// The same walk in as few axes as possible, so that its runs are long.
inline std::vector<Axis> merged(const std::vector<Axis>& axes) {
  std::vector<Axis> fewer;
  for (const Axis& axis : axes) {
    if (axis.size == 1) continue;
    if (!fewer.empty() && fewer.back().stride == axis.size * axis.stride) {
      fewer.back() = {fewer.back().size * axis.size, axis.stride};
    } else {
      fewer.push_back(axis);
    }
  }
  if (fewer.empty()) fewer.push_back({1, 1});
  return fewer;
}

/// An `ElementReader` that walks `axes` from element `origin` of its source.
class StridedReader {
 public:
  StridedReader(Window window, const std::vector<Axis>& axes, std::int64_t origin)
      : window_(std::move(window)), axes_(merged(axes)), origin_(origin) {}

  void operator()(std::uint64_t first, std::size_t count, char* out) {
    const auto row = static_cast<std::uint64_t>(axes_.back().size);
    for (std::size_t done = 0; done < count;) {
      const std::uint64_t from = source_of(first + done);
      if (!window_.holds(from) || runs_.size() == tile) copy_runs(out);
      if (!window_.holds(from)) window_.move_to(from);
      const std::uint64_t possible = std::min(row - (first + done) % row, window_.reach(from, axes_.back().stride));
      runs_.push_back({from, done, static_cast<std::size_t>(std::min<std::uint64_t>(possible, count - done))});
      done += runs_.back().count;
    }
    copy_runs(out);
  }

 private:
  static constexpr std::size_t tile = 64;

  struct Run {
    std::uint64_t from;
    std::size_t to;
    std::size_t count;
  };

  std::uint64_t source_of(std::uint64_t element) const {
    auto rest = static_cast<std::int64_t>(element);
    std::int64_t position = origin_;
    for (std::size_t i = axes_.size(); i-- > 0; rest /= axes_[i].size)
      position += rest % axes_[i].size * axes_[i].stride;
    return static_cast<std::uint64_t>(position);
  }

  /// Strided runs advance side by side, because neighbouring columns of a matrix share their cache lines.
  void copy_runs(char* out) {
    const std::int64_t stride = axes_.back().stride;
    std::size_t longest = 0;
    for (const Run& run : runs_) longest = std::max(longest, run.count);
    const std::size_t step = stride == 1 ? longest : tile;
    for (std::size_t done = 0; done < longest; done += step) {
      const auto skipped = static_cast<std::uint64_t>(static_cast<std::int64_t>(done) * stride);
      for (const Run& run : runs_) {
        if (done >= run.count) continue;
        window_.copy(run.from + skipped, stride, out, run.to + done, std::min(step, run.count - done));
      }
    }
    runs_.clear();
  }

  Window window_;
  std::vector<Axis> axes_;
  std::int64_t origin_;
  FlatArray<Run> runs_;
};

/// An `ElementReader` of parts that are each taken as a matrix of `rows` rows, and put side by side.
class JoiningReader {
 public:
  JoiningReader(std::vector<Tensor> parts, std::uint64_t rows)
      : parts_(std::move(parts)), rows_(rows), windows_(parts_.size()) {
    for (const Tensor& part : parts_) columns_.push_back(columns_.back() + part.element_count() / rows);
  }

  void operator()(std::uint64_t first, std::size_t count, char* out) {
    for (std::size_t done = 0; done < count;) {
      const std::uint64_t row = (first + done) / columns_.back();
      const std::uint64_t column = (first + done) % columns_.back();
      const auto next = std::upper_bound(columns_.begin(), columns_.end(), column);
      const std::uint64_t start = *(next - 1);
      const std::uint64_t from = row * (*next - start) + (column - start);
      Window& window = window_of(static_cast<std::size_t>(next - columns_.begin()) - 1);
      if (!window.holds(from)) window.move_to(from);
      const std::uint64_t possible = std::min(*next - column, window.reach(from, 1));
      const auto run = static_cast<std::size_t>(std::min<std::uint64_t>(possible, count - done));
      window.copy(from, 1, out, done, run);
      done += run;
    }
  }

 private:
  Window& window_of(std::size_t part) {
    // With one row, a part that is left behind is finished, and may be holding much memory.
    if (rows_ == 1 && part != current_) windows_[current_].reset();
    current_ = part;
    const std::size_t sharers = rows_ == 1 ? 1 : std::min<std::size_t>(parts_.size(), 64);
    if (!windows_[part]) windows_[part].emplace(parts_[part], piece_elements(parts_[part].dtype()) / sharers);
    return *windows_[part];
  }

  std::vector<Tensor> parts_;
  std::uint64_t rows_;
  std::vector<std::optional<Window>> windows_;
  std::vector<std::uint64_t> columns_{0};  ///< Where each part starts in a row, and last the row's length.
  std::size_t current_ = 0;
};

/// The result of `open`, which reads `sources`. It is made at once unless one of them is lazy.
inline Tensor made_from(std::span<const Tensor> sources, Type type, LazyData open) {
  SourceFiles files;
  bool is_lazy = false;
  for (const Tensor& source : sources) {
    is_lazy |= resident_bytes(source) == nullptr;
    for (const auto& file : source_files_of(source)) {
      if (files.empty() || files.back() != file) files.push_back(file);
    }
  }
  const Tensor result = TensorData::lazy(std::move(type), std::move(open), std::move(files));
  return is_lazy ? result : TensorData::resident(result);
}

inline Tensor strided(const Tensor& source, const std::vector<Axis>& axes, std::int64_t origin, std::uint64_t span) {
  std::vector<Dim> dims;
  for (const Axis& axis : axes) dims.emplace_back(axis.size);
  return made_from({&source, 1}, {source.dtype(), std::move(dims)},
                   [=] { return StridedReader(Window(source, span), axes, origin); });
}

// Strings have no packed form. Their positions are rearranged instead, and then replaced by the strings.

inline Tensor positions_in(const Tensor& strings, std::size_t first = 0) {
  std::vector<std::uint64_t> positions(strings.strings().size());
  std::iota(positions.begin(), positions.end(), std::uint64_t{first});
  return Tensor::of(std::move(positions), strings.shape());
}

inline Tensor strings_at(const Tensor& positions, std::span<const std::string> strings) {
  std::vector<std::string_view> picked;
  for (const std::uint64_t at : positions.values<std::uint64_t>())
    picked.emplace_back(strings[static_cast<std::size_t>(at)]);
  return Tensor::of(picked, positions.shape());
}

inline std::size_t checked_axis(const Tensor& tensor, std::int64_t axis) {
  const auto rank = static_cast<std::int64_t>(tensor.shape().rank());
  if (axis < -rank || axis >= rank) fail(ErrorCode::ShapeMismatch, {tensor.type(), " has no axis ", axis});
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

inline std::vector<std::size_t> checked_order(const Tensor& tensor, std::span<const std::int64_t> axes) {
  const std::size_t rank = tensor.shape().rank();
  if (!axes.empty() && axes.size() != rank) {
    fail(ErrorCode::ShapeMismatch, {"transposing ", tensor.type(), " takes ", rank, " axes, not ", axes.size()});
  }
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < rank; ++i) {
    const std::size_t axis = axes.empty() ? rank - 1 - i : checked_axis(tensor, axes[i]);
    if (has_item(order, axis)) {
      fail(ErrorCode::ShapeMismatch, {"cannot transpose ", tensor.type(), ": axis ", axis, " is given twice"});
    }
    order.push_back(axis);
  }
  return order;
}

inline Type joined_type(std::span<const Tensor> parts, std::size_t axis) {
  std::vector<Dim> dims = parts[0].shape().dims();
  Dim size = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Tensor& part = parts[i];
    const bool same_dtype = part.dtype() == parts[0].dtype();
    if (part.shape().rank() == dims.size()) dims[axis] = part.shape()[axis];
    if (!same_dtype || part.shape().dims() != dims) {
      fail(same_dtype ? ErrorCode::ShapeMismatch : ErrorCode::TypeMismatch,
           {"cannot concatenate along axis ", axis, ": part 0 is ", parts[0].type(), ", but part ", i, " is ",
            part.type()});
    }
    size = size + dims[axis];
  }
  dims[axis] = size;
  return {parts[0].dtype(), std::move(dims)};
}

}  // namespace rearranging

ONNXDET_API void copy_elements(DataType dtype, const char* source, std::size_t from, std::int64_t stride, char* target,
                               std::size_t to, std::size_t count) {
  const auto bits = static_cast<std::size_t>(bit_width(dtype));
  if (bits < 8) {
    const unsigned mask = (1U << bits) - 1;
    const std::size_t per_byte = 8 / bits;
    for (const std::size_t end = to + count; to < end; ++to, from += static_cast<std::size_t>(stride)) {
      const unsigned byte = static_cast<unsigned char>(source[from / per_byte]);
      const unsigned element = (byte >> (from % per_byte * bits)) & mask;
      const std::size_t shift = to % per_byte * bits;
      const unsigned others = static_cast<unsigned char>(target[to / per_byte]) & ~(mask << shift);
      target[to / per_byte] = static_cast<char>(others | (element << shift));
    }
    return;
  }
  source += from * (bits / 8);
  target += to * (bits / 8);
  switch (stride == 1 ? 0 : bits) {
    case 8: return rearranging::copy_strided<1>(source, stride, target, count);
    case 16: return rearranging::copy_strided<2>(source, stride, target, count);
    case 32: return rearranging::copy_strided<4>(source, stride, target, count);
    case 64: return rearranging::copy_strided<8>(source, stride, target, count);
    case 128: return rearranging::copy_strided<16>(source, stride, target, count);
    default: std::memcpy(target, source, count * (bits / 8));
  }
}

}  // namespace detail

ONNXDET_API Tensor Tensor::transpose(const ListView<std::int64_t>& axes) const {
  using namespace detail::rearranging;
  const std::vector<std::size_t> order = checked_order(*this, axes);
  if (dtype() == DataType::String) return strings_at(positions_in(*this).transpose(axes), strings());

  const std::vector<Axis> stored = axes_of(shape());
  std::vector<Axis> walked;
  for (const std::size_t axis : order) walked.push_back(stored[axis]);
  // Leading axes that stay in place divide the data into blocks, which are transposed one by one.
  std::uint64_t block = std::max<std::uint64_t>(element_count(), 1);
  for (const Axis& axis : walked) {
    if (axis.size > 1 && static_cast<std::uint64_t>(axis.size * axis.stride) != block) break;
    if (axis.size > 1) block = static_cast<std::uint64_t>(axis.stride);
  }
  return strided(*this, walked, 0, block * std::max<std::uint64_t>(detail::piece_elements(dtype()) / block, 1));
}

ONNXDET_API Tensor Tensor::slice(std::int64_t axis, std::int64_t start, std::int64_t end, std::int64_t step) const {
  using namespace detail::rearranging;
  const std::size_t index = checked_axis(*this, axis);
  if (step == 0) detail::fail(ErrorCode::InvalidArgument, {"a slice's step cannot be 0"});
  if (dtype() == DataType::String) return strings_at(positions_in(*this).slice(axis, start, end, step), strings());

  std::vector<Axis> walked = axes_of(shape());
  const Axis whole = walked[index];
  const std::int64_t lowest = step > 0 ? 0 : -1;
  const auto clamped = [&](std::int64_t at) {
    return std::clamp(at < 0 ? at + whole.size : at, lowest, lowest + whole.size);
  };
  const std::int64_t distance = clamped(end) - clamped(start);
  const bool is_empty = step > 0 ? distance <= 0 : distance >= 0;
  const std::int64_t size = is_empty ? 0 : 1 + (distance - (step > 0 ? 1 : -1)) / step;
  walked[index] = {size, size > 1 ? whole.stride * step : 1};
  return strided(*this, walked, clamped(start) * whole.stride, detail::piece_elements(dtype()));
}

ONNXDET_API Tensor Tensor::concat(const ListView<Tensor>& parts, std::int64_t axis) {
  using namespace detail::rearranging;
  if (parts.empty()) detail::fail(ErrorCode::InvalidArgument, {"there are no tensors to concatenate"});
  const std::size_t index = checked_axis(parts[0], axis);
  Type type = joined_type(parts, index);
  std::vector<Tensor> sources;
  if (type.dtype() == DataType::String) {
    std::vector<std::string> all;
    for (const Tensor& part : parts) {
      sources.push_back(positions_in(part, all.size()));
      all.insert(all.end(), part.strings().begin(), part.strings().end());
    }
    return strings_at(concat(sources, axis), all);
  }

  for (const Tensor& part : parts) {
    if (part.element_count() > 0) sources.push_back(part);
  }
  std::uint64_t rows = 1;
  for (std::size_t i = 0; i < index; ++i) rows *= static_cast<std::uint64_t>(type.shape()[i].size());
  return made_from(sources, std::move(type), [sources, rows] { return JoiningReader(sources, rows); });
}

}  // namespace onnxdet::inline v1
