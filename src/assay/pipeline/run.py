"""The one pipeline: run a job's stages, let the ledger decide, and store the review."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib import import_module

from assay.change.model import FileChange
from assay.change.skip_rules import OUTSIDE_PATHS, UNCONFIRMED, is_skipped_on_evidence
from assay.findings.cells import review_in_stored_lines
from assay.findings.ledger import recommend
from assay.findings.record import digest
from assay.findings.review import Coverage, CoverageStatus, Review, ReviewedFile, Target, Usage
from assay.models.routes import has_model
from assay.models.runner import CachedTaskRunner
from assay.models.task_log import TaskLog
from assay.models.usage import Spending
from assay.pipeline.cancellation import Cancellation
from assay.pipeline.job import Job, Progress, Run, Stage
from assay.pipeline.parallel import in_parallel
from assay.pipeline.remember import branch_review
from assay.pipeline.seal import Sealer
from assay.report.locales import translate
from assay.store.branches import save_branch_review
from assay.store.database import Database, StoreError
from assay.store.reviews import latest_attempt, save_review


def run_review(
    job: Job,
    database: Database,
    progress: Progress = lambda status: None,
    *,
    cancellation: Cancellation | None = None,
    spent: Callable[[Usage], None] = lambda usage: None,
    whole: Spending | None = None,
) -> Review:
    """Run again, it returns the stored review if its seal holds, and else repeats the stages over the stored answers.

    The latter is also how a review resumes. `spent` is told the usage however the review ends.
    """
    started, cancellation = time.monotonic(), cancellation or Cancellation()
    subject = f"{job.fingerprint.code}:{job.fingerprint.whole}"
    attempt = _attempt(job, database, subject)
    review, runner = blank_review(job, attempt), None
    sealer = Sealer(job, database)
    seal: str | None
    with ExitStack() as stack:
        if has_model(job.settings):
            runner = CachedTaskRunner(job.settings, database, job.change, attempt, progress, whole)
            stack.callback(lambda: spent(runner.usage))
            cancellation.abort_calls = stack.enter_context(runner).stop
        if stored := sealer.intact(review.id):
            recalled = Usage(cached=len({task.id for task in stored.review.tasks}))
            review, seal = stored.review.but(created_at=review.created_at, usage=recalled), stored.seal
        else:
            log = TaskLog(runner) if runner else None
            review = _run_stages(Run(job, log, progress), review, cancellation)
            if runner and log:
                review = review.but(usage=runner.usage, tasks=log.tasks).adding(notes=runner.notes)
            had_fault = runner and log and (log.has_failed or runner.notes)
            seal = None if had_fault else sealer.seal(review)
        cancellation.check()
    review = review.but(seconds=round(time.monotonic() - started, 2))
    try:
        save_review(database, review, subject, attempt, seal)
        if job.recalled.memory:
            save_branch_review(database, branch_review(job, review, job.recalled.memory))
    except StoreError as error:
        if job.preset.can_post:  # Posting once, and only once, rests on the stored review.
            raise
        review = review.adding(notes=[translate(review.language, "report.not_saved"), str(error)])
    return review


def _run_stages(run: Run, review: Review, cancellation: Cancellation) -> Review:
    for stage in map(_stage, run.job.stages):
        cancellation.check()
        review = stage(run, review)
    return _conclude(run, review_in_stored_lines(review, run.change))


def _stage(name: str | tuple[str, ...]) -> Stage:
    if not isinstance(name, str):
        return in_parallel(*map(_stage, name))
    stage: Stage = getattr(import_module(f"assay.pipeline.stages.{name}"), name)
    return stage


def _attempt(job: Job, database: Database, subject: str) -> int:
    """Which set of stored answers to use. `--fresh` starts another, which does not disturb other stored reviews.

    An attempt counts only once its review is stored, so an interrupted fresh review resumes instead of starting over.
    """
    own = None if job.fresh else latest_attempt(database, subject)
    if own is not None:
        return own
    newest = latest_attempt(database, job.fingerprint.code)
    return 0 if newest is None else newest + job.fresh


def _conclude(run: Run, review: Review) -> Review:
    opinions = [finding for finding in review.findings if finding.evidence != "checked" and not finding.audit]
    if opinions and all(finding.dropped_by == "grounding" for finding in opinions):
        review = review.adding(
            notes=["Nothing that the model reported could be placed in the code. It may be too weak."]
        )
    if run.job.paths:
        review = review.adding(gaps=[translate(review.language, "earlier.only_paths", paths=", ".join(run.job.paths))])
    if run.job.personas:
        unread = [file for file in review.files if file.skipped and not is_skipped_on_evidence(file.skipped)]
        for reason in dict.fromkeys(
            file.skipped for file in unread if file.skipped not in (UNCONFIRMED, OUTSIDE_PATHS)
        ):
            first, *more = (file.path for file in unread if file.skipped == reason)
            subject = f"{first} and {len(more)} more were" if more else f"{first} was"
            review = review.adding(gaps=[f"{subject} not read: {reason}."])
    asked = [reviewer for reviewer in review.reviewers if reviewer.status != "skipped"]
    status: CoverageStatus = "partial" if review.coverage.gaps else "complete" if run.model else "static_only"
    if review.coverage.status == "failed" or (asked and not any(reviewer.task_ids for reviewer in asked)):
        status = "failed"
    review = review.but(coverage=review.coverage.but(status=status))
    return review.but(verdict=recommend(review, run.settings.confidence_floor))


def blank_review(job: Job, attempt: int) -> Review:
    """The review before any stage has run."""
    change, skims = job.change, job.preset.out_of_scope == "skim"
    unread = {file.path for file in job.to_read} | {file.path for file in change.files if skims and file.scope == "out"}
    title = change.intent.title or (change.commits[-1].message.partition("\n")[0] if change.commits else "")
    return Review(
        id=digest(job.fingerprint.whole, attempt, job.recalled.builds_on),
        verdict="comment",
        coverage=Coverage(status="partial"),
        target=Target(
            label=change.label,
            base=change.base_sha,
            head=change.head_sha,
            title=title,
            author=change.intent.author,
            branch=change.branch,
            uncommitted=change.uncommitted,
            checkout=str(change.checkout) if change.checkout else None,
            pull=job.pull,
            tree=job.recalled.memory.head_tree if job.recalled.memory else None,
            paths=job.paths,
        ),
        preset=job.settings.preset,
        model=job.settings.model,
        created_at=datetime.now(UTC),
        language=job.settings.output_language,
        files=tuple(_listed(file, read=file.path not in unread) for file in change.files),
        notes=job.notes,
        basis=job.fingerprint.method,
        fingerprint=job.fingerprint.whole,
        description_digest=digest(change.intent.description),
        builds_on=job.recalled.builds_on,
        fresh=job.fresh,
        summary_comment=job.settings.summary_comment,
    )


def _listed(file: FileChange, *, read: bool) -> ReviewedFile:
    return ReviewedFile(
        path=file.path,
        status=file.status,
        scope=file.scope,
        skipped=file.skipped,
        old_path=file.old_path if file.old_path != file.path else None,
        additions=len(file.added),
        deletions=len(file.removed),
        hunks=file.commentable,
        read=read and not file.skipped,
    )
