"""onnxdet quantize, against numpy and against onnxruntime's own quantizers."""

import collections
import json

import numpy as np
import onnx
import onnxruntime
import pytest
from networks import error_of, feed_for, language_model, model_of, recurrent_network, residual_network
from onnx import TensorProto, numpy_helper
from onnxruntime import quantization
from simplification import operators
from support import evaluate, run


def weights_of(model):
    return {weight.name: numpy_helper.to_array(weight) for weight in model.graph.initializer}


def worst_error(source, result, feed):
    expected = evaluate(source, feed, optimize=False)
    return max(error_of(evaluate(result, feed, optimize=optimize), expected) for optimize in (False, True))


def linear(matrix, gemm=""):
    rows, columns = matrix.shape[::-1] if gemm else matrix.shape
    return model_of(f"(float[N,{rows}] x) => (float[N,{columns}] y)", f"y = {gemm or 'MatMul'}(x, w)", w=matrix)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(("bits", "block"), [(8, 0), (8, 16), (4, 0), (4, 32), (4, 7)])
def test_levels_are_those_of_numpy(command, bits, block, transposed):
    """The weight has several pieces, an odd size, exact halves, a channel of zeros and one of subnormals."""
    matrix = np.random.default_rng(0).standard_normal((333, 301)).astype("f4")
    matrix[:, 0], matrix[:, 1], matrix[:, 2] = 0, 1e-42, np.arange(333) % 255 / 2 * (127 if bits == 8 else -1)
    source = linear(matrix.T.copy(), "Gemm<transB = 1>") if transposed else linear(matrix)
    stored = weights_of(command("quantize", source, "--weights", f"int{bits}", "--block", block))
    levels, scales = (stored[f"w/{name}"].T if transposed else stored[f"w/{name}"] for name in ("levels", "scales"))
    for index, start in enumerate(range(0, len(matrix), block or len(matrix))):
        part = matrix[start : start + (block or len(matrix))]
        scale = scales[index] if block else scales
        np.testing.assert_array_equal(
            abs(scale), np.maximum(abs(part).max(0) / np.float32(127 if bits == 8 else 8), np.finfo("f4").tiny)
        )
        expected = np.clip(np.rint(part.astype("f8") / scale), -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        np.testing.assert_array_equal(levels[start : start + len(part)].astype("f8"), expected)


@pytest.mark.parametrize("network", [residual_network, language_model, recurrent_network])
@pytest.mark.parametrize(("dtype", "tolerance"), [("int8", 0.02), ("int4", 0.3)])
def test_no_matrix_stays_float(command, network, dtype, tolerance):
    source = network()
    result = command("quantize", source, "--weights", dtype)
    assert all(
        array.size < 256 for name, array in weights_of(result).items() if array.dtype == "f4" and "scales" not in name
    )
    assert ("the opset was raised" in command.said) == (result.opset_import[0].version > source.opset_import[0].version)
    assert worst_error(source, result, feed_for(source)) < tolerance


def test_a_tied_table_is_stored_once_and_float16_weights_stay_so(command):
    source = language_model()
    result = command("quantize", command("float16", source), "--weights", "int8")
    assert [array.dtype for array in weights_of(result).values() if array.size == 40 * 48] == [np.int8]
    assert weights_of(result)["table/scales"].dtype == np.float16
    assert worst_error(source, result, feed_for(source)) < 0.02


def test_a_target_gets_its_own_operator_with_the_same_numbers(command):
    source = linear(np.random.default_rng(0).standard_normal((75, 301)).astype("f4"))
    standard = command("quantize", source, "--weights", "int4")
    packed = command("quantize", source, "--weights", "int4", "--target", "onnxruntime-1.20")
    assert (operators(packed.graph), packed.opset_import[0].version) == (["MatMulNBits"], 17)
    assert worst_error(standard, packed, feed_for(source)) < 1e-5
    command(
        "quantize",
        linear(np.ones((64, 8), "f4"), "Gemm<transB = 1>"),
        "--weights",
        "int4",
        "--target",
        "onnxruntime-1.16",
        status=1,
    )
    assert "need opset 21" in command.said


def test_what_cannot_be_rounded_stays_and_is_named(command):
    matrix = np.ones((20, 20), "f4")
    assert operators(command("quantize", linear(matrix), "--weights", "int8", "--keep", "w").graph) == ["MatMul"]
    matrix[3, 3] = np.inf
    assert operators(command("quantize", linear(matrix), "--weights", "int8").graph) == ["MatMul"]
    assert "infinity" in command.said


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, feeds):
        self.feeds = iter(feeds)

    def get_next(self):
        return next(self.feeds, None)


