"""Asking for reproductions, running them, and having the telling ones judged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from assay.findings.finding import Finding
from assay.models.task import TaskRunner
from assay.proof.reproduction import Reproduction, ReproductionRunner
from assay.proof.results import forget_old_results
from assay.proof.tasks import Assessment, judging_batches, judging_task, prover_task
from assay.proof.trials import Trial, mark_proven, mark_refuted, mark_unproven, run_trial
from assay.reviewers.prompt_context import PromptContext

_TRIES = 2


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
            settings, budget = self.runner.settings, self.model.prompt_budget
            tasks = [
                prover_task(finding, trials.get(finding.id), self.context, settings, budget) for finding in findings
            ]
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
        settings, budget = self.runner.settings, self.model.prompt_budget
        batches = judging_batches(trials, settings, budget)
        outcomes = self.model.ask([judging_task(batch, self.context, settings, budget) for batch in batches])
        findings = []
        for batch, outcome in zip(batches, outcomes, strict=True):
            decided = {item.id.strip().lower(): item for item in outcome.answer.decisions} if outcome.answer else {}
            if missing := batch.keys() - decided.keys():
                cause = outcome.error or "it made no decision"
                self.notes.append(f"The judge failed, so {len(missing)} reproduction(s) prove nothing: {cause}")
            findings += [_assessed(trial, decided.get(handle)) for handle, trial in batch.items()]
        return findings


def _assessed(trial: Trial, assessment: Assessment | None) -> Finding:
    if assessment is None:
        return mark_unproven(trial, "The reproduction was not judged.")
    if assessment.decision == "proves":
        return mark_proven(trial, assessment.reason)
    finding = mark_unproven(trial, assessment.reason)
    return finding.dropped("proof", assessment.reason) if assessment.decision == "intended" else finding
