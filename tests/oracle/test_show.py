"""`print` against onnx's parser, and `draw` against Graphviz."""

import json
import re
import shutil
import sys
import unicodedata
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from fingerprint_definition import fingerprint
from model_edits import NESTED, graphs_in, more_models, nested
from onnx import TensorProto, helper, numpy_helper
from onnx.inliner import inline_local_functions
from support import evaluate, run

BACKEND = Path(onnx.__file__).parent / "backend/test/data"
ODD = 'a"b\\N\n\x1b[31m\x9b\u202e\u200b&lt;é'
ESCAPED = 'a"b\\\\N\\n\\x1b[31m\\xc2\\x9b\\xe2\\x80\\xae\\xe2\\x80\\x8b&lt;é'


@pytest.fixture
def show(bin_dir, tmp_path):
    def output(verb, *models, options=(), status=0):
        paths = [tmp_path / f"{i}.onnx" for i in range(len(models))]
        for model, path in zip(models, paths, strict=True):
            onnx.save(model, path)
        return run(bin_dir / "onnxdet", verb, *options, *paths, status=status).stdout

    return output


def of_weights(*tensors):
    outputs = [helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in tensors]
    return helper.make_model(helper.make_graph([], "g", [], outputs, tensors))


def test_the_parser_reads_models_back(show):
    for path in [*sorted((BACKEND / "node").rglob("*.onnx"))[::25], *more_models()]:
        model = onnx.load(path)
        parsed = onnx.parser.parse_model(show("print", model, options=["--full"]))
        if all(name.isidentifier() for function in model.functions for name in [function.name, *function.attribute]):
            assert fingerprint(parsed) == fingerprint(model), path
        else:
            assert fingerprint(inline_local_functions(parsed)) == fingerprint(inline_local_functions(model)), path


def test_functions_with_odd_names_are_read_back(show):
    data = (
        nested().SerializeToString().replace(b"slope", b"a::b1").replace(b"Inner", b"Inn.1").replace(b"local", b"x.4-y")
    )
    model = onnx.load_from_string(data)
    inputs = {"x": np.float32([[1, -2, 3]]), "flag": np.array(True)}
    parsed = onnx.parser.parse_model(show("print", model, options=["--full"]))
    np.testing.assert_equal(evaluate(parsed, inputs), evaluate(model, inputs))
    assert 'x."4-y".Block (shifted) <"a::b1" = 0.25>' in show("print", model)


def test_every_value_has_its_type(show):
    model = onnx.parser.parse_model(show("print", nested()))
    assert fingerprint(model) == fingerprint(nested())
    for graph in graphs_in(model.graph):
        typed = {value.name for value in [*graph.value_info, *graph.output] if value.type.HasField("tensor_type")}
        assert {name for node in graph.node for name in node.output} <= typed


def test_the_parser_reads_every_element_type_back(show):
    tensors = [
        numpy_helper.from_array(np.array([1, -2, 1]).astype(helper.tensor_dtype_to_np_dtype(code)), f"t{code}")
        for code in range(1, 27)
        if code not in (TensorProto.STRING, TensorProto.FLOAT8E8M0)
    ]
    tensors.append(
        numpy_helper.from_array(np.float32([np.inf, -np.inf, np.nan, -np.nan, -0.0, 1e20, 0.1] * 9), "float")
    )
    tensors.append(numpy_helper.from_array(np.array(['say "a\\b"', "two\nlines", ""], object), "a b/c"))
    model = of_weights(*tensors)
    assert fingerprint(onnx.parser.parse_model(show("print", model, options=["--full"]))) == fingerprint(model)


def test_a_large_tensor_is_its_shape_and_hash(show):
    data = np.zeros((40, 50), np.float32)
    before = show("print", of_weights(numpy_helper.from_array(data, "w"))).splitlines()
    data[39, 49] = 1
    after = show("print", of_weights(numpy_helper.from_array(data, "w"))).splitlines()
    (changed,) = [new for old, new in zip(before, after, strict=True) if old != new]
    assert changed.startswith('  float[40,50] w = ["xxh128": "')


