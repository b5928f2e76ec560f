"""What Assay has already said on a pull request, read back from the forge so that no database is needed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from assay.change.git import Git, GitError
from assay.change.interdiff import new_since
from assay.change.model import FileChange
from assay.change.reader import ChangeTooLarge, read_change
from assay.change.revisions import open_commits
from assay.change.secrets import mask
from assay.findings.earlier import RESOLVED, EarlierFinding
from assay.forge.clones import fetch_commit
from assay.forge.protocol import Account, Forge, ForgeError, PostedReview, PullDetails, Thread
from assay.pipeline.job import Job
from assay.pipeline.stages.converging import basis_of
from assay.report.locales import translate
from assay.report.markers import FindingMarker, ReviewMarker, parse_finding_marker, parse_review_marker

_DISMISSAL = re.compile(
    r"^[\s*_]*(?:(?:this|that|it)(?: is|['’]s) (?:an? )?)?"
    r"(?:won['’]?t[ -]?fix|will not fix|false positive|not a bug|by design|intentional|(?:works as )?intended"
    r"|dismiss(?:ed)?|오탐|의도된|수정하지 않)(?![a-z])(?![^.\n]*\?)",
    re.IGNORECASE,
)


class OwnReview(NamedTuple):
    posted: PostedReview
    marker: ReviewMarker


@dataclass(frozen=True)
class History:
    viewer: Account | None
    reviews: tuple[OwnReview, ...]
    """Oldest first."""
    has_draft: bool
    threads: dict[str, Thread]
    """Assay's own, by the id of their finding."""
    dismissals: dict[str, str]
    """Why each dismissed finding counts as that, by its id."""

    def earlier(self, reviews: Sequence[OwnReview]) -> list[EarlierFinding]:
        """The findings of these reviews, with the status that they last gave or that a person has given since."""
        found: dict[str, EarlierFinding] = {}
        for own in reviews:
            found |= {finding.id: finding for finding in self.raised_in(own)}
            for id, status in own.marker.statuses.items():
                if id in found:
                    found[id] = found[id].but(status=status)
        # A dismissal holds for the findings of the other reviews too.
        others = (finding for own in self.reviews for finding in self.raised_in(own) if finding.id in self.dismissals)
        found = {finding.id: finding for finding in others} | found
        return [
            finding.now("wont_fix", self.dismissals[id]) if finding.is_open and id in self.dismissals else finding
            for id, finding in found.items()
        ]

    def raised_in(self, own: OwnReview) -> list[EarlierFinding]:
        raised = [_as_earlier(marker, marker.line, own.posted.url) for marker in own.marker.findings]
        for thread in self.threads.values():
            first = thread.comments[0]
            if first.review_id == own.posted.id and (marker := parse_finding_marker(first.body)):
                raised.append(_as_earlier(marker, thread.start_line or thread.line, first.url))
        return raised


def own_reviews(reviews: Sequence[PostedReview], viewer: Account | None) -> list[OwnReview]:
    """Anyone can paste a marker, so the author must match too."""
    ours = (review for review in reviews if review.author.is_same(viewer) and review.state != "pending")
    return [OwnReview(review, marker) for review in ours if (marker := parse_review_marker(review.body))]


def read_history(forge: Forge, details: PullDetails) -> History:
    number, viewer = details.pull.number, forge.viewer()
    everyones = forge.reviews(number) if viewer else []
    reviews = own_reviews(everyones, viewer)
    has_draft = any(review.state == "pending" and review.author.is_same(viewer) for review in everyones)
    ids = {own.posted.id for own in reviews}
    threads = {
        marker.id: thread
        for thread in (forge.threads(number) if reviews else ())
        if thread.comments[0].review_id in ids and (marker := parse_finding_marker(thread.comments[0].body))
    }
    history = History(viewer, tuple(reviews), has_draft, threads, {})
    return replace(history, dismissals=_dismissals(history, _may_dismiss(forge, details)))


def with_history(job: Job, forge: Forge, details: PullDetails, git: Git | None) -> Job:
    """The job, narrowed to what is new and told what was raised before."""
    history, basis = read_history(forge, details), basis_of(job.settings)
    # Leaving out what this very command has posted makes running it again the same job, with the same result.
    same = (details.head_sha, basis)
    reviews = [own for own in history.reviews if job.fresh or (own.marker.head, own.marker.basis) != same]
    job = replace(job, earlier=tuple(history.earlier(reviews)))
    notes = []
    if any(thread.id is None for thread in history.threads.values()):
        notes.append(translate(job.settings.output_language, "earlier.no_thread_state"))
    covered = [own.marker for own in reviews if own.marker.coverage == "complete" and own.marker.basis == basis]
    if covered and git and not job.fresh:
        unreviewed = _unreviewed(job, covered[-1], forge, details, git)
        key = "all_again" if unreviewed is None else "only_new" if unreviewed else "nothing_new"
        notes.append(translate(job.settings.output_language, f"earlier.{key}", commit=covered[-1].head[:7]))
        job = replace(job, unreviewed=unreviewed)
    return replace(job, notes=(*job.notes, *notes))


def _unreviewed(
    job: Job, covered: ReviewMarker, forge: Forge, details: PullDetails, git: Git
) -> tuple[FileChange, ...] | None:
    try:
        for commit in (covered.head, covered.base):
            fetch_commit(git, forge, details, commit)
        with open_commits(git, covered.base, covered.head, "") as revisions:
            return new_since(read_change(revisions, job.settings.exclude), job.change)
    except (GitError, ChangeTooLarge):  # A commit that was force-pushed away need not be kept for ever.
        return None


def _as_earlier(marker: FindingMarker, line: int | None, url: str) -> EarlierFinding:
    return EarlierFinding(
        **marker.model_dump(include={"id", "kind", "severity", "category", "rule", "path", "side", "evidence"}),
        title=mask(marker.title),
        body=mask(marker.body),
        quote=mask(marker.quote),
        start_line=line,
        end_line=line and line + marker.quote.count("\n"),
        disposition="unsure" if marker.unsure else "shown",
        url=url,
    )


def _may_dismiss(forge: Forge, details: PullDetails) -> Callable[[Account], bool]:
    """The people whom the forge would let resolve the thread."""

    @cache
    def may_dismiss(account: Account) -> bool:
        if account.is_same(details.author):
            return True
        try:
            return bool(account.login) and not account.is_bot and forge.permission(account.login) in ("admin", "write")
        except ForgeError as error:
            if not error.permanent:
                raise
            return False

    return may_dismiss


def _dismissals(history: History, may_dismiss: Callable[[Account], bool]) -> dict[str, str]:
    # Assay itself resolves threads and dismisses reviews, but only over findings that it has called fixed.
    once_fixed = {id for own in history.reviews for id, status in own.marker.statuses.items() if status == "fixed"}
    dismissed = {
        finding.id: "Its review was dismissed."
        for own in history.reviews
        if own.posted.state == "dismissed" and own.marker.verdict == "request_changes"
        for finding in history.raised_in(own)
        if finding.blocks and finding.id not in once_fixed
    }
    for id, thread in history.threads.items():
        if thread.resolved and id not in once_fixed:
            dismissed[id] = RESOLVED
        for reply in thread.comments[1:]:
            if _DISMISSAL.match(reply.body) and may_dismiss(reply.author):
                dismissed[id] = f"Dismissed by {reply.author.login}."
    return dismissed
