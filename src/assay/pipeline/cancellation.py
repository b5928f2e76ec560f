"""Stopping a review that is no longer wanted."""

from collections.abc import Callable
from dataclasses import dataclass

from assay.errors import AssayError


class Cancelled(AssayError):
    """The review was stopped. The message says why."""


@dataclass
class Cancellation:
    reason: Callable[[], str | None] = lambda: None
    """Asked before each stage. The review stops if it gives one."""
    abort_calls: Callable[[], None] = lambda: None
    """Ends the model's calls in flight, from any thread. `run_review` sets it."""

    def check(self) -> None:
        if reason := self.reason():
            raise Cancelled(reason)
