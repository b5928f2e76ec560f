"""Judging fixes by the project's check. A fix is blamed only for a failure that was not there before it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from assay.change.git import Git
from assay.fix.check_command import Failure, run_check
from assay.fix.edits import Unfit
from assay.fix.plan import Fix, FixPlan
from assay.fix.rollback import tentative_edits

MAX_SEARCH_RUNS = 12
"""How often the check may run to tell which fixes break it."""

CheckStatus = Literal["none", "passed", "already_failing", "broken"]
"""`already_failing` fails with and without the fixes. `broken` means that it passed only without any of them."""


class Checked(NamedTuple):
    status: CheckStatus = "none"
    command: str | None = None
    failure: Failure | None = None
    """How it failed with all the fixes in place."""

    @property
    def problem(self) -> str | None:
        """What to tell the user, if nothing may be committed."""
        if not self.failure or self.status == "passed":
            return None
        if self.status == "broken":
            return f"{self.failure}\nIt passes without the fixes, so they were taken out again."
        return (
            f"{self.failure}\nIt already failed before the fixes, so it cannot judge them. They are in your files, "
            "uncommitted. Name another check with --check-command, or none with --check-command ''."
        )


class _TakeOut(Exception):
    """Makes `tentative_edits` put the files back."""


@contextmanager
def checked_edits(git: Git, plan: FixPlan, command: str | None) -> Iterator[Checked]:
    """Make the fixes that do not break the check, and skip the others in `plan`. The block sees them in place."""
    failed_before = bool(command and run_check(git.folder, command))
    with suppress(_TakeOut), tentative_edits(git, plan.originals, plan.contents(plan.fixes)):
        failure = run_check(git.folder, command) if command else None
        if failure and not failed_before:
            raise _TakeOut
        yield Checked("already_failing" if failure else "passed" if command else "none", command, failure)
        return
    assert failure
    search, planned = _Search(git, plan, failure.command), len(plan.fixes)
    tests, plan.tests = plan.tests, {}  # A test that a linter dislikes must not cost its fix.
    search.sort_out(list(plan.fixes), None if tests else failure)
    if plan.fixes and len(plan.fixes) < planned:
        plan.notes.append(f"With all the fixes in place, the check printed:\n{failure.output or '(nothing)'}")
    plan.tests = {fix.finding.id: tests[fix.finding.id] for fix in plan.fixes if fix.finding.id in tests}
    if plan.tests and (broken := search.run_with([])):
        plan.tests = {}
        plan.notes.append(f"No test was added, as the project's check fails with them:\n{broken.output}".rstrip())
    with tentative_edits(git, plan.originals, plan.contents(plan.fixes)):
        yield Checked("passed" if plan.fixes else "broken", command, failure)


class _Search:
    """Halves the fixes until those that break the check are found. What is kept has passed it together."""

    def __init__(self, git: Git, plan: FixPlan, command: str) -> None:
        self._git, self._plan, self._command = git, plan, command
        self._kept: list[Fix] = []
        self._runs = 0

    def sort_out(self, fixes: Sequence[Fix], failure: Failure | None = None) -> bool:
        """Returns whether all were kept. `failure` is given where they are known to fail beside the kept ones."""
        if not failure and self._runs == MAX_SEARCH_RUNS:
            for fix in fixes:
                self._plan.skip(fix.finding, Unfit("unchecked"))
            return False
        if not (failure := failure or self.run_with(fixes)):
            self._kept += fixes
            return True
        if len(fixes) == 1:
            self._plan.skip(fixes[0].finding, Unfit("breaks_check"), failure.output)
        else:
            half = len(fixes) // 2
            kept_first = self.sort_out(fixes[:half])
            self.sort_out(fixes[half:], failure if kept_first else None)
        return False

    def run_with(self, fixes: Sequence[Fix]) -> Failure | None:
        """Run the check on these and the kept fixes, and put the files back."""
        self._runs += 1
        contents = self._plan.contents([*self._kept, *fixes])
        with suppress(_TakeOut), tentative_edits(self._git, self._plan.originals, contents):
            failure = run_check(self._git.folder, self._command)
            raise _TakeOut
        return failure
