"""Graphs near the patterns of onnxruntime's optimizer, with other types, ranks, attributes and broadcasts."""

from collections.abc import Callable

import numpy as np
from onnx import numpy_helper
from sketch import FLOATS, NUMBERS, Sketch, Value

Generator = Callable[[Sketch], list[Value]]
ACTIVATIONS = ("Relu", "Sigmoid", "Tanh", "LeakyRelu", "HardSigmoid", "Elu", "Softplus", "Selu", "Softsign", "Clip")


def tensor(g: Sketch, dtypes: tuple[str, ...] = FLOATS, ranks: tuple[int, ...] = (1, 2, 3, 3, 4)) -> Value:
    return g.input(g.sizes(g.pick(*ranks)), g.pick(*dtypes))


def number(g: Sketch, value: float, like: Value) -> Value:
    return g.constant(np.full(g.pick([], [], [], [1], [1] * (like.rank + 1)), value), like.dtype)


def transposed(g: Sketch, x: Value) -> Value:
    order = list(range(x.rank))
    swapped = [*order[:-2], *reversed(order[-2:])]
    return g.op("Transpose", x, perm=g.pick(None, swapped, swapped, order, g.random.sample(order, x.rank)))


def clipped(g: Sketch, x: Value) -> Value:
    low, high = g.pick(None, -1.0, 0.0, 1.0), g.pick(None, -1.0, 1.0, 6.0)
    if g.opset < 11:
        return g.op("Clip", x, min=low, max=high)
    return g.op("Clip", x, *(None if bound is None else g.constant(bound, x.dtype) for bound in (low, high)))


def activated(g: Sketch, x: Value) -> Value:
    op = g.pick(*ACTIVATIONS)
    return clipped(g, x) if op == "Clip" else g.op(op, x)


def window(g: Sketch, axes: int, dilates: bool = True) -> dict[str, object]:
    kernel = [g.pick(1, 2, 3) for _ in range(axes)]
    padding = g.pick("NOTSET", "NOTSET", "pads", "pads", "VALID", "SAME_UPPER", "SAME_LOWER")
    return {
        "kernel_shape": kernel,
        "strides": g.pick(None, [g.pick(1, 2, 2, 3) for _ in range(axes)]),
        "dilations": [2] * axes if dilates and g.chance(0.2) else None,
        "pads": [g.random.randrange(size) for size in kernel * 2] if padding == "pads" else None,
        "auto_pad": None if padding in ("pads", "NOTSET") else padding,
    }


def image(g: Sketch, dtypes: tuple[str, ...] = ("float32", "float32", "float16")) -> Value:
    spatial = [g.pick(5, 6, 7) for _ in range(g.pick(1, 2, 2, 2))]
    return g.input([g.pick(1, 2), g.pick(1, 2, 4, 8, 16), *spatial], g.pick(*dtypes))


