// The state behind a builder, and the few operations that everything else is made of.
//
// It records into a `ModelData` whose names are still hints and whose graphs list no nodes. What no output reaches is
// dropped by `finish`, so a failed call may leave nodes and values behind. Only changes that would show all the same
// (an input, an exact name, an import) need undoing, and those go through the journal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/share.hpp"
#include "onnxdet/builder/record/exact_names.hpp"
#include "onnxdet/builder/record/inference_cache.hpp"
#include "onnxdet/builder/record/journal.hpp"
#include "onnxdet/builder/record/operator_name.hpp"
#include "onnxdet/builder/record/shared_values.hpp"
#include "onnxdet/builder/record/value.hpp"
#include "onnxdet/infer/context.hpp"
#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/ir/model_data.hpp"
#include "onnxdet/lower/target.hpp"
#include "onnxdet/names/scope.hpp"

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
  bool is_shared = false;      ///< A literal or a computed size, which all calls that need it read.
};

struct NodeRecord {
  ScopeId scope = ScopeId::root;
  Naming naming = Naming::Default;
  bool is_shared = false;  ///< It computes a size, for all calls that need that.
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

struct KnownBug;

/// An operator as this builder's imports have it. Its address is stable.
struct ResolvedOperator {
  OperatorId id = OperatorId::none;
  const Signature* signature = nullptr;  ///< Null for one that is neither standard nor registered.
  SharedDefinition definition{};         ///< Null likewise.
  int opset = 0;
  std::span<const KnownBug* const> silent_bugs{};  ///< Those that typed calls avoid, where the builder has no target.
  bool stale = false;                              ///< What it was resolved against has changed: call `resolve` again.
};

/// What becomes of a valid node that the builder's target does not take.
enum class IfUntaken : std::uint8_t {
  Refuse,
  Decline,  ///< Nothing is recorded, and the node's id is `none`: the caller has other nodes to try.
};

struct RequestEntry;
class FunctionTable;
class Recorder;

/// The parts that take long to compile. Only a builder's constructor names them, so a file that is handed a builder
/// does not compile them.
struct RecorderHooks {
  const Signature* (*find_signature)(std::string_view name, int opset);
  const ResolvedOperator& (*resolve)(Recorder&, const OperatorRef&);
  NodeId (*add_node)(Recorder&, const ResolvedOperator&, std::span<const ValueId> inputs,
                     std::span<const ValueId> outputs, std::span<const Attribute>, IfUntaken);
};

class Recorder : public std::enable_shared_from_this<Recorder> {
  Journal journal_;  // First, because other members refer to it.

 public:
  /// An output that `add_node` is to make, of the inferred type.
  static constexpr ValueId fresh{0xFFFFFFFE};

  ONNXDET_API Recorder(std::string_view name, int opset, std::uint64_t name_seed, const RecorderHooks& parts);

  const BuilderId& id() const { return lease_.id(); }
  /// The builder that has this recorder now: it may move during a call. An error once there is none.
  GraphBuilder& owner() const {
    if (builder == nullptr) refuse_retired();
    return *builder;
  }
  /// Makes all its handles stale. If a call is running, the recorder lives until that has failed.
  ONNXDET_API void retire() noexcept;

  /// Runs one call of the user's: an `Error` from it gains the location and scope, and what it changed is undone.
  template <class Action>
  auto attempt(SourceLocation location, Action&& action) {
    const Attempt running(*this);
    try {
      // The action may run the user's code, which may end the builder.
      if constexpr (std::is_void_v<decltype(action())>) {
        action();
        if (builder == nullptr) refuse_retired();
      } else {
        auto result = action();
        if (builder == nullptr) refuse_retired();
        return result;
      }
    } catch (...) {
      abandon(running.journal_size, location);
    }
  }
  /// While one lives, the library makes calls on the user's behalf. Their errors get the place of the call around them.
  class InnerCalls {
   public:
    explicit InnerCalls(Recorder& recorder) : recorder_(recorder) { ++recorder_.inner_calls_; }
    InnerCalls(const InnerCalls&) = delete;
    InnerCalls& operator=(const InnerCalls&) = delete;
    ~InnerCalls() { --recorder_.inner_calls_; }

