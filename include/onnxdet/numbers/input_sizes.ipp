#pragma once

#include <algorithm>
#include <limits>
#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/core/parse.hpp"
#include "onnxdet/core/placeholder.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/model/state.hpp"
#include "onnxdet/numbers/input_check.hpp"
#include "onnxdet/numbers/input_sizes.hpp"
#include "onnxdet/numbers/input_uses.hpp"

namespace onnxdet::inline v1::detail {
namespace size_search {

/// Strides and skip connections want powers of two. The others are the usual sides of images, and a second of sound.
inline constexpr std::int64_t likely_sizes[] = {8,     16, 32, 64, 128, 224, 256, 384, 512, 1024, 4096,
                                                16000, 28, 48, 96, 160, 192, 448, 518, 4,   2,    1};
/// These keep the cost of a search in proportion to the model.
inline constexpr int most_inferences = 400;
inline constexpr int most_trial_runs = 48;
inline constexpr std::size_t most_suspects = 6;
inline constexpr std::int64_t longest_summand = 1 << 30;
inline constexpr double most_elements = 1 << 24;

/// Its sizes, and its elements if shape code computes them.
inline std::vector<Dim> dims_in(const InputFacts& facts) {
  std::vector<Dim> dims = facts.elements != nullptr ? *facts.elements : std::vector<Dim>();
  if (facts.type != nullptr && facts.type->is_tensor() && facts.type->shape().is_ranked())
    dims.insert(dims.end(), facts.type->shape().begin(), facts.type->shape().end());
  return dims;
}

inline bool has_shape(const ValueView& input) {
  return !input.default_value() && input.type() && innermost(*input.type()).shape().is_ranked();
}

}  // namespace size_search

ONNXDET_API bool is_mask_name(std::string name) {
  for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return name.find("mask") != std::string::npos;
}

ONNXDET_API InputSizes::InputSizes(const Model& model, const RandomOptions& options)
    : model_(model), given_(options.given), default_size_(options.default_size.value_or(usual_size)) {
  if (default_size_ < 0) fail(ErrorCode::InvalidArgument, {"the default size is negative"});
  const SymbolSizes given = check_given_inputs(model, options.given);
  for (const auto& [symbol, first] : given) fixed_.insert(symbol, first.size);
  std::vector<Symbol> seen;
  for (const ValueView& input : model.graph().inputs()) {
    if (!input.type() || !innermost(*input.type()).shape().is_ranked()) continue;
    const Shape shape = innermost(*input.type()).shape();
    const Datum* datum = options.given.find(input.name());
    for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
      for (const std::string& symbol : named_dim(shape[axis], axis).symbols()) {
        symbols_.insert(symbol);
        if (datum == nullptr && !input.default_value()) seen.push_back({symbol, axis, is_mask_name(input.name())});
      }
    }
  }
  for (const auto& [symbol, size] : options.sizes) {
    if (!symbols_.contains(symbol)) {
      std::string known;
      for (const auto& entry : symbols_) known += text({known.empty() ? "; they have " : ", ", quote(entry.key)});
      fail(ErrorCode::InvalidName, {"the model's inputs have no symbol ", quote(symbol), known});
    }
    if (size < 0) fail(ErrorCode::InvalidArgument, {"the size of ", quote(symbol), " is negative"});
    if (fixed_.insert(symbol, size) || fixed_[symbol] == size) continue;
    fail(ErrorCode::ShapeMismatch, {quote(symbol), " cannot be ", size, ", as it is ", fixed_[symbol], " in the given ",
                                    quote(given.find(symbol)->input)});
  }
  for (const Symbol& symbol : seen) {
    if (fixed_.contains(symbol.name) || formula_of(symbol.name)) continue;
    if (positions_.insert(symbol.name, open_.size())) open_.push_back(symbol);
    if (!symbol.only_in_masks) open_[positions_[symbol.name]].only_in_masks = false;
  }
  if (open_.empty()) return;
  if (symbolic_.emplace(infer_at(nullptr)).failure) {
    symbolic_.reset();
    return;
  }
  for (const PlacedFinding& found : symbolic_->findings) {
    if (found.finding.severity == Severity::Error) always_faulty_.insert(found.place.node);
  }
  for (const NodeView& node : model.nodes("Concat")) {
    for (const Dim& dim :
         size_search::dims_in(symbolic_->facts_of(node.has_output(0) ? id_of(node.output(0)) : ValueId::none))) {
      const std::vector<std::string> parts = dim.symbols();
      if (!joined_length_ && parts.size() == 2 && dim == Dim(parts[0]) + Dim(parts[1])) joined_length_ = dim;
    }
  }
}

