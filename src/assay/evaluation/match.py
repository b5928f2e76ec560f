"""Deciding, by meaning, which comments name a known defect."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from assay.change.model import Change
from assay.change.tree import MemoryTree
from assay.evaluation.results import CaseResult
from assay.models.runner import CachedTaskRunner
from assay.models.task import Outcome, Task
from assay.pipeline.job import Progress
from assay.reviewers.prompts import render_prompt
from assay.settings.schema import Settings
from assay.store.database import Database


class Match(BaseModel):
    comment: int
    reason: str
    defect: int | None = Field(description="null if the comment names none of them")


class MatchAnswer(BaseModel):
    matches: list[Match]


def match_all(
    results: Sequence[CaseResult], settings: Settings, database: Database, progress: Progress
) -> list[CaseResult]:
    """Call it only once every review has finished: these tasks hold the labels."""
    to_match = [result for result in results if result.case.defects and result.comments]
    if not to_match:
        return list(results)
    progress(f"Matching the comments on {len(to_match)} changes with their known defects")
    no_code = MemoryTree({}, "matching")
    with CachedTaskRunner(settings, database, Change(no_code, no_code, "", "", ())) as model:
        outcomes = model.ask([_task(result) for result in to_match])
    matched = {result.case.id: _apply(result, outcome) for result, outcome in zip(to_match, outcomes, strict=True)}
    return [matched.get(result.case.id, result) for result in results]


def _task(result: CaseResult) -> Task[MatchAnswer]:
    # The prompt leaves out the tool, the confidence and whether a comment was shown, so that none of them sways it.
    prompt = render_prompt("match", defects=result.case.defects, comments=result.comments)
    return Task("matcher", "matcher", prompt, MatchAnswer)


def _apply(result: CaseResult, outcome: Outcome[MatchAnswer]) -> CaseResult:
    if not outcome.answer or outcome.error:
        return result.but(problem=f"Matching failed: {outcome.error}")
    known = range(1, len(result.case.defects) + 1)
    named = {match.comment: match.defect for match in outcome.answer.matches if match.defect in known}
    return result.but(comments=tuple(each.but(defect=named.get(n)) for n, each in enumerate(result.comments, 1)))
