"""Writing a new round into the document, and making its fixes."""

import os
from collections.abc import Sequence
from dataclasses import replace

from assay.errors import AssayError
from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.findings.severity import is_smaller
from assay.fix import commits, log, selection
from assay.fix.check_command import check_command
from assay.fix.edits import Unfit
from assay.fix.fair_check import checked_edits
from assay.fix.plan import FixPlan, drop_unapproved, plan_fixes
from assay.report.markdown import render_template
from assay.rounds.artifacts import NAMES, Journal, now
from assay.rounds.bot_comments import latest_comments, new_rows
from assay.rounds.context import RoundContext
from assay.rounds.document import render_blocks
from assay.rounds.record import Decision, Meta
from assay.rounds.repository import ticket_in
from assay.store.database import Database


def draft_round(context: RoundContext, review: Review, earlier: Sequence[Decision]) -> None:
    details, artifacts, source = context.details, context.artifacts, context.settings.default_review_source
    meta = Meta(
        round_number=context.number,
        status="draft",
        created_at=now(),
        updated_at=now(),
        pr_number=details.pull.number,
        ticket_id=ticket_in(details.head_branch),
        repo=details.pull.repository,
        branch=details.head_branch,
        head_sha=details.head_sha,
        review_id=review.id,
        review_source=source,
        **latest_comments(context.discussion, source).model_dump(),
        artifact_dir=artifacts.name,
        artifacts={key: f"{artifacts.name}/{file}" for key, file in NAMES.items()},
        # Relative, because the document is pushed.
        worktree={"path": os.path.relpath(context.work.folder, artifacts.root), "push_remote": context.remote},
    )
    rows = new_rows(context.discussion, source, review, earlier)
    findings = selection.fixable(review)
    heading = render_template("round.md.j2", review, number=context.number, findings=findings, rows=rows)
    artifacts.save_journal(Journal(folder=str(context.work.folder), coverage=review.coverage.status))
    log.append(context.document_path, f"{heading}\n{render_blocks(meta, rows)}")


def plan_round_fixes(context: RoundContext, review: Review, database: Database, journal: Journal) -> FixPlan:
    """Whole files are committed later, so one that holds the user's uncommitted edits is left alone."""
    request = context.request
    own = _fix_self_findings(context, review) if request.fix_self else []
    findings = {finding.id: finding for finding in [*selection.named_findings(review, request.findings), *own]}
    with request.working() as progress:
        wanted = [finding for finding in findings.values() if finding.id not in journal.findings]
        plan = plan_fixes(context.work, review, wanted, context.settings, database, progress)
    for fix in plan.fixes:
        for path in fix.paths:
            entry, blob = commits.committed(context.work, path), commits.store(context.work, path, plan.originals[path])
            if blob not in (entry and entry.blob, journal.fixed.get(path)):
                plan.skip(fix.finding, Unfit("dirty", path=path))
                break
    drop_unapproved(plan, request.consent)
    if plan.fixes:
        request.consent.to_run(check_command(context.work.folder, context.settings))
    return plan


def _fix_self_findings(context: RoundContext, review: Review) -> list[Finding]:
    """Each reading finds new smaller points, and each push starts a round. So only one round fixes those unasked."""
    before = (replace(context.artifacts, round_number=number) for number in range(1, context.number))
    has_fixed = any(artifacts.journal().findings for artifacts in before)
    return [
        finding
        for finding in selection.fixable(review)
        if finding.owner == "fix_self" and not (has_fixed and finding.is_opinion and is_smaller(finding.severity))
    ]


def apply_round_fixes(context: RoundContext, plan: FixPlan) -> None:
    """The fixes stay uncommitted until the round goes live, which runs the check again."""
    work, journal, viewer = context.work, context.artifacts.journal(), context.forge.viewer()
    reviewer = viewer.login if viewer else log.reviewer_name(work)
    with checked_edits(work, plan, check_command(work.folder, context.settings)) as checked:
        if plan.fixes:
            blobs = {path: commits.store(work, path, content) for path, content in plan.contents(plan.fixes).items()}
            ids = (*journal.findings, *(fix.finding.id for fix in plan.fixes))
            entry = log.render_log(plan, context.document().text, context.number, reviewer, checked)
            log.append(context.document_path, entry)
            journal = journal.but(folder=str(work.folder), fixed=journal.fixed | blobs, findings=ids)
            context.artifacts.save_journal(journal)
    if checked.problem:
        raise AssayError(checked.problem)
