#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/io/training_info.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/simplify/fuser.hpp"
#include "onnxdet/simplify/interface.hpp"
#include "onnxdet/simplify/node_order.hpp"
#include "onnxdet/simplify/round.hpp"
#include "onnxdet/simplify/simplify.hpp"
#include "onnxdet/simplify/tally.hpp"
#include "onnxdet/simplify/targeted.hpp"
#include "onnxdet/transform/frame.hpp"
#include "onnxdet/transform/infer.hpp"
#include "onnxdet/transform/mend.hpp"
#include "onnxdet/transform/name_errors.hpp"

namespace onnxdet::inline v1::detail {
namespace simplifying {

/// Each round makes the model smaller, and real ones settle in a few. This bounds the time for a contrived one.
inline constexpr int most_rounds = 64;

inline std::vector<OperatorCount> count_operators(const ModelData& before, const ModelData& after) {
  HashMap<std::string, OperatorCount> counts;
  const auto count = [&](const ModelData& model, std::size_t OperatorCount::* column) {
    for (const GraphId root : roots_of(model)) {
      for (const GraphId graph : graphs_under(model, root)) {
        for (const NodeId node : model.graphs[graph].nodes) {
          const OperatorData& op = model.operator_of(node);
          const std::string_view domain = canonical_domain(op.domain);
          const std::string name = text({domain, domain.empty() ? "" : ".", op.name.view()});
          ++(counts.find_or_add(name, [&] { return OperatorCount{name}; }).*column);
        }
      }
    }
  };
  count(before, &OperatorCount::before);
  count(after, &OperatorCount::after);
  std::vector<OperatorCount> rows;
  for (const auto& entry : counts) rows.push_back(entry.value);
  std::sort(rows.begin(), rows.end(), [](const OperatorCount& a, const OperatorCount& b) { return a.name < b.name; });
  return rows;
}

/// A Gradient names values in its attributes, and its result depends on every node between them.
inline bool takes_gradients(const ModelData& model) {
  constexpr std::string_view domain = "ai.onnx.preview.training";
  for (const NodeData& node : model.nodes) {
    if (is_operator(model.operators[node.op], domain, "Gradient")) return true;
  }
  const FlatArray<TrainingNode> training = training_nodes(model);
  return any_of(training, [&](const TrainingNode& node) { return node.domain == domain && node.op == "Gradient"; });
}

inline std::optional<std::string> why_left_alone(const ModelData& model) {
  if (takes_gradients(model))
    return "the model is left as it is, because a Gradient depends on how its values are computed";
  for (const ValueData& value : model.values) {
    if (value.type != TypeId::none && is_newer(innermost(model.types[value.type]).dtype()))
      return text(
          {"the model is left as it is, because ", quote(value.name), " has an element type from a later ONNX"});
  }
  const int opset = imported_version(model.imports, "").value_or(oldest_opset);
  if (opset >= oldest_opset && opset <= newest_opset) return std::nullopt;
  return text({"the model is left as it is, because it imports opset ", opset, " and the known ones are ", oldest_opset,
               " to ", newest_opset});
}

inline std::vector<std::string> notes_on_outputs(const Model& source, const Model& result) {
  std::vector<std::string> notes;
  const std::vector<ValueInfo> before = source.outputs();
  const std::vector<ValueInfo> after = result.outputs();
  for (std::size_t i = 0; i < before.size(); ++i) {
    const std::optional<Type>& old_type = before[i].type;
    const std::optional<Type>& new_type = after[i].type;
    if (!old_type || !new_type || *old_type == *new_type) continue;
    notes.push_back(text({"output ", quote(before[i].name), " was declared as ", *old_type, ", but is ", *new_type}));
  }
  return notes;
}

inline Model simplified(const TransformStep& step, const SimplifyOptions& options, Tally& tally, FusionReport& fused) {
  throw_first_error(find_name_errors(step.source.data(), SecondDeclarations::Ignore));
  if (std::optional<std::string> reason = why_left_alone(step.source.data())) {
    step.notes.push_back(std::move(*reason));
    return step.source;
  }
  const Tally empty_tally = tally;
  const std::size_t earlier_notes = step.notes.size();
  const std::vector<std::string> kept = kept_names(step.source.data(), options);
  Model model = options.freeze_weights ? with_frozen_weights(step.source, kept) : step.source;
  if (const std::size_t listed = weights_among_inputs(model.data(), kept).size(); listed > 0) {
    step.notes.push_back(
        text({listed, listed == 1 ? " input has a default, and so is" : " inputs have a default, and so are",
              " not folded or fused; if they are weights, --freeze-weights makes them constants"}));
  }
  // A fusion replaces weights, and training would go on changing the old ones.
  const Fuser* fuser = training_nodes(model.data()).empty() ? options.fuse.fuser : nullptr;
  if (fuser != options.fuse.fuser) step.notes.emplace_back("nothing is fused, because the model has training_info");
  for (int round = 0; round < most_rounds; ++round) {
    std::optional<Model> next = (options.target ? simplify_once_for_target : simplify_once)(model, options, tally);
    if (!next && fuser != nullptr) next = fuser->fuse(model, options, kept, fused);
    try {
      if (!next) next = mend_for_optimizer(model, options.target, step.operators, step.notes);
    } catch (const Error& error) {
      // A rewrite may have brought the pattern about, so only the source is known to be no worse.
      if (error.code() != ErrorCode::InvalidFunction && error.code() != ErrorCode::UnsupportedOpset) throw;
      step.notes.resize(earlier_notes);
      step.notes.push_back(
          text({"the model is left as it is, because it needs a workaround for onnxruntime, but ", error.what()}));
      tally = empty_tally;
      fused = {};
      return step.source;
    }
    if (!next) break;
    model = *next;
  }
  for (std::string& note : notes_on_outputs(step.source, model)) step.notes.push_back(std::move(note));
  step.notes.insert(step.notes.end(), fused.notes.begin(), fused.notes.end());
  if (tally.total() > 0 || !fused.counts.empty()) model = in_order_of(step.source, model);
  tally.attempt(RewriteKind::OutputSizes, [&] {
    const std::optional<Model> sharper = with_inferred_output_sizes(model, step.operators);
    model = sharper.value_or(model);
    return sharper.has_value();
  });
  return model;
}

}  // namespace simplifying
}  // namespace onnxdet::inline v1::detail

namespace onnxdet::inline v1 {

ONNXDET_API std::span<const RewriteInfo> simplify_rewrites() { return detail::rewrite_infos; }

ONNXDET_API SimplifyResult simplify(const Model& model, const SimplifyOptions& options) {
  using namespace detail;
  const Fuser* fuser = options.fuse.fuser;
  Tally tally(options.skip, fuser != nullptr ? fuser->rewrites() : std::span<const RewriteInfo>());
  FusionReport fused;
  const TransformSettings settings{.operators = options.operators, .target = options.target, .leaves_no_bugs = true};
  Transformed result = run_transform(
      model, settings, [&](const TransformStep& step) { return simplifying::simplified(step, options, tally, fused); });
  std::vector<RewriteCount> counts = tally.counts();
  for (const RewriteCount& count : fused.counts) {
    if (count.times > 0) counts.push_back(count);
  }
  return {result.model, simplifying::count_operators(model.data(), result.model.data()), std::move(counts),
          std::move(result.notes)};
}

}  // namespace onnxdet::inline v1
