"""edit --batch and --strip, join, info --layers, and where a verb puts the weights."""

import numpy as np
import onnx
import pytest
from networks import error_of, feed_for, model_of, residual_network
from support import check, evaluate, run


def on_one_row(nodes, result, **weights):
    return model_of(f"(float[1,S,8] x) => (float[{result}] y)", nodes, **weights)


FREED = {
    "a network": residual_network(batch=1),
    "a flattened row": model_of(
        "(float[1,4,8] x) => (float[1,3] y)", "f = Reshape(x, s) y = MatMul(f, w)", s=[1, -1], w=(32, 3)
    ),
    "heads that share an axis with the batch": on_one_row(
        "a = Reshape(x, split) b = Transpose<perm = [0,2,1,3]>(a) c = Squeeze(b, first) d = MatMul(c, w)"
        " e = Unsqueeze(d, first) y = Add(e, b)",
        "1,2,S,4", split=[1, -1, 2, 4], first=[0], w=(2, 4, 4),
    ),
    "keys that are transposed without the batch": on_one_row(
        "a = Reshape(x, flat) b = Transpose(a) c = Unsqueeze(b, first) y = MatMul(x, c)",
        "1,S,S", flat=[-1, 8], first=[0]
    ),
    "a class token": on_one_row("c = Concat<axis = 1>(token, x) y = Softmax<axis = 1>(c)", "1,?,8", token=(1, 1, 8)),
    "a count of elements": on_one_row(
        "s = Shape(x) n = ReduceProd(s) f = Cast<to = 1>(n) d = Div(x, f) y = Reshape(d, s)", "1,S,8"
    ),
    "a lookup in the flattened row": on_one_row(
        "f = Reshape(x, flat) y = Gather(f, at)", "1,3", flat=[-1], at=[[0, 5, -1]]
    ),
    "an image of fixed sizes": model_of(
        "(float[1,2,3,3] x) => (float[1,2,6,6] y)", "y = Resize(x, , , sizes)", sizes=[1, 2, 6, 6]
    ),
}  # fmt: skip
REFUSED = {
    "ReduceMean": on_one_row("m = ReduceMean<axes = [0,2]>(x) y = Sub(x, m)", "1,S,8"),
    "Gather": on_one_row("y = Gather(x, first)", "S,8", first=np.int64(0)),
    "Concat": on_one_row("y = Concat<axis = 0>(x, x)", "2,S,8"),
    "Add": on_one_row("y = Add(x, w)", "3,S,8", w=(3, 1, 8)),
    "MatMul": model_of("(float[1,8] x) => (float[8,8] y)", "t = Transpose(x) y = MatMul(t, x)"),
    "BatchNormalization": model_of(
        "(float[1,8] x) => (float y)", "y = BatchNormalization(x, undefined, w, w, w)", w=(8,)
    ),
    "NonZero": model_of("(float[1,8] x) => (int64[2,?] y)", "y = NonZero(x)"),
}


@pytest.mark.parametrize("name", FREED)
def test_each_row_of_a_freed_batch_is_computed_as_before(command, name):
    source = FREED[name]
    result = command("edit", source, "--batch", "N")
    assert [value.type.tensor_type.shape.dim[0].dim_param for value in (*result.graph.input, *result.graph.output)] == [
        "N",
        "N",
    ]
    rows = feed_for(result, N=4, S=5)["x"]
    expected = np.concatenate([evaluate(source, {"x": row[None]})[0] for row in rows])
    for optimize in (False, True):
        np.testing.assert_allclose(
            evaluate(result, {"x": rows}, optimize=optimize)[0], expected, atol=1e-5, strict=True
        )


@pytest.mark.parametrize("op", REFUSED)
def test_a_node_that_mixes_rows_is_named(command, op):
    command("edit", REFUSED[op], "--batch", "N", status=1)
    assert f"the {op} that" in command.said


def test_an_empty_result_keeps_its_sizes(command):
    source = model_of("(float[1,0,8] x) => (float[1,4,0] y)", "y = Reshape<allowzero = 1>(x, s)", s=[1, 4, 0])
    result = command("edit", source, "--batch", "N")
    assert evaluate(result, {"x": np.zeros((3, 0, 8), "f4")})[0].shape == (3, 4, 0)


