"""Each fault of onnxruntime's tree operators: the runtime has it just where `check` says so, and `convert` avoids it.

ONNXDET_RELEASE names another release, such as 1.31.1, to ask in place of the oracle's.
"""

import json
import os
import sys

import numpy as np
import onnx
import pytest
import random_trees as trees
from random_trees import EQUAL, LOGISTIC, NONE, NOT_EQUAL, ONE_OF
from support import ROOT, check, run

sys.path.append(str(ROOT / "tools" / "targets"))
from runtimes import Runtime

ROWS = np.float32([[x, 0, 0] for x in (0, 1, 1.5, 2, 3, 40, np.nan)])


def split(node, threshold, if_true, if_false, comparison=0, categories=(), missing=False):
    test = {"feature": 0, "comparison": comparison, "threshold": float(threshold), "categories": list(categories)}
    return test | {"id": node, "if_true": if_true, "if_false": if_false, "missing_is_true": missing}


def forest_of(splits, leaves, copies=1, **changes):
    listed = [{"id": node, "values": [float(value) for value in values]} for node, values in leaves.items()]
    tree = {"splits": splits, "leaves": listed, "first_output": 0, "root": 0}
    forest = {"trees": [tree] * copies, "outputs": len(listed[0]["values"]), "aggregation": trees.SUM}
    return forest | {"base_values": [], "transform": NONE} | changes


def one_split(low, high, **changes):
    return forest_of([split(0, 0.5, 1, 2)], {1: low, 2: high}, **changes)


def edited(model, **changes):
    attributes = model.graph.node[0].attribute
    for name, value in changes.items():
        next(each for each in attributes if each.name == name).CopyFrom(onnx.helper.make_attribute(name, value))
    return model


def scores(forest, form=trees.regressor, **changes):
    return edited(form(forest), **changes), [trees.transformed(trees.raw_scores(forest, ROWS), forest["transform"])]


def classes(forest, labels, **changes):
    raw = trees.raw_scores(forest, ROWS)
    if forest["outputs"] == 1 and len(labels) == 2:
        raw = np.hstack([(forest["transform"] == NONE and raw.min() >= 0) - raw, raw])
    right = [np.array(labels)[raw.argmax(axis=1)], trees.transformed(raw, forest["transform"])]
    return edited(trees.classifier(forest, labels), **changes), right


