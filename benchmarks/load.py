"""Measures loading: the command against onnx.load, and `load` against protobuf's parser and another revision.

Each measurement is a process of its own. The contenders take turns, and the least CPU time of the rounds counts.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from budgets import ROOT, Settings, build_benchmark, output_of, unpack

# A child's peak starts at that of its parent, so this process does not import onnx.
TIME_ONNX_LOAD = """
import resource, sys, time, onnx
start = time.process_time()
model = onnx.load(sys.argv[1])
print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""

Measurement = Callable[[], tuple[float, float]]  # It gives CPU seconds and peak MiB.


def as_printed(*command: str | Path) -> tuple[float, float]:
    seconds, peak = output_of(*command).split()
    return float(seconds), float(peak)


def of_whole_process(*command: str | Path) -> tuple[float, float]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(map(str, command))} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def print_table(title: str, contenders: dict[str, Measurement], rounds: int) -> None:
    turns = [[measure() for measure in contenders.values()] for _ in range(rounds)]
    best = [min(results) for results in zip(*turns, strict=True)]
    print(f"| {title} | CPU ms | times the first row | peak MiB |\n| --- | ---: | ---: | ---: |")
    for label, (seconds, peak) in zip(contenders, best, strict=True):
        print(f"| {label} | {seconds * 1e3:,.0f} | {seconds / best[0][0]:.1f} | {peak:,.0f} |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder of onnxdet and benchmark_load, from a release build")
    parser.add_argument("--against", metavar="REVISION", help="a git revision to build and compare with")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    command, program = (arguments.bin.resolve() / name for name in ("onnxdet", "benchmark_load"))

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        loaders = {"`load`": (program, "load"), "protobuf's parser alone": (program, "parse")}
        if arguments.against:
            tree = unpack(arguments.against)
            shutil.copy2(ROOT / "benchmarks" / "load.cpp", tree / "benchmarks")
            other = build_benchmark(Settings("g++", "-O2", arguments.rounds, folder), tree, "benchmark_load")
            loaders[f"`load` at {arguments.against}"] = (other, "load")

        def loading(file: Path) -> dict[str, Measurement]:
            return {label: partial(as_printed, *loader, file) for label, loader in loaders.items()}

        output_of(program, "write", folder)
        weights = folder / "weights.onnx"
        on_weights: dict[str, Measurement] = {
            "`onnxdet info`": partial(of_whole_process, command, "info", weights),
            "`onnx.load`": partial(as_printed, sys.executable, "-c", TIME_ONNX_LOAD, weights),
            "`onnxdet simplify`": partial(of_whole_process, command, "simplify", weights, folder / "simplified.onnx"),
        }
        print_table("512 MiB of inline weights", on_weights | loading(weights), arguments.rounds)
        print_table("1,000,000 nodes with weights and types", loading(folder / "layers.onnx"), arguments.rounds)
        print_table("1,000,000 bare nodes", loading(folder / "chain.onnx"), arguments.rounds)


if __name__ == "__main__":
    main()
