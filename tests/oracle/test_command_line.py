"""The onnxdet command as a user meets it: exit statuses, messages and the files that it writes."""

import os
import pty
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import check, evaluate, run

WEIGHT = np.arange(4096, dtype=np.float32).reshape(4, 1024)
FEED = {"x": np.ones((2, 4), np.float32)}
WRITING_VERBS = [["infer"], ["inline"], ["convert", "--opset", "18"], ["canonicalize"]]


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


@pytest.mark.parametrize("verb", [*WRITING_VERBS, ["simplify"]], ids=lambda verb: verb[0])
def test_inline_weights_stay_inline_when_their_file_is_replaced(onnxdet, tmp_path, verb):
    path = saved(layer(), tmp_path / "model.onnx")
    assert "note" not in run(onnxdet, *verb, path, path).stderr
    assert list(tmp_path.iterdir()) == [path]
    np.testing.assert_array_equal(numpy_helper.to_array(onnx.load(path).graph.initializer[0]), WEIGHT)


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


def with_data(path, location, **options):
    """Its data file starts with a weight that nothing reads, so a save lays the file out anew."""
    model = layer()
    model.graph.initializer.insert(0, numpy_helper.from_array(np.full(300, 7, np.float32), "first"))
    return saved(model, path, save_as_external_data=True, location=location, **options)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("verb", WRITING_VERBS, ids=lambda verb: verb[0])
@pytest.mark.parametrize("copy", [shutil.copy, os.link])
@pytest.mark.parametrize("piped", [False, True])
def test_the_input_keeps_its_data(onnxdet, tmp_path, verb, copy, piped):
    path = with_data(tmp_path / "model.onnx", "model.onnx.data")
    copy(path, tmp_path / "orig.onnx")
    data = (tmp_path / "model.onnx.data").read_bytes()

    def write(output, status):
        with open(tmp_path / "orig.onnx", "rb") as source:
            return run(onnxdet, *verb, "-" if piped else "orig.onnx", output, cwd=tmp_path, stdin=source, status=status)

    assert "weights of the input" in write("model.onnx.data", 2).stderr
    assert ("model.onnx.data1" in write("model.onnx", 0).stderr) == (verb != ["canonicalize"])
    assert (tmp_path / "model.onnx.data").read_bytes() == data
    np.testing.assert_array_equal(evaluate(path, FEED), evaluate(layer(), FEED))


@pytest.mark.parametrize("keep", [shutil.copy, os.link, os.rename])
@pytest.mark.parametrize("backup", ["backup.onnx", "model.onnx.bak"])
def test_a_backup_keeps_its_weights_and_no_files_pile_up(onnxdet, tmp_path, keep, backup):
    path = with_data(tmp_path / "model.onnx", "model.onnx.data")
    keep(path, tmp_path / backup)
    (tmp_path / "model.onnx.data1").write_text("the user's")
    before = contents(tmp_path)
    before.pop("model.onnx", None)
    source = path if path.exists() else with_data(tmp_path / "other.onnx", "other.data")
    note = run(onnxdet, "simplify", source, path).stderr
    assert f"'{backup}' still needs" in note
    assert "model.onnx.data2" in note
    assert "remove it" not in note
    assert contents(tmp_path).items() >= before.items()
    np.testing.assert_array_equal(evaluate(tmp_path / backup, FEED), evaluate(layer(), FEED))
    for removed in ([], [backup, "model.onnx.data"]):
        for name in removed:
            (tmp_path / name).unlink()
        names = set(contents(tmp_path))
        run(onnxdet, "infer", path, path)
        assert set(contents(tmp_path)) == names
        np.testing.assert_array_equal(evaluate(path, FEED), evaluate(layer(), FEED))


