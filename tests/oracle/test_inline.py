"""`onnxdet inline` on hand-written functions, against onnxruntime's numbers and onnx.inliner's names."""

import itertools
import random

import numpy as np
import onnx
import onnx.inliner
import pytest
from support import check, evaluate, run

X = {"x": np.array([[1.0, -2.0], [0.5, 3.0]], np.float32)}


@pytest.fixture
def inline(bin_dir, tmp_path):
    def call(model, *options, status=0):
        onnx.save(model, tmp_path / "in.onnx")
        result = run(
            bin_dir / "onnxdet", "inline", *options, tmp_path / "in.onnx", tmp_path / "out.onnx", status=status
        )
        return (onnx.load(tmp_path / "out.onnx") if status == 0 else None), result.stderr

    return call


def parse(body, *functions, imports=""):
    header = f'<ir_version: 10, opset_import: ["": 18, "local": 1{imports}]>'
    return onnx.parser.parse_model(f"{header} g (float[N,2] x) => (float[N,2] y) {{ {body} }} {' '.join(functions)}")


def function(text, opset=18, imports="", overload=""):
    return f'<domain: "local", opset_import: ["": {opset}, "local": 1{imports}] {overload}> {text}'


def value_names(graph):
    names = [initializer.name for initializer in graph.initializer]
    for node in graph.node:
        names += [*node.input, *node.output]
        names += [name for a in node.attribute if a.HasField("g") for name in value_names(a.g)]
    return names


def random_body(draw, callees, pool, inputs, result, attribute, depth=0):
    """Nodes in ONNX's text form. Each takes a name from `pool`, which so shrinks."""
    known, lines = list(inputs), []
    count = draw.randint(1, 3)
    for i in range(count):
        a, b, kind = draw.choice(known), draw.choice(known), draw.random()
        out = result if i == count - 1 else pool.pop()
        if kind < 0.5 and callees:
            given = draw.choice(["", f"<alpha: float = {attribute}>"])
            lines.append(f"{out} = local.{draw.choice(callees)}{given}({a}, {b})")
        elif kind < 0.7 and depth < 1:
            total, zero, flag, *ends = (pool.pop() for _ in range(5))
            yes, no = (
                f"branch () => (float[?,2] {end}) {{ {random_body(draw, callees, pool, known, end, attribute, 1)} }}"
                for end in ends
            )
            lines.append(f"{total} = ReduceSum<keepdims = 0>({a}) {zero} = Constant<value_float = 0.0>()")
            lines.append(f"{flag} = Less({total}, {zero}) {out} = If({flag}) <else_branch = {no}, then_branch = {yes}>")
        else:
            lines.append(f"{out} = " + draw.choice([f"Sub({a}, {b})", f"LeakyRelu<alpha: float = {attribute}>({a})"]))
        known.append(out)
    return "\n".join(lines)


def random_nest(seed, clashing):
    """One seed gives one structure, whatever the names."""
    draw, unique = random.Random(seed), itertools.count()

    def pool():
        names = [f"t{'' if k == 0 else f'__{k}'}{end}" for k in range(12) for end in ("", "_0", "__1")]
        names = names if clashing else [f"v{next(unique)}" for _ in names]
        return draw.sample(names, len(names))

    names = [f"F{i}" for i in range(4)]
    bodies = {name: random_body(draw, names[:i], pool(), "ab", "c", "@alpha") for i, name in enumerate(names)}
    functions = [function(f"{name} <alpha: float = 0.25> (a, b) => (c) {{ {body} }}") for name, body in bodies.items()]
    return parse(f"w = local.F3(x, x) {random_body(draw, names, pool(), 'xw', 'y', '1.5')}", *functions)


@pytest.mark.parametrize("seed", range(40))
def test_random_nests(inline, seed):
    clashing = seed % 2 == 1
    model = random_nest(seed, clashing)
    flat, _ = inline(model)
    check(flat)
    assert not flat.functions
    # onnxruntime's own inliner stumbles over clashing names, so it gets the twin that has none.
    np.testing.assert_allclose(evaluate(flat, X), evaluate(random_nest(seed, False), X, optimize=False), rtol=1e-6)
    if not clashing:
        assert value_names(flat.graph) == value_names(onnx.inliner.inline_local_functions(model).graph)


