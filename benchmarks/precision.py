"""Times float16 and weight quantization against onnxruntime's tools, from file to file: precision.py ONNXDET.

Each job is a process of its own. The times are for 1 GiB of weights, and the command's peak memory also for 3 GiB.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

WIDTH = 4096
LAYERS_IN_A_GIB = 16
SAVE = "onnx.save(model, out, save_as_external_data=True)"
JOBS = {
    "float16": (
        ["float16"],
        "from onnxruntime.transformers.float16 import convert_float_to_float16 as f;"
        f" model = f(onnx.load(path), keep_io_types=True); {SAVE}",
    ),
    "int8 weights": (
        ["quantize", "--weights", "int8"],
        "from onnxruntime.quantization import quantize_dynamic as f;"
        " f(path, out, per_channel=True, use_external_data_format=True)",
    ),
    "int4 weights": (
        ["quantize", "--weights", "int4"],
        "from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer as Q;"
        f" q = Q(onnx.load(path), block_size=32, is_symmetric=True); q.process(); model = q.model.model; {SAVE}",
    ),
}


def write_model(path: Path, layers: int) -> None:
    weights, rows = [], np.random.default_rng(0).standard_normal((WIDTH // 16, WIDTH), np.float32) / 64
    with path.with_suffix(".data").open("wb") as file:
        for i in range(layers):
            weight = onnx.TensorProto(
                name=f"w{i}",
                data_type=onnx.TensorProto.FLOAT,
                dims=[WIDTH, WIDTH],
                data_location=onnx.TensorProto.EXTERNAL,
            )
            for key, value in {
                "location": Path(file.name).name,
                "offset": file.tell(),
                "length": 16 * rows.nbytes,
            }.items():
                weight.external_data.add(key=key, value=str(value))
            for part in range(16):
                np.roll(rows, 16 * i + part).tofile(file)
            weights.append(weight)
    nodes = [helper.make_node("MatMul", [f"x{i}", f"w{i}"], [f"x{i + 1}"], f"layer{i}") for i in range(layers)]
    first, last = ([helper.make_tensor_value_info(f"x{i}", onnx.TensorProto.FLOAT, ["N", WIDTH])] for i in (0, layers))
    onnx.save(
        helper.make_model(
            helper.make_graph(nodes, "g", first, last, weights),
            opset_imports=[helper.make_opsetid("", 21)],
            ir_version=10,
        ),
        path,
    )


def measure(command: list[str | Path], folder: Path) -> tuple[float, float]:
    """The CPU seconds and the peak MiB of a command whose last argument is the file to write."""
    with tempfile.TemporaryDirectory(dir=folder) as out:
        # A child's peak starts at its parent's, so a small process stands between.
        subprocess.run(
            ["/usr/bin/time", "-f", "%U %S %M", "-o", folder / "usage", *command, Path(out) / "out.onnx"],
            check=True,
            capture_output=True,
        )
    user, system, kib = map(float, (folder / "usage").read_text().split())
    return user + system, kib / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("onnxdet", type=Path)
    program = parser.parse_args().onnxdet
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    print(
        "| job | CPU s | MiB | MiB on 3 GiB | onnxruntime's tool, CPU s | MiB | times as fast |\n" + "| --- " * 7 + "|"
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = folder / "small.onnx", folder / "large.onnx"
        write_model(small, LAYERS_IN_A_GIB)
        write_model(large, 3 * LAYERS_IN_A_GIB)
        for job, (words, script) in JOBS.items():
            (ours, memory), (_, most) = (measure([program, *words, path], folder) for path in (small, large))
            theirs, their_memory = measure(
                [sys.executable, "-c", f"import onnx, sys; path, out = sys.argv[1:]; {script}", small], folder
            )
            print(
                f"| {job} | {ours:.1f} | {memory:.0f} | {most:.0f} |",
                f"{theirs:.1f} | {their_memory:,.0f} | {theirs / ours:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
