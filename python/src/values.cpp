// Values and nodes of a builder, with Python's operators and indexing.
#include <onnxdet/onnxruntime.hpp>

#include "calls.hpp"

namespace onnxdet::python {
namespace {

ONNXDET_PYTHON_TYPE(IndexLike, "onnxdet._typing.Index");

/// The operands of a binary operator, in the order in which they were written. One of them is of a builder.
struct Operands {
  Operand left;
  Operand right;
  SourceLocation location;

  bool is_value_on_left() const { return left.value || left.sized; }
  /// Calls the C++ operator that `apply` spells.
  template <class Apply>
  Value with(Apply apply) const {
    return is_value_on_left() ? apply(term(left), right) : apply(left, term(right));
  }
  detail::ValueTerm term(const Operand& operand) const {
    detail::ValueTerm result(operand.value ? *operand.value : operand.sized.value(), location);
    result.operand = operand;
    return result;
  }
  bool are_integers() const {
    const Operand& own = is_value_on_left() ? left : right;
    return !own.value || (own.value->type().is_tensor() && is_integer(own.value->dtype()));
  }
};

#define ONNXDET_APPLY(sign) \
  [](const Operands& x) { return x.with([](const auto& a, const auto& b) -> Value { return a sign b; }); }

Value true_quotient(const Operands& x) {
  if (x.are_integers())
    throw nb::type_error("ONNX divides integers without a fraction; use //, or op.Cast to a float first");
  return ONNXDET_APPLY(/)(x);
}

/// As in Python, it rounds down, where Div rounds toward zero.
Value floor_quotient(const Operands& x) {
  if (!x.are_integers()) return op::Floor(ONNXDET_APPLY(/)(x), x.location);
  return detail::binary("Div", detail::binary("Sub", x.left, ONNXDET_APPLY(%)(x), x.location), x.right, x.location);
}

template <class Self>
void def_operators(nb::class_<Self>& self) {
  using Apply = Value (*)(const Operands&);
  const auto def = [&](const std::string& name, Apply apply, bool is_reflected) {
    self.def(name.c_str(), [=](const Self& own, const OperandLike& other) {
      return apply(is_reflected ? Operands{to_operand(other), own, caller()}
                                : Operands{own, to_operand(other), caller()});
    });
  };
  const std::pair<std::string, Apply> arithmetic[] = {
      {"add", ONNXDET_APPLY(+)},
      {"sub", ONNXDET_APPLY(-)},
      {"mul", ONNXDET_APPLY(*)},
      {"mod", ONNXDET_APPLY(%)},
      {"and", ONNXDET_APPLY(&)},
      {"or", ONNXDET_APPLY(|)},
      {"xor", ONNXDET_APPLY(^)},
      {"truediv", true_quotient},
      {"floordiv", floor_quotient},
      {"pow", [](const Operands& x) { return op::Pow(x.left, x.right, x.location); }},
      {"matmul", [](const Operands& x) { return op::MatMul(x.left, x.right, x.location); }}};
  for (const auto& [name, apply] : arithmetic) {
    def("__" + name + "__", apply, false);
    def("__r" + name + "__", apply, true);
  }
  const std::pair<std::string, Apply> comparisons[] = {{"__lt__", ONNXDET_APPLY(<)},
                                                       {"__le__", ONNXDET_APPLY(<=)},
                                                       {"__gt__", ONNXDET_APPLY(>)},
                                                       {"__ge__", ONNXDET_APPLY(>=)}};
  for (const auto& [name, apply] : comparisons) def(name, apply, false);
  for (const auto& [name, apply] :
       {std::pair<const char*, Apply>{"__eq__",
                                      [](const Operands& x) { return onnxdet::operator==(x.term(x.left), x.right); }},
        {"__ne__", [](const Operands& x) { return onnxdet::operator!=(x.term(x.left), x.right); }}}) {
    self.def(
        name, [apply](const Self& own, const OperandLike& other) { return apply({own, to_operand(other), caller()}); },
        nb::is_operator(),
        nb::sig(detail::text({"def ", name, "(self, other: onnxdet._typing.Operand, /) -> Value"}).c_str()));
  }
  self.def("__neg__", [](const Self& own) { return -detail::ValueTerm(own, caller()); })
      .def("__invert__", [](const Self& own) { return ~detail::ValueTerm(own, caller()); })
      .def("__abs__", [](const Self& own) { return op::Abs(own, caller()); })
      .def("__bool__",
           [](const Self& /*own*/) -> bool {
             throw nb::type_error(
                 "a value has no truth before the model runs; use op.Where or op.If, and & | ~ for and, or, not");
           })
      .def("__hash__",
           [](nb::pointer_and_handle<Self> own) { return reinterpret_cast<std::intptr_t>(own.h.ptr()) >> 4; });
  // So that `array + value` comes here, and is not applied to each element of the array.
  self.attr("__array_ufunc__") = nb::none();
}

#undef ONNXDET_APPLY

Index to_index(nb::handle given, SourceLocation location) {
  if (given.is_none()) return {newaxis, location};
  if (given.is(Py_Ellipsis)) return {ellipsis, location};
  if (PySlice_Check(given.ptr()))
    return {to_operand(given.attr("start")), to_operand(given.attr("stop")), to_operand(given.attr("step")), location};
  Index index(0, location);
  index.operand =
      PyList_Check(given.ptr()) ? Operand(to_tensor(helper("_arrays", "positions_of")(given))) : to_operand(given);
  const bool is_position = index.operand.kind != Operand::Kind::Number || is_integer(index.operand.dtype);
  if (!is_position || index.operand.kind == Operand::Kind::Text || index.operand.kind == Operand::Kind::List ||
      index.operand.kind == Operand::Kind::Numbers)
    refuse(given, "an index: an integer, a slice, None, ..., an array or a value");
  return index;
}

std::vector<Index> to_indices(nb::handle given, SourceLocation location) {
  std::vector<Index> indices;
  for (const nb::handle item : PyTuple_Check(given.ptr()) ? nb::borrow<nb::tuple>(given) : nb::make_tuple(given))
    indices.push_back(to_index(item, location));
  return indices;
}

/// What `value.at` gives.
struct Selector {
  Value value;
};

template <class Handle>
void def_descriptions(nb::class_<Handle>& handle) {
  handle
      .def(
          "hint", [](const Handle& self, std::string_view hint) { return self.hint(hint, caller()); }, "hint"_a,
          "Names it after `hint`, within its scope.")
      .def(
          "pin", [](const Handle& self, std::string_view name) { return self.pin(name, caller()); }, "name"_a,
          "Gives it exactly this name.")
      .def(
          "set_doc", [](const Handle& self, std::string_view doc) { return self.set_doc(doc, caller()); }, "doc"_a)
      .def(
          "set_metadata",
          [](const Handle& self, std::string_view key, std::string_view value) {
            return self.set_metadata(key, value, caller());
          },
          "key"_a, "value"_a);
}

/// The entry of the generated functions. `settings` has a name and a value in turn.
std::vector<Value> call_operator(std::string_view domain, std::string_view name, const nb::tuple& given,
                                 const nb::tuple& settings, std::optional<std::size_t> output_count,
                                 const Builder* builder, bool is_onnxruntimes) {
  const std::vector<Operand> operands = to_operands(given);
  std::vector<Attribute> attributes;
  for (std::size_t i = 0; i + 1 < settings.size(); i += 2) {
    if (!nb::handle(settings[i + 1]).is_none())
      attributes.push_back(to_attribute(nb::cast<std::string_view>(settings[i]), settings[i + 1]));
  }
  return detail::call_for_values({caller(1),
                                  {domain, name},
                                  {},
                                  {},
                                  output_count,
                                  operands,
                                  builder != nullptr ? &(*builder)->recorder() : nullptr,
                                  attributes,
                                  is_onnxruntimes ? &onnxruntime_operators() : nullptr});
}

}  // namespace

void bind_values(nb::module_& module) {
  nb::class_<Value> value(
      module, "Value",
      "A value of a builder, with its type. Arithmetic, comparisons and indexing add nodes, with numpy's meaning.");
  nb::class_<Node> node(module, "Node", "A node of a builder.");
  nb::class_<AxisSize> size(
      module, "AxisSize",
      "The size of an axis as an operand: a number if it is known, and otherwise nodes that read it.");
  value.def(nb::init<const Value&>(), "value"_a, "Another handle of the same value.")
      .def_prop_ro("type", [](const Value& self) { return self.type(); })
      .def_prop_ro("dtype", [](const Value& self) { return from_dtype(self.dtype()); })
      .def_prop_ro(
          "shape", [](const Value& self) { return from_shape(self.shape()); },
          "An int for each fixed size, and a `Dim` for each other.")
      .def_prop_ro("ndim", [](const Value& self) { return self.shape().rank(); })
      .def_prop_ro("constant", &Value::constant, "Its data, if that is known when the model is written.")
      .def_prop_ro("producer", &Value::producer)
      .def_prop_ro("builder", [](const Value& self) { return Builder::of(self.builder()); })
      .def_prop_ro(
          "at", [](const Value& self) { return Selector{self}; },
          "`x.at[index].set(update)` is a copy of x with those elements changed.")
      .def(
          "size", [](const Value& self, std::int64_t axis) { return self.size(axis, caller()); }, "axis"_a)
      .def("is_same", &Value::is, "other"_a, "Whether both are handles of one value. `==` compares the elements.")
      .def(
          "__getitem__",
          [](const Value& self, const IndexLike& index) {
            return self(std::span<const Index>(to_indices(index, caller())), caller());
          },
          "index"_a.none())
      .def("__iter__",
           [](const Value& /*self*/) -> AnyObject {
             throw nb::type_error("a value cannot be iterated before the model runs; index it, or use op.Split");
           })
      .def("__repr__", text_of<Value>);
  def_operators(value);
  def_descriptions(value);
  size.def_prop_ro("dim", [](const AxisSize& self) { return from_dim(self.dim()); })
      .def("__repr__", [](const AxisSize& self) { return to_string(self.dim()); });
  def_operators(size);
  node.def_prop_ro("op", &Node::op)
      .def_prop_ro("domain", &Node::domain)
      .def_prop_ro("inputs", &Node::inputs)
      .def_prop_ro("outputs", &Node::outputs)
      .def_prop_ro("attributes",
                   [](const Node& self) {
                     std::map<std::string, AnyObject> attributes;
                     for (const Attribute& given : self.attributes())
                       attributes.emplace(given.name(), from_attribute(given));
                     return attributes;
                   })
      .def("__repr__", [](const Node& self) { return detail::text({"<Node ", escape_text(self.op()), ">"}); });
  def_descriptions(node);

  nb::class_<Selection>(module, "Selection", "The elements that `value.at[index]` selects.")
      .def(
          "set",
          [](const Selection& self, const OperandLike& update) { return self.set(to_operand(update), caller()); },
          "update"_a);
  nb::class_<Selector>(module, "Selector", "What `value.at` gives.")
      .def(
          "__getitem__",
          [](const Selector& self, const IndexLike& index) {
            return self.value.at(std::span<const Index>(to_indices(index, caller())));
          },
          "index"_a.none());

  module.def("_call", call_operator, "domain"_a, "name"_a, "operands"_a, "settings"_a, "output_count"_a.none(),
             "builder"_a.none(), "is_onnxruntimes"_a,
             nb::sig("def _call(domain: str, name: str, operands: tuple[object, ...], settings: tuple[object, ...], "
                     "output_count: int | None, "
                     "builder: GraphBuilder | None, is_onnxruntimes: bool) -> list[Value]"));
  const auto is_as_it_is = [](nb::handle given) {
    return given.is_none() || nb::isinstance<AttributeReference>(given);
  };
  module.def(
      "_dtype_setting",
      [=](const nb::object& given) { return is_as_it_is(given) ? given : nb::cast(static_cast<int>(to_dtype(given))); },
      "given"_a.none());
  module.def(
      "_tensor_setting",
      [=](const nb::object& given) { return is_as_it_is(given) ? given : nb::cast(to_tensor(given)); },
      "given"_a.none());
}

}  // namespace onnxdet::python
