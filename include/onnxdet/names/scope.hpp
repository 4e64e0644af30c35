// Scopes: the folders of generated names.
//
// Opening a scope only records it. Its path (`scaler`, or `scaler_0` for the second of that name) is settled when it is
// first asked for, which lets a builder settle paths in the order of its walk instead of the order of the calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/names/name_table.hpp"

namespace onnxdet::inline v1 {
namespace detail {

enum class ScopeId : std::uint32_t { root = 0 };

/// The scopes that were opened, and which of them are open now.
class ScopeTree {
 public:
  struct Scope {
    Name name;
    ScopeId parent = ScopeId::root;
    bool is_path = false;  ///< The name is a whole path, to be taken as it stands.
  };

  ScopeId current() const { return open_.empty() ? ScopeId::root : open_.back().scope; }
  const Scope& operator[](ScopeId id) const { return scopes_[static_cast<std::size_t>(id)]; }
  std::size_t size() const { return scopes_.size(); }

  ONNXDET_API ScopeId add_child(std::string_view name);
  ONNXDET_API ScopeId add_path(std::string_view path);
  /// The names from the root down, without the numbers that tell equal names apart. For messages.
  ONNXDET_API std::string describe(ScopeId id) const;

  /// Returns the ticket for `close`.
  ONNXDET_API std::size_t open(ScopeId id);
  /// Scopes may close in any order, as the guards in a container do.
  ONNXDET_API void close(std::size_t ticket) noexcept;

 private:
  struct Opened {
    ScopeId scope;
    bool closed;
  };

  std::vector<Scope> scopes_ = std::vector<Scope>(1);
  FlatArray<Opened> open_;
  TextArena text_;
};

/// Hands out names in the scopes of a tree.
class ScopedNames {
 public:
  explicit ScopedNames(std::uint64_t seed, NameTable taken = {}) : names_(std::move(taken)), seed_(seed_suffix(seed)) {}

  NameTable& taken() { return names_; }
  const NameTable& taken() const { return names_; }

  /// Settles the path of `id` if this is its first use.
  ONNXDET_API std::string_view path(const ScopeTree& tree, ScopeId id);
  /// `path/hint`, the seed, and a suffix if that is taken. The view lasts until the next call.
  ONNXDET_API std::string_view create(const ScopeTree& tree, ScopeId id, std::string_view hint);

 private:
  struct Path {
    Name text;
    bool settled = false;
  };

  NameTable names_;
  NameTable taken_paths_;
  std::vector<Path> paths_{{{}, true}};
  TextArena text_;
  std::string seed_;
  std::string candidate_;
};

}  // namespace detail

/// Keeps a scope open while it lives.
class [[nodiscard]] ScopeGuard {
 public:
  /// Not part of the stable interface.
  ScopeGuard(std::shared_ptr<detail::ScopeTree> tree, detail::ScopeId id)
      : tree_(std::move(tree)), id_(id), ticket_(tree_->open(id)) {}

  ScopeGuard(ScopeGuard&& other) noexcept = default;
  ScopeGuard& operator=(ScopeGuard&& other) noexcept {
    if (this != &other) {
      close();
      tree_ = std::move(other.tree_);
      id_ = other.id_;
      ticket_ = other.ticket_;
    }
    return *this;
  }
  ~ScopeGuard() { close(); }

  /// Leaves the scope before the guard's end.
  void close() noexcept {
    if (tree_ && ticket_ != closed) tree_->close(std::exchange(ticket_, closed));
  }

  /// Enters this very scope again, also after `close()`, whatever number it has or will get.
  ONNXDET_API ScopeGuard resume() const;

 private:
  static constexpr std::size_t closed = ~std::size_t{0};

  std::shared_ptr<detail::ScopeTree> tree_;  // Shared, so that a guard may outlive its generator or builder.
  detail::ScopeId id_;
  std::size_t ticket_;
};

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/names/scope.ipp"
#endif
