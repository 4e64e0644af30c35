"""Every adapter and decomposition gives the same numbers on both sides of its change, at every opset."""

import numpy as np
import pytest
from adapter_cases import CASES, Case, Fed
from conversion import assert_same, convert_all
from onnx import TensorProto
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel
from support import check, evaluate

NEWEST_IN_RUNTIME = 26


@pytest.fixture(scope="module")
def converted(bin_dir, tmp_path_factory):
    models = [case.model() for case in CASES]
    jobs = [(model, opset, case.domain) for case, model in zip(CASES, models, strict=True) for opset in case.opsets()]
    results = iter(convert_all(bin_dir, tmp_path_factory.mktemp("adapters"), jobs))
    return {case: {opset: next(results) for opset in case.opsets()} for case in CASES}


def numbers(case, model):
    if not any(attribute.name == "layout" for node in model.graph.node for attribute in node.attribute):
        return evaluate(model, case.feeds, optimize=False)
    # onnxruntime has no recurrent layers with the batch first, so numpy moves the batch.
    feeds = {name: data.swapaxes(0, 1).copy() for name, data in case.feeds.items()}
    operands = [Fed(feeds[f"in{i}"]) if f"in{i}" in feeds else operand for i, operand in enumerate(case.operands)]
    time_first = Case(case.name, 14, *operands, outputs=case.outputs, **case.attributes | {"layout": 0})
    sequence, *states = evaluate(time_first.model(), feeds)
    return [np.moveaxis(sequence, 2, 0), *(state.swapaxes(0, 1) for state in states)]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.name}-{case.opset}-")
def test_same_numbers_or_a_refusal_that_names_the_opset(case, converted):
    source = case.model()
    check(source)
    expected = numbers(case, source)
    judged = set()
    for opset, model in converted[case].items():
        if not case.first <= opset <= case.last:
            assert isinstance(model, str), f"opset {opset} cannot say this"
            assert "'subject'" in model
            if opset in (case.first - 1, case.last + 1):
                assert (f" {case.first} or later" if opset < case.first else f" {case.last}, but") in model
            continue
        assert not isinstance(model, str), model
        check(model)
        assert "subject" in [node.name for node in model.graph.node]
        assert model.graph.output == source.graph.output
        if opset <= NEWEST_IN_RUNTIME:
            try:
                assert_same(numbers(case, model), expected, f"opset {opset}")
                judged.add(model.graph.SerializeToString())
            except NoKernel:
                continue
    # onnxruntime lacks some versions of some operators, but must have run every distinct form.
    forms = {opset: model for opset, model in converted[case].items() if not isinstance(model, str)}
    assert not [opset for opset, model in forms.items() if model.graph.SerializeToString() not in judged]


def test_bernoulli_gives_1_with_the_stated_chance(bin_dir, tmp_path):
    """onnxruntime is no judge of the source: it runs ONNX's function, which has the comparison the wrong way round."""
    chances = np.repeat(np.array([[0], [0.25], [1]], np.float32), 4000, 1)
    case = Case("Bernoulli", 15, Fed(chances), seed=1.0, dtype=TensorProto.INT64)
    [model] = convert_all(bin_dir, tmp_path, [(case.model(), 7)])
    check(model)
    np.testing.assert_allclose(evaluate(model, case.feeds)[0].mean(1), [0, 0.25, 1], atol=0.03)
