"""Models that go where the backend tests do not: other attributes, empty and extreme inputs, and pairs of operators."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from cases import Case, at_opset, infer_outputs
from onnx import helper, numpy_helper

# Their results are random, or the specification leaves them open.
OPEN_RESULTS = {"Bernoulli", "Dropout", "ImageDecoder", "Multinomial", "RandomNormalLike", "RandomUniformLike"}

FLAGS = (
    "align_corners allowzero antialias ceil_mode center_point_box count_include_pad detect_negative detect_positive "
    "exclude_outside exclusive fmod input_forget interleaved inverse is_causal keepdims largest linear_before_reset "
    "noop_with_empty_axes onesided periodic reverse select_last_index storage_order transA transB upper"
)
CHOICES: dict[str, list[Any]] = {name: [0, 1] for name in FLAGS.split()} | {
    "alpha": [-0.5, 0.0, 2.0],
    "axis": [-2, -1, 0, 1],
    "beta": [0.0, 2.0],
    "coordinate_transformation_mode": ["align_corners", "asymmetric", "half_pixel", "pytorch_half_pixel"],
    "mode": ["CRD", "cubic", "edge", "linear", "max", "nearest", "reflect", "wrap"],
    "nearest_mode": ["ceil", "floor", "round_prefer_ceil"],
    "p": [1, 3],
    "padding_mode": ["border", "reflection"],
    "reduction": ["add", "max", "mean", "min", "mul", "none", "sum"],
    "size": [2, 5],
}
# The operators whose inputs may be any numbers, and have one shape.
UNARY = "Abs Ceil Floor Neg Relu Round Sign ArgMax ArgMin ReduceL1 ReduceMax ReduceMin ReduceProd ReduceSum"
BINARY = "Add BitwiseAnd BitwiseXor Div Equal Greater Less MatMul Max Min Mod Mul PRelu Sub"


def has_one_answer(case: Case) -> bool:
    return case.feeds is not None and not any(node.op_type in OPEN_RESULTS for node in case.model.graph.node)


def make_model(
    nodes: list[onnx.NodeProto], feeds: dict[str, Any], opset: int, outputs: Sequence[str] = (), **constants: Any
) -> onnx.ModelProto | None:
    """None if it is not valid."""
    inputs = [
        helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape) for n, x in feeds.items()
    ]
    results = [onnx.ValueInfoProto(name=name) for name in outputs or nodes[-1].output]
    weights = [numpy_helper.from_array(np.asarray(array), name) for name, array in constants.items()]
    model = at_opset(helper.make_model(helper.make_graph(nodes, "g", inputs, results, weights)), opset)
    return model if infer_outputs(model) else None


def one_node(op: str, feeds: dict[str, Any], opset: int, **attributes: Any) -> onnx.ModelProto | None:
    return make_model([helper.make_node(op, list(feeds), ["y"], **attributes)], feeds, opset)


def other_attributes(case: Case, opset: int) -> Iterator[Case]:
    """The case with one attribute changed."""
    node = case.model.graph.node[0]
    if node.domain or not onnx.defs.has(node.op_type, opset):
        return
    for name in sorted(CHOICES.keys() & onnx.defs.get_schema(node.op_type, opset).attributes.keys()):
        for value in CHOICES[name]:
            model = at_opset(case.model, opset)
            attributes = model.graph.node[0].attribute
            kept = [given for given in node.attribute if given.name != name]
            del attributes[:]
            attributes.extend([*kept, helper.make_attribute(name, value)])
            if infer_outputs(model):
                yield Case(f"{case.name}/{name}={value}", model, case.feeds)


def empty_batch(case: Case, opset: int) -> Iterator[Case]:
    """The case with no rows in its first input, and in those of the same shape."""
    if not case.feeds or not (shape := next(iter(case.feeds.values())).shape):
        return
    model = at_opset(case.model, opset)
    feeds = {name: x[:0] if x.shape == shape else x for name, x in case.feeds.items()}
    for value in model.graph.input:
        if case.feeds[value.name].shape == shape:
            value.type.tensor_type.shape.dim[0].dim_value = 0
    if infer_outputs(model):
        yield Case(f"{case.name}/empty", model, feeds)


def large_integers(opset: int) -> Iterator[Case]:
    """Numbers that a float or a 32-bit comparison would get wrong."""
    for dtype, op in itertools.product(["int32", "uint32", "int64", "uint64"], f"{UNARY} {BINARY}".split()):
        top = 2**30 if dtype.endswith("32") else 2**61
        a = np.array([[top + 1, top // 2**29 * 2**29 - 1, 3, min(top, 2**31) + 5]] * 4, dtype) + np.eye(4, dtype=dtype)
        if op == "ReduceProd" or op in ("ReduceSum", "ReduceL1", "MatMul", "Mul"):
            a = np.array([[top + 1, 1, 1, 1]] + [[1] * 4] * 3, dtype)
        feeds = (
            {"a": a}
            if op in UNARY.split()
            else {"a": a, "b": np.ones_like(a) if op.endswith("Mul") else a[:, ::-1].copy()}
        )
        if model := one_node(op, feeds, opset):
            yield Case(f"large/{op}/{dtype}", model, feeds)


def windows(opset: int) -> Iterator[Case]:
    """The reference evaluator gets SAME wrong too, so it is given the padding by the specification's formula."""
    random = np.random.default_rng(0)
    ops = ["AveragePool", "Conv", "ConvInteger", "LpPool", "MaxPool"]
    for op, mode, size, kernel, stride, dilation in itertools.product(
        ops, ["SAME_UPPER", "SAME_LOWER"], [7, 8], [1, 2, 3], [1, 2, 4], [1, 2]
    ):
        dtype = "uint8" if op == "ConvInteger" else "float32"
        feeds = {"x": random.integers(1, 9, (1, 1, size, size)).astype(dtype)}
        if op.startswith("Conv"):
            feeds["w"] = random.integers(1, 9, (1, 1, kernel, kernel)).astype(dtype)
        total = max((kernel - 1) * dilation - (size - 1) % stride, 0)
        before = (total + (mode == "SAME_LOWER")) // 2
        common: dict[str, Any] = {"kernel_shape": [kernel] * 2, "strides": [stride] * 2, "dilations": [dilation] * 2}
        pads = [before] * 2 + [total - before] * 2
        meaning = one_node(op, feeds, opset, pads=pads, **common)
        if op == "MaxPool":  # It misreads those of a MaxPool, too. The data is positive, so zeros will do.
            nodes = [helper.make_node("Pad", ["x", "pads"], ["p"]), helper.make_node(op, ["p"], ["y"], **common)]
            meaning = make_model(nodes, feeds, opset, pads=[0, 0, *pads[:2], 0, 0, *pads[2:]])
        for sizes in ("fixed", "symbolic"):
            if not (model := one_node(op, feeds, opset, auto_pad=mode, **common)):
                continue
            if sizes == "symbolic":
                model.graph.input[0].type.tensor_type.shape.dim[2].dim_param = "H"
                infer_outputs(model)
            yield Case(
                f"window/{op}/{mode}/{sizes}/{size},k{kernel},s{stride},d{dilation}", model, feeds, meaning=meaning
            )


