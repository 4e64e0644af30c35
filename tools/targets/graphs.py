"""Random graphs over many element types, whose every result is known.

A float is read by a later node only while it is a small multiple of a half. Every type holds that exactly, so rounding
cannot add up or flip a comparison.
"""

import random
from typing import Any

import numpy as np
import onnx
from cases import Case
from onnx import TensorProto, helper
from variants import make_model

OPSET = 21
NAMES = "BOOL INT8 UINT8 INT16 UINT16 INT32 UINT32 INT64 UINT64 FLOAT16 BFLOAT16 FLOAT DOUBLE"
TYPES = [TensorProto.DataType.Value(name) for name in NAMES.split()]
CONSTANTS: dict[str, Any] = {"axes": [1], "one": 1, "order": [2, 0, 1], "start": [1], "end": [3]}

# An operator, its inputs and its attributes. "x" stands for a value of the chosen type, and "c" for a bool.
UNARY = (
    "Abs BitwiseNot Ceil Elu Erf Exp Floor Gelu HardSigmoid HardSwish IsNaN LeakyRelu Mish Neg Not Reciprocal Relu "
    "Round Selu Sigmoid Sign Softmax Softplus Softsign Tan Tanh ThresholdedRelu Transpose Trilu"
)
BINARY = "Add And BitwiseAnd BitwiseXor Div Equal Gemm Greater LessOrEqual MatMul Max Mean Min Mul PRelu Sub Sum Xor"
REDUCING = "ReduceL1 ReduceL2 ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare"
FORMS: list[tuple[str, str, dict[str, Any]]] = [
    *((op, "x", {}) for op in UNARY.split()),
    *((op, "x x", {}) for op in BINARY.split()),
    *((op, "x axes", {}) for op in REDUCING.split()),
    *[("Cast", "x", {})] * 12,
    *[("Where", "c x x", {})] * 4,
    ("ArgMax", "x", {"axis": 1}),
    ("Concat", "x x", {"axis": 0}),
    ("CumSum", "x one", {}),
    ("Gather", "x order", {"axis": 1}),
    ("Mod", "x x", {"fmod": 1}),
    ("Slice", "x start end", {}),
]


def is_exact(array: Any) -> bool:
    numbers = array.astype("float64")
    return array.dtype.kind in "biu" or bool(np.all((abs(numbers) <= 32) & (numbers * 2 == np.round(numbers * 2))))


def is_defined(op: str, inputs: list[Any], result: Any) -> bool:
    """Whether the specification says what the result is."""
    if op in ("Div", "Mod", "Reciprocal"):
        return bool(np.all(inputs[-1] != 0)) and is_exact(inputs[0].astype("float64"))
    if op == "Cast" and inputs[0].dtype.kind not in "biu":
        return bool(np.all(result.astype("float64") == inputs[0].astype("float64"))) or result.dtype == bool
    if op.startswith(("Reduce", "Gemm")) and op not in ("ReduceMax", "ReduceMin") and result.dtype.kind in "iu":
        return op not in ("ReduceL2", "ReduceMean") and all(np.all(abs(x.astype("float64")) < 500) for x in inputs)
    return bool(np.all(np.isfinite(result.astype("float64"))))


def evaluate(node: onnx.NodeProto, values: dict[str, Any]) -> Any:
    """None unless the node is valid and has one right result."""
    feeds = {name: values[name] for name in node.input if name in values}
    model = make_model([node], feeds, OPSET, **CONSTANTS)
    if model is None:
        return None
    # The reference evaluator rounds each step in the narrow types, and has few operators for bfloat16.
    wide = {name: x if x.dtype.kind in "biu" else x.astype("float64") for name, x in feeds.items()}
    outputs = Case("", model, wide).right_outputs()
    if outputs is None:
        return None
    result = np.asarray(outputs[0]).astype(
        helper.tensor_dtype_to_np_dtype(model.graph.output[0].type.tensor_type.elem_type)
    )
    return result if is_defined(node.op_type, [feeds[name] for name in node.input if name in feeds], result) else None


def random_graph(seed: int, size: int = 6) -> Case:
    choose = random.Random(seed)
    numbers = np.random.default_rng(seed)
    feeds = {"c": numbers.integers(0, 2, (3, 3)).astype(bool)} | {
        name: numbers.integers(-4, 5, (3, 3)).astype("int32") for name in "ab"
    }
    first = choose.choice(TYPES)
    nodes = [helper.make_node("Cast", [name], [name.upper()], to=first) for name in "ab"]
    readable = {"c": feeds["c"]} | {node.output[0]: evaluate(node, feeds) for node in nodes}
    results: dict[str, Any] = {}
    while len(results) < size:
        op, slots, attributes = choose.choice(FORMS)
        dtype = readable[choose.choice(list(readable)[1:])].dtype
        fitting = {
            slot: [name for name, x in readable.items() if x.dtype == of] for slot, of in (("x", dtype), ("c", bool))
        }
        inputs = [choose.choice(fitting[slot]) if slot in fitting else slot for slot in slots.split()]
        node = helper.make_node(
            op,
            inputs,
            [f"v{len(results)}"],
            **(attributes | {"to": choose.choice(TYPES)} if op == "Cast" else attributes),
        )
        if (result := evaluate(node, readable)) is not None:
            nodes.append(node)
            results[node.output[0]] = result
            if is_exact(result):
                readable[node.output[0]] = result

    # Inner values are not returned, so that the optimizer may fuse their nodes. numpy has no bfloat16 to return.
    ends = {name: x for name, x in results.items() if not any(name in node.input for node in nodes)}
    for name, x in ends.items():
        nodes.append(
            helper.make_node("Identity", [name], [f"y{name}"])
            if x.dtype.name != "bfloat16"
            else helper.make_node("Cast", [name], [f"y{name}"], to=TensorProto.FLOAT16)
        )
    model = make_model(nodes, feeds, OPSET, outputs=[f"y{name}" for name in ends], **CONSTANTS)
    assert model is not None
    expected = [x.astype("float16") if x.dtype.name == "bfloat16" else x for x in ends.values()]
    return Case(
        f"graph {seed} ({TensorProto.DataType.Name(first)}: {' '.join(node.op_type for node in nodes[2 : 2 + size])})",
        model,
        feeds,
        expected,
    )


@np.errstate(all="ignore")
def random_graphs(count: int) -> list[Case]:
    return [random_graph(seed) for seed in range(count)]
