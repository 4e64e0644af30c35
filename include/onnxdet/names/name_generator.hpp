// Unique, reproducible names, with or without a graph.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "onnxdet/base/error.hpp"
#include "onnxdet/base/list_view.hpp"
#include "onnxdet/base/share.hpp"
#include "onnxdet/names/scope.hpp"

namespace onnxdet::inline v1 {

/// Makes `scope/path/hint`, plus `__s<seed>` unless the seed is 0. If that is taken it tries `..._0`, `..._1` and so
/// on.
class NameGenerator {
 public:
  explicit NameGenerator(std::uint64_t seed = 0) : state_(std::make_unique<State>(seed)) {}

  NameGenerator(NameGenerator&&) noexcept = default;
  NameGenerator& operator=(NameGenerator&&) noexcept = default;

  /// A name that has not been created or reserved before.
  std::string create(std::string_view hint) {
    detail::require_name(hint, "a hint");
    return std::string(state().names.create(*state().scopes, state().scopes->current(), hint));
  }

  /// Marks names that exist already, so that none of them is created.
  void reserve(const ListView<std::string_view>& names) {
    for (const std::string_view name : names) reserve(name);
  }
  template <std::convertible_to<std::string_view> Text>
  void reserve(const Text& name) {
    state().names.taken().reserve(name);
  }

  bool contains(std::string_view name) const { return state().names.taken().contains(name); }

  /// Opens a new scope inside the current one. A second `scaler` becomes `scaler_0`.
  ScopeGuard scope(std::string_view name) {
    const detail::ScopeId id = state().scopes->add_child(name);
    state().names.path(*state().scopes, id);
    return {state().scopes, id};
  }

  /// Continues in the scope at `path`, counted from the root: "encoder/layer_0". The empty path is the root.
  ScopeGuard resume_scope(std::string_view path) { return {state().scopes, state().scopes->add_path(path)}; }

  /// The path of the current scope.
  std::string scope_path() { return std::string(state().names.path(*state().scopes, state().scopes->current())); }

 private:
  struct State {
    explicit State(std::uint64_t seed) : names(seed) {}

    std::shared_ptr<detail::ScopeTree> scopes = detail::share<detail::ScopeTree>();
    detail::ScopedNames names;
  };

  State& state() const {
    if (!state_) detail::fail(ErrorCode::InvalidArgument, {"the name generator was moved from"});
    return *state_;
  }

  std::unique_ptr<State> state_;
};

}  // namespace onnxdet::inline v1
