"""examples/forest against scikit-learn, and on dumps that are malformed or merely saved another way."""

import json
import sys

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.datasets import load_breast_cancer, load_diabetes, load_linnerud, load_wine
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from support import ROOT, check, evaluate, run

sys.path.append(str(ROOT / "examples/forest"))
from dump import describe, dump  # noqa: E402
from train import train  # noqa: E402

WINE = ROOT / "examples/forest/wine.json"


@pytest.fixture
def convert(bin_dir, tmp_path):
    return lambda path, status=0: run(bin_dir / "example_forest", path, tmp_path / "model.onnx", status=status)


def assert_same_predictions(path, estimator, rows):
    check(path)
    outputs = evaluate(path, {"X": rows})
    if not is_classifier(estimator):
        np.testing.assert_allclose(outputs[0], estimator.predict(rows).reshape(len(rows), -1), rtol=1e-6)
        return
    labels, maps = outputs
    assert labels.tolist() == estimator.predict(rows).tolist()
    probabilities = [[row[label] for label in estimator.classes_] for row in maps]
    np.testing.assert_allclose(probabilities, estimator.predict_proba(rows), rtol=0, atol=1e-6)


def test_the_shipped_forest_is_the_one_that_train_makes():
    assert json.loads(WINE.read_text()) == describe(train())


def test_the_shipped_forest_predicts_as_scikit_learn(convert, tmp_path):
    assert convert(WINE).stdout == convert(WINE).stdout
    assert_same_predictions(tmp_path / "model.onnx", train(), load_wine().data.astype("float32"))


def rows_on_thresholds(pipeline, rows):
    """For each split of the first trees, a row on its threshold and the nearest rows on either side."""
    result = []
    for estimator in pipeline[-1].estimators_[:5]:
        tree = estimator.tree_
        scaled = pipeline[:-1].transform(rows).astype("float64")
        paths = tree.decision_path(scaled.astype("float32")).toarray()
        for node in np.flatnonzero((tree.feature >= 0) & np.isfinite(tree.threshold)):
            row = scaled[paths[:, node].argmax()].copy()
            row[tree.feature[node]] = tree.threshold[node]
            result.append(row)
    exact = pipeline[:-1].inverse_transform(np.array(result)).astype(rows.dtype)
    return np.concatenate([exact, np.nextafter(exact, np.inf), np.nextafter(exact, -np.inf)])


def accented_wine():
    rows, classes = load_wine(return_X_y=True)
    return rows, np.array(["rosé", 'a "dry" one', "白"])[classes]


def cancer_with_odd_labels():
    rows, classes = load_breast_cancer(return_X_y=True)
    return rows, np.array([7, -3])[classes]


CASES = {
    "strings": (accented_wine, [StandardScaler], ExtraTreesClassifier),
    "two_integers": (cancer_with_odd_labels, [RobustScaler, MaxAbsScaler], RandomForestClassifier),
    "clipped": (accented_wine, [lambda: MinMaxScaler((-0.1, 0.7), clip=True)], RandomForestClassifier),
    "one_target": (lambda: load_diabetes(return_X_y=True), [MinMaxScaler, StandardScaler], RandomForestRegressor),
    "three_targets": (
        lambda: load_linnerud(return_X_y=True),
        [lambda: StandardScaler(with_mean=False)],
        ExtraTreesRegressor,
    ),
}


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize(
    ("fitted_on", "dtype"), [("float32", "float32"), ("float64", "float32"), ("float64", "float64")]
)
@pytest.mark.parametrize("case", CASES)
def test_predicts_as_scikit_learn_even_on_a_threshold(convert, tmp_path, case, fitted_on, dtype, missing):
    load, scalers, forest = CASES[case]
    rows, targets = load()
    if missing:
        rows[np.random.default_rng(0).random(rows.shape) < 0.1] = np.nan
    pipeline = make_pipeline(*(scaler() for scaler in scalers), forest(8, max_depth=6, random_state=0))
    pipeline.fit(rows.astype(fitted_on), targets)
    dump(pipeline, tmp_path / "dump.json", dtype)
    convert(tmp_path / "dump.json")
    rows = rows.astype(dtype)
    assert_same_predictions(
        tmp_path / "model.onnx", pipeline, np.concatenate([rows, rows * 3, rows_on_thresholds(pipeline, rows)])
    )


