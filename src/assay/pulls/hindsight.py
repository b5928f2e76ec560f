"""Reading a pull request's discussion afterwards: as it stood at some time, or on behalf of another account."""

from dataclasses import dataclass, replace
from datetime import datetime

from assay.forge.protocol import Account, Comment, DiscussionReader, Permission, PostedReview, Thread


@dataclass(frozen=True)
class Hindsight:
    """A `DiscussionReader`. Forges do not say when a thread was resolved, so threads have their present state."""

    forge: DiscussionReader
    poster: Account | None = None
    """The account that posted Assay's reviews, if it is not the token's."""
    until: datetime | None = None

    def viewer(self) -> Account | None:
        return self.poster or self.forge.viewer()

    def permission(self, login: str) -> Permission:
        return self.forge.permission(login)

    def review_dismissers(self, number: int) -> dict[int, Account | None]:
        return self.forge.review_dismissers(number)

    def reviews(self, number: int) -> list[PostedReview]:
        return [review for review in self.forge.reviews(number) if self._was_there(review.submitted_at)]

    def threads(self, number: int) -> list[Thread]:
        return [
            replace(thread, comments=said)
            for thread in self.forge.threads(number)
            if (said := tuple(comment for comment in thread.comments if self._was_there(comment.created_at)))
        ]

    def conversation(self, number: int) -> list[Comment]:
        return [comment for comment in self.forge.conversation(number) if self._was_there(comment.created_at)]

    def _was_there(self, written_at: str | None) -> bool:
        return not (self.until and written_at) or datetime.fromisoformat(written_at) <= self.until
