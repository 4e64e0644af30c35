#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/edit/built_in_sizes.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/transform/inline.hpp"

namespace onnxdet::inline v1::detail {
namespace built_in_sizes {

/// The sizes of a tensor before and after the edit.
struct Resizing {
  const Shape& before;
  const Shape& after;

  bool changes(std::size_t axis) const { return before[axis] != after[axis]; }
};

/// Where an axis lies in the row-major order: the products of the sizes before it, and up to it.
struct Extent {
  std::uint64_t from;
  std::uint64_t to;

  bool is_unit() const { return from == to; }
  /// Whether a Reshape puts some of `input` into this axis.
  bool takes_from(const Extent& input) const {
    if (input.is_unit()) return from <= input.from && input.from <= to;
    return std::max(from, input.from) < std::min(to, input.to);
  }
};

/// A prime stands for each size that is no number. Empty for an empty or huge tensor.
inline std::vector<Extent> extents_of(const Shape& shape, std::size_t free_axis = SIZE_MAX, std::uint64_t count = 0) {
  constexpr std::uint64_t stand_in = 101;
  constexpr std::uint64_t largest = std::uint64_t{1} << 62U;
  std::vector<std::uint64_t> sizes;
  std::uint64_t product = 1;
  for (const Dim& dim : shape) {
    const std::uint64_t size = dim.is_static() ? static_cast<std::uint64_t>(dim.size()) : stand_in;
    sizes.push_back(sizes.size() == free_axis ? 1 : size);
    if (sizes.back() == 0 || sizes.back() > largest / product) return {};
    product *= sizes.back();
  }
  if (free_axis < sizes.size()) {
    if (count % product != 0) return {};
    sizes[free_axis] = count / product;
  }
  std::vector<Extent> extents;
  for (const std::uint64_t size : sizes) {
    const std::uint64_t from = extents.empty() ? 1 : extents.back().to;
    extents.push_back({from, from * size});
  }
  return extents;
}

/// An axis of size 1 is known only by its turn among those that stand together. Returns the output's axis of that turn.
inline std::optional<std::size_t> same_unit_axis(const std::vector<Extent>& in, std::size_t axis,
                                                 const std::vector<Extent>& out) {
  if (!in[axis].is_unit()) return std::nullopt;
  std::size_t turn = 0;
  while (turn < axis && in[axis - turn - 1].is_unit()) ++turn;
  for (std::size_t i = 0; i < out.size(); ++i) {
    if (out[i].is_unit() && out[i].from == in[axis].from && turn-- == 0) return i;
  }
  return std::nullopt;
}

/// Whether the -1 of a Reshape, at `free_axis`, makes up for a change in an axis that the target has as a number.
/// `is_batch` says that only the first axes of the model's inputs were changed.
inline bool mixes_axes(const Resizing& input, const Resizing& output, std::size_t free_axis, bool is_batch) {
  const std::vector<Extent> in = extents_of(input.before);
  const std::vector<Extent> out = in.empty() ? in : extents_of(output.before, free_axis, in.back().to);
  if (out.empty()) return false;
  for (std::size_t axis = 0; axis < in.size(); ++axis) {
    if (!input.before[axis].is_static() || !input.changes(axis)) continue;
    const std::optional<std::size_t> same = same_unit_axis(in, axis, out);
    bool is_followed = out[free_axis].takes_from(in[axis]) && same.value_or(free_axis) == free_axis;
    // A -1 that was 1 may split an outer factor off the axis, as a batch off [batch * heads]. But after an axis of 1,
    // as in [1,S] to [-1,8], it more likely stands for that axis.
    const bool follows_unit = axis > 0 && in[axis - 1].is_unit();
    is_followed |= !in[axis].is_unit() && out[free_axis].is_unit() && out[free_axis].from == in[axis].from &&
                   (is_batch || !follows_unit);
    // The target may also copy a size, or compute one from the input's.
    for (std::size_t i = 0; i < out.size(); ++i)
      is_followed |= i != free_axis && output.changes(i) && out[i].takes_from(in[axis]);
    if (!is_followed) return true;
  }
  return false;
}

inline std::optional<std::size_t> free_axis_of(const InputFacts& target) {
  if (target.constant != nullptr && is_integer(target.constant->dtype())) {
    const std::vector<std::int64_t> sizes = integers_of(*target.constant);
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] == -1) return i;
    }
  }
  for (std::size_t i = 0; target.elements != nullptr && i < target.elements->size(); ++i) {
    if ((*target.elements)[i] == -1) return i;
  }
  return std::nullopt;
}

