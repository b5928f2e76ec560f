"""Asking a model for the edits that a finding without a usable suggestion needs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from pydantic import BaseModel, Field

from assay.change.git import Git
from assay.change.model import Change
from assay.change.reader import read_change
from assay.change.revisions import open_commits
from assay.findings.finding import Finding
from assay.findings.language import language_name
from assay.findings.record import Record
from assay.findings.review import Review
from assay.models.handoff import Waiting
from assay.models.runner import CachedTaskRunner
from assay.models.task import Outcome, Task, TaskRunner
from assay.models.usage import Spending
from assay.pipeline.job import Progress
from assay.reviewers.prompts import render_prompt
from assay.settings.schema import Settings
from assay.store.database import Database

_LINES_AROUND = 150


class FailedFix(Record):
    """An earlier fix of the same finding, and why it did not do."""

    problem: str
    diff: str = ""
    output: str = ""


class SoFar(NamedTuple):
    attempts: Mapping[str, Sequence[FailedFix]] = {}
    """By the finding's id."""
    asked_enough: bool = False
    """Whether a hand-off's invalid answer now counts as no edit, instead of being asked for again."""
    spending: Spending | None = None
    """Of the whole command."""


FIRST_TRY = SoFar()


class Replacement(BaseModel):
    path: str
    old: str = Field(description="Text that occurs exactly once in the file, copied character for character.")
    new: str


class FixerAnswer(BaseModel):
    reason: str = Field("", description="One sentence: what the edits do, or why there are none.")
    edits: list[Replacement]


@contextmanager
def open_checkout(git: Git, review: Review, settings: Settings) -> Iterator[Change]:
    """The checkout as it is now, masked and without excluded files."""
    head = git.commit("HEAD") or git.empty_tree()
    base = git.commit(review.target.base) or head
    with open_commits(git, base, head, review.target.label, "uncommitted") as revisions:
        yield replace(read_change(revisions, settings.exclude), subject=f"{git.folder} fix {review.target.label}")


def ask_fixer(
    git: Git,
    review: Review,
    findings: Sequence[Finding],
    settings: Settings,
    database: Database,
    progress: Progress,
    so_far: SoFar,
) -> list[Outcome[FixerAnswer]]:
    with open_checkout(git, review, settings) as change:
        tasks = [
            _task(finding, change.head.lines(finding.path or ""), review, so_far.attempts.get(finding.id, ()))
            for finding in findings
        ]
        with CachedTaskRunner(settings, database, change, progress=progress, whole=so_far.spending) as asker:
            return [_without_waiting(asker, task) for task in tasks] if so_far.asked_enough else asker.ask(tasks)


def _without_waiting(asker: TaskRunner, task: Task[FixerAnswer]) -> Outcome[FixerAnswer]:
    try:
        return asker.ask([task])[0]
    except Waiting as waiting:
        [refused] = waiting.tasks
        return Outcome(task, refused.id, FixerAnswer(reason=f"Its answers were refused: {refused.error}", edits=[]))


def _task(finding: Finding, lines: Sequence[str], review: Review, attempts: Sequence[FailedFix]) -> Task[FixerAnswer]:
    first = max((finding.start_line or 1) - _LINES_AROUND, 1)
    shown = lines[first - 1 : (finding.end_line or 1) + _LINES_AROUND]
    prompt = render_prompt(
        "fixer",
        finding=finding,
        attempts=attempts,
        code="\n".join(shown),
        first=first,
        last=first + len(shown) - 1,
        total=len(lines),
        language=language_name(review.language),
    )
    return Task("fixer", "fixer", prompt, FixerAnswer)
