#pragma once

#include "onnxdet/lower/bugs/defaults.hpp"
#include "onnxdet/lower/bugs/known_bug.hpp"
#include "onnxdet/lower/predict.hpp"

namespace onnxdet::inline v1::detail {
namespace default_faults {

/// A failure that was mended before this release is left to targets.
inline constexpr int oldest_current = 26;

/// A bug that lies in what follows the node ends at a barrier behind it.
inline void barrier_after(Rewrite& node) {
  node.replace({barrier(node, node.emitter.emit(node.call.name, node.call.inputs, node.call.attributes, 1)[0])});
}

}  // namespace default_faults

ONNXDET_API const KnownBug* find_bug(BugRows rows, const Candidate& node) {
  if (!JudgedNode::can_be_made(node)) return nullptr;
  const ReaderTest any_reader;
  const JudgedNode judged(node, any_reader);
  for (const KnownBug* row : rows) {
    if (row->domain == node.domain && row->applies(judged)) return row;
  }
  return nullptr;
}

ONNXDET_API std::vector<ValueId> apply_workaround(const std::function<void(Rewrite&)>& workaround, Emitter& emitter,
                                                  const Call& call, const Signature& signature,
                                                  std::span<const OutputFacts> outputs) {
  std::vector<const Type*> types;
  for (const OutputFacts& output : outputs) types.push_back(output.type ? &*output.type : nullptr);
  Rewrite node(emitter, call, signature, types);
  node.stay();
  workaround(node);
  return node.run();
}

ONNXDET_API Error describe_bug(std::string_view what) {
  return {ErrorCode::UnsupportedByTarget, text({"onnxruntime ", what})};
}

ONNXDET_API std::optional<Obstacle> DefaultJudge::find_obstacle(const Candidate& node,
                                                                const ReaderTest& readers) const {
  if (!JudgedNode::can_be_made(node)) return std::nullopt;
  const JudgedNode judged(node, readers);
  for (const KnownBug* row : bugs_of(node.name)) {
    const bool counts =
        row->is_silent() || (scope_ == FailuresToo && row->releases.last >= default_faults::oldest_current);
    if (!counts || row->domain != node.domain || !row->applies(judged)) continue;
    Obstacle obstacle = row->obstacle();
    obstacle.severity = Severity::Warning;
    if (obstacle.workaround == nullptr && obstacle.is_optimizers) obstacle.workaround = default_faults::barrier_after;
    return obstacle;
  }
  return std::nullopt;
}

ONNXDET_API std::optional<std::vector<ValueId>> DefaultJudge::work_around(Emitter& emitter, const Call& call,
                                                                          bool is_unfit) const {
  if (!is_unfit) return std::nullopt;
  const std::string_view domain = versions_of(call.name).front().domain;
  const Signature& signature = require_signature(call.name, emitter.opset(domain));
  std::vector<OutputFacts> outputs = predict_outputs(emitter, signature, call, Strictness::SignatureOnly);
  const std::optional<Obstacle> obstacle = find_obstacle_of(*this, emitter, call, signature, outputs, {});
  if (!obstacle || obstacle->workaround == nullptr) return std::nullopt;
  try {
    return apply_workaround(obstacle->workaround, emitter, call, signature, outputs);
  } catch (const Error&) {
    return std::nullopt;  // The node stays, and what was emitted for it is dropped because nothing reads it.
  }
}

}  // namespace onnxdet::inline v1::detail
