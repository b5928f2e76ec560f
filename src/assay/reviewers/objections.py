"""The verifier's ruling on an objection. It withdraws a finding only on code that Assay can find."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field, StringConstraints

from assay.change.diff import Side
from assay.change.model import Change
from assay.findings.earlier import EarlierFinding, Post
from assay.findings.language import Language
from assay.findings.quotes import find_quote
from assay.models.task import Task, TaskRunner
from assay.reviewers.answers import Salvaged
from assay.reviewers.budget import fit_prompt
from assay.reviewers.prompt_context import PromptContext
from assay.reviewers.responder import ask_one, discussion
from assay.reviewers.rulings import AsWord

_MAX_CONTEXT = 14_000
_MIN_QUOTED_LETTERS = 6
"""A brace or a short word is in every file, and shows nothing."""


class ObjectionRuling(BaseModel):
    reason: str = Field("", description="your own working, which is not posted")
    ruling: Annotated[Literal["withdrawn", "stands", "fixed"], AsWord]
    path: Annotated[str | None, Salvaged] = Field(None, description="the file of the deciding code")
    quote: Annotated[str | None, Salvaged] = Field(None, description="its few whole lines, copied exactly")
    reply: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Evidence(NamedTuple):
    path: str
    line: int
    side: Side


def rule_on_objection(
    posts: Sequence[Post], finding: EarlierFinding, model: TaskRunner, context: PromptContext, language: Language
) -> tuple[ObjectionRuling, Evidence | None]:
    """The ruling, and where its quote stands. A withdrawal whose quote is nowhere gets one more try."""

    def task(misquoted: ObjectionRuling | None, budget: int) -> Task[ObjectionRuling]:
        values = discussion(posts, finding, context.change, budget) | {"misquoted": misquoted, "language": language}
        prompt = fit_prompt("objection", budget, context.around([finding], _MAX_CONTEXT), **values)
        return Task("judge", "objection", prompt, ObjectionRuling)

    ruling = ask_one(model, partial(task, None))
    if ruling.ruling == "withdrawn" and not _evidence(ruling, finding, context.change):
        ruling = ask_one(model, partial(task, ruling))
    return ruling, _evidence(ruling, finding, context.change)


def _evidence(ruling: ObjectionRuling, finding: EarlierFinding, change: Change) -> Evidence | None:
    """Unlike a finding's quote, this one is forgiven no slip: one word can be the whole guard."""
    path, quote = (ruling.path or finding.path or "").strip().removeprefix("./"), ruling.quote or ""
    sides: tuple[Side, ...] = ("RIGHT", "LEFT") if len(re.findall(r"[^\W\d]", quote)) >= _MIN_QUOTED_LETTERS else ()
    for side in sides:
        if starts := [found.start for found in find_quote(quote, change.lines(path, side))]:
            return Evidence(path, min(starts, key=lambda start: abs(start - (finding.start_line or 0))), side)
    return None
