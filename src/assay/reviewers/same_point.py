"""Folding together comments that make the same point."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from assay.findings.finding import Finding
from assay.findings.merge import merge
from assay.models.task import Task, TaskRunner
from assay.reviewers.prompts import render_prompt
from assay.reviewers.rulings import Salvaged

_MAX_COMMENT = 500
_MIN_COMMENT = 120


class Repeat(BaseModel):
    id: str
    same_as: str | None = Field(None, description="the id of another comment that makes the same point")


class SamePointAnswer(BaseModel):
    comments: list[Annotated[Repeat | None, Salvaged]] = []


def merge_alike(comments: Mapping[str, Finding], pairs: Iterable[tuple[str, str | None]]) -> list[Finding]:
    """`pairs` are keys of `comments`. Those with different outcomes keep their rows, or one would be hidden."""
    outcomes = {key: each.audit.outcome for key, each in comments.items() if each.audit}
    alike = (
        (comments[one].id, comments[other].id)
        for one, other in pairs
        if other and outcomes.get(one, "unread") == outcomes.get(other, "unread") != "unread"
    )
    return merge(list(comments.values()), alike)


def merge_across_batches(comments: Sequence[Finding], model: TaskRunner) -> tuple[list[Finding], str | None]:
    """The comments that were compared, and why not if they could not be."""
    rows = [each for each in comments if each.audit and each.audit.valid is not None and not each.merged_into]
    if len({source for row in rows for source in row.sources}) < 2:
        return [], None
    limit = min(model.prompt_budget * 2 // 3 // len(rows), _MAX_COMMENT)
    if limit < _MIN_COMMENT:
        return [], "they do not fit the model's window together"
    by_handle = {f"c{number}": row for number, row in enumerate(rows, 1)}
    prompt = render_prompt("same_point", comments=by_handle, limit=limit)
    (outcome,) = model.ask([Task("auditor", "same-point", prompt, SamePointAnswer)])
    if not outcome.answer:
        return [], outcome.error
    return merge_alike(by_handle, ((each.id, each.same_as) for each in outcome.answer.comments if each)), None
