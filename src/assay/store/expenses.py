"""What each of the service's runs cost, whether or not it ended in a review."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import func, select

from assay.store.database import Database
from assay.store.tables import spending


class Expense(NamedTuple):
    id: str
    repository: str
    at: datetime
    cost_usd: float
    """What counts towards the daily limits, so an unknown price is the assumed one."""
    tokens: int
    seconds: float

    @property
    def is_review(self) -> bool:
        return not self.id.startswith("reply ")


class Spent(NamedTuple):
    cost_usd: float = 0.0
    tokens: int = 0


def save_expense(database: Database, expense: Expense) -> None:
    database.upsert(spending, expense._asdict() | {"at": expense.at.timestamp()})


def expenses_since(database: Database, start: datetime) -> list[Expense]:
    rows = database.execute(select(spending).where(spending.c.at >= start.timestamp()))
    return [Expense(*row)._replace(at=datetime.fromtimestamp(row.at, UTC)) for row in rows]


def spent_in_last_day(database: Database, now: datetime) -> dict[str, Spent]:
    """Return what each repository spent in the last 24 hours."""
    sums = select(spending.c.repository, func.sum(spending.c.cost_usd), func.sum(spending.c.tokens))
    query = sums.where(spending.c.at > (now - timedelta(days=1)).timestamp()).group_by(spending.c.repository)
    return {repository: Spent(cost, int(tokens)) for repository, cost, tokens in database.execute(query)}
