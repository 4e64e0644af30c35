"""What goes through other packages and programs, none of which the rest needs: onnx, pickle, zip and Graphviz."""

import importlib
import shutil
import subprocess
import zipfile
import zlib
from pathlib import Path
from typing import Any

from ._core import ErrorCode, Model, deserialize, to_dot
from ._errors import Error

MOST_DRAWN_NODES = 500  # Graphviz takes minutes for thousands, and a notebook draws whatever a cell ends with.


def proto_of(data: bytes) -> Any:
    try:
        onnx = importlib.import_module("onnx")
    except ModuleNotFoundError as error:
        raise ImportError("to_proto needs onnx: pip install onnx") from error
    return onnx.load_model_from_string(data)


def bytes_of(proto: Any) -> bytes:
    if getattr(getattr(proto, "DESCRIPTOR", None), "name", None) != "ModelProto":
        raise TypeError(f"expected an onnx.ModelProto, but got {type(proto).__name__}")
    return bytes(proto.SerializeToString())


def unpickle(data: bytes) -> Model:
    return deserialize(data)


def members_of(path: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except (OSError, zipfile.BadZipFile, zlib.error) as error:
        raise Error(f"cannot read {str(path)!r}: it is neither a folder nor a whole .npz file", ErrorCode.IO) from error


def drawing_of(model: Model) -> str | None:
    """Without one, a notebook shows the repr."""
    dot = shutil.which("dot")
    if dot is None or model.node_count > MOST_DRAWN_NODES:
        return None
    return subprocess.run([dot, "-Tsvg"], input=to_dot(model), capture_output=True, encoding="utf-8", check=True).stdout
