"""Random forests as plain dictionaries, what they mean, and ONNX's three operators made from them by hand."""

import operator
from statistics import NormalDist

import numpy as np
from onnx import TensorProto, helper, numpy_helper

ML = "ai.onnx.ml"
FEATURES = 3
COMPARISONS = [operator.le, operator.lt, operator.ge, operator.gt, operator.eq, operator.ne]
MODES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]
EQUAL, NOT_EQUAL, ONE_OF = 4, 5, 6
AGGREGATES = ["AVERAGE", "SUM", "MIN", "MAX"]
MEAN, SUM = 0, 1
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"]
NONE, SOFTMAX, LOGISTIC, SOFTMAX_ZERO, PROBIT, EXP = range(6)

EXACT = [0.0, 1.0, 2.0, 3.0, 31.0, 33.0, 70.0, -1.0, 0.5, -2.5]
INEXACT = [0.1, -0.1, 1 + 1e-12, 2 - 1e-12, 1e-60, -1e-60, 3e-42, 1e60, -1e60, 2.0**24 + 1]


def random_tree(rng, width, numbers, comparisons, first_output=0):
    ids = rng.sample(rng.choice([range(40), range(-20, 20), range(10**12)]), 31)
    splits, leaves = [], []

    def grow(depth):
        node = {"id": ids.pop()}
        if depth == 0 or rng.random() < 0.2:
            leaves.append(node | {"values": [rng.choice([0, 1, 1, -0.75, 0.25, 2]) for _ in range(width)]})
            return node["id"]
        comparison = rng.choice(comparisons)
        node |= {"feature": rng.choice([0, 0, 1, 2]), "comparison": comparison, "threshold": rng.choice(numbers)}
        node["categories"] = rng.sample(numbers, rng.randint(1, 4)) if comparison == ONE_OF else []
        node |= {"if_true": grow(depth - 1), "if_false": grow(depth - 1), "missing_is_true": rng.random() < 0.4}
        splits.append(node)
        return node["id"]

    root = grow(rng.randint(1, 4))
    rng.shuffle(splits)
    rng.shuffle(leaves)
    return {"splits": splits, "leaves": leaves, "first_output": first_output, "root": root}


def random_forest(rng, numbers, *, outputs=None, whole_leaves=False, sets=True, least_trees=1):
    outputs = outputs or rng.randint(1, 4)
    comparisons = rng.choice([range(7), range(7), [0], [EQUAL], [EQUAL, NOT_EQUAL, ONE_OF]])
    comparisons = [each for each in comparisons if sets or each != ONE_OF]
    trees = []
    for _ in range(rng.randint(least_trees, 4)):
        width = outputs if whole_leaves else rng.randint(1, outputs)
        trees.append(random_tree(rng, width, numbers, comparisons, rng.randint(0, outputs - width)))
    base = rng.choice([[], [rng.choice([0.5, -1.0, 0.0]) for _ in range(outputs)]])
    transform = rng.choice([NONE, NONE, SOFTMAX, LOGISTIC])
    return {
        "trees": trees,
        "outputs": outputs,
        "aggregation": rng.randrange(4),
        "base_values": base,
        "transform": transform,
    }


def rows_around(numbers, dtype, seed=0):
    """Rows of the numbers themselves, their neighbours in the type, infinities and NaNs."""
    with np.errstate(over="ignore"):
        at = np.array(numbers).astype(dtype)
        near = [np.nextafter(at, dtype(side)) for side in (np.inf, -np.inf)]
    values = np.concatenate([at, at, *near, np.array([np.inf, -np.inf, -0.0] + [np.nan] * 6, dtype)])
    return np.random.default_rng(seed).choice(values, (200, FEATURES))


def reach(tree, row):
    nodes = {node["id"]: node for node in tree["splits"] + tree["leaves"]}
    node = nodes[tree["root"]]
    while "values" not in node:
        x = row[node["feature"]]
        if np.isnan(x):
            holds = node["missing_is_true"]
        elif node["comparison"] == ONE_OF:
            holds = x in node["categories"]
        else:
            holds = COMPARISONS[node["comparison"]](x, node["threshold"])
        node = nodes[node["if_true" if holds else "if_false"]]
    return node["values"]


def raw_scores(forest, rows):
    """In exact comparisons and in doubles."""
    combine = [lambda values: sum(values) / len(values), sum, min, max][forest["aggregation"]]
    scores = []
    for row in rows.tolist():
        votes = [[] for _ in range(forest["outputs"])]
        for tree in forest["trees"]:
            for output, value in enumerate(reach(tree, row), tree["first_output"]):
                votes[output].append(value)
        scores.append([combine(values or [0.0]) for values in votes])
    return np.array(scores, float) + (forest["base_values"] or 0)


def transformed(scores, transform):
    if transform in (SOFTMAX, SOFTMAX_ZERO):
        powers = np.exp(scores) * ((scores != 0) | (transform == SOFTMAX))
        return powers / powers.sum(axis=1, keepdims=True)
    if transform == PROBIT:
        return np.vectorize(NormalDist().inv_cdf)(scores)
    return {NONE: scores, LOGISTIC: 1 / (1 + np.exp(-scores)), EXP: np.exp(scores)}[transform]


