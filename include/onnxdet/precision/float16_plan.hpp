// Decides which nodes compute in float16.
//
// Three facts about each float value decide it. It is *data* if it depends on an input or on a weight matrix; the rest
// is code for sizes, positions and masks. It is *wide* if it may leave float16's range, as a square or a mask of -1e38
// may. It is *precise* if a later node needs all its digits, as Floor or Sin does. The first two spread forwards and
// the third backwards, until nothing changes. A node becomes float16 if it reads data, and neither of the others.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/numbers/value_ranges.hpp"
#include "onnxdet/precision/result.hpp"
#include "onnxdet/transform/typed_editor.hpp"

namespace onnxdet::inline v1::detail {

class Float16Plan {
 public:
  /// Values that an If, a Loop or a Scan passes on, and which must therefore have one type.
  struct Link {
    NodeId holder;
    std::optional<std::size_t> input{};                      ///< Of the holder.
    std::vector<std::pair<GraphId, std::size_t>> results{};  ///< Outputs of its subgraphs.
    std::vector<ValueId> receivers{};                        ///< The body's input and the holder's output.
  };

  ONNXDET_API Float16Plan(TypedEditor& typed, std::span<const std::string> keep, const ValueRanges& ranges);

  bool is_float(ValueId value) const { return typed_.dtype(value) == DataType::Float; }
  /// Whether float16 can stand for the value where it is an input, an output or a link.
  bool fits(ValueId value) const {
    return is_float(value) && !needs_[value].is_wide && !needs_[value].is_precise && !overflows(value);
  }
  /// Empty if the node can compute in float16.
  ONNXDET_API std::string_view why_float(NodeId node) const;
  /// Of a node that does. Its other inputs and outputs stay float.
  ONNXDET_API bool takes_float16(NodeId node, std::size_t input) const;
  ONNXDET_API bool gives_float16(NodeId node, std::size_t output) const;

  const std::vector<Link>& links() const { return links_; }
  ONNXDET_API bool is_float16(const Link& link) const;

 private:
  struct Needs {
    bool is_data = false;
    bool is_wide = false;
    bool is_precise = false;
  };

  ONNXDET_API void link(NodeId holder);
  ONNXDET_API std::vector<ValueId> senders_of(const Link& link) const;
  ONNXDET_API void judge_constant(ValueId value, const Tensor& tensor);
  ONNXDET_API bool overflows(ValueId value) const;
  ONNXDET_API bool gives_wide(NodeId node) const;
  ONNXDET_API bool needs_digits(NodeId node, std::size_t input) const;
  ONNXDET_API bool needs_float_kernel(NodeId node) const;
  ONNXDET_API bool is_layer(NodeId node) const;
  ONNXDET_API void spread_forwards(NodeId node);
  ONNXDET_API void spread_backwards(NodeId node);
  ONNXDET_API void spread(const Link& link);
  ONNXDET_API void mark(ValueId value, bool Needs::* fact);

  TypedEditor& typed_;
  const ModelData& model_;
  const ValueRanges& ranges_;
  Named named_;
  Table<ValueId, Needs> needs_;
  std::vector<Link> links_;
  bool has_changed_ = false;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/precision/float16_plan.ipp"
#endif
