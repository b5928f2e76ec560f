"""The manifest lines that pin the language's version, and the packages that a change uses."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from assay.change.tree import Tree
from assay.context.edits import Edit
from assay.context.excerpts import Excerpt
from assay.context.symbols import WORD

MAX_LINES_PER_PIN = 4
MAX_MATCHES = 50

_KEYWORDS = frozenset({"import", "from", "as", "use", "pub", "static", "type", "require"})


class _Ecosystem(NamedTuple):
    manifests: tuple[str, ...]
    version: str
    """Matches the lines that state the language's version."""
    package: str
    """Captures the package in an import statement."""
    pin: Callable[[str], str]
    """Builds an expression for the lines that pin a package."""
    bound_words: int = 0
    """How many of an import's last words can be names in the code; 0 for all of them."""


def _any_separator(package: str) -> str:
    return "[-_.]".join(map(re.escape, package.split("_")))


def _any_prefix(package: str, separator: str) -> str:
    parts = package.split(separator)
    return "|".join(re.escape(separator.join(parts[:count])) for count in range(min(2, len(parts)), len(parts) + 1))


_ECOSYSTEMS = {
    "python": _Ecosystem(
        ("pyproject.toml", "setup.cfg", "setup.py", "requirements.txt", "requirements-dev.txt", "Pipfile"),
        r"""^[ \t]*(?:requires-python|python_requires|python_version|python)\s*=\s*["'<>=^~]""",
        r"^(?:from|import)\s+(\w+)",
        lambda name: (
            rf"""(?i)(?:^[ \t]*|["'])(?:py|python-)?{_any_separator(name)}(?:\[[\w, -]*\])?\s*"""
            r"""(?:[<>=~!]=|[<>]|= *"[\d^~<>=*]|= *\{ *version)"""
        ),
    ),
    "javascript": _Ecosystem(
        ("package.json",),
        r'"(?:node|typescript)"\s*:\s*"[~^<>=\d]|"type"\s*:\s*"(?:module|commonjs)"',
        r"""["']((?:@[\w.-]+/)?\w[\w.-]*)""",
        lambda name: rf'"{re.escape(name)}"\s*:\s*"(?:[~^<>=\d]|npm:)',
    ),
    "go": _Ecosystem(
        ("go.mod",),
        r"^go \d",
        r'"(\w[\w-]*\.[^"]+)"',
        lambda name: rf"(?:^|[ \t])(?:{_any_prefix(name, '/')}) (?:v\d|=>)",
        bound_words=2,
    ),
    "java": _Ecosystem(
        ("pom.xml", "build.gradle", "build.gradle.kts", "gradle/libs.versions.toml"),
        r"<(?:maven\.compiler\.(?:source|release)|java\.version|source|release)>\d"
        r"|sourceCompatibility|JavaLanguageVersion\.of|jvmToolchain",
        r"^import\s+(?:static\s+)?([a-z][\w.]*)",
        lambda name: rf"""<groupId>(?:{_any_prefix(name, ".")})</|["'](?:{_any_prefix(name, ".")}):""",
        bound_words=1,
    ),
    "rust": _Ecosystem(
        ("Cargo.toml",),
        r"^(?:edition|rust-version)\s*=",
        r"use\s+(?:::)?(\w+)",
        lambda name: rf"^{_any_separator(name)}\s*=|dependencies\.{_any_separator(name)}\]",
    ),
}


def find_pins(tree: Tree, edits: Sequence[Edit]) -> Iterator[Excerpt]:
    """From the manifests in the folders above each file. The nearest one to state something wins."""
    seen: set[tuple[tuple[str, ...], str]] = set()
    for edit in edits:
        if not edit.new:
            continue
        ecosystem = _ECOSYSTEMS[edit.new.language.family]
        places = (
            str(folder / name) for folder in PurePosixPath(edit.file.path).parents for name in ecosystem.manifests
        )
        manifests = tuple(path for path in places if tree.text(path))
        pins = [ecosystem.pin(package) for package in _used_packages(edit, edit.new.imports, ecosystem)]
        for pattern in (ecosystem.version, *pins):
            if (manifests, pattern) not in seen:
                seen.add((manifests, pattern))
                yield from _first_statement(tree, manifests, re.compile(pattern, re.MULTILINE))


def _used_packages(edit: Edit, imports: Sequence[str], ecosystem: _Ecosystem) -> Iterator[str]:
    for statement in imports:
        words = [word for word in WORD.findall(statement) if word not in _KEYWORDS]
        package = re.search(ecosystem.package, statement)
        bound = words[-ecosystem.bound_words :]
        if package and not edit.words.isdisjoint(bound):
            yield package[1]


def _first_statement(tree: Tree, manifests: Sequence[str], pattern: re.Pattern[str]) -> Iterator[Excerpt]:
    for path in manifests:
        text = tree.text(path) or ""
        found = [text.count("\n", 0, match.start()) + 1 for match in islice(pattern.finditer(text), MAX_MATCHES)]
        lines = tree.lines(path) if found else []
        spans = [entry for number in found if (entry := _entry(lines, number))]
        entries = list({tuple(lines[n - 1].strip() for n in entry): entry for entry in spans}.values())
        if entries:
            numbers = [number for entry in entries for number in entry][:MAX_LINES_PER_PIN]
            yield Excerpt(0.8, path, numbers, "version pins")
            return


def _entry(lines: Sequence[str], number: int) -> list[int]:
    """Maven spreads a pin over several lines, as does a Cargo table."""
    line = lines[number - 1]
    if line.startswith("["):
        return [number, min(number + 1, len(lines))]
    if "<groupId>" not in line:
        return [number]
    version = re.search(r"<version>(?:\$\{([\w.-]+)\}|\d)", "".join(lines[number - 1 : number + 2]))
    if not version or "<dependency>" not in "".join(lines[max(0, number - 3) : number]):
        return []
    declared = [n for n, text in enumerate(lines, 1) if version[1] and f"<{version[1]}>" in text]
    return [*range(number, min(number + 2, len(lines)) + 1), *declared[:1]] if declared or not version[1] else []
