"""Small networks with random weights, and a way to put one through a verb."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support import check, run


def model_of(signature, nodes, opset=17, functions="", **weights):
    """A weight is given as an array, or as the shape of random numbers that keep the data's size."""
    local = ', "local": 1' if functions else ""
    header = f'<ir_version: 8, opset_import: ["": {opset}{local}]>'
    model = onnx.parser.parse_model(f"{header} g {signature} {{ {nodes} }} {functions}")
    numbers = np.random.default_rng(0)
    for name, given in weights.items():
        is_shape = isinstance(given, tuple)
        data = (
            (numbers.standard_normal(given) / np.sqrt(np.prod(given[1:]))).astype("f4")
            if is_shape
            else np.asarray(given)
        )
        model.graph.initializer.append(numpy_helper.from_array(data, name))
    return model


def feed_for(model, seed=1, **sizes):
    numbers, feed = np.random.default_rng(seed), {}
    for value in model.graph.input:
        tensor = value.type.tensor_type
        shape = [dim.dim_value or sizes.get(dim.dim_param, 3) for dim in tensor.shape.dim]
        data = (
            numbers.integers(0, 20, shape)
            if tensor.elem_type == onnx.TensorProto.INT64
            else numbers.standard_normal(shape)
        )
        feed[value.name] = np.asarray(data, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    return feed


def error_of(actual, expected):
    """As a share of the size of the expected numbers."""
    return max(np.linalg.norm(a.astype("f8") - e) / np.linalg.norm(e) for a, e in zip(actual, expected, strict=True))


class Command:
    def __init__(self, bin_dir, folder):
        self.program, self.folder, self.said = bin_dir / "onnxdet", folder, ""

    def __call__(self, verb, model, *options, status=0):
        """Returns the result, which onnx's checker has passed."""
        source, result = self.folder / "in.onnx", self.folder / "out.onnx"
        onnx.save(model, source)
        done = run(self.program, verb, source, result, *options, status=status)
        self.said = done.stdout + done.stderr
        if status != 0:
            return None
        check(result)
        return onnx.load(result)

    def samples(self, *feeds):
        """The options that name them as folders. It skips the test if the command cannot run a model."""
        if "without onnxruntime" in run(self.program, "run", self.folder / "absent", status=2).stderr:
            pytest.skip("the command was built without onnxruntime")
        options = []
        for index, feed in enumerate(feeds):
            folder = self.folder / f"sample_{index}"
            folder.mkdir(exist_ok=True)
            for position, (name, array) in enumerate(feed.items()):
                onnx.save_tensor(numpy_helper.from_array(array, name), folder / f"input_{position}.pb")
            options += ["--inputs", folder]
        return options


def residual_network(batch="N"):
    return model_of(
        f"(float[{batch},8,12,12] x) => (float[{batch},10] y)",
        "a = Conv<pads = [1,1,1,1]>(x, w1, b1) r = Relu(a) p = MaxPool<kernel_shape = [2,2], strides = [2,2]>(r)"
        " b = Conv<pads = [1,1,1,1]>(p, w2) s = Add(b, p) t = Relu(s) c = Conv<group = 2>(t, w3, b1)"
        " g = GlobalAveragePool(c) f = Flatten(g) y = Gemm<transB = 1>(f, w4, b4)",
        w1=(32, 8, 3, 3), b1=(32,), w2=(32, 32, 3, 3), w3=(32, 16, 1, 1), w4=(10, 32), b4=(10,),
    )  # fmt: skip


def language_model():
    """Its embedding is tied, its norm is spelled out, and it has a mask and rotary angles."""
    return model_of(
        "(int64[N,S] ids) => (float[N,S,40] y)",
        "e = Gather(table, ids) sizes = Shape(ids) length = Gather(sizes, one) places = Range(zero, length, one)"
        " far = Mul(places, stride) angles = Cast<to = 1>(far) turns = Sin(angles) column = Unsqueeze(turns, last)"
        " h = Add(e, column) big = Mul(h, large) sq = Mul(big, big) var = ReduceMean<axes = [-1]>(sq)"
        " pad = Add(var, eps) dev = Sqrt(pad) n = Div(big, dev) q = MatMul(n, wq) k = Transpose<perm = [0,2,1]>(n)"
        " scores = MatMul(q, k) row = Unsqueeze(ids, middle) hidden = Greater(row, zero)"
        " masked = Where(hidden, lowest, scores) a = Softmax(masked) o = MatMul(a, n) head = Transpose(table)"
        " y = MatMul(o, head)",
        table=(40, 48), wq=(48, 48), zero=np.int64(0), one=np.int64(1), stride=np.int64(30011), last=[-1], middle=[1],
        large=np.float32(1000), eps=np.float32(1e-12), lowest=np.finfo("f4").min,
    )  # fmt: skip


def recurrent_network():
    return model_of(
        "(float[S,N,16] x) => (float[S,1,N,8] y)",
        "y = LSTM<hidden_size = 8>(x, w, r)",
        opset=11,
        w=(1, 32, 16),
        r=(1, 32, 8),
    )
