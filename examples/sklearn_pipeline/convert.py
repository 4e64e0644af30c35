"""Fits a scikit-learn pipeline, converts it straight from its Python objects, and prints the model's digest.

Run it twice: the two processes write the same bytes. The data is the UCI Wine set (Aeberhard and Forina, CC BY 4.0),
which comes with scikit-learn. Its last column is cut into three categories, so that there is something to encode.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import onnxdet
from onnxdet import Forest, GraphBuilder, Value, op
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_wine
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def scaled(g: GraphBuilder, columns: Value, scaler: StandardScaler) -> Value:
    return (columns - g.add_initializer("mean", scaler.mean_)) / g.add_initializer("scale", scaler.scale_)


def encoded(g: GraphBuilder, columns: Value, encoder: OneHotEncoder) -> Value:
    """A category that it has not seen gives zeros, as with handle_unknown="ignore"."""
    matches = [
        columns[:, i, None] == g.add_initializer("categories", known) for i, known in enumerate(encoder.categories_)
    ]
    return op.Cast(op.Concat(matches, axis=1), np.float64)


def tree_of(tree: Any) -> Forest.Tree:
    splits, leaves = [], []
    for node, (left, right) in enumerate(zip(tree.children_left, tree.children_right, strict=True)):
        if left < 0:
            leaves.append(Forest.Leaf(node, tree.value[node, 0]))
        else:
            test = {"feature": tree.feature[node], "threshold": tree.threshold[node]}
            splits.append(
                Forest.Split(
                    node, **test, if_true=left, if_false=right, missing_is_true=bool(tree.missing_go_to_left[node])
                )
            )
    return Forest.Tree(splits, leaves)


def convert(pipeline: Pipeline) -> onnxdet.Model:
    prepare, classifier = pipeline[0], pipeline[1]
    g = GraphBuilder("wine")
    rows = g.add_input("rows", np.float64, ["N", pipeline.n_features_in_])
    parts = []
    for name, step, columns in prepare.transformers_:
        with g.scope(name):
            parts.append({StandardScaler: scaled, OneHotEncoder: encoded}[type(step)](g, rows[:, columns], step))
    # scikit-learn rounds the features to float32, and then compares and sums in float64.
    features = op.Cast(op.Cast(op.Concat(parts, axis=1), np.float32), np.float64)
    trees = [tree_of(estimator.tree_) for estimator in classifier.estimators_]
    forest = Forest(trees, outputs=classifier.n_classes_, aggregation=Forest.Aggregation.MEAN)
    label, probabilities = onnxdet.predict_classes(features, forest, classifier.classes_)
    g.add_output("label", label)
    g.add_output("probabilities", probabilities)
    return g.finish()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the model to write")
    output = parser.parse_args().output

    rows, labels = load_wine(return_X_y=True)
    rows[:, -1] = np.digitize(rows[:, -1], [500, 1000])
    steps = [
        ("numbers", StandardScaler(), list(range(12))),
        ("categories", OneHotEncoder(handle_unknown="ignore"), [12]),
    ]
    pipeline = make_pipeline(ColumnTransformer(steps), ExtraTreesClassifier(30, random_state=0)).fit(
        rows[::2], labels[::2]
    )

    model = convert(pipeline)
    model.save(output)
    results = onnxdet.run(model, {"rows": rows}, optimize=True)
    np.testing.assert_allclose(results["probabilities"], pipeline.predict_proba(rows), atol=1e-12)
    np.testing.assert_array_equal(results["label"], pipeline.predict(rows))
    print(f"{model.digest()} agrees with scikit-learn on {len(rows)} rows")


if __name__ == "__main__":
    main()
