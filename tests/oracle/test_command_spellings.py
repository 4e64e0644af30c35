"""The command takes values and files as people type and save them."""

import json

import numpy as np
import onnx
import pytest
from networks import feed_for, model_of, residual_network
from support import evaluate, run

IMAGE = model_of("(float[B,3,H,W] image) => (float[B,3,H,W] y)", "y = Relu(image)")


def sizes_of(value):
    return [dim.dim_param or dim.dim_value or None for dim in value.type.tensor_type.shape.dim]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--shape", "image=1x3x224x224"], [1, 3, 224, 224]),
        (["--shape", "image=Nx3xHxW"], ["N", 3, "H", "W"]),
        (["--shape", "image=batch × 3 × 8 × 8"], ["batch", 3, 8, 8]),
        (["--shape", "image=[None, 3, 224, 224]"], [None, 3, 224, 224]),
        (["--shape", "image=('max_len', 3, -1, 08,)"], ["max_len", 3, None, 8]),
        (["--type", "image=Float32[2,3,?,?]"], [2, 3, None, None]),
        (["--dim", "H=64, W=32", "--dim", "B=batch"], ["batch", 3, 64, 32]),
    ],
)
def test_sizes(command, options, expected):
    result = command("edit", IMAGE, *options)
    assert sizes_of(result.graph.input[0]) == expected
    assert [found for found, given in zip(sizes_of(result.graph.output[0]), expected, strict=True) if given] == [
        *filter(None, expected)
    ]


def test_what_is_unclear_is_refused(command):
    for verb, *options in [
        ("edit", "--shape", "image=max_lenx3x8x8"),
        ("convert", "--opset", "0x11"),
        ("simplify", "--target", ""),
    ]:
        command(verb, IMAGE, *options, status=2)
        assert options[0] in command.said


def test_numbers_names_and_the_output(command, tmp_path):
    assert command("convert", IMAGE, "--opset", "017", "--target", "ORT1.20").opset_import[0].version == 17
    source = model_of("(float[N] x) => (float[N] y)", '"a,b" = Neg(x) c = Abs("a,b") y = Relu(c)')
    assert [value.name for value in command("extract", source, "--outputs", "a,b,c").graph.output] == ["a,b", "c"]
    run(command.program, "simplify", "-o", tmp_path / "first.onnx", tmp_path / "in.onnx")
    assert onnx.load(tmp_path / "first.onnx").graph.node == source.graph.node
    assert "binary" in run(command.program, "simplify", tmp_path / "in.onnx", tmp_path / "out.JSON", status=2).stderr
    assert not (tmp_path / "out.JSON").exists()


@pytest.mark.parametrize("form", ["json", "textproto", "onnxtxt"])
def test_a_model_in_another_form_names_the_way_out(command, tmp_path, form):
    onnx.save(IMAGE, tmp_path / "model.onnx", format=form)
    assert f"format='{form}'" in run(command.program, "info", tmp_path / "model.onnx", status=2).stderr


def results_of(command, *options):
    return json.loads(run(command.program, "run", command.folder / "in.onnx", "--json", *options).stdout)["results"]


