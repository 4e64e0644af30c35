"""What `onnxdet run` and `diff --run` do with no inputs given: pairs that look alike, and planted changes."""

import json
import sys

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import numpy_helper
from support import ROOT, evaluate, run

HEAD = '<ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 3]>\n'


@pytest.fixture
def onnxdet(bin_dir, tmp_path):
    return lambda *words, **options: run(bin_dir / "onnxdet", *words, cwd=tmp_path, **options)


def save(path, text, **weights):
    """Each weight is given as its shape, and is drawn at random."""
    model = onnx.parser.parse_model(HEAD + text)
    random = np.random.default_rng(0)
    for name, shape in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(random.normal(0, 0.5, shape).astype(np.float32), name))
    onnx.save(model, path)
    return model


@pytest.fixture
def compare(onnxdet, tmp_path):
    """Compares a model with the one in which `old` is `new`, and gives the report."""

    def compare(text, old, new, *options, status=1, **weights):
        assert old in text
        save(tmp_path / "a", text, **weights)
        save(tmp_path / "b", text.replace(old, new), **weights)
        return json.loads(onnxdet("diff", "--run", "--json", "a", "b", *options, status=status).stdout)

    return compare


def blamed(report):
    return [(culprit["value"], *culprit["iterations"]) for culprit in report["culprits"]]


def saved_shapes(onnxdet, tmp_path, *options):
    onnxdet("run", "a", "--save", "data", *options)
    return [tuple(onnx.load_tensor(str(path)).dims) for path in sorted((tmp_path / "data").glob("input_*"))]


UNET = """g (float[N, 2, H, W] image) => (float[N, 2, ?, ?] y) <float[4] twice = {1, 1, 2, 2}> {
  c = Conv<pads = [1, 1, 1, 1]>(image, k1)
  top = Relu(c)
  middle = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(top)
  bottom = Conv<strides = [4, 4]>(middle, k2)
  up = ConvTranspose<strides = [4, 4]>(bottom, k3)
  joined = Sub(up, middle)
  soft = LeakyRelu<alpha = 0.1>(joined)
  large = Resize(soft, , twice)
  both = Concat<axis = 1>(large, top)
  y = Conv(both, k4)
}"""
UNET_WEIGHTS = {"k1": (2, 2, 3, 3), "k2": (2, 2, 4, 4), "k3": (2, 2, 4, 4), "k4": (2, 4, 1, 1)}

DECODER = """g (int64[B, S] ids, int64[B, T] mask, float[B, P, 4] past) => (float[B, S, 4] y)
<int64[1] one = {1}, float far = {-100}, float unit = {1}> {
  x = Gather(table, ids)
  normal = LayerNormalization<epsilon = 0.001>(x, gain)
  keys = Concat<axis = 1>(past, normal)
  turned = Transpose<perm = [0, 2, 1]>(keys)
  query = MatMul(normal, projection)
  scores = MatMul(query, turned)
  kept = Cast<to = 1>(mask)
  hidden = Sub(unit, kept)
  row = Unsqueeze(hidden, one)
  bias = Mul(row, far)
  masked = Add(scores, bias)
  shares = Softmax<axis = -1>(masked)
  y = MatMul(shares, keys)
}"""
DECODER_WEIGHTS = {"table": (30, 4), "gain": (4,), "projection": (4, 4)}

RECURRENT = """g (float[T, 4] x) => (float[4] y, float[T, 4] all) {
  start = Tanh(first)
  y, all = Scan<num_scan_inputs = 1, body = step (float[4] state, float[4] row) => (float[4] next, float[4] shown) {
    mixed = MatMul(state, weight)
    sum = Sub(mixed, row)
    next = Sigmoid(sum)
    shown = Elu<alpha = 0.5>(sum)
  }>(start, x)
}"""

