// Turns symbolic sizes into the nodes that compute them when the model runs.
//
// A symbol is read off the first input that has it, counting from the outermost graph, or else off an operand of the
// call. Any other size of an `AxisSize` is read off its own value.
// Equal nodes are shared. So that it cannot matter which call asked first, each stands in no scope, and in the
// outermost graph that has its inputs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/builder/calls/builder_emitter.hpp"
#include "onnxdet/builder/calls/request.hpp"
#include "onnxdet/core/expression.hpp"

namespace onnxdet::inline v1::detail {

class RuntimeDims {
 public:
  RuntimeDims(Recorder& recorder, BuilderEmitter& emitter) : recorder_(recorder), emitter_(emitter) {}

  /// What a size is wanted for.
  struct Use {
    const Request& request;
    DataType dtype;
    bool as_vector;  ///< Of one element, instead of a scalar.
  };

  /// For a `Dim` or an `AxisSize` that is not static, or the name of a symbol.
  ONNXDET_API ValueId size(const Argument& operand, const Use& use);
  /// A list that is not all literals, as one vector.
  ONNXDET_API ValueId list(std::span<const Argument> items, const Request& request, DataType dtype);

 private:
  /// The sizes that the first `count` inputs of a graph have, each with the first input that has it.
  struct InputSizes {
    HashMap<std::string, ValueId> inputs{};
    std::size_t count = 0;
    ValueId last = ValueId::none;
  };

  ONNXDET_API ValueId compute(const Dim& dim, const Use& use);
  ONNXDET_API ValueId compute_sum(const Polynomial& terms, const Use& use);
  ONNXDET_API ValueId compute_atom(const Expression& atom, const Use& use);
  ONNXDET_API ValueId read_axis(ValueId source, std::int64_t axis, const Use& use);
  ONNXDET_API ValueId number(std::int64_t value, bool as_vector);
  ONNXDET_API ValueId listed_value(const Value& item);

  /// A value that has `dim` as an axis, or none.
  ONNXDET_API ValueId source_of(const Dim& dim, const Request& request);
  ONNXDET_API ValueId outermost_input_with(std::string_view expression);
  ONNXDET_API ValueId input_with(std::string_view expression, GraphId graph);

  /// The result of the one node with this operator, inputs and integer attributes.
  ONNXDET_API ValueId shared(std::string_view name, std::vector<ValueId> inputs,
                             std::vector<Attribute> attributes = {});

  Recorder& recorder_;
  BuilderEmitter& emitter_;
  HashMap<std::string, ValueId> nodes_;  ///< By operator, inputs and attributes, as text.
  HashMap<CompoundKey<std::int64_t, bool>, ValueId> numbers_;
  HashMap<GraphId, InputSizes> input_sizes_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/calls/runtime_dims.ipp"
#endif
