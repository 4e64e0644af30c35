"""The target for the pinned onnxruntime, against that runtime. These are samples of the sweeps in tools/targets."""

import itertools
import json
import math
import platform
import random
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import ROOT, check, run, session

sys.path.append(str(ROOT / "tools/targets"))
import cases
import faults
import graphs
import optimizer_faults
import own_operators
import runtimes
import sweep
import variants


@pytest.fixture(scope="module")
def runtime():
    started = runtimes.Runtime()
    yield started
    started.close()


@pytest.fixture(scope="module")
def program(bin_dir):
    return bin_dir / "oracle_targets"


def test_each_known_fault_is_real_and_its_workaround_avoids_it(program, runtime):
    # That fault is one of the runtime's vector code for x86.
    every = [*faults.current_cases(), *optimizer_faults.current_cases()]
    known = [case for case in every if "int64" not in case.name or platform.machine() == "x86_64"]
    verdicts = sweep.ask_library(program, runtime.release, [case.model for case in known], ["converted", "built"])
    mended = 0
    for case, verdict in zip(known, verdicts, strict=True):
        assert sweep.fault_of(runtime, case.model.SerializeToString(), case), case.name
        assert case.name.split("/")[0] in "".join(verdict.errors + verdict.doubts), (case.name, verdict)
        assert len(verdict.made) in (0, 2), (case.name, verdict.refusals)
        for model in verdict.made.values():
            check(model)
            assert case.right_outputs() is not None, case.name
            assert sweep.fault_of(runtime, model, case) == "", case.name
        mended += bool(verdict.made)
    assert mended >= 45


def test_check_passes_what_loads_and_convert_makes_more_load(program, runtime):
    bases = random.Random(0).sample(cases.one_node_cases(), 40)
    models = [case.model for case in sweep.retyped_cases(bases, [13, 26])]
    verdicts = sweep.ask_library(program, runtime.release, models, ["converted"])
    counts = Counter()
    for model, verdict in zip(models, verdicts, strict=True):
        counts[runtime.attempt(model.SerializeToString()).loads, not verdict.errors] += 1
        if verdict.errors and verdict.made:
            assert runtime.attempt(verdict.made["converted"]).loads, onnx.printer.to_text(model)
            counts["mended"] += 1
    assert counts[False, True] == 0 and counts[True, False] <= 0.02 * len(models)
    assert counts[True, True] > 150 and counts["mended"] > 50


def test_own_operators_pass_just_where_their_kernels_run(program, runtime):
    chosen = ("Attention/", "Fused", "GroupQueryAttention/0", "MatMulNBits/", "MoE/0", "QLinearSigmoid")
    nodes = [case for case in own_operators.all_cases(runtime.registered[0]) if case.name.startswith(chosen)]
    results = list(sweep.sweep_own_operators(program, runtime, nodes))
    counts = Counter(kind for kind, _ in results)
    assert counts["fails, passed"] <= 1 and counts["runs, refused"] <= 0.03 * len(nodes), [r for r in results if r[1]]
    assert counts["fails, refused"] > 300 and counts["runs, passed"] > 300


def test_random_graphs_that_build_run_with_the_right_numbers(program, runtime):
    results = list(sweep.sweep_graphs(program, runtime, graphs.random_graphs(120), [11, 14, 18, 21, 26]))
    assert [line for _, line in results if line] == []
    assert Counter(kind for kind, _ in results)["built, right"] > 80


def saved(tmp_path, text, opsets='"": 21', ir=10):
    path = tmp_path / "model.onnx"
    onnx.save(onnx.parser.parse_model(f"<ir_version: {ir}, opset_import: [{opsets}]> {text}"), path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        "g (float[2] x) => (float[2] y) { y = com.microsoft.Gelu (x) }",
        "g (float[2] x) => (float[3] y) { y = Relu (x) }",
    ],
)
def test_what_the_runtime_lets_pass_is_a_warning(bin_dir, runtime, tmp_path, text):
    path = saved(tmp_path, text)
    assert runtime.attempt(path.read_bytes()).loads
    assert run(bin_dir / "onnxdet", "check", "--target", "onnxruntime-1.26", path).stdout.startswith("warning: ")


