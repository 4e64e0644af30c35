"""The rules of neural network operators against onnxruntime, on random shapes and attributes, at old versions too."""

import math

import numpy as np
import onnx
import pytest
from differential import Case, Fed, compare, floats, ints, maybe, sizes

AUTO_PADS = ["NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]
FLOAT, DOUBLE = onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE


def window_attributes(rng, kernel, *, dilated=True):
    axes, auto_pad = len(kernel), rng.choice(AUTO_PADS)
    return {
        "auto_pad": auto_pad,
        "strides": maybe(rng, sizes(rng, axes, 1, 3)),
        "dilations": maybe(rng, sizes(rng, axes, 1, 2)) if dilated else None,
        "pads": maybe(rng, [rng.randrange(size) for size in kernel * 2]) if auto_pad == "NOTSET" else None,
    }


def convolution(rng):
    axes, group, per_group = rng.randint(1, 3), rng.randint(1, 3), rng.randint(1, 2)
    kernel, filters = sizes(rng, axes, 1, 3), group * rng.randint(1, 2)
    data, weights = (2, group * per_group, *sizes(rng, axes, 4, 11)), (filters, per_group, *kernel)
    attributes = window_attributes(rng, kernel) | {"group": group, "kernel_shape": maybe(rng, kernel)}
    op = rng.choice(["Conv", "Conv", "ConvInteger", "QLinearConv"])
    if op == "Conv":
        return Case(op, rng.choice([7, 11, 22]), [data, weights, maybe(rng, (filters,))], attributes)
    x, w, zero = Fed(np.ones(data, np.uint8)), Fed(np.ones(weights, np.uint8)), np.array(0, np.uint8)
    if op == "ConvInteger":
        return Case(op, 10, [x, w, maybe(rng, zero)], attributes)
    return Case(op, 10, [x, (), zero, w, rng.choice([(), (filters,)]), zero, (), zero], attributes)


def transposed_convolution(rng):
    axes, group = rng.randint(1, 2), rng.randint(1, 2)
    kernel, image = sizes(rng, axes), sizes(rng, axes, 3, 7)
    attributes = window_attributes(rng, kernel) | {"group": group}
    strides = attributes["strides"] or [1] * axes
    attributes["output_padding"] = maybe(rng, [rng.randrange(stride) for stride in strides])
    if rng.random() < 0.2:
        attributes["output_shape"] = [(size - 1) * stride + 1 for size, stride in zip(image, strides, strict=True)]
    inputs = [(1, 2 * group, *image), (2 * group, 3, *kernel), maybe(rng, (3 * group,))]
    return Case("ConvTranspose", rng.choice([7, 11, 22]), inputs, attributes)


def pooling(rng):
    op, ceil_since, dilated_since = rng.choice([("MaxPool", 10, 10), ("AveragePool", 10, 19), ("LpPool", 18, 18)])
    opset, kernel = rng.choice([7, 8, 10, 11, 12, 18, 19, 22]), sizes(rng, rng.randint(1, 3), 1, 3)
    attributes = window_attributes(rng, kernel, dilated=opset >= dilated_since)
    attributes |= {"kernel_shape": kernel, "ceil_mode": rng.randint(0, 1) if opset >= ceil_since else None}
    outputs = rng.randint(1, 2) if op == "MaxPool" and opset >= 8 else 1
    return Case(op, opset, [(1, 2, *sizes(rng, len(kernel), 5, 12))], attributes, outputs)


def global_pooling(rng):
    op = rng.choice(["GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"])
    return Case(op, rng.choice([7, 21]), [tuple(sizes(rng, rng.randint(3, 5)))])


def unpooling(rng):
    kernel = sizes(rng, rng.randint(1, 3), 2, 3)
    shape = (1, 2, *sizes(rng, len(kernel), 2, 4))
    attributes = {"kernel_shape": kernel, "strides": maybe(rng, sizes(rng, len(kernel), 1, 3))}
    inputs = [shape, Fed(np.zeros(shape, np.int64)), maybe(rng, ints([1, 2] + [13] * len(kernel)))]
    return Case("MaxUnpool", rng.choice([9, 11, 21]), inputs, attributes)


def columns_to_image(rng):
    axes = rng.randint(2, 3)
    image, block, strides, pads = (
        sizes(rng, axes, 3, 6),
        sizes(rng, axes, 1, 3),
        sizes(rng, axes),
        sizes(rng, axes, 0, 1),
    )
    blocks = math.prod((i + 2 * p - b) // s + 1 for i, b, s, p in zip(image, block, strides, pads, strict=True))
    inputs = [(2, rng.randint(1, 3) * math.prod(block), blocks), ints(image), ints(block)]
    return Case("Col2Im", 18, inputs, {"strides": strides, "pads": pads * 2})


def resize_by_scales(rng):
    scales = [1, 1] + [rng.choice([0.3, 0.5, 0.6, 0.7, 0.75, 0.9, 1, 1.1, 4 / 3, 1.5, 2, 2.3, 3]) for _ in range(2)]
    image, opset = (
        (1, 2, *(rng.choice([5, 7, 9, 10, 20, 30]) for _ in range(2))),
        rng.choice([7, 9, 10, 11, 13, 18, 19]),
    )
    if opset < 10:
        scales = [float(max(scale, 1)) for scale in scales]
    if opset == 7:
        return Case("Upsample", opset, [image], {"scales": scales})
    if opset <= 10:
        return Case("Upsample" if opset == 9 else "Resize", opset, [image, floats(scales)])
    if opset >= 18 and rng.random() < 0.5:
        return Case("Resize", opset, [image, None, floats(scales[2:])], {"axes": rng.choice([[2, 3], [3, 2]])})
    return Case("Resize", opset, [image, floats([]) if opset == 11 else None, floats(scales)])


def resize_to_sizes(rng):
    image, wanted, opset = (1, 2, *sizes(rng, 2, 3, 24)), sizes(rng, 2, 8, 30), rng.choice([11, 13, 18, 19, 19])
    if opset < 18:
        nothing = floats([]) if opset == 11 else None
        return Case("Resize", opset, [image, nothing, nothing, ints([1, 2, *wanted])])
    policy = rng.choice(["stretch", "not_larger", "not_smaller"])
    return Case(
        "Resize", opset, [image, None, None, ints(wanted)], {"axes": [2, 3], "keep_aspect_ratio_policy": policy}
    )


def sampling_and_regions(rng):
    batch, channels, regions = sizes(rng, 3)
    image, axes = (batch, channels, 6, 7), rng.randint(2, 3)
    pooled = {"output_height": rng.randint(1, 3), "output_width": rng.randint(1, 3)}
    return rng.choice(
        [
            Case("GridSample", 16, [image, (batch, *sizes(rng, 2), 2)]),
            Case("GridSample", 20, [(batch, channels, *sizes(rng, axes)), (batch, *sizes(rng, axes), axes)]),
            Case("AffineGrid", 20, [(batch, axes, axes + 1), ints([batch, channels, *sizes(rng, axes, 2)])]),
            Case("RoiAlign", rng.choice([10, 16]), [image, (regions, 4), Fed(np.zeros(regions, np.int64))], pooled),
            Case("MaxRoiPool", 7, [image, Fed(floats([[0, 0, 0, 3, 3]] * regions))], {"pooled_shape": sizes(rng, 2)}),
        ]
    )


def suppression(rng):
    batch, boxes, classes = sizes(rng, 3)
    limit = rng.choice([ints(2), ints([2])])
    return Case("NonMaxSuppression", rng.choice([10, 11]), [(batch, boxes, 4), (batch, classes, boxes), limit])


def normalization(rng):
    shape = (2, 4, *sizes(rng, rng.randint(1, 3)))
    axis = rng.randrange(-len(shape), len(shape))
    return rng.choice(
        [
            Case("BatchNormalization", rng.choice([7, 9, 14, 15]), [shape] + [(4,)] * 4),
            Case("BatchNormalization", 7, [shape] + [shape[1:]] * 4, {"spatial": 0}),
            Case("BatchNormalization", 15, [shape] + [(4,)] * 4, {"training_mode": 1}, 3),
            Case("InstanceNormalization", 7, [shape, (4,), (4,)]),
            Case("GroupNormalization", 21, [shape, (4,), (4,)], {"num_groups": 2}),
            Case("LayerNormalization", 17, [shape, shape[axis:], maybe(rng, shape[axis:])], {"axis": axis}, 3),
            Case("RMSNormalization", 23, [shape, shape[axis:]], {"axis": axis}),
            Case("LpNormalization", 7, [shape], {"axis": axis}),
            Case("Dropout", rng.choice([10, 12, 13]), [shape], outputs=2),
        ]
    )


def recurrent(rng):
    op, gates = rng.choice([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
    direction = rng.choice(["forward", "reverse", "bidirectional"])
    ways, (steps, batch, width, hidden) = 2 if direction == "bidirectional" else 1, sizes(rng, 4)
    inputs = [(steps, batch, width), (ways, gates * hidden, width), (ways, gates * hidden, hidden)]
    optional = [(ways, 2 * gates * hidden), Fed(np.full(batch, steps, np.int32)), (ways, batch, hidden)]
    if op == "LSTM":
        optional += [(ways, batch, hidden), (ways, 3 * hidden)]
    inputs += [maybe(rng, given) for given in optional]
    return Case(
        op, rng.choice([7, 14, 22]), inputs, {"direction": direction, "hidden_size": hidden}, 2 + (op == "LSTM")
    )


def attention(rng):
    batch, queries, keys, past, size, value_size = sizes(rng, 6)
    heads = rng.randint(1, 2)
    query_heads, cached = heads * rng.randint(1, 2), rng.random() < 0.5
    inputs = [(batch, query_heads, queries, size), (batch, heads, keys, size), (batch, heads, keys, value_size)]
    attributes = {}
    if rng.random() < 0.5:
        inputs = [(batch, length, count * width) for _, count, length, width in inputs]
        attributes = {"q_num_heads": query_heads, "kv_num_heads": heads}
    inputs.append(maybe(rng, (batch, 1, queries, keys + past * cached)[rng.randint(0, 2) :]))
    if cached:
        inputs += [(batch, heads, past, size), (batch, heads, past, value_size)]
    return Case("Attention", rng.choice([23, 24]), inputs, attributes, 4 if cached else 1)


def rotary_embedding(rng):
    batch, heads, length, pairs = sizes(rng, 4)
    shape = rng.choice([(batch, heads, length, 2 * pairs), (batch, length, heads * 2 * pairs)])
    rotated = rng.randint(1, pairs)
    caches = rng.choice(
        [[(batch, length, rotated)] * 2, [(9, rotated)] * 2 + [Fed(np.zeros((batch, length), np.int64))]]
    )
    return Case("RotaryEmbedding", 23, [shape, *caches], {"num_heads": heads, "rotary_embedding_dim": 2 * rotated})


def quantization(rng):
    shape, opset = sizes(rng, rng.randint(1, 3), 2, 7), rng.choice([10, 13, 19, 21, 23])
    axis, scale, attributes = rng.randrange(len(shape)), [], {}
    if opset >= 21 and rng.random() < 0.5:
        scale, attributes = [*shape[:axis], (shape[axis] + 1) // 2, *shape[axis + 1 :]], {"axis": axis, "block_size": 2}
    elif opset >= 13 and rng.random() < 0.5:
        scale, attributes = [shape[axis]], {"axis": axis}
    parameters = [tuple(scale), maybe(rng, np.zeros(scale, np.int8))]
    data, right = Fed(np.ones(shape, np.uint8)), Fed(np.ones((shape[-1], 3), np.uint8))
    zero = np.array(0, np.uint8)
    return rng.choice(
        [
            Case("QuantizeLinear", opset, [tuple(shape), *parameters], attributes),
            Case("DequantizeLinear", opset, [Fed(np.ones(shape, np.int8)), *parameters], attributes),
            Case("DynamicQuantizeLinear", 11, [tuple(shape)], outputs=3),
            Case("MatMulInteger", 10, [data, right, zero, np.zeros(rng.choice([(), (3,)]), np.uint8)]),
            Case("QLinearMatMul", 10, [data, (), zero, right, (), zero, (), zero]),
        ]
    )


def losses(rng):
    shape = sizes(rng, rng.randint(2, 4), 2)
    inputs = [tuple(shape), Fed(np.zeros([shape[0], *shape[2:]], np.int64)), maybe(rng, (shape[1],))]
    op, outputs = rng.choice([("NegativeLogLikelihoodLoss", 1), ("SoftmaxCrossEntropyLoss", 2)])
    return Case(op, 13, inputs, {"reduction": rng.choice(["none", "sum", "mean"])}, outputs)


def fourier(rng):
    shape, one_sided, length = (*sizes(rng, 3, 2, 8), 1), rng.randint(0, 1), maybe(rng, ints(rng.randint(2, 9)))
    axis, frame, step = rng.choice([1, 2, -2]), rng.randint(2, 8), ints(rng.randint(1, 5))
    framing = rng.choice([[(frame,)], [None, ints(frame)], [(frame,), ints(frame)]])
    return rng.choice(
        [
            Case("DFT", 17, [shape, length], {"axis": axis, "onesided": one_sided}),
            Case("DFT", 20, [shape, length, ints(axis)], {"onesided": one_sided}),
            Case("STFT", 17, [(2, rng.randint(8, 30), 1), step, *framing], {"onesided": one_sided}),
            Case(rng.choice(["HannWindow", "HammingWindow", "BlackmanWindow"]), 17, [ints(frame)]),
            Case("MelWeightMatrix", 17, [step, ints(frame + 8), ints(8000), floats(0), floats(3000)]),
        ]
    )


def random_numbers(rng):
    shape, dtype = sizes(rng, rng.randint(1, 3)), maybe(rng, rng.choice([FLOAT, DOUBLE]))
    draws = {"sample_size": maybe(rng, 5), "dtype": maybe(rng, onnx.TensorProto.INT64)}
    return rng.choice(
        [
            Case("RandomNormal", 7, [], {"shape": shape, "dtype": dtype}),
            Case("RandomUniform", 7, [], {"shape": shape, "dtype": dtype}),
            Case("RandomNormalLike", 7, [tuple(shape)], {"dtype": dtype}),
            Case("RandomUniformLike", 7, [tuple(shape)], {"dtype": dtype}),
            Case("Multinomial", 7, [tuple(sizes(rng, 2))], draws),
        ]
    )


def splitting(rng):
    shape = sizes(rng, rng.randint(1, 3), 2, 6)
    axis = rng.randrange(-len(shape), len(shape))
    split = rng.choice([None, ints(rng.randint(1, 7)), ints([1, shape[axis] - 1])])
    return Case("SplitToSequence", 11, [tuple(shape), split], {"axis": axis, "keepdims": maybe(rng, 0)})


# A share below 1 allows for sizes that depend on data, or on which onnxruntime and onnx's checker disagree.
@pytest.mark.parametrize(
    ("generate", "count", "resolved"),
    [
        (convolution, 150, 1),
        (transposed_convolution, 150, 0.85),
        (pooling, 300, 0.85),
        (global_pooling, 20, 1),
        (unpooling, 30, 1),
        (columns_to_image, 20, 1),
        (resize_by_scales, 150, 0.75),
        (resize_to_sizes, 150, 1),
        (sampling_and_regions, 50, 1),
        (suppression, 10, 0),
        (normalization, 80, 1),
        (recurrent, 50, 1),
        (attention, 50, 1),
        (rotary_embedding, 20, 1),
        (quantization, 80, 1),
        (losses, 20, 1),
        (fourier, 80, 1),
        (random_numbers, 40, 1),
        (splitting, 60, 0.4),
    ],
)
def test_claims_hold_in_onnxruntime(bin_dir, tmp_path, generate, count, resolved):
    compare(bin_dir, tmp_path, generate, count=count, resolved=resolved)
