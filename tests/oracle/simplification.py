"""What the tests of simplify share."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from support import run


class Simplified(NamedTuple):
    model: onnx.ModelProto
    rewrites: dict
    notes: list


def simplify_all(bin_dir, folder, models, options=None) -> list[Simplified]:
    """Simplifies models or files in one process, and asserts that doing so again changes no byte."""
    jobs = []
    for index, (model, given) in enumerate(zip(models, options or [{}] * len(models), strict=True)):
        source = model if isinstance(model, Path) else folder / f"in_{index}.onnx"
        if not isinstance(model, Path):
            onnx.save(model, source)
        jobs.append({"in": str(source), "out": str(folder / f"out_{index}.onnx")} | given)
    reports = json.loads(run(bin_dir / "oracle_simplify", input=json.dumps(jobs)).stdout)
    for job, report in zip(jobs, reports, strict=True):
        assert report.get("settled"), (job, report)
    return [
        Simplified(onnx.load(job["out"]), report["rewrites"], report["notes"])
        for job, report in zip(jobs, reports, strict=True)
    ]


def operators(graph) -> list[str]:
    """Those of a graph or function in their order, each followed by its subgraphs'. Constants are left out."""
    names = []
    for node in graph.node:
        names += [node.op_type] if node.op_type != "Constant" else []
        names += [name for held in node.attribute if held.HasField("g") for name in operators(held.g)]
    return names


def assert_equal(actual, expected, note="") -> None:
    """Element for element. A NaN equals a NaN, and the sign of a zero does not count."""
    if isinstance(expected, list):
        assert len(actual) == len(expected), note
        for one, other in zip(actual, expected, strict=True):
            assert_equal(one, other, note)
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(actual, expected, err_msg=str(note), strict=True)
    else:
        assert actual == expected, note
