"""A reply that is ready to post."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from assay.conversation.inbox import Message
from assay.report.markers import ReplyKind, ReplyMarker


@dataclass(frozen=True)
class Draft:
    message: Message
    text: str
    """Safe Markdown. It is empty where no reply is due."""
    marker: ReplyMarker
    description: str | None = None
    """To be written into the pull request's description first."""

    @classmethod
    def to(cls, message: Message, kind: ReplyKind, *paragraphs: str, **recorded: Any) -> "Draft":
        about = {"to": message.keys, "by": message.comment.author.login, "thread": message.thread_id}
        marker = ReplyMarker(kind=kind, at=datetime.now(UTC), **about | recorded)
        return cls(message, "\n\n".join(filter(None, paragraphs)), marker)

    def with_description(self, description: str) -> "Draft":
        return replace(self, description=description)

    def marked(self, **recorded: Any) -> "Draft":
        return replace(self, marker=self.marker.but(**recorded))
