"""Loads and runs models through the C API of a libonnxruntime, for the releases that have no Python package here."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import Any

import numpy as np

API_VERSION = 16
# Positions in the table of functions, which later releases only extend.
POSITIONS = {
    "GetErrorMessage": 2, "CreateEnv": 3, "CreateSession": 7, "CreateSessionFromArray": 8, "Run": 9,
    "CreateSessionOptions": 10, "SetSessionLogSeverityLevel": 22, "SetSessionGraphOptimizationLevel": 23,
    "SetIntraOpNumThreads": 24, "SessionGetOutputCount": 31, "SessionGetOutputName": 37, "CreateTensorAsOrtValue": 48,
    "GetTensorMutableData": 51, "FillStringTensor": 52, "GetTensorElementType": 60, "GetDimensionsCount": 61,
    "GetDimensions": 62, "GetTensorTypeAndShape": 65, "GetValueType": 67, "GetAllocatorWithDefaultOptions": 78,
    "GetValue": 80, "GetValueCount": 81, "ReleaseStatus": 93, "ReleaseSession": 95, "ReleaseValue": 96,
    "GetStringTensorElementLength": 127, "GetStringTensorElement": 128,
}  # fmt: skip
DTYPES = ["", "f4", "u1", "i1", "u2", "i2", "i4", "i8", "O", "?", "f2", "f8", "u4", "u8"]  # By element type.
FATAL_ONLY = 4
TENSOR = 1


class Library:
    def __init__(self, path: str) -> None:
        library = ctypes.CDLL(path)
        library.OrtGetApiBase.restype = ctypes.POINTER(c_void_p)
        base = library.OrtGetApiBase()
        self.version: str = ctypes.CFUNCTYPE(c_char_p)(base[1])().decode()
        self._table = ctypes.CFUNCTYPE(ctypes.POINTER(c_void_p), ctypes.c_uint32)(base[0])(API_VERSION)
        self._environment = self._get("CreateEnv", FATAL_ONLY, b"sweep")
        self._allocator = self._get("GetAllocatorWithDefaultOptions")
        self._options = {optimize: self._get("CreateSessionOptions") for optimize in (False, True)}
        for options in self._options.values():
            self._call("SetIntraOpNumThreads", options, 1)
            self._call("SetSessionLogSeverityLevel", options, FATAL_ONLY)
        self._call("SetSessionGraphOptimizationLevel", self._options[False], 0)

    @contextlib.contextmanager
    def session(self, model: bytes | str, optimize: bool) -> Iterator[int]:
        options = self._options[optimize]
        if isinstance(model, str):
            session = self._get("CreateSession", self._environment, model.encode(), options)
        else:
            session = self._get("CreateSessionFromArray", self._environment, model, len(model), options)
        try:
            yield session
        finally:
            self._invoke("ReleaseSession", session)

    def run(self, session: int, feeds: dict[str, Any]) -> list[Any]:
        count = self._get("SessionGetOutputCount", session)
        wanted = (c_void_p * count)(
            *(self._get("SessionGetOutputName", session, i, self._allocator) for i in range(count))
        )
        names = (c_char_p * len(feeds))(*(name.encode() for name in feeds))
        inputs = (c_void_p * len(feeds))(*(self._tensor(np.asarray(array)) for array in feeds.values()))
        outputs = (c_void_p * count)()
        try:
            self._call("Run", session, None, names, inputs, len(feeds), wanted, count, outputs)
            return [self._read(output) if output else None for output in outputs]
        finally:
            for value in [*inputs, *outputs]:
                self._invoke("ReleaseValue", value)

    def _tensor(self, array: Any) -> int:
        code = next(i for i, dtype in enumerate(DTYPES) if dtype and array.dtype == dtype)
        shape = (c_int64 * array.ndim)(*array.shape)
        value = self._get("CreateTensorAsOrtValue", self._allocator, shape, array.ndim, code)
        if array.dtype == object:
            texts = (c_char_p * array.size)(*(text.encode() for text in array.flat))
            self._call("FillStringTensor", value, texts, array.size)
        elif array.size:
            ctypes.memmove(self._get("GetTensorMutableData", value), array.tobytes(), array.nbytes)
        return value

    def _read(self, value: int) -> Any:
        if self._get("GetValueType", value, kind=c_int) != TENSOR:
            items = range(self._get("GetValueCount", value))
            return [self._read(self._get("GetValue", value, i, self._allocator)) for i in items]
        info = self._get("GetTensorTypeAndShape", value)
        shape = (c_int64 * self._get("GetDimensionsCount", info))()
        self._call("GetDimensions", info, shape, len(shape))
        array = np.empty(tuple(shape), DTYPES[self._get("GetTensorElementType", info, kind=c_int)])
        if array.dtype == object:
            for i in range(array.size):
                text = ctypes.create_string_buffer(self._get("GetStringTensorElementLength", value, i))
                self._call("GetStringTensorElement", value, len(text), i, text)
                array.flat[i] = text.raw.decode()
        elif array.size:
            ctypes.memmove(array.ctypes.data, self._get("GetTensorMutableData", value), array.nbytes)
        return array

    def _invoke(self, name: str, *arguments: Any) -> Any:
        """Every parameter of these functions is a pointer or an integer, so one register holds it."""
        return ctypes.CFUNCTYPE(c_void_p, *[c_void_p] * len(arguments))(self._table[POSITIONS[name]])(*arguments)

    def _call(self, name: str, *arguments: Any) -> None:
        if status := self._invoke(name, *arguments):
            message = ctypes.string_at(self._invoke("GetErrorMessage", status)).decode(errors="replace")
            self._invoke("ReleaseStatus", status)
            raise RuntimeError(message)

    def _get(self, name: str, *arguments: Any, kind: Any = c_size_t) -> int:
        """Calls a function whose last parameter receives its result."""
        result = kind()
        self._call(name, *arguments, byref(result))
        return int(result.value)
