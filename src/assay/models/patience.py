"""Waiting out passing faults. The requests of one review share what they learn about the server."""

import itertools
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from assay.models.exchange import ModelFailure, RateLimited, TransientFailure, Unavailable
from assay.settings.schema import Settings

FIRST_PAUSE_SECONDS = 0.5
_MOST_DOUBLINGS = 5

T = TypeVar("T")


class Patience:
    """It is safe to share between threads."""

    def __init__(self, settings: Settings, announce: Callable[[float, TransientFailure], None]) -> None:
        self._settings, self._announce = settings, announce
        self._changed = threading.Condition()
        self._stopped = False
        self._in_flight = 0
        self._allowed = settings.concurrency
        self._slowdowns = 0
        self._paused_until = 0.0
        self._down_since: float | None = None
        """When the faults began, if no request has succeeded since. Later tasks do not wait for them all over again."""

    def persist(self, request: Callable[[], T], is_needless: Callable[[], bool] = lambda: False) -> T:
        """Make the request until it succeeds or is not worth another try."""
        pauses, not_before = _Pauses(self._settings), 0.0
        while True:
            with self._slot(not_before) as slowdowns:
                try:
                    result = request()
                except TransientFailure as error:
                    fault = error
                    with self._changed:
                        if isinstance(fault, Unavailable):
                            self._down_since = self._down_since or time.monotonic()
                        seconds = pauses.after(fault, self._down_since)
                        if seconds is None or is_needless():
                            raise
                        not_before = time.monotonic() + seconds
                        if isinstance(fault, RateLimited):
                            self._slow_down(not_before, slowdowns)
                else:
                    with self._changed:
                        self._down_since = None
                        self._allowed = min(self._allowed + 1, self._settings.concurrency)
                    return result
            self._announce(seconds, fault)

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def _slow_down(self, until: float, slowdowns_at_start: int) -> None:
        self._paused_until = max(self._paused_until, until)
        if slowdowns_at_start == self._slowdowns:  # Requests that were sent together count as one warning.
            self._allowed = max(self._allowed // 2, 1)
            self._slowdowns += 1

    @contextmanager
    def _slot(self, not_before: float) -> Iterator[int]:
        """Wait for a turn to send. Gives the number of slowdowns so far."""
        with self._changed:
            while True:
                if self._stopped:
                    raise ModelFailure("the review was stopped")
                wait = max(not_before, self._paused_until) - time.monotonic()
                if wait <= 0 and self._in_flight < self._allowed:
                    break
                self._changed.wait(wait if wait > 0 else None)
            self._in_flight += 1
            slowdowns = self._slowdowns
        try:
            yield slowdowns
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()


class _Pauses:
    """How long one request waits after each of its faults."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._faults = 0
        self._counted = itertools.count(1)
        self._deadline: float | None = None

    def after(self, fault: TransientFailure, down_since: float | None) -> float | None:
        """Seconds until the next try, or None if there is to be none."""
        settings, now = self._settings, time.monotonic()
        backoff = FIRST_PAUSE_SECONDS * 2 ** min(self._faults, _MOST_DOUBLINGS) * random.uniform(1, 1.5)
        seconds = max(fault.retry_after or 0, backoff)
        self._faults += 1
        if not settings.retries or (fault.retry_after or 0) > max(settings.model_timeout, settings.retry_timeout):
            return None
        if not isinstance(fault, Unavailable):
            return seconds if next(self._counted) <= settings.retries else None
        self._deadline = self._deadline or (down_since or now) + settings.retry_timeout
        return seconds if self._faults <= settings.retries or now + seconds <= self._deadline else None
