"""Builds, checks, simplifies and quantizes ONNX models, with the same bytes on every machine.

Start with `GraphBuilder` and the functions of `op`, or with `load`.
"""

from . import contrib as contrib
from . import op as op
from ._core import *  # noqa: F403
from ._core import __version__ as __version__
from ._errors import Error as Error
