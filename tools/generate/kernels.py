"""Writes the table of onnxruntime's CPU kernels, measured in the real releases. With --check, only compares.

Each VERSION, such as 1.31.1, is installed and measured anew, and the parts of all other releases are kept. With none,
that is done for the release that this Python has.

Most of a part is read from the release's registries. They do not say which opsets and IR versions it takes, nor where
it can inline the function that ONNX gives for an operator, so that is found by loading small models.
"""

import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
from onnx import helper
from onnx.defs import OpSchema
from output import INCLUDE, parser_for, write_or_check
from signatures import OLDEST_OPSET, TYPE_FORMS, Pool, type_masks

sys.path.append(str(Path(__file__).resolve().parents[1] / "targets"))
from runtimes import Runtime

TARGET = INCLUDE / "onnxruntime/generated/kernels.hpp"
DOMAINS = ["", "ai.onnx.ml", "com.microsoft", "com.microsoft.nchwc"]
OPEN_END = 255  # The last opset of a kernel that lasts as far as its release goes.

# The inputs and the outputs that share a type, as bits, and the members of the TypeSet that this type must be in.
Constraint = tuple[int, int, tuple[int, ...]]
Kernel = tuple[Constraint, ...]

# What a node needs, where its required inputs in the shape [2,2,2,2] and no attributes will not do.
PROBE_SHAPES: dict[str, list[list[int]]] = {
    "AffineGrid": [[2, 2, 3], [4]],
    "Attention": [[2, 2, 2, 2]] * 4,
    "Clip": [[2], [], []],
    "CenterCropPad": [[2, 2], [2]],
    "GroupNormalization": [[2, 2, 2], [2], [2]],
    "NegativeLogLikelihoodLoss": [[2, 2], [2]],
    "Range": [[], [], []],
    "RotaryEmbedding": [[2, 2, 2, 2], [2, 2, 1], [2, 2, 1]],
    "SoftmaxCrossEntropyLoss": [[2, 2], [2]],
}
PROBE_ATTRIBUTES: dict[str, dict[str, Any]] = {"GroupNormalization": {"num_groups": 2}}


@dataclass
class Release:
    version: str
    ir_version: int
    opsets: list[int]  # The highest, for each of DOMAINS.
    kernels: dict[tuple[str, str, int], set[Kernel]]  # By domain, operator and opset.


def masks_of(types: list[str]) -> tuple[int, ...]:
    masks = [int(mask, 16) for mask in type_masks({name for name in types if not name.startswith("sparse")})]
    return (*masks, *[0] * (len(TYPE_FORMS) - len(masks)))


def constraint(variable: str, types: list[str], inputs: list[Any], outputs: list[Any]) -> Constraint:
    """A kernel names a type by its variable, or by the parameter."""

    def bits(parameters: list[Any]) -> int:
        return sum(1 << index for index, names in enumerate(parameters) if variable in names)

    return bits(inputs), bits(outputs), masks_of(types)


def join(a: Kernel, b: Kernel) -> Kernel | None:
    """One kernel for two that differ in only one type."""
    differing = [index for index, pair in enumerate(zip(a, b, strict=False)) if pair[0] != pair[1]]
    if [c[:2] for c in a] != [c[:2] for c in b] or len(differing) != 1:
        return None
    (index,) = differing
    union = tuple(x | y for x, y in zip(a[index][2], b[index][2], strict=True))
    return (*a[:index], (*a[index][:2], union), *a[index + 1 :])


def merged(kernels: set[Kernel]) -> set[Kernel]:
    for a, b in itertools.combinations(sorted(kernels), 2):
        if both := join(a, b):
            return merged(kernels - {a, b} | {both})
    return kernels


def model_of(node: onnx.NodeProto, inputs: list[onnx.ValueInfoProto], imports: dict[str, int], ir: int) -> bytes:
    graph = helper.make_graph([node], "probe", inputs, [onnx.ValueInfoProto(name=name) for name in node.output])
    opsets = [helper.make_opsetid(*entry) for entry in imports.items()]
    return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=ir).SerializeToString())


def limits(runtime: Runtime) -> tuple[int, list[int]]:
    def loads(ir: int, imports: dict[str, int]) -> bool:
        x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1])
        return runtime.attempt(model_of(helper.make_node("Neg", ["x"], ["y"]), [x], {"": 13} | imports, ir)).loads

    ir = max(version for version in range(3, 30) if loads(version, {}))
    newest = {domain: max(s.since for s in runtime.registered[0] if s.domain == domain) for domain in DOMAINS}
    return ir, [max(v for v in range(1, newest[d] + 1) if loads(ir, {d: v})) for d in DOMAINS]


