"""`onnxdet infer` and `onnxdet check` on control flow and on faulty files."""

import numpy as np
import onnx
import pytest
from support import check, evaluate, run


@pytest.fixture
def onnxdet(bin_dir, tmp_path):
    def call(verb, graph, status=0, opset=18):
        onnx.save(
            onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}, "local": 1]> {graph}'),
            tmp_path / "in.onnx",
        )
        files = [tmp_path / "in.onnx"] + [tmp_path / "out.onnx"] * (verb == "infer")
        result = run(bin_dir / "onnxdet", verb, *files, status=status)
        return onnx.load(files[1]) if verb == "infer" else result.stdout + result.stderr

    return call


def dims(info):
    return [d.dim_param or (d.dim_value if d.HasField("dim_value") else None) for d in info.type.tensor_type.shape.dim]


def test_a_growing_value_loses_its_first_size(onnxdet):
    model = onnxdet(
        "infer",
        """g (float[1,2] x, int64 n) => (y, sizes) {
          y, sizes = Loop(n, "", x) <body = b (int64 i, bool c, float[1,2] v) => (bool d, w, s) {
            d = Identity(c) w = Concat<axis = 0>(v, x) s = Shape(v) }> }""",
    )
    check(model)
    assert [dims(output) for output in model.graph.output] == [[None, 2], [None, 2]]
    sizes = evaluate(model, {"x": np.ones((1, 2), np.float32), "n": np.array(3)})[1]
    assert sizes[:, 0].tolist() == [1, 2, 3]


def test_branches_agree_only_on_what_both_have(onnxdet):
    graph = """g (float[2,5] a, float[3,5] b, bool c) => (y) {
      y = If(c) <then_branch = t () => (p) { p = Neg(a) }, else_branch = e () => (q) { q = Neg(b) }> }"""
    assert dims(onnxdet("infer", graph).graph.output[0]) == [None, 5]


def test_a_branch_that_cannot_run_need_not_fit(onnxdet):
    graph = """g (float[2,5] a) => (y) <bool no = {0}, int64[1] axes = {0}> {
      y = If(no) <then_branch = t () => (p) { p = Squeeze(a, axes) }, else_branch = e () => (q) { q = Neg(a) }> }"""
    assert dims(onnxdet("infer", graph).graph.output[0]) == [2, 5]


def test_infer_sorts_the_nodes(onnxdet):
    model = onnxdet("infer", "g (float[N] x) => (y) { y = Neg(t) t = Concat<axis = 0>(x, x) }")
    check(model)
    assert dims(model.graph.output[0]) == ["2*N"]


def test_a_body_in_a_function_is_held_to_its_element_types(onnxdet, tmp_path):
    graph = """g (float[N] x, int64 n) => (float[N] y) { y = local.F(x, n) }
      <domain: "local", opset_import: ["": 18]> F (a, n) => (b) {
        b = Loop(n, , a) <body = step (int64 i, bool go, double[N] v) => (more, w) {
          more = Identity(go) w = Neg(v) }> }"""
    assert "double[N]" in onnxdet("check", graph, 1)
    with pytest.raises(onnx.shape_inference.InferenceError):
        check(tmp_path / "in.onnx")
    onnxdet("check", graph.replace("double", "float"))


def test_every_fault_is_listed(onnxdet):
    graph = """g (float[N,3] x) => (float[N] y, float[1,3] index) {
      [twin] y = Relu(x) [twin] index = ArgMax(x) z = Add(x, missing) z = Softmax<axis = 2>(x) }"""
    said = onnxdet("check", graph, status=1)
    for fault in ("float[N], but is float[N,3]", "but is int64[1,3]", "'missing'", "another node", "twice", "[-2, 1]"):
        assert fault in said


def branching(then, known=None, result="float[?,?]"):
    """An If whose condition is false at run time, unless it is `known`."""
    condition = "k = ReduceSum<keepdims = 0>(x) c = IsNaN(k)" if known is None else ""
    constant = "" if known is None else f"<bool c = {{{known}}}>"
    return f"""g (float[2,3] x) => ({result} y) {constant} {{ {condition}
      y = If(c) <then_branch = t {then}, else_branch = e () => (q) {{ q = Neg(x) }}> }}"""


