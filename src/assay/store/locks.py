"""Locks between the processes and threads of one machine."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from assay.errors import UsageError
from assay.findings.record import digest
from assay.settings.folders import made_data_folder


def file_lock(name: str) -> FileLock:
    """The operating system releases the lock when the process that holds it dies."""
    return FileLock(made_data_folder() / "locks" / f"{digest(name)}.lock")


@contextmanager
def exclusive_lock(name: str, refusal: str) -> Iterator[None]:
    """Does not wait. If another holds the lock, it raises `UsageError` with `refusal`."""
    try:
        held = file_lock(name).acquire(blocking=False)
    except Timeout:
        raise UsageError(refusal) from None
    with held:
        yield