def convolved(g: Sketch, x: Value, weigh: Callable[[list[int]], Value] | None = None) -> Value:
    attributes = window(g, x.rank - 2)
    group = g.pick(1, 1, x.shape[1])
    filters = g.pick(x.shape[1], 2 * group, 8 * group)
    shape = [filters, x.shape[1] // group, *attributes["kernel_shape"]]  # type: ignore[misc]
    weights = weigh(shape) if weigh else g.constant(g.numbers(shape, x.dtype) / 4, x.dtype)
    return g.op("Conv", x, weights, *g.pick([], [g.weight([filters], x.dtype)]), group=group, **attributes)


def pooled(g: Sketch, x: Value) -> Value:
    op = g.pick("MaxPool", "AveragePool")
    attributes = window(g, x.rank - 2, dilates=op == "MaxPool" or g.opset >= 19)
    counts = g.pick(None, 1) if op == "AveragePool" else None
    rounds_up = g.pick(None, None, 1) if attributes["auto_pad"] is None else None
    return g.op(op, x, ceil_mode=rounds_up, count_include_pad=counts, **attributes)


def padded(g: Sketch, x: Value) -> Value:
    pads = [amount for _ in "ab" for amount in (0, 0, *(g.pick(0, 1, 1, 2, 3) for _ in range(x.rank - 2)))]
    if g.opset < 11 or g.chance(0.6):
        return g.listed("Pad", x, "pads", pads, mode=g.pick(None, None, None, "constant", "edge"))
    return g.op("Pad", x, g.constant(pads), g.constant(g.pick(0, 0, 1), x.dtype))


def normalized_by_batch(g: Sketch, x: Value) -> Value:
    return g.op("BatchNormalization", x, *(g.weight(x.shape[1:2], x.dtype, positive=True) for _ in range(4)))


def quantized(g: Sketch, x: Value, scale: float = 0.3, dtype: str = "") -> Value:
    dtype = dtype or g.pick("uint8", "int8")
    zero = [g.literal(g.pick(0, 3, 100), dtype)] if dtype == "int8" or g.chance(0.8) else []
    parameters = [g.literal(scale, x.dtype), *zero]
    return g.op("DequantizeLinear", g.op("QuantizeLinear", x, *parameters), *parameters)


def dequantized(g: Sketch, shape: list[int], is_input: bool = False) -> Value:
    dtype = g.pick("int8", "int8", "uint8")
    axis = g.pick(None, g.random.randrange(len(shape))) if g.opset >= 13 else None
    sizes = [] if axis is None else [shape[axis]]
    zero = g.pick([], [g.literal(np.full(sizes, g.pick(0, 2)), dtype)])
    data = g.input(shape, dtype) if is_input else g.literal(g.numbers(shape, dtype), dtype)
    scale = g.literal(g.numbers(sizes, "float32", positive=True) / 4, "float32")
    return g.op("DequantizeLinear", data, scale, *zero, axis=axis)


def product_of_transposes(g: Sketch) -> list[Value]:
    x = tensor(g, NUMBERS)
    a = transposed(g, x)
    if g.chance(0.3):
        a = g.op(g.pick("Add", "Mul"), a, g.pick(a, g.op("Transpose", g.input(a.shape[::-1], a.dtype))))
    elif g.chance(0.2):
        a = g.pick(lambda: g.op("Neg", a), lambda: g.cast(a, g.pick(*FLOATS)))()
    if g.chance(0.4):
        return [g.op("MatMul", g.operand([*g.sizes(g.pick(0, 0, 1, 2)), a.shape[max(a.rank - 2, 0)]], a.dtype), a)]
    return [g.op("MatMul", a, g.operand([a.shape[-1], *g.sizes(g.pick(0, 0, 1))], a.dtype))]


def product_and_more(g: Sketch) -> list[Value]:
    x = tensor(g, NUMBERS)
    if g.chance(0.3):
        x = g.either_way(g.pick("Mul", "Div"), x, number(g, 2, x))
    y = g.op("MatMul", x, g.operand(g.pick([], [], [], [1]) + [x.shape[-1], *g.sizes(g.pick(0, 1, 1, 1))], x.dtype))
    steps: list[Callable[[Value], Value]] = [
        lambda y: g.either_way("Add", y, g.operand(g.near(y.shape), y.dtype)),
        lambda y: g.op(g.pick("Mul", "Div"), y, number(g, g.pick(2, 3), y)),
        lambda y: normalized_by_batch(g, y),
        lambda y: activated(g, y),
    ]
    for step in g.random.sample(steps, g.pick(1, 1, 2)):
        y = step(y)
    return [y]


def gemm(g: Sketch) -> list[Value]:
    dtype, size = g.pick(*FLOATS), g.pick(1, 3, 3)
    a, b = (g.pick(transposed, lambda _, x: x)(g, g.input([size, size], dtype)) for _ in "ab")
    bias = [g.operand(g.pick([size], [size, 1], [], [size, size]), dtype)] if g.opset < 11 or g.chance(0.5) else []
    flags = {name: g.pick(None, 1) for name in ("transA", "transB")}
    y = g.op("Gemm", a, b, *bias, alpha=g.pick(None, 0.5), beta=g.pick(None, 0.0, 2.0), **flags)
    if g.chance(0.4):
        y = g.either_way(g.pick("Sum", "Add"), y, g.operand(g.near(y.shape), dtype))
    return [g.pick(transposed, activated, lambda _, x: x)(g, y)]


def reciprocal(g: Sketch) -> list[Value]:
    x = tensor(g, NUMBERS)
    d = g.operand(g.near(x.shape), x.dtype)
    one = g.pick(lambda: number(g, 1, x), lambda: g.constant(np.ones(d.shape), x.dtype))()
    if g.chance(0.3):
        filling = np.ones([1], x.dtype)
        one = g.op("ConstantOfShape", g.op("Shape", d), value=numpy_helper.from_array(filling))
    other = g.pick(lambda: x, lambda: g.op("Abs", x), lambda: g.cast(x, x.dtype))()
    return [g.either_way("Mul", g.op("Div", one, d), other)]


def elementwise(g: Sketch) -> list[Value]:
    x = tensor(g, NUMBERS, (0, 1, 2, 3))
    mask = g.input(g.near(x.shape), "bool")
    steps: list[Callable[[Value], Value]] = [
        lambda y: clipped(g, g.op("Relu", y)),
        lambda y: g.either_way("Mul", y, g.op("Sigmoid", y)),
        lambda y: g.either_way("Mul", y, g.op("Sigmoid", g.either_way("Mul", y, number(g, 1.75, y)))),
        lambda y: g.either_way(g.pick("Add", "Sub"), y, number(g, 0, y)),
        lambda y: g.op(g.pick("Mul", "Div"), y, number(g, 1, y)),
        lambda y: g.op("Where", g.op("Not", mask), y, g.operand(g.near(y.shape), y.dtype)),
        lambda y: g.op("Expand", y, g.constant(g.near(y.shape))),
        lambda y: g.cast(g.cast(y, g.pick(*NUMBERS, "bool")), g.pick(*NUMBERS)),
        lambda y: g.cast(g.op("Shape", g.cast(y, g.pick(*NUMBERS))), y.dtype),
    ]
    for step in g.random.sample(steps, g.pick(1, 2, 2)):
        x = step(x)
    return [x]


def gelu(g: Sketch) -> list[Value]:
    x = tensor(g)
    if g.chance(0.5):
        x = g.either_way("Add", x, g.weight(g.near(x.shape), x.dtype))
    if g.chance(0.5):
        curve = g.op("Erf", g.op("Div", x, number(g, 2**0.5, x)))
    else:
        cube = g.either_way("Mul", g.op("Pow", x, number(g, 3, x)), number(g, 0.044715, x))
        curve = g.op("Tanh", g.either_way("Mul", g.either_way("Add", x, cube), number(g, (2 / np.pi) ** 0.5, x)))
    factors = [x, number(g, 0.5, x), g.either_way("Add", curve, number(g, 1, x))]
    g.random.shuffle(factors)
    return [g.either_way("Mul", g.either_way("Mul", *factors[:2]), factors[2])]


def normalization(g: Sketch) -> list[Value]:
    x = tensor(g)
    for _ in range(g.pick(1, 1, 1, 2)):
        if g.chance(0.3):
            x = g.either_way("Add", x, g.operand(g.pick(x.shape, g.near(x.shape)), x.dtype))
        outer = x.dtype
        if g.chance(0.3):
            x = g.cast(x, g.pick(*FLOATS))
        axes = g.pick([-1], [-1], [-1], [x.rank - 1], [0], [-2, -1])
        centers = g.chance(0.5)
        d = g.op("Sub", x, g.listed("ReduceMean", x, "axes", axes)) if centers else x
        mean = g.listed("ReduceMean", g.op("Pow", d, g.constant(g.pick(2, 2, 2, 2, 4), x.dtype)), "axes", axes)
        root = g.op("Sqrt", g.op("Add", mean, g.constant(g.pick(0.001, 0.5, [0.25]), x.dtype)))
        y = g.op("Div", d, root) if g.chance(0.7) else g.op("Mul", d, g.op("Div", g.constant(1, x.dtype), root))
        y = g.cast(y, outer) if y.dtype != outer and g.chance(0.5) else y
        for op in ("Mul", "Add")[: 1 + centers]:
            y = g.either_way(op, y, g.operand(g.pick(y.shape[-1:], y.shape[-len(axes) :], g.near(y.shape)), y.dtype))
        x = y
    return [x]


def skip_normalization(g: Sketch) -> list[Value]:
    g.need(17)
    x = tensor(g, ranks=(2, 3, 3, 3))
    for _ in range(g.pick(1, 2)):
        x = g.either_way("Add", x, g.operand(g.pick(x.shape, x.shape, x.shape[-1:], g.near(x.shape)), x.dtype))
    axis = g.pick(-1, -1, -2, x.rank - 1)
    weights = [g.weight(g.pick(x.shape[axis:], x.shape[-1:]), x.dtype) for _ in range(g.pick(1, 2))]
    return [g.op("LayerNormalization", x, *weights, axis=axis, epsilon=g.pick(None, 0.5))]


def reshapes(g: Sketch) -> list[Value]:
    x = g.input(g.pick(g.sizes(3), g.sizes(3), [0, 4, 3]), g.pick("float32", "int64"))
    for _ in range(g.pick(1, 2, 2, 3)):
        sizes = g.pick(g.random.sample(x.shape, x.rank), [x.array.size], [*x.shape, 1])
        if x.array.size == 0:
            sizes = g.pick(sizes, [0, 0, 5], [2, 3, 0])
        if g.chance(0.4):
            sizes[g.random.randrange(len(sizes))] = g.pick(-1, -1, 0)
        targets: list[Callable[[], Value]] = [
            lambda: g.constant(sizes),  # noqa: B023
            lambda: g.op("Concat", *(size_like(g, x, size) for size in sizes), axis=0),  # noqa: B023
        ]
        target = g.random.choice(targets)()
        if g.chance(0.2):
            hidden = g.op("Add", g.op("Mul", g.input([1, len(sizes)], "int64"), g.literal(0)), target)
            target = g.op("Reshape", hidden, g.constant([len(sizes)]))
        x = g.op("Reshape", x, target, allowzero=g.pick(None, 1) if g.opset >= 14 else None)
        if g.chance(0.3):
            x = g.listed("Unsqueeze", x, "axes", [0])
    return [x]


def size_like(g: Sketch, x: Value, size: int) -> Value:
    """Returns a list of one size, read from the value's shape if that has it."""
    if size not in x.shape:
        return g.constant([size])
    return g.listed("Unsqueeze", g.op("Gather", g.op("Shape", x), g.constant(x.shape.index(size))), "axes", [0])


def parts(g: Sketch) -> list[Value]:
    x = tensor(g, NUMBERS, (1, 2, 3))
    axis = g.random.randrange(-x.rank, x.rank)
    size = x.shape[axis]
    if g.chance(0.3):
        bounds = g.pick((0, size, 1), (1, size, 2), (size - 1, -1, -1), (-size, 0, 1), (-1, 1, 1))
        return [g.op("Gather", x, g.op("Range", *(g.constant(bound) for bound in bounds)), axis=axis)]
    pieces = []
    for i in g.random.sample(range(size), size):
        if g.chance(0.6):
            pieces.append(g.op("Gather", x, g.constant(g.pick(i, i, [i], i - size)), axis=axis))
        else:
            end, step = g.pick(i + 1, i + 1, 2**63 - 1), g.pick(1, 1, 2)
            pieces.append(g.op("Slice", x, *(g.constant([item]) for item in (i, end, axis, step))))
    return pieces


def between_transposes(g: Sketch) -> list[Value]:
    x = tensor(g, NUMBERS, (2, 3, 4))
    order = g.random.sample(range(x.rank), x.rank)
    y = g.op("Transpose", x, perm=order)
    axis = g.random.randrange(-y.rank, y.rank)
    steps: list[Callable[[], Value]] = [
        lambda: g.op(g.pick("Softmax", "LogSoftmax", "Hardmax"), y, axis=g.pick(axis, None)),
        lambda: g.listed(g.pick("ReduceSum", "ReduceMax"), y, "axes", [axis], keepdims=g.pick(0, 1)),
        lambda: g.op("ArgMax", y, axis=axis, keepdims=g.pick(0, 1)),
        lambda: g.op("Concat", y, y, axis=axis),
        lambda: g.op("Tile", y, g.constant(g.sizes(y.rank))),
        lambda: g.op("Slice", y, g.constant([1]), g.constant([3]), *g.pick([], [g.constant([axis])])),
        lambda: g.listed("Pad", y, "pads", [g.pick(0, 1) for _ in range(2 * y.rank)]),
        lambda: g.listed(g.pick("Squeeze", "Unsqueeze"), y, "axes", [axis]),
        lambda: g.op("Reshape", y, g.constant(g.random.sample(y.shape, y.rank))),
        lambda: g.either_way(g.pick("Add", "Max", "Sub"), y, g.operand(g.near(y.shape), y.dtype)),
        lambda: g.op("Gather", y, g.constant(g.pick(0, [0])), axis=axis),
        lambda: g.op("Shape", y, start=g.pick(1, -1) if g.opset >= 15 else None),
        lambda: quantized(g, y),
    ]
    z = g.random.choice(steps)()
    return [g.op("Transpose", z, perm=np.argsort(order).tolist()) if z.rank == x.rank else z]


def pad_and_window(g: Sketch) -> list[Value]:
    x = padded(g, image(g, ("float32", "float32", "float16", "float64")))
    if g.chance(0.2):
        x = g.cast(x, "float32")
    return [g.pick(pooled, pooled, convolved)(g, x)]


def convolution_and_more(g: Sketch) -> list[Value]:
    y = convolved(g, image(g))
    channels = [y.shape[1]] + [1] * (y.rank - 2)
    steps: list[Callable[[Value], Value]] = [
        lambda y: g.either_way(g.pick("Add", "Mul"), y, g.operand(g.pick(channels, g.near(y.shape)), y.dtype)),
        lambda y: g.either_way("Add", y, g.input(y.shape, y.dtype)),
        lambda y: g.op("Concat", y, y, axis=g.pick(1, -1)),
        lambda y: g.op(g.pick("GlobalAveragePool", "GlobalMaxPool"), y),
        lambda y: g.op("Resize", y, *[None] * (g.opset > 10), g.constant([1, 1] + [2] * (y.rank - 2), "float32")),
        *(lambda y, step=step: step(g, y) for step in (normalized_by_batch, activated, pooled, convolved)),
    ]
    for step in g.random.sample(steps, g.pick(1, 2, 3)):
        y = step(y)
    return [y]


def quantized_layer(g: Sketch) -> list[Value]:
    dtype = g.pick("uint8", "int8")
    x = quantized(g, g.input(g.pick([2, 4], [2, 4], [1, 2, 5, 5]), "float32"), dtype=dtype)
    turned = g.pick(None, 1)
    layers: list[Callable[[], Value]] = [
        lambda: g.op("MatMul", x, dequantized(g, [x.shape[-1], 3])),
        lambda: g.op(
            "Gemm",
            x,
            dequantized(g, [3, 4] if turned else [4, 3]),
            *g.pick([], [g.weight([3], "float32")]),
            transB=turned,
            alpha=g.pick(None, None, 0.5),
        ),
        lambda: convolved(g, x, lambda shape: dequantized(g, shape)),
        lambda: pooled(g, x),
        lambda: activated(g, x),
        lambda: g.op(g.pick("Add", "Mul"), x, dequantized(g, list(x.shape), is_input=True)),
        lambda: g.op("Softmax", x, axis=g.pick(None, 0, -1)),
        lambda: g.op("Concat", x, x, axis=0),
        lambda: x,
    ]
    y = g.random.choice(layers)()
    if g.chance(0.2):
        y = g.pick(clipped, lambda g, y: g.op("Relu", y))(g, y)
    return [quantized(g, y, g.pick(0.3, 0.7), g.pick(dtype, dtype, "")) if g.chance(0.8) else y]


def dequantized_and_moved(g: Sketch) -> list[Value]:
    x = dequantized(g, [2, 2, 4], is_input=g.chance(0.7))
    moves: list[Callable[[], Value]] = [
        lambda: transposed(g, x),
        lambda: g.op("Reshape", x, g.constant([-1, 4])),
        lambda: g.listed("Unsqueeze", x, "axes", [0]),
        lambda: g.op("Slice", x, g.constant([1]), g.constant([2])),
        lambda: pooled(g, x),
    ]
    return [g.random.choice(moves)()]


def weights_in_blocks(g: Sketch) -> list[Value]:
    g.need(21)
    block = g.pick(16, 32, 256, 512, 24)
    rows, dtype = block * g.pick(1, 2), g.pick("int4", "uint4", "int8", "uint8")
    data = g.literal(g.numbers([rows, 2], "uint8") % 7, dtype)
    scale = g.literal(g.numbers([rows // block, 2], "float32") / 16, "float32")
    weights = g.op("DequantizeLinear", data, scale, axis=0, block_size=block)
    return [g.op(g.pick("MatMul", "MatMul", "Gemm"), g.input([2, rows], "float32", positive=True), weights)]


def attention(g: Sketch) -> list[Value]:
    g.need(23)
    dtype, queries, keys, past = g.pick(*FLOATS), g.pick(1, 2, 3), g.pick(1, 3, 4), g.pick(0, 0, 2)
    q, k, v = (g.input([1, 2, length, 4], dtype) for length in (queries, keys, keys))
    mask = g.input([*g.pick([], [1, 1]), queries, keys + past], g.pick("bool", dtype)) if g.chance(0.5) else None
    is_bool = mask is not None and mask.dtype == "bool"
    if mask and is_bool:
        mask.array[..., 0] = True  # Both judges are older than the rule for a query that sees no key.
    cache = [g.input([1, 2, past, 4], dtype) for _ in "kv"] if past else []
    # numpy's evaluator makes NaN of a causal mask beside a bool one.
    flags = {"is_causal": None if is_bool else g.pick(None, 1), "softcap": g.pick(None, None, 2.0)}
    return g.nodes("Attention", 3 if past else 1, q, k, v, mask, *cache, **flags)


PATTERNS: list[Generator] = [
    attention,
    between_transposes,
    convolution_and_more,
    dequantized_and_moved,
    elementwise,
    gelu,
    gemm,
    normalization,
    pad_and_window,
    parts,
    product_and_more,
    product_of_transposes,
    quantized_layer,
    reciprocal,
    reshapes,
    skip_normalization,
    weights_in_blocks,
]
