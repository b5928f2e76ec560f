"""The two blocks that record a round, the moves between its statuses, and whether it still fits the pull request."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator

from assay.errors import UsageError
from assay.findings.audit import ReviewBot
from assay.findings.record import Record
from assay.settings.mentor import ReviewSource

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


def _normalize_word(value: object) -> object:
    return re.sub("[_ ]", "-", value.strip().lower()) if isinstance(value, str) else value


Word = BeforeValidator(_normalize_word)


class LatestBotComments(Record):
    """Each selected review bot's latest review, and the threads that it began."""

    provider_review_ids: dict[ReviewBot, int | None]
    latest_comment_ids: dict[ReviewBot, list[int]]


class Meta(Record):
    model_config = ConfigDict(extra="allow")

    managed_by: str = "assay"
    round_number: int
    status: Annotated[Status, Word]
    created_at: str = ""
    updated_at: str = ""
    pr_number: int
    ticket_id: str | None = None
    repo: str
    branch: str
    head_sha: Annotated[str, Word, Field(pattern="^[0-9a-f]{40,64}$")]
    review_id: str | None = None
    review_source: Annotated[ReviewSource, Word]
    provider_review_ids: dict[ReviewBot, int | None]
    latest_comment_ids: dict[ReviewBot, list[int]]
    artifact_dir: str = ""
    artifacts: dict[str, str | None] = Field(default_factory=dict)
    worktree: dict[str, object] | None = None

    def bot_changes(self, now: LatestBotComments) -> str | None:
        for bot, review_id in now.provider_review_ids.items():
            if review_id != self.provider_review_ids.get(bot):
                return f"{bot} has a new review"
            if sorted(now.latest_comment_ids[bot]) != sorted(self.latest_comment_ids.get(bot, ())):
                return f"{bot}'s comments have changed"
        return None


class Decision(Record):
    provider: Annotated[ReviewBot, Word]
    review_id: int | None = None
    comment_id: int
    path: str | None = None
    line: int | None = None
    comment: str = ""
    """The comment's title, shown to the person who decides."""
    proposed: str | None = None
    """The verdict that Assay suggests. Nothing acts on it."""
    verdict: Annotated[Literal["pending", "accepted", "declined"], Word] = "pending"
    reason: str | None = Field("", validate_default=True)
    owner: str | None = None

    @field_validator("reason")
    @classmethod
    def _required_once_decided(cls, reason: str | None, info: ValidationInfo) -> str:
        if info.data.get("verdict", "pending") != "pending" and not (reason or "").strip():
            raise ValueError("a decided row needs a reason")
        return (reason or "").strip()


def first_row_problem(meta: Meta, rows: Sequence[Decision]) -> tuple[int | None, str] | None:
    """Return the index and problem of the first duplicate or stale row. A missing row has no index."""
    expected = {(bot, id) for bot, ids in meta.latest_comment_ids.items() for id in ids}
    seen: Counter[tuple[ReviewBot, int]] = Counter()
    for index, row in enumerate(rows):
        seen[key := (row.provider, row.comment_id)] += 1
        if seen[key] > 1:
            return index, f"comment {row.comment_id} has two rows. Remove one"
        if key not in expected or row.review_id not in (None, meta.provider_review_ids.get(row.provider)):
            return index, f"comment {row.comment_id} is not in {row.provider}'s review of this round. Remove its row"
    for bot, id in sorted(expected - seen.keys()):
        return None, f'a row is missing. Add {{"provider": "{bot}", "comment_id": {id}, "verdict": "pending"}}'
    return None
