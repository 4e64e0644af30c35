"""The models of the sweep: ONNX's backend tests, and their float cases at other element types and opsets."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

BACKEND_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    feeds: dict[str, Any] | None = None  # None if it cannot be run from numpy.
    expected: list[Any] | None = None  # None if the reference evaluator is to say.
    meaning: onnx.ModelProto | None = None  # The same in a form that the reference evaluator gets right.

    def right_outputs(self) -> list[Any] | None:
        """None if the reference evaluator does not know either."""
        if self.expected is None and self.feeds is not None:
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("ignore")
                try:
                    self.expected = list(ReferenceEvaluator(self.meaning or self.model).run(None, self.feeds))
                except Exception:  # It raises whatever numpy does.
                    return None
        return self.expected


def is_numpys(value: onnx.ValueInfoProto) -> bool:
    """Whether onnxruntime's Python interface has an array for it."""
    return TensorProto.FLOAT <= value.type.tensor_type.elem_type <= TensorProto.UINT64


def is_runnable(model: onnx.ModelProto) -> bool:
    return all(is_numpys(value) for value in [*model.graph.input, *model.graph.output])


def backend_cases() -> Iterator[Case]:
    for folder in sorted(BACKEND_TESTS.iterdir()):
        case = Case(folder.name.removeprefix("test_"), onnx.load(folder / "model.onnx"))
        graph = case.model.graph
        if is_runnable(case.model):
            inputs, case.expected = (
                [numpy_helper.to_array(onnx.load_tensor(folder / f"test_data_set_0/{side}_{i}.pb")) for i in range(n)]
                for side, n in (("input", len(graph.input)), ("output", len(graph.output)))
            )
            case.feeds = {value.name: array for value, array in zip(graph.input, inputs, strict=True)}
        yield case


def opset_of(model: onnx.ModelProto) -> int:
    """Any will do for a model that does not import the default domain."""
    return next((entry.version for entry in model.opset_import if not entry.domain), 13)


def at_opset(model: onnx.ModelProto, opset: int) -> onnx.ModelProto:
    """The same nodes under another import, which may make them invalid or change their meaning."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    for entry in copy.opset_import:
        entry.version = entry.version if entry.domain else opset
    copy.ir_version = max(4, helper.find_min_ir_version_for(copy.opset_import, ignore_unknown=True))
    return copy


def infer_outputs(model: onnx.ModelProto) -> bool:
    """Declares the outputs as onnx infers them, and returns whether the model then passes its full check."""
    declared = [onnx.ValueInfoProto.FromString(output.SerializeToString()) for output in model.graph.output]
    for output in model.graph.output:
        output.ClearField("type")
    try:
        inferred = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True).graph.output
        for output, new, old in zip(model.graph.output, inferred, declared, strict=True):
            output.type.CopyFrom(new.type)
            if new.type.HasField("tensor_type") and not new.type.tensor_type.HasField("shape"):
                output.type.tensor_type.shape.dim.extend(
                    onnx.TensorShapeProto.Dimension() for _ in old.type.tensor_type.shape.dim
                )
                output.type.tensor_type.shape.SetInParent()
        onnx.checker.check_model(model)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


@np.errstate(all="ignore")
def converted_feed(array: Any, element_type: int) -> Any:
    dtype = helper.tensor_dtype_to_np_dtype(element_type)
    if dtype.kind not in "iub":
        return array.astype(str).astype(object) if dtype.kind == "O" else array.astype(dtype)
    # Small, and never zero, so that nothing overflows or divides by zero.
    small = np.clip(np.round(np.nan_to_num(array) * 2), -5, 5)
    return np.asarray(
        small > 0 if dtype.kind == "b" else np.where(small == 0, 1, abs(small) if dtype.kind == "u" else small), dtype
    )


def retyped(case: Case, opset: int) -> Iterator[Case]:
    """The valid twins of a case of one node, in which the float inputs that may change have another element type."""
    node = case.model.graph.node[0]
    if node.domain or not onnx.defs.has(node.op_type, opset):
        return
    formals = onnx.defs.get_schema(node.op_type, opset).inputs
    allowed = {name: formals[min(i, len(formals) - 1)].types for i, name in enumerate(node.input) if formals}
    for type_name, element_type in TensorProto.DataType.items():
        changing = [
            value.name
            for value in case.model.graph.input
            if value.type.tensor_type.elem_type == TensorProto.FLOAT
            and f"tensor({type_name.lower()})" in allowed.get(value.name, ())
        ]
        if not changing:
            continue
        twin = Case(f"{case.name}/{type_name.lower()}/{opset}", at_opset(case.model, opset))
        for value in twin.model.graph.input:
            if value.name in changing:
                value.type.tensor_type.elem_type = element_type
        if not infer_outputs(twin.model):
            continue
        if case.feeds is not None and is_runnable(twin.model):
            twin.feeds = {
                name: converted_feed(x, element_type) if name in changing else x for name, x in case.feeds.items()
            }
        yield twin


def form_of(case: Case) -> tuple[Any, ...]:
    """Cases of one form differ only in their sizes and numbers."""
    graph = case.model.graph
    words = sorted((given.name, given.s) for given in graph.node[0].attribute)
    return (
        graph.node[0].op_type,
        *(value.type.tensor_type.elem_type for value in graph.input),
        len(graph.output),
        *words,
    )


def one_node_cases() -> list[Case]:
    """One backend test of each form."""
    return list({form_of(case): case for case in backend_cases() if len(case.model.graph.node) == 1}.values())


def five_opsets(highest: int) -> list[int]:
    return [9, 13, 17, 19, highest] if highest > 19 else [9, 11, 13, 17, highest]
