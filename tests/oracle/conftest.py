"""Tests that judge our programs' models against onnx, onnxruntime, numpy and scikit-learn."""

import os
from pathlib import Path

import pytest
from networks import Command


@pytest.fixture(scope="session")
def bin_dir() -> Path:
    """The folder of the built programs."""
    folder = os.environ.get("ONNXDET_BIN")
    if not folder or not Path(folder).is_dir():
        pytest.fail("set ONNXDET_BIN to the bin folder of a build")
    return Path(folder).resolve()


@pytest.fixture
def command(bin_dir, tmp_path):
    return Command(bin_dir, tmp_path)