/// A file keeps an expression such as "past + sequence" only as the name of a symbol.
ONNXDET_API std::optional<Dim> InputSizes::formula_of(std::string_view symbol) const {
  std::string tight(symbol);
  std::erase(tight, ' ');
  const auto is_other = [&](std::string_view part) { return part.size() < tight.size() && symbols_.contains(part); };
  return is_placeholder(symbol) ? std::nullopt : parse_expression(tight, is_other);
}

/// Without `sizes`, the symbols stay.
ONNXDET_API Dim InputSizes::dim_at(const Sizes* sizes, const Dim& dim) const {
  return dim.substitute([&](std::string_view symbol) {
    if (const std::int64_t* fixed = fixed_.find(symbol)) return sizes != nullptr ? Dim(*fixed) : Dim(symbol);
    if (const std::optional<Dim> formula = formula_of(symbol)) return dim_at(sizes, *formula);
    const std::size_t* position = positions_.find(symbol);
    return sizes == nullptr ? Dim(symbol) : Dim(position != nullptr ? (*sizes)[*position] : default_size_);
  });
}

ONNXDET_API Shape InputSizes::shape_at(const Sizes& sizes, const Shape& shape) const {
  std::vector<Dim> dims;
  for (const Dim& dim : shape) {
    const Dim& size = dims.emplace_back(dim_at(&sizes, named_dim(dim, dims.size())));
    if (!size.is_static() || size.size() < 0) fail(ErrorCode::ShapeMismatch, {"the size ", dim, " would be ", size});
  }
  return dims;
}

ONNXDET_API double InputSizes::element_count(const Sizes& sizes) const {
  double total = 0;
  for (const ValueView& input : model_.graph().inputs()) {
    if (!size_search::has_shape(input)) continue;
    const Shape shape = innermost(*input.type()).shape();
    double count = 1;
    for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
      const Dim size = dim_at(&sizes, named_dim(shape[axis], axis));
      count *= size.is_static() ? static_cast<double>(size.size()) : size_search::most_elements;
    }
    total += count;
  }
  return total;
}

ONNXDET_API std::string InputSizes::describe(const Sizes& sizes) const {
  std::string out;
  for (std::size_t i = 0; i < open_.size(); ++i)
    out += text({i == 0 ? "" : ", ", escape_text(open_[i].name), "=", sizes[i]});
  return out;
}

ONNXDET_API Sizes InputSizes::with_whole_masks(Sizes sizes) const {
  const Dim length = joined_length_ ? dim_at(&sizes, *joined_length_) : Dim::unknown();
  for (std::size_t i = 0; i < open_.size() && length.is_static(); ++i) {
    if (open_[i].only_in_masks && open_[i].axis > 0) sizes[i] = length.size();
  }
  return sizes;
}

ONNXDET_API InferredModel InputSizes::infer_at(const Sizes* sizes) const {
  ModelEditor editor(model_.data());
  for (const ValueView& input : model_.graph().inputs()) {
    if (!size_search::has_shape(input) || !input.type()->is_tensor()) continue;
    std::vector<Dim> dims;
    const Datum* given = given_.find(input.name());
    for (const Dim& dim : given != nullptr ? given->tensor().shape() : input.shape())
      dims.push_back(dim_at(sizes, named_dim(dim, dims.size())));
    const Type type(input.dtype(), dims);
    editor.retype(id_of(input), &type);
  }
  return infer_model(editor.model(), {.fresh = true});
}

