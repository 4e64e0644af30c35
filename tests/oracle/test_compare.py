"""`fingerprint`, `diff` and `canonicalize`."""

import copy
import json
import os
import pty
import random
import subprocess
import sys
from pathlib import Path

import fingerprint_definition as definition
import numpy as np
import onnx
import pytest
from model_edits import EDITS, NESTED, edited, more_models, nested, random_graph, scrambled
from onnx import helper, numpy_helper
from support import check, evaluate, run

BACKEND = Path(onnx.__file__).parent / "backend/test/data"
SOURCES = ["nested", *range(6), *more_models()]
ROUNDS = int(os.environ.get("ONNXDET_EDIT_ROUNDS", "2"))
BACKEND_STRIDE = int(os.environ.get("ONNXDET_BACKEND_STRIDE", "19"))
sys.setrecursionlimit(20_000)


class Tool:
    def __init__(self, bin_dir, folder):
        self.program, self.folder, self.count = bin_dir / "onnxdet", folder, 0

    def path(self, model):
        if isinstance(model, Path):
            return model
        self.count += 1
        path = self.folder / f"{self.count}.onnx"
        path.write_bytes(model.SerializeToString())
        return path

    def fingerprints(self, *models):
        lines = run(self.program, "fingerprint", *map(self.path, models)).stdout.splitlines()
        return [line.split()[0] for line in lines]

    def diff(self, a, b, *options):
        result = run(self.program, "diff", "--json", *options, self.path(a), self.path(b), status=None)
        report = json.loads(result.stdout or pytest.fail(result.stderr))
        assert result.returncode == (0 if report["equal"] else 1)
        return report["differences"]

    def messages(self, a, b, *options):
        return [difference["message"] for difference in self.diff(a, b, *options)]

    def canonical(self, model):
        run(self.program, "canonicalize", self.path(model), self.folder / "canonical.onnx")
        return (self.folder / "canonical.onnx").read_bytes()


@pytest.fixture
def tool(bin_dir, tmp_path):
    return Tool(bin_dir, tmp_path)


def model_of(source):
    if isinstance(source, Path):
        return onnx.load(source)
    return nested() if source == "nested" else random_graph(random.Random(source))


def input_sets(source, model):
    if source == "nested":
        return [{"x": np.float32([[1, -2, 3], [0.5, 9, -1]]), "flag": np.array(flag)} for flag in (False, True)]
    if not isinstance(source, Path):
        return [{"x": np.float32([1, -2]), "z": np.float32([-0.5, 3])}]
    names = [value.name for value in model.graph.input if value.name not in definition.weights_of(model.graph)]
    return [
        {name: numpy_helper.to_array(onnx.load_tensor(folder / f"input_{i}.pb")) for i, name in enumerate(names)}
        for folder in sorted(source.parent.glob("test_data_set_*"))
    ]


def small(body, signature="(float[2] x) => (float[2] y)", ir=10):
    return onnx.parser.parse_model(f'<ir_version: {ir}, opset_import: ["": 21]> g {signature} {body}')


def replaced(old, new):
    assert old in NESTED
    return onnx.parser.parse_model(NESTED.replace(old, new))


def test_the_documented_definition_gives_the_same_hashes(tool):
    paths = [*sorted(BACKEND.rglob("*.onnx"))[::3], *more_models(), tool.path(nested())]
    assert tool.fingerprints(*paths) == [definition.fingerprint(onnx.load(path)) for path in paths]


def test_fingerprints_never_change(tool):
    assert tool.fingerprints(small("{ y = Relu(x) }"), nested()) == [
        "13611d949e4aada5a07b02c736d58702",
        "71c57f9af888c353dc8a2338e0b12072",
    ]


