"""One node for each path through an adapter, with the range of opsets that can say it."""

import copy
from dataclasses import dataclass

import numpy as np
import onnx
from conversion import ML, constant, model_of
from onnx import TensorProto, helper

RANDOM = np.random.default_rng(7)


@dataclass
class Fed:
    """A graph input. Any other operand is an initializer, and None is absent."""

    data: np.ndarray
    symbolic: bool = False

    def declare(self, name):
        shape = [f"{name}_{axis}" for axis in range(self.data.ndim)] if self.symbolic else self.data.shape
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(self.data.dtype), shape)


def noise(*shape, dtype=np.float32):
    return np.asarray(RANDOM.normal(0, 3, shape)).astype(dtype)


def x(*shape, dtype=np.float32):
    return Fed(noise(*shape, dtype=dtype))


def free(*shape):
    return Fed(noise(*shape), symbolic=True)


def ints(*values):
    return np.array(values, np.int64)


def floats(*values):
    return np.array(values, np.float32)


class Case:
    """`first` and `last` bound the opsets that it converts to. `ranks` are the outputs', where onnx cannot tell."""

    def __init__(self, name, opset, *operands, first=7, last=27, outputs=1, ranks=None, **attributes):
        self.name, self.opset, self.operands, self.attributes = name, opset, operands, attributes
        self.first, self.last, self.outputs, self.ranks = first, last, outputs, ranks
        self.domain = ML if name in ("LabelEncoder", "TreeEnsembleRegressor") else ""

    @property
    def feeds(self):
        return {f"in{i}": operand.data for i, operand in enumerate(self.operands) if isinstance(operand, Fed)}

    def with_operands(self, operands):
        variant = copy.copy(self)
        variant.operands = list(operands)
        return variant

    def opsets(self):
        return range(1, 6) if self.domain else range(7, 28)

    def model(self):
        names = ["" if operand is None else f"in{i}" for i, operand in enumerate(self.operands)]
        named = list(zip(names, self.operands, strict=True))
        outputs = [f"out{i}" for i in range(self.outputs)]
        graph = helper.make_graph(
            [helper.make_node(self.name, names, outputs, "subject", domain=self.domain, **self.attributes)],
            "case",
            [operand.declare(name) for name, operand in named if isinstance(operand, Fed)],
            [helper.make_empty_tensor_value_info(name) for name in outputs],
            [constant(name, operand) for name, operand in named if name and not isinstance(operand, Fed)],
        )
        if self.domain:
            model = model_of(graph, 21, imports=[helper.make_opsetid(ML, self.opset)])
        else:
            model = model_of(graph, self.opset)
        model = onnx.shape_inference.infer_shapes(model)
        for index, output in enumerate(model.graph.output):
            tensor = output.type.tensor_type
            rank = self.ranks[index] if self.ranks else len(tensor.shape.dim)
            output.CopyFrom(
                helper.make_tensor_value_info(output.name, tensor.elem_type or TensorProto.FLOAT, [None] * rank)
            )
        return model


def running_sum():
    row = lambda name: helper.make_tensor_value_info(name, TensorProto.FLOAT, [2])  # noqa: E731
    nodes = [helper.make_node("Add", ["sum", "row"], ["next"]), helper.make_node("Neg", ["next"], ["seen"])]
    return helper.make_graph(nodes, "body", [row("sum"), row("row")], [row("next"), row("seen")])


def branch(size):
    node = helper.make_node("Constant", [], [f"ones{size}"], value=constant("", np.ones(size, np.float32)))
    return helper.make_graph(
        [node], "branch", [], [helper.make_tensor_value_info(f"ones{size}", TensorProto.FLOAT, [size])]
    )