def registered_kernels(runtime: Runtime, opsets: list[int]) -> dict[tuple[str, str, int], set[Kernel]]:
    versions = defaultdict(list)
    schemas, kernels = runtime.registered
    for schema in sorted(schemas):
        inputs, outputs = ([(f.name, f.type_str) for f in side] for side in (schema.inputs, schema.outputs))
        versions[schema.domain, schema.name].append((schema.since, schema.deprecated, inputs, outputs))
    found: dict[tuple[str, str, int], set[Kernel]] = defaultdict(set)
    for opset in range(1, opsets[0] + 1):
        found["", "Constant", opset].add(())  # It becomes an initializer as the model is loaded.
    for domain, name, first, last, types in kernels:
        for opset in range(1, opsets[DOMAINS.index(domain)] + 1):
            in_force = [version for version in versions[domain, name] if version[0] <= opset]
            since, deprecated, inputs, outputs = in_force[-1] if in_force else (0, True, [], [])
            # A kernel with no last version serves only the version that it was written for.
            if not deprecated and (first == since or first < since <= last < OPEN_END):
                constraints = (constraint(variable, types[variable], inputs, outputs) for variable in types)
                found[domain, name, opset].add(tuple(sorted(constraints)))
    return found


def probed_inputs(schema: OpSchema) -> list[tuple[OpSchema.FormalParameter, list[int]]]:
    required = sum(formal.option == OpSchema.FormalParameterOption.Single for formal in schema.inputs)
    return list(zip(schema.inputs, PROBE_SHAPES.get(schema.name, [[2, 2, 2, 2]] * required), strict=False))


def probe(schema: OpSchema, types: dict[str, str], opset: int, ir: int) -> bytes:
    inputs = []
    for formal, shape in probed_inputs(schema):
        element = onnx.TensorProto.DataType.Value(re.findall(r"\w+", types[formal.type_str])[-1].upper())
        is_sequence = types[formal.type_str].startswith("seq")
        make = helper.make_tensor_sequence_value_info if is_sequence else helper.make_tensor_value_info
        inputs.append(make(formal.name, element, shape))
    attributes = PROBE_ATTRIBUTES.get(schema.name, {})
    if "body" in schema.attributes:
        ends = [[helper.make_tensor_value_info(name, element, None)] for name in "ab"]
        attributes = {"body": helper.make_graph([helper.make_node("Identity", ["a"], ["b"])], "body", ends[0], ends[1])}
    count = sum(formal.option != OpSchema.FormalParameterOption.Optional for formal in schema.outputs)
    node = helper.make_node(schema.name, [x.name for x in inputs], [f"y{i}" for i in range(count)], **attributes)
    return model_of(node, inputs, {"": opset}, ir)


def is_covered(wanted: Kernel, kernel: Kernel) -> bool:
    return all(
        any(a & b for a, b in zip(masks, allowed, strict=True))
        for inputs, _, masks in wanted
        for others, _, allowed in kernel
        if inputs & others
    )


def inlined_kernels(runtime: Runtime, release: Release, name: str, opset: int) -> Iterator[Kernel]:
    """The types without a kernel at which a node loads all the same."""
    schema = onnx.defs.get_schema(name, opset)
    choices = {formal.type_str: sorted(formal.types) for formal, _ in probed_inputs(schema)}
    inputs, outputs = ([(formal.type_str,) for formal in side] for side in (schema.inputs, schema.outputs))
    registered = list(release.kernels.get(("", name, opset), ()))
    for chosen in itertools.product(*choices.values()):
        types = dict(zip(choices, chosen, strict=True))
        wanted = tuple(sorted(constraint(variable, [types[variable]], inputs, outputs) for variable in types))
        if any(is_covered(wanted, kernel) for kernel in registered):
            continue
        if runtime.attempt(probe(schema, types, opset, release.ir_version), optimize=False).loads:
            yield wanted


def measure(version: str | None) -> Release:
    runtime = Runtime(version)
    ir, opsets = limits(runtime)
    release = Release(runtime.version, ir, opsets, registered_kernels(runtime, opsets))
    for schema in onnx.defs.get_all_schemas():
        if schema.domain or not (schema.has_function or schema.has_context_dependent_function):  # type: ignore[attr-defined]
            continue
        for opset in range(OLDEST_OPSET, opsets[0] + 1):
            if not onnx.defs.has(schema.name, opset):
                continue
            if schema.name == "CastLike":  # Its function is one Cast, and there are too many pairs of types to try.
                found = release.kernels["", "Cast", opset]
            else:
                found = set(inlined_kernels(runtime, release, schema.name, opset))
            release.kernels["", schema.name, opset] |= found
    runtime.close()
    release.kernels = {key: merged(kernels) for key, kernels in release.kernels.items() if kernels}
    return release


