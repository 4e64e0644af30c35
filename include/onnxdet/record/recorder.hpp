// The state behind a builder, and the few operations that everything else is made of.
//
// It records into a `ModelData` whose names are still hints and whose graphs list no nodes. What no output reaches is
// dropped by `finish`, so a failed call may leave nodes and values behind. Only changes that would show all the same
// (an input, an exact name, an import) need undoing, and those go through the journal.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/infer/context.hpp"
#include "onnxdet/infer/definition.hpp"
#include "onnxdet/ir/model_data.hpp"
#include "onnxdet/names/scope.hpp"
#include "onnxdet/record/inference_cache.hpp"
#include "onnxdet/record/operator_name.hpp"
#include "onnxdet/record/value.hpp"

namespace onnxdet::inline v1::detail {

enum class Naming : std::uint8_t {
  Default,  ///< After its operator.
  Hinted,
  Exact,
  Literal,  ///< After its content, in no scope.
};

/// What the builder knows of a value beyond its `ValueData`. A node output with a `tensor` is a known constant.
struct ValueRecord {
  static constexpr std::uint32_t no_elements = 0xFFFFFFFF;

  ScopeId scope = ScopeId::root;
  std::uint32_t elements = no_elements;  ///< Into `Recorder::elements`.
  Naming naming = Naming::Default;
  bool droppable = false;      ///< An optional output that is left out if nothing uses it.
  bool may_be_absent = false;  ///< An optional parameter of a function.
};

struct NodeRecord {
  ScopeId scope = ScopeId::root;
  Naming naming = Naming::Default;
};

struct GraphRecord {
  GraphId parent = GraphId::none;
  int depth = 0;
  bool open = true;
  bool attached = false;  ///< Whether a node holds it.
};

/// The name and declared type of the main graph's output at the same position.
struct OutputRecord {
  Name name;
  TypeId type;
};

/// An operator as this builder's imports have it. Its address is stable.
struct ResolvedOperator {
  OperatorId id = OperatorId::none;
  const Signature* signature = nullptr;  ///< Null for one that is neither standard nor registered.
  SharedDefinition definition{};         ///< Null likewise.
  int opset = 0;
  bool stale = false;  ///< What it was resolved against has changed: call `resolve` again.
};

/// Who asks for an exact name. A node's output may have one name in both of the first two roles.
enum class NameRole : std::uint8_t { Pin = 1, Output = 2, Other = 3 };

/// An optional output that its node cannot have, and what a use of it is told.
struct MissingOutput {
  ValueId value;
  Error error;
};

struct Caller;
class Recorder;

/// The parts that take long to compile. Only a builder's constructor names them, so a file that is handed a builder
/// does not compile them.
struct Machinery {
  const Signature* (*find_signature)(std::string_view name, int opset);
  const ResolvedOperator& (*resolve)(Recorder&, const OperatorName&);
  NodeId (*add_node)(Recorder&, const ResolvedOperator&, std::span<const ValueId> inputs,
                     std::span<const ValueId> outputs, std::span<const Attribute>);
};

class Recorder {
 public:
  /// An output that `add_node` is to make, of the inferred type.
  static constexpr ValueId fresh{0xFFFFFFFE};

  ONNXDET_API Recorder(std::string_view name, int opset, std::uint64_t name_seed, const Machinery& parts);

  /// Runs one call of the user's: an `Error` from it gains the location and scope, and what it changed is undone.
  template <class Action>
  decltype(auto) attempt(SourceLocation location, Action&& action) {
    const Attempt running(*this);
    try {
      return action();
    } catch (...) {
      abandon(running.journal_size, location);
    }
  }
  /// Registers how to take back a change, should the surrounding attempt fail.
  ONNXDET_API void on_failure(std::function<void()> undo);
  /// Whether the running call is part of a larger one, which may yet fail.
  bool is_nested() const { return attempts_ > 1; }

  /// The id of a value of this builder's.
  ONNXDET_API ValueId own(const Value& value) const;
  /// The id of a value that may be an input here: this builder's, produced, and in this graph or one around it.
  ValueId readable(const Value& value) const {
    const ValueId id = Handles::id(value);
    if (Handles::owner(value) != this || model.values[id].kind == ValueKind::Unproduced ||
        !graphs[model.values[id].graph].open) {
      refuse_unreadable(value);
    }
    return id;
  }
  /// For messages: its hint in quotes, or what produced it.
  ONNXDET_API std::string describe(ValueId value) const;

