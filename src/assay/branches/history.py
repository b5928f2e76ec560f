"""Which of the findings that a branch remembers belong to the change as it is now.

A name is no evidence: it is used again after a merge, and on the default branch one piece of work follows another.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from assay.change.diff import overlap
from assay.change.model import Change
from assay.findings.branch import BranchReview, Remembered
from assay.findings.cells import in_cell_lines
from assay.findings.earlier import EarlierFinding
from assay.findings.quotes import find_quote
from assay.findings.repeats import code_is_gone, relocate
from assay.pipeline.remember import file_digest, secret_digest


@dataclass(frozen=True)
class CurrentChange:
    """The change under review."""

    change: Change
    now: BranchReview
    is_detached: bool

    def continues(self, review: BranchReview) -> bool:
        """Whether that review saw an earlier state of this work: it has the same base, or much the same edits."""
        if review.view != self.now.view:
            return False
        # A detached HEAD visits other work on the same base.
        if review.base_tree == self.now.base_tree and (not self.is_detached or review.head == self.now.head):
            return True
        theirs = _edited_lines(review)
        return 2 * len(theirs & self._lines) >= max(min(len(theirs), len(self._lines)), 1)

    def findings(self, reviews: Sequence[BranchReview]) -> dict[str, Remembered]:
        """By id, each as the last of these reviews left it, and placed in today's code.

        Of the reviews of other work, or of another view of this work, only the findings on today's added lines count.
        """
        ours: list[BranchReview] = []
        others: list[BranchReview] = []
        for review in reviews:
            (ours if self.continues(review) else others).append(review)
        found = {}
        for each, _ in latest_findings(others):
            if each.finding.status != "fixed" and self._is_on_added_lines((placed := self._placed(each)).finding):
                found[each.finding.id] = placed
        for each, review in latest_findings(ours):
            placed = self._placed(each)
            if review.base_tree == self.now.base_tree or not self._has_landed(placed.finding):
                found[each.finding.id] = placed
        return found

    @cached_property
    def _lines(self) -> set[tuple[str, str]]:
        return _edited_lines(self.now)

    def _placed(self, known: Remembered) -> Remembered:
        old = in_cell_lines(known.finding, self.change).but(changed=False)
        new = self._secret_followed(old, known.secret) if old.hides_secret else relocate(old, self.change)
        if old.status != "fixed":
            return known.but(finding=new)
        is_back = code_is_gone(old) and not code_is_gone(new)
        is_undone = known.fixed_in != known.true_in == file_digest(self.change, old.path)
        # A check says for itself whether its finding is back.
        if old.evidence != "checked" and (old.seen_at == self.now.head_tree or is_back or is_undone):
            return known.but(finding=new.reopened("Its fix was taken back."))
        return known.but(finding=new)

    def _secret_followed(self, old: EarlierFinding, secret: str) -> EarlierFinding:
        renamed = (file.path for file in self.change.files if file.old_path == old.path)
        path = next(renamed, old.path or "")
        places = find_quote(old.quote, self.change.lines(path, "RIGHT")) if old.quote.strip() else []
        spans = [(place.start, place.end) for place in places]
        if old.start_line:  # A file that no model reads has no lines to search.
            spans.append((old.start_line, old.end_line or old.start_line))
        same = (span for span in spans if secret_digest(self.change, path, *span) == secret)
        start, end = min(same, key=lambda span: abs(span[0] - (old.start_line or 0)), default=(None, None))
        return old.but(path=path, start_line=start, end_line=end)

    def _is_on_added_lines(self, finding: EarlierFinding) -> bool:
        file, start = self.change.by_path.get(finding.path or ""), finding.start_line
        if not (file and start and finding.side == "RIGHT" and finding.quote.strip()):
            return False
        return any(line in file.added for line in range(start, (finding.end_line or start) + 1))

    def _has_landed(self, finding: EarlierFinding) -> bool:
        """Whether its code, which was part of the change, still stands and is now part of the base."""
        if not (finding.in_diff and finding.quote.strip() and (start := finding.start_line)):
            return False
        file = self.change.by_path.get(finding.path or "")
        return not (file and (file.skipped or overlap(file.spans, finding.side, start, finding.end_line or start)))


def latest_findings(reviews: Iterable[BranchReview]) -> Iterable[tuple[Remembered, BranchReview]]:
    """Each finding as the last review that lists it left it, with that review."""
    found: dict[str, tuple[Remembered, BranchReview]] = {}
    for review in reviews:
        found = {id: each for id, each in found.items() if id not in review.replaced}
        found |= {each.finding.id: (each, review) for each in review.findings}
    return found.values()


def _edited_lines(review: BranchReview) -> set[tuple[str, str]]:
    return {(mark, text) for file in review.outline.values() for mark, text, _ in file.edits if mark != " "}