ONNXDET_API std::optional<InputSizes::Misfit> InputSizes::first_misfit(const Sizes& sizes) const {
  if (!symbolic_) return std::nullopt;
  std::optional<Misfit> first;
  try {
    for (const auto& [finding, place] : infer_at(&sizes).findings) {
      if (finding.severity != Severity::Error || always_faulty_.contains(place.node) || place.node == NodeId::none)
        continue;
      const NodeId node = place.call != NodeId::none ? place.call : place.node;
      const std::uint32_t rank = state_of(model_.graph()).flow().node_ranks[node];
      if (!first || rank < first->rank) first = {rank, node, Error(ErrorCode::ShapeMismatch, located_message(finding))};
    }
  } catch (const Error& negative_size) {
    return Misfit{0, NodeId::none, negative_size};
  }
  return first;
}

/// What to try for `node`, the likeliest first.
ONNXDET_API std::vector<Sizes> InputSizes::changes_for(NodeId node, const Sizes& sizes) const {
  using namespace size_search;
  HashSet<std::size_t> reaching;
  HashSet<std::int64_t> numbers;
  bool is_vague = false;
  for (const ValueId input : node != NodeId::none ? model_.data().inputs_of(node) : std::span<const ValueId>()) {
    for (const Dim& dim : dims_in(symbolic_->facts_of(input))) {
      if (dim.is_static() && dim.size() > 1) numbers.insert(dim.size());
      is_vague = is_vague || dim.is_unknown();
      for (const std::string& symbol : dim.symbols()) {
        if (const std::size_t* position = positions_.find(symbol)) reaching.insert(*position);
        is_vague = is_vague || !symbols_.contains(symbol);
      }
    }
  }
  // The batch is seldom at fault, and a later input mostly follows an earlier one.
  std::vector<std::size_t> suspects;
  for (const bool is_batch : {false, true}) {
    for (std::size_t i = open_.size(); i-- > 0 && suspects.size() < most_suspects;) {
      if ((open_[i].axis == 0) == is_batch && (is_vague || reaching.empty() || reaching.contains(i)))
        suspects.push_back(i);
    }
  }
  std::vector<Sizes> changes;
  // Symbols of one axis that are equal now may have to stay so.
  const auto set_with_its_like = [&](Sizes& changed, std::size_t i, std::int64_t size) {
    for (std::size_t j = 0; j < open_.size(); ++j) {
      if (open_[j].axis == open_[i].axis && sizes[j] == sizes[i]) changed[j] = size;
    }
  };
  const auto change_each = [&](std::int64_t size) {
    for (const std::size_t i : suspects) {
      set_with_its_like(changes.emplace_back(sizes), i, size);
      changes.emplace_back(sizes)[i] = size;
    }
  };
  for (const std::size_t j : suspects) change_each(sizes[j]);
  // Two inputs that must agree may differ in several axes, and then no single change gets further.
  Sizes& aligned = changes.emplace_back(sizes);
  for (const std::size_t i : suspects) {
    for (const std::size_t j : suspects) aligned[i] = open_[j].axis == open_[i].axis ? sizes[j] : aligned[i];
  }
  std::vector<std::int64_t> lengths;
  for (const auto& entry : fixed_) {
    if (lengths.size() < most_suspects) change_each(lengths.emplace_back(entry.value));
  }
  for (const std::size_t j : suspects) {
    if (open_[j].axis == 0) continue;
    for (const std::int64_t length : lengths)
      change_each(std::min(length, longest_summand) + std::min(sizes[j], longest_summand));
    lengths.push_back(sizes[j]);
  }
  for (const std::int64_t size : likely_sizes) {
    for (const std::int64_t step : {size, std::int64_t{0}}) {
      Sizes& together = changes.emplace_back(sizes);
      std::int64_t next = size;
      for (const std::size_t i : suspects) {
        if (open_[i].axis > 0 && together[i] == sizes[i])
          set_with_its_like(together, i, std::exchange(next, next + step));
      }
    }
    if (node != NodeId::none || suspects.size() == 1 || size < usual_size) change_each(size);
  }
  for (const auto& entry : numbers) change_each(entry.key);
  return changes;
}

