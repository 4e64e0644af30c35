#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/builder/record/finish.hpp"
#include "onnxdet/infer/declaration.hpp"
#include "onnxdet/infer/symbols.hpp"
#include "onnxdet/ir/editor.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/proto/append.hpp"
#include "onnxdet/proto/convert.hpp"
#include "onnxdet/proto/normal_form.hpp"
#include "onnxdet/transform/infer.hpp"

namespace onnxdet::inline v1 {
namespace detail::appending {

/// What the host's main graph has under the name of one of the part's inputs or outputs.
struct HostValue {
  bool defined = false;
  bool read = false;
  bool declared = false;
  bool bound = false;  ///< To an input of the part.
  std::optional<Type> type;
  std::vector<int> output_positions;  ///< Among the host's outputs.
};

/// Everything that can fail happens in the constructor, which only reads the host.
class Appender {
 public:
  Appender(pb::ModelProto& host, const Model& part, const std::vector<std::string>& host_names,
           const OperatorLibrary& operators)
      : host_(host), operators_(operators) {
    look_up_in_host(part);
    for (const ValueInfo& input : part.inputs()) bind(input, host_names);
    const Model bound = in_host_symbols(part);
    for (const ValueInfo& output : bound.outputs()) require_fit(output);
    part_ = to_proto(bound);
    require_free_names(host_names);
    drop_shared(*part_.mutable_opset_import(), host.opset_import());
    drop_shared(*part_.mutable_functions(), host.functions());
    drop_shared(*part_.mutable_metadata_props(), host.metadata_props());
  }

  void commit(const AppendOptions& options) {
    pb::GraphProto& from = *part_.mutable_graph();
    pb::GraphProto& to = *host_.mutable_graph();
    move_all(*from.mutable_node(), *to.mutable_node());
    for (pb::TensorProto& tensor : *from.mutable_initializer()) {
      if (!is_bound(tensor.name())) *to.add_initializer() = std::move(tensor);
    }
    move_all(*from.mutable_value_info(), *to.mutable_value_info());
    for (pb::ValueInfoProto& output : *from.mutable_output()) {
      const HostValue& known = values_.find(output.name())->second;
      if (!known.type) {
        for (const int position : known.output_positions) *to.mutable_output(position)->mutable_type() = output.type();
      }
      if (!known.output_positions.empty() || (known.declared && !options.as_outputs)) continue;
      *(options.as_outputs ? to.add_output() : to.add_value_info()) = std::move(output);
    }
    move_all(*part_.mutable_opset_import(), *host_.mutable_opset_import());
    move_all(*part_.mutable_functions(), *host_.mutable_functions());
    move_all(*part_.mutable_metadata_props(), *host_.mutable_metadata_props());
    host_.set_ir_version(std::max(host_.ir_version(), part_.ir_version()));
  }

 private:
  void look_up_in_host(const Model& part) {
    for (const ValueInfo& input : part.inputs()) values_[input.name];
    for (const ValueInfo& output : part.outputs()) values_[output.name];
    HostValue other;
    const auto at = [&](std::string_view name) -> HostValue& {
      const auto found = values_.find(name);
      return found == values_.end() ? other : found->second;
    };
    const pb::GraphProto& graph = host_.graph();
    for (const auto* infos : {&graph.input(), &graph.output(), &graph.value_info()}) {
      for (const pb::ValueInfoProto& info : *infos) {
        HostValue& value = at(info.name());
        value.declared = true;
        value.defined |= infos == &graph.input();
        if (!value.type) value.type = reading::read_type(protos::normal_form(info.type()));
      }
    }
    for (int i = 0; i < graph.output_size(); ++i) at(graph.output(i).name()).output_positions.push_back(i);
    const auto define = [&](const pb::TensorProto& tensor, const auto& dims) {
      HostValue& value = at(tensor.name());
      value.defined = true;
      const std::optional<DataType> dtype = data_type_from_code(tensor.data_type());
      if (!value.type && dtype) value.type = Type(*dtype, std::vector<Dim>(dims.begin(), dims.end()));
    };
    for (const auto& tensor : graph.initializer()) define(tensor, tensor.dims());
    for (const auto& tensor : graph.sparse_initializer()) define(tensor.values(), tensor.dims());
    for (const pb::NodeProto& node : graph.node()) {
      for (const auto& name : node.input()) at(name).read = true;
      for (const auto& name : node.output()) at(name).defined = true;
    }
  }

  void bind(const ValueInfo& input, const std::vector<std::string>& host_names) {
    HostValue& value = values_[input.name];
    if (!value.defined) {
      NearestWord nearest(input.name);
      for (const std::string& name : host_names) {
        if (name != input.name) nearest.consider(name);
      }
      fail(ErrorCode::InvalidValue, {"the host's main graph has no value ", quote(input.name), nearest.suggestion()});
    }
    value.bound = true;
    if (!value.type) value.type = inferred_type(input.name);
    // Where the host says nothing, the builder's declaration stands.
    const Type& ours = *input.type;
    const Type hosts = value.type.value_or(ours);
    symbols_.bind(text({"the host's ", quote(input.name)}), ours, fits(hosts, ours) ? sharpen(hosts, ours) : hosts);
  }

