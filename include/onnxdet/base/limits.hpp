// The sizes past which input is refused.
#pragma once

#include <cstddef>
#include <cstdint>

namespace onnxdet::inline v1::limits {

/// The highest version of the default domain that the library knows.
inline constexpr int newest_opset = 27;
/// The highest IR version that the library knows.
inline constexpr int newest_ir_version = 13;

/// Levels of subgraph below the main graph. Protobuf cannot parse a model that nests deeper.
inline constexpr int subgraph_depth = 30;
/// Levels of function calls and subgraphs, taken together, that inference and inlining follow.
inline constexpr int call_depth = 128;
/// How often, on average, inference may visit a node. Nested loops and calls make it visit some more than once.
inline constexpr std::uint64_t inference_passes = 64;
/// Nodes that inlining may produce, unless its options say otherwise.
inline constexpr std::uint64_t inlined_nodes = 10'000'000;
/// Imports of one model or function. They are searched for each operator.
inline constexpr std::size_t imports = 1024;

/// Levels of sequence, map and optional within one type.
inline constexpr int type_depth = 16;
/// Dimensions of one shape.
inline constexpr std::size_t rank = 64;
/// Bytes of a model file, external data aside: the most that onnx's checker loads.
inline constexpr std::uint64_t model_bytes = (std::uint64_t{1} << 31U) - 17;
/// Characters of a symbolic expression. A longer one becomes `Dim::unknown()`.
inline constexpr std::size_t expression_length = 256;
/// Outputs of one typed call, such as the parts of a Split.
inline constexpr std::size_t call_outputs = 1U << 20U;
/// Rounds of one call of `rewrite`.
inline constexpr std::size_t rewrite_rounds = 1000;
/// How many times as many nodes `rewrite` may leave as it was given. A small model counts as one of 1,000 nodes.
inline constexpr std::size_t rewrite_growth = 64;
/// Elements of an integer tensor whose values inference follows.
inline constexpr std::size_t tracked_elements = 128;

}  // namespace onnxdet::inline v1::limits
