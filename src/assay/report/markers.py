"""Hidden markers in posted text, from which a later run learns what was raised without a database.

Anyone can paste a marker: trust one only in text that Assay's own account wrote.
"""

import base64
import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

from pydantic import Field

from assay.change.diff import Side
from assay.findings.earlier import Dismissal, Status
from assay.findings.finding import Evidence, Finding, Kind
from assay.findings.record import Record
from assay.findings.review import CoverageStatus, Review, Verdict
from assay.findings.severity import Severity, is_serious, rank

QUOTE_LIMIT = 300
TITLE_LIMIT = 120
_RECORDS_LIMIT = 30_000
"""Bytes of a review's marker for the findings that its body does not show. Base64 adds a third."""

_R = TypeVar("_R", bound=Record)


class FindingMarker(Record):
    id: str
    title: str
    kind: Kind = "issue"
    severity: Severity | None = None
    category: str = "correctness"
    rule: str | None = None
    path: str | None = None
    line: int | None = None
    side: Side = "RIGHT"
    quote: str = ""
    """The start of the quote: whole lines, unless the first is over the limit."""
    unsure: bool = False
    evidence: Evidence = "claimed"
    body: str = ""
    """Its start."""
    sources: tuple[str, ...] = ()
    """Of a check's finding, the check."""
    unaccounted: bool = False


class ReviewMarker(Record):
    id: str
    head: str
    base: str
    coverage: CoverageStatus
    findings: tuple[FindingMarker, ...] = ()
    """Those that the review raised or found again. An inline comment also has a marker of its own."""
    overflow: int = 0
    """How many serious findings there was no room to record."""
    verdict: Verdict = "comment"
    basis: str = ""
    fingerprint: str = ""
    description_digest: str = ""
    stale: bool = False
    """Whether the pull request had moved on when this was posted."""
    statuses: dict[str, Status] = Field(default_factory=dict)
    """Earlier findings whose status this review changed, by id."""
    dismissals: dict[str, Dismissal] = Field(default_factory=dict)


def review_marker(
    review: Review, in_body: Sequence[Finding] = (), inline: Sequence[Finding] = (), *, stale: bool = False
) -> str:
    """Records the findings that are not in the body too, so that none is forgotten for being cut or deleted."""
    target, changed = review.target, [earlier for earlier in review.earlier if earlier.changed]
    removed = [finding for finding in review.findings if finding.dropped_by == "person"]
    # What a person removed is kept as a dismissed doubt: never repeated and never listed. Its words stay private.
    withheld = (finding.but(title="", body="", disposition="unsure") for finding in removed)
    records = list(map(_recorded, [*in_body, *withheld]))
    shown, size, overflow = {finding.id for finding in (*in_body, *inline)}, 0, 0
    others = [finding for finding in _to_remember(review) if finding.id not in shown]
    for finding in (*sorted(others, key=lambda finding: -rank(finding.severity)), *inline):
        record = _recorded(finding if finding.unaccounted else finding.but(body=""))
        size += len(record.model_dump_json(exclude_defaults=True).encode())
        records += [record] if size <= _RECORDS_LIMIT else []
        overflow += size > _RECORDS_LIMIT and finding.id not in shown and is_serious(finding.severity)
    statuses: dict[str, Status] = {finding.id: "wont_fix" for finding in removed}
    marker = ReviewMarker(
        **review.model_dump(include={"id", "verdict", "basis", "fingerprint", "description_digest"}),
        head=target.head,
        base=target.base,
        coverage=review.coverage.status,
        findings=tuple(records),
        overflow=overflow,
        stale=stale,
        statuses=statuses | {earlier.id: earlier.status for earlier in changed},
        dismissals={each.id: each.dismissal for each in changed if each.dismissal and each.status == "wont_fix"},
    )
    return _written("review", marker)


def _to_remember(review: Review) -> Iterator[Finding]:
    paths = {file.path for file in review.files}
    for finding in review.findings:
        if finding.is_unaccounted:  # Its place may be invented, so only a real file is kept.
            path = finding.path if finding.path in paths else None
            yield finding.but(path=path, start_line=None, quote="", unaccounted=True)
        elif finding.disposition == "shown" and finding.kind == "issue" and not finding.audit:
            yield finding
    yield from (each for each in review.earlier if each.is_outstanding and each.seen_at == review.target.head)


def finding_marker(finding: Finding) -> str:
    return _written("finding", _recorded(finding))


def parse_review_marker(body: str | None) -> ReviewMarker | None:
    return _parsed("review", ReviewMarker, body)


def parse_finding_marker(body: str | None) -> FindingMarker | None:
    return _parsed("finding", FindingMarker, body)


def without_marker(body: str) -> str:
    """The text that a reader sees."""
    return _pattern("(?:review|finding)").sub("", body).rstrip()


def _recorded(finding: Finding) -> FindingMarker:
    quote = finding.quote
    if len(quote) > QUOTE_LIMIT:
        lines = quote[:QUOTE_LIMIT].rpartition("\n")[0]
        quote = lines if lines.strip() else quote[:QUOTE_LIMIT]
    return FindingMarker(
        **finding.model_dump(include={"id", "kind", "severity", "rule", "path", "side", "evidence", "unaccounted"}),
        body=finding.body[:QUOTE_LIMIT],
        title=finding.title[:TITLE_LIMIT],
        category=finding.category[:TITLE_LIMIT],
        line=finding.start_line,
        quote=quote,
        sources=finding.sources[:1] if finding.evidence == "checked" else (),
        unsure=finding.disposition == "unsure",
    )


def _written(name: str, record: Record) -> str:
    # Base64, so that no quote can end the comment or be read by a bot.
    data = base64.b64encode(record.model_dump_json(exclude_defaults=True).encode()).decode()
    return f"<!-- assay:{name} v1 {data} -->"


def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"^<!-- assay:{name} v1 ([A-Za-z0-9+/=]+) -->\r?$", re.MULTILINE)


def _parsed(name: str, kind: type[_R], body: str | None) -> _R | None:
    """The last marker on a line of its own. A quoted reply's `> ` disarms one."""
    found = _pattern(name).findall(body or "")
    try:
        return kind.model_validate_json(base64.b64decode(found[-1])) if found else None
    except ValueError:  # Damaged by an edit.
        return None
