// A named constant parameter of a node.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/core/number.hpp"
#include "onnxdet/core/tensor.hpp"

namespace onnxdet::inline v1 {

/// What an attribute holds. The numbers are those of ONNX's `AttributeProto.AttributeType`.
enum class AttributeKind : std::uint8_t {
  Absent = 0,  ///< Made from an empty `std::optional`; a node ignores it.
  Float = 1,
  Int = 2,
  String = 3,
  Tensor = 4,
  Graph = 5,
  Floats = 6,
  Ints = 7,
  Strings = 8,
  Tensors = 9,
  Graphs = 10,
  SparseTensor = 11,
  SparseTensors = 12,
  Type = 13,
  Types = 14,
};

/// "an int", "a list of floats"
ONNXDET_API void append_text(std::string& out, AttributeKind kind);

namespace detail {
enum class GraphId : std::uint32_t { none = 0xFFFFFFFF };
struct AttributeAccess;
}  // namespace detail

/// A finished subgraph, for one attribute of one node. `GraphBuilder::subgraph` makes it.
/// Its members are not part of the stable interface.
struct Subgraph {
  detail::GraphId id;
  /// Which builder made it. Only compared, to refuse another builder's subgraph.
  const void* owner;
  std::size_t generation = 0;
};

/// Stands for an attribute of the enclosing function, whose value each call gives.
struct AttributeReference {
  std::string name;
  AttributeKind kind;
};

/// A named constant parameter of a node: `{"axis", 1}`, `{"perm", {1, 0}}`, `{"mode", "reflect"}`,
/// `{"scales", any_range}`. Cheap to copy.
///
/// A double is rounded to a float, and is an error if it would overflow or become zero.
class Attribute {
 public:
  template <class T>
    requires std::is_arithmetic_v<T>
  Attribute(std::string_view name, const T& value) : name_(name) {
    if constexpr (std::integral<T>) {
      kind_ = AttributeKind::Int;
      scalar_ = to_int(value);
    } else {
      kind_ = AttributeKind::Float;
      scalar_ = to_float_bits(value);
    }
  }
  /// For attributes such as Cast's `to`.
  Attribute(std::string_view name, DataType dtype) : Attribute(name, static_cast<int>(dtype)) {}
  // A template, so that a braced list such as `{1, 0}` or `{"a", "b"}` can never become a string.
  template <std::convertible_to<std::string_view> Text>
  Attribute(std::string_view name, const Text& value) : name_(name) {
    hold_string(value);
  }
  ONNXDET_API Attribute(std::string_view name, const Tensor& value);
  ONNXDET_API Attribute(std::string_view name, const SparseTensor& value);
  ONNXDET_API Attribute(std::string_view name, const Type& value);
  template <std::same_as<Subgraph> T>
  Attribute(std::string_view name, const T& value) : name_(name) {
    hold(AttributeKind::Graph, std::vector<Subgraph>{value});
  }
  template <std::same_as<AttributeReference> T>
  Attribute(std::string_view name, const T& reference) : name_(name), is_reference_(true) {
    hold_string(reference.name);
    kind_ = reference.kind;
  }

  /// One item of a braced list of numbers, which may mix integers of any type with floats.
  struct ListedNumber {
    template <class T>
      requires std::is_arithmetic_v<T>
    ListedNumber(const T& value) : dtype(data_type_of<T>), bits(detail::bits_of(value)) {}

    DataType dtype;
    std::uint64_t bits;
  };

  /// Ints if every item is an integer, and otherwise floats. `{}` suits any kind of list.
  ONNXDET_API Attribute(std::string_view name, std::initializer_list<ListedNumber> values);
  template <class T>
    requires(!std::is_arithmetic_v<T>)
  Attribute(std::string_view name, std::initializer_list<T> values) : Attribute(name, std::span(values)) {}

  template <detail::Range R>
  Attribute(std::string_view name, R&& values) : name_(name) {
    using T = detail::RangeElement<R>;
    if constexpr (std::integral<T>) {
      if constexpr (std::same_as<R, std::vector<std::int64_t>>) {
        hold(AttributeKind::Ints, std::forward<R>(values));
      } else {
        std::vector<std::int64_t> ints;
        if constexpr (requires { values.size(); }) ints.reserve(values.size());
        for (const T value : values) ints.push_back(to_int(value));
        hold(AttributeKind::Ints, std::move(ints));
      }
    } else if constexpr (std::same_as<T, double>) {
      std::vector<float> floats;
      for (const double& value : values) append_float(floats, to_float_bits(value));
      hold(AttributeKind::Floats, std::move(floats));
    } else {
      using Item = std::conditional_t<std::is_convertible_v<T, std::string_view>, std::string, T>;
      if constexpr (std::is_convertible_v<R, std::vector<Item>>) {
        hold(list_kind<Item>(), std::vector<Item>(std::forward<R>(values)));
      } else {
        std::vector<Item> items;
        for (auto&& value : values) items.emplace_back(value);
        hold(list_kind<Item>(), std::move(items));
      }
    }
  }

  template <class T>
  Attribute(std::string_view name, const std::optional<T>& value)
      : Attribute(value ? Attribute(name, *value) : Attribute(name, std::nullopt)) {}
  template <std::same_as<std::nullopt_t> T>
  Attribute(std::string_view name, const T& /*nothing*/) : name_(name) {}

  // Inlined wherever a list of attributes is written, these would make the library slower to compile.
  ONNXDET_NOINLINE Attribute(const Attribute&) = default;
  Attribute(Attribute&&) noexcept = default;
  ONNXDET_NOINLINE Attribute& operator=(const Attribute&) = default;
  Attribute& operator=(Attribute&&) noexcept = default;
  ONNXDET_NOINLINE ~Attribute() = default;

