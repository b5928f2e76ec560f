"""Documents and discussions that the user hands to the reviewers."""

import os
from collections.abc import Iterable
from pathlib import Path

from assay.change.secrets import mask
from assay.settings.load import read_user_file


def read_references(paths: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """Each document's name and text. One entry may hold several paths, separated by commas."""
    files = (Path(name.strip()).expanduser() for entry in paths for name in entry.split(",") if name.strip())
    return tuple((file.name, mask(read_user_file(file))) for file in files)


def read_conversation(text_or_path: str | None) -> str:
    text = text_or_path or ""
    # Unlike Path.is_file, this does not raise on text that is too long for a path.
    return mask(read_user_file(Path(text)) if os.path.isfile(text) else text)  # noqa: PTH113
