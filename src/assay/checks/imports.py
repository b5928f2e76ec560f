"""What Python and JavaScript files take from other modules, and which files those modules are."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from assay.change.tree import Tree
from assay.checks.nodes import field, line_of, text_of, tokens, walk
from assay.context.languages import family_of
from assay.context.symbols import syntax_tree

if TYPE_CHECKING:
    from tree_sitter import Node

_SCRIPT_SUFFIXES = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".vue", ".json")
_PYTHON_IMPORT = re.compile(r"^[ \t]*+(?:from ([\w.]++) )?import (\([^()]*+\)|[\w., ]++)", re.MULTILINE)


class Use(NamedTuple):
    module: str
    """As the file spells it."""
    name: str | None
    """None for the module itself."""
    line: int


def uses(path: str, text: str) -> list[Use]:
    """Leaves out imports inside a `try`, which may be expected to fail."""
    root, is_python = syntax_tree(path, text), family_of(path) == "python"
    aliases: dict[str, str] = {}
    read = _python_import if is_python else _script_import
    statements = [_statement(word) for word in tokens(root, ("import", "export", "require"))]
    found = [use for node in statements for use in read(node, aliases) if not _is_guarded(node)]
    holders = list(tokens(root, aliases))
    rebound = {text_of(node) for node in holders if _is_binding(node)}
    for holder in holders:
        access, name = holder.parent, text_of(holder)
        if not access or access.child_by_field_name("object") != holder or name in rebound:
            continue
        member = field(access, "attribute" if is_python else "property")
        if member and not _is_binding(access) and not _is_guarded(access):
            found.append(Use(aliases[name], member, line_of(access)))
    return found


def _statement(keyword: "Node") -> "Node":
    node = keyword
    while node.parent and node.byte_range == keyword.byte_range:
        node = node.parent
    return node


def _is_binding(node: "Node") -> bool:
    parent = node.parent
    if not parent:
        return False
    if parent.type == "variable_declarator":
        return parent.child_by_field_name("name") == node and not field(parent, "value").startswith("require(")
    assigns = parent.type.startswith(("assignment", "for_")) and parent.child_by_field_name("left") == node
    return assigns or "parameter" in parent.type or parent.type == "as_pattern_target"


def _is_guarded(node: "Node") -> bool:
    outer = node.parent
    while outer and outer.type != "try_statement":
        outer = outer.parent
    if not outer:
        return False
    is_import = "import" in node.type or node.type == "call_expression"
    return is_import or "AttributeError" in text_of(outer)


def python_imports(text: str) -> set[str]:
    """Whatever a file may import as a module. Rough, and much quicker than `uses`."""
    modules = set()
    for parent, listed in _PYTHON_IMPORT.findall(text):
        names = re.findall(r"[\w.]+", listed)
        modules |= {parent, *(submodule(parent, name) for name in names)} if parent else set(names)
    return modules


def submodule(module: str, name: str) -> str:
    return module + name if module.endswith(".") else f"{module}.{name}"


def _python_import(node: "Node", aliases: dict[str, str]) -> Iterator[Use]:
    if node.type not in ("import_statement", "import_from_statement"):
        return
    module = field(node, "module_name")
    if module:
        yield Use(module, None, line_of(node))
    for item in node.children_by_field_name("name"):
        name = field(item, "name") or text_of(item)
        aliases[field(item, "alias") or name] = submodule(module, name) if module else name
        yield Use(module, name, line_of(item)) if module else Use(name, None, line_of(item))


def _script_import(node: "Node", aliases: dict[str, str]) -> Iterator[Use]:
    if node.type in ("import_statement", "export_statement") and (module := field(node, "source")[1:-1]):
        yield Use(module, None, line_of(node))
        for part in walk(node):
            if part.type in ("import_specifier", "export_specifier"):
                yield Use(module, field(part, "name"), line_of(part))
            elif part.type == "namespace_import":
                aliases[text_of(part.named_children[-1])] = module
    elif node.type == "call_expression" and field(node, "function") in ("require", "import"):
        if not (literal := re.fullmatch(r"""\(["']([^"']+)["']\)""", field(node, "arguments"))):
            return
        yield Use(literal[1], None, line_of(node))
        parent = node.parent
        target = parent.child_by_field_name("name") if parent and parent.type == "variable_declarator" else None
        if target and target.type == "identifier":
            aliases[text_of(target)] = literal[1]
        elif target and target.type == "object_pattern":
            for part in target.named_children:
                if part.type in ("shorthand_property_identifier_pattern", "pair_pattern"):
                    yield Use(literal[1], field(part, "key") or text_of(part), line_of(part))


class Modules:
    """Finds a module's file in one tree, by the usual layouts. No configuration is read."""

    def __init__(self, tree: Tree) -> None:
        self.paths = frozenset(tree.all_paths())
        self._resolve, self._roots = cache(self._first_file), cache(self._usual_roots)

    def resolve(self, importer: str, module: str) -> str | None:
        return self._resolve(posixpath.dirname(importer), module, importer.lower().endswith((".py", ".pyi")))

    def _first_file(self, folder: str, module: str, is_python: bool) -> str | None:
        candidates = (self._python_files if is_python else _script_files)(folder, module)
        return next((path for path in map(posixpath.normpath, candidates) if path in self.paths), None)

    def _usual_roots(self, folder: str) -> list[str]:
        outside = [above for above in _upwards(folder) if not self._is_package(above) or not above.name]
        return [str(above / inner) for above in outside for inner in ("", "src", "lib")]

    def _python_files(self, folder: str, module: str) -> Iterator[str]:
        name = module.lstrip(".")
        if dots := len(module) - len(name):
            roots = list(map(str, _upwards(folder)[dots - 1 : dots]))
        else:
            roots = self._roots(folder) + self._package_roots.get(name.partition(".")[0], [])
        for root in roots:
            stem = posixpath.join(root, *name.split("."))
            yield f"{stem}/__init__.py"
            yield from (stem + suffix for suffix in (".py", ".pyi", ".pyx") if name)

    def _is_package(self, folder: PurePosixPath) -> bool:
        return str(folder / "__init__.py") in self.paths

    @cached_property
    def _package_roots(self) -> dict[str, list[str]]:
        """The folder that holds each top-level package, where only one has that name."""
        roots: dict[str, list[str]] = {}
        for path in self.paths:
            if path.endswith("/__init__.py") and not self._is_package((package := PurePosixPath(path).parent).parent):
                roots.setdefault(package.name, []).append(str(package.parent))
        return {name: folders for name, folders in roots.items() if len(folders) == 1}


def _upwards(folder: str) -> list[PurePosixPath]:
    return [PurePosixPath(folder), *PurePosixPath(folder).parents]


def _script_files(folder: str, module: str) -> Iterator[str]:
    if module.startswith(("@/", "~/")):
        stems = [f"{above / inner}/{module[2:]}" for above in _upwards(folder) for inner in ("src", "")]
    else:
        stems = [posixpath.join(folder, module)] if module.startswith(".") else []
    for stem in stems:
        yield stem
        bare = re.sub(r"\.[cm]?jsx?$", "", stem)  # TypeScript is imported by the name of its output.
        yield from (bare + index + suffix for index in ("", "/index") for suffix in _SCRIPT_SUFFIXES)
