"""The ledger: what became of every changed file and every finding. It alone decides the verdict."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from assay.change.skip_rules import GENERATED, VENDORED, is_skipped_on_evidence
from assay.findings.earlier import EarlierFinding
from assay.findings.finding import DroppedBy, Finding
from assay.findings.review import Review, ReviewedFile, Verdict
from assay.findings.severity import is_serious, tier

State = Literal["open", "upheld", "unconfirmed", "unaccounted", "unsure", "fixed", "refuted", "dismissed", "repeat"]
"""`upheld` is another reviewer's true comment, `unconfirmed` a dismissal that needs a second person, and `repeat` a
finding that another entry stands for."""

_SETTLED: frozenset[State] = frozenset({"unsure", "fixed", "refuted", "dismissed", "repeat"})
# A way of dropping a finding that is not listed here leaves it unaccounted for.
_DROPPED: dict[DroppedBy | None, State] = {
    **dict.fromkeys(("lookup", "judge", "proof", "confidence"), "refuted"),
    **dict.fromkeys(("threshold", "suppression", "nit_budget", "person"), "dismissed"),
    "earlier_review": "repeat",
}


class Entry(NamedTuple):
    finding: Finding
    state: State


def recommend(review: Review, confidence_floor: float = 0.7) -> Verdict:
    """Approve only if some code was read, and every file and every serious finding is accounted for."""
    standing = outstanding(review)
    if any(state == "open" and tier(f.severity) == 1 and f.confidence >= confidence_floor for f, state in standing):
        return "request_changes"
    read_some = any(file.additions + file.deletions and not file.skipped for file in review.files)
    return "approve" if read_some and read_everything(review) and not standing else "comment"


def read_everything(review: Review) -> bool:
    return review.coverage.status == "complete" and all(map(_is_accounted_for, review.files))


def outstanding(review: Review) -> Sequence[Entry]:
    """The serious findings, of this review and of earlier ones, that stand in the way of an approval."""
    entries = [Entry(finding, _state(finding)) for finding in review.findings]
    entries += [Entry(finding, _earlier_state(finding)) for finding in review.earlier]
    return [entry for entry in entries if is_serious(entry.finding.severity) and entry.state not in _SETTLED]


def _is_accounted_for(file: ReviewedFile) -> bool:
    """A review stored by 0.1.0 has no `read`. It read what was in scope, and skipped some files by name alone."""
    if file.skipped:
        return is_skipped_on_evidence(file.skipped) and not (
            file.read is None and file.skipped in (VENDORED, GENERATED)
        )
    return file.scope == "in" if file.read is None else file.read


def _state(finding: Finding) -> State:
    if finding.is_unaccounted:
        return "unaccounted"
    if finding.disposition == "dropped":
        return "refuted" if finding.audit else _DROPPED.get(finding.dropped_by, "unaccounted")
    if finding.disposition == "shown":
        return "upheld" if finding.audit else "open"
    return "repeat" if finding.disposition == "merged" else "unsure"


def _earlier_state(finding: EarlierFinding) -> State:
    if finding.is_open:
        return "unaccounted" if finding.unaccounted else "open"
    return "fixed" if finding.status == "fixed" else "dismissed" if finding.confirmed else "unconfirmed"
