"""Small graphs for each rewrite, and for the cases in which it must hold back.

A case is the kind of rewrite that it is about, a signature, the nodes, and the operators that are left in the end.
"""

from typing import NamedTuple

END = 9223372036854775807


class Case(NamedTuple):
    rewrite: str | None  # None where the point is what stays.
    signature: str
    nodes: str
    left: str
    opset: int = 18
    functions: str = ""


def ints(**lists):
    """Constant nodes of int64."""
    return " ".join(
        f"{name} = Constant<value = int64{f'[{len(value)}]' if isinstance(value, list) else ''} "
        f"{{{', '.join(map(str, value if isinstance(value, list) else [value]))}}}>()"
        for name, value in lists.items()
    )


ROWS = "(float[N,4] x) => (float[?,?] y)"
CUBE = "(float[A,B,4] x) => (float[?,?,?] y)"
IMAGE = "(float[N,3,4,2] x) => (float[?,?,?,?] y)"
IN, OUT = "Transpose<perm = [0,2,3,1]>", "Transpose<perm = [0,3,1,2]>"
ZERO, ONE = "zero = Constant<value = float {0}>()", "one = Constant<value = float {1}>()"
LOCAL = '<domain: "local", opset_import: ["": 18]>'


def no_op(nodes, opset=18):
    """`nodes` make `b` of `a`."""
    return Case("no-ops", ROWS, f"a = Sin(x) {nodes} y = Cos(b)", "Sin Cos", opset)


def between_transposes(nodes, left, rewrite="layout", opset=18):
    return Case(rewrite, IMAGE, f"a = {IN}(x) {nodes} y = {OUT}(b)", left, opset)