FOREST = """g (float[{rows}, 2] x) => (float[{rows}, 1] y) {{
  z = ai.onnx.ml.Scaler<offset = [50000.0, -3.0], scale = [0.01, 1000.0]>(x)
  y = ai.onnx.ml.TreeEnsembleRegressor<n_targets = 1, nodes_treeids = [0, 0, 0, 0, 0], nodes_nodeids = [0, 1, 2, 3, 4],
    nodes_featureids = [0, 0, 1, 0, 0], nodes_modes = ["BRANCH_LEQ", "LEAF", "BRANCH_LEQ", "LEAF", "LEAF"],
    nodes_values = [0.5, 0.0, 0.25, 0.0, 0.0],
    nodes_truenodeids = [1, 0, 3, 0, 0], nodes_falsenodeids = [2, 0, 4, 0, 0],
    target_treeids = [0, 0, 0], target_nodeids = [1, 3, 4], target_ids = [0, 0, 0], target_weights = [1.0, 2.0, 3.0]>(z)
}}"""


def test_sizes_are_solved_for(onnxdet, tmp_path):
    save(tmp_path / "a", UNET, **UNET_WEIGHTS)
    [(_, _, height, width)] = saved_shapes(onnxdet, tmp_path)
    assert (height % 8, width % 8, height != width) == (0, 0, True)

    for mask in "mask", "keep":
        save(tmp_path / "a", DECODER.replace("(mask)", f"({mask})").replace("] mask", f"] {mask}"), **DECODER_WEIGHTS)
        (batch, new), (_, total), (_, past, _) = saved_shapes(onnxdet, tmp_path, "--dim", "P=7")
        assert (total, past, batch != new) == (new + 7, 7, True)

    save(
        tmp_path / "a",
        "g (float[a, b] x, float[c, d] z, float[e, f] w) => (float[] y) { s = Sum(x, z, w) y = MatMul(s, m) }",
        m=(77, 2),
    )
    assert [shape[1] for shape in saved_shapes(onnxdet, tmp_path)] == [77, 77, 77]


def test_sizes_that_are_not_found_are_asked_for(onnxdet, tmp_path):
    save(tmp_path / "a", "g (float[N] x) => (float[] y) <int64[2] to = {131, 151}> { y = Reshape(x, to) }")
    assert "give the sizes of 'N'" in onnxdet("run", "a", status=1).stderr
    onnxdet("run", "a", "--dim", f"N={131 * 151}")


@pytest.mark.parametrize(
    ("body", "old", "new"),
    [
        ("<float top = {6}> { t = Add(x, x) y = Min(t, top) }", "Min(t, top)", "Identity(t)"),
        ("<float at = {7000.5}> { c = Less(x, at) y = Cast<to = 1>(c) }", "Less", "LessOrEqual"),
        ("<float at = {1e7}> { t = Add(x, x) y = Min(t, at) }", "1e7", "2e7"),
        ("{ i = ArgMax<axis = 2, select_last_index = 0>(x) y = Cast<to = 1>(i) }", "index = 0", "index = 1"),
        ("<float at = {1e6}> { y = Min(x, at) }", "1e6", "2e6"),
        ("<float[4] s = {1, 1, 1, 1}> { y = LayerNormalization<epsilon = 1e-7>(x, s) }", "1e-7", "1e-6"),
        ("<float tiny = {1e-9}> { t = Sin(x) y = Mul(t, tiny) }", "Sin", "Tanh"),
        ("{ n = Shape<start = 0, end = 1>(x) f = Cast<to = 1>(n) y = Mul(x, f) }", "0, end = 1", "1, end = 2"),
        ("<int64[1] k = {300}> { n = Shape<start = 1, end = 2>(x) m = Min(n, k) y = Cast<to = 1>(m) }", "300", "400"),
    ],
)
def test_a_difference_that_plain_inputs_hide_is_found_and_can_be_replayed(compare, onnxdet, body, old, new):
    report = compare("g (float[B, S, 4] x) => (float[] y) " + body, old, new, "--save", "data")
    replayed = json.loads(onnxdet("diff", "--run", "--json", "a", "b", "--inputs", "data", status=1).stdout)
    assert replayed["outputs"] == report["outputs"]


@pytest.mark.parametrize("rows", ["N", "1"])
def test_thresholds_are_met_through_a_scaler(compare, rows):
    assert blamed(compare(FOREST.format(rows=rows), "0.25", "0.26")) == [("y",)]


