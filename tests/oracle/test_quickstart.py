"""examples/quickstart against numpy."""

import numpy as np
from support import check, evaluate, run


def test_the_quickstart_is_a_linear_classifier(bin_dir, tmp_path):
    run(bin_dir / "example_quickstart", cwd=tmp_path)
    check(tmp_path / "classifier.onnx")
    rows = np.random.default_rng(0).normal(size=(5, 4)).astype("float32")
    scores = np.exp(rows @ np.array([[0.5, -1, 0], [1, 0.25, -0.5], [-1, 0, 2], [0, 1, -0.25]]))
    (probabilities,) = evaluate(tmp_path / "classifier.onnx", {"x": rows})
    np.testing.assert_allclose(probabilities, scores / scores.sum(axis=1, keepdims=True), atol=1e-6)
