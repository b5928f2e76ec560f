"""The collapsed `<details>` sections of a comment, as a tree."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

QUOTED_PLACE = re.compile(r"`([^`]+):(\d{1,9})(?:-(\d{1,9}))?`$")
_MAX_DEPTH = 12
_QUOTE = re.compile(r"(?: {0,3}> ?)*")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_TAG = re.compile(r"`[^`]*`|(<details\b[^<>]*>|</details>|<summary>.{0,1000}?</summary>)", re.IGNORECASE)
_LAYOUT = re.compile(
    r"(`[^`]*`)|</?(?:blockquote|dl|dd|strong|b|em|code)>|^<br>$|<!--.{0,500}?-->|<picture>.{0,900}?</picture> ?",
    re.IGNORECASE,
)
_HEADING = re.compile(r"#{2,4} (.+)|\*\*([^*]+)\*\*")
_LEADING_COUNT = re.compile(r"^\W*(\d{1,5}) ")
_COUNT = re.compile(r"(?:\((\d{1,5})\)|: (\d{1,5}))$")


class Point(NamedTuple):
    """One finding in a review's body."""

    text: str
    path: str | None = None
    start_line: int | None = None
    end_line: int | None = None

    @classmethod
    def at(cls, place: re.Match[str], text: str) -> "Point":
        """`place` has a path, a line and perhaps a last line. Copilot puts zero-width spaces in a path."""
        return cls(text, place[1].replace("\u200b", ""), int(place[2]), int(place[3] or place[2]))


class Code(str):
    """A line of a fenced block. It never opens a section or starts a point."""

    __slots__ = ()


@dataclass
class Section:
    summary: str = ""
    parts: list["str | Section"] = field(default_factory=list)

    @property
    def label(self) -> str:
        return _COUNT.sub("", self.summary).strip()

    @property
    def count(self) -> int:
        """How many points its summary announces."""
        found = _COUNT.search(self.summary) or _LEADING_COUNT.search(self.summary)
        return int(found[1] or found[2]) if found else 0

    def find(self, label: re.Pattern[str]) -> Iterator["Section"]:
        """The outermost sections that announce points under such a label."""
        for part in self.parts:
            if isinstance(part, Section):
                yield from [part] if part.count and label.search(part.label) else part.find(label)

    def nest_headings(self, label: re.Pattern[str], belongs: Callable[["str | Section"], bool]) -> "Section":
        """A heading that announces points under such a label becomes a section of what follows and belongs to it."""
        whole = current = Section(self.summary)
        for part in self.parts:
            found = isinstance(part, str) and not isinstance(part, Code) and _HEADING.fullmatch(part.strip())
            if found and (headed := Section(found[1] or found[2])).count and label.search(headed.label):
                whole.parts.append(current := headed)
                continue
            current = current if belongs(part) else whole
            current.parts.append(part if isinstance(part, str) else part.nest_headings(label, belongs))
        return whole

    def without(self, unwanted: re.Pattern[str]) -> "Section":
        kept = (part for part in self.parts if isinstance(part, str) or not unwanted.search(part.summary))
        return Section(self.summary, [part if isinstance(part, str) else part.without(unwanted) for part in kept])

    def text(self) -> str:
        lines = (part if isinstance(part, str) else f"{part.summary}\n{part.text()}" for part in self.parts)
        return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip().removesuffix("\n---").strip()

    def split(self, heading: re.Pattern[str]) -> Iterator[tuple[re.Match[str], str]]:
        """Each line that starts with such a heading, and the text from there to the next."""
        pieces: list[tuple[re.Match[str], Section]] = []
        for part in self.parts:
            if isinstance(part, str) and not isinstance(part, Code) and (found := heading.match(part.strip())):
                pieces.append((found, Section(parts=[found.string[found.end() :]])))
            elif pieces:
                pieces[-1][1].parts.append(part)
        return ((found, piece.text()) for found, piece in pieces)

    def points(self, parse: Callable[["Section"], Iterator[Point]]) -> list[Point]:
        """If fewer points parse than were announced, the format has changed, so the whole section is added as one."""
        points = list(parse(self))
        return points if len(points) >= self.count else [*points, Point(f"{self.summary}\n\n{self.text()}".strip())]


def parse_sections(body: str) -> Section:
    stack = [Section()]
    for line in _lines(body):
        if isinstance(line, Code):
            stack[-1].parts.append(line)
            continue
        position = 0
        for tag in (found for found in _TAG.finditer(line) if found[1]):
            if before := _plain(line[position : tag.start()]):
                stack[-1].parts.append(before)
            _take_tag(tag[1], stack)
            position = tag.end()
        stack[-1].parts.append(_plain(line[position:]))
    return stack[0]


def _take_tag(tag: str, stack: list[Section]) -> None:
    if tag.lower().startswith("<summary>"):
        stack[-1].summary = _plain(tag[len("<summary>") : -len("</summary>")]).strip()
    elif tag.startswith("</"):
        del stack[max(len(stack) - 1, 1) :]
    elif len(stack) < _MAX_DEPTH:
        stack[-1].parts.append(section := Section())
        stack.append(section)


def _plain(text: str) -> str:
    return _LAYOUT.sub(lambda found: found[1] or "", text).rstrip()


def _lines(body: str) -> Iterator[str]:
    """The lines, without the quote marks that a callout puts before each."""
    fence = quote = ""
    for line in body.replace("\r\n", "\n").split("\n"):
        if fence:
            line = line.removeprefix(quote) if line.startswith(quote) else line.removeprefix(quote.rstrip())
            fence = "" if line.strip().startswith(fence) and not line.strip().strip(fence[0]) else fence
            yield Code(line)
            continue
        quote = marks[0] if (marks := _QUOTE.match(line)) else ""
        line = line.removeprefix(quote)
        fence = opening[1] if (opening := _FENCE.match(line)) else ""
        yield Code(line) if fence else line
