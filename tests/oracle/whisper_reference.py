"""Small random Whisper checkpoints, and a numpy model that shares nothing with the example: no cache, no batch."""

import math

import numpy as np

CONFIG = {
    "model_type": "whisper",
    "activation_function": "gelu",
    "vocab_size": 23,
    "num_mel_bins": 5,
    "d_model": 24,
    "encoder_layers": 2,
    "encoder_attention_heads": 4,
    "encoder_ffn_dim": 40,
    "max_source_positions": 9,
    "decoder_layers": 3,
    "decoder_attention_heads": 3,
    "decoder_ffn_dim": 32,
    "max_target_positions": 16,
    "eos_token_id": 0,
}


def random_weights(config, dtype=np.float32):
    rng = np.random.default_rng(7)
    width = config["d_model"]
    weights = {}

    def add(name, *shape, bias=True):
        is_norm = len(shape) == 1
        spread = 2 / math.sqrt(math.prod(shape[1:]))
        weights[f"{name}.weight"] = rng.uniform(0.5, 1.5, shape) if is_norm else rng.normal(0, spread, shape)
        if bias:
            weights[f"{name}.bias"] = rng.normal(0, 0.1, shape[0])

    add("model.encoder.conv1", width, config["num_mel_bins"], 3)
    add("model.encoder.conv2", width, width, 3)
    add("model.encoder.embed_positions", config["max_source_positions"], width, bias=False)
    add("model.decoder.embed_positions", config["max_target_positions"], width, bias=False)
    add("model.decoder.embed_tokens", config["vocab_size"], width, bias=False)
    if not config.get("tie_word_embeddings", True):
        add("proj_out", config["vocab_size"], width, bias=False)
    for stack, attentions in {"encoder": ["self_attn"], "decoder": ["self_attn", "encoder_attn"]}.items():
        add(f"model.{stack}.layer_norm", width)
        for layer in (f"model.{stack}.layers.{i}" for i in range(config[f"{stack}_layers"])):
            for attention in attentions:
                add(f"{layer}.{attention}_layer_norm", width)
                for part in ("q", "k", "v", "out"):
                    add(f"{layer}.{attention}.{part}_proj", width, width, bias=part != "k")
            add(f"{layer}.final_layer_norm", width)
            add(f"{layer}.fc1", config[f"{stack}_ffn_dim"], width)
            add(f"{layer}.fc2", width, config[f"{stack}_ffn_dim"])
    return {name: array.astype(dtype) for name, array in weights.items()}


def gelu(x):
    return x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


class Whisper:
    """Works on one recording, in float64."""

    def __init__(self, config, weights):
        self.config = config
        self.w = {name: array.astype(np.float64) for name, array in weights.items()}

    def linear(self, x, name):
        return x @ self.w[f"{name}.weight"].T + self.w.get(f"{name}.bias", 0)

    def norm(self, x, name):
        standard = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return standard * self.w[f"{name}.weight"] + self.w[f"{name}.bias"]

    def attention(self, x, source, name, heads, causal=False):
        projected = (self.linear(y, f"{name}.{part}_proj") for part, y in {"q": x, "k": source, "v": source}.items())
        mixed = []
        for q, k, v in zip(*(np.hsplit(each, heads) for each in projected), strict=True):
            shares = np.exp(q @ k.T / math.sqrt(q.shape[1]))
            shares = np.tril(shares) if causal else shares
            mixed.append(shares / shares.sum(-1, keepdims=True) @ v)
        return self.linear(np.hstack(mixed), f"{name}.out_proj")

    def stack(self, x, name, audio=None):
        heads = self.config[f"{name}_attention_heads"]
        x = x + self.w[f"model.{name}.embed_positions.weight"][: len(x)]
        for layer in (f"model.{name}.layers.{i}" for i in range(self.config[f"{name}_layers"])):
            h = self.norm(x, f"{layer}.self_attn_layer_norm")
            x = x + self.attention(h, h, f"{layer}.self_attn", heads, causal=name == "decoder")
            if name == "decoder":
                h = self.norm(x, f"{layer}.encoder_attn_layer_norm")
                x = x + self.attention(h, audio, f"{layer}.encoder_attn", heads)
            h = self.norm(x, f"{layer}.final_layer_norm")
            x = x + self.linear(gelu(self.linear(h, f"{layer}.fc1")), f"{layer}.fc2")
        return self.norm(x, f"model.{name}.layer_norm")

    def encode(self, features):
        x = features.T
        for name, stride in {"model.encoder.conv1": 1, "model.encoder.conv2": 2}.items():
            windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(1, 1), (0, 0)]), 3, axis=0)[::stride]
            x = gelu(np.einsum("tik,oik->to", windows, self.w[f"{name}.weight"]) + self.w[f"{name}.bias"])
        return self.stack(x, "encoder")

    def generate(self, features, prompt, max_new_tokens):
        """The new tokens, up to and with the end token, and the logits of each."""
        audio, embedding = self.encode(features), self.w["model.decoder.embed_tokens.weight"]
        tokens, logits = [], []
        for _ in range(min(max_new_tokens, self.config["max_target_positions"] - len(prompt))):
            state = self.stack(embedding[[*prompt, *tokens]], "decoder", audio)[-1]
            logits.append(self.w.get("proj_out.weight", embedding) @ state)
            tokens.append(int(logits[-1].argmax()))
            if tokens[-1] == self.config["eos_token_id"]:
                break
        return tokens, np.array(logits)
