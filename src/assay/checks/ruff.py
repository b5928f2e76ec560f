"""Ruff's rules for bugs. None is about style."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ruff import find_ruff_bin  # type: ignore[import-untyped]

from assay.change.globs import is_test
from assay.change.tree import Tree
from assay.checks.check import Problem
from assay.checks.introduced import UNPARSED, changed_files, lint_check, texts
from assay.checks.linters import arguments, copies, run_program, tree_path
from assay.findings.severity import Severity

_FAILS = (
    "F50 F521 F524 F601 F602 F621 F622 F631 F632 F633 F634 F7 F821 F822 F823 F901 B002 B012 B016 B020 B022 B025 B029 "
    "B030 B032 PLE0100 PLE0101 PLE0115 PLE0116 PLE0117 PLE0118 PLE0302 PLE0604 PLE0605 PLE1132 PLE1142 PLE1205 "
    "PLE1206 PLE1300 PLE1307 PLE1310 PLE1507 PLE1700 PLW0129 PLW0177 PLW0711 RUF016 T100"
)
_SUSPECT = "F811 B006 B015 B023 B031 PLR0124 PLW0128 ASYNC210 ASYNC251 RUF006 RUF024 RUF034"
_UNSAFE = "S307 S501 S506 S602 PLE2502"
_GROUPS: tuple[tuple[tuple[str, ...], Severity, str], ...] = (
    (tuple(_FAILS.split()), "major", "correctness"),
    (tuple(_SUSPECT.split()), "minor", "correctness"),
    (tuple(_UNSAFE.split()), "major", "security"),
)
# Tests do these on purpose.
_USUAL_IN_TESTS = frozenset({"B006", "B015", "B023", "PLR0124", "ASYNC210", "ASYNC251", "RUF006", *_UNSAFE.split()})
# gettext's built-in, a shell command that is a constant, and a debugger that is imported but not started.
_HARMLESS = re.compile(r"`_`|seems safe|^Import for")


def run_ruff(sources: Mapping[str, str]) -> Iterator[Problem]:
    rules = ",".join(rule for group, _, _ in _GROUPS for rule in group)
    options = ("--isolated", "--no-cache", "--no-fix", "--exit-zero", "--output-format=json", f"--select={rules}")
    with copies(sources) as folder:
        # The newest version, so that no syntax or built-in name is too new.
        command = ("check", *options, "--target-version=py315", *arguments(list(sources)))
        report = json.loads(run_program(find_ruff_bin(), *command, folder=folder, ok=(0,)))
    for row in report:
        if problem := _problem(row, tree_path(row["filename"], folder)):
            yield problem


def _problem(row: dict[str, Any], path: str) -> Problem | None:
    code, line, message = row["code"] or "", row["location"]["row"], row["message"]
    if code in ("", "invalid-syntax"):
        return Problem(path, line, UNPARSED, message)
    # A pytest fixture that is imported and then named as a parameter looks like a redefinition.
    if is_test(path) and (code in _USUAL_IN_TESTS or (code == "F811" and "`test" not in message.lower())):
        return None
    if _HARMLESS.search(message):
        return None
    for group, severity, category in _GROUPS:
        if code.startswith(group):
            title = message.partition(" from line ")[0]  # A title must stay the same when lines shift.
            return Problem(path, line, code, title, f"Ruff reports {code}: {message}.", severity, category)
    return None


def _lint(tree: Tree, paths: list[str]) -> Iterator[Problem]:
    return run_ruff(texts(tree, paths))


CHECK = lint_check("ruff", lambda change: changed_files(change, ".py"), _lint)
