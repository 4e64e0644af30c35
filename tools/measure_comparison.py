"""Measures `onnxdet run` and `diff --run` on folders that each hold a model.onnx and its test_data_set_N.

Each model must run with no option, and agree with its simplified and converted forms. Then seeded changes are planted
in it: another operator, attribute or weight, or two operands swapped. A change counts if the stored inputs show it by
0.1% of an output's largest number. `diff --run` is not given those inputs. The exit status is 1 if a model fails, if
less than 98% of the changes are found, or if less than 95% are found at their node.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

sys.path.append(str(Path(__file__).parent / "targets"))
from runtimes import Runtime  # noqa: E402

ALIKE = [
    ["Add", "Sub", "Mul", "Div", "Max", "Min"],
    ["Relu", "Sigmoid", "Tanh", "Erf", "Abs", "Neg", "Sqrt", "Exp", "Sin", "Cos", "Softplus", "HardSwish"],
    ["Softmax", "LogSoftmax"],
    ["ReduceMean", "ReduceMax", "ReduceMin", "ReduceSumSquare"],
    ["MaxPool", "AveragePool"],
    ["GlobalAveragePool", "GlobalMaxPool"],
    ["Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal"],
    ["And", "Or"],
]
# The lists of a tree's structure are left alone, since another number there mostly makes no tree.
TREE_STRUCTURE = ("nodeids", "treeids", "_ids", "to", "num_scan_inputs")

Graph = onnx.GraphProto | onnx.FunctionProto
Weights = dict[str, onnx.TensorProto]


def change_operator(node: onnx.NodeProto, _weights: Weights, random: Random) -> str | None:
    others = [op for group in ALIKE if node.op_type in group for op in group if op != node.op_type]
    if not others:
        return None
    node.op_type = random.choice(others)
    return f"now {node.op_type}"


def change_attribute(node: onnx.NodeProto, _weights: Weights, random: Random) -> str | None:
    attributes = [a for a in node.attribute if not a.name.endswith(TREE_STRUCTURE) and not a.ref_attr_name]
    if not attributes or node.op_type == "Constant":
        return None
    attribute = random.choice(attributes)
    if attribute.type == attribute.FLOAT:
        attribute.f = attribute.f * random.choice([0.5, 2, 100]) or 0.5
    elif attribute.type == attribute.INT:
        attribute.i += random.choice([-1, 1])
    elif attribute.floats:
        attribute.floats[random.randrange(len(attribute.floats))] *= random.choice([0.5, 1.1, -1])
    elif len(attribute.ints) > 1:
        i, j = random.sample(range(len(attribute.ints)), 2)
        attribute.ints[i], attribute.ints[j] = attribute.ints[j], attribute.ints[i]
    else:
        return None
    return str(attribute.name)


def change_weight(node: onnx.NodeProto, weights: Weights, random: Random) -> str | None:
    names = [name for name in node.input if name in weights and weights[name].data_type == onnx.TensorProto.FLOAT]
    name = random.choice(names) if names else ""
    if not name or 0 in weights[name].dims:
        return None
    array = numpy_helper.to_array(weights[name]).copy()
    if random.random() < 0.5:
        array.flat[random.randrange(array.size)] += 0.5
    else:
        with np.errstate(over="ignore"):  # The fill value of a mask is the largest float.
            array *= np.float32(1.05)
    weights[name].CopyFrom(numpy_helper.from_array(array, weights[name].name))
    return name


def swap_operands(node: onnx.NodeProto, _weights: Weights, random: Random) -> str | None:
    if len(node.input) < 2 or node.op_type in ("Loop", "Scan"):
        return None
    i, j = random.sample(range(len(node.input)), 2)
    node.input[i], node.input[j] = node.input[j], node.input[i]
    return f"{i} and {j}"


CHANGES: dict[str, Callable[[onnx.NodeProto, Weights, Random], str | None]] = {
    "operator": change_operator,
    "attribute": change_attribute,
    "weight": change_weight,
    "operands": swap_operands,
}


def graphs_in(graph: Graph) -> Iterator[Graph]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_in(attribute.g)


def plant(model: onnx.ModelProto, kind: str, random: Random) -> tuple[str, set[str]] | None:
    """Changes one node of the model. Returns what it did, and the values that would be right to blame."""
    graphs = list(graphs_in(model.graph))
    nodes = [node for graph in graphs for node in graph.node]
    weights = {w.name: w for graph in graphs if isinstance(graph, onnx.GraphProto) for w in graph.initializer}
    weights |= {n.output[0]: n.attribute[0].t for n in nodes if n.op_type == "Constant"}
    for node in random.sample(nodes, len(nodes)):
        if (change := CHANGES[kind](node, weights, random)) is None:
            continue
        changed = [reader for reader in nodes if change in reader.input] if kind == "weight" else [node]
        return f"{kind} of {node.op_type} {node.output[0]}: {change}", {name for n in changed for name in n.output}
    return None


def numbers_in(output: Any) -> Any:
    return np.array([list(row.values()) for row in output]) if isinstance(output, list) else output


def is_shown(expected: list[Any], actual: list[Any]) -> bool:
    for a, b in zip(map(numbers_in, expected), map(numbers_in, actual), strict=True):
        if a.shape != b.shape or (a.dtype.kind != "f" and not np.array_equal(a, b)):
            return True
        if a.dtype.kind == "f" and not np.allclose(b, a, 0, 1e-3 * np.abs(a).max(initial=0), equal_nan=True):
            return True
    return False


def stored_inputs(folder: Path, graph: onnx.GraphProto) -> list[dict[str, Any]]:
    names = [value.name for value in graph.input if value.name not in {weight.name for weight in graph.initializer}]
    return [
        {name: numpy_helper.to_array(onnx.load_tensor(str(data / f"input_{i}.pb"))) for i, name in enumerate(names)}
        for data in sorted(folder.glob("test_data_set_*"))
    ]


class Measurement:
    def __init__(self, program: Path, scratch: Path) -> None:
        self.program = program
        self.other = scratch / "other.onnx"
        self.runtime = Runtime()
        self.counts: Counter[str] = Counter()

    def call(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.program, *words], capture_output=True, text=True, errors="replace", check=False)

    def count(self, what: str, holds: bool, complaint: str) -> None:
        self.counts[what] += holds
        self.counts[f"{what} of"] += 1
        if not holds:
            print(f"not {what}: {' '.join(complaint.split())[:600]}", flush=True)

    def check_forms(self, path: Path, opsets: list[int]) -> None:
        ran = self.call("run", path)
        self.count("run", ran.returncode == 0, f"{path}: {ran.stderr}")
        for words in [["simplify"], *(["convert", "--opset", str(opset)] for opset in opsets)]:
            if self.call(*words, path, self.other).returncode == 0:
                diff = self.call("diff", "--run", path, self.other)
                self.count("accepted", diff.returncode == 0, f"{path}, {' '.join(words)}: {diff.stderr}{diff.stdout}")

    def check_changes(self, path: Path, count: int, seed: int) -> None:
        source = onnx.load(path)
        feeds = stored_inputs(path.parent, source.graph)
        expected = [self.runtime.attempt(source.SerializeToString(), feed, False).outputs for feed in feeds]
        for kind in CHANGES:
            random = Random(f"{seed} {path.parent.name} {kind}")
            planted: set[str] = set()
            for _ in range(8 * count):
                model = onnx.ModelProto()
                model.CopyFrom(source)
                change = plant(model, kind, random) if len(planted) < count else None
                if change is None or change[0] in planted:
                    continue
                outcomes = [self.runtime.attempt(model.SerializeToString(), feed, False) for feed in feeds]
                if any(outcome.failed_at for outcome in outcomes):
                    continue
                if any(is_shown(a, b.outputs) for a, b in zip(expected, outcomes, strict=True)):
                    planted.add(change[0])
                    onnx.save(model, self.other)
                    self.judge(path, *change)

    def judge(self, path: Path, change: str, right_values: set[str]) -> None:
        diff = self.call("diff", "--run", "--json", path, self.other)
        report = json.loads(diff.stdout or "{}")
        blamed = {culprit["value"] for culprit in report.get("culprits", [])}
        complaint = f"{path}, {change}: {sorted(blamed)} {diff.stderr}{report.get('message', '')}"
        self.count("found", diff.returncode == 1, complaint)
        self.count("located", bool(blamed) and blamed <= right_values, complaint)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the onnxdet command")
    parser.add_argument("folders", type=Path, nargs="+", help="folders to search for model.onnx")
    parser.add_argument("--changes", type=int, default=2, help="how many of each kind to plant in each model")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--opsets", type=int, nargs="*", default=[14, 21], help="those to convert to")
    parser.add_argument("--only-changes", action="store_true", help="leave out the other forms")
    arguments = parser.parse_args()
    paths = [path for folder in arguments.folders for path in sorted(folder.rglob("model.onnx"))]
    if not paths:
        parser.error("there is no model.onnx in these folders")

    with tempfile.TemporaryDirectory() as scratch:
        measurement = Measurement(arguments.program, Path(scratch))
        for path in paths:
            if not arguments.only_changes:
                measurement.check_forms(path, arguments.opsets)
            measurement.check_changes(path, arguments.changes, arguments.seed)
        measurement.runtime.close()
    counts = measurement.counts
    demands = {"run": 1, "accepted": 1, "found": 0.98, "located": 0.95}
    for what in demands:
        print(f"{what:10}{counts[what]:5} of {counts[f'{what} of']}")
    return int(any(counts[what] < share * counts[f"{what} of"] for what, share in demands.items()))


if __name__ == "__main__":
    sys.exit(main())
