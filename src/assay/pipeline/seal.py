"""The seal of a finished review: a digest of all that it came from. While it holds, the stages need not run again.

A review's id must outlast a new state of CI or a new linter, or the review would be posted twice. So its fingerprint
leaves those out, and the seal adds them. A broken seal costs little: the stages then run over the stored answers.
"""

import json
from dataclasses import fields, is_dataclass

from pydantic import BaseModel

from assay.change.model import FileChange
from assay.change.tree import Tree
from assay.checks.run import BUILT_IN, has_outside_checks
from assay.errors import AssayError
from assay.findings.record import digest
from assay.findings.review import Review
from assay.findings.suggestion import NOT_CHECKED
from assay.models.lineup import addresses
from assay.pipeline.installation import installed_code, installed_program
from assay.pipeline.job import CommentReader, Job
from assay.store.answers import load_answer
from assay.store.database import Database
from assay.store.reviews import Sealed, load_sealed

_STAGES_THAT_READ_COMMENTS = ("audit", "check_walkthroughs")
_OF_ONE_RUN = {"created_at", "seconds", "usage"}


class Sealer:
    """Make it before the stages run, so that it notes what was installed when they began."""

    def __init__(self, job: Job, database: Database) -> None:
        self._job, self._database = job, database
        self._inputs: str | None = None
        # Reproductions and other packages' checks can depend on anything on this machine.
        if not (job.fresh or job.settings.prove or has_outside_checks()):
            programs = ["git", *(check.program for check in BUILT_IN if check.program)]
            installed = [installed_code(), *map(installed_program, programs)]
            self._inputs = _digest_of([job, addresses(job.settings), installed])

    def intact(self, review_id: str) -> Sealed | None:
        """The stored review, if the stages would give just that."""
        stored = load_sealed(self._database, review_id)
        return stored if stored and stored.seal == self.seal(stored.review) else None

    def seal(self, review: Review) -> str | None:
        """None where another run could give more, even if nothing changes."""
        if not (self._inputs and _is_finished(review)):
            return None
        answers = [load_answer(self._database, task.id) for task in review.tasks]
        comments, reader = _comments(self._job), self._job.read_comments
        if not all(answers) or (reader and reader.has_failed):
            return None
        # The review is in its own seal, so one that was edited at the gate does not stand in for the job's result.
        return _digest_of([self._inputs, comments, answers, review.model_dump(mode="json", exclude=_OF_ONE_RUN)])


def _is_finished(review: Review) -> bool:
    problems = (finding.suggestion_problem or "" for finding in review.findings)
    is_whole = review.coverage.status in ("complete", "static_only")
    return is_whole and not any(problem.startswith(NOT_CHECKED) for problem in problems)


def _comments(job: Job) -> object:
    stages = [name for step in job.stages for name in ([step] if isinstance(step, str) else step)]
    if not job.read_comments or not any(name in stages for name in _STAGES_THAT_READ_COMMENTS):
        return None
    try:
        source = job.read_comments()
    except AssayError:  # The stage that needs them reports it.
        return None
    return source.comments(job.settings.default_review_source), source.walkthroughs()


def _digest_of(inputs: object) -> str:
    """Every field of every value, so that an input which is added to the job is sealed too."""
    files: dict[int, str] = {}

    def plain(value: object) -> object:
        if isinstance(value, Tree):
            return value.id
        if isinstance(value, FileChange):  # Each reviewer lists the same files, which can be large.
            return files.get(id(value)) or files.setdefault(id(value), digest(value, length=32))
        if isinstance(value, BaseModel):
            return value.model_dump(mode="json")
        if is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in fields(value)}
        return "comments" if isinstance(value, CommentReader) else repr(value)

    return digest(json.dumps(inputs, default=plain), length=32)
