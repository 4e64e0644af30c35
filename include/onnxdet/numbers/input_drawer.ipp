#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "onnxdet/core/number.hpp"
#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/numbers/input_check.hpp"
#include "onnxdet/numbers/input_drawer.hpp"
#include "onnxdet/print/literals.hpp"
#include "onnxdet/transform/inline.hpp"

namespace onnxdet::inline v1::detail {
namespace random_data {

/// From `low` up to `high`, which is left out.
struct Steps {
  std::int64_t low;
  std::int64_t high;
};

/// The multiples of `2^-fraction_bits` in a range. No machine rounds any of this.
inline Steps steps_in(InputRange range, int fraction_bits) {
  const auto first_from = [&](double end) {
    return static_cast<std::int64_t>(std::ceil(std::ldexp(end, fraction_bits)));
  };
  const Steps steps{first_from(range.low), first_from(range.high)};
  if (steps.low >= steps.high)
    fail(ErrorCode::InvalidArgument, {"its range is too narrow to hold a number of its type"});
  return steps;
}

inline void require_usable(std::string_view input, const InputRange& range) {
  for (const double* end : {&range.low, &range.high}) {
    if (encode(number_of(*end), DataType::Int64).fit == Fit::Overflow)
      fail(ErrorCode::InvalidArgument, {"the range of ", quote(input), " must lie within that of int64"});
  }
  if (range.low >= range.high) fail(ErrorCode::InvalidArgument, {"the range of ", quote(input), " is empty"});
}

/// SplitMix64. The standard library's distributions differ between its implementations.
class Generator {
 public:
  explicit Generator(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31U);
  }

  std::int64_t within(Steps range) {
    const auto low = static_cast<std::uint64_t>(range.low);
    return static_cast<std::int64_t>(low + next() % (static_cast<std::uint64_t>(range.high) - low));
  }

 private:
  std::uint64_t state_;
};

/// Draws one input.
struct Drawer {
  const InputSizes& symbols;
  const Sizes& sizes;
  const Spread& spread;
  const std::vector<ColumnThresholds>* thresholds;
  std::int64_t sequence_length;
  Generator generator;
  std::optional<InputRange> range;
  bool is_mask;
  InputUses uses;

  Datum draw(const Type& type) {
    if (type.kind() == TypeKind::Optional) return draw(type.element());
    if (type.kind() == TypeKind::Sequence) {
      std::vector<Datum> elements;
      for (std::int64_t i = 0; i < sequence_length; ++i) elements.push_back(draw(type.element()));
      return Datum::sequence(std::move(elements));
    }
    if (!type.is_tensor() || !type.shape().is_ranked() || part_type(type.dtype()) != type.dtype())
      fail(ErrorCode::InvalidArgument, {"it is ", type, ", which cannot be drawn at random; give it yourself"});
    const DataType dtype = type.dtype();
    const Shape shape = symbols.shape_at(sizes, type.shape());
    raw_size(DataType::UInt64, shape);  // Refuses a count that overflows.
    std::vector<std::uint64_t> bits(size_in_memory(static_cast<std::uint64_t>(shape.element_count().size())));
    if (dtype == DataType::String) return strings(shape, bits.size());
    if (is_floating(dtype)) {
      draw_floats(dtype, bits);
    } else if (is_mask && !range) {
      draw_mask(shape, bits);
    } else {
      draw_integers(dtype, bits);
    }
    return tensor_from_bits(dtype, shape, bits);
  }

