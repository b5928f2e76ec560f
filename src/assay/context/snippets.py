"""Choosing among snippets of code, and writing them out within a budget."""

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from assay.change.model import FileChange
from assay.change.tree import Tree
from assay.context.render import GAP, MAX_EXCERPT_LINE, fenced, safe_name, source_row

HALF_SCORE_CHARS = 2_500
"""A snippet of this size ranks as if its score were halved."""
MIN_RANK = 0.2
"""Below this a snippet costs more attention than it is worth, even where the budget has room."""


class Snippet(NamedTuple):
    score: float
    """From 0 to 1: how likely it is to confirm or refute a suspicion."""
    path: str
    numbers: Sequence[int]
    relation: str
    """A verb phrase such as "defines", which `subject` completes."""
    subject: str = ""


def render_best(tree: Tree, files: Sequence[FileChange], snippets: Iterable[Snippet], budget: int) -> str:
    """The best snippets that fit, in one block for each file. No line appears twice or repeats the diff."""
    in_diff = {(file.path, line.new) for file in files for hunk in file.hunks for line in hunk.lines}
    sources: dict[str, list[str]] = {}
    ranked = []
    for snippet in snippets:
        path = snippet.path
        lines = sources[path] = sources.get(path) or tree.lines(path)
        new = [n for n in snippet.numbers if 0 < n <= len(lines) and lines[n - 1].strip() and (path, n) not in in_diff]
        size = sum(min(len(lines[n - 1]), MAX_EXCERPT_LINE) for n in new)
        rank = snippet.score / (1 + size / HALF_SCORE_CHARS)
        if new and rank >= MIN_RANK:
            ranked.append((-rank, snippet._replace(numbers=new)))

    chosen: dict[str, list[Snippet]] = {}
    blocks: dict[str, str] = {}
    room = budget
    for _, snippet in sorted(ranked):
        path = snippet.path
        together = [*chosen.get(path, ()), snippet]
        if set(snippet.numbers) <= {number for other in together[:-1] for number in other.numbers}:
            continue
        block = _render(path, sources[path], together, in_diff) + "\n\n"
        growth = len(block) - len(blocks.get(path, ""))
        if growth <= room:
            chosen[path], blocks[path], room = together, block, room - growth
    return "".join(blocks.values()).removesuffix("\n\n")


def _render(path: str, lines: Sequence[str], snippets: Sequence[Snippet], in_diff: Set[tuple[str, int | None]]) -> str:
    subjects: dict[str, set[str]] = {}
    for snippet in snippets:
        subjects.setdefault(snippet.relation, set()).add(safe_name(snippet.subject))
    reasons = (f"{relation} {', '.join(sorted(filter(None, names)))}".strip() for relation, names in subjects.items())
    rows, previous = [], 0
    for number in sorted({number for snippet in snippets for number in snippet.numbers}):
        if first := next((n for n in range((previous or number) + 1, number) if lines[n - 1].strip()), 0):
            rows.append(f"{GAP} see the diff" if (path, first) in in_diff else GAP)
        rows.append(source_row(number, lines[number - 1]))
        previous = number
    return f"File: {safe_name(path)} ({'; '.join(reasons)})\n" + fenced("\n".join(rows))
