"""Edits as line ranges, and finding the lines again in a file that may have changed since its review."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from assay.change.diff import split_lines
from assay.findings.finding import Finding
from assay.proof.suggestions import replace_lines

_NEIGHBOURS = 3


class Unfit(Exception):
    """A fix cannot be made. `reason` is a key under `fixing.skipped` in the locales."""

    def __init__(self, reason: str, **values: object) -> None:
        super().__init__(reason)
        self.reason, self.values = reason, values


class Edit(NamedTuple):
    path: str
    start: int
    end: int
    """Lines count from 1, and both ends are replaced."""
    text: str

    def overlaps(self, other: "Edit") -> bool:
        return self.path == other.path and self.start <= other.end and other.start <= self.end


def edited(content: bytes, edits: Iterable[Edit]) -> bytes:
    for edit in sorted(edits, reverse=True):
        content = replace_lines(content, edit.start, edit.end, edit.text)
    return content


def find_again(finding: Finding, lines: Sequence[str], reviewed: Sequence[str] | None) -> tuple[int, int]:
    """The first and last line of the finding's quote in `lines`. `reviewed` is the file as it was, if known."""
    quote = finding.quote.split("\n")
    places = _places(quote, lines)
    if not (len(places) == 1 and reviewed and len(_places(quote, reviewed)) == 1):
        # The same code may stand elsewhere in the file, so the lines around it have to match too.
        above, below = _neighbours(finding, len(quote), reviewed)
        places = [place + len(above) for place in _places([*above, *quote, *below], lines)]
    if len(places) > 1 and reviewed == lines:
        places = [place for place in places if place + 1 == finding.start_line]
    if len(places) != 1:
        raise Unfit("changed")
    return places[0] + 1, places[0] + len(quote)


def exact_edit(path: str, old: str, new: str, lines: Sequence[str]) -> Edit:
    """The edit that replaces the one occurrence of `old`."""
    text = "\n".join(lines) + "\n"
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    at = text.find(old)
    if not old.strip() or at < 0 or text.find(old, at + 1) >= 0:
        raise Unfit("inexact", path=path)
    first, last = text.rfind("\n", 0, at) + 1, text.index("\n", at + len(old) - 1) + 1
    replacement = text[first:at] + new + text[at + len(old) : last]
    return Edit(path, text.count("\n", 0, first) + 1, text.count("\n", 0, last), replacement)


def is_applied(edit: Edit, lines: Sequence[str]) -> bool:
    """Whether the edit's text is already there. A fix that only adds lines would otherwise be made twice."""
    new = split_lines(edit.text)
    return any(place < edit.start and edit.end <= place + len(new) for place in _places(new, lines))


def _places(wanted: Sequence[str], lines: Sequence[str]) -> list[int]:
    wanted, lines = [line.rstrip() for line in wanted], [line.rstrip() for line in lines]
    starts = (at for at, line in enumerate(lines) if wanted and line == wanted[0])
    return [at for at in starts if lines[at : at + len(wanted)] == wanted]


def _neighbours(finding: Finding, length: int, reviewed: Sequence[str] | None) -> tuple[Sequence[str], Sequence[str]]:
    start = (finding.start_line or 1) - 1
    if not reviewed and finding.excerpt:
        reviewed, start = finding.excerpt.lines, start + 1 - finding.excerpt.first_line
    known = reviewed or ()
    return known[max(start - _NEIGHBOURS, 0) : start], known[start + length : start + length + _NEIGHBOURS]
