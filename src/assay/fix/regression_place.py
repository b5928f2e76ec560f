"""Where a new test goes and what it is called, learnt from the tests near the code."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from assay.change.tree import Tree
from assay.findings.proof import Proof


class Place(NamedTuple):
    path: str
    example: str | None = None
    """The project's own test that it follows."""
    words: tuple[str, ...] = ()
    """What the test guards."""


class _Kind(NamedTuple):
    suffixes: tuple[str, ...]
    manifests: tuple[str, ...]
    test_name: str
    """A pattern for a test's file name without its suffix. The group `subject` is the part that varies."""
    usual: str
    """A test's path in a package that has none yet."""


SCRIPTS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_KINDS = (
    _Kind((".py",), ("pyproject.toml", "setup.py"), r"(test_|(?=.*_test$))(?P<subject>.+?)(_test)?", "tests/test_x"),
    _Kind(SCRIPTS, ("package.json",), r"(?P<subject>.+)[._-](test|spec)", "test/x.test"),
    _Kind((".go",), ("go.mod",), r"(?P<subject>.+)_test", "x_test"),
    _Kind((".rs",), ("Cargo.toml",), r"(test_)?(?P<subject>.+?)(_tests?)?", "tests/x"),
    _Kind(
        (".java",),
        ("pom.xml", "build.gradle", "build.gradle.kts"),
        r"(Test(?=[A-Z])|(?=.*Tests?$))(?P<subject>.+?)(Tests?)?",
        "src/test/java/XTest",
    ),
)
_TEST_FOLDERS = {"test", "tests", "testing", "__tests__", "spec", "specs"}
_NOT_UNIT_TESTS = {"e2e", "cypress", "playwright", "fixtures", "__fixtures__", "testdata", "node_modules", "vendor"}
_SUPPORT = re.compile(r"helpers?|utils?|support|setup|common|mocks?|__mocks__", re.IGNORECASE)
_TEST_NAME = re.compile(
    r"""(?:\bdef test|\bfunc Test|#\[(?:\w+::)?test\]\s*(?:async )?fn |@Test\s+(?:public )?void )(\w*)"""
    r"""|\b(?:it|test)\(\s*["'`]([^"'`\n]+)"""
)
_EMPTY_WORDS = {"assay", "repro", "reproduction", "reproduce", "reproduces", "proof", "finding", "test", "bug"}
_SMALL_WORDS = {"a", "an", "the", "it", "its", "is", "of", "to", "in", "on", "for", "and", "or", "when", "with", "not"}
# Go builds a file whose name ends in one of these only there: https://pkg.go.dev/cmd/go#hdr-Build_constraints
_GO_PLATFORMS = re.compile(r"aix|android|darwin|ios|js|linux|plan9|solaris|windows|\w+bsd|386|amd64|arm|arm64|wasm")
_MAX_WORDS = 6


def find_place(
    source: str, title: str, proof: Proof, tree: Tree, checkout: Path, taken: Collection[str] = ()
) -> Place | None:
    """A path that is free, for the test of a finding in `source`. None in a language that has no rules here."""
    written = PurePosixPath(proof.filename)
    kind = next((kind for kind in _KINDS if written.suffix in kind.suffixes), None)
    if not kind:
        return None
    subject, paths = PurePosixPath(source), set(tree.paths())
    # A compiled test stays in the package that it was compiled in.
    anchor = written if written.suffix in (".go", ".rs", ".java") or subject.suffix not in kind.suffixes else subject
    package = _package_of(anchor, kind, paths)
    tests = [test for test in map(PurePosixPath, sorted(paths)) if _is_test(test, kind)]
    own = [test for test in tests if _package_of(test, kind, paths) == package]
    example = _nearest(own or tests, subject, kind)
    pattern = example or package / f"{kind.usual}{written.suffix}"
    if example and not own and (other := _package_of(example, kind, paths)) not in package.parents:
        pattern = package / example.relative_to(other)  # A sibling package shows the layout.
    folder = _folder(pattern, subject, proof, package, kind)
    words, suffix = _guarded(proof.code, title), pattern.suffix
    if written.suffix in (".jsx", ".tsx") and suffix in (".js", ".ts"):
        suffix += "x"
    start, end = _subject_span(pattern, kind)
    subjects = [test.stem[slice(*_subject_span(test, kind))] for test in own or tests]
    lead = [] if subject.stem in ("__init__", "index", "lib", "mod", "main") else _words(subject.stem)
    named = [*(word for word in lead if word not in words), *words]
    if suffix == ".go" and _GO_PLATFORMS.fullmatch(named[-1]):
        named.append("case")
    # Two files of one name clash under pytest, whatever their folders.
    names = {PurePosixPath(path).name.lower() for path in (*tree.all_paths(), *taken)}
    for number in count(1):
        middle = _joined(named if number == 1 else [*named, str(number)], suffix, subjects)
        path = folder / f"{pattern.stem[:start]}{middle}{pattern.stem[end:]}{suffix}"
        if path.name.lower() not in names and not os.path.lexists(checkout / path):
            break
    return Place(str(path), str(example) if example else None, words)


