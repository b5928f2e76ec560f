"""zizmor, for GitHub workflows and actions that an outsider could abuse."""

from collections.abc import Iterator

from assay.change.globs import matcher
from assay.change.tree import Tree
from assay.checks.actionlint import is_workflow
from assay.checks.check import Problem
from assay.checks.introduced import files_where, lint_check, read_texts
from assay.checks.linters import INSTALL_EXTRA, run_linter
from assay.checks.sarif import read_results
from assay.errors import AssayError

_is_action = matcher(["action.yml", "action.yaml"])
# Most projects go without this hardening, and its absence is not a vulnerability by itself.
_LEFT_OUT = ("zizmor/unpinned-uses", "zizmor/unpinned-images", "zizmor/artipacked", "zizmor/secrets-inherit")


def _lint(tree: Tree, paths: list[str]) -> Iterator[Problem]:
    options = ("--offline", "--no-config", "-qq", "--format=sarif", "--min-severity=high", "--min-confidence=medium")
    try:
        output = run_linter(["zizmor", *options], read_texts(tree, paths), ok=(0,))
    except AssayError as error:
        if "no inputs collected" in str(error):  # No file is a valid workflow, which other checks report.
            return
        raise
    for _, problem in read_results(output.json):
        if problem.rule not in _LEFT_OUT:
            yield problem._replace(path=output.tree_path(problem.path), category="security")


CHECK = lint_check("zizmor", files_where(lambda path: is_workflow(path) or _is_action(path)), _lint, INSTALL_EXTRA)
