"""Asking for an overview of a whole change."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import BaseModel
from pydantic.json_schema import SkipJsonSchema

from assay.change.model import Change, FileChange
from assay.context.languages import is_test, language_of
from assay.context.outline import outline
from assay.context.render import render_diff
from assay.context.split_file import PieceSize, cut_file
from assay.findings.language import Language
from assay.findings.overview import Overview, Passage
from assay.models.task import Task
from assay.reviewers.answers import Salvaged
from assay.reviewers.budget import fit_prompt
from assay.reviewers.prompt_context import PromptContext, diff_room
from assay.reviewers.prompts import render_prompt

MAX_STEPS, MAX_PLACES = 8, 3
_MAX_DIFF = 80_000
_MAX_ASIDE = 6_000
_PIECE_LINES = 120
_HEAD_START = 2


class NamedFiles(BaseModel):
    paths: list[str]
    text: str


class OverviewAnswer(BaseModel):
    purpose: str = ""
    walkthrough: list[Annotated[NamedFiles | None, Salvaged]] = []
    look_at: list[Annotated[NamedFiles | None, Salvaged]] = []
    findings: SkipJsonSchema[list[object]] = []
    """Not asked for. An agent that answers as a reviewer would gives an empty overview."""

    def as_overview(self, change: Change) -> Overview:
        return Overview(
            purpose=self.purpose.strip(),
            walkthrough=tuple(_grounded(self.walkthrough, change))[:MAX_STEPS],
            look_at=tuple(_grounded(self.look_at, change))[:MAX_PLACES],
        )


def overview_task(context: PromptContext, budget: int, language: Language) -> Task[OverviewAnswer]:
    values = {"language": language, "max_steps": MAX_STEPS, "max_places": MAX_PLACES}
    prompt = fit_prompt("overview", budget, lambda room: whole_change(context, room), **values)
    return Task("summarizer", "summary", prompt, OverviewAnswer, minor=True, optional=True)


def whole_change(context: PromptContext, room: int) -> str:
    """The material for a task that tells of a change and does not judge it, so without rules or related code."""
    change, aside = context.change, min(_MAX_ASIDE, room // 6)
    files = _sample(change, min(diff_room(room), _MAX_DIFF))
    return render_prompt(
        "material",
        intent=context.intent(aside),
        diff=render_diff(files),
        others=outline(change, files, aside),
        source_read=change.source_read,
        conventions="",
        references=(),
        threads=(),
        context="",
    )


def _sample(change: Change, room: int) -> list[FileChange]:
    """The whole diff if it fits, or else the files take turns to give a piece, and source code has a head start."""
    if len(render_diff(change.as_read)) <= room:
        return list(change.as_read)
    limit = PieceSize(_PIECE_LINES, room // 8)
    pieces = [
        (turn, piece)
        for file in change.as_read
        for turn, piece in enumerate(cut_file(file, limit), -_HEAD_START * _is_source(file.path))
    ]
    chosen = set()
    for _, piece in sorted(pieces, key=lambda pair: pair[0]):
        if (size := len(render_diff([piece])) + 2) <= room:
            chosen.add(id(piece))
            room -= size
    return [piece for _, piece in pieces if id(piece) in chosen]


def _is_source(path: str) -> bool:
    return bool(language_of(path)) and not is_test(path)


def _grounded(entries: Sequence[NamedFiles | None], change: Change) -> Iterator[Passage]:
    """A path that is no changed file is left out, and so is an entry that has no other."""
    known = {file.old_path: file.path for file in change.files} | {path: path for path in change.by_path}
    for entry in filter(None, entries):
        named = (known.get(path) or known.get(path.strip("` ").removeprefix("./")) for path in entry.paths)
        if (paths := tuple(dict.fromkeys(filter(None, named)))) and entry.text.strip():
            yield Passage(paths=paths, text=entry.text.strip())
