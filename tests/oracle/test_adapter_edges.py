"""The cases of test_adapters.py on hard data: whatever the source computes, each other form must too."""

import faulthandler
import os
import pickle

import numpy as np
import pytest
from adapter_cases import CASES, Fed
from conversion import assert_same, convert_all
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel
from support import check, evaluate

OPSETS = [9, 11, 13, 21, 24]


def first_fed(case, kinds):
    return next((item for item in case.operands if isinstance(item, Fed) and item.data.dtype.kind in kinds), None)


def not_numbers(case):
    if (target := first_fed(case, "f")) and target.data.size > 2:
        data = target.data.copy()
        data.flat[1] = np.nan
        yield case.with_operands(Fed(data, item.symbolic) if item is target else item for item in case.operands)


def wide_doubles(case):
    def widen(item):
        if isinstance(item, Fed) and item.data.dtype == np.float32:
            return Fed(item.data.astype(np.float64) * (1e60 if item is case.operands[0] else 1), item.symbolic)
        return item.astype(np.float64) if getattr(item, "dtype", None) == np.float32 else item

    if first_fed(case, "f"):
        yield case.with_operands(map(widen, case.operands))


def far_indices(case):
    if (target := first_fed(case, "i")) and case.name != "CenterCropPad":
        for shift in (-6, 6):
            moved = Fed(np.asarray(target.data + shift), target.symbolic)
            yield case.with_operands(moved if item is target else item for item in case.operands)


def empty_axes(case):
    """Each axis of the first input in turn, and with it the axes of other inputs that have its place and size."""
    if not (target := first_fed(case, "fi")):
        return
    for axis, size in enumerate(target.data.shape):
        yield case.with_operands(
            Fed(item.data.take([], axis) if item.data.shape[axis : axis + 1] == (size,) else item.data, symbolic=True)
            if isinstance(item, Fed)
            else item
            for item in case.operands
        )


def real_result(model, feeds):
    """None where the model is not valid, or onnxruntime does not run it. That may be a crash, so a child tries."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            faulthandler.disable()
            check(model)
            with os.fdopen(writer, "wb") as pipe:
                pickle.dump(evaluate(model, feeds, optimize=False), pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        result = pipe.read()
    os.waitpid(child, 0)
    return pickle.loads(result) if result else None


def expected_result(case, model):
    """Nothing where onnxruntime is no judge: its reductions pass over a negative axis and `noop_with_empty_axes`
    if their input is empty."""
    if case.name.startswith(("Reduce", "Arg")) and not case.feeds["in0"].size:
        axes = [case.attributes.get("axis", 0)]
        axes += [axis for item in case.operands[1:] if not isinstance(item, Fed) for axis in item]
        if min(axes) < 0 or "noop_with_empty_axes" in case.attributes:
            return None
    return real_result(model, case.feeds)


@pytest.mark.parametrize(
    ("vary", "least"), [(not_numbers, 250), (wide_doubles, 150), (far_indices, 40), (empty_axes, 400)]
)
def test_same_numbers_or_a_refusal(bin_dir, tmp_path, vary, least):
    cases = [(variant, variant.model()) for case in CASES if not case.domain for variant in vary(case)]
    runs = [(case, source, expected) for case, source in cases if (expected := expected_result(case, source))]
    results = iter(convert_all(bin_dir, tmp_path, [(source, opset) for _, source, _ in runs for opset in OPSETS]))
    compared, faults = 0, []
    for case, source, expected in runs:
        judged = {source.graph.SerializeToString()}
        for opset, model in zip(OPSETS, results, strict=False):
            if isinstance(model, str) or model.graph.SerializeToString() in judged:
                continue
            try:
                check(model)
                assert_same(evaluate(model, case.feeds, optimize=False), expected)
            except NoKernel:
                continue
            except Exception as fault:
                shapes = [data.shape for data in case.feeds.values()]
                faults.append(f"{case.name} {case.opset} to {opset}, {shapes} {case.attributes}: {fault}")
            judged.add(model.graph.SerializeToString())
            compared += 1
    assert not faults, "\n".join(faults)
    assert compared >= least
