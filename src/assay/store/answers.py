"""Stored answers to model tasks."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import select

from assay.findings.review import Usage
from assay.store.database import Database
from assay.store.tables import answers


class StoredAnswer(NamedTuple):
    task_id: str
    role: str
    name: str
    model: str
    answer: str
    """JSON, with secrets masked."""
    usage: Usage


def save_answer(database: Database, answer: StoredAnswer) -> None:
    written = {"usage": answer.usage.model_dump_json(), "created_at": datetime.now(UTC).isoformat()}
    database.upsert(answers, answer._asdict() | written)


def load_answer(database: Database, task_id: str) -> StoredAnswer | None:
    with database.transaction() as connection:
        row = connection.execute(select(answers).where(answers.c.task_id == task_id)).one_or_none()
    if row is None:
        return None
    return StoredAnswer(row.task_id, row.role, row.name, row.model, row.answer, Usage.model_validate_json(row.usage))


def forget_answers(database: Database, task_ids: Iterable[str]) -> None:
    """So that these tasks are asked anew."""
    with database.transaction() as connection:
        connection.execute(answers.delete().where(answers.c.task_id.in_(list(task_ids))))
