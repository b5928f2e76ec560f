"""How much Assay may say on a pull request. The counts come from its own posted replies."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from assay.report.markers import ReplyMarker
from assay.settings.conversation import ConversationSettings

_HOUR = timedelta(hours=1)
_REFUSALS_PER_OUTSIDER = 3


def next_reply_at(replies: Sequence[ReplyMarker], settings: ConversationSettings, now: datetime) -> datetime | None:
    """When the hourly limit lifts, or None if it is not reached. Outsiders cannot use it up."""
    times = sorted(each.at for each in replies if each.to and not each.to_outsider and now - each.at < _HOUR)
    return times[-settings.max_hourly_replies] + _HOUR if len(times) >= settings.max_hourly_replies else None


def may_answer_outsider(
    login: str, replies: Sequence[ReplyMarker], settings: ConversationSettings, now: datetime
) -> bool:
    to_outsiders = [each for each in replies if each.to_outsider]
    recent = sum(now - each.at < _HOUR for each in to_outsiders)
    theirs = sum(each.by.lower() == login.lower() for each in to_outsiders)
    return recent < settings.max_hourly_replies and theirs < _REFUSALS_PER_OUTSIDER


def answers_in(thread_id: int | None, replies: Sequence[ReplyMarker]) -> int:
    """The note that the limit is reached counts too. The conversation is no thread, and has no such limit."""
    counted = ("answer", "withdrawn", "stands", "thread_limit")
    return sum(each.thread == thread_id and each.kind in counted for each in replies) if thread_id else 0
