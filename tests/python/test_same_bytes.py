"""The same random programs in Python and in C++. tests/oracle/programs/steps.cpp has the same steps."""

import json
import os
import random
import subprocess
from pathlib import Path

import numpy as np
import onnxdet
from onnxdet import GraphBuilder, Type, op


def layer(g, a, b, n):
    with g.scope("layer"):
        return (a @ g.add_initializer("w", np.full((4, 4), n, np.float32))).hint("out")


def function_call(g, a, b, n):
    inputs = {"x": Type(np.float32, ["R", 4])}
    leak = onnxdet.define_function(
        g, "Leak", inputs, lambda x, alpha: op.LeakyRelu(x, alpha=alpha), attributes={"alpha": 0.1}
    )
    return leak(a, alpha=n / 8)[0]


STEPS = [
    lambda g, a, b, n: a + b,
    lambda g, a, b, n: n - a * 0.1,
    lambda g, a, b, n: a % n,
    lambda g, a, b, n: op.Where((a > n) & ~(a == b), a, -b),
    lambda g, a, b, n: op.Cast(a, np.float32 if n > 0 else "int64"),
    lambda g, a, b, n: op.Softmax(a, axis=int(np.fmod(n, 2))),
    lambda g, a, b, n: op.ReduceSum(a, axes=[-1], keepdims=n > 0),
    lambda g, a, b, n: op.Clip(a, min=n, max=6),
    lambda g, a, b, n: op.Elu(a, alpha=n),
    lambda g, a, b, n: op.Concat([a, b], 0),
    lambda g, a, b, n: op.Reshape(a, [a.size(0), -1]),
    lambda g, a, b, n: op.Transpose(a, perm=(1, 0)),
    lambda g, a, b, n: a[n::-1, ...],
    lambda g, a, b, n: a[None, [0, n]][0],
    lambda g, a, b, n: a.at[:, n].set(1),
    lambda g, a, b, n: op.Split(a, axis=1, num_outputs=2)[1],
    lambda g, a, b, n: op.TopK(a, [2]).values,
    lambda g, a, b, n: op.LayerNormalization(a, [1, 2, 3, 4.5], epsilon=1e-6) * 2,
    lambda g, a, b, n: a * op.Cast(a.size(0) + 1, np.float32),
    layer,
    lambda g, a, b, n: op.If(op.ReduceMax(a, keepdims=False) > 0, lambda: a * b, lambda: a - b)[0],
    lambda g, a, b, n: op.Loop(g, [a], lambda step, x: x + x, m=n + 4).carried[0],
    function_call,
]


def build(program, taken):
    g = GraphBuilder("program", opset=program["opset"])
    values, refusals = [g.add_input("x", np.float32, ["N", 4]), g.add_input("y", np.float32, [4, 4])], []
    for step, a, b, n in program["steps"]:
        try:
            values.append(STEPS[step](g, values[a % len(values)], values[b % len(values)], n))
            g.add_output(f"out{len(values)}", values[-1])
            taken.add(step)
        except onnxdet.Error as error:
            refusals.append(error.code.value)
    return [refusals, str(g.finish().digest())]


def test_random_programs_give_the_bytes_of_cpp():
    draw = random.Random(0).randrange
    programs = [
        {"opset": draw(11, 25), "steps": [[draw(len(STEPS)), draw(99), draw(99), draw(-3, 4)] for _ in range(25)]}
        for _ in range(200)
    ]
    program = Path(os.environ["ONNXDET_BIN"]) / "oracle_steps"
    expected = json.loads(
        subprocess.run(program, input=json.dumps(programs), capture_output=True, text=True, check=True).stdout
    )
    taken = set()
    assert [build(program, taken) for program in programs] == expected
    assert len(taken) == len(STEPS)
