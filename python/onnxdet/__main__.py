"""The `onnxdet` command."""

import os
import signal
import sys

from . import _core


def main() -> int:
    # The command is C++ to its end, so it takes these signals as a program of its own would.
    for name in ("SIGINT", "SIGPIPE"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    return _core._run_command([os.fsencode(word) for word in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
