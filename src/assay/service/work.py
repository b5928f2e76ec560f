"""The service's three jobs: look at a pull request, poll a repository, and review. Each can safely run again."""

import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from assay.change.reader import ChangeTooLarge
from assay.change.secrets import mask
from assay.errors import AssayError
from assay.findings.review import Review, Usage
from assay.findings.severity import tier
from assay.forge.protocol import ForgeError
from assay.pipeline.job import Job
from assay.service import transitions
from assay.service.backend import Backend, diff_lines
from assay.service.gates import may_start
from assay.service.logs import log
from assay.service.times import utc_now
from assay.service.transitions import Sighting
from assay.settings.service import ServiceSettings
from assay.store.database import Database, StoreError
from assay.store.pull_state import Claim, Failure, PastReview, PullId, PullState, Skip
from assay.store.reviews import load_review
from assay.store.spending import Expense, save_expense, spent_in_last_day
from assay.store.tracking import Hint, change_state, list_states, load_state, open_hints, save_hints


class Superseded(AssayError):
    """The run is no longer wanted."""


class _Overtaken(Exception):
    """Somebody else read the forge meanwhile, and may have seen something newer."""


class Work:
    def __init__(
        self,
        database: Database,
        settings: ServiceSettings,
        backend: Backend,
        worker: str,
        clock: Callable[[], datetime] = utc_now,
    ) -> None:
        self.database, self.settings, self.backend = database, settings, backend
        self.worker, self.clock = worker, clock
        self.stopping = threading.Event()

    def take_stock(self) -> None:
        """At start-up, since new settings may lift a skip and a new token may end an outage."""
        for state in list_states(self.database):
            if transitions.settled(state.but(outage=None), self.settings) != state:
                self.change(state.id, lambda state: transitions.settled(state.but(outage=None), self.settings))

    def look(self, pull: PullId) -> bool:
        """Read the pull request again, and answer its open hints. False if the forge did not say."""
        known = load_state(self.database, pull)
        hints = open_hints(self.database, pull)
        try:
            seen = self.backend.sight(pull)
            commenters = {hint.commenter for hint in hints if hint.commenter}
            allowed = {login for login in commenters if self.backend.may_force(pull.repository, login)}
        except Exception as error:  # Recorded for `assay why`. Left to rise, it would repeat without a pause.
            self._note_outage(pull, error)
            return False
        for login in commenters - allowed:
            log("force_refused", pull=pull, commenter=login)

        def apply(state: PullState) -> PullState:
            if state.reads != (known.reads if known else 0):
                raise _Overtaken
            state = transitions.sighted(state, seen, self.settings, self.clock())
            return transitions.forced(state) if allowed else state

        try:
            state = change_state(self.database, pull, self.clock(), apply, hints)
        except _Overtaken:
            return self.look(pull)
        if not known or state.status != known.status:
            log("state", pull=pull, status=state.status, head=state.head_sha)
        return True

    def poll(self, repository: str) -> None:
        """Leave a hint for every pull request that is not as it was last seen."""
        states = list_states(self.database, repository=repository.lower())
        known = {
            state.number: Sighting("open", state.title, state.draft, state.head_sha, state.base_branch)
            for state in states
            if state.is_open
        }
        try:
            listed = self.backend.open_pulls(repository)
        except AssayError as error:
            log("poll_failed", repository=repository, error=error)
            return
        changed = [number for number in known.keys() | listed.keys() if known.get(number) != listed.get(number)]
        hints = [Hint(f"poll {uuid.uuid4()}", PullId.of(repository, number)) for number in changed]
        save_hints(self.database, hints, self.clock())

    def review(self, pull: PullId, sha: str) -> None:
        """The queue runs one job at a time for a commit, so a claim that is found on it belongs to a dead run."""

        def clear_dead_claim(state: PullState) -> PullState:
            is_dead = state.status == "reviewing" and state.head_sha == sha
            return transitions.interrupted(state, self.clock()) if is_dead else state

        self.change(pull, clear_dead_claim)
        if self.stopping.is_set() or not self.look(pull):
            return
        now = self.clock()
        claim = Claim(token=uuid.uuid4().hex, worker=self.worker, since=now)
        spent = spent_in_last_day(self.database, now)

        def start(state: PullState) -> PullState:
            is_due = state.head_sha == sha and may_start(state, self.settings, spent, now)
            return transitions.started(state, claim) if is_due else state

        state = self.change(pull, start)
        if state.claim == claim:
            _Run(self, state).run()

    def change(self, pull: PullId, change: Callable[[PullState], PullState]) -> PullState:
        return change_state(self.database, pull, self.clock(), change)

    def _note_outage(self, pull: PullId, error: Exception) -> None:
        log("forge_unreadable", pull=pull, error=error)
        wait, refused = (error.retry_after, error.permanent) if isinstance(error, ForgeError) else (None, True)
        message, now = _describe(error), self.clock()
        self.change(pull, lambda state: transitions.unreachable(state, message, now, retry_after=wait, refused=refused))


