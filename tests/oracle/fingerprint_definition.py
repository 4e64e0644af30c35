"""The fingerprint as docs/fingerprint-definition.md has it, written from that page with onnx and libxxhash alone."""

import ctypes
import ctypes.util
import struct
from collections import ChainMap

import numpy as np
from onnx import AttributeProto, SparseTensorProto, TensorProto, helper, numpy_helper


class Hash128(ctypes.Structure):
    _fields_ = (("low", ctypes.c_uint64), ("high", ctypes.c_uint64))


XXH3 = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_128bits
XXH3.argtypes, XXH3.restype = (ctypes.c_char_p, ctypes.c_size_t), Hash128
CONSTANT_TYPES = {"float": np.float32, "int": np.int64, "string": object}


def hashed(data):
    digest = XXH3(data, len(data))
    return struct.pack("<QQ", digest.low, digest.high)


def n(*numbers):
    return struct.pack(f"<{len(numbers)}q", *numbers)


def text(value):
    data = value.encode() if isinstance(value, str) else value
    return n(len(data)) + data


def listed(items):
    items = list(items)
    return n(len(items)) + b"".join(items)


def dim_bytes(dim):
    if dim.HasField("dim_value") and dim.dim_value >= 0:
        return n(dim.dim_value)
    return n(-1) if dim.dim_param in ("", "?", "*", "-1", "None") else n(-2) + text(dim.dim_param)


def type_bytes(proto, shapes=True):
    kind = proto.WhichOneof("value")
    if kind is None:
        return n(0)
    inner = getattr(proto, kind)
    if kind == "map_type":
        return n(4, inner.key_type) + type_bytes(inner.value_type, shapes)
    if kind in ("sequence_type", "optional_type"):
        return n(3 if kind == "sequence_type" else 5) + type_bytes(inner.elem_type, shapes)
    shape = listed(map(dim_bytes, inner.shape.dim)) if shapes and inner.HasField("shape") else n(-1)
    return n(1 if kind == "tensor_type" else 2, inner.elem_type) + shape


def data_hash(tensor):
    if tensor.data_type == TensorProto.STRING:
        return hashed(b"".join(map(text, tensor.string_data)))
    return hashed(numpy_helper.from_array(numpy_helper.to_array(tensor)).raw_data)


def tensor_hash(tensor):
    shape = listed(map(n, tensor.dims))
    if not isinstance(tensor, SparseTensorProto):
        return hashed(n(1, tensor.data_type) + shape + data_hash(tensor))
    indices = numpy_helper.to_array(tensor.indices)
    positions = np.ravel_multi_index(indices.T, tensor.dims) if indices.ndim == 2 else indices
    return hashed(n(2, tensor.values.data_type) + shape + data_hash(tensor.values) + hashed(n(*positions)))


def subgraphs(attributes):
    for attribute in sorted(attributes, key=lambda a: a.name):
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def attribute_bytes(attribute):
    if attribute.ref_attr_name:
        return text(attribute.name) + n(-attribute.type) + text(attribute.ref_attr_name)
    value = helper.get_attribute_value(attribute)
    item = {
        "FLOAT": lambda number: struct.pack("<f4x", number),
        "INT": n,
        "STRING": text,
        "TENSOR": tensor_hash,
        "SPARSE_TENSOR": tensor_hash,
        "TYPE_PROTO": type_bytes,
        "GRAPH": lambda _: b"",
    }[AttributeProto.AttributeType.Name(attribute.type).removesuffix("S")]
    return text(attribute.name) + n(attribute.type) + listed(map(item, value if isinstance(value, list) else [value]))


def attributes_bytes(attributes):
    return listed(map(attribute_bytes, sorted(attributes, key=lambda a: a.name)))


def plain(domain):
    return "" if domain == "ai.onnx" else domain


def operator_hash(domain, name, overload):
    return hashed(text(plain(domain)) + text(name) + text(overload))


def constant(node):
    """The tensor of a Constant node that counts as a weight, or None."""
    if (plain(node.domain), node.op_type) != ("", "Constant"):
        return None
    (attribute,) = node.attribute
    if attribute.ref_attr_name or attribute.name == "sparse_value":
        return None
    value = helper.get_attribute_value(attribute)
    if attribute.name == "value":
        return value
    return numpy_helper.from_array(np.array(value, CONSTANT_TYPES[attribute.name[6:].removesuffix("s")]))


