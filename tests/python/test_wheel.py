"""The wheel that pip builds, in a new environment outside the checkout."""

import os
import re
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["ONNXDET_BIN"]).parent
SHARED_SETTINGS = (
    "CMAKE_BUILD_TYPE",
    "CMAKE_CXX_COMPILER",
    "ONNXDET_VERIFY",
    "ONNXDET_UNITY_BUILD",
    "ONNXDET_WARNINGS_AS_ERRORS",
)


def build_wheel(folder):
    """It is built beside the suite and with its settings, so that the compiler cache has every object."""
    cache = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
    settings = [f"cmake.define.{name}={cache[name]}" for name in SHARED_SETTINGS[1:]]
    settings += [f"cmake.build-type={cache[SHARED_SETTINGS[0]]}", f"build-dir={BUILD}-wheel"]
    command = [
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-build-isolation",
        "--no-index",
        "--no-deps",
        "-w",
        folder,
        ROOT,
    ]
    subprocess.run(command + [f"--config-settings={setting}" for setting in settings], check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


def test_the_wheel_needs_only_numpy(tmp_path):
    wheel = build_wheel(tmp_path)
    assert {"onnxdet/py.typed", "onnxdet/_core.pyi"} <= set(zipfile.ZipFile(wheel).namelist())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        venv.create(folder)
        (packages,) = folder.glob("lib/python*/site-packages")
        (packages / "numpy").symlink_to(Path(np.__file__).parent)
        clean = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}

        def run(*command):
            return subprocess.run(command, cwd=folder, env=clean, capture_output=True, text=True, check=True).stdout

        run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-index", "--no-deps", wheel)
        first_snippet = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
        digest = run(folder / "bin/python", "-c", first_snippet).strip()
        assert f"# {digest}\n" in first_snippet
        assert run(BUILD / "bin/docs_README").strip() == digest
        assert run(folder / "bin/onnxdet", "fingerprint", "--bytes", "classifier.onnx").split()[0] == digest
        assert "protobuf" not in run("ldd", *packages.glob("onnxdet/_core*.so"))
