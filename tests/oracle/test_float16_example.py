"""examples/float16 against the float model that it was given."""

import numpy as np
import onnx
from support import check, evaluate, run

NORMALIZE = """
<ir_version: 8, opset_import: ["" : 17]>
g (float[N, 2] x) => (float[N, 2] y) <float epsilon = {1e-12}> {
  norm = ReduceL2 <axes = [1]> (x)
  divisor = Max(norm, epsilon)
  y = Div(x, divisor)
}"""


def test_a_tiny_epsilon_still_guards_a_division(bin_dir, tmp_path):
    onnx.save(onnx.parser.parse_model(NORMALIZE), tmp_path / "in.onnx")
    run(bin_dir / "example_float16", tmp_path / "in.onnx", tmp_path / "out.onnx")
    check(tmp_path / "out.onnx")
    for optimize in (False, True):
        (y,) = evaluate(tmp_path / "out.onnx", {"x": np.float32([[0, 0], [3, 4]])}, optimize=optimize)
        np.testing.assert_allclose(y, [[0, 0], [0.6, 0.8]], atol=1e-3)