struct ResizedInput {
  std::string name;
  Type before;
  Type after;
  SourceLocation location;
};

inline bool changes_only_batch(const ResizedInput& input) {
  const Shape& before = input.before.shape();
  return std::equal(before.begin() + 1, before.end(), input.after.shape().begin() + 1);
}

/// The inputs that had a number where they now have another size.
inline FlatArray<ResizedInput> resized_inputs(const Edits& edits) {
  const ModelData& source = edits.model.data();
  FlatArray<ResizedInput> inputs;
  for (const ValueId input : source.graphs[source.main].inputs) {
    const auto edit = edits.value_types.find(input);
    const Type* before = source.type_of(input);
    if (edit == edits.value_types.end() || before == nullptr) continue;
    const Type& after = edit->second.change;
    if (!before->is_tensor() || !after.is_tensor() || !before->shape().is_ranked() ||
        before->shape().rank() != after.shape().rank())
      continue;
    std::vector<Dim> sizes = after.shape().dims();
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      if (before->shape()[axis].is_static()) sizes[axis] = before->shape()[axis];
    }
    if (sizes == after.shape().dims()) continue;
    const auto renamed = edits.value_names.find(input);
    inputs.push_back(
        {renamed != edits.value_names.end() ? renamed->second.change : std::string(source.values[input].name),
         {after.dtype(), std::move(sizes)},
         after,
         edit->second.location});
  }
  return inputs;
}

/// Other sizes that a model may take: a multiple, a smaller one, and the next of the form 2^k + 1.
using Trial = std::int64_t (*)(std::int64_t size);
inline constexpr Trial trials[] = {
    [](std::int64_t size) { return 2 * size; }, [](std::int64_t size) { return size / 2; },
    [](std::int64_t size) { return 2 * size - 1; }, [](std::int64_t size) { return size - 1; }};

inline Type tried(const ResizedInput& input, Trial trial, bool keeps_last_size = false) {
  constexpr std::int64_t largest = std::int64_t{1} << 40U;
  std::vector<Dim> sizes = input.after.shape().dims();
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const Dim& old = input.before.shape()[axis];
    if (sizes[axis].is_static() || !old.is_static()) continue;
    // A size of 1 would broadcast to anything, and so prove nothing.
    const std::int64_t other = trial(std::min(old.size(), largest));
    sizes[axis] = other > 1 ? other : old.size() + 1;
    if (keeps_last_size && axis > 0 && axis + 1 == sizes.size()) sizes[axis] = old;
  }
  return {input.after.dtype(), std::move(sizes)};
}

/// A body has sizes only within a call.
inline Model with_calls_inlined(const Model& model, const OperatorLibrary& operators) {
  try {
    return model.data().functions.empty() ? model : inline_functions(model, {.operators = operators}).model;
  } catch (const Error&) {
    return model;  // Its calls are still inferred.
  }
}

class Search {
 public:
  Search(const Model& result, const FlatArray<ResizedInput>& inputs, const OperatorLibrary& operators)
      : inputs_(inputs),
        settings_{.operators = operators, .fresh = true},
        editor_(with_calls_inlined(result, operators).data()),
        model_(editor_.model()),
        before_(infer_at(nullptr)),
        is_batch_(all_of(inputs, changes_only_batch)) {}

  /// `rewritten` has an output's name for each node whose inputs the user has set.
  void run(const HashSet<std::string_view>& rewritten) {
    if (before_.failure) return;
    const InferredModel after = first_fitting_trial();
    if (after.failure) return;
    for (const GraphId graph : graphs_under(model_, model_.main)) {
      for (const NodeId node : model_.graphs[graph].nodes) {
        const std::span<const ValueId> outputs = model_.outputs_of(node);
        if (outputs.size() != 1 || outputs[0] == ValueId::none || model_.inputs_of(node).empty()) continue;
        if (!rewritten.contains(model_.values[outputs[0]].name.view())) check(node, after);
      }
    }
  }

 private:
  /// Null gives the old sizes.
  InferredModel infer_at(Trial trial, bool keeps_last_size = false) {
    HashMap<std::string_view, Type> types;
    for (const ResizedInput& input : inputs_)
      types.insert(std::string_view(input.name),
                   trial != nullptr ? tried(input, trial, keeps_last_size) : input.before);
    for (const ValueId input : model_.graphs[model_.main].inputs) {
      if (const Type* type = types.find(model_.values[input].name.view())) editor_.retype(input, type);
    }
    return infer_model(model_, settings_);
  }