def test_one_changed_row_of_a_large_table_is_looked_up(onnxdet, tmp_path):
    model = save(tmp_path / "a", "g (int64[1, 4] ids) => (float[] y) { y = Gather(table, ids) }", table=(20000, 1))
    table = numpy_helper.to_array(model.graph.initializer[0]).copy()
    table[12345] += 1
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(table, "table"))
    onnx.save(model, tmp_path / "b")
    assert "[12345,0]" in onnxdet("diff", "--run", "a", "b", status=1).stdout


def test_rounding_that_the_model_magnifies_is_no_difference(compare):
    text = """g (float[N, 8] x) => (float[] y) <float c = {3}, float r = {0.33333334}> {
      t = Div(x, c)  s = Mul(t, t)  y = Sin(s) }"""
    assert "rounding alone" in compare(text, "Div(x, c)", "Mul(x, r)", status=0)["message"]


def test_an_output_that_was_computed_in_float16_is_held_to_that(compare):
    text = """g (int64[N] i) => (float[] y) <float k = {0.7}> {
      f = Cast<to = 1>(i)  m = Mul(f, k)  h = Cast<to = 10>(m)  y = Cast<to = 1>(h) }"""
    compare(text, "0.7", "0.7007", status=0)
    compare(text, "0.7", "0.75")
    compare(text.replace("10", "11"), "0.7", "0.7007")


def test_an_agreement_that_proves_nothing_is_refused(compare):
    nan = "g (float[N] x) => (float[N] y{}) {{ a = Exp(x) n = Neg(a) m = Sub(n, a) z = Div(a, n) y = Log(z) }}"
    assert "all NaN" in compare(nan.format(""), "Log", "Sqrt", status=2)["message"]
    assert "Sqrt" in compare(nan.format(", float[N] m"), "Log", "Sqrt", status=2)["message"]
    compare(nan.format(", float[N] m"), "Sub(n, a)", "Add(n, n)", status=0)

    branch = """g (float[N] x) => (float[N] y) {
      outside = Sin(x)  same = Equal(x, x)  odd = Not(same)  flags = Cast<to = 1>(odd)  any = ReduceMax(flags)
      has_nan = Cast<to = 9>(any)
      y = If(has_nan) <then_branch = t () => (float[N] a) { a = Neg(outside) },
                       else_branch = e () => (float[N] b) { b = Relu(x) }> }"""
    for old, new in ("Neg", "Abs"), ("Sin", "Cos"):
        report = compare(branch, old, new, status=2)
        assert (report["equal"], report["inconclusive"], new in report["message"]) == (False, True, True)
    compare(branch, "Relu(x)", "Max(x, x)", "--range", "x=0:9", status=0)


def test_the_optimizer_is_named_where_it_alone_is_the_cause(compare, onnxdet):
    text = "g (float[N, 4] x) => (int64[2] y) <float[N, 4] r> { r = Abs(x) y = Shape(r) }"
    report = compare(text, "<float[N", "<float[9")
    assert report["due_to_optimizer"]
    assert "changes the results of the second model" in report["message"]
    onnxdet("diff", "--run", "a", "b", "--no-optimize")
    assert "{9, 4}" in onnxdet("run", "b").stdout
    assert "{3, 4}" in onnxdet("run", "b", "--no-optimize").stdout


def test_a_model_that_fails_where_the_other_runs_differs(compare):
    text = "g (float[N, 4] x) => (float[] y) <int64[1] to = {-1}> { y = Reshape(x, to) }"
    assert "only one of the two fails" in compare(text, "-1", "12")["message"]


NESTED = """g (float[2] x) => (float[] y) <int64 n = {4}, int64 late = {2}, float k = {2}> {
  h = Sin(x)
  none = SequenceEmpty()
  last, list = Loop(n, , h, none) <body = outer (int64 i, bool c, float[?] s, seq(float[?]) so_far)
      => (bool d, float[?] longer, seq(float[?]) more) {
    d = Identity(c)
    is_late = GreaterOrEqual(i, late)
    part = If(is_late) <then_branch = t () => (float[?] a) { scaled = Mul(h, k) a = Abs(scaled) },
                        else_branch = e () => (float[?] b) { b = Neg(h) }>
    longer = Concat<axis = 0>(s, part)
    more = SequenceInsert(so_far, longer)
  }>
  y = ConcatFromSequence<axis = 0>(list)
}"""


