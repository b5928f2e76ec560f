"""One attempt at reviewing and posting a commit."""

import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from assay.change.reader import ChangeTooLarge
from assay.errors import AssayError
from assay.findings.review import Review, Usage
from assay.findings.severity import tier
from assay.forge.protocol import ForgeError
from assay.pipeline.job import Job
from assay.service import transitions
from assay.service.backend import Cancel, diff_lines
from assay.service.logs import describe, log
from assay.store.database import StoreError
from assay.store.expenses import Expense, save_expense
from assay.store.pull_state import Failure, PastReview, PullState, Skip
from assay.store.pulls import load_state
from assay.store.reviews import load_review

if TYPE_CHECKING:
    from assay.service.work import Work


class Superseded(AssayError):
    """The run is no longer wanted."""


class Attempt:
    """It changes the state only while it holds the claim."""

    def __init__(self, work: "Work", state: PullState) -> None:
        self._work, self._state, self._pull = work, state, state.id
        self._phase = "diff_fetch"
        self._thread = threading.current_thread()
        self._cancel_calls: Cancel = lambda: None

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
            failure = Failure(phase=phase, message=describe(error), at=clock(), sha=sha)
            if wait := isinstance(error, ForgeError) and error.retry_after:
                self._change(lambda state: _rate_limited(state, failure, wait))
            else:
                self._change(lambda state: transitions.failed(state, failure))

    def cancel_if_superseded(self) -> None:
        """From another thread, while this one waits for the model."""
        if not self._holds_claim():
            self._cancel_calls()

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

        def keep(cancel: Cancel) -> None:
            self._cancel_calls = cancel

        try:
            review = work.backend.review(job, self._between_stages, record, keep)
        except AssayError:
            self._check_claim()  # A cancelled call is not a failure.
            raise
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
        if not self._holds_claim():
            raise Superseded("the pull request changed")

    def _holds_claim(self) -> bool:
        state = load_state(self._work.database, self._pull)
        return state is not None and state.claim == self._state.claim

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
