"""onnxruntime's own operators, as typed functions."""

from ._generated_contrib import *  # noqa: F403
