"""With no option set, a transform leaves onnxruntime right, with its optimizer on as well as off."""

import itertools
import sys

import numpy as np
import onnx
import pytest
from support import ROOT, check, run

sys.path.append(str(ROOT / "tools/targets"))
import faults
import optimizer_faults
import runtimes
import sweep

TARGET = ["--target", "onnxruntime-1.26"]


@pytest.fixture(scope="module")
def runtime():
    started = runtimes.Runtime()
    yield started
    started.close()


@pytest.fixture
def onnxdet(bin_dir, tmp_path):
    """Runs a verb on a model's text, and gives the process and the model that it wrote."""

    def call(command, opset, text, status=0):
        imports = f'"": {opset}, "com.microsoft": 1' + (', "ai.onnx.ml": 5' if "ai.onnx.ml" in text else "")
        source = onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]> g {text}")
        onnx.save(source, tmp_path / "in.onnx")
        out = [] if command[0] == "check" else [tmp_path / "out.onnx"]
        done = run(bin_dir / "onnxdet", *command, tmp_path / "in.onnx", *out, status=status)
        return done, source, onnx.load(out[0]) if out and status == 0 else None

    return call


def assert_gives(runtime, model, feeds, expected):
    check(model)
    for optimize in (False, True):
        outcome = runtime.attempt(model.SerializeToString(), feeds, optimize)
        assert outcome.failed_at == "", outcome.message
        for actual, right in zip(outcome.outputs, expected, strict=True):
            np.testing.assert_allclose(actual, np.asarray(right, actual.dtype), rtol=2e-3, strict=True)


# Each source is right in the runtime, and the simplest form of it is not.
TRAPS = {
    "a no-op hides a Transpose from a product with a vector": """
        (float[A,3,2] x, float[3] v) => (float[A,2] y) {
        t = Transpose <perm = [0,2,1]> (x) c = Concat <axis = 0> (t) y = MatMul (c, v) }""",
    "a no-op hides a returned Transpose from a Gemm": """
        (float[3,3] x, float[3,3] w) => (float[3,3] y, float[3,3] t) {
        s = Transpose (x) t = Transpose (w) c = Sum (t) y = Gemm (s, c) }""",
    "pads are computed": """
        (float[A,1,3] x) => (float[A,1,?] y) <int64[1] one = {1}, int64[5] none = {0,0,0,0,0}> {
        s = Shape (x) n = Gather (s, one) p = Concat <axis = 0> (none, n) e = Exp (x) m = Neg (e)
        z = Pad (m, p) y = MaxPool <kernel_shape = [2]> (z) }""",
    "an integer reciprocal is broadcast": """
        (int32[A] x) => (int32[A] y) <int32 one = {1}, int32 two = {2}> {
        s = Shape (x) k = Expand (one, s) a = Abs (x) d = Add (a, two) r = Div (k, d)
        m = Mul (d, d) y = Mul (r, m) }""",
    "a no-op hides a Sigmoid of doubles": """
        (double[A] x) => (double[A] y) { s = Sigmoid (x) c = Sum (s) y = Mul (c, x) }""",
    "float16 overflows where float does not": """
        (float16[2] x) => (float16[2] y) <float16 k = {23744}> { m = Mul (k, k) d = Div (m, k) y = Mul (x, d) }""",
    "a Floor reads a rounded float16": """
        (float16[2] x) => (float16[2] y) <float16 a = {15361}, float16 b = {15358}> {
        m = Mul (a, b) f = Floor (m) y = Add (x, f) }""",
    "sizes are -1": """
        (float[-1,2,-1,-1] x) => (float[-1,2,-1] y) <int64[1] first = {0}, int64[2] rest = {2,-1}> {
        s = Shape (x) n = Gather (s, first) t = Concat <axis = 0> (n, rest) r = Reshape (x, t) y = Neg (r) }""",
    "a product of sizes wraps around": """
        (float[A] x) => (int64[1] y) <int64[1] k = {4611686018427387905}, int64[1] five = {5}> {
        s = Shape (x) h = Mul (s, k) y = Mod (h, five) }""",
    "a carried value outgrows its declaration": """
        (float[3] x) => (float[?] y, int64[?,1] sizes) <int64 n = {3}> {
        y, sizes = Loop (n, "", x) <body = step (int64 i, bool go, float[3] all)
            => (bool on, float[?] more, int64[1] size) {
        on = Identity (go) size = Shape (all) more = Concat <axis = 0> (all, all) }> }""",
    "a divisor is a zero with a sign": """
        (float[A] x) => (float[A] y) <float zero = {0}, float one = {1}> {
        a = Abs (x) n = Neg (a) z = Mul (n, zero) p = Add (z, zero) t = Tanh (p) y = Div (one, t) }""",
}


