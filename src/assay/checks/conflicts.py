"""Conflict markers that a merge left behind."""

import re
from collections.abc import Iterator

from assay.change.globs import is_documentation
from assay.change.model import Change, FileChange
from assay.checks.check import Problem, problem_check

# `=======` alone is also a heading's underline, so only the outer markers count.
_MARKER = re.compile(r"(<{7}|>{7})(?: \S.*)?")
_TITLE = "Unresolved merge conflict"
_BODY = "A merge was committed before its conflict was resolved. Keep the right side and delete the markers."


def marker_lines(change: Change, file: FileChange) -> list[int]:
    """The first added marker of each conflict."""
    markers = {number: text for number, text in file.added.items() if _MARKER.fullmatch(text)}
    if not markers or file.path.endswith((".patch", ".diff")):
        return []
    quoted = _fenced_lines(change, file.path) if is_documentation(file.path) else set()
    moved = set(file.removed.values())
    lines, is_open = [], False
    for number, text in markers.items():
        if number in quoted or text in moved or (len(text) == 7 and is_documentation(file.path)):
            continue
        if text[0] == "<" or not is_open:
            lines.append(number)
        is_open = text[0] == "<"
    return lines


def _fenced_lines(change: Change, path: str) -> set[int]:
    """Lines of code blocks that the change added whole. A page about git may show a conflict in one."""
    added = change.by_path[path].added
    fences = [number for number, text in change.lines(path, "RIGHT").items() if text.lstrip().startswith("```")]
    blocks = zip(fences[::2], fences[1::2], strict=False)
    return {line for start, end in blocks if start in added and end in added for line in range(start, end)}


def _find(change: Change) -> Iterator[Problem]:
    for file in change.reviewable:
        for line in marker_lines(change, file):
            yield Problem(file.path, line, "conflict-marker", _TITLE, _BODY, "critical", confidence=1.0)


CHECK = problem_check("conflicts", _find, needs_source=False)
