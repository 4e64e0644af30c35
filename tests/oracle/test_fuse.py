"""The fusions of simplify, against onnxruntime with its optimizer on and off, and against numpy."""

import math

import numpy as np
import onnx
import pytest
from fusion_cases import CASES
from onnx import helper, numpy_helper
from simplification import operators, simplify_all
from support import check, evaluate, run


def model_of(case, opset=None):
    header = f'<ir_version: 10, opset_import: ["": {opset or case.opset}]>'
    model = onnx.parser.parse_model(f"{header} g {case.signature} {{ {case.nodes} }}")
    numbers = np.random.default_rng(0)
    for value in [value for value in model.graph.input if value.name[0] in "wp"]:
        data = numbers.standard_normal([dim.dim_value for dim in value.type.tensor_type.shape.dim], np.float32)
        model.graph.initializer.append(
            numpy_helper.from_array(abs(data) + 0.1 if value.name[0] == "p" else data, value.name)
        )
        model.graph.input.remove(value)
    return model


def assert_close(source, result):
    numbers = np.random.default_rng(1)
    for size in (1, 12):
        shapes = {
            value.name: [dim.dim_value or size for dim in value.type.tensor_type.shape.dim]
            for value in source.graph.input
        }
        feed = {name: 2 * numbers.standard_normal(shape, np.float32) for name, shape in shapes.items()}
        (expected,) = evaluate(source, feed, optimize=False)
        for optimize in (False, True):
            (actual,) = evaluate(result, feed, optimize=optimize)
            np.testing.assert_allclose(actual, expected, atol=1e-5 * abs(expected).max(), equal_nan=False, strict=True)


@pytest.fixture(scope="module")
def cases(bin_dir, tmp_path_factory):
    sources = [model_of(case) for case in CASES.values()]
    results = simplify_all(bin_dir, tmp_path_factory.mktemp("all"), sources, [{"fuse": True}] * len(sources))
    options = [{"fuse": True, "skip": [case.rewrite] if case.rewrite else []} for case in CASES.values()]
    without = simplify_all(bin_dir, tmp_path_factory.mktemp("skipping"), sources, options)
    return dict(zip(CASES, zip(sources, results, without, strict=True), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_case(cases, name):
    case, (source, result, without) = CASES[name], cases[name]
    assert sorted(operators(result.model.graph)) == sorted(case.left.split())
    assert (result.model.graph.input, result.model.graph.output) == (source.graph.input, source.graph.output)
    check(result.model)
    assert_close(source, result.model)
    if case.rewrite:
        assert case.rewrite in result.rewrites
        assert case.rewrite not in without.rewrites
        assert_close(source, without.model)


def test_functions_are_rounded_once(bin_dir, tmp_path):
    x = np.concatenate([np.random.default_rng(0).standard_normal(2000) * scale for scale in (1e-6, 1, 9)]).astype("f4")
    wide = x.astype("f8")
    expected = {
        "Cos": ([x], np.cos(wide)),
        "Erf": ([x], np.vectorize(math.erf)(wide)),
        "Exp": ([x], np.exp(wide)),
        "Log": ([abs(x)], np.log(abs(wide))),
        "Pow": ([abs(x), x[::-1] / 8], abs(wide) ** (wide[::-1] / 8)),
        "ReduceMean": ([x], wide.mean(keepdims=True)),
        "Sigmoid": ([x], 1 / (1 + np.exp(-wide))),
        "Sin": ([x], np.sin(wide)),
        "Softplus": ([x], np.logaddexp(wide, 0)),
        "Tanh": ([x], np.tanh(wide)),
    }

    def model_for(op, operands):
        weights = [numpy_helper.from_array(operand, f"w{i}") for i, operand in enumerate(operands)]
        nodes = [
            helper.make_node(op, [weight.name for weight in weights], ["c"]),
            helper.make_node("Add", ["x", "c"], ["y"]),
        ]
        x, y = ([helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None])] for name in "xy")
        return helper.make_model(
            helper.make_graph(nodes, "g", x, y, weights), opset_imports=[helper.make_opsetid("", 18)]
        )

    sources = [model_for(op, operands) for op, (operands, _) in expected.items()]
    results = simplify_all(bin_dir, tmp_path, sources, [{"fuse": True}] * len(sources))
    for (op, (_, wanted)), result in zip(expected.items(), results, strict=True):
        (folded,) = result.model.graph.initializer
        np.testing.assert_array_equal(numpy_helper.to_array(folded), wanted.astype("f4"), op)


def test_the_command_says_what_a_higher_opset_allows_and_keeps_what_it_is_told_to(bin_dir, tmp_path):
    source, result = tmp_path / "in.onnx", tmp_path / "out.onnx"
    onnx.save(model_of(CASES["Gelu, halved last"], opset=17), source)
    assert (
        "'gelu' would apply after a conversion to opset 20"
        in run(bin_dir / "onnxdet", "simplify", "--fuse", source, result).stderr
    )
    assert "only with --fuse" in run(bin_dir / "onnxdet", "simplify", "--skip", "gelu", source, result, status=2).stderr
    onnx.save(model_of(CASES["Conv and norm"]), source)
    for kept in ("c", "w", "wm"):
        run(bin_dir / "onnxdet", "simplify", "--fuse", "--keep", kept, source, result)
        assert operators(onnx.load(result).graph) == ["Conv", "BatchNormalization"]
