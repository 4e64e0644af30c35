"""Index expressions, comparisons and logic on values, against numpy."""

import json
import operator
import random

import numpy as np
import onnx
import pytest
from support import check, evaluate, run

EXPRESSIONS = 2000


class Case:
    """The description that oracle_indexing reads, with the inputs to run it on."""

    def __init__(self):
        self.description = {"inputs": []}
        self.feeds = {}

    def add_input(self, array, sizes=None, name=None):
        name = name or f"i{len(self.feeds)}"
        self.feeds[name] = np.array(array)
        code = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        self.description["inputs"].append({"name": name, "type": code, "shape": sizes or list(array.shape)})
        return name


class IndexCase(Case):
    def __init__(self, seed):
        super().__init__()
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        shape = [
            self.random.choice([0, 1, 1, 2, 3, 3, 4, 5, 5]) for _ in range(self.random.choice([0, 1, 2, 2, 3, 3, 4]))
        ]
        self.x = np.arange(np.prod(shape, dtype=int), dtype=np.float32).reshape(shape)
        kinds = self.random.choice(["n", "s", "ns?"])
        self.sizes = [{"n": size, "s": f"S{i}", "?": None}[self.random.choice(kinds)] for i, size in enumerate(shape)]
        self.add_input(self.x, self.sizes, "x")
        self.has_constant_bounds = True
        items, key = self.items()
        self.description["items"] = items
        self.expected = np.asarray(self.x[key])
        if seed % 2:
            self.assign(key)

    def bound(self, axis, number):
        kind = self.random.random()
        if kind < 0.3:
            return None, None
        if kind < 0.8:
            return number, number
        if kind < 0.9:
            self.has_constant_bounds = False
            return self.add_input(np.array(number, self.random.choice([np.int32, np.int64]))), number
        self.has_constant_bounds = False
        plus = 0 if self.sizes[axis] is None else self.random.randint(-3, 1)
        return {"size": axis, "plus": plus}, self.x.shape[axis] + plus

    def slice(self, axis):
        bounds = [self.bound(axis, self.random.randint(-7, 7)) for _ in range(2)]
        if self.random.random() < 0.15:
            far = self.random.choice([2**63 - 1, -(2**63), 2**31 - 1, -(2**31)])
            bounds[self.random.randrange(2)] = far if self.random.random() < 0.5 else self.add_input(np.array(far)), far
        step = self.random.choice([None, None, 1, 2, 3, -1, -1, -2, -3])
        written = step
        if step and self.random.random() < 0.15:
            self.has_constant_bounds = False
            written = self.add_input(np.array(step))
        return [bounds[0][0], bounds[1][0], written], slice(bounds[0][1], bounds[1][1], step)

    def array(self, values, sizes):
        if self.random.random() < 0.5:
            return self.add_input(values, sizes), values
        return {
            "numbers": values.astype(int).ravel().tolist(),
            "shape": values.shape,
            "is_mask": values.dtype == bool,
        }, values

    def items(self):
        pairs, axis, has_ellipsis = [], 0, False
        grid = self.random.choice([[3], [2], [1], [0], [2, 3]])
        while self.random.random() < 0.85:
            left = self.x.ndim - axis
            size = self.x.shape[axis] if left else 0
            kind = self.random.choice(["slice"] * 5 + ["int"] * 3 + ["array"] * 2 + ["mask", "new", "..."])
            if kind == "new":
                pairs.append((None, None))
            elif kind == "..." and not has_ellipsis:
                pairs.append(("...", ...))
                has_ellipsis = True
                axis += self.random.randint(0, left)
            elif kind == "slice" and left:
                pairs.append(self.slice(axis))
                axis += 1
            elif kind == "int" and size:
                number = self.random.randrange(-size, size)
                pairs.append((number if self.random.random() < 0.8 else self.add_input(np.array(number)), number))
                axis += 1
            elif kind == "array" and size:
                shape = [self.random.choice([n, n, 1]) for n in grid[self.random.randrange(len(grid)) :]]
                positions = self.numbers.integers(-size, size, shape).astype(self.random.choice([np.int32, np.int64]))
                pairs.append(self.array(positions, [self.random.choice([n, f"G{n}"]) for n in shape]))
                axis += 1
            elif kind == "mask" and left:
                end = axis + self.random.randint(1, min(left, 3))
                pairs.append(self.array(self.numbers.random(self.x.shape[axis:end]) < 0.6, self.sizes[axis:end]))
                axis = end
        if has_ellipsis:
            pairs += [([None] * 3, slice(None))] * (self.x.ndim - axis)
        return [pair[0] for pair in pairs], tuple(pair[1] for pair in pairs)

    def assign(self, key):
        shape = self.expected.shape
        targets = np.asarray(np.arange(self.x.size).reshape(self.x.shape)[key])
        if self.random.random() < 0.25 or np.unique(targets).size < targets.size:
            update = self.description["update"] = -1
        else:
            shape = [self.random.choice([n, n, n, 1]) for n in shape[self.random.choice([0, 0, 1, 2]) :]]
            update = -1 - np.arange(np.prod(shape, dtype=int), dtype=np.float32).reshape(shape)
            self.description["update"] = self.add_input(update, [self.random.choice([n, f"U{n}"]) for n in shape])
        self.expected = self.x.copy()
        self.expected[key] = update


