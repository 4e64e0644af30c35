"""Whole models keep their numbers and their names at another opset.

ONNXDET_MORE_MODELS may name a folder of further models, laid out like onnx's backend tests.
"""

import os
import re
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from conversion import assert_same, constant, convert_all
from onnx import numpy_helper
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel
from support import check, evaluate, run, session

X = {"x": np.random.default_rng(3).normal(size=(2, 3, 4)).astype(np.float32)}


def parse(opset, text, ir_version=9):
    return onnx.parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["": {opset}, "local": 1]>\n{text}')


@pytest.fixture
def convert(bin_dir, tmp_path):
    """Converts a model, and holds the result to the checker and to the source's numbers."""

    def checked(model, opset, feeds=X):
        [result] = convert_all(bin_dir, tmp_path, [(model, opset)])
        if not isinstance(result, str):
            check(result)
            assert [entry.version for entry in result.opset_import if entry.domain == ""] == [opset]
            assert_same(evaluate(result, feeds), evaluate(model, feeds))
        return result

    return checked


def operators(graph):
    return [node.op_type for node in graph.node]


def test_subgraphs_go_up_and_down_and_read_outer_constants(convert):
    model = parse(18, """
        g (float[2,3,4] x) => (float[2,4] y) <int64[1] axes = {-2}, bool go = {1}, int64 trips = {2}> {
          y = If(go) <
            then_branch = a () => (float[2,4] looped) {
              first = ReduceMean<keepdims = 0>(x, axes)
              looped = Loop(trips, go, first) <body = b (int64 i, bool on, float[2,4] v) => (bool still, float[2,4] w) {
                still = Identity(on)
                w = Softmax<axis = 0>(v)
              }>
            },
            else_branch = c () => (float[2,4] peak) { peak = ReduceMax<keepdims = 0>(x, axes) }>
        }""")  # fmt: skip
    old = convert(model, 9)
    assert [tensor.name for tensor in old.graph.initializer] == ["go", "trips"]
    assert old.ir_version == 4
    assert convert(old, 23).ir_version == 11


def test_only_constants_that_the_old_form_alone_needed_are_dropped(convert):
    model = parse(18, """
        g (float[2,3,4] x) => (float[1,2,1,4] y, int64[1] z) <int64[1] shared = {1}, int64[1] unused = {5}> {
          front = Constant<value_ints = [0]>()
          sum = ReduceSum(x, shared)
          y = Unsqueeze(sum, front)
          z = Neg(shared)
        }""")  # fmt: skip
    old = convert(model, 11)
    assert operators(old.graph) == ["ReduceSum", "Unsqueeze", "Neg"]
    assert [tensor.name for tensor in old.graph.initializer] == ["shared", "unused"]


def test_an_input_with_a_default_is_no_constant(convert):
    model = parse(18, "g (float[2,3,4] x, int64[1] axes) => (float[?,?,?] y) { y = ReduceSum(x, axes) }")
    model.graph.initializer.append(constant("axes", [1], np.int64))
    assert re.search("produces 'y'.*'axes' is not a constant needs opset 13", convert(model, 11))


def test_names_stay_and_new_ones_clash_with_none(convert):
    model = parse(11, "g (float[2,3,4] x) => (float[2,3,4] y) { t = Relu(x)\n y = Softmax(t) }")
    relu, softmax = model.graph.node
    relu.output[0] = softmax.input[0] = "y/Flatten"
    relu.name, softmax.name, softmax.doc_string = "soft/Shape", "soft", "kept"
    nodes = convert(model, 21).graph.node
    names = [name for node in nodes for name in (node.name, *node.output)]
    assert len(set(names)) == len(names)
    assert nodes[0] == relu
    assert [(node.op_type, node.doc_string) for node in nodes if node.name == "soft"] == [("Softmax", "kept")]


def test_the_weights_of_ir_3_stay_constants(convert):
    model = parse(7, "g (float[2,3,4] x, float[4] w) => (float[2,3,4] y) { t = Add(x, w)\n y = Clip<min = 0.0>(t) }", 3)
    model.graph.initializer.append(constant("w", [1, 2, 3, 4], np.float32))
    assert [value.name for value in convert(model, 13).graph.input] == ["x"]


FUNCTIONS = """
    g (float[2,3,4] x) => (float[?,?,?] y) {{
      t = local.Pool<over = [1], floor = 0.25, along = 1>(x)
      y = local.Pool<{second}>(t)
    }}
    <domain: "local", opset_import: ["": 10]>
    Pool <over, floor, along> (a) => (d) {{
      b = Softmax<axis: int = @along>(a)
      c = Clip<min: float = @floor>(b)
      d = ReduceMean<axes: ints = @over>(c)
    }}"""


def test_a_referenced_attribute_becomes_an_input(convert):
    new = convert(parse(10, FUNCTIONS.format(second="over = [2], floor = 0.125, along = 2")), 21)
    assert [(function.name, function.opset_import[0].version) for function in new.functions] == [("Pool", 21)]


