"""The manifest lines that pin the language's version, and the packages that a change uses."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import PurePosixPath

from assay.change.tree import Tree
from assay.context.edits import FileEdit
from assay.context.language_base import Manifests
from assay.context.snippets import Snippet
from assay.context.symbols import WORD

MAX_LINES_PER_PIN = 4
MAX_MATCHES = 50

_KEYWORDS = frozenset({"import", "from", "as", "use", "pub", "static", "type", "require"})


def find_pins(tree: Tree, edits: Sequence[FileEdit]) -> Iterator[Snippet]:
    """Each version comes from the nearest manifest above the changed file that states it."""
    seen: set[tuple[tuple[str, ...], str]] = set()
    for edit in edits:
        if not edit.new or not (manifests := edit.new.language.manifests):
            continue
        folders = PurePosixPath(edit.file.path).parents
        paths = tuple(filter(tree.text, (str(folder / name) for folder in folders for name in manifests.filenames)))
        packages = _used_packages(edit, edit.new.imports, manifests)
        for pattern in (manifests.language_version, *map(manifests.package_version, packages)):
            if (paths, pattern) not in seen:
                seen.add((paths, pattern))
                yield from _nearest_pin(tree, paths, pattern, manifests)


def _used_packages(edit: FileEdit, imports: Sequence[str], manifests: Manifests) -> Iterator[str]:
    for statement in imports:
        words = [word for word in WORD.findall(statement) if word not in _KEYWORDS]
        package = re.search(manifests.imported_package, statement)
        if package and not edit.words.isdisjoint(words[-manifests.imported_words :]):
            yield package[1]


def _nearest_pin(tree: Tree, paths: Sequence[str], pattern: str, manifests: Manifests) -> Iterator[Snippet]:
    for path in paths:
        text, lines = tree.text(path) or "", tree.lines(path)
        pins: dict[tuple[str, ...], list[int]] = {}
        for match in islice(re.finditer(pattern, text, re.MULTILINE), MAX_MATCHES):
            first = text.count("\n", 0, match.start()) + 1
            opens_table = lines[first - 1].startswith("[")  # A TOML table has its version on the next line.
            pin = [first, min(first + 1, len(lines))] if opens_table else manifests.pin_lines(lines, first)
            pins[tuple(lines[n - 1].strip() for n in pin)] = pin
        if numbers := [number for pin in pins.values() for number in pin]:
            yield Snippet(0.8, path, numbers[:MAX_LINES_PER_PIN], "version pins")
            return