@pytest.mark.parametrize("source", SOURCES, ids=str)
def test_names_order_and_storage_do_not_count(tool, source):
    model, rng = model_of(source), random.Random(1)
    others = [scrambled(model, rng) for _ in range(2)]
    assert len(set(tool.fingerprints(model, *others))) == 1
    canonical = tool.canonical(model)
    for other in others:
        assert tool.diff(model, other) == []
        assert tool.canonical(other) == canonical
    result = onnx.load_from_string(canonical)
    assert tool.canonical(result) == canonical
    assert definition.fingerprint(result) == definition.fingerprint(model)
    check(canonical)
    for inputs in input_sets(source, model):
        np.testing.assert_equal(evaluate(canonical, inputs, optimize=False), evaluate(model, inputs, optimize=False))


def test_canonical_backend_models_are_valid_and_compute_the_same(tool):
    compared = 0
    for path in sorted(BACKEND.rglob("model.onnx"))[::BACKEND_STRIDE]:
        model, canonical = onnx.load(path), tool.canonical(path)
        assert definition.fingerprint(onnx.load_from_string(canonical)) == definition.fingerprint(model), path
        try:
            check(model)
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
            continue
        check(canonical)
        if any(not value.type.HasField("tensor_type") for value in model.graph.input) or "training" in str(path):
            continue
        (inputs,) = input_sets(path, model)[:1]
        try:
            expected = evaluate(model, inputs, optimize=False)
        except Exception:  # onnxruntime lacks some operators and types, and its errors have no base class.
            continue
        if not any(node.op_type.startswith(("Random", "Bernoulli")) for node in model.graph.node):
            np.testing.assert_equal(evaluate(canonical, inputs, optimize=False), expected, err_msg=str(path))
            compared += 1
    assert compared > 1000 / BACKEND_STRIDE


@pytest.mark.parametrize("source", SOURCES, ids=str)
def test_a_single_edit_is_located(tool, source):
    model, rng = model_of(source), random.Random(2)
    path = tool.path(model)
    cases = [case for edit in EDITS * ROUNDS if (case := edited(model, edit, rng))]
    assert len(cases) >= 3 * ROUNDS
    original, *others = tool.fingerprints(path, *(other for other, _ in cases))
    assert original not in others
    for other, (kind, node) in cases:
        found = tool.diff(path, other)
        assert [difference["kind"] for difference in found] == [kind], found
        # Next to an equal node, a rewiring can be told as that of either.
        assert node in (None, found[0]["node"]) or (kind == "rewired" and isinstance(source, int)), found
        if kind == "node_added":
            assert [difference["kind"] for difference in tool.diff(other, path)] == ["node_removed"]


CONVERT = """
import sys
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType
from sklearn.datasets import load_iris
from sklearn.ensemble import ExtraTreesClassifier
x, y = load_iris(return_X_y=True)
forest = ExtraTreesClassifier(5, random_state=0).fit(x, y)
model = convert_sklearn(forest, initial_types=[("x", FloatTensorType([None, 4]))])
open(sys.argv[1], "wb").write(model.SerializeToString())
"""


