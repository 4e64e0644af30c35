"""examples/whisper against a numpy model."""

import itertools

import numpy as np
import pytest
from llama_reference import write_checkpoint
from support import check, run, session
from whisper_reference import CONFIG, Whisper, random_weights

# With these end tokens, two of the three recordings end, at different steps.
TIED = CONFIG | {"eos_token_id": 15}
UNTIED = CONFIG | {"eos_token_id": 17, "tie_word_embeddings": False}


@pytest.fixture
def convert(bin_dir, tmp_path):
    def run_example(*arguments, status=0):
        return run(bin_dir / "example_whisper", tmp_path, tmp_path / "model.onnx", *arguments, status=status)

    return run_example


def compare(model, reference, features, prompts, max_new_tokens):
    """Asserts that a batch gives the reference's tokens and logits, and returns the number of tokens in each row."""
    feed = {"input_features": features, "prompt": prompts, "max_new_tokens": np.array(max_new_tokens)}
    tokens, logits = model.run(["tokens", "logits"], feed)
    expected = [reference.generate(*row, max_new_tokens) for row in zip(features, prompts, strict=True)]
    lengths = [len(row_tokens) for row_tokens, _ in expected]
    for row, (row_tokens, row_logits) in enumerate(expected):
        padding = [reference.config["eos_token_id"]] * (max(lengths) - lengths[row])
        assert tokens[row].tolist() == row_tokens + padding
        np.testing.assert_allclose(logits[row, : lengths[row]], row_logits, rtol=0, atol=1e-4)
    return lengths


@pytest.mark.parametrize(
    ("opset", "config", "dtype"), [(13, TIED, np.float32), (21, UNTIED, np.float16), (23, TIED, np.float32)]
)
def test_tokens_and_logits_match_numpy(convert, tmp_path, opset, config, dtype):
    weights = random_weights(config, dtype)
    write_checkpoint(tmp_path, config, weights)
    convert("--opset", opset)
    check(tmp_path / "model.onnx")

    reference = Whisper(config, weights)
    rng = np.random.default_rng(1)
    features = rng.normal(size=(3, config["num_mel_bins"], 2 * config["max_source_positions"])).astype(np.float32)
    prompts = rng.integers(config["vocab_size"], size=(3, 4))
    room = config["max_target_positions"] - 4
    for optimize in (False, True):
        model = session(tmp_path / "model.onnx", optimize=optimize)
        pairs = [list(pair) for pair in itertools.combinations(range(3), 2)]
        lengths = [sorted(compare(model, reference, features[pair], prompts[pair], 100)) for pair in pairs]
        assert any(first < last < room for first, last in lengths), "no batch stopped early"
        assert any(last == room for _, last in lengths), "no batch used every position"
        assert max(compare(model, reference, features, prompts, 2)) == 2
        compare(model, reference, features[:1], prompts[:1, :1], 5)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model_type": "llama"}, "model_type"),
        ({"activation_function": "relu"}, "activation_function"),
        ({"scale_embedding": True}, "scale_embedding"),
        ({"decoder_attention_heads": 5}, "must divide d_model"),
        ({"eos_token_id": 23}, "from 0 to 22, not 23"),
        ({"eos_token_id": [1]}, "not an array"),
        ({"num_mel_bins": 6}, "config.json implies [24,6,3]"),
        ({"decoder_layers": 10**9}, 'lacks "model.decoder.layers.3'),
        ({"encoder_layers": 1}, 'has "model.encoder.layers.1'),
        ({"tie_word_embeddings": False}, 'lacks "proj_out.weight"'),
    ],
)
def test_a_config_that_does_not_fit_is_refused(convert, tmp_path, changes, cause):
    write_checkpoint(tmp_path, CONFIG | changes, random_weights(CONFIG))
    assert cause in convert(status=2).stderr
    assert not (tmp_path / "model.onnx").exists()
