"""The command on models that onnxruntime's optimizer wrote, and on files as loose as onnxruntime lets them be."""

import numpy as np
import onnx
import onnxruntime
import pytest
from inference import holds, is_resolved
from onnx import numpy_helper
from support import evaluate, run

NETWORK = """
    <ir_version: 8, opset_import: ["": 14]>
    network (float[N,3,H,8] image) => (float[N,?,?] scores)
        <float two = {2}, float one = {1}, float half = {0.5}, float root = {1.4142135}, float epsilon = {0.00001},
         int64[3] rows = {0, -1, 4}> {
      convolved = Conv<pads = [1, 1, 1, 1]>(image, filters)
      features = Relu(convolved)
      x = Reshape(features, rows)
      mean = ReduceMean<axes = [-1]>(x)
      centered = Sub(x, mean)
      squares = Pow(centered, two)
      variance = ReduceMean<axes = [-1]>(squares)
      positive = Add(variance, epsilon)
      deviation = Sqrt(positive)
      unit = Div(centered, deviation)
      scaled = Mul(unit, gain)
      normal = Add(scaled, shift)
      product = MatMul(normal, matrix)
      hidden = Add(product, bias)
      ratio = Div(hidden, root)
      error = Erf(ratio)
      raised = Add(error, one)
      gated = Mul(hidden, raised)
      gelu = Mul(gated, half)
      turned = Transpose<perm = [0, 2, 1]>(gelu)
      scores = MatMul(gelu, turned)
    }"""
RNG = np.random.default_rng(0)
FEED = {"image": RNG.standard_normal((2, 3, 5, 8), np.float32)}


@pytest.fixture(scope="module")
def optimized(tmp_path_factory):
    model = onnx.parser.parse_model(NETWORK)
    for name, shape in {"filters": (4, 3, 3, 3), "gain": 4, "shift": 4, "matrix": (4, 6), "bias": 6}.items():
        model.graph.initializer.append(numpy_helper.from_array(RNG.standard_normal(shape, np.float32), name))
    path = tmp_path_factory.mktemp("optimized") / "model.onnx"
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    model = onnx.load(path)
    assert {"FusedConv", "LayerNormalization", "BiasGelu", "FusedMatMul"} <= {node.op_type for node in model.graph.node}
    del model.graph.value_info[:]
    onnx.save(model, path)
    return path


def test_every_value_is_resolved_and_true(bin_dir, tmp_path, optimized):
    assert run(bin_dir / "onnxdet", "infer", optimized, tmp_path / "typed.onnx").stderr == ""
    graph = onnx.load(tmp_path / "typed.onnx").graph
    claims = {value.name: value.type for value in [*graph.value_info, *graph.output]}
    model = onnx.load(optimized)
    names = [name for node in model.graph.node for name in node.output]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    for name, value in zip(names, evaluate(model, FEED, optimize=False), strict=True):
        assert is_resolved(claims[name]), name
        assert holds(claims[name], value, {"N": 2, "H": 5}), name


@pytest.mark.parametrize(
    "verb",
    [["convert", "--opset", 12], ["convert", "--opset", 17], ["convert", "--opset", 23], ["inline"], ["canonicalize"]],
)
def test_a_verb_keeps_the_numbers(bin_dir, tmp_path, optimized, verb):
    result = run(bin_dir / "onnxdet", *verb, optimized, tmp_path / "out.onnx")
    assert "kept" not in result.stdout
    (wanted,), (got,) = (evaluate(path, FEED, optimize=False) for path in (optimized, tmp_path / "out.onnx"))
    np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-5)
    assert "warning" not in run(bin_dir / "onnxdet", "check", tmp_path / "out.onnx").stdout


LOOSE = """
    <ir_version: 8, opset_import: ["": 14]>
    loose (float[N,2] x) => (float[?,?] y) <float[2] gain = {1, 2}> {
      normal = LayerNormalization<epsion = 0.5>(x, gain)
      y = com.microsoft.Gelu(normal)
    }"""


def test_what_onnxruntime_overlooks_is_a_warning(bin_dir, tmp_path):
    source, result, feed = tmp_path / "loose.onnx", tmp_path / "out.onnx", {"x": np.array([[1, 3]], np.float32)}
    onnx.save(onnx.parser.parse_model(LOOSE), source)
    warnings = run(bin_dir / "onnxdet", "infer", source, result).stderr
    assert "did you mean 'epsilon'?" in warnings
    assert "added the missing import of com.microsoft 1" in warnings
    assert "'com.microsoft' is not imported" in run(bin_dir / "onnxdet", "check", source).stdout
    assert is_resolved(onnx.load(result).graph.output[0].type)

    run(bin_dir / "onnxdet", "convert", "--opset", 17, source, result)
    assert not onnx.load(result).graph.node[0].attribute
    np.testing.assert_allclose(evaluate(result, feed), evaluate(source, feed), rtol=1e-6)
