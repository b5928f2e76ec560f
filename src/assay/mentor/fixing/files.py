"""Reading and writing inside a checkout whose content, links included, somebody else may have chosen."""

import os
import shutil
from pathlib import Path

from assay.change.tree import is_safe_path
from assay.errors import AssayError, UsageError


def plain_file(root: Path, path: str) -> Path:
    """The file at a path relative to `root`. Refuses a way out of the tree, into `.git` or through a link."""
    if "\0" in path or not is_safe_path(path.replace("\\", "/")):
        raise UsageError(f"{path} is not a path inside the work tree.")
    file = root.resolve() / path
    if Path(os.path.realpath(file)) != file:
        raise UsageError(f"{path} is, or lies behind, a symbolic link.")
    return file


def write_whole(file: Path, content: bytes) -> None:
    """All or nothing, and the file keeps its mode."""
    draft = file.with_name(f".{file.name}.assay")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.unlink(missing_ok=True)
        draft.write_bytes(content)
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    except OSError as error:
        raise AssayError(f"Cannot write {file}: {error.strerror}.") from None
