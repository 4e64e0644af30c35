"""Random nodes of onnxruntime's own operators. `GENERATORS` lists the functions that draw them."""

import numpy as np
import onnx
from differential import Case, Fed, ints, maybe, sizes
from onnx import helper

GENERATORS = []
SCALE = np.array(0.5, np.float32)
ZERO = np.array(0, np.uint8)


def generator(function):
    GENERATORS.append(function)
    return function


def ms(op, inputs, attributes=None, outputs=1, **more):
    return Case(op, 1, inputs, attributes or {}, outputs, "com.microsoft", **more)


def fed(shape, dtype, value=1):
    return Fed(np.full(shape, value, dtype))


def u8(*shape):
    return fed(shape, np.uint8)


def i32(*shape, value=1):
    return fed(shape, np.int32, value)


def any_shape(rng, least=0, most=4):
    return tuple(sizes(rng, rng.randint(least, most)))


def narrowed(rng, shape):
    """A shape that broadcasts to this one."""
    return tuple(rng.choice([1, size]) for size in shape[rng.randint(0, len(shape)) :])


def flags(rng, *names):
    return {name: rng.randint(0, 1) for name in names}


def ceiling(whole, part):
    return -(-whole // part)


# Attention


@generator
def self_attention(rng):
    batch, length, width, heads, size = sizes(rng, 5)
    past = maybe(rng, (2, batch, heads, rng.randint(1, 3), size))
    total = length + (past[3] if past else 0)
    masks = [(batch,), (2 * batch,), (batch, total), (batch, 1), (batch, length, total)]
    mask = maybe(rng, i32(*rng.choice(masks), value=0))
    attributes = {"num_heads": heads} | flags(rng, "unidirectional")
    outputs = 2 if past else rng.randint(1, 2)
    widths = [heads * size] * 3
    if rng.random() < 0.4:
        scale = rng.choice([(), (sum(widths),)])
        inputs = [u8(batch, length, width), u8(width, sum(widths)), (sum(widths),), (), scale, mask, ZERO, None, past]
        return ms("QAttention", inputs, attributes, outputs)
    if outputs == 1 and rng.random() < 0.5:
        widths[2] = heads * rng.randint(1, 4)
        attributes["qkv_hidden_sizes"] = widths
    bias = None if past else maybe(rng, (rng.choice([1, batch]), rng.choice([1, heads]), length, total))
    inputs = [(batch, length, width), (width, sum(widths)), (sum(widths),), mask, past, bias]
    return ms("Attention", inputs, attributes, outputs)


@generator
def multi_head_attention(rng):
    batch, length, keys, heads, size, cached = sizes(rng, 6)
    form = rng.choice(["plain", "split", "cached"])
    value_size = rng.choice([size, size + 1]) if form == "plain" else size
    past = (batch, heads, cached, size) if form == "cached" else None
    total = keys + (cached if past else 0)
    key, value = ((batch, heads, keys, n) if form == "split" else (batch, keys, heads * n) for n in (size, value_size))
    bias = maybe(rng, (heads * (2 * size + value_size),))
    mask = maybe(rng, i32(*rng.choice([(batch,), (batch, total), (batch, length, total)])))
    scores = maybe(rng, (rng.choice([1, batch]), rng.choice([1, heads]), length, total))
    inputs = [(batch, length, heads * size), key, value, bias, mask, scores, past, past]
    outputs = 1 if form == "split" else rng.choice([3, 4] if past else [1, 3, 4])
    return ms("MultiHeadAttention", inputs, {"num_heads": heads}, outputs, floats_declared=True)


@generator
def one_token_attention(rng):
    batch, heads, used = sizes(rng, 3)
    token, attributes = (batch, 1, heads * 32), {"num_heads": heads}
    if rng.random() < 0.3:
        keys = (batch, heads, used, 32)
        return ms("DecoderMaskedMultiHeadAttention", [token, keys, keys], attributes)
    buffer = (batch, heads, used + 3, 32)
    inputs = [token, token, token, None, None, buffer, buffer, np.array([used], np.int32)]
    attributes |= {"past_present_share_buffer": 1} | flags(rng, "output_qk")
    return ms("DecoderMaskedMultiHeadAttention", inputs, attributes, 3 + attributes["output_qk"], floats_declared=True)


@generator
def group_query_attention(rng):
    batch, length, key_heads, group = sizes(rng, 4, 1, 3)
    heads, size, rotary = key_heads * group, rng.choice([16, 32]), rng.randint(0, 1)
    cached = rng.randint(0, 3) if batch == 1 or length == 1 else 0
    total = cached + length
    past = (batch, key_heads, rng.choice([cached, total + 2]), size) if cached or rng.random() < 0.5 else None
    key = maybe(rng, (batch, length, key_heads * size))
    query = (batch, length, (heads if key else heads + 2 * key_heads) * size)
    angles = (16, rng.choice([8, size // 2])) if rotary else None
    inputs = [query, key, key, past, past, i32(batch, value=total - 1), np.array(total, np.int32), angles, angles]
    inputs += [None, maybe(rng, (rng.choice([1, batch]), heads, length, total)), maybe(rng, (heads,))]
    attributes = {"num_heads": heads, "kv_num_heads": key_heads, "do_rotary": rotary} | flags(rng, "qk_output")
    return ms("GroupQueryAttention", inputs, attributes, 3 + attributes["qk_output"])


@generator
def linear_attention(rng):
    batch, length, key_heads, key_size, value_size = sizes(rng, 5, 1, 3)
    heads = key_heads * rng.randint(1, 2)
    query_heads = rng.choice([key_heads, heads, 2 * heads])
    rule = rng.choice(["linear", "gated", "delta", "gated_delta"])
    inputs = [(batch, length, n) for n in (query_heads * key_size, key_heads * key_size, heads * value_size)]
    inputs.append(maybe(rng, (batch, heads, key_size, value_size)))
    inputs.append((batch, length, rng.choice([heads, heads * key_size])) if "gated" in rule else None)
    inputs.append((batch, length, rng.choice([1, heads])) if "delta" in rule else None)
    return ms("LinearAttention", inputs, {"q_num_heads": query_heads, "kv_num_heads": heads, "update_rule": rule}, 2)


@generator
def rotary_embedding(rng):
    batch, length, heads, pairs = sizes(rng, 4)
    turned = maybe(rng, rng.randint(1, pairs))
    data = rng.choice([(batch, length, heads * 2 * pairs), (batch, heads, length, 2 * pairs)])
    positions, angles = fed(rng.choice([(1,), (batch, length)]), np.int64, 0), (8, turned or pairs)
    attributes = {"rotary_embedding_dim": 2 * turned, "num_heads": heads} if turned else {}
    return ms("RotaryEmbedding", [data, positions, angles, angles], attributes | flags(rng, "interleaved"))


# Element by element


@generator
def activation(rng):
    op = rng.choice(["Gelu", "QuickGelu", "SampleOp", "FastGelu", "BiasGelu", "MurmurHash3"])
    shape = any_shape(rng, 1)
    if op == "MurmurHash3":
        return ms(op, [i32(*shape)], flags(rng, "positive"))
    if op == "FastGelu" and rng.random() < 0.3:
        return ms(op, [fed(narrowed(rng, shape), np.float64), fed(shape, np.float64)])
    return ms(op, [shape, {"BiasGelu": shape[-1:], "FastGelu": maybe(rng, shape[-1:])}.get(op)])


@generator
def old_activation(rng):
    both = {"alpha": 1.0, "beta": 2.0}
    choices = {"Affine": both, "ParametricSoftplus": both, "ScaledTanh": both, "Scale": {"scale": 2.0}}
    op, attributes = rng.choice(
        [*choices.items(), ("ThresholdedRelu", {}), ("MemcpyFromHost", {}), ("MemcpyToHost", {})]
    )
    return Case(op, rng.randint(7, 9), [any_shape(rng)], attributes)


@generator
def quantization(rng):
    shape, dtype = any_shape(rng, 2), rng.choice([np.uint8, np.int8, np.uint16, np.int16])
    axis = maybe(rng, rng.randrange(-len(shape), len(shape)))
    scale = rng.choice([(), (shape[1 if axis is None else axis],)])
    zero = maybe(rng, fed(scale, dtype))
    if rng.random() < 0.5:
        return ms("QuantizeLinear", [shape, scale, zero], {"axis": axis})
    return ms("DequantizeLinear", [fed(shape, dtype), scale, zero], {"axis": axis})


@generator
def quantized_arithmetic(rng):
    op = "QLinear" + rng.choice(["Add", "Mul", "Where", "Sigmoid", "LeakyRelu", "Softmax"])
    shape = any_shape(rng, 1)
    first, second = ([u8(*narrowed(rng, shape)), SCALE, ZERO] for _ in range(2))
    if op in {"QLinearAdd", "QLinearMul"}:
        return ms(op, [*first, *second, SCALE, maybe(rng, ZERO)])
    if op == "QLinearWhere":
        return ms(op, [fed(narrowed(rng, shape), bool), *first, *second, SCALE, ZERO])
    attributes = {"opset": rng.choice([11, 13]), "axis": rng.randrange(len(shape))} if op == "QLinearSoftmax" else {}
    return ms(op, [u8(*shape), SCALE, ZERO, SCALE, ZERO], attributes)


# Generation

DECODER = onnx.parser.parse_graph("""
    decoder (int32[B,S] input_ids, int32[B,S] position_ids, int32[B,T] attention_mask, float[2,B,1,P,4] past_0)
        => (float[B,S,4] logits, float[2,B,1,T,4] present_0)
        <float[4,4] table = {1, 2, 3, 4, 2, 1, 4, 3, 3, 4, 1, 2, 4, 3, 2, 1}, int64[2] axes = {0, 2}> {
      logits = Gather(table, input_ids)
      key = Unsqueeze(logits, axes)
      pair = Concat<axis = 0>(key, key)
      present_0 = Concat<axis = 3>(past_0, pair)
    }""")


@generator
def search(rng):
    op = rng.choice(["GreedySearch", "Sampling", "BeamSearch"])
    inputs = [i32(*sizes(rng, 2, 1, 2)), i32(1, value=5), i32(1)]
    attributes = {"decoder": DECODER, "eos_token_id": 0, "pad_token_id": 0}
    if op == "BeamSearch":
        return ms(op, [*inputs, i32(1, value=2), i32(1), (1,), (1,)], attributes, 3)
    return ms(op, [*inputs, (1,)], attributes)


@generator
def generation_step(rng):
    rows, columns = sizes(rng, 2, 2, 5)
    tokens = [fed((count,), np.int64) for count in (columns + 2, rows, 1)]
    return rng.choice(
        [
            ms("BifurcationDetector", [*tokens[:2], fed((1,), np.int64, 0)], outputs=2),
            ms("NGramRepeatBlock", [fed((rows, columns), np.int64), (rows, 7)], {"ngram_size": 2}),
            ms("DynamicTimeWarping", [rng.choice([(rows, columns), (1, rows, columns)])]),
        ]
    )


# Images


def windows(rng, axes):
    kernel, auto_pad = sizes(rng, axes, 1, 3), rng.choice(["NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"])
    pads = maybe(rng, [rng.randrange(size) for size in kernel * 2]) if auto_pad == "NOTSET" else None
    return {"kernel_shape": kernel, "auto_pad": auto_pad, "pads": pads, "strides": maybe(rng, sizes(rng, axes, 1, 3))}


def image(rng, channels, axes, channels_last=False):
    extent = sizes(rng, axes, 5, 9)
    return (2, *extent, channels) if channels_last else (2, channels, *extent)


@generator
def convolution(rng):
    axes, group, filters, last = rng.randint(1, 2), rng.randint(1, 2), rng.randint(1, 2), rng.randint(0, 1)
    attributes = windows(rng, axes) | {"group": group, "dilations": maybe(rng, sizes(rng, axes, 1, 2))}
    weights = (group * filters, 3, *attributes["kernel_shape"])
    if rng.random() < 0.4:
        inputs = [image(rng, 3 * group, axes), weights, maybe(rng, weights[:1])]
        return ms("FusedConv", inputs, attributes | {"activation": "Relu"})
    inputs = [u8(*image(rng, 3 * group, axes, last)), SCALE, ZERO, u8(*weights), SCALE, ZERO, SCALE, ZERO]
    return ms("QLinearConv", [*inputs, maybe(rng, i32(weights[0]))], attributes | {"channels_last": last})


@generator
def other_convolution(rng):
    batch, channels, length, kernel = sizes(rng, 4, 2, 4)
    if rng.random() < 0.5:
        inputs = [(batch, channels, length), (channels, 1, kernel), maybe(rng, (channels,))]
        return ms("CausalConvWithState", [*inputs, maybe(rng, (batch, channels, kernel - 1))], outputs=2)
    pads = ints(sizes(rng, 4, 0, 1))
    inputs = [image(rng, channels, 2), (channels, 3, kernel, 2), rng.choice([pads, Fed(pads)]), maybe(rng, (3,))]
    return ms("ConvTransposeWithDynamicPads", inputs, {"strides": maybe(rng, sizes(rng, 2, 1, 3))})


@generator
def pooling(rng):
    op = rng.choice(["QLinearAveragePool"] * 3 + ["QLinearGlobalAveragePool", "NhwcMaxPool", "MaxpoolWithMask"])
    axes, last = rng.randint(1, 3), 1 if op == "NhwcMaxPool" else rng.randint(0, 1)
    attributes = windows(rng, axes)
    if op == "MaxpoolWithMask":
        shape = image(rng, 3, axes)
        return ms(op, [shape, i32(*shape)], attributes)
    data = u8(*image(rng, 3, axes, last))
    if op == "NhwcMaxPool":
        return ms(op, [data], attributes | flags(rng, "ceil_mode"))
    attributes = {} if "Global" in op else attributes | flags(rng, "ceil_mode", "count_include_pad")
    return ms(op, [data, SCALE, ZERO, SCALE, ZERO], attributes | {"channels_last": last})


@generator
def cropping(rng):
    images, boxes = image(rng, 3, 2), rng.randint(1, 3)
    return rng.choice(
        [
            Case("Crop", 9, [images], {"border": sizes(rng, 4, 0, 2), "scale": maybe(rng, sizes(rng, 2, 1, 3))}),
            Case("ImageScaler", 9, [images], {"bias": [1.0, 2.0, 3.0], "scale": 2.0}),
            Case("MeanVarianceNormalization", 8, [images], flags(rng, "across_channels")),
            ms("CropAndResize", [images, (boxes, 4), i32(boxes), np.array(sizes(rng, 2), np.int32)]),
            ms("GridSample", [images, (2, *sizes(rng, 2), 2)]),
        ]
    )


# Normalization


@generator
def layer_normalization(rng):
    shape = any_shape(rng, 1)
    axis = rng.randrange(-len(shape), len(shape))
    if rng.random() < 0.5:
        return Case("SimplifiedLayerNormalization", rng.choice([12, 21]), [shape, shape[axis:]], {"axis": axis}, 2)
    return Case("LayerNormalization", 14, [shape, shape[axis:], maybe(rng, shape[axis:])], {"axis": axis}, 3)


@generator
def skip_normalization(rng):
    shape = any_shape(rng, 2, 3)
    skip = rng.choice([shape, shape[1:], (1, *shape[1:])]) if len(shape) == 3 else shape
    op = rng.choice(["SkipLayerNormalization", "SkipSimplifiedLayerNormalization"])
    # The CPU kernel leaves the statistics unwritten.
    return ms(op, [shape, skip, shape[-1:], maybe(rng, shape[-1:])], outputs=rng.choice([1, 4]), unwritten=(1, 2))


@generator
def embedding(rng):
    batch, length, width = sizes(rng, 3)
    tokens, segments = i32(batch, length), maybe(rng, i32(batch, length))
    if rng.random() < 0.6:
        inputs = [tokens, segments, (5, width), (6, width), segments and (2, width), (width,), (width,)]
        positions = maybe(rng, i32(rng.choice([1, batch]), length))
        return ms("EmbedLayerNormalization", [*inputs, maybe(rng, tokens), positions], outputs=rng.randint(2, 3))
    inputs = [tokens, segments, u8(5, width), u8(6, width), segments and u8(2, width), u8(width), u8(width), tokens]
    for constant in (SCALE, ZERO):
        inputs += [constant, constant, constant if segments else None, constant, constant]
    return ms("QEmbedLayerNormalization", inputs, outputs=2)


# Products


@generator
def fused_matmul(rng):
    op, batch = rng.choice(["FusedMatMul", "FusedMatMul", "TransposeMatMul"]), sizes(rng, rng.randint(0, 2))
    rows, inner, columns = sizes(rng, 3)
    attributes = flags(rng, "transA", "transB", *(["transBatchA", "transBatchB"] * (bool(batch) and "Fused" in op)))
    shapes = []
    for side, matrix in (("A", [rows, inner]), ("B", [inner, columns])):
        first, second = matrix[::-1] if attributes[f"trans{side}"] else matrix
        shapes.append((first, *batch, second) if attributes.get(f"transBatch{side}") else (*batch, first, second))
    if not batch and rng.random() < 0.4:
        shapes[rng.randint(0, 1)] = (inner,)
    return ms(op, shapes, attributes)


@generator
def gemm(rng):
    rows, inner, columns = sizes(rng, 3)
    attributes = flags(rng, "transA", "transB")
    a, b = (rows, inner)[:: 1 - 2 * attributes["transA"]], (inner, columns)[:: 1 - 2 * attributes["transB"]]
    bias, each = narrowed(rng, (rows, columns)), rng.choice([(), (columns,)])
    if rng.random() < 0.4:
        return ms("FusedGemm", [a, b, maybe(rng, bias)], attributes | {"activation": "Relu"})
    inputs = [u8(*a), SCALE, ZERO, u8(*b), each, u8(*each), maybe(rng, i32(*bias))]
    return ms("QGemm", inputs + rng.choice([[], [SCALE, ZERO]]), attributes)


@generator
def quantized_matmul(rng):
    inner, columns = sizes(rng, 2)
    a, b = (*any_shape(rng, 0, 2), inner), (inner, columns)
    each, bias = rng.choice([(), (columns,)]), maybe(rng, (columns,))
    return rng.choice(
        [
            ms("DynamicQuantizeMatMul", [a, u8(*b), each, maybe(rng, u8(*each)), bias]),
            ms("MatMulIntegerToFloat", [u8(*a), u8(*b), (), each, maybe(rng, ZERO), maybe(rng, u8(*each)), bias]),
            ms("MatMulInteger16", [fed(a, np.int16), fed(b, np.int16)]),
        ]
    )


@generator
def packed_matmul(rng):
    inner, columns, block, bits = rng.randint(8, 70), rng.randint(1, 5), rng.choice([16, 32]), rng.choice([2, 4, 8])
    a, blocks = (*any_shape(rng, 0, 2), inner), ceiling(inner, block)
    attributes = {"K": inner, "N": columns, "block_size": block}
    if rng.random() < 0.25:
        inputs = [a, u8(ceiling(inner * columns, 2)), (ceiling(inner * columns, block),)]
        return ms("MatMulBnb4", inputs, attributes | flags(rng, "quant_type"))

    def rows(length):
        return rng.choice([(columns, length), (columns * length,)])

    zero = rng.choice([None, u8(*rows(ceiling(blocks * bits, 8))), rows(blocks) if bits == 4 else None])
    inputs = [a, u8(columns, blocks, block * bits // 8), rows(blocks), zero, None, maybe(rng, (columns,))]
    return ms("MatMulNBits", inputs, attributes | {"bits": bits})


@generator
def matrices(rng):
    rows, others, width = sizes(rng, 3)
    square = np.broadcast_to(np.eye(width, dtype=np.float32), (*any_shape(rng, 0, 2), width, width))
    return rng.choice([ms("CDist", [(rows, width), (others, width)]), ms("Inverse", [Fed(square.copy())])])


@generator
def experts(rng):
    count, width, inner, rows = rng.randint(2, 3), rng.choice([16, 32]), rng.choice([8, 48]), any_shape(rng, 1, 2)
    inputs = [(*rows, width), (int(np.prod(rows)), count)]
    attributes, bias = {"activation_type": "swiglu", "swiglu_fusion": 1}, maybe(rng, (count, width))
    if rng.random() < 0.5:
        return ms("MoE", [*inputs, (count, 2 * inner, width), None, (count, width, inner), bias], attributes)
    packing = rng.randint(1, 2)
    inputs += [u8(count, 2 * inner, width // packing), (count, 2 * inner), None]
    inputs += [u8(count, width, inner // packing), (count, width), bias]
    return ms("QMoE", inputs, attributes | {"expert_weight_bits": 8 // packing})


@generator
def recurrent(rng):
    steps, batch, features, hidden, memory, depth, layer = sizes(rng, 7)
    direction = rng.choice(["forward", "reverse", "bidirectional"])
    ways = 2 if direction == "bidirectional" else 1
    attributes, state = {"direction": direction, "hidden_size": hidden}, maybe(rng, (ways, batch, hidden))
    common = [maybe(rng, (ways, 8 * hidden)), maybe(rng, i32(batch)), state, state, maybe(rng, (ways, 3 * hidden))]
    data, gates = (steps, batch, features), 4 * hidden
    if rng.random() < 0.5:
        each = rng.choice([(ways,), (ways, gates)])
        inputs = [data, u8(ways, features, gates), u8(ways, hidden, gates), *common, each, u8(*each), each, u8(*each)]
        return ms("DynamicQuantizeLSTM", inputs, attributes, 3)
    mixing = maybe(rng, (ways, memory + hidden, layer))
    inputs = [data, (ways, gates, features + (layer if mixing else memory)), (ways, gates, hidden), *common]
    inputs += [(ways, hidden, depth), (ways, memory, depth), (ways, depth), (batch, 3, memory), i32(batch), mixing]
    return ms("AttnLSTM", inputs, attributes, 3)


# Tensors


@generator
def rearranging(rng):
    shape = any_shape(rng, 2)
    rank = len(shape)
    axis, pads = rng.randrange(-rank, rank), ints(sizes(rng, 2 * rank, 0, 2))
    window = {"dim": axis, "size": rng.randint(1, shape[axis]), "step": rng.randint(1, 3)}
    limits = [np.array(limit, np.int64).reshape(rng.choice([(), (1,)])) for limit in (1, rng.randint(0, 9), 2)]
    return rng.choice(
        [
            # onnxruntime crashes on an axis that is a constant in raw form.
            ms("ExpandDims", [shape, i32(value=rng.randint(-rank - 1, rank))]),
            ms("GatherND", [shape, fed((*any_shape(rng, 0, 2), rng.randint(1, rank)), np.int64, 0)]),
            ms("Pad", [shape, rng.choice([pads, pads[None]]), maybe(rng, (1,))]),
            ms("Range", limits[: rng.randint(2, 3)]),
            ms("Trilu", [shape, maybe(rng, ints(1))]),
            ms("UnfoldTensor", [shape], window),
            Case("DynamicSlice", 9, [shape, ints([rng.randint(-3, 2)]), ints([9]), maybe(rng, ints([axis % rank]))]),
        ]
    )


@generator
def quantized_concat(rng):
    shape, inputs = list(any_shape(rng, 1)), [SCALE, ZERO]
    axis = rng.randrange(-len(shape), len(shape))
    for size in sizes(rng, rng.randint(1, 3)):
        shape[axis] = size
        inputs += [u8(*shape), SCALE, ZERO]
    return ms("QLinearConcat", inputs, {"axis": axis})


@generator
def quantized_gather(rng):
    rows, blocks, indices = rng.randint(2, 4), rng.randint(1, 3), fed(any_shape(rng, 0, 2), np.int64)
    if rng.random() < 0.5:
        bits = rng.choice([4, 8])
        inputs = [u8(rows, 2 * blocks * bits), indices, (rows, blocks), maybe(rng, u8(rows, ceiling(blocks * bits, 8)))]
        return ms("GatherBlockQuantized", inputs, {"block_size": 16, "bits": bits})
    table = np.ones((16 * blocks - 3, rows), helper.tensor_dtype_to_np_dtype(onnx.TensorProto.INT4))
    attributes = {"block_size": 16, "quantize_axis": 0, "gather_axis": rng.randint(0, 1)}
    return ms("GatherBlockQuantized", [table, indices, (blocks, rows)], attributes)


@generator
def text(rng):
    words, letters, filters, width = sizes(rng, 4, 2, 4)
    strings = Fed(np.full(sizes(rng, rng.randint(1, 2), 0, 2), "a b c", object))
    split = {"mincharnum": 1, "pad_value": "#", "separators": [" "]} | flags(rng, "mark")
    return rng.choice(
        [
            ms("Tokenizer", [strings], split),
            ms("Unique", [(words,)], outputs=3),
            ms("WordConvEmbedding", [i32(words, letters), (filters, 1, 2, width), (filters,), (5, width)]),
        ]
    )