def model_of(name, attributes, dtype, version, outputs):
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    results = [helper.make_tensor_value_info("y", element if version == 5 else TensorProto.FLOAT, ["N", outputs])]
    if name == "TreeEnsembleClassifier":
        label = TensorProto.STRING if "classlabels_strings" in attributes else TensorProto.INT64
        results.insert(0, helper.make_tensor_value_info("labels", label, ["N"]))
    node = helper.make_node(name, ["x"], [result.name for result in results], domain=ML, **attributes)
    graph = helper.make_graph([node], "trees", [helper.make_tensor_value_info("x", element, ["N", FEATURES])], results)
    return helper.make_model(
        graph, ir_version=10 if version == 5 else 8, opset_imports=[helper.make_opsetid(ML, version)]
    )


def by_id(forest, rng=None, *, vote="target", reals=None):
    """The lists of the older operators. With `rng` the nodes are in any order, and some weights come in two halves."""
    nodes, votes = [], []
    for number, tree in enumerate(forest["trees"]):
        members = sorted(tree["splits"] + tree["leaves"], key=lambda node: node["id"] != tree["root"])
        ids = {node["id"]: position for position, node in enumerate(members)}
        for node in members:
            if "values" in node:
                nodes.append((number, ids[node["id"]], "LEAF", 0, 0.0, 0, 0, 0))
                for output, value in enumerate(node["values"], tree["first_output"]):
                    parts = 2 if rng and forest["aggregation"] in (MEAN, SUM) and rng.random() < 0.1 else 1
                    votes += [(number, ids[node["id"]], output, value / parts)] * parts
                continue
            test = MODES[node["comparison"]], node["feature"], node["threshold"]
            branches = ids[node["if_true"]], ids[node["if_false"]], int(node["missing_is_true"])
            nodes.append((number, ids[node["id"]], *test, *branches))
    if rng:
        rng.shuffle(nodes)
        rng.shuffle(votes)
    names = "treeids nodeids modes featureids values truenodeids falsenodeids missing_value_tracks_true"
    lists = {f"nodes_{name}": list(items) for name, items in zip(names.split(), zip(*nodes, strict=True), strict=True)}
    lists |= {
        f"{vote}_{name}": list(items)
        for name, items in zip(["treeids", "nodeids", "ids", "weights"], zip(*votes, strict=True), strict=True)
    }
    if forest["base_values"]:
        lists["base_values"] = forest["base_values"]
    for name in ["nodes_values", f"{vote}_weights", "base_values"]:
        if reals and name in lists:
            lists[name + "_as_tensor"] = numpy_helper.from_array(np.array(lists.pop(name), reals))
    return lists | {"post_transform": TRANSFORMS[forest["transform"]]}


def regressor(forest, dtype=np.float32, rng=None, reals=None, **changes):
    attributes = by_id(forest, rng, reals=reals)
    attributes |= {"n_targets": forest["outputs"], "aggregate_function": AGGREGATES[forest["aggregation"]]}
    return model_of("TreeEnsembleRegressor", attributes | changes, dtype, 3, forest["outputs"])


def classifier(forest, labels, dtype=np.float32, rng=None):
    attributes = by_id(forest, rng, vote="class")
    attributes["classlabels_strings" if isinstance(labels[0], str) else "classlabels_int64s"] = labels
    return model_of("TreeEnsembleClassifier", attributes, dtype, 3, len(labels))


def ensemble(forest, dtype=np.float32):
    """A TreeEnsemble, from trees that have a split and whose leaves have one value."""
    splits = [(number, node) for number, tree in enumerate(forest["trees"]) for node in tree["splits"]]
    leaves = [(number, node) for number, tree in enumerate(forest["trees"]) for node in tree["leaves"]]
    places = {
        (number, node["id"]): (place, int(nodes is leaves))
        for nodes in (splits, leaves)
        for place, (number, node) in enumerate(nodes)
    }
    reals = {
        "nodes_splits": [node["threshold"] for _, node in splits],
        "leaf_weights": [node["values"][0] for _, node in leaves],
        "membership_values": [x for _, node in splits if node["categories"] for x in [*node["categories"], np.nan]],
    }
    attributes = {name: numpy_helper.from_array(np.array(items, dtype)) for name, items in reals.items() if items}
    for side in ("true", "false"):
        children = [places[number, node[f"if_{side}"]] for number, node in splits]
        attributes[f"nodes_{side}nodeids"], attributes[f"nodes_{side}leafs"] = zip(*children, strict=True)
    attributes |= {
        "nodes_modes": numpy_helper.from_array(np.array([node["comparison"] for _, node in splits], np.uint8)),
        "nodes_featureids": [node["feature"] for _, node in splits],
        "nodes_missing_value_tracks_true": [int(node["missing_is_true"]) for _, node in splits],
        "leaf_targetids": [forest["trees"][number]["first_output"] for number, _ in leaves],
        "tree_roots": [places[number, tree["root"]][0] for number, tree in enumerate(forest["trees"])],
        "n_targets": forest["outputs"],
        "aggregate_function": forest["aggregation"],
        "post_transform": forest["transform"],
    }
    return model_of("TreeEnsemble", attributes, dtype, 5, forest["outputs"])


def random_ensemble_forest(rng):
    """One that `ensemble` takes. The operators' mean counts every tree, so that is used with one output only."""
    forest = random_forest(rng, EXACT) | {"base_values": [], "trees": []}
    if forest["aggregation"] == MEAN:
        forest["outputs"] = 1
    comparisons = rng.choice([range(7), [ONE_OF], [EQUAL, ONE_OF]])
    while len(forest["trees"]) < forest["outputs"] + 1:
        tree = random_tree(rng, 1, EXACT, comparisons, len(forest["trees"]) % forest["outputs"])
        forest["trees"] += [tree] if tree["splits"] else []
    return forest
