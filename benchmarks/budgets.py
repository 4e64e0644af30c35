"""Measures the ratios that the project keeps within a budget, each with its two sides taking turns in one run.

rebuild      compiling and linking the quickstart after an edit, with OnnxDetBuilder::Compiled, against compiling a file
             that includes onnx_pb.h
header-only  compiling the header-only quickstart, against the same at another revision
build        the workloads of build.cpp, against the same at another revision

Times are CPU seconds, user and system, and the best of the rounds.
"""

import argparse
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "benchmarks" / "compile"
QUICKSTART = Path("examples/quickstart/main.cpp")
JOBS = os.environ.get("ONNXDET_JOBS", str(os.cpu_count()))
PARTS = ("rebuild", "header-only", "build")


@dataclass(frozen=True)
class Settings:
    compiler: str
    level: str
    rounds: int
    scratch: Path

    def cmake_options(self) -> list[str]:
        flags = f"-DCMAKE_CXX_FLAGS_RELEASE={self.level} -DNDEBUG"
        return [f"-DCMAKE_CXX_COMPILER={self.compiler}", "-DCMAKE_BUILD_TYPE=Release", flags]


def output_of(*command: str | Path) -> str:
    result = subprocess.run(command, cwd=ROOT, check=False, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def cpu_seconds(*command: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output_of(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def print_row(label: str, ours: Callable[[], float], theirs: Callable[[], float], rounds: int, budget: str) -> float:
    turns = [(ours(), theirs()) for _ in range(rounds)]
    first, second = min(turn[0] for turn in turns), min(turn[1] for turn in turns)
    print(f"| {label} | {first:.3g} | {second:.3g} | {first / second:.2f} | {budget} |", flush=True)
    return first / second


def compile_seconds(settings: Settings, source: Path, *flags: str) -> float:
    output = settings.scratch / "sample.o"
    return cpu_seconds(settings.compiler, "-std=c++20", settings.level, *flags, "-c", source, "-o", output)


def measure_rebuild(settings: Settings) -> None:
    source = Path(shutil.copy(ROOT / QUICKSTART, settings.scratch))
    folder = settings.scratch / "quickstart"
    options = [*settings.cmake_options(), f"-DSOURCE={source}", "-DCMAKE_CXX_COMPILER_LAUNCHER="]
    output_of("cmake", "-G", "Ninja", "-S", SAMPLES, "-B", folder, *options)
    build = partial(cpu_seconds, "cmake", "--build", folder, "--parallel", JOBS)
    print(f"| the first build with `Compiled` | {build():.3g} | | | |", flush=True)

    def rebuild() -> float:
        source.write_text(source.read_text() + "// an edit\n")
        return build()

    baseline = partial(compile_seconds, settings, SAMPLES / "baseline.cpp", "-DONNX_ML", "-DONNX_NAMESPACE=onnx")
    print_row("rebuilding the quickstart with `Compiled`; `onnx_pb.h`", rebuild, baseline, settings.rounds, "2.5")


def unpack(revision: str) -> Path:
    """The tree of a revision. It stays under build/, so that a second run need not compile it again."""
    commit = output_of("git", "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").strip()
    tree = ROOT / "build" / "revisions" / commit
    tree.mkdir(parents=True, exist_ok=True)
    output_of("git", "archive", f"--output={tree}.tar", commit)
    output_of("tar", "-xf", f"{tree}.tar", "-C", tree)
    return tree


def measure_header_only(settings: Settings, other: Path) -> None:
    ours, theirs = (
        partial(compile_seconds, settings, tree / QUICKSTART, f"-I{tree}/include") for tree in (ROOT, other)
    )
    print_row("compiling the header-only quickstart", ours, theirs, settings.rounds, "1.1")


def build_benchmark(settings: Settings, tree: Path, target: str = "benchmark_build") -> Path:
    # Beside the release preset's own folder, where a compiler cache finds that preset's objects.
    folder = tree / "build" / f"budgets{settings.level}-{Path(settings.compiler).name}"
    output_of("cmake", "-S", tree, "--preset", "release", "-B", folder, *settings.cmake_options())
    output_of("cmake", "--build", folder, "--parallel", JOBS, "--target", target)
    return folder / "bin" / target


def workload_seconds(program: Path, case: str, builds: int) -> float:
    """The quickest of the builds that one process makes."""
    options = [f"--benchmark_filter=^{case}$", "--benchmark_min_time=0", f"--benchmark_repetitions={builds}"]
    runs = json.loads(output_of(program, "--benchmark_format=json", *options))["benchmarks"]
    if errors := [run["error_message"] for run in runs if run.get("error_occurred")]:
        raise SystemExit(f"{case}: {errors[0]}")
    return float(min(run["cpu_time"] for run in runs if run["run_type"] == "iteration")) / 1e9


def measure_build(settings: Settings, other: Path, pattern: str) -> None:
    programs = [build_benchmark(settings, tree) for tree in (ROOT, other)]
    our_cases, their_cases = (output_of(program, "--benchmark_list_tests").split() for program in programs)
    cases = [case for case in our_cases if case in their_cases and re.search(pattern, case)]
    if not cases:
        raise SystemExit(f"the two revisions share no workload that matches {pattern!r}")
    for kind, builds in (("first build", 1), ("repeated build", 4)):
        ratios = []
        for case in cases:
            ours, theirs = (partial(workload_seconds, program, case, builds) for program in programs)
            ratios.append(print_row(f"{kind}: {case}", ours, theirs, settings.rounds, "1.1"))
        print(f"| {kind}: geometric mean | | | {statistics.geometric_mean(ratios):.2f} | 1.1 |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help="default: all with --against, and otherwise rebuild")
    parser.add_argument("--against", metavar="REVISION", help="the git revision to compare with")
    parser.add_argument("--compiler", default="g++", help="the compiler itself, not a cache in front of it")
    parser.add_argument("-O", dest="level", default="2", choices=list("0123"), help="the optimization level")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workloads", default="^measure/|/library/", metavar="REGEX", help="which of build.cpp to run")
    arguments = parser.parse_args()
    parts = arguments.parts or (PARTS if arguments.against else ["rebuild"])
    for part in parts:
        if part not in PARTS:
            parser.error(f"there is no part {part!r}, only {', '.join(PARTS)}")
        if part != "rebuild" and not arguments.against:
            parser.error(f"{part} needs --against")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    other = unpack(arguments.against) if arguments.against else ROOT
    print("| what | ours, s | theirs, s | ratio | budget |\n| --- " + "| ---: " * 4 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(arguments.compiler, f"-O{arguments.level}", arguments.rounds, Path(scratch))
        if "rebuild" in parts:
            measure_rebuild(settings)
        if "header-only" in parts:
            measure_header_only(settings, other)
        if "build" in parts:
            measure_build(settings, other, arguments.workloads)


if __name__ == "__main__":
    main()
