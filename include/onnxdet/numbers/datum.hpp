// The data that a model takes and gives when it runs. Nearly always that is a tensor, so a `Tensor` converts to a
// `Datum`, and indexing `NamedData` gives a `Tensor`.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/core/tensor.hpp"

namespace onnxdet::inline v1 {

/// A tensor, a sequence or a map. An optional is what it holds, or `none()`.
class Datum {
 public:
  /// `None` is an optional that holds nothing.
  enum class Kind : std::uint8_t { None, Tensor, Sequence, Map };

  Datum(Tensor tensor) : kind_(Kind::Tensor), tensors_{std::move(tensor)} {}

  static Datum none() { return Datum(Kind::None); }
  ONNXDET_API static Datum sequence(std::vector<Datum> elements);
  /// From two vectors of one length. The keys are int64 or strings, each once; they are kept in ascending order.
  ONNXDET_API static Datum map(const Tensor& keys, const Tensor& values);

  Kind kind() const { return kind_; }
  bool is_tensor() const { return kind_ == Kind::Tensor; }

  // What it holds. Each of the next four is an error for another kind.

  ONNXDET_API const Tensor& tensor() const;
  ONNXDET_API const std::vector<Datum>& elements() const;
  ONNXDET_API const Tensor& keys() const;
  ONNXDET_API const Tensor& values() const;

  /// Bit for bit.
  ONNXDET_API bool operator==(const Datum& other) const;

 private:
  explicit Datum(Kind kind) : kind_(kind) {}
  ONNXDET_API void require(Kind kind, const char* wanted) const;

  Kind kind_;
  std::vector<Tensor> tensors_;  ///< The tensor, or a map's keys and values.
  std::vector<Datum> elements_;
};

/// `float[2] {0.5, 1}`, `a sequence of 3`. Large tensors show only their type.
ONNXDET_API void append_text(std::string& out, const Datum& datum);

/// Data by name, in the order in which it was added: `{{"x", x}, {"mask", mask}}`.
class NamedData {
 public:
  /// What iterating gives.
  struct Entry {
    std::string name;
    Datum datum;

    friend bool operator==(const Entry&, const Entry&) = default;
  };

  NamedData() = default;
  /// A name that is there twice is an error.
  ONNXDET_API NamedData(std::initializer_list<Entry> entries);
  // A template, so that braces never mean a map.
  template <std::same_as<Tensor> T>
  NamedData(const std::map<std::string, T>& tensors) {
    for (const auto& [name, tensor] : tensors) set(name, tensor);
  }

  /// Adds or replaces.
  ONNXDET_API void set(std::string_view name, Datum datum);

  /// Null if there is none.
  ONNXDET_API const Datum* find(std::string_view name) const;
  /// An error that suggests the nearest name if there is none.
  ONNXDET_API const Datum& at(std::string_view name) const;
  /// The same, of a tensor.
  ONNXDET_API const Tensor& operator[](std::string_view name) const;
  /// Those that are tensors.
  ONNXDET_API std::map<std::string, Tensor> tensors() const;

  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

  bool operator==(const NamedData& other) const { return entries_ == other.entries_; }

 private:
  std::vector<Entry> entries_;
  detail::HashMap<std::string, std::size_t> positions_;
};

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/numbers/datum.ipp"
#endif
