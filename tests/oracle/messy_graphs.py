"""Seeded random graphs with the kind of waste that exporters leave.

A graph is built for inputs whose free sizes are 5 and 7, which no fixed size shares a factor with. Its shape code reads
a size from any value that has it in that one run, so with other sizes, 0 and 1 among them, it does what it happens to.
All numbers are small integers, so that no sum depends on its order.
"""

import math
import random
from typing import NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

END = np.iinfo(np.int64).max


class Value(NamedTuple):
    name: str
    shape: tuple


def is_free(size):
    return size > 0 and (size % 5 == 0 or size % 7 == 0)


class MessyGraph:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.opset = self.random.choice([11, 13, 14, 15, 18, 21])
        self.nodes, self.weights, self.functions, self.count = [], [], [], 0
        shapes = [tuple(self.random.choices([1, 2, 3, 4, 5, 5, 7, 7], k=self.random.randint(1, 4))) for _ in range(2)]
        self.is_about_layout = seed % 3 == 0
        if self.is_about_layout:  # In a cube, every Transpose can meet every other value.
            shapes = [(self.random.choice([2, 5]),) * self.random.randint(2, 3)] * 2
        self.inputs = [Value(f"x{i}", shape) for i, shape in enumerate([*shapes, shapes[0]])]
        self.values = list(self.inputs)
        self.in_function = False
        self.depth = 0

    def model(self):
        self.grow(self.random.randint(4, 16))
        made = self.values[len(self.inputs) :]
        outputs = {value.name: value for value in [made[-1], *self.random.choices(made, k=2)]}
        declared = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [{5: "A", 7: "B"}.get(n, n) for n in shape])
            for name, shape in self.inputs
        ]
        graph = helper.make_graph(self.nodes, "messy", declared, [*map(self.declare, outputs.values())], self.weights)
        return helper.make_model(graph, opset_imports=self.imports(), ir_version=10, functions=self.functions)

    def feeds(self):
        """With equal sizes for equal symbols, and then also with one input that breaks that promise."""
        numbers = np.random.default_rng(0)
        pairs = [(5, 7), (1, 1), (0, 2), (3, 0), (0, 0), (1, 3), (2, 1), (0, 1), (2, 2)]
        for sizes in [[pair] * 3 for pair in pairs] + [[(2, 3), (2, 3), (1, 1)], [(1, 1), (0, 2), (2, 0)]]:
            yield {
                name: numbers.integers(-3, 4, [{5: a, 7: b}.get(n, n) for n in shape]).astype(np.float32)
                for (name, shape), (a, b) in zip(self.inputs, sizes, strict=True)
            }

    # Plumbing

    def imports(self):
        return [helper.make_opsetid("", self.opset), helper.make_opsetid("local", 1)]

    def declare(self, value):
        return helper.make_tensor_value_info(value.name, TensorProto.FLOAT, [None] * len(value.shape))

    def chance(self, probability):
        return self.random.random() < probability

    def fresh(self):
        self.count += 1
        return f"v{self.count}"

    def node(self, op, *inputs, **attributes):
        names = [given.name if isinstance(given, Value) else given for given in inputs]
        self.nodes.append(helper.make_node(op, names, [self.fresh()], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, values, dtype=np.int64):
        if self.in_function or self.chance(0.3):
            return self.node("Constant", value=numpy_helper.from_array(np.asarray(values, dtype)))
        self.weights.append(numpy_helper.from_array(np.asarray(values, dtype), self.fresh()))
        return self.weights[-1].name

    def with_axes(self, op, x, axes, since=13, **attributes):
        if self.opset < since:
            return self.node(op, x, axes=axes, **attributes)
        return self.node(op, x, self.constant(axes), **attributes)

    def pick(self):
        return self.values[-1] if self.chance(0.65) else self.random.choice(self.values)

    def axis(self, x):
        return self.random.randrange(len(x.shape))

    def grow(self, steps):
        kinds = [self.reshape, self.transpose, self.binary] * 4 + [self.slice, self.units, self.expand, self.unary] * 2
        kinds += [self.concat, self.pad, self.reduce, self.gather, self.cast, self.filled, self.halves]
        if self.is_about_layout:
            kinds = [self.transpose, self.binary] * 6 + [self.unary, self.reduce, self.pad, self.halves, self.gather]
        kinds += [self.branch, self.loop, self.call] if self.depth < 2 else []
        wanted = len(self.values) + steps
        while len(self.values) < wanted:
            made = self.random.choice(kinds)(self.pick())
            if made and 0 < len(made.shape) <= 5 and math.prod(made.shape) <= 20000:
                self.values.append(made)

    # Shape code

    def size(self, size):
        """A list of one."""
        places = [(x, axis) for x in self.values for axis, n in enumerate(x.shape) if n == size]
        if not is_free(size) and (not places or self.chance(0.7)):
            return self.constant([size])
        if not places or (size not in (5, 7) and self.chance(0.3)):
            factor = 5 if size % 5 == 0 else 7
            if factor == size or not is_free(size):
                return self.constant([size])
            return self.node("Mul", self.size(factor), self.size(size // factor))
        x, axis = self.random.choice(places)
        if self.opset >= 15 and self.chance(0.3):
            return self.node("Shape", x, start=axis, end=axis + 1)
        scalar = self.node("Gather", self.node("Shape", x), self.constant(axis))
        if self.chance(0.2):
            middle = self.random.choice([TensorProto.INT32, TensorProto.FLOAT])
            scalar = self.node("Cast", self.node("Cast", scalar, to=middle), to=TensorProto.INT64)
        return self.with_axes("Unsqueeze", scalar, [0])

    def sizes(self, shape):
        return self.node("Concat", *[self.size(n) if n > 0 else self.constant([n]) for n in shape], axis=0)

    # Steps

    def reshape(self, x):
        shape = list(x.shape)
        for _ in range(self.random.randint(0, 2)):
            axis = self.random.randrange(len(shape))
            factors = [n for n in (1, 2, 3, 5, 7) if shape[axis] % n == 0]
            if axis + 1 < len(shape) and self.chance(0.5):
                pair = shape[axis : axis + 2]
                shape[axis : axis + 2] = [math.prod(pair)] if self.chance(0.8) else pair[::-1]
            else:
                factor = self.random.choice(factors)
                shape[axis : axis + 1] = self.random.sample([factor, shape[axis] // factor], 2)
        allows_zero = self.opset >= 14 and self.chance(0.3)
        copies = [not allows_zero and x.shape[i : i + 1] == (n,) and self.chance(0.2) for i, n in enumerate(shape)]
        target = [0 if copied else n for n, copied in zip(shape, copies, strict=True)]
        if self.chance(0.35):
            target[self.random.randrange(len(target))] = -1
        attributes = {"allowzero": 1} if allows_zero else {}
        return Value(self.node("Reshape", x, self.sizes(target), **attributes), tuple(shape))

    def units(self, x):
        ones = [axis for axis, n in enumerate(x.shape) if n == 1]
        if ones and self.chance(0.5):
            axis = self.random.choice(ones)
            return Value(self.with_axes("Squeeze", x, [axis]), x.shape[:axis] + x.shape[axis + 1 :])
        axis = self.random.randint(0, len(x.shape))
        if self.chance(0.3):
            return Value(self.node("Flatten", x, axis=axis), (math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))
        return Value(self.with_axes("Unsqueeze", x, [axis]), (*x.shape[:axis], 1, *x.shape[axis:]))

    def transpose(self, x):
        rank = len(x.shape)
        shift = self.random.choice([1, -1])
        perm = [(i + shift) % rank for i in range(rank)] if self.chance(0.8) else self.random.sample(range(rank), rank)
        return Value(self.node("Transpose", x, perm=perm), tuple(x.shape[i] for i in perm))

    def expand(self, x):
        shape = [self.random.choice([1, 2, 5, 7]) if n == 1 else n for n in x.shape]
        target = [1 if n == old and self.chance(0.3) else n for n, old in zip(shape, x.shape, strict=True)]
        return Value(self.node("Expand", x, self.sizes(target)), tuple(shape))

    def filled(self, x):
        fill = numpy_helper.from_array(np.float32([self.random.choice([0, 1, 2])]))
        return Value(self.node("ConstantOfShape", self.sizes(x.shape), value=fill), x.shape)

    def partner(self, x):
        def fits(other):
            return all(a == b or 1 in (a, b) for a, b in zip(x.shape[::-1], other.shape[::-1], strict=False))

        if self.chance(0.65):
            return self.random.choice([other for other in self.values if fits(other)])
        shape = [1 if is_free(n) or self.chance(0.3) else n for n in x.shape][self.random.randint(0, len(x.shape)) :]
        choices = self.random.choice([[0], [1], [-2, -1, 0, 1, 2]])
        numbers = np.reshape(self.random.choices(choices, k=math.prod(shape)), shape)
        return Value(self.constant(numbers, np.float32), tuple(shape))

    def binary(self, x):
        a, b = self.random.sample([x, self.partner(x)], 2)
        op = self.random.choice(["Add", "Add", "Sub", "Mul", "Max", "Where"])
        name = self.node(op, self.node("Less", a, b), a, b) if op == "Where" else self.node(op, a, b)
        if op == "Mul":
            name = self.node("Clip", name, self.constant(-4, np.float32), self.constant(4, np.float32))
        return Value(name, np.broadcast_shapes(a.shape, b.shape))

    def unary(self, x):
        return Value(self.node(self.random.choice(["Relu", "Neg", "Abs", "Identity", "Dropout"]), x), x.shape)

    def cast(self, x):
        types = [TensorProto.DOUBLE, TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL, TensorProto.FLOAT]
        name = x.name
        for to in [*self.random.choices(types, k=2), TensorProto.FLOAT]:
            name = self.node("Cast", name, to=to)
        return Value(name, x.shape)

    def cut(self, x, axis, start, end, step=1):
        size = x.shape[axis]
        bound = self.size(size) if end == size else self.constant([end])
        if end == -1 and self.chance(0.5):
            bound = self.node("Sub", self.size(size), self.constant([1]))
        axes = self.constant([axis - self.random.choice([0, len(x.shape)])])
        name = self.node("Slice", x, self.constant([start]), bound, axes, self.constant([step]))
        return Value(name, (*x.shape[:axis], len(range(size)[start:end:step]), *x.shape[axis + 1 :]))

    def slice(self, x):
        axis = self.axis(x)
        if self.chance(0.15):
            return self.cut(x, axis, -1, -END, -1)
        end = self.random.choice([END, END, x.shape[axis], -1, 2, 3])
        made = self.cut(x, axis, self.random.choice([0, 0, 1, -2]), end, self.random.choice([1, 1, 1, 2]))
        return made if made.shape[axis] > 0 else None

    def halves(self, x):
        axis = self.axis(x)
        parts = self.random.sample([self.cut(x, axis, 0, 1), self.cut(x, axis, 1, END)], 2)
        return Value(self.node("Concat", *parts, axis=axis), x.shape)

    def concat(self, x):
        axis = self.axis(x)
        around = (x.shape[:axis], x.shape[axis + 1 :])
        alike = [y for y in self.values if len(y.shape) > axis and (y.shape[:axis], y.shape[axis + 1 :]) == around]
        parts = [x, *self.random.choices(alike, k=self.random.randint(0, 2))]
        size = sum(part.shape[axis] for part in parts)
        return Value(self.node("Concat", *parts, axis=axis), (*around[0], size, *around[1]))

    def pad(self, x):
        pads = self.random.choices([0, 0, 0, 0, 1], k=2 * len(x.shape))
        shape = tuple(n + pads[i] + pads[i + len(x.shape)] for i, n in enumerate(x.shape))
        return Value(self.node("Pad", x, self.constant(pads)), shape)

    def reduce(self, x):
        axes = self.random.sample(range(len(x.shape)), min(len(x.shape), self.random.randint(1, 2)))
        keeps = self.random.randint(0, 1)
        shape = tuple(1 if i in axes else n for i, n in enumerate(x.shape) if keeps or i not in axes)
        return Value(self.with_axes("ReduceSum", x, axes, keepdims=keeps), shape)

    def gather(self, x):
        axis = self.axis(x)
        indices = self.random.choice([0, -1, [0], list(range(min(x.shape[axis], 4)))])
        shape = (*x.shape[:axis], *np.shape(indices), *x.shape[axis + 1 :])
        return Value(self.node("Gather", x, self.constant(indices), axis=axis), shape)

    def body(self, given, result_like):
        """Some steps in a graph of their own, ending in a value of the same shape as `result_like`."""
        outer = self.nodes, self.values, self.weights
        self.nodes, self.values, self.weights = [], [*given], []
        self.depth += 1
        self.grow(self.random.randint(1, 4))
        last = [value for value in self.values if value.shape == result_like.shape][-1]
        result = Value(self.node("Identity", last), last.shape)
        nodes, weights = self.nodes, self.weights
        self.nodes, self.values, self.weights = outer
        self.depth -= 1
        return nodes, weights, result

    def branch(self, x):
        size = self.random.choice(x.shape)
        condition = self.node("Greater", self.size(size), self.constant([self.random.randint(0, 3)]))
        branches, first = {}, self.count
        for name in ("then_branch", "else_branch"):
            most, self.count = self.count, first  # The two use the same names.
            nodes, weights, result = self.body([*self.values, x], x)
            branches[name] = helper.make_graph(nodes, name, [], [self.declare(result)], weights)
        self.count = max(most, self.count)
        return Value(self.node("If", condition, **branches), x.shape)

    def loop(self, x):
        """The carried value may grow, so a size that holds in the first step need not hold in the second."""
        step, going, carried = self.fresh(), self.fresh(), Value(self.fresh(), x.shape)
        nodes, weights, result = self.body([*self.values, carried], x)
        goes_on, doubled, grows = self.fresh(), self.fresh(), self.chance(0.3)
        nodes.append(helper.make_node("Identity", [going], [goes_on]))
        nodes.append(helper.make_node("Concat", [result.name] * (1 + grows), [doubled], axis=0))
        scalar = helper.make_tensor_value_info
        inputs = [scalar(step, TensorProto.INT64, []), scalar(going, TensorProto.BOOL, []), self.declare(carried)]
        outputs = [scalar(goes_on, TensorProto.BOOL, []), self.declare(Value(doubled, x.shape))]
        body = helper.make_graph(nodes, "body", inputs, outputs, weights)
        name = self.node("Loop", self.constant(2), self.constant(True, bool), x, body=body)
        return Value(name, (x.shape[0] * (4 if grows else 1), *x.shape[1:]))

    def call(self, x):
        parameter, was_in_function = Value(self.fresh(), x.shape), self.in_function
        self.in_function = True
        nodes, _, result = self.body([parameter], x)
        self.in_function = was_in_function
        name = f"F{len(self.functions)}"
        self.functions.append(
            helper.make_function("local", name, [parameter.name], [result.name], nodes, self.imports())
        )
        return Value(self.node(name, x, domain="local"), x.shape)
