"""The statuses of a round, and the moves between them."""

from typing import Literal

from assay.errors import UsageError

Status = Literal["draft", "dry-run-verified", "mutation-partial", "live-posted", "blocked"]

_NEXT: dict[Status, set[Status]] = {
    "draft": {"dry-run-verified"},
    "dry-run-verified": {"live-posted", "mutation-partial", "blocked"},
    "mutation-partial": {"live-posted"},
    "live-posted": set(),
    "blocked": {"draft"},  # Only a person makes this change, by editing the document.
}


def next_status(status: Status, wanted: Status) -> Status:
    """A change that is not allowed is ignored, unless it stands for a write to the forge, which is refused."""
    if wanted == status or wanted in _NEXT[status]:
        return wanted
    if wanted in ("mutation-partial", "live-posted"):
        raise UsageError(f"A round that is {status} cannot become {wanted}.")
    return status
