"""Dumps a fitted scikit-learn forest, alone or behind scalers in a Pipeline, as the JSON that the converter reads."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

FORESTS = (ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor)


def describe_scaler(name: str, scaler: Any, dtype: str) -> dict[str, Any]:
    if isinstance(scaler, StandardScaler):
        # This scaler alone rounds its parameters to the input's type before it uses them.
        steps = {
            "subtract": scaler.mean_.astype(dtype) if scaler.with_mean else None,
            "divide": scaler.scale_.astype(dtype) if scaler.with_std else None,
        }
    elif isinstance(scaler, RobustScaler):
        steps = {"subtract": scaler.center_, "divide": scaler.scale_}
    elif isinstance(scaler, MaxAbsScaler):
        steps = {"divide": scaler.scale_, "clip": (-1, 1) if scaler.clip else None}
    elif isinstance(scaler, MinMaxScaler):
        steps = {"multiply": scaler.scale_, "add": scaler.min_, "clip": scaler.feature_range if scaler.clip else None}
    else:
        raise ValueError(f"the step '{name}' is a {type(scaler).__name__}, which is not a supported scaler")
    return {"name": name} | {key: np.asarray(values).tolist() for key, values in steps.items() if values is not None}


def describe_tree(tree: Any) -> dict[str, Any]:
    return {
        "children_left": tree.children_left.tolist(),
        "children_right": tree.children_right.tolist(),
        "feature": tree.feature.tolist(),
        # A split of the missing from the present has an infinite threshold, which JSON cannot spell.
        "threshold": np.nan_to_num(tree.threshold).tolist(),
        "missing_go_to_left": tree.missing_go_to_left.tolist(),
        "value": tree.value.reshape(tree.node_count, -1).tolist(),
    }


def describe(model: Any, dtype: str = "float32") -> dict[str, Any]:
    """`dtype` is the type of the rows that the model will be given: float32 or float64."""
    *scalers, (_, forest) = model.steps if isinstance(model, Pipeline) else [("forest", model)]
    if not isinstance(forest, FORESTS):
        raise ValueError(f"the model ends in a {type(forest).__name__}, which is not a supported forest")
    description = {
        "dtype": dtype,
        "features": forest.n_features_in_,
        "scalers": [describe_scaler(name, step, dtype) for name, step in scalers if step not in (None, "passthrough")],
    }
    if is_classifier(forest):
        if forest.n_outputs_ != 1:
            raise ValueError("a classifier with several outputs is not supported")
        description["classes"] = forest.classes_.tolist()
    return description | {"trees": [describe_tree(estimator.tree_) for estimator in forest.estimators_]}


def dump(model: Any, path: Path, dtype: str = "float32") -> None:
    text = json.dumps(describe(model, dtype), ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    path.write_text(text + "\n", encoding="utf-8")
