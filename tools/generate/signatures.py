"""Writes the table of operator signatures from the facts in `onnx.defs`. With --check, only compares."""

import re
import struct
from typing import SupportsInt, cast

import onnx
from onnx.defs import OpSchema
from output import INCLUDE, parser_for, write_or_check

OLDEST_OPSET = 7

# In the order of TypeSet's members.
TYPE_FORMS = [
    r"tensor\((\w+)\)",
    r"seq\(tensor\((\w+)\)\)",
    r"optional\(tensor\((\w+)\)\)",
    r"optional\(seq\(tensor\((\w+)\)\)\)",
    r"map\(int64, ?(?:tensor\()?(\w+)\)+",
    r"map\(string, ?(?:tensor\()?(\w+)\)+",
    r"seq\(map\(int64, ?(?:tensor\()?(\w+)\)+",
    r"seq\(map\(string, ?(?:tensor\()?(\w+)\)+",
]
KINDS = ["", "Float", "Int", "String", "Tensor", "Graph", "Floats", "Ints", "Strings", "Tensors", "Graphs"]
KINDS += ["SparseTensor", "SparseTensors", "Type", "Types"]


class Pool:
    """Gives equal definitions one name, which keeps the table small."""

    def __init__(self, prefix: str, declaration: str) -> None:
        self.prefix = prefix
        self.declaration = declaration
        self.names: dict[str, str] = {}

    def name(self, items: list[str]) -> str:
        if not items:
            return "{}"
        return self.names.setdefault(", ".join(items), f"{self.prefix}{len(self.names)}")

    def lines(self) -> list[str]:
        return [f"inline constexpr {self.declaration.format(name)}{{{body}}};" for body, name in self.names.items()]


def type_masks(types: set[str]) -> list[str]:
    if any(text.startswith("sparse_tensor") for text in types):
        return []  # A TypeSet has no member for these, so it admits any type, and the rule must check.
    masks = [0] * len(TYPE_FORMS)
    for text in types:
        ((form, element),) = [(i, m[1]) for i, pattern in enumerate(TYPE_FORMS) if (m := re.fullmatch(pattern, text))]
        masks[form] |= 1 << onnx.TensorProto.DataType.Value(element.upper())
    while masks and not masks[-1]:
        masks.pop()
    return [hex(mask) if mask else "0" for mask in masks]


def parameter(schema: OpSchema, formal: OpSchema.FormalParameter, type_sets: Pool) -> str:
    variables = {constraint.type_param_str for constraint in schema.type_constraints}
    variable = formal.type_str if formal.type_str in variables and formal.is_homogeneous else ""
    fields = [f'"{formal.name}"', type_sets.name(type_masks(formal.types)), f'"{variable}"']
    if formal.option == OpSchema.FormalParameterOption.Optional:
        fields.append("Arity::Optional")
    elif formal.option == OpSchema.FormalParameterOption.Variadic:
        fields.append("Arity::OneOrMore" if formal.min_arity else "Arity::ZeroOrMore")
    return "{" + ", ".join(fields) + "}"


def attribute(spec: OpSchema.Attribute) -> str:
    code = int(cast(SupportsInt, spec.type))  # onnx's type stubs leave out that this is an enum.
    fields = [f'"{spec.name}"', f"Kind::{KINDS[code]}"]
    default = spec.default_value
    if spec.required:
        fields.append("Presence::Required")
    elif default.type == onnx.AttributeProto.INT:
        fields += ["Presence::Defaulted", str(default.i)]
    elif default.type == onnx.AttributeProto.FLOAT:
        fields += ["Presence::Defaulted", hex(struct.unpack("<I", struct.pack("<f", default.f))[0])]
    elif default.type == onnx.AttributeProto.STRING:
        fields += ["Presence::Defaulted", "0", f'"{default.s.decode()}"']
    return "{" + ", ".join(fields) + "}"


def windowed_attention() -> OpSchema:
    """onnx 1.23 adds this version to opset 25, which onnx 1.22 has without it."""
    before = onnx.defs.get_schema("Attention", 24)
    windows = [onnx.helper.make_attribute(f"{side}_window_size", -1) for side in ("left", "right")]
    return OpSchema(
        before.name,
        before.domain,
        25,
        inputs=before.inputs,
        outputs=before.outputs,
        type_constraints=[(each.type_param_str, each.allowed_type_strs, "") for each in before.type_constraints],
        attributes=[*before.attributes.values(), *(OpSchema.Attribute(window.name, window) for window in windows)],
    )


def supported_schemas() -> list[OpSchema]:
    schemas = sorted(
        [*onnx.defs.get_all_schemas_with_history(), windowed_attention()], key=lambda s: (s.name, s.since_version)
    )
    oldest = {s.name: s.since_version for s in schemas if not s.domain and s.since_version <= OLDEST_OPSET}
    return [s for s in schemas if s.since_version >= oldest.get(s.name, 0)]


class Table:
    """Signatures whose equal parts are written once."""

    def __init__(self) -> None:
        self.type_sets = Pool("t", "TypeSet {}")
        self.parameters = Pool("p", "ParameterView {}[]")
        self.attributes = Pool("a", "AttributeSpecView {}[]")

    def row(self, schema: OpSchema, deprecated: bool) -> str:
        fields = [
            f'"{schema.domain}"',
            f'"{schema.name}"',
            str(schema.since_version),
            str(deprecated).lower(),
            self.parameters.name([parameter(schema, formal, self.type_sets) for formal in schema.inputs]),
            self.parameters.name([parameter(schema, formal, self.type_sets) for formal in schema.outputs]),
            self.attributes.name([attribute(spec) for _, spec in sorted(schema.attributes.items())]),
        ]
        return "{" + ", ".join(fields) + "}"

    def header(self, arrays: dict[str, list[str]], origin: str, namespace: str, needs: str) -> str:
        """`arrays` has the rows of each, by its declaration."""
        body = [line for pool in (self.type_sets, self.parameters, self.attributes) for line in [*pool.lines(), ""]]
        for declaration, rows in arrays.items():
            body += [f"inline constexpr {declaration}[]{{", *(f"    {row}," for row in rows), "};", ""]
        return "\n".join(
            [
                f"// Generated by tools/generate/{origin}. Do not edit.",
                "#pragma once",
                "",
                f'#include "onnxdet/{needs}"',
                "",
                f"namespace onnxdet::inline v1::detail::{namespace} {{",
                "",
                "using namespace std::string_view_literals;",
                "using Kind = AttributeKind;",
                "",
                # A literal with its length compiles much faster than one whose length is counted at compile time.
                *(re.sub(r'"[^"]*"', r"\g<0>sv", line) for line in body),
                f"}}  // namespace onnxdet::inline v1::detail::{namespace}",
                "",
            ]
        )


def main() -> None:
    table = Table()
    rows = {"Signature table": [table.row(schema, schema.deprecated) for schema in supported_schemas()]}
    header = table.header(rows, f"signatures.py from onnx {onnx.__version__}", "signatures", "schema/signature.hpp")
    write_or_check(parser_for(__doc__), {INCLUDE / "schema/generated/signatures.hpp": header})


if __name__ == "__main__":
    main()
