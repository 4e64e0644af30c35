"""The onnxdet command as a user meets it: exit statuses, messages and the files that it writes."""

import os
import pty
import subprocess

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import check, evaluate, run

WEIGHT = np.arange(4096, dtype=np.float32).reshape(4, 1024)
FEED = {"x": np.ones((2, 4), np.float32)}


@pytest.fixture
def onnxdet(bin_dir):
    return bin_dir / "onnxdet"


def layer(nodes=None, imports=(("", 17),), ir_version=8):
    nodes = nodes or [helper.make_node("MatMul", ["x", "w"], ["t"]), helper.make_node("Relu", ["t"], ["y"])]
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["N", 4])
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, ["N", 1024])
    graph = helper.make_graph(nodes, "layer", [x], [y], [numpy_helper.from_array(WEIGHT, "w")])
    opsets = [helper.make_opsetid(*entry) for entry in imports]
    return helper.make_model(graph, opset_imports=opsets, ir_version=ir_version)


def saved(model, path, **options):
    onnx.save(model, path, **options)
    return path


def test_usage(onnxdet):
    assert "check" in run(onnxdet, "--help").stdout
    assert run(onnxdet, "--version").stdout.startswith("onnxdet ")
    for arguments, cause in [([], "verb"), (["chek"], "chek"), (["check"], "FILE"), (["infer", "a"], "OUT")]:
        assert cause in run(onnxdet, *arguments, status=2).stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (layer().SerializeToString()[:5000], "cut off"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS"),
        (None, "No such file"),
    ],
    ids=["empty", "cut", "pointer", "missing"],
)
def test_unreadable_file(onnxdet, tmp_path, content, cause):
    path = tmp_path / "modèle.onnx"
    if content is not None:
        path.write_bytes(content)
    for command in (["check", path], ["infer", path, tmp_path / "out.onnx"]):
        message = run(onnxdet, *command, status=2).stderr
        assert cause in message
        assert path.name in message
    assert not (tmp_path / "out.onnx").exists()


def test_infer_in_place_keeps_names_and_types_every_value(onnxdet, tmp_path):
    model = layer()
    model.graph.output[0].ClearField("type")
    path = saved(model, tmp_path / "model.onnx")
    run(onnxdet, "infer", path, path)
    check(path)
    graph = onnx.load(path).graph
    assert graph.node == model.graph.node
    assert graph.output[0] == layer().graph.output[0]
    assert [(info.name, info.type) for info in graph.value_info] == [("t", graph.output[0].type)]


def test_faults_are_all_listed_and_nothing_is_written(onnxdet, tmp_path):
    nodes = [
        helper.make_node("MatMul", ["w", "w"], ["t"], name="misfit"),
        helper.make_node("Relu", ["nowhere"], ["y"], name="orphan"),
    ]
    path = saved(layer(nodes), tmp_path / "model.onnx")
    report = run(onnxdet, "check", path, status=1).stdout
    assert "misfit" in report
    assert "orphan" in report
    assert "misfit" in run(onnxdet, "infer", path, tmp_path / "out.onnx", status=1).stderr
    assert not (tmp_path / "out.onnx").exists()


def untidy_models():
    yield pytest.param(layer(imports=[("", 17), ("", 17)]), id="imported twice")
    yield pytest.param(layer(imports=[("ai.onnx", 17)]), id="ai.onnx")
    yield pytest.param(layer(list(reversed(layer().graph.node))), id="unsorted")
    model = layer([helper.make_node("Binarizer", ["x"], ["y"], domain="ai.onnx.ml")], [("ai.onnx.ml", 1)])
    model.graph.output[0].type.CopyFrom(model.graph.input[0].type)
    yield pytest.param(model, id="no default import")
    model = layer(imports=[("", 8)], ir_version=3)
    model.graph.input.append(helper.make_tensor_value_info("w", TensorProto.FLOAT, WEIGHT.shape))
    yield pytest.param(model, id="IR 3")
    model = layer()
    for info in (model.graph.input[0], model.graph.output[0]):
        info.type.tensor_type.shape.dim[0].dim_value = -1
    yield pytest.param(model, id="-1")
    model = layer()
    model.graph.value_info.append(helper.make_tensor_value_info("removed", TensorProto.INT64, [1]))
    yield pytest.param(model, id="stale value_info")


@pytest.mark.parametrize("model", list(untidy_models()))
def test_untidy_file(onnxdet, tmp_path, model):
    path = saved(model, tmp_path / "model.onnx")
    run(onnxdet, "check", path)
    run(onnxdet, "infer", path, tmp_path / "out.onnx")
    np.testing.assert_array_equal(evaluate(tmp_path / "out.onnx", FEED), evaluate(path, FEED))


def test_external_data_stays_external(onnxdet, tmp_path):
    path = saved(layer(), tmp_path / "model.onnx", save_as_external_data=True, location="weights.bin")
    (tmp_path / "elsewhere").mkdir()
    run(onnxdet, "infer", "../model.onnx", "out.onnx", cwd=tmp_path / "elsewhere")
    out = tmp_path / "elsewhere/out.onnx"
    assert out.stat().st_size < WEIGHT.nbytes <= (tmp_path / "elsewhere/out.onnx.data").stat().st_size
    run(onnxdet, "infer", out, out)
    np.testing.assert_array_equal(evaluate(out, FEED), evaluate(path, FEED))
    (tmp_path / "weights.bin").unlink()
    assert "weights.bin" in run(onnxdet, "check", path, status=2).stderr


def test_unwritable_output(onnxdet, tmp_path):
    path = saved(layer(), tmp_path / "model.onnx")
    assert "absent" in run(onnxdet, "infer", path, tmp_path / "absent/out.onnx", status=2).stderr


def test_progress_shows_only_on_a_terminal(onnxdet, tmp_path):
    model = layer()
    model.graph.initializer.append(numpy_helper.from_array(np.zeros(40 << 20, np.uint8), "large"))
    command = [onnxdet, "infer", saved(model, tmp_path / "model.onnx"), tmp_path / "out.onnx"]
    assert "saving" not in run(*command).stderr
    screen, terminal = pty.openpty()
    subprocess.run(command, stderr=terminal, check=True)
    os.close(terminal)
    assert b"saving" in os.read(screen, 4096)
    os.close(screen)
