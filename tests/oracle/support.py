"""What the oracle's tests share. A model may be given as a path, as bytes or as a ModelProto."""

import subprocess
from pathlib import Path

import onnx
import onnxruntime

ROOT = Path(__file__).resolve().parents[2]


def run(*command, status=0, **options) -> subprocess.CompletedProcess:
    """Runs a program and asserts its exit status, unless that is None. Options go to subprocess.run."""
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 600} | options
    result = subprocess.run([str(word) for word in command], check=False, **options)
    assert status in (None, result.returncode), f"exit {result.returncode}: {command}\n{result.stdout}{result.stderr}"
    return result


def _path_or_bytes(model):
    if isinstance(model, onnx.ModelProto):
        return model.SerializeToString()
    return model if isinstance(model, bytes) else str(model)


def check(model) -> None:
    """Runs onnx's full checker, which includes strict shape inference."""
    onnx.checker.check_model(_path_or_bytes(model), full_check=True)


def session(model, *, optimize=True) -> onnxruntime.InferenceSession:
    """An onnxruntime session on one CPU thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 4
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(_path_or_bytes(model), options, providers=["CPUExecutionProvider"])


def evaluate(model, inputs: dict, **options) -> list:
    """All outputs of the model, as onnxruntime computes them."""
    return session(model, **options).run(None, inputs)
