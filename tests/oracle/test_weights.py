"""External data and sparse weights, as onnx and onnxruntime see them."""

import itertools
import os
import pty
import resource
import signal
import subprocess

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import check, evaluate, run

RAMP = np.arange(400, dtype=np.float32)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.onnx"


@pytest.fixture
def weights(bin_dir, path):
    return lambda verb, *arguments, **options: run(bin_dir / "oracle_weights", verb, path, *arguments, **options)


def files(path):
    return {file.name: file.read_bytes() for file in path.parent.iterdir()}


def test_external_data_runs(weights, path):
    weights("build")
    check(path)
    *sums, piece, gathered, empty, text, nibbles = evaluate(path, {"x": RAMP, "flag": np.array(True)})
    np.testing.assert_array_equal(sums, [2 * RAMP] * 4)
    assert (piece.tolist(), gathered.tolist(), empty.size, text.tolist()) == ([398, 399], [7], 0, ["a" * 2000])
    np.testing.assert_array_equal(nibbles, np.arange(4097) % 16)

    model = onnx.load(path, load_external_data=False)
    assert model.SerializeToString() == path.read_bytes()
    external = {tensor.name for tensor in model.graph.initializer if tensor.data_location == TensorProto.EXTERNAL}
    assert external == {"ramp", "optional", "table", "packed"}
    assert RAMP.tobytes() not in path.read_bytes()


def test_saving_over_the_loaded_files_changes_nothing(weights, path):
    weights("build")
    before = files(path)
    weights("resave")
    assert files(path) == before


def test_every_verb_takes_external_data(bin_dir, weights, path):
    weights("build")
    feed = {"x": RAMP, "flag": np.array(True)}
    expected = evaluate(path, feed)
    for verb in ("check", "fingerprint", "print", "draw"):
        run(bin_dir / "onnxdet", verb, path)
    for verb, *options in (["infer"], ["inline"], ["canonicalize"], ["convert", "--opset", 23]):
        result = path.with_name(f"{verb}.onnx")
        run(bin_dir / "onnxdet", verb, path, result, *options)
        check(result)
        for actual, wanted in zip(evaluate(result, feed), expected, strict=True):
            np.testing.assert_array_equal(actual, wanted)
    run(bin_dir / "onnxdet", "diff", path, path.with_name("infer.onnx"))


def test_reading_much_data_shows_progress_on_a_terminal(bin_dir, path):
    tensor = numpy_helper.from_array(np.zeros(40 << 20, np.uint8), "w")
    output = helper.make_tensor_value_info("w", TensorProto.UINT8, tensor.dims)
    onnx.save(helper.make_model(helper.make_graph([], "g", [], [output], [tensor])), path, save_as_external_data=True)
    command = [bin_dir / "onnxdet", "fingerprint", path]
    quiet = run(*command)
    screen, terminal = pty.openpty()
    assert run(*command, capture_output=False, stdout=subprocess.PIPE, stderr=terminal).stdout == quiet.stdout
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        assert b"reading 50%" in shown.read(4096)
    assert not quiet.stderr


@pytest.mark.parametrize("one_file", [True, False])
def test_what_onnx_saved_can_be_saved_over_with_few_descriptors(weights, path, one_file):
    names = [f"w{i}" for i in range(300)]
    tensors = [numpy_helper.from_array(RAMP + i, name) for i, name in enumerate(names)]
    output = helper.make_tensor_value_info("y", TensorProto.FLOAT, [400])
    graph = helper.make_graph([helper.make_node("Sum", names[::-1], ["y"])], "g", [], [output], tensors)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    onnx.save(model, path, save_as_external_data=True, all_tensors_to_one_file=one_file, location="model.data")
    weights("resave", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    check(path)
    np.testing.assert_array_equal(evaluate(path, {})[0], 300 * RAMP + sum(range(300)))


def test_a_kill_at_any_step_leaves_a_whole_pair_or_no_model(weights, path):
    seen = set()
    for step in itertools.count():
        weights("fill", 1)
        assert not list(path.parent.glob("*.onnxdet*"))
        status = weights("fill", 2, step, status=None).returncode
        assert status in (0, 9)
        if path.exists():
            inline, external = evaluate(path, {})
            assert (external == inline).all()
            seen.add(float(inline))
        else:
            assert list(path.parent.glob("model.onnx.onnxdet.previous*"))
        if status == 0:
            break
    assert seen == {1, 2}


def test_a_write_that_the_system_refuses_keeps_the_old_pair(weights, path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    weights("fill", 1)
    before = files(path)
    assert "File too large" in weights("fill", 2, status=1, preexec_fn=limit_file_size).stderr
    assert files(path) == before


@pytest.mark.parametrize("opset", [9, 11, 13, 21])
def test_sparse_weights_run(weights, path, opset):
    weights("sparse", opset)
    check(path)
    y, z = evaluate(path, {"x": np.full((2, 3), 10, np.float32)})
    assert y.tolist() == [[11, 11, 10], [10, 12, 12]]
    assert z.tolist() == [[0, 1, 0], [0, 2, 0]]
