"""Tests that assert nothing, or only what is always true."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from assay.change.diff import Side
from assay.change.globs import is_test
from assay.change.model import Change, FileChange
from assay.checks.check import Check, Problem, as_finding
from assay.checks.nodes import field, line_of, text_of, walk
from assay.context.languages import family_of
from assay.context.symbols import WORD, parse, syntax_tree
from assay.findings.finding import Finding
from assay.settings.schema import Settings

if TYPE_CHECKING:
    from tree_sitter import Node

_ALWAYS_TRUE = re.compile(
    r"assert[ (]+(?:True|true|1|(\w+) == \1)\)?[ \t]*(?:[,;#]|\r?$)"
    r"|(?:assertTrue|assert\.ok|assert!|assert\.isTrue)\((?:True|true|1)[,)]"
    r"|(?:assert|require)\.True\(t, true\)"
    r"|(?:assertEquals?|assert_eq!|assert\.(?:strictE|e)qual)\((\w+), \2\)"
    r"|expect\((\w+)\)\.(?:toBe|toEqual|toStrictEqual|to\.equal)\(\3\)"
    r"|expect\(true\)\.toBeTruthy\(\)",
    re.MULTILINE,
)
_ASSERTS = re.compile(
    r"assert|expect|verif|check|should|must|ensure|validate|compare|match|snapshot|fail|raise|throw|reject|warns"
    r"|panic|unwrap|skip|todo|benchmark|deprecated_call|wait_?for|(?:get|find)(?:all)?by|^(?:done|cy|require|t|then)$",
    re.IGNORECASE,
)
_MEANT_TO_ONLY_RUN = re.compile(
    r"smoke|(?:not?|n['_]?t|never|without)[ _-]?(?:\w+[ _])?(?:rais|throw|crash|error|exception|fail|panic|hang|leak)"
    r"|ts-expect-error|should_panic|expected ?=|timeout|xfail|@Disabled|@Ignore|mark\.skip|\.skip\b",
    re.IGNORECASE,
)
_GO_BOOKKEEPING = re.compile(r"\bt\.(?:Parallel|Logf?|Helper)\(")


class _Test(NamedTuple):
    name: str
    line: int
    heading: str
    """Its decorators and attributes."""
    body: "Node"


def _as_test(node: "Node", family: str) -> _Test | None:
    if family == "javascript":
        arguments = node.child_by_field_name("arguments") if node.type == "call_expression" else None
        if not arguments or field(node, "function") not in ("it", "test", "it.only", "test.only"):
            return None
        bodies = [body for argument in arguments.named_children if (body := argument.child_by_field_name("body"))]
        return _Test(text_of(arguments.named_children[0])[1:-1], line_of(node), "", bodies[0]) if bodies else None
    body = node.child_by_field_name("body") if node.type.startswith(("function_", "method_")) else None
    identifier = node.child_by_field_name("name")
    if not body or not identifier:
        return None
    name, heading = text_of(identifier), _heading(node)
    is_one = {
        "python": name.startswith("test") and "fixture" not in heading and not _is_nested(node),
        "go": name.startswith("Test") and "(t *testing.T)" in field(node, "parameters"),
        "java": bool(re.search(r"@(?:Parameterized)?Test\b", heading)),
        "rust": "test]" in heading and not node.child_by_field_name("return_type"),
    }
    return _Test(name, line_of(identifier), heading, body) if is_one.get(family) else None


def _heading(function: "Node") -> str:
    parts = [child for child in function.children if child.type == "modifiers"]
    before = function.prev_named_sibling
    while before and before.type in ("decorator", "attribute_item"):
        parts.append(before)
        before = before.prev_named_sibling
    return " ".join(map(text_of, parts))


def _is_nested(node: "Node") -> bool:
    outer = node.parent
    while outer and outer.type != "function_definition":
        outer = outer.parent
    return outer is not None


def _asserts(test: _Test, helpers: set[str]) -> bool:
    """Generous: a test that calls anything which might assert is left alone."""
    code = bytearray(test.body.text or b"")
    for node in walk(test.body):
        if "comment" in node.type or node.type in ("string_content", "string_fragment"):
            start = node.start_byte - test.body.start_byte
            code[start : start + node.end_byte - node.start_byte] = b" " * (node.end_byte - node.start_byte)
    text, always_true = _ALWAYS_TRUE.subn("", _GO_BOOKKEEPING.sub("(", code.decode(errors="replace")))
    if any(_ASSERTS.search(word) or word in helpers for word in WORD.findall(text)):
        return True
    is_inherited = re.search(r"\b(?:self\.\w+\(|super\b)", text)
    intent = f"{test.name} {test.heading} {text_of(test.body)}"
    return bool(is_inherited or (not always_true and _MEANT_TO_ONLY_RUN.search(intent)))


def _touched(root: "Node | None", changed: list[range]) -> Iterator["Node"]:
    pending = [root] if root else []
    while pending:
        node = pending.pop()
        first, last = line_of(node), node.end_point[0] + 1
        if any(first < lines.stop and lines.start <= last for lines in changed):
            yield node
            pending += reversed(node.named_children)


def _empty_tests(change: Change, file: FileChange, side: Side) -> Iterator[_Test]:
    tree, path = (change.head, file.path) if side == "RIGHT" else (change.base, file.old_path)
    source, family = tree.text(path) or "", family_of(path)
    if not family or not (is_test(path) or (family == "rust" and "test]" in source)):
        return
    symbols = parse(path, source)
    if not symbols or symbols.error_lines:
        return
    nodes = _touched(syntax_tree(path, source), [span.lines(side) for span in file.spans])
    tests = [test for node in nodes if (test := _as_test(node, family))]
    called = {word for test in tests for word in WORD.findall(text_of(test.body))}
    # What the file defines, or takes from other test code, may assert on a test's behalf.
    helpers = {
        found.name
        for found in symbols.definitions
        if found.is_callable
        and found.name in called
        and _ASSERTS.search("\n".join(symbols.lines[found.start - 1 : found.end]))
    }
    for statement in symbols.imports:
        if re.search(r"(?<![a-z])test|helper|from \.\w*util", statement, re.IGNORECASE):
            helpers |= set(WORD.findall(statement)) - {"from", "import", "as", "self", "java", "com", "org"}
    yield from (test for test in tests if not _asserts(test, helpers))


def _find(change: Change, settings: Settings) -> Iterator[Finding]:
    files = [file for file in change.reviewable if file.status != "deleted"]
    empty = [(file, test) for file in files for test in _empty_tests(change, file, "RIGHT")]
    old = [test for file in change.reviewable for test in _empty_tests(change, file, "LEFT")] if empty else []
    names, bodies = {test.name for test in old}, {"".join(text_of(test.body).split()) for test in old}
    for file, test in empty:
        code = text_of(test.body)
        is_renamed = "".join(code.split()) in bodies and bool(file.removed)
        if test.name in names or is_renamed:
            continue
        what = "asserts only what is always true" if _ALWAYS_TRUE.search(code) else "asserts nothing"
        body = (
            "It passes whatever the code returns. Assert on the result, or say in its name that it must only not fail."
        )
        problem = Problem(
            file.path, test.line, "empty-test", f"The test `{test.name}` {what}", body, "minor", "testing"
        )
        yield as_finding(problem._replace(confidence=0.8), "empty-tests", change)


CHECK = Check("empty-tests", _find)