EDGES = Fed(floats(1, 2, np.nan, 3, np.nan, np.inf, -np.inf, 0)), Fed(floats(2, 2, 1, np.nan, np.nan, np.inf, 1, -0.0))
WHOLE = x(3, 4, dtype=np.int64), x(4, dtype=np.int64)
SCATTERED = x(3, 4), Fed(np.array([[-1, 0], [1, -4], [2, 3]])), x(3, 2)
BOXES = x(1, 2, 8, 8), np.array([[1, 1, 6, 5], [2.2, 0.5, 2.6, 7]], np.float32), ints(0, 0)
GRID = Fed(noise(1, 3, 3, 2) / 4)
IMAGE = x(1, 2, 5, 6)
WORDS = Fed(np.array(["b", "z", "a"], object))
REDUCTIONS = ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]
POSITIVE = Fed(np.abs(noise(2, 3, 4)) + 1)


def statistics(*shape):
    return noise(*shape), noise(*shape), noise(*shape), np.abs(noise(*shape))


def recurrent(name, gates, states):
    weights = noise(1, gates * 3, 4) / 6, noise(1, gates * 3, 3) / 6, None, None
    return Case(
        name,
        22,
        x(2, 5, 4),
        *weights,
        *(x(2, 1, 3) for _ in range(states)),
        outputs=1 + states,
        hidden_size=3,
        layout=1,
    )


AXES = [
    *(Case(f"Reduce{kind}", 21, POSITIVE, ints(-1, 0), keepdims=0) for kind in REDUCTIONS),
    *(Case(f"Reduce{kind}", 9, POSITIVE, axes=[1]) for kind in REDUCTIONS),
    *(Case(f"Reduce{kind}", 21, x(2, 3), noop_with_empty_axes=1, ranks=[2]) for kind in ("L1", "Sum", "SumSquare")),
    Case("ReduceSum", 21, x(2, 3), ints()),
    Case("ReduceSum", 21, x(2, 3), Fed(ints(1)), first=13, ranks=[2]),
    Case("ReduceMean", 21, x(2, 3), Fed(ints(1)), first=18, ranks=[2]),
    *(Case(name, opset, operand, **axis)
      for name in ("Softmax", "LogSoftmax", "Hardmax")
      for opset in (11, 21)
      for operand, axis in ((free(2, 3, 4), {}), (x(2, 3, 4), {"axis": -2}),
                            (x(2, 3, 1), {"axis": 1}), (x(2, 3, 4), {"axis": 0}))),
    Case("ArgMax", 21, x(2, 3), axis=-1, select_last_index=0),
    Case("ArgMin", 21, x(2, 3), select_last_index=1, first=12),
    Case("Compress", 21, x(2, 3), np.array([True, False, True]), axis=-1, first=9),
    Case("Concat", 21, x(2, 3), x(2, 1), axis=-1),
    Case("Flatten", 21, x(2, 3, 4), axis=-1),
    Case("Squeeze", 21, x(1, 3, 1), ints(-1)),
    Case("Squeeze", 9, x(1, 3, 1), axes=[0]),
    Case("Unsqueeze", 21, x(2, 3), ints(-1, 0)),
    Case("Unsqueeze", 9, x(2, 3), axes=[1]),
    Case("Slice", 21, x(4, 5), ints(1), ints(-1), ints(-1), ints(1)),
    Case("Slice", 21, x(4, 5), *(np.array([value], np.int32) for value in (4, 0, -1, -2)), first=10),
    Case("Slice", 21, x(4, 5), Fed(ints(1)), ints(3), first=10, ranks=[2]),
    Case("Slice", 9, x(4, 5), starts=[1], ends=[100], axes=[1]),
    Case("TopK", 21, x(3, 5), ints(2), axis=-2, largest=1, outputs=2),
    Case("TopK", 21, x(3, 5), ints(2), largest=0, outputs=2, first=11),
    Case("TopK", 9, x(3, 5), k=2, outputs=2),
    Case("DFT", 17, x(2, 4, 3, 1), first=17),
    Case("DFT", 21, x(2, 4, 3, 1), first=17),
    Case("DFT", 21, x(2, 4, 3, 1), None, np.int64(1), first=17),
]  # fmt: skip

