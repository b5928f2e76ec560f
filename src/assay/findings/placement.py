"""Tying a finding to real code. A model quotes; the lines are worked out here."""

import re
from collections.abc import Callable, Mapping
from itertools import takewhile

from assay.change.diff import Side, overlap
from assay.change.model import Change
from assay.findings.finding import Excerpt, Finding
from assay.findings.quotes import Occurrence, find_near_quote, find_quote
from assay.findings.suggestion import whole_line_suggestion

_LINES_AROUND = 2
_MAX_EXCERPT_LINES = 40
_MAX_EXCERPT_WIDTH = 400


def ground(finding: Finding, change: Change) -> Finding:
    """Place a finding by its quote, taking `start_line` as a hint, or drop it."""
    unplaced, has_quote = finding.but(start_line=None, end_line=None), bool(finding.quote.strip())
    if not finding.path and not has_quote:
        return unplaced.but(suggestion=None)
    paths = _paths_meant(finding.path, change) if finding.path else [file.path for file in change.reviewable]
    if len(paths) == 1 and finding.path:
        unplaced = unplaced.but(path=paths[0])
        file = change.by_path.get(paths[0])
        if file and file.skipped:
            return unplaced.dropped("grounding", f"Its file is skipped: {file.skipped}.")
        if file and not has_quote:
            return unplaced.but(suggestion=None)
    if not paths:
        return unplaced.dropped("grounding", "Its file is on neither side of the change.")
    if not has_quote:
        return unplaced.dropped("grounding", "It quotes no code, and names no single file of the change.")
    for search in (find_quote, find_near_quote):
        places = {path: best for path in paths if (best := _best_occurrence(finding, path, change, search))}
        if len(places) > 1:
            return unplaced.dropped("grounding", "Its quote is in several files, and its path does not say which.")
        for path, (side, found) in places.items():
            placed = anchor(unplaced.but(path=path, side=side, start_line=found.start, end_line=found.end), change)
            # A suggestion for code that was misquoted would write the slip into the file.
            suggestion = whole_line_suggestion(finding, placed.quote, found) if search is find_quote else None
            return placed.but(suggestion=suggestion)
    return unplaced.dropped("grounding", "Its quote is on neither side of the change.")


def anchor(finding: Finding, change: Change) -> Finding:
    """Attach the code to a finding whose lines are known."""
    if not finding.path or not finding.start_line:
        return finding
    start, end = finding.start_line, finding.end_line or finding.start_line
    lines = change.lines(finding.path, finding.side)
    last = min(end + _LINES_AROUND, start + _MAX_EXCERPT_LINES)
    around = [number for number in range(start - _LINES_AROUND, last + 1) if number in lines]
    excerpt = tuple(lines[number][:_MAX_EXCERPT_WIDTH] for number in around)
    file = change.by_path.get(finding.path)
    return finding.but(
        end_line=end,
        quote="\n".join(text for number, text in lines.items() if start <= number <= end),
        excerpt=Excerpt(first_line=around[0], lines=excerpt) if around else None,
        in_diff=bool(file and overlap(file.spans, finding.side, start, end)),
    )


def _paths_meant(written: str, change: Change) -> list[str]:
    """The file that a path names or else those that share the longest ending with it, changed ones first."""
    written = written.strip().strip("`")
    names = {file.old_path: file.path for file in change.files} | {file.path: file.path for file in change.files}
    if written in names or change.head.text(written) is not None:
        return [names.get(written, written)]
    parts = re.sub(r"[:#]L?\d[-:\dL]*$", "", written).replace("\\", "/").lower().split("/")[::-1]

    def closeness(name: str) -> tuple[int, bool, bool]:
        own = name.lower().split("/")[::-1]
        shared = sum(takewhile(bool, map(str.__eq__, parts, own)))
        return shared, name in names, shared == len(own)

    known = {name: closeness(name) for name in (*names, *change.head.paths())}
    best = max(known.values(), default=(0,))
    return sorted({names.get(name, name) for name, score in known.items() if score == best and best[0]})


def _best_occurrence(
    finding: Finding, path: str, change: Change, search: Callable[[str, Mapping[int, str]], list[Occurrence]]
) -> tuple[Side, Occurrence] | None:
    hint = finding.start_line
    file = change.by_path.get(path)

    def is_changed(side: Side, found: Occurrence) -> bool:
        changed = {} if not file else file.added if side == "RIGHT" else file.removed
        return any(number in changed for number in range(found.start, found.end + 1))

    def merit(candidate: tuple[Side, Occurrence]) -> tuple[int, ...]:
        side, found = candidate
        on_its_side = side == finding.side
        return (
            on_its_side and hint is not None and found.start <= hint <= found.end,
            is_changed(side, found),
            on_its_side,
            bool(file and overlap(file.spans, side, found.start, found.end)),
            found.whole_lines,
            -abs(found.start - hint) if hint else 0,
        )

    candidates: list[tuple[Side, Occurrence]]
    candidates = [("RIGHT", found) for found in search(finding.quote, change.lines(path, "RIGHT"))]
    if file and file.removed:
        in_old_file = search(finding.quote, change.lines(path, "LEFT"))
        candidates += [("LEFT", found) for found in in_old_file if is_changed("LEFT", found)]
    return max(candidates, key=merit, default=None)
