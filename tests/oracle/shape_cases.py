"""Random nodes and random shape code, for comparing inferred shapes with real ones.

Some of what is drawn is invalid. Only what onnxruntime runs is judged.
"""

import random

import numpy as np
from onnx import TensorProto, helper, numpy_helper

INT64_MAX = 2**63 - 1
SYMBOLS = [f"n{size}" for size in range(13)]


class Case:
    """A small graph. In a symbolic one, the symbol `n3` stands where the size 3 was drawn."""

    def __init__(self, prefix: str, opset: int, rng: random.Random, *, symbolic: bool):
        self.prefix, self.opset, self.rng, self.symbolic = prefix, opset, rng, symbolic
        self.nodes, self.inputs, self.weights = [], [], []
        self.sizes = {symbol: size for size, symbol in enumerate(SYMBOLS)}
        self.decidable = True  # Whether static inputs settle every size.
        self.smallest = 0  # Of the sizes that a symbol may take.

    def name(self) -> str:
        return f"{self.prefix}_{len(self.nodes) + len(self.inputs) + len(self.weights)}"

    def shape(self, least=1, most=4) -> list[int]:
        return [self.rng.randint(1, 5) for _ in range(self.rng.randint(least, most))]

    def axis(self, rank: int) -> int:
        return self.rng.randrange(-rank if self.opset >= 11 else 0, rank)

    def axes(self, rank: int, count=None) -> list[int]:
        chosen = self.rng.sample(range(rank), count or self.rng.randint(1, rank))
        return [axis - rank if self.opset >= 11 and self.rng.random() < 0.5 else axis for axis in chosen]

    def input(self, shape, dtype=TensorProto.FLOAT) -> str:
        def declare(size):
            return f"n{size}" if self.symbolic and size in range(13) and self.rng.random() < 0.7 else size

        self.inputs.append(helper.make_tensor_value_info(self.name(), dtype, [declare(size) for size in shape]))
        return self.inputs[-1].name

    def constant(self, values, dtype=np.int64) -> str:
        self.weights.append(numpy_helper.from_array(np.array(values, dtype), self.name()))
        return self.weights[-1].name

    def add(self, operator: str, *inputs: str, outputs=1, **attributes) -> str:
        names = [f"{self.name()}_{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(operator, inputs, names, **attributes))
        return names[0]

    def add_with_lists(self, operator: str, data: str, since: int, lists: dict, **attributes) -> str:
        """The lists are attributes before the opset `since`, and inputs from then on."""
        if self.opset < since:
            return self.add(operator, data, **lists, **attributes)
        return self.add(operator, data, *map(self.constant, lists.values()), **attributes)

    def feeds(self, sizes: dict) -> dict:
        return {
            value.name: np.zeros(
                [sizes.get(dim.dim_param, dim.dim_value) for dim in value.type.tensor_type.shape.dim],
                helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type),
            )
            for value in self.inputs
        }


def narrowed(c, shape):
    return [size if c.rng.random() < 0.6 else 1 for size in shape[c.rng.randint(0, len(shape)) :]]


def broadcast(c):
    shape = c.shape()
    operator = c.rng.choice(["Add", "Mul", "Pow", "Less", "Sum", "Max", "Where"])
    condition = [c.input(narrowed(c, shape), TensorProto.BOOL)] if operator == "Where" else []
    c.add(operator, *condition, c.input(narrowed(c, shape)), c.input(narrowed(c, shape)))


def matmul(c):
    c.smallest = 1  # Unlike numpy, onnxruntime broadcasts a batch of 1 against 0 to 1.
    batch, (m, k, n) = c.shape(0, 2), c.shape(3, 3)
    a = c.rng.choice([[k], [*narrowed(c, batch), m, k]])
    c.add("MatMul", c.input(a), c.input(c.rng.choice([[k], [*narrowed(c, batch), k, n]])))


