// The emitter for a transform that changes nodes where they stand, as `simplify` and the early opsets do.
//
// A rewrite says what it wants in the newest version of an operator. `lower` runs the adapters on that, and returns the
// one node that means the same at the model's opset. So no rewrite needs to know when an attribute became an input.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/lower/emitter.hpp"

namespace onnxdet::inline v1::detail {

class InPlaceEmitter : public Emitter {
 public:
  InPlaceEmitter(ModelEditor& model_editor, int default_opset)
      : editor(model_editor), model(model_editor.model()), opset_(default_opset) {}

  ModelEditor& editor;
  const ModelData& model;

  int opset(std::string_view /*domain*/) override { return opset_; }
  /// It gets a name and a definition only if `lower` leaves it an input.
  ONNXDET_API ValueId literal(const Tensor& tensor) override;
  ValueId integers(const Integers& numbers) { return literal(Tensor::of(numbers)); }

  /// For a call that is one node at every opset. Its literals are named after `origin` and the inputs that they are.
  ONNXDET_API Call lower(Call call, ValueId origin);
  /// Writes the operator, inputs and attributes to the node, which keeps its outputs and its name. An empty name keeps
  /// the operator.
  ONNXDET_API void write(NodeId node, const Call& call);
  /// Named "origin/role". It has no definition yet.
  ONNXDET_API ValueId add_value(ValueId origin, std::string_view role);
  virtual ValueId add_constant(const Tensor& tensor, ValueId origin, std::string_view role) = 0;

 protected:
  ~InPlaceEmitter() = default;
  int default_opset() const { return opset_; }

 private:
  ONNXDET_API const Type* type(ValueId value) override;
  ONNXDET_API const Tensor* constant(ValueId value) override;
  Producer producer(ValueId value) override { return producer_in(model, value); }
  ONNXDET_API std::vector<ValueId> emit(std::string_view name, std::span<const ValueId> inputs,
                                        std::span<const Attribute> attributes, std::size_t output_count) override;
  ONNXDET_API Subgraph subgraph(std::span<const Type* const> input_types, const Body& body) override;

  int opset_;
  HashMap<ValueId, Tensor> literals_;
  Call lowered_{};
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/in_place_emitter.ipp"
#endif
