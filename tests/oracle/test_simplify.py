"""Each rewrite of simplify, and whole models, against onnxruntime's numbers before and after."""

import itertools
import re

import llama_reference
import numpy as np
import onnx
import pytest
from fusion_cases import CASES as FUSION_CASES
from messy_graphs import MessyGraph
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors
from simplification import assert_equal, operators, simplify_all
from simplify_cases import CASES, IN, OUT
from support import ROOT, check, run, session

REFUSALS = (ort_errors.Fail, ort_errors.InvalidArgument, ort_errors.RuntimeException)


def parse(signature, nodes, opset=18, functions="", ir_version=10):
    header = f'<ir_version: {ir_version}, opset_import: ["": {opset}, "local": 1, "com.microsoft": 1]>'
    return onnx.parser.parse_model(f"{header} g {signature} {{ {nodes} }} {functions}")


def feeds(model):
    """Every free size of every input is 0, 1, 2 and 5 in turn, whatever its symbol."""
    numbers = np.random.default_rng(0)
    types = {value.name: value.type.tensor_type for value in model.graph.input}
    free = sum(not dim.HasField("dim_value") for tensor in types.values() for dim in tensor.shape.dim)
    for sizes in map(iter, itertools.product([0, 1, 2, 5], repeat=free)):
        yield {
            name: np.asarray(
                numbers.integers(-9, 9, [d.dim_value if d.HasField("dim_value") else next(sizes) for d in t.shape.dim]),
                helper.tensor_dtype_to_np_dtype(t.elem_type),
            )
            for name, t in types.items()
        }


def compare_runs(source, result, all_feeds) -> int:
    """Returns how many of the feeds the source accepts."""
    before, after = session(source, optimize=False), session(result, optimize=False)
    accepted = 0
    for feed in all_feeds:
        try:
            expected = before.run(None, feed)
        except REFUSALS:
            continue
        assert_equal(after.run(None, feed), expected, {name: value.shape for name, value in feed.items()})
        accepted += 1
    return accepted


