"""The verifier: a fresh reader who checks comments against the code. The judge and the auditor both ask it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Literal

from assay.change.model import Change
from assay.context.render import GAP, source_row
from assay.findings.finding import Finding
from assay.findings.language import Language
from assay.models.task import Answer, Outcome, Task, TaskRunner
from assay.reviewers.budget import ask_in_batches, halves, room_in
from assay.reviewers.prompt_context import PromptContext
from assay.reviewers.prompts import render_prompt

MAX_BATCH = 20
_MAX_COMMENT = 4_000
_MAX_CONTEXT = 7_000
_MAX_LINES = 80
_LINES_AROUND = 15
_COMMENTS_SHARE = 0.55
"""Of a prompt, for the instructions, the comments and the code around them."""
_OTHERS_SHARE = 0.1
_MAX_OTHER = 240

Batch = Sequence[str]
"""The handles of comments that one task decides."""


class Verifier:
    """Each batch is told of all the other comments in a line each, so that duplicates meet without a further call."""

    def __init__(
        self,
        role: Literal["judge", "auditor"],
        comments: Sequence[Finding],
        model: TaskRunner,
        context: PromptContext,
        language: Language,
    ) -> None:
        self._role, self._model, self._context, self._language = role, model, context, language
        ordered = sorted(comments, key=lambda comment: (comment.path or "", comment.start_line or 0))
        prefix = "f" if role == "judge" else "c"
        self.comments = {comment.handle or f"{prefix}{number}": comment for number, comment in enumerate(ordered, 1)}
        """By the handle that the model knows each by."""
        self._source_counts = _source_counts(ordered)

    def ask(self, *groups: tuple[Batch, type[Answer]]) -> list[tuple[Batch, Outcome[Answer]]]:
        """Each group of handles has batches of its own, and the shape of their answers. All are asked at once."""
        schemas = {handle: schema for handles, schema in groups for handle in handles}
        batches = [batch for handles, _ in groups for even in _even_batches(handles) for batch in self._fitted(even)]
        return ask_in_batches(self._model, batches, lambda batch: self._task(batch, schemas[batch[0]]), halves)

    def _fitted(self, batch: Batch) -> Iterator[Batch]:
        size = len(render_prompt("verify", material="", others="", **self._values(batch)))
        if size <= self._model.prompt_budget * _COMMENTS_SHARE or len(batch) == 1:
            yield batch
        else:
            yield from (part for half in halves(batch) for part in self._fitted(half))

    def _task(self, batch: Batch, schema: type[Answer]) -> Task[Answer]:
        around = self._context.around([self.comments[handle] for handle in batch], _MAX_CONTEXT)
        values = {"others": self._others(batch), **self._values(batch)}
        material = around(room_in("verify", self._model.prompt_budget, **values))
        prompt = render_prompt("verify", material=material, **values)
        return Task(self._role, self._role, prompt, schema, shared_prefix=prompt.index(material) + len(material))

    def _values(self, batch: Batch) -> dict[str, object]:
        comments = {handle: self.comments[handle] for handle in batch}
        return {
            "auditing": self._role == "auditor",
            "comments": comments,
            "unplaced": not any(comment.is_live for comment in comments.values()),
            "source_counts": self._source_counts,
            "code": code_around([each for each in comments.values() if not each.in_diff], self._context.change),
            "limit": min(_MAX_COMMENT, self._model.prompt_budget // 10),
            "language": self._language,
        }

    def _others(self, batch: Batch) -> str:
        """As many as fit, those on the batch's own files first."""
        paths = {self.comments[handle].path for handle in batch}
        others = [(handle, each) for handle, each in self.comments.items() if handle not in batch and each.is_live]
        rows, room = [], self._model.prompt_budget * _OTHERS_SHARE
        for handle, other in sorted(others, key=lambda pair: pair[1].path not in paths):
            gist = other.body if other.audit else f"{other.title}. {other.body}"
            row = f"[{handle}] {other.location}: {' '.join(gist.split())[:_MAX_OTHER]}"
            if (room := room - len(row) - 1) < 0:
                break
            rows.append(row)
        return "\n".join(rows)


def _even_batches(handles: Batch) -> list[Batch]:
    count = math.ceil(len(handles) / MAX_BATCH)
    edges = [len(handles) * number // max(count, 1) for number in range(count + 1)]
    return [handles[start:end] for start, end in pairwise(edges)]


def _source_counts(comments: Sequence[Finding]) -> Mapping[str, int]:
    """By id, how many different sources spoke about each comment's line."""
    at_line: dict[object, set[str]] = defaultdict(set)
    for comment in comments:
        at_line[comment.path, comment.start_line or comment.id].update(comment.sources)
    return {comment.id: len(at_line[comment.path, comment.start_line or comment.id]) for comment in comments}


def code_around(comments: Sequence[Finding], change: Change) -> dict[str, str]:
    """The lines near the comments, by file."""
    wanted: dict[tuple[str, bool], set[int]] = {}
    for comment in comments:
        if comment.path and (start := comment.start_line):
            end = min(comment.end_line or start, start + _MAX_LINES)
            near = range(start - _LINES_AROUND, end + _LINES_AROUND + 1)
            wanted.setdefault((comment.path, comment.side == "LEFT"), set()).update(near)
    code = {}
    for (path, is_old), numbers in wanted.items():
        lines = change.lines(path, "LEFT" if is_old else "RIGHT")
        known = sorted(numbers & lines.keys())
        rows = (
            (f"{GAP}\n" if number != known[0] and number - 1 not in numbers else "") + source_row(number, lines[number])
            for number in known
        )
        code[f"{path}, {'before' if is_old else 'after'} the change"] = "\n".join(rows) or "There are no such lines."
    return code
