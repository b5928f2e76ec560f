"""`assay.review`, the way in for Python programs."""

from os import PathLike
from pathlib import Path
from typing import Any

from assay.errors import UsageError
from assay.findings.review import Review
from assay.pipeline.job import Progress
from assay.pipeline.request import Request
from assay.pipeline.run import run_review
from assay.settings.load import Overrides
from assay.settings.schema import Settings
from assay.store.database import Database
from assay.targets import open_job


def review(
    target: str | None = None,
    *,
    repo_path: str | PathLike[str] = ".",
    model: str | None = None,
    preset: str | None = None,
    fresh: bool = False,
    **settings: Any,
) -> Review:
    """Review a change as `assay review` does, and store the review. Nothing is printed or posted.

    Further keywords are settings, by their keys. A failed reviewer does not raise: look at `coverage.status`.
    Raises `UsageError` for bad input, `AssayError` for other failures, and `Waiting` when an agent must answer.
    """
    if unknown := settings.keys() - Settings.model_fields.keys():
        raise UsageError(f"There is no setting {min(unknown)!r}.")
    overrides = Overrides({"model": model, "preset": preset, **settings})
    return run_request(Request(target, Path(repo_path), overrides, fresh=fresh))[0]


def run_request(request: Request, progress: Progress = lambda status: None) -> tuple[Review, Settings]:
    """The stored review and its settings, for a caller that has no further use for the job or the forge."""
    with open_job(request, progress) as (job, _), Database(job.settings.database_url) as database:
        return run_review(job, database, progress), job.settings
