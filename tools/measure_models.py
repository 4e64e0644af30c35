"""Measures the onnxdet command on any folder of models, with onnxruntime as the judge.

Each transform is given every model that onnxruntime loads. Its result is wrong unless it loads too, and computes the
same on seeded inputs wherever the source ran. One that is right until the runtime's optimizer rewrites it is counted
apart, under "optimizer". `check --target` is compared with whether the model runs. The exit status is 1 if any result
is wrong.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

sys.path.append(str(Path(__file__).parent / "targets"))
from runtimes import Runtime  # noqa: E402

TRANSFORMS = ["infer", "convert", "canonicalize", "simplify", "inline"]
RANDOM_OPERATORS = re.compile(rb"Random(Normal|Uniform)|Bernoulli|Multinomial|Sampling")
LARGEST_INPUT = 1 << 22


@dataclass(frozen=True)
class Recipe:
    """A guess at inputs that a model accepts."""

    open_size: int
    integers: tuple[int, int]  # The least and the greatest.


RECIPES = [Recipe(2, (0, 1)), Recipe(3, (1, 2)), Recipe(1, (1, 1)), Recipe(1, (0, 0))]


def invent(declared: onnx.TypeProto, recipe: Recipe, random: np.random.Generator) -> Any:
    """A value of the type, or None if none can be fed from Python."""
    kind = declared.WhichOneof("value")
    if kind == "optional_type":
        return invent(declared.optional_type.elem_type, recipe, random)
    if kind == "sequence_type":
        items = [invent(declared.sequence_type.elem_type, recipe, random) for _ in range(2)]
        return None if items[0] is None else items
    if kind != "tensor_type" or not declared.tensor_type.elem_type:
        return None
    dims = declared.tensor_type.shape.dim
    shape = [dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else recipe.open_size for dim in dims]
    dtype = onnx.helper.tensor_dtype_to_np_dtype(declared.tensor_type.elem_type)
    if np.prod(shape, dtype=float) > LARGEST_INPUT or dtype.isbuiltin != 1:
        return None
    if dtype.kind == "f":
        return np.asarray(random.uniform(-1, 2, shape), dtype)
    integers = np.asarray(random.integers(*recipe.integers, shape, endpoint=True))
    return integers.astype(str).astype(object) if dtype.kind == "O" else integers.astype(dtype)


def candidate_feeds(graph: onnx.GraphProto) -> Iterator[dict[str, Any]]:
    weights = {weight.name for weight in graph.initializer} | {w.values.name for w in graph.sparse_initializer}
    for seed, recipe in enumerate(RECIPES):
        random = np.random.default_rng(seed)
        feeds = {value.name: invent(value.type, recipe, random) for value in graph.input if value.name not in weights}
        if all(value is not None for value in feeds.values()):
            yield feeds


def is_same(expected: Any, actual: Any, *, numbers: bool) -> bool:
    """Without `numbers`, only the types and shapes are compared."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        expected, actual = ([np.array(list(part)) for part in (m, m.values())] for m in (expected, actual))
    if isinstance(expected, list) and isinstance(actual, list):
        pairs = zip(expected, actual, strict=False)
        return len(expected) == len(actual) and all(is_same(*pair, numbers=numbers) for pair in pairs)
    if not isinstance(expected, np.ndarray) or not isinstance(actual, np.ndarray):
        return expected is None and actual is None
    if (expected.dtype, expected.shape) != (actual.dtype, actual.shape):
        return False
    if not numbers or expected.dtype.kind != "f":
        return not numbers or np.array_equal(expected, actual)
    tolerance = 1e-2 if expected.dtype == np.float16 else 1e-4
    scale = float(np.abs(expected[np.isfinite(expected)]).max(initial=1))
    return np.allclose(actual, expected, rtol=tolerance, atol=tolerance * scale, equal_nan=True)


def for_runtime(path: Path) -> bytes | str:
    """The bytes, so that answers are kept by content; the path if the model may name data files."""
    content = path.read_bytes()
    return str(path) if b"\x08location" in content else content


@dataclass
class Trial:
    feeds: dict[str, Any] | None  # None only loads.
    optimize: bool
    outputs: Any = None
    repeatable: bool = False


class Source:
    """What the runtime does with a model: `standing` is "runs", "only loads" or "does not load"."""

    def __init__(self, path: Path, runtime: Runtime) -> None:
        self.path = path
        self.trials: list[Trial] = []
        self._runtime = runtime
        model = for_runtime(path)
        loaded = runtime.attempt(model)
        self.message: str = loaded.message
        self.standing = "does not load"
        if not loaded.loads:
            return
        graph = onnx.load(path, load_external_data=False).graph
        is_random = RANDOM_OPERATORS.search(path.read_bytes()) is not None
        for feeds in candidate_feeds(graph):
            outcomes = {optimize: runtime.attempt(model, feeds, optimize) for optimize in (True, False)}
            ran = {optimize: outcome.outputs for optimize, outcome in outcomes.items() if not outcome.failed_at}
            repeatable = not is_random and (len(ran) < 2 or is_same(ran[True], ran[False], numbers=True))
            self.trials += [Trial(feeds, optimize, outputs, repeatable) for optimize, outputs in ran.items()]
            if len(self.trials) > 2:
                break
        self.standing = "runs" if self.trials else "only loads"

    def fault_of(self, result: Path, *, optimize: bool) -> str | None:
        """Why the result of a transform is wrong, with the optimizer on or off."""
        model = for_runtime(result)
        for trial in self.trials or [Trial(None, True)]:
            if trial.optimize != optimize:
                continue
            outcome = self._runtime.attempt(model, trial.feeds, trial.optimize)
            if outcome.failed_at:
                return f"{outcome.failed_at}: {outcome.message}"
            if trial.feeds is not None and not is_same(trial.outputs, outcome.outputs, numbers=trial.repeatable):
                return "it computes something else"
        return None


