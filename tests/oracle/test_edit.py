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
        ["--shape", "x=[1,2"],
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
    edited = verb("edit", model, "--rename", "t=mystery", "--dim", "N=2")
    assert edited.graph.node[1].input == ["mystery"]
    assert dims(edited.graph.output[0]) == [2]
    assert "type of 't'" in verb("extract", model, "--inputs", "t", status=1)
    assert "type of 'u'" in verb("edit", model, "--expose", "u", status=1)
    assert names(verb("edit", model, "--expose", "u", "--type", "t=float[N]").graph.output) == ["y", "u"]


def test_a_value_of_unknown_rank_is_an_input_or_output_only_once_it_has_one(verb):
    model = parse("g (float[6] x, int64[K] s) => (float y) { t = Reshape (x, s)  y = ReduceSum <keepdims = 0> (t) }")
    feeds = {"x": np.arange(6, dtype=np.float32), "s": np.array([2, 3])}
    stated = verb("edit", model, "--type", "t=float[?,?]")
    for name, option in [("extract", "--outputs"), ("extract", "--inputs"), ("edit", "--expose")]:
        message = verb(name, model, option, "t", status=1)
        assert "rank of 't'" in message
        assert "--type 't=float[?,?]'" in message
        verb(name, stated, option, "t")
    assert evaluate(verb("edit", model, "--expose", "t", "--type", "t=float[?,?]"), feeds)[1].shape == (2, 3)
    for wrong in ("t=float", "t=real[2]", "t=float[2,,]"):
        assert "--type" in verb("edit", model, "--type", wrong, status=2)


def test_an_output_of_an_unknown_kind_of_type_becomes_no_input(verb):
    model = parse("g (float[2] x) => (float[2] t, float[2] y) { t = com.example.Wrap (x)  y = com.example.Open (t) }")
    model.opset_import.add(domain="com.example", version=1)
    model.graph.output[0].type.opaque_type.name = "box"
    assert "type of 't'" in verb("extract", model, "--inputs", "t", "--outputs", "y", status=1)


def loops():
    """The names of the inner values are free in the main graph."""
    return parse("""
        g (float[2] x) => (float[2] y, float[2] z) <int64 n = {3}, bool yes = {1}> {
          step = Neg (x)
          y = Loop (n, yes, x) <body = b (int64 i, bool go, float[2] total) => (bool on, float[2] next)
                                       <float[2] bias = {5, 7}> {
            on = Identity (go)
            moved = Add (total, step)
            next = If (go) <then_branch = a () => (float[2] deep) { deep = Sum (moved, bias, step) },
                            else_branch = c () => (float[2] flat) { flat = Identity (moved) }>
          }>
          late = Abs (x)
          z = Neg (late)
        }
    """)


@pytest.mark.parametrize("outer", ["x", "step", "late", "y", "n"])
@pytest.mark.parametrize("inner", ["total", "bias", "moved", "deep"])
def test_a_new_name_is_never_captured_by_a_subgraph(verb, outer, inner):
    x = np.array([1, -2], np.float32)
    edited = verb("edit", loops(), "--rename", f"{outer}={inner}")
    assert inner in names([*edited.graph.input, *edited.graph.initializer]) + [n.output[0] for n in edited.graph.node]
    for optimize in (False, True):
        results = evaluate(edited, {edited.graph.input[0].name: x}, optimize=optimize)
        np.testing.assert_array_equal(results, evaluate(loops(), {"x": x}, optimize=False))


@pytest.mark.parametrize("rename", ["total=step", "bias=step", "moved=late", "deep=late"])
def test_an_inner_value_cannot_be_given_an_outer_name(verb, rename):
    assert "hides a value of an outer graph" in verb("edit", loops(), "--rename", rename, status=1)


def test_a_cut_makes_an_input_of_a_name_that_a_subgraph_has_too(verb):
    model = parse("""
        g (float[2] x, bool c) => (float[2] y) {
          u = If (c) <then_branch = a () => (float[2] t) { t = Neg (x) },
                      else_branch = b () => (float[2] e) { e = Abs (x) }>
          t = Relu (u)
          y = Add (t, u)
        }
    """)
    feeds = {"x": np.array([1, -2], np.float32), "c": np.array(True), "t": np.array([10, 20], np.float32)}
    assert evaluate(verb("extract", model, "--inputs", "t,x,c"), feeds)[0].tolist() == [9, 22]


def test_the_subgraph_of_a_custom_operator_keeps_its_declarations_of_outer_values(verb):
    model = parse("""
        g (float[2] x) => (float[2] y) {
          t = Relu (x)
          u = com.example.Mystery (x)
          y = com.example.Search (x) <body = b (float[2] v) => (float[2] w) <float[2] t, float[7] u> {
            w = com.example.Step (v, t, u)
          }>
        }
    """)

    def declared(name, *options):
        body = verb(name, model, *options).graph.node[-1].attribute[0].g
        return {info.name: dims(info) for info in body.value_info}

    assert declared("edit", "--rename", "t=a", "--rename", "u=b") == {"a": [2], "b": [7]}
    assert declared("edit", "--rename", "t=u", "--rename", "u=t") == {"u": [2], "t": [7]}
    assert declared("edit", "--expose", "t") == declared("extract", "--inputs", "t,x") == {"t": [2], "u": [7]}
    assert declared("edit", "--shape", "x=N")["t"] == ["N"]
    assert "hides a value" in verb("edit", model, "--rename", "t=v", status=1)


