// The names of the rewrites, which of them are switched on, and how often each has applied.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "onnxdet/simplify/options.hpp"

namespace onnxdet::inline v1::detail {

/// In the order of `rewrite_infos`.
enum class RewriteKind : std::uint8_t {
  DeadCode,
  Initializers,
  EqualWeights,
  Duplicates,
  NoOps,
  Folding,
  Sizes,
  ConstantSizes,
  Branches,
  Broadcasts,
  Reshapes,
  Transposes,
  Slices,
  Casts,
  Concats,
  Layout,
  LayoutSums,
  OutputSizes,
};

inline constexpr RewriteInfo rewrite_infos[] = {
    {"dead-code", "Nodes and weights that no output needs go"},
    {"initializers", "A Constant node becomes an initializer"},
    {"equal-weights", "Equal constants become one"},
    {"duplicates", "Nodes with the same operator, inputs and attributes become one"},
    {"no-ops", "A node that returns its input goes"},
    {"folding", "A node whose inputs are constants becomes a constant"},
    {"sizes", "Shape code is replaced by its value, or by the fewest nodes that compute it"},
    {"constant-sizes", "Reshape, Expand and Slice take constants in place of computed sizes"},
    {"branches", "An If whose condition is known becomes its branch"},
    {"broadcasts", "An Expand or ConstantOfShape goes where its reader broadcasts anyway"},
    {"reshapes", "A chain of Reshape, Flatten, Squeeze and Unsqueeze becomes one node, or the keepdims of a reduction"},
    {"transposes", "Two Transposes become one, and so does one between two Reshapes"},
    {"slices", "Two Slices become one, and Slices that cover an axis become a Split, as does a sequence of parts"},
    {"casts", "A Cast that loses nothing is skipped by the next, and CastLike becomes Cast"},
    {"concats", "Nested Concats become one, without empty parts"},
    {"layout", "Nodes between Transposes work in the layout that needs the fewest"},
    {"layout-sums", "So do sums of floats, which a runtime may then add up in another order"},
    {"output-sizes", "An output's size gets what inference knows in place of a name that the exporter made up"},
};

class Tally {
 public:
  /// `others` are names that may be skipped too.
  Tally(std::span<const std::string> skipped, std::span<const RewriteInfo> others) {
    for (const std::string& name : skipped) {
      const auto is_named = [&](const RewriteInfo& info) { return info.name == name; };
      const auto* found = std::find_if(std::begin(rewrite_infos), std::end(rewrite_infos), is_named);
      if (found != std::end(rewrite_infos)) {
        is_skipped_[static_cast<std::size_t>(found - std::begin(rewrite_infos))] = true;
      } else if (std::none_of(others.begin(), others.end(), is_named)) {
        refuse(name, others);
      }
    }
  }

  bool allows(RewriteKind kind) const { return !is_skipped_[static_cast<std::size_t>(kind)]; }
  void allow(RewriteKind kind, bool is_allowed) { is_skipped_[static_cast<std::size_t>(kind)] = !is_allowed; }
  void take_counts(const Tally& other) {
    times_ = other.times_;
    total_ = other.total_;
  }
  void count(RewriteKind kind) {
    ++times_[static_cast<std::size_t>(kind)];
    ++total_;
  }
  /// Calls `rewrite` if its kind is allowed, and counts it if it returns true.
  template <class Rewrite>
  bool attempt(RewriteKind kind, Rewrite rewrite) {
    if (!allows(kind) || !rewrite()) return false;
    count(kind);
    return true;
  }

  std::size_t total() const { return total_; }
  std::vector<RewriteCount> counts() const {
    std::vector<RewriteCount> applied;
    for (std::size_t i = 0; i < times_.size(); ++i) {
      if (times_[i] > 0) applied.push_back({std::string(rewrite_infos[i].name), times_[i]});
    }
    return applied;
  }

 private:
  [[noreturn]] static void refuse(const std::string& name, std::span<const RewriteInfo> others) {
    std::string names;
    for (const RewriteInfo& info : rewrite_infos) names += text({names.empty() ? "" : ", ", info.name});
    for (const RewriteInfo& info : others) names += text({", ", info.name});
    fail(ErrorCode::InvalidArgument, {"there is no rewrite named ", quote(name), "; there are ", names});
  }

  std::array<bool, std::size(rewrite_infos)> is_skipped_{};
  std::array<std::size_t, std::size(rewrite_infos)> times_{};
  std::size_t total_ = 0;
};

}  // namespace onnxdet::inline v1::detail
