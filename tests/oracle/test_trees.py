"""Described forests and converted tree operators give, in onnxruntime, what exact comparisons give."""

import json
import random

import numpy as np
import onnx
import pytest
import random_trees as trees
from onnx.reference import ReferenceEvaluator
from random_trees import EXACT, INEXACT, ML
from support import check, evaluate, run

LABELS = ["ash", "beech", "cedar", "elm"]


def assert_close(actual, expected, message=""):
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6, err_msg=str(message))


@pytest.fixture
def describe(bin_dir, tmp_path):
    def build(jobs):
        jobs = [job | {"features": trees.FEATURES, "out": str(tmp_path / f"{i}.onnx")} for i, job in enumerate(jobs)]
        refusals = json.loads(run(bin_dir / "oracle_described_forests", input=json.dumps(jobs)).stdout)
        assert not any(refusals), refusals
        return [onnx.load(job["out"]) for job in jobs]

    return build


@pytest.fixture
def convert(bin_dir, tmp_path):
    def to(version, models, refusals=False):
        paths = [str(tmp_path / f"{i}.onnx") for i in range(len(models))]
        for model, path in zip(models, paths, strict=True):
            onnx.save(model, path)
        jobs = [{"in": path, "out": path, "opset": version, "domain": ML} for path in paths]
        messages = json.loads(run(bin_dir / "oracle_convert", input=json.dumps(jobs)).stdout)
        if refusals:
            return messages
        assert not any(messages), messages
        for path in paths:
            check(path)
        return [onnx.load(path) for path in paths]

    return to


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("version", [1, 3, 5])
def test_a_described_forest_gives_its_scores(describe, version, dtype):
    rng = random.Random(version)
    numbers = EXACT if (version, dtype) == (1, np.float64) else EXACT + INEXACT
    forests = [trees.random_forest(rng, numbers, least_trees=0) for _ in range(60)]
    forests[0]["transform"] = trees.EXP
    rows = trees.rows_around(numbers, dtype)
    jobs = [{"forest": forest, "version": version, "double": dtype == np.float64} for forest in forests]
    for forest, model in zip(forests, describe(jobs), strict=True):
        check(model)
        (scores,) = evaluate(model, {"x": rows})
        assert scores.dtype == dtype
        assert_close(scores, trees.transformed(trees.raw_scores(forest, rows), forest["transform"]), forest)


def with_fine_leaves(forest, rng):
    """Its leaves differ only past a float's precision, or lie outside a float's range."""
    scale = rng.choice([1, 1, 1e-200, 1e200])
    for leaf in (leaf for tree in forest["trees"] for leaf in tree["leaves"]):
        leaf["values"] = [value * scale * (1700000000 + rng.randrange(50)) for value in leaf["values"]]
    return forest | {"transform": trees.NONE, "base_values": [value * scale for value in forest["base_values"]]}, scale


def assert_double_scores(model, forest, scale):
    check(model)
    rows = trees.rows_around(EXACT, np.float64)
    for optimize in (False, True):
        (scores,) = evaluate(model, {"x": rows}, optimize=optimize)
        np.testing.assert_allclose(scores, trees.raw_scores(forest, rows), rtol=0, atol=1e-5 * scale)
    assert evaluate(model, {"x": rows[:0]})[0].shape == (0, forest["outputs"])


@pytest.mark.parametrize(("version", "opset"), [(None, 21), (1, 9), (3, 13), (5, 21)])
def test_double_rows_give_double_precision(describe, version, opset):
    rng = random.Random(opset)
    cases = [with_fine_leaves(trees.random_forest(rng, EXACT, least_trees=0), rng) for _ in range(40)]
    models = describe([{"forest": forest, "version": version, "opset": opset, "double": True} for forest, _ in cases])
    for model, case in zip(models, cases, strict=True):
        assert_double_scores(model, *case)


@pytest.mark.parametrize("version", [1, 3])
def test_an_ensemble_of_doubles_keeps_its_precision_on_the_way_down(convert, version):
    rng = random.Random(version)
    cases = [with_fine_leaves(trees.random_ensemble_forest(rng), rng) for _ in range(30)]
    down = convert(version, [trees.ensemble(forest, np.float64) for forest, _ in cases])
    for case, *models in zip(cases, down, convert(5, down), strict=True):
        for model in models:
            assert_double_scores(model, *case)


