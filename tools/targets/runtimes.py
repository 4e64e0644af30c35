"""A release of onnxruntime in a child process, since each has its own environment and a bad model may crash it."""

import contextlib
import hashlib
import pickle
import select
import sqlite3
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import worker

PATIENCE_SECONDS = 60


@dataclass
class Outcome:
    failed_at: str  # "load", "run" or "crash"; empty if all went well.
    message: str = ""
    outputs: Any = None

    @property
    def loads(self) -> bool:
        return self.failed_at in ("", "run")


class Runtime:
    """`cache` is a file that keeps what this release has answered."""

    def __init__(self, python: str = sys.executable, cache: Path | None = None) -> None:
        self._python = python
        self._child: subprocess.Popen[bytes] | None = None
        self.version, self.kernels, self.schemas = self._ask(None)
        self.release: str = self.version.rsplit(".", 1)[0]
        self._answers = sqlite3.connect(cache or ":memory:", isolation_level=None)
        self._answers.execute("pragma synchronous = off")
        self._answers.execute("create table if not exists answers (question blob primary key, answer blob)")

    def attempt(self, model: bytes | str, feeds: dict[str, Any] | None = None, optimize: bool = True) -> Outcome:
        """Loads a model or a file, and runs it if there are feeds."""
        question = (model, feeds and {name: worker.pack(value) for name, value in feeds.items()}, optimize)
        key = hashlib.sha256(repr((self.version, question)).encode()).digest()
        if known := self._answers.execute("select answer from answers where question = ?", (key,)).fetchone():
            stage, result = pickle.loads(known[0])
        else:
            stage, result = self._ask(question) or ("crash", "the process died or hung")
            self._answers.execute("insert into answers values (?, ?)", (key, pickle.dumps((stage, result))))
        return Outcome(stage, result) if stage else Outcome("", outputs=worker.unpack(result))

    def close(self) -> None:
        if self._child is not None:
            self._child.kill()
            self._child.communicate()
            self._child = None

    def _ask(self, question: Any) -> Any:
        if self._child is None:
            pipe = subprocess.PIPE
            self._child = subprocess.Popen([self._python, worker.__file__], stdin=pipe, stdout=pipe)
        assert self._child.stdin is not None and self._child.stdout is not None
        with contextlib.suppress(EOFError, BrokenPipeError):
            pickle.dump(question, self._child.stdin, protocol=4)
            self._child.stdin.flush()
            if select.select([self._child.stdout], [], [], PATIENCE_SECONDS)[0]:
                return pickle.load(self._child.stdout)
        self.close()
        return None
