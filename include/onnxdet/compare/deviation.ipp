#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "onnxdet/compare/deviation.hpp"
#include "onnxdet/compare/encoding.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/print/literals.hpp"

namespace onnxdet::inline v1::detail {
namespace deviations {

inline constexpr std::uint64_t places_shown = 3;

inline double as_double(DataType dtype, std::uint64_t bits) {
  return std::bit_cast<double>(encode(decode(dtype, bits), DataType::Double).bits);
}

/// How far apart two unequal bit patterns are, or nothing if that is tolerated.
inline std::optional<double> gap(DataType dtype, std::uint64_t a, std::uint64_t b, Tolerance tolerance) {
  if (!is_floating(dtype)) {
    // In integers, since a double cannot tell large neighbours apart. Flipping the sign bit keeps their order.
    const bool is_signed = facts_of(dtype).family == Family::Signed;
    const std::uint64_t sign = is_signed ? std::uint64_t{1} << static_cast<unsigned>(bit_width(dtype) - 1) : 0;
    return static_cast<double>(std::max(a ^ sign, b ^ sign) - std::min(a ^ sign, b ^ sign));
  }
  const bool exact = tolerance.absolute == 0 && tolerance.relative == 0;
  const double x = as_double(dtype, a);
  const double y = as_double(dtype, b);
  // From the bits, because -ffast-math folds std::isnan and std::isfinite away.
  const Number::Kind a_kind = decode(dtype, a).kind;
  const Number::Kind b_kind = decode(dtype, b).kind;
  if (a_kind == Number::Kind::NaN && b_kind == Number::Kind::NaN) return exact ? std::optional(0.0) : std::nullopt;
  if (a_kind != Number::Kind::Finite || b_kind != Number::Kind::Finite) {
    return std::bit_cast<double>(encode({.kind = Number::Kind::Infinity}, DataType::Double).bits);
  }
  const double distance = std::abs(x - y);
  if (!exact && distance <= tolerance.absolute + tolerance.relative * std::max(std::abs(x), std::abs(y)))
    return std::nullopt;
  return distance;
}

inline std::string element_text(DataType dtype, std::uint64_t bits) {
  std::string out;
  is_floating(dtype) ? append_float(out, dtype, bits) : append_integer(out, dtype, bits);
  return out;
}

/// Of two tensors of one type and shape.
class Tally {
 public:
  Tally(const Tensor& a, const Tensor& b, Tolerance tolerance) : tensor_(a) {
    a.dtype() == DataType::String ? add_strings(a.strings(), b.strings()) : add_numbers(b, tolerance);
  }

  std::optional<Deviation> result() {
    if (found_.count == 0) return std::nullopt;
    if (tensor_.shape().rank() == 0) {
      found_.text = text({found_.before, " -> ", found_.after});
      return found_;
    }
    found_.text =
        text({found_.count, " of ", tensor_.element_count(), " elements differ", found_.count == 1 ? "s" : ""});
    if (tensor_.dtype() != DataType::String) found_.text += text({", by at most ", rounded_text(found_.largest, 6)});
    found_.text += text({": ", places_, found_.count > places_shown ? ", ..." : ""});
    return found_;
  }

 private:
  void add_strings(std::span<const std::string> a, std::span<const std::string> b) {
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (a[i] == b[i] || ++found_.count > places_shown) continue;
      std::string before;
      std::string after;
      append_string(before, a[i]);
      append_string(after, b[i]);
      show(i, before, after);
    }
  }

  void add_numbers(const Tensor& other, Tolerance tolerance) {
    std::string copy;
    const char* resident = resident_bytes(tensor_);
    if (resident == nullptr) {
      copy.reserve(static_cast<std::size_t>(tensor_.byte_count()));
      tensor_.read([&](std::string_view piece) { copy += piece; });
    }
    std::string_view rest(resident != nullptr ? resident : copy.data(), static_cast<std::size_t>(tensor_.byte_count()));
    const DataType dtype = part_type(tensor_.dtype());
    const auto width = static_cast<unsigned>(bit_width(dtype));
    const std::uint64_t parts = dtype == tensor_.dtype() ? 1 : 2;
    std::uint64_t first = 0;
    std::uint64_t last_counted = tensor_.element_count();
    other.read([&](std::string_view piece) {
      const std::uint64_t count = std::uint64_t{piece.size()} * 8 / width;
      const bool equal = rest.starts_with(piece);
      for (std::uint64_t i = 0; !equal && i < count; ++i) {
        const std::uint64_t a = packed_bits(rest, i, width);
        const std::uint64_t b = packed_bits(piece, i, width);
        const std::optional<double> distance = a == b ? std::nullopt : gap(dtype, a, b, tolerance);
        if (!distance) continue;
        found_.largest = std::max(found_.largest, *distance);
        const std::uint64_t element = (first + i) / parts;
        if (std::exchange(last_counted, element) == element && found_.count > 0) continue;
        if (++found_.count <= places_shown) show(element, element_text(dtype, a), element_text(dtype, b));
      }
      first += count;
      rest.remove_prefix(piece.size());
    });
  }

