"""Path patterns. Everywhere in Assay they are gitignore patterns."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from pathspec import GitIgnoreSpec

from assay.resources import read_toml

PATHS: dict[str, list[str]] = read_toml("change/data/paths.toml")


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """The patterns are compiled on first use, since most runs need few of those that modules define."""
    listed = tuple(patterns)
    return lambda path: _compile(listed)(path)


def check_pattern(pattern: str) -> str:
    """Raises `ValueError` for a malformed one."""
    _compile((pattern,))
    return pattern


def is_valid(pattern: str) -> bool:
    try:
        check_pattern(pattern)
    except ValueError:
        return False
    return True


@cache
def _compile(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    try:
        return GitIgnoreSpec.from_lines(patterns).match_file if patterns else lambda path: False
    except re.error as error:
        raise ValueError(f"Invalid git pattern: {error.msg}") from None


is_documentation = matcher(PATHS["documentation"])
