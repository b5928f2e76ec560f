"""CodeRabbit: nitpicks and findings outside the diff sit in a review's body, in a section for each file."""

import re
from collections.abc import Iterator

from assay.forge.bots.sections import QUOTED_PLACE, Point, Section, parse_sections

_FINDINGS = re.compile(r"\bcomments?\b(?![\w./-])", re.IGNORECASE)
_HEADED = re.compile(r"\bcomments?$", re.IGNORECASE)  # Not "Actionable comments posted", which counts threads.
_ASIDES = re.compile(r"^\W*(?:prompt (?:for|to) |analysis chain$|tools$|committable suggestion$)", re.IGNORECASE)
# Under "Comments failed to post", a range has no back-ticks.
_LINES = re.compile(r"(?:Line range hint )?(?:`|(?=\d+-\d+:))L?(\d{1,9})(?:-L?(\d{1,9}))?`?:\s*")
_ENDS_IN_PLACE = re.compile(r":\d+(?:-\d+)?$")
_WALKTHROUGH = re.compile(r"(?:# |<summary>(?:<strong>)?\W{0,4})walkthrough", re.IGNORECASE)
_CONTINUED = re.compile(r"^\W*review continued from previous batch", re.IGNORECASE | re.MULTILINE)
_RANGE_SUFFIX = re.compile(r"-\d+-\d+$")
_TITLE = re.compile(r"^\*\*((?:(?!\*\*).)+)\*\*\s*$", re.MULTILINE)


def body_points(body: str) -> list[Point]:
    sections = parse_sections(body).without(_ASIDES).nest_headings(_HEADED, _is_list_entry).find(_FINDINGS)
    return [point for section in sections for point in section.points(_by_file)]


def is_walkthrough(body: str) -> bool:
    return bool(_WALKTHROUGH.search(body))


def continues_previous_review(body: str) -> bool:
    """CodeRabbit posts a review with many comments in several parts."""
    return bool(_CONTINUED.search(body))


def comment_text(body: str) -> str:
    """The comment without its tool logs and the prompt that it addresses to coding agents."""
    return parse_sections(body).without(_ASIDES).text()


def title(text: str) -> str | None:
    """The first line that is bold throughout. A line of badges may come before it."""
    return found[1] if (found := _TITLE.search(text)) else None


def _is_list_entry(part: str | Section) -> bool:
    return not part.strip() if isinstance(part, str) else bool(_ENDS_IN_PLACE.search(part.summary))


def _by_file(section: Section) -> Iterator[Point]:
    """Findings outside the diff name their own place, and may have a section each instead of one for each file."""
    yield from _by_place(section)
    for file in section.parts:
        if isinstance(file, Section) and _is_list_entry(file):
            yield from _by_place(file)
        elif isinstance(file, Section):
            for lines, text in file.split(_LINES):
                yield Point(text, _RANGE_SUFFIX.sub("", file.label), int(lines[1]), int(lines[2] or lines[1]))


def _by_place(section: Section) -> Iterator[Point]:
    for place, text in section.split(QUOTED_PLACE):
        yield Point.at(place, text)
