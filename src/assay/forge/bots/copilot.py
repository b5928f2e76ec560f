"""Copilot: comments in which it has little confidence appear only in its review's body."""

import re
from collections.abc import Iterator

from assay.forge.bots.sections import Point, Section, parse_sections

_SUPPRESSED = re.compile(r"comments suppressed|suppressed comments", re.IGNORECASE)
_PLACE = re.compile(r"\*\*([^*]+):(\d{1,9})(?:-(\d{1,9}))?\*\*")


def body_points(body: str) -> list[Point]:
    return [point for section in parse_sections(body).find(_SUPPRESSED) for point in section.points(_by_place)]


def _by_place(section: Section) -> Iterator[Point]:
    for place, text in section.split(_PLACE):
        yield Point(re.sub(r"^[*-] ", "", text), place[1], int(place[2]), int(place[3] or place[2]))
