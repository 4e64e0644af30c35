// What a shape rule sees of a node, and where it puts its results.
//
// A rule is a pure function of the context. It runs after the signature check, so arity, attribute kinds and type
// constraints hold. It never guesses: what it cannot prove it leaves `Dim::unknown()` or `Shape::unranked()`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/schema/signature.hpp"

namespace onnxdet::inline v1 {
namespace detail {

/// What is known of an input. The pointers outlive the rule's call.
struct InputFacts {
  const Type* type = nullptr;  ///< Null for an absent or untyped input.
  const Tensor* constant = nullptr;
  const std::vector<Dim>* elements = nullptr;
  bool untyped = false;  ///< It is there, but has no known type. No rule sees such an input.

  bool is_present() const { return type != nullptr || untyped; }
};

/// What a rule found out about an output.
struct OutputFacts {
  bool present = true;
  std::optional<Type> type{};
  std::optional<Tensor> constant{};
  std::optional<std::vector<Dim>> elements{};
};

struct BodyTypes {
  std::vector<Type> inputs;
  std::vector<Type> outputs;
};

/// What differs between a graph being built and one that was loaded.
class InferenceHost {
 public:
  /// The types of a subgraph that is given `inputs`. A subgraph that was built has its types already; a loaded one is
  /// inferred anew from them. Nothing if an output's type is not known: the rule then leaves untyped what depends on
  /// it.
  virtual std::optional<BodyTypes> infer_body(GraphId body, std::span<const Type> inputs) = 0;
  virtual void refuse_or_warn(ErrorCode code, const std::string& message) = 0;
  /// Whether the node is in a branch of an If that may never run, and is checked less strictly for that.
  virtual bool is_in_branch() const { return false; }

 protected:
  ~InferenceHost() = default;
};

/// For the facts of a node that is looked at, but not inferred.
class IdleHost final : public InferenceHost {
 public:
  std::optional<BodyTypes> infer_body(GraphId /*body*/, std::span<const Type> /*inputs*/) override { return {}; }
  void refuse_or_warn(ErrorCode /*code*/, const std::string& /*message*/) override {}
};

struct NodeFacts {
  const Signature& signature;
  std::span<const InputFacts> inputs;
  std::span<const Attribute> attributes;
  std::span<OutputFacts> outputs;
  InferenceHost& host;
  int opset = 0;                    ///< Of its domain. Only a signature of `every_version` needs it.
  bool borrows_assumption = false;  ///< Set once it runs another operator's rule that makes an `Assumption`.
  bool read_data = false;           ///< Set once the rule looks at more of an input than its type.
};

}  // namespace detail

/// What a shape rule sees of a node, and where it puts its results. The node has passed the check of its signature.
class InferenceContext {
 public:
  /// Not part of the stable interface.
  explicit InferenceContext(detail::NodeFacts& facts) : facts_(facts) {}

  std::string_view operator_name() const { return facts_.signature.name; }
  /// The opset that introduced this version of the operator; for a `CustomOperator`, the one that is imported.
  int version() const {
    return facts_.signature.since != detail::every_version ? facts_.signature.since : facts_.opset;
  }

  /// Holes included.
  std::size_t input_count() const { return facts_.inputs.size(); }
  std::size_t output_count() const { return facts_.outputs.size(); }
  bool has_input(std::size_t index) const { return index < input_count() && facts_.inputs[index].type != nullptr; }
  bool has_output(std::size_t index) const { return index < output_count() && facts_.outputs[index].present; }

  /// An error for an absent input.
  ONNXDET_API const Type& type(std::size_t input) const;
  ONNXDET_API DataType dtype(std::size_t input) const;
  ONNXDET_API const Shape& shape(std::size_t input) const;
  /// "input 1 (B)", for messages.
  ONNXDET_COLD ONNXDET_API std::string input_name(std::size_t input) const;

  /// The input's data if it is a constant, and otherwise null.
  ONNXDET_API const Tensor* constant(std::size_t input) const;
  /// The elements of an integer or bool input in row-major order, if it is a constant or its values were followed.
  /// Any one of them may be negative, symbolic or unknown.
  ONNXDET_API std::optional<std::vector<Dim>> elements(std::size_t input) const;
  /// The same, if every element is a plain number.
  ONNXDET_API std::optional<std::vector<std::int64_t>> integers(std::size_t input) const;

  /// Null if the node does not have it.
  ONNXDET_API const Attribute* attribute(std::string_view name) const;
  /// The node's value, else the signature's default, else `fallback`.
  ONNXDET_API std::int64_t int_attribute(std::string_view name, std::int64_t fallback = 0) const;
  ONNXDET_API std::string_view string_attribute(std::string_view name, std::string_view fallback = {}) const;
  /// Empty if the node does not have it.
  ONNXDET_API std::span<const std::int64_t> ints_attribute(std::string_view name) const;

  // Results. Each setter ignores an output that the node does not have.

  ONNXDET_API void set_type(std::size_t output, const Type& type);
  /// A tensor whose element type the signature decides: through a type variable, or by allowing only one.
  ONNXDET_API void set_shape(std::size_t output, const Shape& shape);
  /// Lets later rules follow the values of a small integer or bool tensor of static shape. Set its type first.
  ONNXDET_API void set_elements(std::size_t output, std::vector<Dim> elements);
  /// Sets the type too.
  ONNXDET_API void set_constant(std::size_t output, const Tensor& constant);

  /// Refuses the node: `node.fail(ErrorCode::ShapeMismatch, {"expected rank 2, but got ", shape})`.
  [[noreturn]] void fail(ErrorCode code, detail::Pieces message) const { detail::fail(code, message); }
  /// For a mistake that onnx's checker and onnxruntime both let pass: an error in a builder, a warning on a loaded
  /// model.
  ONNXDET_COLD ONNXDET_API void refuse_or_warn(ErrorCode code, detail::Pieces message) const;

  /// Not part of the stable interface.
  detail::NodeFacts& facts() const { return facts_; }

 private:
  detail::NodeFacts& facts_;
};

namespace detail {

using Rule = void (*)(InferenceContext& node);

}  // namespace detail
}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/context.ipp"
#endif
