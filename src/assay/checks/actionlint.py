"""actionlint, for GitHub workflows that would not run."""

import json
import re
from collections.abc import Iterator

from assay.change.globs import matcher
from assay.change.tree import Tree
from assay.checks.check import Problem
from assay.checks.introduced import UNPARSED, changed_files, lint_check, texts
from assay.checks.linters import arguments, copies, own_config, run_program, tree_path

is_workflow = matcher(["/.github/workflows/*.yml", "/.github/workflows/*.yaml"])
# These rest on lists that age, or on settings that Assay does not read.
_LEFT_OUT = ("runner-label", "action", "permissions")
_ADVICE = re.compile(r"\. (?:available|see|expected one of|note:) .*| in object type .*| at line:\d.*", re.DOTALL)


def _lint(tree: Tree, paths: list[str]) -> Iterator[Problem]:
    with copies(texts(tree, paths)) as folder:
        config = own_config(folder, "actionlint.yaml")
        options = ("-config-file", config, "-shellcheck=", "-pyflakes=", "-format", "{{json .}}")
        report = json.loads(run_program("actionlint", *options, *arguments(paths), folder=folder))
    for row in report or ():
        path, message = tree_path(row["filepath"], folder), row["message"]
        if message.startswith("could not parse as YAML"):
            yield Problem(path, row["line"], UNPARSED, message)
        elif row["kind"] not in _LEFT_OUT:
            category = "security" if "potentially untrusted" in message else "correctness"
            title = _ADVICE.sub("", message).partition(". ")[0]
            body = f"actionlint reports: {message[:400]}"
            yield Problem(
                path, row["line"], f"actionlint/{row['kind']}", title, body, "major", category, confidence=0.8
            )


CHECK = lint_check(
    "actionlint",
    lambda change: [file for file in changed_files(change, ".yml", ".yaml") if is_workflow(file.path)],
    _lint,
    "Put actionlint on PATH, from your package manager or its releases.",
)
