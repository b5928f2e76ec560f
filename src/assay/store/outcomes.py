"""What had become of each posted finding when its pull request was merged."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import func, select

from assay.findings.review import Pull
from assay.findings.severity import Severity
from assay.store.database import Database
from assay.store.tables import merges, outcomes

Outcome = Literal["fixed", "dismissed", "withdrawn", "open", "unknown"]


class FindingOutcome(NamedTuple):
    finding: str
    severity: Severity | None
    inline: bool
    posted_at: datetime
    outcome: Outcome


class Tally(NamedTuple):
    """How many of a repository's posted findings had each outcome."""

    repository: str
    fixed: int = 0
    dismissed: int = 0
    withdrawn: int = 0
    open: int = 0
    unknown: int = 0

    @property
    def known(self) -> int:
        return self.fixed + self.dismissed + self.withdrawn + self.open

    @property
    def fixed_share(self) -> float | None:
        """Of the findings whose outcome is known."""
        return self.fixed / self.known if self.known else None


def is_recorded(database: Database, pull: Pull) -> bool:
    return bool(database.execute(select(merges.c.pull).where(merges.c.pull == pull.key)))


def save_outcomes(database: Database, pull: Pull, merged_at: datetime, found: Sequence[FindingOutcome]) -> None:
    """The first record of a merge stands, since it was made closest to the merge."""
    place = {"pull": pull.key, "repository": pull.repository.lower(), "number": pull.number}
    merge = database.insert(merges).values(**place, merged_at=merged_at.timestamp()).on_conflict_do_nothing()
    rows = [each._asdict() | {"pull": pull.key, "posted_at": each.posted_at.timestamp()} for each in found]
    with database.transaction() as connection:
        if connection.execute(merge.returning(merges.c.pull)).all() and rows:
            connection.execute(outcomes.insert(), rows)


def tally_outcomes(
    database: Database, *, repository: str | None = None, since: datetime | None = None, until: datetime | None = None
) -> list[Tally]:
    """One for each repository. The period is that of the merge, and `until` is not part of it."""
    groups = (merges.c.repository, outcomes.c.outcome)
    query = select(*groups, func.count()).where(merges.c.pull == outcomes.c.pull).group_by(*groups)
    if repository:
        query = query.where(merges.c.repository == repository.lower())
    if since:
        query = query.where(merges.c.merged_at >= since.timestamp())
    if until:
        query = query.where(merges.c.merged_at < until.timestamp())
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    for name, outcome, count in database.execute(query):
        counts[name][outcome] = count
    return [Tally(name, **counts[name]) for name in sorted(counts)]
