"""Having a cast read a change: groups of files become tasks, and answers become grounded findings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from assay.change.model import FileChange
from assay.context.groups import split_into_groups
from assay.findings.finding import Finding
from assay.findings.placement import ground
from assay.findings.review import Language, ReviewerRun
from assay.models.task import Outcome, Task, TaskRunner
from assay.reviewers.answers import ReviewerAnswer
from assay.reviewers.prompt_context import DIFF_SHARE, PromptContext
from assay.reviewers.prompts import render_prompt
from assay.reviewers.selection import Assignment

MAX_GROUP_LINES = 250
"""Past this many changed lines in one prompt, models start to miss defects."""

_MAX_GROUP_CHARACTERS = 60_000
_MAX_CONTEXT = 14_000
_MIN_MATERIAL = 1_000


class _Part(NamedTuple):
    role: Assignment
    files: tuple[FileChange, ...]
    budget: int


@dataclass
class Reading:
    findings: list[Finding] = field(default_factory=list)
    runs: list[ReviewerRun] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


class Reader:
    def __init__(self, model: TaskRunner, material: PromptContext, language: Language) -> None:
        self._model, self._material, self._language = model, material, language
        self._shared: dict[object, str] = {}

    def read(self, roles: Sequence[Assignment]) -> Reading:
        """Every role at once. A failed task leaves a gap, and the rest is kept."""
        reading = Reading()
        instructions = len(render_prompt("review", material="", language=self._language))
        longest_brief = max((len(role.persona.brief) for role in roles), default=0)
        budget = max(self._model.prompt_budget - instructions - longest_brief, _MIN_MATERIAL)
        parts = [part for role in roles for part in self._split(role, role.files, budget)]
        if budget * DIFF_SHARE < _MAX_CONTEXT:
            reading.notes.append(
                "The model's window is small, so the change was split and related code was cut to fit."
            )
        answered = self._ask(parts, reading)
        for role in roles:
            _collect(role, [(part, outcome) for part, outcome in answered if part.role is role], reading)
        reading.findings = [ground(finding, self._material.change) for finding in reading.findings]
        return reading

    def _ask(self, parts: list[_Part], reading: Reading) -> list[tuple[_Part, Outcome[ReviewerAnswer]]]:
        answered = []
        while parts:
            outcomes = self._model.ask([self._task(part) for part in parts])
            smaller = []
            for part, outcome in zip(parts, outcomes, strict=True):
                halved = min(part.budget, len(self._shared_text(part))) // 2
                if outcome.too_large and halved >= _MIN_MATERIAL:
                    smaller += self._split(part.role, part.files, halved)
                    reading.notes.append(
                        "A prompt overflowed the model's window and was split, with less related code. "
                        "Set `context_window` to the model's real size."
                    )
                else:
                    answered.append((part, outcome))
            parts = smaller
        return answered

    def _split(self, role: Assignment, files: Sequence[FileChange], budget: int) -> list[_Part]:
        characters = min(int(budget * DIFF_SHARE), _MAX_GROUP_CHARACTERS)
        groups = split_into_groups(self._material.change, files, MAX_GROUP_LINES, characters) if files else []
        return [_Part(role, group, budget) for group in groups]

    def _task(self, part: _Part) -> Task[ReviewerAnswer]:
        shared, persona = self._shared_text(part), part.role.persona
        prompt = f"{shared}\n# Your part\n{persona.brief.strip()}\n"
        return Task("reviewer", persona.name, prompt, ReviewerAnswer, shared_prefix=len(shared))

    def _shared_text(self, part: _Part) -> str:
        """All but the brief. It comes first, so that a provider can cache it across personas."""
        key = (part.files, part.budget)
        if key not in self._shared:
            material = self._material.render(part.files, part.budget, _MAX_CONTEXT)
            self._shared[key] = render_prompt("review", material=material, language=self._language)
        return self._shared[key]


def _collect(role: Assignment, answered: list[tuple[_Part, Outcome[ReviewerAnswer]]], reading: Reading) -> None:
    persona = role.persona
    answers = [outcome.answer for _, outcome in answered if outcome.answer]
    reading.findings += (reported.as_finding(persona) for answer in answers for reported in answer.findings)
    failures = [(part, outcome.error) for part, outcome in answered if outcome.error]
    for part, error in failures:
        paths = ", ".join(dict.fromkeys(file.path for file in part.files))
        reading.gaps.append(f"{persona.name} did not finish {paths}: {error}")
    reading.runs.append(
        ReviewerRun(
            name=persona.name,
            status="error" if failures else "completed" if answered else "skipped",
            reason=failures[0][1] if failures else role.reason,
            summary=" ".join(dict.fromkeys(answer.summary.strip() for answer in answers[:3])).strip(),
            task_ids=tuple(outcome.task_id for _, outcome in answered if outcome.answer),
        )
    )
