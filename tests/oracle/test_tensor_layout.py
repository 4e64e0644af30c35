"""Random chains of Tensor::transpose, slice and concat against numpy. Packing is onnx's own."""

import ml_dtypes as ml
import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import run

CODES = [code for code in range(1, 27) if code != TensorProto.STRING]
SUB_BYTE = {ml.int4: 4, ml.uint4: 4, ml.float4_e2m1fn: 4, ml.int2: 2, ml.uint2: 2, np.bool_: 1}
EXTREMES = [-(2**63), 2**63 - 1]


class Chain:
    """Does each step in numpy, and writes it down for oracle_cast."""

    def __init__(self, path, code, rng):
        self.path, self.code, self.rng, self.steps = path, code, rng, []

    def note(self, *words):
        self.steps.append(" ".join(map(str, words)))

    def source(self, shape):
        dtype = helper.tensor_dtype_to_np_dtype(self.code)
        data = self.rng.integers(0, 2 ** SUB_BYTE.get(dtype.type, 8), int(np.prod(shape)) * dtype.itemsize, np.uint8)
        array = data.view(dtype).reshape(shape)
        file = self.path.with_suffix(f".{len(self.steps)}")
        file.write_bytes(numpy_helper.from_array(array).raw_data)
        self.note("file", file.name, self.code, len(shape), *shape)
        if place := self.rng.choice(["", "", "memory", "on_demand"]):
            self.note(place)
        return array

    def transpose(self, array):
        axes = [] if self.rng.random() < 0.2 else self.rng.permutation(array.ndim) - array.ndim * self.rng.integers(2)
        self.note("transpose", len(axes), *axes)
        return array.transpose(axes if len(axes) else None)

    def slice(self, array):
        axis = int(self.rng.integers(-array.ndim, array.ndim))
        size = array.shape[axis]
        step = int(self.rng.choice([1, 1, 1, 1, 2, 3, -1, -1, -2, *EXTREMES]))
        start, end = (int(self.rng.choice([*self.rng.integers(-size - 1, size + 2, 3), *EXTREMES])) for _ in range(2))
        if not range(size)[start:end:step] and self.rng.random() < 0.9:
            start, end = EXTREMES if step > 0 else EXTREMES[::-1]
        self.note("slice", axis, start, end, step)
        return array.take(np.array(range(size)[start:end:step], np.int64), axis)

    def concat(self, array):
        axis = int(self.rng.integers(-array.ndim, array.ndim))
        parts = [array]
        for _ in range(self.rng.integers(3)):
            shape = list(array.shape)
            shape[axis] = self.rng.integers(shape[axis] + 2)
            parts.append(self.source(shape))
        self.note("concat", len(parts), axis)
        return np.concatenate(parts, axis)

    def follow(self, shape):
        array = self.source(shape)
        for _ in range(self.rng.integers(1, 4)):
            array = self.rng.choice([self.transpose, self.slice, self.concat] if array.ndim else [self.transpose])(
                array
            )
        if self.code in (TensorProto.INT4, TensorProto.UINT2, TensorProto.INT8) and self.rng.random() < 0.5:
            self.note("cast", TensorProto.INT32)
            array = self.transpose(array.astype(np.int32))
        self.path.write_text("\n".join(self.steps))
        return numpy_helper.from_array(array).raw_data


def small_cases(rng):
    return [(code, rng.choice([1, 2, 3, 5, 9], rng.integers(5)).tolist()) for code in CODES for _ in range(20)]


def large_cases(_rng):
    """Larger than the 256 KiB that are read at once, in rows and blocks that do not divide it."""
    shapes = {
        TensorProto.COMPLEX128: [[151, 211], [3, 131, 139], [2, 20011], [7001, 2, 3]],
        TensorProto.FLOAT: [[301, 307], [5, 101, 3, 67]],
        TensorProto.INT4: [[3, 445, 447]],
    }
    return [(code, shape) for code, group in shapes.items() for shape in group for _ in range(6)]


@pytest.mark.parametrize("cases", [small_cases, large_cases])
def test_rearranging_matches_numpy(bin_dir, tmp_path, cases):
    rng = np.random.default_rng(15)
    expected = {}
    for i, (code, shape) in enumerate(cases(rng)):
        chain = Chain(tmp_path / f"{i}.steps", code, rng)
        expected[chain] = chain.follow(shape)
    run(bin_dir / "oracle_cast", tmp_path)
    assert [c.steps for c, data in expected.items() if c.path.with_suffix(".out").read_bytes() != data] == []
