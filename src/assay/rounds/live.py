"""Verifying a round, previewing it and going live."""

from collections.abc import Sequence

from assay.errors import AssayError, UsageError
from assay.fix.check_command import check_command, run_check
from assay.fix.commits import check_can_commit
from assay.fix.plan import Consent
from assay.pulls.discussion import Discussion, read_discussion
from assay.rounds import push as pushing
from assay.rounds.artifacts import NAMES, now
from assay.rounds.bot_comments import latest_comments
from assay.rounds.context import RoundContext
from assay.rounds.push import Push
from assay.rounds.record import Decision, Meta
from assay.rounds.replies import Steps, carry_out, plan_steps


def verify(site: RoundContext, discussion: Discussion, *, live: bool) -> bool:
    """Stops a round that the pull request has overtaken. Returns whether the round's commit is on the remote."""
    meta, ours = site.meta(), site.artifacts.journal().commit
    if meta.status == "blocked":
        raise UsageError(
            f"Round {site.number} is blocked. Start the next with --new-round or, "
            f'if the cause has gone, set its status to "draft" in {site.document_path}.'
        )
    head = pushing.remote_head(site) if live or ours else site.details.head_sha
    is_pushed = ours is not None and head == ours
    if is_pushed:
        site.move("written")
        pushing.follow_push(site)
    problem = meta.drift(latest_comments(discussion, meta.review_source))
    if head != meta.head_sha and not is_pushed:
        problem = f"{site.details.head_branch} has moved from {meta.head_sha[:7]} to {head[:7] if head else 'nowhere'}"
    if problem:
        if live:
            site.move("overtaken")
        raise AssayError(
            f"Round {site.number} is out of date: {problem}. It was stopped, and is {site.meta().status}. "
            "Start the next with --new-round, which keeps your decisions on unchanged comments."
        )
    return is_pushed


def preview(site: RoundContext, discussion: Discussion) -> tuple[list[Decision], Steps]:
    document = site.document()
    rows = document.decisions(document.meta(site.number))
    steps = plan_steps(rows, discussion, site.settings.output_language)
    _keep_steps(site, steps, dry_run=True)
    site.move("previewed")
    _keep_decisions(site, site.meta(), rows)
    return rows, steps


def go_live(site: RoundContext, rows: Sequence[Decision], push: Push | None, consent: Consent) -> Steps:
    """`push` is None where an earlier run made it."""
    if pending := [str(row.comment_id) for row in rows if row.verdict == "pending"]:
        raise UsageError(
            f"Nothing was committed or posted: these comments are still pending: {', '.join(pending)}. "
            f"Give each a verdict and a reason in {site.document_path}."
        )
    if push:
        _check(site, push, consent)
    discussion = read_discussion(site.forge, site.details)  # The check, or the review, may have taken minutes.
    document = site.document()
    if list(rows) != document.decisions(document.meta(site.number)):
        raise UsageError(f"The decisions in {document.path} were edited during this run. Run it again.")
    if not verify(site, discussion, live=True) and push:
        pushing.push(site, site.meta())
        site.move("written")
        pushing.follow_push(site)
    site.move("written")
    steps = plan_steps(rows, discussion, site.settings.output_language)
    try:
        carry_out(steps, site.forge, site.details.pull.number, discussion)
        if not steps.errors:
            site.move("finished")
            site.artifacts.keep(site.artifacts.journal().but(finished=True))
    finally:
        _keep_steps(site, steps, dry_run=False)
        _keep_decisions(site, site.meta(), rows)
    if steps.errors:
        causes = " ".join(steps.errors)
        raise AssayError(f"Round {site.number} is mutation-partial. {causes}\nRun the same command to finish it.")
    return steps


def _check(site: RoundContext, push: Push, consent: Consent) -> None:
    check_can_commit(site.work)
    has_code = push.commits or set(push.files) - {site.document_name}
    if has_code and (command := check_command(site.work.folder, site.settings)):
        consent.to_run(command)
        run_check(site.work.folder, command)


def _keep_steps(site: RoundContext, steps: Steps, *, dry_run: bool) -> None:
    for key, entries in (("reply_output", steps.replies), ("resolve_output", steps.resolutions)):
        site.artifacts.write(NAMES[key], {"dry_run": dry_run, "entries": [step.model_dump() for step in entries]})


def _keep_decisions(site: RoundContext, meta: Meta, rows: Sequence[Decision]) -> None:
    decisions = {
        "version": 1,
        "generated_at": now(),
        "review_doc_path": site.document_path,
        "review_data_path": site.artifacts.path(NAMES["review_data_json"]),
        **meta.model_dump(include={"pr_number", "repo", "round_number", "review_source"}),
        "round_status": meta.status,
        "entries": [row.model_dump() for row in rows],
    }
    site.artifacts.write(NAMES["decisions_json"], decisions)
