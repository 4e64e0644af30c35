"""Random built graphs are valid, and mean the same once inlined or embedded."""

import numpy as np
import onnx
from support import check, evaluate, run


def test_random_graphs(bin_dir, tmp_path):
    run(bin_dir / "oracle_random_graphs", tmp_path)
    paths = sorted(tmp_path.glob("*.built.onnx"))
    assert len(paths) == 28
    assert sum(bool(onnx.load(path).functions) for path in paths) > 14
    random = np.random.default_rng(0)
    for path in paths:
        inputs = {name: random.normal(size=(3, 2)).astype(np.float32) for name in ("x", "t_0")}
        check(path)
        assert onnx.load(path).SerializeToString() == path.read_bytes()
        expected = evaluate(path, inputs)
        for form in ("inlined", "embedded"):
            other = path.with_name(path.name.replace("built", form))
            check(other)
            assert not onnx.load(other).functions
            np.testing.assert_allclose(evaluate(other, inputs), expected, rtol=1e-5, atol=1e-6, err_msg=other.name)