def cases():
    """By words of the finding, or None for a usual form; each with its right outputs."""
    plain = one_split([1], [2])
    yield None, scores(plain)
    yield None, scores(plain, trees.ensemble)
    yield None, classes(one_split([-1], [2], transform=LOGISTIC), [10, 20])
    yield None, classes(one_split([1, 0, 0], [0, 0.4, 0.6], transform=trees.SOFTMAX), [10, 20, 30])
    yield "another type", (trees.regressor(plain, reals=np.float64), scores(plain)[1])

    interleaved = {"nodes_treeids": [0, 1, 0, 0, 1, 1], "nodes_nodeids": [0, 0, 1, 2, 1, 2]}
    interleaved |= {"nodes_modes": ["BRANCH_LEQ"] * 2 + ["LEAF"] * 4, "nodes_values": [0.5] * 6}
    interleaved |= {"nodes_truenodeids": [1] * 6, "nodes_falsenodeids": [2] * 6}
    yield "in one run", scores(one_split([1], [2], copies=2), **interleaved)
    yield "small ids", scores(plain, nodes_nodeids=[0, 1, 9], nodes_falsenodeids=[9, 0, 0], target_nodeids=[1, 9])
    yield "a feature which", scores(plain, nodes_featureids=[0, 9, 9])
    yield "false branch joins", scores(forest_of([split(0, 2, 1, 3), split(1, 1, 2, 3)], {2: [1], 3: [2]}))

    twice = {"target_treeids": [0] * 3, "target_ids": [0] * 3, "target_nodeids": [1, 1, 2]}
    yield "one weight", scores(plain, **twice, target_weights=[0.25, 0.75, 2.0])
    yield "base value", scores(one_split([1], [2], outputs=2, base_values=[10.0, 20.0]))
    for transform in (LOGISTIC, trees.SOFTMAX, trees.SOFTMAX_ZERO):
        for form in (trees.regressor, trees.ensemble):
            yield "ignores this post_transform", scores(plain | {"transform": transform}, form)

    yield "never picks", classes(one_split([-1], [2], outputs=3), [10, 20, 30])
    yield "one or two classes", classes(one_split([0.8, 0.2], [0.3, 0.7]), [10, 20])
    yield "one or two classes", classes(plain, [10])
    yield "for a margin", classes(one_split([0.2], [0.7]), [10, 20])
    yield "ignores LOGISTIC", classes(one_split([0.2], [0.7], transform=LOGISTIC), [10, 20])

    for form in (trees.regressor, trees.ensemble):
        yield "BRANCH_NEQ", scores(forest_of([split(0, 2, 1, 2, NOT_EQUAL)], {1: [1], 2: [2]}), form)
    equalities = [split(0, 99, 1, 6), split(1, 2, 3, 2, EQUAL), split(2, 1, 4, 5, EQUAL)]
    yield "look alike", scores(forest_of(equalities, {3: [1, 5], 4: [1, 6], 5: [0, 0], 6: [7, 7]}))
    yield (
        "all equalities",
        scores(forest_of([split(0, 0, 2, 1, EQUAL), split(1, 1, 3, 4, EQUAL)], {2: [1], 3: [2], 4: [3]})),
    )
    fractions = [split(0, 99, 1, 4), split(1, 0, 2, 3, ONE_OF, [1.5, 3, 40])]
    yield "fractions", scores(forest_of(fractions, {2: [1], 3: [2], 4: [3]}), trees.ensemble)
    yield "the wrong leaf", scores(forest_of([split(0, 0, 2, 2)], {1: [1], 2: [2]}), trees.ensemble)
    two_levels = forest_of([split(0, 0.5, 2, 1), split(1, 1.5, 3, 4)], {3: [3], 2: [2], 4: [4]})
    yield "a root for a leaf", scores(two_levels, trees.ensemble)
    # Written anew, the second tree's root would have the same number on both branches.
    after_plain = two_levels | {"trees": plain["trees"] + two_levels["trees"], "transform": LOGISTIC}
    yield "ignores this post_transform", scores(after_plain, trees.ensemble)
    for transform in (LOGISTIC, trees.SOFTMAX):
        yield "SOFTMAX for LOGISTIC", scores(one_split([1], [2], outputs=2, transform=transform), trees.ensemble)


@pytest.fixture(scope="module")
def runtime():
    child = Runtime(os.environ.get("ONNXDET_RELEASE"))
    yield child
    child.close()


@pytest.fixture
def command(bin_dir, tmp_path, runtime):
    def under_target(verb, model, *more):
        onnx.save(model, tmp_path / "in.onnx")
        target = f"onnxruntime-{runtime.release}"
        return run(bin_dir / "onnxdet", verb, "--target", target, "in.onnx", *more, status=None, cwd=tmp_path)

    return under_target


def is_right(outcome, right):
    return not outcome.failed_at and all(
        np.allclose(actual, expected, atol=1e-6) for actual, expected in zip(outcome.outputs, right, strict=True)
    )


@pytest.mark.parametrize(("words", "case"), list(cases()))
def test_a_fault_is_reported_where_it_is_real_and_avoided(runtime, command, tmp_path, words, case):
    model, right = case
    report = command("check", model)
    assert is_right(runtime.attempt(model.SerializeToString(), {"x": ROWS}), right) == (report.returncode == 0), report
    if model.graph.node[0].op_type != "TreeEnsemble" or runtime.release > "1.20":
        assert report.returncode == 0 or (words is not None and words in report.stdout)
    converted = command("convert", model, "out.onnx")
    assert converted.returncode == 0, converted.stderr
    check(tmp_path / "out.onnx")
    assert is_right(runtime.attempt((tmp_path / "out.onnx").read_bytes(), {"x": ROWS}), right)


