"""Random graphs of many steps, rich in shape code, control flow, float16, convolutions and pooling."""

import contextlib
from collections.abc import Callable

import numpy as np
import patterns
from patterns import Generator
from sketch import FLOATS, Sketch, Value

Step = Callable[[Sketch, Value], Value]


def size_of(g: Sketch, x: Value) -> Value:
    """Returns a positive int64 scalar that is computed from the value's sizes."""
    size = g.op("Gather", g.op("Shape", x), g.constant(g.random.randrange(x.rank)))
    if g.chance(0.5):
        size = g.op(g.pick("Add", "Mul", "Div", "Mod"), size, g.pick(g.constant(g.pick(2, 3)), size))
    return g.op("Add", size, g.constant(1))


def scaled_by_size(g: Sketch, x: Value) -> Value:
    factor = g.cast(size_of(g, x), x.dtype)
    return g.op("Div", x, g.op("Sqrt", g.op("Mul", factor, factor)))


def regrouped(g: Sketch, x: Value) -> Value:
    leading = [patterns.size_like(g, x, size) for size in x.shape[: g.random.randrange(x.rank)]]
    y = g.op("Reshape", x, g.op("Concat", *leading, g.constant([-1]), axis=0))
    return g.op("Reshape", g.op("Abs", y), g.op("Shape", x)) if g.chance(0.7) else y


def cropped(g: Sketch, x: Value) -> Value:
    end = g.listed("Unsqueeze", size_of(g, x), "axes", [0])
    return g.op("Slice", x, g.constant([0]), end, g.constant([g.random.randrange(x.rank)]))


def filled(g: Sketch, x: Value) -> Value:
    ones = g.op("Expand", g.constant(g.pick(0, 1, 2), x.dtype), g.op("Shape", x))
    return g.either_way(g.pick("Add", "Mul", "Max"), x, ones)


def multiplied(g: Sketch, x: Value) -> Value:
    return g.op("MatMul", x, g.weight([x.shape[-1], *g.sizes(g.pick(0, 1, 1))], x.dtype))


def branched(g: Sketch, x: Value) -> Value:
    condition = g.pick(lambda: g.op("Greater", size_of(g, x), g.constant(2)), lambda: g.input([], "bool"))()
    steps = [*KEEPING_SHAPES, cropped] if g.opset >= 11 else KEEPING_SHAPES  # Before, both branches have one shape.
    then, otherwise = (g.graph([], lambda: [g.random.choice(steps)(g, x)]) for _ in "ab")
    return g.op("If", condition, then_branch=then, else_branch=otherwise)


def looped(g: Sketch, x: Value) -> Value:
    def body(_: Value, going: Value, carried: Value) -> list[Value]:
        grown = g.op("Concat", carried, x, axis=0) if g.chance(0.4) else carried
        return [going, g.pick(*KEEPING_SHAPES)(g, grown)]

    graph = g.graph([np.asarray(0), np.asarray(True), x.array], body)
    return g.op("Loop", g.constant(g.pick(1, 2, 3)), g.literal(True, "bool"), x, body=graph)


KEEPING_SHAPES: list[Step] = [scaled_by_size, filled, patterns.activated]
STEPS: list[Step] = [
    *KEEPING_SHAPES,
    regrouped,
    cropped,
    multiplied,
    branched,
    looped,
    patterns.transposed,
    lambda g, x: g.cast(x, g.pick(*FLOATS)),
]
IMAGE_STEPS: list[Step] = [patterns.convolved, patterns.pooled, patterns.padded, patterns.normalized_by_batch]


def walk(g: Sketch, x: Value, steps: list[Step]) -> list[Value]:
    for _ in range(g.random.randint(3, 7)):
        # A step that does not fit the value is passed over. Its nodes stay, as dead code.
        with contextlib.suppress(Exception):
            y = g.random.choice(steps)(g, x)
            x = y if y.rank > 0 and 0 < y.array.size < 20_000 and np.all(abs(y.array) < 1000) else x
    return [x]


def shape_code(g: Sketch) -> list[Value]:
    return walk(g, patterns.tensor(g, ranks=(2, 3)), STEPS)


def network(g: Sketch) -> list[Value]:
    return walk(g, patterns.image(g), STEPS + 4 * IMAGE_STEPS)


WALKS: list[Generator] = [shape_code, network]
