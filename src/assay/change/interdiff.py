"""Which parts of a pull request are new since an earlier version of it was reviewed."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import groupby

from assay.change.diff import Hunk, Line, Span
from assay.change.model import Change, FileChange

_MARGIN = 3


def new_since(before: Change, now: Change) -> tuple[FileChange, ...] | None:
    """The two diffs are compared, not the two heads, so what a rebase brought in is not new. None means all of it."""
    if {file.path for file in before.reviewable} - {path for file in now.files for path in (file.path, file.old_path)}:
        return None  # A file's change was taken back, and any of the others may have relied on it.
    fresh = []
    for file in now.reviewable:
        old = before.by_path.get(file.path)
        if old is None or old.skipped:
            fresh.append(file)
        elif _edits(old) != _edits(file):
            fresh.append(replace(file, hunks=_differing(old, file) or file.hunks))
    return tuple(fresh)


def _edits(file: FileChange) -> list[tuple[str, str]]:
    return [(line.mark, line.text) for line in _significant(file)]


def _significant(file: FileChange) -> list[Line]:
    """Changed lines and their neighbours, which tell a moved line from one that stayed.

    Git would not rebase cleanly over a change to a neighbour.
    """
    return [
        line
        for hunk in file.hunks
        for index, line in enumerate(hunk.lines)
        if any(near.mark != " " for near in hunk.lines[max(index - 1, 0) : index + 2])
    ]


def _differing(old: FileChange, new: FileChange) -> tuple[Hunk, ...]:
    lines = _significant(new)
    touched: set[Line] = set()
    for tag, _, _, start, stop in SequenceMatcher(None, _edits(old), _edits(new)).get_opcodes():
        if tag == "delete":
            around = lines[max(start - 1, 0) : start + 1]
            if all(line.mark == " " for line in around):
                return ()  # A whole edit was taken back: the rest of the file is read again without it.
            touched.update(around)
        elif tag != "equal":
            touched.update(lines[start:stop])
    return tuple(part for hunk in new.hunks for part in _parts_near(hunk, touched))


def _parts_near(hunk: Hunk, touched: set[Line]) -> Iterator[Hunk]:
    hits = (index for index, line in enumerate(hunk.lines) if line in touched)
    wanted = {near for index in hits for near in range(index - _MARGIN, index + _MARGIN + 1)}
    old, new = hunk.span.old_start, hunk.span.new_start
    for keep, run in groupby(enumerate(hunk.lines), lambda pair: pair[0] in wanted):
        lines = tuple(line for _, line in run)
        old_count, new_count = sum(line.old is not None for line in lines), sum(line.new is not None for line in lines)
        if keep:
            yield Hunk(Span(old, old_count, new, new_count), lines)
        old, new = old + old_count, new + new_count
