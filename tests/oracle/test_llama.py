"""examples/llama against a numpy decoder."""

import itertools
import json
import re

import llama_reference as reference
import numpy as np
import onnx
import pytest
from llama_reference import CONFIG
from support import check, run, session

STEPS = (0, 5, 6, 7, 8, 11)  # A prompt, three single tokens, then three at once.
LLAMA3 = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}


@pytest.fixture
def convert(bin_dir, tmp_path):
    def run_example(*arguments, status=0):
        return run(bin_dir / "example_llama", tmp_path, tmp_path / "model.onnx", *arguments, status=status)

    return run_example


def saved(folder):
    return [(folder / name).read_bytes() for name in ("model.onnx", "model.onnx.data")]


def worst_error(path, config, weights, dtype=np.float32, *, padding=(0, 2, 4), steps=STEPS, **options):
    """Runs a left-padded batch through the cache, in steps from one token to another."""
    decoder = session(path, **options)
    tokens = np.random.default_rng(1).integers(config["vocab_size"], size=(len(padding), 11))
    mask = (np.arange(11) >= np.array(padding)[:, None]).astype(np.int64)
    positions = np.maximum(mask.cumsum(1) - 1, 0)
    names = [value.name for value in decoder.get_inputs()[3:]]
    cache = [np.zeros((len(padding), config["num_key_value_heads"], 0, reference.head_size(config)), dtype)] * len(
        names
    )
    results = []
    for start, end in itertools.pairwise(steps):
        feed = {"input_ids": tokens[:, start:end], "position_ids": positions[:, start:end]}
        step, *cache = decoder.run(
            None, feed | {"attention_mask": mask[:, :end]} | dict(zip(names, cache, strict=True))
        )
        results.append(step)
    logits = np.concatenate(results, axis=1)
    errors = [logits[i, n:] - reference.logits(config, weights, tokens[i, n:]) for i, n in enumerate(padding)]
    return np.abs(np.concatenate(errors)).max()


SIZES = r"batch|(\d+\*|batch\*)?sequence|past|past\+sequence"


def assert_resolved(path):
    graph = onnx.load(path, load_external_data=False).graph
    types = {value.name: value.type.tensor_type for value in [*graph.value_info, *graph.output]}
    for name in (name for node in graph.node for name in node.output if name):
        assert types[name].HasField("shape"), name
        for dim in types[name].shape.dim:
            assert dim.HasField("dim_value") or re.fullmatch(SIZES, dim.dim_param), name


@pytest.mark.parametrize(
    ("dtype", "opset", "changes"),
    [
        ("F32", 21, {}),
        ("F16", 11, {"tie_word_embeddings": True}),
        ("BF16", 23, {"rope_scaling": LLAMA3, "head_dim": 16}),
        ("F32", 13, {"num_key_value_heads": 6, "attention_bias": True, "mlp_bias": True}),
        ("BF16", 17, {"num_key_value_heads": 1, "rope_scaling": {"type": "linear", "factor": 2}}),
        ("F32", 18, {"rope_theta": 100, "rope_parameters": {"rope_type": "default", "rope_theta": 100}}),
        ("F16", 26, {"tie_word_embeddings": True, "rope_scaling": LLAMA3}),
    ],
)
def test_logits_match_numpy(convert, tmp_path, dtype, opset, changes):
    config = CONFIG | changes
    weights = reference.random_weights(config, dtype)
    reference.write_checkpoint(tmp_path, config, weights)
    convert("--opset", opset)
    check(tmp_path / "model.onnx")
    assert_resolved(tmp_path / "model.onnx")
    error = worst_error(tmp_path / "model.onnx", config, weights)
    print(f"worst error {error:.1e}")
    assert error < 1e-4


@pytest.fixture
def weights(tmp_path):
    weights = reference.random_weights(CONFIG, "BF16")
    reference.write_checkpoint(tmp_path, CONFIG, weights)
    return weights


