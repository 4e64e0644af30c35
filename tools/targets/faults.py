"""A model for each known fault of onnxruntime. Its name is part of what `check` says of it, and then a variant."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from cases import Case
from onnx import helper


def parse(opset: int, signature: str, body: str, constants: str = "", ml: int = 1) -> onnx.ModelProto:
    imports = f'"": {opset}' + (f', "ai.onnx.ml": {ml}' if "ai.onnx.ml" in body else "")
    return onnx.parser.parse_model(f"<ir_version: 9, opset_import: [{imports}]> g {signature} <{constants}> {{{body}}}")


def random_feeds(model: onnx.ModelProto) -> dict[str, Any]:
    """A symbolic size is 8."""
    random = np.random.default_rng(0)
    feeds = {}
    for value in model.graph.input:
        dtype = helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        shape = [8 if dim.dim_param else dim.dim_value for dim in value.type.tensor_type.shape.dim]
        numbers = random.normal(size=shape) if dtype.kind == "f" else random.integers(-9, 9, shape)
        feeds[value.name] = (
            numbers > -3
            if dtype.kind == "b"
            else numbers.astype(dtype)
            if dtype.kind != "O"
            else numbers.astype(str).astype(object)
        )
    return feeds


def case(
    name: str,
    opset: int,
    signature: str,
    body: str,
    constants: str = "",
    *,
    meaning: str = "",
    right: Any = None,
    ml: int = 1,
    **feeds: Any,
) -> Case:
    """`meaning` is another body for the reference evaluator, where that has a fault too. `right` is the result."""
    model = parse(opset, signature, body, constants, ml)
    twin = parse(opset, signature, meaning, constants, ml) if meaning else None
    return Case(name, model, random_feeds(model) | feeds, None if right is None else [np.asarray(right)], twin)


def windows() -> Iterator[Case]:
    image = "(float[1,1,H,W] x, float[1,1,3,3] w) => (float[1,1,?,?] y)"
    for stride, pads in ((1, "2,2,2,2"), (2, "1,1,2,2")):
        dilated = f"dilations = [2,2], strides = [{stride},{stride}]"
        yield case(
            f"fails on SAME padding with dilations/{stride}",
            19,
            image,
            f'y = Conv <auto_pad = "SAME_UPPER", {dilated}> (x, w)',
            meaning=f"y = Conv <pads = [{pads}], {dilated}> (x, w)",
        )
    for op in ("AveragePool", "MaxPool"):
        pool = f"{op} <kernel_shape = [2], dilations = [2]"
        yield case(
            f"as if there were no dilations/{op}",
            19,
            "(float[1,1,8] x) => (float[1,1,8] y)",
            f'y = {pool}, auto_pad = "SAME_UPPER"> (x)',
            meaning=f"y = {pool}, pads = [1,1]> (x)",
        )
    signature = "(float[1,1,8] x, float[1,1,1] w) => (float[1,1,2] y)"
    for op, inputs in (("Conv", "x, w"), ("MaxPool", "x")):
        strided = f"{op} <kernel_shape = [1], strides = [4]"
        yield case(
            f"misplaces the windows/{op}",
            19,
            signature,
            f'y = {strided}, auto_pad = "SAME_UPPER"> ({inputs})',
            meaning=f"y = {strided}> ({inputs})",
        )
    signature = "(uint8[1,1,2] x, uint8[2,1,1] w) => (int32[1,2,2] y)"
    ones: dict[str, Any] = {"x": np.ones((1, 1, 2), "uint8"), "w": np.full((2, 1, 1), 3, "uint8")}
    yield case(
        "a zero point for each filter",
        19,
        signature,
        "y = ConvInteger (x, w, , z)",
        "uint8[2] z = {1, 2}",
        right=[[[2, 2], [1, 1]]],
        **ones,
    )


def recurrent() -> Iterator[Case]:
    for op, gates in (("GRU", 3), ("LSTM", 4), ("RNN", 1)):
        weights = f"float[1,{2 * gates},3] w, float[1,{2 * gates},2] r"
        signature = f"(float[5,2,3] x, {weights}) => (float[5,1,2,2] y)"
        plain = f"{op} <hidden_size = 2> (x, w, r)"
        turned = (
            f"t = Transpose <perm = [1,0,2]> (x) u = {plain.replace('(x', '(t')} y = Transpose <perm = [2,0,1,3]> (u)"
        )
        yield case(
            f"refuses layout 1/{op}",
            19,
            signature.replace("5,1,2,2", "5,2,1,2"),
            f"y = {op} <hidden_size = 2, layout = 1> (x, w, r)",
            meaning=turned,
        )
        yield case(
            f"needs the attribute 'hidden_size'/{op}", 19, signature, f"y = {op} (x, w, r)", meaning=f"y = {plain}"
        )
        if op != "RNN":
            yield case(f"fails on double/{op}", 19, signature.replace("float", "double"), f"y = {plain}")
            yield case(f"refuses a 'clip'/{op}", 19, signature, f"y = {op} <hidden_size = 2, clip = 0.0> (x, w, r)")
            yield case(
                f"crashes on an empty batch/{op}",
                19,
                signature.replace("5,2,3", "5,0,3").replace("5,1,2,2", "5,1,0,2"),
                f"y = {plain}",
                right=np.zeros((5, 1, 0, 2)),
            )


def attention() -> Iterator[Case]:
    def attend(
        name: str, mask: str, attributes: str = "", element: str = "float", scores: bool = False, opset: int = 23
    ) -> Case:
        inputs = ", ".join(
            [f"{element}[1,2,3,4] q, {element}[1,2,5,4] k, {element}[1,2,5,4] v", *([f"{mask} m"] if mask else [])]
        )
        outputs = f"{element}[1,2,3,4] y" + (f", {element}[1,2,3,5] s" if scores else "")
        call = f"Attention {f'<{attributes}>' if attributes else ''} (q, k, v{', m' if mask else ''})"
        return case(name, opset, f"({inputs}) => ({outputs})", f"y{', , , s' if scores else ''} = {call}")

    yield attend("applies 'softcap' after/mask", "float[3,5]", "softcap = 2.0")
    yield attend("applies 'softcap' after/causal", "", "softcap = 2.0, is_causal = 1")
    yield attend("a mask that is not/rank 1", "float[5]")
    yield attend("a mask that is not/one row", "float[1,1,1,5]")
    yield attend("a mask that is not/short", "float[3,4]", opset=24)
    cache = "float[1,1,4,1] k = {0,0,0,0}, float[1,1,4,1] v = {1,2,6,99}, int64[1] n = {3}"
    one: dict[str, Any] = {"q": np.ones((1, 1, 1, 1), "float32")}
    for name, length in (("where there is one query", "1"), ("as there may be here", "T")):
        signature = f"(float[1,1,{length},1] q) => (float[1,1,{length},1] y)"
        yield case(name, 23, signature, "y = Attention <is_causal = 1> (q, k, v)", cache, right=[[[[1]]]], **one)
    signature, body = "(float[1,1,2,1] q) => (float[1,1,2,1] y)", "y = Attention <is_causal = 1> (q, k, v, , , , n)"
    yield case("does not end the causal mask", 24, signature, body, cache, right=[[[[1.5], [3]]]])
    body = "y = Attention <left_window_size = 1, right_window_size = 0> (q, k, v)"
    yield case(
        "has no window",
        25,
        "(float[1,1,4,1] q) => (float[1,1,4,1] y)",
        body,
        cache,
        right=[[[[1], [1.5], [4], [52.5]]]],
    )
    yield attend("an added mask beside", "double[1,2,3,5]", "is_causal = 1", element="double", opset=24)
    yield attend("a 'scale' that is not positive", "", "scale = 0.0")
    yield attend("masked scores/causal", "", "is_causal = 1, qk_matmul_output_mode = 2", scores=True)
    yield attend("masked scores in float16", "float16[3,5]", element="float16", scores=True)


def layers() -> Iterator[Case]:
    signature = "(float[1,2,4,4] x) => (float[1,2,8,8] y)"
    twice = "float[2] s = {2, 2}, float[4] all = {1, 1, 2, 2}"
    yield case(
        "negative 'axes'",
        19,
        signature,
        "y = Resize <axes = [-2, -1]> (x, , s)",
        twice,
        meaning="y = Resize (x, , all)",
    )
    yield case(
        "refuses 'exclude_outside'",
        19,
        signature,
        'y = Resize <mode = "linear", exclude_outside = 1> (x, , all)',
        twice,
    )
    yield case(
        "cubic interpolation of integers",
        19,
        signature.replace("float", "int32"),
        'y = Resize <mode = "cubic"> (x, , all)',
        twice,
    )
    signature = "(float[1,1,4,4,4] x, float[1,2,2,2,3] grid) => (float[1,1,2,2,2] y)"
    yield case("cubic mode only on two", 20, signature, 'y = GridSample <mode = "cubic"> (x, grid)')
    for attributes in ("size = 2", "size = 3, alpha = 0.0", "size = 3, beta = 0.0"):
        yield case(
            f"needs an odd 'size'/{attributes}",
            19,
            "(float[4,4,2,2] x) => (float[4,4,2,2] y)",
            f"y = LRN <{attributes}> (x)",
        )
    yield case(
        "inverse one-sided", 20, "(float[1,5,2] x) => (float[1,8,1] y)", "y = DFT <inverse = 1, onesided = 1> (x)"
    )
    statistics = ", ".join(f"float[2] {name}" for name in "sbmv")
    signature = f"(float[4,2] x, {statistics}) => (float[4,2] y, float[2] w)"
    training = "BatchNormalization <training_mode = 1> (x, s, b, m, v)"
    yield case("crashes in training", 19, signature, f"y, , w = {training}", meaning=f"y, u, w = {training}")


def quantization() -> Iterator[Case]:
    for element, scale in (
        ("int8", "float[2] s = {0.5, 2}"),
        ("int8", "float s = {0.5}"),
        ("int32", "float[2] s = {0.5, 2}"),
    ):
        body = "d = DequantizeLinear (x, s) t = Transpose <perm = [1,0]> (d) y = Neg (t)"
        name = "takes the data for uint8" if element == "int8" else "quantizes int32 again"
        for opset in (19, 21):
            yield case(f"{name}/{scale}/{opset}", opset, f"({element}[2,2] x) => (float[2,2] y)", body, scale)


def tensors() -> Iterator[Case]:
    large: dict[str, Any] = {
        "x": np.array([2**31 + 5, 1, -(2**31) - 5, 7] * 4),
        "z": np.array([0, 2**31 + 5, -1, 7] * 4),
    }
    for call in ("Max (x, z)", "Min (x, z)", "Clip (x, zero)", "Sign (x)"):
        yield case(
            f"may misorder int64/{call}",
            19,
            "(int64[16] x, int64[16] z) => (int64[16] y)",
            f"y = {call}",
            "int64 zero = {0}",
            **large,
        )
    for op in ("ReduceMax", "ReduceMin"):
        x = np.array([1] * 8 + [2**31 + 5] * 8)
        yield case(f"may misorder int64/{op}", 19, "(int64[16] x) => (int64[1] y)", f"y = {op} (x)", x=x)
    yield case(
        "negative axis of an empty/ReduceSum",
        19,
        "(float[0,3] x) => (float[0,1] y)",
        "y = ReduceSum (x, a)",
        "int64[1] a = {-1}",
    )
    yield case(
        "negative axis of an empty/ReduceMean",
        13,
        "(float[0,3] x) => (float[0,1] y)",
        "y = ReduceMean <axes = [-1]> (x)",
    )
    yield case("negative axis of an empty/ArgMax", 19, "(float[0,3] x) => (int64[0,1] y)", "y = ArgMax <axis = -1> (x)")
    yield case(
        "crashes on an empty batch/TopK",
        19,
        "(float[0,3] x) => (float[0,2] y, int64[0,2] i)",
        "y, i = TopK (x, k)",
        "int64[1] k = {2}",
    )
    for op, index in (("ScatterElements", "int64[2] i = {1, 1}"), ("ScatterND", "int64[2,1] i = {1, 1}")):
        for element, reduction in (("float16", "add"), ("float16", "mul"), ("float16", "max"), ("bool", "max")):
            if (op, element, reduction) == ("ScatterElements", "float16", "max"):
                continue  # Only older releases have that fault.
            signature = f"({element}[4] x, {element}[2] u) => ({element}[4] y)"
            body = f'y = {op} <reduction = "{reduction}"> (x, i, u)'
            # The reference evaluator has no ScatterND with "max" on a vector.
            meaning = f'j = Squeeze (i) y = ScatterElements <reduction = "{reduction}"> (x, j, u)'
            yield case(f"has no such reduction/{op}/{element}/{reduction}", 19, signature, body, index, meaning=meaning)
    yield case(
        "crashes on strings", 24, "(string[1,4,2] x, string[1,1,2] u) => (string[1,4,2] y)", "y = TensorScatter (x, u)"
    )
    yield case(
        "gives 1 with the chance",
        19,
        "(float[4] x) => (float[4] y)",
        "y = Bernoulli (x)",
        right=[0, 1, 1, 0],
        x=np.array([0, 1, 1, 0], "float32"),
    )
    yield case(
        "fails on NaN",
        19,
        "(float[2] x) => (float[2] y)",
        "y = ai.onnx.ml.Binarizer (x)",
        right=[0, 1],
        x=np.array([np.nan, 1], "float32"),
    )
    body = 'y = ai.onnx.ml.LabelEncoder <keys_tensor = string[1] {"b"}, values_int64s = [6], default_int64 = -1> (x)'
    yield case(
        "a tensor of one string",
        19,
        "(string[2] x) => (int64[2] y)",
        body,
        right=[6, -1],
        ml=4,
        x=np.array(["b", "c"], object),
    )


def fusions() -> Iterator[Case]:
    yield case("fuses it into a QuickGelu", 19, "(double[4] x) => (double[4] y)", "s = Sigmoid (x) y = Mul (x, s)")
    for element in ("double", "int32"):
        signature = f"({element}[4] x) => ({element}[4] y)"
        yield case(f"into the Clip/{element}", 19, signature, "r = Relu (x) y = Clip (r, k)", f"{element} k = {{-1}}")
    halves = "(float16[2,2,2,2] x) => (float16[2,2,2,2] y)"
    normalize = "MeanVarianceNormalization <axes = [0,2,3]>"
    meaning = f"f = Cast <to = 1> (x) y = {normalize} (f)"
    yield case("inlines a function for float16", 13, halves, f"y = {normalize} (x)", meaning=meaning)
    body = "s = Add (x, x) c = Cast <to = 10> (s) t = Mul (c, c) y = Identity (t)"
    yield case("a Cast of float16 to itself", 19, halves, body)


def current_cases() -> Iterator[Case]:
    """Those that the pinned release has."""
    for family in (windows, recurrent, attention, layers, quantization, tensors, fusions):
        yield from family()


def other_cases() -> Iterator[Case]:
    """Those of earlier and of later releases."""
    signature = "(float[1,1,4,4] x) => (float[1,1,4,4] y)"
    pool = 'y = AveragePool <auto_pad = "SAME_UPPER", count_include_pad = 1, kernel_shape = [2,2]> (x)'
    for opset in (17, 19):
        yield case(f"does not count all/{opset}", opset, signature, pool)
    signature, pool = "(float[1,1,7] x) => (float[1,1,2] y)", "y = MaxPool <kernel_shape = [2], strides = [4]{}> (x)"
    yield case(
        "fails on SAME padding where", 19, signature, pool.format(', auto_pad = "SAME_UPPER"'), meaning=pool.format("")
    )
    signature = "(float[2,3,4] x, float[1] s) => (float[2,3,4] y)"
    yield case("a scale or a bias that is broadcast", 17, signature, "y = LayerNormalization (x, s)")
    signature = "(double[1,4,2,4] q, double[1,2,2,4] k) => (double[1,4,2,4] y)"
    yield case("the wrong key heads", 23, signature, "y = Attention (q, k, k)")
    body = "y = Attention <q_num_heads = 2, kv_num_heads = 2> (q, q, q)"
    yield case("packed heads of double", 23, "(double[1,2,8] q) => (double[1,2,8] y)", body)
    signature = "(float[1,2,3,8] x, float[1,3,2] c) => (float[1,2,3,8] y)"
    yield case("needs 'num_heads'", 23, signature, "y = RotaryEmbedding <rotary_embedding_dim = 4> (x, c, c)")
    body = "d = DequantizeLinear (x, s, z) r = Transpose <perm = [1,0]> (d) y = Neg (r)"
    yield case("refuses the zero point", 21, "(int8[2,2] x) => (float[2,2] y)", body, "float s = {0.5}, int8 z = {0}")
    yield case("as doubles", 19, "(int64[2] x) => (int64[1] y)", "y = ReduceSum (x)", x=np.array([2**61, 1]))
    signature = "(float16[4] x, float16[2] u) => (float16[4] y)"
    body = 'y = ScatterElements <reduction = "max"> (x, i, u)'
    yield case("has no such reduction/older", 19, signature, body, "int64[2] i = {1, 1}")
    yield case("inlines a function for float16/Softmax", 19, "(float16[4] x) => (float16[4] y)", "y = Softmax (x)")
    signature = "(double[3,3] x) => (double[3,3] y)"
    yield case("into the MatMul", 19, signature, "t = Transpose (x) y = MatMul (t, x)")
    signature = "(float[1,1,7] x, float[1,1,1] w) => (float[1,1,2] y)"
    body = 'y = Conv <strides = [4], auto_pad = "SAME_UPPER"> (x, w)'
    yield case("misplaces the windows/older", 19, signature, body, meaning="y = Conv <strides = [4]> (x, w)")
