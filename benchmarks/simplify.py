"""Times simplify against onnxslim on a decoder that PyTorch exports: simplify.py BENCHMARK_SIMPLIFY.

It needs PyTorch and onnxslim, which `tools/dev bench simplify` installs beside the oracle.
"""

import argparse
import io
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import onnx
import onnxslim  # type: ignore[import-not-found]
import torch  # type: ignore[import-not-found]

WIDTH, HEADS, LAYERS = 32, 4, 77


def rotated(x: torch.Tensor, angles: torch.Tensor) -> torch.Tensor:
    half = x.shape[-1] // 2
    return x * angles.cos() + torch.cat((-x[..., half:], x[..., :half]), -1) * angles.sin()


def normalized(x: torch.Tensor) -> torch.Tensor:
    wide = x.to(torch.float32)
    return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype)


def decoder_layer(x: torch.Tensor, angles: torch.Tensor, weights: torch.nn.ModuleList) -> torch.Tensor:
    query, key, value, output, gate, up, down = weights
    batch, length, _ = x.shape
    inner = normalized(x)
    q, k, v = (linear(inner).view(batch, length, HEADS, -1).transpose(1, 2) for linear in (query, key, value))
    scores = rotated(q, angles) @ rotated(k, angles).transpose(2, 3) * (WIDTH // HEADS) ** -0.5
    x = x + output((scores.softmax(-1).to(x.dtype) @ v).transpose(1, 2).reshape(batch, length, -1))
    inner = normalized(x)
    return x + down(torch.nn.functional.silu(gate(inner)) * up(inner))


class Decoder(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(
            torch.nn.ModuleList(torch.nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(7)) for _ in range(LAYERS)
        )

    def forward(self, x: torch.Tensor, angles: torch.Tensor) -> torch.Tensor:
        for weights in self.layers:
            x = decoder_layer(x, angles, weights)
        return x


def export() -> onnx.ModelProto:
    torch.manual_seed(0)
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Decoder(),
            (torch.randn(2, 5, WIDTH), torch.randn(5, WIDTH // HEADS)),
            file,
            input_names=["x", "angles"],
            output_names=["y"],
            dynamic_axes={"x": {0: "batch", 1: "length"}, "angles": {0: "length"}},
            opset_version=17,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())


def stacked(model: onnx.ModelProto, copies: int) -> onnx.ModelProto:
    """Each copy reads the one before, and has weights of its own."""
    result = onnx.ModelProto(ir_version=model.ir_version, opset_import=model.opset_import)
    result.graph.name = "stacked"
    result.graph.input.extend(model.graph.input)
    inputs = {"x": "x", "angles": "angles"}
    for index in range(copies):
        graph = onnx.compose.add_prefix_graph(model.graph, f"{index}", rename_inputs=False)
        for node in graph.node:
            node.input[:] = [inputs.get(name, name) for name in node.input]
        for weight in graph.initializer:
            weight.raw_data = bytes([index]) + weight.raw_data[1:]
        result.graph.node.extend(graph.node)
        result.graph.initializer.extend(graph.initializer)
        inputs["x"] = graph.output[0].name
    result.graph.output.extend(graph.output)
    return result


def numbers_from(*command: str | Path) -> list[float]:
    return [float(word) for word in subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()]


def report_time(program: Path, folder: Path) -> None:
    model, path = export(), folder / "model.onnx"
    print("| nodes | simplify, CPU s | nodes left | onnxslim, CPU s | nodes left |\n" + "| --- " * 5 + "|")
    onnx.save(model, path)
    small, left = numbers_from(program, path, "5")
    start = time.process_time()
    slim = onnxslim.slim(onnx.load(path))
    slim.SerializeToString()
    theirs = time.process_time() - start
    print(f"| {len(model.graph.node):,} | {small:.3f} | {left:,.0f} | {theirs:.1f} | {len(slim.graph.node):,} |")
    onnx.save(stacked(model, 10), path)
    large, left = numbers_from(program, path, "3")
    print(f"| {10 * len(model.graph.node):,} | {large:.3f} | {left:,.0f} | | |")
    print(
        f"\n{theirs / small:.0f} times as fast as onnxslim; ten times the nodes take {large / small:.1f} times as long"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    program = parser.parse_args().program
    with tempfile.TemporaryDirectory() as folder:
        report_time(program, Path(folder))
        before, after, simplifying, saving = numbers_from(program, "--large", folder)
    print(f"3 GiB, from {before:.0f} nodes to {after:.0f}: {simplifying:.0f} MiB more, {saving:.0f} MiB with the save")


if __name__ == "__main__":
    main()
