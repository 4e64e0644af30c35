"""Looks for graphs that the library makes wrong in onnxruntime, which runs each with its optimizer on and off.

    search.py PROGRAM COUNT [--first SEED] [--only GENERATOR...]

PROGRAM is the built `oracle_targets`. It prints each finding with the text of its graph, and fails if there is any. It
also prints the sources that the runtime gets wrong and that `convert` for it does not mend.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from patterns import PATTERNS, Generator
from sketch import OPSETS, Sketch
from walks import WALKS

sys.path.append(str(Path(__file__).parents[1] / "targets"))
from runtimes import Outcome, Runtime

GENERATORS = [*PATTERNS, *WALKS * 3]
# The runtime says this where it has no kernel, which is the business of a target.
NO_KERNEL = ("NOT_IMPLEMENTED", "is not supported on this execution provider")


@dataclass
class Graph:
    name: str
    model: onnx.ModelProto
    feeds: dict[str, Any]
    by_numpy: list[Any]
    unoptimized: list[Any]
    is_optimized_rightly: bool = False

    def agrees(self, outcome: Outcome, expected: Sequence[Any]) -> bool:
        if outcome.failed_at:
            return False
        # The optimizer may round quantized numbers one step differently, and float16 at other places.
        text = self.model.SerializeToString()
        is_coarse = b"uantizeLinear" in text or "float16" in onnx.printer.to_text(self.model) or self._casts_to_half()
        for actual, right in zip(outcome.outputs, expected, strict=True):
            size = max(1, np.nan_to_num(abs(right.astype("float64")), posinf=0).max(initial=0))
            slack = (0.03 if is_coarse else 0.001) * size + (0.75 if b"\x0eQuantizeLinear" in text else 0)
            if actual is None or actual.shape != right.shape or not np.allclose(actual, right, 0, slack, True):
                return False
        return True

    def _casts_to_half(self) -> bool:
        return f"to: int = {onnx.TensorProto.FLOAT16}" in onnx.printer.to_text(self.model)


@dataclass
class Report:
    counts: Counter[str] = field(default_factory=Counter)
    findings: list[str] = field(default_factory=list)
    leads: list[str] = field(default_factory=list)  # Faults of the runtime that the table does not have yet.

    def judge(self, what: str, graph: Graph, problem: str) -> None:
        self.counts[what] += 1
        if problem:
            self.findings.append(f"{graph.name}, {what}: {problem}\n{onnx.printer.to_text(graph.model)}")


@np.errstate(all="ignore")
def generate(runtime: Runtime, generator: Generator, seed: int) -> Graph | None:
    """Returns nothing unless the graph is valid and the runtime runs it with its optimizer off."""
    sketch = Sketch(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            model, by_numpy = sketch.finish(generator(sketch))
            onnx.checker.check_model(model, full_check=True)
        except Exception:  # A generator makes invalid nodes too, and numpy raises whatever it does.
            return None
    source = model.SerializeToString()
    unoptimized = runtime.attempt(source, sketch.feeds, optimize=False)
    if unoptimized.failed_at:
        return None
    graph = Graph(f"{generator.__name__} {seed}", model, sketch.feeds, by_numpy, unoptimized.outputs)
    graph.is_optimized_rightly = graph.agrees(runtime.attempt(source, sketch.feeds), graph.unoptimized)
    return graph


def shuffled(model: onnx.ModelProto, seed: int) -> onnx.ModelProto:
    """Returns the same graph with its nodes and weights in another order, which `simplify` has to sort."""
    other: onnx.ModelProto = onnx.ModelProto.FromString(model.SerializeToString())
    for name in ("node", "initializer"):
        items = list(getattr(model.graph, name))
        other.graph.ClearField(name)
        getattr(other.graph, name).extend(random.Random(seed).sample(items, len(items)))
    return other


def problem_of(runtime: Runtime, graph: Graph, path: Path, may_fail: bool = False) -> str:
    """A result is right if it gives what the source gave unoptimized, or else what numpy gives."""
    try:
        onnx.checker.check_model(path, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return f"onnx's checker refuses it: {error}"
    for optimize in (False, True):
        outcome = runtime.attempt(path.read_bytes(), graph.feeds, optimize)
        if outcome.failed_at and (may_fail or any(words in outcome.message for words in NO_KERNEL)):
            continue
        if not graph.agrees(outcome, graph.unoptimized) and not graph.agrees(outcome, graph.by_numpy):
            return f"with the optimizer {'on' if optimize else 'off'}: {outcome.message or 'wrong numbers'}"
    return ""


def examine(program: Path, runtime: Runtime, graphs: Sequence[Graph], folder: Path, report: Report) -> None:
    jobs: list[dict[str, object]] = []
    for i, graph in enumerate(graphs):
        onnx.save(graph.model, folder / f"{i}")
        onnx.save(shuffled(graph.model, i), folder / f"{i}.shuffled")
        source: dict[str, object] = {"in": str(folder / f"{i}"), "opset": random.Random(graph.name).choice(OPSETS)}
        jobs += [
            source | {how: str(folder / f"{i}.{how}") for how in ("built", "converted", "simplified")},
            source | {"release": runtime.release, "converted": str(folder / f"{i}.fitted")},
            {"in": str(folder / f"{i}.shuffled"), "simplified": os.devnull},
        ]
    done = subprocess.run([program], input=json.dumps(jobs), stdout=subprocess.PIPE, text=True, check=True)
    answers = json.loads(done.stdout)
    for i, graph in enumerate(graphs):
        plain, fitted, reordered = answers[3 * i : 3 * i + 3]
        opset = jobs[3 * i]["opset"]
        if "built" not in plain:
            problem = problem_of(runtime, graph, folder / f"{i}.built", may_fail=True)
            report.judge("built", graph, problem and f"at opset {opset}, {problem}")
        if graph.is_optimized_rightly:
            report.counts["graphs that the runtime gets right"] += 1
            report.judge(
                "simplified", graph, plain.get("simplified") or problem_of(runtime, graph, folder / f"{i}.simplified")
            )
            prints = {answer.get("fingerprints", {}).get("simplified") for answer in (plain, reordered)}
            report.judge("simplified in another order", graph, "another fingerprint" if len(prints) > 1 else "")
            if "converted" not in plain:
                problem = problem_of(runtime, graph, folder / f"{i}.converted")
                report.judge("converted", graph, problem and f"at opset {opset}, {problem}")
        else:
            report.counts["graphs that its optimizer gets wrong"] += 1
            problem = fitted.get("converted") or problem_of(runtime, graph, folder / f"{i}.fitted")
            report.counts["of those, mended for the target"] += not problem
            if problem and "converted" not in fitted:
                report.leads.append(f"{graph.name}, not mended: {problem}\n{onnx.printer.to_text(graph.model)}")


def graphs_from(runtime: Runtime, generators: Sequence[Generator], first: int, count: int) -> Iterator[Graph]:
    """Goes on until the runtime has got `count` of them right."""
    seed = first
    while count > 0:
        if graph := generate(runtime, generators[seed % len(generators)], seed):
            count -= graph.is_optimized_rightly
            yield graph
        seed += 1


def search(
    program: Path, count: int, first: int = 0, generators: Sequence[Generator] = GENERATORS, release: str | None = None
) -> Report:
    report = Report()
    runtime = Runtime(release)
    graphs = graphs_from(runtime, generators, first, count)
    while batch := [graph for _, graph in zip(range(250), graphs, strict=False)]:
        with tempfile.TemporaryDirectory() as folder:
            examine(program, runtime, batch, Path(folder), report)
    runtime.close()
    return report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--only", nargs="+", choices=sorted({each.__name__ for each in GENERATORS}))
    parser.add_argument("--release", help="a version such as 1.31.1, which is installed if need be")
    given = parser.parse_args()
    chosen = [each for each in GENERATORS if not given.only or each.__name__ in given.only]
    report = search(given.program, given.count, given.first, chosen, given.release)
    print(*report.leads, *report.findings, sep="\n\n")
    for what, count in report.counts.items():
        print(f"{count:7} {what}")
    print(f"{len(report.findings):7} findings")
    return 1 if report.findings else 0


if __name__ == "__main__":
    sys.exit(main())
