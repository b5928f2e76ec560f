"""Scouts: on a large change each reviewer sees only a part, so they first get a map of the whole."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel

from assay.change.model import FileChange
from assay.context.render import render_diff
from assay.models.task import Task, TaskRunner
from assay.reviewers.budget import room_in
from assay.reviewers.prompt_context import PromptContext
from assay.reviewers.prompts import clip, render_prompt

MAX_WORDS = 399
_MAX_PROMPT = 80_000
_MIN_SAMPLE = 400


class ScoutAnswer(BaseModel):
    report: str = ""


class Scouted(NamedTuple):
    reports: list[tuple[str, str]]
    """As references: name and text."""
    notes: list[str]


def scout(files: Sequence[FileChange], model: TaskRunner, context: PromptContext) -> Scouted:
    """A scout that fails costs only its map."""
    budget = min(model.prompt_budget, _MAX_PROMPT)
    tasks = [
        Task("scout", f"scout-{number}", _prompt(area, context, budget), ScoutAnswer, minor=True)
        for number, area in enumerate(_areas(files), 1)
    ]
    scouted = Scouted([], [])
    for outcome in model.ask(tasks):
        if outcome.answer is None:
            scouted.notes.append(f"The reviewers went without the map of {outcome.task.name}: {outcome.error}")
        elif words := outcome.answer.report.split():
            name = f"the unverified map of this change by {outcome.task.name}"
            scouted.reports.append((name, " ".join(words[:MAX_WORDS])))
    return scouted


def _areas(files: Sequence[FileChange]) -> list[list[FileChange]]:
    """Two, parted at the highest folder boundary near the middle."""
    ordered = sorted(files, key=lambda file: file.path)

    def cost(cut: int) -> tuple[int, int]:
        before, after = (file.path.split("/")[:-1] for file in ordered[cut - 1 : cut + 1])
        shared = next(
            (depth for depth, pair in enumerate(zip(before, after, strict=False)) if len(set(pair)) > 1), len(after)
        )
        return shared, abs(2 * cut - len(ordered))

    cut = min(range(max(len(ordered) // 3, 1), 2 * len(ordered) // 3 + 1), key=cost)
    return [ordered[:cut], ordered[cut:]]


def _prompt(files: Sequence[FileChange], context: PromptContext, budget: int) -> str:
    listing = "\n".join(f"{file.path} ({file.status}, +{len(file.added)} -{len(file.removed)})" for file in files)
    values = {"intent": context.intent(budget // 12), "listing": clip(listing, budget // 3), "words": MAX_WORDS}
    room = room_in("scout", budget - 100, **values)
    each = max(room // len(files) - 10, _MIN_SAMPLE)
    largest = sorted(files, key=lambda file: -file.changed_lines)[: room // (each + 10)]
    return render_prompt("scout", material="\n\n".join(clip(render_diff([file]), each) for file in largest), **values)