@pytest.mark.parametrize("name", TRAPS)
def test_simplify_keeps_the_numbers(onnxdet, runtime, name):
    _, source, result = onnxdet(["simplify"], 17, TRAPS[name])
    for value in source.graph.input:
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_value < 0:
                dim.dim_param = "A"
    feeds = faults.random_feeds(source)
    expected = runtime.attempt(source.SerializeToString(), feeds, optimize=False).outputs
    if "divisor" in name:  # The runtime's optimizer removes the addition itself.
        assert np.all(expected[0] == np.inf)
        assert runtime.attempt(result.SerializeToString(), feeds, optimize=False).outputs[0].tolist() == [np.inf] * 8
    else:
        assert_gives(runtime, result, feeds, expected)


def test_simplify_for_plain_onnx_adds_no_workaround(onnxdet):
    text = TRAPS["a no-op hides a Sigmoid of doubles"]
    done, _, result = onnxdet(["simplify"], 17, text)
    assert [node.op_type for node in result.graph.node] == ["Sigmoid", "Max", "Mul"] and "QuickGelu" in done.stderr
    assert [node.op_type for node in onnxdet(["simplify", "--target", "onnx"], 17, text)[2].graph.node] == [
        "Sigmoid",
        "Mul",
    ]


def test_simplify_gives_one_result_for_both_orders_of_two_equal_outputs(onnxdet, bin_dir, tmp_path):
    prints = set()
    for body in itertools.permutations(["p = Sin (x)", "q = Sin (x)"]):
        onnxdet(["simplify"], 17, f"(float[2] x) => (float[2] p, float[2] q) {{ {' '.join(body)} }}")
        prints.add(run(bin_dir / "onnxdet", "fingerprint", tmp_path / "out.onnx").stdout)
    assert len(prints) == 1


def test_simplify_does_not_assume_that_a_runtimes_own_window_fits(onnxdet, runtime):
    text = """(uint8[1,H,4,1] x) => (int64[4] y) <float s = {1}, uint8 z = {0}> {
        p = com.microsoft.QLinearAveragePool <kernel_shape = [2,2], strides = [2,2], channels_last = 1> (x, s, z, s, z)
        y = Shape (p) }"""
    _, source, result = onnxdet(["simplify"], 18, text)
    feeds = {"x": np.ones((1, 1, 4, 1), "uint8")}
    assert_gives(runtime, result, feeds, runtime.attempt(source.SerializeToString(), feeds, optimize=False).outputs)


@pytest.mark.parametrize(
    ("opset", "goal", "text"),
    [
        (
            21,
            18,
            """(float[1,2,8] x) => (float[1,2,?] y) {
            y = AveragePool <kernel_shape = [3], strides = [2], pads = [1,1], ceil_mode = 1, count_include_pad = 1>
                (x) }""",
        ),
        (20, 13, "(bool[A,3] x) => (bool[A,1] y) <int64[1] a = {1}> { n = Not (x) y = ReduceMax (n, a) }"),
        (8, 13, "(float[2,2,3,3] x) => (float[2,2,3,3] y) { y = MeanVarianceNormalization <across_channels = 0> (x) }"),
        (12, 13, "(float16[2,2,3,3] x) => (float16[2,2,3,3] y) { y = MeanVarianceNormalization <axes = [0,2,3]> (x) }"),
        (
            16,
            17,
            """(float16[2,2] x) => (float16[2,2] y)
            <float16 two = {16384}, float16 e = {14336}, float16[2] w = {15360,15360}> {
            m = ReduceMean <axes = [-1]> (x) d = Sub (x, m) p = Pow (d, two) v = ReduceMean <axes = [-1]> (p)
            a = Add (v, e) s = Sqrt (a) n = Div (d, s) t = Mul (n, w) y = Add (t, w) }""",
        ),
    ],
)
def test_convert_keeps_the_numbers(onnxdet, runtime, opset, goal, text):
    _, source, result = onnxdet(["convert", "--opset", str(goal)], opset, text)
    feeds = faults.random_feeds(source)
    assert_gives(runtime, result, feeds, runtime.attempt(source.SerializeToString(), feeds).outputs)


def test_a_reduction_of_no_bools_gives_the_neutral_one(onnxdet, runtime):
    text = "(bool[A] x) => (bool[1] y, bool[1] z) { y = ReduceMax (x) z = ReduceMin (x) }"
    result = onnxdet(["convert", "--opset", "18"], 20, text)[2]
    assert_gives(runtime, result, {"x": np.zeros(0, bool)}, [[False], [True]])


CACHE = "float[1,1,4,1] k = {0,0,0,0}, float[1,1,4,1] v = {1,2,6,99}"


@pytest.mark.parametrize(
    ("call", "constants", "right"),
    [
        ("Attention (q, k, v, m)", "bool[2,4] m = {0,0,0,0, 1,1,0,0}", [0, 1.5]),
        ("Attention (q, k, v, m)", "float[2,4] m = {0,0,0,-inf, -inf,-inf,-inf,-inf}", [3, 0]),
        ("Attention <is_causal = 1> (q, k, v, m)", "bool[2,4] m = {0,1,1,1, 0,1,1,1}", [0, 2]),
        ("Attention <is_causal = 1> (q, k, v, , , , n)", "int64[1] n = {3}", [1.5, 3]),
        ("Attention <is_causal = 1> (q, k, v, , , , n)", "int64[1] n = {1}", [0, 1]),
    ],
)
def test_attention_at_an_older_opset_is_as_specified(onnxdet, runtime, call, constants, right):
    text = f"(float[1,1,2,1] q) => (float[1,1,2,1] y) <{CACHE}, {constants}> {{ y = {call} }}"
    result = onnxdet(["convert", "--opset", "21"], 24, text)[2]
    assert_gives(runtime, result, {"q": np.ones((1, 1, 2, 1), "float32")}, [np.reshape(right, (1, 1, 2, 1))])


