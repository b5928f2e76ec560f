"""What a panel of reviewers concluded together."""

from collections.abc import Sequence

from pydantic import Field

from assay.findings.filters import SHOWN_FROM
from assay.findings.finding import Finding
from assay.findings.record import Record
from assay.findings.severity import tier

MAX_SUGGESTIONS = 20


class Consensus(Record):
    """Findings are named by id."""

    p1: tuple[str, ...] = ()
    """To fix before merging."""
    p2: tuple[str, ...] = ()
    """Capped. The rest are still among the findings."""
    p3: tuple[str, ...] = ()
    convergence: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """Each finding that several sources raised, and those sources."""
    strengths: tuple[str, ...] = ()
    open_questions: tuple[str, ...] = ()
    naming_decision: str | None = None


def consensus_of(shown: Sequence[Finding], naming_decision: str | None) -> Consensus:
    def of_tier(level: int) -> tuple[str, ...]:
        return tuple(finding.id for finding in shown if finding.kind == "issue" and tier(finding.severity) == level)

    return Consensus(
        p1=of_tier(1),
        p2=of_tier(2)[:MAX_SUGGESTIONS],
        p3=of_tier(3),
        convergence={finding.id: finding.sources for finding in shown if len(finding.sources) > 1},
        strengths=tuple(finding.id for finding in shown if finding.kind == "praise"),
        open_questions=tuple(finding.id for finding in shown if finding.kind == "question"),
        naming_decision=naming_decision,
    )


def without_overlap(later: Sequence[Finding], raised: Sequence[Finding]) -> list[Finding]:
    """Drop each later finding on lines where a confident one was raised. A doubtful one may not survive."""
    sure = [finding for finding in raised if finding.confidence >= SHOWN_FROM]

    def checked(finding: Finding) -> Finding:
        other = next((other for other in sure if finding.is_live and _share_lines(finding, other)), None)
        if other is None:
            return finding
        return finding.dropped("overlap", f"Overlaps a finding of {other.sources[0]}: {other.title}")

    return list(map(checked, later))


def _share_lines(one: Finding, other: Finding) -> bool:
    if (one.path, one.side) != (other.path, other.side) or not (one.start_line and other.start_line):
        return False
    return one.start_line <= (other.end_line or other.start_line) and other.start_line <= (
        one.end_line or one.start_line
    )