  InferredModel first_fitting_trial(bool keeps_last_size = false) {
    HashSet<NodeId> faulty_before;
    for (const PlacedFinding& placed : before_.findings) {
      if (placed.finding.severity == Severity::Error) faulty_before.insert(placed.place.node);
    }
    std::string first_problem;
    bool is_in_product = false;
    for (const Trial trial : trials) {
      InferredModel inferred = infer_at(trial, keeps_last_size);
      bool fits = true;
      for (const auto& [finding, place] : inferred.findings) {
        if (finding.severity != Severity::Error || finding.code == ErrorCode::LimitExceeded ||
            faulty_before.contains(place.node))
          continue;
        fits = false;
        if (!first_problem.empty()) continue;
        first_problem = located_message(finding);
        is_in_product = place.node != NodeId::none && is_among(model_.operator_of(place.node).name, "Gemm MatMul");
      }
      if (fits) return inferred;
    }
    // Weights fix the number of features, and a runtime says so if it is given another.
    if (is_in_product && !keeps_last_size) return first_fitting_trial(true);
    const ResizedInput& input = inputs_.front();
    fail_at(input.location, ErrorCode::ShapeMismatch,
            {"the model has the old sizes built in: where ", quote(input.name), " is ",
             tried(input, trials[0], keeps_last_size), ", ", first_problem});
  }

  std::optional<Resizing> resizing_of(ValueId value, const InferredModel& after) const {
    if (value == ValueId::none) return std::nullopt;
    const Type* types[] = {before_.facts_of(value).type, after.facts_of(value).type};
    const auto is_ranked = [](const Type* type) {
      return type != nullptr && type->is_tensor() && type->shape().is_ranked();
    };
    if (!all_of(types, is_ranked) || types[0]->shape().rank() != types[1]->shape().rank()) return std::nullopt;
    return Resizing{types[0]->shape(), types[1]->shape()};
  }

  void check(NodeId node, const InferredModel& after) const {
    const OperatorData& op = model_.operator_of(node);
    const std::span<const ValueId> inputs = model_.inputs_of(node);
    const std::optional<Resizing> input = resizing_of(inputs[0], after);
    const std::optional<Resizing> output = resizing_of(model_.outputs_of(node)[0], after);
    if (!input || !output || input->before.rank() == 0 || output->before.rank() == 0) return;
    bool is_built_in = false;
    if (is_operator(op, "", "Reshape") && inputs.size() > 1 && inputs[1] != ValueId::none) {
      const std::optional<std::size_t> free_axis = free_axis_of(after.facts_of(inputs[1]));
      is_built_in =
          free_axis && *free_axis < output->before.rank() && mixes_axes(*input, *output, *free_axis, is_batch_);
    } else if (is_operator(op, "", "Resize") || is_operator(op, "", "Slice")) {
      // It left the batch as it was, and would now crop it or interpolate between its rows. On a later axis, or in a
      // list of sizes, a fixed size is usually meant.
      is_built_in = input->before.rank() > 1 && input->changes(0) && input->before[0].is_static() &&
                    output->before[0] == input->before[0] && !output->changes(0);
    }
    if (!is_built_in) return;
    fail_at(inputs_.front().location, ErrorCode::ShapeMismatch,
            {"after this edit, ", describe_node(model_, node), " has an old size built in: it made ", output->before,
             " of ", input->before, ", and would make ", output->after, " of ", input->after,
             "; give it other sizes with Editor::set_input"});
  }

  const FlatArray<ResizedInput>& inputs_;
  InferenceSettings settings_;
  ModelEditor editor_;
  const ModelData& model_;
  InferredModel before_;
  bool is_batch_;
};

}  // namespace built_in_sizes

ONNXDET_API void refuse_built_in_sizes(const Model& result, const Edits& edits, const OperatorLibrary& operators) {
  const FlatArray<built_in_sizes::ResizedInput> inputs = built_in_sizes::resized_inputs(edits);
  if (inputs.empty()) return;
  const ModelData& source = edits.model.data();
  HashSet<std::string_view> rewritten;
  for (const auto& edit : edits.node_inputs) {
    const std::span<const ValueId> outputs = source.outputs_of(std::get<0>(edit.first));
    if (std::get<1>(edit.first) == 0 || outputs.empty() || outputs[0] == ValueId::none) continue;
    const auto renamed = edits.value_names.find(outputs[0]);
    rewritten.insert(renamed != edits.value_names.end() ? std::string_view(renamed->second.change)
                                                        : source.values[outputs[0]].name.view());
  }
  built_in_sizes::Search(result, inputs, operators).run(rewritten);
}

}  // namespace onnxdet::inline v1::detail
