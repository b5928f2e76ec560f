"""What a finished review adds to the memory of its branch."""

from collections.abc import Iterator

from assay.change.model import Change
from assay.findings.branch import BranchReview, Remembered
from assay.findings.cells import in_cell_lines
from assay.findings.earlier import EarlierFinding
from assay.findings.record import digest
from assay.findings.review import Review
from assay.pipeline.job import Job

_SECRET_DIGEST = 4
"""Enough to notice that a secret was swapped, and too little to guess it by."""


def branch_review(job: Job, review: Review, draft: BranchReview) -> BranchReview:
    """`draft` describes the change, and holds the findings as they were recalled."""
    known = {each.finding.id: each for each in draft.findings}
    findings = {each.id: _remembered(each, known.get(each.id), job.change) for each in _to_remember(review)}
    return draft.but(
        id=review.id,
        fingerprint=review.fingerprint,
        basis=review.basis,
        model=review.model,
        is_complete=review.coverage.status == "complete",
        findings=tuple(findings.values()),
        replaced=tuple(old.id for old in job.recalled.alongside if old.id not in findings),
    )


def file_digest(change: Change, path: str | None) -> str:
    return digest(change.head.text(path)) if path else change.head.id


def secret_digest(change: Change, path: str, start: int, end: int) -> str:
    lines = change.head.searchable(path).split(b"\n")[start - 1 : end]
    return digest([line.strip() for line in lines], length=_SECRET_DIGEST)


def _to_remember(review: Review) -> Iterator[EarlierFinding]:
    paths = {file.path for file in review.files}
    for finding in (finding for finding in review.findings if not finding.audit):
        new = EarlierFinding(**dict(finding), seen_at=review.target.state).but(handle=None)
        if finding.is_unaccounted:  # Its place may be invented, so only a real file is kept.
            place = {"path": new.path if new.path in paths else None, "start_line": None, "end_line": None, "quote": ""}
            yield new.but(**place, disposition="shown", dropped_by=None, unaccounted=True)
        elif new.is_tracked:
            yield new
    yield from review.earlier


def _remembered(finding: EarlierFinding, known: Remembered | None, change: Change) -> Remembered:
    kept, now = (known or Remembered(finding=finding)).but(finding=finding), file_digest(change, finding.path)
    if finding.status == "fixed":
        return kept.but(fixed_in=now) if finding.changed else kept
    placed = in_cell_lines(finding, change)
    if placed.hides_secret and placed.path and (start := placed.start_line):
        kept = kept.but(secret=secret_digest(change, placed.path, start, placed.end_line or start))
    return kept.but(true_in=now) if finding.seen_at == change.head.id else kept
