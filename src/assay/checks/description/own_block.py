"""The block that Assay keeps in a pull request's description. Once somebody edits it, it is theirs."""

import re

from assay.findings.record import digest

_START, _END = "<!-- assay:description", "<!-- assay:description end -->"
_BLOCK = re.compile(rf"{_START} v1 (?P<digest>\w+) -->(?P<text>(?:(?!{_START}).)*+){_END}", re.DOTALL)


def as_block(text: str) -> str:
    return f"{_START} v1 {_digest(text)} -->\n\n{text}\n\n{_END}"


def without_block(description: str) -> str:
    """What people wrote."""
    block = _untouched(description)
    return (description[: block.start()].rstrip() + description[block.end() :]).strip() if block else description


def with_block(description: str, block: str) -> str | None:
    """The block takes the place of the last one, or goes at the end. None if that one was edited."""
    if old := _untouched(description):
        return description[: old.start()] + block + description[old.end() :]
    if _START in description:
        return None
    return f"{description}\n\n{block}" if description.strip() else block


def _untouched(description: str) -> re.Match[str] | None:
    return next((block for block in _BLOCK.finditer(description) if block["digest"] == _digest(block["text"])), None)


def _digest(text: str) -> str:
    return digest(text.split())  # Saving a description in a browser changes its line endings.