  void show(std::uint64_t element, const std::string& before, const std::string& after) {
    if (places_.empty()) {
      found_.before = before;
      found_.after = after;
    }
    found_.places.push_back(static_cast<std::size_t>(element));
    places_ += text({places_.empty() ? "[" : ", [", element, "] ", before, " -> ", after});
  }

  const Tensor& tensor_;
  Deviation found_;
  std::string places_;
};

inline std::optional<Deviation> of_tensors(const Tensor& a, const Tensor& b, Tolerance tolerance) {
  if (a.type() != b.type()) return replacement(to_string(a.type()), to_string(b.type()));
  if (!is_newer(a.dtype())) return Tally(a, b, tolerance).result();
  if (a == b) return std::nullopt;
  return replacement(text({"data ", data_digest(a)}), text({"data ", data_digest(b)}));
}

inline std::optional<Deviation> of_tensors(const SparseTensor& a, const SparseTensor& b, Tolerance tolerance) {
  if (a.shape() != b.shape()) return replacement(to_string(a.shape()), to_string(b.shape()));
  std::optional<Deviation> found = of_tensors(with_positions(a).indices(), with_positions(b).indices(), tolerance);
  if (!found) return of_tensors(a.values(), b.values(), tolerance);
  found->text.insert(0, "indices: ");
  return found;
}

inline std::string value_text(const Attribute* attribute) {
  if (attribute == nullptr) return "not set";
  std::string out;
  append_value(out, *attribute, brief_literals);
  return out;
}

inline std::string item_text(const Attribute& attribute, std::size_t index) {
  std::string out;
  index < item_count(attribute) ? append_item(out, attribute, index, brief_literals) : append_text(out, "the end");
  return out;
}

/// Of attributes that have one kind and as many items.
inline std::optional<Deviation> of_items(const Attribute& a, const Attribute& b, Tolerance tolerance) {
  if (const std::optional<Tensor> dense = dense_value(a)) return of_tensors(*dense, *dense_value(b), tolerance);
  const AttributeKind kind = a.kind();
  if (kind == AttributeKind::Type || kind == AttributeKind::Types) return replacement(value_text(&a), value_text(&b));
  for (std::size_t i = 0; i < item_count(a); ++i) {
    std::optional<Deviation> found = kind == AttributeKind::Tensors
                                         ? of_tensors(a.as_tensors()[i], b.as_tensors()[i], tolerance)
                                         : of_tensors(a.as_sparse_tensors()[i], b.as_sparse_tensors()[i], tolerance);
    if (!found) continue;
    if (kind != AttributeKind::SparseTensor) found->text.insert(0, text({"item ", i, ": "}));
    return found;
  }
  return std::nullopt;
}

}  // namespace deviations

ONNXDET_API Deviation replacement(std::string before, std::string after) {
  std::string both = text({before, " -> ", after});
  return {std::move(before), std::move(after), std::move(both)};
}

ONNXDET_API std::optional<Deviation> deviation(const Weight& a, const Weight& b, Tolerance tolerance) {
  if (a.digest == b.digest) return std::nullopt;
  if (a.sparse && b.sparse) return deviations::of_tensors(*a.sparse, *b.sparse, tolerance);
  if (a.sparse || b.sparse) return replacement(a.sparse ? "sparse" : "dense", b.sparse ? "sparse" : "dense");
  return deviations::of_tensors(a.tensor, b.tensor, tolerance);
}

ONNXDET_API std::optional<Deviation> deviation(const Attribute* a, const Attribute* b, Tolerance tolerance) {
  using deviations::item_text;
  using deviations::value_text;
  if (a == nullptr || b == nullptr) return replacement(value_text(a), value_text(b));
  Encoding before;
  Encoding after;
  before.attribute_value(*a);
  after.attribute_value(*b);
  if (before.bytes() == after.bytes()) return std::nullopt;
  if (a->kind() != b->kind())
    return replacement(text({value_text(a), " (", a->kind(), ")"}), text({value_text(b), " (", b->kind(), ")"}));

  Deviation whole = replacement(value_text(a), value_text(b));
  const bool is_short = std::max(item_count(*a), item_count(*b)) <= brief_literals.list_items;
  if (a->is_reference() || b->is_reference()) return whole;
  if (item_count(*a) == item_count(*b)) {
    std::optional<Deviation> found = deviations::of_items(*a, *b, tolerance);
    if (!found || !is_short || a->kind() == AttributeKind::Tensor || !dense_value(*a)) return found;
    whole.count = found->count;
    whole.largest = found->largest;
    whole.places = found->places;
  } else if (!is_short) {
    std::size_t i = 0;
    while (item_text(*a, i) == item_text(*b, i)) ++i;
    whole.places = {i};
    whole.text = text({item_count(*a), " -> ", item_count(*b), " items, first differing at [", i, "] ",
                       item_text(*a, i), " -> ", item_text(*b, i)});
  }
  return whole;
}

}  // namespace onnxdet::inline v1::detail
