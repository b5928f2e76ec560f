"""Inline threads, which move with the code and go outdated when it changes."""

from dataclasses import dataclass, field

from tests.support.github.accounts import Account
from tests.support.github.issue import check_body
from tests.support.github.wire import invalid

ONE_DRAFT = "can only have one pending review per pull request"


@dataclass(eq=False)
class Review:
    id: int
    pull: object = field(repr=False)
    user: Account
    state: str
    body: str
    commit_id: str | None
    created: int
    comments: list = field(default_factory=list)
    dismissal: str | None = None
    dismissed_by: Account | None = None

    def dismiss(self, who, message="Not needed."):
        self.state, self.dismissal, self.dismissed_by = "DISMISSED", message, self.pull.hub.account(who)

    @classmethod
    def add(cls, pull, user, state, body, commit_id):
        pull.updated = pull.hub.now()
        pull.reviews.append(cls(pull.hub.next_id(), pull, user, state, body, commit_id, pull.updated))
        return pull.reviews[-1]

    @property
    def pending(self):
        return self.state == "PENDING"

    def visible_to(self, account):
        return not self.pending or self.user is account


def has_draft(pull, user):
    return any(review.pending and review.user is user for review in pull.reviews)


def check_single_comment(pull, user, body):
    check_body("PullRequestReviewComment", body)
    if has_draft(pull, user):
        raise invalid("PullRequestReview", "user_id", f"user_id {ONE_DRAFT}")


@dataclass(eq=False)
class Comment:
    id: int
    thread: "Thread" = field(repr=False)
    review: Review = field(repr=False)
    body: str
    editor: object = None

    user = property(lambda self: self.review.user)
    path = property(lambda self: self.thread.path)
    side = property(lambda self: self.thread.side)
    line = property(lambda self: self.thread.line)
    start_line = property(lambda self: self.thread.start_line)

    @property
    def in_reply_to(self):
        first = self.thread.comments[0]
        return None if first is self else first


@dataclass(eq=False)
class Thread:
    id: str
    pull: object = field(repr=False)
    commit_id: str
    merge_base: str
    path: str
    side: str
    original_line: int | None  # None: about the whole file
    start_side: str | None
    original_start_line: int | None
    original_position: int
    diff_hunk: str
    comments: list = field(default_factory=list)
    resolved_by: Account | None = None

    @property
    def resolved(self):
        return self.resolved_by is not None

    @property
    def outdated(self):
        if self.original_line is None:
            return self.path not in self.pull.files()
        lines = [(self.side, self.original_line)]
        if self.start_side == self.side:
            lines += [(self.side, line) for line in range(self.original_start_line, self.original_line)]
        elif self.start_side:
            lines.append((self.start_side, self.original_start_line))
        return any(self._follow(side, line) is None for side, line in lines)

    @property
    def line(self):
        return None if self.outdated or not self.original_line else self._follow(self.side, self.original_line)

    @property
    def start_line(self):
        return None if self.outdated or not self.start_side else self._follow(self.start_side, self.original_start_line)

    @property
    def position(self):
        return self.line and self.pull.files()[self.path].position(self.side, self.line)

    def _follow(self, side, line):
        """The line's number now, if it is unchanged and still in the diff."""
        pull, file = self.pull, self.pull.files().get(self.path)
        if file is None:
            return None
        if side == "RIGHT":
            old, new, path = self.commit_id, pull.head_sha, self.path
        else:
            old, new, path = self.merge_base, pull.merge_base(), file.old_path
        if old == new:
            return line if file.position(side, line) else None
        change = pull.repo.git.diff(old, new, context=0).get(path)
        line = change.follow(line) if change else line
        return line if file.position(side, line) else None

    def add(self, review, body):
        comment = Comment(self.pull.hub.next_id(), self, review, body)
        self.comments.append(comment)
        review.comments.append(comment)
        return comment

    def reply(self, author, body):
        """As on GitHub, a reply also makes an empty review."""
        hub = self.pull.hub
        with hub.lock:
            user = hub.account(author)
            check_single_comment(self.pull, user, body)
            review = Review.add(self.pull, user, "COMMENTED", "", self.pull.head_sha)
            comment = self.add(review, body)
            announce(review)
        return comment

    def resolve(self, author):
        self.resolved_by = self.pull.hub.account(author)


def announce(review):
    hub = review.pull.hub
    review.pull.updated = hub.now()
    hub.emit("pull_request_review", "submitted", review.pull, review.user, review)
    for comment in review.comments:
        hub.emit("pull_request_review_comment", "created", review.pull, review.user, comment)