def test_a_batch_of_two_becomes_another_number(command):
    source = model_of(
        "(float[2,3,4] x) => (float[2,3,5] y)",
        "a = Reshape(x, s) b = MatMul(a, w) y = Reshape(b, t)",
        s=[6, 4],
        t=[2, -1, 5],
        w=(4, 5),
    )
    result = command("edit", source, "--batch", 5)
    feed = feed_for(result)
    np.testing.assert_allclose(evaluate(result, feed)[0][3:], evaluate(source, {"x": feed["x"][3:]})[0], atol=1e-6)
    command("edit", residual_network(), "--batch", "B", status=1)
    assert "no batch size is built in" in command.said


def test_join_across_opsets(command, tmp_path):
    first = model_of(
        "(float[N,4] x, float[N,1] k) => (float[N,4] h, float[N,4] n)",
        "h = Mul(x, k) n = Softmax<axis = 1>(x)",
        opset=11,
    )
    second = model_of("(float[B,4] x, float[B,1] k) => (float[B,4] y)", "g = Gelu(x) y = Add(g, k)", opset=20)
    second.metadata_props.add(key="labels", value="a,b")
    paths = [tmp_path / name for name in ("a.onnx", "b.onnx", "joined.onnx")]
    onnx.save(first, paths[0])
    onnx.save(second, paths[1])
    join = [command.program, "join", *paths, "--connect", "h=x"]
    assert "both models have an input 'k'" in run(*join, status=1).stderr
    assert "is no input of the second model" in run(*join, "--connect", "k=kk", status=1).stderr
    run(*join, "--connect", "k=k")
    check(paths[2])
    feed = feed_for(first)
    h, n = evaluate(first, feed)
    assert error_of(evaluate(paths[2], feed), [n, *evaluate(second, {"x": h, "k": feed["k"]})]) < 1e-6
    assert onnx.load(paths[2]).metadata_props == second.metadata_props


def test_strip_leaves_no_path_behind(command, tmp_path):
    source = residual_network()
    source.ir_version = 10
    source.metadata_props.add(key="license", value="MIT")
    for described in (source, source.graph, source.graph.node[0], source.graph.input[0], source.graph.initializer[0]):
        described.doc_string = "File train.py"
        if described is not source:
            described.metadata_props.add(key="stack_trace", value="File train.py")
    result = command("edit", source, "--strip")
    assert b"train.py" not in result.SerializeToString()
    assert result.metadata_props == source.metadata_props
    assert ["--strip" in run(command.program, "info", tmp_path / name).stdout for name in ("in.onnx", "out.onnx")] == [
        True,
        False,
    ]


def test_info_counts_parameters_and_multiply_adds(command, tmp_path):
    onnx.save(residual_network(), tmp_path / "in.onnx")
    rows = [line.split() for line in run(command.program, "info", "--layers", tmp_path / "in.onnx").stdout.splitlines()]
    assert rows[1] == ["a", "Conv", str(32 * 8 * 9 + 32), f"{32 * 8 * 9 * 144}*N"]
    assert rows[3] == ["c", "Conv", str(32 * 16), f"{32 * 16 * 36}*N"]
    assert rows[-1][2] == str(sum(np.prod(weight.dims) for weight in residual_network().graph.initializer))


def test_weights_go_where_they_are_told(command, tmp_path):
    source = residual_network()
    command("infer", source, "--external-data", "weights.bin")
    assert (tmp_path / "out.onnx").stat().st_size < (tmp_path / "weights.bin").stat().st_size
    command("infer", source, "--external-data", "weights.bin")
    run(command.program, "simplify", tmp_path / "out.onnx", tmp_path / "whole.onnx", "--inline-data")
    assert not list(tmp_path.glob("whole.onnx.*"))
    assert (
        error_of(evaluate((tmp_path / "whole.onnx").read_bytes(), feed_for(source)), evaluate(source, feed_for(source)))
        == 0
    )
    (tmp_path / "notes.txt").write_text("mine")
    for name in ("notes.txt", "in.onnx", "../weights.bin"):
        command("infer", source, "--external-data", name, status=2)
    assert (tmp_path / "notes.txt").read_text() == "mine"
