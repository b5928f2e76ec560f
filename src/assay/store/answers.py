"""Stored answers to model tasks."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import select

from assay.findings.review import Usage
from assay.store.database import Database, passing_over_damage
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
    """A damaged answer counts as missing, so its task is asked again."""
    for row in database.execute(select(answers).where(answers.c.task_id == task_id)):
        with passing_over_damage(f"answer {task_id}"):
            answer, usage = json.dumps(json.loads(row.answer)), Usage.model_validate_json(row.usage)
            return StoredAnswer(row.task_id, row.role, row.name, row.model, answer, usage)
    return None


def forget_answers(database: Database, task_ids: Iterable[str]) -> None:
    """Delete these answers, so that their tasks are asked again."""
    database.execute(answers.delete().where(answers.c.task_id.in_(list(task_ids))))