/// Returns what is still wrong at the best sizes that it finds.
ONNXDET_API std::optional<InputSizes::Misfit> InputSizes::improve(Sizes& sizes, const Trial& trial) const {
  using namespace size_search;
  int runs = 0;
  const auto judge = [&](const Sizes& tried) -> std::optional<Misfit> {
    std::optional<Misfit> misfit = first_misfit(tried);
    if (misfit || !trial) return misfit;
    ++runs;
    const std::optional<Error> error = trial(tried);
    if (error) misfit = {std::numeric_limits<std::uint32_t>::max(), NodeId::none, *error};
    return misfit;
  };
  const double largest = std::max(most_elements, 4 * element_count(sizes));
  HashSet<std::string> tried;
  tried.insert(describe(sizes));
  std::optional<Misfit> misfit = judge(sizes);
  for (bool got_further = true; misfit && std::exchange(got_further, false);) {
    for (const Sizes& changed : changes_for(misfit->node, sizes)) {
      if (tried.size() > most_inferences || runs > most_trial_runs) break;
      if (element_count(changed) > largest || !tried.insert(describe(changed))) continue;
      std::optional<Misfit> next = judge(changed);
      got_further = !next || next->rank > misfit->rank;
      if (!got_further) continue;
      sizes = changed;
      misfit = std::move(next);
      break;
    }
  }
  return misfit;
}

ONNXDET_API Sizes InputSizes::solve(bool distinct, const Trial& trial) const {
  std::vector<Sizes> starts(distinct ? 3 : 1, Sizes(open_.size(), default_size_));
  for (std::size_t i = 0; distinct && i < open_.size(); ++i) {
    starts[0][i] += static_cast<std::int64_t>(i % 16);
    starts[1][i] += static_cast<std::int64_t>(open_[i].axis);
  }
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  std::optional<Error> first_error;
  for (const Sizes& start : starts) {
    Sizes sizes = with_whole_masks(start);
    const std::optional<Misfit> misfit = improve(sizes, trial);
    // The runtime has the last word, since it takes some nodes that the specification refuses.
    std::optional<Error> error;
    if (misfit) error = trial ? trial(sizes) : misfit->error;
    if (!error) return sizes;
    if (open_.empty()) throw Error(*error);
    std::string names;
    for (const Symbol& symbol : open_) names += text({names.empty() ? "" : ", ", quote(symbol.name)});
    if (first_error) continue;
    first_error.emplace(error->code(), text({"found no inputs that run; give the sizes of ", names,
                                             ", or the data. With ", describe(sizes), ": ", error->what()}));
  }
  throw Error(*first_error);
}

ONNXDET_API std::vector<Sizes> InputSizes::around_conditions(const Sizes& usual) const {
  constexpr std::size_t most_sets = 12;
  std::vector<Sizes> found;
  for (const NodeView& node : symbolic_ ? model_.nodes() : std::vector<NodeView>()) {
    if (!is_comparison(node)) continue;
    std::vector<Dim> operands;
    for (const ValueView& input : node.inputs()) {
      const std::vector<Dim>* elements = symbolic_->facts_of(id_of(input)).elements;
      const std::optional<Tensor> constant = input.constant();
      if (elements != nullptr && elements->size() == 1) {
        operands.push_back(elements->front());
      } else if (constant && constant->element_count() == 1 && is_integer(constant->dtype())) {
        operands.push_back(Dim::integer(integers_of(*constant).front()));
      }
    }
    for (const Dim& size : operands) {
      const std::size_t* position = size.is_symbolic() ? positions_.find(size.symbols().back()) : nullptr;
      for (const Dim& bound : operands) {
        if (position == nullptr || !bound.is_static() || bound.size() < 1 || bound.size() > 1 << 14) continue;
        for (const std::int64_t step : {0, 1}) {
          Sizes sizes = usual;
          sizes[*position] = bound.size() + step;
          if (found.size() < most_sets && !has_item(found, sizes)) found.push_back(std::move(sizes));
        }
      }
    }
  }
  return found;
}

}  // namespace onnxdet::inline v1::detail
