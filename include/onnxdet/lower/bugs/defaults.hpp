// What the table of bugs means where no target is named.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "onnxdet/lower/bugs/table.hpp"
#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/judge.hpp"

namespace onnxdet::inline v1::detail {

/// The first of the rows that applies to the node in any release. Null if there is none.
ONNXDET_API const KnownBug* find_bug(BugRows rows, const Candidate& node);

/// Emits the workaround in place of the call, and returns its results. It throws if the workaround refuses the node.
ONNXDET_API std::vector<ValueId> apply_workaround(const std::function<void(Rewrite&)>& workaround, Emitter& emitter,
                                                  const Call& call, const Signature& signature,
                                                  std::span<const OutputFacts> outputs);

/// "onnxruntime gives 1 with the chance that should give 0"
ONNXDET_API Error describe_bug(std::string_view what);

/// Judges as no single release would: by the wrong results of any, and if asked by the failures of recent ones too. A
/// missing kernel is no bug.
class DefaultJudge final : public Judge {
 public:
  enum Scope : std::uint8_t { WrongResults, FailuresToo };
  explicit DefaultJudge(Scope scope) : scope_(scope) {}

  ONNXDET_API std::optional<Obstacle> find_obstacle(const Candidate& node, const ReaderTest& readers) const override;
  Error explain(const Candidate& /*node*/, const Obstacle& obstacle) const override {
    return describe_bug(obstacle.bug);
  }
  ONNXDET_API std::optional<std::vector<ValueId>> work_around(Emitter& emitter, const Call& call,
                                                              bool is_unfit) const override;

 private:
  Scope scope_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/bugs/defaults.ipp"
#endif
