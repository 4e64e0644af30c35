"""Fills a fuzzer's corpus from onnx's backend test data: seed_corpus.py TARGET FOLDER."""

import argparse
import copy
import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path

import onnx
from onnx import helper

LARGEST_SEED = 8192
LAYERS = (
    "p = Conv(x, k, b) n = BatchNormalization(p, b, b, b, b) r = Relu(n) s = Add(r, x) y = Conv(s, k)",
    "p = ConvTranspose(x, k) m = Mul(p, b) y = MaxPool<kernel_shape = [2, 2]>(m)",
    "e = Gather(w, i) f = Flatten<axis = 2>(e) p = MatMul(f, w) s = Add(p, b) y = Gemm<transB = 1>(s, w, b)",
    "q = MatMul(x, w) t = Transpose<perm = [0, 1, 3, 2]>(x) s = MatMul(q, t) p = Softmax<axis = 3>(s) y = MatMul(p, x)",
    "p = MatMul(x, w) s = Sigmoid(p) m = Mul(p, s) z = Constant<value = int64[2] {1, -1}>() y = Reshape(m, z)",
    "y = If(c) <then_branch = t () => (u) { u = MatMul(x, w) }, else_branch = e () => (v) { v = Exp(x) }>",
)


def with_constant_inputs(model: onnx.ModelProto, data: Path) -> onnx.ModelProto:
    """Small inputs become initializers, so that the rules that read values are reached."""
    result = copy.deepcopy(model)
    for index in reversed(range(1, len(model.graph.input))):
        path = data / f"input_{index}.pb"
        if model.graph.input[index].type.HasField("tensor_type") and path.exists() and path.stat().st_size < 200:
            result.graph.initializer.append(onnx.load_tensor(path))
            result.graph.initializer[-1].name = model.graph.input[index].name
            del result.graph.input[index]
    for output in result.graph.output:
        output.ClearField("type")
    return result


def as_nested_calls(model: onnx.ModelProto) -> onnx.ModelProto:
    """The nodes move into a function, which another calls. The first node's attributes become the caller's."""
    result = copy.deepcopy(model)
    graph = result.graph
    inputs = list(dict.fromkeys([value.name for value in graph.input] + [value.name for value in graph.initializer]))
    outputs = [value.name for value in graph.output]
    result.opset_import.append(helper.make_opsetid("local", 1))
    result.ir_version = 10
    for name in ("Inner", "Outer"):
        call = helper.make_node(name, inputs, outputs, domain="local")
        for attribute in graph.node[0].attribute:
            if attribute.type != onnx.AttributeProto.GRAPH:
                call.attribute.append(attribute)
                attribute.CopyFrom(
                    onnx.AttributeProto(name=attribute.name, ref_attr_name=attribute.name, type=attribute.type)
                )
        parameters = [attribute.name for attribute in call.attribute]
        result.functions.append(
            helper.make_function("local", name, inputs, outputs, graph.node, result.opset_import, parameters)
        )
        graph.ClearField("node")
        graph.node.append(call)
    return result


def sparse_models() -> Iterator[onnx.ModelProto]:
    """The backend data has no sparse tensor, whose few bytes can stand for a huge one."""
    for size, opset in itertools.product((4, 1 << 20), (11, 21)):
        values = helper.make_tensor("w", onnx.TensorProto.INT64, [2], [1, 2])
        indices = helper.make_tensor("i", onnx.TensorProto.INT64, [2, 2], [0, 1, 2, 3])
        sparse = helper.make_sparse_tensor(values, indices, [size, size])
        nodes = [
            helper.make_node("Constant", [], ["c"], sparse_value=sparse),
            helper.make_node("Add", ["c", "w"], ["y"]),
        ]
        graph = helper.make_graph(nodes, "g", [], [onnx.ValueInfoProto(name="y")], sparse_initializer=[sparse])
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
        yield as_nested_calls(model)
        model.training_info.add().algorithm.CopyFrom(graph)
        model.training_info[0].algorithm.sparse_initializer[0].values.int64_data[0] = 3
        yield model


def layers() -> Iterator[onnx.ModelProto]:
    """The backend data has few weights that are large enough to be quantized, and few nodes that can be fused."""
    weights = {"w": [16, 16], "k": [16, 16, 1, 1], "b": [16]}
    for nodes, opset in itertools.product(LAYERS, (11, 17, 23)):
        header = f'<ir_version: 10, opset_import: ["": {opset}]>'
        model = onnx.parser.parse_model(f"{header} g (float[1,16,2,16] x, int64[1,3] i, bool c) => (y) {{ {nodes} }}")
        for name, shape in weights.items():
            numbers = [1 + i % 7 / 8 for i in range(math.prod(shape))]
            if re.search(rf"\b{name}\b", nodes):
                model.graph.initializer.append(helper.make_tensor(name, onnx.TensorProto.FLOAT, shape, numbers))
        yield from (model, as_nested_calls(model))


def seeds(target: str) -> Iterator[onnx.ModelProto]:
    yield from sparse_models()
    yield from layers()
    for index, path in enumerate(sorted((Path(onnx.__file__).parent / "backend/test/data").rglob("model.onnx"))):
        if path.stat().st_size > LARGEST_SEED:
            continue
        model = onnx.load(path)
        constant = with_constant_inputs(model, path.parent / "test_data_set_0")
        if target == "inline" or index % 16 == 0:
            yield as_nested_calls(constant)
        if target == "diff":
            constant.training_info.add().algorithm.CopyFrom(constant.graph)
        if target != "inline":
            yield constant if target in ("infer", "diff", "simplify", "precision") or index % 2 == 0 else model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    for number, seed in enumerate(seeds(arguments.target)):
        onnx.save(seed, arguments.folder / f"backend_{number}")