  /// In the current graph and scope.
  ValueId add_value(TypeId type, ValueKind kind, std::string_view name = {}, Naming naming = Naming::Default) {
    values.add({.scope = scopes->current(), .naming = naming});
    return model.values.add({.name = model.text.store(name), .type = type, .graph = current_graph, .kind = kind});
  }
  ONNXDET_API ValueId add_initializer(Tensor tensor, std::string_view name, Naming naming);
  ONNXDET_API ValueId add_literal(const Tensor& tensor);
  ONNXDET_API InputFacts facts_of(ValueId value) const;

  const ResolvedOperator& resolve(const OperatorName& op) { return machinery.resolve(*this, op); }
  /// Checks, infers and records a node as it is given. An output is an unproduced variable, `fresh` or `none`.
  NodeId add_node(const ResolvedOperator& op, std::span<const ValueId> inputs, std::span<const ValueId> node_outputs,
                  std::span<const Attribute> attributes) {
    return machinery.add_node(*this, op, inputs, node_outputs, attributes);
  }
  /// The same with `output_count` fresh outputs: find them with `model.outputs_of`.
  ONNXDET_API NodeId emit(const ResolvedOperator& op, std::span<const ValueId> inputs,
                          std::span<const Attribute> attributes = {}, std::size_t output_count = 1);
  NodeId emit(const OperatorName& op, std::span<const ValueId> inputs, std::span<const Attribute> attributes = {},
              std::size_t output_count = 1) {
    return emit(resolve(op), inputs, attributes, output_count);
  }
  /// The output of a new Identity node.
  ONNXDET_API ValueId copy_of(ValueId value);
  /// For an output whose value has a name of its own: an error if this opset's Identity does not take its type.
  ONNXDET_API void require_copyable(std::string_view output, const Type& type) const;

  /// An error for a custom domain that is not imported.
  ONNXDET_API int version_of(std::string_view domain) const;
  /// The same, and the version stays fixed from here on.
  ONNXDET_API int use_domain(std::string_view domain);
  ONNXDET_API void import_domain(std::string_view domain, int version);
  ONNXDET_API void register_operator(SharedDefinition op);
  /// Null if there is none, here or in a builder around this one.
  ONNXDET_API SharedDefinition find_registered(std::string_view domain, std::string_view name) const;

  /// Takes an exact name for `holder` (`none` for a node), or fails if it is taken.
  ONNXDET_API void take_exact_name(std::string_view name, NameRole role, ValueId holder);

  /// Notes that a call looked for `size` among the main graph's inputs, and had to do without.
  ONNXDET_API void note_missed_size(std::string_view size);
  ONNXDET_API bool was_missed(std::string_view size) const;

  Machinery machinery;
  std::shared_ptr<Caller> caller;  ///< Like the machinery, named only by a builder's constructor.
  GraphBuilder* builder = nullptr;
  const Recorder* enclosing = nullptr;        ///< Set while this records the body of a function.
  std::vector<Attribute> attribute_examples;  ///< What inference takes a function's attribute references to be.
  std::uint64_t seed;
  ModelData model;  ///< Its imports are the domains whose version is fixed.
  Table<ValueId, ValueRecord> values;
  Table<NodeId, NodeRecord> nodes;
  Table<GraphId, GraphRecord> graphs;
  Table<OperatorId, std::unique_ptr<ResolvedOperator>> operators;
  std::vector<std::vector<Dim>> elements;
  std::vector<OutputRecord> outputs;
  GraphId current_graph = GraphId::none;
  std::shared_ptr<ScopeTree> scopes = std::make_shared<ScopeTree>();
  std::vector<Name> reserved_names;
  std::vector<MissingOutput> missing_outputs;
  HashIndex metadata_index;  ///< From an entity's notes and a key to its position there; `finish` sorts the keys.
  InferenceCache inferred;
  std::vector<ValueId> scratch_outputs;

 private:
  struct Attempt {
    explicit Attempt(Recorder& owner) : recorder(owner), journal_size(owner.journal_.size()) { ++recorder.attempts_; }
    ~Attempt() {
      if (--recorder.attempts_ == 0 && !recorder.journal_.empty()) recorder.journal_.clear();
    }

    Recorder& recorder;
    std::size_t journal_size;
  };

  struct ExactName {
    Name name;
    ValueId holder;
    unsigned roles;  ///< 0 once it has been given back.
  };

  [[noreturn]] ONNXDET_API void abandon(std::size_t journal_size, SourceLocation location);
  [[noreturn]] ONNXDET_API void refuse_unreadable(const Value& value) const;
  ONNXDET_API void forget_operators();

  int attempts_ = 0;
  std::vector<std::function<void()>> journal_;
  std::vector<ExactName> exact_names_;
  HashIndex exact_name_index_;
  std::vector<Name> missed_sizes_;
  HashIndex missed_size_index_;
  HashIndex literal_index_;
  std::vector<SharedDefinition> registered_;
  HashIndex registered_index_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/record/recorder.ipp"
#endif
