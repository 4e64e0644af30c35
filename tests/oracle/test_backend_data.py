"""Inference on onnx's backend test data, with every type removed but those of the inputs."""

from dataclasses import dataclass
from pathlib import Path

import onnx
import pytest
from inference import describe, holds, infer_all, innermost_dims
from onnx import numpy_helper

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"

# The models on which we claim less than onnx does, and why.
DEAD_BRANCH = "a branch that cannot run splits 5 elements in 4; onnx gives the parts the sizes 2, 2, 2 and -1"
BLUNTER = {
    "test_affine_grid_3d_expanded": DEAD_BRANCH,
    "test_affine_grid_3d_align_corners_expanded": DEAD_BRANCH,
    "test_loop13_seq": "onnx calls the result a sequence of scalars, but it holds vectors",
    "test_loop16_seq_none": "onnx keeps the declaration of the body, a sequence of scalars, but it holds vectors",
}


@dataclass
class Sample:
    name: str
    original: onnx.ModelProto
    stripped: onnx.ModelProto
    data_sets: list
    ours: onnx.ModelProto | str = ""


def graphs_in(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_in(attribute.g)


def without_types(original):
    model = onnx.ModelProto()
    model.CopyFrom(original)
    for graph in graphs_in(model.graph):
        del graph.value_info[:]
    for output in model.graph.output:
        output.ClearField("type")
    return model


def read_value(path, declared):
    kind = declared.type.WhichOneof("value")
    if kind == "sequence_type":
        return numpy_helper.to_list(onnx.SequenceProto.FromString(path.read_bytes()))
    if kind == "optional_type":
        return numpy_helper.to_optional(onnx.OptionalProto.FromString(path.read_bytes()))
    return numpy_helper.to_array(onnx.load_tensor(str(path)))


def true_outputs(sample):
    """For each data set, the sizes of the inputs' symbols and the outputs."""
    graph = sample.original.graph
    weights = {tensor.name for tensor in graph.initializer}
    for prefix in sample.data_sets:
        sizes = {}
        for index, value in enumerate(value for value in graph.input if value.name not in weights):
            for axis, dim in enumerate(innermost_dims(value.type) or []):
                if dim.dim_param:
                    fed = read_value(Path(f"{prefix}input_{index}.pb"), value)
                    sizes[dim.dim_param] = [x.shape[axis] for x in fed] if isinstance(fed, list) else fed.shape[axis]
        yield sizes, [read_value(Path(f"{prefix}output_{i}.pb"), value) for i, value in enumerate(graph.output)]


@pytest.fixture(scope="module")
def samples(bin_dir, tmp_path_factory):
    found = []
    for path in sorted(DATA.rglob("*.onnx")):
        model = onnx.load(path)
        if any(entry.domain in ("", "ai.onnx") and entry.version < 7 for entry in model.opset_import):
            continue
        if path.name == "model.onnx":
            name, data_sets = path.parent.name, [f"{folder}/" for folder in path.parent.glob("test_data_set_*")]
        else:
            name, data_sets = path.stem, [f"{path.with_suffix('')}_"]
        found.append(Sample(name, model, without_types(model), data_sets))
    results = infer_all(bin_dir, tmp_path_factory.mktemp("backend"), [sample.stripped for sample in found])
    for sample, result in zip(found, results, strict=True):
        sample.ours = result
    return found


def inferred(samples):
    return [sample for sample in samples if not isinstance(sample.ours, str)]


def test_none_is_refused(samples):
    assert len(samples) == 1799
    refusals = [f"{sample.name}: {sample.ours}" for sample in samples if isinstance(sample.ours, str)]
    assert not refusals, "\n".join(refusals)


def test_no_claim_contradicts_the_true_output(samples):
    faults = []
    for sample in inferred(samples):
        assert sample.data_sets, sample.name
        for sizes, values in true_outputs(sample):
            for output, value in zip(sample.ours.graph.output, values, strict=True):
                if not holds(output.type, value, sizes):
                    faults.append(f"{sample.name}: {output.name} is not {describe(output.type)}")
    assert not faults, "\n".join(faults)


def types_in(model):
    """By the graph's position and the value's name, as sibling subgraphs may use one name."""
    return {
        (position, value.name): value.type
        for position, graph in enumerate(graphs_in(model.graph))
        for value in [*graph.value_info, *graph.output]
    }


def is_as_sharp(ours, theirs, symbols):
    """The names that onnx makes up for sizes it does not know say nothing, so only the inputs' symbols count."""
    if ours.WhichOneof("value") is None:
        return theirs.WhichOneof("value") is None
    our_dims, their_dims = innermost_dims(ours), innermost_dims(theirs)
    if their_dims is None:
        return True
    if our_dims is None or len(our_dims) != len(their_dims):
        return False
    return all(
        our == their if their.HasField("dim_value") else their.dim_param not in symbols or our.WhichOneof("value")
        for our, their in zip(our_dims, their_dims, strict=True)
    )


def test_every_value_is_as_sharp_as_onnx_infers_it(samples):
    blunter = {}
    for sample in inferred(samples):
        ours = types_in(sample.ours)
        symbols = {dim.dim_param for value in sample.original.graph.input for dim in innermost_dims(value.type) or []}
        for key, theirs in types_in(onnx.shape_inference.infer_shapes(sample.stripped, data_prop=True)).items():
            our_type = ours.get(key, onnx.TypeProto())
            if not is_as_sharp(our_type, theirs, symbols - {""}):
                blunter.setdefault(sample.name, f"{key[1]} is {describe(our_type)}, not {describe(theirs)}")
    unexplained = [f"{name}: {fault}" for name, fault in blunter.items() if name not in BLUNTER]
    assert not unexplained, "\n".join(unexplained)
    assert blunter.keys() == BLUNTER.keys()
