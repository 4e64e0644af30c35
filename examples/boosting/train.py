"""Trains models with XGBoost, LightGBM and CatBoost on random data, and records what each library itself predicts.

usage: train.py ARCHIVE.zip [ROUNDS]

The archive holds NAME.json, as the library writes it, and for each type of rows NAME.TYPE.npz: rows at, just below and
just above every threshold, with NaNs among them, and the predictions for those. A model that the example is to refuse
has NAME.txt instead, with words that the refusal must hold.
"""

import io
import json
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import catboost
import lightgbm
import numpy as np
import xgboost
from numpy.typing import NDArray

Array = NDArray[Any]
Predict = Callable[[Array], dict[str, Array]]
Trained = tuple[str, Predict]

ROUNDS = int(sys.argv[2]) if len(sys.argv) > 2 else 2
CATEGORICAL = [3, 4]


def make_data() -> tuple[Array, dict[str, Array]]:
    """Feature 0 is never missing, 1 often is, 2 is often 0, and 3 and 4 have few and many categories."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(2000, 5))
    rows[rng.random(len(rows)) < 0.3, 2] = 0
    rows[:, 3], rows[:, 4] = rng.integers(0, 4, len(rows)), rng.integers(0, 40, len(rows))
    rows[:, 1:][rng.random((len(rows), 4)) < 0.1] = np.nan
    x = np.nan_to_num(rows, nan=3)
    signal = x[:, 0] + x[:, 1] + 2 * (x[:, 2] == 0) + 2 * (x[:, 3] == 0) + 2 * (x[:, 4] % 3 == 0)
    classes = np.digitize(signal, [1, 3])
    return rows, {"real": signal, "count": np.exp(signal / 4), "binary": classes // 2, "classes": classes}


ROWS, TARGETS = make_data()


def as_classes(probabilities: Array) -> dict[str, Array]:
    both = probabilities if probabilities.ndim == 2 else np.stack([1 - probabilities, probabilities], axis=1)
    return {"label": both.argmax(axis=1), "probabilities": both}


def results(target: str, predictions: Array) -> dict[str, Array]:
    if target in ("binary", "classes"):
        return as_classes(predictions)
    return {"prediction": predictions.reshape(len(predictions), -1)}


def train_xgboost(target: str, categories: bool = True, **settings: Any) -> Trained:
    types = ["c" if categories and column in CATEGORICAL else "q" for column in range(ROWS.shape[1])]

    def matrix(rows: Array, **more: Any) -> Any:
        return xgboost.DMatrix(rows, feature_types=types, enable_categorical=True, **more)

    settings = {"max_depth": 4, "nthread": 1, "verbosity": 0} | settings
    model = xgboost.train(settings, matrix(ROWS, label=TARGETS[target]), ROUNDS)
    return model.save_raw("json").decode(), lambda rows: results(target, model.predict(matrix(rows)))


def train_xgboost_stopping_early() -> Trained:
    """Each round has six trees. It is validated on other classes than it learns, so the later rounds are worse."""
    settings: dict[str, Any] = {"max_depth": 3, "num_parallel_tree": 2, "n_jobs": 1, "early_stopping_rounds": 2}
    model = xgboost.XGBClassifier(n_estimators=20, **settings)
    noisy = np.where(np.arange(len(ROWS)) % 2, TARGETS["classes"], np.roll(TARGETS["classes"], 1))
    model.fit(ROWS, TARGETS["classes"], eval_set=[(ROWS, noisy)], verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    return model.get_booster().save_raw("json").decode(), lambda rows: as_classes(model.predict_proba(rows))


def train_lightgbm(target: str, **settings: Any) -> Trained:
    settings = {"num_leaves": 12, "num_threads": 1, "verbose": -1, "min_data_per_group": 10} | settings
    model = lightgbm.train(settings, lightgbm.Dataset(ROWS, TARGETS[target], categorical_feature=CATEGORICAL), ROUNDS)
    return json.dumps(model.dump_model()), lambda rows: results(target, model.predict(rows, num_threads=1))


def train_lightgbm_in_stages() -> Trained:
    """Each stage goes on from the last with other settings, so the splits on one feature read it in different ways."""
    stages: list[tuple[dict[str, Any], list[int]]] = [
        ({"zero_as_missing": True}, []),
        ({}, CATEGORICAL),
        ({"use_missing": False}, []),
    ]
    model = None
    for settings, categorical in stages:
        data = lightgbm.Dataset(ROWS, TARGETS["real"], categorical_feature=categorical)
        model = lightgbm.train(
            {"num_leaves": 12, "num_threads": 1, "verbose": -1} | settings, data, ROUNDS, init_model=model
        )
    assert model is not None
    return json.dumps(model.dump_model()), lambda rows: results("real", model.predict(rows, num_threads=1))


def train_catboost(target: str, labels: list[Any] | None = None, rows: Any = ROWS, **settings: Any) -> Trained:
    kind = catboost.CatBoostClassifier if labels else catboost.CatBoostRegressor
    model = kind(iterations=2 * ROUNDS, depth=4, thread_count=1, verbose=0, allow_writing_files=False, **settings)
    model.fit(rows, np.array(labels)[TARGETS[target]] if labels else TARGETS[target])
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(f"{folder}/model.json", format="json")
        saved = json.loads(Path(folder, "model.json").read_text())
    # These tell when and where it was built and trained.
    for key in ["catboost_version_info", "model_guid", "output_options", "train_finish_time", "training"]:
        del saved["model_info"][key]
    saved["model_info"]["params"].pop("system_options")

    def predict(rows: Array) -> dict[str, Array]:
        if not labels:
            return results(target, model.predict(rows))
        return {"label": np.array(model.predict(rows).ravel().tolist()), "probabilities": model.predict_proba(rows)}

    return json.dumps(saved), predict


def supported() -> dict[str, Trained]:
    classes: dict[str, Any] = {"num_class": 3}
    bagging = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.5}
    return {
        "xgboost_regression": train_xgboost("real"),
        "xgboost_binary": train_xgboost("binary", objective="binary:logistic"),
        "xgboost_multiclass": train_xgboost("classes", objective="multi:softprob", **classes),
        "xgboost_poisson": train_xgboost("count", objective="count:poisson"),
        "xgboost_pruned": train_xgboost("real", False, tree_method="exact", gamma=200),
        "xgboost_dropout": train_xgboost("real", rate_drop=0.5, one_drop=1, num_parallel_tree=2),
        "xgboost_vector_leaves": train_xgboost(
            "classes", False, objective="multi:softprob", multi_strategy="multi_output_tree", **classes
        ),
        "xgboost_early_stopping": train_xgboost_stopping_early(),
        "lightgbm_regression": train_lightgbm("real"),
        "lightgbm_binary": train_lightgbm("binary", objective="binary", sigmoid=0.7),
        "lightgbm_multiclass": train_lightgbm("classes", objective="multiclass", **classes),
        "lightgbm_one_against_all": train_lightgbm("classes", objective="multiclassova", **classes),
        "lightgbm_tweedie": train_lightgbm("count", objective="tweedie"),
        "lightgbm_zero_as_missing": train_lightgbm("real", zero_as_missing=True),
        "lightgbm_random_forest": train_lightgbm("classes", objective="multiclass", **bagging, **classes),
        "lightgbm_no_splits": train_lightgbm("real", min_gain_to_split=1e9),
        "lightgbm_continued": train_lightgbm_in_stages(),
        "catboost_regression": train_catboost("real"),
        "catboost_binary": train_catboost("binary", [10, 20], nan_mode="Max"),
        "catboost_multiclass": train_catboost("classes", ["low", "middle", "high"]),
        "catboost_poisson": train_catboost("count", loss_function="Poisson", learning_rate=0.05),
        "catboost_lossguide": train_catboost("binary", [False, True], grow_policy="Lossguide"),
        "catboost_depthwise": train_catboost("classes", [0, 1, 2], grow_policy="Depthwise"),
    }


def unsupported() -> dict[str, Trained]:
    """By the words that the refusal must hold."""
    return {
        "gblinear": train_xgboost("real", False, booster="gblinear"),
        "binary:hinge": train_xgboost("binary", objective="binary:hinge"),
        "linear tree": train_lightgbm("real", linear_tree=True),
        "regression sqrt": train_lightgbm("count", reg_sqrt=True),
        "categorical features": train_catboost("real", rows=np.nan_to_num(ROWS).astype(int), cat_features=[3]),
        "RMSEWithUncertainty": train_catboost("real", loss_function="RMSEWithUncertainty"),
    }


def thresholds(value: Any) -> Iterator[tuple[int, float]]:
    """Each feature and number that some split, in any of the three formats, compares."""
    if isinstance(value, dict):
        if "split_conditions" in value:
            nodes = zip(value["split_indices"], value["split_conditions"], value["left_children"], strict=True)
            yield from ((feature, float(np.float32(number))) for feature, number, left in nodes if left != -1)
        if value.get("decision_type") == "<=":
            yield value["split_feature"], value["threshold"]
        if "border" in value:
            yield value["float_feature_index"], value["border"]
        value = list(value.values())
    for item in value if isinstance(value, list) else []:
        yield from thresholds(item)


def hard_rows(text: str, dtype: Any) -> Array:
    odd = [(column, number) for column in range(ROWS.shape[1]) for number in (np.nan, 0, -0.5, -1, 2, 1000)]
    rows = []
    for feature, number in sorted(set(thresholds(json.loads(text)))) + odd:
        for kind in (np.float32, dtype):
            at = kind(np.clip(number, -1e38, 1e38))
            for value in (at, np.nextafter(at, kind(-np.inf)), np.nextafter(at, kind(np.inf))):
                # Whether a row reaches the split depends on its other features, so there are several.
                block = ROWS[: 4 * ROUNDS].astype(dtype)
                block[:, feature] = value
                rows.append(block)
    return np.concatenate([ROWS[:100].astype(dtype), *rows])


def main() -> None:
    with zipfile.ZipFile(sys.argv[1], "w") as archive:

        def store(name: str, data: str | bytes) -> None:
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_LZMA)

        for name, (text, predict) in supported().items():
            store(f"{name}.json", text)
            for dtype in ("float32", "float64"):
                rows = hard_rows(text, np.dtype(dtype).type)
                arrays: dict[str, Any] = {"X": rows} | predict(rows)
                np.savez(buffer := io.BytesIO(), **arrays)
                store(f"{name}.{dtype}.npz", buffer.getvalue())
        for number, (words, (text, _)) in enumerate(unsupported().items()):
            store(f"unsupported_{number}.json", text)
            store(f"unsupported_{number}.txt", words)


if __name__ == "__main__":
    main()
