"""The reviews and dismissals that each local branch remembers."""

from typing import TypeVar

from sqlalchemy import TableClause, func, select

from assay.findings.branch import BranchDismissal, BranchReview
from assay.findings.record import Record, digest
from assay.store.database import Database, passing_over_damage
from assay.store.tables import branch_dismissals, branch_reviews

KEPT_REVIEWS = 20
"""Each review holds the findings that it inherited, so older ones can go."""

_R = TypeVar("_R", bound=Record)


def save_branch_review(database: Database, review: BranchReview) -> None:
    """A review that is run again becomes the latest."""
    _append(database, branch_reviews, review.branch, (review.view, review.id), review)
    table = branch_reviews
    ours = select(table.c.id).where(table.c.branch == review.branch).order_by(table.c.position.desc())
    database.execute(table.delete().where(table.c.id.in_(ours.offset(KEPT_REVIEWS))))


def load_branch_reviews(database: Database, branch: str) -> list[BranchReview]:
    """Oldest first."""
    return _load(database, branch_reviews, branch, BranchReview)


def save_dismissal(database: Database, branch: str, dismissal: BranchDismissal) -> None:
    _append(database, branch_dismissals, branch, dismissal.finding.id, dismissal)


def delete_dismissal(database: Database, branch: str, finding_id: str) -> None:
    database.execute(branch_dismissals.delete().where(branch_dismissals.c.id == _row_id(branch, finding_id)))


def load_dismissals(database: Database, branch: str) -> dict[str, BranchDismissal]:
    """By the finding's id."""
    return {each.finding.id: each for each in _load(database, branch_dismissals, branch, BranchDismissal)}


def forget_branch(database: Database, branch: str) -> bool:
    """Whether there was anything to forget."""
    with database.transaction() as connection:
        tables = (branch_reviews, branch_dismissals)
        return sum(connection.execute(table.delete().where(table.c.branch == branch)).rowcount for table in tables) > 0


def move_branch(database: Database, old: str, new: str) -> None:
    """What is remembered under `old` becomes the latest under `new`."""
    reviews, dismissals = load_branch_reviews(database, old), load_dismissals(database, old)
    for review in reviews:
        save_branch_review(database, review.but(branch=new))
    for dismissal in dismissals.values():
        save_dismissal(database, new, dismissal)
    if reviews or dismissals:
        forget_branch(database, old)


def _row_id(branch: str, name: object) -> str:
    return digest(branch, name, length=32)


def _append(database: Database, table: TableClause, branch: str, name: object, record: Record) -> None:
    last = select(func.coalesce(func.max(table.c.position), 0)).where(table.c.branch == branch)
    position = database.execute(last)[0][0] + 1
    row = {"id": _row_id(branch, name), "branch": branch, "position": position, "document": record.model_dump_json()}
    database.upsert(table, row)


def _load(database: Database, table: TableClause, branch: str, kind: type[_R]) -> list[_R]:
    query = select(table.c.document).where(table.c.branch == branch).order_by(table.c.position, table.c.id)
    found = []
    for row in database.execute(query):
        with passing_over_damage("memory of this branch"):
            found.append(kind.model_validate_json(row.document))
    return found
