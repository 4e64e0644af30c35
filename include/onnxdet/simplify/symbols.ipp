#pragma once

#include <algorithm>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/simplify/symbols.hpp"

namespace onnxdet::inline v1::detail {
namespace size_symbols {

/// A broadcast of more sizes than this is not worth following.
inline constexpr std::size_t most_members = 16;

inline bool by_text(const Dim& a, const Dim& b) { return a.expression() < b.expression(); }

/// The size is 0 exactly when one of these is. It is symbolic.
inline std::vector<Dim> factors_of(const Dim& size) {
  Polynomial terms = terms_of(size);
  return terms.size() == 1 ? std::move(terms.front().factors) : std::vector<Dim>{size};
}

}  // namespace size_symbols

ONNXDET_API Dim SizeSymbols::fresh() { return Expression::symbol(text({"s", count_++})); }

ONNXDET_API Dim SizeSymbols::symbol_for(const std::string& key, Meaning meaning) {
  return symbols_.find_or_add(key, [&] {
    Dim symbol = fresh();
    meanings_.insert(symbol.expression(), std::move(meaning));
    return symbol;
  });
}

ONNXDET_API std::vector<Dim> SizeSymbols::members_of(const Dim& size) const {
  const Meaning* meaning = meanings_.find(size.expression());
  return meaning != nullptr && !meaning->broadcast_of.empty() ? meaning->broadcast_of : std::vector<Dim>{size};
}

ONNXDET_API Dim SizeSymbols::broadcast(std::span<const Dim> sizes) {
  std::vector<Dim> all;
  for (const Dim& size : sizes) {
    if (size == 1) continue;
    if (!size.is_symbolic()) return size;
    for (Dim& member : members_of(size)) all.push_back(std::move(member));
  }
  std::sort(all.begin(), all.end(), size_symbols::by_text);
  all.erase(std::unique(all.begin(), all.end()), all.end());

  // A size that differs from `S` only where `S` is 0 adds nothing beside `S`, since 0 broadcasts only to 0.
  std::vector<Dim> members;
  std::string key;
  for (const Dim& size : all) {
    const Meaning* meaning = meanings_.find(size.expression());
    if (meaning != nullptr && meaning->unless_zero) {
      const std::vector<Dim> usual = members_of(*meaning->unless_zero);
      if (std::includes(all.begin(), all.end(), usual.begin(), usual.end(), size_symbols::by_text)) continue;
    }
    members.push_back(size);
    key += text({size, ";"});
  }
  if (members.size() <= 1) return members.empty() ? 1 : members.front();
  if (members.size() > size_symbols::most_members) return Dim::unknown();
  return symbol_for(key, {.broadcast_of = std::move(members)});
}

/// Whether `other` is 0 wherever `size` is.
ONNXDET_API bool SizeSymbols::vanishes_with(const Dim& other, const Dim& size) const {
  const std::vector<Dim> factors = size_symbols::factors_of(size);
  return all_of(factors, [&](const Dim& factor) -> bool {
    if (is_positive(factor)) return true;
    if (!other.is_symbolic()) return other == 0;
    const std::vector<Dim> members = members_of(other);
    return has_item(members, factor) || other / factor * factor == other;
  });
}

ONNXDET_API Dim SizeSymbols::reshaped(const Dim& size, const Dim& copied) {
  if (is_positive(size) || vanishes_with(copied, size)) return size;
  if (copied.is_unknown()) return copied;
  Dim symbol = symbol_for(text({size, " or ", copied}), {.unless_zero = size});
  if (is_positive(copied)) note_positive(symbol);
  return symbol;
}

ONNXDET_API void SizeSymbols::note_positive(const Dim& size) {
  if (!size.is_symbolic()) return;
  positive_.insert(size.expression());
  for (const Dim& factor : size_symbols::factors_of(size)) {
    if (bounds_of(factor).low < 0) continue;
    positive_.insert(factor.expression());
    for (const Dim& member : members_of(factor)) positive_.insert(member.expression());
  }
}

ONNXDET_API bool SizeSymbols::is_positive(const Dim& size) const {
  if (is_nonempty_ && !size.is_static()) return true;
  if (size.is_unknown()) return false;
  if (bounds_of(size).low >= 1 || positive_.contains(size.expression())) return true;
  if (!size.is_symbolic() || positive_.empty()) return false;
  const Dim shifted = size.substitute([&](std::string_view name) {
    const Dim symbol = Expression::symbol(name);
    const std::vector<Dim> members = members_of(symbol);
    const auto is_noted = [&](const Dim& member) { return positive_.contains(member.expression()); };
    return all_of(members, is_noted) ? symbol + 1 : symbol;
  });
  return !shifted.is_unknown() && bounds_of(shifted).low >= 1;
}

}  // namespace onnxdet::inline v1::detail