class _Run:
    """One attempt at reviewing and posting a commit. It changes the state only while it holds the claim."""

    def __init__(self, work: Work, state: PullState) -> None:
        self._work, self._state, self._pull = work, state, state.id
        self._phase = "diff_fetch"
        self._thread = threading.current_thread()

    def run(self) -> None:
        pull, sha, clock = self._pull, self._state.head_sha, self._work.clock
        log("review_started", pull=pull, head=sha)
        try:
            self._review_and_post()
        except Superseded as reason:
            log("review_stopped", pull=pull, head=sha, reason=str(reason))
            self._change(transitions.released)
        except ChangeTooLarge:
            self._skip(Skip(reason="diff_too_large", sha=sha))
        except StoreError:
            raise  # Nothing can be recorded. The next job finds the claim, and starts over.
        except Exception as error:  # A bug too is recorded, shown by `assay why`, and retried only so often.
            phase = "clone_prepare" if isinstance(error, ForgeError) and error.phase == "clone" else self._phase
            log("review_failed", pull=pull, head=sha, phase=phase, error=error)
            failure = Failure(phase=phase, message=_describe(error), at=clock(), sha=sha)
            if wait := isinstance(error, ForgeError) and error.retry_after:
                self._change(lambda state: _rate_limited(state, failure, wait))
            else:
                self._change(lambda state: transitions.failed(state, failure))

    def _review_and_post(self) -> None:
        work, sha = self._work, self._state.head_sha
        if unposted := self._state.unposted_review_id:
            self._phase = "comment_post"
        with work.backend.open(self._pull) as opened:
            job = replace(opened.job, fresh=self._state.fresh)
            if job.change.head_sha != sha:
                raise Superseded("the head moved")
            if not job.change.files:
                return self._skip(Skip(reason="empty_diff", sha=sha))
            if not unposted and (lines := diff_lines(job)) > work.settings.max_diff_lines:
                return self._skip(Skip(reason="diff_too_large", sha=sha, lines=lines))
            review = load_review(work.database, unposted) if unposted else self._review(job)
            self._phase = "comment_post"
            work.look(self._pull)  # The delivery for a push may be minutes behind.
            self._check_claim()
            address = None if work.settings.dry_run else work.backend.post(review, opened)

        def finish(state: PullState) -> PullState:
            state = transitions.delivered(state, review.id, address)
            return transitions.finished(state) if state.claim == self._state.claim else state

        work.change(self._pull, finish)
        return log("review_finished", pull=self._pull, head=sha, review=review.id, verdict=review.verdict, url=address)

    def _review(self, job: Job) -> Review:
        self._phase = "review"
        work, started = self._work, time.monotonic()

        def record(usage: Usage) -> None:
            tokens, seconds = usage.input_tokens + usage.output_tokens, time.monotonic() - started
            spent = Expense(uuid.uuid4().hex, self._pull.repository, work.clock(), usage.cost_usd or 0, tokens, seconds)
            save_expense(work.database, spent)

        review = work.backend.review(job, self._between_stages, record)
        if review.coverage.status == "failed":
            raise AssayError(" ".join(review.coverage.gaps) or "No reviewer answered.")
        self._change(lambda state: transitions.saved(state, _summary(review, work.clock()), work.settings))
        return review

    def _between_stages(self, progress: str) -> None:
        if threading.current_thread() is self._thread:
            if self._work.stopping.is_set():
                raise Superseded("the worker is stopping")
            self._check_claim()

    def _check_claim(self) -> None:
        state = load_state(self._work.database, self._pull)
        if not state or state.claim != self._state.claim:
            raise Superseded("the pull request changed")

    def _skip(self, skip: Skip) -> None:
        log("skipped", pull=self._pull, reason=skip.reason, lines=skip.lines)
        self._change(lambda state: transitions.skipped(state, skip))

    def _change(self, change: Callable[[PullState], PullState]) -> None:
        self._work.change(self._pull, lambda state: change(state) if state.claim == self._state.claim else state)


def _rate_limited(state: PullState, failure: Failure, seconds: float) -> PullState:
    return transitions.unreachable(transitions.released(state), failure.message, failure.at, retry_after=seconds)


def _summary(review: Review, now: datetime) -> PastReview:
    return PastReview(
        sha=review.target.head,
        at=now,
        verdict=review.verdict,
        review_id=review.id,
        counts=Counter(finding.severity or finding.kind for finding in review.shown),
        blocking=sum(tier(finding.severity) == 1 for finding in review.shown),
    )


def _describe(error: Exception) -> str:
    return mask(str(error) if isinstance(error, AssayError) else f"A bug in Assay: {error!r}")[:2000]
