"""`--path`: reviewing part of a change."""

from collections.abc import Sequence
from dataclasses import replace

from assay.change.globs import is_valid, matcher
from assay.change.model import Change, FileChange
from assay.change.skip_rules import OUTSIDE_PATHS
from assay.errors import UsageError
from assay.prose import first_few


def checked_paths(given: Sequence[str], change: Change) -> tuple[str, ...]:
    """A mistyped pattern would leave files unread that the user believes were read, so each must match."""
    patterns = tuple(pattern.removeprefix(".") if pattern.startswith("./") else pattern for pattern in given)
    changed = first_few([file.path for file in change.files], 5) if change.files else "none"
    for written, pattern in zip(given, patterns, strict=True):
        if not is_valid(pattern):
            raise UsageError(f"--path {written!r} is not a valid gitignore pattern.")
        if not any(_is_within(file, [pattern.removeprefix("!")]) for file in change.files):
            raise UsageError(
                f"--path {written!r} matches no changed file. Patterns are written as in a .gitignore at the "
                f"repository's root. Changed files: {changed}."
            )
    if patterns and not any(_is_within(file, patterns) for file in change.files):
        raise UsageError("Together, the --path patterns leave no file. To leave some out, start with --path '*'.")
    return patterns


def within_paths(change: Change, patterns: Sequence[str]) -> Change:
    """The other files stay in the change as skipped ones, so that the ledger knows of them."""

    def narrowed(file: FileChange) -> FileChange:
        if _is_within(file, patterns):
            return file
        return replace(file, skipped=file.skipped or OUTSIDE_PATHS, hunks=(), secret_lines=())

    return replace(change, files=tuple(map(narrowed, change.files))) if patterns else change


def _is_within(file: FileChange, patterns: Sequence[str]) -> bool:
    return matcher(patterns)(file.path)
