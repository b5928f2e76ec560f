"""Copilot: comments in which it has little confidence, or that it missed before, appear only in its review's body."""

import re
from collections.abc import Iterator

from assay.forge.bots.sections import QUOTED_PLACE, Code, Point, Section, parse_sections

_SUPPRESSED = re.compile(r"comments suppressed|suppressed comments", re.IGNORECASE)
_UNTHREADED = re.compile(rf"{_SUPPRESSED.pattern}|previously missed", re.IGNORECASE)
_PLACE = re.compile(r"\*\*([^*]+):(\d{1,9})(?:-(\d{1,9}))?\*\*")


def body_points(body: str) -> list[Point]:
    sections = parse_sections(body).nest_headings(_SUPPRESSED, _is_list_entry).find(_UNTHREADED)
    return [point for section in sections for point in section.points(_by_place)]


def _is_list_entry(part: str | Section) -> bool:
    return isinstance(part, Code) or (isinstance(part, str) and not part.startswith(("- **Files reviewed", "### ")))


def _by_place(section: Section) -> Iterator[Point]:
    for place, text in section.split(_PLACE):
        yield Point.at(place, re.sub(r"^[*-] ", "", text))
    for titled in section.parts:
        if isinstance(titled, Section):
            for place, text in titled.split(QUOTED_PLACE):
                yield Point.at(place, f"{titled.summary}\n\n{text}")
