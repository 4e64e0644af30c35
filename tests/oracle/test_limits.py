"""Past each limit the refusal is quick and small: the command runs under a cap on its CPU time and memory."""

import os
import resource

import onnx
import pytest
from onnx import TensorProto, helper
from support import run

CPU_SECONDS = 10
MEMORY_BYTES = 512 << 20


def cap(seconds=CPU_SECONDS):
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    if not os.environ.get("ONNXDET_SANITIZED"):  # AddressSanitizer reserves terabytes of addresses.
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))


@pytest.fixture
def capped(bin_dir, tmp_path):
    """Runs a verb on a model or on its bytes, and gives all that it printed."""

    def run_verb(verb, model, status, seconds=CPU_SECONDS):
        path = tmp_path / "in.onnx"
        if model is not None:
            path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        files = [path, tmp_path / "out.onnx"] if verb in ("infer", "inline") else [path]
        result = run(bin_dir / "onnxdet", verb, *files, status=status, preexec_fn=lambda: cap(seconds))
        return result.stdout + result.stderr

    return run_verb


def model_of(nodes=(), shape=("N",), initializers=(), functions=()):
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)
    graph = helper.make_graph(nodes, "g", [x], [onnx.ValueInfoProto(name="y")], initializers)
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("local", 1)]
    return helper.make_model(graph, opset_imports=opsets, functions=functions, ir_version=10)


def wrapped(outer_fields, repeated_fields, times):
    """Messages nested deeper than protobuf would serialize, each the only field of the one around it."""
    backwards = bytearray()
    for field in reversed(outer_fields + repeated_fields * times):
        header, length = bytearray([field << 3 | 2]), len(backwards)
        while length >= 128:
            header.append(length & 127 | 128)
            length >>= 7
        backwards += bytes([length]) + header[::-1]
    return b"\x08\x0a" + bytes(backwards[::-1])


@pytest.mark.parametrize("depth", [31, 100_000])
def test_subgraph_depth(capped, depth):
    assert "limit of 30" in capped("check", wrapped([7], [1, 5, 6], depth), 2)


@pytest.mark.parametrize(("depth", "cause"), [(17, "limit of 16"), (100_000, "nests too deeply")])
def test_type_depth(capped, depth, cause):
    assert cause in capped("check", wrapped([7, 12, 2], [4, 1], depth), 2)


def test_declared_rank(capped):
    assert "limit of 64" in capped("check", model_of(shape=[1] * 100_000), 2)


@pytest.mark.parametrize("op", ["Reshape", "Expand", "Unsqueeze"])
def test_rank_from_a_huge_list_is_left_unknown(capped, op):
    model = model_of([helper.make_node(op, ["x", "sizes"], ["y"])])
    model.graph.input.append(helper.make_tensor_value_info("sizes", TensorProto.INT64, [1 << 40]))
    capped("infer", model, 0)


def test_inferred_rank(capped):
    model = model_of([helper.make_node("Gather", ["x", "indices"], ["y"])], shape=[1] * 64)
    model.graph.input.append(helper.make_tensor_value_info("indices", TensorProto.INT64, [1] * 64))
    assert "limit of 64" in capped("check", model, 1)


def test_imports(capped):
    model = model_of([helper.make_node("Op", ["x"], [f"y{n}"], domain=f"d{n}") for n in range(5000)])
    assert "imported" in capped("check", model, 1)
    model.opset_import.extend(helper.make_opsetid(node.domain, 1) for node in model.graph.node)
    assert "limit of 1024 imports" in capped("check", model, 2)


@pytest.mark.parametrize("width", [2, 2000])
def test_inference_passes(capped, width):
    """Each loop's value grows, so each body is inferred twice for each time that the one around it is."""

    def loop(level):
        info = onnx.ValueInfoProto
        step, go, value, grown, inner = (f"{name}{level}" for name in ("step", "go", "value", "grown", "inner"))
        nodes = [helper.make_node("Concat", [value] * (width if level == 29 else 2), [grown], axis=0)]
        nodes += [loop(level + 1)] if level < 29 else []
        body = helper.make_graph(
            nodes, "body", [info(name=n) for n in (step, go, value)], [info(name=n) for n in (go, grown)]
        )
        return helper.make_node("Loop", ["count", "", "x"], [inner if level else "y"], body=body)

    model = model_of([loop(0)])
    model.graph.input.append(helper.make_tensor_value_info("count", TensorProto.INT64, []))
    # Spending the budget takes a sanitized build many seconds. All the passes would take it days.
    assert "more than 64 passes" in capped("check", model, 1, seconds=120)


def test_inline_weights_need_no_memory(capped, tmp_path):
    """The weight is as large as all the memory that the command may use. The file has a hole in its place."""

    def start_of(field, fields, more_bytes):
        length = len(fields) + more_bytes
        return bytes([field << 3 | 2, *(length >> 7 * i & 127 | 128 * (i < 4) for i in range(5))]) + fields

    weight = TensorProto(name="y", dims=[MEMORY_BYTES], data_type=TensorProto.UINT8).SerializeToString()
    weight += start_of(9, b"", MEMORY_BYTES)
    with (tmp_path / "in.onnx").open("wb") as file:
        file.write(model_of().SerializeToString() + start_of(7, start_of(5, weight, MEMORY_BYTES), MEMORY_BYTES))
        file.truncate(file.tell() + MEMORY_BYTES)
    assert "512.0 MiB" in capped("info", None, 0)
    capped("fingerprint", None, 0)


def test_file_size(capped, tmp_path):
    with (tmp_path / "in.onnx").open("wb") as file:
        file.truncate(1 << 31)
    assert "external data" in capped("check", None, 2)


