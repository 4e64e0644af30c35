"""Runs the benchmarks and prints their tables. ONNXDET_BIN names the folder of the optimized programs."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections import defaultdict
from pathlib import Path

import onnx
from onnx.onnx_cpp2py_export import inliner

BIN = Path(os.environ["ONNXDET_BIN"])
HERE = Path(__file__).parent
OURS = "measure/layers/100000"
CONTENDERS = {
    OURS: "OnnxDetBuilder, checked",
    "baseline/arena/100000": "protobuf on an arena, unchecked",
    "baseline/checked/100000": "protobuf, then inference and checker",
}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def repeated_builds(repetitions: int) -> dict[str, float]:
    """Median nanoseconds in one process that runs every case many times, in shuffled order."""
    options = ["--benchmark_enable_random_interleaving=true", f"--benchmark_repetitions={repetitions}"]
    report = output_of(BIN / "benchmark_build", "--benchmark_format=json", "--benchmark_min_time=0.2", *options)
    times = defaultdict(list)
    for run in json.loads(report)["benchmarks"]:
        if run.get("error_occurred"):
            sys.exit(f"{run['name']}: {run['error_message']}")
        if run["run_type"] == "iteration":
            times[run["name"]].append(run["cpu_time"])
    return {name: statistics.median(all_times) for name, all_times in times.items()}


def first_builds(cases: list[str], repetitions: int) -> tuple[dict[str, float], dict[str, float]]:
    """Median nanoseconds and peak megabytes of processes that build one model and exit, as a converter does."""
    runs: dict[str, list[dict[str, float]]] = defaultdict(list)
    for case in cases * repetitions:
        options = [f"--benchmark_filter=^{case}$", "--benchmark_min_time=0", "--benchmark_format=json"]
        runs[case] += json.loads(output_of(BIN / "benchmark_build", *options))["benchmarks"]
    times = {case: statistics.median(run["cpu_time"] for run in runs[case]) for case in cases}
    return times, {case: runs[case][0].get("peak_kib", 0) * 1024 / 1e6 for case in cases}


def write_chart(path: Path, microseconds: dict[str, float]) -> None:
    scale = 380 / max(microseconds.values())
    shapes = ['<rect width="740" height="150" fill="white"/>']
    shapes.append('<text x="10" y="24" font-weight="bold">Microseconds a node, in a first build</text>')
    for row, (label, time) in enumerate(microseconds.items()):
        top, colour = 42 + 34 * row, "#9aa4af" if row else "#1f6feb"
        shapes.append(f'<text x="282" y="{top + 17}" text-anchor="end">{label}</text>')
        shapes.append(f'<rect x="292" y="{top}" width="{time * scale:.0f}" height="24" fill="{colour}"/>')
        shapes.append(f'<text x="{300 + time * scale:.0f}" y="{top + 17}">{time:.2f}</text>')
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="740" height="150" font-family="sans-serif" font-size="14">'
    path.write_text("\n".join([head, *shapes, "</svg>\n"]))


def print_contenders(first: dict[str, float], again: dict[str, float], peaks: dict[str, float]) -> None:
    print(
        "| 100,000 nodes | first build, µs a node | ratio | repeated, µs a node | ratio | peak MB |\n"
        + "| --- " * 6
        + "|"
    )
    for case, label in CONTENDERS.items():
        cells = [f"{times[case] / 1e8:.2f} | {times[case] / times[OURS]:.1f}" for times in (first, again)]
        print(f"| {label} | {' | '.join(cells)} | {peaks[case]:.0f} |")


def print_growth(first: dict[str, float], again: dict[str, float]) -> None:
    sizes = defaultdict(list)
    for case in first:
        kind, workload, size = case.split("/")
        if kind == "measure":
            sizes[workload].append(int(size))
    print(
        "\n| workload | items | first build, µs an item | growth | repeated, µs an item | growth |\n"
        + "| --- " * 6
        + "|"
    )
    for workload, both in sorted(sizes.items()):
        cells = []
        for times in (first, again):
            before, after = (times[f"measure/{workload}/{size}"] / size / 1e3 for size in sorted(both))
            cells.append(f"{after:.2f} | {after / before:.2f}")
        print(f"| {workload} | {max(both):,} | {' | '.join(cells)} |")


def report_building(repetitions: int, chart: Path | None) -> None:
    again = repeated_builds(repetitions)
    first, peaks = first_builds(list(again), repetitions)
    print_contenders(first, again, peaks)
    print_growth(first, again)
    print("\n| 100,000 nodes with a target | first build, ratio | repeated, ratio |\n| --- | --- | --- |")
    for workload in ("layers", "transformer"):
        ratios = [
            times[f"with_target/{workload}/100000"] / times[f"measure/{workload}/100000"] for times in (first, again)
        ]
        print(f"| {workload} | {ratios[0]:.2f} | {ratios[1]:.2f} |")
    print("\n| a forest of 1,000,000 tree nodes | first build, ms | repeated, ms |\n| --- | --- | --- |")
    for label, name in (("from lists", "library"), ("from a description", "described"), ("on an arena", "arena")):
        case = f"forest/{name}/1000000"
        print(f"| {label} | {first[case] / 1e6:.0f} | {again[case] / 1e6:.0f} |")
    print()
    if chart:
        write_chart(chart, {label: first[case] / 1e8 for case, label in CONTENDERS.items()})


def model_with_calls(count: int) -> bytes:
    calls = "\n".join(f"v{i + 1} = local.Block<alpha = 0.5>(v{i})" for i in range(count))
    text = f"""<ir_version: 10, opset_import: ["": 18, "local": 1]> g (float[N,4] v0) => (float[N,4] v{count}) {{
      {calls} }}
      <domain: "local", opset_import: ["": 18]> Block <alpha> (x) => (y) {{
        square = Mul(x, x) sum = Add(square, x) active = LeakyRelu<alpha: float = @alpha>(sum) y = Sub(active, x) }}"""
    return bytes(onnx.parser.parse_model(text).SerializeToString())


def onnx_inliner_seconds(model: bytes) -> float:
    """Its C++ entry point, from bytes to bytes like ours, so that Python's own copies are not counted."""
    return statistics.median(timeit.repeat(lambda: inliner.inline_local_functions(model, False), number=1, repeat=5))


