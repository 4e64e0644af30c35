"""Inferred shapes of the tensor operators and of shape code, against what onnxruntime really produces."""

import os
import random
import sys

import onnx
import pytest
from onnxruntime.capi import onnxruntime_pybind11_state as runtime
from shape_cases import GENERATORS, SYMBOLS, Case, size_code
from support import ROOT

sys.path.append(str(ROOT / "tools"))
from measure_shapes import holds, infer, is_resolved, open_session

REFUSALS = (
    runtime.Fail,
    runtime.InvalidArgument,
    runtime.InvalidGraph,
    runtime.NotImplemented,
    runtime.RuntimeException,
)
DRAWS = int(os.environ.get("ONNXDET_DRAWS", "12"))


def model_of(cases: list[Case]) -> onnx.ModelProto:
    nodes = [node for case in cases for node in case.nodes]
    graph = onnx.helper.make_graph(
        nodes,
        "cases",
        [value for case in cases for value in case.inputs],
        [onnx.ValueInfoProto(name=name) for node in nodes for name in node.output],
        [weight for case in cases for weight in case.weights],
    )
    return onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", cases[0].opset)], ir_version=10)


def real_runs(case: Case) -> list[tuple[dict, dict]]:
    """The symbols' sizes and the outputs of each run that succeeds: as drawn, and then with other sizes."""
    others = [{symbol: case.rng.randint(case.smallest, most) for symbol in SYMBOLS} for most in (2, 2, 3, 9)]
    runs = []
    try:
        session = open_session(model_of([case]))
    except REFUSALS:
        return runs
    names = [output.name for output in session.get_outputs()]
    for sizes in [case.sizes, *others] if case.symbolic else [case.sizes]:
        try:
            runs.append((sizes, dict(zip(names, session.run(None, case.feeds(sizes)), strict=True))))
        except REFUSALS:
            if not runs:
                break
    return runs


@pytest.mark.parametrize("opset", [7, 9, 10, 11, 13, 18, 21])
def test_claims_equal_real_sizes(bin_dir, opset):
    rng = random.Random(opset)
    judged = []
    for generator, since in GENERATORS.items():
        if opset < since:
            continue
        before = len(judged)
        for draw in range(DRAWS * (5 if generator is size_code else 1)):
            case = Case(f"{generator.__name__}{draw}", opset, rng, symbolic=draw % 3 != 0)
            generator(case)
            if runs := real_runs(case):
                judged.append((case, runs))
        assert len(judged) > before, f"onnxruntime ran no case of {generator.__name__}"

    types = infer(bin_dir / "onnxdet", model_of([case for case, _ in judged]))
    resolved = []
    for case, runs in judged:
        for sizes, outputs in runs:
            for name, actual in outputs.items():
                assert holds(types[name], sizes, actual), (
                    f"{name} is {actual.shape} at {sizes}, not {types[name]}{onnx.printer.to_text(model_of([case]))}"
                )
        for name in runs[0][1] if case.decidable else []:
            resolved.append(is_resolved(types[name], case.sizes))
            assert resolved[-1] or case.symbolic, f"{name} is vague in {onnx.printer.to_text(model_of([case]))}"
    assert sum(resolved) > 0.95 * len(resolved)
