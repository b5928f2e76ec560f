"""What a module in `languages/` can say about its language."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node

from assay.context.nodes import line_of, text_of

if TYPE_CHECKING:
    from assay.context.imports import ModuleSystem


class Grammar(NamedTuple):
    loader: str
    """The `module:function` that returns the tree-sitter grammar. It is imported on first use."""
    queries: tuple[str, ...] = ()
    """The names of its `.scm` files in `languages/queries/`. They capture `@call`, `@import` and definitions, which
    are `@function`, `@class`, `@type`, `@impl`, `@variable` or `@field`. A call or a definition holds a `@name`, and
    may hold a `@receiver` or an `@owner`. Without a query, only the syntax is checked."""


class Manifests(NamedTuple):
    """The files that state the versions of a language and its packages. The patterns are regular expressions."""

    filenames: tuple[str, ...]
    language_version: str
    imported_package: str
    """It captures the package in an import statement."""
    package_version: Callable[[str], str]
    """It builds a pattern for the lines that pin a package."""
    imported_words: int = 0
    """How many of an import's last words can be names in the code, or 0 if all of them can."""
    pin_lines: Callable[[Sequence[str], int], list[int]] = lambda lines, number: [number]
    """All the lines of the pin that starts at a line's number."""


def any_separator(package: str) -> str:
    """A pattern by which `a_b` also matches `a-b` and `a.b`."""
    return "[-_.]".join(map(re.escape, package.split("_")))


def any_prefix(package: str, separator: str) -> str:
    """A pattern by which `a.b.c` also matches `a.b`."""
    parts = package.split(separator)
    return "|".join(re.escape(separator.join(parts[:count])) for count in range(min(2, len(parts)), len(parts) + 1))


class TestFunction(NamedTuple):
    name: str
    line: int
    annotations: str
    """The text of its decorators, modifiers and attributes."""
    body: Node


def named_function(node: Node) -> TestFunction | None:
    """The function or method that a node defines, if any, for a language to decide whether it is a test."""
    body, name = node.child_by_field_name("body"), node.child_by_field_name("name")
    if not (body and name and node.type.startswith(("function_", "method_"))):
        return None
    annotations = [child for child in node.children if child.type == "modifiers"]
    before = node.prev_named_sibling
    while before and before.type in ("decorator", "attribute_item"):
        annotations.append(before)
        before = before.prev_named_sibling
    return TestFunction(text_of(name), line_of(name), " ".join(map(text_of, annotations)), body)


def _declared_package(path: str, text: str) -> str:
    declared = re.search(r"^package ([\w.]+)", text, re.MULTILINE)
    return declared[1] if declared else ""


@dataclass(frozen=True, eq=False)
class Language:
    """Only `grammars` is required. The other fields make related code and the checks more exact."""

    grammars: Mapping[str, Grammar]
    """The grammar for each file suffix. Code in any of these files can call code in the others."""
    declaration: str = r"\bNAME\b"
    """A pattern, valid in Python and in Perl, for the lines that may define NAME. It only narrows a search."""
    constructors: tuple[str, ...] = ("__init__", "constructor")
    index_files: tuple[str, ...] = ("__init__", "index", "mod", "lib")
    """A file with one of these stems is imported by the name of its folder."""
    manifests: Manifests | None = None
    shares_package_scope: bool = False
    """Whether the files of a package use each other's names without an import."""
    imports_folders: bool = False
    """Whether an import names a folder, whose names are then always qualified."""
    has_overloads: bool = False
    """Whether methods are told apart by their number of arguments, and may share a name with a field."""
    has_implicit_self: bool = False
    """Whether a bare name can mean a member of the enclosing class."""
    module_system: "type[ModuleSystem] | None" = None
    """With this, the `dangling-imports` check follows the language's imports."""
    has_packages: bool = False
    """With this, the `dangling-names` check looks for `package.name` and `package::name`."""
    package_of: Callable[[str, str], str] = _declared_package
    """A file's package, from its path and text."""
    qualifier: Callable[[Sequence[str], str, str], str | None] = lambda imports, package, folder: package
    """What a file with these imports writes before a name from the package, or None if it cannot use one."""
    as_test: Callable[[Node], TestFunction | None] = lambda node: None
    """The test that a node defines, if any. With this, the `empty-tests` check reads the language."""
    inline_test_marker: str | None = None
    """Text which shows that an ordinary source file holds tests too."""

    def declaration_of(self, names: Iterable[str]) -> str:
        return self.declaration.replace("NAME", f"(?:{'|'.join(map(re.escape, names))})")
