"""`onnxdet run` and `diff --run`, against onnx's test data, numpy and onnxruntime in Python."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import numpy_helper
from support import evaluate, run

BACKEND = Path(onnx.__file__).parent / "backend/test/data/node"

ENCODER = """
<ir_version: 8, opset_import: ["" : 17]>
encoder (int64[batch, length] ids, int64[batch, length] attention_mask) => (float[batch, length, 4] y) {
  embedded = Gather(table, ids)
  hidden = MatMul(embedded, weight)
  last = Constant<value_ints = [2]>()
  column = Unsqueeze(attention_mask, last)
  kept = Cast<to = 1>(column)
  masked = Mul(hidden, kept)
  y = Softmax<axis = 1>(masked)
}"""


@pytest.fixture
def onnxdet(bin_dir, tmp_path):
    return lambda *words, **options: run(bin_dir / "onnxdet", *words, cwd=tmp_path, **options)


def encoder(path, nudge=0.0):
    model = onnx.parser.parse_model(ENCODER)
    random = np.random.default_rng(0)
    table, weight = random.normal(size=(50, 4)), random.normal(size=(4, 4))
    weight[2, 1] += nudge
    for name, array in ("table", table), ("weight", weight):
        model.graph.initializer.append(numpy_helper.from_array(array.astype(np.float32), name))
    onnx.save(model, path)
    return model


def read(path):
    return numpy_helper.to_array(onnx.load_tensor(str(path)))


def test_saved_run_is_what_python_computes(onnxdet, tmp_path):
    model = encoder(tmp_path / "a.onnx")
    shown = onnxdet("run", "a.onnx", "--dim", "batch=8", "--dim", "length=5", "--value", "hidden", "--save", "data")
    assert [line.split(" {")[0] for line in shown.stdout.splitlines()] == ["y: float[8,5,4]", "hidden: float[8,5,4]"]
    ids, mask = read(tmp_path / "data/input_0.pb"), read(tmp_path / "data/input_1.pb")
    assert ids.shape == (8, 5)
    assert 25 < ids.max() < 50
    [expected] = evaluate(model, {"ids": ids, "attention_mask": mask})
    np.testing.assert_allclose(read(tmp_path / "data/output_0.pb"), expected, rtol=1e-5)

    assert "agree exactly" in onnxdet("run", "a.onnx", "--inputs", "data").stdout
    encoder(tmp_path / "b.onnx", nudge=0.5)
    assert "elements differ" in onnxdet("run", "b.onnx", "--inputs", "data", status=1).stdout


@pytest.mark.parametrize("case", ["gather_0", "string_concat", "cast_FLOAT_to_INT4", "top_k", "equal_bcast"])
def test_backend_data_is_read(onnxdet, case):
    folder = BACKEND / f"test_{case}"
    printed = onnxdet("run", folder / "model.onnx", "--inputs", folder / "test_data_set_0").stdout
    assert printed.count("agree exactly") == len(onnx.load(folder / "model.onnx").graph.output)


def test_diff_accepts_other_forms_and_names_a_changed_weight(onnxdet, tmp_path):
    encoder(tmp_path / "a.onnx")
    onnxdet("convert", "--opset", "11", "a.onnx", "older.onnx")
    onnxdet("simplify", "older.onnx", "older.onnx")
    assert "agree" in onnxdet("diff", "--run", "a.onnx", "older.onnx", "--optimize").stdout

    encoder(tmp_path / "b.onnx", nudge=0.01)
    printed = onnxdet("diff", "--run", "older.onnx", "b.onnx", status=1).stdout
    assert "first difference at 'hidden'" in printed
    assert "it reads 'weight': 1 of 16 elements differs; the worst is at [2,1]" in printed
    report = json.loads(onnxdet("diff", "--run", "--json", "a.onnx", "b.onnx", status=1).stdout)
    assert (report["equal"], [culprit["value"] for culprit in report["culprits"]]) == (False, ["hidden"])
    onnxdet("diff", "--run", "a.onnx", "b.onnx", "--tolerance", "0.1")
    onnxdet("diff", "--run", "a.onnx", "b.onnx", "--relative-tolerance", "0.1")


def test_diff_draws_inputs_that_suit_a_copy_with_fixed_sizes(onnxdet, tmp_path):
    encoder(tmp_path / "a.onnx")
    onnxdet("edit", "a.onnx", "fixed.onnx", "--dim", "batch=2")
    for files in ("a.onnx", "fixed.onnx"), ("fixed.onnx", "a.onnx"):
        assert "agree exactly" in onnxdet("diff", "--run", *files).stdout


def test_nan_is_traced_and_a_failure_names_its_node(onnxdet, tmp_path):
    head = '<ir_version: 8, opset_import: ["" : 17]>'
    onnx.save(onnx.parser.parse_model(head + "g (float[9] x) => (float[9] y) {r = Sqrt(x) y = Neg(r)}"), tmp_path / "a")
    assert "NaN starts at 'r'" in onnxdet("run", "a", "--find-nan", status=1).stdout
    onnxdet("run", "a", "--find-nan", "--range", "x=0.25:0.5")

    encoder(tmp_path / "b")
    assert "yields embedded" in onnxdet("run", "b", "--range", "ids=60:70", status=1).stderr
    assert "the first model" in onnxdet("diff", "--run", "b", "b", "--range", "ids=60:70", status=2).stderr


def test_wrong_usage(onnxdet, tmp_path):
    encoder(tmp_path / "a")
    for folder, content in (
        ("damaged", b"\xff\xff"),
        ("floats", numpy_helper.from_array(np.ones(2)).SerializeToString()),
    ):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "input_0.pb").write_bytes(content)
    for words, cause in [
        ("run a --dim bach=2", "no symbol 'bach'"),
        ("run a --dim batch", "N=8"),
        ("run a --range ids=3", "two numbers"),
        ("run a --range ids=0:3x", "two numbers"),
        ("rnu a", "no verb 'rnu'"),
        ("run a --value hiden", "did you mean 'hidden'"),
        ("run a --inputs nowhere", "nowhere"),
        ("run a --inputs .", "no input_0.pb"),
        ("run a --inputs damaged", "not an ONNX tensor"),
        ("diff --run a a --inputs floats", "but got double[2]"),
        ("diff a a --dim batch=2", "needs --run"),
        ("diff --run a a --strict", "cannot go with --run"),
    ]:
        assert cause in onnxdet(*words.split(), status=2).stderr


def test_narrow_results_are_shown_as_numbers(onnxdet, tmp_path):
    text = """<ir_version: 10, opset_import: ["" : 21]>
    g () => (float16[9] half, bfloat16[9] brain, float8e4m3fn[9] eight, int4[9] four)
    <float[9] x = {1, -2, 3, 4, 5, 6, 7, 0, 1}>
    { half = Cast<to = 10>(x)  brain = Cast<to = 16>(x)  eight = Cast<to = 17>(x)  four = Cast<to = 22>(x) }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "narrow.onnx")
    shown = [line.split(" ", 2)[2] for line in onnxdet("run", "narrow.onnx").stdout.splitlines()]
    assert shown == ["{1.0, -2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 0.0, ...}"] * 3 + ["{1, -2, 3, 4, 5, 6, 7, 0, ...}"]
