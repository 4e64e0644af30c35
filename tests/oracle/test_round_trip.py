"""A model that is loaded and saved is the model that it was, as onnx reads both."""

import os
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from support import run

TYPED_FIELDS = ("float_data", "int32_data", "int64_data", "double_data", "uint64_data")


def make_raw(message):
    """Moves all typed numbers in the message to raw_data, where the writer puts them."""
    if isinstance(message, TensorProto):
        if message.data_type != TensorProto.STRING and not message.HasField("raw_data"):
            message.raw_data = numpy_helper.from_array(numpy_helper.to_array(message)).raw_data
            for field in TYPED_FIELDS:
                message.ClearField(field)
        return
    for field, value in message.ListFields():
        if field.message_type is not None and field.message_type.name != "ValueInfoProto":
            for item in [value] if hasattr(value, "ListFields") else value:
                make_raw(item)


def assert_round_trips(bin_dir, folder, paths):
    run(bin_dir / "oracle_round_trip", folder, input="".join(f"{path}\n" for path in paths))
    changed = []
    for index, path in enumerate(paths):
        expected = onnx.load(path)
        make_raw(expected)
        if (folder / f"{index}.onnx").read_bytes() != expected.SerializeToString():
            changed.append(str(path))
    assert changed == []


def test_backend_models(bin_dir, tmp_path):
    """ONNXDET_MORE_MODELS may name a folder of further models."""
    paths = sorted((Path(onnx.__file__).parent / "backend/test/data").rglob("*.onnx"))
    assert len(paths) > 1900
    if more := os.environ.get("ONNXDET_MORE_MODELS"):
        paths += sorted(Path(more).rglob("*.onnx"))
    assert_round_trips(bin_dir, tmp_path, paths)


def test_fields_newer_than_an_old_proto(bin_dir, tmp_path):
    x, y, t = (helper.make_tensor_value_info(name, TensorProto.FLOAT, ["N"]) for name in "xyt")
    call = helper.make_node("F", ["x"], ["y"], domain="local", overload="fast")
    call.device_configurations.add(configuration_id="pair", pipeline_stage=1)
    weight = numpy_helper.from_array(np.ones(2, np.float32), "w")
    function = helper.make_function(
        "local",
        "F",
        ["a"],
        ["t"],
        [helper.make_node("Relu", ["a"], ["t"])],
        [helper.make_opsetid("", 21)],
        attribute_protos=[helper.make_attribute("alpha", 0.5)],
        overload="fast",
        value_info=[t],
    )
    for owner in (x, call, weight, function):
        owner.metadata_props.add(key="key", value="välue")
    graph = helper.make_graph([call], "g", [x], [y], [weight])
    graph.metadata_props.add(key="key", value="value")
    model = helper.make_model(graph, functions=[function])
    model.configuration.add(name="pair", num_devices=2)
    model.training_info.add().algorithm.name = "step"
    onnx.save(model, tmp_path / "new.onnx")
    assert_round_trips(bin_dir, tmp_path, [tmp_path / "new.onnx"])


def test_typed_data_of_every_element_type(bin_dir, tmp_path):
    tensors = [
        helper.make_tensor(name, code, [3], np.array([1, 0, 1]).astype(helper.tensor_dtype_to_np_dtype(code)))
        for name, code in TensorProto.DataType.items()
        if code not in (TensorProto.UNDEFINED, TensorProto.STRING)
    ]
    assert not any(tensor.raw_data for tensor in tensors)
    onnx.save(helper.make_model(helper.make_graph([], "g", [], [], tensors)), tmp_path / "typed.onnx")
    assert_round_trips(bin_dir, tmp_path, [tmp_path / "typed.onnx"])
