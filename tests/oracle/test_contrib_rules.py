"""The rules of onnxruntime's own operators against its kernels: what they give, and what they refuse."""

import random

import numpy as np
import pytest
from contrib_cases import GENERATORS, SCALE, ZERO, fed, i32, ms, u8
from differential import build, compare
from inference import holds, infer_all
from onnxruntime import OrtValue
from onnxruntime.capi import _pybind_state as runtime
from support import evaluate, session

COUNT = 40
# The share of cases whose every size must be known, where some sizes depend on data.
RESOLVED = {"search": 0, "generation_step": 0.5, "other_convolution": 0.6, "rearranging": 0.7, "text": 0.2}


@pytest.mark.parametrize("generate", GENERATORS)
def test_claims_hold_in_onnxruntime(bin_dir, tmp_path, generate):
    compare(bin_dir, tmp_path, generate, count=COUNT, resolved=RESOLVED.get(generate.__name__, 1))


def test_every_operator_with_a_kernel_is_drawn_and_runs():
    ran = set()
    for generate in GENERATORS:
        rng = random.Random(generate.__name__)
        for case in {case.op: case for case in (generate(rng) for _ in range(COUNT))}.values():
            model, feed, _ = build(case, lambda: False)
            evaluate(model, feed, optimize=False)
            ran.add(case.op)
    on_cpu = {kernel.op_name for kernel in runtime.get_all_opkernel_def() if kernel.domain == "com.microsoft"}
    # The first needs AVX-512, the next a whole Whisper, the third a sparse input. The last has the test below.
    assert on_cpu - ran == {"MatMulFpQ4", "WhisperBeamSearch", "SparseToDenseMatMul", "SparseAttention"}


def test_sparse_attention_writes_into_its_cache(bin_dir, tmp_path):
    cache, keys = (1, 2, 32, 8), (1, 3, 16)
    layout = [fed((1, 3), np.int32), fed((1, 3), np.int32)]
    layout[0].value[:], layout[1].value[:] = [0, 1, 3], [0, 0, 1]
    inputs = [(1, 3, 32), keys, keys, cache, cache, *layout, i32(1, value=3), i32(1, value=3)]
    case = ms("SparseAttention", inputs, {"num_heads": 4, "kv_num_heads": 2, "sparse_block_size": 16}, 3)
    model, feed, _ = build(case, lambda: False)
    runner = session(model, optimize=False)
    binding = runner.io_binding()
    values = {name: OrtValue.ortvalue_from_numpy(array) for name, array in feed.items()}
    for name, value in values.items():
        binding.bind_ortvalue_input(name, value)
    binding.bind_output("out0")
    binding.bind_ortvalue_output("out1", values["in3"])
    binding.bind_ortvalue_output("out2", values["in4"])
    runner.run_with_iobinding(binding)
    (inferred,) = infer_all(bin_dir, tmp_path, [model])
    for output, value in zip(inferred.graph.output, binding.copy_outputs_to_cpu(), strict=True):
        assert [dim.dim_value for dim in output.type.tensor_type.shape.dim] == list(value.shape)
        assert holds(output.type, value, {})


def grouped(query, key, heads, key_heads, past=None, angles=None):
    inputs = [(1, 2, query), (1, 2, key), (1, 2, key), past, past, i32(1), np.array(2, np.int32), angles, angles]
    attributes = {"num_heads": heads, "kv_num_heads": key_heads, "do_rotary": int(bool(angles))}
    return ms("GroupQueryAttention", inputs, attributes, 3)


def packed(weight=(4, 2, 8), scales=(4, 2), zero=None, inner=32, **attributes):
    attributes = {"K": 32, "N": 4, "block_size": 16} | attributes
    return ms("MatMulNBits", [(3, inner), u8(*weight), scales, zero], attributes)


FAULTS = [
    (grouped(48, 32, 3, 2), "'num_heads'"),
    (grouped(24, 12, 2, 1), "the size of a head must be a multiple of 8"),
    (grouped(32, 16, 2, 1, past=(1, 2, 4, 16)), "(past_key) must have shape [1,1,?,16]"),
    (grouped(32, 16, 2, 1, angles=(8, 16)), "turns 16 pairs"),
    (packed(weight=(4, 2, 16)), "(B) must have shape [4,2,8]"),
    (packed(scales=(4, 3)), "(scales) must have shape [4,2] or [8]"),
    (packed(zero=u8(4, 2)), "(zero_points) must have shape [4,1] or [4]"),
    (packed(inner=31), "inner sizes 31 and 32"),
    (packed(block_size=24), "power of 2"),
    (packed(bits=3), "2, 4 or 8"),
    (
        ms("Attention", [(1, 2, 4), (4, 12), (12,)], {"num_heads": 3, "qkv_hidden_sizes": [4, 4, 4]}),
        "must be a multiple of 3",
    ),
    (ms("Attention", [(1, 2, 4), (4, 12), (12,), i32(1, 3)], {"num_heads": 2}), "(mask_index) must have shape"),
    (ms("MultiHeadAttention", [(1, 2, 4), (1, 3, 6), (1, 3, 6)], {"num_heads": 2}), "(key) must have shape [1,?,4]"),
    (ms("RotaryEmbedding", [(1, 2, 8), fed((1, 3), np.int64), (4, 4), (4, 4)]), "(position_ids) must have shape"),
    (ms("SkipLayerNormalization", [(1, 2, 4), (1, 2, 4), (5,)]), "(gamma) must have shape [4]"),
    (
        ms("EmbedLayerNormalization", [i32(1, 2), None, (5, 4), (5, 3), None, (4,), (4,)], outputs=2),
        "(position_embedding)",
    ),
    (ms("BiasGelu", [(2, 4), (3,)]), "(B) must have shape [4]"),
    (ms("FusedMatMul", [(2, 3), (3, 4)], {"transA": 1}), "inner sizes 2 and 3"),
    (ms("FusedConv", [(1, 3, 5, 5), (2, 4, 3, 3)], {"activation": "Relu"}), "has 3 channels"),
    (ms("QLinearAdd", [u8(2), (2,), ZERO, u8(2), SCALE, ZERO, SCALE]), "(A_scale) must be a scalar"),
    (ms("QLinearConcat", [SCALE, ZERO, u8(2, 3), SCALE, ZERO, u8(3, 3), SCALE, ZERO], {"axis": 1}), "shape [2,?]"),
    (ms("GatherBlockQuantized", [u8(4, 16), fed((2,), np.int64), (4, 1)], {"block_size": 16}), "shape [4,2]"),
]


def test_what_the_kernel_refuses_is_refused(bin_dir, tmp_path):
    built = [build(case, lambda: False) for case, _ in FAULTS]
    results = infer_all(bin_dir, tmp_path, [model for model, _, _ in built])
    for (case, words), (model, feed, _), result in zip(FAULTS, built, results, strict=True):
        with pytest.raises(Exception, match="ONNXRuntimeError"):
            evaluate(model, feed, optimize=False)
        assert isinstance(result, str), case
        assert words in result
