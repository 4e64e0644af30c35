"""Tokens a second of examples/llama in onnxruntime, fused beside unfused, on a checkpoint with random weights.

The variants take turns on one thread, and are timed by the processor time of this process.
"""

import argparse
import json
import statistics
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime

HIDDEN, INNER, LAYERS, HEADS, KEY_HEADS, HEAD_SIZE, VOCABULARY = 512, 1408, 8, 8, 2, 64, 4096
PROMPT, GENERATED = 256, 32
# A name, the example's arguments, and the variant to compare it with.
VARIANTS = [
    ("float32", [], "float32"),
    ("float32, fused", ["--fused"], "float32"),
    ("4 bits", ["--int4"], "4 bits"),
    ("4 bits, fused", ["--int4", "--fused"], "4 bits"),
    ("4 bits, fused, 8-bit activations", ["--int4", "--fused", "--int8-activations"], "4 bits"),
]


def write_checkpoint(folder: Path) -> None:
    config = {
        "model_type": "llama",
        "vocab_size": VOCABULARY,
        "hidden_size": HIDDEN,
        "intermediate_size": INNER,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KEY_HEADS,
        "rms_norm_eps": 1e-5,
    }
    keys = KEY_HEADS * HEAD_SIZE
    layer = {
        "input_layernorm": [HIDDEN],
        "post_attention_layernorm": [HIDDEN],
        **{
            f"self_attn.{name}_proj": [rows, HIDDEN]
            for name, rows in zip("qkvo", [HIDDEN, keys, keys, HIDDEN], strict=True)
        },
        **{f"mlp.{name}_proj": [INNER, HIDDEN] for name in ("gate", "up")},
        "mlp.down_proj": [HIDDEN, INNER],
    }
    shapes = {"model.embed_tokens": [VOCABULARY, HIDDEN], "lm_head": [VOCABULARY, HIDDEN], "model.norm": [HIDDEN]}
    shapes |= {f"model.layers.{index}.{name}": shape for index in range(LAYERS) for name, shape in layer.items()}
    rng, header, data = np.random.default_rng(0), {}, bytearray()
    for name, shape in shapes.items():
        start = len(data)
        data += (rng.standard_normal(shape, np.float32) / np.float32(shape[-1] ** 0.5)).tobytes()
        header[f"{name}.weight"] = {"dtype": "F32", "shape": shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)


def tokens_a_second(session: onnxruntime.InferenceSession) -> tuple[float, float]:
    """While it reads the prompt, and while it generates through the cache."""
    names = [value.name for value in session.get_inputs()[3:]]
    cache = [np.zeros((1, KEY_HEADS, 0, HEAD_SIZE), np.float32)] * len(names)
    seconds = []
    for start, end in [(0, PROMPT), *((at, at + 1) for at in range(PROMPT, PROMPT + GENERATED))]:
        positions = np.arange(start, end, dtype=np.int64)[None]
        feed = {"input_ids": positions, "position_ids": positions, "attention_mask": np.ones((1, end), np.int64)}
        before = time.process_time()
        _, *cache = session.run(None, feed | dict(zip(names, cache, strict=True)))
        seconds.append(time.process_time() - before)
    return PROMPT / seconds[0], GENERATED / sum(seconds[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="example_llama")
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_checkpoint(folder)
        sessions = {}
        for index, (variant, flags, _) in enumerate(VARIANTS):
            path = folder / f"{index}.onnx"
            subprocess.run([arguments.program, folder, path, *flags], check=True, stdout=subprocess.DEVNULL)
            sessions[variant] = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        # The first round only warms up.
        rounds = [
            {variant: tokens_a_second(session) for variant, session in sessions.items()}
            for _ in range(arguments.rounds + 1)
        ][1:]

    print("| decoder | prompt, tokens/s | against unfused | generating, tokens/s | against unfused |")
    print("| --- | --- | --- | --- | --- |")
    for variant, _, base in VARIANTS:
        cells = [variant]
        for phase in (0, 1):
            speed = statistics.median(each[variant][phase] for each in rounds)
            ratio = statistics.median(each[variant][phase] / each[base][phase] for each in rounds)
            cells += [f"{speed:,.0f}", "" if variant == base else f"{ratio:.2f}"]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
