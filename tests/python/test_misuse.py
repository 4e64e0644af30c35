"""Mistakes raise, and long calls share the interpreter."""

import gc
import inspect
import os
import pickle
import random
import signal
import subprocess
import sys
import threading

import numpy as np
import onnxdet
import pytest
from onnxdet import Error, ErrorCode, GraphBuilder, Tensor, op


def small():
    g = GraphBuilder("g")
    x = g.add_input("x", np.float32, ["N", 4])
    g.add_output("y", op.Relu(x))
    return g, x


@pytest.mark.parametrize(
    "mistake", [lambda x: x + np.ones(3, "f4"), lambda x: op.Transpose(x, perm=[0]), lambda x: x[0, 0, 0]]
)
def test_an_error_has_its_line_and_its_code(mistake):
    g, x = small()
    before = g.finish().digest()
    with pytest.raises(Error) as caught:
        mistake(x)
    assert f"test_misuse.py:{mistake.__code__.co_firstlineno}:" in str(caught.value)
    assert pickle.loads(pickle.dumps(caught.value)).code is caught.value.code
    assert isinstance(caught.value.code, ErrorCode)
    assert g.finish().digest() == before


def test_what_has_ended_raises():
    g, x = small()
    kept = []
    onnxdet.rewrite(
        g.finish(),
        [
            onnxdet.RewriteRule(
                "keep", "Relu", lambda match: kept.extend([match, match.builder, match[match.node.input(0)]])
            )
        ],
    )
    onnxdet.define_function(g, "F", {"a": x.type}, lambda a: kept.extend([a, a.builder]) or -a)
    del g
    gc.collect()
    uses = [
        lambda: kept[0].node,
        lambda: kept[1].constant(1),
        lambda: -kept[2],
        lambda: -kept[3],
        kept[4].finish,
        lambda: x + 1,
    ]
    for use in uses:
        with pytest.raises(Error):
            use()


def test_a_body_may_raise_or_drop_its_builder():
    holder = list(small())
    cond = op.ReduceMax(holder[1], keepdims=False) > 0
    with pytest.raises(KeyError):
        op.If(cond, lambda: holder[1], lambda: {}["absent"])
    assert holder[0].finish().node_count == 1
    op.If(cond, lambda: holder.pop(0) and -holder[0], lambda: holder[-1] + 1)


def test_no_arguments_crash_the_interpreter(tmp_path, monkeypatch):
    """Calls every function and method with seeded junk."""
    monkeypatch.chdir(tmp_path)
    g, x = small()
    model = g.finish()
    cycle = []
    cycle.append(cycle)
    objects = [
        g,
        x,
        x.producer or op.Neg(x).producer,
        x.size(0),
        x.at[0],
        x.type,
        x.shape[0],
        model,
        model.graph,
        model.value("y"),
    ]
    objects += [
        model.nodes()[0],
        onnxdet.Editor(model),
        onnxdet.Inference(model),
        Tensor(np.ones((2, 2), "f4")),
        onnxdet.plain_onnx(),
    ]
    junk = [
        *objects,
        None,
        True,
        -1,
        0,
        3,
        2**63,
        2**70,
        1.5,
        float("nan"),
        "",
        "x",
        "\0",
        "\ud800",
        b"\xff",
        [],
        [1],
        [-1, "N"],
        [x],
        [None],
    ]
    junk += [
        cycle,
        {},
        {"x": 1},
        {1: cycle},
        (),
        np.float32,
        np.ones(4, "f4"),
        np.ones((2, 0)),
        lambda *_, **__: x,
        lambda *_: None,
        object(),
    ]
    functions = [
        f
        for owner in (onnxdet, op, onnxdet.contrib)
        for name, f in vars(owner).items()
        if callable(f) and name[0] != "_"
    ]
    methods = [
        (owner, name)
        for owner in objects
        for name in vars(type(owner))
        if not name.startswith(("__init", "__new", "_repr"))
    ]
    functions += [
        getattr(owner, name)
        for owner, name in methods
        if inspect.isroutine(getattr(type(owner), name)) or callable(getattr(type(owner), name))
    ]
    draw, returned = random.Random(0), 0
    for function in functions * 60:
        try:
            function(*draw.choices(junk, k=draw.randrange(4)))
            returned += 1
        except Exception:
            pass
    assert returned > 500


def test_a_long_call_lets_threads_run_and_stops_on_ctrl_c():
    g = GraphBuilder("g")
    endless = Tensor.from_file(np.uint8, [1 << 20], sys.executable).cast(np.float64)
    g.add_output("y", g.add_initializer("w", Tensor.concat([Tensor.concat([endless] * 300, 0)] * 300, 0)))
    model = g.finish()
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        onnxdet.fingerprint(model)


@pytest.mark.parametrize("order", ["onnxdet, onnx, onnxruntime", "onnxruntime, onnx, onnxdet"])
def test_it_imports_beside_others_with_global_symbols(order):
    script = f"""
import os, sys
sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
import {order}
text = '<ir_version: 8, opset_import: ["": 17]> g (float[2] x) => (float[2] y) {{ y = Neg(x) }}'
model = onnx.parser.parse_model(text)
ours = onnxdet.from_proto(model)
onnx.checker.check_model(ours.to_proto(), full_check=True)
assert onnxdet.compare_random_runs(ours, ours)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
