"""The rules of ai.onnx.ml against onnxruntime. onnx's backend test data has next to none of these operators."""

import numpy as np
import pytest
from differential import Case, Fed, compare, floats, ints, maybe, sizes
from onnx import numpy_helper


def ml(op, inputs, outputs=1, version=1, **attributes):
    return Case(op, version, inputs, attributes, outputs, "ai.onnx.ml")


def examples(rng, features):
    """A batch, or one example as a vector."""
    return (rng.randint(1, 4), features)[rng.random() < 0.25 :]


def any_shape(rng):
    return tuple(sizes(rng, rng.randint(1, 3)))


def labels(rng, count, integers="classlabels_ints"):
    return rng.choice([{integers: list(range(count))}, {"classlabels_strings": list("abcdef"[:count])}])


def keys(rng, shape):
    """Integers or strings to look up, and the suffix of the attribute that lists such keys."""
    return rng.choice(
        [
            (Fed(np.ones(shape, np.int64)), "int64s", [1, 2, 3]),
            (Fed(np.full(shape, "a", object)), "strings", list("abc")),
        ]
    )


def array_feature_extractor(rng):
    return ml("ArrayFeatureExtractor", [any_shape(rng), Fed(np.zeros(sizes(rng, rng.randint(0, 2)), np.int64))])


def binarizer(rng):
    return ml("Binarizer", [any_shape(rng)], threshold=0.5)


def cast_map(rng):
    form = rng.choice([{}, {"map_form": "SPARSE", "max_map": rng.randint(3, 6)}])
    cast_to = rng.choice(["TO_FLOAT", "TO_INT64", "TO_STRING"])
    return ml("CastMap", [Fed({0: 1.0, 2: 3.0})], cast_to=cast_to, **form)


def category_mapper(rng):
    return ml("CategoryMapper", [keys(rng, any_shape(rng))[0]], cats_int64s=[1, 2], cats_strings=["a", "b"])


def dict_vectorizer(rng):
    words = rng.randint(1, 5)
    if rng.random() < 0.5:
        return ml("DictVectorizer", [Fed({0: 1.0})], int64_vocabulary=list(range(words)))
    return ml("DictVectorizer", [Fed({"a": 1.0})], string_vocabulary=list("abcde"[:words]))


def feature_vectorizer(rng):
    widths, rows = sizes(rng, rng.randint(1, 3)), rng.choice([(), (3,)])
    return ml("FeatureVectorizer", [(*rows, width) for width in widths], inputdimensions=sizes(rng, len(widths)))


def imputer(rng):
    shape = examples(rng, 3)
    if rng.random() < 0.5:
        return ml("Imputer", [Fed(np.ones(shape, np.int64))], imputed_value_int64s=[1], replaced_value_int64=0)
    return ml("Imputer", [shape], imputed_value_floats=[1.0] * rng.choice([1, 3]), replaced_value_float=0.0)


def label_encoder(rng):
    given, kind, listed = keys(rng, any_shape(rng))
    version = rng.choice([1, 2, 4])
    if version == 1:
        return ml("LabelEncoder", [given], classes_strings=["a", "b"])
    values = rng.choice([{"values_floats": [1.0] * 3}, {"values_int64s": [1] * 3}, {"values_strings": ["x"] * 3}])
    return ml("LabelEncoder", [given], version=version, **{f"keys_{kind}": listed}, **values)


def normalizer(rng):
    given = Fed(np.ones(examples(rng, 3), rng.choice([np.float32, np.float64, np.int64])))
    return ml("Normalizer", [given], norm=rng.choice(["MAX", "L1", "L2"]))


def one_hot_encoder(rng):
    given, kind, listed = keys(rng, any_shape(rng))
    return ml("OneHotEncoder", [given], **{f"cats_{kind}": listed})


def scaler(rng):
    given, length = Fed(np.ones(examples(rng, 3), rng.choice([np.float32, np.int64]))), rng.choice([1, 3])
    return ml("Scaler", [given], scale=[2.0] * length, offset=[1.0] * length)


def zip_map(rng):
    return ml("ZipMap", [examples(rng, 3)], **labels(rng, 3, "classlabels_int64s"))


def linear_classifier(rng):
    classes = rng.randint(2, 4)
    scores = rng.randint(1, 2) if classes == 2 else classes
    weights = {"coefficients": [1.0] * 3 * scores, "intercepts": [0.0] * scores}
    return ml("LinearClassifier", [examples(rng, 3)], 2, **weights, **labels(rng, classes))