def dequantized(opset: int) -> Iterator[Case]:
    """The optimizer moves quantization across the operators that only rearrange."""
    readers: dict[str, tuple[list[str], dict[str, Any]]] = {
        "Expand": (["sizes"], {}),
        "Flatten": ([], {}),
        "Gather": (["zero"], {}),
        "Identity": ([], {}),
        "MaxPool": ([], {"kernel_shape": [1]}),
        "Relu": ([], {}),
        "Reshape": (["sizes"], {}),
        "Slice": (["zero", "one"], {}),
        "Squeeze": (["zero"], {}),
        "Transpose": ([], {"perm": [0, 2, 1]}),
        "Unsqueeze": (["zero"], {}),
    }
    for (op, (more, attributes)), dtype, scale in itertools.product(
        readers.items(), ["int8", "uint8", "int16", "int32"], [0.5, [0.5, 2]]
    ):
        feeds = {"x": np.array([[[1, -2], [3, 4]]]).astype(dtype)}
        nodes = [
            helper.make_node("DequantizeLinear", ["x", "scale"], ["d"]),
            helper.make_node(op, ["d", *more], ["r"], **attributes),
            helper.make_node("Neg", ["r"], ["y"]),
        ]
        if model := make_model(
            nodes, feeds, opset, scale=np.array(scale, "float32"), sizes=[1, 2, 2], zero=[0], one=[1]
        ):
            yield Case(f"dequantized/{op}/{dtype}/{scale}", model, feeds)


def all_cases(bases: list[Case], opset: int) -> Iterator[Case]:
    for case in bases:
        yield from other_attributes(case, opset)
        yield from empty_batch(case, opset)
    for family in (large_integers, windows, dequantized):
        yield from family(opset)