def report_inlining() -> None:
    print("| calls inlined | ms | onnx.inliner, ms | ratio |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for count in (10_000, 100_000):
            path = Path(folder) / "calls.onnx"
            path.write_bytes(model_with_calls(count))
            ours, theirs = float(output_of(BIN / "benchmark_inline", path)), onnx_inliner_seconds(path.read_bytes())
            print(f"| {count:,} | {ours * 1e3:.1f} | {theirs * 1e3:.1f} | {theirs / ours:.1f} |")
    print()


def main() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    others: dict[str, list[str | Path]] = {
        "compare": [BIN / "benchmark_compare"],
        "scaling": [BIN / "benchmark_scaling"],
        "compile": [sys.executable, HERE / "compile_time.py"],
        "decoder": [sys.executable, HERE / "decoder.py", BIN / "example_llama"],
        "save": [sys.executable, HERE / "save_large.py", BIN / "benchmark_save_large"],
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parts = "build, inline, compare, scaling, compile, decoder, save (10 GB of disk); default: all"
    parser.add_argument("parts", nargs="*", help=parts)
    parser.add_argument("--repetitions", type=int, default=5)
    parser.add_argument("--chart", type=Path, help="write the first table as an SVG chart")
    arguments = parser.parse_args()
    for part in arguments.parts or ["build", "inline", *others]:
        if part == "build":
            report_building(arguments.repetitions, arguments.chart)
        elif part == "inline":
            report_inlining()
        elif part in others:
            print(output_of(*others[part]))
        else:
            parser.error(f"there is no benchmark {part!r}")


if __name__ == "__main__":
    main()
