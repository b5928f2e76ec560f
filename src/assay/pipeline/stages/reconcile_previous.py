"""Settles what earlier reviews raised, so that nothing is said twice and nothing is forgotten."""

from collections.abc import Mapping, Sequence

from assay.change.diff import overlap
from assay.findings.earlier import EarlierFinding
from assay.findings.finding import Finding
from assay.findings.reconcile import beside_others, catch_up, kept_current, with_earlier
from assay.findings.repeats import code_is_gone, find_repeats, is_doubtful, likeliest_originals, relocate
from assay.findings.review import Review
from assay.findings.severity import is_smaller, rank
from assay.pipeline.earlier_proofs import with_proofs
from assay.pipeline.job import Run
from assay.reviewers.follow_up import FollowUp, follow_up

_COMPARED_POINTS = 8
"""How many earlier smaller points a new finding is compared with."""


def reconcile_previous(run: Run, review: Review) -> Review:
    earlier = [relocate(finding, run.change) for finding in run.job.recalled.earlier]
    repeats = find_repeats(review.findings, earlier)
    doubtful = {new.id for new in review.findings if new.id in repeats and is_doubtful(new, repeats[new.id])}
    answer = _ask(run, review, earlier, {id: old for id, old in repeats.items() if id not in doubtful})
    # Where the follow-up is silent, or there is none, a finding in the same place stays a repeat.
    repeats = {id: old for id, old in repeats.items() if id not in answer.different} | answer.repeats
    repeated_by = {repeats[new.id].id: new for new in review.findings if new.id in repeats}
    review = with_earlier(review, earlier, repeats, answer.repeats).adding(notes=answer.notes)
    twins = {old.id for old in earlier if old.unaccounted} & {new.repeats for new in review.findings}
    raised_again = {old.id for old in repeats.values()} | twins
    settled = (old if old.id in raised_again else _settle(old, answer, run, review) for old in review.earlier)
    review = catch_up(review.but(earlier=tuple(settled)), run.job.recalled.own, own=True)
    if not run.job.recalled.memory:
        return review
    undecided = {*answer.failed, *(id for id, ruling in answer.rulings.items() if ruling[0] != "fixed")}
    return with_proofs(run, _with_memory(run, review, repeated_by), repeated_by, undecided)


def _with_memory(run: Run, review: Review, repeated_by: Mapping[str, Finding]) -> Review:
    """A local branch also remembers its other reviews of this very code, and each finding's excerpt and suggestion."""
    recalled, ruled_on = run.job.recalled, {old.id for old in review.earlier}
    ruled_on |= {old.id for old in find_repeats(review.findings, recalled.alongside).values()}
    review = beside_others(review, recalled.alongside)
    quotes = {old.id: old.quote for old in (*recalled.earlier, *recalled.alongside)}
    settled = (old if old.id in ruled_on else _settle(old, FollowUp(), run, review) for old in review.earlier)
    current = (kept_current(old, quotes[old.id], repeated_by.get(old.id), run.change) for old in settled)
    return review.but(earlier=tuple(current))


def _ask(
    run: Run, review: Review, earlier: Sequence[EarlierFinding], repeats: Mapping[str, EarlierFinding]
) -> FollowUp:
    """Ask the model which earlier findings are fixed, and which new findings only repeat one."""
    opinions = [finding for finding in earlier if finding.is_tracked and finding.evidence != "checked"]
    found_again = {old.id for old in repeats.values()}
    undecided = [old for old in opinions if old.is_outstanding and old.id not in found_again and _is_due(old, run)]
    paths = {finding.path for finding in opinions}
    new = [
        finding
        for finding in review.findings
        if finding.is_live_issue and finding.evidence != "checked" and not finding.audit
        if finding.path in paths and finding.id not in repeats
    ]
    points = [old for old in opinions if is_smaller(old.severity)]
    compared = [old for old in opinions if not is_smaller(old.severity) and any(f.path == old.path for f in new)]
    compared += [old for finding in new for old in likeliest_originals(finding, points, _COMPARED_POINTS)]
    asked = {old.id for old in (*undecided, *compared)}
    if not (run.model and run.settings.judge and run.job.to_read and asked):
        return FollowUp()
    run.progress("Checking earlier findings")
    related = [old for old in opinions if old.id in asked]
    return follow_up(related, new, run.job.to_read, run.model, run.context, run.settings.output_language)


def _is_due(old: EarlierFinding, run: Run) -> bool:
    """Whether to ask if it was fixed. Smaller points are many, so most wait for a push that comes near their code."""
    if not run.job.covers(old.path):
        return False
    has_thread = old.in_diff and not run.job.recalled.memory
    can_fail = run.settings.fail_on and rank(old.severity) >= rank(run.settings.fail_on)
    if not is_smaller(old.severity) or has_thread or can_fail:
        return True
    if code_is_gone(old):  # The reading of the code that replaced it settles that.
        return False
    spans = [span for file in run.job.to_read if file.path == old.path for span in file.spans]
    return bool(overlap(spans, old.side, old.start_line, old.end_line or old.start_line) if old.start_line else spans)


def _settle(old: EarlierFinding, answer: FollowUp, run: Run, review: Review) -> EarlierFinding:
    """The status of an earlier finding that this review did not raise again."""
    head, file = review.target.state, run.change.by_path.get(old.path or "")
    gone = code_is_gone(old) and (run.change.source_read or old.in_diff)
    if not run.job.covers(old.path):
        return old
    if not old.is_outstanding:
        # People also resolve a thread once they have fixed it. Unlike a dismissed finding, that one can come back.
        resolved = old.changed and old.dismissal and old.dismissal.how == "thread"
        return old.with_status("fixed", "Its code was changed, and its thread resolved.") if resolved and gone else old
    if run.job.recalled.memory and not run.change.files:
        return old.with_status("fixed", "The fixes took the whole change back.")
    said = (each.text[:50] for each in (review.git_truth.claims if review.git_truth else ()))
    if (old.rule or "").startswith("claim-") and not any(text in old.title for text in said):
        return old.with_status("fixed", "The description no longer says so.")
    is_unread = file and file.skipped and old.evidence != "checked" and not old.unaccounted
    if old.id in answer.failed or is_unread:
        return old
    # Without a push a model's finding cannot have been fixed, whatever another reading makes of it.
    if old.seen_at == head and old.evidence != "checked" and not (old.unaccounted and run.job.fresh):
        return old
    if ruling := answer.rulings.get(old.id):
        if ruling[0] == "fixed":
            return old.with_status(*ruling)
        # A quote that is gone says nothing any more, and must not pass for a fix later.
        return old.but(reason=ruling[1] if old.is_open else old.reason, seen_at=head, quote="" if gone else old.quote)
    reason = None if review.coverage.gaps else _fixed_by_silence(old, gone, run, review)
    return old.with_status("fixed", reason) if reason else old


def _fixed_by_silence(old: EarlierFinding, gone: bool, run: Run, review: Review) -> str | None:
    """Silence counts only from a check that ran, or from reviewers who read the code again."""
    job = run.job
    if old.unaccounted:
        read_again = job.recalled.unreviewed is None or any(file.path == old.path for file in job.to_read)
        return "Its code was read again, and it was not raised." if run.model and read_again else None
    if old.evidence == "checked":
        return "The check no longer reports it." if gone or set(old.sources) <= set(review.checks) else None
    if gone and run.model and (job.to_read or not run.settings.judge):
        return "Its code was changed, and the review of the new code did not raise it."
    return None
