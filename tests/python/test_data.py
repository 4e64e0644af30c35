"""Arrays on their way in and out, and Python's operators, against onnx and numpy."""

import operator

import ml_dtypes
import numpy as np
import onnx
import onnxdet
import pytest
from onnxdet import GraphBuilder, Tensor

DTYPES = [onnx.helper.tensor_dtype_to_np_dtype(code) for code in range(1, 27) if code != onnx.TensorProto.STRING]


def stored(array):
    g = GraphBuilder("g", opset=25, target="onnx")
    g.add_output("y", g.add_initializer("w", array))
    return onnx.numpy_helper.to_array(g.finish().to_proto().graph.initializer[0])


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_type_and_layout_gives_the_same_numbers(dtype):
    array = (np.arange(30).reshape(2, 3, 5) % 3 - ("u" not in dtype.name)).astype(dtype)
    swapped = [array.astype(dtype.newbyteorder())] if dtype.isbuiltin == 1 else []
    for given in [
        array,
        array.T,
        array[:, ::-1, ::2],
        array[1, 1, 1],
        array[:0],
        np.broadcast_to(array[0], (3, 3, 5)),
        *swapped,
    ]:
        expected = np.asarray(given, dtype)
        for actual in (stored(given), np.asarray(Tensor(given))):
            assert (actual.dtype, actual.shape, actual.tobytes()) == (dtype, expected.shape, expected.tobytes())


def test_strings():
    for given in (np.array(["é", ""]), np.array(["é", ""], object), np.array(["é".encode(), b""]), ["é", ""]):
        assert stored(given).tolist() == ["é", ""]
    assert Tensor(["a\0"]).numpy().tolist() == ["a\0"]
    for wrong in (["a", 1], np.array([None]), np.ma.array([1, 2], mask=[0, 1])):
        with pytest.raises(TypeError):
            Tensor(wrong)


def test_changing_an_array_changes_no_model():
    array = np.ones(1000, np.float32)
    tensor = Tensor(array)
    array[:] = 2
    tensor.numpy()[:] = 3
    assert (tensor.numpy() == 1).all()


def test_lazy_weights(tmp_path):
    array = np.arange(12, dtype=np.float32).reshape(3, 4)
    for layout in (array, np.asfortranarray(array)):
        np.save(tmp_path / "w.npy", layout)
        np.testing.assert_array_equal(stored(Tensor.from_npy(tmp_path / "w.npy")), array)
    calls = []
    lazy = Tensor.on_demand(np.float32, [3, 4], lambda: calls.append(1) or array).transpose().cast(ml_dtypes.bfloat16)
    assert not calls
    np.testing.assert_array_equal(lazy.numpy(), array.T)
    with pytest.raises(ZeroDivisionError):
        stored(Tensor.on_demand(np.float32, [3, 4], lambda: 1 / 0))


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "floordiv", "mod", "lt", "ge", "eq", "ne", "matmul"])
def test_operators_mean_what_they_do_in_numpy(name, dtype):
    apply = getattr(operator, name)
    a, b = np.array([[7, -7], [3, -8]], dtype), np.array([[2, 2], [-3, -3]], dtype)
    g = GraphBuilder("g")
    x = g.add_input("x", dtype, [2, 2])
    if (name, dtype) == ("truediv", np.int32):
        with pytest.raises(TypeError, match="//"):
            apply(x, b)
        return
    forms = [lambda x: apply(x, b), lambda x: apply(b, x)]
    forms += [] if name == "matmul" else [lambda x: apply(x, 3), lambda x: apply(-5, x), lambda x: apply(dtype(4), x)]
    for index, form in enumerate(forms):
        g.add_output(f"y{index}", form(x))
    for actual, form in zip(onnxdet.run(g.finish(), {"x": a}, optimize=True).values(), forms, strict=True):
        np.testing.assert_allclose(actual.astype("f8"), form(a), rtol=1e-6)
        assert actual.dtype == form(a).dtype
