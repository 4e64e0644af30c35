#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "onnxdet/core/number.hpp"
#include "onnxdet/core/parse.hpp"
#include "onnxdet/core/placeholder.hpp"
#include "onnxdet/core/tensor_data.hpp"
#include "onnxdet/numbers/input_check.hpp"
#include "onnxdet/numbers/input_uses.hpp"
#include "onnxdet/numbers/random_inputs.hpp"
#include "onnxdet/print/literals.hpp"
#include "onnxdet/transform/inline.hpp"

namespace onnxdet::inline v1 {
namespace detail::random_data {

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

inline bool is_mask_name(std::string name) {
  for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return name.find("mask") != std::string::npos;
}

/// The size of each dimension of a model's inputs.
class Sizes {
 public:
  Sizes(const Model& model, const RandomOptions& options)
      : default_size_(options.default_size), fixed_(check_given_inputs(model, options.given)) {
    for (const ValueInfo& input : model.inputs()) {
      if (!input.type || !innermost(*input.type).shape().is_ranked()) continue;
      for (const Dim& dim : innermost(*input.type).shape()) {
        for (const std::string& symbol : dim.symbols()) symbols_.insert(symbol);
      }
    }
    if (default_size_ < 0) fail(ErrorCode::InvalidArgument, {"the default size is negative"});
    for (const auto& [symbol, size] : options.sizes) fix(symbol, size);
  }

  Shape of(const Shape& shape) const {
    std::vector<Dim> dims;
    for (const Dim& dim : shape) {
      const Dim size = dim.is_unknown() ? Dim(default_size_) : substituted(dim);
      if (!size.is_static() || size.size() < 0) fail(ErrorCode::ShapeMismatch, {"its size ", dim, " would be ", size});
      dims.push_back(size);
    }
    return dims;
  }

 private:
  void fix(const std::string& symbol, std::int64_t size) {
    if (!symbols_.contains(symbol)) {
      std::string known;
      for (const auto& entry : symbols_) known += text({known.empty() ? "; they have " : ", ", quote(entry.key)});
      fail(ErrorCode::InvalidName, {"the model's inputs have no symbol ", quote(symbol), known});
    }
    if (size < 0) fail(ErrorCode::InvalidArgument, {"the size of ", quote(symbol), " is negative"});
    const SymbolSize& first = fixed_.find_or_add(symbol, [&] { return SymbolSize{size, {}}; });
    if (first.size == size) return;
    fail(ErrorCode::ShapeMismatch,
         {quote(symbol), " cannot be ", size, ", as it is ", first.size, " in the given ", quote(first.input)});
  }

  Dim substituted(const Dim& dim) const {
    return dim.substitute([&](std::string_view symbol) { return of_symbol(symbol); });
  }

  /// A file keeps an expression such as "past + sequence" only as the name of a symbol.
  Dim of_symbol(std::string_view symbol) const {
    if (const SymbolSize* fixed = fixed_.find(symbol)) return fixed->size;
    std::string tight(symbol);
    std::erase(tight, ' ');
    const auto is_other = [&](std::string_view part) { return part.size() < tight.size() && symbols_.contains(part); };
    const std::optional<Dim> expression = is_placeholder(symbol) ? std::nullopt : parse_expression(tight, is_other);
    return expression ? substituted(*expression) : Dim(default_size_);
  }

  std::int64_t default_size_;
  SymbolSizes fixed_;
  HashSet<std::string> symbols_;
};

/// Draws one input.
struct Drawer {
  const Sizes& sizes;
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
    const Shape shape = sizes.of(type.shape());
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
    const InputRange bounds = range.value_or(InputRange{-1, 1});
    int whole_bits = 0;
    std::frexp(std::max(std::abs(bounds.low), std::abs(bounds.high)), &whole_bits);
    const int fraction_bits = std::max(0, 24 - whole_bits);
    require_fit(dtype, static_cast<std::int64_t>(bounds.low), static_cast<std::int64_t>(bounds.high));
    const Steps steps = steps_in(bounds, fraction_bits);
    for (std::uint64_t& element : bits) {
      Number number = number_of(generator.within(steps));
      number.exponent -= fraction_bits;
      element = encode(number, dtype).bits;
    }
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
  }

  Steps suitable_range(DataType dtype, std::size_t count) const {
    if (dtype == DataType::Bool) return {0, 2};
    const int width = std::min(bit_width(dtype), 32);
    const bool is_signed = facts_of(dtype).family == Family::Signed;
    const std::int64_t type_end = std::int64_t{1} << (is_signed ? width - 1 : width);
    // Pixels and quantized numbers use their whole type.
    if (width <= 8 && !uses.bound && !uses.is_divisor) return {is_signed ? -type_end : 0, type_end};
    const std::int64_t high = std::clamp<std::int64_t>(uses.bound.value_or(10), 1, type_end);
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

/// Looks at the graph only if it is asked, which most models never cause.
class LazyUses {
 public:
  explicit LazyUses(const Model& model) : model_(model) {}

  InputUses of(const std::string& input) {
    if (!types_) {
      if (!model_.functions().empty()) model_ = inline_functions(model_).model;
      types_.emplace(model_, OperatorLibrary());
    }
    return uses_of_input(model_.value(input), *types_);
  }

 private:
  Model model_;
  std::optional<KnownTypes> types_;
};

}  // namespace detail::random_data

ONNXDET_API NamedData random_inputs(const Model& model, const RandomOptions& options) {
  using namespace detail::random_data;
  const Sizes sizes(model, options);
  for (const auto& [name, range] : options.ranges) {
    detail::input_named(model, name);
    require_usable(name, range);
  }
  LazyUses uses(model);
  // Each input has a generator of its own, so that the size of one does not change the others.
  Generator seeds(options.seed);
  NamedData inputs;
  for (const ValueView& input : model.graph().inputs()) {
    const std::string name = input.name();
    const std::uint64_t seed = input.default_value() ? 0 : seeds.next();
    if (const Datum* given = options.given.find(name)) inputs.set(name, *given);
    if (inputs.find(name) != nullptr || input.default_value()) continue;
    try {
      const std::optional<Type> type = input.type();
      if (!type) detail::fail(ErrorCode::InvalidArgument, {"it has no type; give it yourself"});
      const auto range = options.ranges.find(name);
      Drawer drawer{.sizes = sizes,
                    .sequence_length = options.default_size,
                    .generator = Generator(seed),
                    .range = range != options.ranges.end() ? std::optional(range->second) : std::nullopt,
                    .is_mask = is_mask_name(name),
                    .uses = is_floating(detail::innermost(*type).dtype()) ? detail::InputUses() : uses.of(name)};
      inputs.set(name, drawer.draw(*type));
    } catch (const Error& error) {
      detail::fail(error.code(), {"input ", detail::quote(name), ": ", error.what()});
    }
  }
  return inputs;
}

}  // namespace onnxdet::inline v1