def test_missing_slots_and_returned_inputs(inline):
    clip = function(
        "F (a, low) => (same, clipped, extra) { same = Identity(a) extra = Neg(a) clipped = Clip(extra, low) }"
    )
    model = parse('p, q, "" = local.F(x) y = Sub(p, q)', clip)
    del model.functions[0].node[0]
    model.functions[0].output[0] = "a"
    flat, _ = inline(model)
    check(flat)
    assert [list(node.input) for node in flat.graph.node if node.op_type == "Clip"] == [["extra__1", ""]]
    np.testing.assert_array_equal(evaluate(flat, X)[0], 2 * X["x"])


@pytest.mark.parametrize("body", ["c = LayerNormalization(a, s, b)", "t = Squeeze(a, b) c = Mul(t, s)"])
def test_an_omitted_last_input_still_runs(inline, body):
    scale = "s = Constant<value_floats = [1.0, 2.0]>()"
    flat, _ = inline(parse("t = Neg(x) y = local.F(t)", function(f"F (a, b) => (c) {{ {scale} {body} }}")))
    assert all("" not in node.input for node in flat.graph.node)
    direct = parse(f"a = Neg(x) {scale} {body.replace(', b)', ')')} y = Identity(c)")
    np.testing.assert_array_equal(evaluate(flat, X), evaluate(direct, X))


@pytest.mark.parametrize("rows", ["N", 2])
def test_a_body_s_types_are_corrected_where_a_call_contradicts_them(inline, rows):
    body = "w = Concat<axis = 0>(x, x) u = local.F(w) s = ReduceSum(u) v = local.F(x) y = Add(v, s)"
    model = parse(body, function("F (a) => (b) { t = Neg(a) b = Abs(t) }"))
    declared = onnx.helper.make_tensor_value_info("t", onnx.TensorProto.FLOAT, [rows, 2])
    model.functions[0].value_info.append(declared)
    model.graph.input[0].type.CopyFrom(declared.type)
    flat, _ = inline(model)
    check(flat)
    first = {info.name: info.type.tensor_type.shape.dim[0] for info in flat.graph.value_info}
    assert {name: dim.dim_param or dim.dim_value for name, dim in first.items()} == {
        "t__1": "2*N" if rows == "N" else 4,
        "t__2": rows,
    }
    np.testing.assert_array_equal(evaluate(flat, X)[0], abs(X["x"]) + 2 * abs(X["x"]).sum())


@pytest.mark.parametrize(("given", "slope", "staying"), [("", 0.25, 2), ("<alpha = 0.5>", 0.5, 1)])
def test_a_default_is_not_lost_behind_a_function_that_stays(inline, given, slope, staying):
    inner = function("Inner <alpha: float = 0.25> (a) => (b) { b = LeakyRelu<alpha: float = @alpha>(a) }")
    outer = function("Outer <alpha> (a) => (b) { b = local.Inner<alpha: float = @alpha>(a) }")
    partly, said = inline(parse(f"y = local.Outer{given}(x)", inner, outer), "--except", "Outer")
    assert len(partly.functions) == staying
    assert ("'Inner' stays" in said) == (staying == 2)
    np.testing.assert_array_equal(evaluate(partly, X)[0], np.where(X["x"] < 0, slope * X["x"], X["x"]))


def test_nor_is_one_that_a_further_reference_leaves_out(inline):
    inner = function("Inner <alpha: float = 0.25> (a) => (b) { b = LeakyRelu<alpha: float = @alpha>(a) }")
    middle = function("Middle <alpha> (a) => (b) { b = local.Inner<alpha: float = @alpha>(a) }")
    outer = function("Outer <alpha> (a) => (b) { b = local.Middle<alpha: float = @alpha>(a) }")
    partly, said = inline(parse("y = local.Outer(x)", inner, middle, outer), "--except", "Middle")
    assert "'Inner' stays" in said
    np.testing.assert_array_equal(evaluate(partly, X)[0], np.where(X["x"] < 0, 0.25 * X["x"], X["x"]))


