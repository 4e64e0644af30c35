"""Writes the signatures of onnxruntime's own operators, and a contrib:: function for each that has a CPU kernel.

It takes names, types and defaults from the installed onnxruntime, and the summaries from onnxruntime_summaries.txt.
"""

from typing import Any

import onnxruntime
import operators
import signatures
from onnx import AttributeProto, defs
from onnx.defs import OpSchema
from onnxruntime.capi import _pybind_state as runtime
from output import INCLUDE, write_or_check

ORIGIN = f"onnxruntime_operators.py from onnxruntime {onnxruntime.__version__}"
DOMAINS = {"", "com.microsoft"}
FLAGS = operators.FLAGS | {
    "across_channels", "channels_last", "decoder_output_cross_qk", "do_rotary", "early_stopping", "is_packed_batching",
    "mark", "normalize_routing_weights", "normalize_variance", "output_qk", "past_present_share_buffer", "positive",
    "rotary_interleaved", "smooth_softmax", "transBatchA", "transBatchB", "unidirectional", "use_sparse_mixer",
}  # fmt: skip


def as_onnx_schema(schema: Any, since: int) -> OpSchema:
    """onnxruntime has classes of its own for the same facts."""

    def side(formals: list[Any], least: int) -> list[OpSchema.FormalParameter]:
        return [
            OpSchema.FormalParameter(
                formal.name,
                formal.typeStr,
                param_option=getattr(OpSchema.FormalParameterOption, formal.option.name),
                is_homogeneous=formal.isHomogeneous,
                min_arity=max(least - position, 0),
            )
            for position, formal in enumerate(formals)
        ]

    def attribute(spec: Any) -> OpSchema.Attribute:
        default = AttributeProto.FromString(spec._default_value)
        if default.type:
            return OpSchema.Attribute(spec.name, default)
        return OpSchema.Attribute(spec.name, getattr(OpSchema.AttrType, spec.type.name), required=spec.required)

    return OpSchema(
        schema.name,
        schema.domain,
        since,
        inputs=side(schema.inputs, schema.min_input),
        outputs=side(schema.outputs, schema.min_output),
        type_constraints=[(each.type_param_str, each.allowed_type_strs, "") for each in schema.type_constraints],
        attributes=[attribute(spec) for spec in schema.attributes.values()],
    )


def own_schemas() -> list[tuple[OpSchema, bool]]:
    """Those that are not ONNX's, each with whether it is deprecated. One that ONNX adopted ends at that opset."""
    adopted: dict[tuple[str, str], int] = {}
    for standard in sorted(defs.get_all_schemas_with_history(), key=lambda each: each.since_version):
        adopted.setdefault((standard.domain, standard.name), standard.since_version)
    found = []
    for schema in runtime.get_all_operator_schema():
        end = adopted.get((schema.domain, schema.name))
        if schema.domain not in DOMAINS or (end is not None and schema.since_version >= end):
            continue
        found.append((as_onnx_schema(schema, schema.since_version), schema.deprecated))
        if end is not None:
            found.append((as_onnx_schema(schema, end), True))
    if len({schema.name for schema, _ in found}) < len({(schema.domain, schema.name) for schema, _ in found}):
        raise ValueError("the domains share a name, so they need a table and a namespace each")
    return sorted(found, key=lambda entry: (entry[0].name, entry[0].since_version))


def main() -> None:
    schemas = own_schemas()
    kernels = [kernel for kernel in runtime.get_all_opkernel_def() if kernel.provider == "CPUExecutionProvider"]
    on_cpu = {(kernel.domain, kernel.op_name) for kernel in kernels}
    typed = [
        operators.Operator(schema, FLAGS, "onnxruntime_operators()")
        for schema, deprecated in schemas
        if not deprecated and (schema.domain, schema.name) in on_cpu
    ]
    summaries = operators.read_summaries("onnxruntime_summaries.txt")
    files = operators.render(
        typed, summaries, origin=ORIGIN, folder="onnxruntime", namespace="contrib", needs=["onnxruntime/operators.hpp"]
    )
    files[INCLUDE / "onnxruntime/generated/signatures.hpp"] = signatures.render(schemas, ORIGIN, "contrib_signatures")
    write_or_check(__doc__, files)


if __name__ == "__main__":
    main()
