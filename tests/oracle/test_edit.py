"""Cutting and editing from the command line, and the float16 example, judged by onnx and onnxruntime."""

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import helper, numpy_helper
from support import check, evaluate, run

RANDOM = np.random.default_rng(5)
FEEDS = {"x": RANDOM.normal(size=(2, 3, 4)).astype(np.float32), "keep": np.array([[1, 1, 0], [0, 0, 0]])}


def parse(text, opset=17, ir_version=8):
    imports = f'["": {opset}, "local": 1, "com.example": 1]'
    return onnx.parser.parse_model(f"<ir_version: {ir_version}, opset_import: {imports}>\n{text}")


def attention():
    """Masked attention with a function and a loop. The second row of `keep` masks everything."""
    model = parse("""
        net (float[B,S,4] x, int64[B,S] keep) => (float[B,S,4] y)
        <float one = {1}, float lowest = {-3.4e38}, int64[1] axis = {1}, int64 steps = {2}> {
          q = MatMul (x, w)
          k = Transpose <perm = [0, 2, 1]> (q)
          scores = MatMul (q, k)
          kept = Cast <to = 1> (keep)
          dropped = Sub (one, kept)
          penalty = Mul (dropped, lowest)
          mask = Unsqueeze (penalty, axis)
          masked = Add (scores, mask)
          weights = Softmax (masked)
          mixed = MatMul (weights, x)
          active = local.Gate (mixed)
          y = Loop (steps, , active) <body = body (int64 i, bool go, float[B,S,4] h) => (bool on, float[B,S,4] next) {
            on = Identity (go)
            next = Add (h, q)
          }>
        }
        <domain: "local", opset_import: ["": 17]>
        Gate (v) => (out) { s = Sigmoid (v)  out = Mul (v, s) }
    """)
    weight = np.random.default_rng(1).normal(size=(4, 4)).astype(np.float32) / 16
    model.graph.initializer.append(numpy_helper.from_array(weight, "w"))
    helper.set_model_props(model, {"author": "test"})
    return model


@pytest.fixture
def verb(bin_dir, tmp_path):
    """Runs a verb that writes a model. Returns that model, checked, or else what the verb said."""

    def write(name, model, *options, status=0, checked=True):
        onnx.save(model, tmp_path / "in.onnx")
        result = run(bin_dir / "onnxdet", name, "in.onnx", "out.onnx", *options, status=status, cwd=tmp_path)
        if status != 0:
            return result.stderr
        if checked:
            check(tmp_path / "out.onnx")
        return onnx.load(tmp_path / "out.onnx")

    return write


def names(values):
    return [value.name for value in values]


def dims(value):
    return [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]


@pytest.mark.parametrize("cut", ["q", "scores", "mask", "weights", "active"])
def test_a_head_and_a_tail_compose_to_the_whole(verb, cut):
    head = verb("extract", attention(), "--outputs", cut)
    tail = verb("extract", attention(), "--inputs", f"{cut},x,keep")
    feeds = FEEDS | {cut: evaluate(head, {name: FEEDS[name] for name in names(head.graph.input)})[0]}
    [composed] = evaluate(tail, {name: feeds[name] for name in names(tail.graph.input)})
    np.testing.assert_allclose(composed, evaluate(attention(), FEEDS)[0], rtol=1e-5)
    assert cut not in [output for node in tail.graph.node for output in node.output]
    assert not head.functions or cut == "active"
    assert head.metadata_props[0].key == "author"


def test_a_cut_says_what_it_lacks(verb):
    assert "needs 'x'" in verb("extract", attention(), "--inputs", "active", status=1)
    assert "did you mean 'scores'?" in verb("extract", attention(), "--outputs", "score", status=1)


def test_values_are_exposed_and_renamed(verb):
    edited = verb(
        "edit", attention(), "--expose", "q", "--expose", "mask", "--rename", "x=tokens", "--rename", "q=query"
    )
    assert names(edited.graph.output) == ["y", "query", "mask"]
    y, query, _ = evaluate(edited, {"tokens": FEEDS["x"], "keep": FEEDS["keep"]})
    np.testing.assert_allclose(y, evaluate(attention(), FEEDS)[0], rtol=1e-5)
    np.testing.assert_allclose(query, FEEDS["x"] @ numpy_helper.to_array(attention().graph.initializer[-1]), atol=1e-6)


def test_metadata_is_set(verb):
    edited = verb("edit", attention(), "--metadata", "recipe=lr=0.1")
    assert {entry.key: entry.value for entry in edited.metadata_props}["recipe"] == "lr=0.1"


def test_sizes_are_fixed_and_widened_again_through_a_loop(verb):
    fixed = verb("edit", verb("infer", attention()), "--dim", "B=5", "--dim", "S=7")
    assert dims(fixed.graph.output[0]) == [5, 7, 4]
    assert "dim_param" not in str(fixed)
    widened = verb("edit", fixed, "--shape", "x=N,T,4", "--shape", "keep=N, T")
    assert dims(widened.graph.output[0]) == ["N", "T", 4]
    assert dims(widened.graph.node[-1].attribute[0].g.input[2]) == ["N", "T", 4]
    np.testing.assert_allclose(evaluate(widened, FEEDS)[0], evaluate(attention(), FEEDS)[0], rtol=1e-5)


