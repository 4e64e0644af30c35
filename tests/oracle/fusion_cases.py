"""Formulas as exporters spell them, and near misses that must stay. A case is as in simplify_cases.py.

An input whose name starts with `w` becomes a weight of random numbers, and one with `p` a weight of positive ones.
"""

from simplify_cases import Case, ints


def floats(**numbers):
    return " ".join(f"{name} = Constant<value = float {{{value}}}>()" for name, value in numbers.items())


def on_image(rewrite, weights, nodes, left, opset=18):
    return Case(rewrite, f"(float[N,4,5,6] x, {weights}) => (float[?,?,?,?] y)", nodes, left, opset)


def on_rows(rewrite, nodes, left, opset, weights=""):
    return Case(rewrite, f"(float[N,3,8] x{weights}) => (float[?,?,?] y)", nodes, left, opset)


def norm_weights(channels):
    return ", ".join(f"float[{channels}] {name}" for name in ("ws", "wb", "wm", "pv"))


def heads(rewrite, nodes, left, inputs="", key_heads=4):
    cache = f"float[B,{key_heads},3,8]"
    return Case(rewrite, f"(float[B,4,S,8] q, {cache} k, {cache} v{inputs}) => (float[?,?,?,?] y)", nodes, left, 23)


NORM = "y = BatchNormalization(c, ws, wb, wm, pv)"
MEAN = f"{ints(last=[-1])} {floats(two=2, one=1, eps=1e-5)}"
VARIANCE = "sq = Pow(d, two) var = ReduceMean(sq, last) pad = Add(var, eps) dev = Sqrt(pad)"
CENTERED = f"{MEAN} m = ReduceMean(x, last) d = Sub(x, m) {VARIANCE}"
UNCENTERED = f"{MEAN} d = Neg(x) {VARIANCE}"
AFFINE = ", float[8] ws, float[8] wb"
ERF = f"{floats(root=1.4142135, one=1, half=0.5)} a = Div(x, root) e = Erf(a) g = Add(e, one)"
TANH = floats(three=3, k=0.044715, slope=0.7978845608, one=1, half=0.5)
GATE = "t = Tanh(a) g = Add(one, t) h = Mul(half, x) y = Mul(h, g)"
KEYS = "t = Transpose<perm = [0,1,3,2]>(k)"
REPEATED = " ".join(
    f"{x}1 = Unsqueeze({x}, axis) {x}2 = Expand({x}1, twice) {x}3 = Reshape({x}2, merged)" for x in "kv"
)