def test_a_function_that_only_its_calls_can_settle_is_inlined(convert):
    assert not convert(parse(10, FUNCTIONS.format(second="along = 2")), 21).functions


def test_element_types_in_a_function_are_those_of_its_calls(convert):
    text = """
        g (TYPE[4] x) => (TYPE[4] y) { y = local.Outer(x) }
        <domain: "local", opset_import: ["": 18]> Inner (a) => (b) { b = Relu(a) }
        <domain: "local", opset_import: ["": 18, "local": 1]> Outer (a) => (c) { b = local.Inner(a)\n c = Add(a, b) }"""
    floats, integers, narrow = (parse(18, text.replace("TYPE", name)) for name in ("float", "int32", "int8"))
    assert len(convert(floats, 13, {"x": X["x"][0, 0]}).functions) == 2
    assert operators(convert(integers, 13, {"x": np.arange(-2, 2, dtype=np.int32)}).graph) == ["Max", "Add"]
    assert "Add on int8[4] needs opset 14" in convert(narrow, 13)


def test_a_function_that_cannot_be_inlined_is_held_to_the_new_opset_too(convert):
    text = """
        g (int8[4] x) => (int8[4] y) { y = local.Twice(x) }
        <domain: "local", opset_import: ["": 18, "local": 2]> Twice (a) => (b) { b = Add(a, a) }"""
    assert "needs opset 14" in convert(parse(18, text), 13)


def test_training_statistics_that_are_gone_are_refused_only_if_read(bin_dir, tmp_path):
    text = """g (float[2,3] x, float[3] s, float[3] m, float[3] v) => (float[2,3] y, float[3] z) {{
        y, mean, variance, saved_mean, saved_variance = BatchNormalization(x, s, s, m, v)
        z = Identity({})
    }}"""
    models = [parse(9, text.format(read)) for read in ("variance", "saved_mean")]
    kept, refused = convert_all(bin_dir, tmp_path, [(model, 15) for model in models])

    def results(model):
        return evaluate(model, {"x": X["x"][:, :, 0]} | {name: np.ones(3, np.float32) for name in "smv"})

    assert_same(results(kept), results(models[0]))
    assert "'saved_mean'" in refused


def test_the_command(bin_dir, tmp_path):
    source, result = tmp_path / "in.onnx", tmp_path / "out.onnx"
    model = parse(21, "g (float[2,3,4] x) => (float[2,3,4] y) { t = Gelu(x)\n y = Trilu(t) }")
    onnx.save(model, source)
    assert "needs opset 14" in run(bin_dir / "onnxdet", "convert", "--opset", 13, source, result, status=1).stderr
    run(bin_dir / "onnxdet", "convert", "--opset", 99, source, result, status=2)
    assert not result.exists()
    run(bin_dir / "onnxdet", "convert", "--opset", 14, source, result)
    assert_same(evaluate(result, X), evaluate(model, X))


