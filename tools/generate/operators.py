"""Writes the typed op:: functions from the signatures in onnx.defs and the summaries in operator_summaries.txt.

With --check it writes nothing, and fails if the committed files differ.
"""

from dataclasses import dataclass
from pathlib import Path

import python_functions
from onnx import AttributeProto, defs, helper
from output import INCLUDE, PACKAGE, parser_for, write_or_check
from signatures import supported_schemas

HERE = Path(__file__).resolve().parent
WIDTH = 120

# op::X means X as of these versions, for good.
FROZEN_AT = {"": 27, "ai.onnx.ml": 5, "ai.onnx.preview": 1, "ai.onnx.preview.training": 1}
# These take lambdas: see ops/control_flow.hpp.
WRITTEN_BY_HAND = {"If", "Loop", "Scan", "SequenceMap"}
# Their inputs are often all literals or sizes, so they also have a form that takes the builder.
MAKE_FROM_NUMBERS = {
    "BlackmanWindow",
    "ConstantOfShape",
    "Expand",
    "HammingWindow",
    "HannWindow",
    "MelWeightMatrix",
    "Range",
}

# Attributes that ONNX stores as ints, though they are not numbers.
DATA_TYPES = {"dtype", "output_datatype", "output_dtype", "precision", "softmax_precision", "stash_type", "to"}
FLAGS = {
    "align_corners", "allowzero", "antialias", "ceil_mode", "center_point_box", "count_include_pad", "detect_negative",
    "detect_positive", "exclude_outside", "exclusive", "fmod", "input_forget", "interleaved", "inverse",
    "is_case_sensitive", "is_causal", "keepdims", "largest", "linear_before_reset", "multi_class", "new_axis",
    "noop_with_empty_axes", "one_class", "onesided", "periodic", "reverse", "saturate", "select_last_index", "sorted",
    "training_mode", "transA", "transB", "upper", "zeros",
}  # fmt: skip
Kind = defs.OpSchema.AttrType
Arity = defs.OpSchema.FormalParameterOption
SETTING_TYPES = {
    Kind.FLOAT: "Setting<float>",
    Kind.FLOATS: "ListSetting<float>",
    Kind.GRAPH: "Setting<Subgraph>",
    Kind.INT: "Setting<std::int64_t>",
    Kind.INTS: "ListSetting<std::int64_t>",
    Kind.SPARSE_TENSOR: "Setting<SparseTensor>",
    Kind.STRING: "Setting<std::string>",
    Kind.STRINGS: "ListSetting<std::string>",
    Kind.TENSOR: "Setting<Tensor>",
    Kind.TYPE_PROTO: "Setting<Type>",
}
OPERAND, OPERANDS = "Operand", "ListView<Operand>"


@dataclass(frozen=True)
class Argument:
    onnx_name: str
    type: str
    required: bool
    default: str = ""

    @property
    def name(self) -> str:
        return self.onnx_name.lower().removesuffix("_0")

    @property
    def expression(self) -> str:
        return self.name if self.required else f"options.{self.name}"


def newest_schemas() -> list[defs.OpSchema]:
    newest = {}
    for schema in supported_schemas():
        if not schema.deprecated and schema.since_version <= FROZEN_AT[schema.domain]:
            newest[schema.name] = schema
    return [newest[name] for name in sorted(newest.keys() - WRITTEN_BY_HAND)]


def describe_default(attribute: AttributeProto, flags: set[str]) -> str:
    if attribute.type == AttributeProto.FLOAT:
        return f"{attribute.f:.6g}"
    if attribute.type == AttributeProto.STRING:
        return f'"{attribute.s.decode()}"'
    if attribute.type != AttributeProto.INT:
        return ""
    if attribute.name in DATA_TYPES:
        return str(helper.tensor_dtype_to_np_dtype(attribute.i)) if attribute.i else ""
    return str(attribute.i > 0).lower() if attribute.name in flags else str(attribute.i)


