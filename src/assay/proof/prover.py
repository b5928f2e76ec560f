"""Asking for reproductions, running them, and having the telling ones judged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from assay.findings.finding import Finding
from assay.models.task import Task, TaskRunner
from assay.proof.reproduction import Reproduction, ReproductionRunner
from assay.proof.results import forget_old_results
from assay.proof.trials import Trial, mark_proven, mark_refuted, mark_unproven, run_trial
from assay.reviewers.budget import fit_prompt
from assay.reviewers.prompt_context import PromptContext
from assay.reviewers.prompts import render_prompt

_TRIES = 2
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


@dataclass(frozen=True)
class Prover:
    runner: ReproductionRunner
    model: TaskRunner
    context: PromptContext
    progress: Callable[[str], None]
    notes: list[str] = field(default_factory=list)

    def prove(self, findings: Sequence[Finding]) -> list[Finding]:
        """The findings that got a reproduction, with what it showed."""
        forget_old_results()
        trials = self._trials(findings)
        telling = [trial for trial in trials if trial.comparison]
        return [
            *(self._judged(telling) if self.runner.settings.judge else map(mark_proven, telling)),
            *(mark_refuted(trial) for trial in trials if trial.head.status == "passed"),
            *(mark_unproven(trial, trial.why_inconclusive) for trial in trials if trial.why_inconclusive),
        ]

    def _trials(self, findings: Sequence[Finding]) -> list[Trial]:
        trials: dict[str, Trial] = {}
        for _ in range(_TRIES):
            if not findings:
                break
            self.progress(f"Writing {len(findings)} reproduction(s)")
            tasks = [self._prover_task(finding, trials.get(finding.id)) for finding in findings]
            again = []
            for finding, outcome in zip(findings, self.model.ask(tasks), strict=True):
                if not (answer := outcome.answer):
                    self.notes.append(f"The prover failed on {finding.location}: {outcome.error}")
                elif answer.code.strip():
                    self.progress(f"Running the reproduction for {finding.location}")
                    reproduction = Reproduction(answer.filename.strip().removeprefix("./"), answer.code)
                    trials[finding.id] = run_trial(self.runner, finding, reproduction, answer.suggestion or None)
                    again += [finding] if trials[finding.id].why_inconclusive else []
            findings = again
        return list(trials.values())

    def _judged(self, trials: Sequence[Trial]) -> list[Finding]:
        if not trials:
            return []
        self.progress(f"Judging {len(trials)} reproduction(s)")
        batches = self._judging_batches(trials)
        outcomes = self.model.ask([self._judging_task(batch) for batch in batches])
        findings = []
        for batch, outcome in zip(batches, outcomes, strict=True):
            decided = {item.id.strip().lower(): item for item in outcome.answer.decisions} if outcome.answer else {}
            if missing := batch.keys() - decided.keys():
                cause = outcome.error or "it made no decision"
                self.notes.append(f"The judge failed, so {len(missing)} reproduction(s) prove nothing: {cause}")
            findings += [_assessed(trial, decided.get(handle)) for handle, trial in batch.items()]
        return findings

    def _prover_task(self, finding: Finding, earlier: Trial | None) -> Task[ProverAnswer]:
        settings, around = self.runner.settings, self.context.around([finding], _MAX_CONTEXT, _MAX_DIFF)
        values = {"finding": finding, "earlier": earlier, "command": settings.prove_command, "limits": settings.sandbox}
        return Task("prover", "prover", fit_prompt("prover", self.model.prompt_budget, around, **values), ProverAnswer)

    def _judging_batches(self, trials: Sequence[Trial]) -> list[dict[str, Trial]]:
        """One batch, unless the reproductions would take more than half of the prompt."""
        language, room = self.runner.settings.output_language, self.model.prompt_budget // 2
        batches: list[dict[str, Trial]] = []
        for number, trial in enumerate(trials, 1):
            entry = {f"r{number}": trial}
            joined = batches[-1] | entry if batches else None
            if joined and len(render_prompt("reproductions", material="", trials=joined, language=language)) <= room:
                batches[-1] = joined
            else:
                batches.append(entry)
        return batches

    def _judging_task(self, batch: Mapping[str, Trial]) -> Task[Assessments]:
        around = self.context.around([trial.finding for trial in batch.values()], _MAX_CONTEXT, _MAX_DIFF)
        language = self.runner.settings.output_language
        prompt = fit_prompt("reproductions", self.model.prompt_budget, around, trials=batch, language=language)
        return Task("judge", "reproductions", prompt, Assessments)


def _assessed(trial: Trial, assessment: Assessment | None) -> Finding:
    if assessment is None:
        return mark_unproven(trial, "The reproduction was not judged.")
    if assessment.decision == "proves":
        return mark_proven(trial, assessment.reason)
    finding = mark_unproven(trial, assessment.reason)
    return finding.dropped("proof", assessment.reason) if assessment.decision == "intended" else finding