def test_a_tied_head_is_read_as_transformers_reads_it(convert, tmp_path):
    untied = CONFIG | {"vocab_size": 1100}
    tied, path = untied | {"tie_word_embeddings": True}, tmp_path / "model.onnx"
    weights = reference.random_weights(tied, "BF16")
    embedding = weights.pop("model.embed_tokens.weight")

    def converted(matrices):
        reference.write_checkpoint(tmp_path, tied, weights | matrices)
        convert()
        return saved(tmp_path)

    shared = converted({"model.embed_tokens.weight": embedding})
    assert converted({"lm_head.weight": embedding}) == shared
    assert converted({"model.embed_tokens.weight": embedding, "lm_head.weight": embedding.astype("f4")}) == shared

    different = {"model.embed_tokens.weight": embedding, "lm_head.weight": embedding.copy()}
    different["lm_head.weight"][-1] *= -1
    converted(different)
    assert worst_error(path, untied, weights | different) < 1e-4


def rounded(weights, block):
    matrices = [name for name, array in weights.items() if array.ndim == 2 and "embed" not in name]
    return weights | {name: reference.rounded_to_int4(weights[name], block) for name in matrices}


@pytest.mark.parametrize("block", [16, 32, 7])
def test_int4_matches_numpy_on_rounded_weights(convert, tmp_path, weights, block):
    convert("--int4", "--block", block)
    check(tmp_path / "model.onnx")
    assert_resolved(tmp_path / "model.onnx")
    expected = rounded(weights, block)
    assert worst_error(tmp_path / "model.onnx", CONFIG, expected, optimize=False) < 1e-4
    # onnxruntime's fused kernel rounds the activations to 8 bits.
    assert worst_error(tmp_path / "model.onnx", CONFIG, expected) < 0.2


@pytest.mark.parametrize("opset", [17, 23])
def test_float16(convert, tmp_path, weights, opset):
    convert("--float16", "--opset", opset)
    check(tmp_path / "model.onnx")
    assert worst_error(tmp_path / "model.onnx", CONFIG, weights, np.float16) < 0.03


def fused_error(path, *arguments):
    """GroupQueryAttention takes several tokens after cached ones only in a batch of one."""
    single_tokens = (0, *range(5, 12))
    return max(worst_error(path, *arguments, steps=single_tokens), worst_error(path, *arguments, padding=(2,)))


def operators_of(path):
    return {node.op_type for node in onnx.load(path, load_external_data=False).graph.node if node.domain}


@pytest.mark.parametrize(
    ("arguments", "changes", "tolerance"),
    [
        ([], {}, 1e-4),
        (["--opset", 11], {"rope_scaling": LLAMA3, "head_dim": 16, "attention_bias": True}, 1e-4),
        (["--opset", 23], {"num_key_value_heads": 6, "tie_word_embeddings": True}, 1e-4),
        (["--float16"], {}, 0.03),
    ],
)
def test_fused_logits_match_numpy(convert, tmp_path, arguments, changes, tolerance):
    config, path = CONFIG | changes, tmp_path / "model.onnx"
    weights = reference.random_weights(config, "BF16")
    reference.write_checkpoint(tmp_path, config, weights)
    convert("--fused", *arguments)
    check(path)
    assert_resolved(path)
    assert operators_of(path) == {"GroupQueryAttention", "RotaryEmbedding", "SkipSimplifiedLayerNormalization"}
    assert fused_error(path, config, weights, np.float16 if "--float16" in arguments else np.float32) < tolerance


@pytest.mark.parametrize(
    ("block", "more", "tolerance"), [(16, [], 1e-4), (32, [], 1e-4), (32, ["--int8-activations"], 0.2)]
)
def test_fused_int4_matches_numpy_on_rounded_weights(convert, tmp_path, weights, block, more, tolerance):
    convert("--fused", "--int4", "--block", block, "--opset", 17, *more)
    assert "MatMulNBits" in operators_of(tmp_path / "model.onnx")
    assert fused_error(tmp_path / "model.onnx", CONFIG, rounded(weights, block)) < tolerance


