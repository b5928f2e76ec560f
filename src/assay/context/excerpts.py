"""Choosing among excerpts of code, and writing them out within a budget."""

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from assay.change.model import FileChange
from assay.change.tree import Tree
from assay.context.render import GAP, MAX_EXCERPT_LINE, fenced, safe_name, source_row

HALF_WORTH_CHARS = 2_500
"""An excerpt of this size ranks as if it were worth half as much."""
MIN_RANK = 0.2
"""Below this an excerpt costs more attention than it is worth, even where the budget has room."""


class Excerpt(NamedTuple):
    worth: float
    """From 0 to 1: how likely it is to confirm or refute a suspicion."""
    path: str
    numbers: Sequence[int]
    relation: str
    """A verb phrase such as "defines", which `subject` completes."""
    subject: str = ""


def pack(tree: Tree, files: Sequence[FileChange], excerpts: Iterable[Excerpt], budget: int) -> str:
    """The best excerpts that fit, one block a file. No line appears twice, nor one that the diff shows."""
    in_diff = {(file.path, line.new) for file in files for hunk in file.hunks for line in hunk.lines}
    sources: dict[str, list[str]] = {}
    ranked = []
    for excerpt in excerpts:
        path = excerpt.path
        lines = sources[path] = sources.get(path) or tree.lines(path)
        new = [n for n in excerpt.numbers if 0 < n <= len(lines) and lines[n - 1].strip() and (path, n) not in in_diff]
        size = sum(min(len(lines[n - 1]), MAX_EXCERPT_LINE) for n in new)
        rank = excerpt.worth / (1 + size / HALF_WORTH_CHARS)
        if new and rank >= MIN_RANK:
            ranked.append((-rank, excerpt._replace(numbers=new)))

    chosen: dict[str, list[Excerpt]] = {}
    blocks: dict[str, str] = {}
    room = budget
    for _, excerpt in sorted(ranked):
        path = excerpt.path
        together = [*chosen.get(path, ()), excerpt]
        if set(excerpt.numbers) <= {number for other in together[:-1] for number in other.numbers}:
            continue
        block = _render(path, sources[path], together, in_diff) + "\n\n"
        growth = len(block) - len(blocks.get(path, ""))
        if growth <= room:
            chosen[path], blocks[path], room = together, block, room - growth
    return "".join(blocks.values()).removesuffix("\n\n")


def _render(path: str, lines: Sequence[str], excerpts: Sequence[Excerpt], in_diff: Set[tuple[str, int | None]]) -> str:
    subjects: dict[str, set[str]] = {}
    for excerpt in excerpts:
        subjects.setdefault(excerpt.relation, set()).add(safe_name(excerpt.subject))
    reasons = (f"{relation} {', '.join(sorted(filter(None, names)))}".strip() for relation, names in subjects.items())
    rows, previous = [], 0
    for number in sorted({number for excerpt in excerpts for number in excerpt.numbers}):
        if first := next((n for n in range((previous or number) + 1, number) if lines[n - 1].strip()), 0):
            rows.append(f"{GAP} see the diff" if (path, first) in in_diff else GAP)
        rows.append(source_row(number, lines[number - 1]))
        previous = number
    return f"File: {safe_name(path)} ({'; '.join(reasons)})\n" + fenced("\n".join(rows))
