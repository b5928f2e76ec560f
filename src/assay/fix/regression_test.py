"""Turning a proven finding's reproduction into a test of the project's own. Nothing is written here."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pydantic import BaseModel, Field

from assay.change.git import Git
from assay.change.globs import matcher
from assay.change.model import Change
from assay.change.secrets import MASK, mask
from assay.change.tree import Tree
from assay.errors import UsageError
from assay.findings.finding import Finding
from assay.fix.regression_code import moved_code, why_foreign, with_free_names
from assay.fix.regression_place import Place, find_place
from assay.mentor.files import plain_file
from assay.models.task import Task, TaskRunner
from assay.proof.prover import MAX_CODE
from assay.proof.reproduction import Reproduction, ReproductionRunner
from assay.proof.rerun import are_compiled_together, go_tests_beside
from assay.proof.results import RunResult
from assay.reviewers.prompts import render_prompt


class RegressionTest(NamedTuple):
    path: str
    """A new file, from the repository's root."""
    code: str
    example: str | None = None
    """The project's own test whose place and name it follows."""


class TestAttempt(NamedTuple):
    finding: Finding
    test: RegressionTest | None
    why_not: str = ""
    """Why there is no test to add, as a sentence."""
    output: str = ""
    """What the run that went wrong printed."""


class RewrittenTest(BaseModel):
    code: str = Field(max_length=MAX_CODE, description="the whole file; empty if it cannot be a test of this project")


def regression_test(
    finding: Finding, change: Change, checkout: Path, taken: Collection[str] = ()
) -> RegressionTest | None:
    """The test as far as code can make it, not yet run. `taken` are the paths of other tests that are planned."""
    proof = finding.proof
    if not (proof and proof.status == "proven" and finding.path):
        return None
    place = find_place(finding.path, finding.title, proof, change.head, checkout, taken)
    return place and RegressionTest(place.path, moved_code(proof, place, change.head), place.example)


def run_test(
    test: RegressionTest, runner: ReproductionRunner, tree: Tree, edits: Mapping[str, bytes] | None = None
) -> RunResult:
    """Run it in the sandbox, at its own path, on `tree` with these files replaced."""
    reproduction = Reproduction(test.path, test.code)
    if refusal := runner.why_refused(reproduction):
        return RunResult(status="broken", obstacle=refusal)
    result = runner.run(reproduction, tree, edits)
    doubt = runner.why_pass_is_doubtful(reproduction, result)
    return result.but(status="broken", obstacle=doubt) if doubt else result


def verified_tests(
    findings: Sequence[Finding],
    runner: ReproductionRunner,
    fixed: Mapping[str, bytes],
    model: TaskRunner | None = None,
) -> list[TestAttempt]:
    """For each finding, a test that fails on the head of `runner.change` and passes with the `fixed` files, or why not.

    The hand-off raises `Waiting` from here, so call this before any edit is made.
    """
    checkout, paths = runner.change.checkout, set[str]()
    assert checkout
    attempts: list[TestAttempt] = []
    drafts: dict[int, RegressionTest] = {}
    for finding in findings:
        draft = regression_test(finding, runner.change, checkout, paths)
        if not draft:
            attempts.append(TestAttempt(finding, None, _why_no_draft(finding)))
        elif barred := _why_barred(draft.path, checkout, runner):
            attempts.append(TestAttempt(finding, None, barred))
        else:
            paths.add(draft.path)
            attempts.append(_tried(finding, draft, runner, fixed, attempts))
            if not attempts[-1].test:
                drafts[len(attempts) - 1] = draft
    if not (model and drafts):
        return attempts
    outcomes = model.ask([_rewriting_task(attempts[at], draft, runner.change.head) for at, draft in drafts.items()])
    for (at, draft), outcome in zip(drafts.items(), outcomes, strict=True):
        if outcome.answer and not outcome.error and (code := outcome.answer.code.strip("\n")).strip():
            attempts[at] = _tried(attempts[at].finding, draft._replace(code=f"{code}\n"), runner, fixed, attempts)
        else:
            attempts[at] = attempts[at]._replace(why_not=f"{attempts[at].why_not} The model gave no usable rewrite.")
    return attempts


def _why_no_draft(finding: Finding) -> str:
    if finding.proof and finding.proof.status == "proven":
        return "Assay does not know where this project keeps tests in that language."
    return "The finding has no proof to make a test from."


def _why_barred(path: str, checkout: Path, runner: ReproductionRunner) -> str | None:
    crate = runner.change.head.text(str(PurePosixPath(path).parent.parent / "Cargo.toml")) or ""
    if path.endswith(".rs") and re.search(r"^\s*autotests\s*=\s*false", crate, re.MULTILINE):
        return f"Cargo would never run `{path}`, as the crate sets `autotests = false`."
    if refusal := runner.why_refused(Reproduction(path, "")):
        return f"A test at `{path}` cannot be run: {refusal}."
    try:
        plain_file(checkout, path)
    except UsageError:
        return f"`{path}` would be behind a symbolic link."
    if matcher(map(str.lower, (*runner.settings.fix_forward_exclusions, *runner.settings.exclude)))(path.lower()):
        return f"`{path}` is excluded from automatic edits."
    if Git(checkout).run("check-ignore", "--", path, ok=(0, 1, 128)):
        return f"Git ignores `{path}`."
    return None


def _tried(
    finding: Finding,
    test: RegressionTest,
    runner: ReproductionRunner,
    fixed: Mapping[str, bytes],
    others: Sequence[TestAttempt],
) -> TestAttempt:
    head = runner.change.head
    planned = (each.test.code for each in others if each.test and are_compiled_together(test.path, each.test.path))
    test = test._replace(code=with_free_names(test.code, [*planned, *go_tests_beside(test.path, head).values()]))
    if MASK in mask(test.code):
        return TestAttempt(finding, None, "The test holds a secret, or the mask that stands for one.")
    if foreign := why_foreign(test.code, Place(test.path, test.example), head):
        return TestAttempt(finding, None, foreign)
    for edits, expected, when in (({}, "failed", "before"), (fixed, "passed", "after")):
        result = run_test(test, runner, head, edits)
        if result.status != expected:
            what = f"could not run, as {result.obstacle}" if result.status == "broken" else result.status
            return TestAttempt(finding, None, f"At `{test.path}`, {when} the fix, the test {what}.", result.output)
    return TestAttempt(finding, test)


def _rewriting_task(attempt: TestAttempt, draft: RegressionTest, head: Tree) -> Task[RewrittenTest]:
    example = head.text(draft.example) if draft.example else None
    prompt = render_prompt("regression_test", attempt=attempt, draft=draft, example=example)
    return Task("prover", "regression_test", prompt, RewrittenTest)