def setting_type(attribute: defs.OpSchema.Attribute, flags: set[str]) -> str:
    if attribute.type == Kind.INT and attribute.name in DATA_TYPES | flags:
        return "Setting<bool>" if attribute.name in flags else "Setting<DataType>"
    return SETTING_TYPES[attribute.type]


def wrap(head: str, items: list[str], tail: str, indent: str) -> list[str]:
    """A comma-separated list, broken only between its items."""
    pieces = [f"{item}," for item in items[:-1]] + [items[-1] + tail]
    lines = [head + pieces[0]]
    for piece in pieces[1:]:
        if len(lines[-1]) + len(piece) < WIDTH:
            lines[-1] += f" {piece}"
        else:
            lines.append(indent + piece)
    return lines


def braced(items: list[str]) -> list[str]:
    """The items of a braced list, still apart so that `wrap` may break between them."""
    return ("{" + "\n".join(items) + "}").split("\n")


class Operator:
    def __init__(self, schema: defs.OpSchema, flags: set[str] = FLAGS, library: str = "") -> None:
        """`library` is the expression that gives the operator's OperatorLibrary, if it is not one of ONNX's own."""
        self.name: str = schema.name
        self.domain: str = schema.domain if library else ""
        self.library = library
        self.spelling = f'{{"{schema.domain}", "{self.name}"}}' if library else f'"{self.name}"'
        self.inputs = [
            Argument(item.name, OPERANDS if item.option == Arity.Variadic else OPERAND, item.option != Arity.Optional)
            for item in schema.inputs
        ]
        self.attributes = [
            Argument(name, setting_type(item, flags), item.required, describe_default(item.default_value, flags))
            for name, item in sorted(schema.attributes.items())
        ]
        arguments = self.inputs + self.attributes
        names = [argument.name for argument in arguments] + ["g", "location", "options"]
        if len(set(names)) < len(names):
            raise ValueError(f"two arguments of {self.name} share a name")
        self.positional = [argument for argument in arguments if argument.required]
        self.options = sorted((argument for argument in arguments if not argument.required), key=lambda a: a.name)
        self.outputs = [item.name.lower() for item in schema.outputs]
        arities = [item.option for item in schema.outputs]
        self.converts = arities[0] == Arity.Single and Arity.Single not in arities[1:]
        self.result = "Values" if Arity.Variadic in arities else "Value" if len(arities) == 1 else f"{self.name}Result"

    def forms(self) -> list[bool]:
        """For each overload, whether it takes the builder."""
        if self.name in MAKE_FROM_NUMBERS:
            return [False, True]
        return [not any(argument.required for argument in self.inputs)]

    def signature(self, takes_builder: bool, *, declaration: bool) -> list[str]:
        parameters = ["GraphBuilder& g"] if takes_builder else []
        parameters += [f"const {argument.type}& {argument.name}" for argument in self.positional]
        if self.options:
            parameters.append(f"const {self.name}Options& options" + (" = {}" if declaration else ""))
        parameters.append("SourceLocation location" + (" = SourceLocation::current()" if declaration else ""))
        return wrap(f"ONNXDET_API {self.result} {self.name}(", parameters, ");" if declaration else ") {", "    ")

    def declarations(self, summary: str) -> list[str]:
        lines = [""]
        if self.options:
            lines += [f"struct {self.name}Options {{", "  detail::DesignatorsOnly _ = detail::DesignatorsOnly();"]
            for option in self.options:
                comment = f"  ///< Default: {option.default}" if option.default else ""
                lines.append(f"  {option.type} {option.name} = absent;{comment}")
            lines.append("};")
        if len(self.outputs) > 1:
            lines += [f"struct {self.result} {{", f"  Value {', '.join(self.outputs)};"]
            if self.converts:
                lines.append(f"  operator Value() const {{ return {self.outputs[0]}; }}")
            lines.append("};")
        for takes_builder in self.forms():
            lines += [f"/// {summary}", *self.signature(takes_builder, declaration=True)]
        return lines

    def request(self, takes_builder: bool) -> list[str]:
        """The members of a detail::Request, without those at the end that have their defaults."""
        members = [
            braced([f"&{argument.expression}" for argument in self.inputs if argument.type == OPERAND]),
            braced([f'{{"{argument.onnx_name}", {argument.expression}}}' for argument in self.attributes]),
            [str(len(self.outputs)) if len(self.outputs) > 1 else "{}"],
            [argument.name for argument in self.inputs if argument.type == OPERANDS] or ["{}"],
            ["&g.recorder()" if takes_builder else "{}"],
            ["{}"],
            [f"&{self.library}" if self.library else "{}"],
        ]
        while members[-1] == ["{}"]:
            members.pop()
        return ["location", self.spelling, *(item for member in members for item in member)]

    def definitions(self) -> list[str]:
        lines = []
        for takes_builder in self.forms():
            lines += self.signature(takes_builder, declaration=False)
            call = "detail::call_for_value({" if self.result == "Value" else "detail::call_for_values({"
            several = len(self.outputs) > 1
            head = "  const Values outputs = " if several else "  return "
            lines += wrap(head + call, self.request(takes_builder), "});", "      ")
            if several:
                lines.append(f"  return {{{', '.join(f'outputs[{i}]' for i in range(len(self.outputs)))}}};")
            lines.append("}")
        return lines


