"""Reading and writing inside a checkout whose content, links included, somebody else may have chosen."""

import os
import shutil
from pathlib import Path

from assay.change.git import Git
from assay.change.tree import is_safe_path
from assay.errors import AssayError, UsageError
from assay.settings.load import read_user_file

REVIEWS_FOLDER = "docs/reviews"
PROFILES_FOLDER = f"{REVIEWS_FOLDER}/developers"


def plain_file(root: Path, path: str) -> Path:
    """Resolve a path under `root`. Refuse one that leads out of the tree, into `.git` or through a link."""
    if "\0" in path or not is_safe_path(path.replace("\\", "/")):
        raise UsageError(f"{path} is not a path inside the work tree.")
    file = root.resolve() / path
    if Path(os.path.realpath(file)) != file:
        raise UsageError(f"{file} is, or lies behind, a link that could lead outside the work tree. Remove the link.")
    return file


def read_if_any(file: Path) -> str:
    return read_user_file(file) if file.exists() else ""


def save(file: Path, text: str) -> None:
    """Write text, keeping the line endings that the file already has."""
    if file.is_file() and b"\r\n" in file.read_bytes():
        text = text.replace("\n", "\r\n")
    write_whole(file, text.encode(errors="backslashreplace"))


def write_whole(file: Path, content: bytes) -> None:
    """Replace the file atomically, keeping its mode."""
    draft = file.with_name(f".{file.name}.{os.getpid()}.tmp")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.unlink(missing_ok=True)
        draft.write_bytes(content)
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    except OSError as error:
        raise AssayError(f"Cannot write {file}: {error.strerror}.") from None


def exclude_from_git(checkout: Path, pattern: str) -> None:
    """Add the pattern to `.git/info/exclude`, so that no tracked file changes."""
    path = Git(checkout).path("rev-parse", "--git-path", "info/exclude")
    try:
        content = path.read_bytes() if path.exists() else b""
        if pattern.encode() not in map(bytes.strip, content.split(b"\n")):
            path.parent.mkdir(exist_ok=True)
            with path.open("ab") as file:
                file.write((b"\n" if content and not content.endswith(b"\n") else b"") + pattern.encode() + b"\n")
    except OSError as error:
        raise AssayError(f"Cannot add {pattern} to {path}: {error.strerror}.") from None