CASES = {
    "dead nodes": Case("dead-code", ROWS, "a = Sin(x) b = Cos(a) y = Neg(x)", "Neg"),
    "constant node": Case("initializers", ROWS, "c = Constant<value_float = 2.0>() y = Mul(x, c)", "Mul"),
    "equal constants": Case(
        "equal-weights",
        ROWS,
        "c = Constant<value_float = 2.0>() d = Constant<value = float {2}>() a = Mul(x, c) b = Mul(d, x) y = Sub(a, b)",
        "Mul Sub",
    ),
    "a default attribute": Case(
        "duplicates", ROWS, "a = Softmax(x) b = Softmax<axis = -1>(x) y = Add(a, b)", "Softmax Add"
    ),
    "a default float": Case("duplicates", ROWS, "a = Elu(x) b = Elu<alpha = 1.0>(x) y = Add(a, b)", "Elu Add"),
    "a value that only gives its shape": Case(
        "sizes", ROWS, "a = Sin(x) b = Cos(a) s = Shape(b) y = ConstantOfShape(s)", "Shape ConstantOfShape"
    ),
    "keys that are transposed without their heads": Case(
        "transposes",
        "(float[N,2,3,4] x) => (float[?,?,?,?] y)",
        f"{ints(m=[-1, 3, 4], s=[-1, 2, 4, 3])} a = Reshape(x, m) b = Transpose<perm = [0,2,1]>(a) y = Reshape(b, s)",
        "Transpose",
    ),
    "an axis that is split after a Transpose": Case(
        "transposes",
        "(float[N,24] x) => (float[?,?,?,?] y)",
        f"{ints(m=[0, 6, 4], s=[0, 4, 2, 3])} a = Reshape(x, m) b = Transpose<perm = [0,2,1]>(a) y = Reshape(b, s)",
        "Reshape Transpose",
    ),
    "members of a split sequence": Case(
        "slices",
        ROWS,
        f"{ints(n=[1, 3], first=0, last=-1)} s = SplitToSequence<axis = 1>(x, n) a = SequenceAt(s, first)"
        " b = SequenceAt(s, last) y = Add(a, b)",
        "Split Add",
    ),
    "a member without its axis": Case(
        "slices",
        CUBE.replace("?,?,?", "?,?"),
        f"{ints(last=-1)} s = SplitToSequence<axis = 1, keepdims = 0>(x) y = SequenceAt(s, last)",
        "Gather",
    ),
    "other attributes": Case(None, ROWS, "a = Elu(x) b = Elu<alpha = 2.0>(x) y = Add(a, b)", "Elu Elu Add"),
    "several outputs": Case(
        "duplicates",
        ROWS,
        "a, b = Split<axis = 1, num_outputs = 2>(x) c, d = Split<axis = 1, num_outputs = 2>(x) y = Sub(a, d)",
        "Split Sub",
    ),
    "random numbers": Case(
        None,
        ROWS,
        "a = RandomUniformLike<seed = 1.0>(x) b = RandomUniformLike<seed = 1.0>(x) y = Add(a, b)",
        "RandomUniformLike RandomUniformLike Add",
    ),
    "identity": no_op("b = Identity(a)"),
    "identity from input to output": Case(None, ROWS, "y = Identity(x)", "Identity"),
    "dropout": no_op("b, mask = Dropout(a)"),
    "old dropout": no_op("b = Dropout<ratio = 0.5>(a)", opset=10),
    "dropout in training": Case(
        None,
        ROWS,
        "r = Constant<value_float = 0.5>() t = Constant<value = bool {1}>() y = Dropout<seed = 1>(x, r, t)",
        "Dropout",
    ),
    "same cast": no_op("b = Cast<to = 1>(a)"),
    "same reshape": no_op("s = Shape(x) b = Reshape(a, s)"),
    "same expand": no_op(f"{ints(s=[1, 4])} b = Expand(a, s)"),
    "same tile": no_op(f"{ints(s=[1, 1])} b = Tile(a, s)"),
    "whole slice": no_op(f"{ints(s=[0, 0], e=[END, 4])} b = Slice(a, s, e)"),
    "reversing slice": Case(None, ROWS, f"{ints(s=[-1], e=[-END], k=[1])} y = Slice(x, s, e, k, s)", "Slice"),
    "zero pads": no_op(f"{ints(p=[0, 0, 0, 0])} b = Pad(a, p)"),
    "shifting pads": Case(None, ROWS, f"{ints(p=[0, 1, 0, -1])} y = Pad(x, p)", "Pad"),
    "same transpose": no_op("b = Transpose<perm = [0,1]>(a)"),
    "all indices": no_op(f"{ints(i=[0, 1, 2, 3])} b = Gather<axis = 1>(a, i)"),
    "lone parts": no_op("c = Concat<axis = 0>(a) d = Sum(c) b = Max(d)"),
    "neutral numbers": no_op(
        f"{ZERO} {ONE} c = Add(zero, a) d = Mul(c, one) e = Sub(d, zero) f = Div(e, one) b = Pow(f, one)"
    ),
    "not neutral on the left": Case(None, ROWS, f"{ZERO} {ONE} a = Sub(zero, x) y = Div(one, a)", "Sub Div"),
    "zeros that broadcast": Case(
        None, "(float[N] x) => (float[?] y)", "z = Constant<value = float[2] {0, 0}>() y = Add(x, z)", "Add"
    ),
    "known choice": no_op("t = Constant<value = bool {0}>() b = Where(t, x, a)"),
    "negated choice": Case("no-ops", ROWS, "a = Neg(x) c = Less(a, x) n = Not(c) y = Where(n, a, x)", "Neg Less Where"),
    "negated twice": no_op("c = Neg(a) b = Neg(c)"),
    "rectified twice": Case("no-ops", ROWS, "a = Relu(x) y = Relu(a)", "Relu"),
    "member of a sequence": no_op(f"{ints(i=-1)} s = SequenceConstruct(x, a) b = SequenceAt(s, i)"),
    "arithmetic on constants": Case(
        "folding", ROWS, f"{ONE} a = Add(one, one) b = Sqrt(a) c = Div(one, b) y = Mul(x, c)", "Mul"
    ),
    "transcendental": Case(None, ROWS, f"{ONE} a = Exp(one) y = Mul(x, a)", "Exp Mul"),
    "a fold that grows": Case(
        None,
        "(float[N] x) => (float[?] y)",
        f"{ints(s=[1000])} a = ConstantOfShape(s) y = Concat<axis = 0>(a, x)",
        "ConstantOfShape Concat",
    ),
    "quantized weights": Case(
        None,
        "(float[N,8] x) => (float[?,?] y)",
        "q = Constant<value = int8[8] {1, 2, 3, 4, 5, 6, 7, 8}>() s = Constant<value_float = 0.1>()"
        " a = DequantizeLinear(q, s) b = Cast<to = 1>(q) c = Mul(b, s) y = Sum(x, a, c)",
        "DequantizeLinear Cast Mul Sum",
    ),
    "an input with a default": Case(
        None, "(float[N,4] x, float k = {1}) => (float[?,?] y)", "a = Mul(k, k) y = Mul(x, a)", "Mul Mul"
    ),
    "a fixed size": Case(
        "sizes", ROWS, f"{ints(i=1)} s = Shape(x) n = Gather(s, i) f = Cast<to = 1>(n) y = Mul(x, f)", "Mul"
    ),
    "a list of one for a scalar": Case(
        None, "(float[3] x) => (int64[?] y)", f"{ints(z=0, o=1)} s = Shape(x) n = Abs(s) y = Range(z, n, o)", ""
    ),
    "equal shapes": Case(
        "sizes",
        "(float[N,M] x) => (int64[2] y)",
        "a = Sin(x) s = Shape(x) t = Shape(a) y = BitwiseOr(s, t)",
        "Shape BitwiseOr",
    ),
    "a cheaper way": Case(
        "sizes",
        "(float[N,M] x) => (int64[2] y)",
        f"{ints(i=1, k=[0], c=[3], two=2)} s = Shape(x) m = Gather(s, i) d = Mul(m, two) u = Unsqueeze(d, k)"
        " y = Concat<axis = 0>(u, c)",
        "Shape Gather Mul Concat",
    ),
    "one symbol for two sizes": Case(
        None, "(float[N] x, float[N] z) => (int64[1] y)", "s = Shape(x) t = Shape(z) y = Sub(s, t)", "Shape Shape Sub"
    ),
    "heads": Case(
        "constant-sizes",
        "(float[A,B,4] x) => (float[?,?,?,?] y)",
        f"{ints(c=[2, 2])} s = Shape<end = 2>(x) t = Concat<axis = 0>(s, c) y = Reshape(x, t)",
        "Reshape",
    ),
    "a -1 beside fixed sizes": Case(
        "constant-sizes",
        "(float[A,2,4] x) => (float[?,?,?] y)",
        f"{ints(c=[2, 2], two=[2])} s = Shape<end = 1>(x) d = Mul(s, two) t = Concat<axis = 0>(d, c) y = Reshape(x, t)",
        "Reshape",
    ),
    "no -1 beside a size that may be 0": Case(
        None,
        "(float[A,2,2,B] x) => (float[?,?,?] y)",
        f"{ints(c=[4])} a = Shape<end = 1>(x) b = Shape<start = 3>(x) t = Concat<axis = 0>(a, c, b)"
        " y = Reshape<allowzero = 1>(x, t)",
        "Shape Shape Concat Reshape",
    ),
    "a computed 0 copies a size": Case(
        None,
        "(float[A,B] x) => (int64[2] y)",
        f"{ints(i=[1, 0])} s = Shape(x) t = Gather(s, i) r = Reshape(x, t) y = Shape(r)",
        "Shape Gather Reshape Shape",
    ),
    "repeated heads": Case(
        "constant-sizes",
        "(float[A,1,B] x) => (float[?,?,?] y)",
        f"{ints(c=[3])} a = Shape<end = 1>(x) b = Shape<start = 2>(x) t = Concat<axis = 0>(a, c, b) y = Expand(x, t)",
        "Expand",
    ),
    "all but the last row": Case(
        "constant-sizes", ROWS, f"{ints(z=[0], o=[1])} n = Shape<end = 1>(x) e = Sub(n, o) y = Slice(x, z, e)", "Slice"
    ),
    "known condition": Case(
        "branches",
        ROWS,
        f"{ints(c=[4])} s = Shape<start = 1>(x) k = Equal(s, c) b = If(k) <"
        "then_branch = t () => (float[?,?] r) <float w = {3}> { a = Mul(x, w) r = Sin(a) },"
        "else_branch = e () => (float[?,?] r) { r = Cos(x) }> a = Neg(b) w = Abs(a) y = Add(w, b)",
        "Mul Sin Neg Abs Add",
    ),
    "inside a branch": Case(
        "duplicates",
        ROWS,
        f"{ints(c=[1])} a = Sin(x) s = Shape<end = 1>(x) k = Equal(s, c) y = If(k) <"
        "then_branch = t () => (float[?,?] r) { b = Sin(x) r = Add(a, b) },"
        "else_branch = e () => (float[?,?] r) { b = Identity(a) r = Identity(b) }>",
        "Sin Shape Equal If Add Identity",
    ),
    "a name that a body hides": Case(
        "no-ops",
        ROWS,
        f"{ints(n=2)} a = Sin(x) b = Identity(a) y = Loop(n, , x) <body = g (int64 i, bool c, float[?,?] a)"
        " => (bool d, float[?,?] r) { d = Identity(c) r = Sub(a, b) }>",
        "Sin Loop Identity Sub",
    ),
    "a size that grows in a loop": Case(
        None,
        "(float[2] x) => (int64[?,1] y)",
        f"{ints(n=3)} z, y = Loop(n, , x) <body = g (int64 i, bool c, float[?] a) => (bool d, float[?] r, int64[1] s)"
        " { d = Identity(c) s = Shape(a) r = Concat<axis = 0>(a, a) }>",
        "Loop Identity Shape Concat",
    ),
    "inside a function": Case(
        "layout",
        IMAGE,
        "a = local.F(x) b = Transpose(a) y = local.F(b)",
        "F Transpose F Relu",
        functions=f"{LOCAL} F (p) => (q) {{ a = {IN}(p) b = Cast<to = 1>(a) c = Relu(b) q = {OUT}(c) }}",
    ),
    "calls that differ": Case(
        None,
        "(float[2] x, int64[3] z) => (float[?] y)",
        "a = local.F(x) b = local.F(z) y = Concat<axis = 0>(a, b)",
        "F F Concat Cast Shape Cast Mul",
        functions=f"{LOCAL} F (p) => (q) {{ a = Cast<to = 1>(p) s = Shape(a) n = Cast<to = 1>(s) q = Mul(a, n) }}",
    ),
    "expanded operand": Case(
        "broadcasts",
        "(float[N,4] x, float[4] z) => (float[?,?] y)",
        "s = Shape(x) e = Expand(z, s) y = Sub(x, e)",
        "Sub",
    ),
    "filled operand": Case("broadcasts", ROWS, "s = Shape(x) e = ConstantOfShape(s) y = Max(x, e)", "Max"),
    "an Expand that is needed": Case(
        None,
        "(float[N,4] x, float[4] z) => (float[?,?] y)",
        "s = Shape(x) e = Expand(z, s) y = Sub(z, e)",
        "Shape Expand Sub",
    ),
    "unsqueezes": Case(
        "reshapes",
        "(float[A,B] x) => (float[?,?,?,?] y)",
        "a = Unsqueeze<axes = [0]>(x) y = Unsqueeze<axes = [2]>(a)",
        "Unsqueeze",
        opset=11,
    ),
    "there and back": Case(
        "reshapes", CUBE, "s = Shape(x) a = Flatten<axis = 2>(x) b = Reshape<allowzero = 1>(a, s) y = Sin(b)", "Sin"
    ),
    "a 0 that copies from the middle": Case(
        "reshapes",
        "(float[2,3,4] x) => (float[?,?,?] y)",
        f"{ints(t=[0, 2, 2])} a = Flatten<axis = 2>(x) y = Reshape(a, t)",
        "Reshape",
    ),
    "keepdims": Case(
        "reshapes", ROWS, f"{ints(k=[1])} a = ReduceMax<keepdims = 0>(x, k) y = Unsqueeze(a, k)", "ReduceMax"
    ),
    "transposes": Case("transposes", IMAGE, f"a = {IN}(x) y = {IN}(a)", "Transpose"),
    "slices": Case(
        "slices",
        ROWS,
        f"{ints(s=[1], e=[-1], k=[1])} a = Slice(x, s, e) b = Slice(a, s, e) y = Slice(b, s, e, k)",
        "Slice",
    ),
    "old slices": Case(
        "slices",
        ROWS,
        "a = Slice<starts = [1], ends = [9]>(x) y = Slice<starts = [1], ends = [2]>(a)",
        "Slice",
        opset=9,
    ),
    "slices from both ends": Case(
        None, ROWS, f"{ints(s=[-2], e=[END], z=[0], o=[1])} a = Slice(x, s, e) y = Slice(a, z, o)", "Slice Slice"
    ),
    "halves": Case(
        "slices",
        ROWS,
        f"{ints(z=[0], h=[2], e=[END], k=[-1])} b = Slice(x, h, e, k) n = Neg(b) a = Slice(x, z, h, k)"
        " y = Concat<axis = 1>(n, a)",
        "Split Neg Concat",
    ),
    "a wider type": Case("casts", ROWS, "a = Sin(x) b = Cast<to = 11>(a) y = Cast<to = 1>(b)", "Sin"),
    "a narrower type": Case(None, ROWS, "a = Cast<to = 6>(x) y = Cast<to = 1>(a)", "Cast Cast"),
    "integers through a float": Case(
        None, "(int64[N] x) => (int64[?] y)", "a = Cast<to = 1>(x) y = Cast<to = 7>(a)", "Cast Cast"
    ),
    "cast like": Case("casts", "(int64[N] x, float[N] z) => (float[?] y)", "a = Sin(z) y = CastLike(x, a)", "Cast"),
    "concats": Case(
        "concats",
        "(float[N,4] x, float[0,4] z) => (float[?,?] y)",
        "a = Sin(x) b = Concat<axis = 0>(x, z, a) y = Concat<axis = -2>(b, x)",
        "Sin Concat",
    ),
    "split and joined": Case(
        "concats", ROWS, "a, b = Split<axis = 1, num_outputs = 2>(x) c = Concat<axis = -1>(a, b) y = Sin(c)", "Sin"
    ),
    "through a bias": between_transposes(
        "w = Constant<value = float[3] {1, 2, 3}>() c = Add(a, w) b = Relu(c)", "Add Relu"
    ),
    "through Pad": between_transposes(f"{ints(p=[0, 1, 2, 0, 0, 0, 1, 3])} b = Pad(a, p)", "Pad"),
    "through old Pad": between_transposes("b = Pad<pads = [0, 1, 2, 0, 0, 0, 1, 3]>(a)", "Pad", opset=10),
    "through Concat": between_transposes("c = Neg(a) b = Concat<axis = -1>(a, c)", "Neg Concat"),
    "through Slice": between_transposes(f"{ints(s=[1], e=[3], k=[1])} b = Slice(a, s, e, k)", "Slice"),
    "through Split": between_transposes("c, d = Split<axis = 1, num_outputs = 2>(a) b = Mul(c, d)", "Split Mul"),
    "through ReduceMax": between_transposes(f"{ints(k=[3, 1])} b = ReduceMax(a, k)", "ReduceMax"),
    "through a sum": between_transposes("b = ReduceSum<axes = [1, 2]>(a)", "ReduceSum", "layout-sums", opset=11),
    "a sum whose terms would swap": Case(
        None,
        "(float[N,3,4,2] x) => (float[?,?] y)",
        f"{ints(k=[1, 3])} a = {IN}(x) y = ReduceSum<keepdims = 0>(a, k)",
        "Transpose ReduceSum",
    ),
    "into dropped axes": Case(
        "layout",
        "(float[N,3,4,2] x) => (float[?,?] y)",
        f"{ints(k=[1, 2])} a = {IN}(x) y = ReduceMax<keepdims = 0>(a, k)",
        "ReduceMax",
    ),
    "a matrix and its transpose": Case(
        None,
        "(float[3,3] x) => (float[?,?] y, float[?,?] z)",
        "t = Transpose(x) y = Sub(x, t) z = Transpose(y)",
        "Transpose Sub Transpose",
    ),
    "a Transpose inside a region": Case(
        None,
        "(float[3,3] x) => (float[?,?] y)",
        "u = Transpose(x) a = Neg(u) t = Transpose(a) y = Sub(a, t)",
        "Transpose Neg Transpose Sub",
    ),
    "two for one": Case(
        "layout", IMAGE, f"n = LRN<size = 1>(x) a = {IN}(x) b = {IN}(n) y = Max(a, b)", "LRN Max Transpose"
    ),
}
