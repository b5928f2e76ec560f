"""Finding a model's quote in a file."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

_FENCE = re.compile(r"\A\s*`{3,}\w*\n|\n\s*`{3,}\s*\Z")
_GUTTER = re.compile(r"^[ \t]*(?P<before>[+-]?)[ \t]*(?:\d+[ \t]*){0,2}[|:]?[ \t]?(?P<after>[+-]?)")
_ELISION = re.compile(r"^[ \t]*(?:#|//)?[ \t]*(?:\.\.\.|…)[ \t]*$", re.MULTILINE)
_MAX_ELIDED_LINES = 60
_MAX_OCCURRENCES = 2_000
_MIN_NEAR_QUOTE, _MAX_NEAR_QUOTE = 12, 1_000
_NEAR, _LEAD = 0.88, 0.05
"""The share of a misquote's characters that must match, and by how much it must beat any other place."""


class Occurrence(NamedTuple):
    start: int
    end: int
    whole_lines: bool
    elided: bool


def squeeze(text: str) -> str:
    return "".join(text.split())


def find_quote(quote: str, lines: Mapping[int, str]) -> list[Occurrence]:
    """Where the quote stands. Only white space, a copied diff gutter and a line of dots are forgiven."""
    text = _SqueezedFile(lines)
    for reading in _readings(quote):
        for pieces in ([reading], _ELISION.split(reading)):
            if found := list(text.find([squeezed for piece in pieces if (squeezed := squeeze(piece))])):
                return found
    return []


def find_near_quote(quote: str, lines: Mapping[int, str]) -> list[Occurrence]:
    """Where a quote stands that has a slip in it. Nothing, unless one place is plainly the closest."""
    rows = [row for row in map(squeeze, _FENCE.sub("", quote).split("\n")) if row]
    wanted, known = "".join(rows), [(number, squeeze(text)) for number, text in lines.items() if text.strip()]
    if not _MIN_NEAR_QUOTE <= len(wanted) <= _MAX_NEAR_QUOTE:
        return []
    matcher, needed, likeness = SequenceMatcher(None, "", wanted, autojunk=False), Counter(wanted), {}
    for window in (known[start : start + len(rows)] for start in range(len(known))):
        text = "".join(text for _, text in window)
        # Counting characters rules out most places, and is far quicker than matching them.
        if len(text) <= 3 * len(wanted) and (needed - Counter(text)).total() <= (1 - _NEAR) * len(wanted):
            matcher.set_seq1(text)
            blocks = matcher.get_matching_blocks()[:-1]
            stretch = blocks[-1].a + blocks[-1].size - blocks[0].a  # The quote may be a part of its lines.
            likeness[window[0][0], window[-1][0]] = sum(block.size for block in blocks) / max(stretch, len(wanted))
    start, end = best = max(likeness, key=likeness.__getitem__, default=(0, 0))
    rival = max((score for (first, last), score in likeness.items() if last < start or first > end), default=0)
    return [Occurrence(start, end, False, False)] if likeness.get(best, 0) >= max(_NEAR, rival + _LEAD) else []


def _readings(quote: str) -> Iterator[str]:
    yield quote
    quote = _FENCE.sub("", quote)
    yield quote
    rows = [(_GUTTER.match(row), row) for row in quote.split("\n")]
    for other_side in "-+":
        yield "\n".join(row[gutter.end() :] for gutter, row in rows if gutter and other_side not in gutter.groups())


class _SqueezedFile:
    def __init__(self, lines: Mapping[int, str]) -> None:
        self._numbers = list(lines)
        # A NUL stands for lines that are not known, so that no quote matches across them.
        squeezed = [squeeze(text) + ("" if number + 1 in lines else "\0") for number, text in lines.items()]
        self._text = "".join(squeezed)
        self._starts = [0, *accumulate(map(len, squeezed))]

    def find(self, pieces: list[str]) -> Iterator[Occurrence]:
        start = -1
        for _ in range(_MAX_OCCURRENCES if pieces else 0):
            start = self._text.find(pieces[0], start + 1)
            if start < 0:
                return
            stop = start
            for piece in pieces:
                if (at := self._text.find(piece, stop)) < 0:
                    return
                stop = at + len(piece)
            first, last = bisect_right(self._starts, start) - 1, bisect_right(self._starts, stop - 1) - 1
            whole = start == self._starts[first] and self._text[stop : self._starts[last + 1]] in ("", "\0")
            if len(pieces) == 1 or last - first <= _MAX_ELIDED_LINES:
                yield Occurrence(self._numbers[first], self._numbers[last], whole, len(pieces) > 1)
