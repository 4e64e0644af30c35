"""Reads the public declarations of the headers, with their comments, through libclang.

Clang says what is declared and where. A signature is the header's own text, up to the body and without the noise.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from pathlib import Path

# Where Debian's python3-clang-19 lies. It is pure Python, so it serves the oracle's interpreter too.
sys.path.append("/usr/lib/python3/dist-packages")
from clang.cindex import (
    AccessSpecifier,
    Cursor,
    Diagnostic,
    SourceLocation,
    SourceRange,
    Token,
    TokenKind,
    TranslationUnit,
)
from clang.cindex import CursorKind as Kind

FLAGS = ["-std=c++20", "-DONNXDET_COMPILED", "-DONNX_ML", "-DONNX_NAMESPACE=onnx"]
KINDS = {
    **dict.fromkeys([Kind.CLASS_DECL, Kind.STRUCT_DECL, Kind.CLASS_TEMPLATE], "class"),
    **dict.fromkeys([Kind.FUNCTION_DECL, Kind.FUNCTION_TEMPLATE, Kind.CXX_METHOD], "function"),
    **dict.fromkeys([Kind.CONSTRUCTOR, Kind.CONVERSION_FUNCTION], "function"),
    # libclang does not expose a variable template as such.
    **dict.fromkeys([Kind.VAR_DECL, Kind.FIELD_DECL, Kind.UNEXPOSED_DECL], "variable"),
    **dict.fromkeys([Kind.TYPE_ALIAS_DECL, Kind.TYPE_ALIAS_TEMPLATE_DECL, Kind.CONCEPT_DECL], "alias"),
    Kind.ENUM_DECL: "enum",
    Kind.ENUM_CONSTANT_DECL: "enumerator",
}
UNSTABLE = "not part of the stable interface"
# Patterns in a signature, each with what the reference shows in its place.
NOISE = [
    (r"\b(ONNXDET_API|ONNXDET_NOINLINE|inline|friend) ", ""),
    (r"(, )?(Source)?Location location = (Source)?Location::current\(\)", ""),
    (r" = default$", ""),
    (r" ([,)])", r"\1"),
    # Adapters that exist to be converted to.
    (r"detail::pb::", "onnx::"),
    (r"detail::DimOperand", "Dim"),
    (r"detail::ValueTerm", "Value"),
    (r"detail::(Other|Any)Term", "Operand"),
    (r"detail::Integer Integer", "std::integral Integer"),
    (r"detail::", ""),
]


@dataclass
class Declaration:
    kind: str  # One of the values of KINDS.
    name: str  # With its namespaces and classes below `onnxdet`.
    header: str
    signature: str
    meaning: str
    heading: str = ""  # Of the group of members that it opens.
    members: list["Declaration"] = field(default_factory=list)
    hashable: bool = False
    move_only: bool = False
    printed_as: str | None = None  # The comment of its `append_text`, if it has one.

    @property
    def short_name(self) -> str:
        return self.name.rpartition("::")[2]

    @property
    def is_constructor(self) -> bool:
        return self.name.split("::")[-2:] == [self.short_name] * 2


@cache
def lines_of(path: str) -> list[str]:
    return Path(path).read_text(encoding="utf-8").splitlines()


def text_of_comment(comment: str | None) -> str:
    """Each paragraph or item of a list on one line."""
    lines = [line.strip().lstrip("/").removeprefix("<").strip() for line in (comment or "").splitlines()]
    return re.sub(r"(?<!\n)\n(?!\n|- )", " ", "\n".join(lines))


def heading_between(path: str, after: int, before: int) -> str:
    """The `//` comment between two lines, if a blank line follows it. One that touches code is about that code."""
    blocks = "\n".join(line.strip() for line in lines_of(path)[after : before - 1] + ["."]).split("\n\n")[:-1]
    return next((text_of_comment(block.strip()) for block in blocks if block.strip().startswith("// ")), "")


def extent_of(cursor: Cursor) -> SourceRange:
    """libclang has none for a function with an `auto` parameter, so the lines of its head stand in."""
    if cursor.extent.start.file is not None:
        return cursor.extent
    unit, file, first = cursor.translation_unit, cursor.location.file, cursor.location.line
    lines = lines_of(file.name)
    last = next(number for number in range(first, len(lines) + 1) if re.search("[;{]", lines[number - 1]))
    start = SourceLocation.from_position(unit, file, first, 1)
    return SourceRange.from_locations(start, SourceLocation.from_position(unit, file, last, len(lines[last - 1])))


def head_tokens(cursor: Cursor) -> Iterator[Token]:
    """Those before the body, or a constructor's initializers, or the type under an enumeration."""
    ends = {"function": ("{", ":", ";"), "class": ("{",), "enum": ("{", ":")}.get(KINDS[cursor.kind], ())
    depth = 0
    for token in cursor.translation_unit.get_tokens(extent=extent_of(cursor)):
        if depth == 0 and token.spelling in ends:
            return
        depth += (token.spelling == "(") - (token.spelling == ")")
        if token.kind != TokenKind.COMMENT:
            yield token


def without_fine_print(tokens: list[Token]) -> list[Token]:
    """Drops a `requires` clause that only keeps overloads apart. The formatter indents it below the template's head."""
    start = next((i for i, token in enumerate(tokens) if token.spelling == "requires"), len(tokens))
    clause = list(takewhile(lambda token: token.location.column > tokens[0].location.column, tokens[start:]))
    rest = tokens[start + len(clause) :]
    return tokens[:start] + rest if rest and any(token.spelling in ("!", "detail") for token in clause) else tokens