def odd_model(value):
    node = helper.make_node(ODD, [ODD, ODD + "w"], ["y"], f"{ODD}/{ODD}", domain=ODD, **{ODD: ODD + str(value)})
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [ODD]) for name in (ODD, "y"))
    weight = numpy_helper.from_array(np.full(9, value, np.float32), ODD + "w")
    model = helper.make_model(helper.make_graph([node], ODD, [x], [y], [weight]), doc_string=ODD * value)
    model.opset_import.append(helper.make_opsetid(ODD, value))
    return model


def test_names_stay_text(show):
    a, b = odd_model(1), odd_model(2)
    lines = show("diff", a, b, options=["--strict"], status=1)
    report = show("diff", a, b, options=["--json"], status=1)
    assert lines.count("\n") == 4
    assert [difference["node"] for difference in json.loads(report)["differences"]][-1] == f"{ODD}/{ODD}"
    for output in (lines, report, show("print", a), show("draw", a, b), show("info", a)):
        assert output.replace("\n", "").isprintable()
    # In string data, --full keeps what the parser needs and cannot steer a terminal.
    assert show("print", a, options=["--full"]).replace("\n", "").replace("\u200b", "").isprintable()


def test_every_control_and_format_character_is_escaped_and_no_letter_is(show):
    def named(*categories):
        name = "".join(c for c in map(chr, range(sys.maxunicode)) if unicodedata.category(c) in categories)
        return name, show("print", of_weights(numpy_helper.from_array(np.float32(1), name)))

    assert named("Cc", "Cf", "Zl", "Zp")[1].isascii()
    letters, text = named("Lu", "Ll", "Nd", "Sm", "So")
    assert letters in text
    # These are letters and marks by category, but they show as nothing.
    assert show("print", of_weights(numpy_helper.from_array(np.float32(1), "\u034f\u3164\ufe0f\U000e0100"))).isascii()


def with_mark_in(message, mark):
    """Each copy of the message that has the mark after one of its texts."""
    for field, value in message.ListFields():
        items = list(value) if field.is_repeated else [value]
        for index, item in enumerate(items):
            if field.type == field.TYPE_STRING:
                variants = [item + mark]
            else:
                variants = with_mark_in(item, mark) if field.type == field.TYPE_MESSAGE else []
            for variant in variants:
                copy = type(message)()
                copy.CopyFrom(message)
                copy.ClearField(field.name)
                changed = [*items[:index], variant, *items[index + 1 :]] if field.is_repeated else variant
                copy.MergeFrom(type(message)(**{field.name: changed}))
                yield copy


SMALL = """
<ir_version: 10, opset_import: ["" : 21, "local" : 1], producer_name: "p", metadata_props: ["key" : "value"]>
g (float[N] x) => (float[N] y) <float[N] h> { [call] h = local.F <slope = 0.5> (x)  y = Softmax <axis = 0> (h) }
<domain: "local", opset_import: ["" : 21]> F <slope> (v) => (w) { w = Elu <alpha: float = @slope> (v) }"""
VERBS = [
    "info m",
    "check --target onnxruntime-1.20 m",
    "infer m out",
    "convert --opset 13 m out",
    "inline m out",
    "simplify m out",
    "canonicalize m out",
    "extract --outputs hh m out",
    "print m",
    "draw plain m",
    "diff --strict plain m",
]


@pytest.mark.parametrize("verb", VERBS)
def test_no_verb_shows_a_bidirectional_control_of_any_field(bin_dir, tmp_path, verb):
    plain = onnx.parser.parse_model(SMALL)
    onnx.save(plain, tmp_path / "plain")
    for model in with_mark_in(plain, "\u202e"):
        onnx.save(model, tmp_path / "m")
        result = run(bin_dir / "onnxdet", *verb.split(), status=None, cwd=tmp_path)
        assert result.returncode in (0, 1, 2) and "\u202e" not in result.stdout + result.stderr, result