def with_sizes(shape, nodes, **lists):
    model = parse(f"""
        g (float{shape} x) => (y) {{ {nodes} }}
        <domain: "local", opset_import: ["": 17]> Flat (v, to) => (w) {{ w = Reshape (v, to) }}
    """)
    model.graph.initializer.extend(numpy_helper.from_array(np.array(v, np.int64), k) for k, v in lists.items())
    return onnx.shape_inference.infer_shapes(model, data_prop=True)


RESHAPE = "y = Reshape (x, s)"
COMPUTED = "n = Shape <start = {}, end = {}> (x)  s = Concat <axis = 0> ({})  " + RESHAPE


@pytest.mark.parametrize(
    ("shape", "nodes", "lists", "culprit"),
    [
        ([1, 4], RESHAPE, {"s": [1, -1]}, "Reshape"),
        ([1, 4], RESHAPE, {"s": [2, -1]}, "Reshape"),
        ([2, 3, 4], RESHAPE, {"s": [2, -1]}, "Reshape"),
        ([2, 3, 4], RESHAPE, {"s": [6, -1]}, "Reshape"),
        ([1, 1, 4], RESHAPE, {"s": [1, -1, 4]}, "Reshape"),
        ("[1,S,4]", RESHAPE, {"s": [1, -1, 2, 2]}, "Reshape"),
        ("[1,S,4]", COMPUTED.format(1, 2, "one, n, rest"), {"one": [1], "rest": [-1]}, "Reshape"),
        ([1, 4], "y = local.Flat (x, s)", {"s": [1, -1]}, "Reshape"),
        ([1, 1, 2, 2], "y = Resize (x, , , s)", {"s": [1, 1, 4, 4]}, "Resize"),
        ([1, 4], "y = Slice (x, a, b)", {"a": [0, 0], "b": [1, 2]}, "Slice"),
        ([1, 4], "y = Squeeze (x, a)", {"a": [0]}, "Squeeze"),
        ([1, 4], "c = ConstantOfShape (s)  y = Concat <axis = 1> (c, x)", {"s": [1, 2]}, "Concat"),
        ([2, 4], "c = ConstantOfShape (s)  y = Add (c, x)", {"s": [2, 4]}, "Add"),
    ],
)
def test_a_batch_that_is_built_in_cannot_be_changed(verb, shape, nodes, lists, culprit):
    sizes = str(shape).strip("[]").split(",")
    for batch in ("N", "?", "3"):
        option = "x=" + ",".join([batch, *sizes[1:]])
        assert f"the {culprit} that" in verb("edit", with_sizes(shape, nodes, **lists), "--shape", option, status=1)


@pytest.mark.parametrize(
    ("shape", "nodes", "lists"),
    [
        ([1, 4], RESHAPE, {"s": [-1, 4]}),
        ([1, 4], RESHAPE, {"s": [-1]}),
        ([1, 4], RESHAPE, {"s": [-1, 1, 2, 2]}),
        ([1, 3, 4], RESHAPE, {"s": [0, -1]}),
        ([2, 3, 4], RESHAPE, {"s": [-1, 4]}),
        ([2, 3], RESHAPE, {"s": [-1, 2, 3]}),
        ([1, 4], "t = Flatten <axis = 0> (x)  y = Reshape (t, s)", {"s": [-1, 4]}),
        ([1, 3, 4], COMPUTED.format(0, 1, "n, rest"), {"rest": [-1]}),
        ([1, 4], "y = local.Flat (x, s)", {"s": [-1, 2]}),
        ([1, 4], "y = Slice (x, a, b)", {"a": [0, 0], "b": [1000, 2]}),
        ([1, 4], "c = ConstantOfShape (s)  y = Add (c, x)", {"s": [1, 4]}),
    ],
)
def test_a_batch_that_is_free_gives_the_results_of_its_parts(verb, shape, nodes, lists):
    model = with_sizes(shape, nodes, **lists)
    edited = verb("edit", model, "--shape", "x=N," + ",".join(map(str, shape[1:])))
    parts = RANDOM.normal(size=(3, *shape)).astype(np.float32)
    expected = np.concatenate([evaluate(model, {"x": part})[0] for part in parts])
    for optimize in (False, True):
        np.testing.assert_array_equal(evaluate(edited, {"x": np.concatenate(parts)}, optimize=optimize)[0], expected)


def test_a_length_may_change_unless_it_is_built_in(verb):
    model = with_sizes([1, 3, 4], RESHAPE, s=[1, -1, 2, 2])
    assert dims(verb("edit", model, "--shape", "x=1,S,4").graph.output[0]) == [1, "S", 2, 2]
    model = with_sizes([1, 3, 4], RESHAPE, s=[-1, 3, 4])
    assert "the Reshape that" in verb("edit", model, "--shape", "x=1,S,4", status=1)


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


def test_float16_keeps_a_mask_finite(bin_dir, tmp_path):
    onnx.save(attention(), tmp_path / "in.onnx")
    run(bin_dir / "onnxdet", "float16", tmp_path / "in.onnx", tmp_path / "out.onnx")
    half = onnx.load(tmp_path / "out.onnx")
    check(half)
    assert list(half.graph.input) == list(attention().graph.input)
    assert list(half.graph.output) == list(attention().graph.output)
    assert {tensor.name: tensor.data_type for tensor in half.graph.initializer}["w"] == onnx.TensorProto.FLOAT16
    [result], [expected] = evaluate(half, FEEDS), evaluate(attention(), FEEDS)
    np.testing.assert_allclose(result[0], expected[0], atol=1e-2)
    assert np.isfinite(result[1]).all()
