"""The one pipeline."""

import time
from collections.abc import Callable
from contextlib import ExitStack

from assay.findings.review import Review, Usage
from assay.models.routes import parse_route
from assay.models.runner import CachedTaskRunner
from assay.models.task_log import TaskLog
from assay.pipeline.documents import scoped
from assay.pipeline.fingerprint import blank_review, subject_of
from assay.pipeline.job import Job, Progress, Run, Stage
from assay.pipeline.parallel import together
from assay.pipeline.stages import staff, triage
from assay.pipeline.stages.auditing import audit
from assay.pipeline.stages.checking import check
from assay.pipeline.stages.consolidating import consolidate
from assay.pipeline.stages.converging import converge
from assay.pipeline.stages.deciding import challenge, conclude, filter_findings, merge_duplicates
from assay.pipeline.stages.describing import describe, settle_description, verify_description
from assay.pipeline.stages.mentoring import ask_mentor, check_walkthroughs, classify, look_again
from assay.pipeline.stages.proving import check_claims, prove, vet_suggestions
from assay.pipeline.stages.remarks import remark
from assay.pipeline.stages.reviewing import ask_reviewers
from assay.report.locales import translate
from assay.settings.presets import load_preset
from assay.store.database import Database, StoreError
from assay.store.reviews import latest_attempt, save_review

STAGES: tuple[Stage, ...] = (
    remark,
    describe,
    together(ask_reviewers, ask_mentor, verify_description, check),
    look_again,
    merge_duplicates,
    check_claims,
    staff.require_core_reviewers,
    audit,
    check_walkthroughs,
    staff.give_handles,
    challenge,
    prove,
    vet_suggestions,
    converge,
    filter_findings,
    settle_description,
    classify,
    consolidate,
    conclude,
)
TRIAGE_STAGES: tuple[Stage, ...] = (triage.triage,)


def run_review(
    job: Job,
    database: Database,
    progress: Progress = lambda status: None,
    spent: Callable[[Usage], None] = lambda usage: None,
    stoppable: Callable[[Callable[[], None]], None] = lambda stop: None,
) -> Review:
    """Review and store. Run again, it repeats the stages over the stored answers, which is also how it resumes.

    `progress` may raise to stop the review. `spent` is told the usage however the review ends. `stoppable` is
    handed a function that cancels the model's calls, from any thread.
    """
    started = time.monotonic()
    preset = load_preset(job.settings.preset)
    job = staff.prepare_staff(scoped(job))
    subject = subject_of(job)
    # An attempt counts once it is stored, so an interrupted fresh review resumes instead of starting over.
    finished = latest_attempt(database, subject)
    attempt = 0 if finished is None else finished + job.fresh
    review = blank_review(job, attempt)
    has_model = parse_route(job.settings.model).kind != "none"
    asker = CachedTaskRunner(job.settings, database, job.change, attempt, progress) if has_model else None
    with ExitStack() as stack:
        if asker:
            stack.callback(lambda: spent(asker.usage))
            stack.enter_context(asker)
            stoppable(asker.stop)
        model = TaskLog(asker) if asker else None
        run = Run(job, preset, model, progress)
        for stage in TRIAGE_STAGES if preset.audit_only else STAGES:
            review = stage(run, review)
        progress("Finishing")
    review = review.but(usage=asker.usage if asker else Usage(), seconds=round(time.monotonic() - started, 2))
    review = review.but(tasks=model.tasks if model else ())
    try:
        save_review(database, review, subject, attempt)
    except StoreError as error:
        if preset.can_post:  # Posting once, and only once, rests on the stored review.
            raise
        review = review.adding(notes=[translate(review.language, "staff.not_saved"), str(error)])
    return review