@pytest.mark.parametrize(
    ("leaves", "aggregation", "needs_table"),
    [
        ([0.5, 3, -1000], trees.SUM, False),
        ([2.0**24, 1], trees.SUM, True),
        ([2.0**24 - 1, 2.0**24 - 2], trees.SUM, True),
        ([1, 2], trees.MEAN, False),
        ([1, 2, 2], trees.MEAN, True),
        ([2.0**40, 2.0**-40], trees.AGGREGATES.index("MAX"), False),
    ],
)
def test_only_scores_that_a_float_may_not_hold_are_looked_up(describe, leaves, aggregation, needs_table):
    stumps = [{"splits": [], "leaves": [{"id": 0, "values": [x]}], "first_output": 0, "root": 0} for x in leaves]
    forest = {"trees": stumps, "outputs": 1, "aggregation": aggregation, "base_values": [], "transform": trees.NONE}
    (model,) = describe([{"forest": forest, "version": 3, "double": True}])
    assert any(node.op_type == "Gather" for node in model.graph.node) == needs_table
    rows = np.zeros((1, trees.FEATURES))
    np.testing.assert_allclose(evaluate(model, {"x": rows})[0], trees.raw_scores(forest, rows), rtol=1e-15)


@pytest.mark.parametrize("version", [3, 5])
def test_the_reference_evaluator_reads_a_described_forest_alike(describe, version):
    """It loses its place in the list of sets at a category of 0, and where branches meet as fractions make them."""
    rng = random.Random(0)
    numbers = EXACT[1:8]
    forests = [trees.random_forest(rng, numbers, least_trees=0) for _ in range(20)]
    rows = trees.rows_around(numbers, np.float32)[:40]
    for forest, model in zip(
        forests, describe([{"forest": f, "version": version, "double": False} for f in forests]), strict=True
    ):
        assert_close(ReferenceEvaluator(model).run(None, {"x": rows})[0], evaluate(model, {"x": rows})[0], forest)


@pytest.mark.parametrize(("version", "opset"), [(1, 9), (3, 17), (5, 21)])
def test_a_described_classifier_gives_its_labels(describe, version, opset):
    rng = random.Random(version)
    forests = [trees.random_forest(rng, EXACT) | {"aggregation": trees.SUM} for _ in range(30)]
    for forest in forests:
        if forest["outputs"] == 1:
            forest["transform"] = rng.choice([trees.NONE, trees.LOGISTIC])
    rows = trees.rows_around(EXACT, np.float32)
    common = {"version": version, "opset": opset, "double": False}
    models = describe([common | {"forest": f, "labels": LABELS[: max(f["outputs"], 2)]} for f in forests])
    for forest, model in zip(forests, models, strict=True):
        scores = trees.raw_scores(forest, rows)
        if forest["outputs"] == 1:
            scores = np.hstack([(forest["transform"] == trees.NONE) - scores, scores])
        labels, probabilities = evaluate(model, {"x": rows})
        assert list(labels) == [LABELS[best] for best in scores.argmax(axis=1)]
        assert_close(probabilities, trees.transformed(scores, forest["transform"]))


@pytest.mark.parametrize("transform", [trees.SOFTMAX_ZERO, trees.PROBIT])
@pytest.mark.parametrize("version", [3, 5])
def test_the_rare_transforms(describe, version, transform):
    leaf = {"id": 0, "values": [0.25, 0.5, 0.0 if transform == trees.SOFTMAX_ZERO else 0.6]}
    forest = {"trees": [{"splits": [], "leaves": [leaf], "first_output": 0, "root": 0}], "outputs": 3}
    forest |= {"aggregation": trees.SUM, "base_values": [0.125, 0.25, 0], "transform": transform}
    rows = np.zeros((2, trees.FEATURES))
    (model,) = describe([{"forest": forest, "version": version, "double": True}])
    expected = trees.transformed(trees.raw_scores(forest, rows), transform)
    np.testing.assert_allclose(evaluate(model, {"x": rows})[0], expected, rtol=2e-3)


def test_softmax_zero_keeps_the_precision_of_doubles(describe):
    tree = {"splits": [], "leaves": [{"id": 0, "values": [1700000001, 0, 1700000002]}], "first_output": 0}
    forest = {
        "trees": [tree],
        "outputs": 3,
        "aggregation": trees.SUM,
        "base_values": [],
        "transform": trees.SOFTMAX_ZERO,
    }
    (model,) = describe([{"forest": forest, "version": 5, "double": True}])
    check(model)
    for optimize in (False, True):
        (scores,) = evaluate(model, {"x": np.zeros((1, trees.FEATURES))}, optimize=optimize)
        np.testing.assert_allclose(scores, [[1 / (1 + np.e), 0, np.e / (1 + np.e)]], rtol=1e-14)


def test_the_order_and_ids_of_nodes_do_not_reach_the_bytes(describe):
    forest = trees.random_forest(random.Random(3), EXACT, least_trees=4)

    def renumbered(node):
        return node | {key: 7 - 3 * node[key] for key in ("id", "if_true", "if_false") if key in node}

    twin = [
        tree | {key: [renumbered(node) for node in tree[key][::-1]] for key in ("splits", "leaves")}
        for tree in forest["trees"]
    ]
    first, second = describe([{"forest": f, "version": 5, "double": False} for f in (forest, forest | {"trees": twin})])
    assert first == second


