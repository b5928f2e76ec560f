"""An author's profile: a Markdown file that Assay and a person both write in.

It is edited line by line. A comment at its end holds a digest of each line that Assay wrote, and only those lines are
ever replaced.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from assay.findings.finding import Finding
from assay.findings.record import digest
from assay.mentor.files import PROFILES_FOLDER, plain_file
from assay.resources import read_toml

_TEMPLATE = Path(__file__).with_name("data") / "profile.md"
_STATISTICS = "통계 (Statistics)"
_HISTORY = "리뷰 이력 (Review History)"
_CATEGORIES = "카테고리별 이력 (History by Category)"
_COUNT, _LAST, _STRENGTHS, _WATCH = "총 리뷰 횟수", "마지막 리뷰", "주요 강점", "주의 영역"
_PRAISED = "**잘한 점**:"
_REACT, _OTHER = "React Patterns", "Other"
_TOPICS: dict[str, str] = read_toml("mentor/data/topics.toml")
_KNOWN_TOPICS = {topic.lower() for topic in (*_TOPICS.values(), _REACT, _OTHER, "-", "")}
_DATE = r"(\d{4}[/.-]\d\d[/.-]\d\d)"
_REVIEW = re.compile(rf"###\s+{_DATE}\s*[-–]\s*\[([^\]]+)\]\s*(.*)")
_ENTRY = re.compile(rf"\s*[-*+]\s+\[{_DATE}\]\s*\[([^\]]+)\]\s*(.*)")
_WRITTEN_MARKER = re.compile(r"<!-- assay:written ([\w ]*)-->", re.IGNORECASE)
_TOP = 3


class Entry(NamedTuple):
    date: str
    ticket: str
    text: str


class ReviewRecord(NamedTuple):
    """One review, as a profile records it. Every text is one line of safe Markdown."""

    date: str
    ticket: str
    title: str
    assessment: str
    counts: tuple[int, int, int]
    """The numbers of Fix-Self, Pass-to-Creator and dismissed findings."""
    praised: Sequence[str]
    entries: Sequence[tuple[str, str]]
    """Each entry is a topic and its text."""


def profile_path(checkout: Path, login: str) -> Path:
    """Logins are the same in any letter case."""
    folder = plain_file(checkout, PROFILES_FOLDER)
    name = next((path.name for path in sorted(folder.glob("*.md")) if path.stem.lower() == login.lower()), None)
    return plain_file(checkout, f"{PROFILES_FOLDER}/{name or f'{login}.md'}")


def topic_of(finding: Finding) -> str:
    if finding.category == "idioms" and re.search(r"\.[jt]sx$|(^|/)use[A-Z]\w*\.[jt]s$", finding.path or ""):
        return _REACT
    return _TOPICS.get(finding.category, _OTHER)


class Profile:
    def __init__(self, login: str, text: str = "") -> None:
        text = text if text.strip() else _TEMPLATE.read_text(encoding="utf-8").format(login=login)
        self._written = {mark.lower() for marks in _WRITTEN_MARKER.findall(text) for mark in marks.split()}
        self._lines = _WRITTEN_MARKER.sub("", text).strip().split("\n")

    @property
    def body(self) -> str:
        return "\n".join(self._lines).rstrip()

    @property
    def text(self) -> str:
        marks = " ".join(dict.fromkeys(mark for line in self._lines if (mark := _line_digest(line)) in self._written))
        return f"{self.body}\n\n<!-- assay:written {marks} -->\n"

    @property
    def reviews(self) -> list[Entry]:
        return [review for line in self._lines if (review := _parse_entry(_REVIEW, line))]

    @property
    def review_count(self) -> int:
        """A person may have pruned old entries, and kept the count."""
        stated = re.match(r"\d{1,9}", self._statistic(_COUNT))
        return max(len(self.reviews), int(stated[0]) if stated else 0)

    @property
    def strengths(self) -> list[str]:
        return _items(self._statistic(_STRENGTHS))

    @property
    def watch_areas(self) -> list[str]:
        return _items(self._statistic(_WATCH))

    @property
    def topics(self) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        known = {topic.lower(): topic for topic in (*_TOPICS.values(), _REACT)}
        topic = ""
        for line in self._lines:
            if line.startswith("#"):
                name = line.strip("# ")
                topic = known.get(name.lower(), name) if line.startswith("###") and not _REVIEW.match(line) else ""
            elif topic and (entry := _parse_entry(_ENTRY, line)):
                found.setdefault(topic, []).append(entry)
        return found

    def recurs(self, topic: str, ticket: str) -> bool:
        """Say whether the topic has come up for at least the third time. Reviews of this same ticket do not count."""
        earlier = [entry for entry in self.topics.get(topic, []) if entry.ticket.lower() != ticket.lower()]
        tickets = {entry.ticket.lower() for entry in earlier}
        return topic != _OTHER and (len(tickets) >= 2 or len({entry.text for entry in earlier}) >= _TOP)

    def praise_counts(self, except_ticket: str = "") -> Counter[str]:
        counts: Counter[str] = Counter()
        ticket = ""
        for line in self._lines:
            ticket = review.ticket if (review := _parse_entry(_REVIEW, line)) else ticket
            if line.startswith(_PRAISED) and ticket.lower() != except_ticket.lower():
                counts.update(_items(line.removeprefix(_PRAISED)))
        return counts

    def has(self, record: ReviewRecord) -> bool:
        return any(_is_about(record, _REVIEW, line) for line in self._lines)

    def add(self, record: ReviewRecord) -> None:
        """Add a review, replacing any of the same ticket on the same day."""
        count = self.review_count + (not self.has(record))
        self._add_to_history(record)
        self._lines = [line for line in self._lines if not (self._is_ours(line) and _is_about(record, _ENTRY, line))]
        for topic, text in record.entries:
            line = f"- [{record.date}] [{record.ticket}] {text}"
            if not any(_line_digest(known[: len(line)]) == _line_digest(line) for known in self._lines):
                self._append(self._section(topic, within=self._section(_CATEGORIES)), [line])
        watched = Counter({topic: len(entries) for topic, entries in self.topics.items() if topic != _OTHER})
        self._set_statistic(_COUNT, re.sub(r"^\d*", str(count), self._statistic(_COUNT), count=1))
        self._set_statistic(_LAST, re.sub(rf"^({_DATE})?", max(self.reviews).date, self._statistic(_LAST), count=1))
        self._set_statistic(_STRENGTHS, self._top_topics(self.praise_counts(), self.strengths))
        self._set_statistic(_WATCH, self._top_topics(watched, self.watch_areas))

    def _add_to_history(self, record: ReviewRecord) -> None:
        body = [
            f"**전체 평가**: {record.assessment}",
            "**발견 건수**: Fix-Self {}건, Pass-to-Creator {}건, Dismissed {}건".format(*record.counts),
            *([f"{_PRAISED} {', '.join(record.praised)}"] if record.praised else []),
        ]
        start = next((i for i, line in enumerate(self._lines) if _is_about(record, _REVIEW, line)), None)
        if start is None:
            self._append(self._section(_HISTORY), [f"### {record.date} - [{record.ticket}] {record.title}", "", *body])
            return
        end = self._section_end(start)
        kept = "\n".join(line for line in self._lines[start + 1 : end] if not self._is_ours(line)).strip("\n")
        self._lines[start + 1 : end] = ["", *body, "", *([*kept.split("\n"), ""] if kept else [])]
        self._written.update(map(_line_digest, body))

    def _top_topics(self, counts: Counter[str], stated: Iterable[str]) -> str:
        """List the commonest topics, and whatever a person added in their own words."""
        own_words = (item for item in stated if item.lower() not in _KNOWN_TOPICS)
        return ", ".join(dict.fromkeys([*(topic for topic, _ in counts.most_common(_TOP)), *own_words])) or "-"

    def _statistic(self, label: str) -> str:
        index = self._statistic_line(label)
        return "" if index is None else self._lines[index].partition(":")[2].strip("* ")

    def _statistic_line(self, label: str) -> int | None:
        return next((i for i, line in enumerate(self._lines) if re.match(rf"\s*[-*+][\s*]+{label}\W*:", line)), None)

    def _set_statistic(self, label: str, value: str) -> None:
        index, line = self._statistic_line(label), f"- {label}: {value}"
        if index is None:
            self._append(self._section(_STATISTICS), [line])
        else:
            self._lines[index] = line

    def _section(self, title: str, within: int | None = None) -> int:
        """Return the index of a section's heading, and add the heading if it is missing."""
        heading = f"{'##' if within is None else '###'} {title}"
        for index, line in enumerate(self._lines):
            if line.lower().split() == heading.lower().split():
                return index
        if within is not None:
            return self._append(within, [heading])
        self._lines += ["", heading]
        return len(self._lines) - 1

    def _section_end(self, start: int) -> int:
        level = len(self._lines[start]) - len(self._lines[start].lstrip("#"))
        later = range(start + 1, len(self._lines))
        return next((i for i in later if re.match(rf"#{{1,{level}}}\s", self._lines[i])), len(self._lines))

    def _append(self, section: int, lines: list[str]) -> int:
        """Add lines at the section's end, and return the index of the first."""
        end = self._section_end(section)
        last = max(index for index in range(section, end) if self._lines[index].strip())
        gap = [] if lines[0].startswith("- ") and self._lines[last].startswith("- ") else [""]
        self._lines[last + 1 : end] = [*gap, *lines, ""]
        self._written.update(_line_digest(line) for line in lines if line and not line.startswith("#"))
        return last + 1 + len(gap)

    def _is_ours(self, line: str) -> bool:
        return _line_digest(line) in self._written


def _line_digest(line: str) -> str:
    return digest(line.lower().split(), length=8)


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip(" -")]


def _parse_entry(pattern: re.Pattern[str], line: str) -> Entry | None:
    found = pattern.match(line)
    return Entry(re.sub(r"\D", "/", found[1]), found[2], found[3].strip()) if found else None


def _is_about(record: ReviewRecord, pattern: re.Pattern[str], line: str) -> bool:
    entry = _parse_entry(pattern, line)
    return entry is not None and (entry.date, entry.ticket.lower()) == (record.date, record.ticket.lower())