def test_convert_says_where_the_runtime_was_wrong_about_the_source(onnxdet):
    text = f"""(float[1,1,4,1] q) => (float[1,1,4,1] y) <{CACHE}> {{
        y = Attention <is_causal = 1, softcap = 2.0> (q, k, v) }}"""
    notes = onnxdet(["convert", "--opset", "21"], 23, text)[0].stderr
    assert "'y' may change" in notes and "'softcap' after the mask" in notes
    assert "may change" not in onnxdet(["convert", "--opset", "24"], 23, text)[0].stderr


def test_branches_of_a_fixed_and_a_symbolic_size_need_opset_11(onnxdet):
    text = """(float[A] x, bool c) => (float[?] y) { y = If (c) <
        then_branch = a () => (float[2] p) { p = Constant <value = float[2] {1,2}> () },
        else_branch = b () => (float[A] q) { q = Neg (x) }> }"""
    assert "needs opset 11" in onnxdet(["convert", "--opset", "10"], 11, text, status=1)[0].stderr


@pytest.mark.parametrize(
    ("opset", "text", "words"),
    [
        (21, "(float[A] x) => (int64 y) <float[1] r> { r = Neg (x) e = Exp (r) y = Size (e) }", "declared as float[1]"),
        (5, "(float[2,3] x, float[2] z) => (float[?] y) { y = MatMul (x, z) }", "cannot multiply"),
        (
            17,
            '(float[2,2,3] a, float[2,3] b) => (float[?,?] y) { y = Einsum <equation = "...i,...i->..."> (a, b) }',
            "ellipsis",
        ),
        (
            21,
            """(float[1,1,8] x, float[8,24] w) => (float[1,1,8] y) {
                y = com.microsoft.Attention <num_heads = 2> (x, w) }""",
            "crashes without a bias",
        ),
        (
            21,
            """(float[1,1024] x, uint8[1,1,512] w, float[1,1] s) => (float[1,1] y) {
            y = com.microsoft.MatMulNBits <K = 1024, N = 1, bits = 4, block_size = 1024> (x, w, s) }""",
            "blocks above 256",
        ),
    ],
)
def test_check_for_the_runtime_finds_an_error(onnxdet, opset, text, words):
    assert words in onnxdet(["check", *TARGET], opset, text, status=1)[0].stdout


def test_one_row_of_a_mask_is_enough_for_the_last_query(onnxdet, runtime):
    text = """(float[1,1,T,2] x, float[1,T] m) => (float[1,1,?,2] y)
        <int64[1] a = {-1}, int64[1] b = {9223372036854775807}, int64[1] axis = {2}> {
        q = Slice (x, a, b, axis) y = Attention (q, x, x, m) }"""
    done, source, _ = onnxdet(["check", *TARGET], 23, text)
    assert (
        done.stdout == "" and runtime.attempt(source.SerializeToString(), faults.random_feeds(source)).failed_at == ""
    )


def test_a_typed_call_gives_no_wrong_number_and_check_warns_of_the_literal_node(bin_dir, runtime):
    """These are the known faults that give results, and no error."""
    known = [
        case
        for case in [*faults.current_cases(), *optimizer_faults.current_cases()]
        if not any(runtime.attempt(case.model.SerializeToString(), case.feeds, on).failed_at for on in (True, False))
        and sweep.fault_of(runtime, case.model.SerializeToString(), case)
    ]
    assert len(known) > 35
    verdicts = sweep.ask_library(bin_dir / "oracle_targets", None, [case.model for case in known], ["built"])
    for case, verdict in zip(known, verdicts, strict=True):
        assert verdict.doubts and not verdict.errors, case.name
        check(verdict.made["built"])
        assert sweep.fault_of(runtime, verdict.made["built"], case) == "", case.name


@pytest.mark.parametrize(("bins", "length"), list(itertools.product([3, 5], [None, 4, 7, 12])))
def test_an_inverse_one_sided_transform_is_numpys(bin_dir, runtime, bins, length):
    body = f"y = DFT <inverse = 1, onesided = 1> (x{', n' if length else ''})"
    model = faults.parse(20, f"(float[2,{bins},2] x) => (float[2,?,1] y)", body, f"int64 n = {{{length or 0}}}")
    x = faults.random_feeds(model)["x"]
    (verdict,) = sweep.ask_library(bin_dir / "oracle_targets", None, [model], ["built"])
    actual = runtime.attempt(verdict.made["built"], {"x": x}).outputs[0]
    np.testing.assert_allclose(actual[..., 0], np.fft.irfft(x[..., 0] + 1j * x[..., 1], length), atol=1e-5)