def signature_of(cursor: Cursor) -> str:
    if cursor.kind == Kind.FIELD_DECL and shares_declaration(cursor):
        return f"{cursor.type.spelling} {cursor.spelling}"
    kind, text, last = KINDS[cursor.kind], "", 0
    for token in without_fine_print(list(head_tokens(cursor))):
        gap = text and token.extent.start.offset > last and not text.endswith("(")
        text += " " * bool(gap) + token.spelling
        last = token.extent.end.offset
    if kind == "class":
        text = re.sub(r" : (public )?detail::.*", "", text)
    if kind == "variable":
        text = re.sub(r"\{\}$| = detail::.*", "", text)
    for pattern, replacement in NOISE:
        text = re.sub(pattern, replacement, text)
    return text


def shares_declaration(member: Cursor) -> bool:
    """As `b` does in `Value a, b;`."""
    first = next(other for other in member.semantic_parent.get_children() if other.extent.start == member.extent.start)
    return bool(first != member)


def copies_or_moves(cursor: Cursor) -> bool:
    return bool(
        cursor.is_copy_constructor()
        or cursor.is_move_constructor()
        or (cursor.kind == Kind.CXX_METHOD and cursor.spelling == "operator=")
    )


def declaration_of(cursor: Cursor, scope: str, root: Path) -> Declaration | None:
    """Nothing for what a user cannot rely on, or need not know."""
    kind = KINDS.get(cursor.kind)
    meaning = text_of_comment(cursor.raw_comment)
    if kind is None or cursor.spelling in ("", "_") or meaning.lower().startswith(UNSTABLE):
        return None
    if kind in ("class", "enum") and not cursor.is_definition():
        return None
    if kind == "function" and (copies_or_moves(cursor) or cursor.is_deleted_method()):
        return None
    header = Path(cursor.location.file.name).relative_to(root).as_posix()
    # A constructor is spelt with its class's template parameters.
    name = cursor.spelling if cursor.spelling.startswith("operator") else cursor.spelling.partition("<")[0]
    found = Declaration(kind, scope + name, header, signature_of(cursor), meaning)
    if kind in ("class", "enum") and UNSTABLE not in meaning:
        found.members = list(members_of(cursor, f"{found.name}::", root))
        children = list(cursor.get_children())
        copies = any(child.is_copy_constructor() and not child.is_deleted_method() for child in children)
        found.move_only = not copies and any(child.is_move_constructor() for child in children)
    return found


def members_of(owner: Cursor, scope: str, root: Path) -> Iterator[Declaration]:
    last_line, heading = owner.extent.start.line, ""
    for child in owner.get_children():
        heading = heading_between(owner.location.file.name, last_line, extent_of(child).start.line) or heading
        last_line = extent_of(child).end.line
        if UNSTABLE in heading:
            return
        if child.access_specifier in (AccessSpecifier.PRIVATE, AccessSpecifier.PROTECTED):
            continue
        declared = next(child.get_children(), child) if child.kind == Kind.FRIEND_DECL else child
        if member := declaration_of(declared, scope, root):
            member.heading, heading = heading, ""
            yield member


def cursors_in(namespace: Cursor, scope: str) -> Iterator[tuple[Cursor, str]]:
    for child in namespace.get_children():
        if child.kind != Kind.NAMESPACE:
            if child.semantic_parent.kind == Kind.NAMESPACE:
                yield child, scope
        elif child.spelling != "detail":
            yield from cursors_in(child, scope if child.spelling == "v1" else f"{scope}{child.spelling}::")


def types_named_by(cursor: Cursor) -> Iterator[str]:
    return (child.referenced.spelling for child in cursor.walk_preorder() if child.kind == Kind.TYPE_REF)


def read_declarations(root: Path) -> list[Declaration]:
    """Those in `onnxdet` that the headers directly in `root` bring in, by header and then in the header's order."""
    source = "".join(f'#include "{header}"\n' for header in sorted(root.glob("*.hpp")))
    unit = TranslationUnit.from_source(
        "all.cpp", [*FLAGS, f"-I{root.parent}"], [("all.cpp", source)], TranslationUnit.PARSE_SKIP_FUNCTION_BODIES
    )
    if errors := [each.format() for each in unit.diagnostics if each.severity >= Diagnostic.Error]:
        sys.exit("\n".join(errors))

    found, hashable, printed = [], set[str](), dict[str, str]()
    for top in unit.cursor.get_children():
        if top.kind == Kind.STRUCT_DECL and top.spelling == "hash":
            hashable.update(types_named_by(top))
        if top.kind != Kind.NAMESPACE or top.spelling != "onnxdet":
            continue
        for cursor, scope in cursors_in(top, ""):
            if cursor.spelling == "append_text":
                *_, parameter = cursor.get_arguments()
                printed.update(dict.fromkeys(types_named_by(parameter), text_of_comment(cursor.raw_comment)))
            elif declaration := declaration_of(cursor, scope, root):
                found.append(declaration)
    for declaration in found:
        declaration.hashable = declaration.name in hashable
        declaration.printed_as = printed.get(declaration.name)
    return sorted(found, key=lambda declaration: declaration.header)
