"""Code as a model reads it: numbered, and fenced so that it stays data."""

import json
import re
from collections.abc import Iterable, Sequence

from assay.change.diff import Line
from assay.change.model import FileChange

GAP = "..."
MAX_EXCERPT_LINE = 240


def fenced(text: str) -> str:
    """A Markdown code block that nothing in `text` can close."""
    fence = "`" * fence_length(text)
    return f"{fence}\n{text}\n{fence}"


def fence_length(text: str) -> int:
    return max(map(len, re.findall(r"`{3,}", text)), default=2) + 1


def safe_name(name: str) -> str:
    """A path can hold line breaks, and so pose as the prompt's own text."""
    return name if name.isprintable() else json.dumps(name)


def render_diff(files: Iterable[FileChange]) -> str:
    """Each file's heading and fenced hunks. A removed line has its old number, any other its new one."""
    return "\n\n".join(map(_render_file, files))


def _render_file(file: FileChange) -> str:
    if not file.hunks:
        return diff_heading(file)
    hunks = ("\n".join(map(diff_row, hunk.lines)) for hunk in file.hunks)
    return diff_heading(file) + "\n" + fenced(f"\n{GAP}\n".join(hunks))


def diff_heading(file: FileChange) -> str:
    status = f"renamed from {safe_name(file.old_path)}" if file.status == "renamed" else file.status
    return f"File: {safe_name(file.path)} ({status})"


def diff_row(line: Line) -> str:
    prefix = f"{line.new or line.old} {line.mark} "
    return prefix + line.text if line.text else prefix.rstrip()


def source_row(number: int, text: str, width: int = MAX_EXCERPT_LINE) -> str:
    return f"{number}   {clip_line(text, width)}".rstrip()


def clip_line(text: str, width: int = MAX_EXCERPT_LINE) -> str:
    return text if len(text) <= width else f"{text[:width]} [line cut]"


def numbered_lines(lines: Sequence[str], numbers: Iterable[int]) -> str:
    """The lines of a file that have these numbers."""
    return "\n".join(source_row(number, lines[number - 1]) for number in numbers if 1 <= number <= len(lines))
