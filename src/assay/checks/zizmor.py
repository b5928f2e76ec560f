"""zizmor, for GitHub workflows and actions that an outsider could abuse."""

import json
from collections.abc import Iterator

from assay.change.globs import matcher
from assay.change.model import Change, FileChange
from assay.change.tree import Tree
from assay.checks.actionlint import is_workflow
from assay.checks.check import Problem
from assay.checks.introduced import lint_check, texts
from assay.checks.linters import FROM_EXTRA, arguments, copies, run_program, tree_path
from assay.checks.sarif import read_results
from assay.errors import AssayError

_is_action = matcher(["action.yml", "action.yaml"])
# Hardening that most projects go without, and that is no hole by itself.
_LEFT_OUT = ("zizmor/unpinned-uses", "zizmor/unpinned-images", "zizmor/artipacked", "zizmor/secrets-inherit")


def _select(change: Change) -> list[FileChange]:
    return [file for file in change.reviewable if is_workflow(file.path) or _is_action(file.path)]


def _lint(tree: Tree, paths: list[str]) -> Iterator[Problem]:
    options = ("--offline", "--no-config", "-qq", "--format=sarif", "--min-severity=high", "--min-confidence=medium")
    with copies(texts(tree, paths)) as folder:
        try:
            report = run_program("zizmor", *options, *arguments(paths), folder=folder, ok=(0,))
        except AssayError as error:
            if "no inputs collected" in str(error):  # None is a valid workflow, which other checks report.
                return
            raise
    for _, problem in read_results(json.loads(report)):
        if problem.rule not in _LEFT_OUT:
            yield problem._replace(path=tree_path(problem.path, folder), category="security")


CHECK = lint_check("zizmor", _select, _lint, FROM_EXTRA)
