"""ONNX's operators, as typed functions. Each means the operator's newest version, and is written for the builder's."""

from ._core import If as If
from ._core import Loop as Loop
from ._core import Scan as Scan
from ._core import SequenceMap as SequenceMap
from ._generated_op import *  # noqa: F403
