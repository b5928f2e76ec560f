"""Reading and writing the mentor's files, which never leave the checkout."""

import os
import re
from pathlib import Path

from assay.change.git import Git
from assay.errors import AssayError, UsageError

REVIEWS_FOLDER = "docs/reviews"


def inside(checkout: Path, relative: str) -> Path:
    """A change can turn any folder into a link, so the real place is what counts."""
    path = checkout / relative
    real, root = Path(os.path.realpath(path)), checkout.resolve()
    if not real.is_relative_to(root) or ".git" in (part.lower() for part in real.relative_to(root).parts):
        raise UsageError(f"{path} leads outside the work tree, so it is not used. Remove the link on its path.")
    return path


def file_name(untrusted: str) -> str:
    return re.sub(r"[^\w.-]+|\.{2,}", "-", untrusted)[:60].strip(".-")


def save(path: Path, text: str) -> None:
    """All or nothing, with the line endings that the file has."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        newline = "\r\n" if path.is_file() and b"\r\n" in path.read_bytes() else "\n"
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("x", encoding="utf-8", errors="backslashreplace", newline=newline) as file:
            file.write(text)
        draft.replace(path)
    except OSError as error:
        raise AssayError(f"Cannot write {path}: {error.strerror}. `assay show` still has the review.") from None


def exclude_from_git(checkout: Path, pattern: str) -> None:
    """Through the repository's own exclude file, so that no tracked file changes."""
    path = Git(checkout).path("rev-parse", "--git-path", "info/exclude")
    try:
        content = path.read_bytes() if path.exists() else b""
        if pattern.encode() not in map(bytes.strip, content.split(b"\n")):
            path.parent.mkdir(exist_ok=True)
            with path.open("ab") as file:
                file.write((b"\n" if content and not content.endswith(b"\n") else b"") + pattern.encode() + b"\n")
    except OSError as error:
        raise AssayError(f"Cannot add {pattern} to {path}: {error.strerror}.") from None