def linear_regressor(rng):
    targets = rng.randint(1, 3)
    weights = {"coefficients": [1.0] * 3 * targets, "intercepts": maybe(rng, [0.0] * targets)}
    return ml("LinearRegressor", [examples(rng, 3)], targets=targets, **weights)


def svm_classifier(rng):
    classes = rng.randint(2, 5)
    pairs, per_class = classes * (classes - 1) // 2, sizes(rng, classes)
    model = {"coefficients": [1.0] * 3 * classes, "rho": [0.0], "kernel_params": [1.0, 0.0, 2.0]}
    if rng.random() < 0.7:
        model |= {"kernel_type": "RBF", "vectors_per_class": per_class, "support_vectors": [1.0] * 3 * sum(per_class)}
        model |= {"coefficients": [1.0] * (classes - 1) * sum(per_class), "rho": [0.0] * pairs}
        model |= rng.choice([{}, {"prob_a": [1.0] * pairs, "prob_b": [1.0] * pairs}])
    return ml("SVMClassifier", [examples(rng, 3)], 2, **model, **labels(rng, classes))


def svm_regressor(rng):
    vectors = rng.randint(0, 4)
    model = {
        "n_supports": vectors,
        "support_vectors": [1.0] * 3 * vectors or None,
        "coefficients": [1.0] * (vectors or 3),
    }
    return ml("SVMRegressor", [examples(rng, 3)], rho=[0.0], kernel_params=[1.0, 0.0, 2.0], **model)


def stumps(rng, vote, scores):
    """Two trees of one test each, whose ids need not count from 0."""
    root, left, right = rng.choice([(0, 1, 2), (3, 5, 1)])
    return {
        "nodes_treeids": [0, 0, 0, 5, 5, 5],
        "nodes_nodeids": [root, left, right] * 2,
        "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"] * 2,
        "nodes_featureids": [2, 0, 0] * 2,
        "nodes_values": [0.5] * 6,
        "nodes_truenodeids": [left, 0, 0] * 2,
        "nodes_falsenodeids": [right, 0, 0] * 2,
        f"{vote}_treeids": [0, 0, 5, 5],
        f"{vote}_nodeids": [left, right] * 2,
        f"{vote}_ids": sizes(rng, 4, 0, scores - 1),
        f"{vote}_weights": [0.25] * 4,
    }


def tree_ensemble_classifier(rng):
    classes = rng.randint(2, 4)
    model = stumps(rng, "class", classes) | labels(rng, classes, "classlabels_int64s")
    return ml("TreeEnsembleClassifier", [(rng.randint(1, 4), 3)], 2, rng.choice([1, 3]), **model)


def tree_ensemble_regressor(rng):
    targets = rng.randint(1, 3)
    model = stumps(rng, "target", targets) | {"n_targets": targets, "base_values": maybe(rng, [1.0] * targets)}
    return ml("TreeEnsembleRegressor", [(rng.randint(1, 4), 3)], 1, rng.choice([1, 3]), **model)


def tree_ensemble(rng):
    targets = rng.randint(1, 3)
    tensors = {"nodes_modes": ints([0]).astype(np.uint8), "nodes_splits": floats([0.5]), "leaf_weights": floats([1, 2])}
    model = {name: numpy_helper.from_array(array) for name, array in tensors.items()}
    model |= {"nodes_trueleafs": [1], "nodes_truenodeids": [0], "nodes_falseleafs": [1], "nodes_falsenodeids": [1]}
    model |= {"tree_roots": [0], "nodes_featureids": [2], "leaf_targetids": [0, targets - 1], "n_targets": targets}
    return ml("TreeEnsemble", [(rng.randint(1, 4), 3)], version=5, **model)


@pytest.mark.parametrize(
    "generate",
    [
        array_feature_extractor,
        binarizer,
        cast_map,
        category_mapper,
        dict_vectorizer,
        feature_vectorizer,
        imputer,
        label_encoder,
        linear_classifier,
        linear_regressor,
        normalizer,
        one_hot_encoder,
        scaler,
        svm_classifier,
        svm_regressor,
        tree_ensemble,
        tree_ensemble_classifier,
        tree_ensemble_regressor,
        zip_map,
    ],
)
def test_claims_hold_in_onnxruntime(bin_dir, tmp_path, generate):
    # A dense CastMap is as long as the map that it is given.
    compare(bin_dir, tmp_path, generate, count=24, resolved=0.25 if generate is cast_map else 1)