@pytest.mark.parametrize(
    ("graph", "opset", "words"),
    [
        (branching("() => (p) { s = Shape(x) d = Add(s, s) p = Reshape(x, d) }"), 18, "cannot reshape"),
        (branching("() => (p) { p = Transpose(x) }", 0, "float[3,2]"), 18, "float[3,2], but is float[2,3]"),
    ],
)
def test_what_the_checker_and_the_runtime_accept_is_a_warning(onnxdet, tmp_path, graph, opset, words):
    assert words in onnxdet("check", graph, 0, opset)
    check(tmp_path / "in.onnx")
    evaluate(tmp_path / "in.onnx", {"x": np.ones((2, 3), np.float32)})


def test_an_operator_that_only_the_runtime_still_has_is_no_fault(onnxdet, tmp_path):
    graph = "g (float[2,3] x) => (float[2,3] y) { y = ScaledTanh<alpha = 1.0, beta = 1.0>(x) }"
    assert onnxdet("check", graph, 0, 9) == ""
    check(tmp_path / "in.onnx")
    evaluate(tmp_path / "in.onnx", {"x": np.ones((2, 3), np.float32)})


@pytest.mark.parametrize("placeholder", ["?", "*", "-1", "None", ""])
def test_a_placeholder_is_no_symbol(bin_dir, tmp_path, placeholder):
    header = '<ir_version: 8, opset_import: ["": 18]>'
    model = onnx.parser.parse_model(header + "g (float[A,B] x) => (y) { y = Flatten<axis = 0>(x) }")
    for dim in model.graph.input[0].type.tensor_type.shape.dim:
        dim.dim_param = placeholder
    onnx.save(model, tmp_path / "in.onnx")
    run(bin_dir / "onnxdet", "infer", tmp_path / "in.onnx", tmp_path / "out.onnx")
    typed = onnx.load(tmp_path / "out.onnx")
    assert dims(typed.graph.output[0]) == [1, None]
    assert typed.graph.input == model.graph.input


@pytest.mark.parametrize(
    ("graph", "opset", "status", "words"),
    [
        ("g (float[N] x) => (float[1] y) { y = Relu(x) }", 18, 0, "warning: the Relu that produces 'y'"),
        ("g (float[N] x) => (float[N] y) { y = Relu(x) }", 6, 0, "below opset 7 are not inferred"),
        ("g (float[N] x) => (float[N] y) { t = Add(x, y) y = Relu(t) }", 18, 1, "cycle"),
        ("g (float[N] x) => (float[N] y) { y = other.Op(x) }", 18, 1, "'other' is not imported"),
        ("g (float[N] x) => (float[N] y) { y = Elu<alpha = 1.0, alpha = 2.0>(x) }", 18, 1, "'alpha' is given twice"),
        ("g (float[N,1] x) => (y) { y = Squeeze(x) }", 18, 0, "output 'y': its rank is neither declared nor inferred"),
        (branching("() => (float[2,3] x) {}"), 18, 1, "only through an Identity"),
        (branching("() => (p) { p = other.Op(x) }", known=0), 18, 1, "'other' is not imported"),
        (branching("() => (p) { p = Not(x) }", known=0), 18, 1, "must be bool"),
        (branching("() => (p) { s = Shape(x) d = Add(s, s) p = Reshape(x, d) }", known=1), 18, 1, "cannot reshape"),
    ],
)
def test_findings(onnxdet, graph, opset, status, words):
    assert words in onnxdet("check", graph, status, opset)


@pytest.mark.parametrize(
    ("other", "declared", "inferred", "warns"),
    [
        ("1", "T", "T+1", True),
        ("0", "T+1", "T", True),
        ("1", "T+1", "T+1", False),
        ("T", "T", "2*T", True),
        ("P", "T", "P+T", True),
        ("1", "M", "T+1", False),
        ("0", "M", "T", False),
    ],
)
def test_a_declared_symbol_that_is_provably_false(onnxdet, other, declared, inferred, warns):
    graph = f'g (float[T] x, float[{other}] z) => (float["{declared}"] y) {{ y = Concat<axis = 0>(x, z) }}'
    assert (f"is declared as float[{declared}], but is float[{inferred}]" in onnxdet("check", graph)) == warns
    assert dims(onnxdet("infer", graph).graph.output[0]) == [inferred]
