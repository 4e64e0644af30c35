"""Writes a random graph one node at a time, and computes each value with numpy as it goes.

A sketch varies what a generator leaves open. It puts no-ops between nodes, hides constants behind shape code and
returns inner values, because those decide which patterns an optimizer sees before and after a transform.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

FLOATS = ("float32", "float32", "float32", "float16", "float64")
NUMBERS = (*FLOATS, "int32", "int64")
OPSETS = (10, 11, 12, 13, 14, 16, 17, 18, 19, 20, 21, 22, 23, 24)
# The opset from which a list is an input and no longer an attribute.
LIST_INPUTS = {"Squeeze": 13, "Unsqueeze": 13, "ReduceSum": 13, "Split": 13, "Pad": 11}


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    array: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.array.shape)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> str:
        return str(self.array.dtype.name)


def code_of(dtype: str) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def declared(value: Value, sizes: Sequence[int | str | None] | None = None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(value.name, code_of(value.dtype), sizes or [None] * value.rank)


def without_auto_pad(attributes: dict[str, Any], x: Value | None) -> dict[str, Any]:
    """Returns the attributes with explicit padding, since the reference evaluator gets `auto_pad` wrong."""
    rest = dict(attributes)
    if x is None or not (mode := rest.pop("auto_pad", "")).startswith("SAME"):
        return rest
    kernel = np.array(rest["kernel_shape"])
    strides, dilations = (np.array(rest.get(name, np.ones_like(kernel))) for name in ("strides", "dilations"))
    total = np.maximum((kernel - 1) * dilations - (np.array(x.shape[2:]) - 1) % strides, 0)
    before = (total + (mode == "SAME_LOWER")) // 2
    return rest | {"pads": [*before.tolist(), *(total - before).tolist()]}


class Sketch:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.opset: int = self.pick(*OPSETS)
        self.feeds: dict[str, Any] = {}
        self._numbers = np.random.default_rng(seed)
        self._noise = self.pick(0, 0.1, 0.3)
        self._count = 0
        self._values: dict[str, Any] = {}
        self._inputs: list[onnx.ValueInfoProto] = []
        self._weights: list[onnx.TensorProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._exposed: list[Value] = []

    def pick(self, *choices: Any) -> Any:
        return self.random.choice(choices)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def sizes(self, rank: int) -> list[int]:
        return [self.pick(1, 2, 2, 3, 3, 4, 4) if not self.chance(0.01) else 0 for _ in range(rank)]

    def near(self, shape: Sequence[int]) -> list[int]:
        """Returns a shape that broadcasts with the given one, and now and then enlarges it."""
        sizes = [self.pick(size, size, 1) if size != 1 else self.pick(1, 1, 1, 2) for size in shape]
        return self.pick(sizes[self.random.randint(0, len(sizes)) :], list(shape[-1:]), sizes, [], [1], [1, *sizes])  # type: ignore[no-any-return]

    def need(self, opset: int) -> None:
        """Call this before the first node."""
        if self.opset < opset:
            self.opset = self.pick(*(later for later in OPSETS if later >= opset))

    def numbers(self, shape: Sequence[int], dtype: str, positive: bool = False) -> Any:
        """No number is zero, so any may divide. Floats are multiples of a quarter, which every type holds."""
        if dtype == "bool":
            return np.asarray(self._numbers.random(shape) < 0.5)
        whole = self._numbers.integers(1, 10, shape)
        if not positive and not dtype.startswith("u"):
            whole = whole * self._numbers.choice([-1, 1], shape)
        return np.asarray(whole / 4 if dtype.startswith("float") else whole).astype(dtype)

    def input(self, shape: Sequence[int], dtype: str = "float32", positive: bool = False) -> Value:
        value = self._new(self.numbers(shape, dtype, positive))
        is_dynamic = self.chance(0.5)
        sizes = [f"{value.name}_{i}" if is_dynamic and self.chance(0.7 / (i + 1)) else n for i, n in enumerate(shape)]
        self._inputs.append(declared(value, sizes))
        self.feeds[value.name] = value.array
        return value

    def literal(self, numbers: Any, dtype: str = "int64") -> Value:
        value = self._new(np.asarray(numbers, dtype))
        self._weights.append(numpy_helper.from_array(value.array, value.name))
        return value

    def constant(self, numbers: Any, dtype: str = "int64") -> Value:
        """Now and then the constant is computed from a static size of a dynamic input, which only simplify folds."""
        value = self.literal(numbers, dtype)
        if dtype not in NUMBERS or not self.chance(self._noise / 2):
            return value
        dynamic = self._new(np.ones((2, 1), "float32"))
        self._inputs.append(declared(dynamic, [f"{dynamic.name}_0", 1]))
        self.feeds[dynamic.name] = dynamic.array
        one = self.node("Gather", self.node("Shape", dynamic), self.literal(1))
        return self.node("Mul", value, self.node("Cast", one, to=code_of(dtype)))

    def weight(self, shape: Sequence[int], dtype: str, positive: bool = False) -> Value:
        return self.constant(self.numbers(shape, dtype, positive), dtype)

    def operand(self, shape: Sequence[int], dtype: str) -> Value:
        return self.pick(self.weight, self.weight, self.input)(shape, dtype)  # type: ignore[no-any-return]

    def node(self, op: str, *inputs: Value | None, **attributes: Any) -> Value:
        return self.nodes(op, 1, *inputs, **attributes)[0]

    def nodes(self, op: str, count: int, *inputs: Value | None, **attributes: Any) -> list[Value]:
        """Adds exactly this node. It raises whatever numpy does if the node is not valid."""
        if op == "MatMul" and inputs[0] and inputs[0].shape[-1] == 0:
            raise ValueError("the runtime may return unwritten memory, so no two runs need agree")
        names = [self._name() for _ in range(count)]
        given = {name: value for name, value in attributes.items() if value is not None}
        node = helper.make_node(op, [value.name if value else "" for value in inputs], names, **given)
        meaning = helper.make_node(op, node.input, names, **without_auto_pad(given, inputs[0]))
        graph = helper.make_graph([meaning], "node", [], [helper.make_empty_tensor_value_info(name) for name in names])
        # Before opset 14 the reference evaluator takes a BatchNormalization to be in training.
        opset = max(self.opset, 15) if op == "BatchNormalization" else self.opset
        arrays = ReferenceEvaluator(graph, opsets={"": opset}).run(None, self._values)
        self._nodes.append(node)
        self._values |= {name: np.asarray(array) for name, array in zip(names, arrays, strict=True)}
        return [Value(name, self._values[name]) for name in names]

    def op(self, op: str, *inputs: Value | None, **attributes: Any) -> Value:
        """Adds the node with noise around it."""
        result = self.node(op, *(self.blurred(value) if value else None for value in inputs), **attributes)
        if self.chance(self._noise / 4):
            self._exposed.append(result)
        return result

    def either_way(self, op: str, a: Value, b: Value) -> Value:
        return self.op(op, *self.pick((a, b), (b, a)))

    def listed(self, op: str, x: Value, name: str, numbers: Sequence[int], **attributes: Any) -> Value:
        """Adds a node whose list is an attribute or an input, as the opset has it."""
        if self.opset < LIST_INPUTS.get(op, 18):
            return self.op(op, x, **{name: list(numbers)}, **attributes)
        return self.op(op, x, self.constant(numbers), **attributes)

    def cast(self, x: Value, dtype: str) -> Value:
        return self.op("Cast", x, to=code_of(dtype))

    def graph(self, inputs: Sequence[Any], body: Callable[..., Sequence[Value]]) -> onnx.GraphProto:
        """Returns a subgraph. `inputs` are examples of its arguments."""
        outer, exposed, self._nodes = self._nodes, list(self._exposed), []
        try:
            parameters = [self._new(array) for array in inputs]
            results = [self.node("Identity", result) for result in body(*parameters)]
            return helper.make_graph(
                self._nodes, self._name(), [declared(x) for x in parameters], [declared(y) for y in results]
            )
        finally:
            self._nodes, self._exposed = outer, exposed

    def blurred(self, x: Value) -> Value:
        """Returns the value, now and then behind nodes that change nothing."""
        if not self.chance(self._noise) or any(weight.name == x.name for weight in self._weights):
            return x
        node, literal = self.node, self.literal
        copies: list[Callable[[], Value]] = [
            lambda: node("Identity", x),
            lambda: node("Cast", x, to=code_of(x.dtype)),
            lambda: node("Expand", x, node("Shape", x)),
            lambda: node("Expand", x, literal([1] * x.rank)),
            lambda: node("Transpose", node("Transpose", x)),
        ]
        if x.dtype in NUMBERS:
            copies += [lambda: node("Mul", x, literal(1, x.dtype)), lambda: node("Sub", x, literal(0, x.dtype))]
        if x.dtype in FLOATS:
            copies += [lambda: node("Dropout", x), lambda: node("Sum", x)]
        if x.rank > 0 and x.array.size > 0:
            copies += [
                lambda: node("Reshape", x, node("Shape", x)),
                lambda: node("Concat", x, axis=0),
                lambda: node("Slice", x, literal([0]), literal([2**63 - 1])),
                lambda: node("Transpose", x, perm=list(range(x.rank))),
            ]
        return self.random.choice(copies)()

    def finish(self, results: Sequence[Value]) -> tuple[onnx.ModelProto, list[Any]]:
        """Returns the model and what numpy makes of it. An optimizer leaves alone many nodes that give an output."""
        ends = [self.node("Neg", y) if y.dtype in NUMBERS and self.chance(0.5) else y for y in results]
        outputs = list({y.name: y for y in [*ends, *self._exposed]}.values())
        graph = helper.make_graph(self._nodes, "g", self._inputs, [declared(y) for y in outputs], self._weights)
        imports = [helper.make_opsetid("", self.opset)]
        model = helper.make_model(graph, opset_imports=imports, ir_version=helper.find_min_ir_version_for(imports))
        return model, [y.array for y in outputs]

    def _name(self) -> str:
        self._count += 1
        return f"v{self._count}"

    def _new(self, array: Any) -> Value:
        value = Value(self._name(), array)
        self._values[value.name] = array
        return value