def test_a_bare_forest_of_one_class(convert, tmp_path):
    rows = load_wine().data.astype("float32")
    forest = RandomForestClassifier(3, random_state=0).fit(rows, np.full(len(rows), 5))
    dump(forest, tmp_path / "dump.json")
    convert(tmp_path / "dump.json")
    assert_same_predictions(tmp_path / "model.onnx", forest, rows)


def test_the_way_a_dump_is_saved_does_not_reach_the_model(convert, tmp_path):
    description = json.loads(WINE.read_text()) | {"classes": ["rosé", "Müller", "白"]}
    plain = json.dumps(description, ensure_ascii=False)
    spellings = [
        plain,
        "\ufeff" + plain,
        json.dumps(description, indent=2).replace("\n", "\r\n"),
        json.dumps(description, sort_keys=True),
        json.dumps(json.loads(plain, parse_int=float)),
        json.dumps(
            json.loads(plain, parse_float=lambda text: int(float(text)) if text.endswith(".0") else float(text))
        ),
    ]
    assert len(set(spellings)) == len(spellings)
    digests = set()
    for text in spellings:
        (tmp_path / "dump.json").write_bytes(text.encode())
        digests.add(convert(tmp_path / "dump.json").stdout)
    assert len(digests) == 1


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["dtype"], "float16", 'dtype must be "float32" or "float64"'),
        (["features"], None, "features is missing"),
        (["features"], 12, "scalers[0].subtract must be a list of 12, but is a list of 13"),
        (["features"], 1e30, "features must be a whole number"),
        (["clases"], [], 'unknown key "clases"'),
        (["classes", 1], "class_0", "classes[1] must be unlike the labels before it"),
        (["classes", 1], 1, "classes[1] must be a string, but is 1"),
        (["classes"], [0, 1.5, 2], "classes[1] must be a whole number, but is 1.5"),
        (["classes"], [0, 1, 2**63], "classes[2] must be below 2^63"),
        (["classes"], [0, 1], "trees[0].value[0] must be a list of 2"),
        (["scalers", 0, "divide", 3], 0, "scalers[0].divide[3] must be other than 0"),
        (["scalers", 0, "name"], "", "scalers[0].name must be a name"),
        (["scalers", 0, "clip"], [1, 0], "scalers[0].clip[1] must be no less than the lower bound"),
        (["trees"], [], "trees must be a list of one or more"),
        (["trees", 2], 5, "trees[2] must be an object"),
        (["trees", 2, "children_left", 0], 0, "trees[2].children_left[0] must be the position of a later node"),
        (["trees", 2, "children_left", 0], 10**6, "trees[2].children_left[0] must be the position of a later node"),
        (["trees", 2, "children_left", 0], -1, "trees[2].children_right[0] must be -1"),
        (["trees", 2, "children_right", 0], 1, "must be a node that has no other parent"),
        (["trees", 2, "feature", 0], 13, "trees[2].feature[0] must be from 0 to 12, but is 13"),
        (["trees", 2, "threshold", 0], "0,5", 'trees[2].threshold[0] must be a number, but is "0,5"'),
        (["trees", 2, "threshold"], [0.5], "trees[2].threshold must be a list of"),
    ],
)
def test_a_malformed_dump_is_refused_with_its_place(convert, tmp_path, place, value, message):
    parent = description = json.loads(WINE.read_text())
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    (tmp_path / "dump.json").write_text(json.dumps(description))
    (tmp_path / "model.onnx").write_text("an earlier model")
    assert message in convert(tmp_path / "dump.json", status=2).stderr
    assert (tmp_path / "model.onnx").read_text() == "an earlier model"


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "unexpected end of input"), (WINE.read_bytes()[:999], "parse error"), (b"[]", "the dump must be an object")],
    ids=["empty", "cut_off", "list"],
)
def test_a_file_that_is_no_dump_is_refused(convert, tmp_path, content, message):
    (tmp_path / "dump.json").write_bytes(content)
    assert message in convert(tmp_path / "dump.json", status=2).stderr