ELEMENTWISE = [
    Case("Sum", 21, x(2, 3), x(2, 3)),
    Case("Max", 21, x(2, 3), x(3), first=8),
    Case("Max", 21, *WHOLE, x(3, 1, dtype=np.int64), first=9),
    Case("Min", 21, *WHOLE, first=9),
    Case("Relu", 21, x(9, dtype=np.int32), first=9),
    Case("Clip", 21, x(9), np.float32(0), np.float32(2.5)),
    Case("Clip", 21, x(9), None, np.float32(1)),
    Case("Clip", 21, x(9), Fed(np.array(-1, np.float32)), np.float32(1), first=8),
    Case("Clip", 21, x(9, dtype=np.float64), np.float64(0.1), first=8),
    Case("Clip", 21, WHOLE[0], np.int64(-1), np.int64(2), first=9),
    Case("Clip", 21, x(9), np.float32(np.nan), np.float32(1)),
    Case("Clip", 21, x(9), np.float32(2), np.float32(-1)),
    Case("Clip", 21, x(9, dtype=np.float64), np.float64(0), np.float64(np.nan), first=8),
    *(
        Case("Clip", 21, x(9), *(Fed(np.array(bound, np.float32)) for bound in bounds), first=8)
        for bounds in ((np.nan, 1), (-1, np.nan))
    ),
    Case("Clip", 9, x(9), min=-1.0),
    Case("Pow", 21, x(9), np.int64(3)),
    Case("Pow", 21, x(9), Fed(ints(2)), first=12),
    Case("Equal", 21, *EDGES, first=9),
    Case("GreaterOrEqual", 21, *EDGES, first=9),
    Case("LessOrEqual", 21, *EDGES, first=9),
    Case("GreaterOrEqual", 21, *WHOLE, first=9),
    Case("LessOrEqual", 21, *WHOLE, first=9),
    Case("ThresholdedRelu", 21, x(9), alpha=0.5, first=9),
    Case("Celu", 21, x(9), alpha=2.0),
    Case("HardSwish", 21, x(19)),
    Case("Mish", 21, x(19)),
    Case("Gelu", 21, x(19), first=9),
    Case("Gelu", 21, x(19), approximate="tanh"),
    Case("Swish", 24, x(9)),
    Case("Swish", 24, x(9), alpha=1.7),
    Case("Add", 21, x(3, dtype=np.int8), x(3, dtype=np.int8), first=14),
]