def gemm(c):
    (m, k, n), a, b = c.shape(3, 3), c.rng.randint(0, 1), c.rng.randint(0, 1)
    matrices = c.input([k, m] if a else [m, k]), c.input([n, k] if b else [k, n]), c.input(narrowed(c, [m, n]))
    c.add("Gemm", *matrices, transA=a, transB=b)


def einsum(c):
    c.smallest = 1  # onnxruntime divides by an empty axis, and dies.
    sizes, batch = dict(zip("abcd", c.shape(4, 4), strict=True)), c.shape(0, 2)
    terms = ["".join(c.rng.sample("abcd", c.rng.randint(1, 3))) for _ in range(c.rng.randint(1, 2))]
    used, dots = sorted(set("".join(terms))), "..." if batch else ""
    output = c.rng.choice(["", f" -> {dots}" + "".join(c.rng.sample(used, c.rng.randint(0, len(used))))])
    inputs = [c.input(batch + [sizes[label] for label in term]) for term in terms]
    c.add("Einsum", *inputs, equation=",".join(dots + term for term in terms) + output)


def reduce(c):
    shape = c.shape()
    operator = c.rng.choice(["ReduceSum", "ReduceMean", "ReduceMax", "ReduceProd", "ReduceL2"])
    lists = c.rng.choice([{}, {"axes": c.axes(len(shape))}])
    since = 13 if operator == "ReduceSum" else 18
    more = {"noop_with_empty_axes": c.rng.randint(0, 1)} if c.opset >= since else {}
    c.smallest = 1  # onnxruntime ignores negative axes of an empty input.
    c.add_with_lists(operator, c.input(shape), since, lists, keepdims=c.rng.randint(0, 1), **more)


def arg_max(c):
    shape, c.smallest = c.shape(), 1
    c.add("ArgMax", c.input(shape), axis=c.axis(len(shape)), keepdims=c.rng.randint(0, 1))


def top_k(c):
    shape, c.smallest = c.shape(), 1
    axis = c.axis(len(shape))
    k = c.rng.randint(1, shape[axis])
    c.add_with_lists("TopK", c.input(shape), 10, {"k": k if c.opset < 10 else [k]}, axis=axis, outputs=2)


def reshape(c):
    shape = c.shape(0)
    target = c.rng.sample(shape, len(shape))
    if len(target) > 1 and c.rng.random() < 0.5:
        target[:2] = [target[0] * target[1]]
    target = [0 if shape[axis] == size and c.rng.random() < 0.5 else size for axis, size in enumerate(target)] + [1]
    if c.rng.random() < 0.7:
        target[c.rng.randrange(len(target))] = -1
    c.add("Reshape", c.input(shape), c.constant(target))


def flatten(c):
    shape = c.shape()
    c.add("Flatten", c.input(shape), axis=c.rng.choice([len(shape), c.axis(len(shape))]))


def squeeze(c):
    shape = c.shape()
    axes = c.axes(len(shape))
    for axis in axes:
        shape[axis] = 1
    c.add_with_lists("Squeeze", c.input(shape), 13, c.rng.choice([{}, {"axes": axes}]))


def unsqueeze(c):
    shape, count = c.shape(0), c.rng.randint(1, 2)
    c.add_with_lists("Unsqueeze", c.input(shape), 13, {"axes": c.axes(len(shape) + count, count)})


def transpose(c):
    shape = c.shape()
    c.add("Transpose", c.input(shape), perm=c.rng.choice([None, c.rng.sample(range(len(shape)), len(shape))]))


def concat(c):
    shape, c.smallest = c.shape(), 1  # onnxruntime does not compare the shape of an empty input.
    axis, inputs = c.axis(len(shape)), []
    for _ in range(c.rng.randint(1, 3)):
        shape[axis] = c.rng.randint(1, 4)
        inputs.append(c.input(shape))
    c.add("Concat", *inputs, axis=axis)


def split(c):
    shape, sizes = c.shape(), c.shape(1, 3)
    axis = c.axis(len(shape))
    shape[axis] = sum(sizes)
    lists = c.rng.choice([{}, {"split": sizes}])
    more = {"num_outputs": len(sizes)} if c.opset >= 18 and not lists else {}
    c.add_with_lists("Split", c.input(shape), 13, lists, axis=axis, outputs=len(sizes), **more)


