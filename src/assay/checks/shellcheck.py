"""ShellCheck's errors and warnings."""

import re
from collections.abc import Iterator

from assay.change.model import Change, FileChange
from assay.change.tree import Tree
from assay.checks.check import Problem
from assay.checks.introduced import UNPARSED, lint_check, read_texts
from assay.checks.linters import INSTALL_EXTRA, run_linter
from assay.findings.severity import Severity

_SHEBANG = re.compile(r"#![^\n]{0,40}?\b(?:ba|da|k)?sh\b")
# These need the files that a script sources, or are matters of habit.
_LEFT_OUT = "1007,1008,1017,1071,1090,1091,2010,2034,2046,2120,2148,2154,2155,2164,2206,2207,3043"
_DUPLICATES = ("SC1046", "SC1047", "SC1061", "SC1062")  # A missing `fi` or `done`, which SC1073 reports as well.


def _select(change: Change) -> list[FileChange]:
    def is_script(file: FileChange) -> bool:
        tree = change.base if file.status == "deleted" else change.head
        return file.path.lower().endswith((".sh", ".bash")) or bool(_SHEBANG.match(tree.text(file.path) or ""))

    return list(filter(is_script, change.reviewable))


def _lint(tree: Tree, paths: list[str]) -> Iterator[Problem]:
    command = ["shellcheck", "--norc", "--format=json1", "--severity=warning", f"--exclude={_LEFT_OUT}"]
    output = run_linter(command, {path: text.replace("\r\n", "\n") for path, text in read_texts(tree, paths).items()})
    for row in output.json["comments"]:
        path, rule, message = output.tree_path(row["file"]), f"SC{row['code']}", row["message"]
        if rule == "SC1072":
            yield Problem(path, row["line"], UNPARSED, message)
        elif rule not in _DUPLICATES:
            severity: Severity = "major" if row["level"] == "error" else "minor"
            body = f"ShellCheck reports {rule}."
            yield Problem(path, row["line"], rule, message.rstrip("."), body, severity, confidence=0.8)


CHECK = lint_check("shellcheck", _select, _lint, INSTALL_EXTRA)