def index_cases():
    cases, seed = [], 0
    while len(cases) < EXPRESSIONS:
        seed += 1
        try:
            cases.append(IndexCase(seed))
        except (IndexError, ValueError, TypeError):
            continue  # numpy refuses it: its arrays do not broadcast together.
    return cases


def build(bin_dir, folder, cases, opset):
    (folder / "cases.json").write_text(json.dumps([case.description | {"opset": opset} for case in cases]))
    assert run(bin_dir / "oracle_indexing", folder).stdout == ""
    return [onnx.load(folder / f"{number}.onnx") for number in range(len(cases))]


def declared_sizes(model, feeds):
    """The sizes that the model claims for its output, with None for those that it does not know."""
    symbols = {"min": min, "max": max}
    for given in model.graph.input:
        for dim, size in zip(given.type.tensor_type.shape.dim, feeds[given.name].shape, strict=True):
            symbols[dim.dim_param] = size
    return [
        dim.dim_value if dim.HasField("dim_value") else eval(dim.dim_param, symbols) if dim.dim_param else None
        for dim in model.graph.output[0].type.tensor_type.shape.dim
    ]


@pytest.mark.parametrize("opset", [11, 13, 21])
def test_index_expressions_equal_numpy(bin_dir, tmp_path, opset):
    cases = index_cases()
    assert sum(case.expected.size == 0 for case in cases) > EXPRESSIONS // 10
    wrong = []
    for number, (case, model) in enumerate(zip(cases, build(bin_dir, tmp_path, cases, opset), strict=True)):
        try:
            check(model)
            for optimize in (True, False) if number % 4 == 0 else (True,):
                np.testing.assert_array_equal(
                    evaluate(model, case.feeds, optimize=optimize)[0], case.expected, strict=True
                )
            claimed = declared_sizes(model, case.feeds)
            assert all(size in (None, real) for size, real in zip(claimed, case.expected.shape, strict=True)), claimed
            is_plain = case.has_constant_bounds and len(case.feeds) == 1 and None not in case.sizes
            assert not is_plain or None not in claimed, claimed
        except Exception as error:
            wrong.append(f"{case.description} on {case.x.shape}: {error}")
    assert not wrong, f"{len(wrong)} are wrong:\n" + "\n".join(wrong[:20])


COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
BITS = {"&": operator.and_, "|": operator.or_, "^": operator.xor}


def operator_cases(opset):
    floats = np.array([-np.inf, -7.5, -3, -0.25, 0, 0.25, 3, 7.5, np.inf, np.nan], np.float32)
    integers = np.array([-(2**60) - 1, -7, -3, -1, 1, 3, 7, 2**60 + 1])
    on_integers = COMPARISONS | {"%": operator.mod} | (BITS if opset >= 18 else {})
    on_bools = BITS | {"==": operator.eq, "!=": operator.ne}
    for numbers, operators in [
        (floats, COMPARISONS | {"%": operator.mod}),
        (integers, on_integers),
        (np.array([False, True]), on_bools),
    ]:
        literals = [] if numbers.dtype == bool else [("left", 3), ("left", -3), ("right", 3), ("right", -3)]
        for name, function in operators.items():
            for side, literal in [(None, None), *literals]:
                case = Case()
                case.add_input(numbers[:, None], name="a")
                case.add_input(numbers, name="b")
                case.description |= {"operator": name} | ({side: literal} if side else {})
                operands = {"left": (literal, numbers[:, None]), "right": (numbers[:, None], literal)}
                with np.errstate(invalid="ignore"):
                    case.expected = function(*operands.get(side, (numbers[:, None], numbers)))
                yield case
        for name, function in ({"!": np.logical_not} | ({"~": operator.invert} if "&" in operators else {})).items():
            case = Case()
            case.add_input(numbers, name="a")
            case.description["operator"] = name
            case.expected = function(numbers)
            yield case


@pytest.mark.parametrize("opset", [11, 13, 21])
def test_operators_equal_numpy(bin_dir, tmp_path, opset):
    cases = list(operator_cases(opset))
    for case, model in zip(cases, build(bin_dir, tmp_path, cases, opset), strict=True):
        check(model)
        for optimize in (True, False):
            result = evaluate(model, case.feeds, optimize=optimize)[0]
            np.testing.assert_array_equal(result, case.expected, err_msg=str(case.description), strict=True)