def test_a_very_deep_tree_is_refused(command):
    depth = 10_001
    splits = [split(level, -1, depth + 1 + level, level + 1) for level in range(depth)]
    model = trees.regressor(forest_of(splits, {depth + level: [1] for level in range(depth + 1)}))
    assert "more than 10,000 levels deep" in command("convert", model, "out.onnx").stderr


@pytest.fixture
def describe(bin_dir, tmp_path):
    """Returns the message of the refusal, or writes out.onnx."""

    def build(forest, version, dtype=np.float32):
        job = {"forest": forest, "features": trees.FEATURES, "version": version, "double": dtype == np.float64}
        jobs = json.dumps([job | {"out": str(tmp_path / "out.onnx")}])
        return json.loads(run(bin_dir / "oracle_described_forests", input=jobs).stdout)[0]

    return build


def nested_sets(count, size, offset):
    """Sets of every second number on features 0 and 1 in turn, each on one branch or the other of the last."""
    splits = []
    for level in range(count):
        branches = (level + 1, -1 - level) if level % 3 == 1 else (-1 - level, level + 1)
        members = [2.0 * (i + level) + offset for i in range(size)]
        splits.append(split(level, 0, *branches, ONE_OF, members, missing=level % 4 == 0) | {"feature": level % 2})
    return forest_of(splits, {count: [0.1]} | {-1 - level: [level + 1] for level in range(count)})


def assert_gives_its_scores(runtime, path, forest, dtype):
    check(path)
    numbers = [*np.arange(0, 50, 0.5), 2046, 2048, 2048.5, 2050, 39998, 39998.5, 40000, -2, *[np.nan] * 9]
    rows = np.random.default_rng(0).choice(numbers, (300, trees.FEATURES)).astype(dtype)
    for optimize in (False, True):
        outcome = runtime.attempt(path.read_bytes(), {"x": rows}, optimize)
        assert is_right(outcome, [trees.raw_scores(forest, rows)]), outcome.message


@pytest.mark.parametrize(("version", "dtype"), [(1, np.float64), (None, np.float32), (5, np.float32), (5, np.float64)])
@pytest.mark.parametrize(("count", "size", "offset"), [(1, 20_000, 0), (2, 20_000, 0.5), (40, 500, 0)])
def test_sets_of_any_size_run(runtime, describe, tmp_path, version, dtype, count, size, offset):
    forest = nested_sets(count, size, offset)
    forest["trees"] += nested_sets(1, 40, 0)["trees"]
    assert describe(forest, version, dtype) is None
    assert_gives_its_scores(runtime, tmp_path / "out.onnx", forest, dtype)


def test_a_large_set_converts_down_and_back(runtime, bin_dir, tmp_path):
    forest, path = nested_sets(2, 20_000, 0), tmp_path / "model.onnx"
    onnx.save(trees.ensemble(forest), path)
    for version in (3, 5):
        run(bin_dir / "onnxdet", "convert", "--domain", trees.ML, "--opset", version, path, path)
        assert_gives_its_scores(runtime, path, forest, np.float32)


@pytest.mark.parametrize(("version", "other_form"), [(3, trees.ensemble), (5, trees.regressor)])
def test_the_deepest_tree_runs_and_a_deeper_one_is_refused(runtime, describe, bin_dir, tmp_path, version, other_form):
    def ladder(depth):
        splits = [split(level, level, depth + 1 + level, level + 1) for level in range(depth)]
        return forest_of(splits, {depth + level: [level] for level in range(depth + 1)})

    assert describe(ladder(10_000), version) is None
    rows = np.float32([[3, 0, 0], [9_999, 0, 0], [10_000, 0, 0]])
    assert is_right(runtime.attempt((tmp_path / "out.onnx").read_bytes(), {"x": rows}), [[[4], [10_000], [0]]])

    assert "tree 0 has 10001 levels" in describe(ladder(10_001), version)
    onnx.save(other_form(ladder(20_000)), tmp_path / "in.onnx")
    words = ["convert", "--domain", trees.ML, "--opset", version, "in.onnx", "out.onnx"]
    assert "more than 10,000 levels deep" in run(bin_dir / "onnxdet", *words, status=1, cwd=tmp_path).stderr
