"""A loaded target, the job that is built from it, and what each stage is handed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from assay.change.globs import matcher
from assay.change.model import Change, FileChange
from assay.checks.sarif import SarifResults
from assay.context.conventions.guide import stated_guides
from assay.errors import AssayError
from assay.findings.branch import BranchReview
from assay.findings.earlier import EarlierFinding
from assay.findings.mentor import Dimension
from assay.findings.review import Pull, Review
from assay.models.task import TaskRunner
from assay.pipeline.comments import CommentSource
from assay.pipeline.fingerprint import Fingerprint
from assay.reviewers.dimensions import PromptContextWithSiblings
from assay.reviewers.personas import Persona
from assay.reviewers.prompt_context import PromptContext
from assay.reviewers.selection import Assignment
from assay.settings.presets import Preset, Stages
from assay.settings.schema import Settings

Progress = Callable[[str], None]
"""Told, in a few words, what is happening now. Called from any thread."""


class Recalled(NamedTuple):
    """What earlier reviews of the same change mean for this one."""

    earlier: tuple[EarlierFinding, ...] = ()
    own: tuple[EarlierFinding, ...] = ()
    """What an earlier run of this very review posted. It is kept out of `earlier`, so that the same tasks are asked."""
    unreviewed: tuple[FileChange, ...] | None = None
    """The hunks that are new since a complete review by the same method. None means that all must be read."""
    builds_on: str | None = None
    new_description: bool = True
    notes: tuple[str, ...] = ()
    threads: str = ""
    """A digest of the replies to Assay's findings. Empty if there are none."""
    alongside: tuple[EarlierFinding, ...] = ()
    """What a branch's other reviews of the very same code raised. It is kept out of `earlier`, as `own` is."""
    memory: BranchReview | None = None
    """The start of what a local branch will remember of this review."""


class CommentReader:
    """Reads other reviewers' comments once, when they are first needed."""

    def __init__(self, read: Callable[[], CommentSource]) -> None:
        self._read = cache(read)
        self.has_failed = False

    def __call__(self) -> CommentSource:
        try:
            return self._read()
        except AssayError:
            self.has_failed = True
            raise


@dataclass(frozen=True)
class LoadedTarget:
    change: Change
    settings: Settings
    notes: tuple[str, ...] = ()
    pull: Pull | None = None
    recall: Callable[[Change, Fingerprint], Recalled] = lambda change, fingerprint: Recalled()
    read_comments: Callable[[], CommentSource] | None = None


@dataclass(frozen=True, kw_only=True)
class Job:
    """Everything that a review needs, resolved. Only `build_job` makes one, and nothing changes it afterwards."""

    change: Change
    settings: Settings
    preset: Preset
    stages: Stages
    fingerprint: Fingerprint
    recalled: Recalled
    to_read: tuple[FileChange, ...]
    personas: Mapping[str, Persona]
    assignments: tuple[Assignment, ...]
    dimensions: Mapping[Dimension, str]
    """With what to look for in each. Empty unless the preset reviews by dimensions."""
    notes: tuple[str, ...]
    pull: Pull | None
    posting: bool
    fresh: bool
    quick: bool
    ticket: str | None
    references: tuple[tuple[str, str], ...]
    """Documents to review against, as name and text."""
    conversation: str
    sarif: tuple[SarifResults, ...]
    read_comments: CommentReader | None
    """Fetches what other reviewers said. None where there is nothing to audit."""
    all_bot_reviews: bool
    paths: tuple[str, ...] = ()
    """The patterns of `--path`. Without any, the review is of the whole change."""

    def covers(self, path: str | None) -> bool:
        return not self.paths or bool(path and matcher(self.paths)(path))


@dataclass(frozen=True)
class Run:
    """What every stage is handed."""

    job: Job
    model: TaskRunner | None
    progress: Progress

    @property
    def change(self) -> Change:
        return self.job.change

    @property
    def settings(self) -> Settings:
        return self.job.settings

    @property
    def preset(self) -> Preset:
        return self.job.preset

    @property
    def context(self) -> PromptContext:
        conversation = [("a conversation about this change", self.job.conversation)] if self.job.conversation else []
        stated = stated_guides(self.settings.conventions, self.settings.path_rules)
        return PromptContext(self.change, stated, [*self.job.references, *conversation])

    @property
    def context_with_threads(self) -> PromptContext:
        return replace(self.context, threads=self.job.recalled.earlier)

    @property
    def finder_context(self) -> PromptContext:
        context = self.context_with_threads
        return PromptContextWithSiblings(**vars(context)) if "consistency" in self.job.dimensions else context


Stage = Callable[[Run, Review], Review]
