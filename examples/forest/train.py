"""Trains the forest in wine.json, on the UCI Wine data (Aeberhard and Forina, CC BY 4.0) that scikit-learn ships."""

from pathlib import Path
from typing import Any

from dump import dump
from sklearn.datasets import load_wine
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def train() -> Any:
    wine = load_wine()
    forest = ExtraTreesClassifier(n_estimators=10, max_depth=5, random_state=0)
    return make_pipeline(StandardScaler(), forest).fit(wine.data.astype("float32"), wine.target_names[wine.target])


if __name__ == "__main__":
    dump(train(), Path(__file__).with_name("wine.json"))
