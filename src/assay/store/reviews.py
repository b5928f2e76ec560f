"""Stored reviews."""

import json
from pathlib import Path

from sqlalchemy import func, select

from assay.errors import UsageError
from assay.findings.review import Review
from assay.store.database import Database
from assay.store.tables import reviews


def save_review(database: Database, review: Review, subject: str = "", attempt: int = 0) -> None:
    """`subject` names the code and the model; `attempt` counts how often they were reviewed afresh."""
    pull = review.target.pull
    row = {
        "id": review.id,
        "subject": subject,
        "attempt": attempt,
        "pull": pull.key if pull else None,
        "created_at": review.created_at.isoformat(),
        "document": review.model_dump_json(),
    }
    database.upsert(reviews, row)


def update_review(database: Database, review: Review) -> None:
    """Keep an edit to a review that is already stored."""
    with database.transaction() as connection:
        connection.execute(reviews.update().where(reviews.c.id == review.id).values(document=review.model_dump_json()))


def latest_attempt(database: Database, subject: str) -> int | None:
    with database.transaction() as connection:
        attempt: int | None = connection.scalar(select(func.max(reviews.c.attempt)).where(reviews.c.subject == subject))
    return attempt


def list_reviews(
    database: Database, *, pull: str | None = None, checkout: Path | None = None, limit: int | None = None
) -> list[Review]:
    """Newest first. `pull` is a `Pull.key`."""
    query = select(reviews.c.document).order_by(reviews.c.created_at.desc()).limit(limit)
    if checkout:
        written = f'"checkout":{json.dumps(str(checkout), ensure_ascii=False)}'
        query = query.where(reviews.c.document.contains(written, autoescape=True))
    with database.transaction() as connection:
        documents = connection.scalars(query.where(reviews.c.pull == pull) if pull else query).all()
    return [Review.model_validate_json(document) for document in documents]


def load_review(database: Database, id_or_prefix: str | None = None, checkout: Path | None = None) -> Review:
    """The review with that id or, given none, the latest one of `checkout` or of all."""
    if not id_or_prefix:
        if latest := list_reviews(database, checkout=checkout, limit=1):
            return latest[0]
        raise UsageError("No review is stored yet. Run `assay review`.")
    query = select(reviews.c.document).where(reviews.c.id.startswith(id_or_prefix.lower(), autoescape=True)).limit(2)
    with database.transaction() as connection:
        documents = connection.scalars(query).all()
    if len(documents) != 1:
        problem = "Several reviews have" if documents else "No review has"
        raise UsageError(f"{problem} an id that starts with {id_or_prefix!r}. `assay list` shows them.")
    return Review.model_validate_json(documents[0])
