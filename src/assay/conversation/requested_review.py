"""A `/review` that was accepted, and has yet to be carried out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from assay.conversation.draft import Draft
from assay.conversation.inbox import Message
from assay.conversation.send import send
from assay.forge.protocol import Forge, PullDetails
from assay.pipeline.request import Request
from assay.pulls.history import History
from assay.report.locales import translate
from assay.settings.schema import Settings
from assay.store.database import Database


class RequestedReview(NamedTuple):
    message: Message
    focus: str
    max_turns: int | None

    def applied_to(self, request: Request) -> Request:
        return replace(with_options(request, self.focus, self.max_turns), fresh=True)

    def report_failure(self, forge: Forge, details: PullDetails, settings: Settings, database: Database) -> None:
        """This ends the request. The cause can name the operator's servers, so it stays in the log."""
        draft = Draft.to(self.message, "review_failed", translate(settings.output_language, "reply.review_failed"))
        send(draft, forge, details, database, settings.output_language)


def with_options(request: Request, focus: str, max_turns: int | None) -> Request:
    """Apply the options of a `/review`."""
    return replace(request, focus=focus, overrides=request.overrides.plus(max_turns=max_turns))


def open_request(history: History, messages: Sequence[Message], *, overtaken: bool = True) -> RequestedReview | None:
    """The last `/review` that was accepted, unless a review has been posted or has failed since."""
    steps = (marker for _, marker in reversed(history.replies) if marker.kind in ("reviewing", "review_failed"))
    last = next(steps, None)
    if not last or last.kind != "reviewing" or (overtaken and last.after_review != history.last_review_id):
        return None
    return next((RequestedReview(each, last.focus, last.max_turns) for each in messages if each.key in last.to), None)
