"""The names that the annotations use for what a function takes."""

from collections.abc import Mapping, Sequence
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]
DTypeLike: TypeAlias = DType | type | str | int
TypeLike: TypeAlias = _core.Type | DTypeLike
TensorLike: TypeAlias = _core.Tensor | Array | np.generic | Sequence[Any] | float

Size: TypeAlias = int | _core.Dim
SizeLike: TypeAlias = Size | _core.AxisSize | np.integer[Any] | str | None
Shape: TypeAlias = tuple[Size, ...]
ShapeLike: TypeAlias = Sequence[SizeLike]

Operand: TypeAlias = _core.Value | _core.AxisSize | _core.Dim | TensorLike | str | None
Values: TypeAlias = _core.Value | Sequence[_core.Value]
_IndexItem: TypeAlias = Operand | slice | EllipsisType
Index: TypeAlias = _IndexItem | tuple[_IndexItem, ...]

Floats: TypeAlias = Sequence[float] | Array
Integers: TypeAlias = Sequence[Size] | Array
Strings: TypeAlias = Sequence[str] | Array
Attributes: TypeAlias = Mapping[str, object]

OperatorName: TypeAlias = str | tuple[str, str] | _core.UncheckedOperator
Operators: TypeAlias = _core.OperatorLibrary | _core.CustomOperator | Sequence[_core.CustomOperator]
TargetLike: TypeAlias = _core.Target | str

Replacement: TypeAlias = _core.Value | _core.ValueView | TensorLike
Subject: TypeAlias = _core.Model | _core.GraphView | _core.FunctionView | _core.NodeView | _core.ValueView