ENCODING = [
    Case("Constant", 21, value_ints=[1, 2]),
    Case("Constant", 21, value_float=1.5),
    Case("Constant", 21, value_strings=["a", "b"]),
    Case("Cast", 25, x(4), to=TensorProto.INT32, saturate=1, round_mode="up"),
    Case("Cast", 21, x(4, dtype=np.int32), to=TensorProto.STRING, first=9),
    Case("CastLike", 25, x(4), x(1, dtype=np.int64), saturate=1),
    Case("QuantizeLinear", 24, x(2, 3), np.float32(0.1), axis=0, output_dtype=TensorProto.INT8, precision=1, first=10),
    Case("QuantizeLinear", 21, x(2, 3), floats(0.1, 0.2, 0.3), output_dtype=TensorProto.INT8, first=13),
    Case("QuantizeLinear", 10, x(2, 3), np.float32(0.1), np.uint8(100), first=10),
    Case("DequantizeLinear", 24, x(2, 3, dtype=np.int8), np.float32(0.1), output_dtype=1, first=10),
    Case("DequantizeLinear", 21, x(2, 4, dtype=np.int8), noise(2, 2), block_size=2, first=21),
    *(Case("Range", 21, *(Fed(np.array(number, dtype)) for number in numbers), first=9, ranks=[1])
      for dtype in (np.int64, np.float32) for numbers in ((1, 7, 2), (1, 8, 2), (9, -1, -3), (3, 1, 1))),
    *(Case("DynamicQuantizeLinear", 11, data, outputs=3, first=10) for data in (x(9), POSITIVE, Fed(floats(0, 0)))),
    Case("LabelEncoder", 4, Fed(floats(np.nan, 1, 3.4028235e38, 3.4028233e38, 3.402823e38)),
         keys_floats=[np.nan, 1.0, 3.4028235e38], values_int64s=[7, 8, 9], first=2),
    Case("LabelEncoder", 3, Fed(floats(np.nan)), keys_floats=[np.nan], values_int64s=[7], first=2, last=3),
    Case("LabelEncoder", 1, WORDS, classes_strings=["a", "b", "a"], default_int64=-3, first=1, ranks=[1]),
    Case("LabelEncoder", 3, WORDS, keys_strings=["a", "b", "a"], values_int64s=[0, 1, 2], first=2),
    Case("LabelEncoder", 1, WORDS, classes_strings=["a", "b"], default_int64=-3, first=1, ranks=[1]),
    Case("LabelEncoder", 1, Fed(ints(1, 5)), classes_strings=["a", "b"], default_string="?", first=1, ranks=[1]),
    Case("LabelEncoder", 4, WORDS, keys_strings=["a", "b"], values_tensor=constant("", ints(5, 6)),
         default_tensor=constant("", ints(9)), first=2),
    Case("LabelEncoder", 4, WORDS, keys_strings=["a", "b"], values_int64s=[0, 1], first=1),
]  # fmt: skip

LAYERS = [
    Case("LayerNormalization", 21, free(2, 3, 4), noise(4), noise(4)),
    Case("LayerNormalization", 21, x(2, 3, 4), noise(3, 4), axis=1, epsilon=0.1, outputs=3),
    Case("LayerNormalization", 21, x(2, 4, dtype=np.float16), noise(4, dtype=np.float16)),
    Case("RMSNormalization", 23, free(2, 3, 4), noise(4)),
    Case("RMSNormalization", 23, x(2, 3, 4), noise(3, 4), axis=1, epsilon=0.5),
    Case("MeanVarianceNormalization", 9, x(2, 3, 2, 2)),
    Case("MeanVarianceNormalization", 21, x(2, 5), axes=[1]),
    *(
        Case(name, 21, x(4, 3, 2), Fed(np.array([[0, 2], [1, 1], [2, 0], [1, 2]])), *weights, first=11, **options)
        for name in ("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")
        for weights in ((), (floats(1, 2, 4),))
        for options in ({}, {"ignore_index": 1}, {"reduction": "none", "ignore_index": 0}, {"reduction": "sum"})
    ),
    Case("GroupNormalization", 21, free(2, 6, 3, 2), noise(6), noise(6), num_groups=2, ranks=[4]),
    Case("BatchNormalization", 7, x(2, 3, 4), *statistics(3), spatial=1),
    Case("BatchNormalization", 7, x(2, 3, 4), *statistics(3, 4), spatial=0),
    Case("BatchNormalization", 21, x(2, 3, 4), *statistics(3), training_mode=0),
    Case("BatchNormalization", 21, x(2, 3, 4), *statistics(3), training_mode=1, outputs=3, first=14),
    Case("Dropout", 21, Fed(floats(0, 1, np.nan)), np.float32(0.3), np.bool_(False), seed=1, outputs=2),
    Case("Dropout", 21, x(4), np.float32(0), np.bool_(True), first=12),
    Case("Dropout", 9, x(4), ratio=0.2),
    Case("Gemm", 21, x(2, 3), x(4, 3), transB=1),
    recurrent("RNN", 1, 1),
    recurrent("GRU", 3, 1),
    recurrent("LSTM", 4, 2),
    Case("MaxPool", 22, x(1, 1, 5, 5), kernel_shape=[2, 2], strides=[2, 2], pads=[1, 1, 1, 1], ceil_mode=1),
    Case("MaxPool", 22, x(1, 1, 5, 5), kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1, first=10),
    # One axis drops a window that would start in the padding, and the other keeps a partial one.
    *(
        Case(name, 22, IMAGE, ceil_mode=1, first=first, **windows)
        for name, first in (("MaxPool", 10), ("AveragePool", 10), ("LpPool", 18))
        for windows in (
            {"kernel_shape": [3, 3], "strides": [3, 3], "pads": [1, 1, 1, 1]},
            {"kernel_shape": [2, 1], "strides": [2, 2]},
        )
    ),
    Case("MaxPool", 22, IMAGE, kernel_shape=[3, 3], strides=[3, 3], pads=[1] * 4, ceil_mode=1, outputs=2, first=10),
    Case("MaxPool", 21, IMAGE, kernel_shape=[2, 2], outputs=2, first=8),
    Case("AveragePool", 21, IMAGE, kernel_shape=[2, 2], dilations=[1, 1], ceil_mode=0),
    Case("AveragePool", 21, IMAGE, kernel_shape=[2, 2], dilations=[2, 1], first=19),
    *(
        Case(
            "AveragePool",
            opset,
            IMAGE,
            kernel_shape=[3, 3],
            strides=[2, 2],
            ceil_mode=1,
            count_include_pad=1,
            pads=pads,
            first=10,
        )
        for opset in (17, 21)
        for pads in ([0, 0, 0, 0], [1, 1, 1, 1], [0, 1, 1, 0])
    ),
    Case("LpPool", 21, IMAGE, kernel_shape=[2, 2], dilations=[1, 1]),
    Case("ConvTranspose", 21, IMAGE, noise(2, 1, 3, 3), strides=[2, 2], auto_pad="SAME_UPPER"),
]