def test_a_forest_converted_in_several_processes(tool):
    paths = [tool.folder / f"forest{seed}.onnx" for seed in range(3)]
    for seed, path in enumerate(paths):
        run(sys.executable, "-c", CONVERT, path, env=os.environ | {"PYTHONHASHSEED": str(seed)})
    assert len({path.read_bytes() for path in paths}) == 3
    assert len(set(tool.fingerprints(*paths))) == 1
    (canonical,) = {tool.canonical(path) for path in paths}
    check(canonical)
    inputs = {"x": np.float32([[5, 3, 1.5, 0.2], [6, 3, 5, 1.7]])}
    np.testing.assert_equal(evaluate(canonical, inputs), evaluate(paths[0], inputs))

    changed = onnx.load(paths[1])
    thresholds = next(a for node in changed.graph.node for a in node.attribute if a.name == "nodes_values").floats
    old, thresholds[0] = thresholds[0], 9.5
    (found,) = tool.diff(paths[0], changed)
    assert (found["kind"], found["subject"], found["differing_elements"]) == ("attribute", "nodes_values", 1)
    assert found["message"].endswith(f"[0] {np.float32(old)!s} -> 9.5 (tree 0, node 0)")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "{0.5, -1.5, 2.5}",
            "{0.5, -1.0, 4.5}",
            "weight 'w' of Mul 'scaled': 2 of 3 elements differ, by at most 2: [1] -1.5 -> -1.0, [2] 2.5 -> 4.5",
        ),
        ("int64 trips = {2}", "int32 trips = {2}", "weight 'trips' of Loop 'y': int64[] -> int32[]"),
        ("<axis = 0> ", "", "attribute 'axis' of Softmax 'late': 0 -> not set"),
        ("alpha = 0.5", "alpha = 0.75", "in then_branch of If 'chosen': attribute 'alpha' of Elu 'a': 0.5 -> 0.75"),
        ("value_float = 0.5", "value_float = 2.0", "in body of Loop 'y': weight 'half' of Mul 'u': 0.5 -> 2.0"),
        ("float = 1.5", "float = 2.5", "in function local.Inner: attribute 'gain' of the function: 1.5 -> 2.5"),
        ("q = Sub(e, p)", "q = Sub(e, r)", "in function local.Block: rewired Sub 'q': input 1 'p' -> 'r'"),
        ("s = Tanh(u)", "v = Tanh(u)  s = Neg(v)", "in body of Loop 'y': added Neg 's': ('v') -> ('s')"),
        ('"": 21', '"": 22', "opset of 'ai.onnx': 21 -> 22"),
        ("(float[N,3] x,", "(float[2,3] x,", "input 'x': float[N,3] -> float[2,3]"),
        (
            "float[N,3] x, bool flag",
            "bool flag, float[N,3] x",
            "input order: 'x', 'flag', 'bias' -> 'flag', 'x', 'bias'",
        ),
        ("bool flag,", "bool flag, int8 more,", "input 'more' added: int8[]"),
        ("flag", "switch", "input 'switch' renamed: 'flag' -> 'switch'"),
        (" = {1, 2, 3}", "", "input 'bias' lost its default"),
        (" float[2,N,3] steps,", "", "output 'steps' removed: float[...]"),
        ("(float[N,3] y,", "(double[N,3] y,", "output 'y': float[...] -> double[...]"),
    ],
)
def test_what_is_said_of_each_change(tool, old, new, message):
    assert tool.messages(nested(), replaced(old, new)) == [message]


def test_sharing_counts_for_nodes_but_not_for_weights(tool):
    once, twice = small("{ a = Relu(x)  y = Add(a, a) }"), small("{ a = Relu(x)  b = Relu(x)  y = Add(a, b) }")
    assert len(set(tool.fingerprints(once, twice))) == 2
    assert "node_added" in [difference["kind"] for difference in tool.diff(once, twice)]
    same = [
        small("<float[2] w = {1, 2}> { y = Sum(x, w, w) }"),
        small("<float[2] w = {1, 2}, float[2] v = {1, 2}> { y = Sum(x, w, v) }"),
        small("{ w = Constant <value_floats = [1.0, 2.0]> ()  y = Sum(x, w, w) }"),
        small("{ y = Sum(x, w, w) }", "(float[2] w = {1, 2}, float[2] x) => (float[?] y)", ir=3),
    ]
    external = copy.deepcopy(same[0])
    external.graph.initializer[0].CopyFrom(numpy_helper.from_array(np.float32([1, 2]), "w"))
    onnx.save(external, tool.folder / "external.onnx", save_as_external_data=True, size_threshold=0)
    assert len(set(tool.fingerprints(*same, tool.folder / "external.onnx"))) == 1
    assert len({tool.canonical(model) for model in [*same, tool.folder / "external.onnx"]}) == 1


