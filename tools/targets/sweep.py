"""Holds a target's verdicts against the release of onnxruntime that it stands for, and lists where they differ.

    sweep.py PROGRAM loading        does `check` pass just the backend tests that load, at every element type?
    sweep.py PROGRAM numbers        do the models that it passes, or that `convert` makes, give the right numbers?
    sweep.py PROGRAM faults         the same for the cases of the known faults
    sweep.py PROGRAM own            does it pass just those nodes of the runtime's own operators that run?
    sweep.py PROGRAM graphs         do the random graphs that a builder takes give the right numbers?
    sweep.py PROGRAM files FOLDER   does it pass just the files that load?
    sweep.py PROGRAM registries     is what was read from the release's library what this Python's package lists?

PROGRAM is the built `oracle_targets`. The right numbers are those of the backend tests and onnx's reference evaluator.
"""

import argparse
import json
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cases
import faults
import graphs
import numpy as np
import onnx
import optimizer_faults
import own_operators
import variants
from cases import Case
from runtimes import Runtime


@dataclass
class Verdict:
    """What the library says of one model."""

    errors: list[str]
    doubts: list[str]
    made: dict[str, bytes] = field(default_factory=dict)  # Under "converted" and "built".
    refusals: dict[str, str] = field(default_factory=dict)


def ask_library(
    program: Path,
    release: str | None,
    models: Sequence[onnx.ModelProto | Path],
    make: Sequence[str] = (),
    opset: int = 0,
) -> list[Verdict]:
    """Without a release there is no target. A builder has `opset`, or else that of the model."""
    with tempfile.TemporaryDirectory() as folder:
        jobs: list[dict[str, Any]] = []
        for index, model in enumerate(models):
            path = model if isinstance(model, Path) else Path(folder, str(index))
            jobs.append(
                {"in": str(path)}
                | ({"release": release} if release else {})
                | {key: f"{folder}/{index}.{key}" for key in make}
            )
            if not isinstance(model, Path):
                path.write_bytes(model.SerializeToString())
                jobs[-1]["opset"] = opset or cases.opset_of(model)
        printed = subprocess.run(
            [program], input=json.dumps(jobs), stdout=subprocess.PIPE, text=True, check=True
        ).stdout
        return [
            Verdict(
                answer.pop("errors"),
                answer.pop("doubts", []),
                {key: Path(job[key]).read_bytes() for key in make if key not in answer},
                answer,
            )
            for job, answer in zip(jobs, json.loads(printed), strict=True)
        ]


def difference(actual: Any, expected: Any) -> str:
    """Empty if there is none beyond rounding."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    if actual.shape != expected.shape:
        return f"has the shape {actual.shape}, not {expected.shape}"
    if actual.dtype.kind == "f":
        tolerance = 2e-2 if actual.dtype == np.float16 else 1e-3
        scale = float(np.abs(expected[np.isfinite(expected)]).max(initial=1e-2))
        same = np.isclose(actual, expected, tolerance, tolerance * min(scale, 1), equal_nan=True)
    else:
        same = np.asarray(
            actual.astype(str) == expected.astype(str) if actual.dtype.kind == "O" else actual == expected
        )
    return "" if same.all() else f"gives {actual[~same][:3]}, not {expected[~same][:3]}"


def fault_of(runtime: Runtime, model: bytes, case: Case) -> str:
    """What goes wrong, with the optimizer on or off. Empty if nothing does."""
    for optimize in (True, False):
        outcome = runtime.attempt(model, case.feeds, optimize)
        if outcome.failed_at:
            return f"{outcome.failed_at}: {outcome.message[-200:]}"
        for actual, expected in zip(outcome.outputs or [], case.right_outputs() or [], strict=False):
            if found := difference(actual, expected):
                return found
    return ""


def retyped_cases(bases: list[Case], opsets: list[int]) -> Iterator[Case]:
    return (twin for case in bases for opset in opsets for twin in cases.retyped(case, opset))


def sweep_loading(program: Path, runtime: Runtime, models: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yields a kind of result for each model, and a line if it is a disagreement."""
    verdicts = ask_library(program, runtime.release, list(models.values()))
    for (name, model), verdict in zip(models.items(), verdicts, strict=True):
        outcome = runtime.attempt(str(model) if isinstance(model, Path) else model.SerializeToString())
        if outcome.loads:
            yield ("loads, refused", f"{name}: {verdict.errors[0]}") if verdict.errors else ("loads, passed", "")
        else:
            yield ("fails, refused", "") if verdict.errors else ("fails, passed", f"{name}: {outcome.message[-300:]}")


def sweep_numbers(program: Path, runtime: Runtime, chosen: list[Case]) -> Iterator[tuple[str, str]]:
    chosen = [case for case in chosen if case.right_outputs() is not None]
    verdicts = ask_library(program, runtime.release, [case.model for case in chosen], ["converted"])
    for case, verdict in zip(chosen, verdicts, strict=True):
        fault = fault_of(runtime, case.model.SerializeToString(), case)
        if not verdict.errors and not (fault and verdict.doubts):
            yield ("wrong, passed", f"{case.name}: {fault}") if fault else ("right, passed", "")
        elif "converted" in verdict.made and (left := fault_of(runtime, verdict.made["converted"], case)):
            yield "wrong once converted", f"{case.name}: {left}"
        elif not fault:
            yield "right, refused", f"{case.name}: {verdict.errors[0]}"
        else:
            yield "wrong, refused" if verdict.refusals else "right once converted", ""


