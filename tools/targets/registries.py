"""Lists the schemas and the CPU kernels that a release of onnxruntime has registered, as plain data.

Its Python package has functions for that. The C API has none, so there the same two tables are read where they lie in
this process's heap. That relies on libstdc++'s containers and on the order of a few members; `sweep.py registries`
holds the result against the Python package's, for a release that has both.
"""

from __future__ import annotations

import contextlib
import ctypes
import re
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

PROVIDER = "CPUExecutionProvider"
FLOAT, INT, STRING = 1, 2, 3  # Of AttributeProto.type.


class Formal(NamedTuple):
    name: str
    type_str: str
    types: list[str]
    option: int  # Single, optional or variadic.
    is_homogeneous: bool


class Attribute(NamedTuple):
    name: str
    kind: int
    required: bool
    default: float | int | str | None


class Schema(NamedTuple):
    domain: str
    name: str
    since: int
    deprecated: bool
    inputs: list[Formal]
    outputs: list[Formal]
    least: tuple[int, int]  # The fewest inputs, and the fewest outputs.
    attributes: list[Attribute]


class Kernel(NamedTuple):
    domain: str
    name: str
    first: int
    last: int
    types: dict[str, list[str]]


def encoded_default(encoded: bytes) -> float | int | str | None:
    """Reads f, i or s of an AttributeProto, which follow its name. An old release's environment has no onnx."""
    rest = encoded[2 + encoded[1] :] if encoded else b""
    if rest[:1] == b"\x15":
        return float(struct.unpack_from("<f", rest, 1)[0])
    if rest[:1] == b"\x18":
        last = next(i for i, byte in enumerate(rest[1:]) if byte < 0x80)
        return ctypes.c_int64(sum((byte & 0x7F) << 7 * i for i, byte in enumerate(rest[1 : last + 2]))).value
    return rest[2 : 2 + rest[1]].decode() if rest[:1] == b"\x22" else None


def of_package(state: Any) -> tuple[list[Schema], list[Kernel]]:
    """`state` is onnxruntime.capi._pybind_state."""

    def side(formals: list[Any]) -> list[Formal]:
        return [Formal(f.name, f.typeStr, sorted(f.types), int(f.option), f.isHomogeneous) for f in formals]

    def attributes(specs: Any) -> list[Attribute]:
        return sorted(Attribute(a.name, int(a.type), a.required, encoded_default(a._default_value)) for a in specs)

    schemas = [
        Schema(
            *(s.domain, s.name, s.since_version, s.deprecated, side(s.inputs), side(s.outputs)),
            *((s.min_input, s.min_output), attributes(s.attributes.values())),
        )
        for s in state.get_all_operator_schema()
    ]
    kernels = [
        Kernel(k.domain, k.op_name, first, last, {name: sorted(ts) for name, ts in k.type_constraints.items()})
        for k in state.get_all_opkernel_def()
        if k.provider == PROVIDER
        for first, last in [k.version_range]
    ]
    return schemas, kernels


class Heap:
    """A copy of the heap, read as libstdc++'s containers. Bytes that are not what was expected raise ValueError."""

    STRING, VECTOR, TREE, HASH = 32, 24, 48, 56  # The sizes of the containers themselves.

    def __init__(self) -> None:
        bounds = re.findall(r"^(\w+)-(\w+) .*\[heap\]$", Path("/proc/self/maps").read_text(), re.MULTILINE)
        self.start, self.end = int(bounds[0][0], 16), int(bounds[-1][1], 16)
        self.data = ctypes.string_at(self.start, self.end - self.start)

    def read(self, layout: str, address: int) -> Any:
        if not self.start <= address <= self.end - struct.calcsize(layout):
            raise ValueError("outside the heap")
        return struct.unpack_from(layout, self.data, address - self.start)

    def word(self, address: int) -> int:
        return int(self.read("Q", address)[0])

    def string(self, address: int) -> str:
        return str(self.read(f"{min(self.word(address + 8), 1000)}s", self.word(address))[0].decode())

    def short_strings(self) -> list[int]:
        """The addresses at which one may lie."""
        words = np.frombuffer(self.data, np.uint64)
        points_inside = (words[:-1] >= self.start) & (words[:-1] < self.end)
        return [self.start + 8 * int(i) for i in np.flatnonzero(points_inside & (words[1:] > 0) & (words[1:] < 128))]

    def vector(self, address: int, item_size: int) -> range:
        return range(self.word(address), self.word(address + 8), item_size)

    def is_hashed(self, address: int) -> bool:
        """A hash table starts with a pointer, and a tree with an empty comparison."""
        return self.start <= self.word(address) < self.end and self.word(address + 8) > 0

    def entries(self, address: int, hashed: bool) -> Iterator[int]:
        """The addresses of the entries of a map or a set."""
        count = self.word(address + (24 if hashed else 40))
        if count > 1000:
            raise ValueError("no container")
        pending = [self.word(address + 16)]
        for _ in range(count):
            node = pending.pop() if pending else 0
            yield node + (8 if hashed else 32)
            pending += filter(None, self.read("Q", node) if hashed else self.read("QQ", node + 16))


