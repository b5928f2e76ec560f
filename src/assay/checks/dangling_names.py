"""Uses of a method in any language, or of a Go, Java or Rust name, that the change took away."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from assay.change.model import Change, FileChange
from assay.change.tree import Tree
from assay.checks.check import Check, as_finding
from assay.checks.dangling_imports import still_used
from assay.checks.nodes import line_of, tokens
from assay.context.languages import family_of
from assay.context.symbols import Definition, Symbols, parse, syntax_tree
from assay.findings.finding import Finding
from assay.settings.schema import Settings

_INHERITS = re.compile(r"class \w+\((?!\)|object\))|\bextends\b|\bimplements\b|^\s*@|\benum\b|\brecord\b", re.MULTILINE)
_DECLARES = ("parameter_declaration", "var_spec", "const_spec", "type_spec", "type_parameter_declaration")


class _Removed(NamedTuple):
    origin: Symbols
    definition: Definition


def _symbols(tree: Tree, path: str) -> Symbols | None:
    text = tree.text(path) if family_of(path) else None
    return None if text is None else parse(path, text)


def _removed(change: Change, file: FileChange) -> Iterator[_Removed]:
    old, new = _symbols(change.base, file.old_path), _symbols(change.head, file.path)
    if not old or (new and new.error_lines):
        return
    kept = {found.qualified_name for found in new.definitions} if new and _package(new) == _package(old) else set()
    for found in old.definitions:
        if found.local or found.qualified_name in kept or found.name in ("_", "init", "main", found.owner):
            continue
        is_top_level = not found.owner and old.language.family in ("go", "java", "rust")
        if is_top_level or (found.kind == "method" and not _may_inherit(old, found)):
            yield _Removed(old, found)


def _may_inherit(symbols: Symbols, method: Definition) -> bool:
    owners = [found for found in symbols.by_name.get(method.owner or "", []) if found.kind == "class"]
    headings = ("\n".join(symbols.lines[owner.start - 1 : owner.signature.stop - 1]) for owner in owners)
    overrides = "@Override" in "".join(symbols.lines[method.start - 1 : method.signature.start])
    return overrides or method.name.startswith("__") or any(map(_INHERITS.search, headings))


def _method_uses(removed: _Removed, files: list[Symbols]) -> Iterator[tuple[str, int]]:
    """Without types, only calls on the class, or on a variable that is plainly one of its instances."""
    name, owner = removed.definition.name, re.escape(removed.definition.owner or "")
    if any(name in file.by_name or re.search(rf"\.{re.escape(name)} = ", file.text) for file in files):
        return
    instance = re.compile(
        rf"\b(\w+)(?:\s*:?=\s*(?:new |&)?(?:\w+\.)?(?:New)?|:\s*&?(?:mut )?| \*(?:\w+\.)?){owner}\b|\b{owner} (\w+)\b"
    )
    for file in files:
        receivers = {removed.definition.owner, *(one or other for one, other in instance.findall(file.text))}
        yield from ((file.path, call.line) for call in file.calls if call.name == name and call.receiver in receivers)


def _name_uses(removed: _Removed, files: list[Symbols]) -> Iterator[tuple[str, int]]:
    name, family = removed.definition.name, removed.origin.language.family
    folder = posixpath.dirname(removed.origin.path)
    package = _package(removed.origin)
    siblings = [
        file
        for file in files
        if _package(file) == package and (family != "go" or posixpath.dirname(file.path) == folder)
    ]
    if any(found.kind != "method" for file in siblings for found in file.by_name.get(name, [])):
        return
    if family == "rust" and any(name in file.imported for file in siblings):  # It may be re-exported.
        return
    for file in files:
        if family != "rust" and file in siblings:
            lines = [] if name in file.imported else _bare_uses(file, name)
        else:
            lines = _qualified_uses(file, name, package, folder)
        yield from ((file.path, line) for line in lines)


def _package(file: Symbols) -> str:
    if file.language.family == "rust":
        path = PurePosixPath(file.path)
        return {"mod": path.parent.name, "lib": "crate", "main": "crate"}.get(path.stem, path.stem)
    declared = re.search(r"^package ([\w.]+)", file.text, re.MULTILINE)
    return declared[1] if declared else ""


def _bare_uses(file: Symbols, name: str) -> list[int]:
    lines = []
    for node in tokens(syntax_tree(file.path, file.text), [name]):
        if node.type not in ("identifier", "type_identifier") or not node.parent:
            continue
        is_declared = node.parent.type in _DECLARES and node in node.parent.children_by_field_name("name")
        if is_declared or re.search(rf"\b{name}\b[\w, ]*:=", file.lines[line_of(node) - 1]):
            return []
        is_key = node.parent.next_sibling is not None and node.parent.next_sibling.type == ":"
        if not is_key and not (node.prev_sibling and node.prev_sibling.type == "."):
            lines.append(line_of(node))
    return lines


def _qualified_uses(file: Symbols, name: str, package: str, folder: str) -> list[int]:
    if file.language.family == "go":
        ending = f'/{folder or package}"'
        imported = next((statement for statement in file.imports if statement.endswith(ending)), None)
        if not imported:
            return []
        package = imported.partition('"')[0].strip() or package
    qualifier = rf"(?<![\w.]){re.escape(package)}(?:\.|::(?:\{{[^}}]*?\b)?)"
    spelled = re.finditer(rf"{qualifier}({re.escape(name)})\b", file.text)
    lines = {file.text.count("\n", 0, found.start(1)) + 1 for found in spelled}
    return sorted(lines & set(map(line_of, tokens(syntax_tree(file.path, file.text), [name])))) if lines else []


def _find(change: Change, settings: Settings) -> Iterator[Finding]:
    candidates = (file for file in change.files if not file.skipped and (file.removed or file.status == "renamed"))
    removals = [removed for file in candidates for removed in _removed(change, file)]
    paths = change.head.files_matching(sorted({removed.definition.name for removed in removals}))
    texts = {path: change.head.text(path) or "" for path in paths if family_of(path)}
    for removed in removals:
        definition, origin = removed.definition, removed.origin
        mentions = (path for path, text in texts.items() if definition.name in text)
        related = (path for path in mentions if family_of(path) == origin.language.family)
        files = [file for path in related if (file := parse(path, texts[path])) and definition.name in file.words]
        is_method = definition.kind == "method"
        first_uses = dict(reversed(list((_method_uses if is_method else _name_uses)(removed, files))))
        for path, line in sorted(first_uses.items()):
            problem = still_used(path, line, definition.qualified_name, origin.path, 0.8 if is_method else 0.9)
            yield as_finding(problem, "dangling-names", change)


CHECK = Check("dangling-names", _find)
