"""`convert` raises the operators of opsets 1 to 6, and the experimental ones, to today's."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from conversion import convert_all
from onnx import numpy_helper, version_converter
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel
from support import check, evaluate

X = np.random.default_rng(5).normal(size=(2, 3, 4, 5)).astype(np.float32)
B = np.float32([1, -2, 3])
CHANNELS = B.reshape(3, 1, 1)


def early(opset, nodes, output="float[?,?,?,?]", inputs="float[2,3,4,5] x, float[3] b"):
    header = f'<ir_version: 3, opset_import: ["": {opset}]>'
    return onnx.parser.parse_model(f"{header} g ({inputs}) => ({output} y) {{ {nodes} }}")


def selu(x):
    return 1.0507 * np.where(x > 0, x, 1.6732 * np.expm1(x))


WORKED_OUT = [
    (early(6, "y = Add <broadcast = 1, axis = 1> (x, b)"), X + CHANNELS),
    (early(1, "t = Mul <broadcast = 1, axis = 1, consumed_inputs = [0, 0]> (x, b)"
              "y = Sub <broadcast = 1, axis = 1> (t, b)"), X * CHANNELS - CHANNELS),
    (early(6, "y = Greater <broadcast = 1, axis = 1> (x, b)", "bool[?,?,?,?]"), X > CHANNELS),
    (early(6, "y = PRelu (x, b)"), np.where(X < 0, X * CHANNELS, X)),
    (early(1, 'y = Cast <to = "INT32"> (x)', "int32[?,?,?,?]"), X.astype(np.int32)),
    (early(3, "y = Concat (x, x)"), np.concatenate([X, X], 1)),
    (early(1, "y = Pad <paddings = [0, 0, 1, 0, 0, 0, 0, 2]> (x)"), np.pad(X, [(0, 0), (0, 0), (1, 0), (0, 2)])),
    (early(4, "y = Reshape <shape = [0, -1]> (x)", "float[?,?]"), X.reshape(2, -1)),
    (early(5, "y = Selu (x)"), selu(X)),
    (early(1, "y = GlobalLpPool <p = 1.0> (x)"), np.abs(X).sum((2, 3), keepdims=True)),
    (early(1, "s = Constant <value = float[2] {1, 2}> ()  t, y = Split <axis = 1> (x, s)"), X[:, 1:]),
    (early(1, "n = Constant <value = float {2}> ()  a = Constant <value = float {3}> ()  y = Tile (x, n, a)"),
     np.tile(X, (1, 1, 1, 2))),
    (early(1, "y = Upsample <height_scale = 2.0, width_scale = 3.0> (x)"), X.repeat(2, 2).repeat(3, 3)),
    (early(6, "y, mask = Dropout <is_test = 1, ratio = 0.5> (x)"), X),
    (early(6, "v = Abs (b)  y, m, w, sm, sw = BatchNormalization <is_test = 1, epsilon = 0.0> (x, b, b, b, v)"),
     (X - CHANNELS) / np.sqrt(np.abs(CHANNELS)) * CHANNELS + CHANNELS),
    (early(6, """c = Constant <value = bool {1}> ()
                 y = If (c) <then_branch = t () => (float[?,?,?,?] p) { p = Div <broadcast = 1, axis = 1> (x, b) },
                             else_branch = e () => (float[?,?,?,?] q) { q = Neg (x) }>"""), X / CHANNELS),
    (early(8, "y = Scale <scale = 3.0> (x)"), 3 * X),
]  # fmt: skip

EXPERIMENTAL = [
    "y = ImageScaler <scale = 0.5, bias = [1.0, 2.0, 3.0]> (x)",
    "t = Affine <alpha = 2.0, beta = -1.0> (x)  y = ScaledTanh <alpha = 3.0, beta = 0.5> (t)",
    "y = ParametricSoftplus <alpha = 2.0, beta = 0.5> (x)",
    "y = Crop <border = [1, 2, 0, 1]> (x)",
    "y = Crop <border = [1, 2, 0, 0], scale = [2, 3]> (x)",
]


@pytest.mark.parametrize("opset", [9, 21])
def test_each_change_gives_the_numbers_that_the_old_version_means(bin_dir, tmp_path, opset):
    results = convert_all(bin_dir, tmp_path, [(model, opset) for model, _ in WORKED_OUT])
    for result, (model, expected) in zip(results, WORKED_OUT, strict=True):
        assert not isinstance(result, str), result
        check(result)
        [actual] = evaluate(result, {"x": X, "b": B})
        assert actual.shape == expected.shape
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6, err_msg=onnx.printer.to_text(model))


def test_experimental_operators_compute_what_onnxruntime_does(bin_dir, tmp_path):
    models = [early(8, nodes) for nodes in EXPERIMENTAL]
    for model, result in zip(models, convert_all(bin_dir, tmp_path, [(model, 21) for model in models]), strict=True):
        assert not isinstance(result, str), result
        check(result)
        np.testing.assert_allclose(*(evaluate(m, {"x": X, "b": B})[0] for m in (result, model)), rtol=1e-5, atol=1e-6)


def test_it_agrees_with_the_converter_of_onnx(bin_dir, tmp_path):
    nodes = "t = Add <broadcast = 1> (x, b)  y = Clip <min = 0.0, max = 1.5> (t)"
    model = early(6, nodes, "float[2,3]", "float[2,3] x, float[3] b")
    [result] = convert_all(bin_dir, tmp_path, [(model, 13)])
    theirs = version_converter.convert_version(model, 13)
    theirs.ir_version = result.ir_version
    np.testing.assert_equal(*(evaluate(m, {"x": X[:, :, 0, 0].copy(), "b": B}) for m in (result, theirs)))


def test_the_early_models_of_the_backend_data_keep_their_outputs(bin_dir, tmp_path):
    folders = sorted((Path(onnx.__file__).parent / "backend/test/data").glob("pytorch-*/*"))
    models = {folder: onnx.load(folder / "model.onnx") for folder in folders}
    models = {folder: model for folder, model in models.items() if model.opset_import[0].version < 7}
    compared = 0
    for folder, result in zip(models, convert_all(bin_dir, tmp_path, [(m, 21) for m in models.values()]), strict=True):
        assert not isinstance(result, str), f"{folder.name}: {result}"
        check(result)
        inputs, outputs = (
            [numpy_helper.to_array(onnx.load_tensor(file)) for file in sorted(folder.glob(f"*_0/{side}_*.pb"))]
            for side in ("input", "output")
        )
        try:
            actual = evaluate(result, dict(zip((value.name for value in result.graph.input), inputs, strict=True)))
        except NoKernel:
            continue
        for ours, theirs in zip(actual, outputs, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-5, err_msg=folder.name)
        compared += 1
    assert compared > 100


def test_what_later_opsets_cannot_say_is_refused(bin_dir, tmp_path):
    cases = {
        "'is_test' of 0": early(6, "y = Dropout <is_test = 0> (x)"),
        "whole number": early(1, "y = GlobalLpPool <p = 1.5> (x)"),
        "does not fit": early(6, "y = Add <broadcast = 1, axis = 4> (x, b)"),
        "must be a constant": early(1, "y = Tile (x, b, b)"),
        "rank of 'x'": early(6, "y = Add <broadcast = 1, axis = 1> (x, b)", inputs="float[] x, float[3] b"),
        "'shape' is required": early(1, "y = Reshape (x)"),
    }
    for cause, result in zip(cases, convert_all(bin_dir, tmp_path, [(m, 13) for m in cases.values()]), strict=True):
        assert isinstance(result, str) and "cannot convert the" in result and cause in result, result
