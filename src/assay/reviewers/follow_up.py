"""Asking whether a push fixed the earlier findings, and whether a new finding only repeats one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, model_validator

from assay.change.model import Change, FileChange
from assay.context.render import numbered_lines, render_diff
from assay.findings.earlier import EarlierFinding, Status
from assay.findings.finding import Finding
from assay.findings.repeats import can_stand_for
from assay.findings.review import Language
from assay.models.task import Task, TaskRunner
from assay.reviewers.budget import ask_in_batches, halves, room_in
from assay.reviewers.prompt_context import PromptContext
from assay.reviewers.prompts import clip, render_prompt
from assay.reviewers.rulings import Salvaged

_BATCH = 15
_LINES_AROUND = 12
_MAX_DIFF = 40_000


class Resolution(BaseModel):
    id: str
    reason: str
    status: Literal["fixed", "open"]
    repeated_by: list[str] = Field([], description="ids of new findings that make the same point")

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, values: Any) -> Any:
        is_object = isinstance(values, dict)
        return {"reason": "", **values, "status": str(values.get("status")).strip().lower()} if is_object else values


class FollowUpAnswer(BaseModel):
    earlier: list[Annotated[Resolution | None, Salvaged]] = []
    different: list[str] = Field([], description="ids of new findings that no earlier finding makes")


@dataclass
class FollowUp:
    rulings: dict[str, tuple[Status, str]] = field(default_factory=dict)
    """A status and its reason, by the id of the earlier finding."""
    repeats: dict[str, EarlierFinding] = field(default_factory=dict)
    """By the id of the new finding."""
    different: set[str] = field(default_factory=set)
    """The new findings that every batch called new."""
    failed: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def follow_up(
    earlier: Sequence[EarlierFinding],
    new: Sequence[Finding],
    pushed: Sequence[FileChange],
    model: TaskRunner,
    context: PromptContext,
    language: Language,
) -> FollowUp:
    new_by_handle = {f"n{number}": finding for number, finding in enumerate(new, 1)}
    items = [(f"e{number}", finding) for number, finding in enumerate(earlier, 1)]
    batches = [dict(items[start : start + _BATCH]) for start in range(0, len(items), _BATCH)]

    def split(batch: dict[str, EarlierFinding]) -> list[dict[str, EarlierFinding]]:
        return [dict(half) for half in halves(list(batch.items()))]

    def task(batch: dict[str, EarlierFinding]) -> Task[FollowUpAnswer]:
        code = {handle: _code_now(finding, context.change) for handle, finding in batch.items()}
        values = {"earlier": batch, "code": code, "new": new_by_handle, "language": language}
        room = room_in("follow_up", model.prompt_budget, **values)
        paths = {finding.path for finding in batch.values()}
        diff = ""
        for file in sorted(pushed, key=lambda file: file.path not in paths):
            if len(diff) + len(part := render_diff([file])) < min(room, _MAX_DIFF):
                diff += f"{part}\n\n"
        return Task("judge", "follow-up", render_prompt("follow_up", material=diff, **values), FollowUpAnswer)

    result = FollowUp(different={finding.id for finding in new} if batches else set())
    for batch, outcome in ask_in_batches(model, batches, task, split):
        different = outcome.answer.different if outcome.answer else []
        result.different &= {new_by_handle[handle].id for handle in different if handle in new_by_handle}
        if outcome.answer is None:
            result.failed |= {finding.id for finding in batch.values()}
            result.notes.append(f"{len(batch)} earlier finding(s) could not be checked again: {outcome.error}")
            continue
        if outcome.answer.earlier:  # An answer that garbles or leaves out a ruling must not pass for a fix.
            ruled = {each.id for each in outcome.answer.earlier if each}
            result.failed |= {finding.id for handle, finding in batch.items() if handle not in ruled}
        for resolution in outcome.answer.earlier:
            if resolution and (finding := batch.get(resolution.id)):
                result.rulings[finding.id] = resolution.status, clip(resolution.reason, 300)
                repeating = (new_by_handle[handle] for handle in resolution.repeated_by if handle in new_by_handle)
                result.repeats |= {repeat.id: finding for repeat in repeating if can_stand_for(finding, repeat)}
    return result


def _code_now(finding: EarlierFinding, change: Change) -> str:
    if not finding.path or not finding.start_line or finding.side == "LEFT":
        return ""
    around = range(finding.start_line - _LINES_AROUND, (finding.end_line or finding.start_line) + _LINES_AROUND + 1)
    return numbered_lines(change.head.lines(finding.path), around)
