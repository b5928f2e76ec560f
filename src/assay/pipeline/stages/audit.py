"""Checks other reviewers' comments against the code. Listed after `find`, so that they cannot sway it."""

from assay.change.globs import matcher
from assay.errors import AssayError, UsageError
from assay.findings.cells import in_cell_lines
from assay.findings.finding import Finding
from assay.findings.placement import anchor
from assay.findings.review import Review
from assay.pipeline.comments import latest_only
from assay.pipeline.job import Run
from assay.report.locales import translator
from assay.reviewers.auditor import assess


def audit(run: Run, review: Review) -> Review:
    is_required = run.preset.missing_comments == "error"
    if is_required and not run.job.read_comments and run.settings.default_review_source != "none":
        raise UsageError(
            "There are no comments to audit. Name a pull request, or give a PR document that has a section by "
            "CodeRabbit or Copilot, or a NAME.review-data.json beside it."
        )
    if not run.job.read_comments or review.coverage.status == "failed":
        return review
    run.progress("Reading other reviewers' comments")
    try:
        comments = run.job.read_comments().comments(run.settings.default_review_source)
    except AssayError as error:
        if is_required:
            raise
        return review.adding(notes=[translator(review.language)("audit.fetch_failed", error=error)])
    return audit_comments(run, review, comments if run.job.all_bot_reviews else latest_only(comments))


def audit_comments(run: Run, review: Review, comments: list[Finding]) -> Review:
    """Every comment ends up in the review, whether or not a model reads it."""
    t = translator(review.language)
    comments = [_prepared(in_cell_lines(comment, run.change), run) for comment in comments]
    review = review.adding(findings=comments)
    waiting = [comment for comment in comments if not comment.reason]
    if not waiting:
        return review
    if not run.model:
        return review.updating(_unread(comment, t("audit.no_model")) for comment in waiting)
    run.progress(f"Auditing {len(waiting)} comment(s)")
    out_of_scope = {file.path for file in review.files if file.scope == "out"}
    audited = assess(waiting, run.model, run.context, review.language, out_of_scope)
    missed = [comment for comment in audited.findings if comment.audit and comment.audit.outcome == "unread"]
    review = review.updating(audited.findings).updating(_unread(comment, t("audit.no_answer")) for comment in missed)
    causes = "; ".join(dict.fromkeys(audited.errors))
    return review.adding(gaps=[t("audit.missed", count=len(missed), causes=causes)] if missed else [])


def _prepared(comment: Finding, run: Run) -> Finding:
    """With its code attached and, if no model is to read it, the reason."""
    assert comment.audit
    t = translator(run.settings.output_language)
    facts, file = comment.audit, run.change.by_path.get(comment.path or "")
    is_excluded = comment.path and matcher(run.settings.exclude)(comment.path)
    if skipped := (file and file.skipped) or (is_excluded and "`exclude`"):
        comment = comment.but(audit=facts.but(written_on=""))
    elif not facts.outdated:  # Other code stands at an outdated comment's lines.
        comment = anchor(comment, run.change)
    if facts.outcome == "earlier_round":
        return _unread(comment, t("audit.earlier_round")).but(disposition="dropped")
    return _unread(comment, t("audit.skipped_file", reason=skipped)) if skipped else comment


def _unread(comment: Finding, why: str) -> Finding:
    assert comment.audit
    return comment.but(audit=comment.audit.but(why=why), reason=why)
