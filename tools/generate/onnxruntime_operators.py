"""Writes the signatures of onnxruntime's own operators, and their contrib:: functions. With --check, only compares.

The runtime changes these operators without a new version, so generated/onnxruntime_schemas.jsonl keeps what each
release has. Each VERSION, such as 1.31.1, is installed and read anew; with none, the release that this Python has. The
summaries come from onnxruntime_summaries.txt.
"""

import itertools
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import operators
import signatures
from onnx import defs, helper
from onnx.defs import OpSchema
from output import INCLUDE, parser_for, write_or_check

sys.path.append(str(Path(__file__).resolve().parents[1] / "targets"))
from registries import Attribute, Formal, Schema
from runtimes import Runtime

RECORD = Path(__file__).with_name("generated") / "onnxruntime_schemas.jsonl"
DOMAINS = {"", "com.microsoft"}
# The operators with a CPU kernel in this release have typed functions, whose positional parameters stay as they were.
TYPED_AS_OF = 26
FLAGS = operators.FLAGS | {
    "across_channels", "causal", "channels_last", "decoder_output_cross_qk", "do_rotary", "early_stopping",
    "is_packed_batching", "mark", "normalize_routing_weights", "normalize_variance", "output_qk",
    "past_present_share_buffer", "positive", "rotary_interleaved", "sliding_window_cache", "smooth_softmax",
    "transBatchA", "transBatchB", "unidirectional", "use_sparse_mixer",
}  # fmt: skip


Key = tuple[str, str]  # The name, and the domain.


class Form(NamedTuple):
    schema: Schema
    has_kernel: bool  # For the CPU.
    end: int | None  # The opset that deprecates the operator, or at which ONNX takes it over.


Release = dict[Key, Form]


def adopted_at() -> dict[Key, int]:
    """The opset at which each operator came into ONNX."""
    newest_first = sorted(defs.get_all_schemas_with_history(), key=lambda each: -each.since_version)
    return {(schema.name, schema.domain): schema.since_version for schema in newest_first}


def measure(version: str | None) -> tuple[int, Release]:
    runtime = Runtime(version)
    schemas, kernels = runtime.registered
    runtime.close()
    on_cpu, adopted = {(kernel.name, kernel.domain) for kernel in kernels}, adopted_at()
    own = [s for s in schemas if s.domain in DOMAINS and s.since < adopted.get((s.name, s.domain), sys.maxsize)]
    ends = adopted | {(s.name, s.domain): s.since for s in own if s.deprecated}
    keyed = {(s.name, s.domain): s for s in own if not s.deprecated}
    release = {key: Form(schema, key in on_cpu, ends.get(key)) for key, schema in keyed.items()}
    return int(runtime.release.split(".")[1]), release


def encode(releases: dict[int, Release]) -> str:
    """A line for each form of each operator."""
    holders = defaultdict(list)
    for minor, release in sorted(releases.items()):
        for schema, *rest in release.values():
            types = {formal.type_str: "|".join(formal.types) for formal in schema.inputs + schema.outputs}
            inputs, outputs = ([f._replace(types=[]) for f in side] for side in (schema.inputs, schema.outputs))
            holders[json.dumps([schema._replace(inputs=inputs, outputs=outputs), types, *rest])].append(minor)
    return "".join(f"[{minors}, {form}]\n" for form, minors in sorted(holders.items()))


def decode(text: str) -> dict[int, Release]:
    releases: dict[int, Release] = defaultdict(dict)
    for minors, (fields, types, *rest) in map(json.loads, text.splitlines()):
        plain: Any = Schema(*fields)
        inputs, outputs = (
            [Formal(*f)._replace(types=types[f[1]].split("|")) for f in side] for side in (plain.inputs, plain.outputs)
        )
        attributes = [Attribute(*each) for each in plain.attributes]
        schema = plain._replace(inputs=inputs, outputs=outputs, least=tuple(plain.least), attributes=attributes)
        for minor in minors:
            releases[minor][schema.name, schema.domain] = Form(schema, *rest)
    return releases