@pytest.mark.parametrize(
    "words",
    [
        "?",
        "info ?",
        "info m ?",
        "fingerprint ?",
        "check --target onnxruntime-? m",
        "simplify --skip ? m out",
        "infer m ?/out",
    ]
    + [
        "edit --rename ?=a m out",
        "inline --only ? m out",
        "convert --opset ? m out",
        "convert --opset 1 --domain ? m out",
    ],
)
def test_no_verb_shows_a_bidirectional_control_of_an_argument(bin_dir, tmp_path, words):
    onnx.save(onnx.parser.parse_model(SMALL), tmp_path / "m")
    result = run(bin_dir / "onnxdet", *words.replace("?", "a\u202e").split(), status=None, cwd=tmp_path)
    assert "a\\xe2\\x80\\xae" in result.stderr and "\u202e" not in result.stderr


def test_string_data_is_read_back_exactly_or_not_at_all(show):
    def printed(text):
        model = of_weights(numpy_helper.from_array(np.array([text], object), "w"))
        return model, show("print", model, options=["--full"])

    for text in ["a\u200cb", "\U0001f469\u200d\U0001f4bb\ufe0f", "\\x0d\t\\"]:
        model, output = printed(text)
        assert fingerprint(onnx.parser.parse_model(output)) == fingerprint(model)
    for text in ["a\r\n", "\\\u202e"]:
        with pytest.raises(onnx.parser.ParseError):
            onnx.parser.parse_model(printed(text)[1])


NARROW = [code for code in range(1, 27) if re.search(r"FLOAT[148]|INT[24]$", TensorProto.DataType.Name(code))]


@pytest.mark.parametrize("code", NARROW, ids=TensorProto.DataType.Name)
def test_narrow_types_are_drawn_as_their_numbers(show, code):
    dtype = helper.tensor_dtype_to_np_dtype(code)
    bits = {"int2": 2, "uint2": 2, "int4": 4, "uint4": 4, "float4_e2m1fn": 4}.get(dtype.name, 8 * dtype.itemsize)
    patterns = np.arange(2**bits) if bits <= 8 else np.r_[0 : 2**16 : 251, 0x7C00, 0x7F80, 0x8000, 0xFC00]
    # An odd count leaves padding in the last byte of a packed type.
    count = 3 if bits < 8 else 1
    rows = np.resize(patterns, (len(patterns) // count + 1, count)).astype(f"u{dtype.itemsize}").view(dtype)
    nodes = [helper.make_node("Op", [], [f"y{i}"], v=numpy_helper.from_array(row)) for i, row in enumerate(rows)]
    drawing = show("draw", helper.make_model(helper.make_graph(nodes, "g", [], [])))
    shown = [items.split(", ") for items in re.findall(r"\[\d\] \{(.*?)\}", drawing)]
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(np.array(shown, np.float32), rows.astype(np.float32))


def rendered(dot):
    """The texts of each node, edge and cluster, with the colours that it is drawn in."""
    svg = ElementTree.fromstring(run("dot", "-Tsvg", input=dot).stdout)
    return [
        (
            group.get("class"),
            [text.text.strip() for text in group.findall("{*}text")],
            {part.get("stroke") for part in group},
        )
        for group in svg.findall(".//{*}g")
    ]


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_renders_drawings(show):
    parts = rendered(show("draw", odd_model(1)))
    assert [texts for kind, texts, _ in parts if kind == "cluster"] == [[ESCAPED]]
    assert [ESCAPED] in [texts for kind, texts, _ in parts if kind == "node"]

    parts = rendered(show("draw", nested()))
    clusters = {texts[0] for kind, texts, _ in parts if kind == "cluster"}
    assert clusters == {"then_branch", "else_branch", "body", "function Block", "function Inner"}
    assert ["float[N,3]"] in [texts for kind, texts, _ in parts if kind == "edge"]

    changed = NESTED.replace("Tanh(u)", "Tanh(v)  v = Neg(u)").replace("axis = 0", "axis = 1")
    changed = changed.replace("t = Sub(block, late)  a = Elu <alpha = 0.5> (t)", "a = Sub(block, late)")
    parts = rendered(show("draw", nested(), onnx.parser.parse_model(changed)))
    for colour, operator in (("#1a7f37", "Neg"), ("#b97a00", "Softmax"), ("#cf222e", "Elu")):
        assert [texts[0] for kind, texts, colours in parts if kind == "node" and colour in colours] == [operator]
