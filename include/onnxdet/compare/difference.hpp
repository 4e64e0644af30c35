// What a comparison of two models is asked, and what it answers.
#pragma once

#include <cstdint>
#include <string>

#include "onnxdet/base/text.hpp"

namespace onnxdet::inline v1 {

/// What `diff` counts as a difference.
struct DiffOptions {
  /// Two floating-point numbers agree if `|a - b| <= tolerance + relative_tolerance * max(|a|, |b|)`. With both at 0,
  /// their bits must be equal.
  double tolerance = 0;
  double relative_tolerance = 0;
  /// Also tells of inner names, doc strings, metadata, the producer and the IR version.
  bool strict = false;
  /// Lets the tolerances cover the thresholds and sets of trees too, where one bit can change a prediction.
  bool tolerate_thresholds = false;
};

/// What a `Difference` is about.
enum class DifferenceKind : std::uint8_t {
  NodeAdded,
  NodeRemoved,
  Rewired,   ///< A node, or the output of a graph, reads another value; or a node is in another graph.
  Operator,  ///< Another operator in a node's place, or other outputs.
  Attribute,
  Weight,
  Interface,  ///< The inputs or outputs of the model, a subgraph or a function.
  Opset,
  FunctionAdded,
  FunctionRemoved,
  Name,      ///< Only if strict.
  Metadata,  ///< Only if strict.
};

/// "node_added", "weight"
ONNXDET_API void append_text(std::string& out, DifferenceKind kind);

/// One edit that `diff` found.
///
/// `node` and `subject` are names as the model has them: the second model, unless the thing is only in the first.
/// The other texts are escaped and safe to print.
struct Difference {
  DifferenceKind kind;
  std::string message{};   ///< All of it in one line.
  std::string location{};  ///< The function and subgraphs around it; empty in the main graph.
  std::string node{};      ///< The node's name, or if it has none, that of its first output.
  std::string subject{};   ///< The operator, attribute, weight, input, output, domain, function or key concerned.
  std::string before{};    ///< The old value; of a tensor or a long list, the first element that differs.
  std::string after{};
  std::uint64_t differing_elements = 0;  ///< 0 unless two values of one type and shape were compared.
  double largest_difference = 0;
};

inline void append_text(std::string& out, const Difference& difference) { out += difference.message; }

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/compare/difference.ipp"
#endif