def read_summaries(file_name: str) -> dict[str, str]:
    lines = (HERE / file_name).read_text(encoding="utf-8").splitlines()
    return {name: summary for name, _, summary in (line.partition(": ") for line in lines if not line.startswith("#"))}


def render(
    operators: list[Operator], summaries: dict[str, str], *, origin: str, folder: str, namespace: str, needs: list[str]
) -> dict[Path, str]:
    """The two files of `folder`/generated, and their Python module.

    `needs` are headers that only the bodies include."""
    if odd := summaries.keys() ^ {operator.name for operator in operators}:
        raise ValueError(f"the summaries and the operators differ in {sorted(odd)}")
    stem = f"{folder}/generated/functions"
    scope = f"namespace onnxdet::inline v1::{namespace}"

    def file(includes: str, lines: list[str]) -> str:
        body = "\n".join(lines).strip()
        banner = f"// Generated by tools/generate/{origin}. Do not edit.\n#pragma once"
        return f"{banner}\n\n{includes}\n{scope} {{\n\n{body}\n\n}}  // {scope}\n"

    def include(*headers: str) -> str:
        return "".join(f'#include "onnxdet/{header}"\n' for header in headers)

    header = file(
        "#include <cstdint>\n#include <string>\n\n" + include("builder/calls/setting.hpp"),
        [line for operator in operators for line in operator.declarations(summaries[operator.name])],
    )
    bodies = file(
        include("builder/calls/request.hpp", "builder/graph_builder.hpp", f"{stem}.hpp", *needs),
        [line for operator in operators for line in operator.definitions()],
    )
    footer = f"\n#if ONNXDET_WITH_BODIES\n{include(f'{stem}.ipp')}#endif\n"
    python = python_functions.module(operators, summaries, banner=f"Generated by tools/generate/{origin}. Do not edit.")
    return {
        INCLUDE / f"{stem}.hpp": header + footer,
        INCLUDE / f"{stem}.ipp": bodies,
        PACKAGE / f"_generated_{namespace}.py": python,
    }


def main() -> None:
    operators = [Operator(schema) for schema in newest_schemas()]
    summaries = read_summaries("operator_summaries.txt")
    write_or_check(
        parser_for(__doc__), render(operators, summaries, origin="operators.py", folder="ops", namespace="op", needs=[])
    )


if __name__ == "__main__":
    main()