@pytest.mark.parametrize("release", ["1.20", "1.31"])
def test_the_fused_model_suits_its_target(bin_dir, convert, tmp_path, weights, release):
    convert("--fused", "--int4", "--target", f"onnxruntime-{release}")
    run(bin_dir / "onnxdet", "check", "--target", f"onnxruntime-{release}", tmp_path / "model.onnx")
    assert ("GroupQueryAttention" in operators_of(tmp_path / "model.onnx")) == (release == "1.31")
    assert fused_error(tmp_path / "model.onnx", CONFIG, rounded(weights, 32)) < 1e-4


def test_what_the_fused_kernels_refuse_is_refused(convert, tmp_path):
    config = CONFIG | {"head_dim": 12}
    reference.write_checkpoint(tmp_path, config, reference.random_weights(config))
    assert "power of 2" in convert("--fused", "--int4", "--block", 24, status=2).stderr
    assert "at most 256" in convert("--fused", "--int4", "--block", 512, status=2).stderr
    assert "multiple of 8" in convert("--fused", status=2).stderr


@pytest.mark.usefixtures("weights")
def test_the_spelling_of_the_config_does_not_matter(convert, tmp_path):
    convert()
    expected = saved(tmp_path)
    config = dict(reversed(CONFIG.items())) | {"rope_theta": 500, "hidden_size": 48.0, "_name_or_path": "modèle"}
    text = json.dumps(config, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "config.json").write_bytes(text.encode("utf-8-sig"))
    convert()
    assert saved(tmp_path) == expected
    (tmp_path / "config.json").write_bytes(text.encode("utf-16"))
    assert "UTF-8" in convert(status=2).stderr
    assert saved(tmp_path) == expected


def test_shards_give_the_same_files(convert, tmp_path, weights):
    convert()
    expected = saved(tmp_path)
    (tmp_path / "model.safetensors").unlink()
    shard_of = {name: f"part{i % 2}.safetensors" for i, name in enumerate(weights)}
    for shard in set(shard_of.values()):
        (tmp_path / shard).write_bytes(
            reference.safetensors({k: v for k, v in weights.items() if shard_of[k] == shard})
        )
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shard_of}))
    convert()
    assert saved(tmp_path) == expected


@pytest.mark.usefixtures("weights")
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"sliding_window": 8}, "sliding_window"),
        ({"final_logit_softcapping": 30}, "final_logit_softcapping"),
        ({"hidden_act": "gelu"}, "hidden_act"),
        ({"hidden_act": "\u202e"}, "\\u202e"),
        ({"a\u202e": 1}, "a\\xe2\\x80\\xae"),
        ({"model_type": "gemma"}, "model_type"),
        ({"rope_scaling": {"rope_type": "yarn", "factor": 2}}, "yarn"),
        ({"rope_scaling": LLAMA3 | {"beta_fast": 32}}, "rope_scaling.beta_fast"),
        ({"num_key_value_heads": 4}, "must divide"),
        ({"hidden_size": 47.5}, "whole number"),
        ({"vocab_size": "61"}, "positive number"),
        ({"rope_theta": None}, "null"),
        ({"rope_parameters": {"rope_theta": 100}}, "rope_theta"),
        ({"vocab_size": None}, "is missing"),
        ({"intermediate_size": 81}, "config.json implies [81,48]"),
        ({"num_hidden_layers": 1}, "model.layers.1"),
        ({"num_hidden_layers": 3}, "lacks"),
        ({"num_hidden_layers": 10**9}, "past the limit"),
    ],
)
def test_an_unsupported_config_is_refused(convert, tmp_path, changes, cause):
    (tmp_path / "config.json").write_text(json.dumps(CONFIG | changes))
    assert cause in convert(status=2).stderr
    assert not (tmp_path / "model.onnx").exists()


def test_a_broken_or_quantized_checkpoint_is_refused(convert, tmp_path, weights):
    path = tmp_path / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-1])
    assert "cut off" in convert(status=2).stderr
    path.write_bytes(reference.safetensors(weights).replace(b'"BF16"', b' "I16"'))
    assert "is int16, but only floats" in convert(status=2).stderr