CORNER = {"coordinate_transformation_mode": "asymmetric"}
SAMPLING = [
    Case("Upsample", 7, IMAGE, scales=[1.0, 1.0, 1.5, 2.0]),
    Case("Upsample", 9, IMAGE, Fed(floats(1, 1, 2, 2.5)), mode="linear", first=9, ranks=[4]),
    Case("Resize", 10, IMAGE, floats(1, 1, 0.6, 0.7), first=10),
    Case("Resize", 10, IMAGE, floats(1, 1, 0.6, 1.7), first=10),
    Case("Resize", 10, IMAGE, Fed(floats(1, 1, 1.7, 0.6)), first=10, ranks=[4]),
    Case("Resize", 10, IMAGE, floats(1, 1, 0.6, 1.7), mode="linear", first=10),
    *(Case("Resize", 11, IMAGE, floats(), floats(1, 1, 0.6, 2), coordinate_transformation_mode="tf_half_pixel_for_nn",
           nearest_mode=rounding, first=11, last=last)
      for rounding, last in (("floor", 27), ("round_prefer_floor", 27), ("ceil", 12))),
    Case("Resize", 11, IMAGE, floats(), floats(), ints(1, 2, 7, 4), mode="cubic", first=11),
    Case("Resize", 21, IMAGE, None, floats(1, 1, 2, 3)),
    Case("Resize", 21, IMAGE, None, None, ints(1, 2, 10, 18)),
    Case("Resize", 21, IMAGE, None, floats(1, 1, 1.5, 3), first=11),
    Case("Resize", 21, IMAGE, None, floats(1, 1, 0.6, 0.7), nearest_mode="ceil", first=10, **CORNER),
    Case("Resize", 21, IMAGE, None, floats(2.5, 1.5), axes=[3, 2], mode="linear", **CORNER),
    Case("Resize", 21, free(1, 2, 5, 6), None, None, ints(7, 4), axes=[2, 3], first=11),
    Case("Resize", 21, IMAGE, floats(0.2, 0.3, 0.7, 0.9), None, ints(3, 4), axes=[3, 2], mode="linear",
         coordinate_transformation_mode="tf_crop_and_resize", first=11),
    Case("Resize", 21, IMAGE, None, floats(1, 1, 0.6, 0.6), mode="linear", antialias=1, first=18),
    Case("Resize", 21, IMAGE, None, floats(1, 1, 2, 2), coordinate_transformation_mode="half_pixel_symmetric",
         first=19),
    *(Case("AffineGrid", 20, x(2, len(sizes), len(sizes) + 1), Fed(ints(2, 1, *sizes)), align_corners=corners, first=9,
           ranks=[len(sizes) + 2]) for sizes in ((3, 4), (2, 3, 4)) for corners in (0, 1)),
    *(Case(f"{name}Window", 17, Fed(np.array(9, np.int32)), periodic=periodic, first=9, ranks=[1])
      for name in ("Blackman", "Hamming", "Hann") for periodic in (0, 1)),
    Case("GridSample", 16, IMAGE, GRID, mode="bicubic", first=16),
    Case("GridSample", 21, IMAGE, GRID, mode="linear", first=16),
    Case("GridSample", 21, x(1, 1, 2, 2, 2), x(1, 2, 2, 2, 3), first=20),
    Case("RoiAlign", 10, *BOXES, output_height=2, output_width=2, first=10),
    Case("RoiAlign", 16, *BOXES, coordinate_transformation_mode="output_half_pixel", first=10),
    Case("RoiAlign", 16, *BOXES, first=16),
]  # fmt: skip

