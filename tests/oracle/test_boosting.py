"""examples/boosting gives what XGBoost, LightGBM and CatBoost predicted when examples/boosting/train.py ran."""

import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import check, run, session

ARCHIVE = zipfile.ZipFile(os.environ.get("ONNXDET_BOOSTERS", Path(__file__).with_name("boosters.zip")))


def names_ending(suffix):
    return [name.removesuffix(suffix) for name in ARCHIVE.namelist() if name.endswith(suffix)]


@pytest.fixture
def convert(bin_dir, tmp_path):
    def converting(text, *options, status=0):
        (tmp_path / "model.json").write_bytes(text)
        return run(bin_dir / "example_boosting", "model.json", "model.onnx", *options, status=status, cwd=tmp_path)

    return converting


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("version", [3, 5])
@pytest.mark.parametrize("name", names_ending(".float32.npz"))
def test_it_predicts_what_the_library_does(convert, tmp_path, name, version, dtype):
    convert(ARCHIVE.read(f"{name}.json"), "--ml", version, *["--double"] * (dtype == "float64"))
    check(tmp_path / "model.onnx")
    expected = dict(np.load(io.BytesIO(ARCHIVE.read(f"{name}.{dtype}.npz"))))
    rows = expected.pop("X")
    actual = dict(zip(expected, session(tmp_path / "model.onnx").run(list(expected), {"X": rows}), strict=True))
    # XGBoost adds in float.
    tolerance = 1e-12 if dtype == "float64" and not name.startswith("xgboost") else 1e-5
    for output, values in expected.items():
        if output == "label":
            assert actual[output].tolist() == values.tolist()
        else:
            np.testing.assert_allclose(actual[output], values, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", names_ending(".txt"))
def test_what_is_not_supported_is_refused_by_name(convert, name):
    message = convert(ARCHIVE.read(f"{name}.json"), status=2).stderr
    assert ARCHIVE.read(f"{name}.txt").decode() + " is not supported" in message


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("left_children", 0, "trees[0] must be a tree"),
        ("right_children", 999, "trees[0].right_children[0] must be from 0 to"),
        ("split_indices", 5, "trees[0].split_indices[0] must be from 0 to 4, but is 5"),
    ],
)
def test_a_damaged_tree_is_refused_by_its_place(convert, key, value, cause):
    model = json.loads(ARCHIVE.read("xgboost_regression.json"))
    model["learner"]["gradient_booster"]["model"]["trees"][0][key][0] = value
    assert cause in convert(json.dumps(model).encode(), status=2).stderr


def test_a_best_iteration_past_the_last_round_is_refused(convert):
    model = json.loads(ARCHIVE.read("xgboost_regression.json"))
    model["learner"]["attributes"] = {"best_iteration": "1000"}
    assert "best_iteration must be from 0 to" in convert(json.dumps(model).encode(), status=2).stderr


@pytest.mark.parametrize(
    "text", ['{"learner": "\u202e', '{"tree_info": [], "objective": 1, "max_feature_idx": "\u202e"}']
)
def test_a_message_shows_no_bidirectional_control(convert, text):
    message = convert(text.encode(), status=2).stderr
    assert message.isascii() and ("\\u202e" in message or "\\xe2\\x80\\xae" in message)


def test_another_file_is_refused(convert):
    assert "not from XGBoost" in convert(b'[{"nodeid": 0}]', status=2).stderr
    assert "parse error at line 1" in convert(b"booster[0]:\n0:leaf=1\n", status=2).stderr
