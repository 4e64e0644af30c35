"""Models written once with op::, at several opsets, against numpy."""

import numpy as np
import onnx
import pytest
from support import check, evaluate, run


@pytest.fixture(scope="module")
def folder(bin_dir, tmp_path_factory):
    path = tmp_path_factory.mktemp("typed")
    run(bin_dir / "oracle_typed_operators", path)
    return path


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def softmax(x, axis):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def compare(folder, name, inputs, expected):
    paths = sorted(folder.glob(f"{name}_*.onnx"))
    assert paths
    for path in paths:
        check(path)
        for result, wanted in zip(evaluate(path, inputs), expected, strict=True):
            assert result.shape == np.shape(wanted), path.name
            np.testing.assert_allclose(result, wanted, rtol=1e-4, atol=1e-4, err_msg=path.name)


@pytest.mark.parametrize("shift", [-2, 2])
def test_both_branches_at_every_opset(folder, shift):
    x = noise(4, 2, 3) + shift
    rows = (softmax(np.clip(np.maximum(x, 0) - x / 2, 0.25, 1), 1) * x).sum(1)
    assert (rows.sum() < 0) == (shift < 0)
    compare(folder, "gate", {"x": x}, [1 - rows if shift < 0 else rows])


@pytest.mark.parametrize(("batch", "length", "past"), [(2, 5, 0), (1, 1, 7), (3, 2, 3)])
def test_decoder_with_a_cache(folder, batch, length, past):
    ids = np.random.default_rng(0).integers(11, size=(batch, length))
    table, w, past_key = noise(11, 8), noise(8, 24), noise(batch, 2, past, 4)
    x = table[ids]
    normal = 1.5 * (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
    q, k, v = (part.reshape(batch, length, 2, 4).swapaxes(1, 2) for part in np.split(normal @ w, 3, -1))
    k, v = np.concatenate([past_key, k], 2), np.concatenate([-past_key, v], 2)
    scores = np.where(np.tri(length, past + length, past), q @ k.swapaxes(2, 3) / 2, -np.inf)
    x = x + (softmax(scores, -1) @ v).swapaxes(1, 2).reshape(x.shape)
    y = x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    compare(
        folder, "decoder", {"ids": ids, "past_key": past_key, "past_value": -past_key, "table": table, "w": w}, [y, k]
    )


@pytest.mark.parametrize(("a", "b"), [(1, 1), (2, 7), (7, 2), (6, 3), (9, 6)])
def test_symbolic_sizes_are_computed_at_run_time(folder, a, b):
    x = noise(a, b)
    sizes = [2 * a * b - a + 3, (a - b) // 2, a // (b - 4), 7, min(a, b), max(2 * a, b + 1)]
    compare(folder, "sizes", {"x": x}, [sizes, x.mean(1, keepdims=True), x.reshape(-1, 1, 1, 1), x.ravel()])


def test_a_function_reads_its_own_sizes(folder):
    x = noise(5, 3)
    mixed = x @ np.full((3, 3), 2)
    compare(folder, "function", {"x": x}, [np.where(mixed > 0, mixed, mixed / 4).reshape(3, 5)])


def test_a_value_grows_through_100_steps(folder):
    cache = row = noise(1, 3)
    for step in range(100):
        cache = np.vstack([cache, cache.mean(0) + step * row])
    compare(folder, "growing_loop", {"row": row}, [cache, 50, 3 * np.arange(1, 101)])


def test_a_condition_ends_a_loop_and_results_keep_their_order(folder):
    compare(folder, "while_loop", {"x": np.array(3, np.float32)}, [192, np.roll([1, 2, 3, 4], -6)])


@pytest.mark.parametrize("steps", [1, 20])
def test_scan(folder, steps):
    x, state, states = noise(3, steps), np.array([1.0, 2, 3]), []
    for column in x.T[::-1]:
        state = state * 0.5 + column
        states.append(-state)
    compare(folder, "scan", {"x": x, "decay": np.array(0.5, np.float32)}, [state, np.stack(states, 1)])


def test_sequence_map(folder):
    x = noise(5, 2)
    compare(folder, "sequence_map", {"x": x}, [x * x - x.max()])


def test_unused_optional_outputs_are_not_written(folder):
    x = noise(1, 2, 4)
    pooled = x.reshape(1, 2, 2, 2).max(-1) * [[2], [1.5]] + [[0], [1]]
    counts = np.unique(np.sign(x), return_counts=True)[1]
    compare(folder, "optional_outputs", {"x": x}, [pooled, x.argmax(-1)[..., None], counts])
    nodes = onnx.load(folder / "optional_outputs_21.onnx").graph.node
    written = {node.op_type: [bool(name) for name in node.output] for node in nodes}
    assert written["MaxPool"] == written["BatchNormalization"] == [True]
    assert written["TopK"] == [True, True]
    assert written["Unique"] == [True, False, False, True]


def test_attention_with_and_without_its_cache_outputs(folder):
    x, past = noise(1, 2, 3, 4), noise(1, 2, 5, 4)
    plain, cached = (softmax(x @ k.swapaxes(2, 3) / 2, -1) @ k for k in (x, np.concatenate([past, x], 2)))
    compare(folder, "attention", {"x": x, "past": past}, [plain, cached, -x])
