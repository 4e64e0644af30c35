"""The typed operators as Python functions. Each only hands its arguments to the one entry that the C++ ones use."""

from __future__ import annotations

import keyword
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from operators import Argument, Operator

ANNOTATIONS = {
    "Operand": "Operand",
    "ListView<Operand>": "Sequence[Operand]",
    "Setting<float>": "float | Reference",
    "Setting<std::int64_t>": "int | Dim | Reference",
    "Setting<bool>": "bool | Reference",
    "Setting<std::string>": "str | Reference",
    "Setting<DataType>": "DTypeLike | Reference",
    "Setting<Tensor>": "TensorLike | Reference",
    "Setting<SparseTensor>": "SparseTensor | Reference",
    "Setting<Subgraph>": "Subgraph",
    "Setting<Type>": "Type | Reference",
    "ListSetting<float>": "Floats | Reference",
    "ListSetting<std::int64_t>": "Integers | Reference",
    "ListSetting<std::string>": "Strings | Reference",
}
# A string may name an element type, and an array may be a list, so these two kinds are told apart beforehand.
CONVERSIONS = {"Setting<DataType>": "_dtype_setting", "Setting<Tensor>": "_tensor_setting"}
FLAGS = {"false": "False", "true": "True"}

HEADER = """from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ._core import AttributeReference as Reference
from ._core import Dim, GraphBuilder, SparseTensor, Subgraph, Type, Value, _call, _dtype_setting, _tensor_setting
from ._typing import DTypeLike, Floats, Integers, Operand, Strings, TensorLike
"""


def name_of(argument: Argument) -> str:
    return argument.name + "_" * keyword.iskeyword(argument.name)


def result_class(operator: Operator) -> list[str]:
    """One whose other outputs are optional is its first output too, as the C++ struct converts to that."""
    lines = [f"class {operator.result}({'Value' if operator.converts else 'NamedTuple'}):"]
    lines += [
        f'    """The outputs of {operator.name}."""',
        "",
        *(f"    {output}: Value" for output in operator.outputs),
    ]
    if operator.converts:
        lines += ["", "    def __init__(self, *outputs: Value) -> None:", "        super().__init__(outputs[0])"]
        lines.append(f"        {', '.join(f'self.{output}' for output in operator.outputs)} = outputs")
    return [*lines, "", ""]


def function(operator: Operator, summary: str) -> list[str]:
    forms = operator.forms()
    parameters = ["builder: GraphBuilder"] if forms == [True] else []
    parameters += [f"{name_of(argument)}: {ANNOTATIONS[argument.type]}" for argument in operator.positional]
    keywords = [f"{name_of(argument)}: {ANNOTATIONS[argument.type]} | None = None" for argument in operator.options]
    keywords += ["builder: GraphBuilder | None = None"] if len(forms) > 1 else []
    defaults = ", ".join(
        f"{name_of(option)}={FLAGS.get(option.default, option.default)}"
        for option in operator.options
        if option.default
    )
    doc = f"{summary}\n\n    Defaults: {defaults}.\n    " if defaults else summary

    operands = "".join(f"{'*' * (argument.type != 'Operand')}{name_of(argument)}, " for argument in operator.inputs)
    settings = "".join(
        f'"{each.onnx_name}", '
        + (f"{CONVERSIONS[each.type]}({name_of(each)}), " if each.type in CONVERSIONS else f"{name_of(each)}, ")
        for each in operator.attributes
    )
    several = len(operator.outputs) > 1
    count = len(operator.outputs) if several else None
    builder = "builder" if True in forms else "None"
    named = f'"{operator.domain}", "{operator.name}"'
    call = f"_call({named}, ({operands}), ({settings}), {count}, {builder}, {bool(operator.library)})"
    result = "list[Value]" if operator.result == "Values" else operator.result
    return [
        *(result_class(operator) if several else []),
        f"def {operator.name}({', '.join(parameters + ['*'] * bool(keywords) + keywords)}) -> {result}:",
        f'    r"""{doc}"""',
        f"    return {f'{result}(*{call})' if several else call + '[0]' * (result == 'Value')}",
        "",
        "",
    ]


def module(operators: list[Operator], summaries: dict[str, str], *, banner: str) -> str:
    names = [operator.name for operator in operators] + [each.result for each in operators if len(each.outputs) > 1]
    lines = [line for operator in operators for line in function(operator, summaries[operator.name])]
    return "\n".join([f"# {banner}", HEADER, f"__all__ = {names}", "", "", *lines[:-1]])