def sweep_own_operators(program: Path, runtime: Runtime, chosen: list[Case]) -> Iterator[tuple[str, str]]:
    verdicts = ask_library(program, runtime.release, [case.model for case in chosen])
    for case, verdict in zip(chosen, verdicts, strict=True):
        outcome = runtime.attempt(case.model.SerializeToString(), case.feeds)
        if not outcome.failed_at:
            yield ("runs, refused", f"{case.name}: {verdict.errors[0]}") if verdict.errors else ("runs, passed", "")
        else:
            yield (
                ("fails, refused", "")
                if verdict.errors
                else ("fails, passed", f"{case.name}: {outcome.message[-300:]}")
            )


def sweep_registries(runtime: Runtime) -> Iterator[tuple[str, str]]:
    package = Runtime()
    listed, read = ([*schemas, *kernels] for schemas, kernels in (package.registered, runtime.registered))
    yield from (("equal", "") if entry in read else ("not read", str(entry)) for entry in listed)
    yield from (("not listed", str(entry)) for entry in read if entry not in listed)
    package.close()


def sweep_graphs(program: Path, runtime: Runtime, chosen: list[Case], opsets: list[int]) -> Iterator[tuple[str, str]]:
    for index, opset in enumerate(opsets):
        share = chosen[index :: len(opsets)]
        verdicts = ask_library(program, runtime.release, [case.model for case in share], ["built"], opset)
        for case, verdict in zip(share, verdicts, strict=True):
            if not verdict.made:
                yield "refused", ""
            elif fault := fault_of(runtime, verdict.made["built"], case):
                yield "built, wrong", f"{case.name} at opset {opset}: {fault}"
            else:
                yield "built, right", ""


def highest_opset(runtime: Runtime) -> int:
    model = next(cases.backend_cases()).model
    return max(
        opset
        for opset in range(13, 40)
        if opset <= onnx.defs.onnx_opset_version()
        and runtime.attempt(cases.at_opset(model, opset).SerializeToString()).loads
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("sweep", choices=["loading", "numbers", "faults", "own", "graphs", "files", "registries"])
    parser.add_argument("folder", type=Path, nargs="?", default=Path())
    parser.add_argument("--release", help="a version such as 1.31.1, which is installed if need be")
    parser.add_argument("--cache", type=Path, help="a file in which to keep the release's answers")
    parser.add_argument("--only", default="", help="just the cases whose names begin so")
    parser.add_argument("--sample", type=int, help="just so many of the cases, drawn with a fixed seed")
    arguments = parser.parse_args()
    runtime = Runtime(arguments.release, arguments.cache)

    if arguments.sweep == "files":
        results = sweep_loading(
            arguments.program, runtime, {str(p): p for p in sorted(arguments.folder.rglob("*.onnx"))}
        )
    elif arguments.sweep == "registries":
        results = sweep_registries(runtime)
    elif arguments.sweep == "own":
        nodes = [
            case for case in own_operators.all_cases(runtime.registered[0]) if case.name.startswith(arguments.only)
        ]
        results = sweep_own_operators(arguments.program, runtime, nodes)
    elif arguments.sweep == "graphs":
        opsets = cases.five_opsets(highest_opset(runtime))
        results = sweep_graphs(arguments.program, runtime, graphs.random_graphs(arguments.sample or 2000), opsets)
    elif arguments.sweep == "faults":
        results = sweep_numbers(
            arguments.program,
            runtime,
            [*faults.current_cases(), *optimizer_faults.current_cases(), *faults.other_cases()],
        )
    else:
        highest = highest_opset(runtime)
        bases = [case for case in cases.one_node_cases() if case.name.startswith(arguments.only)]
        chosen = [
            *cases.backend_cases(),
            *retyped_cases(bases, cases.five_opsets(highest) if arguments.sweep == "loading" else [highest]),
        ]
        if arguments.sweep == "numbers":
            chosen = [case for case in [*chosen, *variants.all_cases(bases, highest)] if variants.has_one_answer(case)]
        chosen = [case for case in chosen if case.name.startswith(arguments.only)]
        chosen = random.Random(0).sample(chosen, arguments.sample) if arguments.sample else chosen
        if arguments.sweep == "numbers":
            results = sweep_numbers(arguments.program, runtime, chosen)
        else:
            results = sweep_loading(arguments.program, runtime, {case.name: case.model for case in chosen})

    counts: Counter[str] = Counter()
    for kind, line in results:
        counts[kind] += 1
        if line:
            print(f"{kind}: {' '.join(line.split())}")
    runtime.close()
    print(f"onnxruntime {runtime.version}, {counts.total()} models")
    for kind, count in sorted(counts.items()):
        print(f"{count:7} {count / counts.total():7.2%}  {kind}")


if __name__ == "__main__":
    main()
