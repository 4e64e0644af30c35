"""The pipeline example against the same steps in numpy."""

import numpy as np
import onnx
import pytest
from support import check, run, session

CLASS_WEIGHTS = np.array([[1.5, -0.5, 0.25, 1], [-1, 2, -0.25, 0.5], [0.25, 0.25, 0.5, 2]])
CLASS_BIASES = np.array([0, 0.5, -1.75])


def reference(size, color, weight):
    key = np.array([[{"red": 1, "green": 2, "blue": 3}.get(word, 0)] for (word,) in color])
    features = np.hstack([size, key, weight])
    ripeness = features @ np.array([[1], [-2], [0.5], [0.25]]) - 0.5
    raw = features @ CLASS_WEIGHTS.T + CLASS_BIASES
    probabilities = (0.5 + 0.5 * np.tanh(raw / 2)).astype(np.float32)
    total = probabilities.sum(1, keepdims=True)
    likely = probabilities / np.where(total > 0, total, 1)
    softmax = np.exp(raw - raw.max(1, keepdims=True))
    softmax /= softmax.sum(1, keepdims=True)
    return {
        "Color": key,
        "Features": features,
        "Fruit": np.array(["apple", "pear", "plum"])[softmax.argmax(1)][:, None],
        "FruitScore": softmax,
        "Likely": likely.argmax(1)[:, None] + 1,
        "LikelyScore": likely,
        "Raw": raw.argmax(1)[:, None] + 1,
        "RawScore": raw,
        "Ripe": (ripeness > 0.25) + 1,
        "RipeScore": ripeness,
        "Size": size,
        "Weight": weight,
    }


@pytest.fixture(scope="module", params=[9, 13, 21, 26])
def exported(request, bin_dir, tmp_path_factory):
    path = tmp_path_factory.mktemp("pipeline") / "pipeline.onnx"
    return path, run(bin_dir / "example_pipeline", path, "--opset", request.param).stdout


def compare(path, size, color, weight=None):
    runner = session(path)
    feed = {"Size": size, "Color": color} | ({} if weight is None else {"Weight": weight})
    expected = reference(size, color, np.ones((len(size), 1)) if weight is None else weight)
    assert [output.name for output in runner.get_outputs()] == [f"{name}.output" for name in expected]
    results = dict(zip(expected, runner.run(None, feed), strict=True))
    for name, result in results.items():
        assert result.shape == expected[name].shape, name
        if result.dtype == np.float32:
            np.testing.assert_allclose(result, expected[name], rtol=1e-4, atol=1e-5, err_msg=name)
        else:
            np.testing.assert_array_equal(result, expected[name], err_msg=name)
    return results


@pytest.mark.parametrize("rows", [1, 200])
@pytest.mark.parametrize("weighed", [False, True])
def test_matches_numpy(exported, rows, weighed):
    random = np.random.default_rng(rows)
    size = random.normal(size=(rows, 2)).astype(np.float32)
    color = random.choice(["red", "green", "blue", "unseen"], (rows, 1)).astype(object)
    results = compare(exported[0], size, color, random.random((rows, 1), np.float32) if weighed else None)
    if rows > 1:
        assert len(set(results["Fruit"].flat)) == 3
        assert set(results["Ripe"].flat) == {1, 2}


def test_probabilities_that_sum_to_zero_stay_finite(exported):
    size, color = np.zeros((1, 2), np.float32), np.array([["red"]], object)
    results = compare(exported[0], size, color, np.full((1, 1), -1000, np.float32))
    assert not results["LikelyScore"].any()


def test_a_dropped_step_leaves_no_trace(exported):
    path, log = exported
    check(path)
    assert "'look up the price': it calls native code" in log
    assert "'judge the price': it needs the column Price" in log
    assert "Abs" not in {node.op_type for node in onnx.load(path).graph.node}
    assert b"custom_mapping" not in path.read_bytes()