  /// On a grid of up to 24 bits, which float holds exactly. A coarser type rounds it.
  void draw_floats(DataType dtype, std::span<std::uint64_t> bits) {
    const InputRange bounds = range.value_or(spread.floats);
    int whole_bits = 0;
    std::frexp(std::max(std::abs(bounds.low), std::abs(bounds.high)), &whole_bits);
    const int fraction_bits = std::max(0, 24 - whole_bits);
    require_fit(dtype, static_cast<std::int64_t>(bounds.low), static_cast<std::int64_t>(bounds.high));
    const Steps steps = steps_in(bounds, fraction_bits);
    // Most inputs are floats, which the processor scales much faster and as exactly.
    const bool is_native = dtype == DataType::Float && whole_bits <= 24 && whole_bits > -100;
    const float step = is_native ? std::ldexp(1.0F, -fraction_bits) : 0;
    for (std::uint64_t& element : bits) {
      if (is_native) {
        element = bits_of(static_cast<float>(generator.within(steps)) * step);
        continue;
      }
      Number number = number_of(generator.within(steps));
      number.exponent -= fraction_bits;
      element = encode(number, dtype).bits;
    }
    for (std::size_t i = 0; thresholds != nullptr && i < bits.size(); ++i) {
      const ColumnThresholds& column = (*thresholds)[i % thresholds->size()];
      if (column.all.empty()) continue;
      const bool is_exact = spread.on_thresholds && !column.exact.empty() && generator.next() % 2 == 0;
      const Encoded drawn = encode(number_of(is_exact ? one_of(column.exact) : between(column.all)), dtype);
      if (drawn.fit != Fit::Overflow) bits[i] = drawn.bits;
    }
  }

  double one_of(const std::vector<double>& numbers) {
    return numbers[static_cast<std::size_t>(generator.next() % numbers.size())];
  }

  /// Each gap between two thresholds is as likely as any other, however narrow, and so is each of the two ends.
  double between(const std::vector<double>& sorted) {
    const auto gap = static_cast<std::size_t>(generator.next() % (sorted.size() + 1));
    const double margin = sorted.size() > 1 ? (sorted.back() - sorted.front()) / 2 : 1 + std::abs(sorted.front());
    const double low = gap > 0 ? sorted[gap - 1] : sorted.front() - margin;
    const double high = gap < sorted.size() ? sorted[gap] : sorted.back() + margin;
    return low + (high - low) * static_cast<double>(generator.within({1, 1024})) / 1024;
  }

  /// The first row is full, and no row is empty: attention over nothing is NaN.
  void draw_mask(const Shape& shape, std::span<std::uint64_t> bits) {
    const auto width = static_cast<std::size_t>(shape.rank() == 0 ? 1 : shape[-1].size());
    for (std::size_t row = 0; row < bits.size(); row += width) {
      const std::size_t ones = row == 0 ? width : 1 + static_cast<std::size_t>(generator.next() % width);
      std::fill_n(bits.subspan(row).begin(), ones, 1);
    }
  }

  void draw_integers(DataType dtype, std::span<std::uint64_t> bits) {
    const Steps bounds = range ? steps_in(*range, 0) : suitable_range(dtype, bits.size());
    require_fit(dtype, bounds.low, bounds.high - 1);
    for (std::uint64_t& element : bits) element = encode(number_of(generator.within(bounds)), dtype).bits;
    if (thresholds == nullptr || thresholds->front().all.empty() || dtype == DataType::Bool) return;
    for (std::uint64_t& element : bits) {
      const std::int64_t near = static_cast<std::int64_t>(one_of(thresholds->front().all)) + generator.within({-1, 2});
      // An integer whose use is not understood may be a count of steps or a size, so it stays small.
      const bool is_allowed = uses.bound ? near >= 0 && near < uses.table_size.value_or(1024) : true;
      const Encoded drawn = encode(number_of(near), dtype);
      if (is_allowed && (near > 0 || !uses.is_divisor) && drawn.fit == Fit::Exact && generator.next() % 2 == 0)
        element = drawn.bits;
    }
  }

  Steps suitable_range(DataType dtype, std::size_t count) const {
    if (dtype == DataType::Bool) return {0, 2};
    const int width = std::min(bit_width(dtype), 32);
    const bool is_signed = facts_of(dtype).family == Family::Signed;
    const std::int64_t type_end = std::int64_t{1} << (is_signed ? width - 1 : width);
    // Pixels and quantized numbers use their whole type.
    if (width <= 8 && !uses.bound && !uses.is_divisor) return {is_signed ? -type_end : 0, type_end};
    if (spread.wide_integers && !uses.bound && !uses.is_divisor) return {is_signed ? -100 : 0, 100};
    const std::optional<std::int64_t> bound = spread.wide_integers ? uses.table_size : uses.bound;
    const std::int64_t high = std::clamp<std::int64_t>(bound.value_or(10), 1, type_end);
    // A lone integer is often a count of steps or of results, and with 0 the run would test nothing.
    return {high > 1 && (uses.is_divisor || count == 1) ? 1 : 0, high};
  }

