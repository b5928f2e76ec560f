"""Opening a change in the user's own repository."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from assay.change.git import Git
from assay.change.reader import read_change
from assay.change.revisions import open_local
from assay.pipeline.job import Job
from assay.settings.load import Overrides, load_settings


@contextmanager
def open_local_job(
    target: str | None, folder: Path, overrides: Overrides, base_branch: str | None = None, *, staged: bool = False
) -> Iterator[Job]:
    with open_local(Git.discover(folder), target, base_branch, staged=staged) as revisions:
        settings, warnings = load_settings(overrides, revisions.base, revisions.checkout)
        yield Job(read_change(revisions, settings.exclude), settings, notes=warnings)