TENSORS = [
    Case("Gather", 21, x(3, 4), ints(-1, 2), axis=-1),
    Case("Gather", 21, free(3, 4), Fed(np.array([-3, 2], np.int32))),
    Case("GatherND", 21, x(2, 3), np.array([[1], [0]]), batch_dims=1, first=12),
    Case("OneHot", 21, Fed(ints(-1, 2, -9, 7)), np.int64(4), floats(0, 1), axis=-2, first=9),
    Case("OneHot", 21, Fed(ints(-1, 2, -5, -8, 4)), Fed(ints(4)), floats(0, 1), first=9),
    Case("OneHot", 21, ints(-1, -5), np.int64(4), floats(0, 1), first=9),
    Case("CenterCropPad", 18, free(4, 7, 3), Fed(ints(7, 4, 3)), first=11, ranks=[3]),
    Case("CenterCropPad", 18, free(4, 7, 3), ints(2, 10), axes=[-1, 1], first=11),
    Case("Scatter", 9, x(3, 4), np.array([[3], [0], [1]]), x(3, 1), axis=1, first=9),
    Case("ScatterElements", 21, *SCATTERED, axis=-1, first=9),
    Case("ScatterElements", 21, *SCATTERED, axis=1, reduction="add", first=16),
    Case("ScatterND", 21, x(4), np.array([[1]]), x(1), reduction="max", first=18),
    Case("DepthToSpace", 21, x(1, 12, 2, 3), blocksize=2, mode="CRD"),
    Case("Reshape", 21, x(2, 3), ints(3, -1), allowzero=1),
    Case("Reshape", 21, x(2, 3), Fed(ints(3, 2)), allowzero=1, ranks=[2]),
    Case("Reshape", 21, x(0, 3), ints(3, 0), allowzero=1, first=14),
    Case("Shape", 21, free(2, 3, 4), start=-2),
    Case("Shape", 21, free(2, 3, 4), end=-1),
    Case("Pad", 9, x(2, 3), pads=[0, 1, 2, 0], value=1.5),
    Case("Pad", 21, x(2, 3), ints(1, 2), np.float32(4), ints(-1)),
    Case("Pad", 21, x(2, 3), Fed(ints(1, 2)), None, ints(0), mode="edge", first=11, ranks=[2]),
    Case("Pad", 21, x(2, 3, dtype=np.float64), ints(0, 1, 0, 1), np.float64(0.1), first=11),
    Case("Pad", 21, x(2, 3), ints(0, 1, 0, 1), mode="wrap", first=19),
    Case("Split", 9, x(2, 6), axis=1, outputs=3),
    Case("Split", 9, x(2, 6), axis=1, split=[1, 5], outputs=2),
    Case("Split", 21, x(2, 6), axis=-1, num_outputs=3, outputs=3),
    Case("Split", 21, x(2, 7), axis=-1, num_outputs=3, outputs=3),
    Case("Split", 21, free(2, 7), axis=1, num_outputs=3, outputs=3, first=13),
    Case("Trilu", 21, x(3, 3), first=14),
]

