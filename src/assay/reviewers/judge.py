"""The judge: a fresh reader who challenges each finding against the part of the diff that it concerns."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from assay.change.diff import Hunk
from assay.change.model import Change, FileChange
from assay.context.groups import split_into_groups
from assay.context.render import render_diff
from assay.findings.finding import Finding
from assay.findings.review import Language
from assay.models.task import Task, TaskRunner
from assay.reviewers.prompt_context import DIFF_SHARE, PromptContext
from assay.reviewers.prompts import render_prompt
from assay.reviewers.rulings import JudgeAnswer, apply_rulings

_MAX_BATCH = 25
_MAX_CONTEXT = 7_000
_MAX_DIFF = 40_000
_WHOLE_FILE_DIFF = 8_000
_NEARBY_LINES = 40


class Judged(NamedTuple):
    findings: list[Finding]
    notes: list[str]


def judge(findings: Sequence[Finding], model: TaskRunner, material: PromptContext, language: Language) -> Judged:
    """Where the judge fails, its findings stay as they were, with a note."""
    ordered = sorted(findings, key=lambda finding: (finding.path or "", finding.start_line or 0))
    batches = [ordered[start : start + _MAX_BATCH] for start in range(0, len(ordered), _MAX_BATCH)]
    judged = Judged([], [])
    while batches := [batch for batch in batches if any(finding.evidence != "checked" for finding in batch)]:
        handled = [_with_handles(batch) for batch in batches]
        outcomes = model.ask([_task(batch, material, model.prompt_budget, language) for batch in handled])
        batches = []
        for batch, outcome in zip(handled, outcomes, strict=True):
            if outcome.answer and any(ruling and ruling.id in batch for ruling in outcome.answer.decisions):
                judged.findings.extend(apply_rulings(batch, outcome.answer))
            elif outcome.too_large and len(batch) > 1:
                members = list(batch.values())
                batches += [members[: len(members) // 2], members[len(members) // 2 :]]
            else:
                cause = outcome.error or "it made no decisions"
                judged.notes.append(f"The judge failed, so {len(batch)} finding(s) stand unjudged: {cause}")
    return judged


def slice_diff(change: Change, findings: Sequence[Finding], max_characters: int) -> list[FileChange]:
    """The files that the findings name and, of a long diff, the hunks near them."""
    files = [file for file in change.reviewable if any(finding.path == file.path for finding in findings)]
    if not all(finding.path in change.by_path for finding in findings):  # The cause of those lies somewhere else.
        files += [file for file in change.reviewable if file not in files]
    sliced: list[FileChange] = []
    for file in files:
        own = [finding for finding in findings if finding.path == file.path and finding.start_line]
        if own and len(render_diff([file])) > min(_WHOLE_FILE_DIFF, max_characters):
            pieces = split_into_groups(change, [file], 2 * _NEARBY_LINES, max_characters)
            hunks = [hunk for piece in pieces for part in piece for hunk in part.hunks]
            file = replace(file, hunks=tuple(hunk for hunk in hunks if _is_near(hunk, own)) or tuple(hunks[:1]))
        if (size := len(render_diff([file]))) <= max_characters:
            sliced.append(file)
            max_characters -= size
    return sliced


def source_counts(findings: Mapping[str, Finding]) -> dict[str, int]:
    """How many different sources spoke about each finding's line."""
    at_line: dict[object, set[str]] = defaultdict(set)
    for handle, finding in findings.items():
        at_line[(finding.path, finding.start_line or handle)].update(finding.sources)
    return {handle: len(at_line[(finding.path, finding.start_line or handle)]) for handle, finding in findings.items()}


def _is_near(hunk: Hunk, findings: Sequence[Finding]) -> bool:
    spans = ((hunk.span.lines(finding.side), finding.start_line or 0) for finding in findings)
    return any(lines.start - _NEARBY_LINES <= line <= lines.stop + _NEARBY_LINES for lines, line in spans)


def _with_handles(batch: Sequence[Finding]) -> dict[str, Finding]:
    return {finding.handle or f"f{number}": finding for number, finding in enumerate(batch, 1)}


def _task(batch: Mapping[str, Finding], material: PromptContext, budget: int, language: Language) -> Task[JudgeAnswer]:
    values = {"findings": batch, "source_counts": source_counts(batch), "language": language}
    budget = max(budget - len(render_prompt("judge", material="", **values)), 1_000)
    files = slice_diff(material.change, list(batch.values()), min(int(budget * DIFF_SHARE), _MAX_DIFF))
    prompt = render_prompt("judge", material=material.render(files, budget, _MAX_CONTEXT), **values)
    return Task("judge", "judge", prompt, JudgeAnswer)
