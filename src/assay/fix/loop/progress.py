"""What has become of each finding. Only a review of the fixed code, or a run on it, calls one fixed."""

from collections.abc import Callable, Iterable
from typing import Literal

from assay.change.model import Change
from assay.findings.earlier import EarlierFinding
from assay.findings.finding import Excerpt, Finding
from assay.findings.record import Record
from assay.findings.repeats import code_is_gone, relocate
from assay.findings.review import Review
from assay.findings.severity import is_smaller
from assay.fix.fixer import FailedFix
from assay.fix.selection import fixable
from assay.proof.results import RunResult

State = Literal["verified", "untested", "left"]
Reproduce = Callable[[Finding], RunResult | None]
"""Runs a finding's reproduction on the reviewed code. None if it has none that can be run."""

_LINES_AROUND = 3


class Tracked(Record):
    finding: Finding
    state: State = "left"
    reason: str = "No round was left for it."
    may_try: bool = True
    """Whether another round could do any good."""
    edit: str = ""
    """The diff of a fix that is in the files and has not been found wanting."""
    paths: tuple[str, ...] = ()
    """The files that hold an edit that was made for it, whether or not that did any good."""
    attempts: tuple[FailedFix, ...] = ()
    """The fixes that failed, for the fixer to learn from."""

    def failed(self, attempt: FailedFix, *, may_try: bool = True) -> "Tracked":
        attempts = (*self.attempts, attempt)
        return self.but(state="left", reason=attempt.problem, may_try=may_try, edit="", attempts=attempts)

    def as_it_stands(self, change: Change) -> Finding:
        """The finding where its code is now. A suggestion that has failed is left out, so the fixer is asked."""
        finding, found = self.finding, relocate(EarlierFinding(**dict(self.finding)), change)
        if code_is_gone(found):
            return finding.but(quote="", suggestion=None)
        if found.start_line and found.end_line and found.side == "RIGHT":
            first = max(found.start_line - _LINES_AROUND, 1)
            lines = change.head.lines(found.path or "")[first - 1 : found.end_line + _LINES_AROUND]
            place = {"path": found.path, "start_line": found.start_line, "end_line": found.end_line}
            finding = finding.but(**place, excerpt=Excerpt(first_line=first, lines=tuple(lines)))
        return finding.but(suggestion=None) if self.attempts else finding


def follow(tracked: Iterable[Tracked], review: Review, reproduce: Reproduce, *, after_fixes: bool) -> list[Tracked]:
    """Take in a review of the code as it is now."""
    standing = {finding.id: _plain(finding) for finding in fixable(review)}
    known = {each.finding.id: each for each in not_dismissed(tracked, review)}
    for id, finding in standing.items():
        if id in known:
            continue
        known[id] = Tracked(finding=finding)
        # Each reading finds new smaller points, so rounds that fixed them all would never end.
        if after_fixes and finding.is_opinion and is_smaller(finding.severity):
            known[id] = known[id].but(may_try=False, reason="It is a smaller point from the review of the fixes.")
    # A finding also stays open merely because nobody ruled on it, which says nothing against its fix.
    unexamined = {old.id for old in review.earlier if old.seen_at != review.target.state}
    upheld = {id: finding for id, finding in standing.items() if id not in unexamined}
    return [_settled(each, review, reproduce(each.finding), upheld.get(id)) for id, each in known.items()]


def not_dismissed(tracked: Iterable[Tracked], review: Review) -> tuple[Tracked, ...]:
    dismissed = {old.id for old in review.earlier if old.status == "wont_fix"}
    dismissed |= {finding.id for finding in review.findings if finding.dropped_by == "person"}
    return tuple(each for each in tracked if each.finding.id not in dismissed)


def _settled(tracked: Tracked, review: Review, run: RunResult | None, upheld: Finding | None) -> Tracked:
    finding, was_fixed = tracked.finding, bool(tracked.edit) or tracked.state != "left"
    if run and run.status != "passed":
        return tracked.failed(still_failing(run, tracked.edit)) if was_fixed else tracked
    if run and not upheld:
        return tracked.but(state="verified", reason="Its reproduction failed before the fix, and passes now.")
    if upheld:
        problem = f"The review of the fixed code still finds it. {upheld.reason or ''}".rstrip()
        return (tracked.failed(FailedFix(diff=tracked.edit, problem=problem)) if was_fixed else tracked).but(
            finding=upheld
        )
    if not (was_fixed or any(old.id == finding.id and old.status == "fixed" for old in review.earlier)):
        return tracked
    if _check_is_silent(finding, review):
        return tracked.but(state="verified", reason="The check that found it no longer does.")
    is_open = any(old.id == finding.id and old.is_open for old in review.earlier)
    unconfirmed = " No review has confirmed the fix, so the finding stays open." if is_open else ""
    return tracked.but(state="untested", reason=_why_untested(finding) + unconfirmed)


def still_failing(run: RunResult, diff: str) -> FailedFix:
    how = "still fails" if run.status == "failed" else f"no longer runs ({run.obstacle})"
    return FailedFix(diff=diff, problem=f"Its reproduction {how} with the fix.", output=run.output)


def _why_untested(finding: Finding) -> str:
    if not finding.proof:
        return "No reproduction was run for it."
    return "Its reproduction cannot be run here." if finding.proof.status == "proven" else finding.proof.reason


def _check_is_silent(finding: Finding, review: Review) -> bool:
    has_run = finding.evidence == "checked" and finding.sources and set(finding.sources) <= set(review.checks)
    is_read = not any(file.path == finding.path and file.skipped for file in review.files)
    alike = any((other.path, other.rule) == (finding.path, finding.rule) for other in review.findings)
    return bool(has_run and is_read and not alike)


def _plain(finding: Finding) -> Finding:
    return Finding(**{name: getattr(finding, name) for name in Finding.model_fields})
