"""Runs reproductions of the findings in the sandbox, if the settings ask for that."""

from assay.findings.filters import GRAVE_UNSURE_FROM, SHOWN_FROM, UNSURE_FROM
from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.findings.severity import rank
from assay.pipeline.job import Run


def prove(run: Run, review: Review) -> Review:
    if not run.settings.prove:
        return review
    if not run.model:
        return review.adding(notes=["Proof was skipped: it needs a model to write the reproductions."])
    if not run.change.source_read:
        return review.adding(notes=["Proof was skipped: the source could not be fetched."])
    doubts = sorted(filter(_is_worth_proving, review.findings), key=lambda f: (-rank(f.severity), -f.confidence))
    return _with_proofs(run, review, doubts) if doubts else review


def _with_proofs(run: Run, review: Review, doubts: list[Finding]) -> Review:
    # Most reviews never get here, and should not pay for these imports.
    from assay.proof.prover import Prover
    from assay.proof.reproduction import ReproductionRunner
    from assay.proof.runners import has_runner
    from assay.proof.sandbox import NoSandbox, open_sandbox

    assert run.model
    paths = [*run.change.by_path, *(finding.path or "" for finding in doubts)]
    if not run.settings.prove_command and not any(map(has_runner, paths)):
        return review.adding(notes=["Proof was skipped: for code other than Python, Node or Go, give --prove-command."])
    try:
        sandbox = open_sandbox(run.settings.sandbox)
    except NoSandbox as error:
        return review.adding(notes=[f"Proof was skipped, as there is no sandbox: {error}"])
    prover = Prover(
        ReproductionRunner(run.change, run.settings, sandbox, run.job.fresh), run.model, run.context, run.progress
    )
    limit = run.settings.sandbox.max_findings
    if len(doubts) > limit:
        prover.notes.append(f"{len(doubts) - limit} finding(s) got no reproduction; `sandbox.max_findings` is {limit}.")
    return review.updating(prover.prove(doubts[:limit])).adding(notes=prover.notes)


def _is_worth_proving(finding: Finding) -> bool:
    if not finding.path or not finding.is_opinion:
        return False
    if rank(finding.severity) >= rank("major"):
        return finding.confidence >= GRAVE_UNSURE_FROM
    return (GRAVE_UNSURE_FROM if finding.category == "security" else UNSURE_FROM) <= finding.confidence < SHOWN_FROM