   private:
    Recorder& recorder_;
  };
  /// Registers how to take back a change, should the surrounding attempt fail.
  ONNXDET_API void on_failure(std::function<void()> undo);
  /// Whether the running call is part of a larger one, which may yet fail.
  bool is_nested() const { return journal_.depth() > 1; }

  /// A handle for the user. Each one to a shared value gets a ticket.
  ONNXDET_API Value handle(ValueId value);
  /// The id of a value of this builder's.
  ONNXDET_API ValueId own(const Value& value) const;
  /// Whether `GraphBuilder::subgraph` made it here.
  bool owns(const Subgraph& subgraph) const {
    return subgraph.owner == id().slot && subgraph.generation == id().generation;
  }
  /// The id of a value that may be an input here: this builder's, produced, and in this graph or one around it.
  ValueId readable(const Value& value) {
    const ValueId found = Handles::id(value);
    if (Handles::owner(value) != id() || model.values[found].kind == ValueKind::Unproduced ||
        !graphs[model.values[found].graph].open) {
      refuse_unreadable(value);
    }
    if (Handles::ticket(value) != Ticket::none) shared.begin_read(Handles::ticket(value), nodes.size());
    return found;
  }
  /// The same, for a value that is to be an output of `graph`.
  ONNXDET_API ValueId returnable(const Value& value, GraphId graph);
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

  const ResolvedOperator& resolve(const OperatorRef& op) { return hooks.resolve(*this, op); }
  /// Checks, infers and records a node as it is given. An output is an unproduced variable, `fresh` or `none`.
  NodeId add_node(const ResolvedOperator& op, std::span<const ValueId> inputs, std::span<const ValueId> node_outputs,
                  std::span<const Attribute> attributes, IfUntaken untaken = IfUntaken::Refuse) {
    const NodeId node = hooks.add_node(*this, op, inputs, node_outputs, attributes, untaken);
    if (op.signature == nullptr) note_use(model.operators[op.id].domain, model.operators[op.id].name);
    return node;
  }
  /// The same with `output_count` fresh outputs: find them with `model.outputs_of`.
  ONNXDET_API NodeId emit(const ResolvedOperator& op, std::span<const ValueId> inputs,
                          std::span<const Attribute> attributes = {}, std::size_t output_count = 1,
                          IfUntaken untaken = IfUntaken::Refuse);
  NodeId emit(const OperatorRef& op, std::span<const ValueId> inputs, std::span<const Attribute> attributes = {},
              std::size_t output_count = 1) {
    return emit(resolve(op), inputs, attributes, output_count);
  }
  /// The output of a new Identity node.
  ONNXDET_API ValueId copy_of(ValueId value);
  /// For an output whose value has a name of its own: an error if this opset's Identity does not take its type.
  ONNXDET_API void require_copyable(std::string_view output, const Type& type) const;

  /// Each is an error if the target does not go that far.
  ONNXDET_API void require_opset(std::string_view domain, int version) const;
  ONNXDET_API void require_ir_version(std::int64_t needed, Pieces what) const;
  void require_element_type(DataType dtype) const { require_ir_version(detail::facts_of(dtype).ir_version, {dtype}); }

  /// An error for a custom domain that is not imported.
  ONNXDET_API int version_of(std::string_view domain) const;
  /// The same, and the version stays fixed from here on.
  ONNXDET_API int use_domain(std::string_view domain);
  ONNXDET_API void import_domain(std::string_view domain, int version);

