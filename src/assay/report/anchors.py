"""Where in a diff a finding can be commented on."""

from collections.abc import Iterable
from typing import NamedTuple

from assay.change.diff import Side, overlap
from assay.findings.finding import Finding
from assay.findings.review import ReviewedFile
from assay.report.excerpts import marked_lines


class Anchor(NamedTuple):
    path: str
    side: Side
    lines: range
    moved: bool
    """The finding's own lines reach outside the hunk."""


def find_anchor(finding: Finding, files: Iterable[ReviewedFile]) -> Anchor | None:
    """The finding's lines, clamped to one hunk. None if no hunk shows any of them."""
    wanted = marked_lines(finding)
    file = _file(finding, list(files))
    if not wanted or not file:
        return None
    lines = overlap(file.hunks, finding.side, wanted[0], wanted[-1])
    return Anchor(file.path, finding.side, lines, moved=lines != wanted) if lines else None


def _file(finding: Finding, files: list[ReviewedFile]) -> ReviewedFile | None:
    # Both sides of a renamed file are commented on under its new path.
    named = [file for file in files if file.path == finding.path]
    renamed = [file for file in files if finding.side == "LEFT" and finding.path and file.old_path == finding.path]
    return next(iter(named + renamed), None)
