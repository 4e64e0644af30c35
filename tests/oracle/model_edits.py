"""Models to compare, changes that leave a model the same, and edits that do not."""

import copy
import os
from pathlib import Path

import numpy as np
import onnx
from fingerprint_definition import Walk, constant, subgraphs, weights_of
from onnx import AttributeProto, TensorProto, helper, numpy_helper

NESTED = """
<ir_version: 10, opset_import: ["": 21, "local": 1]>
nested (float[N,3] x, bool flag, float[3] bias = {1, 2, 3}) => (float[N,3] y, float[2,N,3] steps, float[3] fixed)
<float[3] w = {0.5, -1.5, 2.5}, int64 trips = {2}, float[3] fixed = {7, 8, 9}> {
  scaled = Mul(x, w)
  shifted = Add(scaled, bias)
  block = local.Block <slope = 0.25> (shifted)
  late = Softmax <axis = 0> (x)
  chosen = If(flag) <
    then_branch = yes () => (float[N,3] a) { t = Sub(block, late)  a = Elu <alpha = 0.5> (t) },
    else_branch = no () => (float[N,3] b) <float limit = {4}> { b = Clip(block, , limit) }>
  y, steps = Loop(trips, , chosen) <body = step (int64 i, bool go, float[N,3] h)
      => (bool on, float[N,3] g, float[N,3] s) {
    on = Identity(go)
    half = Constant <value_float = 0.5> ()
    u = Mul(h, half)
    g = Sub(u, w)
    s = Tanh(u)
  }>
}
<domain: "local", opset_import: ["": 21, "local": 1]>
Block <slope> (p) => (q) { r = LeakyRelu <alpha: float = @slope> (p)  e = local.Inner(r)  q = Sub(e, p) }
<domain: "local", opset_import: ["": 21]>
Inner <gain: float = 1.5> (p) => (q) {
  k = Constant <value = float[3] {3, 2, 1}> ()
  m = Div(p, k)
  q = Selu <gamma: float = @gain> (m)
}
"""


def nested():
    return onnx.parser.parse_model(NESTED)


def random_graph(rng, size=60):
    """Few operators and near wiring, so that many nodes look alike."""
    names, nodes, weights = ["x", "z"], [], []
    for i in range(size):
        op = rng.choice(["Relu", "Relu", "Elu", "Sub", "Sub", "Mul"])
        inputs = [rng.choice(names[-4:]) for _ in range(2 if op == "Sub" else 1)]
        if op == "Mul":
            weights.append(numpy_helper.from_array(np.float32([rng.randrange(3), 1]), f"w{i}"))
            inputs.append(f"w{i}")
        nodes.append(helper.make_node(op, inputs, [f"t{i}"], **({"alpha": 0.5} if op == "Elu" else {})))
        names.append(f"t{i}")
    x, z, *outputs = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [2]) for name in ["x", "z", *names[-3:]])
    graph = helper.make_graph(nodes, "random", [x, z], outputs, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


def more_models():
    """ONNXDET_MORE_MODELS may name a folder of further models."""
    folder = os.environ.get("ONNXDET_MORE_MODELS")
    return sorted(Path(folder).rglob("*.onnx")) if folder else []


def graphs_in(graph):
    yield graph
    for node in graph.node:
        for subgraph in subgraphs(node.attribute):
            yield from graphs_in(subgraph)


def shuffle(field, rng):
    items = [copy.deepcopy(item) for item in field]
    rng.shuffle(items)
    del field[:]
    field.extend(items)


def scrambled(original, rng):
    """The same model with other names, order, storage and notes, and with dead nodes."""
    model = copy.deepcopy(original)
    kept = {"", *(value.name for value in [*model.graph.input, *model.graph.output])}
    names = {name: name for name in kept}

    def fresh():
        return f"s{rng.getrandbits(48):x}"

    def rename(name):
        return names.setdefault(name, fresh())

    for graph in [graph for root in [model.graph, *model.functions] for graph in graphs_in(root)]:
        is_function = isinstance(graph, onnx.FunctionProto)
        del graph.value_info[:]
        graph.doc_string = fresh()
        for node in graph.node:
            node.name = fresh()
            node.input[:], node.output[:] = map(rename, node.input), map(rename, node.output)
            if not node.domain and rng.random() < 0.2:
                node.domain = "ai.onnx"
            if node.op_type in ("Clip", "Conv", "Gemm") and len(node.input) == 2:
                node.input.append("")
        if is_function:
            graph.input[:], graph.output[:] = map(rename, graph.input), map(rename, graph.output)
        else:
            graph.name = fresh()
            for value in [*graph.input, *graph.output, *graph.initializer]:
                value.name = rename(value.name)
            restore_weights(graph, rng)
        graph.node.append(helper.make_node("Dead", [], [fresh()], domain="unused"))
        for node in graph.node:
            for attribute in node.attribute:
                attribute.doc_string = "note"
    # Shuffling copies, so inner graphs go first.
    for graph in reversed([graph for root in [model.graph, *model.functions] for graph in graphs_in(root)]):
        for node in graph.node:
            shuffle(node.attribute, rng)
        shuffle(graph.node, rng)
    model.opset_import.append(helper.make_opsetid("unused", 1))
    model.functions.append(helper.make_function("unused", "Dead", [], ["a"], [], []))
    for field in (model.opset_import, model.functions, model.graph.initializer):
        shuffle(field, rng)
    model.producer_name = fresh()
    model.metadata_props.add(key=fresh(), value=fresh())
    return model


def restore_weights(graph, rng):
    """Moves weights between raw data, typed fields and Constant nodes."""
    inputs = {value.name for value in graph.input}
    for index in reversed(range(len(graph.initializer))):
        tensor = graph.initializer[index]
        array = numpy_helper.to_array(tensor)
        if tensor.data_type in (TensorProto.FLOAT, TensorProto.INT64) and rng.random() < 0.5:
            tensor.CopyFrom(helper.make_tensor(tensor.name, tensor.data_type, array.shape, array.ravel()))
        else:
            tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))
        if tensor.name not in inputs and rng.random() < 0.3:
            graph.node.append(helper.make_node("Constant", [], [tensor.name], value=tensor))
            del graph.initializer[index]


