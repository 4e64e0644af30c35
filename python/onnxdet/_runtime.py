"""One model inside the onnxruntime that is installed for Python. Whatever that refuses becomes an `Error`."""

import importlib
import os
import tempfile
from pathlib import Path
from typing import Any

from ._core import ErrorCode, Model
from ._errors import Error

MOST_BYTES_IN_MEMORY = 1 << 30  # In memory a weight is held three times while it loads; from a file it is mapped.
FATAL_ONLY = 4


def runtime() -> Any:
    # From release 1.30, onnxruntime uploads telemetry unless this variable forbids it. The user's own value stays.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        return importlib.import_module("onnxruntime")
    except ModuleNotFoundError as error:
        raise Error("running a model needs onnxruntime: pip install onnxruntime", ErrorCode.IO) from error


def version() -> str:
    return str(runtime().__version__)


def failure(what: str, error: Exception) -> Error:
    """The runtime's message may quote names from the model, so it is escaped."""
    message = " ".join(str(error).split()).encode("unicode_escape").decode()
    return Error(f"onnxruntime {version()} {what}: {message}", ErrorCode.RUN_FAILED)


class Session:
    def __init__(self, model: Model, optimize: bool, threads: int) -> None:
        ort = runtime()
        options = ort.SessionOptions()
        options.log_severity_level = FATAL_ONLY
        options.intra_op_num_threads = threads
        if not optimize:
            options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        weights = [value.constant or value.default_value for value in model.graph.initializers]
        source: bytes | Path
        if sum(weight.nbytes for weight in weights if weight is not None) < MOST_BYTES_IN_MEMORY:
            source = model.serialize()
        else:
            self._folder = tempfile.TemporaryDirectory(prefix="onnxdet-")
            source = Path(self._folder.name) / "model.onnx"
            model.save(source, external_data="weights")
        try:
            self._session = ort.InferenceSession(
                source, options, providers=["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # Its exceptions have no common class.
            raise failure("refuses the model", error) from None
        self._run_options = ort.RunOptions()
        self._run_options.log_severity_level = FATAL_ONLY

    def run(self, inputs: dict[str, Any], outputs: list[str]) -> Any:
        try:
            return self._session.run(
                outputs, {name: data for name, data in inputs.items() if data is not None}, self._run_options
            )
        except Exception as error:
            raise failure("failed", error) from None
