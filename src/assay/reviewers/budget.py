"""Fitting prompts into the model's window."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from assay.models.task import Answer, Outcome, Task, TaskRunner
from assay.reviewers.prompts import render_prompt

MIN_ROOM = 1_000
Batch = TypeVar("Batch")
Item = TypeVar("Item")


def room_in(template: str, budget: int, /, **values: object) -> int:
    """How many of a prompt's `budget` characters its template leaves for the material."""
    return max(budget - len(render_prompt(template, material="", **values)), MIN_ROOM)


def fit_prompt(template: str, budget: int, material: Callable[[int], str], /, **values: object) -> str:
    """Render a prompt of about `budget` characters. `material` is told how much room it has."""
    return render_prompt(template, material=material(room_in(template, budget, **values)), **values)


def halves(items: Sequence[Item]) -> list[Sequence[Item]]:
    return [items[: len(items) // 2], items[len(items) // 2 :]] if len(items) > 1 else []


def ask_in_batches(
    model: TaskRunner,
    batches: Sequence[Batch],
    task: Callable[[Batch], Task[Answer]],
    split: Callable[[Batch], Sequence[Batch]],
) -> list[tuple[Batch, Outcome[Answer]]]:
    """Ask about every batch at once. One that is too large for the model is split and asked again, while it can be."""
    answered = []
    while batches:
        asked, batches = batches, []
        for batch, outcome in zip(asked, model.ask([task(batch) for batch in asked]), strict=True):
            if outcome.too_large and (smaller := split(batch)):
                batches += smaller
            elif outcome.too_large and len(task(batch).prompt) < len(outcome.task.prompt):
                batches.append(batch)  # A fallback model with a smaller window has taken over.
            else:
                answered.append((batch, outcome))
    return answered