def test_a_default_that_contradicts_its_input_is_no_weight(command):
    nodes = "t = Transpose<perm = [0, 1, 3, 2]>(x) y = MatMul(x, t)"
    onnx.save(model_of("(float[2,2,16,16] x) => (float[2,2,16,16] y)", nodes, x=(16, 16)), command.folder / "in.onnx")
    done = run(
        command.program, "quantize", "--weights", "int8", command.folder / "in.onnx", command.folder / "out.onnx"
    )
    assert done.stdout == "weights in integers: 0\n"


def test_static_quantization_runs_in_integers_and_is_as_exact_as_onnxruntimes(command, tmp_path):
    source = residual_network()
    feeds = [feed_for(source, seed, N=8) for seed in (1, 2)]
    ranges = tmp_path / "ranges.json"
    result = command("quantize", source, "--activations", "int8", *command.samples(*feeds), "--save-ranges", ranges)
    assert command("quantize", source, "--activations", "int8", "--ranges", ranges) == result
    assert json.loads(ranges.read_text())["x"] == [min(f["x"].min() for f in feeds), max(f["x"].max() for f in feeds)]
    assert sum(weight.data_type == TensorProto.INT32 for weight in result.graph.initializer) == 3

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(tmp_path / "optimized.onnx")
    onnxruntime.InferenceSession(result.SerializeToString(), options)
    kernels = collections.Counter(operators(onnx.load(options.optimized_model_filepath).graph))
    assert (kernels["QLinearConv"], kernels["QLinearAdd"], kernels["QGemm"], kernels["Relu"]) == (3, 1, 1, 0)

    unsigned = {"activation_type": quantization.QuantType.QUInt8, "weight_type": quantization.QuantType.QUInt8}
    quantization.quantize_static(
        tmp_path / "in.onnx", tmp_path / "theirs.onnx", Calibration(feeds), per_channel=True, **unsigned
    )
    unseen = feed_for(source, 3, N=8)
    assert worst_error(source, result, unseen) < 1.25 * worst_error(source, tmp_path / "theirs.onnx", unseen)

    signed = command("quantize", source, "--activations", "int8", "--ranges", ranges, "--target", "onnx")
    assert not any(array.any() for name, array in weights_of(signed).items() if "zero_point" in name)
    assert error_of(evaluate(signed, unseen, optimize=False), evaluate(source, unseen)) < 0.03


def test_the_bias_of_a_dead_channel_survives(command, tmp_path):
    source = model_of(
        "(float[N,2] x) => (float[N,2] y)",
        "y = Gemm(x, w, b)",
        w=np.float32([[1, 1e-12], [1, 0]]),
        b=np.float32([1, 50]),
    )
    ranges = tmp_path / "ranges.json"
    ranges.write_text('{"x": [-3, 3]}', encoding="utf-8-sig")
    assert (
        worst_error(source, command("quantize", source, "--activations", "int8", "--ranges", ranges), feed_for(source))
        < 1e-3
    )
    for text, status, cause in [
        ('{"z": [0, 1]}', 1, "none of the model's layers"),
        ('{"x": [1, 0]}', 1, "range of 'x'"),
        ("[", 2, "not JSON"),
    ]:
        ranges.write_text(text)
        command("quantize", source, "--activations", "int8", "--ranges", ranges, status=status)
        assert cause in command.said
