"""Asking whether a push fixed the earlier findings, and whether a new finding only repeats one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, model_validator

from assay.change.model import Change, FileChange
from assay.context.render import numbered_lines, render_diff
from assay.findings.earlier import EarlierFinding, Status
from assay.findings.finding import Finding
from assay.findings.language import Language
from assay.findings.repeats import can_stand_for
from assay.findings.severity import is_smaller
from assay.models.task import Task, TaskRunner
from assay.reviewers.answers import Salvaged
from assay.reviewers.budget import ask_in_batches, halves, room_in
from assay.reviewers.prompt_context import PromptContext
from assay.reviewers.prompts import clip, render_prompt
from assay.reviewers.threads import render_posts

_BATCH = 15
_LINES_AROUND = 12
_POINTS_PER_FINDING = 3
"""A smaller point is shown with less of its code, so this many take the room of one serious finding."""
_MAX_DIFF = 40_000
_MAX_REPLIES = 2_000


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
    """The new findings that every batch which saw them called new."""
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
    batches = _batches(earlier)

    def compared_with(batch: dict[str, EarlierFinding]) -> dict[str, Finding]:
        paths = {finding.path for finding in batch.values()}
        return {handle: f for handle, f in new_by_handle.items() if f.path in paths or not is_smaller(f.severity)}

    def split(batch: dict[str, EarlierFinding]) -> list[dict[str, EarlierFinding]]:
        return [dict(half) for half in halves(list(batch.items()))]

    def task(batch: dict[str, EarlierFinding]) -> Task[FollowUpAnswer]:
        code = {handle: _code_now(finding, context.change) for handle, finding in batch.items()}
        per_thread = min(_MAX_REPLIES, model.prompt_budget // 8 // max(sum(bool(f.replies) for f in batch.values()), 1))
        replies = {handle: render_posts(finding.replies, per_thread) for handle, finding in batch.items()}
        values = {"earlier": batch, "code": code, "replies": replies, "new": compared_with(batch), "language": language}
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
        result.different -= {finding.id for handle, finding in compared_with(batch).items() if handle not in different}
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


def _batches(earlier: Sequence[EarlierFinding]) -> list[dict[str, EarlierFinding]]:
    """Serious findings come first, and the smaller points of one file stay together."""
    ordered = sorted(earlier, key=lambda finding: (1, finding.path or "") if is_smaller(finding.severity) else (0, ""))
    sizes = accumulate(1 if is_smaller(finding.severity) else _POINTS_PER_FINDING for finding in ordered)
    batches: dict[int, dict[str, EarlierFinding]] = {}
    for number, (finding, size) in enumerate(zip(ordered, sizes, strict=True), 1):
        batches.setdefault((size - 1) // (_BATCH * _POINTS_PER_FINDING), {})[f"e{number}"] = finding
    return list(batches.values())


def _code_now(finding: EarlierFinding, change: Change) -> str:
    if not finding.path or not finding.start_line or finding.side == "LEFT":
        return ""
    margin = _LINES_AROUND // _POINTS_PER_FINDING if is_smaller(finding.severity) else _LINES_AROUND
    around = range(finding.start_line - margin, (finding.end_line or finding.start_line) + margin + 1)
    return numbered_lines(change.head.lines(finding.path), around)