  const std::string& name() const { return name_; }
  AttributeKind kind() const { return kind_; }
  /// Whether it stands for an attribute of the enclosing function, and so has no value of its own.
  bool is_reference() const { return is_reference_; }
  /// The name of the function's attribute that a reference stands for.
  ONNXDET_API const std::string& reference() const;

  // The value. Each `as_` is an error for another kind or a reference. The list forms also give a single string, tensor
  // or type.

  ONNXDET_API std::int64_t as_int() const;
  ONNXDET_API float as_float() const;
  ONNXDET_API const std::string& as_string() const;
  ONNXDET_API const Tensor& as_tensor() const;
  ONNXDET_API const SparseTensor& as_sparse_tensor() const;
  ONNXDET_API const Type& as_type() const;
  ONNXDET_API std::span<const std::int64_t> as_ints() const;
  ONNXDET_API std::span<const float> as_floats() const;
  ONNXDET_API std::span<const std::string> as_strings() const;
  ONNXDET_API std::span<const Tensor> as_tensors() const;
  ONNXDET_API std::span<const SparseTensor> as_sparse_tensors() const;
  ONNXDET_API std::span<const Type> as_types() const;
  /// Empty for every other kind, so that a walk need not ask first.
  ONNXDET_API std::span<const Subgraph> subgraphs() const;

  // Copying and comparing

  /// The same value under another name.
  ONNXDET_API Attribute renamed(std::string_view name) const;

  /// Floats are compared by their bits, and subgraphs by identity.
  ONNXDET_API bool operator==(const Attribute& other) const;

 private:
  friend struct detail::AttributeAccess;

  template <class Item>
  static consteval AttributeKind list_kind() {
    if (std::same_as<Item, float>) return AttributeKind::Floats;
    if (std::same_as<Item, std::string>) return AttributeKind::Strings;
    if (std::same_as<Item, Tensor>) return AttributeKind::Tensors;
    if (std::same_as<Item, SparseTensor>) return AttributeKind::SparseTensors;
    if (std::same_as<Item, Type>) return AttributeKind::Types;
    if (std::same_as<Item, Subgraph>) return AttributeKind::Graphs;
    throw "an attribute cannot hold a list of this type";
  }

  template <class Item>
  void hold(AttributeKind kind, std::vector<Item>&& items) {
    kind_ = kind;
    items_ = std::make_shared<std::vector<Item>>(std::move(items));
  }
  template <class Item>
  std::span<const Item> items(AttributeKind kind, AttributeKind also) const {
    require(kind, also);
    return held<Item>();
  }
  template <class Item>
  const std::vector<Item>& held() const {
    if (!items_) detail::refuse_moved_from("Attribute");
    return *static_cast<const std::vector<Item>*>(items_.get());
  }

  template <std::integral T>
  std::int64_t to_int(T value) const {
    if constexpr (data_type_of<T> == DataType::UInt64) {
      return static_cast<std::int64_t>(convert(detail::number_of(value), DataType::Int64));
    } else {
      return value;
    }
  }
  template <std::floating_point T>
  std::uint32_t to_float_bits(const T& value) const {
    return static_cast<std::uint32_t>(std::same_as<T, float> ? detail::bits_of(value)
                                                             : convert(detail::number_of(value), DataType::Float));
  }

  ONNXDET_API std::uint64_t convert(const detail::Number& number, DataType to) const;
  ONNXDET_API static void append_float(std::vector<float>& floats, std::uint32_t bits);
  ONNXDET_API void hold_string(std::string_view value);
  ONNXDET_API void require(AttributeKind kind, AttributeKind also) const;

  std::string name_;
  AttributeKind kind_ = AttributeKind::Absent;
  bool is_reference_ = false;
  std::int64_t scalar_ = 0;            ///< An int, or a float's bits.
  std::shared_ptr<const void> items_;  ///< A `std::vector` for every other kind.
  std::shared_ptr<const std::string> unmodelled_fields_;
};

}  // namespace onnxdet::inline v1

namespace onnxdet::inline v1::detail {

/// What the library needs of an attribute beyond its public face.
struct AttributeAccess {
  /// A float attribute's bits, which `as_float()` could change on x87.
  ONNXDET_API static std::uint32_t float_bits(const Attribute& attribute);
  /// The attribute as `kind` if that loses nothing: ints as floats, or an empty list as any list.
  ONNXDET_API static std::optional<Attribute> coerce(const Attribute& attribute, AttributeKind kind);
  /// A graph attribute with its subgraphs replaced.
  ONNXDET_API static Attribute with_subgraphs(Attribute attribute, std::vector<Subgraph> subgraphs);
  /// Encoded fields that a loaded attribute had and that the library does not model, such as its doc string.
  ONNXDET_API static std::string_view unmodelled_fields(const Attribute& attribute);
  ONNXDET_API static void set_unmodelled_fields(Attribute& attribute, std::string fields);
};

/// Whether it says nothing. A loaded reference may lack its kind, and still counts.
inline bool is_left_out(const Attribute& attribute) {
  return attribute.kind() == AttributeKind::Absent && !attribute.is_reference();
}

/// The length of a list. Any other attribute, and a reference, counts as one item.
ONNXDET_API std::size_t item_count(const Attribute& attribute);

/// "attribute 'axis' is given twice", or nothing if all names differ. Quickest for attributes sorted by name.
ONNXDET_API std::optional<std::string> repetition_among(std::span<const Attribute> attributes);

/// Null if there is none of that name.
ONNXDET_API const Attribute* find_attribute(std::span<const Attribute> attributes, std::string_view name);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/core/attribute.ipp"
#endif
