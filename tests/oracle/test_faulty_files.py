"""A file that onnxruntime forgives is transformed into one that computes the same, or is refused."""

import sys

import numpy as np
import onnx
import onnx.parser
import pytest
from support import ROOT, check, evaluate, run

X = {"x": np.float32([1, -2])}
REPAIRING = [("infer", "--fresh"), ("convert", "--opset", "21"), ("simplify",)]


def parse(nodes, outputs="float[2] y", imports='"": 17', inputs="float[2] x"):
    header = f"<ir_version: 8, opset_import: [{imports}]>"
    return onnx.parser.parse_model(f"{header} g ({inputs}) => ({outputs}) {{ {nodes} }}")


@pytest.fixture
def onnxdet(bin_dir, tmp_path):
    """Runs a verb, and returns its result and all that it printed."""

    def transform(verb, model, status=0):
        source, result = tmp_path / "in.onnx", tmp_path / "out.onnx"
        onnx.save(model, source)
        done = run(bin_dir / "onnxdet", *verb, source, *([] if verb[0] == "check" else [result]), status=status)
        if verb[0] == "canonicalize" and status == 0:
            lines = run(bin_dir / "onnxdet", "fingerprint", source, result).stdout.splitlines()
            assert lines[0].split()[0] == lines[1].split()[0]
        return onnx.load(result) if status == 0 and verb[0] != "check" else None, done.stdout + done.stderr

    return transform


def twice(first, second):
    return parse(f"c = Constant <value_float = {first}> ()  t = Add (x, c)"
                 f"c = Constant <value_float = {second}> ()  y = Mul (t, c)")  # fmt: skip


FAULTY = {
    "added the missing import of com.microsoft 1": parse("t = com.microsoft.Gelu (x)  y = Softmax (t)"),
    "added the missing import of ai.onnx.ml 1": parse("y = ai.onnx.ml.Scaler <offset = [1.0], scale = [2.0]> (x)"),
    "declared type of 'y' from float[3,1] to float[2]": parse("y = Relu (x)", "float[3,1] y"),
    "declared type of 'y' from float[1] to int32[1]": parse("y = Constant <value = int32[1] {7}> ()", "float[1] y"),
    "renamed one of two equal constants 'c'": twice(2.0, 2.0),
    "renamed the second node 'c' to 'c_0'": parse(
        "[c] a = Constant <value_float = 1.0> ()  [c] b = Constant <value_float = 2.0> ()t = Add (x, a)  y = Mul (t, b)"
    ),
}


def test_a_repair_hides_no_contradiction_between_an_output_and_its_constant(onnxdet):
    model = parse("t = Relu (x)", "float[2] y")
    model.graph.initializer.extend([onnx.numpy_helper.from_array(np.ones(3, np.int32), "y")] * 2)
    assert "defined twice" in onnxdet(["infer"], model, status=1)[1]


@pytest.mark.parametrize("note", FAULTY)
def test_a_fault_with_one_repair_is_repaired_aloud(onnxdet, note):
    model = FAULTY[note]
    assert onnxdet(["check"], model, status=None)[1]
    for verb in REPAIRING:
        result, said = onnxdet(verb, model)
        assert note in said
        check(result)
        np.testing.assert_equal(evaluate(result, X), evaluate(model, X))
        assert onnxdet(["check"], result)[1] == ""


@pytest.mark.parametrize("note", FAULTY)
def test_canonicalize_keeps_a_fault_that_the_fingerprint_covers(onnxdet, note):
    result, said = onnxdet(["canonicalize"], FAULTY[note])
    assert ("an error stays" in said) == ("import" in note or "int32" in note)
    np.testing.assert_equal(evaluate(result, X), evaluate(FAULTY[note], X))


def test_only_constants_may_share_a_node_name_in_a_file_that_passes(onnxdet):
    model = parse("[n] t = Relu (x)  [n] u = Neg (t)  [n] y = Abs (u)")
    assert "error: node 'n' (Neg) and 1 more: another node has this name" in onnxdet(["check"], model, status=1)[1]
    result, said = onnxdet(["infer"], model)
    assert "and made 1 more such repair" in said
    assert [node.name for node in result.graph.node] == ["n", "n_0", "n_1"]


def test_an_attribute_that_the_checker_and_the_runtime_pass_over_is_a_warning(onnxdet):
    for opset in [14, 17]:
        model = parse("y = LayerNormalization <epsion = 0.5> (x, x)", imports=f'"": {opset}')
        assert onnxdet(["check"], model)[1].startswith("warning")
        result, _ = onnxdet(("convert", "--opset", "21"), model)
        check(result)
        np.testing.assert_equal(evaluate(result, X), evaluate(model, X))


