"""The one exception that the library raises."""

from ._core import ErrorCode


class Error(Exception):
    """Its message names the cause and, for a call of a builder, the caller's line.

    `node` and `value` are the names of what it is about in a finished model, or else empty.
    """

    __module__ = "onnxdet"

    def __init__(
        self, message: str, code: ErrorCode = ErrorCode.INVALID_ARGUMENT, node: str = "", value: str = ""
    ) -> None:
        super().__init__(message)
        self.code, self.node, self.value = code, node, value
