"""Runs reproductions of the findings in the sandbox, if the settings ask for that."""

from assay.findings.filters import GRAVE_UNSURE_FROM, SHOWN_FROM, UNSURE_FROM
from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.findings.severity import rank
from assay.pipeline.job import Run
from assay.reviewers.prompt_context import PromptContext


def prove(run: Run, review: Review) -> Review:
    if not run.settings.prove:
        return review
    doubts = sorted(filter(_is_worth_proving, review.findings), key=lambda f: (-rank(f.severity), -f.confidence))
    tried, notes = prove_findings(run, doubts, run.context)
    return review.updating(tried).adding(notes=notes)


def prove_findings(run: Run, doubts: list[Finding], context: PromptContext) -> tuple[list[Finding], list[str]]:
    """The findings that got a reproduction, and notes."""
    if not run.model:
        return [], ["Proof was skipped: it needs a model to write the reproductions."]
    if not run.change.source_read:
        return [], ["Proof was skipped: the source could not be fetched."]
    if not doubts:
        return [], []
    # Most reviews never get here, and should not pay for these imports.
    from assay.proof.prepared import with_prepared
    from assay.proof.prover import Prover
    from assay.proof.reproduction import ReproductionRunner
    from assay.proof.runners import LANGUAGES, has_runner
    from assay.proof.sandbox import NoSandbox, open_sandbox

    paths = [*run.change.by_path, *(finding.path or "" for finding in doubts)]
    if not run.settings.prove_command and not any(map(has_runner, paths)):
        return [], [f"Proof was skipped: for code other than {LANGUAGES}, give --prove-command."]
    try:
        sandbox = open_sandbox(run.settings.sandbox)
    except NoSandbox as error:
        return [], [f"Proof was skipped, as there is no sandbox: {error}"]
    repository = run.job.pull.repository if run.job.pull else None
    change, notes = with_prepared(run.change, repository, run.settings.sandbox)
    prover = Prover(
        ReproductionRunner(change, run.settings, sandbox, run.job.fresh), run.model, context, run.progress, notes
    )
    limit = run.settings.sandbox.max_findings
    if len(doubts) > limit:
        prover.notes.append(f"{len(doubts) - limit} finding(s) got no reproduction; `sandbox.max_findings` is {limit}.")
    return prover.prove(doubts[:limit]), prover.notes


def _is_worth_proving(finding: Finding) -> bool:
    if not finding.path or not finding.is_opinion:
        return False
    if rank(finding.severity) >= rank("major"):
        return finding.confidence >= GRAVE_UNSURE_FROM
    return (GRAVE_UNSURE_FROM if finding.category == "security" else UNSURE_FROM) <= finding.confidence < SHOWN_FROM