def call(program: Path, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([program, *arguments], capture_output=True, text=True, errors="replace", check=False)


def first_error(run: subprocess.CompletedProcess[str]) -> str:
    lines = (run.stderr + run.stdout).splitlines()
    return next((line for line in lines if not line.startswith("warning")), f"exit status {run.returncode}")


def judge_transform(program: Path, words: list[str], source: Source) -> tuple[str, str]:
    """The verdict, and its cause."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.onnx")
        run = call(program, *words, source.path, result)
        if run.returncode != 0:
            return "refused" if run.returncode > 0 else "wrong", first_error(run)
        fault = source.fault_of(result, optimize=False)
        if fault is None and (fault := source.fault_of(result, optimize=True)):
            return "optimizer" if any(not trial.optimize for trial in source.trials) else "wrong", fault
        if fault is None and words[0] == "canonicalize":
            prints = {line.split()[0] for line in call(program, "fingerprint", source.path, result).stdout.splitlines()}
            if len(prints) > 1:
                fault = "its fingerprint is another"
        return ("wrong", fault) if fault else ("right", "")


def judge_check(program: Path, release: str, source: Source) -> tuple[str, str]:
    """The verdict, and what the side that objects says."""
    run = call(program, "check", "--target", f"onnxruntime-{release}", source.path)
    if (run.returncode == 0) == (source.standing == "runs"):
        return "right", ""
    return "disagrees", source.message if run.returncode == 0 else first_error(run)


def kind_of(cause: str) -> str:
    """A message without the names and numbers of one model."""
    return re.sub(r"'[^']*'|\"[^\"]*\"|\[[^\]]*\]|\S*/\S*|\d+", "_", cause)[:160]


class Report:
    def __init__(self) -> None:
        self.counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self.failures: dict[tuple[str, str, str], list[str]] = defaultdict(list)

    def add(self, verb: str, source: Source, verdict: str, cause: str) -> None:
        self.counts[verb, source.standing][verdict] += 1
        if verdict != "right":
            line = f"{source.path} ({source.standing}): {' '.join(cause.split())[:400]}"
            self.failures[verb, verdict, kind_of(" ".join(cause.split()))].append(line)

    def print(self) -> None:
        for (verb, verdict, _), lines in sorted(self.failures.items()):
            print(f"{verb}, {verdict}, {len(lines)}:", *lines, sep="\n  ")
        verdicts = ["right", "refused", "wrong", "optimizer", "disagrees"]
        print(f"\n{'':14}{'the source':14}{'models':>8}", *(f"{verdict:>15}" for verdict in verdicts))
        for (verb, standing), counts in sorted(self.counts.items()):
            cells = (f"{counts[verdict]:7} {counts[verdict] / counts.total():7.1%}" for verdict in verdicts)
            print(f"{verb:14}{standing:14}{counts.total():8}", *cells)


def main() -> int:
    verbs = [*TRANSFORMS, "check"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the onnxdet command")
    parser.add_argument("paths", type=Path, nargs="+", help="models, or folders to search for *.onnx")
    parser.add_argument("--only", action="append", choices=verbs, help="measure this verb; may be repeated")
    parser.add_argument("--cache", type=Path, help="a file that keeps the runtime's answers for the next time")
    parser.add_argument("--opset", type=int, default=21, help="the one to convert to")
    arguments = parser.parse_args()
    paths = [file for path in arguments.paths for file in (sorted(path.rglob("*.onnx")) if path.is_dir() else [path])]
    if not paths:
        parser.error("there is no *.onnx in these folders")

    commands = {verb: [verb] for verb in TRANSFORMS}
    commands |= {"infer": ["infer", "--fresh"], "convert": ["convert", "--opset", str(arguments.opset)]}
    runtime = Runtime(cache=arguments.cache)
    report = Report()
    for path in paths:
        source = Source(path, runtime)
        for verb in arguments.only or verbs:
            if verb == "check" and source.standing != "only loads":
                report.add(verb, source, *judge_check(arguments.program, runtime.release, source))
            elif verb != "check" and source.standing != "does not load":
                report.add(verb, source, *judge_transform(arguments.program, commands[verb], source))
    runtime.close()
    report.print()
    return int(any(counts["wrong"] for counts in report.counts.values()))


if __name__ == "__main__":
    sys.exit(main())