def test_a_swap_of_repeated_subexpressions_is_one_rewiring(tool):
    body = """{{ s = Sin(x)  c = Cos(x)  s1 = Neg(s)  c1 = Neg(c)  s2 = Neg(s)  c2 = Neg(c)
        p = Sub({swapped})  q = Div(s2, c2)  y = Add(p, q) }}"""
    other = scrambled(small(body.format(swapped="c1, s1")), random.Random(4))
    (found,) = tool.diff(small(body.format(swapped="s1, c1")), other)
    assert found["message"].startswith("rewired Sub")


def test_sparse_weights_count_by_position(tool):
    def sparse(indices):
        model = small("{ y = Add(x, w) }", "(float[2,2] x) => (float[2,2] y)")
        parts = numpy_helper.from_array(np.float32([5, 6]), "w"), numpy_helper.from_array(np.int64(indices))
        model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [2, 2]))
        return model

    positions, coordinates = sparse([1, 2]), sparse([[0, 1], [1, 0]])
    assert tool.fingerprints(positions, coordinates) == [definition.fingerprint(coordinates)] * 2
    assert tool.canonical(positions) == tool.canonical(coordinates)
    assert "indices: 1 of 2 elements" in tool.messages(coordinates, sparse([1, 3]))[0]


def test_tolerance(tool):
    close = onnx.parser.parse_model(
        NESTED.replace("-1.5, 2.5", "-1.5001, 2.5").replace("alpha = 0.5", "alpha = 0.5001")
    )
    assert len(tool.diff(nested(), close, "--tolerance", "1e-5")) == 2
    assert tool.diff(nested(), close, "--tolerance", "1e-3") == []
    assert len(tool.diff(nested(), close, "--relative-tolerance", "1e-4")) == 1
    assert len(tool.diff(nested(), replaced("trips = {2}", "trips = {3}"), "--tolerance", "5")) == 1
    zero, negative, nan = (small(f"<float w = {{{value}}}> {{ y = Add(x, w) }}") for value in ("0.0", "-0.0", "nan"))
    assert [len(tool.diff(zero, negative, *options)) for options in ([], ["--tolerance", "1e-9"])] == [1, 0]
    assert len(tool.diff(zero, nan, "--tolerance", "1e30")) == 1
    run(tool.program, "diff", "--tolerance=-1", tool.path(zero), tool.path(zero), status=2)


def test_strict_mode_and_what_canonicalize_drops(tool):
    other = replaced("scaled", "product")
    other.doc_string, other.producer_name = "about", "exporter"
    other.metadata_props.add(key="day", value="1")
    other.graph.node.append(helper.make_node("Neg", ["x"], ["dead"]))
    assert tool.diff(nested(), other) == tool.diff(other, other, "--strict") == []
    assert tool.messages(nested(), other, "--strict") == [
        "renamed value: 'scaled' -> 'product'",
        "producer_name of the model: '' -> 'exporter'",
        "doc_string of the model: '' -> 'about'",
        "metadata 'day' of the model: not set -> '1'",
    ]
    said = run(tool.program, "canonicalize", tool.path(other), tool.folder / "out.onnx").stdout.splitlines()
    assert said == [
        f"dropped {loss}" for loss in ("the producer 'exporter' ''", "1 metadata entry", "1 doc string", "1 dead node")
    ]


def test_an_output_of_unknown_rank_stays_valid(tool):
    model = small("{ y = Squeeze(x) }", "(float[N,3] x) => (float[5,3] y)")
    assert (
        "declared rank of 'y'" in run(tool.program, "canonicalize", tool.path(model), tool.folder / "out.onnx").stdout
    )
    check(tool.folder / "out.onnx")


LOOP = """Loop(n, {cond}, {start}) <body = a (int64 i, {go} k, float[2] h) => ({go} o, float[2] p)
    {{ o = Identity(k)  p = {op}(h) }}>"""
GELU = "com.microsoft.Gelu"


