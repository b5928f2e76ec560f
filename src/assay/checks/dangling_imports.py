"""Python and JavaScript: imports of a name, or a module, that the change took away."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from assay.change.model import Change, FileChange
from assay.change.tree import Tree, whole_words
from assay.checks.check import Check, Problem, as_finding
from assay.checks.imports import Modules, Use, submodule, uses
from assay.checks.nodes import field, text_of, tokens, walk
from assay.context.languages import family_of
from assay.context.symbols import WORD, parse, syntax_tree
from assay.findings.finding import Finding
from assay.settings.schema import Settings

if TYPE_CHECKING:
    from tree_sitter import Node

_FAMILIES = ("python", "javascript")
_ONLY_READS = ("call", "argument_list", "list", "attribute")
_OPEN_ENDED = re.compile(
    r"^from \S+ import \*|^def __getattr__|globals\(\)|sys\.modules\[|^export (?:type )?\* from|^export ="
    r"|module\.exports = (?!\{)|Object\.assign\((?:module\.)?exports|module\.exports = \{[^}]*\.\.\.",
    re.MULTILINE,
)


def still_used(path: str, line: int, name: str, origin: str, confidence: float = 0.9) -> Problem:
    title = f"`{name}` is gone, but is still used here"
    body = f"This change removes or renames it in `{origin}`. Update this use, or keep the old name."
    return Problem(path, line, "removed-symbol", title, body, "critical", confidence=confidence)


def _offered(tree: Tree, path: str) -> frozenset[str]:
    """The names that other modules can take from this one."""
    text = tree.text(path) or ""
    symbols, root = parse(path, text), syntax_tree(path, text)
    if not symbols or not root:
        return frozenset()
    if family_of(path) == "python":
        names = {found.name for found in symbols.definitions if not found.local and not found.owner}
        # Imports, and whatever statements such as `if` and `try` bind.
        for statement in root.named_children:
            if not statement.type.endswith("_definition"):
                words = (node for node in walk(statement) if node.type == "identifier")
                names |= {text_of(node) for node in words if node.parent and node.parent.type not in _ONLY_READS}
        return frozenset(names | set(re.findall(r"^\s+global (\w+)", text, re.MULTILINE)))
    return frozenset(name.strip("\"'") for word in tokens(root, ("export", "exports")) for name in _exported(word))


def _exported(keyword: "Node") -> set[str]:
    node = keyword.parent
    while node and node.type == "member_expression":
        node = node.parent
    if node and node.type == "assignment_expression":
        left, value = field(node, "left"), node.child_by_field_name("right")
        keys = value.named_children if value and value.type == "object" and left == "module.exports" else []
        return {left.rpartition(".")[2], *(field(key, "key") or field(key, "name") or text_of(key) for key in keys)}
    if not node or node.type != "export_statement":
        return set()
    declared = node.child_by_field_name("declaration")
    clauses = [child for child in node.named_children if child.type == "export_clause"]
    parts = [part for holder in (declared, *clauses) if holder for part in (holder, *holder.named_children)]
    names = {word for part in parts for word in WORD.findall(field(part, "alias") or field(part, "name"))}
    return names | set(re.findall(r"^export (?:\* as|import|declare \w+) (\w+)", text_of(node)))


@lru_cache(maxsize=4096)
def _module_word(path: str) -> str:
    """The word by which importers name a file."""
    file = PurePosixPath(path)
    stem = file.name.partition(".")[0]
    return file.parent.name if stem in ("__init__", "index") and file.parent.name else stem


def _lost_words(change: Change, file: FileChange) -> set[str]:
    if file.status in ("deleted", "renamed"):
        return {_module_word(file.old_path)}
    if not file.removed:
        return set()
    return set(_offered(change.base, file.old_path) - _offered(change.head, file.path))


class _Search:
    def __init__(self, change: Change, origins: set[str]) -> None:
        self._change, self._origins = change, origins
        self._old, self._new = Modules(change.base), Modules(change.head)
        self._offered = cache(_offered)

    def problems(self, path: str) -> Iterator[Problem]:
        reported: set[str] = set()
        for use in uses(path, self._change.head.text(path) or ""):
            if (lost := self._lost(path, use)) and lost[1] not in reported and lost[0] not in reported:
                name, origin = lost
                reported.add(origin if origin not in self._new.paths else name)
                yield still_used(path, use.line, name, origin)

    def _lost(self, path: str, use: Use) -> tuple[str, str] | None:
        """What the use names that was there and no longer is, and the file that held it."""
        old, new = (modules.resolve(path, use.module) for modules in (self._old, self._new))
        if old in self._origins and not new:
            is_folder = old.endswith("__init__.py") and any(p.startswith(old[:-11]) for p in self._new.paths)
            return None if is_folder else (use.module, old)
        if not use.name:
            return None
        if family_of(path) == "python":
            inner = submodule(use.module, use.name)
            if self._new.resolve(path, inner):
                return None
            if (gone := self._old.resolve(path, inner)) in self._origins and not (new and self._has(new, use.name)):
                return use.name, gone
        if old in self._origins and new and use.name in self._offered(self._change.base, old):
            return None if self._has(new, use.name) else (use.name, old)
        return None

    def _has(self, path: str, name: str) -> bool:
        text = self._change.head.text(path)
        symbols = parse(path, text) if text is not None else None
        unknown = not symbols or symbols.error_lines or _OPEN_ENDED.search(symbols.text)
        return bool(unknown) or name in self._offered(self._change.head, path)


def _find(change: Change, settings: Settings) -> Iterator[Finding]:
    files = [file for file in change.files if not file.skipped and family_of(file.old_path) in _FAMILIES]
    lost = {file.old_path: words for file in files if (words := _lost_words(change, file))}
    if not lost:
        return
    search = _Search(change, set(lost))
    patterns = {origin: whole_words(sorted(words)) for origin, words in lost.items()}
    for path in change.head.files_matching(sorted(set().union(*lost.values()) - {""})):
        text = (change.head.text(path) or "") if family_of(path) in _FAMILIES else ""
        if any(_may_import(path, text, origin) and words.search(text) for origin, words in patterns.items()):
            yield from (as_finding(problem, "dangling-imports", change) for problem in search.problems(path))


def _may_import(path: str, text: str, origin: str) -> bool:
    folder, name = posixpath.split(origin)
    return _module_word(origin) in text or (name.startswith(("__init__.", "index.")) and path.startswith(folder))


CHECK = Check("dangling-imports", _find)