def united(forms: list[Schema]) -> Schema:
    """The newest form, widened to admit what the older ones do."""
    newest = forms[-1]

    def side(sides: list[list[Formal]]) -> list[Formal]:
        types: dict[str, set[str]] = defaultdict(set)
        for formals in sides:
            for formal, latest in zip(formals, sides[-1], strict=False):
                types[latest.type_str] |= set(formal.types)
        return [latest._replace(types=sorted(types[latest.type_str])) for latest in sides[-1]]

    attributes = {attribute.name: attribute for form in forms for attribute in form.attributes}
    inputs, outputs = side([form.inputs for form in forms]), side([form.outputs for form in forms])
    return newest._replace(inputs=inputs, outputs=outputs, attributes=sorted(attributes.values()))


def with_required_as_in(model: Schema, schema: Schema) -> Schema:
    inputs = [new._replace(option=old.option) for new, old in zip(schema.inputs, model.inputs, strict=False)]
    return schema._replace(inputs=inputs + schema.inputs[len(inputs) :])


def as_onnx_schema(schema: Schema, since: int | None = None) -> OpSchema:
    def side(formals: list[Formal], least: int) -> list[OpSchema.FormalParameter]:
        return [
            OpSchema.FormalParameter(
                formal.name,
                formal.type_str,
                param_option=OpSchema.FormalParameterOption(formal.option),  # type: ignore[call-arg]
                is_homogeneous=formal.is_homogeneous,
                min_arity=max(least - position, 0),
            )
            for position, formal in enumerate(formals)
        ]

    def attribute(spec: Attribute) -> OpSchema.Attribute:
        if spec.default is not None:
            return OpSchema.Attribute(spec.name, helper.make_attribute(spec.name, spec.default))
        kind = OpSchema.AttrType(spec.kind)  # type: ignore[call-arg]
        return OpSchema.Attribute(spec.name, kind, required=spec.required)

    variables = {f.type_str: f.types for f in schema.inputs + schema.outputs if "(" not in f.type_str}
    return OpSchema(
        schema.name,
        schema.domain,
        since or schema.since,
        inputs=side(schema.inputs, schema.least[0]),
        outputs=side(schema.outputs, schema.least[1]),
        type_constraints=[(variable, types, "") for variable, types in variables.items()],
        attributes=[attribute(spec) for spec in schema.attributes],
    )


def render(releases: dict[int, Release]) -> dict[Path, str]:
    keys = sorted({key for release in releases.values() for key in release})
    if len(dict(keys)) < len(keys):
        raise ValueError("the domains share a name, so they need a table and a namespace each")
    table, rows, by_release, typed = signatures.Table(), [], [], []
    for key in keys:
        forms = {minor: release[key] for minor, release in sorted(releases.items()) if key in release}
        on_cpu = {minor: form.schema for minor, form in forms.items() if form.has_kernel}
        newest = forms[max(forms)]
        known = united(list(on_cpu.values()) or [newest.schema])
        rows.append(table.row(as_onnx_schema(known), False))
        if newest.end:
            rows.append(table.row(as_onnx_schema(known, newest.end), True))
        for schema, run in itertools.groupby(on_cpu, on_cpu.__getitem__):
            if schema != known:
                minors = list(run)
                by_release.append(f"{{{minors[0]}, {minors[-1]}, {table.row(as_onnx_schema(schema), False)}}}")
        if TYPED_AS_OF in on_cpu:
            as_typed = as_onnx_schema(with_required_as_in(on_cpu[TYPED_AS_OF], known))
            typed.append(operators.Operator(as_typed, FLAGS, "onnxruntime_operators()"))

    origin = f"onnxruntime_operators.py from onnxruntime 1.{min(releases)} to 1.{max(releases)}"
    summaries = operators.read_summaries("onnxruntime_summaries.txt")
    files = operators.render(
        typed, summaries, origin=origin, folder="onnxruntime", namespace="contrib", needs=["onnxruntime/operators.hpp"]
    )
    arrays = {"Signature table": rows, "ort_kernels::ReleasedSignature by_release": by_release}
    header = table.header(arrays, origin, "contrib_signatures", "onnxruntime/kernel_table.hpp")
    return files | {INCLUDE / "onnxruntime/generated/signatures.hpp": header, RECORD: encode(releases)}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("versions", nargs="*", default=[None], metavar="VERSION")
    recorded = decode(RECORD.read_text()) if RECORD.exists() else {}
    write_or_check(parser, render(recorded | dict(map(measure, parser.parse_args().versions))))


if __name__ == "__main__":
    main()
