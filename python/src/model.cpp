// Finished models: reading, writing, looking inside and comparing.
#include <nanobind/operators.h>

#include <onnxdet/base/interruption.hpp>
#include <onnxdet/load.hpp>

#include "calls.hpp"

namespace onnxdet::python {
namespace {

using Path = std::filesystem::path;
using Progress = std::optional<std::function<void(std::uint64_t, std::uint64_t)>>;

template <class View>
std::map<std::string, std::string> metadata_of(const View& view) {
  std::map<std::string, std::string> entries;
  for (const MetadataEntry& entry : view.metadata()) entries[entry.key] = entry.value;
  return entries;
}

template <class View>
nb::class_<View> view_class(nb::module_& module, const char* name, const char* doc) {
  nb::class_<View> view(module, name, doc);
  view.def_prop_ro("name", &View::name)
      .def(
          "__eq__",
          [](const View& self, const nb::object& other) {
            return nb::isinstance<View>(other) && self == nb::cast<View>(other);
          },
          "other"_a.none())
      .def("__hash__", [](const View& self) { return std::hash<View>()(self); })
      .def("__repr__", text_of<View>);
  if constexpr (!std::same_as<View, FunctionView>)
    view.def_prop_ro("doc", &View::doc).def_prop_ro("metadata", metadata_of<View>);
  return view;
}

/// With None for one that is absent, so that positions hold.
std::vector<std::optional<ValueView>> slots_of(const NodeView& node, bool of_inputs) {
  std::vector<std::optional<ValueView>> slots(of_inputs ? node.input_count() : node.output_count());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (of_inputs ? node.has_input(i) : node.has_output(i)) slots[i] = of_inputs ? node.input(i) : node.output(i);
  }
  return slots;
}

void bind_views(nb::module_& module) {
  auto value =
      view_class<ValueView>(module, "ValueView", "A value of a model: an input, a weight, or what a node produces.");
  auto node = view_class<NodeView>(module, "NodeView", "A node of a model.");
  auto graph = view_class<GraphView>(module, "GraphView", "The main graph, a subgraph, or the body of a function.");
  auto function = view_class<FunctionView>(module, "FunctionView", "A function that the model defines.");
  value
      .def_prop_ro("type", &ValueView::type, "What the model declares. `infer` gives a model that declares every type.")
      .def_prop_ro("dtype", [](const ValueView& self) { return from_dtype(self.dtype()); })
      .def_prop_ro("shape", [](const ValueView& self) { return from_shape(self.shape()); })
      .def_prop_ro("graph", &ValueView::graph)
      .def_prop_ro("producer", &ValueView::producer, "None for an input or an initializer.")
      .def_prop_ro("users", &ValueView::users)
      .def_prop_ro("is_input", &ValueView::is_input)
      .def_prop_ro("is_output", &ValueView::is_output)
      .def_prop_ro("constant", &ValueView::constant,
                   "Its data, if it is an initializer or the output of a Constant node.")
      .def_prop_ro("default_value", &ValueView::default_value);
  node.def_prop_ro("op", &NodeView::op)
      .def_prop_ro("domain", &NodeView::domain)
      .def_prop_ro("graph", &NodeView::graph)
      .def_prop_ro("function", &NodeView::function, "The local function that it calls, if any.")
      .def_prop_ro(
          "inputs", [](const NodeView& self) { return slots_of(self, true); }, "None stands for one that is absent.")
      .def_prop_ro("outputs", [](const NodeView& self) { return slots_of(self, false); })
      .def("input", &NodeView::input, "index"_a, "An error for one that is absent.")
      .def("output", &NodeView::output, "index"_a = 0)
      .def_prop_ro(
          "attributes",
          [](const NodeView& self) {
            std::map<std::string, AnyObject> attributes;
            for (const Attribute& given : self.attributes()) {
              const bool is_graph = given.kind() == AttributeKind::Graph && !given.is_reference();
              attributes.emplace(given.name(),
                                 is_graph ? AnyObject(nb::cast(self.subgraph(given.name()))) : from_attribute(given));
            }
            return attributes;
          },
          "Those that the node states, without the operator's defaults.")
      .def_prop_ro("subgraphs", &NodeView::subgraphs);
  graph.def_prop_ro("holder", &GraphView::holder, "The node whose subgraph it is, if any.")
      .def_prop_ro("inputs", &GraphView::inputs)
      .def_prop_ro("outputs", &GraphView::outputs)
      .def_prop_ro("initializers", &GraphView::initializers)
      .def("values", &GraphView::values, "Its inputs, its initializers and its nodes' outputs.")
      .def("nodes", &GraphView::nodes, "Its own nodes, each after those that it needs.")
      .def("value", &GraphView::value, "name"_a)
      .def("node", &GraphView::node, "name"_a);
  function.def_prop_ro("domain", &FunctionView::domain)
      .def_prop_ro("overload", &FunctionView::overload)
      .def_prop_ro("body", &FunctionView::body);
}

nb::bytes serialized(const Model& model) {
  const std::string bytes = long_call([&] { return model.serialize(); });
  return nb::bytes(bytes.data(), bytes.size());
}

Model deserialized(const nb::bytes& bytes, const std::optional<Path>& folder) {
  return long_call(deserialize, std::string_view(bytes.c_str(), bytes.size()), folder);
}

void save_model(const Model& model, const Path& path, const std::string& external_data, const Progress& progress) {
  const auto report = [&](std::uint64_t written, std::uint64_t total) {
    detail::allow_interruption();
    if (progress) (*progress)(written, total);
  };
  long_call([&] { model.save(path, {external_data, report}); });
}

std::string summary_of(const Model& model) {
  const auto listed = [](const std::vector<ValueView>& values) {
    constexpr std::size_t most = 4;
    std::string line;
    for (std::size_t i = 0; i < std::min(values.size(), most); ++i)
      line += detail::text({i > 0 ? ", " : "", values[i]});
    return values.size() > most ? line + ", ..." : line;
  };
  return detail::text({"<Model ", detail::quote(model.name()), " (", listed(model.graph().inputs()), ") -> (",
                       listed(model.graph().outputs()), "), ", model.node_count(), " nodes>"});
}

void bind_model_class(nb::module_& module) {
  nb::class_<Model>(module, "Model", "A finished or loaded model. It is immutable, and threads may share it.")
      .def("serialize", serialized, "The bytes of the .onnx file, with all data inline.")
      .def("save", save_model, "path"_a, nb::kw_only(), "external_data"_a = "", "progress"_a = nb::none(),
           "Writes it so that `path` never holds half a model. `external_data` names a file beside it for the weights.")
      .def(
          "to_proto", [](const Model& self) { return AnyObject(helper("_ecosystem", "proto_of")(serialized(self))); },
          "An `onnx.ModelProto`.")
      .def("digest", &Model::digest, nb::call_guard<LongCall>(), "The hash of the bytes that `serialize` gives.")
      .def("name_of", &Model::name_of, "value"_a, "The name that a value of the builder got.")
      .def_prop_ro("name", &Model::name)
      .def_prop_ro("graph", &Model::graph)
      .def_prop_ro("inputs", [](const Model& self) { return self.graph().inputs(); })
      .def_prop_ro("outputs", [](const Model& self) { return self.graph().outputs(); })
      .def_prop_ro("functions", &Model::functions)
      .def_prop_ro("node_count", &Model::node_count)
      .def(
          "nodes",
          [](const Model& self, std::optional<std::string_view> op, std::optional<std::string_view> domain) {
            return op ? self.nodes(*op, domain) : self.nodes();
          },
          "op"_a = nb::none(), "domain"_a = nb::none(), "Those of all graphs and functions, or those of one operator.")
      .def("value", &Model::value, "name"_a, "An error that suggests the nearest name if there is none.")
      .def("node", &Model::node, "name"_a)
      .def("find_value", &Model::find_value, "name"_a)
      .def("find_node", &Model::find_node, "name"_a)
      .def("opset", &Model::opset, "domain"_a = "", "None if the domain is not imported.")
      .def_prop_ro("ir_version", &Model::ir_version)
      .def_prop_ro("metadata", metadata_of<Model>)
      .def_prop_ro("doc", &Model::doc)
      .def_prop_ro("producer_name", &Model::producer_name)
      .def_prop_ro("producer_version", &Model::producer_version)
      .def("__reduce__",
           [](const Model& self) {
             return AnyObject(nb::make_tuple(helper("_ecosystem", "unpickle"), nb::make_tuple(serialized(self))));
           })
      .def("_repr_svg_",
           [](const Model& self) {
             return nb::cast<std::optional<std::string>>(helper("_ecosystem", "drawing_of")(self));
           })
      .def("__repr__", summary_of);

  module.def(
      "load",
      [](const Path& path, bool leave_weights_on_disk, bool allow_absent_data) {
        return load(path, {{}, leave_weights_on_disk, allow_absent_data});
      },
      "path"_a, nb::kw_only(), "leave_weights_on_disk"_a = false, "allow_absent_data"_a = false,
      nb::call_guard<LongCall>(), "The model in a file, as it is. External data is read only when it is needed.");
  module.def("deserialize", deserialized, "data"_a, "folder"_a = nb::none(),
             "The same from bytes. External data is looked for in `folder`.");
  module.def(
      "from_proto",
      [](const AnyObject& proto, const std::optional<Path>& folder) {
        return deserialized(nb::cast<nb::bytes>(helper("_ecosystem", "bytes_of")(proto)), folder);
      },
      "proto"_a, "folder"_a = nb::none(), "The same from an `onnx.ModelProto`.");
}

void bind_comparing(nb::module_& module) {
  nb::class_<Difference>(module, "Difference", "One edit that `diff` found.")
      .def_prop_ro(
          "kind", [](const Difference& self) { return to_string(self.kind); }, "'node_added', 'weight' and so on.")
      .def_ro("message", &Difference::message)
      .def_ro("location", &Difference::location)
      .def_ro("node", &Difference::node)
      .def_ro("subject", &Difference::subject)
      .def_ro("before", &Difference::before)
      .def_ro("after", &Difference::after)
      .def_ro("differing_elements", &Difference::differing_elements)
      .def_ro("largest_difference", &Difference::largest_difference)
      .def("__repr__", text_of<Difference>);
  module.def("fingerprint", fingerprint, "model"_a, nb::call_guard<LongCall>(),
             "A hash of what a model computes. Inner names and the order of nodes do not count.");
  module.def(
      "diff",
      [](const Model& first, const Model& second, double tolerance, double relative_tolerance, bool strict,
         bool tolerate_thresholds) {
        return diff(first, second, {tolerance, relative_tolerance, strict, tolerate_thresholds});
      },
      "first"_a, "second"_a, nb::kw_only(), "tolerance"_a = 0.0, "relative_tolerance"_a = 0.0, "strict"_a = false,
      "tolerate_thresholds"_a = false, nb::call_guard<LongCall>(), "The edits that lead from one model to the other.");
  module.def(
      "to_text",
      [](const Model& model, bool full_tensors, bool short_lists, const OperatorsLike& operators) {
        return long_call(to_text, model, TextOptions{full_tensors, short_lists}, to_operators(operators));
      },
      "model"_a, nb::kw_only(), "full_tensors"_a = false, "short_lists"_a = false, "operators"_a = nb::none(),
      "The model in ONNX's textual syntax.");
  module.def(
      "to_dot",
      [](const Model& model, const std::optional<Model>& second, const OperatorsLike& operators) {
        return long_call(
            [&](const OperatorLibrary& known) {
              return second ? to_dot(model, *second, {}, known) : to_dot(model, known);
            },
            to_operators(operators));
      },
      "model"_a, "second"_a = nb::none(), nb::kw_only(), "operators"_a = nb::none(),
      "A Graphviz drawing. With `second`, the differences are highlighted.");
}

}  // namespace

void bind_model(nb::module_& module) {
  bind_views(module);
  bind_model_class(module);
  bind_comparing(module);
}

}  // namespace onnxdet::python