def trimmed(names):
    names = list(names)
    while names and not names[-1]:
        names.pop()
    return names


def weights_of(graph):
    dense = {tensor.name: tensor for tensor in getattr(graph, "initializer", [])}
    return dense | {tensor.values.name: tensor for tensor in getattr(graph, "sparse_initializer", [])}


class Walk:
    """`nodes` lists each live node with its graph; `data` is what is hashed."""

    def __init__(self, model):
        self.model, self.records, self.nodes, self.functions = model, [], [], []
        self.defined = {operator_hash(f.domain, f.name, f.overload): f for f in model.functions}
        graph = model.graph
        self.data = text("onnxdet fingerprint 1")
        self.data += listed(text(v.name) + type_bytes(v.type) for v in graph.input if self.is_fed(graph, v.name))
        self.data += listed(text(v.name) + type_bytes(v.type, shapes=False) for v in graph.output)
        self.body([graph], [])
        for function in self.functions:
            self.data += operator_hash(function.domain, function.name, function.overload)
            self.data += listed(map(text, sorted(set(function.attribute)))) + attributes_bytes(function.attribute_proto)
            self.body([*subgraphs(function.attribute_proto), function], function.opset_import)

    def is_fed(self, graph, name):
        return self.model.ir_version > 3 or name not in weights_of(graph)

    def body(self, graphs, imports):
        first, self.domains, self.in_function = len(self.records), set(), graphs[0] is not self.model.graph
        for graph in graphs:
            self.graph(graph, ChainMap())
        versions = {plain(i.domain): i.version for i in [*self.model.opset_import, *imports]}
        self.data += listed(text(domain) + n(versions.get(domain, 0)) for domain in sorted(self.domains))
        self.data += listed(self.records[first:])

    def record(self, kind, start, operands, rest=b""):
        self.records.append(n(kind, start) + listed(operands) + rest)
        return len(self.records) - 1

    def weight(self, tensor):
        if self.in_function:
            self.domains.add("")
        return n(-2) + tensor_hash(tensor)

    def graph(self, graph, outer):
        """A scope maps a name to its operand, or to a function that finds it."""
        start, scope, weights = len(self.records), outer.new_child(), weights_of(graph)
        inputs, outputs = ([getattr(v, "name", v) for v in values] for values in (graph.input, graph.output))
        inputs = [name for name in inputs if self.is_fed(graph, name)]
        self.record(1, start, [self.weight(weights[name]) if name in weights else n(-1) for name in inputs])
        scope.update({name: lambda tensor=tensor: self.weight(tensor) for name, tensor in weights.items()})
        scope.update({name: n(start, slot) for slot, name in enumerate(inputs)})
        for node in graph.node:
            for name in node.output:
                scope[name] = lambda node=node, name=name: self.node(node, name, graph, start, scope)
        return self.record(3, start, [self.operand(name, scope) for name in outputs])

    def operand(self, name, scope):
        found = scope[name] if name else n(-1)
        return found() if callable(found) else found

    def node(self, node, wanted, graph, start, scope):
        if (tensor := constant(node)) is not None:
            return self.weight(tensor)
        keeps_slots = (plain(node.domain), node.op_type) == ("", "Split") or any(
            True for _ in subgraphs(node.attribute)
        )
        inputs, outputs = (list(names) if keeps_slots else trimmed(names) for names in (node.input, node.output))
        operands = [self.operand(name, scope) for name in inputs]
        ends = [self.graph(subgraph, scope) for subgraph in subgraphs(node.attribute)]
        operator = operator_hash(node.domain, node.op_type, node.overload)
        operation = hashed(operator + listed(n(bool(name)) for name in outputs) + attributes_bytes(node.attribute))
        number = self.record(2, start, operands, operation + n(*ends))
        scope.update({name: n(number, slot) for slot, name in enumerate(outputs)})
        self.nodes.append((node, graph))
        self.domains.add(plain(node.domain))
        if operator in self.defined:
            self.functions.append(self.defined.pop(operator))
        return scope[wanted]


def fingerprint(model):
    return hashed(Walk(model).data)[::-1].hex()
