"""Runs benchmark_save_large, checks its model in onnxruntime, and times onnx.save on the same model."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

SIDE = 4096


def status_mib(field: str) -> float:
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) / 1024


def check_in_onnxruntime(folder: Path) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(folder / "model.onnx"), options, providers=["CPUExecutionProvider"])
    x = np.zeros((1, SIDE), np.float32)
    x[0, [0, -1]] = 1, 2
    matrices = np.memmap(folder / "weights.bin", np.float32, "r").reshape(-1, SIDE, SIDE)
    expected = x + (matrices[:, 0] + 2 * matrices[:, -1]).sum(axis=0)
    np.testing.assert_array_equal(session.run(None, {"x": x})[0], expected)


def time_onnx_save(folder: Path) -> tuple[float, float]:
    """Seconds for the save and a sync, and MiB at the peak. A ModelProto must hold its own copy of the weights."""
    Path("/proc/self/clear_refs").write_text("5")
    before = status_mib("VmRSS:")
    model = onnx.load(folder / "model.onnx")
    (folder / "model.onnx.data").unlink()
    os.sync()
    start = time.perf_counter()
    onnx.save(model, folder / "onnx.onnx", save_as_external_data=True, location="onnx.onnx.data")
    with (folder / "onnx.onnx.data").open("rb") as data:
        os.fsync(data.fileno())
    return time.perf_counter() - start, status_mib("VmHWM:") - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="benchmark_save_large, from a release build")
    parser.add_argument("--mib", type=int, default=3072)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--folder", type=Path, help="on the disk to measure; it needs twice --mib free")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        command = [arguments.program, folder, str(arguments.mib), str(arguments.rounds)]
        results = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        check_in_onnxruntime(Path(folder))
        seconds, extra_mib = time_onnx_save(Path(folder))
    results["onnx.save"] = {"seconds": [seconds], "extra_mib": extra_mib}

    plain = statistics.median(results["plain write"]["seconds"])
    print(f"{arguments.mib} MiB; onnxruntime computes the expected numbers from the saved model.\n")
    print("| save | median seconds (range) | times a plain write | extra peak MiB |\n| --- | --- | --- | --- |")
    for name, result in results.items():
        median = statistics.median(result["seconds"])
        spread = f"{min(result['seconds']):.2f} to {max(result['seconds']):.2f}"
        print(f"| {name} | {median:.2f} ({spread}) | {median / plain:.2f} | {result['extra_mib']:.1f} |")


if __name__ == "__main__":
    main()
