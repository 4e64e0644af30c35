"""Tensor::cast against ml_dtypes. Saturation follows ONNX's Cast, and packing is onnx's own."""

import ml_dtypes as ml
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support import run

FLOAT8 = [ml.float8_e4m3fn, ml.float8_e4m3fnuz, ml.float8_e5m2, ml.float8_e5m2fnuz]
SMALL_FLOATS = [*FLOAT8, ml.float8_e8m0fnu, ml.float4_e2m1fn]
HALVES = [np.float16, ml.bfloat16]
SMALL_INTEGERS = [ml.int4, ml.uint4, ml.int2, ml.uint2]
INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
FLOATS = [np.float64, np.float32, *HALVES, *SMALL_FLOATS]
TARGETS = [*FLOATS, *SMALL_INTEGERS, np.int8, np.uint16, np.int64, np.bool_]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def code(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def bits(array):
    return array.view(f"u{array.itemsize}")


def patterns(dtype):
    width = (ml.finfo if dtype in FLOATS else ml.iinfo)(dtype).bits
    return np.arange(2**width, dtype=f"u{np.dtype(dtype).itemsize}").view(dtype)


def boundaries(dtype):
    """The values of the narrow types (a sample, for 16 bits), the ties between them, and the neighbours of both."""
    points = [np.arange(-20, 20, 0.5), [0.0, np.inf, np.nan]]
    for narrow in [*HALVES, *SMALL_FLOATS]:
        values = np.unique(np.abs(patterns(narrow).astype(np.float64)))
        values = values[np.isfinite(values)]
        values = np.append(values, 2 * values[-1] - values[-2])
        pairs = np.stack([values[1:], (values[1:] + values[:-1]) / 2], axis=1)
        points.append(pairs if narrow in SMALL_FLOATS else np.vstack([pairs[:200], pairs[::37], pairs[-9:]]))
    exact = np.concatenate([np.ravel(group) for group in points]).astype(dtype)
    near = np.concatenate([exact, np.nextafter(exact, dtype(np.inf)), np.nextafter(exact, dtype(-np.inf))])
    return np.concatenate([near, -near])


def samples(dtype):
    rng = np.random.default_rng(6)
    if dtype is np.bool_:
        return np.array([False, True, True])
    if dtype not in (np.float32, np.float64, *INTEGERS[2:]):
        return patterns(dtype)
    anything = np.frombuffer(rng.bytes(10_001 * np.dtype(dtype).itemsize), dtype)
    if dtype in INTEGERS:
        shifted = anything >> rng.integers(8 * anything.itemsize, size=anything.size).astype(dtype)
        return np.concatenate([shifted, np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)])
    return np.concatenate([anything, rng.normal(0, 4, 10_000).astype(dtype), boundaries(dtype)])


def rounded_to_odd(values):
    """As float32, so that rounding again gives what rounding once would. ml_dtypes rounds wider types twice."""
    exact = values.astype(np.longdouble)
    nearest = exact.astype(np.float32)
    toward_zero = np.where(np.abs(nearest) > np.abs(exact), np.nextafter(nearest, np.float32(0)), nearest)
    return (bits(toward_zero) | (toward_zero != exact)).view(np.float32)


def expected(values, target, saturate):
    """The results, and which of them ONNX defines."""
    everywhere = np.ones(values.shape, bool)
    is_float = values.dtype.type in FLOATS
    wide = values if values.dtype.type in INTEGERS else values.astype(np.float64 if is_float else np.int64)
    if target not in FLOATS:
        if not is_float or target is np.bool_:
            return wide.astype(target), everywhere
        whole = np.rint(wide) if target in SMALL_INTEGERS else np.trunc(wide)
        return whole.astype(np.int64).astype(target), np.abs(whole) < 2.0**63
    if target in (np.float32, np.float64):
        return wide.astype(target), everywhere
    single = values if values.dtype == np.float32 else rounded_to_odd(wide)
    if target is ml.float4_e2m1fn:
        return np.where(np.isnan(single), np.float32(6), single).astype(target), everywhere
    if target is ml.float8_e8m0fnu:
        clipped = np.clip(single, np.float32(2.0**-127), np.float32(2.0**127))
        defined = ~np.signbit(single) & (saturate | (single == 0) | ~(single < 2.0**-127))
        return (clipped if saturate else single).astype(target), defined
    if saturate and target in FLOAT8:
        return numpy_helper.saturate_cast(single, target), everywhere
    return single.astype(target), everywhere


@pytest.mark.parametrize("source", [*FLOATS, *SMALL_INTEGERS, *INTEGERS, np.bool_], ids=lambda dtype: dtype.__name__)
def test_casts_agree_with_ml_dtypes(bin_dir, tmp_path, source):
    values = samples(source)
    cases = [(target, True) for target in TARGETS if target is not source]
    cases += [(target, False) for target in [*FLOAT8, ml.float8_e8m0fnu] if target is not source]
    files = [tmp_path / f"{code(source)}-{code(target)}-{saturate:d}-{values.size}.in" for target, saturate in cases]
    for file in files:
        file.write_bytes(numpy_helper.from_array(values).raw_data)
    run(bin_dir / "oracle_cast", tmp_path)

    for (target, saturate), file in zip(cases, files, strict=True):
        raw = file.with_suffix(".out").read_bytes()
        actual = numpy_helper.to_array(onnx.TensorProto(data_type=code(target), dims=[values.size], raw_data=raw))
        assert numpy_helper.from_array(actual).raw_data == raw
        wanted, defined = expected(values, target, saturate)
        both_nan = np.isnan(actual.astype(np.float64)) & np.isnan(wanted.astype(np.float64))
        same = bits(actual) == bits(wanted) if target in FLOATS else actual == wanted
        wrong = defined & ~same & ~both_nan
        assert not wrong.any(), (target, saturate, values[wrong][:5], actual[wrong][:5], wanted[wrong][:5])
