"""Constant folding against numpy's arithmetic, and against onnxruntime on ONNX's backend models."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from simplification import assert_equal, operators, simplify_all
from support import check, session

DATA = Path(onnx.__file__).parent / "backend/test/data"
BINARY = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide, "Less": np.less, "Equal": np.equal}
UNARY = {"Sqrt": np.sqrt, "Reciprocal": np.reciprocal, "Floor": np.floor, "Ceil": np.ceil, "Round": np.rint}


def lone_node(op, *operands, **attributes):
    """The result goes through a node that stays, since a large one is not folded into an output."""
    weights = [numpy_helper.from_array(operand, f"x{i}") for i, operand in enumerate(operands)]
    nodes = [
        helper.make_node(op, [weight.name for weight in weights], ["y"], **attributes),
        helper.make_node("Use", ["y"], ["z"], domain="local"),
    ]
    graph = helper.make_graph(nodes, "g", [], [onnx.ValueInfoProto(name="z")], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid("local", 1)])


def folded(result):
    assert operators(result.model.graph) == ["Use"]
    return numpy_helper.to_array(result.model.graph.initializer[-1])


def hard_operands(dtype, count):
    """All pairs of special numbers, random bits, and neighbours, whose sums cancel and whose results are near ties."""
    numbers, info = np.random.default_rng(0), np.finfo(dtype)
    bits = np.dtype(f"u{info.bits // 8}")
    special = np.array([0, 0.5, 1, 1.5, 2.5, 3, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal], dtype)
    special = np.concatenate([special, -special])
    anything = numbers.integers(0, np.iinfo(bits).max, (2, count), bits, endpoint=True)
    near = anything[0] ^ (anything[1] >> numbers.integers(3, info.bits, count).astype(bits))
    modest = (numbers.standard_normal((2, count)) * 100).astype(dtype)
    a = [np.repeat(special, len(special)), *[anything[0].view(dtype)] * 2, modest[0]]
    b = [np.tile(special, len(special)), anything[1].view(dtype), near.view(dtype), modest[1]]
    return np.concatenate(a), np.concatenate(b)


@pytest.mark.parametrize(("dtype", "count"), [(np.float16, 2000), (np.float32, 6000), (np.float64, 5000)])
def test_floats_are_rounded_correctly(bin_dir, tmp_path, dtype, count):
    """The float32 operands are large enough to be computed only while the model is saved."""
    a, b = hard_operands(dtype, count)
    models = [lone_node(op, a, b) for op in BINARY] + [lone_node(op, a) for op in UNARY]
    with np.errstate(all="ignore"):
        expected = [function(a, b) for function in BINARY.values()] + [function(a) for function in UNARY.values()]
    for op, result, wanted in zip([*BINARY, *UNARY], simplify_all(bin_dir, tmp_path, models), expected, strict=True):
        assert_equal(folded(result), wanted, op)
        if wanted.dtype == dtype:
            assert_equal(np.signbit(folded(result))[wanted == 0], np.signbit(wanted)[wanted == 0], op)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64, np.uint64])
def test_integers_wrap_around(bin_dir, tmp_path, dtype):
    info = np.iinfo(dtype)
    a, b = np.random.default_rng(0).integers(info.min + 1, info.max, (2, 500), dtype)
    b = np.where(b >> 3 == 0, 1, b >> 3).astype(dtype)
    quotient = ((a - np.fmod(a, b)) // b).astype(dtype)
    expected = {"Add": a + b, "Sub": a - b, "Mul": a * b, "Div": quotient, "Mod": a % b, "Less": a < b}
    results = simplify_all(bin_dir, tmp_path, [lone_node(op, a, b) for op in expected])
    for (op, wanted), result in zip(expected.items(), results, strict=True):
        assert_equal(folded(result), wanted, op)


def test_folds_that_have_one_answer(bin_dir, tmp_path):
    grid = np.float32([[1, 2, 3], [4, 5, 6]])
    expected = [
        (lone_node("ReduceMax", grid, np.int64([0]), keepdims=0), grid.max(0)),
        (lone_node("CumSum", grid, np.array(-1), reverse=1, exclusive=1), np.float32([[5, 3, 0], [11, 6, 0]])),
        (lone_node("Pow", grid, np.array(3)), grid**3),
        (lone_node("GatherND", grid, np.int64([[-1], [0]])), grid[::-1]),
        (lone_node("GatherElements", grid, np.int64([[2], [-3]]), axis=1), np.float32([[3], [4]])),
        (lone_node("ScatterND", grid, np.int64([[1, -1]]), np.float32([9])), np.float32([[1, 2, 3], [4, 5, 9]])),
        (
            lone_node("OneHot", np.int64([-1, 0, 7]), np.array(2), np.int64([3, 8]), axis=0),
            np.int64([[3, 8, 3], [8, 3, 3]]),
        ),
    ]
    for (_, wanted), result in zip(
        expected, simplify_all(bin_dir, tmp_path, [model for model, _ in expected]), strict=True
    ):
        assert_equal(folded(result), wanted)


def test_what_is_undefined_stays_a_node(bin_dir, tmp_path):
    models = [
        lone_node("Div", np.int32([1]), np.int32([0])),
        lone_node("Div", np.int32([-(2**31)]), np.int32([-1])),
        lone_node("Cast", np.float32([np.nan]), to=onnx.TensorProto.INT32),
        lone_node("Cast", np.float32([1e10]), to=onnx.TensorProto.INT32),
        lone_node("Cast", np.float64([0.1]), to=onnx.TensorProto.FLOAT16),
        lone_node("Max", np.float32([np.nan]), np.float32([1])),
        lone_node("Gather", np.float32([1]), np.int64([1])),
        lone_node("GatherND", np.float32([1]), np.int64([[1]])),
        lone_node("ScatterND", np.float32([1]), np.int64([[0], [0]]), np.float32([2, 3])),
        lone_node("Pow", np.float32([0.1]), np.float32([2])),
        lone_node("CumSum", np.float32([1, 1e-9]), np.array(0)),
    ]
    for source, result in zip(models, simplify_all(bin_dir, tmp_path, models), strict=True):
        assert operators(result.model.graph) == operators(source.graph)


def backend_cases():
    """Each model whose inputs are tensors, as it is and with its inputs as constants, and what to feed it."""
    for path in sorted([*DATA.glob("node/*/model.onnx"), *DATA.glob("simple/*/model.onnx")]):
        model = onnx.load(path)
        defaults = {weight.name for weight in model.graph.initializer}
        inputs = [value for value in model.graph.input if value.name not in defaults]
        if not all(value.type.HasField("tensor_type") for value in inputs):
            continue
        tensors = [onnx.load_tensor(path.parent / f"test_data_set_0/input_{i}.pb") for i in range(len(inputs))]
        for value, tensor in zip(inputs, tensors, strict=True):
            tensor.name = value.name
        yield path.parent.name, model, {tensor.name: numpy_helper.to_array(tensor) for tensor in tensors}
        fixed = onnx.load(path)
        fixed.graph.initializer.extend(tensors)
        fixed.ir_version = max(fixed.ir_version, 4)
        del fixed.graph.input[:]
        yield f"{path.parent.name} with constants", fixed, {}


def test_backend_models(bin_dir, tmp_path):
    names, sources, feeds = zip(*backend_cases(), strict=True)
    compared = wholly_folded = 0
    for name, source, feed, result in zip(names, sources, feeds, simplify_all(bin_dir, tmp_path, sources), strict=True):
        if not result.rewrites:
            continue
        try:
            expected = session(source, optimize=False).run(None, feed)
        except Exception:  # onnxruntime lacks the opset, a kernel, or a way to pass the type.
            continue
        check(result.model)
        assert_equal(session(result.model, optimize=False).run(None, feed), expected, name)
        compared += 1
        wholly_folded += not operators(result.model.graph)
    print(f"{len(names)} models, {compared} changed and compared, {wholly_folded} wholly folded")
    assert compared > 500
    assert wholly_folded > 300