  /// Hand-written code rarely declares its intermediate values. It may also be too unfinished to load, and then the
  /// builder's declaration is all there is.
  std::optional<Type> inferred_type(std::string_view name) {
    if (!std::exchange(tried_inference_, true)) {
      try {
        inferred_ = analyze(from_proto(host_), operators_).model;
      } catch (const Error&) {
        return std::nullopt;
      }
    }
    return inferred_ ? inferred_->type_of(name) : std::nullopt;
  }

  /// A runtime takes equal symbols for equal sizes, so the builder's `N` must not reach a host that has its own.
  Model in_host_symbols(const Model& part) const {
    ModelEditor editor(part.data());
    const ModelData& data = editor.model();
    const auto rewrite = [&](std::span<const ValueId> values) {
      for (const ValueId value : values) {
        // The part's own type, in which an expression over an input's symbols is still one.
        const Type* type = part.data().type_of(value);
        if (type == nullptr) continue;
        const Type bound = symbols_.apply(*type);
        editor.retype(value, &bound);
      }
    };
    for (const GraphId graph : graphs_under(data, data.main)) {
      rewrite(data.graphs[graph].inputs);
      for (const NodeId node : data.graphs[graph].nodes) rewrite(data.outputs_of(node));
    }
    return Model(std::move(editor).commit());
  }

  void require_fit(const ValueInfo& output) const {
    const std::optional<Type>& declared = values_.find(output.name)->second.type;
    if (!declared || fits(*output.type, *declared)) return;
    throw declaration_error(compare_declared(*declared, *output.type), text({"the host's ", quote(output.name)}),
                            *declared, *output.type);
  }

  /// Only exact names can clash. An output may fill a name that the host has so far only declared.
  void require_free_names(const std::vector<std::string>& host_names) const {
    for (const std::string& name : names_in(part_.graph())) {
      if (!std::binary_search(host_names.begin(), host_names.end(), name) || is_bound(name)) continue;
      const auto known = values_.find(name);
      if (known != values_.end() && known->second.declared && !known->second.defined && !known->second.read) continue;
      fail(ErrorCode::DuplicateName, {"the host already uses the name ", quote(name)});
    }
  }

  bool is_bound(std::string_view name) const {
    const auto known = values_.find(name);
    return known != values_.end() && known->second.bound;
  }

  // Each `is_shared` says whether two entries are about one thing, and is an error if they then disagree.

  static bool is_shared(const pb::OperatorSetIdProto& ours, const pb::OperatorSetIdProto& hosts) {
    if (canonical_domain(ours.domain()) != canonical_domain(hosts.domain())) return false;
    if (ours.version() == hosts.version()) return true;
    fail(ErrorCode::UnsupportedOpset, {"domain ", quote(ours.domain()), " is at version ", ours.version(),
                                       " in the builder, but at ", hosts.version(), " in the host"});
  }

  static bool is_shared(const pb::FunctionProto& ours, const pb::FunctionProto& hosts) {
    if (ours.domain() != hosts.domain() || ours.name() != hosts.name()) return false;
    if (ours.SerializeAsString() == hosts.SerializeAsString()) return true;
    fail(ErrorCode::InvalidFunction, {"the host has another function named ", quote(ours.name())});
  }

  static bool is_shared(const pb::StringStringEntryProto& ours, const pb::StringStringEntryProto& hosts) {
    if (ours.key() != hosts.key()) return false;
    if (ours.value() == hosts.value()) return true;
    fail(ErrorCode::InvalidArgument, {"the host has another value for the metadata key ", quote(ours.key())});
  }

  template <class Entries>
  static void drop_shared(Entries& ours, const Entries& hosts) {
    Entries fresh;
    for (auto& entry : ours) {
      bool shared = false;
      for (const auto& other : hosts) shared |= is_shared(entry, other);
      if (!shared) *fresh.Add() = std::move(entry);
    }
    ours = std::move(fresh);
  }

  template <class Entries>
  static void move_all(Entries& from, Entries& to) {
    for (auto& entry : from) *to.Add() = std::move(entry);
  }

  pb::ModelProto& host_;
  const OperatorLibrary& operators_;
  pb::ModelProto part_;
  std::map<std::string, HostValue, std::less<>> values_;
  SymbolBindings symbols_;
  bool tried_inference_ = false;
  std::optional<Model> inferred_;
};

}  // namespace detail::appending

ONNXDET_API void append_to(detail::pb::ModelProto& host, const GraphBuilder& builder, const AppendOptions& options,
                           SourceLocation location) {
  builder.recorder().attempt(location, [&] {
    const std::vector<std::string> host_names = names_in(host.graph());
    const Model part(detail::finish(builder.recorder(), {.reserved_names = host_names}).model);
    detail::appending::Appender(host, part, host_names, builder.recorder().libraries).commit(options);
  });
}

}  // namespace onnxdet::inline v1
