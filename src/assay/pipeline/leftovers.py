"""What Assay leaves on a machine and can make again, and its removal."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from assay.change.git import Git, GitError
from assay.change.temporary import PREFIX, remove_folder, unused
from assay.forge.clones import PULL_REFS, clone_lock
from assay.models.handoff import FOLDER_PATTERN, handoff_lock, spare_files
from assay.settings.folders import data_folder

_Guard = Callable[[Path], AbstractContextManager[object]]
_HALF_REMOVED = ".assay-removing"
_CACHES = {
    "cached reproductions": "reproductions/*.json",
    "Go build cache": "go-build/" + "[0-9a-f]" * 12,
    "cached evaluation steps": "evaluations/finished/*.json",
}


class Leftover(NamedTuple):
    kind: str
    place: str
    bytes: int = 0
    status: Literal["removed", "removable", "in_use", "failed"] = "removable"
    error: str | None = None


def clean(clone: Git | None, *, dry_run: bool) -> Iterator[Leftover]:
    """Only names that Assay makes are touched, since ASSAY_HOME can be a folder that holds other things."""
    home, temporary = data_folder(), Path(tempfile.gettempdir())
    for root, start in ((temporary, PREFIX), *((home, "*/" * depth) for depth in (1, 2, 3))):
        for folder in _inside(root, f"{start}*{_HALF_REMOVED}"):
            yield from _remove("half-removed folder", folder, [folder], dry_run)
    if folders := _inside(home, f"handoff/{FOLDER_PATTERN}"):
        with handoff_lock():
            for folder in folders:
                yield from _remove("hand-off", folder, spare_files(folder), dry_run)
    for folder in (*_inside(home, "clones/*/*/*.git"), *_inside(home, "service-clones/*/*/*.git")):
        if _is_own_clone(folder):
            yield from _remove("clone", folder, [folder], dry_run, _idle_clone)
    for kind, pattern in _CACHES.items():
        yield from _remove(kind, home / Path(pattern).parent, _inside(home, pattern), dry_run)
    for folder in _inside(temporary, PREFIX + "?" * 8):
        with suppress(OSError):  # Its run has just ended. One that is still empty may be about to be locked.
            if _is_own(folder) and any(folder.iterdir()):
                yield from _remove("temporary folder", folder, [folder], dry_run, unused)
    if clone:
        yield from _drop_pull_refs(clone, dry_run)


def _inside(root: Path, pattern: str) -> list[Path]:
    """The matches that are reached without following a link."""
    real = root.resolve()
    return sorted(path for path in root.glob(pattern) if Path(os.path.realpath(path)) == real / path.relative_to(root))


def _is_own(folder: Path) -> bool:
    """Windows has no user numbers, and gives each user a temporary folder of their own."""
    return folder.stat().st_uid == os.getuid() if hasattr(os, "getuid") else True


def _is_own_clone(folder: Path) -> bool:
    """Assay's clones are bare, and hold no branch and no tag."""
    try:
        return folder.name != ".git" and not Git(folder).run("--git-dir=.", "for-each-ref", "refs/heads", "refs/tags")
    except (GitError, OSError):
        return False


@contextmanager
def _idle_clone(folder: Path) -> Iterator[None]:
    with clone_lock(folder).acquire(blocking=False), unused(folder):
        yield


def _remove(
    kind: str, place: Path, paths: list[Path], dry_run: bool, guard: _Guard = nullcontext
) -> Iterator[Leftover]:
    if not paths:
        return
    found = Leftover(kind, str(place))
    try:
        with guard(place):
            found = found._replace(bytes=_size(paths), status="removable" if dry_run else "removed")
            for path in () if dry_run else paths:
                if path.is_dir() and not path.is_symlink():
                    _remove_folder(path)
                else:
                    path.unlink(missing_ok=True)
    except (BlockingIOError, TimeoutError):
        found = found._replace(status="in_use")
    except OSError as error:
        found = found._replace(bytes=0, status="failed", error=error.strerror or str(error))
    yield found


def _remove_folder(folder: Path) -> None:
    """It is renamed first, so that after an interruption no run takes the rest for whole, and `clean` finds it."""
    remove_folder(folder.rename(folder.with_name(folder.name.removesuffix(_HALF_REMOVED) + _HALF_REMOVED)))


def _size(paths: Iterable[Path]) -> int:
    """The space on disk, which for small files is more than their length. Windows tells only the length."""
    total = 0
    for path in paths:
        status = path.lstat()
        blocks = getattr(status, "st_blocks", None)
        total += status.st_size if blocks is None else blocks * 512
        total += _size(path.iterdir()) if path.is_dir() and not path.is_symlink() else 0
    return total


def _drop_pull_refs(git: Git, dry_run: bool) -> Iterator[Leftover]:
    listed = git.text("for-each-ref", "--format=%(refname)", PULL_REFS).split("\n")
    if refs := [ref for ref in listed if re.fullmatch(rf"{PULL_REFS}/\d+/(head|base)", ref)]:
        found = Leftover(f"refs under {PULL_REFS}", str(git.folder), status="removable" if dry_run else "removed")
        try:
            if not dry_run:
                with clone_lock(git.folder).acquire(blocking=False):
                    commands = "".join(f"delete {ref}\n" for ref in refs).encode()
                    git.run("-c", f"core.hooksPath={os.devnull}", "update-ref", "--no-deref", "--stdin", stdin=commands)
        except TimeoutError:
            found = found._replace(status="in_use")
        except GitError as error:
            found = found._replace(status="failed", error=str(error))
        yield found
