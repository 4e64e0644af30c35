"""Fills a fuzzer's corpus from onnx's backend test data: seed_corpus.py TARGET FOLDER."""

import argparse
import copy
import itertools
from collections.abc import Iterator
from pathlib import Path

import onnx
from onnx import helper

LARGEST_SEED = 8192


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


def seeds(target: str) -> Iterator[onnx.ModelProto]:
    yield from sparse_models()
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
            yield constant if target in ("infer", "diff", "simplify") or index % 2 == 0 else model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    for number, seed in enumerate(seeds(arguments.target)):
        onnx.save(seed, arguments.folder / f"backend_{number}")
