"""What the tests of opset conversion share."""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from support import run

ML = "ai.onnx.ml"


def convert_all(bin_dir, folder, jobs) -> list:
    """For each (model or path, opset) or (model or path, opset, domain): the converted model, or the refusal."""
    requests = []
    saved = {}
    for index, (model, opset, *domain) in enumerate(jobs):
        if not isinstance(model, Path) and id(model) not in saved:
            saved[id(model)] = folder / f"in_{index}.onnx"
            onnx.save(model, saved[id(model)])
        source = saved.get(id(model), model)
        requests.append(
            {"in": str(source), "out": str(folder / f"{index}.onnx"), "opset": opset, "domain": "".join(domain)}
        )
    refusals = json.loads(run(bin_dir / "oracle_convert", input=json.dumps(requests)).stdout)
    return [refusal or onnx.load(request["out"]) for request, refusal in zip(requests, refusals, strict=True)]


def assert_same(actual, expected, note="") -> None:
    """Compares results of any kind, floats up to their rounding."""
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), note
        assert_same(np.array([*actual.values()]), np.array([*expected.values()]), note)
    elif isinstance(expected, list):
        assert len(actual) == len(expected), note
        for one, other in zip(actual, expected, strict=True):
            assert_same(one, other, note)
    elif expected is None:
        assert actual is None, note
    elif expected.dtype.kind == "f":
        tolerance = {2: 4e-3, 4: 1e-4, 8: 1e-6}[expected.dtype.itemsize]
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance / 10, err_msg=note, strict=True)
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=note, strict=True)


def model_of(graph, opset, **options) -> onnx.ModelProto:
    imports = [helper.make_opsetid("", opset), *options.pop("imports", [])]
    ir_version = max(4, helper.find_min_ir_version_for([helper.make_opsetid("", min(opset, 26))]))
    return helper.make_model(graph, opset_imports=imports, **{"ir_version": ir_version} | options)


def constant(name, values, dtype=None) -> onnx.TensorProto:
    return numpy_helper.from_array(np.asarray(values, dtype), name)
