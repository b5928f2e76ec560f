"""The auditor: reads the code to decide what other reviewers' comments are worth."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from assay.change.model import Change
from assay.context.render import GAP, source_row
from assay.findings.audit import Outcome
from assay.findings.finding import Finding, Owner
from assay.findings.review import Language
from assay.findings.rules import AnySeverity
from assay.findings.severity import tier
from assay.models.task import Task, TaskRunner
from assay.reviewers.answers import Chance
from assay.reviewers.budget import ask_in_batches, fit_prompt, halves
from assay.reviewers.prompt_context import PromptContext
from assay.reviewers.prompts import render_prompt
from assay.reviewers.rulings import Salvaged
from assay.reviewers.same_point import merge_alike

_MAX_BATCH = 20
_MAX_COMMENT = 4_000
_MAX_CONTEXT = 12_000
_MAX_LINES = 80
_LINES_AROUND = 15
_COMMENTS_SHARE = 0.55
"""Of a prompt, for the instructions, the comments and the code around them."""


class Assessment(BaseModel):
    id: str
    why: str
    valid: bool
    addressed: bool = False
    dismissal: Literal["out_of_scope", "convention", "no_request"] | None = None
    owner: Owner | None = None
    severity: AnySeverity | None = None
    confidence: Chance | None = None
    same_as: str | None = Field(None, description="the id of another comment that makes the same point")


class AuditAnswer(BaseModel):
    comments: list[Annotated[Assessment | None, Salvaged]]


@dataclass
class Audited:
    findings: list[Finding] = field(default_factory=list)
    """One for each comment. Those that got no assessment are still unread."""
    errors: list[str] = field(default_factory=list)
    batches: int = 0
    """Comments have been merged only within each."""


def assess(
    comments: Sequence[Finding], model: TaskRunner, context: PromptContext, language: Language, out_of_scope: set[str]
) -> Audited:
    """`out_of_scope` holds the paths that belong to another piece of work."""
    audited, budget = Audited(), model.prompt_budget
    batches: list[Sequence[Finding]] = list(_batches(comments, context.change, budget))
    for members, outcome in ask_in_batches(model, batches, partial(_task, context, budget, language), halves):
        batch = _with_handles(members)
        audited.batches += 1
        given = {each.id: each for each in outcome.answer.comments if each} if outcome.answer else {}
        audited.findings.extend(_apply_all(batch, given, out_of_scope))
        if batch.keys() - given.keys():
            audited.errors.append(outcome.error or "the auditor gave no usable answer")
    return audited


def _apply_all(batch: Mapping[str, Finding], given: Mapping[str, Assessment], out_of_scope: set[str]) -> list[Finding]:
    ruled = {
        handle: _apply(comment, given[handle], comment.path in out_of_scope) if handle in given else comment
        for handle, comment in batch.items()
    }
    return merge_alike(ruled, ((handle, assessment.same_as) for handle, assessment in given.items()))


def _apply(comment: Finding, assessment: Assessment, out_of_scope: bool) -> Finding:
    assert comment.audit
    outcome = _outcome(assessment, out_of_scope)
    asks = outcome != "no_request"
    audit = comment.audit.but(
        outcome=outcome,
        valid=assessment.valid and outcome != "convention" if asks else None,
        why=assessment.why,
        addressed=assessment.addressed if asks else None,
    )
    confidence = comment.confidence if assessment.confidence is None else assessment.confidence
    comment = comment.but(audit=audit, confidence=confidence)
    if outcome != "actionable":
        return comment.but(disposition="dropped", reason=assessment.why)
    severity, owner = assessment.severity or "minor", assessment.owner or "fix_self"
    return comment.but(kind="issue", disposition="shown", severity=severity, owner=owner)


def _outcome(assessment: Assessment, out_of_scope: bool) -> Outcome:
    if assessment.dismissal == "no_request":
        return "no_request"
    if assessment.addressed:
        return "addressed"
    is_grave = assessment.valid and tier(assessment.severity) == 1
    if (out_of_scope or assessment.dismissal == "out_of_scope") and not is_grave:
        return "out_of_scope"
    if assessment.dismissal == "convention":
        return "convention"
    return "actionable" if assessment.valid else "invalid"


def _batches(comments: Sequence[Finding], change: Change, budget: int) -> Iterator[list[Finding]]:
    """A file's comments stay together where they fit, so that the auditor can see which are the same."""

    def fits(batch: list[Finding]) -> bool:
        if len(batch) > _MAX_BATCH:
            return False
        prompt = render_prompt("audit", material="", language="en", **_values(batch, change, budget))
        return len(prompt) <= budget * _COMMENTS_SHARE

    batch: list[Finding] = []
    ordered = sorted(comments, key=lambda comment: (comment.path or "", comment.start_line or 0))
    for _, group in groupby(ordered, key=lambda comment: comment.path):
        same_file = list(group)
        for piece in [same_file] if fits(same_file) else [[comment] for comment in same_file]:
            if batch and not fits(batch + piece):
                yield batch
                batch = []
            batch += piece
    if batch:
        yield batch


def _with_handles(batch: Sequence[Finding]) -> dict[str, Finding]:
    return {f"c{number}": comment for number, comment in enumerate(batch, 1)}


def _task(context: PromptContext, budget: int, language: Language, batch: Sequence[Finding]) -> Task[AuditAnswer]:
    values = _values(batch, context.change, budget)
    prompt = fit_prompt("audit", budget, context.around(batch, _MAX_CONTEXT), language=language, **values)
    return Task("auditor", "auditor", prompt, AuditAnswer)


def _values(batch: Sequence[Finding], change: Change, budget: int) -> dict[str, object]:
    limit = min(_MAX_COMMENT, budget // 10)
    return {"comments": _with_handles(batch), "code": _code_around(batch, change), "limit": limit}


def _code_around(comments: Sequence[Finding], change: Change) -> dict[str, str]:
    """The lines near the comments, by file. A comment need not be near the diff."""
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