def test_a_mistake_names_its_option(verb):
    flat = parse("g (float[2,3] x) => (float[6] y) <int64[1] s = {6}> { [flatten] y = Reshape (x, s) }")
    assert "--shape 'x=N,3': after this edit, node 'flatten'" in verb("edit", flat, "--shape", "x=N,3", status=1)
    assert "did you mean 'B'?" in verb("edit", attention(), "--dim", "b=1", status=1)
    for option in (
        ["--dim", "B"],
        ["--dim", "B=-1"],
        ["--dim", "B=2.5"],
        ["--shape", "x=[1,2]"],
        ["--shape", "x=1,,2"],
    ):
        assert option[0] in verb("edit", attention(), *option, status=2)


def test_a_file_of_ir_3_stays_one(verb):
    old = parse(
        "g (float[2] x, float[2] b) => (float[2] y) <float[2] b = {1, 2}> { t = Add (x, b)  y = Mul (t, b) }", 8, 3
    )
    tail = verb("extract", old, "--inputs", "t")
    assert (tail.ir_version, names(tail.graph.input)) == (3, ["t", "b"])
    assert evaluate(tail, {"t": np.ones(2, np.float32)})[0].tolist() == [1, 2]


def test_values_without_types_can_be_edited(verb):
    model = parse("g (float[N] x) => (float[N] y) { t = com.example.Mystery (x)  u = Relu (t)  y = Neg (u) }")
    edited = verb("edit", model, "--expose", "u", "--rename", "t=mystery", "--dim", "N=2", checked=False)
    assert (edited.graph.node[1].input, names(edited.graph.output)) == (["mystery"], ["y", "u"])
    assert dims(edited.graph.output[0]) == [2]
    assert "type of 't'" in verb("extract", model, "--inputs", "t", status=1)


def test_inference_can_start_afresh(verb):
    stale = parse("g (float[N,3] x) => (int64[1] y) <float[2,5] t> { t = Relu (x)  y = Neg (t) }")
    assert "is declared as" in verb("infer", stale, status=1)
    fresh = verb("infer", stale, "--fresh")
    assert dims(fresh.graph.value_info[0]) == dims(fresh.graph.output[0]) == ["N", 3]


def test_gigabytes_of_external_data_are_not_read(bin_dir, tmp_path):
    model = parse("g (float[N,32768] x) => (float[N,24576] y) { t = Relu (x)  y = MatMul (t, w) }")
    weight = model.graph.initializer.add(name="w", data_type=1, dims=[32768, 24576], data_location=1)
    weight.external_data.add(key="location", value="w.bin")
    with (tmp_path / "w.bin").open("wb") as file:
        file.truncate(3 << 30)
    onnx.save(model, tmp_path / "large.onnx")
    assert "805306368 elements in 1 tensor, 3.0 GiB" in run(bin_dir / "onnxdet", "info", tmp_path / "large.onnx").stdout
    run(bin_dir / "onnxdet", "extract", tmp_path / "large.onnx", tmp_path / "head.onnx", "--outputs", "t")
    check(tmp_path / "head.onnx")


def test_info_fits_one_screen(bin_dir, tmp_path):
    model = attention()
    model.graph.name = "net\x1b[2J"
    model.graph.input.extend(helper.make_tensor_value_info(f"cache{i}", 1, [2]) for i in range(60))
    onnx.save(model, tmp_path / "in.onnx")
    text = run(bin_dir / "onnxdet", "info", tmp_path / "in.onnx").stdout
    for words in (
        "x: float[B,S,4]",
        "and 54 more",
        "ai.onnx 17",
        "MatMul 3",
        "local.Gate 1",
        "18 elements in 3 tensors",
    ):
        assert words in text
    assert "\x1b" not in text
    assert len(text.splitlines()) <= 24


def test_the_float16_example_keeps_a_mask_finite(bin_dir, tmp_path):
    onnx.save(attention(), tmp_path / "in.onnx")
    run(bin_dir / "example_float16", tmp_path / "in.onnx", tmp_path / "out.onnx")
    half = onnx.load(tmp_path / "out.onnx")
    check(half)
    assert list(half.graph.input) == list(attention().graph.input)
    assert list(half.graph.output) == list(attention().graph.output)
    assert {tensor.name: tensor.data_type for tensor in half.graph.initializer}["w"] == onnx.TensorProto.FLOAT16
    [result], [expected] = evaluate(half, FEEDS), evaluate(attention(), FEEDS)
    np.testing.assert_allclose(result[0], expected[0], atol=1e-2)
    assert np.isfinite(result[1]).all()
