"""Compares inference with onnxruntime on models of one node, drawn at random by a generator for each operator."""

import random
from dataclasses import dataclass, field

import numpy as np
import onnx
from inference import describe, holds, infer_all, is_resolved
from onnx import helper, numpy_helper
from support import check, evaluate


@dataclass
class Case:
    """An input is a shape (a float tensor that is fed), `Fed`, an array (a constant), or None (absent)."""

    op: str
    opset: int
    inputs: list
    attributes: dict = field(default_factory=dict)
    outputs: int = 1
    domain: str = ""
    unwritten: tuple = ()  # The outputs that the node leaves out.
    floats_declared: bool = False  # onnxruntime cannot infer every element type.


@dataclass
class Fed:
    """An array or a dict that the caller gives at run time."""

    value: np.ndarray | dict


def ints(values):
    return np.array(values, np.int64)


def floats(values):
    return np.array(values, np.float32)


def sizes(rng, count, low=1, high=4):
    return [rng.randint(low, high) for _ in range(count)]


def maybe(rng, value):
    return value if rng.random() < 0.5 else None


def _map_type(value):
    key, item = (np.array(part).dtype for part in next(iter(value.items())))
    kinds = {"U": onnx.TensorProto.STRING, "i": onnx.TensorProto.INT64, "f": onnx.TensorProto.FLOAT}
    return helper.make_map_type_proto(kinds[key.kind], helper.make_tensor_type_proto(kinds[item.kind], []))


def build(case, symbolic):
    """The model, what to feed it, and the sizes of its symbols. `symbolic()` says which sizes become symbols."""
    names, declared, constants, feed, symbols = [], [], [], {}, {}
    for index, given in enumerate(case.inputs):
        name = f"in{index}"
        names.append("" if given is None else name)
        if isinstance(given, np.ndarray):
            constants.append(numpy_helper.from_array(given, name))
        elif given is not None:
            value = feed[name] = given.value if isinstance(given, Fed) else np.ones(given, np.float32)
            if isinstance(value, dict):
                declared.append(helper.make_value_info(name, _map_type(value)))
                continue
            dims = [f"d{index}_{axis}" if symbolic() else size for axis, size in enumerate(value.shape)]
            symbols |= {dim: size for dim, size in zip(dims, value.shape, strict=True) if isinstance(dim, str)}
            declared.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), dims))
    while names and not names[-1]:
        names.pop()
    outputs = ["" if index in case.unwritten else f"out{index}" for index in range(case.outputs)]
    node = helper.make_node(case.op, names, outputs, domain=case.domain, **case.attributes)
    float_type = helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, None) if case.floats_declared else None
    results = [onnx.ValueInfoProto(name=name, type=float_type) for name in outputs if name]
    graph = helper.make_graph([node], case.op, declared, results, constants)
    imports = [
        helper.make_opsetid(domain, version) for domain, version in ({"": 21} | {case.domain: case.opset}).items()
    ]
    return helper.make_model(graph, opset_imports=imports, ir_version=11), feed, symbols


def _checker_objection(model, inferred):
    """What onnx's checker has against our types, if its own inference accepts the model without them."""
    if not all(is_resolved(output.type) for output in inferred.graph.output):
        return None
    try:
        onnx.shape_inference.infer_shapes(model, strict_mode=True)
    except onnx.shape_inference.InferenceError:
        return None
    try:
        check(inferred)
    except onnx.shape_inference.InferenceError as error:
        return str(error)
    except onnx.checker.ValidationError:
        pass  # A deprecated operator, which is no fault of the types.
    return None


def compare(bin_dir, folder, generate, *, count, resolved=1.0):
    """Each case that onnxruntime runs is inferred with static sizes, and again with some sizes as symbols.

    None may be refused, and every claim must hold. Of the static ones, a share of `resolved` must have every size.
    """
    rng = random.Random(generate.__name__)
    trials, errors = [], []
    for _ in range(count):
        case = generate(rng)
        static, feed, _ = build(case, lambda: False)
        symbolic, _, symbols = build(case, lambda: rng.random() < 0.6)
        try:
            values = evaluate(static, feed, optimize=False)
        except Exception as error:  # onnxruntime's exceptions have no base class of their own.
            errors.append(str(error))
        else:
            trials += [(case, static, {}, values), (case, symbolic, symbols, values)]
    assert len(errors) <= count / 2, f"onnxruntime refuses most cases, one with: {errors[-1]}"

    results = infer_all(bin_dir, folder, [model for _, model, _, _ in trials])
    for (case, model, symbols, values), result in zip(trials, results, strict=True):
        assert not isinstance(result, str), f"{case}: {result}"
        for output, value in zip(result.graph.output, values, strict=True):
            assert holds(output.type, value, symbols), f"{case}: {describe(output.type)} at {symbols} is {value!r:.200}"
        # With symbols, onnx's own inference is no judge: it takes those of Attention for 0.
        assert symbols or not (objection := _checker_objection(model, result)), f"{case}: {objection}"
    complete = [all(is_resolved(output.type) for output in result.graph.output) for result in results[::2]]
    assert sum(complete) >= resolved * len(complete), f"{sum(complete)} of {len(complete)} are resolved"
