"""Turns the findings of many reviewers into one conclusion. Only a naming decision needs a model."""

from collections.abc import Sequence

from pydantic import BaseModel

from assay.findings.consensus import consensus_of
from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.models.task import Task
from assay.pipeline.job import Run
from assay.reviewers.budget import fit_prompt

_MAX_OPINIONS = 10
_MAX_MATERIAL = 40_000


class NamingAnswer(BaseModel):
    naming_decision: str | None = None


def consolidate(run: Run, review: Review) -> Review:
    opinions = [finding for finding in (*review.shown, *review.unsure) if finding.category == "naming"]
    decision = ""
    if run.model and (opinions or run.job.conversation) and any(reviewer.task_ids for reviewer in review.reviewers):
        run.progress("Settling the naming")
        (outcome,) = run.model.ask([_naming_task(run, opinions[:_MAX_OPINIONS], run.model.prompt_budget)])
        if outcome.answer:
            decision = (outcome.answer.naming_decision or "").strip()
        else:
            review = review.adding(notes=[f"No naming decision was made: {outcome.error}"])
    return review.but(consensus=consensus_of(review.shown, decision or None))


def _naming_task(run: Run, opinions: Sequence[Finding], budget: int) -> Task[NamingAnswer]:
    around = run.context.around(opinions or [Finding(title="")], 0)  # A finding without a place is about everything.
    values = {"findings": opinions, "language": run.settings.output_language}
    prompt = fit_prompt("naming", budget, lambda room: around(min(room, _MAX_MATERIAL)), **values)
    return Task("consolidator", "naming", prompt, NamingAnswer, minor=True)
