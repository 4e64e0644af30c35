"""Files of a later ONNX than the library knows, and findings that can be read and silenced."""

import itertools
import json

import numpy as np
import onnx
import pytest
from onnx import helper
from support import check, evaluate, run


def newer_model(data=b"\x01\x02\x03", code=27, **stored):
    """A weight of four elements of 6 bits, as onnx 1.23 has them."""
    weight = onnx.TensorProto(name="w", data_type=code, dims=[len(data) // 3 * 4], **(stored or {"raw_data": data}))
    nodes = [helper.make_node("Cast", ["w"], ["c"], to=1), helper.make_node("Novel", ["c", "x"], ["y"])]
    x, y = helper.make_tensor_value_info("x", code, ["N"]), helper.make_tensor_value_info("y", 1, ["N"])
    graph = helper.make_graph(nodes, "g", [x], [y], [weight])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 28)], ir_version=14)


@pytest.fixture
def onnxdet(bin_dir, tmp_path):
    return lambda *words, **options: run(bin_dir / "onnxdet", *words, cwd=tmp_path, **options)


@pytest.mark.parametrize("stored", [{}, {"int32_data": [1, 2, 300]}, {"raw_data": b"a wider type"}])
def test_a_newer_model_is_kept_whole_with_one_warning(onnxdet, tmp_path, stored):
    onnx.save(newer_model(**stored), tmp_path / "a.onnx")
    (warning,) = onnxdet("check", "a.onnx").stdout.splitlines()
    assert "IR version 14, opset 28, element type 27" in warning and warning.endswith("[newer-model]")
    assert "element_type_27[4] w" in onnxdet("print", "a.onnx").stdout
    assert "element_type_27" in onnxdet("info", "a.onnx").stdout
    for verb in ("edit", "simplify", "inline"):
        onnxdet(verb, "a.onnx", "b.onnx")
        assert (tmp_path / "b.onnx").read_bytes() == (tmp_path / "a.onnx").read_bytes()
    onnxdet("canonicalize", "a.onnx", "b.onnx")
    onnxdet("diff", "a.onnx", "b.onnx")
    for other in (newer_model(b"\x01\x02\x04"), newer_model(code=28, **stored)):
        onnx.save(other, tmp_path / "b.onnx")
        onnxdet("diff", "a.onnx", "b.onnx", status=1)


def test_simplify_leaves_an_input_of_a_later_type_alone(onnxdet, tmp_path):
    model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["": 17]> g (float[N] x) => (float[N] x) {}')
    for value in (*model.graph.input, *model.graph.output):
        value.type.tensor_type.elem_type = 27
    onnx.save(model, tmp_path / "a.onnx")
    assert "'x' has an element type from a later ONNX" in onnxdet("simplify", "a.onnx", "b.onnx").stderr
    assert onnx.load(tmp_path / "b.onnx") == model


def test_its_external_data_is_kept(onnxdet, tmp_path):
    data = bytes(range(256)) * 12
    onnx.save(newer_model(data), tmp_path / "a.onnx", save_as_external_data=True, location="a.data", size_threshold=0)
    onnxdet("edit", "a.onnx", "b.onnx")
    assert (tmp_path / "b.onnx.data").read_bytes() == data
    assert onnx.load(tmp_path / "b.onnx").graph.initializer[0].raw_data == data


def windowed(q, k, v, left, right, is_causal, offset):
    place, key = offset + np.arange(q.shape[2])[:, None], np.arange(k.shape[2])
    sees = (
        ((left < 0) | (key >= place - left))
        & ((right < 0) | (key <= place + right))
        & ((key <= place) | (not is_causal))
    )
    weights = np.exp(q @ k.swapaxes(2, 3) / np.sqrt(q.shape[3])) * sees
    return weights / np.maximum(weights.sum(-1, keepdims=True), 1e-30) @ v


@pytest.mark.parametrize(("past", "keys"), [(0, 2), (0, 6), (3, 4)])
def test_the_window_of_attention_is_lowered(bin_dir, tmp_path, past, keys):
    random = np.random.default_rng(0)
    feeds = {
        name: random.normal(size=(1, 2, size, 4)).astype("f4")
        for name, size in zip("qkvab", [4, keys, keys, past, past], strict=True)
    }
    settings = list(itertools.product([-1, 0, 2], [-1, 0, 1], [0, 1], [13, 24]))
    jobs = []
    for i, (left, right, is_causal, opset) in enumerate(settings):
        text = f"""<ir_version: 13, opset_import: ["": 25]>
            g (float[1,2,4,4] q, float[1,2,K,4] k, float[1,2,K,4] v, float[1,2,P,4] a, float[1,2,P,4] b)
              => (float[1,2,4,4] y) {{
              y, c, d = Attention <is_causal = {is_causal}, left_window_size = {left}, right_window_size = {right}>
                (q, k, v, , a, b) }}"""
        onnx.save(onnx.parser.parse_model(text), tmp_path / f"{i}")
        jobs.append({"in": f"{tmp_path}/{i}", "opset": opset, "converted": f"{tmp_path}/{i}.out"})
    answers = json.loads(run(bin_dir / "oracle_targets", input=json.dumps(jobs)).stdout)
    k, v = (np.concatenate([feeds[old], feeds[new]], 2) for old, new in ("ak", "bv"))
    for job, answer, (*window, _) in zip(jobs, answers, settings, strict=True):
        assert answer["errors"] == []
        check(job["converted"])
        np.testing.assert_allclose(
            evaluate(job["converted"], feeds)[0], windowed(feeds["q"], k, v, *window, past), atol=1e-5
        )


def saved(tmp_path, graph):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 19]> g {graph}'), tmp_path / "a.onnx")


def test_equal_findings_are_grouped_and_can_be_silenced(onnxdet, tmp_path):
    saved(tmp_path, "(int64[N] x, int64[N] z) => (int64[N] y) { a = Max (x, z) b = Min (a, z) y = Max (b, x) }")
    (line,) = onnxdet("check", "a.onnx").stdout.splitlines()
    assert "'a' and 2 more: " in line and line.endswith("[int64-order]")
    assert len(onnxdet("check", "--all", "a.onnx").stdout.splitlines()) == 3
    assert onnxdet("check", "--ignore", "unsorted-nodes,int64-order", "a.onnx").stdout == ""


def test_positions_and_their_buckets_draw_no_finding(onnxdet, tmp_path):
    saved(
        tmp_path,
        """(float[B,S] x) => (int64[?] y, float[B,1] first)
           <int64 zero = {0}, int64 one = {1}, int64 top = {31}, float eight = {8},
            int64[1] start = {0}, int64[1] end = {1}> {
          sizes = Shape (x) length = Gather (sizes, one) places = Range (zero, length, one)
          real = Cast <to = 1> (places)
          part = Div (real, eight) logs = Log (part) scaled = Mul (logs, eight) buckets = Cast <to = 7> (scaled)
          near = Less (places, top) chosen = Where (near, places, buckets) y = Clip (chosen, zero, top)
          first = Slice (x, start, end, end) }""",
    )
    assert onnxdet("check", "a.onnx").stdout == ""
