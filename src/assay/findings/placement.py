"""Tying a finding to real code. A model quotes; the lines are worked out here."""

from assay.change.diff import Side, overlap
from assay.change.model import Change
from assay.findings.finding import Excerpt, Finding
from assay.findings.quotes import Occurrence, find_quote
from assay.findings.suggestion import whole_line_suggestion

_LINES_AROUND = 2
_MAX_EXCERPT_LINES = 40
_MAX_EXCERPT_WIDTH = 400


def ground(finding: Finding, change: Change) -> Finding:
    """Place a finding by its quote, taking `start_line` as a hint, or drop it."""
    unplaced = finding.but(start_line=None, end_line=None)
    if not finding.path:
        if finding.quote.strip():
            return unplaced.dropped("grounding", "It quotes code but names no file.")
        return unplaced.but(suggestion=None)
    path = _resolve_path(finding.path, change)
    if path is None:
        return unplaced.dropped("grounding", "Its file is on neither side of the change.")
    unplaced = unplaced.but(path=path)
    file = change.by_path.get(path)
    if file and file.skipped:
        return unplaced.dropped("grounding", f"Its file is skipped: {file.skipped}.")
    if not finding.quote.strip():
        if file:
            return unplaced.but(suggestion=None)
        return unplaced.dropped("grounding", "It quotes no code, and its file is not part of the change.")
    best = _best_occurrence(finding.but(path=path), change)
    if best is None:
        return unplaced.dropped("grounding", "Its quote is on neither side of the change.")
    side, found = best
    placed = anchor(unplaced.but(side=side, start_line=found.start, end_line=found.end), change)
    return placed.but(suggestion=whole_line_suggestion(finding, placed.quote, found))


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


def _resolve_path(written: str, change: Change) -> str | None:
    written = written.strip().strip("`")
    spellings = [written, *(written.removeprefix(prefix) for prefix in ("./", "a/", "b/"))]
    renamed = {file.old_path: file.path for file in change.files}
    for path in spellings:
        if path in change.by_path:
            return path
        if path in renamed:
            return renamed[path]
        if change.head.text(path) is not None:
            return path
    return None


def _best_occurrence(finding: Finding, change: Change) -> tuple[Side, Occurrence] | None:
    path, hint = finding.path or "", finding.start_line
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
    candidates = [("RIGHT", found) for found in find_quote(finding.quote, change.lines(path, "RIGHT"))]
    if file and file.removed:
        in_old_file = find_quote(finding.quote, change.lines(path, "LEFT"))
        candidates += [("LEFT", found) for found in in_old_file if is_changed("LEFT", found)]
    return max(candidates, key=merit, default=None)