def test_a_reference_without_a_kind_is_bound_by_every_verb(inline, bin_dir, tmp_path):
    model = parse("y = local.F<axis = 0>(x)", function("F <axis> (a) => (b) { b = Flatten<axis: int = @axis>(a) }"))
    model.graph.output[0].ClearField("type")
    flatten = model.functions[0].node[0]
    flatten.attribute[0].ClearField("type")
    assert inline(model)[0].graph.node[0].attribute[0].i == 0
    printed = run(bin_dir / "onnxdet", "print", tmp_path / "in.onnx").stdout
    assert "float[1," in printed
    assert "<axis = @axis>" in printed
    del flatten.attribute[0]
    onnx.save(model, tmp_path / "without.onnx")
    run(bin_dir / "onnxdet", "diff", tmp_path / "in.onnx", tmp_path / "without.onnx", status=1)


def test_overloads_resolve(inline):
    overloads = [function(f"F (a) => (b) {{ b = {op}(a) }}", overload=f', overload: "{op}"') for op in ("Neg", "Abs")]
    flat, _ = inline(parse("t = local.F:Abs(x) y = local.F:Neg(t)", *overloads))
    np.testing.assert_array_equal(evaluate(flat, X)[0], -abs(X["x"]))


def test_another_opset_is_converted_and_own_imports_are_kept(inline):
    body = "F <axes> (a) => (b) { s = ReduceSum<axes: ints = @axes>(a) t = Sub(a, s) b = ai.onnx.ml.Binarizer(t) }"
    flat, _ = inline(parse("y = local.F<axes = [1]>(x)", function(body, 11, ', "ai.onnx.ml": 3')))
    check(flat)
    np.testing.assert_array_equal(evaluate(flat, X)[0], X["x"] - X["x"].sum(1, keepdims=True) > 0)


@pytest.mark.parametrize("opset", [6, 99])
def test_a_function_of_an_opset_that_cannot_be_converted_stays(inline, opset):
    flat, said = inline(parse("y = local.F(x)", function("F (a) => (b) { b = Neg(a) }", opset)))
    assert f"'F' stays: it uses opset {opset}" in said
    assert len(flat.functions) == 1


def test_a_function_with_another_version_of_a_domain_stays(inline):
    old = function("Old (a) => (b) { t = local.Inner(a) b = ai.onnx.ml.Binarizer(t) }", imports=', "ai.onnx.ml": 1')
    model = parse("y = local.Old(x)", old, function("Inner (a) => (b) { b = Neg(a) }"), imports=', "ai.onnx.ml": 3')
    flat, said = inline(model)
    assert "'Old' stays" in said
    assert [(f.name, f.node[0].op_type) for f in flat.functions] == [("Old", "Neg")]
    assert "ai.onnx.ml 1" in inline(model, "--only", "Old", status=1)[1]


def test_recursion_is_refused_with_its_cycle(inline):
    functions = [function(f"{f} (a) => (b) {{ b = local.{g}(a) }}") for f, g in ("AB", "BC", "CB")]
    assert "'B' calls 'C' calls 'B'" in inline(parse("y = local.A(x)", *functions), status=1)[1]


def at_opset(model, opset):
    model.opset_import[0].version = opset
    return model


def test_a_body_that_needs_integer_constants_is_inlined_where_a_constant_holds_only_floats(inline):
    body = function("Flip (a) => (b) { k = Constant<value_ints = [-1, 2]>() b = Reshape(a, k) }")
    result, _ = inline(at_opset(parse("y = local.Flip(x)", body), 8))
    onnx.checker.check_model(result, full_check=True)
    np.testing.assert_array_equal(evaluate(result, X)[0], X["x"])


def test_a_constant_that_its_call_leaves_empty_does_not_crash_the_conversion(inline):
    body = function("Fill <v> (a) => (b) { k = Constant<value: tensor = @v>() b = Add(a, k) }", opset=19)
    result, _ = inline(parse("y = local.Fill(x)", body))
    assert [node.op_type for node in result.graph.node] == ["Constant", "Add"]


def test_a_body_whose_call_has_a_type_that_the_callers_opset_lacks_is_refused(inline):
    body = function("Twice (a) => (b) { b = Add(a, a) }")
    model = parse("k = Cast<to = 3>(x) t = local.Twice(k) y = Cast<to = 1>(t)", body)
    _, message = inline(at_opset(model, 13), status=1)
    assert "int8" in message
    assert "needs opset 14" in message