@pytest.mark.parametrize(("dtype", "reals"), [(np.float32, None), (np.float32, np.float64), (np.float64, np.float64)])
def test_a_regressor_converts_to_5_and_back(convert, dtype, reals):
    rng = random.Random(1)
    numbers = EXACT + INEXACT if reals else EXACT
    forests = [trees.random_forest(rng, numbers, whole_leaves=True, sets=False) for _ in range(40)]
    rows = trees.rows_around(numbers, dtype)
    up = convert(5, [trees.regressor(forest, dtype, rng, reals) for forest in forests])
    for forest, *models in zip(forests, up, convert(3, up), strict=True):
        expected = trees.transformed(trees.raw_scores(forest, rows), forest["transform"])
        for model in models:
            assert_close(evaluate(model, {"x": rows})[0], expected, forest)


@pytest.mark.parametrize(("version", "dtype"), [(1, np.float32), (3, np.float16), (3, np.float32), (3, np.float64)])
def test_an_ensemble_converts_down_and_back(convert, version, dtype):
    rng = random.Random(2)
    forests = [trees.random_ensemble_forest(rng) for _ in range(30)]
    rows = trees.rows_around(EXACT, dtype)
    down = convert(version, [trees.ensemble(forest, dtype) for forest in forests])
    for forest, *models in zip(forests, down, convert(5, down), strict=True):
        expected = trees.transformed(trees.raw_scores(forest, rows), forest["transform"])
        for model in models:
            (scores,) = evaluate(model, {"x": rows})
            np.testing.assert_allclose(scores, expected, rtol=1e-3 if dtype == np.float16 else 1e-5, atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_a_classifier_converts_to_what_the_reference_evaluator_gives(convert, dtype):
    rng = random.Random(4)
    models = []
    for index in range(30):
        forest = trees.random_forest(rng, EXACT, whole_leaves=True, sets=False)
        labels = (LABELS if index % 2 else [10, 20, 5, 7])[: max(forest["outputs"], 2)]
        if forest["outputs"] == 1 and forest["transform"] == trees.NONE:
            for leaf in (leaf for tree in forest["trees"] for leaf in tree["leaves"]):
                leaf["values"] = [abs(leaf["values"][0]) / 4]
        models.append(trees.classifier(forest, labels, dtype))
    rows = np.clip(np.nan_to_num(trees.rows_around(EXACT, np.float32)), -99, 99)[:50].astype(dtype)
    up = convert(5, models)
    for source, *results in zip(models, up, convert(3, up), strict=True):
        expected_labels, expected = ReferenceEvaluator(source).run(None, {"x": rows})
        for result in results:
            labels, probabilities = evaluate(result, {"x": rows})
            assert list(labels) == list(expected_labels)
            assert_close(probabilities, expected)


def test_a_margin_of_two_classes_converts_to_what_onnxruntime_gives(convert):
    """With negative weights and no transform, converters rely on getting [-s, s]."""
    tree = trees.random_tree(random.Random(1), 1, EXACT, [0])
    tree["leaves"][0]["values"] = [-0.75]
    forest = {"trees": [tree], "outputs": 1, "aggregation": trees.SUM, "base_values": [0.25], "transform": trees.NONE}
    source, rows = trees.classifier(forest, [10, 20]), {"x": trees.rows_around(EXACT, np.float32)}
    for actual, expected in zip(evaluate(convert(5, [source])[0], rows), evaluate(source, rows), strict=True):
        assert_close(actual, expected)


def chain(depth, *, as_sets):
    """Splits in a row. As sets, three equalities share each true branch; otherwise both branches lead to the next."""
    count = depth * (3 if as_sets else 1)
    ids = range(count)
    attributes = {
        "nodes_modes": ["BRANCH_EQ" if as_sets else "BRANCH_LT"] * count + ["LEAF"] * 2,
        "nodes_values": [float(i % 3) for i in ids] + [0.0, 0.0],
        "nodes_truenodeids": [i // 3 * 3 + 3 if as_sets else i + 1 for i in ids] + [0, 0],
        "nodes_falsenodeids": [count + 1 if as_sets and i % 3 == 2 else i + 1 for i in ids] + [0, 0],
        "nodes_nodeids": list(range(count + 2)),
        "target_nodeids": [count, count + 1],
        "target_weights": [1.0, 2.0],
        "n_targets": 1,
    }
    attributes |= dict.fromkeys(["nodes_treeids", "nodes_featureids"], [0] * (count + 2))
    attributes |= dict.fromkeys(["target_treeids", "target_ids"], [0, 0])
    return trees.model_of("TreeEnsembleRegressor", attributes, np.float32, 3, 1)


def test_chains_of_equalities_become_sets(convert):
    (model,) = convert(5, [chain(8, as_sets=True)])
    assert model.ByteSize() < 1200
    assert evaluate(model, {"x": np.float32([[2, 0, 0], [3, 0, 0]])})[0].tolist() == [[1], [2]]


def test_what_cannot_be_converted_is_refused_with_its_cause(convert):
    broken = chain(2, as_sets=False)
    next(each for each in broken.graph.node[0].attribute if each.name == "nodes_truenodeids").ints[0] = 9
    doubling, dangling = convert(5, [chain(60, as_sets=False), broken], refusals=True)
    assert "tree 0, node" in doubling and "share their nodes" in doubling
    assert "node 9 of tree 0, which does not exist" in dangling


def test_an_ensemble_in_a_function_and_a_lone_row_convert(convert):
    forest = trees.random_forest(random.Random(5), EXACT, whole_leaves=True, sets=False) | {"transform": trees.LOGISTIC}
    rows = trees.rows_around(EXACT, np.float32)
    expected = trees.transformed(trees.raw_scores(forest, rows), trees.LOGISTIC)

    calling = trees.regressor(forest)
    body = [calling.graph.node.pop()]
    calling.functions.append(onnx.helper.make_function("local", "Trees", ["x"], ["y"], body, calling.opset_import))
    calling.graph.node.append(onnx.helper.make_node("Trees", ["x"], ["y"], domain="local"))
    calling.opset_import.append(onnx.helper.make_opsetid("local", 1))
    lone = trees.regressor(forest)
    lone.opset_import[0].version = 1
    del lone.graph.input[0].type.tensor_type.shape.dim[0]

    calling, lone = convert(5, [calling, lone])
    assert_close(evaluate(calling, {"x": rows})[0], expected)
    assert_close(evaluate(lone, {"x": rows[0]})[0], expected[:1])


@pytest.fixture
def compare(bin_dir, tmp_path):
    def diff(first, second, *options):
        onnx.save(first, tmp_path / "a.onnx")
        onnx.save(second, tmp_path / "b.onnx")
        return run(bin_dir / "onnxdet", "diff", "a.onnx", "b.onnx", *options, status=None, cwd=tmp_path).stdout

    return diff


def two_trees(threshold=0.5, weight=4.0, category=None):
    def tree(threshold, weight, category=None):
        split = {"id": 0, "feature": 0, "comparison": trees.ONE_OF if category else 0, "threshold": threshold}
        split |= {"categories": [category] if category else [], "if_true": 1, "if_false": 2, "missing_is_true": False}
        leaves = [{"id": 1, "values": [1.0]}, {"id": 2, "values": [weight]}]
        return {"splits": [split], "leaves": leaves, "first_output": 0, "root": 0}

    both = [tree(0.25, 2.0, category and 1.0), tree(threshold, weight, category)]
    return {"trees": both, "outputs": 1, "aggregation": trees.SUM, "base_values": [], "transform": trees.NONE}


@pytest.mark.parametrize(
    ("form", "split", "leaf"), [(trees.regressor, "node 0", "node 2"), (trees.ensemble, "node 1", "leaf 3")]
)
def test_diff_names_the_tree_and_node_and_tolerates_no_threshold(compare, form, split, leaf):
    model, shifted, heavier = form(two_trees()), form(two_trees(threshold=0.5000001)), form(two_trees(weight=4.001))
    assert compare(model, heavier).endswith(f" (tree 1, {leaf})\n")
    assert compare(model, heavier, "--tolerance", 0.01) == ""
    assert compare(model, shifted, "--tolerance", 0.01).endswith(f" (tree 1, {split})\n")
    assert compare(model, shifted, "--tolerance", 0.01, "--tolerate-thresholds") == ""


def test_diff_names_the_node_of_a_set(compare):
    first, second = (trees.ensemble(two_trees(category=category)) for category in (2.0, 3.0))
    assert compare(first, second, "--tolerance", 5).endswith("[2] 2.0 -> 3.0 (tree 1, node 1)\n")


def test_print_can_cut_the_lists_short(bin_dir, tmp_path):
    onnx.save(chain(2000, as_sets=False), tmp_path / "chain.onnx")
    whole, short = (
        run(bin_dir / "onnxdet", "print", tmp_path / "chain.onnx", *o).stdout for o in ([], ["--short-lists"])
    )
    assert whole.count("\n") > 800 and short.count("\n") < 40
    assert "14, 15, ... 2002 in all]" in short
