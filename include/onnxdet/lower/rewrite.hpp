// A node on its way between two opsets, and the words in which adapters are written.
//
// An adapter either edits `call`, which then goes on to the next version, or emits other nodes and calls `replace`.
// Whatever it asks for and cannot have, such as an unknown rank, refuses the node and names the opset that needs no
// adapter. Nest emitting calls only inside braces, where C++ fixes their order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/lower/emitter.hpp"
#include "onnxdet/schema/signature.hpp"

namespace onnxdet::inline v1::detail {

class Rewrite {
 public:
  /// `node` fits `signature`.
  ONNXDET_API Rewrite(Emitter& destination, Call node, const Signature& signature,
                      std::span<const Type* const> output_types = {});

  /// Takes the node through every version up or down to the emitter's opset, and emits it.
  ONNXDET_API std::vector<ValueId> run();

  /// The same down to an older opset than the emitter's, for an operator that others stand in for there.
  std::vector<ValueId> run_to(int opset) {
    target_ = opset;
    return run();
  }
  /// Lets an adapter be called on a node that stays at its version, as a target's workarounds are.
  void stay() { next_ = at_; }

  Emitter& emitter;
  Call call;

  // The step

  int target() const { return target_; }
  /// These values take the place of the node's outputs, and no further adapter sees it. Any beyond those that it has
  /// are not used.
  void replace(std::vector<ValueId> outputs) {
    results_ = std::move(outputs);
    if (results_.size() > call.output_count) results_.resize(call.output_count);
  }
  void replace(std::initializer_list<ValueId> outputs) { replace(std::vector(outputs)); }
  /// Emits `call` as it now stands, for an adapter that has more to do with its outputs.
  ONNXDET_COLD ONNXDET_API std::vector<ValueId> resume();
  /// `refuse({"with mode ", quote(mode)})`
  [[noreturn]] ONNXDET_API void refuse(Pieces circumstance) const;

  // Inputs

  ValueId input(std::size_t index) const { return call.input(index); }
  bool has_input(std::size_t index) const { return call.has_input(index); }
  void set_input(std::size_t index, ValueId value) { call.set_input(index, value); }
  /// Null for an absent input too.
  const Tensor* constant(std::size_t index) const {
    return has_input(index) ? emitter.constant(input(index)) : nullptr;
  }
  /// A value that inference knows will do for these two.
  const Tensor* known(std::size_t index) const { return has_input(index) ? emitter.known(input(index)) : nullptr; }
  ONNXDET_COLD ONNXDET_API Tensor require_constant(std::size_t index) const;

  // Attributes. A reference to a function's attribute can be moved, but reading it refuses the node.

  /// Null if the node does not have it.
  const Attribute* attribute(std::string_view name) const { return call.attribute(name); }
  /// The node's value, else the default.
  ONNXDET_COLD ONNXDET_API Attribute value_of(std::string_view name) const;
  std::int64_t int_attribute(std::string_view name) const { return value_of(name).as_int(); }
  std::string string_attribute(std::string_view name) const { return value_of(name).as_string(); }
  bool flag(std::string_view name) const { return int_attribute(name) == 1; }
  /// As a scalar.
  ONNXDET_API Tensor float_attribute(std::string_view name) const;
  /// It keeps the attributes in the order of their names, as a builder writes them.
  ONNXDET_COLD ONNXDET_API void set(Attribute value);
  ONNXDET_COLD ONNXDET_API void drop(std::string_view name);

  // Types

  /// Null unless the value is known to be a tensor of known rank.
  ONNXDET_API const Shape* known_shape(ValueId value) const;
  ONNXDET_API std::optional<DataType> known_dtype(ValueId value) const;
  ONNXDET_API std::size_t rank(ValueId value) const;
  ONNXDET_API DataType dtype(ValueId value) const;
  /// Null if it is not known.
  const Type* output_type(std::size_t index) const {
    return index < output_types_.size() ? output_types_[index] : nullptr;
  }
  /// Unknown if the rank is.
  ONNXDET_API Dim dim(ValueId value, std::int64_t axis) const;

  // New nodes. These are marked cold so that a compiler spends less time on the adapters that call them, few of which
  // run in any one program.

  /// A node of an operator's newest version in the default domain, which is lowered in turn.
  ONNXDET_COLD ONNXDET_API ValueId op(std::string_view name, std::vector<ValueId> inputs,
                                      std::vector<Attribute> attributes = {});
  ONNXDET_COLD ONNXDET_API ValueId integers(const Integers& values);
  // The same for braced lists. The adapters have hundreds, and each vector would be built and destroyed inline, which
  // makes them a good deal slower to compile.
  ONNXDET_COLD ONNXDET_API ValueId op(const char* name, std::initializer_list<ValueId> inputs,
                                      std::initializer_list<Attribute> attributes);
  ONNXDET_COLD ONNXDET_API ValueId op(const char* name, std::initializer_list<ValueId> inputs);
  ONNXDET_COLD ONNXDET_API ValueId integers(std::initializer_list<std::int64_t> values);
  ONNXDET_COLD ONNXDET_API ValueId integer(std::int64_t value);
  /// A literal in the element type of `partner`.
  ONNXDET_COLD ONNXDET_API ValueId literal_like(const Tensor& tensor, ValueId partner);
  /// These emit nothing where the type is right already.
  ONNXDET_COLD ONNXDET_API ValueId cast(ValueId value, DataType to);
  ONNXDET_COLD ONNXDET_API ValueId cast_like(ValueId value, ValueId partner);
  /// An int64 scalar.
  ONNXDET_COLD ONNXDET_API ValueId size_of(ValueId value, std::int64_t axis);
  /// `value` in the shape of `model`, which has as many elements.
  ONNXDET_COLD ONNXDET_API ValueId reshape_like(ValueId value, ValueId model);

 private:
  ONNXDET_API void follow_signatures();
  ONNXDET_API void move_to_input(const Attribute& value, std::size_t index);
  ONNXDET_API void move_to_attribute(std::size_t index);
  ONNXDET_API void require_types() const;

  const Signature* at_;
  const Signature* next_ = nullptr;  ///< Null below the operator's first version.
  int target_;
  std::span<const Type* const> output_types_;
  std::vector<ValueId> results_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/rewrite.ipp"
#include "onnxdet/lower/steps.ipp"
#endif
