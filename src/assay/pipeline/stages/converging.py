"""The stage that settles what earlier reviews raised, so that nothing is said twice."""

from collections.abc import Mapping, Sequence

from assay.findings.earlier import RESOLVED, EarlierFinding
from assay.findings.record import digest
from assay.findings.repeats import code_is_gone, find_repeats, is_doubtful, is_tracked, relocate, without_repeats
from assay.findings.review import Review
from assay.pipeline.job import Run
from assay.reviewers.follow_up import FollowUp, follow_up
from assay.settings.schema import Settings

_BASIS = {"model", "preset", "roles", "passes", "path_rules", "exclude", "judge", "prove", "conventions"}


def basis_of(settings: Settings) -> str:
    return digest(settings.model_dump(mode="json", include=_BASIS), length=8)


def converge(run: Run, review: Review) -> Review:
    review = review.but(basis=basis_of(run.settings))
    earlier = [relocate(finding, run.change) for finding in run.job.earlier]
    if not earlier:
        return review
    repeats = find_repeats(review.findings, earlier)
    doubtful = {new.id for new in review.findings if new.id in repeats and is_doubtful(new, repeats[new.id])}
    answer = _ask(run, review, earlier, {id: old for id, old in repeats.items() if id not in doubtful})
    # Where the follow-up is silent, or there is none, a finding in the same place stays a repeat.
    repeats = {id: old for id, old in repeats.items() if id not in answer.different} | answer.repeats
    raised_again = {finding.id for finding in repeats.values()}
    settled = [_settle(finding, finding.id in raised_again, answer, run, review) for finding in earlier]
    review = without_repeats(review, repeats, earlier).adding(notes=answer.notes)
    return review.but(earlier=tuple(filter(is_tracked, settled)))


def _ask(
    run: Run, review: Review, earlier: Sequence[EarlierFinding], repeats: Mapping[str, EarlierFinding]
) -> FollowUp:
    """A fix can lie far from the quoted line, and a rewritten line can be as wrong as before."""
    opinions = [finding for finding in earlier if is_tracked(finding) and finding.evidence != "checked"]
    undecided = [finding for finding in opinions if finding.is_open and finding not in repeats.values()]
    paths = {finding.path for finding in opinions}
    new = [
        finding
        for finding in review.findings
        if finding.is_live_issue and finding.evidence != "checked" and not finding.audit
        if finding.path in paths and finding.id not in repeats
    ]
    if not (run.model and run.settings.judge and run.job.to_read and (undecided or new)):
        return FollowUp()
    run.progress("Checking earlier findings")
    related = [finding for finding in opinions if finding in undecided or any(f.path == finding.path for f in new)]
    return follow_up(related, new, run.job.to_read, run.model, run.material, run.settings.output_language)


def _settle(earlier: EarlierFinding, raised_again: bool, answer: FollowUp, run: Run, review: Review) -> EarlierFinding:
    if raised_again:
        return earlier.now("open", "It was found again.") if earlier.status != "wont_fix" else earlier
    if not earlier.is_open:
        # People also resolve a thread once they have fixed it. Unlike a dismissed finding, that one can come back.
        closed_by_fix = earlier.changed and earlier.reason == RESOLVED and code_is_gone(earlier)
        return earlier.now("fixed", "Its code was changed, and its thread resolved.") if closed_by_fix else earlier
    file = run.change.by_path.get(earlier.path or "")
    if earlier.id in answer.failed or (file and file.skipped):
        return earlier
    if ruling := answer.rulings.get(earlier.id):
        return earlier.now(*ruling)
    if review.coverage.gaps:  # Silence means nothing where something went unread.
        return earlier
    if earlier.evidence == "checked":
        return earlier.now("fixed", "The check no longer reports it.")
    if code_is_gone(earlier) and run.model and run.job.unreviewed != ():
        return earlier.now("fixed", "Its code was changed, and the review of the new code did not raise it.")
    return earlier
