"""Measures `onnxdet infer` on real models: how many values it resolves, and whether onnxruntime agrees.

Each subfolder of FOLDER holds a model.onnx and test_data_set_*/input_*.pb. What the model says about its inner values
and outputs is removed first. The exit status is 1 if any claim is false.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
import onnxruntime


def evaluate_dim(dim: onnx.TensorShapeProto.Dimension, sizes: Mapping[str, int]) -> int | None:
    """The size that a dimension claims, given those of the inputs' symbols. None if it claims nothing."""
    if dim.HasField("dim_value"):
        return int(dim.dim_value)
    if dim.dim_param in sizes:
        return sizes[dim.dim_param]
    text = dim.dim_param
    for symbol, size in sizes.items():
        if not symbol.isidentifier():
            text = text.replace(f"({symbol})", str(size))
    text = re.sub(r"[A-Za-z_]\w*\b(?!\()", lambda word: str(sizes.get(word[0], "?")), text)
    if not re.fullmatch(r"(min|max|//|\*(?!\*)|[-+(),\d])+", text):
        return None
    return int(eval(text))  # Only arithmetic is left.


def is_resolved(value: onnx.TypeProto, sizes: Mapping[str, int]) -> bool:
    tensor = value.tensor_type
    return tensor.HasField("shape") and all(evaluate_dim(dim, sizes) is not None for dim in tensor.shape.dim)


def holds(value: onnx.TypeProto, sizes: Mapping[str, int], actual: np.ndarray) -> bool:
    """Whether all that the type claims is true of the array."""
    tensor = value.tensor_type
    if tensor.elem_type != onnx.helper.np_dtype_to_tensor_dtype(actual.dtype):
        return False
    claims = [evaluate_dim(dim, sizes) for dim in tensor.shape.dim]
    return not tensor.HasField("shape") or (
        len(claims) == actual.ndim
        and all(claim in (None, size) for claim, size in zip(claims, actual.shape, strict=True))
    )


def infer(program: Path, model: onnx.ModelProto) -> dict[str, onnx.TypeProto]:
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "before.onnx"), Path(folder, "after.onnx")
        onnx.save(model, before)
        subprocess.run([program, "infer", before, after], check=True)
        graph = onnx.load(after).graph
    return {value.name: value.type for value in [*graph.value_info, *graph.output]}


def open_session(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    """Unoptimized, so that every size is computed rather than folded from a declaration."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def symbol_sizes(model: onnx.ModelProto, feeds: Mapping[str, np.ndarray]) -> dict[str, int]:
    return {
        dim.dim_param: size
        for value in model.graph.input
        if value.name in feeds
        for dim, size in zip(value.type.tensor_type.shape.dim, feeds[value.name].shape, strict=False)
        if dim.dim_param
    }


def measure(program: Path, folder: Path, *, verbose: bool) -> tuple[int, int, int]:
    """The numbers of tensors that the main graph's nodes produce, of those resolved, and of those claimed falsely."""
    model = onnx.load(folder / "model.onnx")
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.ClearField("type")
    types = infer(program, model)

    producers = {name: node.op_type for node in model.graph.node for name in node.output if name}
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in producers)
    session = open_session(model)
    tensors: set[str] = set()
    unresolved: set[str] = set()
    false: set[str] = set()
    for data in sorted(folder.glob("test_data_set_*")):
        feeds = {
            value.name: onnx.numpy_helper.to_array(onnx.load_tensor(data / f"input_{index}.pb"))
            for index, value in enumerate(session.get_inputs())
        }
        sizes = symbol_sizes(model, feeds)
        for name, actual in zip(producers, session.run(None, feeds), strict=True):
            if not isinstance(actual, np.ndarray):
                continue
            tensors.add(name)
            claimed = types.get(name, onnx.TypeProto())
            wrong = name in types and not holds(claimed, sizes, actual)
            vague = not is_resolved(claimed, sizes)
            if wrong or (vague and verbose and name not in unresolved):
                verdict = "FALSE" if wrong else "unresolved"
                print(
                    f"  {verdict}: {producers[name]} {name}: {onnx.helper.printable_type(claimed)} for {actual.shape}"
                )
            if wrong:
                false.add(name)
            if vague:
                unresolved.add(name)
    return len(tensors), len(tensors - unresolved), len(false)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the onnxdet command")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--verbose", action="store_true", help="list the values that are not resolved")
    arguments = parser.parse_args()
    models = sorted(arguments.folder.glob("*/model.onnx"))
    if not models:
        parser.error(f"no */model.onnx in {arguments.folder}")

    def report(name: str, values: int, resolved: int, false: int) -> None:
        print(f"{name:24}{resolved:6} of {values:6} resolved ({resolved / max(values, 1):6.1%}), {false} false")

    rows = []
    for model in models:
        rows.append(measure(arguments.program, model.parent, verbose=arguments.verbose))
        report(model.parent.name, *rows[-1])
    report("all", *map(sum, zip(*rows, strict=True)))
    return int(any(false for _, _, false in rows))


if __name__ == "__main__":
    sys.exit(main())
