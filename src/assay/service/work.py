"""The service's three jobs: look at a pull request, poll a repository, and review. Each can safely run again."""

import threading
import uuid
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from assay.errors import AssayError
from assay.forge.protocol import ForgeError
from assay.service import transitions
from assay.service.attempt import Attempt
from assay.service.backend import Backend
from assay.service.gates import may_start
from assay.service.logs import describe, log
from assay.service.times import utc_now
from assay.settings.service import ServiceSettings
from assay.store.database import Database
from assay.store.expenses import spent_in_last_day
from assay.store.pull_state import Claim, PullId, PullState
from assay.store.pulls import PullEvent, change_state, list_states, load_state, open_hints, save_hints

_CHECK_POSTS_AFTER = timedelta(hours=1)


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
        self.attempts: set[Attempt] = set()
        """Those that this worker is running."""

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
            self._note_outage(pull, error, hints)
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
        states = {state.number: state for state in list_states(self.database, repository=repository.lower())}
        try:
            listed = self.backend.open_pulls(repository)
        except AssayError as error:
            log("poll_failed", repository=repository, error=error)
            return
        changed = [number for number, seen in listed.items() if not (number in states and seen.matches(states[number]))]
        changed += [number for number, state in states.items() if state.is_open and number not in listed]
        hints = [PullEvent(f"poll {uuid.uuid4()}", PullId.of(repository, number)) for number in changed]
        save_hints(self.database, hints, self.clock())
        for number, seen in listed.items():
            if number in states and seen.updated_at and seen.updated_at != states[number].comments_read_until:
                self._poll_comments(states[number], seen.updated_at)

    def check_posts(self) -> None:
        """Notice a head's review that has been deleted from the forge."""
        for state in list_states(self.database, status="reviewed"):
            past = state.history[-1] if state.history and self.settings.tracks(state.repository) else None
            if not (past and past.posted and past.review_id) or self.clock() - past.at < _CHECK_POSTS_AFTER:
                continue
            try:
                if past.sha == state.head_sha and self.backend.has_vanished(state.id, past.review_id):
                    log("review_vanished", pull=state.id, review=past.review_id)
                    self.change(state.id, partial(transitions.vanished, past=past))
            except ForgeError as error:
                log("post_not_checked", pull=state.id, error=error)
                if not error.permanent:
                    return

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
            return transitions.started(state, claim) if is_due and not self.stopping.is_set() else state

        state = self.change(pull, start)
        if state.claim == claim:
            self.attempts.add(attempt := Attempt(self, state))
            try:
                attempt.run()
            finally:
                self.attempts.remove(attempt)

    def cancel_superseded(self) -> None:
        for attempt in self.attempts.copy():
            attempt.cancel_if_superseded()

    def change(self, pull: PullId, change: Callable[[PullState], PullState]) -> PullState:
        return change_state(self.database, pull, self.clock(), change)

    def _poll_comments(self, state: PullState, until: datetime) -> None:
        # An older comment's hint may be forgotten, and it would count a second time.
        after = max(state.comments_read_until or until, self.clock() - timedelta(days=self.settings.keep_days))
        try:
            asked = self.backend.review_requests(state.id, after) if after < until else []
        except ForgeError as error:  # The next poll tries again.
            log("poll_failed", pull=state.id, error=error)
            return
        save_hints(self.database, asked, self.clock())
        self.change(state.id, lambda state: state.but(comments_read_until=until))

    def _note_outage(self, pull: PullId, error: Exception, hints: list[PullEvent]) -> None:
        log("forge_unreadable", pull=pull, error=error)
        wait, refused = (error.retry_after, error.permanent) if isinstance(error, ForgeError) else (None, True)
        message, now = describe(error), self.clock()
        noted = self.change(
            pull, lambda state: transitions.unreachable(state, message, now, retry_after=wait, refused=refused)
        )
        if transitions.is_out_of_reach(noted, self.settings, now):
            log("abandoned", pull=pull)
            change_state(self.database, pull, now, lambda state: transitions.abandoned(state, self.settings), hints)
