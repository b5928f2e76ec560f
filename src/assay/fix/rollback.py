"""Writing fixes so that they can be taken out again, even by a later run if this one is killed."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import Timeout

from assay.change.git import Git
from assay.errors import AssayError, UsageError
from assay.fix.commits import staged
from assay.fix.plan import Consent
from assay.mentor.files import plain_file, write_whole
from assay.store.locks import file_lock


class _Backup(NamedTuple):
    path: str
    original: str | None
    """None for a new file."""
    fixed: str
    staged_blob: str | None
    """If the index holds another blob later, somebody has staged or committed the file since."""


@contextmanager
def tentative_edits(git: Git, originals: Mapping[str, bytes], contents: Mapping[str, bytes]) -> Iterator[None]:
    """Write the files, and put them back unless the block ends well. Somebody else's edit is never overwritten."""
    texts = {path: content.decode() for path, content in originals.items()}
    backups = [_Backup(path, texts.get(path), contents[path].decode(), _blob(git, path)) for path in contents]
    with _locked_backup_file(git) as file:
        if changed := _changed(git, backups):
            raise AssayError(f"{changed[0].path} changed while its fix was being prepared. Run the command again.")
        write_whole(file, json.dumps(backups).encode())
        try:
            for path, content in contents.items():
                write_whole(plain_file(git.folder, path), content)
            yield
        except BaseException as failure:
            _restore(git, backups)
            file.unlink()
            if not isinstance(failure, AssayError):
                raise
            kept = ", ".join(backup.path for backup in _changed(git, backups))
            ending = f", except in {kept}, which changed meanwhile." if kept else "."
            raise AssayError(f"{str(failure).rstrip()}\nThe fixes were taken out again{ending}") from None
        file.unlink()


def offer_restore(git: Git, consent: Consent, *, dry_run: bool = False) -> None:
    """If a run was killed with its fixes in place, say so and offer to take them out."""
    with _locked_backup_file(git) as file:
        if not file.exists():
            return
        try:
            backups = _changed(git, [_Backup(*row) for row in json.loads(file.read_bytes())])
        except (ValueError, TypeError):
            raise UsageError(f"{file} is damaged. Look for unchecked fixes with `git diff`, then delete it.") from None
        intact = [b for b in backups if holds(git, b.path, b.fixed) and _blob(git, b.path) == b.staged_blob]
        edited = [backup.path for backup in backups if backup not in intact]
        if consent.to_restore([backup.path for backup in intact], edited, dry_run=dry_run):
            _restore(git, intact)
        if not dry_run:
            file.unlink()


@contextmanager
def _locked_backup_file(git: Git) -> Iterator[Path]:
    """The lock dies with its holder, which tells a killed run from one that is still checking."""
    try:
        held = file_lock(f"fix {git.folder}").acquire(blocking=False)
    except Timeout:
        raise UsageError(f"Another run of Assay is checking fixes in {git.folder}. Wait for it to end.") from None
    with held:
        yield git.path("rev-parse", "--git-path", "assay-fix-backup.json")


def _restore(git: Git, backups: list[_Backup]) -> None:
    for backup in backups:
        if not holds(git, backup.path, backup.fixed):
            continue
        if backup.original is None:
            plain_file(git.folder, backup.path).unlink()
        else:
            write_whole(plain_file(git.folder, backup.path), backup.original.encode())


def _changed(git: Git, backups: list[_Backup]) -> list[_Backup]:
    return [backup for backup in backups if not holds(git, backup.path, backup.original)]


def holds(git: Git, path: str, text: str | None) -> bool:
    file = git.folder / path
    if text is None:
        return not os.path.lexists(file)
    return file.is_file() and not file.is_symlink() and file.read_bytes() == text.encode()


def _blob(git: Git, path: str) -> str | None:
    entry = staged(git, path)
    return entry.blob if entry else None
