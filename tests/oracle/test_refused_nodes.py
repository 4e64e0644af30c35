"""Nodes that onnx or onnxruntime refuses or misreads: `check` must say so, and what mends them must work."""

import numpy as np
import onnx
import onnx.parser
import pytest
from conversion import assert_same, constant, convert_all
from onnx.reference import ReferenceEvaluator
from support import check, evaluate, run, session


def parse(text, opset=20):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]>\n{text}')


def findings(bin_dir, path, status):
    return run(bin_dir / "onnxdet", "check", path, status=status).stdout


def ngrams(pool, counts, indexes):
    return f"""g (int64[C] x) => (float[?] y) {{
        y = TfIdfVectorizer<mode = "TF", min_gram_length = 1, max_gram_length = 2, max_skip_count = 0,
                            pool_int64s = {pool}, ngram_counts = {counts}, ngram_indexes = {indexes}>(x) }}"""


@pytest.mark.parametrize(
    ("cause", "text"),
    [
        ("repeats a 1-gram", ngrams([4, 4, 4, 5], [0, 2], [0, 1, 2])),
        ("repeats a 2-gram", ngrams([4, 4, 5, 4, 5], [0, 1], [0, 1, 2])),
        ("no whole 2-grams", ngrams([4, 4, 5, 4], [0, 1], [0, 1, 2])),
        ("must rise", ngrams([4], [0, 3], [0])),
        ("max_gram_length", ngrams([4], [0], [0])),
        ("shape [1,1]", 'g (string[N,1] x) => (string[?,?] y) { y = StringNormalizer<locale = "C">(x) }'),
        ("rank 1 or more", "g (int64 i, int64 d, float[2] v) => (float[?] y) { y = OneHot(i, d, v) }"),
        ("3 outputs", "g (float[1] x) => (float[1] y) { y = BatchNormalization<training_mode = 1>(x, x, x, x, x) }"),
        ("vector of one", "g (int64[1] s) => (float[?] y) { y = ConstantOfShape<value = float {2}>(s) }"),
        ("'pattern'", "g (string[1] x) => (bool[1] y) { y = RegexFullMatch(x) }"),
        ("'fmod'", "g (int64[1] x) => (int64[1] y) { y = Mod<fmod = 2>(x, x) }"),
    ],
)
def test_what_onnxruntime_does_not_load_is_an_error(bin_dir, tmp_path, cause, text):
    onnx.save(parse(text), path := tmp_path / "model.onnx")
    with pytest.raises(Exception, match="ONNXRuntimeError"):
        session(path)
    assert cause in findings(bin_dir, path, 1)


@pytest.mark.parametrize(
    "node",
    [
        "ReduceSum<keepdims = 2>(x)",
        "ArgMax<keepdims = -1>(x)",
        "MaxPool<kernel_shape = [2], strides = [2], ceil_mode = 2>(x)",
    ],
)
def test_a_flag_that_is_neither_0_nor_1_gets_a_warning_and_its_real_shape(bin_dir, tmp_path, node):
    model = parse(f"g (float[2,3,5] x) => (int64[?] y) {{ t = {node}\n y = Shape(t) }}")
    onnx.save(model, path := tmp_path / "model.onnx")
    assert "must be 0 or 1" in run(bin_dir / "onnxdet", "infer", path, path).stderr
    [claim] = onnx.load(path).graph.value_info
    [real] = evaluate(model, {"x": np.ones((2, 3, 5), np.float32)})
    assert [size.dim_value for size in claim.type.tensor_type.shape.dim] == list(real)


@pytest.mark.parametrize(
    ("node", "sizes"),
    [
        ("y, z = Split(x, s)", np.array([2, 4])),
        ("y, z = Split(x, s)", None),
        ("y = Reshape(x, s)", np.array([6])),
        ("y = ReduceMax(x, s)", np.array([0])),
        ("y = Resize(x, , s)", np.array([2], np.float32)),
    ],
)
def test_sizes_in_external_data_are_an_error_that_saving_mends(bin_dir, tmp_path, node, sizes):
    model = parse(f"g (float[6] x) => (float[?] y) {{ {node} }}")
    if sizes is None:
        model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["s"], value=constant("s", [2, 4])))
    else:
        model.graph.initializer.append(constant("s", sizes))
    path, mended = tmp_path / "model.onnx", tmp_path / "mended.onnx"
    onnx.save(model, path, save_as_external_data=True, size_threshold=0, convert_attribute=True)
    with pytest.raises(Exception, match="external"):
        session(path)
    assert "external data" in findings(bin_dir, path, 1)
    run(bin_dir / "onnxdet", "infer", path, mended)
    assert not findings(bin_dir, mended, 0)
    session(mended)


@pytest.mark.parametrize("symbolic", [False, True])
@pytest.mark.parametrize(("opset", "mask"), [(23, [[0.0], [1]]), (24, [[0.0], [1]]), (24, [[True, False]] * 2)])
def test_a_short_mask_keeps_the_meaning_of_its_opset(bin_dir, tmp_path, opset, mask, symbolic):
    """onnxruntime takes no such mask, so the judge is given the whole one."""
    mask = np.array(mask, bool if mask[0][0] is True else np.float32)
    declared = f"{'bool' if mask.dtype == bool else 'float'}[2,{'M' if symbolic else mask.shape[1]}]"
    model = parse(
        f"g (float[1,1,2,4] q, float[1,1,3,4] k, {declared} m) => (float[1,1,2,4] y) {{ y = Attention(q, k, k, m) }}",
        opset,
    )
    noise = np.random.default_rng(5).normal(size=(1, 1, 5, 4)).astype(np.float32)
    feeds = {"q": noise[:, :, :2].copy(), "k": noise[:, :, 2:].copy(), "m": mask}
    # The reference pads a short mask, as opset 24 does.
    expected = ReferenceEvaluator(model).run(None, feeds | ({"m": mask.repeat(3, 1)} if opset == 23 else {}))
    for result in convert_all(bin_dir, tmp_path, [(model, target) for target in (11, 17, 23, 24) if target != opset]):
        check(result)
        assert_same(evaluate(result, feeds), expected)
