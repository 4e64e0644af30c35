// Where new nodes go: a builder, a model that is being converted or simplified, or a target's trial of a workaround.
//
// Code that emits writes each operator in its newest version, and `adapt` lowers that to the emitter's opset.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/infer/context.hpp"
#include "onnxdet/lower/call.hpp"

namespace onnxdet::inline v1::detail {

/// The node that computes a value. The name is empty unless that is a node of ONNX's default domain.
struct Producer {
  std::string_view name{};
  std::span<const ValueId> inputs{};
  std::span<const Attribute> attributes{};
};

inline Producer producer_in(const ModelData& model, ValueId value) {
  const ValueData& data = model.values[value];
  if (data.kind != ValueKind::NodeOutput || data.producer == NodeId::none) return {};
  const OperatorData& op = model.operator_of(data.producer);
  if (!canonical_domain(op.domain).empty()) return {};
  return {op.name, model.inputs_of(data.producer), model.attributes_of(data.producer)};
}

/// A graph as it stands. Its answers are valid until a node is added.
class GraphReader {
 public:
  virtual InputFacts facts_of(ValueId value) = 0;
  virtual Producer producer(ValueId value) = 0;
  /// A builder does not know that yet.
  virtual bool is_output(ValueId /*value*/) { return false; }

 protected:
  ~GraphReader() = default;
};

class Emitter : public GraphReader {
 public:
  /// The version of a standard domain that nodes are written for.
  virtual int opset(std::string_view domain) = 0;
  /// Null if it is not known. The type must stay where it is while more nodes are emitted.
  virtual const Type* type(ValueId value) = 0;
  /// Null unless the value is a constant. The pointer is not kept.
  virtual const Tensor* constant(ValueId value) = 0;
  /// The same, or a value that nodes compute but whose elements inference knows. An adapter asks for this where it
  /// would otherwise refuse the node. Where it has a general form, the form must not depend on how much is inferred.
  virtual const Tensor* known(ValueId value) { return constant(value); }
  virtual ValueId literal(const Tensor& tensor) = 0;
  /// Adds a standard operator's node just as it is given, and returns its new outputs.
  virtual std::vector<ValueId> emit(std::string_view name, std::span<const ValueId> inputs,
                                    std::span<const Attribute> attributes, std::size_t output_count) = 0;

  using Body = std::function<std::vector<ValueId>(std::span<const ValueId>)>;
  /// A graph of the nodes that `body` emits, which read only its inputs and each other: not even a literal. It returns
  /// distinct outputs of those nodes. Only in a whole model may an input's type be null.
  virtual Subgraph subgraph(std::span<const Type* const> input_types, const Body& body) = 0;
  /// Empty if they are not known.
  virtual std::vector<ValueId> outputs_of(const Subgraph& /*graph*/) { return {}; }

 protected:
  ~Emitter() = default;
};

/// Emits what means the same as a call of the operator's newest version, and returns a value for each output. The
/// call must fit that version's signature. If the opset has no equivalent, the error names the first that has one.
using Lowering = std::vector<ValueId> (*)(Emitter&, Call);

}  // namespace onnxdet::inline v1::detail
