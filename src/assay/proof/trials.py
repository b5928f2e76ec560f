"""Running a reproduction on the head, on the base and with a fix, and what the results do to its finding."""

from dataclasses import dataclass, replace

from assay.change.secrets import mask
from assay.findings.finding import Finding
from assay.findings.proof import Comparison, Proof
from assay.proof.reproduction import Reproduction, ReproductionRunner
from assay.proof.results import RunResult
from assay.proof.suggestions import rejected, repaired, suggested_file

PROVEN_CONFIDENCE = 0.95
REFUTED_FACTOR = 0.6
"""This hides any refuted finding. A reproduction can miss, so a confident one is still listed as unsure."""


@dataclass(frozen=True)
class Trial:
    finding: Finding
    reproduction: Reproduction
    head: RunResult
    base: RunResult | None = None
    fixed: RunResult | None = None
    fix: Finding | None = None
    """The finding with the suggestion that `fixed` ran with."""

    @property
    def comparison(self) -> Comparison | None:
        if self.base and self.base.status == "passed":
            return "base"
        return "suggestion" if self.fixed and self.fixed.status == "passed" else None

    @property
    def why_inconclusive(self) -> str | None:
        """Why it shows nothing either way."""
        if self.head.status == "broken":
            return f"The reproduction proves nothing: {self.head.obstacle}."
        if self.head.status == "passed" or self.comparison:
            return None
        fix = "or with the suggested fix" if self.fixed else "and there is no usable fix to try"
        return f"The reproduction proves nothing: it fails on the head, but does not pass on the base, {fix}."


def run_trial(
    runner: ReproductionRunner, finding: Finding, reproduction: Reproduction, provers_fix: str | None
) -> Trial:
    change = runner.change
    if refusal := runner.why_refused(reproduction):
        return Trial(finding, reproduction, RunResult(status="broken", obstacle=refusal))
    trial = Trial(finding, reproduction, runner.run(reproduction, change.head))
    if doubt := runner.why_pass_is_doubtful(reproduction, trial.head):
        return replace(trial, head=trial.head.but(status="broken", obstacle=doubt))
    if trial.head.status != "failed":
        return trial
    trial = replace(trial, base=runner.run(reproduction, change.base))
    for suggestion in dict.fromkeys(text for text in (finding.suggestion, provers_fix) if text is not None):
        fix = repaired(change.head, finding.but(suggestion=suggestion))
        if fix.suggestion_status == "applies":
            fixed = runner.run(reproduction, change.head, suggested_file(change.head, fix))
            trial = replace(trial, fixed=fixed, fix=fix)
            if fixed.status == "passed":
                break
    return trial


def mark_proven(trial: Trial, reason: str = "") -> Finding:
    finding = trial.finding
    if trial.fix and trial.fixed and trial.fixed.status == "passed":
        finding = trial.fix.but(suggestion_status="tested")
    elif trial.fixed and trial.fixed.status == "failed" and finding.suggestion is not None:
        finding = rejected(finding, "The reproduction still fails with it.")
    passes = "on the base" if trial.comparison == "base" else "with the suggested fix"
    proof = _proof(trial, reason or f"It fails on the head and passes {passes}.")
    return finding.but(
        evidence="proven",
        confidence=max(finding.confidence, PROVEN_CONFIDENCE),
        proof=proof.but(status="proven", comparison=trial.comparison),
    )


def mark_refuted(trial: Trial) -> Finding:
    proof = _proof(trial, "A reproduction aimed at it passes on the head.").but(status="refuted")
    return trial.finding.but(confidence=round(trial.finding.confidence * REFUTED_FACTOR, 2), proof=proof)


def mark_unproven(trial: Trial, reason: str) -> Finding:
    return trial.finding.but(proof=_proof(trial, reason))


def _proof(trial: Trial, reason: str) -> Proof:
    return Proof(
        filename=mask(trial.reproduction.filename),
        code=mask(trial.reproduction.code),
        command=mask(trial.head.command),
        output=trial.head.output,
        reason=reason,
    )
