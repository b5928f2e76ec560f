"""The finding: one type for checks, reviewers, other bots and people."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from assay.change.diff import Side
from assay.findings.audit import Audit
from assay.findings.proof import Proof
from assay.findings.record import Record, digest
from assay.findings.severity import Severity, is_serious

Kind = Literal["issue", "praise", "question", "note"]
Evidence = Literal["proven", "checked", "judged", "claimed"]
Disposition = Literal["shown", "unsure", "merged", "dropped"]
Worth = Literal["false", "trivial", "minor", "serious"]
Owner = Literal["fix_self", "pass_to_creator"]
DroppedBy = Literal[
    "grounding",
    "lookup",
    "judge",
    "proof",
    "confidence",
    "threshold",
    "suppression",
    "nit_budget",
    "earlier_review",
    "person",
    "overlap",
]


class Excerpt(Record):
    """The code around a finding, kept so that a stored review can be shown without its repository."""

    first_line: int
    lines: tuple[str, ...]


class Judgement(Record):
    decision: Literal["keep", "downgrade", "drop"]
    reason: str
    scored: bool = True
    original_severity: Severity | None = None
    """Set where the judge changed it."""
    verdict: Worth | None = None


class Claim(Record):
    """A statement about a symbol that a look-up can test."""

    kind: Literal["unused", "undefined", "unhandled"]
    symbol: str


class Finding(Record):
    id: str = ""
    path: str | None = None
    start_line: int | None = None
    end_line: int | None = None
    side: Side = "RIGHT"
    cell: int | None = None
    """In a notebook, the cell, counted from 1."""
    cell_line: int | None = None
    kind: Kind = "issue"
    severity: Severity | None = None
    category: str = "correctness"
    title: str
    body: str = ""
    suggestion: str | None = None
    """Replaces the whole lines `start_line` to `end_line`."""
    confidence: float = 1.0
    """The chance that the finding is true. How much it matters is its severity."""
    evidence: Evidence = "claimed"
    sources: tuple[str, ...] = ()
    disposition: Disposition = "shown"
    reason: str | None = None
    """Why it is not simply shown."""

    quote: str = ""
    """The code that it is about. Once grounded, the whole lines."""
    excerpt: Excerpt | None = None
    in_diff: bool = False
    rule: str | None = None
    """The id of the check or regex rule behind it."""
    handle: str | None = None
    """A short name within this review, such as `t3`."""
    dropped_by: DroppedBy | None = None
    merged_into: str | None = None
    repeats: str | None = None
    """The id of the earlier finding that it was dropped for."""
    claim: Claim | None = None
    lookup: str | None = None
    """What a look-up found about the claim, for the judge."""
    judgement: Judgement | None = None
    suggestion_status: Literal["unchecked", "rejected", "applies", "tested"] = "unchecked"
    """Only the last two may be offered as one click."""
    suggestion_problem: str | None = None
    owner: Owner | None = None
    lesson: str | None = None
    """What the author can learn from it."""
    proof: Proof | None = None
    audit: Audit | None = None
    """Set on another reviewer's comment."""
    unaccounted: bool = False
    """Set where it was left out on a guess, so that nobody has decided whether it is true."""

    @property
    def is_live(self) -> bool:
        """Neither dropped nor merged away."""
        return self.disposition in ("shown", "unsure")

    @property
    def is_live_issue(self) -> bool:
        return self.is_live and self.kind == "issue"

    @property
    def is_opinion(self) -> bool:
        """A live issue that only a model vouches for."""
        return self.is_live_issue and self.evidence in ("claimed", "judged") and not self.audit

    @property
    def is_unaccounted(self) -> bool:
        """Whether it is serious, and was neither shown nor refuted nor dismissed."""
        return is_serious(self.severity) and (self.unaccounted or self.dropped_by in ("grounding", "overlap"))

    @property
    def location(self) -> str:
        if not self.path or not self.start_line:
            return self.path or ""
        last = f"-{self.end_line}" if self.end_line and self.end_line != self.start_line else ""
        return f"{self.path}:{self.start_line}{last}{self.in_cell}"

    @property
    def in_cell(self) -> str:
        """To follow a location or a title."""
        line = f", line {self.cell_line}" if self.cell_line else ""
        return f" (cell {self.cell}{line})" if self.cell else ""

    def dropped(self, by: DroppedBy, reason: str) -> "Finding":
        return self.but(disposition="dropped", dropped_by=by, reason=reason, unaccounted=False)


def with_ids(findings: Iterable[Finding]) -> list[Finding]:
    """Give an id to each finding that lacks one. It follows the code, not its line numbers or the wording."""
    findings = list(findings)
    taken = {finding.id for finding in findings}
    seen: Counter[str] = Counter()
    named = []
    for finding in findings:
        stem = digest(finding.path, "".join(finding.quote.split()) or finding.title, finding.rule, length=8)
        while not finding.id:
            seen[stem] += 1
            candidate = stem if seen[stem] == 1 else f"{stem}-{seen[stem]}"
            if candidate not in taken:
                finding = finding.but(id=candidate)
        named.append(finding)
    return named
