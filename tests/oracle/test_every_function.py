"""Every typed function gives a valid model with its defaults, and the same numbers at each opset that can say it."""

import re

import numpy as np
import pytest
from conversion import assert_same
from support import ROOT, check, run, session

HEADERS = [ROOT / "include/onnxdet/ops" / name for name in ("generated/functions.hpp", "control_flow.hpp")]
FUNCTIONS = sorted({name for path in HEADERS for name in re.findall(r"ONNXDET_API \w+ ([A-Z]\w*)\(", path.read_text())})
NOT_IN_RUNTIME = {"Adagrad", "Adam", "FlexAttention", "Gradient", "ImageDecoder", "Momentum"}
RANDOM = {"Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"}
NO_KERNEL = "NOT_IMPLEMENTED|is not a registered function/op|No Op registered"


@pytest.fixture(scope="module")
def folder(bin_dir, tmp_path_factory):
    path = tmp_path_factory.mktemp("every")
    run(bin_dir / "oracle_typed_operators", path, "every")
    return path


def data_for(value):
    noise = np.random.default_rng(1).uniform(0.1, 0.9, value.shape)
    return {
        "tensor(float)": noise.astype(np.float32),
        "tensor(int64)": (noise * 2).astype(np.int64),
        "tensor(uint8)": (noise * 9).astype(np.uint8),
        "tensor(bool)": noise > 0.5,
        "tensor(string)": np.where(noise > 0.6, "a", "b c").astype(object),
    }.get(value.type, {1: 0.5})


def test_the_list_is_complete(folder):
    assert len(FUNCTIONS) == 222 + len(["If", "Loop", "Scan", "SequenceMap"])
    assert sorted(path.name.removesuffix("_27.onnx") for path in folder.glob("*_27.onnx")) == FUNCTIONS


@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_is_valid_and_runs(folder, name):
    results = {}
    for path in sorted(folder.glob(f"{name}_*.onnx")):
        check(path)
        if path.stem.endswith("_27"):  # Newer than onnxruntime.
            continue
        try:
            runner = session(path)
        except Exception as refusal:
            if not re.search(NO_KERNEL, str(refusal)):
                raise
            continue
        results[path.stem] = runner.run(None, {value.name: data_for(value) for value in runner.get_inputs()})
        for declared, result in zip(runner.get_outputs(), results[path.stem], strict=True):
            if isinstance(result, np.ndarray) and all(isinstance(size, int) for size in declared.shape):
                assert list(result.shape) == declared.shape, path.stem
    assert bool(results) == (name not in NOT_IN_RUNTIME)
    for stem, result in results.items() if name not in RANDOM else ():
        assert_same(result, results[max(results)], stem)
