"""Locks between the processes and threads of one machine."""

from filelock import FileLock

from assay.findings.record import digest
from assay.settings.folders import data_folder


def file_lock(name: str) -> FileLock:
    """The system releases it when its holder dies."""
    data_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    return FileLock(data_folder() / "locks" / f"{digest(name)}.lock")