def spans(release: Release) -> Iterator[tuple[str, str, int, int, Kernel]]:
    """Each kernel with a run of opsets that have it."""
    for (domain, name, first), kernels in release.kernels.items():
        for kernel in kernels - release.kernels.get((domain, name, first - 1), set()):
            last = first
            while kernel in release.kernels.get((domain, name, last + 1), ()):
                last += 1
            yield domain, name, first, OPEN_END if last == release.opsets[DOMAINS.index(domain)] else last, kernel


def render(releases: list[Release]) -> str:
    holders: dict[tuple[str, str, int, int, Kernel], int] = defaultdict(int)
    for index, release in enumerate(releases):
        for span in spans(release):
            holders[span] |= 1 << index
    type_sets = Pool("t", "TypeSet {}")
    constraints = Pool("c", "KernelType {}[]")
    rows = defaultdict(list)
    for (domain, name, first, last, kernel), mask in sorted(holders.items()):
        items = []
        for inputs, outputs, masks in kernel:
            members = re.sub(r"(, 0x0)+$", "", ", ".join(map(hex, masks)))
            items.append(f"{{{inputs:#x}, {outputs:#x}, &{type_sets.name([members])}}}")
        rows[domain, name].append(f"{{{first}, {last}, {mask:#x}, {constraints.name(items)}}}")
    kernels = Pool("k", "Kernel {}[]")
    operators = [f'    {{"{domain}"sv, "{name}"sv, {kernels.name(row)}}},' for (domain, name), row in rows.items()]
    return "\n".join(
        [
            "// Generated by tools/generate/kernels.py from the releases below. Do not edit.",
            "#pragma once",
            "",
            '#include "onnxdet/onnxruntime/kernel_table.hpp"',
            "",
            "namespace onnxdet::inline v1::detail::ort_kernels {",
            "",
            "using namespace std::string_view_literals;",
            "",
            "inline constexpr std::string_view domains[]{" + ", ".join(f'"{domain}"' for domain in DOMAINS) + "};",
            "inline constexpr Release releases[]{",
            *(f'    {{"{r.version}", {r.ir_version}, {{{", ".join(map(str, r.opsets))}}}}},' for r in releases),
            "};",
            "",
            *(line for pool in (type_sets, constraints, kernels) for line in [*pool.lines(), ""]),
            "inline constexpr OperatorKernels table[]{",
            *operators,
            "};",
            "",
            "}  // namespace onnxdet::inline v1::detail::ort_kernels",
            "",
        ]
    )


def parse(text: str) -> list[Release]:
    """The inverse of `render`."""
    pools = dict(re.findall(r"^inline constexpr \w+ ([tck]\d+)(?:\[\])?\{(.*)\};$", text, re.MULTILINE))

    def kernel_named(name: str) -> Kernel:
        found = []
        for inputs, outputs, types in re.findall(r"\{(\w+), (\w+), &(\w+)\}", pools.get(name, "")):
            masks = [int(mask, 16) for mask in pools[types].split(", ")]
            found.append((int(inputs, 16), int(outputs, 16), (*masks, *[0] * (len(TYPE_FORMS) - len(masks)))))
        return tuple(found)

    releases = [
        Release(version, int(ir), [int(opset) for opset in opsets.split(", ")], defaultdict(set))
        for version, ir, opsets in re.findall(r'\{"([\d.]+)", (\d+), \{(.*?)\}\}', text)
    ]
    for domain, name, kernels in re.findall(r'\{"([\w.]*)"sv, "(\w+)"sv, (\w+)\}', text):
        for first, last, mask, types in re.findall(r"\{(\d+), (\d+), (\w+), (\w+|\{\})\}", pools[kernels]):
            kernel = kernel_named(types)
            for release in (release for index, release in enumerate(releases) if int(mask, 16) >> index & 1):
                for opset in range(int(first), min(int(last), release.opsets[DOMAINS.index(domain)]) + 1):
                    release.kernels[domain, name, opset].add(kernel)
    return releases


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("versions", nargs="*", default=[None], metavar="VERSION")
    arguments = parser.parse_args()
    old = TARGET.read_text() if TARGET.exists() else ""
    releases = [*parse(old), *map(measure, arguments.versions)]
    by_minor = {tuple(map(int, release.version.split(".")[:2])): release for release in releases}
    write_or_check(parser, {TARGET: render([release for _, release in sorted(by_minor.items())])})


if __name__ == "__main__":
    main()
