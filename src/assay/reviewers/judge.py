"""The judge: a fresh reader who challenges each finding against the part of the diff that it concerns."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from assay.findings.finding import Finding
from assay.findings.review import Language
from assay.models.task import Task, TaskRunner
from assay.reviewers.budget import ask_in_batches, fit_prompt, halves
from assay.reviewers.prompt_context import PromptContext
from assay.reviewers.rulings import JudgeAnswer, PlacingAnswer, apply_rulings

_MAX_BATCH = 25
_MAX_CONTEXT = 7_000


class Judged(NamedTuple):
    findings: list[Finding]
    notes: list[str]


def judge_findings(
    findings: Sequence[Finding], model: TaskRunner, context: PromptContext, language: Language
) -> Judged:
    """Where the judge fails, its findings stay as they were, with a note.

    Findings that could not be placed go in batches of their own, whose judge is also asked where they belong.
    """
    ordered = sorted(findings, key=lambda finding: (finding.path or "", finding.start_line or 0))
    groups = (
        [finding for finding in ordered if finding.is_live],
        [finding for finding in ordered if not finding.is_live],
    )
    batches = [group[start : start + _MAX_BATCH] for group in groups for start in range(0, len(group), _MAX_BATCH)]
    task, judged = partial(_task, context, model.prompt_budget, language), Judged([], [])
    for batch, outcome in ask_in_batches(model, _to_judge(batches), task, lambda batch: _to_judge(halves(batch))):
        by_handle = _with_handles(batch)
        if outcome.answer and any(ruling and ruling.id in by_handle for ruling in outcome.answer.decisions):
            judged.findings.extend(apply_rulings(by_handle, outcome.answer, context.change))
        else:
            cause = outcome.error or "it made no decisions"
            judged.notes.append(f"The judge failed, so {len(batch)} finding(s) stand unjudged: {cause}")
    return judged


def _to_judge(batches: Sequence[Sequence[Finding]]) -> list[Sequence[Finding]]:
    return [batch for batch in batches if any(finding.evidence != "checked" for finding in batch)]


def _source_counts(findings: Mapping[str, Finding]) -> dict[str, int]:
    """How many different sources spoke about each finding's line."""
    at_line: dict[object, set[str]] = defaultdict(set)
    for handle, finding in findings.items():
        at_line[(finding.path, finding.start_line or handle)].update(finding.sources)
    return {handle: len(at_line[(finding.path, finding.start_line or handle)]) for handle, finding in findings.items()}


def _with_handles(batch: Sequence[Finding]) -> dict[str, Finding]:
    return {finding.handle or f"f{number}": finding for number, finding in enumerate(batch, 1)}


def _task(context: PromptContext, budget: int, language: Language, batch: Sequence[Finding]) -> Task[JudgeAnswer]:
    findings, unplaced = _with_handles(batch), not batch[0].is_live
    values = {"findings": findings, "source_counts": _source_counts(findings), "unplaced": unplaced}
    prompt = fit_prompt("judge", budget, context.around(batch, _MAX_CONTEXT), language=language, **values)
    return Task("judge", "judge", prompt, PlacingAnswer if unplaced else JudgeAnswer)
