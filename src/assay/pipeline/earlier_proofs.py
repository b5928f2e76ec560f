"""With `prove` on, reproductions also have their say on the findings that a branch remembers."""

from collections.abc import Collection, Mapping

from assay.findings.earlier import EarlierFinding
from assay.findings.finding import Finding
from assay.findings.repeats import code_is_gone, is_doubtful
from assay.findings.review import Review
from assay.findings.severity import is_serious, rank
from assay.pipeline.job import Run
from assay.pipeline.stages.prove import prove_findings

_FROM_PROOF = ("proof", "evidence", "suggestion", "suggestion_status", "suggestion_problem")


def with_proofs(run: Run, review: Review, repeated_by: Mapping[str, Finding], undecided: Collection[str]) -> Review:
    """`undecided` has the ids of the findings that the judge left open, or failed on."""
    if not run.settings.prove:
        return review
    covered = sorted((old for old in review.earlier if run.job.covers(old.path)), key=lambda old: -rank(old.severity))
    upheld = {*undecided, *(old.id for old in covered if _upholds(repeated_by.get(old.id), old))}
    proven = [old for old in covered if old.evidence == "proven" and old.status != "wont_fix"]
    unproven = [old for old in covered if _lacks_proof(old) and old.id not in repeated_by]
    settled = {old.id: old for old in _run_again(run, review, proven, upheld)}
    tried, notes = prove_findings(run, list(unproven), run.context) if unproven else ([], [])
    for finding, old in ((finding, old) for finding in tried for old in unproven if old.id == finding.id):
        # A reproduction that was written this late can miss, so it takes nothing away from the finding.
        old = old.but(**{name: getattr(finding, name) for name in _FROM_PROOF})
        settled[old.id] = old.but(seen_at=review.target.state) if old.evidence == "proven" else old
    earlier = tuple(settled.get(old.id, old) for old in review.earlier)
    return review.but(earlier=earlier).adding(notes=[note for note in notes if note not in review.notes])


def _lacks_proof(old: EarlierFinding) -> bool:
    return bool(old.is_open and old.is_opinion and is_serious(old.severity) and old.start_line and not old.proof)


def _upholds(repeat: Finding | None, old: EarlierFinding) -> bool:
    """A fix can suit one reproduction and miss the cause. A judge or a new proof can say so, but not a bare repeat."""
    if not repeat or (repeat.proof and repeat.proof.status == "refuted"):
        return False
    return repeat.evidence != "claimed" or is_doubtful(repeat, old)


def _run_again(run: Run, review: Review, proven: list[EarlierFinding], upheld: Collection[str]) -> list[EarlierFinding]:
    head, true_at = review.target.state, {old.id: old.seen_at for old in run.job.recalled.earlier}
    proven = [old for old in proven if true_at.get(old.id, head) != head]
    if not proven:
        return []
    # Most reviews never get here, and should not pay for these imports.
    from assay.proof.reproduction import ReproductionRunner
    from assay.proof.rerun import rerun
    from assay.proof.sandbox import NoSandbox, open_sandbox

    try:
        runner = ReproductionRunner(run.change, run.settings, open_sandbox(run.settings.sandbox))
    except NoSandbox:
        return []
    settled = []
    for old in proven:
        run.progress(f"Running the reproduction for {old.location} again")
        status = (result := rerun(old, runner)) and result.status
        if status == "failed":
            was_open = old.is_open != old.changed
            # A quote that is gone says nothing any more, and must not pass for a fix later.
            old = old.reopened("Its reproduction fails on this code.").but(quote="" if code_is_gone(old) else old.quote)
            settled.append(old.but(seen_at=head, changed=not was_open))
        elif status == "passed" and old.id not in upheld:
            settled.append(old.with_status("fixed", "Its reproduction passes now.").but(seen_at=true_at[old.id]))
    return settled