def _package_of(file: PurePosixPath, kind: _Kind, paths: Collection[str]) -> PurePosixPath:
    found = (folder for folder in file.parents if any(str(folder / name) in paths for name in kind.manifests))
    return next(found, PurePosixPath())


def _is_test(file: PurePosixPath, kind: _Kind) -> bool:
    if file.suffix not in kind.suffixes or _NOT_UNIT_TESTS & set(file.parts):
        return False
    if file.suffix == ".rs":
        return file.parent.name == "tests" and "src" not in file.parts
    if re.fullmatch(kind.test_name, file.stem):
        return True
    # jest, mocha and node take any file in their folder for a test.
    by_folder = file.suffix in SCRIPTS and file.parent.name in ("__tests__", "test")
    return by_folder and not _SUPPORT.search(file.stem) and "." not in file.stem


def _subject_span(test: PurePosixPath, kind: _Kind) -> tuple[int, int]:
    match = re.fullmatch(kind.test_name, test.stem)
    return match.span("subject") if match else (0, len(test.stem))


def _is_about(test: PurePosixPath, source: PurePosixPath, kind: _Kind) -> bool:
    return _words(test.stem[slice(*_subject_span(test, kind))]) == _words(source.stem)


def _nearest(tests: Sequence[PurePosixPath], source: PurePosixPath, kind: _Kind) -> PurePosixPath | None:
    """By the folders that it shares with the source, and then by how usual its folder and the form of its name are."""

    def form(test: PurePosixPath) -> tuple[str, str]:
        start, end = _subject_span(test, kind)
        return test.stem[:start], test.stem[end:]

    crowd, forms, folders = Counter(test.parent for test in tests), Counter(map(form, tests)), set(source.parent.parts)

    def closeness(test: PurePosixPath) -> tuple[float, ...]:
        own = set(test.parent.parts) - _TEST_FOLDERS
        # The source's own name makes up for one strange folder, such as `unit`, but not for two.
        nearness = len(own & folders) - len(own - folders) + 1.5 * _is_about(test, source, kind)
        return any(form(test)), nearness, crowd[test.parent], forms[form(test)]

    return max(tests, key=closeness, default=None)


def _joined(words: Sequence[str], suffix: str, subjects: Iterable[str]) -> str:
    """Only JavaScript has no one way to write several words in a file's name, so there the other tests decide."""
    capitalised = "".join(map(str.capitalize, words))
    if suffix not in SCRIPTS:
        return capitalised if suffix == ".java" else "_".join(words)
    styles = {
        r".*-": "-".join(words),
        r".*_": "_".join(words),
        r"[a-z]+[A-Z]": capitalised[0].lower() + capitalised[1:],
        r"[A-Z]": capitalised,
    }
    used = Counter(style for subject in subjects for style in styles if re.match(style, subject))
    return styles[max(styles, key=used.__getitem__)]


def _folder(
    pattern: PurePosixPath, source: PurePosixPath, proof: Proof, package: PurePosixPath, kind: _Kind
) -> PurePosixPath:
    if pattern.suffix == ".go":
        return PurePosixPath(proof.filename).parent
    if pattern.suffix == ".rs":
        return package / "tests"
    if pattern.suffix == ".java":
        declared = re.search(r"^\s*package\s+(\w+(?:\.\w+)*)\s*;", proof.code, re.MULTILINE)
        return package.joinpath("src/test/java", *(declared[1].split(".") if declared else ()))
    if source.suffix not in kind.suffixes:
        return pattern.parent
    if not _TEST_FOLDERS & set(pattern.parent.parts):
        return pattern.parent if pattern.parent == package else source.parent
    holder = pattern.parent.parent
    # Such a folder serves the sources beside it, so these get one of their own.
    shared = set(holder.parents) & set(source.parents)
    among_sources = pattern.parent.name == "__tests__" or any(package in folder.parents for folder in shared)
    if pattern.parent.name in _TEST_FOLDERS and among_sources and holder not in source.parents:
        return source.parent / pattern.parent.name
    return pattern.parent


def _guarded(code: str, title: str) -> tuple[str, ...]:
    """A test's own name says what should hold, so it is better than a title, which says what went wrong."""
    names = (_words(function or label) for function, label in _TEST_NAME.findall(code))
    words = next((name for name in names if len(_telling(name)) >= 2), None) or _words(title)
    words = [word for word in words if word not in ("a", "an", "the")][:_MAX_WORDS]
    while words and (words[-1] in _SMALL_WORDS or words[0].isdigit()):
        words.pop(0 if words[0].isdigit() else -1)
    return tuple(words) or ("regression",)


def _telling(words: Iterable[str]) -> list[str]:
    return [word for word in words if word not in _SMALL_WORDS and word.isalpha()]


def _words(text: str) -> list[str]:
    found = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+", text.replace("'", ""))
    return [word.lower()[:12] for word in found if word.lower() not in _EMPTY_WORDS]
