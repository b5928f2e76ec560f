"""Reading from a pull request who has dismissed which of Assay's findings."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache, cached_property

from assay.findings.earlier import Dismissal, Role
from assay.forge.protocol import (
    Account,
    DiscussionReader,
    Permission,
    PostedReview,
    PullDetails,
    Thread,
    suppress_permanent_error,
)

_PHRASE = re.compile(
    r"[\s*_]*(?:(?:this|that|it)(?: is|['’]s) (?:an? )?)?"
    r"(?:(?:won['’]?t[ -]?fix|will not fix|dismiss)(?: this| it)?|dismissed|false positive|not a bug|by design"
    r"|(?:intentional|(?:works as )?intended)(?: behaviou?r)?"
    r"|(?:오탐|의도된 ?(?:동작|것|코드|변경|사항))(?:입니다|이에요|임)?|수정하지 않(?:겠습니다|습니다|을게요|음))"
    r"[*_]*(?: *(?:$|[\r\n.,:;!(–—])| +(?:-|because|since)\s)(?P<rest>.*)",
    re.IGNORECASE | re.DOTALL,
)
_TAKEN_BACK = re.compile(r"\b(?:will|['’]ll) fix\b|good catch", re.IGNORECASE)


def without_dismissing_phrase(reply: str) -> str:
    found = _PHRASE.match(reply)
    return found["rest"] if found else reply


def is_dismissal(reply: str) -> bool:
    """Whether the reply opens with a dismissing phrase that is a clause of its own, and no question."""
    found = _PHRASE.match(reply)
    return bool(found and not _TAKEN_BACK.search(found["rest"]) and not re.match(r"[^.!\n]*\?", reply.strip()))


class Dismissals:
    def __init__(self, forge: DiscussionReader, details: PullDetails) -> None:
        self._forge, self._details = forge, details
        self._role = cache(self._role_of)

    def in_thread(self, thread: Thread, *, fixed_in: PostedReview | None) -> Iterator[Dismissal]:
        """A fix ends the dismissals before it. Assay then resolves the thread itself, which dismisses nothing."""
        since = _time(fixed_in.submitted_at) if fixed_in else None
        for reply in thread.comments[1:]:
            if since and (written := _time(reply.created_at)) and written <= since:
                continue
            if is_dismissal(reply.body) and (role := self._role(reply.author, "none")) != "unknown":
                yield Dismissal(how="reply", by=reply.author.login, role=role)
        if thread.resolved and not fixed_in:
            resolver = thread.resolved_by or Account("")
            yield Dismissal(how="thread", by=resolver.login, role=self._role(resolver, "write"))

    def of_review(self, review_id: int) -> Dismissal:
        dismisser = self._dismissers.get(review_id, Account(""))
        return Dismissal(how="review", by=dismisser.login, role=self._role(dismisser, "write"))

    @cached_property
    def _dismissers(self) -> dict[int, Account]:
        with suppress_permanent_error():
            return self._forge.review_dismissers(self._details.pull.number)
        return {}

    def _role_of(self, account: Account, implied: Permission) -> Role:
        """`implied` is what the forge demands for the act itself. It stands in where the token may not ask."""
        if account.is_same(self._details.author):
            return "author"
        if not account.login or account.is_bot:
            return "unknown"
        permission = implied
        with suppress_permanent_error():
            permission = self._forge.permission(account.login)
        return "admin" if permission == "admin" else "writer" if permission == "write" else "unknown"


def _time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
