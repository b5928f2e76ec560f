"""Locks between the processes and threads of one machine."""

from filelock import FileLock

from assay.findings.record import digest
from assay.settings.folders import made_data_folder


def file_lock(name: str) -> FileLock:
    """The operating system releases the lock when the process that holds it dies."""
    return FileLock(made_data_folder() / "locks" / f"{digest(name)}.lock")
