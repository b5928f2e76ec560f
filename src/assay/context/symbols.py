"""The definitions, calls, imports and syntax errors of one source file."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

from assay.change.diff import split_lines
from assay.context.languages import Language, language_of, load_grammar, load_query

if TYPE_CHECKING:
    from tree_sitter import Node

Kind = Literal["function", "method", "class", "type", "variable", "field"]

WORD = re.compile(r"(?:[^\W\d]|\$)[\w$]*")
_NOT_CODE = re.compile(r"""^\s*/?\*[\s*].*|//.*|#\s.*|"[^"]*"|'[^']*'""")
_NAME_CHAIN = re.compile(r"(?:\.|::)?[\w$]+(?:(?:\.|::)[\w$]+)*")
_CAPTURED_KINDS = ("function", "class", "type", "impl", "variable", "field")
_Captures = dict[str, list["Node"]]


class Definition(NamedTuple):
    name: str
    kind: Kind
    start: int
    """The first line, decorators included. Lines count from 1."""
    end: int
    owner: str | None
    """The enclosing class, Go receiver or Rust `impl` type."""
    signature: range
    """The lines from the name to the start of the body."""
    local: bool
    """Whether it sits inside a function."""
    arity: int | None
    """How many parameters it lists; None if it has no list or takes any number."""

    @property
    def lines(self) -> range:
        return range(self.start, self.end + 1)

    @property
    def qualified_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name

    @property
    def is_callable(self) -> bool:
        return self.kind in ("function", "method")


class Call(NamedTuple):
    name: str
    line: int
    receiver: str | None = None
    """The last word before the dot: `b` in `a.b.c()`. Empty where that is not a name."""
    arity: int | None = None


@dataclass(frozen=True, eq=False)
class Symbols:
    path: str
    text: str
    language: Language
    definitions: tuple[Definition, ...]
    calls: tuple[Call, ...]
    imports: tuple[str, ...]
    """The text of each import statement."""
    error_lines: tuple[int, ...]

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def words(self) -> frozenset[str]:
        """Every word of the file, those in comments and strings too."""
        return frozenset(WORD.findall(self.text))

    @cached_property
    def imported(self) -> frozenset[str]:
        """Every word of the import statements."""
        return frozenset(WORD.findall(" ".join(self.imports)))

    @cached_property
    def by_name(self) -> dict[str, list[Definition]]:
        found: dict[str, list[Definition]] = {}
        for definition in self.definitions:
            found.setdefault(definition.name, []).append(definition)
        return found

    def enclosing(self, line: int) -> list[Definition]:
        """The definitions that hold a line, outermost first."""
        return [definition for definition in self.definitions if definition.start <= line <= definition.end]


@lru_cache(maxsize=512)
def parse(path: str, text: str) -> Symbols | None:
    """None for a language without a grammar. A file with syntax errors gives what can still be read."""
    language, root = language_of(path), syntax_tree(path, text)
    if not language or not root:
        return None
    from tree_sitter import QueryCursor

    matches = [captures for _, captures in QueryCursor(load_query(language)).matches(root)]
    return Symbols(
        path,
        text,
        language,
        definitions=tuple(_definitions(matches)),
        calls=tuple(sorted((_call(match) for match in matches if "call" in match), key=lambda call: call.line)),
        imports=tuple(_text(match["import"][0]) for match in matches if "import" in match),
        error_lines=tuple(sorted(set(_error_lines(root)))),
    )


@lru_cache(maxsize=8)  # A tree takes some thirty times the memory of its source.
def syntax_tree(path: str, text: str) -> "Node | None":
    """The root of tree-sitter's own tree."""
    language = language_of(path)
    if not language:
        return None
    from tree_sitter import Parser

    return Parser(load_grammar(language)).parse(text.encode(errors="replace")).root_node


def definitions(path: str, text: str) -> tuple[Definition, ...]:
    symbols = parse(path, text)
    return symbols.definitions if symbols else ()


def mentions(symbols: Symbols, lines: Collection[int]) -> Iterator[Call]:
    """Names on these lines that are read or passed but not called. Judged line by line, so only a good guess."""
    called = {(call.name, call.line) for call in symbols.calls if call.line in lines}
    for number in sorted(lines):
        code = _NOT_CODE.sub(" ", symbols.lines[number - 1][:500]) if number <= len(symbols.lines) else ""
        for chain in _NAME_CHAIN.findall(code):
            names = re.split(r"\.|::", chain)
            for receiver, name in zip([None, *names], names, strict=False):
                if name and (name, number) not in called:
                    yield Call(name, number, receiver)


def _definitions(matches: list[_Captures]) -> Iterator[Definition]:
    # `const f = () => {}` matches as a function and as a variable; the kind listed first wins.
    found: dict[int, tuple[Node, str, _Captures]] = {}
    for kind in _CAPTURED_KINDS:
        for match in matches:
            if kind in match:
                found.setdefault(match["name"][0].start_byte, (match[kind][0], kind, match))
    around: list[tuple[int, str, str]] = []
    for _, (node, kind, match) in sorted(found.items()):
        while around and around[-1][0] <= node.start_byte:
            around.pop()
        name = _type_name(match["name"][0]) if kind == "impl" else _text(match["name"][0])
        owner = around[-1][2] if around and around[-1][1] in ("class", "impl") else None
        if "owner" in match:
            owner = _type_name(match["owner"][0])
        if kind != "impl":
            local = any(outer == "function" for _, outer, _ in around)
            yield _definition(node, match["name"][0], kind, owner, local)
        around.append((node.end_byte, kind, name))


def _definition(node: "Node", name: "Node", kind: str, owner: str | None, local: bool) -> Definition:
    outer = node.parent if node.parent and node.parent.type == "decorated_definition" else node
    function = node.child_by_field_name("value") or node
    body = function.child_by_field_name("body")
    before_body = body.prev_sibling if body else None
    while before_body and before_body.is_extra:
        before_body = before_body.prev_sibling
    signature = range(_line(name), max(_line(name), _last_line(before_body or name)) + 1)
    kind = "method" if kind == "function" and owner else kind
    arity = _count(function.child_by_field_name("parameters"))
    return Definition(_text(name), cast(Kind, kind), _line(outer), _last_line(node), owner, signature, local, arity)


def _call(match: _Captures) -> Call:
    name, receiver = match["name"][0], None
    if "receiver" in match:
        tail = (match["receiver"][0].text or b"")[-80:].decode(errors="replace").removesuffix("()")
        receiver = re.split(r"[^\w$]", tail)[-1]
    return Call(_text(name), _line(name), receiver, _count(match["call"][0].child_by_field_name("arguments")))


def _count(items: "Node | None") -> int | None:
    if not items:
        return None
    kinds = [child.type for child in items.named_children if not child.is_extra]
    return None if "spread_parameter" in kinds else len(kinds)


def _type_name(node: "Node") -> str:
    """`Cache` for `*Cache[K]` or `store::Cache<K>`."""
    words: list[str] = WORD.findall(re.split(r"[<\[]", _text(node))[0])
    return words[-1] if words else ""


def _error_lines(root: "Node") -> Iterator[int]:
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        broken = [child for child in node.children if child.has_error]
        if not broken:
            yield _line(node)
        pending += broken


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _line(node: "Node") -> int:
    return node.start_point[0] + 1


def _last_line(node: "Node") -> int:
    row, column = node.end_point
    return max(_line(node), row + bool(column))