def slice_lists(c, rank):
    axes = c.axes(rank)
    indices = [*range(-6, 7), INT64_MAX, -INT64_MAX, 2**31 - 1]
    lists = {"starts": c.rng.choices(indices, k=len(axes)), "ends": c.rng.choices(indices, k=len(axes)), "axes": axes}
    if c.opset >= 10:
        lists["steps"] = [c.rng.choice([1, 1, 2, 3] + [-1, -2] * (end < 7)) for end in lists["ends"]]
    return lists


def slice_(c):
    shape = c.shape()
    c.add_with_lists("Slice", c.input(shape), 10, slice_lists(c, len(shape)))


def gather(c):
    shape = c.shape()
    c.add("Gather", c.input(shape), c.input(c.shape(0, 2), TensorProto.INT64), axis=c.axis(len(shape)))


def by_elements(c):
    shape, c.smallest = c.shape(), 1
    picked, axis = [c.rng.randint(1, size) for size in shape], c.axis(len(shape))
    data, indices = c.input(shape), c.input(picked, TensorProto.INT64)
    c.add("Scatter" if c.opset < 11 else "ScatterElements", data, indices, c.input(picked), axis=axis)
    if c.opset >= 11:
        c.add("GatherElements", data, indices, axis=axis)


def by_tuples(c):
    shape, outer, c.smallest = c.shape(), c.shape(0, 2), 1
    batch = c.rng.randrange(len(shape)) if c.opset >= 12 else 0
    depth = c.rng.randint(1, len(shape) - batch)
    data, indices = c.input(shape), c.constant(np.zeros([*shape[:batch], *outer, depth]))
    if batch:
        c.add("GatherND", data, indices, batch_dims=batch)
    else:
        c.add("ScatterND", data, indices, c.add("GatherND", data, indices))


def expand(c):
    shape = c.shape()
    c.add("Expand", c.input(narrowed(c, shape)), c.constant(narrowed(c, shape)))


def tile(c):
    shape = c.shape()
    c.add("Tile", c.input(shape), c.constant([c.rng.randint(0, 3) for _ in shape]))


def pad(c):
    shape, c.smallest = [size + 2 for size in c.shape()], 2
    axes = c.axes(len(shape)) if c.opset >= 18 else shape
    pads = [c.rng.randint(-1, 3) for _ in axes * 2]
    if c.opset >= 18:
        c.add("Pad", c.input(shape), c.constant(pads), "", c.constant(axes))
    else:
        c.add_with_lists("Pad", c.input(shape), 11, {"pads": pads})


def center_crop_pad(c):
    shape, c.smallest = c.shape(), 1
    axes = c.axes(len(shape))
    c.add("CenterCropPad", c.input(shape), c.constant(c.shape(len(axes), len(axes))), axes=axes)


def blocks(c):
    block = c.rng.randint(1, 3)
    n, channels, height, width = c.shape(4, 4)
    deep = c.add("SpaceToDepth", c.input([n, channels, height * block, width * block]), blocksize=block)
    c.add("DepthToSpace", deep, blocksize=block)


def one_hot(c):
    shape, c.smallest = c.shape(), 1
    depth = c.constant(c.rng.choice([3, [4]]), c.rng.choice([np.int64, np.float32]))
    c.add("OneHot", c.input(shape, TensorProto.INT64), depth, c.constant([0, 1]), axis=c.axis(len(shape) + 1))


def range_(c):
    dtype, unit = c.rng.choice([(np.int64, 1), (np.int32, 1), (np.float32, 0.25)])
    bounds = c.rng.randint(-9, 9), c.rng.randint(-9, 9), c.rng.choice([-3, -1, 1, 2, 5])
    c.add("Range", *(c.constant(bound * unit, dtype) for bound in bounds))


