// Gets any values of a model from onnxruntime, those in the bodies of If, Loop and Scan too.
//
// The runtime gives only the outputs of a main graph. So it gets a copy of the model in which the values are further
// outputs, and a body is made a model of its own and run once for each iteration. That works at every opset, and for
// values whose shape changes from one iteration to the next.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "onnxdet/run/session.hpp"

namespace onnxdet::inline v1::detail {

/// Whether `Iterations` can run its subgraphs.
ONNXDET_API bool is_control_flow(const Model& model, const NodeView& node);

class Probe {
 public:
  /// `names` are distinct, and each is in the main graph or within its control flow.
  ONNXDET_API Probe(const Model& model, std::vector<std::string> names, const RuntimeOptions& runtime);

  /// The data under each name. That of a value in a body is a sequence of all that it held, in order.
  ONNXDET_API NamedData run(const NamedData& inputs) const;

 private:
  Model model_;
  RuntimeOptions runtime_;
  std::vector<std::string> names_;
  std::vector<std::string> inner_names_;
  std::vector<NodeView> holders_;     ///< The nodes of the main graph that those are in.
  std::vector<std::string> exposed_;  ///< The other names, and what the holders read.
  std::optional<Session> session_;
};

/// Runs the subgraphs of one If, Loop or Scan of the main graph, one iteration at a time.
class Iterations {
 public:
  using DataOf = std::function<Datum(const ValueView&)>;

  /// `data_of` gives what the node reads. Those of `names` that a subgraph has are among its results.
  ONNXDET_API Iterations(const Model& model, const NodeView& node, const DataOf& data_of, const RuntimeOptions& runtime,
                         const std::vector<std::string>& names = {});

  /// Runs the next iteration, if there is one.
  ONNXDET_API bool next();

  /// The subgraph as a model. What it reads of the outer graph are further inputs and weights.
  const Model& body() const { return *body_; }
  const GraphView& subgraph() const { return subgraph_; }
  /// Of the last iteration.
  const NamedData& inputs() const { return inputs_; }
  const NamedData& results() const { return results_; }

 private:
  ONNXDET_API std::optional<std::vector<Datum>> next_arguments() const;
  ONNXDET_API void prepare();

  Model model_;
  NodeView node_;
  RuntimeOptions runtime_;
  std::vector<Datum> operands_;
  GraphView subgraph_;
  std::vector<ValueView> outer_values_;
  std::vector<std::string> names_;
  std::int64_t count_ = 0;
  NamedData fed_;  ///< With the empty sequences, which onnxruntime takes from no caller.
  NamedData inputs_;
  NamedData results_;
  std::optional<Model> body_;
  std::optional<Probe> probe_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/run/probe.ipp"
#endif
