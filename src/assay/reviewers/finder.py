"""The finder: reviewers read the change, whole or in pieces, and their answers become findings placed in the code."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from assay.change.model import FileChange
from assay.context.groups import split_evenly
from assay.findings.finding import Finding
from assay.findings.language import Language
from assay.findings.placement import ground
from assay.findings.review import Review, ReviewerRun
from assay.models.task import Outcome, Task, TaskRunner
from assay.reviewers.answers import ReviewerAnswer
from assay.reviewers.budget import MIN_ROOM, ask_in_batches, room_in
from assay.reviewers.prompt_context import PromptContext, diff_room
from assay.reviewers.prompts import render_prompt
from assay.reviewers.selection import Assignment

MAX_PIECE_CHARACTERS = 240_000
"""Of diff in one prompt, however large the window. `docs/evaluation.md` has the measurement."""

_MAX_CONTEXT = 14_000
_MIN_DIVISIBLE = 60_000
"""Where a shorter prompt's answer is cut off, the model is more likely rambling than short of room."""


class _Part(NamedTuple):
    assignment: Assignment
    files: tuple[FileChange, ...]
    room: int


@dataclass
class Found:
    findings: list[Finding] = field(default_factory=list)
    runs: list[ReviewerRun] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)

    def added_to(self, review: Review) -> Review:
        review = review.but(reviewers=(*review.reviewers, *self.runs))
        return review.adding(findings=self.findings, notes=self.notes, gaps=self.gaps)


class Finder:
    def __init__(self, model: TaskRunner, context: PromptContext, language: Language) -> None:
        self._model, self._context, self._language = model, context, language
        self._shared: dict[object, str] = {}

    def find(self, assignments: Sequence[Assignment]) -> Found:
        """All reviewers read at once. A failed task leaves a gap, and the rest is kept."""
        found = Found()
        longest_brief = max((len(each.persona.instructions) for each in assignments), default=0)
        room = room_in("review", self._model.prompt_budget - longest_brief, language=self._language)
        parts = [part for each in assignments for part in self._parts(each, each.files, room)]
        if diff_room(room) < _MAX_CONTEXT:
            found.notes.append("The model's window is small, so the change was split and related code was cut to fit.")
        answered = ask_in_batches(self._model, parts, self._task, self._smaller)
        if any(part.room < room for part, _ in answered):
            found.notes.append(
                "A prompt or its answer was too long for the model, so it was split, with less related code. "
                "If `context_window` is more than the model's real size, lower it."
            )
        found.notes += self._context.notes_on_conventions((part.files, part.room) for part, _ in answered)
        for each in assignments:
            _collect(each, [(part, outcome) for part, outcome in answered if part.assignment is each], found)
        found.findings = [ground(finding, self._context.change) for finding in found.findings]
        return found

    def _parts(self, assignment: Assignment, files: Sequence[FileChange], room: int) -> list[_Part]:
        groups = split_evenly(self._context.change, files, min(diff_room(room), MAX_PIECE_CHARACTERS))
        return [_Part(assignment, group, room) for group in groups]

    def _smaller(self, part: _Part) -> list[_Part]:
        room = min(part.room, len(self._shared_text(part))) // 2
        return self._parts(part.assignment, part.files, room) if room >= MIN_ROOM else []

    def _task(self, part: _Part) -> Task[ReviewerAnswer]:
        shared, persona = self._shared_text(part), part.assignment.persona
        prompt = f"{shared}\n# Your part\n{persona.instructions}\n"
        divisible = len(shared) >= _MIN_DIVISIBLE
        return Task("reviewer", persona.name, prompt, ReviewerAnswer, shared_prefix=len(shared), divisible=divisible)

    def _shared_text(self, part: _Part) -> str:
        """The prompt without the persona's brief. It comes first, so that a provider can cache it across personas."""
        key = (part.files, part.room)
        if key not in self._shared:
            material = self._context.render(part.files, part.room, _MAX_CONTEXT)
            self._shared[key] = render_prompt("review", material=material, language=self._language)
        return self._shared[key]


def _collect(assignment: Assignment, answered: list[tuple[_Part, Outcome[ReviewerAnswer]]], found: Found) -> None:
    persona = assignment.persona
    answers = [outcome.answer for _, outcome in answered if outcome.answer]
    found.findings += (
        assignment.labelled(reported.as_finding(persona)) for answer in answers for reported in answer.findings
    )
    failures = [(part, outcome.error) for part, outcome in answered if outcome.error]
    for part, error in failures:
        paths = ", ".join(dict.fromkeys(file.path for file in part.files))
        found.gaps.append(f"{persona.name} did not finish {paths}: {error}")
    found.runs.append(
        ReviewerRun(
            name=persona.name,
            status="error" if failures else "completed" if answered else "skipped",
            reason=failures[0][1] if failures else assignment.reason,
            summary=" ".join(dict.fromkeys(answer.summary.strip() for answer in answers[:3])).strip(),
            task_ids=tuple(outcome.task_id for _, outcome in answered if outcome.answer),
            refused=bool(answered) and all(outcome.refused for _, outcome in answered),
        )
    )