CONTROL_FLOW = [
    Case("Scan", 8, None, x(3, 2), x(3, 4, 2), body=running_sum(), num_scan_inputs=1, directions=[1],
         outputs=2, first=8),
    Case("Scan", 21, x(2), x(4, 2), body=running_sum(), num_scan_inputs=1, scan_input_directions=[1],
         outputs=2, first=8),
    Case("Scan", 21, x(2), x(2, 4), body=running_sum(), num_scan_inputs=1, scan_input_axes=[-1],
         scan_output_axes=[-1], outputs=2, first=9),
    Case("If", 21, Fed(np.array(True)), then_branch=branch(2), else_branch=branch(3), first=11),
]  # fmt: skip


def attention(opset, mask=None, *, heads=(4, 2), past=None, lengths=None, packed=False, first=9, **attributes):
    """Three queries and five new keys, with symbolic sizes."""
    shapes = [(2, heads[0], 3, 4), (2, heads[1], 5, 4), (2, heads[1], 5, 6)]
    if packed:
        shapes = [(batch, length, count * size) for batch, count, length, size in shapes]
        attributes |= {"q_num_heads": heads[0], "kv_num_heads": heads[1]}
    cache = [None, None] if past is None else [free(2, heads[1], past, 4), free(2, heads[1], past, 6)]
    operands = [*(free(*shape) for shape in shapes), mask, *cache, *([Fed(lengths)] if lengths is not None else [])]
    outputs = 1 if past is None else 4
    ranks = [len(shapes[0]), 4, 4, 4]
    return Case("Attention", opset, *operands, first=first, outputs=outputs, ranks=ranks, **attributes)


def rotary(data, width, **attributes):
    return Case(
        "RotaryEmbedding", 23, data, noise(9, width), noise(9, width), Fed(np.array([[8, 0, 3]] * 2)), **attributes
    )


# onnxruntime is older than the rules for a query without keys, and for a causal mask beside the lengths of the keys, so
# test_defaults.py has those.
SEEN = Fed(np.tri(3, 5, 0, bool), symbolic=True)
ATTENTION = [
    attention(24, heads=(2, 2), first=7),
    attention(24, packed=True, scale=0.3, softcap=2.0, softmax_precision=TensorProto.FLOAT, first=7),
    *(attention(24, past=past, packed=packed, is_causal=1) for past in (0, 2) for packed in (False, True)),
    attention(23, SEEN),
    attention(24, SEEN, heads=(3, 1), first=11),
    attention(24, free(2, 1, 3, 7), past=2, qk_matmul_output_mode=2, first=11),
    attention(23, free(3, 7), past=2, qk_matmul_output_mode=3, is_causal=1),
    attention(24, lengths=ints(5, 2)),
    rotary(x(2, 2, 3, 8), 4),
    rotary(x(2, 3, 16), 2, num_heads=2, rotary_embedding_dim=4),
    rotary(free(2, 2, 3, 8), 4, first=10),
    rotary(free(2, 3, 16), 3, num_heads=2, rotary_embedding_dim=6, interleaved=1, first=10),
]

CASES = ATTENTION + AXES + ELEMENTWISE + ENCODING + LAYERS + SAMPLING + TENSORS + CONTROL_FLOW
