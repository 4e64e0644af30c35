"""What onnxruntime's optimizer and its quantization tools make of a model, they also make of the simplified one."""

import collections
import logging

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper
from onnxruntime import quantization
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference
from simplification import operators, simplify_all
from simplify_cases import ints
from support import evaluate, run

NUMBERS = np.random.default_rng(0)
SHARED = NUMBERS.standard_normal((8, 8), np.float32)


def model_of(signature, nodes, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> g {signature} {{ {nodes} }}')
    for name, given in weights.items():
        data = given if isinstance(given, np.ndarray) else abs(NUMBERS.standard_normal(given, np.float32))
        model.graph.initializer.append(numpy_helper.from_array(data, name))
    return model


MODELS = {
    "a size that a Conv first has": model_of(
        "(float[N,3,H,W] x) => (float[?,?] y)",
        f"{ints(first=[0], third=[2], rest=[-1])} c = Conv<strides = [2,2]>(x, w) n = BatchNormalization(c, s, b, s, s)"
        " r = Relu(n) z = Shape(r) h = Gather(z, third) t = Concat<axis = 0>(rest, h) y = Reshape(r, t)",
        w=(4, 3, 1, 1),
        s=(4,),
        b=(4,),
    ),
    "two sizes of an input": model_of(
        "(float[N,S,8] x) => (float[?,?,?] y)",
        f"{ints(one=1, zero=0, axis=[0], width=[8])} z = Shape(x) n = Gather(z, zero) s = Gather(z, one)"
        " a = Unsqueeze(s, axis) b = Unsqueeze(n, axis) t = Concat<axis = 0>(a, b, width) r = Reshape(x, t)"
        " y = MatMul(r, w)",
        w=(8, 8),
    ),
    "equal weights of two Gemms": model_of(
        "(float[N,8] x) => (float[?,?] y)",
        "a = Gemm<transB = 1>(x, v, b) r = Relu(a) y = Gemm<transB = 1>(r, w, b)",
        v=SHARED,
        w=SHARED,
        b=(8,),
    ),
    "a folded weight that had a type": onnx.shape_inference.infer_shapes(
        model_of("(float[N,8] x) => (float[?,?] y)", "t = Neg(w) y = Gemm<transB = 1>(x, t, b)", w=(5, 8), b=(5,))
    ),
    "untrained biases and scales": model_of(
        "(float[N,S,8] x) => (float[?,?,?] y)",
        "m = MatMul(x, w) a = Add(zeros, m) d = Div(a, root) e = Erf(d) g = Add(e, one) h = Mul(a, g) u = Mul(h, half)"
        " p = Pow(u, two) v = ReduceMean<axes = [-1]>(p) q = Add(v, eps) s = Sqrt(q) n = Div(u, s) y = Mul(ones, n)",
        w=(8, 8),
        zeros=np.zeros(8, "f4"),
        ones=np.ones(8, "f4"),
        **{
            name: np.array(value, "f4")
            for name, value in {"root": 2**0.5, "one": 1, "half": 0.5, "two": 2, "eps": 1e-6}.items()
        },
    ),
    "two equal quantized layers": model_of(
        "(float[N,3,H,W] x) => (float[?,?,?,?] y)",
        "q = QuantizeLinear(x, s, z) d = DequantizeLinear(q, s, z) k = DequantizeLinear(w, s, z) a = Conv(d, k)"
        " b = Conv(d, k) qa = QuantizeLinear(a, s, z) qb = QuantizeLinear(b, t, z) da = DequantizeLinear(qa, s, z)"
        " db = DequantizeLinear(qb, t, z) y = Add(da, db)",
        w=NUMBERS.integers(120, 140, (4, 3, 1, 1), np.uint8),
        s=np.array(0.05, "f4"),
        t=np.array(0.1, "f4"),
        z=np.array(128, "u1"),
    ),
}


def feed_for(model):
    shape = [dim.dim_value or 4 + 2 * axis for axis, dim in enumerate(model.graph.input[0].type.tensor_type.shape.dim)]
    return {"x": np.random.default_rng(1).standard_normal(shape, np.float32)}


def optimized(model, path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    return collections.Counter(operators(onnx.load(path).graph))


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, feed):
        self.feeds = iter([feed])

    def get_next(self):
        return next(self.feeds, None)


SEVEN_BITS = {"reduce_range": True}  # With eight, its sums overflow on processors without VNNI.
TOOLS = {
    "symbolic_shape_infer": lambda path, out, _: onnx.save(SymbolicShapeInference.infer_shapes(onnx.load(path)), out),
    "quant_pre_process": lambda path, out, _: quantization.quant_pre_process(path, out),
    "quantize_dynamic": lambda path, out, _: quantization.quantize_dynamic(path, out, **SEVEN_BITS),
    "quantize_static": lambda path, out, feed: quantization.quantize_static(path, out, Calibration(feed), **SEVEN_BITS),
}


@pytest.fixture(scope="module")
def results(bin_dir, tmp_path_factory):
    simplified = simplify_all(bin_dir, tmp_path_factory.mktemp("harm"), list(MODELS.values()))
    return {name: result.model for name, result in zip(MODELS, simplified, strict=True)}


@pytest.mark.parametrize("name", MODELS)
def test_no_fusion_is_lost(results, name, tmp_path):
    before, after = (optimized(model, tmp_path / "optimized.onnx") for model in (MODELS[name], results[name]))
    assert after.total() <= before.total()
    for op in before.keys() - operators(MODELS[name].graph):
        assert after[op] >= before[op], op


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("name", [name for name in MODELS if "quantized" not in name])
def test_the_tools_still_work(results, name, tool, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.ERROR)
    monkeypatch.chdir(tmp_path)
    feed = feed_for(MODELS[name])
    (expected,) = evaluate(MODELS[name], feed)

    def error_after_the_tool(model):
        onnx.save(model, "in.onnx")
        TOOLS[tool]("in.onnx", "out.onnx", feed)
        return abs(evaluate("out.onnx", feed)[0] - expected).max() / abs(expected).max()

    assert error_after_the_tool(results[name]) <= 2 * error_after_the_tool(MODELS[name]) + 0.02


def test_a_pattern_in_a_function_that_cannot_be_inlined_leaves_the_model_alone(command):
    source = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 17, "local": 1, "acme": 1]>
        g (float[3,4] x, float[3] v) => (float[4] y) { same = Identity(x) y = local.Project(same, v) }
        <domain: "local", opset_import: ["": 17, "acme": 2]>
        Project (a, b) => (c) { t = Transpose(a) p = MatMul(t, b) c = acme.Swirl(p) }""")
    onnx.save(source, command.folder / "in.onnx")
    done = run(command.program, "simplify", "--json", command.folder / "in.onnx", command.folder / "out.onnx")
    assert "left as it is" in done.stdout + done.stderr and "no-ops" not in done.stdout
    assert onnx.load(command.folder / "out.onnx") == source