@pytest.fixture(scope="module")
def cases(bin_dir, tmp_path_factory):
    """For each case: the source, the result, and the result without the case's rewrite."""
    sources = [parse(case.signature, case.nodes, case.opset, case.functions) for case in CASES.values()]
    results = simplify_all(bin_dir, tmp_path_factory.mktemp("all"), sources)
    options = [{"skip": [case.rewrite] if case.rewrite else []} for case in CASES.values()]
    without = simplify_all(bin_dir, tmp_path_factory.mktemp("skipping"), sources, options)
    return dict(zip(CASES, zip(sources, results, without, strict=True), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_case(cases, name):
    case, (source, result, without) = CASES[name], cases[name]
    model = result.model
    assert " ".join(op for graph in [model.graph, *model.functions] for op in operators(graph)) == case.left
    assert (model.graph.input, model.graph.output) == (source.graph.input, source.graph.output)
    check(model)
    assert compare_runs(source, model, feeds(source)) > 0
    if case.rewrite:
        assert case.rewrite in result.rewrites
        assert case.rewrite not in without.rewrites
        assert compare_runs(source, without.model, feeds(source)) > 0


def test_every_rewrite_has_a_case_and_a_row_in_the_manual(bin_dir):
    usage = " ".join(run(bin_dir / "onnxdet", "simplify", "--help").stdout.split())
    names = re.search(r"Leave out these rewrites: ((?:[a-z-]+, )+[a-z-]+)", usage)[1].split(", ")
    assert set(names) - {"output-sizes"} == {case.rewrite for case in (CASES | FUSION_CASES).values()} - {None}
    assert re.findall(r"^\| `([a-z][a-z-]+)` \|", (ROOT / "docs/simplify.md").read_text(), re.MULTILINE) == names


def test_random_graphs(bin_dir, tmp_path):
    graphs = [MessyGraph(seed) for seed in range(150)]
    sources = [graph.model() for graph in graphs]
    accepted = 0
    for seed, result in enumerate(simplify_all(bin_dir, tmp_path, sources)):
        check(result.model)
        accepted += compare_runs(sources[seed], result.model, graphs[seed].feeds())
    assert accepted > 1000


def test_naive_channels_last_conversion_keeps_one_transpose_at_each_end(bin_dir, tmp_path):
    def layer(op, x, y):
        return f"{y}_in = {OUT}({x}) {y}_out = {op.replace('@', f'{y}_in')} {y} = {IN}({y}_out) "

    nodes, x = layer("Conv(@, w)", "x", "h"), "h"
    for i in range(20):
        nodes += f"p{i} = Pad({x}, pads) " + layer("Conv(@, w3)", f"p{i}", f"c{i}")
        nodes += f"b{i} = Add(c{i}, bias) r{i} = Relu(b{i}) m{i} = ReduceMax(r{i}, space) "
        nodes += layer("Conv(@, w)", f"m{i}", f"g{i}") + f"k{i} = Min(r{i}, g{i}) s{i} = Max(k{i}, {x}) "
        x = f"s{i}"
    nodes += f"j = Concat<axis = 3>({x}, h) " + layer("MaxPool<kernel_shape = [2,2]>(@)", "j", "y")
    source = parse("(float[N,6,5,2] x) => (float[?,?,?,?] y)", nodes)
    numbers = np.random.default_rng(0)
    weights = {name: numbers.standard_normal(shape, np.float32) for name, shape in
               {"w": (2, 2, 1, 1), "w3": (2, 2, 3, 3), "bias": (2,)}.items()}  # fmt: skip
    weights |= {"pads": np.array([0, 1, 1, 0] * 2), "space": np.array([1, 2])}
    source.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in weights.items())
    (result,) = simplify_all(bin_dir, tmp_path, [source])
    left = operators(result.model.graph)
    assert left[0] == left[-1] == "Transpose"
    assert set(left[1:-1]) == {"Conv", "Pad", "Add", "Relu", "ReduceMax", "Min", "Max", "Concat", "MaxPool"}
    assert compare_runs(source, result.model, feeds(source)) >= 3


@pytest.mark.parametrize("opset", [13, 21, 23])
def test_language_model_with_an_empty_and_a_filled_cache(bin_dir, tmp_path, opset):
    config = llama_reference.CONFIG
    llama_reference.write_checkpoint(tmp_path, config, llama_reference.random_weights(config, "F32"))
    source, result = tmp_path / "model.onnx", tmp_path / "simple.onnx"
    run(bin_dir / "example_llama", tmp_path, source, "--opset", opset)
    run(bin_dir / "onnxdet", "simplify", source, result)
    check(result)
    numbers = np.random.default_rng(0)
    caches = [value.name for value in onnx.load(source).graph.input[3:]]

    def feed(batch, past, length):
        cache = (batch, config["num_key_value_heads"], past, llama_reference.head_size(config))
        return {name: numbers.standard_normal(cache, np.float32) for name in caches} | {
            "input_ids": numbers.integers(config["vocab_size"], size=(batch, length)),
            "position_ids": np.tile(np.arange(past, past + length), (batch, 1)),
            "attention_mask": np.ones((batch, past + length), np.int64),
        }

    assert compare_runs(source, result, [feed(2, 0, 5), feed(1, 0, 1), feed(2, 5, 1), feed(3, 2, 3)]) == 4


def test_made_up_sizes_of_outputs_give_way(bin_dir, tmp_path):
    outputs = "float[Concaty_dim_0,unk__7] y, int64[2,NonZeroz_dim_1] z, float[rows,4] r"
    source = parse(f"(float[N,4] x) => ({outputs})", "y = Concat<axis = 0>(x, x) z = NonZero(x) r = Neg(x)")
    result, skipped = simplify_all(bin_dir, tmp_path, [source] * 2, [{}, {"skip": ["output-sizes"]}])
    shapes = [
        [dim.dim_param or dim.dim_value for dim in out.type.tensor_type.shape.dim] for out in result.model.graph.output
    ]
    assert shapes == [["2*N", 4], [2, "NonZeroz_dim_1"], ["rows", 4]]
    assert skipped.model.graph.output == source.graph.output


def test_allowzero_goes_where_it_makes_no_difference_or_nothing_is_empty(bin_dir, tmp_path):
    def reshaped(parts):
        sizes = "a = Shape<end = 1>(x) b = Shape<start = 1, end = 2>(x) m = Constant<value_ints = [-1]>()"
        four = "f = Constant<value_ints = [4]>()"
        nodes = f"{sizes} {four} t = Concat<axis = 0>({parts}) y = Reshape<allowzero = 1>(x, t)"
        return parse("(float[A,B,4] x) => (float[?,?,?] y)", nodes)

    sources = [reshaped("b, a, m"), reshaped("b, a, f"), reshaped("b, a, f")]
    results = simplify_all(bin_dir, tmp_path, sources, [{}, {}, {"assume_nonempty": True}])
    assert [len(result.model.graph.node[-1].attribute) for result in results] == [0, 1, 0]
    assert all(compare_runs(sources[i], results[i].model, feeds(sources[i])) for i in (0, 1))

    source, result = tmp_path / "in.onnx", tmp_path / "out.onnx"
    onnx.save(sources[1], source)
    command = [bin_dir / "onnxdet", "convert", "--opset", 11, source, result]
    assert "--assume-nonempty" in run(*command, status=1).stderr
    run(*command, "--assume-nonempty")
    assert compare_runs(sources[1], onnx.load(result), [feed for feed in feeds(sources[1]) if feed["x"].size]) == 9


def test_weights_among_the_inputs_are_mentioned_and_can_be_frozen(bin_dir, tmp_path):
    source, result = tmp_path / "in.onnx", tmp_path / "out.onnx"
    model = parse(
        "(float[N,2] x, float[2] w = {1, 2}, float[2] k = {3, 4}) => (float[N,2] y)", "n = Neg(w) y = Sum(x, n, k)"
    )
    onnx.save(model, source)
    assert "2 inputs have a default" in run(bin_dir / "onnxdet", "simplify", source, result).stderr
    assert not run(bin_dir / "onnxdet", "simplify", "--freeze-weights", "--keep", "k", source, result).stderr
    frozen = onnx.load(result)
    assert ([value.name for value in frozen.graph.input], operators(frozen.graph)) == (["x", "k"], ["Sum"])
    assert compare_runs(model, frozen, [{"x": np.ones((3, 2), np.float32)}])


def test_trusted_symbols(bin_dir, tmp_path):
    source = parse("(float[N] x, float[N] z) => (float[?] y)", "s = Shape(z) e = Expand(x, s) y = Sin(e)")
    wary, trusting = simplify_all(bin_dir, tmp_path, [source] * 2, [{}, {"trust_symbols": True}])
    assert operators(wary.model.graph) == ["Shape", "Expand", "Sin"]
    assert operators(trusting.model.graph) == ["Sin"]


def test_false_declarations_are_not_believed(bin_dir, tmp_path):
    """The file was exported for one row, and then only its input was made dynamic."""
    source = parse("(float[N,4] x) => (int64[2] y, float[?,?] z) <float[1,4] a>", "a = Sin(x) y = Shape(a) z = Cos(a)")
    (result,) = simplify_all(bin_dir, tmp_path, [source])
    assert not result.model.graph.value_info
    assert list(session(result.model).run(["y"], {"x": np.zeros((3, 4), np.float32)})[0]) == [3, 4]


def test_an_impossible_output_shape_is_corrected(bin_dir, tmp_path):
    nodes = "s = Shape(x) t = Abs(s) y = Expand(z, t)"
    source = parse("(float[2,3] x, float[1] z) => (float[2,4] y)", nodes)
    check(source)
    onnx.save(source, tmp_path / "in.onnx")
    messages = run(bin_dir / "onnxdet", "simplify", tmp_path / "in.onnx", tmp_path / "out.onnx").stderr
    assert messages == "warning: output 'y' was declared as float[2,4], but is float[2,3]\n"
    check(tmp_path / "out.onnx")


def test_a_declared_size_of_minus_one_gives_way_once_the_checker_can_see_the_real_one(bin_dir, tmp_path):
    nodes = "s = Shape(x) t = Abs(s) e = Expand(z, t) y = Sin(e)"
    source = parse("(float[2,3] x, float[1] z, float[-1] w) => (float[-1,-1] y, float[-1] v) <float[-1,-1] e>",
                   nodes + " v = Sin(w)")  # fmt: skip
    check(source)
    onnx.save(source, tmp_path / "in.onnx")
    run(bin_dir / "onnxdet", "simplify", tmp_path / "in.onnx", tmp_path / "out.onnx")
    check(tmp_path / "out.onnx")
    assert onnx.load(tmp_path / "out.onnx").graph.output[1] == source.graph.output[1]


def test_a_transposed_output_that_feeds_a_product_still_loads(bin_dir, tmp_path):
    nodes = "t = Transpose(x) y = Gemm<transA = 1>(t, z) u = Identity(t)"
    (result,) = simplify_all(
        bin_dir, tmp_path, [parse("(float[2,3] x, float[3,4] z) => (float[2,4] y, float[3,2] u)", nodes)]
    )
    assert [output.name for output in session(result.model).get_outputs()] == ["y", "u"]


def test_unknown_operators_and_their_subgraphs_stay(bin_dir, tmp_path):
    body = "b (float[4] p) => (float[4] q) <float unused = {1}> { i = Identity(p) q = Sum(i, w, same) }"
    source = parse(
        "(float[4] x) => (float[4] y) <float w0 = {2}, float w = {2}, float[4] same, float[9] u>",
        f"same = Identity(x) a = Mul(x, w0) i0 = Identity(a) u = local.Search<body = {body}>(i0)"
        " v = local.Search(i0) v2 = local.Search(i0) c = Cast<to = 1>(u) s = Shape(c) y = local.Join(c, s, v, v2)",
    )
    (result,) = simplify_all(bin_dir, tmp_path, [source])
    graph = result.model.graph
    assert [node.op_type for node in graph.node] == ["Identity", "Mul", "Search", "Search", "Search", "Shape", "Join"]
    assert onnx.printer.to_text(graph.node[2]) == onnx.printer.to_text(source.graph.node[3]).replace("(i0)", "(a)")
    assert [weight.name for weight in graph.initializer] == ["w0", "w"]
    assert {"same", "u"} <= {value.name for value in graph.value_info}


def test_initializers_of_ir_3_stay_listed_as_inputs(bin_dir, tmp_path):
    signature = "(float[2,2] x, float[2,2] w = {1, 2, 3, 4}) => (float[2,2] y)"
    source = parse(signature, "t = Transpose(w) y = Add(x, t)", opset=8, ir_version=3)
    (result,) = simplify_all(bin_dir, tmp_path, [source])
    check(result.model)
    assert (result.model.ir_version, operators(result.model.graph)) == (3, ["Add"])
    assert compare_runs(source, result.model, [{"x": np.ones((2, 2), np.float32)}]) == 1


def test_what_training_and_annotations_name_stays(bin_dir, tmp_path):
    signature = "(float[2] x) => (float[2] y) <float w = {1}, float scale = {3}>"
    source = parse(signature, "a = Mul(x, w) i = Identity(a) j = Identity(i) y = Sin(j)")
    algorithm = onnx.parser.parse_graph("t () => (float next) { next = Add(w, w) }")
    source.training_info.append(helper.make_training_info(algorithm, [("w", "next")], None, None))
    source.graph.quantization_annotation.add(tensor_name="a").quant_parameter_tensor_names.add(key="S", value="scale")
    (result,) = simplify_all(bin_dir, tmp_path, [source])
    assert operators(result.model.graph) == ["Mul", "Sin"]
    assert [weight.name for weight in result.model.graph.initializer] == ["w", "scale"]
    assert result.model.training_info == source.training_info


def test_command(bin_dir, tmp_path):
    source, result = tmp_path / "in.onnx", tmp_path / "out.onnx"
    model = parse("(float[N,4] x) => (float[N,4] y)", "a = Identity(x) b = Identity(a) d = Cos(x) y = Sin(b)")
    model.graph.value_info.append(helper.make_tensor_value_info("a", TensorProto.FLOAT, ["N", 4]))
    onnx.save(model, source)

    def simplify(*arguments, **options):
        return run(bin_dir / "onnxdet", "simplify", source, *arguments, **options)

    assert simplify(result).stdout == (
        "operator    before    after\n"
        "Cos              1        0\n"
        "Identity         2        0\n"
        "all nodes        4        1\n"
    )
    piped = simplify("-", encoding=None)
    assert piped.stdout == result.read_bytes()
    assert b"all nodes" in piped.stderr
    simplify(result, "--keep", "b", "--skip", "dead-code,layout")
    assert [node.output[0] for node in onnx.load(result).graph.node] == ["b", "d", "y"]
    assert simplify("-", "--target", "onnxruntime-1.26", encoding=None).stdout == piped.stdout
    assert "no rewrite named 'fusion'" in simplify(result, "--skip", "fusion", status=2).stderr
    assert "cannot keep 'c'" in simplify(result, "--keep", "c", status=1).stderr
