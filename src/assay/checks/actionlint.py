"""actionlint, for GitHub workflows that would not run."""

import re
from collections.abc import Iterator

from assay.change.globs import matcher
from assay.change.tree import Tree
from assay.checks.check import Problem
from assay.checks.introduced import UNPARSED, files_where, lint_check, read_texts
from assay.checks.linters import DATA, run_linter

is_workflow = matcher(["/.github/workflows/*.yml", "/.github/workflows/*.yaml"])
# These depend on lists that go out of date, or on settings that Assay does not read.
_LEFT_OUT = ("runner-label", "action", "permissions")
_ADVICE = re.compile(r"\. (?:available|see|expected one of|note:) .*| in object type .*| at line:\d.*", re.DOTALL)


def _lint(tree: Tree, paths: list[str]) -> Iterator[Problem]:
    options = [f"-config-file={DATA / 'actionlint.yaml'}", "-shellcheck=", "-pyflakes=", "-format", "{{json .}}"]
    output = run_linter(["actionlint", *options], read_texts(tree, paths))
    for row in output.json or ():
        path, line, message = output.tree_path(row["filepath"]), row["line"], row["message"]
        if message.startswith("could not parse as YAML"):
            yield Problem(path, line, UNPARSED, message)
        elif row["kind"] not in _LEFT_OUT:
            category = "security" if "potentially untrusted" in message else "correctness"
            title = _ADVICE.sub("", message).partition(". ")[0]
            body = f"actionlint reports: {message[:400]}"
            yield Problem(path, line, f"actionlint/{row['kind']}", title, body, "major", category, confidence=0.8)


_INSTALL = "Put actionlint on PATH, from your package manager or its releases."
CHECK = lint_check("actionlint", files_where(is_workflow), _lint, _INSTALL)
