"""What the prover, and the judge of reproductions, are asked."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import BaseModel, Field

from assay.findings.finding import Finding
from assay.models.task import Task
from assay.proof.trials import Trial
from assay.reviewers.budget import fit_prompt
from assay.reviewers.prompt_context import PromptContext
from assay.reviewers.prompts import render_prompt
from assay.settings.schema import Settings

MAX_CODE = 12_000
_MAX_DIFF, _MAX_CONTEXT = 30_000, 8_000


class ProverAnswer(BaseModel):
    filename: str = Field(description="a new file, from the repository's root")
    code: str = Field(max_length=MAX_CODE, description="empty if no run can show the finding")
    suggestion: str | None = Field(None, description="a fix that replaces the finding's lines")


class Assessment(BaseModel):
    id: str
    reason: str
    decision: Literal["proves", "intended", "unrelated"]


class Assessments(BaseModel):
    decisions: list[Assessment]


def prover_task(
    finding: Finding, earlier: Trial | None, context: PromptContext, settings: Settings, budget: int
) -> Task[ProverAnswer]:
    values = {"finding": finding, "earlier": earlier, "command": settings.prove_command, "limits": settings.sandbox}
    prompt = fit_prompt("prover", budget, context.around([finding], _MAX_CONTEXT, _MAX_DIFF), **values)
    return Task("prover", "prover", prompt, ProverAnswer)


def judging_batches(trials: Sequence[Trial], settings: Settings, budget: int) -> list[dict[str, Trial]]:
    """One batch, unless the reproductions would take more than half of the prompt."""
    batches: list[dict[str, Trial]] = []
    for number, trial in enumerate(trials, 1):
        entry = {f"r{number}": trial}
        joined = batches[-1] | entry if batches else None
        if joined and len(render_prompt("reproductions", material="", **_judging(joined, settings))) <= budget // 2:
            batches[-1] = joined
        else:
            batches.append(entry)
    return batches


def judging_task(
    batch: Mapping[str, Trial], context: PromptContext, settings: Settings, budget: int
) -> Task[Assessments]:
    around = context.around([trial.finding for trial in batch.values()], _MAX_CONTEXT, _MAX_DIFF)
    prompt = fit_prompt("reproductions", budget, around, **_judging(batch, settings))
    return Task("judge", "reproductions", prompt, Assessments)


def _judging(batch: Mapping[str, Trial], settings: Settings) -> dict[str, object]:
    return {"trials": batch, "language": settings.output_language}
