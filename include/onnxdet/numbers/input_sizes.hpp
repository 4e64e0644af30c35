// Finds sizes for the symbols of a model's inputs at which the model runs.
//
// Inference with numbers in place of the symbols shows the first node that they do not suit. The search changes the
// symbols that reach that node until the first such node is a later one, and repeats that. What inference cannot see,
// such as an index past the end of a mask, is left to a trial run.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "onnxdet/infer/driver.hpp"
#include "onnxdet/model/model.hpp"
#include "onnxdet/numbers/random_options.hpp"

namespace onnxdet::inline v1::detail {

/// The sizes of the symbols that the user left open, in the order of `InputSizes::open_symbols`.
using Sizes = std::vector<std::int64_t>;

inline constexpr std::int64_t usual_size = 3;

/// The symbol of one axis of an input. A size without a name is called after its axis.
inline Dim named_dim(const Dim& dim, std::size_t axis) { return dim.is_unknown() ? Dim(text({"?", axis})) : dim; }

ONNXDET_API bool is_mask_name(std::string name);

class InputSizes {
 public:
  struct Symbol {
    std::string name;
    std::size_t axis;    ///< Where it is first seen.
    bool only_in_masks;  ///< Then it may stand for the past and the new tokens together.
  };
  /// Runs the model at these sizes, and returns the error if that fails.
  using Trial = std::function<std::optional<Error>(const Sizes&)>;

  /// An error if the options do not suit the model's inputs.
  ONNXDET_API InputSizes(const Model& model, const RandomOptions& options);

  const std::vector<Symbol>& open_symbols() const { return open_; }
  ONNXDET_API Shape shape_at(const Sizes& sizes, const Shape& shape) const;
  /// Of all inputs that are drawn.
  ONNXDET_API double element_count(const Sizes& sizes) const;
  /// "N=3, S=4"
  ONNXDET_API std::string describe(const Sizes& sizes) const;

  /// Gives each mask the length of the past and the new tokens, if the model joins two such sizes.
  ONNXDET_API Sizes with_whole_masks(Sizes sizes) const;
  /// Whether inference has no objection.
  bool suits(const Sizes& sizes) const { return !first_misfit(sizes); }
  /// Sizes near the default one. An error that names the symbols to give if it finds none.
  ONNXDET_API Sizes solve(bool distinct, const Trial& trial = {}) const;
  /// Sizes on both sides of the constants that the model compares a size with. They need not suit it.
  ONNXDET_API std::vector<Sizes> around_conditions(const Sizes& usual) const;

 private:
  struct Misfit {
    std::uint32_t rank;  ///< How far the model gets.
    NodeId node;         ///< `none` if only the trial run failed.
    Error error;
  };

  ONNXDET_API Dim dim_at(const Sizes* sizes, const Dim& dim) const;
  ONNXDET_API std::optional<Dim> formula_of(std::string_view symbol) const;
  ONNXDET_API InferredModel infer_at(const Sizes* sizes) const;
  ONNXDET_API std::optional<Misfit> first_misfit(const Sizes& sizes) const;
  ONNXDET_API std::vector<Sizes> changes_for(NodeId node, const Sizes& sizes) const;
  ONNXDET_API std::optional<Misfit> improve(Sizes& sizes, const Trial& trial) const;

  Model model_;
  NamedData given_;
  std::int64_t default_size_;
  HashSet<std::string> symbols_;
  HashMap<std::string, std::int64_t> fixed_;
  std::vector<Symbol> open_;
  HashMap<std::string, std::size_t> positions_;  ///< In `open_`.
  std::optional<InferredModel> symbolic_;        ///< Nothing if no symbol is open, or the model is past a limit.
  HashSet<NodeId> always_faulty_;
  std::optional<Dim> joined_length_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/numbers/input_sizes.ipp"
#endif
