"""Has a judge check and rank what the reviewers found, and place the serious findings that had no place."""

from assay.findings.review import Review
from assay.findings.severity import is_serious
from assay.pipeline.job import Run
from assay.reviewers.judge import judge_findings


def judge(run: Run, review: Review) -> Review:
    if not (run.model and run.settings.judge) or review.coverage.status == "failed":
        return review
    issues = [finding for finding in review.findings if finding.is_live_issue]
    unverified = [finding for finding in issues if finding.evidence == "claimed"]
    few = len(issues) < run.preset.judge_minimum or not any(is_serious(finding.severity) for finding in issues)
    if unverified and run.preset.judge_minimum and few:
        review, unverified = review.adding(notes=["Judge skipped (low finding count or all low-severity)."]), []
    unplaced = [finding for finding in review.findings if finding.is_unaccounted and finding.dropped_by == "grounding"]
    if not (unverified or unplaced):
        return review
    # A check's finding needs no judge, but a model may have made the same point.
    paths = {finding.path for finding in unverified}
    checked = [finding for finding in issues if finding.evidence == "checked" and finding.path in paths]
    run.progress(f"Judging {len(unverified) + len(unplaced)} finding(s)")
    ceilings = {name: persona.max_severity for name, persona in run.job.personas.items()}
    findings = [*unverified, *checked, *unplaced]
    judged = judge_findings(findings, run.model, run.context_with_threads, review.language, ceilings)
    return review.updating(judged.findings).adding(notes=judged.notes)
