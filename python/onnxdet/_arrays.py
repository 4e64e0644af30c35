"""numpy's arrays and element types, to and from ONNX's.

ONNX stores numbers in little-endian order, and packs elements of 4 and 2 bits from the low bits up. ml_dtypes gives
each of those a byte.
"""

import functools
import importlib
import math
from pathlib import Path
from typing import Any

import numpy as np

from ._core import ErrorCode, Tensor
from ._errors import Error
from ._typing import Array, DType

# In the order of ONNX's numbers, from 1.
NAMES = (  # noqa: SIM905
    "float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 complex64 complex128"
    " bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz uint4 int4 float4_e2m1fn float8_e8m0fnu"
    " uint2 int2"
).split()
CODES = {name: code for code, name in enumerate(NAMES, 1)}
STRING = CODES["string"]
PACKED_BITS = {
    CODES[name]: bits for name, bits in {"uint4": 4, "int4": 4, "float4_e2m1fn": 4, "uint2": 2, "int2": 2}.items()
}


@functools.lru_cache(typed=True)
def code_of(dtype: Any) -> int:
    """From whatever names a dtype in numpy, from a name above, or from one of ONNX's numbers."""
    if isinstance(dtype, int) and not isinstance(dtype, bool) and 1 <= dtype <= len(NAMES):
        return dtype
    if dtype is None or (isinstance(dtype, str) and dtype == "float"):
        raise TypeError(f"{dtype!r} is float64 to numpy but not to ONNX; write np.float32 or np.float64")
    if isinstance(dtype, str) and dtype in CODES:
        return CODES[dtype]
    found = np.dtype(dtype)
    if found.kind in "OSUT":
        return STRING
    if found.name not in CODES:
        raise Error(f"ONNX has no element type for {found}", ErrorCode.TYPE_MISMATCH)
    return CODES[found.name]


@functools.cache
def dtype_of(code: int) -> DType:
    if code > len(NAMES):
        raise Error(f"element type {code} is from a later ONNX", ErrorCode.TYPE_MISMATCH)
    name = NAMES[code - 1]
    if code < CODES["bfloat16"]:
        return np.dtype(object if code == STRING else name)
    try:
        scalar: type[np.generic] = getattr(importlib.import_module("ml_dtypes"), name)
    except (ImportError, AttributeError) as error:
        raise ImportError(f"numpy has no {name}: pip install --upgrade ml_dtypes") from error
    return np.dtype(scalar)


def shifts_of(code: int) -> Array:
    return np.arange(0, 8, PACKED_BITS[code], dtype=np.uint8)


def parts_of(given: Any) -> tuple[int, tuple[int, ...], Any]:
    """The element type, the shape, and the bytes or else a list of strings."""
    if np.ma.is_masked(given):
        raise TypeError("a tensor has no mask; fill the masked elements first")
    array = np.asarray(given)
    code = code_of(array.dtype)
    if code == STRING:
        # numpy would turn the numbers of a mixed list into text, and cut the NUL characters off the end of a string.
        items = np.asarray(given, object).reshape(-1).tolist()
        for item in items:
            if not isinstance(item, str | bytes):
                raise TypeError(f"expected an array of numbers or of strings, but it holds a {type(item).__name__}")
        return code, array.shape, items
    if not array.dtype.isnative:
        array = array.byteswap().view(array.dtype.newbyteorder())
    data = np.ascontiguousarray(array).reshape(-1)
    data = (data if np.little_endian else data.byteswap()).view(np.uint8)
    if code in PACKED_BITS:
        shifts = shifts_of(code)
        fields = np.pad(data & (2 ** PACKED_BITS[code] - 1), (0, -len(data) % len(shifts))).reshape(-1, len(shifts))
        data = np.bitwise_or.reduce(fields << shifts, axis=1)
    return code, array.shape, data


def array_of(code: int, shape: tuple[int, ...], data: Any) -> Array:
    if code == STRING:
        return np.array(data, object).reshape(shape)
    raw = np.frombuffer(data, np.uint8)
    if code in PACKED_BITS:
        raw = ((raw[:, None] >> shifts_of(code)) & (2 ** PACKED_BITS[code] - 1)).reshape(-1)[: math.prod(shape)]
    array = raw.view(dtype_of(code)).reshape(shape)
    return array if np.little_endian else array.byteswap()


def positions_of(items: list[Any]) -> Array:
    """numpy would take an empty list for one of floats."""
    return np.asarray(items, None if items else np.int64)


def columns_of(mapping: dict[Any, Any]) -> tuple[Array, Array]:
    """Python has only doubles, where the maps of runtimes have floats."""
    values = np.asarray(list(mapping.values()))
    return positions_of(list(mapping)), values.astype(np.float32) if values.dtype == np.float64 else values


def dict_of(keys: Array, values: Array) -> dict[Any, Any]:
    return dict(zip(keys.tolist(), values.tolist(), strict=True))


def lazy_npy(file: Path) -> Tensor:
    mapped = np.lib.format.open_memmap(file, mode="r")
    if mapped.dtype.str[0] == ">" or mapped.dtype.kind not in "biufc":
        raise Error(
            f"{file} holds {mapped.dtype}, which cannot be read in place; use np.load", ErrorCode.INVALID_TENSOR
        )
    if mapped.flags.c_contiguous:
        return Tensor.from_file(mapped.dtype, mapped.shape, file, mapped.offset)
    return Tensor.from_file(mapped.dtype, mapped.shape[::-1], file, mapped.offset).transpose()
