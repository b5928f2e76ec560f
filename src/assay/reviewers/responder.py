"""The responder: one short answer to a question about a change, or to a reply in a finding's thread."""

import re
from collections.abc import Callable, Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from assay.change.model import Change, FileChange
from assay.context.render import render_diff
from assay.context.split_file import PieceSize, cut_file
from assay.errors import AssayError
from assay.findings.earlier import EarlierFinding, Post
from assay.findings.language import Language
from assay.models.task import Answer, Task, TaskRunner
from assay.reviewers.answers import Salvaged
from assay.reviewers.budget import MIN_ROOM, ask_in_batches, fit_prompt
from assay.reviewers.prompt_context import PromptContext, diff_room
from assay.reviewers.prompts import render_prompt
from assay.reviewers.rulings import AsWord
from assay.reviewers.threads import render_posts
from assay.reviewers.verifier import code_around

MAX_COMMENT = 6_000
_MAX_DIFF = 100_000
_MAX_CONTEXT = 14_000
_PIECES_IN_PROMPT = 4


class Response(BaseModel):
    kind: Annotated[Annotated[Literal["question", "objection", "agreement"], AsWord] | None, Salvaged] = None
    reply: str = Field(description="empty only for `agreement`")


def respond(
    posts: Sequence[Post], finding: EarlierFinding | None, model: TaskRunner, context: PromptContext, language: Language
) -> Response:
    """Answer the last of the posts. Without a finding, they are about the change as a whole."""

    def question_material(room: int) -> str:
        files = _files_for(posts[-1].text, context.change, min(diff_room(room), _MAX_DIFF))
        return context.render(files, room, _MAX_CONTEXT)

    def task(budget: int) -> Task[Response]:
        material = context.around([finding], _MAX_CONTEXT) if finding else question_material
        values = discussion(posts, finding, context.change, budget)
        prompt = fit_prompt("responder", budget, material, language=language, **values)
        return Task("responder", "responder", prompt, Response)

    return ask_one(model, task)


def discussion(posts: Sequence[Post], finding: EarlierFinding | None, change: Change, budget: int) -> dict[str, object]:
    """The values of a template that shows a finding, its code and what was said about it."""
    room = min(2 * MAX_COMMENT, budget // 4)
    about = finding and render_prompt(
        "discussed", finding=finding, code=code_around([finding], change), limit=room // 3
    )
    return {"finding": finding, "about": about, "posts": render_posts(posts, room)}


def ask_one(model: TaskRunner, task: Callable[[int], Task[Answer]]) -> Answer:
    """`task` is told its budget, which is halved while the model finds the prompt too long."""

    def smaller(budget: int) -> list[int]:
        half = min(budget, len(task(budget).prompt)) // 2
        return [half] if half >= 4 * MIN_ROOM else []

    [(_, outcome)] = ask_in_batches(model, [model.prompt_budget], task, smaller)
    if outcome.answer is None or outcome.error:
        raise AssayError(f"The {outcome.task.role} gave no answer: {outcome.error}")
    return outcome.answer


def _files_for(question: str, change: Change, room: int) -> Sequence[FileChange]:
    """The whole diff or, if that does not fit, the pieces that share the rarest words with the question."""
    if len(render_diff(change.as_read)) <= room:
        return change.as_read
    limit = PieceSize(room, room // _PIECES_IN_PROMPT)
    pieces = [piece for file in change.as_read for piece in cut_file(file, limit)]
    texts = [render_diff([piece]).lower() for piece in pieces]
    scores = [0.0] * len(pieces)
    for word in sorted(set(re.findall(r"\w{3,}", question[:MAX_COMMENT].lower(), re.ASCII))):
        holders = [index for index, text in enumerate(texts) if word in text]
        for index in holders:
            scores[index] += 1 / len(holders)
    chosen = []
    for index in sorted(range(len(pieces)), key=lambda index: -scores[index]):
        if (size := len(texts[index]) + len("\n\n")) <= room:
            chosen.append(index)
            room -= size
    return [pieces[index] for index in sorted(chosen)]
