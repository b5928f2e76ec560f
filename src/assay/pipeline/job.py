"""What to review and how, and what each stage is handed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from assay.change.model import Change, FileChange
from assay.findings.audit import ReviewBot
from assay.findings.earlier import EarlierFinding
from assay.findings.finding import Finding
from assay.findings.review import Pull, Review
from assay.models.task import TaskRunner
from assay.reviewers.prompt_context import PromptContext
from assay.settings.presets import Preset
from assay.settings.schema import Settings

Progress = Callable[[str], None]
"""Told, in a few words, what is happening now. Called from any thread."""


@dataclass(frozen=True)
class Job:
    change: Change
    settings: Settings
    notes: tuple[str, ...] = ()
    """What was noticed before the review began."""
    fresh: bool = False
    pull: Pull | None = None

    unreviewed: tuple[FileChange, ...] | None = None
    """After an earlier review, the hunks that are new since. Reviewers read only these."""
    earlier: tuple[EarlierFinding, ...] = ()
    """What earlier reviews of this pull request raised."""
    read_comments: Callable[[], Sequence[Finding]] | None = None
    """Fetches other reviewers' comments, for the audit. Not called until our own reviewers have finished."""
    read_walkthroughs: Callable[[], Mapping[ReviewBot, str]] | None = None
    """Fetches each review bot's own summary of the change, under the same rule."""

    references: tuple[tuple[str, str], ...] = ()
    """Documents to review against, as name and text."""
    conversation: str = ""
    ticket: str | None = None
    quick: bool = False
    sarif: tuple[Path, ...] = ()

    @property
    def to_read(self) -> tuple[FileChange, ...]:
        return self.change.reviewable if self.unreviewed is None else self.unreviewed


@dataclass(frozen=True)
class Run:
    """What every stage is handed."""

    job: Job
    preset: Preset
    model: TaskRunner | None
    progress: Progress

    @property
    def change(self) -> Change:
        return self.job.change

    @property
    def settings(self) -> Settings:
        return self.job.settings

    @property
    def material(self) -> PromptContext:
        conversation = [("a conversation about this change", self.job.conversation)] if self.job.conversation else []
        return PromptContext(self.change, self.settings.conventions, [*self.job.references, *conversation])


Stage = Callable[[Run, Review], Review]
