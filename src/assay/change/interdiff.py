"""Which parts of a change are new since an earlier version of it was reviewed."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from hashlib import sha256
from itertools import groupby
from typing import NamedTuple
from zlib import crc32

from assay.change.diff import Hunk, Line, Span
from assay.change.endings import StoredText, describe_endings, may_differ_unseen
from assay.change.model import Change, FileChange
from assay.change.skip_rules import OUTPUTS_ONLY

_MARGIN = 3
Edit = tuple[str, str, int | None]


class FileOutline(NamedTuple):
    """As much of a file's diff as it takes to tell later what is new. It holds digests of masked lines, and no code."""

    edits: list[Edit]
    base: str
    head: str
    """A checksum for each line. They only align two versions, so a collision hides no edit."""
    crlf: list[int]
    has_bom: bool
    has_final_newline: bool

    @property
    def stored(self) -> StoredText:
        return StoredText(self.head.encode().split(), frozenset(self.crlf), self.has_bom, self.has_final_newline)


def outline(change: Change) -> dict[str, FileOutline]:
    return {file.path: _file_outline(change, file) for file in change.reviewable}


def _file_outline(change: Change, file: FileChange) -> FileOutline:
    stored = StoredText.of(b"" if any(file.notebooks) else change.head.read(file.path) or b"")
    base, head = (
        " ".join(f"{crc32(line.encode()):x}" for line in lines)
        for lines in (change.base.lines(file.old_path), change.head.lines(file.path))
    )
    return FileOutline(_edits(file), base, head, sorted(stored.crlf), stored.has_bom, stored.has_final_newline)


def new_since(before: Mapping[str, FileOutline], now: Change) -> tuple[FileChange, ...] | None:
    """The two diffs are compared, not the two heads, so what a rebase brought in is not new. None means all of it."""
    still_edited = (file for file in now.files if file.hunks or file.skipped not in (None, OUTPUTS_ONLY))
    if before.keys() - {path for f in still_edited for path in (f.path, f.old_path)}:
        return None  # A file's change was taken back, and any of the others may have relied on it.
    fresh = []
    for file in now.reviewable:
        if (old := before.get(file.path)) is None:
            fresh.append(file)
            continue
        new = _file_outline(now, file)
        numbers = _renumbering(old.base.split(), new.base.split())
        edits = [(mark, text, line and numbers.get(line, line)) for mark, text, line in old.edits]
        if endings := () if any(file.notebooks) else _endings_since(old.stored, new.stored):
            fresh.append(replace(file, endings=endings))
        elif edits != new.edits:
            fresh.append(replace(file, hunks=_differing(edits, file) or file.hunks))
    return tuple(fresh)


def _endings_since(old: StoredText, new: StoredText) -> tuple[str, ...]:
    """No row of a diff shows these, so two diffs can be alike where the files are not."""
    if old == new or not may_differ_unseen(old, new):
        return ()
    kept = _same_lines(old.lines, new.lines) if "mixed" in (old.style, new.style) else ()
    return tuple(describe_endings(old, new, kept))


def _same_lines(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    for before, after, size in SequenceMatcher(None, old, new).get_matching_blocks():
        yield from ((before + n, after + n) for n in range(1, size + 1))


def _edits(file: FileChange) -> list[Edit]:
    """With each line's number in the base, because the same edit between the same lines can be in another function."""
    return [(line.mark, sha256(line.text.encode()).hexdigest()[:20], line.old) for line in _significant(file)]


def _renumbering(old_base: list[str], new_base: list[str]) -> dict[int, int]:
    """Where a rebase has moved each line of the base."""
    return dict(_same_lines(old_base, new_base)) if old_base != new_base else {}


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


def _differing(old: list[Edit], new: FileChange) -> tuple[Hunk, ...]:
    lines = _significant(new)
    touched: set[Line] = set()
    for tag, _, _, start, stop in SequenceMatcher(None, old, _edits(new)).get_opcodes():
        if tag == "delete":
            around = lines[max(start - 1, 0) : start + 1]
            if all(line.mark == " " for line in around):
                return ()  # A whole edit was taken back: the rest of the file is read again without it.
            touched.update(around)
        elif tag != "equal":
            touched.update(lines[start:stop])
    return tuple(part for hunk in new.hunks for part in parts_near(hunk, touched))


def parts_near(hunk: Hunk, touched: set[Line]) -> Iterator[Hunk]:
    hits = (index for index, line in enumerate(hunk.lines) if line in touched)
    wanted = {near for index in hits for near in range(index - _MARGIN, index + _MARGIN + 1)}
    old, new = hunk.span.old_start, hunk.span.new_start
    for keep, run in groupby(enumerate(hunk.lines), lambda pair: pair[0] in wanted):
        lines = tuple(line for _, line in run)
        old_count, new_count = sum(line.old is not None for line in lines), sum(line.new is not None for line in lines)
        if keep:
            yield Hunk(Span(old, old_count, new, new_count), lines)
        old, new = old + old_count, new + new_count