  Tensor strings(const Shape& shape, std::size_t count) {
    std::vector<std::string> elements(count);
    for (std::string& element : elements) {
      const std::uint64_t number = generator.next();
      element =
          uses.words.empty() ? text({number % 10}) : uses.words[static_cast<std::size_t>(number % uses.words.size())];
    }
    return Tensor::of(elements, shape);
  }

  void require_fit(DataType dtype, std::int64_t least, std::int64_t greatest) const {
    for (const std::int64_t end : {least, greatest}) {
      if (range && encode(number_of(end), dtype, false).fit == Fit::Overflow)
        fail(ErrorCode::InvalidArgument, {"its range reaches ", end, ", which ", dtype, " cannot hold"});
    }
  }
};

}  // namespace random_data

ONNXDET_API InputDrawer::InputDrawer(const Model& model, const RandomOptions& options)
    : model_(model), options_(options), sizes_(model, options) {
  for (const auto& [name, range] : options.ranges) {
    input_named(model, name);
    random_data::require_usable(name, range);
  }
  // Most models take only floats, and then the graph need not be looked at.
  std::optional<Model> flat;
  std::optional<KnownTypes> types;
  for (const ValueView& input : model.graph().inputs()) {
    const bool is_drawn = !input.default_value() && options.given.find(input.name()) == nullptr;
    if (!is_drawn || !input.type() || is_floating(innermost(*input.type()).dtype())) continue;
    if (!flat)
      types.emplace(flat.emplace(model.functions().empty() ? model : inline_functions(model).model), OperatorLibrary());
    uses_.insert(input.name(), uses_of_input(flat->value(input.name()), *types));
  }
}

ONNXDET_API NamedData InputDrawer::draw(const Sizes& sizes, std::uint64_t seed, const Spread& spread) const {
  using namespace random_data;
  // Each input has a generator of its own, so that the size of one does not change the others.
  Generator seeds(seed);
  NamedData inputs;
  for (const ValueView& input : model_.graph().inputs()) {
    const std::string name = input.name();
    const std::uint64_t own_seed = input.default_value() ? 0 : seeds.next();
    if (const Datum* given = options_.given.find(name)) inputs.set(name, *given);
    if (inputs.find(name) != nullptr || input.default_value()) continue;
    try {
      const std::optional<Type> type = input.type();
      if (!type) fail(ErrorCode::InvalidArgument, {"it has no type; give it yourself"});
      const auto range = options_.ranges.find(name);
      const bool has_range = range != options_.ranges.end();
      const InputUses* uses = uses_.find(name);
      Drawer drawer{.symbols = sizes_,
                    .sizes = sizes,
                    .spread = spread,
                    .thresholds = spread.thresholds != nullptr && !has_range ? spread.thresholds->find(name) : nullptr,
                    .sequence_length = options_.default_size.value_or(usual_size),
                    .generator = Generator(own_seed),
                    .range = has_range ? std::optional(range->second) : std::nullopt,
                    .is_mask = is_mask_name(name),
                    .uses = uses != nullptr ? *uses : InputUses()};
      inputs.set(name, drawer.draw(*type));
    } catch (const Error& error) {
      fail(error.code(), {"input ", quote(name), ": ", error.what()});
    }
  }
  return inputs;
}

ONNXDET_API NamedData with_rounding_noise(const NamedData& inputs, std::uint64_t seed) {
  random_data::Generator generator(seed);
  NamedData noisy = inputs;
  for (const auto& [name, tensor] : inputs.tensors()) {
    if (!is_floating(tensor.dtype()) || bit_width(tensor.dtype()) < 16) continue;
    std::vector<std::uint64_t> bits = element_bits(tensor);
    for (std::uint64_t& element : bits) element ^= generator.next() % 2;
    noisy.set(name, tensor_from_bits(tensor.dtype(), tensor.shape(), bits));
  }
  return noisy;
}

}  // namespace onnxdet::inline v1::detail
