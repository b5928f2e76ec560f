"""How each reviewer's comments have fared, over all stored reviews and triages."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.findings.tally import REFUTED_BY
from assay.store.database import Database
from assay.store.reviews import list_reviews

Kind = Literal["bot", "person", "persona"]

_NOT_READ = ("unread", "earlier_round")


class Row(NamedTuple):
    source: str
    kind: Kind
    comments: int
    rated: int
    """Those that the audit or the judge decided on."""
    valid: int
    duplicates: int
    """Those whose point another source made too."""
    acted_on: int
    """Those that were fixed in the code."""


class _Key(NamedTuple):
    source: str
    kind: Kind
    change: str
    finding: str


class _Fate(NamedTuple):
    valid: bool | None = None
    duplicate: bool = False
    acted_on: bool = False

    def then(self, later: "_Fate") -> "_Fate":
        """The later decision stands, but a run that decided nothing takes nothing away."""
        if later.valid is None:
            return _Fate(self.valid, self.duplicate or later.duplicate, self.acted_on or later.acted_on)
        return later._replace(duplicate=self.duplicate or later.duplicate)


def scorecard(database: Database) -> list[Row]:
    """Bots, then people, then personas. A comment counts once, however often its pull request was triaged."""
    fates: dict[_Key, _Fate] = {}
    fixed: dict[tuple[str, str], bool] = {}
    for review in reversed(list_reviews(database)):
        for key, fate in _fates(review):
            fates[key] = fates.get(key, _Fate()).then(fate)
        fixed |= {(_change(review), earlier.id): earlier.status == "fixed" for earlier in review.earlier}
    by_source: dict[tuple[Kind, str], list[_Fate]] = defaultdict(list)
    for key, fate in fates.items():
        acted_on = fate.acted_on or fixed.get((key.change, key.finding), False)
        by_source[key.kind, key.source].append(fate._replace(acted_on=acted_on))
    rows = (_row(source, kind, own) for (kind, source), own in by_source.items())
    return sorted(rows, key=lambda row: (row.kind, -row.comments, row.source))


def _row(source: str, kind: Kind, fates: Sequence[_Fate]) -> Row:
    return Row(
        source,
        kind,
        comments=len(fates),
        rated=sum(fate.valid is not None for fate in fates),
        valid=sum(fate.valid is True for fate in fates),
        duplicates=sum(fate.duplicate for fate in fates),
        acted_on=sum(fate.acted_on for fate in fates),
    )


def _fates(review: Review) -> Iterator[tuple[_Key, _Fate]]:
    by_id = {finding.id: finding for finding in review.findings}
    personas = {reviewer.name for reviewer in review.reviewers}
    for finding in review.findings:
        kept = _merged_into(finding, by_id)
        refuted, duplicate = kept.dropped_by in REFUTED_BY, len(kept.sources) > 1
        is_repeat = kept.dropped_by == "earlier_review"  # It was counted when it was first raised.
        if audit := finding.audit:
            # Nobody reads the comments of earlier rounds, which are the likeliest to have been fixed.
            acted_on = audit.resolved and audit.outdated if audit.outcome in _NOT_READ else bool(audit.addressed)
            key = _Key(audit.source, "bot" if audit.is_bot else "person", _change(review), finding.id)
            yield key, _Fate(audit.valid and not refuted, duplicate, acted_on)
        elif finding.kind == "issue" and personas.intersection(finding.sources[:1]) and not is_repeat:
            valid = False if refuted else None if kept.evidence == "claimed" else True
            yield _Key(finding.sources[0], "persona", _change(review), finding.id), _Fate(valid, duplicate)


def _merged_into(finding: Finding, by_id: Mapping[str, Finding]) -> Finding:
    while finding.merged_into and finding.merged_into in by_id:
        finding = by_id[finding.merged_into]
    return finding


def _change(review: Review) -> str:
    target = review.target
    return target.pull.key if target.pull else f"{target.checkout} {target.branch or target.base}"
