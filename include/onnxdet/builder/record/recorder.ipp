#pragma once

#include <utility>

#include "onnxdet/base/hash.hpp"
#include "onnxdet/builder/record/recorder.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {
namespace recording {

/// An error that names its call already, so that the calls around it add nothing.
class LocatedError : public Error {
 public:
  using Error::Error;
};

}  // namespace recording

ONNXDET_API Recorder::Recorder(std::string_view name, int opset, std::uint64_t name_seed, const RecorderHooks& parts)
    : hooks(parts), seed(name_seed) {
  model.main = current_graph = model.graphs.add({.name = model.text.store(name)});
  graphs.add({});
  model.imports.push_back({"", opset});
}

ONNXDET_API void refuse_stale_handle(SourceLocation location) {
  const char* why = "the value or node belongs to a builder that is gone, or to a function's body that has ended";
  if (location.line == 0) fail(ErrorCode::InvalidValue, {why});
  throw recording::LocatedError(ErrorCode::InvalidValue, text({location, ": ", why}));
}

ONNXDET_API void Recorder::retire() noexcept {
  builder = nullptr;
  lease_.end();
  if (journal_.depth() > 0) kept_for_call_ = weak_from_this().lock();
}

ONNXDET_API void Recorder::let_go() noexcept {
  // By way of a local, since the member is destroyed with the recorder.
  const std::shared_ptr<Recorder> last = journal_.depth() == 0 ? std::move(kept_for_call_) : nullptr;
}

ONNXDET_API void Recorder::refuse_retired() {
  fail(ErrorCode::InvalidValue, {"the builder was destroyed or assigned over during one of its own calls"});
}

ONNXDET_API void Recorder::on_failure(std::function<void()> undo) { journal_.on_failure(std::move(undo)); }

ONNXDET_API void Recorder::abandon(std::size_t journal_size, SourceLocation location) {
  journal_.undo_to(journal_size);
  if (inner_calls_ > 0) throw;
  try {
    throw;
  } catch (const recording::LocatedError&) {
    throw;
  } catch (const Error& error) {
    const std::string scope = scopes->describe(scopes->current());
    const std::string where = scope.empty() ? scope : text({"in scope ", quote(scope), ": "});
    throw recording::LocatedError(error.code(), text({location, ": ", where, error.what()}), std::string(error.node()),
                                  std::string(error.value()));
  }
}

ONNXDET_API Value Recorder::handle(ValueId value) {
  return Handles::value(*this, value, values[value].is_shared ? shared.issue() : Ticket::none);
}

ONNXDET_API ValueId Recorder::returnable(const Value& value, GraphId graph) {
  const ValueId result = readable(value);
  if (Handles::ticket(value) == Ticket::none) return result;
  shared.returned.push_back({Handles::ticket(value), graph});
  on_failure([this] { shared.returned.pop_back(); });
  return result;
}

ONNXDET_API ValueId Recorder::own(const Value& value) const {
  if (Handles::owner(value) == id()) return Handles::id(value);
  if (!Handles::owner(value).is_live()) refuse_stale_handle({});
  fail(ErrorCode::InvalidValue, {"a value from another builder cannot be used here",
                                 enclosing != nullptr ? "; a function's body sees only its parameters" : ""});
}

ONNXDET_API void Recorder::refuse_unreadable(const Value& value) const {
  const ValueId id = own(value);
  if (const Error* missing = missing_outputs.find(id)) throw Error(*missing);
  fail(ErrorCode::InvalidValue,
       {describe(id), graphs[model.values[id].graph].open
                          ? " is read before any node produces it"
                          : " belongs to a subgraph that has ended; return it from the subgraph instead"});
}

ONNXDET_API std::string Recorder::describe(ValueId value) const {
  const ValueData& data = model.values[value];
  if (!data.name.empty()) return text({quote(data.name)});
  if (data.kind != ValueKind::NodeOutput) return "an input of a subgraph";
  std::string out = "the result of ";
  append_escaped(out, model.operator_of(data.producer).name, '\'');
  return out;
}

ONNXDET_API ValueId Recorder::add_initializer(Tensor tensor, std::string_view name, Naming naming) {
  require_element_type(tensor.dtype());
  const ValueId id = add_value(model.types.intern(tensor.type()), ValueKind::Initializer, name, naming);
  model.values[id].graph = model.main;
  model.values[id].tensor = model.tensors.add(std::move(tensor));
  return id;
}

ONNXDET_API ValueId Recorder::add_literal(const Tensor& tensor) {
  const Digest digest = hash128(text({tensor.type(), data_digest(tensor)}));
  return literals_.find_or_add(digest, [&] {
    const ValueId literal = add_initializer(tensor, "const_" + text({digest}).substr(0, 8), Naming::Literal);
    values[literal].scope = ScopeId::root;
    values[literal].is_shared = true;
    return literal;
  });
}

ONNXDET_API InputFacts Recorder::facts_of(ValueId value) const {
  if (value == ValueId::none) return {};
  const ValueData& data = model.values[value];
  const bool is_constant = data.tensor != TensorId::none && data.kind != ValueKind::Input;
  const std::uint32_t followed = values[value].elements;
  return {&model.types[data.type], is_constant ? &model.tensors[data.tensor] : nullptr,
          followed != ValueRecord::no_elements ? &elements[followed] : nullptr};
}