def test_an_import_is_added_to_a_function_and_to_its_model(onnxdet):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17, "local": 1]> g (float[2] x) => (float[2] y) { y = local.F (x) }
        <domain: "local", opset_import: ["": 17]> F (a) => (b) { b = com.microsoft.Gelu (a) }""")
    result, _ = onnxdet(["infer"], model)
    check(result)
    np.testing.assert_allclose(evaluate(result, X)[0], [0.841345, -0.0455], atol=1e-5)


def test_what_has_no_obvious_repair_is_refused(onnxdet):
    for verb in [("infer", "--fresh"), ("simplify",), ("canonicalize",)]:
        assert "'c' is defined twice" in onnxdet(verb, twice(1.0, 2.0), status=1)[1]
    for verb in [("infer", "--fresh"), ("canonicalize",)]:
        assert "'other'" in onnxdet(verb, parse("y = other.Op (x)"), status=1)[1]


def test_an_output_without_a_type_stays_so_in_the_canonical_form(onnxdet):
    model = parse("y = Relu (x)")
    model.graph.output[0].ClearField("type")
    np.testing.assert_equal(evaluate(onnxdet(["canonicalize"], model)[0], X), evaluate(model, X))


@pytest.mark.parametrize("verb", [*REPAIRING, ("canonicalize",)])
def test_a_loop_counter_that_is_declared_as_a_list_stays_one(onnxdet, verb):
    model = parse(
        """n = Constant <value_int = 3> ()
           y, z = Loop (n, "") <body = b (int64[1] i, bool[1] on) => (bool[1] still, int64[1] j, bool[1] was) {
             still = Identity (on)  j = Add (i, i)  was = Not (on) }>""",
        "int64[3,1] y, bool[3,1] z",
    )
    result, _ = onnxdet(verb, model)
    assert [value.tolist() for value in evaluate(result, X)] == [[[0], [2], [4]], [[False]] * 3]


@pytest.mark.parametrize("verb", [*REPAIRING, ("canonicalize",)])
def test_the_subgraph_of_a_custom_operator_keeps_what_it_needs(onnxdet, verb):
    model = parse(
        """scale = Abs (x)
           y = other.Search (x) <step = s (float[K] v) => (float[K] w) <float[2] bias = {3, 4}, float[2] scale> {
             u = Mul (v, scale)  w = Add (u, bias) }>""",
        imports='"": 17, "other": 1',
    )
    result, _ = onnxdet(verb, model)
    step = result.graph.node[-1].attribute[0].g
    declared = {value.name: value.type.tensor_type.shape.dim[0] for value in [*step.input, *step.value_info]}
    [product] = [node for node in step.node if node.op_type == "Mul"]
    assert [declared[name].dim_param or declared[name].dim_value for name in product.input] == ["K", 2]
    assert [value.name for value in [*step.input, *step.output]] == ["v", "w"]
    assert not result.graph.initializer
    assert len(step.initializer) + sum(node.op_type == "Constant" for node in step.node) == 1


def test_a_conversion_that_would_make_things_worse_is_refused(onnxdet):
    convert = ("convert", "--opset", "21")
    per_channel = parse(
        "y = GroupNormalization <num_groups = 2> (x, s, s)", "float[1,4,2] y", '"": 19', "float[1,4,2] x, float[4] s"
    )
    assert "at opset 21" in onnxdet(convert, per_channel, status=1)[1]
    misfit = parse("y = BatchNormalization (x, s, s, s, s)", "float[1,1,5] y", '"": 8', "float[1,1,5] x, float[5] s")
    assert "must have shape [1]" in onnxdet(convert, misfit, status=1)[1]
    assert "its mask is read" in onnxdet(convert, parse("t, y = Dropout (x)", "bool[2] y", '"": 10'), status=1)[1]
    check(onnxdet(convert, parse("y, mask = Dropout (x)", imports='"": 10'))[0])


def test_the_measuring_script_tells_right_from_refused_and_wrong(bin_dir, tmp_path):
    models = tmp_path / "models"
    models.mkdir()
    onnx.save(parse("y = Neg (x)"), models / "sound.onnx")
    onnx.save(twice(1.0, 2.0), models / "ambiguous.onnx")
    onnx.save(parse("y = Nothing (x)"), models / "unloadable.onnx")

    def row(program, status):
        script = ROOT / "tools/measure_models.py"
        table = run(sys.executable, script, program, models, "--only", "infer", status=status).stdout
        return [int(cell) for cell in table.splitlines()[-1].split() if cell.isdigit()][:4]

    assert row(bin_dir / "onnxdet", 0) == [2, 1, 1, 0]
    onnx.save(parse("y = Abs (x)"), tmp_path / "other.onnx")
    careless = tmp_path / "careless"
    careless.write_text(f'#!/bin/sh\ncp "{tmp_path}/other.onnx" "$4"\n')
    careless.chmod(0o755)
    assert row(careless, 1) == [2, 0, 0, 2]


def test_an_output_without_a_type_cannot_become_the_input_of_a_part(onnxdet):
    model = parse("t = acme.Swirl (x)  y = Neg (t)", outputs="float[2] y, t", imports='"": 17, "acme": 1')
    _, printed = onnxdet(("extract", "--inputs", "t", "--outputs", "y", "--"), model, status=1)
    assert "the type of 't' is neither declared nor inferred" in printed