def test_inputs_from_numpy(command, tmp_path):
    command.samples()
    source = model_of(
        "(float[N,3] x, string[2] words) => (float[N,3] y, string[2] same)", "y = Neg(x) same = Identity(words)"
    )
    onnx.save(source, tmp_path / "in.onnx")
    x, words = np.arange(6, dtype="f4").reshape(2, 3), np.array(["é𝄞", ""])
    expected = {
        "y": {"dtype": "float", "shape": [2, 3], "data": (-x).ravel().tolist()},
        "same": {"dtype": "string", "shape": [2], "data": words.tolist()},
    }
    for save in (np.savez, np.savez_compressed):
        save(tmp_path / "sample.npz", x=x, words=words)
        assert results_of(command, "--inputs", tmp_path / "sample.npz") == expected
    for layout in (x, x.astype(">f4"), np.asfortranarray(x)):
        np.save(tmp_path / "x.npy", layout)
        assert results_of(command, "--input", f"x={tmp_path / 'x.npy'}")["y"] == expected["y"]

    def refusal(*options):
        return run(command.program, "run", tmp_path / "in.onnx", *options, status=2).stderr

    np.savez(tmp_path / "unnamed.npz", x)
    assert "no input 'arr_0'; it has 'x', 'words'" in refusal("--inputs", tmp_path / "unnamed.npz")
    np.savez(tmp_path / "empty.npz")
    assert "holds no array" in refusal("--inputs", tmp_path / "empty.npz")
    assert "--input NAME=" in refusal("--inputs", tmp_path / "x.npy")
    for array, cause in [(x.astype("f8"), "double"), (x.astype(object), "objects")]:
        np.save(tmp_path / "x.npy", array)
        assert cause in refusal("--input", f"x={tmp_path / 'x.npy'}")
    np.save(tmp_path / "x.npy", x)
    (tmp_path / "x.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-1])
    assert "cut off" in refusal("--input", f"x={tmp_path / 'x.npy'}")


def test_calibration_takes_them_too(command, tmp_path):
    source = residual_network()
    feed = feed_for(source)
    expected = command("quantize", source, "--activations", "int8", *command.samples(feed))
    np.savez(tmp_path / "sample.npz", **feed)
    np.save(tmp_path / "x.npy", feed["x"])
    for options in (["--inputs", tmp_path / "sample.npz"], ["--input", f"x={tmp_path / 'x.npy'}"]):
        assert command("quantize", source, "--activations", "INT8", *options) == expected
    assert evaluate(expected, feed)[0].shape == (3, 10)


def test_json(command, tmp_path):
    source = model_of("(float[N,4] x) => (float[N,4] y)", "a = Identity(x) y = MatMul(a, w)", w=(4, 4))
    command("simplify", source, "--json")
    assert json.loads(command.said)["operators"]["Identity"] == {"before": 1, "after": 0}
    info = json.loads(run(command.program, "info", "--json", tmp_path / "in.onnx").stdout)
    assert (info["inputs"][0]["shape"], info["weights"]["float"]["bytes"], info["opsets"]) == (
        ["N", 4],
        64,
        {"ai.onnx": 17},
    )
    layers = json.loads(run(command.program, "info", "--json", "--layers", tmp_path / "in.onnx").stdout)["layers"]
    assert layers == [{"name": "y", "op": "MatMul", "parameters": 16, "multiply_adds": "16*N"}]
    source.graph.node[1].input[0] = "nowhere"
    onnx.save(source, tmp_path / "in.onnx")
    report = json.loads(run(command.program, "check", "--json", tmp_path / "in.onnx", status=1).stdout)
    assert (report["passes"], report["findings"][0]["value"]) == (False, "y")


def test_info_and_print_do_without_external_data(command, tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(residual_network(), path, save_as_external_data=True, location="weights", size_threshold=0)
    (tmp_path / "weights").unlink()
    assert "external data is absent" in run(command.program, "info", path).stdout
    assert 'w1 = ["data": "absent"]' in run(command.program, "print", path).stdout
    for words in (["print", "--full", path], ["simplify", path, tmp_path / "out.onnx"]):
        assert "weights" in run(command.program, *words, status=2).stderr


@pytest.mark.parametrize(
    ("start", "cause"), [(b"{L\0\0\0\0\0\0\0\7learner", ".ubj"), (b"tree\r\nversion=v4\r\n", "dump_model")]
)
def test_the_boosting_example_names_other_forms(bin_dir, tmp_path, start, cause):
    (tmp_path / "booster").write_bytes(start)
    assert cause in run(bin_dir / "example_boosting", tmp_path / "booster", tmp_path / "out.onnx", status=2).stderr