@pytest.mark.parametrize("dims", [[1 << 40], [1 << 32, 1 << 32], [-1]], ids=["short", "overflowing", "negative"])
@pytest.mark.parametrize("data_type", [TensorProto.FLOAT, TensorProto.STRING])
def test_tensor_size(capped, dims, data_type):
    assert "'w'" in capped("check", model_of(initializers=[TensorProto(name="w", dims=dims, data_type=data_type)]), 2)


def test_huge_results_are_not_computed(capped):
    numbers = [helper.make_tensor(name, TensorProto.INT64, [], [n]) for name, n in [("a", 0), ("b", 1 << 40), ("c", 1)]]
    capped("infer", model_of([helper.make_node("Range", ["a", "b", "c"], ["y"])], initializers=numbers), 0)


def test_expression_length(capped, tmp_path):
    """Each step squares the size and adds the input's, so that the expression would double in length."""
    flat = helper.make_tensor("flat", TensorProto.INT64, [1], [-1])
    nodes, last = [], "x"
    for step in range(200):
        nodes += [
            helper.make_node("Einsum", [last, last], [f"square{step}"], equation="i,j->ij"),
            helper.make_node("Reshape", [f"square{step}", "flat"], [f"flat{step}"]),
            helper.make_node("Concat", [f"flat{step}", "x"], [last := f"joined{step}" if step < 199 else "y"], axis=0),
        ]
    capped("infer", model_of(nodes, initializers=[flat]), 0)
    graph = onnx.load(tmp_path / "out.onnx").graph
    assert 0 < max(len(dim.dim_param) for info in graph.value_info for dim in info.type.tensor_type.shape.dim) <= 256
    assert graph.output[0].type.tensor_type.shape.dim[0].WhichOneof("value") is None


def calls(levels, innermost):
    """A model of functions that each call the next one twice."""
    functions = []
    for level in range(levels):
        op, domain = (f"F{level + 1}", "local") if level + 1 < levels else innermost
        nodes = [helper.make_node(op, [a], [b], domain=domain) for a, b in ("at", "tb")]
        functions.append(helper.make_function("local", f"F{level}", ["a"], ["b"], nodes, model_of().opset_import))
    return model_of([helper.make_node("F0", ["x"], ["y"], domain="local")], functions=functions)


def test_inlined_nodes(capped):
    model = calls(28, ("Relu", ""))
    assert "limit" in capped("inline", model, 1)
    capped("infer", model, 0)


def test_graph_attribute_that_doubles_at_each_call(capped):
    def call(level, nodes):
        body = helper.make_graph(nodes, "body", [], [onnx.ValueInfoProto(name="r")] if nodes else [])
        return helper.make_node(f"F{level}", ["x"], ["y"], domain="local", body=body)

    twice = helper.make_node("If", ["x"], ["r"])
    for name in ("then_branch", "else_branch"):
        twice.attribute.add(name=name, ref_attr_name="body", type=onnx.AttributeProto.GRAPH)
    functions = [
        helper.make_function("local", f"F{n}", ["x"], ["y"], [call(n + 1, [twice])], model_of().opset_import, ["body"])
        for n in range(28)
    ]
    assert "limit" in capped("inline", model_of([call(0, [])], functions=functions), 1)


def test_long_chain_of_functions(capped):
    model = calls(5000, ("Relu", ""))
    assert "nest past" in capped("inline", model, 1)
    assert "nest past" in capped("check", model, 1)


@pytest.mark.parametrize("verb", ["check", "inline"])
def test_recursive_functions(capped, verb):
    assert "F0" in capped(verb, calls(3, ("F0", "local")), 1)


@pytest.mark.parametrize(
    ("limit", "number"),
    [
        ("call_outputs", 1 << 20),
        ("subgraph_depth", 30),
        ("rank", 64),
        ("model_bytes", (1 << 31) - 17),
        ("data_bytes", 1 << 62),
        ("elements", 1 << 58),
    ],
)
def test_builder_names_the_limit(bin_dir, limit, number):
    assert f" {number}" in run(bin_dir / "oracle_past_limit", limit, status=1, preexec_fn=cap).stdout


def test_calls_on_a_growing_cache_are_each_inferred(capped):
    """More visits than 64 passes allow. Only the last call is given a size that the body cannot take."""
    steps, length = 600, 600
    body = [helper.make_node("Concat", ["cache", "x"], ["v0"], axis=0)]
    body += [helper.make_node("Relu", [f"v{n}"], [f"v{n + 1}"]) for n in range(length)]
    body += [helper.make_node("Add", ["x", "bias"], ["sum"])]
    imports = model_of().opset_import
    step = helper.make_function("local", "Step", ["cache", "x", "bias"], [f"v{length}", "sum"], body, imports)
    nodes = [helper.make_node("Identity", ["x"], ["c0"])]
    nodes += [helper.make_node("Step", [f"c{n}", "x", "x"], [f"c{n + 1}"], domain="local") for n in range(steps)]
    nodes += [helper.make_node("Step", ["x", "x", f"c{steps}"], ["y"], domain="local")]
    printed = capped("check", model_of(nodes, shape=[2], functions=[step]), 1, seconds=120)
    assert printed.count("error:") == 1
    assert "1202" in printed


def test_nest_whose_calls_all_differ(capped):
    """The innermost function makes its value longer, so no call is like an earlier one."""
    model = calls(40, ("Grow", "local"))
    one = helper.make_node("Constant", [], ["one"], value_floats=[1.0])
    grow = [one, helper.make_node("Concat", ["a", "one"], ["b"], axis=0)]
    model.functions.append(helper.make_function("local", "Grow", ["a"], ["b"], grow, model.opset_import))
    assert "more than 64 passes" in capped("check", model, 1, seconds=120)
