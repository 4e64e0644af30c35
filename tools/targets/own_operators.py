"""Nodes of onnxruntime's own operators, each with one attribute, optional input, output or element type changed."""

import importlib
import random
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from cases import Case, at_opset
from onnx import AttributeProto
from registries import Formal, Schema

# The nodes that are changed are those with which the shape rules are tested.
sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/oracle"))
differential: Any = importlib.import_module("differential")
GENERATORS: Any = importlib.import_module("contrib_cases").GENERATORS

DRAWS, FORMS_OF_EACH = 60, 4
OPTIONAL = 1
ACTIVATIONS = "Relu Tanh Sigmoid LeakyRelu Clip HardSigmoid HardSwish Elu Selu Softplus Softsign ThresholdedRelu Gelu"
WORDS = {
    "activation": f"{ACTIVATIONS} Celu ScaledTanh ParametricSoftplus none silu swish",
    "activation_type": "relu gelu silu swiglu identity tanh",
    "auto_pad": "VALID SAME_LOWER",
    "direction": "reverse sideways",
    "k_quant_type": "PER_TENSOR PER_CHANNEL",
    "metric": "euclidean cosine",
    "mode": "bilinear nearest bicubic constant reflect edge wrap",
    "padding_mode": "border reflection wrap",
    "quant_type": "fp4 fp8",
    "update_rule": "linear",
    "v_quant_type": "PER_TENSOR PER_CHANNEL",
}
NUMBERS: dict[int, list[Any]] = {AttributeProto.INT: [-1, 0, 1, 2, 4, 8], AttributeProto.FLOAT: [0.0, 0.5]}
DTYPES = {"float": "f4", "float16": "f2", "double": "f8", "int8": "i1", "uint8": "u1", "int32": "i4", "int64": "i8"}


def array_of(given: Any) -> Any:
    return np.ones(given, "f4") if isinstance(given, tuple) else getattr(given, "value", given)


def dtypes_of(formal: Formal) -> list[str]:
    return [dtype for name, dtype in DTYPES.items() if f"tensor({name})" in formal.types]


def with_inputs(node: Any, changed: dict[int, Any]) -> Any:
    inputs = [*node.inputs, *[None] * (max(changed) + 1 - len(node.inputs))]
    return replace(node, inputs=[changed.get(position, given) for position, given in enumerate(inputs)])


def other_attributes(node: Any, schema: Schema) -> Iterator[tuple[str, Any]]:
    for spec in schema.attributes:
        words = WORDS.get(spec.name, "").split() if spec.kind == AttributeProto.STRING else []
        for value in [*NUMBERS.get(spec.kind, words), *[None] * (spec.name in node.attributes)]:
            yield f"{spec.name}={value}", replace(node, attributes=node.attributes | {spec.name: value})


def other_inputs(node: Any, schema: Schema) -> Iterator[tuple[str, Any]]:
    given = {position: array_of(item) for position, item in enumerate(node.inputs) if item is not None}
    shapes = {(), (1,), *(array.shape for array in given.values()), *((size,) for size in given[min(given)].shape)}
    if node.op.endswith("Attention"):
        batch, length = given[0].shape[:2]
        shapes |= {(batch, length), (batch, 1, length, length)}
    for position, formal in enumerate(schema.inputs):
        if formal.option == OPTIONAL and position in given:
            yield f"no {formal.name}", with_inputs(node, {position: None})
        elif formal.option == OPTIONAL:
            bound = [a.dtype for i, a in given.items() if schema.inputs[i].type_str == formal.type_str]
            for dtype in bound[:1] or dtypes_of(formal)[:3]:
                for shape in sorted(shapes):
                    added = differential.Fed(np.ones(shape, dtype))
                    yield f"{formal.name}{list(shape)} {np.dtype(dtype)}", with_inputs(node, {position: added})


def other_types(node: Any, schema: Schema) -> Iterator[tuple[str, Any]]:
    for variable, formal in {formal.type_str: formal for formal in schema.inputs}.items():
        sharing = {
            position: array_of(item)
            for position, (item, other) in enumerate(zip(node.inputs, schema.inputs, strict=False))
            if item is not None and other.type_str == variable and array_of(item).dtype.kind in "fiu"
        }
        for dtype in dtypes_of(formal) if sharing else []:
            changed = {position: differential.Fed(array.astype(dtype)) for position, array in sharing.items()}
            yield f"{variable}={np.dtype(dtype)}", with_inputs(node, changed)


def other_outputs(node: Any, schema: Schema) -> Iterator[tuple[str, Any]]:
    for count in range(1, len(schema.outputs) + 1):
        yield f"{count} outputs", replace(node, outputs=count)


def all_cases(schemas: list[Schema]) -> Iterator[Case]:
    by_name = {schema.name: schema for schema in schemas if schema.domain == "com.microsoft"}
    forms: dict[str, dict[Any, Any]] = {}
    for generate in GENERATORS:
        rng = random.Random(generate.__name__)
        for node in (generate(rng) for _ in range(DRAWS)):
            if node.domain and node.op in by_name:
                forms.setdefault(node.op, {})[tuple(item is None for item in node.inputs)] = node
    for name, nodes in sorted(forms.items()):
        for index, node in enumerate(list(nodes.values())[:FORMS_OF_EACH]):
            ways = (other_attributes, other_inputs, other_types, other_outputs)
            fits = len(node.inputs) <= len(by_name[name].inputs)
            for change, changed in [("", node), *(each for way in ways if fits for each in way(node, by_name[name]))]:
                model, feeds, _ = differential.build(changed, lambda: False)
                yield Case(f"{name}/{index}/{change}", at_opset(model, 19), feeds)