@pytest.mark.parametrize("copy", ["", "Identity"])
def test_a_cast_is_kept_out_of_a_layer_normalization_that_is_spelled_out(bin_dir, runtime, tmp_path, copy):
    onnxdet, out, target = bin_dir / "onnxdet", tmp_path / "out.onnx", ["--target", "onnxruntime-1.26"]
    cast = f"k = Cast <to = 1> (x) c = {copy} (k)" if copy else "c = Cast <to = 1> (x)"
    text = f"""g (float16[2,4] x) => (float[2,4] y)
        <float two = {{2}}, float tiny = {{0.001}}, float[4] scale = {{1,2,3,4}}, float[4] bias = {{4,3,2,1}}> {{
        {cast} u = ReduceMean <axes = [-1]> (c) s = Sub (c, u) p = Pow (s, two) v = ReduceMean <axes = [-1]> (p)
        e = Add (v, tiny) r = Sqrt (e) d = Div (s, r) m = Mul (d, scale) y = Add (m, bias) }}"""
    feeds = {"x": np.arange(8, dtype="float16").reshape(2, 4) ** 2}
    path = saved(tmp_path, text, '"": 16')
    expected = runtime.attempt(path.read_bytes(), feeds).outputs
    assert "warning" not in run(onnxdet, "check", *target, path).stdout

    path = saved(tmp_path, text, '"": 17')
    assert not runtime.attempt(path.read_bytes()).loads
    assert "layer normalization" in run(onnxdet, "check", *target, path).stdout
    run(onnxdet, "convert", *target, path, out)
    run(onnxdet, "simplify", *target, out, path)
    for mended in (out, path):
        np.testing.assert_allclose(runtime.attempt(mended.read_bytes(), feeds).outputs, expected, rtol=1e-5)


def test_the_command_converts_for_a_release_and_says_what_it_changed(bin_dir, tmp_path):
    onnxdet, out = bin_dir / "onnxdet", tmp_path / "out.onnx"
    path = saved(tmp_path, "g (bool[2] c) => (bool[2] y) { y = Where (c, c, c) }", '"": 23', ir=11)
    assert "opset 21 at most" in run(onnxdet, "check", "--target", "onnxruntime-1.20", path, status=1).stdout
    assert "no known release" in run(onnxdet, "info", path).stdout
    notes = run(onnxdet, "convert", "--target", "onnxruntime-1.20", path, out).stderr
    assert re.search(r"from opset 23 to 21.*rewrote the Where.*IR version from 11 to 10", notes, re.DOTALL)
    check(out)
    assert "onnxruntime 1.18 is the oldest" in run(onnxdet, "info", out).stdout
    assert "1.27 and 1.29" in run(onnxdet, "check", "--target", "onnxruntime-1.28", path, status=2).stderr
    run(onnxdet, "check", "--target", "tensorrt", path, status=2)
    run(onnxdet, "convert", path, out, status=2)


def test_every_formula_computes_the_backend_tests(program, runtime, tmp_path):
    """Each is converted for a chip that has every operator but the test's own."""
    everything = {schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain and not schema.deprecated}
    chosen = [
        case for case in cases.one_node_cases() if variants.has_one_answer(case) and cases.opset_of(case.model) <= 26
    ]
    # The chip is played by onnxruntime, so only the types that it has for most operators will do.
    chosen = [case for case in chosen if all(x.dtype in ("float32", "int64", "bool") for x in case.feeds.values())]
    jobs = []
    for index, case in enumerate(chosen):
        onnx.save(case.model, tmp_path / f"{index}")
        kernels = " ".join(sorted(everything - {case.model.graph.node[0].op_type}))
        jobs.append({"in": f"{tmp_path}/{index}", "kernels": kernels, "converted": f"{tmp_path}/{index}.out"})
    replaced = set()
    for case, job, answer in zip(chosen, jobs, json.loads(run(program, input=json.dumps(jobs)).stdout), strict=True):
        if answer["errors"] and "converted" not in answer:
            assert sweep.fault_of(runtime, Path(job["converted"]).read_bytes(), case) == "", case.name
            replaced.add(case.model.graph.node[0].op_type)
    assert len(replaced) >= 50, sorted(replaced)


def test_pad_same_gives_the_windows_of_tensorflows_rule(program, tmp_path):
    settings = list(itertools.product([1, 2, 3], [1, 2, 4], [1, 2], [False, True]))
    jobs = [{"pad_same": setting, "built": f"{tmp_path}/{index}"} for index, setting in enumerate(settings)]
    run(program, input=json.dumps(jobs))
    for (kernel, stride, dilation, lower), job in zip(settings, jobs, strict=True):
        check(job["built"])
        padding = session(job["built"])
        for size in range(1, 10):
            total = max((math.ceil(size / stride) - 1) * stride + (kernel - 1) * dilation + 1 - size, 0)
            sides = (total // 2, total - total // 2)
            x = np.arange(1, size + 1, dtype="float32")[None]
            expected = np.pad(x, [(0, 0), sides[::-1] if lower else sides], constant_values=-1)
            np.testing.assert_array_equal(padding.run(None, {"x": x})[0], expected)
