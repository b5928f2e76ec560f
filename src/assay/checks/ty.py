"""ty, for calls that cannot work. It sees the changed files, their callers and what those import; no dependencies."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from assay.change.globs import is_test
from assay.change.model import Change, FileChange
from assay.change.tree import Tree
from assay.checks.check import Problem
from assay.checks.imports import Modules, python_imports
from assay.checks.introduced import UNPARSED, changed_files, lint_check, texts
from assay.checks.linters import FROM_EXTRA, arguments, copies, own_config, run_program, tree_path
from assay.context.symbols import definitions

MAX_CALLERS = 30
# Rules about annotations are left out: projects that do not use ty break them everywhere.
_RULES = (
    "missing-argument",
    "too-many-positional-arguments",
    "unknown-argument",
    "parameter-already-assigned",
    "positional-only-parameter-as-kwarg",
    "invalid-await",
    "unused-awaitable",
    "invalid-raise",
    "invalid-exception-caught",
    "index-out-of-bounds",
    "zero-stepsize-in-slice",
    "missing-attribute",
)
_BUILT_IN_TYPE = re.compile(r"Object of type `(?:(?:str|bytes|int)`|(?:list|dict|set)\[|Literal\[[\"\d])")


def _select(change: Change) -> list[FileChange]:
    files = changed_files(change, ".py")
    reshaped = {
        found.owner if found.name == "__init__" and found.owner else found.name
        for file in files
        if any("def " in line.text for hunk in file.hunks for line in hunk.lines)
        for found in definitions(file.old_path, change.base.text(file.old_path) or "")
        if found.is_callable and not found.local and any(line in file.removed for line in found.signature)
    }
    callers = [path for path in change.head.files_matching(sorted(reshaped)) if path.endswith(".py")]
    unchanged = [FileChange(path, path, "modified") for path in callers if path not in change.by_path]
    return files + unchanged[:MAX_CALLERS]


def _with_imports(tree: Tree, paths: list[str]) -> tuple[list[str], set[str]]:
    """These files and those that they import, also by way of a package; and the folders that imports start from."""
    modules = Modules(tree)
    needed, pending = set(paths), list(paths)
    while pending:
        path = pending.pop()
        imported = (modules.resolve(path, module) for module in python_imports(tree.text(path) or ""))
        for found in {found for found in imported if found and not tree.is_hidden(found)} - needed:
            needed.add(found)
            if found.endswith("__init__.py") and path in paths:
                pending.append(found)
    packages = {str(folder / "__init__.py") for path in needed for folder in PurePosixPath(path).parents}
    packages &= modules.paths
    tops = {PurePosixPath(path).parent.parent for path in packages}
    return sorted(needed | packages), {str(top) for top in tops if str(top / "__init__.py") not in packages}


def _lint(tree: Tree, paths: list[str]) -> Iterator[Problem]:
    needed, roots = _with_imports(tree, paths)
    with copies(texts(tree, needed)) as folder:
        options = ("--config-file", own_config(folder, "ty.toml"), "--python-version=3.14", "--python-platform=all")
        search = (f"--extra-search-path=./{root}" for root in sorted(roots - {"."}))
        rules = ("--ignore=all", *(f"--error={rule}" for rule in _RULES))
        command = ("check", *options, *search, *rules, "--output-format=gitlab", *arguments(paths))
        report = json.loads(run_program("ty", *command, folder=folder))
    for row in report:
        rule, path = row["check_name"], tree_path(row["location"]["path"], folder)
        line, message = row["location"]["positions"]["begin"]["line"], row["description"].partition(": ")[2]
        if rule == "invalid-syntax":
            yield Problem(path, line, UNPARSED, message)
        elif rule in _RULES and _is_sure(rule, message) and not _expects_failure(tree, path, line):
            yield Problem(path, line, rule, message, f"ty reports {rule}.", confidence=0.8)


def _is_sure(rule: str, message: str) -> bool:
    """A value that is only sometimes of the wrong type is usually narrowed in a way that ty cannot follow."""
    if " | " in message or "union" in message:
        return False
    if "argument" in rule or "parameter" in rule:  # With no name, the callee is only known by a decorator's type.
        return bool(re.search(r"(?:function|method|class) `", message))
    return rule != "missing-attribute" or bool(_BUILT_IN_TYPE.match(message))


def _expects_failure(tree: Tree, path: str, line: int) -> bool:
    lines = tree.lines(path)[max(line - 4, 0) : line]
    return "type: ignore" in "".join(lines[-1:]) or (is_test(path) and "raises" in "".join(lines).lower())


CHECK = lint_check("ty", _select, _lint, FROM_EXTRA)
