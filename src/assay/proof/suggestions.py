"""Applying a suggestion, and repairing the slips that models make in one."""

import codecs
import re
from collections.abc import Iterator, Sequence

from assay.change.diff import split_lines
from assay.change.secrets import MASK, mask
from assay.change.tree import Tree
from assay.errors import UsageError
from assay.findings.finding import Finding
from assay.proof.syntax import breaks_syntax

_FENCED = re.compile(r"\s*(`{3,})[\w+-]*\r?\n(.*?)\s*\1\s*", re.DOTALL)


def apply_suggestion(content: bytes, finding: Finding) -> bytes:
    """`content` with the finding's lines replaced. Line endings, a BOM and a missing final newline are kept."""
    bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    rows: list[bytes] = re.findall(rb"[^\n]*\n|[^\n]+", content.removeprefix(bom))
    start, end = _range(finding)
    if finding.suggestion is None or not 0 <= start < end <= len(rows):
        raise UsageError(f"The suggestion for {finding.location} does not fit that file. Review the change again.")
    nearest = next((row for row in reversed(rows[: start + 1]) if row.endswith(b"\n")), b"\n")
    ending = b"\r\n" if nearest.endswith(b"\r\n") else b"\n"
    new = [line.encode(errors="replace") + ending for line in split_lines(finding.suggestion)]
    result = b"".join([*rows[:start], *new, *rows[end:]])
    if not rows[end - 1].endswith(b"\n"):
        result = result.removesuffix(ending)
    return bom + result


def suggested_file(head: Tree, finding: Finding) -> dict[str, bytes]:
    """The finding's file with its suggestion applied, by path."""
    path = finding.path or ""
    return {path: apply_suggestion(head.read(path) or b"", finding)}


def rejected(finding: Finding, problem: str) -> Finding:
    return finding.but(suggestion_status="rejected", suggestion_problem=problem)


def repaired(head: Tree, finding: Finding) -> Finding:
    """The finding with a suggestion that applies, changes something and parses, or with the reason why not."""
    if problem := _misfit(head, finding):
        return rejected(finding, problem)
    path = finding.path or ""
    lines, content = head.lines(path), head.read(path) or b""
    start, end = _range(finding)
    for reading in _readings(_written_lines(finding), lines[:start], lines[start:end], lines[end:]):
        if [line.rstrip("\r") for line in reading] == lines[start:end]:
            return rejected(finding, "It changes nothing.")
        candidate = finding.but(suggestion="\n".join(reading), suggestion_status="applies", suggestion_problem=None)
        if not breaks_syntax(path, content, apply_suggestion(content, candidate)):
            return candidate
    return rejected(finding, "The file would no longer parse.")


def _range(finding: Finding) -> tuple[int, int]:
    """As the bounds of a slice."""
    return (finding.start_line or 0) - 1, finding.end_line or finding.start_line or 0


def _misfit(head: Tree, finding: Finding) -> str | None:
    if MASK in mask(finding.suggestion or ""):
        return "It holds a secret, or the mask that stands for one."
    if finding.side == "LEFT":
        return "It is about lines that the change removed."
    lines = head.lines(finding.path or "")
    start, end = _range(finding)
    if not 0 <= start < end <= len(lines):
        return "It has no lines to replace in the reviewed file."
    if "".join(finding.quote.split()) not in "".join("".join(lines[start:end]).split()):
        return "It was written for other lines."
    return None


def _written_lines(finding: Finding) -> list[str]:
    text = finding.suggestion or ""
    if (fenced := _FENCED.fullmatch(text)) and "```" not in finding.quote:
        text = fenced[2]
    return split_lines(text.rstrip("\r\n"))


def _readings(new: list[str], above: list[str], old: list[str], below: list[str]) -> Iterator[list[str]]:
    """What the writer may have meant, the likeliest first."""
    repeated = _repeated_above(new, above, old)
    for indented in _indentations(new, above[len(above) - repeated :] + old):
        body = indented[repeated:]
        kept = len(body) - _repeated_below(body, old, below)
        yield body[:kept]
        if kept < len(body) and not _has_words(body[kept:]):  # A closing bracket may be the suggestion's own.
            yield body


def _repeated_above(new: list[str], above: list[str], old: list[str]) -> int:
    new, above, old = ([line.strip() for line in lines] for lines in (new, above[-len(new) :], old))
    counts = range(min(len(new), len(above)), 0, -1)
    return next((n for n in counts if new[:n] == above[-n:] != old[:n] and _has_words(new[:n])), 0)


def _repeated_below(new: list[str], old: list[str], below: list[str]) -> int:
    counts = range(min(len(new), len(below)), 0, -1)
    return next((n for n in counts if new[-n:] == below[:n] != old[-n:]), 0)


def _indentations(new: list[str], replaced: list[str]) -> Iterator[list[str]]:
    wanted, given = _first_indent(replaced), _first_indent(new)
    if given or not wanted:  # Moving code to another level can be the fix; moving it to the margin is a slip.
        yield new
    if given == wanted:
        return
    if len(new) > 1 and all(line.startswith(wanted) for line in new[1:] if line.strip()):
        yield [wanted + new[0].lstrip() if new[0].strip() else "", *new[1:]]
    shared = min((_indent(line) for line in new if line.strip()), key=len, default="")
    yield [wanted + line.removeprefix(shared) if line.strip() else "" for line in new]


def _first_indent(lines: Sequence[str]) -> str:
    return next((_indent(line) for line in lines if line.strip()), "")


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _has_words(lines: Sequence[str]) -> bool:
    return any(character.isalnum() for line in lines for character in line)
