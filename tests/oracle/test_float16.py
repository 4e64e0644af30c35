"""onnxdet float16, against the float model in onnxruntime with its optimizer on and off."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from llama_reference import write_checkpoint
from networks import error_of, feed_for, language_model, model_of, recurrent_network, residual_network
from onnx import TensorProto, numpy_helper
from support import evaluate, run, session
from whisper_reference import CONFIG, random_weights

ROWS = "(float[N,2] x) => (float[N,2] y)"


def assert_close(source, result, feed, tolerance=3e-3):
    expected = evaluate(source, feed, optimize=False)
    for optimize in (False, True):
        assert error_of(evaluate(result, feed, optimize=optimize), expected) < tolerance


def types_of(model):
    graph = onnx.shape_inference.infer_shapes(model).graph
    described = {
        value.name: value.type.tensor_type.elem_type for value in [*graph.value_info, *graph.input, *graph.output]
    }
    return described | {weight.name: weight.data_type for weight in graph.initializer}


@pytest.mark.parametrize("network", [residual_network, language_model, recurrent_network])
def test_networks_keep_their_interface_and_their_numbers(command, network):
    source = network()
    result = command("float16", source)
    assert (result.graph.input, result.graph.output) == (source.graph.input, source.graph.output)
    assert {weight.data_type for weight in result.graph.initializer if len(weight.dims) > 1} == {TensorProto.FLOAT16}
    assert_close(source, result, feed_for(source, S=9))


def test_positions_statistics_and_masks_stay_float(command):
    """onnxruntime computes most float16 nodes in float, so only the types show this."""
    types = types_of(command("float16", language_model()))
    assert {types[name] for name in ("angles", "sq", "var", "pad", "dev", "eps", "masked", "lowest")} == {
        TensorProto.FLOAT
    }
    assert {types[name] for name in ("e", "q", "scores", "o")} == {TensorProto.FLOAT16}
    assert "sizes, positions or masks" in command.said
    assert "'pad' (Add)" in command.said


def test_a_tiny_epsilon_still_guards_a_division(command):
    source = model_of(ROWS, "a = Abs(x) d = Max(a, eps) y = Div(x, d)", eps=np.float32(1e-12))
    assert_close(source, command("float16", source), {"x": np.float32([[0, 0], [3, 4]])})


def test_an_angle_keeps_its_digits_even_where_the_interface_is_converted(command):
    source = model_of(
        "(float[N,2] x, float[N,1] t) => (float[N,2] y)", "a = Mul(t, f) s = Sin(a) y = Add(x, s)", f=np.float32([1, 3])
    )
    result = command("float16", source, "--convert-interface")
    assert [types_of(result)[name] for name in "xty"] == [TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.FLOAT16]
    assert "'t' stays float" in command.said
    feed = {"x": np.float32([[1, 2]]), "t": np.float32([[2999.3]])}
    assert error_of(evaluate(result, feed | {"x": np.float16([[1, 2]])}), evaluate(source, feed)) < 1e-3


def test_samples_and_names_keep_nodes_in_float(command):
    source = model_of(
        ROWS,
        "a = MatMul(x, w) b = MatMul(a, v) y = Relu(b)",
        w=np.eye(2, dtype="f4") * 900,
        v=np.eye(2, dtype="f4") / 900,
    )
    feed = {"x": np.float32([[100, 1]])}
    assert types_of(command("float16", source))["a"] == TensorProto.FLOAT16
    assert types_of(command("float16", source, "--keep", "a"))["a"] == TensorProto.FLOAT
    command("float16", source, "--keep", "c", status=1)
    assert "cannot keep 'c'" in command.said
    result = command("float16", source, *command.samples(feed))
    assert types_of(result)["a"] == TensorProto.FLOAT
    assert "overflow on the samples" in command.said
    assert_close(source, result, feed)


def test_functions_and_loops_are_entered_but_a_counter_stays_float(command):
    source = model_of(
        "(float[N,2] x) => (float[N,2] y, float count)",
        "y, count = Loop(steps, go, x, zero) <body = b (int64 i, bool c, float[N,2] h, float n) =>"
        " (bool d, float[N,2] g, float m) { d = Identity(c) g = local.Layer(h, w) m = Add(n, one) }>",
        functions='<domain: "local", opset_import: ["": 17]> Layer (a, w) => (b) { p = MatMul(a, w) b = Sigmoid(p) }',
        w=(2, 2), steps=np.int64(3000), go=True, zero=np.float32(0), one=np.float32(1),
    )  # fmt: skip
    result = command("float16", source)
    (body,) = [node.attribute[0].g for node in result.graph.node if node.op_type == "Loop"]
    assert [value.type.tensor_type.elem_type for value in body.input[2:]] == [TensorProto.FLOAT16, TensorProto.FLOAT]
    assert "Cast" not in [node.op_type for node in body.node]
    assert_close(source, result, feed_for(source))


def test_the_decoder_of_whisper_is_narrowed(bin_dir, command, tmp_path):
    write_checkpoint(tmp_path, CONFIG, random_weights(CONFIG, np.float32))
    run(bin_dir / "example_whisper", tmp_path, tmp_path / "whisper.onnx")
    source = onnx.load(tmp_path / "whisper.onnx")
    result = command("float16", source)

    def matrices(graph):
        inner = [held.g for node in graph.node for held in node.attribute if held.HasField("g")]
        return [w for w in graph.initializer if len(w.dims) > 1] + [w for body in inner for w in matrices(body)]

    assert TensorProto.FLOAT not in {weight.data_type for weight in matrices(result.graph)}
    features = np.random.default_rng(1).normal(size=(2, CONFIG["num_mel_bins"], 2 * CONFIG["max_source_positions"]))
    feed = {
        "input_features": features.astype("f4"),
        "prompt": np.int64([[1, 2], [3, 4]]),
        "max_new_tokens": np.array(3),
    }
    assert_close(source, result, feed, 1e-2)


@pytest.mark.parametrize("verb", [["float16"], ["quantize", "--weights", "int8"], ["edit", "--batch", "N"]])
def test_only_nodes_that_fit_their_operator_are_transformed(command, verb):
    def transformed(model):
        onnx.save(model, command.folder / "in.onnx")
        return [command.program, verb[0], command.folder / "in.onnx", command.folder / "out.onnx", *verb[1:]]

    signature = "(float[1,16] x) => (float[1,16] y)"
    old = model_of(signature, "p = MatMul(x, w) y = Add<broadcast = 1>(p, b)", 6, w=(16, 16), b=(16,))
    assert "raised from 6 to 7" in run(*transformed(old)).stderr
    feed, weights = feed_for(old), [numpy_helper.to_array(weight) for weight in old.graph.initializer]
    assert (
        error_of(evaluate(onnx.load(command.folder / "out.onnx"), feed), [feed["x"] @ weights[0] + weights[1]]) < 0.02
    )

    newer = model_of(signature, "y = MatMul(x, w)", 99, w=(16, 16))
    assert "imports opset 99" in run(*transformed(newer), status=1).stderr

    # Without an import, or in a branch that never runs, nothing objects to a node without operands.
    unimported = model_of(signature, "y = Neg(x) a = Cast<to = 1>(x) b = Mul()")
    unimported.graph.node[1].ClearField("output")
    unimported.ClearField("opset_import")
    dead = "then_branch = t () => (float[16,16] u) { p = Mul() q = Conv(w) u = Transpose<perm = [7, 8]>(w) }"
    branches = f"v = If(no) <{dead}, else_branch = e () => (float[16,16] r) {{ r = Neg(w) }}> y = MatMul(x, v)"
    run(*transformed(unimported), status=int(verb[0] == "edit"))
    run(*transformed(model_of(signature, branches, w=(16, 16), no=False)))
    assert "Mul ()" in onnx.printer.to_text(onnx.load(command.folder / "out.onnx"))


def test_branches_that_return_different_numbers_of_values_stay_as_they_are(command):
    short, long = "t () => (float[2] u) { u = Neg(x) }", "e () => (float[2] v, w) { v, w = acme.Swirl(x) }"
    source = model_of(
        "(float[2] x, bool c) => (float[2] y)", f"y = If(c) <then_branch = {short}, else_branch = {long}>"
    )
    source.opset_import.add(domain="acme", version=1)
    onnx.save(source, command.folder / "in.onnx")
    run(command.program, "float16", command.folder / "in.onnx", command.folder / "out.onnx")
    branches = onnx.load(command.folder / "out.onnx").graph.node[-1].attribute
    assert {branch.g.output[0].type.tensor_type.elem_type for branch in branches} == {TensorProto.FLOAT}


def test_backend_models_still_run(command):
    """Every fifth of those that have float inputs and that onnxruntime runs."""
    paths = sorted((Path(onnx.__file__).parent / "backend/test/data/node").glob("*/model.onnx"))
    ran = 0
    for path in paths[::5]:
        source = onnx.load(path)
        if not all(value.type.HasField("tensor_type") for value in source.graph.input):
            continue
        tensors = [
            onnx.load_tensor(path.parent / f"test_data_set_0/input_{i}.pb") for i in range(len(source.graph.input))
        ]
        feed = {
            value.name: numpy_helper.to_array(data) for value, data in zip(source.graph.input, tensors, strict=True)
        }
        try:
            expected = evaluate(source, feed) if any(data.data_type == TensorProto.FLOAT for data in tensors) else None
        except Exception:  # onnxruntime lacks the opset or a kernel.
            expected = None
        if expected is not None:
            actual = session(command("float16", source)).run(None, feed)
            assert [np.shape(a) for a in actual if not isinstance(a, list)] == [
                np.shape(e) for e in expected if not isinstance(e, list)
            ], path
            ran += 1
    assert ran > 150