CASES = {
    "Conv and norm": on_image(
        "batch-norm", f"float[6,2,3,3] w, {norm_weights(6)}", f"c = Conv<group = 2>(x, w) {NORM}", "Conv"
    ),
    "grouped ConvTranspose and norm": on_image(
        "batch-norm",
        f"float[4,3,2,2] w, float[6] w0, {norm_weights(6)}",
        f"c = ConvTranspose<group = 2>(x, w, w0) {NORM}",
        "ConvTranspose",
    ),
    "a weight too large to be scaled at once": on_image(
        "batch-norm", f"float[600,4,3,3] w, {norm_weights(600)}", f"c = Conv(x, w) {NORM}", "Conv", opset=9
    ),
    "Gemm and norm": Case(
        "batch-norm",
        f"(float[N,4] x, float[4,6] w, float[1,6] w0, {norm_weights(6)}) => (float[?,?] y)",
        f"c = Gemm<alpha = 2.0, beta = 0.5>(x, w, w0) {NORM}",
        "Gemm",
    ),
    "a Conv with another reader": on_image(
        None,
        f"float[6,4,1,1] w, {norm_weights(6)}",
        "c = Conv(x, w) n = BatchNormalization(c, ws, wb, wm, pv) y = Sub(n, c)",
        "Conv BatchNormalization Sub",
    ),
    "a tied weight": on_image(
        None,
        "float[4,4,5,5] w, float[4,1,1] ws",
        "a = Conv<pads = [2,2,2,2]>(x, w) c = Conv(a, w) y = Mul(c, ws)",
        "Conv Conv Mul",
    ),
    "scale and shift": on_image(
        "scale",
        "float[6,4,1,1] w, float[6,1,1] ps, float[1,6,1,1] wb",
        "c = Conv(x, w) s = Div(c, ps) y = Sub(s, wb)",
        "Conv",
    ),
    "a scale along the width": on_image(
        None, "float[6,4,1,1] w, float[6] ws", "c = Conv(x, w) y = Mul(c, ws)", "Conv Mul"
    ),
    "a layer that is subtracted": on_image(
        None, "float[6,4,1,1] w, float[6,1,1] wb", "c = Conv(x, w) y = Sub(wb, c)", "Conv Sub"
    ),
    "a transposed Gemm and a bias": Case(
        "bias",
        "(float[N,4] x, float[6,4] w, float[6] wb) => (float[?,?] y)",
        "c = Gemm<transB = 1>(x, w) y = Add(wb, c)",
        "Gemm",
    ),
    "zeros around an image": on_image(
        "pad",
        "float[6,4,3,3] w",
        f"{ints(n=[0, 0, 1, 2, 0, 0, 0, 1])} a = Pad(x, n) y = Conv<pads = [1,0,0,1]>(a, w)",
        "Conv",
    ),
    "a mirrored border": on_image(
        None,
        "float[6,4,3,3] w",
        f'{ints(n=[0, 0, 1, 1] * 2)} a = Pad<mode = "reflect">(x, n) y = Conv(a, w)',
        "Pad Conv",
    ),
    "a linear layer": Case(
        "gemm", "(float[N,4] x, float[4,6] w, float[6] wb) => (float[?,?] y)", "c = MatMul(x, w) y = Add(c, wb)", "Gemm"
    ),
    "a layer norm": on_rows(
        "layer-norm", f"{CENTERED} n = Div(d, dev) s = Mul(n, ws) y = Add(s, wb)", "LayerNormalization", 18, AFFINE
    ),
    "a layer norm without weights": on_rows("layer-norm", f"{CENTERED} y = Div(d, dev)", "LayerNormalization", 18),
    "an RMS norm with Reciprocal": on_rows(
        "rms-norm", f"{UNCENTERED} r = Reciprocal(dev) n = Mul(d, r) y = Mul(ws, n)", "Neg RMSNormalization", 23, AFFINE
    ),
    "an RMS norm with Div": on_rows(
        "rms-norm", f"{UNCENTERED} r = Div(one, dev) y = Mul(d, r)", "Neg RMSNormalization", 23
    ),
    "a norm of another value": on_rows(None, f"{UNCENTERED} y = Div(x, dev)", "Neg Pow ReduceMean Add Sqrt Div", 23),
    "a group norm": on_image(
        "group-norm",
        "float[2] ws, float[2] wb, float[4,1,1] wg, float[4,1,1] wo",
        f"{ints(n=[0, 2, -1])} a = Reshape(x, n) b = InstanceNormalization(a, ws, wb) s = Shape(x) c = Reshape(b, s)"
        " d = Mul(c, wg) y = Add(d, wo)",
        "GroupNormalization",
        21,
    ),
    "Gelu, halved last": on_rows("gelu", f"{ERF} h = Mul(x, g) y = Mul(h, half)", "Gelu", 20),
    "Gelu, with its gate halved": on_rows("gelu", f"{ERF} h = Mul(half, g) y = Mul(x, h)", "Gelu", 20),
    "twice Gelu": on_rows(None, f"{ERF} y = Mul(x, g)", "Div Erf Add Mul", 20),
    "Gelu with Tanh": on_rows(
        "gelu", f"{TANH} c = Pow(x, three) b = Mul(k, c) s = Add(x, b) a = Mul(slope, s) {GATE}", "Gelu", 20
    ),
    "Gelu with Tanh, factored": on_rows(
        "gelu",
        f"{TANH} c = Mul(k, x) b = Mul(c, x) s = Add(one, b) f = Mul(x, slope) a = Mul(f, s) {GATE}",
        "Gelu",
        20,
    ),
    "HardSwish with Clip": on_rows(
        "hard-swish",
        f"{floats(zero=0, three=3, six=6)} a = Add(x, three) c = Clip(a, zero, six) m = Mul(x, c) y = Div(m, six)",
        "HardSwish",
        14,
    ),
    "HardSwish with HardSigmoid": on_rows(
        "hard-swish", "g = HardSigmoid<alpha = 0.16666667>(x) y = Mul(x, g)", "HardSwish", 14
    ),
    "the default HardSigmoid": on_rows(None, "g = HardSigmoid(x) y = Mul(x, g)", "HardSigmoid Mul", 14),
    "Swish": on_rows("swish", f"{floats(k=1.702)} a = Mul(x, k) g = Sigmoid(a) y = Mul(g, x)", "Swish", 24),
    "attention": heads(
        "attention",
        f"{KEYS} {floats(n=2.83)} s = MatMul(q, t) d = Div(s, n) a = Softmax(d) y = MatMul(a, v)",
        "Attention",
    ),
    "attention over the queries": heads(
        None, f"{KEYS} s = MatMul(q, t) a = Softmax<axis = 2>(s) y = MatMul(a, v)", "Transpose MatMul Softmax MatMul"
    ),
    "attention with rows that are all masked": heads(
        "attention",
        f"{KEYS} {floats(n=0.6, zero=0, one=1)} low = Log(zero) sees = Greater(m, zero) mask = Where(sees, zero, low)"
        " qs = Mul(q, n) ts = Mul(t, n) s = MatMul(qs, ts) d = Add(s, mask) a = Softmax(d) blind = IsNaN(a)"
        " b = Where(blind, zero, a) y = MatMul(b, v)",
        "Greater Log Where Shape Gather Concat Expand Attention IsNaN Where",
        ", float[B,1,1,3] m",
    ),
    "attention with grouped heads": heads(
        "attention",
        f"{ints(axis=[2], twice=[1, 1, 2, 1, 1], merged=[0, 4, 3, 8])} {REPEATED} t = Transpose<perm = [0,1,3,2]>(k3)"
        " s = MatMul(q, t) a = Softmax(s) y = MatMul(a, v3)",
        "Attention",
        key_heads=2,
    ),
    "functions of weights": on_rows(
        "constants",
        "a = Exp(ws) b = Tanh(wb) c = LayerNormalization(wm, a, b) d = MatMul(c, wp) y = Add(x, d)",
        "Add",
        18,
        f"{AFFINE}, float[3,8] wm, float[8,8] wp",
    ),
    "a logarithm that is cut to a whole number": on_rows(
        None, f"{floats(n=16)} l = Log(n) d = Div(x, l) y = Floor(d)", "Log Div Floor", 18
    ),
}