  /// An error if a node has used the operator already: it would have been typed otherwise.
  ONNXDET_API void register_operator(SharedDefinition op);
  /// Has `op` type the nodes from here on, in place of what is registered under its name.
  ONNXDET_API void replace_operator(SharedDefinition op);
  /// Notes that a node uses an operator that may not be registered, so that it is not registered later, here or in a
  /// builder around this one. `add_node` does this; call it for a node that is recorded otherwise.
  ONNXDET_API void note_use(std::string_view domain, std::string_view name);
  /// Null if there is none, here or in a builder around this one.
  ONNXDET_API SharedDefinition find_registered(std::string_view domain, std::string_view name) const;

  /// Notes that a call looked for `size` among the main graph's inputs, and had to do without.
  ONNXDET_API void note_missed_size(std::string_view size);
  ONNXDET_API bool was_missed(std::string_view size) const;

  RecorderHooks hooks;
  std::shared_ptr<RequestEntry> requests;  ///< Like the hooks, it is named only by a builder's constructor.
  GraphBuilder* builder = nullptr;
  Recorder* enclosing = nullptr;              ///< Set while this records the body of a function.
  std::vector<Attribute> attribute_examples;  ///< What inference takes a function's attribute references to be.
  std::shared_ptr<FunctionTable> functions;   ///< Made when the first function is defined or called.
  /// The `FunctionBody` of each function defined here, so that a reference which its lambda kept does not dangle.
  FlatArray<std::shared_ptr<void>> ended_bodies;
  /// Those that were registered as a whole, with the operators that this builder's opsets do not have.
  OperatorLibrary libraries;
  std::uint64_t seed;
  Target target;
  bool has_doubtful_nodes = false;  ///< Whether the target takes them may depend on the nodes that come to read them.
  ModelData model;                  ///< Its imports are the domains whose version is fixed.
  Table<ValueId, ValueRecord> values;
  Table<NodeId, NodeRecord> nodes;
  Table<GraphId, GraphRecord> graphs;
  Table<OperatorId, std::unique_ptr<ResolvedOperator>> operators;
  std::vector<std::vector<Dim>> elements;
  FlatArray<OutputRecord> outputs;
  GraphId current_graph = GraphId::none;
  std::shared_ptr<ScopeTree> scopes = share<ScopeTree>();
  std::vector<Name> reserved_names;
  ExactNames exact_names{journal_};
  SharedValues shared;
  /// The optional outputs that their nodes cannot have, and what a use of each is told.
  HashMap<ValueId, Error> missing_outputs;
  /// Where an entity's notes have a key. The entries are in call order until `finish` sorts them.
  HashMap<CompoundKey<NotesId, std::string>, std::size_t> metadata_positions;
  InferenceCache inferred;
  std::vector<ValueId> scratch_outputs;

 private:
  struct Attempt {
    explicit Attempt(Recorder& running)
        : recorder(running),
          journal_size(running.journal_.begin_call()),
          open_reads(running.shared.open_read_count()) {}
    ~Attempt() {
      if (recorder.shared.open_read_count() > open_reads) recorder.shared.end_reads(open_reads, recorder.nodes.size());
      recorder.journal_.end_call();
      if (recorder.builder == nullptr) recorder.let_go();
    }

    Recorder& recorder;
    std::size_t journal_size;
    std::size_t open_reads;
  };

  struct Registration {
    SharedDefinition definition{};
    bool was_used = false;
  };

  [[noreturn]] ONNXDET_API void abandon(std::size_t journal_size, SourceLocation location);
  [[noreturn]] ONNXDET_API void refuse_unreadable(const Value& value) const;
  [[noreturn]] ONNXDET_API static void refuse_retired();
  /// Lets a retired recorder be destroyed, if no call is running any more.
  ONNXDET_API void let_go() noexcept;
  ONNXDET_API void forget_operators();

  BuilderLease lease_{*this};
  std::shared_ptr<Recorder> kept_for_call_;
  int inner_calls_ = 0;
  HashMap<std::string, bool> missed_sizes_;  ///< False once the call that missed the size has failed.
  HashMap<Digest, ValueId> literals_;
  HashMap<CompoundKey<std::string, std::string>, Registration> registrations_;  ///< By domain and name.
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/record/recorder.ipp"
#endif