# Each edit changes a live node in place. It gives the kind and the `node` of the one difference that it must cause,
# or None if it does not apply. A `node` of None stands for any.


def change_attribute(node, graph, rng):
    for attribute in rng.sample(list(node.attribute), len(node.attribute)):
        if attribute.ref_attr_name:
            continue
        if attribute.type in (AttributeProto.INT, AttributeProto.FLOAT):
            field = "i" if attribute.type == AttributeProto.INT else "f"
            setattr(attribute, field, 3 if getattr(attribute, field) != 3 else 4)
            return "attribute", node.name
        if values := attribute.ints or attribute.floats:
            index = rng.randrange(len(values))
            values[index] = 3 if values[index] != 3 else 4
            return "attribute", node.name
    return None


def change_weight(node, graph, rng):
    constants = {
        other.output[0]: constant(other)
        for other in graph.node
        if other.attribute and other.attribute[0].name == "value"
    }
    for name in node.input:
        tensor = (weights_of(graph) | constants).get(name)
        if tensor is not None and tensor.data_type in (TensorProto.FLOAT, TensorProto.INT64) and 0 not in tensor.dims:
            array = numpy_helper.to_array(tensor).copy()
            index = rng.randrange(array.size)
            array.flat[index] = 77 if array.flat[index] != 77 else 78
            tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))
            return "weight", None
    return None


def change_operator(node, graph, rng):
    if node.domain not in ("", "ai.onnx", "ai.onnx.ml") or any(subgraphs(node.attribute)):
        return None
    node.op_type = "Other"
    return "operator", node.name


def insert(node, graph, rng, op):
    slots = [slot for slot, name in enumerate(node.input) if name]
    if not slots:
        return False
    slot = rng.choice(slots)
    graph.node.append(helper.make_node(op, [node.input[slot]], ["inserted"], name="inserted"))
    node.input[slot] = "inserted"
    return True


def insert_new_operator(node, graph, rng):
    return ("node_added", "inserted") if insert(node, graph, rng, "Other") else None


def insert_lookalike(node, graph, rng):
    return ("node_added", None) if insert(node, graph, rng, "Relu") else None


def computed(graph):
    return {name for other in graph.node if other.op_type != "Constant" for name in other.output} - {""}


def swap_inputs(node, graph, rng):
    if len(node.input) < 2 or not all(node.input[:2]) or not computed(graph) & set(node.input[:2]):
        return None
    node.input[0], node.input[1] = node.input[1], node.input[0]
    return "rewired", node.name


def rewire(node, graph, rng):
    """To a value that the node needs already, from one that others need too, so that no node dies."""
    producers = {name: other for other in graph.node for name in other.output}
    sources = [name for name in node.input if name in computed(graph)]
    if not sources:
        return None
    earlier = [name for name in producers[rng.choice(sources)].input if name and name in computed(graph)]
    if not earlier:
        return None
    node.input[rng.choice([slot for slot, name in enumerate(node.input) if name in sources])] = rng.choice(earlier)
    return "rewired", node.name


EDITS = (change_attribute, change_weight, change_operator, insert_new_operator, insert_lookalike, swap_inputs, rewire)


def edited(original, edit, rng):
    """A scrambled copy with one real edit, and what `diff` must say; None if the edit applies nowhere."""
    base = scrambled(original, rng)
    before = Walk(base)
    for index in rng.sample(range(len(before.nodes)), min(len(before.nodes), 25)):
        model = copy.deepcopy(base)
        expected = edit(*Walk(model).nodes[index], rng)
        if expected and (after := Walk(model)).data != before.data and len(after.nodes) >= len(before.nodes):
            return model, expected
    return None
