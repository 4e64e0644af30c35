"""Runs our inference on a batch of models, and judges its claims against real values and against onnx's inference."""

import numpy as np
import onnx
from onnx import helper
from support import run


def infer_all(bin_dir, folder, models) -> list:
    """For each model, the inferred ModelProto or the text of its refusal."""
    paths = [folder / f"{index}.onnx" for index in range(len(models))]
    for path, model in zip(paths, models, strict=True):
        path.write_bytes(model.SerializeToString())
    run(bin_dir / "oracle_infer_batch", folder)
    refusals = [path.with_suffix(".refused") for path in paths]
    return [
        refusal.read_text(encoding="utf-8")
        if refusal.exists()
        else onnx.load_from_string(refusal.with_suffix(".inferred").read_bytes())
        for refusal in refusals
    ]


def claimed_size(dim, sizes):
    """The number that a dimension stands for once the symbols have these sizes; None if it is unknown."""
    if dim.HasField("dim_value"):
        return dim.dim_value
    if not dim.dim_param:
        return None
    if dim.dim_param in sizes:
        return sizes[dim.dim_param]
    return eval(dim.dim_param, {"__builtins__": {}, "min": min, "max": max}, sizes)


def _element_type(array):
    return onnx.TensorProto.STRING if array.dtype.kind in "OU" else helper.np_dtype_to_tensor_dtype(array.dtype)


def _at(sizes, index):
    """A symbol in the type of a sequence may have a list of sizes, one for each position."""
    return {symbol: size[index] if isinstance(size, list) else size for symbol, size in sizes.items()}


def holds(claim: onnx.TypeProto, value, sizes) -> bool:
    """Whether a value (an array, a list, a dict, or None for an empty optional) has the claimed type."""
    kind = claim.WhichOneof("value")
    if kind == "optional_type":
        return value is None or holds(claim.optional_type.elem_type, value, sizes)
    if kind == "sequence_type":
        return isinstance(value, list) and all(
            holds(claim.sequence_type.elem_type, item, _at(sizes, index)) for index, item in enumerate(value)
        )
    if kind == "map_type":
        key = str if claim.map_type.key_type == onnx.TensorProto.STRING else int
        return isinstance(value, dict) and all(isinstance(item, key) for item in value)
    if kind != "tensor_type" or not isinstance(value, np.ndarray):
        return False
    if claim.tensor_type.elem_type != _element_type(value):
        return False
    if not claim.tensor_type.HasField("shape"):
        return True
    dims = claim.tensor_type.shape.dim
    return len(dims) == value.ndim and all(
        claimed_size(dim, sizes) in (None, size) for dim, size in zip(dims, value.shape, strict=True)
    )


def innermost_dims(claim: onnx.TypeProto):
    """The dimensions of the tensor inside any sequences, optionals and maps; None if there is no rank."""
    kind = claim.WhichOneof("value")
    if kind is None:
        return None
    inner = getattr(claim, kind)
    if kind.endswith("tensor_type"):
        return list(inner.shape.dim) if inner.HasField("shape") else None
    return innermost_dims(inner.value_type if kind == "map_type" else inner.elem_type)


def is_resolved(claim: onnx.TypeProto) -> bool:
    """Whether every dimension is a number or an expression."""
    dims = innermost_dims(claim)
    return dims is not None and all(dim.HasField("dim_value") or dim.dim_param for dim in dims)


def describe(claim: onnx.TypeProto) -> str:
    return onnx.printer.to_text(helper.make_graph([], "g", [helper.make_value_info("value", claim)], [])).split("=>")[0]
