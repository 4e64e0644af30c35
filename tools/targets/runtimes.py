"""A release of onnxruntime in a child process, since each has its own environment and a bad model may crash it."""

import contextlib
import functools
import hashlib
import os
import pickle
import select
import sqlite3
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import registries
import worker

PATIENCE_SECONDS = 60
RELEASES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "onnxdet/releases")
FIRST_FROM_NPM = 23  # conda-forge has every release before 1.23, and few after it.


def worker_command(version: str) -> list[str]:
    """Installs the release if need be."""
    folder = RELEASES / version
    if int(version.split(".")[1]) < FIRST_FROM_NPM:
        if not folder.exists():
            create = ["micromamba", "create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
            subprocess.run([*create, "--prefix", folder, f"onnxruntime={version}=*cpu"], check=True)
        return [str(folder / "bin/python"), worker.__file__]
    library = folder / "libonnxruntime.so.1"
    if not library.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", scratch]
            subprocess.run([*install, f"onnxruntime-node@{version}"], check=True)
            next(Path(scratch).rglob("linux/x64/libonnxruntime.so.1*")).rename(library)
    return [sys.executable, worker.__file__, str(library)]


@dataclass
class Outcome:
    failed_at: str  # "load", "run" or "crash"; empty if all went well.
    message: str = ""
    outputs: Any = None

    @property
    def loads(self) -> bool:
        return self.failed_at in ("", "run")


class Runtime:
    """A version such as "1.31.1", or else this Python's package. `cache` is a file that keeps its answers."""

    def __init__(self, version: str | None = None, cache: Path | None = None) -> None:
        self._command = worker_command(version) if version else [sys.executable, worker.__file__]
        self._child: subprocess.Popen[bytes] | None = None
        self.version: str = self._ask("version")
        self.release: str = self.version.rsplit(".", 1)[0]
        self._answers = sqlite3.connect(cache or ":memory:", isolation_level=None)
        self._answers.execute("pragma synchronous = off")
        self._answers.execute("create table if not exists answers (question blob primary key, answer blob)")

    @functools.cached_property
    def registered(self) -> tuple[list[registries.Schema], list[registries.Kernel]]:
        text = '<ir_version: 8, opset_import: ["": 13]> g (float x) => (float y) { y = Neg (x) }'
        schemas, kernels = self._ask("registered", onnx.parser.parse_model(text).SerializeToString())
        return schemas, kernels

    def attempt(self, model: bytes | str, feeds: dict[str, Any] | None = None, optimize: bool = True) -> Outcome:
        """Loads a model or a file, and runs it if there are feeds."""
        question = (model, feeds and {name: worker.pack(value) for name, value in feeds.items()}, optimize)
        key = hashlib.sha256(repr((self.version, question)).encode()).digest()
        if known := self._answers.execute("select answer from answers where question = ?", (key,)).fetchone():
            stage, result = pickle.loads(known[0])
        else:
            stage, result = self._ask("attempt", *question) or ("crash", "the process died or hung")
            self._answers.execute("insert into answers values (?, ?)", (key, pickle.dumps((stage, result))))
        return Outcome(stage, result) if stage else Outcome("", outputs=worker.unpack(result))

    def close(self) -> None:
        if self._child is not None:
            self._child.kill()
            self._child.communicate()
            self._child = None

    def _ask(self, *question: Any) -> Any:
        if self._child is None:
            pipe = subprocess.PIPE
            self._child = subprocess.Popen(self._command, stdin=pipe, stdout=pipe)
        assert self._child.stdin is not None and self._child.stdout is not None
        with contextlib.suppress(EOFError, BrokenPipeError):
            pickle.dump(question, self._child.stdin, protocol=4)
            self._child.stdin.flush()
            if select.select([self._child.stdout], [], [], PATIENCE_SECONDS)[0]:
                return pickle.load(self._child.stdout)
        self.close()
        return None