def test_the_node_and_the_iteration_are_named(compare):
    assert blamed(compare(NESTED, "Mul(h, k)", "Div(h, k)")) == [("scaled", 2)]
    assert blamed(compare(NESTED, "Neg", "Exp")) == [("b", 0)]
    assert blamed(compare(NESTED, "Sin", "Cos")) == [("h",)]
    assert blamed(compare(NESTED, "n = {4}", "n = {5}")) == [("list",)]
    weights = {"first": (4,), "weight": (4, 4)}
    assert blamed(compare(RECURRENT, "Sub", "Add", **weights)) == [("sum", 0)]
    assert blamed(compare(RECURRENT, "<num", "<scan_input_directions = [1], num", **weights))[0][1:] == ()


def test_a_value_in_a_body_is_shown_for_each_iteration(onnxdet, tmp_path):
    save(tmp_path / "a", NESTED)
    lines = onnxdet("run", "a", "--value", "longer", "--value", "scaled").stdout.splitlines()
    assert [line.split(" {")[0] for line in lines[1:]] == [
        "longer: a sequence of 4",
        *(f"  [{i}]: float[{4 + 2 * i}]" for i in range(4)),
        "scaled: a sequence of 2",
        *(f"  [{i}]: float[2]" for i in range(2)),
    ]


def test_layers_are_listed_by_their_error(compare, onnxdet, tmp_path):
    text = "g (float[5, 8] x) => (float[] y) { h = MatMul(x, w) r = Tanh(h) y = MatMul(r, w) }"
    coarse = "q = QuantizeLinear(h, step) d = DequantizeLinear(q, step) r = Tanh(d)"
    text = text.replace("{", "<float step = {0.1}> {", 1)
    rows = compare(text, "r = Tanh(h)", coarse, "--layers", "--save", "data", w=(8, 8))["layers"]
    assert [row["value"] for row in rows][-1] == "h"
    assert [row["relative_error"] for row in rows] == sorted((row["relative_error"] for row in rows), reverse=True)
    x = numpy_helper.to_array(onnx.load_tensor(str(tmp_path / "data/input_0.pb")))
    a, b = (evaluate(tmp_path / name, {"x": x}, optimize=False)[0].ravel() for name in "ab")
    [last] = [row for row in rows if row["value"] == "y"]
    assert last["relative_error"] == pytest.approx(np.linalg.norm(a - b) / np.linalg.norm(a), rel=1e-4)
    assert last["cosine"] == pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b), rel=1e-4)
    assert "'r' (Tanh)" in onnxdet("diff", "--run", "--layers", "a", "b", status=1).stdout


def test_planted_changes_are_found_at_their_nodes(bin_dir, tmp_path):
    random = np.random.default_rng(1)

    def floats(*shape):
        return random.normal(size=shape).astype(np.float32)

    rows = floats(50, 2) * np.float32([100, 0.001]) + np.float32([50000, -3])
    tokens = [random.integers(0, 30, (2, 6)), np.ones((2, 9), np.int64), floats(2, 3, 4)]
    for name, text, weights, inputs in [
        ("unet", UNET, UNET_WEIGHTS, [floats(1, 2, 16, 24)]),
        ("decoder", DECODER, DECODER_WEIGHTS, tokens),
        ("recurrent", RECURRENT, {"first": (4,), "weight": (4, 4)}, [floats(6, 4)]),
        ("forest", FOREST.format(rows="N"), {}, [rows]),
    ]:
        data = tmp_path / name / "test_data_set_0"
        data.mkdir(parents=True)
        save(data.parent / "model.onnx", text, **weights)
        for i, array in enumerate(inputs):
            onnx.save_tensor(numpy_helper.from_array(array), str(data / f"input_{i}.pb"))
    tool = ROOT / "tools/measure_comparison.py"
    printed = run(sys.executable, tool, bin_dir / "onnxdet", tmp_path, "--changes", "3", "--opsets", "17").stdout
    assert int(printed.split()[-1]) >= 25, printed