ONNXDET_API NodeId Recorder::emit(const ResolvedOperator& op, std::span<const ValueId> inputs,
                                  std::span<const Attribute> attributes, std::size_t output_count, IfUntaken untaken) {
  if (output_count == 1) return add_node(op, inputs, {&fresh, 1}, attributes, untaken);
  return add_node(op, inputs, std::vector<ValueId>(output_count, fresh), attributes, untaken);
}

ONNXDET_API ValueId Recorder::copy_of(ValueId value) { return model.outputs_of(emit("Identity", {&value, 1}))[0]; }

ONNXDET_API void Recorder::require_copyable(std::string_view output, const Type& type) const {
  const int opset = version_of("");
  if (hooks.find_signature("Identity", opset)->inputs[0].types.contains(type)) return;
  fail(ErrorCode::TypeMismatch,
       {"output ", quote(output), " has another name too, but Identity cannot copy ", type, " at opset ", opset});
}

ONNXDET_API void Recorder::require_opset(std::string_view domain, int version) const {
  if (!target) return;
  if (const std::optional<Error> problem = target.rules().past_opsets(domain, version)) throw Error(*problem);
}

ONNXDET_API void Recorder::require_ir_version(std::int64_t needed, Pieces what) const {
  if (!target) return;
  if (const std::optional<Error> problem = target.rules().past_ir_version(needed, what)) throw Error(*problem);
}

ONNXDET_API int Recorder::version_of(std::string_view domain) const {
  if (const std::optional<int> version = imported_version(model.imports, domain)) return *version;
  if (enclosing != nullptr) return enclosing->version_of(domain);
  if (const StandardDomain* standard = find_standard_domain(domain)) return standard->default_version;
  fail(ErrorCode::UnknownOperator, {"domain ", quote(domain), " is not imported: call import_domain first"});
}

ONNXDET_API int Recorder::use_domain(std::string_view domain) {
  const int version = version_of(domain);
  import_domain(domain, version);
  return version;
}

ONNXDET_API void Recorder::import_domain(std::string_view domain, int version) {
  domain = canonical_domain(domain);
  if (const std::optional<int> fixed = imported_version(model.imports, domain)) {
    if (*fixed == version) return;
    fail(ErrorCode::UnsupportedOpset, {"the builder uses ", describe_opset(domain, *fixed),
                                       " already, so it cannot use ", describe_opset(domain, version)});
  }
  require_utf8(domain, "a domain", ErrorCode::InvalidName);
  const StandardDomain* standard = find_standard_domain(domain);
  if (version < 1 || (standard != nullptr && version > standard->newest_version)) {
    fail(ErrorCode::UnsupportedOpset, {"there is no ", describe_opset(domain, version)});
  }
  require_opset(domain, version);
  add_import(model.imports, {std::string(domain), version});
  on_failure([this] {
    model.imports.pop_back();
    forget_operators();
  });
}

ONNXDET_API void Recorder::forget_operators() {
  for (const std::unique_ptr<ResolvedOperator>& op : operators) {
    if (op) op->stale = true;
  }
  inferred = {};
}

ONNXDET_API void Recorder::register_operator(SharedDefinition op) {
  const OperatorId id = model.intern_operator(op->domain, op->name);
  const ResolvedOperator* resolved = index_of(id) < operators.size() ? operators[id].get() : nullptr;
  if (registrations_[CompoundKey(op->domain, op->name)].was_used ||
      (resolved != nullptr && !resolved->stale && resolved->signature != nullptr)) {
    fail(ErrorCode::InvalidArgument,
         {"operator ", quote(op->name),
          " is in use already, perhaps in a function or an embedded model; register it before its first node"});
  }
  replace_operator(std::move(op));
}

ONNXDET_API void Recorder::replace_operator(SharedDefinition op) {
  const OperatorId id = model.intern_operator(op->domain, op->name);
  const auto set = [this, id](SharedDefinition definition) {
    if (index_of(id) < operators.size() && operators[id]) {
      operators[id]->stale = true;
      inferred = {};
    }
    const OperatorData& name = model.operators[id];
    return std::exchange(registrations_[CompoundKey(name.domain.view(), name.name.view())].definition,
                         std::move(definition));
  };
  on_failure([set, before = set(std::move(op))] { set(before); });
}

ONNXDET_API void Recorder::note_use(std::string_view domain, std::string_view name) {
  if (std::exchange(registrations_[CompoundKey(domain, name)].was_used, true)) return;
  on_failure(
      [this, key = CompoundKey(std::string(domain), std::string(name))] { registrations_[key].was_used = false; });
  if (enclosing != nullptr) enclosing->note_use(domain, name);
}

ONNXDET_API SharedDefinition Recorder::find_registered(std::string_view domain, std::string_view name) const {
  const Registration* found = registrations_.find(CompoundKey(domain, name));
  if (found != nullptr && found->definition) return found->definition;
  return enclosing != nullptr ? enclosing->find_registered(domain, name) : nullptr;
}

ONNXDET_API void Recorder::note_missed_size(std::string_view size) {
  if (std::exchange(missed_sizes_[size], true)) return;
  on_failure([this, key = std::string(size)] { missed_sizes_[key] = false; });
}

ONNXDET_API bool Recorder::was_missed(std::string_view size) const {
  const bool* missed = missed_sizes_.find(size);
  return missed != nullptr && *missed;
}

}  // namespace onnxdet::inline v1::detail
