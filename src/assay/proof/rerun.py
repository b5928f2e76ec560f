"""Running a stored proof again, on code that has changed since."""

import posixpath
import re
from collections.abc import Mapping

from assay.change.tree import Tree
from assay.findings.finding import Finding
from assay.proof.reproduction import Reproduction, ReproductionRunner
from assay.proof.results import RunResult

_GO_NAME = re.compile(r"^(?:func|type|var|const) (?!init\b|_\b)(\w+)", re.MULTILINE)


def rerun(finding: Finding, runner: ReproductionRunner, edits: Mapping[str, bytes] | None = None) -> RunResult | None:
    """None if the finding is not proven. It is the stored code that runs, never a copy that someone could edit."""
    proof, head = finding.proof, runner.change.head
    if not proof or proof.status != "proven":
        return None
    # A test that was made from a reproduction can have its path, or the names of its functions.
    names = go_names(proof.code)
    twins = {path for path, code in go_tests_beside(proof.filename, head).items() if names & go_names(code)}
    tree = head.hiding(lambda path: head.is_hidden(path) or path == proof.filename or path in twins, head.passwords)
    return runner.run(Reproduction(proof.filename, proof.code), tree, edits)


def go_names(code: str) -> set[str]:
    """What a file declares for its whole package."""
    return set(_GO_NAME.findall(code))


def go_tests_beside(path: str, tree: Tree) -> dict[str, str]:
    """Go compiles all the tests of a folder together."""
    return {other: tree.text(other) or "" for other in tree.paths() if are_compiled_together(path, other)}


def are_compiled_together(one: str, other: str) -> bool:
    are_go_tests = one.endswith("_test.go") and other.endswith("_test.go")
    return are_go_tests and posixpath.dirname(one) == posixpath.dirname(other)