class HeapReader:
    def __init__(self) -> None:
        self.heap = heap = Heap()
        self.schemas: list[int] = []
        self.kernels: list[int] = []
        for key in heap.short_strings():
            with contextlib.suppress(ValueError):
                if heap.string(key).endswith(" " + PROVIDER):  # The key of a kernel is "name domain provider".
                    kernel = heap.word(key + heap.STRING)
                    self.kernels += [kernel] * heap.string(key).startswith(heap.string(kernel) + " ")
                else:
                    self.schemas += self.schemas_under(key)
        # Where an AttributeProto keeps its fields depends on protobuf's version, so known defaults show it.
        self.float_offset = self.offset_of("LeakyRelu", "alpha", lambda at: heap.read("f", at)[0] == np.float32(0.01))
        self.int_offset = self.offset_of("TopK", "axis", lambda at: heap.read("q", at)[0] == -1)
        self.string_offset = self.offset_of("Pad", "mode", lambda at: self.proto_string(at) == "constant")
        self.kind_offset = self.offset_of("Pad", "mode", lambda at: heap.read("i", at)[0] == STRING, backwards=True)

    def schemas_under(self, key: int) -> list[int]:
        """The registry maps a name to domains, and each of those to versions."""
        heap = self.heap
        domains = list(heap.entries(key + heap.STRING, hashed=True))
        found = [entry + 8 for domain in domains for entry in heap.entries(domain + heap.STRING, hashed=False)]
        return [schema for schema in found if heap.string(schema) == heap.string(key)]

    def attributes(self, schema: int) -> dict[str, int]:
        at = schema + 4 * Heap.STRING
        entries = self.heap.entries(at, self.heap.is_hashed(at))
        return {self.heap.string(entry): entry + 3 * Heap.STRING for entry in entries}  # After its name and its text.

    def proto_string(self, address: int) -> str:
        return self.heap.string(self.heap.word(address) & ~7)  # The low bits are tags.

    def offset_of(self, op: str, attribute: str, holds: Any, backwards: bool = False) -> int:
        places = [self.attributes(s).get(attribute) for s in self.schemas if self.heap.string(s) == op]
        for offset in range(8, 280, 4)[:: -1 if backwards else 1]:
            with contextlib.suppress(ValueError):
                if all(holds(place + offset) for place in places if place):
                    return offset
        raise ValueError(f"found no default of {op}'s {attribute}")

    def attribute(self, name: str, at: int) -> Attribute:
        kind, required = self.heap.read("i?", at)
        default = None
        if self.heap.read("i", at + self.kind_offset)[0] == kind:
            if kind == STRING:
                default = self.proto_string(at + self.string_offset)
            elif kind in (FLOAT, INT):
                layout, offset = ("f", self.float_offset) if kind == FLOAT else ("q", self.int_offset)
                default = self.heap.read(layout, at + offset)[0]
        return Attribute(name, kind, required, default)

    def formals(self, vector: int) -> list[Formal]:
        heap, found = self.heap, []
        for at in heap.vector(vector, 3 * Heap.STRING + Heap.HASH + 16):
            types = sorted(heap.string(heap.word(entry)) for entry in heap.entries(at + Heap.STRING, hashed=True))
            type_str = at + Heap.STRING + Heap.HASH
            found.append(Formal(heap.string(at), heap.string(type_str), types, *heap.read("B?", type_str + 64)))
        return found

    def schema(self, at: int) -> Schema:
        heap, attributes = self.heap, at + 4 * Heap.STRING
        inputs = attributes + (Heap.HASH if heap.is_hashed(attributes) else Heap.TREE) + 8
        least_in, _, least_out, _, since, deprecated = heap.read("5i?", inputs + 3 * Heap.VECTOR + Heap.HASH + 8)
        return Schema(
            *(heap.string(at + 3 * Heap.STRING), heap.string(at), since, deprecated),
            *(self.formals(inputs), self.formals(inputs + Heap.VECTOR), (least_in, least_out)),
            sorted(self.attribute(*entry) for entry in self.attributes(at).items()),
        )

    def kernel(self, at: int) -> Kernel:
        heap = self.heap
        types = {
            heap.string(entry): [class_of(heap.word(item)) for item in heap.vector(entry + Heap.STRING, 8)]
            for entry in heap.entries(at + 3 * Heap.STRING + 8, hashed=True)
        }
        first, last = heap.read("ii", at + Heap.STRING)
        return Kernel(heap.string(at + Heap.STRING + 8), heap.string(at), first, last, types)


