// The question that a target and the table of known bugs both answer: does the runtime get this node right?
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/infer/context.hpp"
#include "onnxdet/infer/finding.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

struct Call;
class Emitter;
class GraphReader;
class Rewrite;

/// A node that is valid ONNX, to be judged.
struct Candidate {
  std::string_view domain;  ///< Canonical.
  std::string_view name;
  int opset;
  NodeFacts* facts;  ///< With the outputs inferred. Null if the operator has no definition.
  /// The graph that holds the inputs. Without it, no bug that depends on earlier nodes is found.
  GraphReader* graph = nullptr;
  std::span<const ValueId> inputs{};
};

/// A node that reads the one at hand.
struct Reader {
  std::string_view operators;
  bool shares_input = false;  ///< It reads the first input of that node too, or what this input is directly made of.
  bool is_absent = false;     ///< The question is the opposite: whether no such node reads it.
  bool is_repeated = false;   ///< It need not read the node. The model only has two or more of the operator.
};
using ReaderTest = std::function<bool(const Reader&)>;

/// Why a runtime does not take a node.
struct Obstacle {
  std::string bug{};  ///< What follows the runtime's name in a sentence. Empty if it only lacks a kernel.
  void (*workaround)(Rewrite&) = nullptr;
  /// A warning if it only rarely goes wrong. A target replaces such a node where it can, but never refuses it.
  Severity severity = Severity::Error;
  bool is_optimizers = false;              ///< The node is computed rightly while the runtime's optimizer is off.
  std::string_view id = "missing-kernel";  ///< That of its finding.
};

class Judge {
 public:
  /// Without `readers`, any node may come to read this one.
  virtual std::optional<Obstacle> find_obstacle(const Candidate& node, const ReaderTest& readers) const = 0;
  virtual Error explain(const Candidate& node, const Obstacle& obstacle) const = 0;
  /// Emits other nodes for a standard operator's, and returns their results. It returns nothing if the runtime takes
  /// the node as it is, or if there is no workaround. `is_unfit` says that a look at the whole model found a bug in
  /// the node, perhaps for readers that the emitter does not show.
  virtual std::optional<std::vector<ValueId>> work_around(Emitter& emitter, const Call& call, bool is_unfit) const = 0;

 protected:
  ~Judge() = default;
};

/// Judges a node that is not yet emitted. `outputs` are those that `predict_outputs` gives.
ONNXDET_API std::optional<Obstacle> find_obstacle_of(const Judge& judge, Emitter& emitter, const Call& call,
                                                     const Signature& signature, std::span<OutputFacts> outputs,
                                                     const ReaderTest& readers);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/judge.ipp"
#endif
