"""What one pass over a pull request's comments did, and what it left."""

from dataclasses import dataclass, field
from datetime import datetime

from assay.conversation.draft import Draft
from assay.conversation.inbox import Message
from assay.conversation.requested_review import RequestedReview
from assay.errors import AssayError
from assay.models.handoff import OpenTask
from assay.pulls.replies import OwnReply


@dataclass
class Outcome:
    posted: list[OwnReply] = field(default_factory=list)
    held: list[Draft] = field(default_factory=list)
    """Replies for which there was no consent."""
    failures: list[AssayError] = field(default_factory=list)
    """Their comments stay unanswered, so a later run tries them again."""
    open_tasks: list[OpenTask] = field(default_factory=list)
    limited_until: datetime | None = None
    """Set if comments wait for the hourly limit."""
    awaits_money: bool = False
    notes: list[str] = field(default_factory=list)
    paused_by: str | None = None
    review: RequestedReview | None = None
    """A `/review` that was accepted, and has yet to be carried out."""
    denied_reviews: list[Message] = field(default_factory=list)
    """Each unanswered `/review` by someone who may not give it."""
