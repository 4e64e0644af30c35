// Unique, reproducible names, with or without a graph.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "onnxdet/base/list_view.hpp"
#include "onnxdet/names/scope.hpp"

namespace onnxdet::inline v1 {

/// Makes `scope/path/hint`, plus `__s<seed>` unless the seed is 0. If that is taken it tries `..._0`, `..._1` and so
/// on.
class NameGenerator {
 public:
  explicit NameGenerator(std::uint64_t seed = 0) : names_(seed) {}

  NameGenerator(NameGenerator&&) noexcept = default;
  NameGenerator& operator=(NameGenerator&&) noexcept = default;

  /// A name that has not been created or reserved before.
  std::string create(std::string_view hint) {
    detail::require_name(hint, "a hint");
    return std::string(names_.create(*scopes_, scopes_->current(), hint));
  }

  /// Marks names that exist already, so that none of them is created.
  void reserve(const ListView<std::string_view>& names) {
    for (const std::string_view name : names) reserve(name);
  }
  template <std::convertible_to<std::string_view> Text>
  void reserve(const Text& name) {
    names_.taken().reserve(name);
  }

  bool contains(std::string_view name) const { return names_.taken().contains(name); }

  /// Opens a new scope inside the current one. A second `scaler` becomes `scaler_0`.
  ScopeGuard scope(std::string_view name) {
    const detail::ScopeId id = scopes_->add_child(name);
    names_.path(*scopes_, id);
    return {scopes_, id};
  }

  /// Continues in the scope at `path`, counted from the root: "encoder/layer_0". The empty path is the root.
  ScopeGuard resume_scope(std::string_view path) { return {scopes_, scopes_->add_path(path)}; }

  /// The path of the current scope.
  std::string scope_path() { return std::string(names_.path(*scopes_, scopes_->current())); }

 private:
  std::shared_ptr<detail::ScopeTree> scopes_ = std::make_shared<detail::ScopeTree>();
  detail::ScopedNames names_;
};

}  // namespace onnxdet::inline v1
