"""Times the Python package against onnx.helper, from nothing to the bytes of a model of 30,000 nodes."""

import statistics
import time
from collections.abc import Callable

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxdet import GraphBuilder, op

LAYERS, WIDTH, ROUNDS = 7500, 8, 7
WEIGHTS = np.random.default_rng(0).standard_normal((LAYERS, WIDTH, WIDTH), np.float32)


def with_onnxdet() -> bytes:
    g = GraphBuilder("layers")
    x = g.add_input("x", np.float32, ["N", WIDTH])
    for weight in WEIGHTS:
        x = op.Softmax(op.Relu(x @ g.add_initializer("w", weight)) + x, axis=1)
    g.add_output("y", x)
    return g.finish().serialize()


def helper_model() -> onnx.ModelProto:
    nodes, weights, x = [], [], "x"
    for i, weight in enumerate(WEIGHTS):
        weights.append(numpy_helper.from_array(weight, f"w{i}"))
        nodes += [
            helper.make_node("MatMul", [x, f"w{i}"], [f"product{i}"], f"MatMul{i}"),
            helper.make_node("Relu", [f"product{i}"], [f"positive{i}"], f"Relu{i}"),
            helper.make_node("Add", [f"positive{i}", x], [f"sum{i}"], f"Add{i}"),
            helper.make_node("Softmax", [f"sum{i}"], [x := f"x{i}"], f"Softmax{i}", axis=1),
        ]
    first, last = ([helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["N", WIDTH])] for name in ("x", x))
    return helper.make_model(
        helper.make_graph(nodes, "layers", first, last, weights), opset_imports=[helper.make_opsetid("", 21)]
    )


def unchecked() -> bytes:
    return bytes(helper_model().SerializeToString())


def checked() -> bytes:
    model = onnx.shape_inference.infer_shapes(helper_model(), check_type=True, strict_mode=True)
    onnx.checker.check_model(model)
    return bytes(model.SerializeToString())


def seconds(build: Callable[[], bytes]) -> float:
    start = time.process_time()
    build()
    return time.process_time() - start


def main() -> None:
    ways = {"onnxdet": with_onnxdet, "onnx.helper": unchecked, "onnx.helper, inference and checker": checked}
    rounds = [[seconds(build) for build in ways.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print("| built with | CPU ms | times as long |\n| --- | --- | --- |")
    for name, median in zip(ways, medians, strict=True):
        print(f"| {name} | {1000 * median:.0f} | {median / medians[0]:.1f} |")


if __name__ == "__main__":
    main()
