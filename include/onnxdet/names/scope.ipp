#pragma once

#include "onnxdet/base/error.hpp"
#include "onnxdet/names/scope.hpp"

namespace onnxdet::inline v1 {
namespace detail {

ONNXDET_API ScopeId ScopeTree::add_child(std::string_view name) {
  require_name(name, "a scope's name");
  scopes_.push_back({text_.store(name), current(), false});
  return static_cast<ScopeId>(scopes_.size() - 1);
}

ONNXDET_API ScopeId ScopeTree::add_path(std::string_view path) {
  require_utf8(path, "a scope's path", ErrorCode::InvalidName);
  if (path.ends_with('/')) path.remove_suffix(1);
  if (path.empty()) return ScopeId::root;
  scopes_.push_back({text_.store(path), ScopeId::root, true});
  return static_cast<ScopeId>(scopes_.size() - 1);
}

ONNXDET_API std::string ScopeTree::describe(ScopeId id) const {
  FlatArray<ScopeId> chain;
  for (; id != ScopeId::root; id = (*this)[id].parent) chain.push_back(id);
  std::string path;
  for (; !chain.empty(); chain.pop_back()) {
    path += (*this)[chain.back()].name.view();
    if (chain.size() > 1) path += '/';
  }
  return path;
}

ONNXDET_API std::size_t ScopeTree::open(ScopeId id) {
  open_.push_back({id, false});
  return open_.size() - 1;
}

ONNXDET_API void ScopeTree::close(std::size_t ticket) noexcept {
  open_[ticket].closed = true;
  while (!open_.empty() && open_.back().closed) open_.pop_back();
}

ONNXDET_API std::string_view ScopedNames::path(const ScopeTree& tree, ScopeId id) {
  paths_.resize(tree.size());
  const auto path_of = [&](ScopeId scope) -> Path& { return paths_[static_cast<std::size_t>(scope)]; };
  if (path_of(id).settled) return path_of(id).text;

  FlatArray<ScopeId> unsettled;
  for (ScopeId scope = id; !path_of(scope).settled; scope = tree[scope].parent) unsettled.push_back(scope);
  for (; !unsettled.empty(); unsettled.pop_back()) {
    const ScopeTree::Scope& scope = tree[unsettled.back()];
    candidate_ = path_of(scope.parent).text;
    if (!candidate_.empty()) candidate_ += '/';
    candidate_ += scope.name.view();
    if (!scope.is_path) taken_paths_.claim(candidate_);
    path_of(unsettled.back()) = {text_.store(candidate_), true};
  }
  return path_of(id).text;
}

ONNXDET_API std::string_view ScopedNames::create(const ScopeTree& tree, ScopeId id, std::string_view hint) {
  if (id == ScopeId::root) {
    candidate_.clear();
  } else {
    candidate_ = path(tree, id);
    candidate_ += '/';
  }
  candidate_ += hint;
  if (!seed_.empty()) candidate_ += seed_;
  names_.claim(candidate_);
  return candidate_;
}

}  // namespace detail

ONNXDET_API ScopeGuard ScopeGuard::resume() const {
  if (!tree_) detail::fail(ErrorCode::InvalidArgument, {"a scope guard that was moved from cannot be resumed"});
  return {tree_, id_};
}

}  // namespace onnxdet::inline v1
