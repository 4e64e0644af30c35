"""Small random Llama checkpoints, and a numpy decoder that shares nothing with the example: no cache, no batch."""

import json
import struct

import ml_dtypes
import numpy as np

DTYPES = {"F32": np.float32, "F16": np.float16, "BF16": ml_dtypes.bfloat16}
CONFIG = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "hidden_act": "silu",
    "vocab_size": 61,
    "hidden_size": 48,
    "intermediate_size": 80,
    "num_hidden_layers": 2,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "max_position_embeddings": 64,
    "rms_norm_eps": 1e-05,
    "rope_theta": 500.0,
    "rope_scaling": None,
    "tie_word_embeddings": False,
    "torch_dtype": "float32",
}


def head_size(config):
    return config.get("head_dim", config["hidden_size"] // config["num_attention_heads"])


def random_weights(config, dtype="F32"):
    rng = np.random.default_rng(7)
    hidden, inner = config["hidden_size"], config["intermediate_size"]
    queries, keys = (config[f"num_{kind}_heads"] * head_size(config) for kind in ("attention", "key_value"))
    matrices = {} if config["tie_word_embeddings"] else {"lm_head": (config["vocab_size"], hidden)}
    weights = {
        "model.embed_tokens.weight": rng.normal(0, 0.5, (config["vocab_size"], hidden)),
        "model.norm.weight": rng.uniform(0.5, 1.5, hidden),
    }
    for layer in (f"model.layers.{i}" for i in range(config["num_hidden_layers"])):
        for name in ("input_layernorm", "post_attention_layernorm"):
            weights[f"{layer}.{name}.weight"] = rng.uniform(0.5, 1.5, hidden)
        attention = {"q": (queries, hidden), "k": (keys, hidden), "v": (keys, hidden), "o": (hidden, queries)}
        mlp = {"gate": (inner, hidden), "up": (inner, hidden), "down": (hidden, inner)}
        matrices |= {f"{layer}.self_attn.{name}_proj": shape for name, shape in attention.items()}
        matrices |= {f"{layer}.mlp.{name}_proj": shape for name, shape in mlp.items()}
    for name, shape in matrices.items():
        weights[f"{name}.weight"] = rng.normal(0, shape[1] ** -0.5, shape)
        if name != "lm_head" and config.get("mlp_bias" if ".mlp." in name else "attention_bias"):
            weights[f"{name}.bias"] = rng.normal(0, 0.3, shape[0])
    return {name: array.astype(DTYPES[dtype]) for name, array in weights.items()}


def safetensors(weights) -> bytes:
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, array in weights.items():
        dtype = next(key for key, value in DTYPES.items() if array.dtype == value)
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": [len(data), len(data) + array.nbytes]}
        data += array.tobytes()
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def write_checkpoint(folder, config, weights):
    (folder / "config.json").write_text(json.dumps(config, indent=2))
    (folder / "model.safetensors").write_bytes(safetensors(weights))


def rounded_to_int4(matrix, block):
    result = matrix.astype(np.float32)
    for row in result:
        for start in range(0, len(row), block):
            run = row[start : start + block]
            scale = (run.min() if -run.min() >= run.max() else run.max()) / np.float32(-8)
            run[:] = np.clip(np.rint(run / scale), -8, 7) * scale
    return result


def rotary_frequencies(config):
    scaling = config.get("rope_parameters") or config.get("rope_scaling") or {}
    theta = scaling.get("rope_theta", config.get("rope_theta"))
    frequencies = theta ** (-np.arange(0, head_size(config), 2) / head_size(config))
    if scaling.get("rope_type") != "llama3":
        return frequencies / scaling.get("factor", 1)
    context = scaling["original_max_position_embeddings"]
    low, high = scaling["low_freq_factor"], scaling["high_freq_factor"]
    for i, frequency in enumerate(frequencies):
        wavelength = 2 * np.pi / frequency
        if wavelength > context / low:
            frequencies[i] = frequency / scaling["factor"]
        elif wavelength > context / high:
            frequencies[i] = np.interp(context / wavelength, [low, high], [frequency / scaling["factor"], frequency])
    return frequencies


def logits(config, weights, tokens):
    """For every position of one sequence, in float64."""
    w = {name: array.astype(np.float64) for name, array in weights.items()}
    count, size = len(tokens), head_size(config)
    turn = np.exp(1j * np.outer(np.arange(count), rotary_frequencies(config)))

    def norm(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + config["rms_norm_eps"]) * w[f"{name}.weight"]

    def linear(x, name):
        return x @ w[f"{name}.weight"].T + w.get(f"{name}.bias", 0)

    def rotated(head):
        return (head[:, : size // 2] + 1j * head[:, size // 2 :]) * turn

    x = w["model.embed_tokens.weight"][tokens]
    for layer in (f"model.layers.{i}" for i in range(config["num_hidden_layers"])):
        h = norm(x, f"{layer}.input_layernorm")
        q, k, v = (linear(h, f"{layer}.self_attn.{name}_proj").reshape(count, -1, size) for name in "qkv")
        heads = []
        for head in range(q.shape[1]):
            shared = head * k.shape[1] // q.shape[1]
            scores = (rotated(q[:, head]) @ rotated(k[:, shared]).conj().T).real / np.sqrt(size)
            attention = np.tril(np.exp(scores))
            heads.append(attention / attention.sum(-1, keepdims=True) @ v[:, shared])
        x = x + linear(np.hstack(heads), f"{layer}.self_attn.o_proj")
        h = norm(x, f"{layer}.post_attention_layernorm")
        gate = linear(h, f"{layer}.mlp.gate_proj")
        x = x + linear(gate / (1 + np.exp(-gate)) * linear(h, f"{layer}.mlp.up_proj"), f"{layer}.mlp.down_proj")
    return linear(norm(x, "model.norm"), "model.embed_tokens" if config["tie_word_embeddings"] else "lm_head")