def class_of(instance: int) -> str:
    """The mangled name, from the type information before the object's virtual functions."""
    table = ctypes.c_size_t.from_address(instance).value
    return ctypes.string_at(
        ctypes.c_size_t.from_address(ctypes.c_size_t.from_address(table - 8).value + 8).value
    ).decode()


ELEMENTS = {
    "signed char": "int8", "short": "int16", "int": "int32", "long": "int64", "unsigned char": "uint8",
    "unsigned short": "uint16", "unsigned int": "uint32", "unsigned long": "uint64", "MLFloat16": "float16",
    "Int4x2Base<true>": "int4", "Int4x2Base<false>": "uint4", "Int2x4Base<true>": "int2", "Int2x4Base<false>": "uint2",
    "Float4E2M1x2": "float4e2m1",
}  # fmt: skip
FORMS = {
    r"TensorType<(.*)>": "tensor({})",
    r"SparseTensorType<(.*)>": "sparse_tensor({})",
    r"SequenceTensorType<(.*)>": "seq(tensor({}))",
    r"OptionalType<Tensor,(.*)>": "optional(tensor({}))",
    r"OptionalType<TensorSeq,(.*)>": "optional(seq(tensor({})))",
    r"MapType<map<(\w+),(\w+),.*": "map({},tensor({}))",
    r"SequenceType<vector<map<(\w+),(\w+),.*": "seq(map({},tensor({})))",
}


def onnx_type(cpp_class: str) -> str:
    plain = re.sub(r"\w+::| (?=>)|(?<=,) ", "", cpp_class)
    plain = plain.replace("basic_string<char,char_traits<char>,allocator<char>>", "string")
    ((form, match),) = [(form, match) for pattern, form in FORMS.items() if (match := re.fullmatch(pattern, plain))]
    return form.format(*(ELEMENTS.get(element, element.lower()) for element in match.groups()))


def of_library() -> tuple[list[Schema], list[Kernel]]:
    """The library must have made a session, since the first one registers the kernels."""
    reader = HeapReader()
    kernels = [reader.kernel(at) for at in set(reader.kernels)]
    mangled = sorted({name for kernel in kernels for names in kernel.types.values() for name in names})
    classes = subprocess.run(["c++filt", "--types", *mangled], capture_output=True, text=True, check=True).stdout
    names = dict(zip(mangled, map(onnx_type, classes.splitlines()), strict=True))
    for kernel in kernels:
        kernel.types.update({variable: sorted(names[name] for name in ts) for variable, ts in kernel.types.items()})
    return [reader.schema(at) for at in set(reader.schemas)], kernels
