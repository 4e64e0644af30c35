"""Answers questions about one onnxruntime. `runtimes.py` starts it, and says what may be asked.

    worker.py            the Python package of this environment
    worker.py LIBRARY    that libonnxruntime

It runs in each release's own environment, so it needs only Python 3.9 and numpy. Arrays travel as plain tuples, because
the two ends may have different versions of numpy.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import sys
from collections.abc import Iterator
from typing import Any

import c_api
import numpy as np
import registries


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


class Package:
    """The Python package, with the interface of `c_api.Library`."""

    def __init__(self) -> None:
        import onnxruntime  # Not before, since the other kind of worker loads a library of the same name.

        onnxruntime.set_default_logger_severity(c_api.FATAL_ONLY)
        self.module = onnxruntime
        self.version: str = onnxruntime.__version__

    @contextlib.contextmanager
    def session(self, model: bytes | str, optimize: bool) -> Iterator[Any]:
        options = self.module.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = c_api.FATAL_ONLY
        if not optimize:
            options.graph_optimization_level = self.module.GraphOptimizationLevel.ORT_DISABLE_ALL
        yield self.module.InferenceSession(model, options, providers=[registries.PROVIDER], enable_fallback=False)

    def run(self, session: Any, feeds: dict[str, Any]) -> Any:
        return session.run(None, feeds)


def registered(runtime: Package | c_api.Library, model: bytes) -> Any:
    if isinstance(runtime, Package):
        return registries.of_package(runtime.module.capi._pybind_state)
    with runtime.session(model, optimize=False):
        return registries.of_library()


def attempt(runtime: Package | c_api.Library, model: bytes | str, feeds: Any, optimize: bool) -> tuple[str, Any]:
    stage = "load"
    try:
        with runtime.session(model, optimize) as session:
            stage = "run"
            if feeds is None:
                return "", None
            return "", pack(runtime.run(session, {name: unpack(value) for name, value in feeds.items()}))
    except Exception as error:  # onnxruntime's own exceptions have no narrower base.
        return stage, str(error)


def main() -> None:
    # Whatever the runtime prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime = c_api.Library(sys.argv[1]) if sys.argv[1:] else Package()
    questions: dict[str, Any] = {"version": lambda _: runtime.version, "registered": registered, "attempt": attempt}
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        question, *arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(questions[question](runtime, *arguments), answers, protocol=4)
        answers.flush()


if __name__ == "__main__":
    main()
