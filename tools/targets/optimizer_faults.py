"""A model for each pattern of nodes that onnxruntime's optimizer gets wrong. They are named as in faults.py."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from cases import Case
from faults import case
from onnx import numpy_helper


def products() -> Iterator[Case]:
    signature = "(float[2,3,3] x, float[3] v) => (float[2,3] y)"
    for name, between in (("plain", "Identity (t)"), ("scaled", "Mul (t, k)"), ("squared", "Mul (t, t)")):
        body = f"t = Transpose <perm = [0,2,1]> (x) u = {between} m = MatMul (u, v) y = Neg (m)"
        yield case(f"in a product with a vector/{name}", 17, signature, body, "float k = {2}")
    for operands in ("c, w", "w, c"):
        body = f"t = Transpose <perm = [1,0,2]> (x) c = Cast <to = 1> (t) y = MatMul ({operands})"
        yield case(f"crashes on a Cast/{operands}", 17, "(float16[3,3,3] x, float[3,3] w) => (float[3,3,3] y)", body)
    signature = "(float[3,3] x, float[3,3] w, float[3] b) => (float[3,3] y)"
    idle = "Transpose <perm = [0,1]>"
    for name, body in (
        ("before", f"t = {idle} (x) y = Gemm (t, w, b)"),
        ("MatMul", f"t = {idle} (w) m = MatMul (x, t) y = Add (m, b)"),
        ("after", f"m = Gemm (x, w) y = {idle} (m)"),
    ):
        yield case(f"a Transpose that moves nothing/{name}", 17, signature, body)


def padded_pools() -> Iterator[Case]:
    signature = "(float[1,1,5] x) => (float[1,1,?] y)"
    negative: dict[str, Any] = {"x": -np.arange(1, 6, dtype="float32").reshape(1, 1, 5)}
    for name, pool, pads, right in (
        ("for its own padding/plain", "MaxPool <kernel_shape = [2]>", "1,0,0,1", [0, -1, -2, -3, -4, 0]),
        ("for its own padding/more", "MaxPool <kernel_shape = [3], pads = [1,0]>", "1,0,0,0", [0, 0, -1, -2, -3]),
        (
            "for its own padding/ceil",
            "AveragePool <kernel_shape = [2], strides = [2], ceil_mode = 1>",
            "1,0,0,1",
            [-0.5, -2.5, -4.5, 0],
        ),
        ("as wide as a window", "AveragePool <kernel_shape = [2], strides = [2]>", "0,0,0,3", [-1.5, -3.5, -2.5, 0]),
    ):
        body = f"p = Pad (x, k) y = {pool} (p)"
        yield case(name, 17, signature, body, f"int64[6] k = {{0,0,{pads}}}", right=[[right]], **negative)


def blocked_pools() -> Iterator[Case]:
    pool = "AveragePool <kernel_shape = [3,3], strides = [2,2], pads = [1,1,1,1], ceil_mode = 1, count_include_pad = 1>"
    yield case("pools channels in blocks", 19, "(float[1,16,6,6] x) => (float[1,16,4,4] y)", f"y = {pool} (x)")


def elementwise() -> Iterator[Case]:
    whole: dict[str, Any] = {"x": np.array([7, 8, 9]), "d": np.array([2, 1, 3])}
    body = "r = Div (one, d) y = Mul (r, x)"
    yield case("which differs/int", 17, "(int64[3] x, int64[3] d) => (int64[3] y)", body, "int64 one = {1}", **whole)
    yield case("which differs/axes", 17, "(float[3] x, float[3] d) => (float[1,3] y)", body, "float[1,1] one = {1}")
    body = "c = Cast <to = 1> (x) r = Div (one, d) y = Mul (c, r)"
    yield case("if a no-op makes it", 17, "(float[3] x, float[3] d) => (float[3] y)", body, "float one = {1}")
    body = "m = Mul (x, k) s = Sigmoid (m) p = Mul (x, s) y = Neg (p)"
    yield case("QuickGelu of a scalar", 17, "(float x) => (float[1] y)", body, "float[1] k = {2}")
    body = "a = Add (x, none) y = Neg (a)"
    yield case("a constant without elements", 17, "(float[1,3] x) => (float[0,3] y)", body, "float[0,3] none = {}")
    body = "a = Abs (x) e = Expand (a, to) y = Neg (e)"
    yield case("though it empties an axis", 17, "(float[1,3] x) => (float[?,3] y)", body, "int64[2] to = {0,1}")
    body = "r = Relu (x) c = Clip <min = -2.0, max = -1.0> (r) y = Neg (c)"
    yield case("a 'max' below zero", 10, "(float[3] x) => (float[3] y)", body, right=[1, 1, 1])


def movement() -> Iterator[Case]:
    backwards: dict[str, Any] = {"last": np.array(3)}
    body = "r = Range (last, step, step) y = Gather (x, r)"
    yield case(
        "Range into a Slice", 17, "(float[4] x, int64 last) => (float[?] y)", body, "int64 step = {-1}", **backwards
    )
    body = "r = Reshape (x, sizes) y = Unsqueeze (r, first)"
    constants = "int64[3] sizes = {-1,3,4}, int64[1] first = {0}"
    yield case("misreads a size of 0", 17, "(float[0,4,3] x) => (float[1,0,3,4] y)", body, constants)
    sizes: dict[str, Any] = {"s": np.array([[3, 2]])}
    body = "t = Squeeze (s, first) r = Reshape (x, t) y = Reshape (r, all)"
    constants = "int64[1] first = {0}, int64[1] all = {6}"
    yield case("whose target is computed", 17, "(float[6] x, int64[1,2] s) => (float[6] y)", body, constants, **sizes)
    body = "t = Reshape (s, two) y = Reshape (x, t)"
    signature = "(float[6] x, int64[1,2] s) => (float[3,2] y)"
    yield case("that makes its target", 17, signature, body, "int64[1] two = {2}", **sizes)


def normalizations() -> Iterator[Case]:
    def spelled(
        x: str, y: str, power: str = "two", summands: str = "{mean}, e", mean: str = "", scale: str = "w"
    ) -> str:
        return (
            f"{y}p = Pow ({x}, {power}) {y}m = ReduceMean <axes = [-1]{mean}> ({y}p) "
            f"{y}a = Add ({summands.format(mean=y + 'm')}) {y}s = Sqrt ({y}a) {y}d = Div ({x}, {y}s) "
            f"{y} = Mul ({y}d, {scale}) "
        )

    def rms(name: str, body: str, element: str = "float", sizes: str = "4,4") -> Case:
        constants = (
            f"{element} two = {{2}}, {element} four = {{4}}, {element} e = {{0.5}}, {element}[4] w = {{1,2,3,4}}"
        )
        return case(name, 17, f"({element}[{sizes}] x) => ({element}[4,4] y)", body, constants)

    yield rms("its epsilon for 1e-5/double", spelled("x", "y"), "double")
    yield rms("its epsilon for 1e-5/on the left", spelled("x", "y", summands="e, {mean}"))
    yield rms("which it is not/fourth power", spelled("x", "y", power="four"))
    yield rms("which it is not/keepdims", spelled("x", "y", mean=", keepdims = 0"))
    yield rms("fails on these shapes", spelled("x", "y"), sizes="4,1")
    ones = "{15360,15360,15360,15360}"
    constants = f"float16 two = {{16384}}, float16 e = {{168}}, float16[4] w = {ones}, float16[4] u = {{15361,0,0,0}}"
    body = spelled("x", "h") + spelled("h", "y", scale="u")
    yield case("misses its exponent", 17, "(float16[4,4] x) => (float16[4,4] y)", body, constants)

    signature = "(float[2,3,3] x, float[2,3,3] z) => (float[2,3,3] y)"
    body = "a = Add (x, z) y = LayerNormalization <axis = -2> (a, w)"
    yield case("normalizes one axis only", 17, signature, body, "float[3] w = {1,2,3}")
    yield case("cannot broadcast a weight", 17, signature, body.replace("-2", "-1"), "float[1] w = {2}")
    body = "a = Add (x, z) n, mean = LayerNormalization (a, w) y = Add (n, mean)"
    yield case("returns no statistics", 17, signature, body, "float[3] w = {1,2,3}")


def quantized() -> Iterator[Case]:
    body = "d = DequantizeLinear (x, s, z) t = Transpose (d) y = Neg (t)"
    constants = "float[2] s = {0.5, 2}, int8[2] z = {0, 0}"
    yield case("needs a 'perm'", 19, "(int8[2,2] x) => (float[2,2] y)", body, constants)

    rounded = "q = QuantizeLinear ({0}, s, z) {1} = DequantizeLinear (q, s, z) "
    constants = "float s = {0.125}, uint8 z = {128}, int8[2,2] w = {1,2,3,4}, float[2] ws = {0.5,2}, int8[2] wz = {0,0}"
    signature = "(float[3,2] x) => (float[3,2] y)"
    start, end = rounded.format("x", "a"), rounded.replace("q", "r").format("p", "y")
    body = start + "b = DequantizeLinear <axis = 0> (w, ws, wz) y = MatMul (a, b)"
    yield case("the scales of the rows", 19, signature, body, constants)
    body = start + "b = DequantizeLinear <axis = 0> (w, ws) p = Gemm <transB = 1> (a, b) " + end
    yield case("a zero point for each scale", 19, signature, body, constants)
    body = start + "b = DequantizeLinear (w, s) p = Gemm <alpha = 0.5> (a, b, c) " + end
    yield case("scales the bias by 'alpha'", 19, signature, body, constants + ", float[2] c = {4, -4}")
    body = start + "b = DequantizeLinear <axis = 1> (u, ws, uz) p = Add (a, b) " + end
    yield case("needs scalar scales", 19, signature, body, constants + ", uint8[1,2] u = {1,2}, uint8[2] uz = {0,0}")

    body = "d = DequantizeLinear <axis = 0, block_size = 512> (w, s) y = MatMul (x, d)"
    blocks = case("in blocks above 256", 21, "(float[2,512] x) => (float[2,2] y)", body, "float[1,2] s = {0.5, 1}")
    blocks.model.graph.initializer.append(numpy_helper.from_array(np.arange(1024).reshape(512, 2).astype("int8"), "w"))
    yield blocks


def current_cases() -> Iterator[Case]:
    for family in (products, padded_pools, blocked_pools, elementwise, movement, normalizations, quantized):
        yield from family()