@pytest.mark.parametrize("place", ["constant", "branch", "function", "sparse", "link"])
def test_a_neighbour_is_found_wherever_it_has_its_tensor(onnxdet, tmp_path, place):
    tensor = TensorProto(name="v", data_type=TensorProto.FLOAT, dims=[4], data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="link" if place == "link" else "./out.onnx.data")
    neighbour = layer()
    constant = helper.make_node("Constant", [], ["v"], value=tensor)
    if place == "branch":
        branch = helper.make_graph([], "branch", [], [], [tensor])
        neighbour.graph.node.append(helper.make_node("If", ["c"], ["u"], then_branch=branch, else_branch=branch))
    elif place == "function":
        neighbour.functions.append(helper.make_function("local", "F", [], ["v"], [constant], []))
    elif place == "sparse":
        neighbour.graph.sparse_initializer.add().values.CopyFrom(tensor)
    else:
        neighbour.graph.node.append(constant)
    (tmp_path / "neighbour").write_bytes(neighbour.SerializeToString())
    (tmp_path / "out.onnx.data").write_bytes(bytes(16))
    (tmp_path / "link").symlink_to("out.onnx.data")
    source = with_data(tmp_path / "in.onnx", "in.data")
    assert "'neighbour' still needs" in run(onnxdet, "infer", source, tmp_path / "out.onnx").stderr
    assert (
        "neighbour' keeps its weights"
        in run(onnxdet, "canonicalize", source, tmp_path / "out.onnx.data", status=2).stderr
    )
    assert (tmp_path / "out.onnx.data").read_bytes() == bytes(16)


@pytest.mark.parametrize("verb", [*WRITING_VERBS, ["simplify"], ["extract"], ["edit"]], ids=lambda verb: verb[0])
@pytest.mark.parametrize("external", [False, True])
def test_a_result_is_no_more_open_than_its_source(onnxdet, tmp_path, verb, external):
    path = saved(layer(), tmp_path / "model.onnx", save_as_external_data=external, location="weights.bin")
    for file in tmp_path.iterdir():
        file.chmod(0o644)
    for mode, expected in [(0o444, 0o644), (0o640, 0o640), (0o600, 0o600)]:
        path.chmod(mode)
        # One result is new, and the other replaces that of the last round.
        for name in (f"new{mode}.onnx", "again.onnx"):
            run(onnxdet, *verb, path, tmp_path / name, umask=0o022)
            assert (tmp_path / name).stat().st_mode & 0o777 == expected
            assert all(file.stat().st_mode & 0o777 & ~expected == 0 for file in tmp_path.glob(f"{name}.data"))


