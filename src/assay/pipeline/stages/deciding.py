"""The stages that decide what is shown and what the review recommends."""

from assay.change.skip_rules import is_skipped_on_evidence
from assay.findings.filters import Policy, apply_filters
from assay.findings.ledger import recommend
from assay.findings.merge import merge_obvious_duplicates
from assay.findings.review import CoverageStatus, Review
from assay.findings.severity import rank
from assay.pipeline.job import Run
from assay.reviewers.judge import judge


def merge_duplicates(run: Run, review: Review) -> Review:
    return review.updating(merge_obvious_duplicates(review.findings))


def challenge(run: Run, review: Review) -> Review:
    issues = [finding for finding in review.findings if finding.is_live_issue]
    claimed = [finding for finding in issues if finding.evidence == "claimed"]
    if not (run.model and run.settings.judge and claimed) or review.coverage.status == "failed":
        return review
    all_minor = all(rank(finding.severity) <= rank("minor") for finding in issues)
    if run.preset.judge_minimum and (len(issues) < run.preset.judge_minimum or all_minor):
        return review.adding(notes=["Judge skipped (low finding count or all low-severity)."])
    # A check's finding needs no judge, but a model may have made the same point.
    paths = {finding.path for finding in claimed}
    checked = [finding for finding in issues if finding.evidence == "checked" and finding.path in paths]
    run.progress(f"Judging {len(claimed)} finding(s)")
    judged = judge([*claimed, *checked], run.model, run.material, run.settings.output_language)
    return review.updating(judged.findings).adding(notes=judged.notes)


def filter_findings(run: Run, review: Review) -> Review:
    settings = run.settings
    max_nits = settings.max_nits if run.preset.nit_budget else None
    policy = Policy(settings.severity_threshold, max_nits, settings.path_rules, settings.suppressions)
    return review.but(findings=tuple(apply_filters(review.findings, policy, list(run.change.by_path))))


def conclude(run: Run, review: Review) -> Review:
    opinions = [finding for finding in review.findings if finding.evidence != "checked" and not finding.audit]
    if opinions and all(finding.dropped_by == "grounding" for finding in opinions):
        review = review.adding(
            notes=["Nothing that the model reported could be placed in the code. It may be too weak."]
        )
    if run.model:
        unread = (file for file in review.files if file.skipped and not is_skipped_on_evidence(file.skipped))
        review = review.adding(gaps=(f"{file.path} was not read: {file.skipped}." for file in unread))
    review = review.but(coverage=review.coverage.but(status=_coverage(run, review)))
    return review.but(verdict=recommend(review, run.settings.confidence_floor))


def _coverage(run: Run, review: Review) -> CoverageStatus:
    asked = [reviewer for reviewer in review.reviewers if reviewer.status != "skipped"]
    if review.coverage.status == "failed" or (asked and not any(reviewer.task_ids for reviewer in asked)):
        return "failed"
    if review.coverage.gaps:
        return "partial"
    return "complete" if run.model else "static_only"
