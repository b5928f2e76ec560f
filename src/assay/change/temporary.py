"""Temporary folders, and the lock by which `assay clean` tells a folder in use from one that a killed run left."""

import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType

PREFIX = "assay-scratch-"

try:
    _fcntl: ModuleType | None = import_module("fcntl")
except ImportError:  # Windows cannot lock a folder, so there each run locks a file that stands for it.
    _fcntl = None


@contextmanager
def private_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True) as name, in_use(Path(name)):
        yield Path(name)


@contextmanager
def in_use(folder: Path) -> Iterator[None]:
    """Any number of runs can use a folder at once. The system releases the lock when a process dies."""
    with ExitStack() as locks:
        with suppress(OSError):  # Some network file systems have no locks, and a user's script may hold this one.
            if _fcntl:
                _fcntl.flock(locks.enter_context(_opened(folder)), _fcntl.LOCK_SH | _fcntl.LOCK_NB)
            else:
                own = Path(tempfile.gettempdir(), f"{_lock_prefix(folder)}{os.urandom(4).hex()}")
                locks.enter_context(_locked_file(own))
        yield


@contextmanager
def unused(folder: Path) -> Iterator[None]:
    """Raises `BlockingIOError` or `TimeoutError` if a run is using the folder."""
    with ExitStack() as locks:
        if _fcntl:
            _fcntl.flock(locks.enter_context(_opened(folder)), _fcntl.LOCK_EX | _fcntl.LOCK_NB)
        else:
            for file in Path(tempfile.gettempdir()).glob(f"{_lock_prefix(folder)}*"):
                locks.enter_context(_locked_file(file))
        yield


def remove_folder(folder: Path) -> None:
    """Windows refuses to delete a read-only file, and git makes its objects read-only."""

    def retry_writable(failed: Callable[..., object], path: str, error: tuple[object, BaseException, object]) -> None:
        if failed is not os.unlink or Path(path).is_symlink():
            raise error[1]
        Path(path).chmod(stat.S_IREAD | stat.S_IWRITE)
        failed(path)

    shutil.rmtree(folder, onerror=retry_writable)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _lock_prefix(folder: Path) -> str:
    return f"assay-lock-{hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]}-"


@contextmanager
def _locked_file(file: Path) -> Iterator[None]:
    from filelock import FileLock  # Slow to import.

    lock = FileLock(file, thread_local=False)
    lock.acquire(blocking=False)
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            file.unlink()