def test_private_weights_stay_so_when_they_move_into_the_model(onnxdet, tmp_path):
    path = with_data(tmp_path / "model.onnx", "weights.bin")
    path.chmod(0o644)
    (tmp_path / "weights.bin").chmod(0o600)
    run(onnxdet, "canonicalize", path, path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_input_that_is_named_like_the_data_file_stays(onnxdet, tmp_path):
    path = with_data(tmp_path / "out.onnx.data", "weights.bin")
    before = contents(tmp_path)
    run(onnxdet, "infer", path, tmp_path / "out.onnx")
    assert contents(tmp_path).items() >= before.items()


def test_an_input_that_is_named_like_a_temporary_file_stays(onnxdet, tmp_path):
    path = saved(layer(), tmp_path / "out.onnx.onnxdet.partial")
    assert "rename it" in run(onnxdet, "infer", path, tmp_path / "out.onnx", status=2).stderr
    assert path.exists()


def test_in_place_the_mode_is_kept_and_an_orphan_is_named(onnxdet, tmp_path):
    path = with_data(tmp_path / "model.onnx", "weights.bin")
    (tmp_path / "weights.bin").chmod(0o600)
    assert "weights.bin" in run(onnxdet, "infer", path, path).stderr
    assert (tmp_path / "model.onnx.data").stat().st_mode & 0o777 == 0o600
    assert not run(onnxdet, "infer", path, path).stderr
    assert "model.onnx.data" in run(onnxdet, "canonicalize", path, path).stderr


def test_a_download_cache_of_links(onnxdet, tmp_path):
    snapshot, blobs = tmp_path / "snapshots/main", tmp_path / "blobs"
    snapshot.mkdir(parents=True)
    blobs.mkdir()
    path = with_data(snapshot / "model.onnx", "model.onnx_data")
    for i, file in enumerate(list(snapshot.iterdir())):
        file.rename(blobs / str(i))
        file.symlink_to(f"../../blobs/{i}")
    run(onnxdet, "infer", path, tmp_path / "out.onnx")
    np.testing.assert_array_equal(evaluate(tmp_path / "out.onnx", FEED), evaluate(path, FEED))


def test_a_dash_is_standard_input_or_output(onnxdet, tmp_path):
    path = saved(layer(), tmp_path / "model.onnx")
    piped = {"input": path.read_bytes(), "encoding": None, "cwd": tmp_path}
    for verb in WRITING_VERBS:
        run(onnxdet, *verb, path, tmp_path / "out.onnx")
        assert run(onnxdet, *verb, "-", "-", **piped).stdout == (tmp_path / "out.onnx").read_bytes()
    for verb in (
        ["check"],
        ["print"],
        ["draw"],
        ["draw", path],
        ["diff", path],
        ["fingerprint"],
        ["fingerprint", "--bytes"],
    ):
        expected = run(onnxdet, *verb, path).stdout.replace(str(path), "-")
        assert run(onnxdet, *verb, "-", **piped).stdout.decode() == expected
    assert b"only once" in run(onnxdet, "diff", "-", "-", status=2, **piped).stderr
    assert "standard input" in run(onnxdet, "check", "-", input="", status=2).stderr
    assert not (tmp_path / "-").exists()
    inlined = run(onnxdet, "infer", with_data(path, "weights.bin"), "-", encoding=None).stdout
    np.testing.assert_array_equal(evaluate(inlined, FEED), evaluate(path, FEED))


def test_diff_with_a_file_for_each_tensor_and_few_descriptors(onnxdet, tmp_path):
    names = [f"w{i}" for i in range(100)]
    for side in "ab":
        (tmp_path / side).mkdir()
        model = layer([helper.make_node("Sum", ["w", *names], ["t"]), helper.make_node("MatMul", ["x", "t"], ["y"])])
        model.graph.initializer.extend(numpy_helper.from_array(WEIGHT[0] + i, name) for i, name in enumerate(names))
        saved(model, tmp_path / side / "m.onnx", save_as_external_data=True, all_tensors_to_one_file=False)
    few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)), "cwd": tmp_path}
    run(onnxdet, "diff", "a/m.onnx", "b/m.onnx", **few)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_a_save_leaves_nothing_behind(onnxdet, tmp_path, stop):
    size = 4 << 30
    model = layer()
    large = model.graph.initializer.add(name="large", data_type=TensorProto.UINT8, dims=[size])
    large.data_location = TensorProto.EXTERNAL
    large.external_data.add(key="location", value="zeros")
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
    with open(tmp_path / "zeros", "wb") as file:
        file.truncate(size)
    command = [onnxdet, "infer", "m.onnx", "out.onnx"]
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL)) as process:
        while process.poll() is None and not (tmp_path / "out.onnx.onnxdet-data.partial").exists():
            time.sleep(0.001)
        process.send_signal(stop)
    assert process.returncode == -stop
    assert sorted(file.name for file in tmp_path.iterdir()) == ["m.onnx", "zeros"]


def test_text_that_is_not_utf8_still_loads(onnxdet, tmp_path):
    model = layer()
    for info in (model.graph.input[0], model.graph.output[0]):
        info.type.tensor_type.shape.dim[0].dim_param = "cafe"
    model.graph.node[0].name = "cafe"
    path = tmp_path / "model.onnx"
    path.write_bytes(model.SerializeToString().replace(b"cafe", b"caf\xe9"))
    for verb in WRITING_VERBS:
        run(onnxdet, *verb, path, tmp_path / "out.onnx")
        assert b"caf\xe9" in (tmp_path / "out.onnx").read_bytes()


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