@pytest.mark.parametrize(
    "nodes",
    [
        f"y = If(c) <then_branch = a () => (float[2] p) {{ p = {GELU}(x) }},"
        "else_branch = b () => (float[2] q) <float[2] q = {1, 2}> {}>",
        f"t = {GELU}(x)  y = " + LOOP.format(cond="c", start="t", go="bool", op="Neg"),
        "y = " + LOOP.format(cond="", start="x", go="bool", op=GELU),
        "one = Constant <value = bool[1] {1}> ()  y = " + LOOP.format(cond="one", start="x", go="bool[1]", op="Neg"),
    ],
)
@pytest.mark.parametrize("in_function", [False, True])
def test_subgraphs_that_inference_cannot_type_stay_valid(tool, nodes, in_function):
    imports = 'opset_import: ["": 21, "com.microsoft": 1, "local": 1]'
    body = f"{{ n = Constant <value_int = 2> ()  {nodes} }}"
    if in_function:
        body = f'{{ y = local.F(x, c) }} <domain: "local", {imports}> F (x, c) => (y) {body}'
    model = onnx.parser.parse_model(f"<ir_version: 10, {imports}> g (float[2] x, bool c) => (float[2] y) {body}")
    canonical = tool.canonical(model)
    assert tool.canonical(scrambled(model, random.Random(3))) == canonical
    check(canonical)
    inputs = {"x": np.float32([1, -2]), "c": np.array(True)}
    np.testing.assert_equal(evaluate(canonical, inputs), evaluate(model, inputs))


def test_models_whose_meaning_would_be_lost_are_refused(tool):
    gradient = small('{ t = Relu(x)  y = ai.onnx.preview.training.Gradient <xs = ["x"], y = "t"> (x) }')
    assert "Gradient names 't'" in run(tool.program, "fingerprint", tool.path(gradient), status=2).stderr


@pytest.mark.parametrize(("body", "cause"), [("{ a = Neg(y)  y = Neg(a) }", "cycle"), ("{ y = Neg(lost) }", "'lost'")])
def test_a_broken_model_is_named(tool, body, cause):
    good, bad = tool.path(nested()), tool.path(small(body))
    result = run(tool.program, "fingerprint", bad, good, status=2)
    assert result.stdout == f"{definition.fingerprint(nested())}  {good}\n"
    for errors in (result.stderr, run(tool.program, "diff", good, bad, status=2).stderr):
        assert cause in errors
        assert bad.name in errors
    assert cause in run(tool.program, "canonicalize", bad, good, status=1).stderr
    assert onnx.load(good) == nested()
    for verb in ("print", "draw"):
        assert "Neg" in run(tool.program, verb, bad).stdout


def test_an_attribute_is_given_twice_even_if_one_says_nothing(tool):
    model = small("{ y = Elu<alpha = 0.5>(x) }")
    plain = tool.fingerprints(model)
    model.graph.node[0].attribute.add(name="other")
    assert tool.fingerprints(model) == plain
    model.graph.node[0].attribute.add(name="alpha")
    assert "'alpha' is given twice" in run(tool.program, "fingerprint", tool.path(model), status=2).stderr


def test_the_byte_digest_and_odd_file_names(tool):
    path = tool.folder / "two\nlines.onnx"
    path.write_bytes(nested().SerializeToString())
    expected = f"\\{definition.hashed(path.read_bytes())[::-1].hex()}  {tool.folder}/two\\nlines.onnx\n"
    assert run(tool.program, "fingerprint", "--bytes", path).stdout == expected
    run(tool.program, "fingerprint", "--bytes", tool.folder, status=2)


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(tool, no_color, coloured):
    command = [tool.program, "diff", tool.path(nested()), tool.path(replaced("Tanh", "Cos"))]
    assert "\x1b" not in run(*command, status=1).stdout
    reader, writer = pty.openpty()
    subprocess.run(command, stdout=writer, env=os.environ | {"NO_COLOR": no_color}, check=False)
    assert (b"\x1b[33m" in os.read(reader, 4096)) == coloured
    os.close(reader)
    os.close(writer)
