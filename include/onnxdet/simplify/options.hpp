// What `simplify` is told, and the rows of its report.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/lower/target.hpp"

namespace onnxdet::inline v1 {

/// One of the rewrites that `simplify` has.
struct RewriteInfo {
  std::string_view name;
  std::string_view summary;
};

namespace detail {
class Fuser;
}  // namespace detail

/// The rewrites that round. `fusions()` from <onnxdet/fuse.hpp> gives them, and the default is none.
struct Fusions {
  /// Not part of the stable interface.
  const detail::Fuser* fuser = nullptr;
};

/// What `simplify` may assume, and what it must leave alone.
struct SimplifyOptions {
  /// Rewrites to leave out, as `simplify_rewrites` and `fusion_rewrites` name them.
  std::vector<std::string> skip{};
  /// Values of the main graph that stay, with their names. A weight among them is not taken for a constant.
  std::vector<std::string> keep{};
  /// Takes two axes of the inputs to be of one size if they have one symbol. Many files do not keep that promise.
  bool trust_symbols = false;
  /// Rules for other operators than ONNX's own.
  OperatorLibrary operators{};
  /// What runs there before still does. Its own operators need not be given again.
  Target target{};
  /// Your word that no tensor is ever empty, which lets more Reshapes take constant sizes.
  bool assume_nonempty = false;
  /// Makes a constant of each input that has a default, as older exporters list the weights.
  bool freeze_weights = false;
  /// With `fusions()`, it also merges nodes where that changes how numbers round.
  Fusions fuse{};
};

/// The nodes of one operator, in all graphs and functions.
struct OperatorCount {
  std::string name;  ///< "Name", or "domain.Name" outside the default domain.
  std::size_t before = 0;
  std::size_t after = 0;
};

/// How often one rewrite applied.
struct RewriteCount {
  std::string name;
  std::size_t times = 0;
};

}  // namespace onnxdet::inline v1