def opset_of(model):
    return max((entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")), default=None)


def tensors(folder, side):
    paths = sorted(folder.glob(f"{side}_*.pb"), key=lambda path: int(path.stem.split("_")[1]))
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def outputs_on(model, data_set):
    runner = session(model)
    names = [value.name for value in runner.get_inputs()]
    return runner.run(None, dict(zip(names, tensors(data_set, "input"), strict=True)))


def expected_outputs(model, data_set):
    """None for a model that onnxruntime cannot run, or whose results are random."""
    if operators(model.graph) == ["Attention"]:  # onnxruntime's kernel fails six of these tests.
        return tensors(data_set, "output")
    try:
        first = outputs_on(model, data_set)
        assert_same(outputs_on(model, data_set), first)
    except Exception:
        return None
    return None if {"Bernoulli", "RandomUniformLike"} & {*operators(model.graph)} else first


@pytest.mark.parametrize("opset", [9, 13, 26])
def test_onnxs_backend_models(bin_dir, tmp_path, opset):
    paths = sorted((Path(onnx.__file__).parent / "backend/test/data").glob("*/*/model.onnx"))
    # onnx's checker fails on this one as it is, for want of the default axes.
    paths = [path for path in paths if path.parent.name != "test_mvn"]
    sources = {path: model for path in paths if 7 <= (opset_of(model := onnx.load(path)) or 0) != opset}
    counts = Counter()
    faults = []
    results = convert_all(bin_dir, tmp_path, [(path, opset) for path in sources])
    for (path, source), result in zip(sources.items(), results, strict=True):
        if isinstance(result, str):
            counts["refused"] += 1
            needed = re.search(r"needs opset (\d+) or later", result)
            if not needed or not opset < int(needed[1]) <= opset_of(source):
                faults.append(f"{path.parent.name}: {result}")
            continue
        try:
            check(result)
            counts["converted"] += 1
            data_set = path.parent / "test_data_set_0"
            if result.graph.node != source.graph.node and (expected := expected_outputs(source, data_set)) is not None:
                assert_same(outputs_on(result, data_set), expected)
                counts["rewritten and run"] += 1
        except NoKernel:
            counts["no kernel"] += 1
        except Exception as fault:
            faults.append(f"{path.parent.name}: {fault}")
    print(opset, dict(counts))
    assert not faults, "\n".join(faults)
    assert counts["rewritten and run"] >= 100


# How many backend tests each operator has. ONNX defines them all by functions, and older opsets lack them.
DECOMPOSED = {
    "AffineGrid": 4, "Attention": 64, "BlackmanWindow": 2, "CausalConvWithState": 13, "CenterCropPad": 6,
    "HammingWindow": 2, "HannWindow": 2, "LinearAttention": 14, "NegativeLogLikelihoodLoss": 18,
    "RotaryEmbedding": 8, "SoftmaxCrossEntropyLoss": 34,
}  # fmt: skip


@pytest.mark.parametrize("opset", [11, 17])
def test_decompositions_give_what_onnxs_backend_tests_expect(bin_dir, tmp_path, opset):
    paths = sorted((Path(onnx.__file__).parent / "backend/test/data/node").glob("*/model.onnx"))
    names = {path: operators(onnx.load(path).graph) for path in paths if "_expanded" not in path.parent.name}
    names = {path: name[0] for path, name in names.items() if len(name) == 1 and name[0] in DECOMPOSED}
    assert Counter(names.values()) == DECOMPOSED
    for path, result in zip(names, convert_all(bin_dir, tmp_path, [(path, opset) for path in names]), strict=True):
        assert not isinstance(result, str), result
        check(result)
        data_set = path.parent / "test_data_set_0"
        for actual, expected in zip(outputs_on(result, data_set), tensors(data_set, "output"), strict=True):
            assert_same(actual, expected, path.parent.name)


MORE_MODELS = sorted(Path(folder).glob("*/model.onnx")) if (folder := os.environ.get("ONNXDET_MORE_MODELS")) else []


@pytest.mark.parametrize("path", MORE_MODELS, ids=lambda path: path.parent.name)
def test_more_models(bin_dir, tmp_path, path):
    source = onnx.load(path)
    opsets = [18, 21, 23, 26]
    for opset, result in zip(opsets, convert_all(bin_dir, tmp_path, [(path, opset) for opset in opsets]), strict=True):
        if isinstance(result, str):
            assert opset < opset_of(source), result
            continue
        check(result)
        for data_set in path.parent.glob("test_data_set_*"):
            assert_same(outputs_on(result, data_set), outputs_on(source, data_set), f"opset {opset}")


def test_axes_that_inference_knows_do_for_a_constant(convert):
    model = parse(
        18,
        """g (float[2,3,4] x) => (float[2,3,1] y) <int64 a = {-1}, int64[1] m = {1}> {
             axes = Reshape (a, m)
             y = ReduceMean (x, axes)
           }""",
    )
    result = convert(model, 17)
    assert (operators(result.graph), len(result.graph.initializer)) == (["ReduceMean"], 0)


def test_metadata_does_not_hold_the_ir_version_up(bin_dir, tmp_path):
    model = parse(21, "g (float[2] x) => (float[2] y) { y = Relu (x) }", ir_version=10)
    model.graph.node[0].metadata_props.add(key="layer", value="0")
    onnx.save(model, tmp_path / "in.onnx")
    said = run(bin_dir / "onnxdet", "convert", "--opset", 16, tmp_path / "in.onnx", tmp_path / "out.onnx").stderr
    result = onnx.load(tmp_path / "out.onnx")
    check(result)
    assert (result.ir_version, result.graph.node[0].metadata_props[0].key) == (8, "layer")
    assert "metadata" in said


def test_an_ir_version_that_cannot_go_down_is_mentioned(bin_dir, tmp_path):
    model = parse(21, "g (float[2] x, float8e4m3fn[2] unused) => (float[2] y) { y = Relu (x) }", ir_version=10)
    onnx.save(model, tmp_path / "in.onnx")
    said = run(bin_dir / "onnxdet", "convert", "--opset", 16, tmp_path / "in.onnx", tmp_path / "out.onnx").stderr
    assert "IR version 9 and not the 8" in said


def test_training_graphs_keep_their_meaning_or_stop_the_conversion(convert):
    def trained(step):
        model = parse(13, "g (float[2,3,4] x) => (float[2,1,4] y) <int64[1] a = {1}> { y = ReduceSum (x, a) }")
        model.training_info.add().algorithm.CopyFrom(onnx.parser.parse_graph(f"step () => (float z) {{ z = {step} }}"))
        return model

    assert "training_info: its 'ReduceMean'" in convert(trained("ReduceMean <axes = [0]> (y)"), 18)
    # The main graph no longer reads `a`, but training does.
    assert [tensor.name for tensor in convert(trained("Not (a)"), 11).graph.initializer] == ["a"]
