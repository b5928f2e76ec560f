"""The statuses of a round, and the moves between them."""

from typing import Literal

from assay.errors import UsageError

Status = Literal["draft", "dry-run-verified", "mutation-partial", "live-posted", "blocked"]
Event = Literal["previewed", "written", "finished", "overtaken"]

MOVES: dict[Status, frozenset[Status]] = {
    "draft": frozenset({"dry-run-verified"}),
    "dry-run-verified": frozenset({"live-posted", "mutation-partial", "blocked"}),
    "mutation-partial": frozenset({"live-posted"}),
    "live-posted": frozenset(),
    "blocked": frozenset({"draft"}),  # Only a person makes this one.
}
_TARGETS: dict[Event, Status] = {
    "previewed": "dry-run-verified",
    "written": "mutation-partial",
    "finished": "live-posted",
    "overtaken": "blocked",
}


def next_status(status: Status, event: Event) -> Status:
    """A preview, or news that the pull request has moved on, can come at any time. A write to the forge cannot."""
    target = _TARGETS[event]
    if target == status or target in MOVES[status]:
        return target
    if event in ("written", "finished"):
        raise UsageError(f"A round that is {status} cannot become {target}.")
    return status
