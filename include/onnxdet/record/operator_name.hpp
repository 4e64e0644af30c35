// How a caller says which operator a node runs.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace onnxdet::inline v1 {
namespace detail {

/// Text that ends with the object that holds it, such as a `std::string`: not a literal, a pointer or a view.
template <class Text>
concept OwnsItsText = std::is_class_v<Text> && !std::same_as<Text, std::string_view>;

/// A shared copy of a domain and a name, or nothing. A `std::shared_ptr` would do, but cannot be `constexpr`.
class KeptSpelling {
 public:
  constexpr KeptSpelling() = default;
  constexpr KeptSpelling(const KeptSpelling& other) noexcept : copy_(other.copy_) {
    if (copy_ != nullptr) ++copy_->users;
  }
  constexpr KeptSpelling& operator=(KeptSpelling other) noexcept {
    std::swap(copy_, other.copy_);
    return *this;
  }
  constexpr ~KeptSpelling() {
    if (copy_ != nullptr) release();
  }

  /// Copies the two texts, and points the views at the copies.
  void keep(std::string_view& domain, std::string_view& name) {
    copy_ = new Copy{std::string(domain), std::string(name)};
    domain = copy_->domain;
    name = copy_->name;
  }

 private:
  struct Copy {
    std::string domain;
    std::string name;
    std::atomic<std::size_t> users{1};
  };

  [[gnu::noinline]] void release() noexcept {
    if (--copy_->users == 0) delete copy_;  // NOLINT(clang-analyzer-cplusplus.NewDelete): it cannot follow the count.
  }

  Copy* copy_ = nullptr;
};

}  // namespace detail

/// `"MatMul"` for a standard operator of any domain; `{"com.example", "Fuse"}` for a custom one.
///
/// It keeps a copy of a `std::string`, so it may outlive one. It only points to a literal or a view.
struct OperatorName {
  template <std::convertible_to<std::string_view> Text>
  constexpr OperatorName(const Text& operator_name) : name(operator_name) {
    if constexpr (detail::OwnsItsText<Text>) keep();
  }
  constexpr OperatorName(std::string_view operator_domain, std::string_view operator_name)
      : domain(operator_domain), name(operator_name) {}
  template <std::convertible_to<std::string_view> Domain = std::string_view,
            std::convertible_to<std::string_view> Text = std::string_view>
    requires(detail::OwnsItsText<Domain> || detail::OwnsItsText<Text>)
  constexpr OperatorName(const Domain& operator_domain, const Text& operator_name)
      : domain(operator_domain), name(operator_name) {
    keep();
  }

  std::string_view domain;
  std::string_view name;
  bool is_unchecked = false;

  /// For `auto [domain, name, is_unchecked] = op`.
  template <std::size_t Index>
  constexpr auto& get() {
    return member<Index>(*this);
  }
  template <std::size_t Index>
  constexpr const auto& get() const {
    return member<Index>(*this);
  }

 private:
  template <std::size_t Index, class Self>
  static constexpr auto& member(Self& self) {
    if constexpr (Index == 2) {
      return self.is_unchecked;
    } else {
      return Index == 0 ? self.domain : self.name;
    }
  }

  constexpr void keep() {
    if (!std::is_constant_evaluated()) kept_.keep(domain, name);
  }

  detail::KeptSpelling kept_;
};

/// An operator that a runtime has in the default domain though ONNX does not. Its outputs must be declared.
template <std::convertible_to<std::string_view> Text>
  requires detail::OwnsItsText<Text>
constexpr OperatorName unchecked(const Text& name) {
  OperatorName op(name);
  op.is_unchecked = true;
  return op;
}
constexpr OperatorName unchecked(std::string_view name) {
  OperatorName op(name);
  op.is_unchecked = true;
  return op;
}

}  // namespace onnxdet::inline v1

template <>
struct std::tuple_size<onnxdet::OperatorName> : std::integral_constant<std::size_t, 3> {};
template <std::size_t Index>
struct std::tuple_element<Index, onnxdet::OperatorName> : std::conditional<Index == 2, bool, std::string_view> {};
