"""Prints what the library adds to a build at -O2, as ratios to a file that uses ONNX's protobuf classes.

Times are the compiler's user CPU seconds, which other work on the machine disturbs less than the clock.
"""

from __future__ import annotations

import argparse
import resource
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "benchmarks" / "compile"
QUICKSTART = ROOT / "examples" / "quickstart" / "main.cpp"
COMPILED = ("-DONNXDET_COMPILED",)
LEVELS = ("-O0", "-O2")


@dataclass(frozen=True)
class Case:
    label: str
    source: Path
    flags: tuple[str, ...] = ()
    is_program: bool = False


BASELINE = Case("baseline: `onnx/onnx_pb.h` and a `ModelProto`", SAMPLES / "baseline.cpp")
CASES = (
    Case("compiled mode: a converter file", SAMPLES / "converter.cpp", COMPILED),
    Case("compiled mode: the quickstart", QUICKSTART, COMPILED),
    Case("header-only: a converter file with `converter.hpp`", SAMPLES / "converter.cpp"),
    Case(
        "header-only: a converter file with `onnxdet.hpp`",
        SAMPLES / "converter.cpp",
        ("-include", "onnxdet/onnxdet.hpp"),
    ),
    Case("header-only: the quickstart, which constructs a builder", QUICKSTART, is_program=True),
)


def cpu_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    subprocess.run(command, check=True)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def compile_seconds(compiler: str, level: str, case: Case, output: Path, rounds: int) -> float:
    command = [compiler, "-std=c++20", level, f"-I{ROOT / 'include'}", "-DONNX_ML", "-DONNX_NAMESPACE=onnx"]
    command += [*case.flags, "-c", str(case.source), "-o", str(output)]
    return min(cpu_seconds(command) for _ in range(rounds))


def stripped_size(compiler: str, object_file: Path) -> int:
    program = object_file.with_suffix("")
    subprocess.run([compiler, "-s", str(object_file), "-o", str(program)], check=True)
    return program.stat().st_size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", default="g++", help="the compiler itself, not a cache in front of it")
    parser.add_argument("--rounds", type=int, default=1, help="compile each file this often, and keep the fastest")
    parser.add_argument("--only", default="", metavar="TEXT", help="measure only the rows whose label has this text")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    cases = [case for case in CASES if arguments.only in case.label]
    if not cases:
        parser.error(f"no row has {arguments.only!r} in its label")

    print("| file | at -O0 | at -O2 | ratio | stripped program |\n| --- " + "| ---: " * 4 + "|")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "sample.o"
        baseline = 0.0
        for case in (BASELINE, *cases):
            times = [compile_seconds(arguments.compiler, level, case, output, arguments.rounds) for level in LEVELS]
            baseline = baseline or times[-1]
            cells = " | ".join(f"{seconds:.1f} s" for seconds in times)
            size = f"{stripped_size(arguments.compiler, output) / 1024:,.0f} KiB " if case.is_program else ""
            print(f"| {case.label} | {cells} | {times[-1] / baseline:.1f} | {size}|", flush=True)


if __name__ == "__main__":
    main()
