"""Answers questions about the onnxruntime that this Python has. `runtimes.py` starts it, and says what may be asked.

It runs in each release's own environment, so it needs only Python 3.9 and numpy. Arrays travel as plain tuples, because
the two ends may have different versions of numpy.
"""

from __future__ import annotations

import os
import pickle
import sys
from typing import Any

import numpy as np
import onnxruntime
from onnxruntime.capi import _pybind_state

PROVIDER = "CPUExecutionProvider"


def pack(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return (value.dtype.str, value.shape, value.tolist() if value.dtype == object else value.tobytes())
    return [pack(item) for item in value] if isinstance(value, list) else value


def unpack(value: Any) -> Any:
    if isinstance(value, tuple):
        dtype, shape, data = value
        array = np.frombuffer(data, dtype).copy() if isinstance(data, bytes) else np.array(data, object)
        return array.reshape(shape)
    return [unpack(item) for item in value] if isinstance(value, list) else value


def registry() -> tuple[str, list[Any], list[Any]]:
    kernels = [
        (kernel.domain, kernel.op_name, *kernel.version_range, kernel.type_constraints)
        for kernel in _pybind_state.get_all_opkernel_def()
        if kernel.provider == PROVIDER
    ]
    schemas = [
        (
            (schema.domain, schema.name, schema.since_version, schema.deprecated),
            [(formal.name, formal.typeStr) for formal in schema.inputs],
            [(formal.name, formal.typeStr) for formal in schema.outputs],
        )
        for schema in _pybind_state.get_all_operator_schema()
    ]
    return onnxruntime.__version__, kernels, schemas


def attempt(model: bytes | str, feeds: dict[str, Any] | None, optimize: bool) -> tuple[str, Any]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    stage = "load"
    try:
        session = onnxruntime.InferenceSession(model, options, providers=[PROVIDER], enable_fallback=False)
        stage = "run"
        if feeds is None:
            return "", None
        return "", pack(session.run(None, {name: unpack(value) for name, value in feeds.items()}))
    except Exception as error:  # onnxruntime's own exceptions have no narrower base.
        return stage, str(error)


def main() -> None:
    # Whatever the runtime prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    onnxruntime.set_default_logger_severity(4)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        question = pickle.load(sys.stdin.buffer)
        pickle.dump(registry() if question is None else attempt(*question), answers, protocol=4)
        answers.flush()


if __name__ == "__main__":
    main()
