// Builds one model.
//
// A call is checked and recorded at once, and a refused call leaves the builder as it was. Order and names are settled
// only in `finish()`, by a walk from the outputs, so the order of the calls never reaches the bytes.
//
// The bodies of the constructor and `finish()` come with lifecycle.hpp.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "onnxdet/base/list_view.hpp"
#include "onnxdet/builder/calls/named_arguments.hpp"
#include "onnxdet/builder/calls/request.hpp"
#include "onnxdet/builder/record/operator_name.hpp"
#include "onnxdet/builder/record/value.hpp"
#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/lower/target.hpp"
#include "onnxdet/names/scope.hpp"

namespace onnxdet::inline v1 {

class Model;

/// What a `GraphBuilder` is told at its start.
struct BuilderOptions {
  /// Of the default domain, from 7 to 27.
  int opset = 21;
  /// Other than 0, it adds `__s<seed>` to every generated name, so that parts built apart can be merged.
  std::uint64_t seed = 0;
  /// The runtime that the model is for. A call that it would not take is written in a form that it does, or refused.
  Target target{};
};

/// Builds one model. Each call is checked at once, and one that is refused leaves the builder as it was.
class GraphBuilder {
  using Location = SourceLocation;

 public:
  /// `name` is that of the main graph.
  ONNXDET_API explicit GraphBuilder(std::string_view name, const BuilderOptions& options = {},
                                    Location location = Location::current());
  ONNXDET_API GraphBuilder(GraphBuilder&& other) noexcept;
  ONNXDET_API GraphBuilder& operator=(GraphBuilder&& other) noexcept;
  ONNXDET_API ~GraphBuilder();

  // Values

  /// An input with an exact name. A default must fit the type, so `[1,3]` may stand for `["N",3]`.
  ONNXDET_API Value add_input(std::string_view name, const Type& type,
                              const std::optional<Tensor>& default_value = std::nullopt,
                              Location location = Location::current());
  /// A weight of its own, even if another has the same data.
  ONNXDET_API Value add_initializer(std::string_view hint, Tensor tensor, Location location = Location::current());
  /// Stored sparse from opset 11; operators see a dense tensor.
  ONNXDET_API Value add_initializer(std::string_view hint, const SparseTensor& tensor,
                                    Location location = Location::current());
  /// A literal. Equal ones share one initializer, named after its content.
  ONNXDET_API Value constant(const Tensor& tensor, Location location = Location::current());
  /// A scalar literal of the C++ type's element type.
  template <class T>
    requires std::is_arithmetic_v<T>
  Value constant(const T& value, Location location = Location::current()) {
    return constant(Tensor::scalar(value), location);
  }
  /// A literal, a `Dim` or a list as a value. Without `dtype`, integers are int64 and other numbers float.
  ONNXDET_API Value value(const Operand& operand, std::optional<DataType> dtype = std::nullopt,
                          Location location = Location::current());
  /// A value for `add_node` to produce. Its type may sharpen what the operator yields, but not contradict it.
  ONNXDET_API Value add_intermediate_variable(std::string_view hint, const Type& type,
                                              Location location = Location::current());
  /// `value` under a sharper type, for what inference cannot know, such as the size of NonZero's result. It costs an
  /// Identity node.
  ONNXDET_API Value refine(Value value, const Type& type, Location location = Location::current());

  /// An output with an exact name. A `type` is checked like a variable's, and is what the model declares.
  ONNXDET_API void add_output(std::string_view name, Value value, const std::optional<Type>& type = std::nullopt,
                              Location location = Location::current());

  // Nodes

  /// Adds a node just as it is given, in the form that the builder's opset has. Its outputs are unproduced variables.
  ONNXDET_API Node add_node(const OperatorName& op, const ListView<Slot>& inputs, const ListView<Slot>& outputs,
                            const ListView<Attribute>& attributes = {}, Location location = Location::current());

  /// What `op::X` does, by name: a call of the operator's newest version, inferred and lowered to the builder's opset.
  /// By default it has the outputs that it must have. A custom operator needs a registered rule.
  ONNXDET_API Values call(const OperatorName& op, const ListView<Operand>& inputs,
                          const ListView<Attribute>& attributes = {},
                          std::optional<std::size_t> output_count = std::nullopt,
                          Location location = Location::current());

  /// The same with every argument under ONNX's name for it, whether that is an input or an attribute.
  ONNXDET_API Values call_by_name(const OperatorName& op, const ListView<NamedArgument>& arguments,
                                  std::optional<std::size_t> output_count = std::nullopt,
                                  Location location = Location::current());

  /// Builds a graph for an attribute of the next nodes. `body` gets its inputs, may use any outer value, and returns
  /// its outputs. If it throws, the builder is as it was.
  ONNXDET_API Subgraph subgraph(const ListView<Type>& input_types,
                                const std::function<std::vector<Value>(std::span<const Value>)>& body,
                                Location location = Location::current());

  // Names

  /// Opens a new scope inside the current one. Two of one name become `scaler` and `scaler_0`, in the order in which
  /// `finish()` visits them.
  ONNXDET_API ScopeGuard scope(std::string_view name, Location location = Location::current());
  /// Continues in the scope that has `path` in the finished model, counted from the root. See also
  /// `ScopeGuard::resume`.
  ONNXDET_API ScopeGuard resume_scope(std::string_view path);
  /// Keeps generated names away from names that exist elsewhere. An exact name may still be one of them.
  ONNXDET_API void reserve(const ListView<std::string_view>& names);
  template <std::convertible_to<std::string_view> Text>
  void reserve(const Text& name) {
    reserve({std::string_view(name)});
  }

  // Domains

  /// Sets the version of a custom domain, or of `ai.onnx.ml` before its first use. Only domains in use are written.
  ONNXDET_API void import_domain(std::string_view domain, int version, Location location = Location::current());
  /// The version at which the builder writes a domain. An error for a custom one that is not imported.
  ONNXDET_API int opset(std::string_view domain = "") const;
  /// Makes a custom operator known. Its domain must be imported, unless it is the default one.
  ONNXDET_API void register_operator(CustomOperator op, Location location = Location::current());
  /// Registers each of them, or none. A runtime's library imports its domains itself.
  ONNXDET_API void register_operators(const OperatorLibrary& library, Location location = Location::current());

  // Descriptions. To set one again to something else is an error, because the winner would depend on call order.

  /// The model's doc string.
  ONNXDET_API void set_doc(std::string_view doc, Location location = Location::current());
  /// The doc string of the graph that is being built: the main one, or a subgraph within its lambda.
  ONNXDET_API void set_graph_doc(std::string_view doc, Location location = Location::current());
  /// An entry of the model's `metadata_props`. A `Value` and a `Node` have their own `set_metadata`.
  ONNXDET_API void set_metadata(std::string_view key, std::string_view value, Location location = Location::current());
  /// The model's `producer_name` and `producer_version`.
  ONNXDET_API void set_producer(std::string_view name, std::string_view version = {},
                                Location location = Location::current());
  /// The model's own `domain` and `model_version`.
  ONNXDET_API void set_model_id(std::string_view domain, std::int64_t version, Location location = Location::current());

  // The result

  /// The model of all that the outputs need. The builder stays usable.
  ONNXDET_API Model finish(Location location = Location::current()) const;

  /// Not part of the stable interface.
  ONNXDET_API detail::Recorder& recorder() const;

 private:
  std::shared_ptr<detail::Recorder> recorder_;
};

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/graph_builder.ipp"
#include "onnxdet/builder/record/value.ipp"
#endif