def data_dependent(c):
    shape, c.decidable, c.smallest = c.shape(), False, 1
    data, axis = c.input(shape), c.rng.choice([None, c.axis(len(shape))])
    c.add("NonZero", data)
    c.add("Compress", data, c.constant([True], bool), axis=axis)
    if c.opset >= 11:
        c.add("Unique", data, axis=axis, outputs=4)


def reveal(c, value):
    """Turns followed values into sizes, where they can be judged."""
    flat = c.add("Reshape", value, c.constant([-1]))
    for index in range(2):
        element = c.add("Gather", flat, c.constant(-index))
        c.add("Range", c.constant(-40), element, c.constant(1))


def table_code(c):
    """Moves the elements of a shape about, as exporters do to build a list of pads."""
    table = c.add("Shape", c.input(c.shape(4, 4)))
    table = c.add("Reshape", c.add("Concat", table, c.constant([7, 8]), axis=0), c.constant([-1, 2]))
    for _ in range(3):
        match c.rng.randrange(6):
            case 0:
                table = c.add("Transpose", table)
            case 1:
                table = c.add("Concat", table, c.add("Neg", table), axis=c.axis(2))
            case 2:
                table = c.add("Gather", table, c.constant([-1, 0]), axis=c.axis(2))
            case 3:
                lists = {"starts": [-1], "ends": [-INT64_MAX], "axes": [c.axis(2)], "steps": [c.rng.choice([-1, -2])]}
                table = c.add_with_lists("Slice", table, 10, lists)
            case 4:
                table = c.add("Add", table, c.add("Gather", table, c.constant([0]), axis=c.axis(2)))
            case 5:
                table = c.add("Expand", c.add("Gather", table, c.constant([0]), axis=1), c.constant([1, 3]))
    reveal(c, table)


def size_code(c):
    """Computes with sizes, then slices and broadcasts by the results."""
    data = c.input(c.shape(2, 2))
    pool = [c.add("Gather", c.add("Shape", data), c.constant([axis])) for axis in range(2)]
    for _ in range(c.rng.randint(1, 4)):
        a, b = c.rng.choice(pool), c.rng.choice([*pool, c.constant([c.rng.randint(-3, 3)])])
        divisor = c.rng.choice([-2, 2, 3, 4])
        match c.rng.randrange(6):
            case 0 | 1:
                pool.append(c.add(c.rng.choice(["Add", "Sub", "Mul"] + ["Min", "Max"] * (c.opset >= 12)), a, b))
            case 2:
                pool.append(c.add(c.rng.choice(["Div", "Mod"]), a, c.constant([divisor])))
            case 3:
                pool.append(c.add(c.rng.choice(["Neg", "Abs"]), a))
            case 4:
                pool.append(c.add("Where", c.add(c.rng.choice(["Equal", "Less"]), a, b), a, pool[0]))
            case 5:
                factor = c.constant([c.rng.choice([0.5, 1.5, 3, 7])], np.float32)
                real = c.add(c.rng.choice(["Mul", "Div", "Sub"]), c.add("Cast", a, to=TensorProto.FLOAT), factor)
                pool.append(c.add("Cast", c.add(c.rng.choice(["Floor", "Ceil", "Neg"]), real), to=TensorProto.INT64))
    reveal(c, pool[-1])
    start, end = c.rng.choice([*pool, c.constant([0])]), c.rng.choice(pool)
    part = c.add("Slice", data, start, end, c.constant([1]), c.constant([c.rng.choice([1, 1, 2, -1])]))
    if c.rng.random() < 0.3:
        c.add("Add", data, part)


# Each with the first opset that it suits.
GENERATORS = {
    **dict.fromkeys([broadcast, matmul, gemm, reduce, arg_max, top_k, reshape, flatten, squeeze, unsqueeze], 7),
    **dict.fromkeys([transpose, concat, split, slice_, gather, tile, pad, blocks], 7),
    **dict.fromkeys([expand, one_hot, by_elements, data_dependent], 9),
    **dict.fromkeys([by_tuples, range_, table_code, size_code], 11),
    einsum: 12,
    center_crop_pad: 18,
}
