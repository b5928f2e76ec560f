"""The rules for creating a review, with the words in which GitHub refuses. A refusal creates nothing."""

import re

from tests.support.github.issue import MAX_BODY, TOO_LONG
from tests.support.github.threads import ONE_DRAFT, Review, Thread, announce, check_single_comment, has_draft
from tests.support.github.wire import invalid, unprocessable

STATES = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED", None: "PENDING"}
COMMENT_KEYS = {"path", "body", "position", "line", "side", "start_line", "start_side"}
_THREAD = "Pull request review thread"
_OUTSIDE, _BLANK = f"{_THREAD} line must be part of the diff", f"{_THREAD} diff hunk can't be blank"
# Today's wording, then the wording until 2025.
ANCHOR_ERRORS = {
    "path": ("Path could not be resolved", f"{_OUTSIDE} and {_BLANK}"),
    "line": ("Line could not be resolved", f"{_OUTSIDE} and {_BLANK}"),
    "range": (
        "Line could not be resolved",
        f"{_OUTSIDE}, {_THREAD} start line must be part of the same hunk as the line., and {_BLANK}",
    ),
    "order": ("Start position could not be resolved", f"{_THREAD} start line must precede the end line."),
}


class BadAnchor(Exception):
    def text(self, hub):
        return ANCHOR_ERRORS[self.args[0]][hub.old_wording]


def create(pull, user, event, body, comments, commit_id):
    if event not in STATES:
        raise unprocessable("Variable $event of type PullRequestReviewEvent was provided invalid value")
    if any(set(comment) - COMMENT_KEYS or not {"path", "body"} <= set(comment) for comment in comments):
        raise unprocessable("Variable $threads of type [DraftPullRequestReviewThread] was provided invalid value")
    commit_id = _commit(pull, commit_id)
    if has_draft(pull, user):
        raise unprocessable(f"User {ONE_DRAFT}")
    check_verdict(pull, user, event, body or comments)
    if any(len(text) > MAX_BODY for text in [body, *(comment["body"] for comment in comments)]):
        raise unprocessable(TOO_LONG)
    if len(comments) > pull.hub.limits.review_comments:
        raise unprocessable("Review was submitted too quickly")
    threads, errors = [], []
    for comment in comments:
        try:
            threads.append(_anchor(pull, commit_id, comment))
        except BadAnchor as error:
            errors.append(error.text(pull.hub))
    if errors:
        raise unprocessable(" and ".join(dict.fromkeys(errors)))
    return _publish(Review.add(pull, user, STATES[event], body, commit_id), threads, comments)


def start_thread(pull, user, comment, commit_id):
    check_single_comment(pull, user, comment.get("body"))
    commit_id = _commit(pull, commit_id)
    try:
        thread = _anchor(pull, commit_id, comment, whole_file=not comment.get("line") and "position" not in comment)
    except BadAnchor as error:
        raise invalid("PullRequestReviewComment", "pull_request_review_thread.line", error.text(pull.hub)) from error
    _publish(Review.add(pull, user, "COMMENTED", "", commit_id), [thread], [comment])
    return thread


def check_verdict(pull, user, event, content):
    prefix = "" if pull.hub.old_wording else "Review "
    if user is pull.user and event == "APPROVE":
        raise unprocessable(f"{prefix}Can not approve your own pull request")
    if user is pull.user and event == "REQUEST_CHANGES":
        raise unprocessable(f"{prefix}Can not request changes on your own pull request")
    if event == "APPROVE" and user.login == "github-actions[bot]" and not pull.hub.actions_can_approve:
        raise unprocessable("GitHub Actions is not permitted to approve pull requests.")
    if event == "APPROVE" and pull.state != "open":
        raise unprocessable("Can only approve open pull requests")
    if event == "REQUEST_CHANGES" and not content:
        raise unprocessable("Review You need to leave a comment indicating the requested changes.")
    if event == "COMMENT" and not content:
        raise unprocessable("")


def _commit(pull, sha):
    if sha is None:
        return pull.head_sha
    if not re.fullmatch("[0-9a-f]{40}", sha):
        raise unprocessable("Variable $commitOID of type GitObjectID was provided invalid value")
    if not pull.has_had(sha):
        raise unprocessable("The commitOID is not part of the pull request")
    return sha


def _anchor(pull, commit_id, comment, whole_file=False):
    file = pull.files(commit_id).get(comment["path"])
    if file is None:
        raise BadAnchor("path")
    place = f"PRRT_{pull.hub.next_id():x}", pull, commit_id, pull.merge_base(commit_id), file.path
    if whole_file:
        return Thread(*place, "RIGHT", None, None, None, 1, "")
    side, line = comment.get("side", "RIGHT"), comment.get("line")
    if line is None and 0 < comment.get("position", 0) < len(file.rows):
        side, line = max(file.rows[comment["position"]].lines.items(), default=(side, None))
    end = file.position(side, line)
    if end is None:
        raise BadAnchor("line")
    hunk, start_line, start_side = file.rows[end].hunk, comment.get("start_line"), None
    if start_line is not None:
        start_side = comment.get("start_side", "RIGHT")
        start = file.position(start_side, start_line)
        if start is not None and start >= end:
            raise BadAnchor("order")
        if start is None or start < hunk:
            raise BadAnchor("range")
    excerpt = "\n".join(row.text for row in file.rows[hunk : end + 1])
    return Thread(*place, side, line, start_side, start_line, end, excerpt)


def _publish(review, threads, comments):
    for thread, comment in zip(threads, comments, strict=True):
        thread.add(review, comment["body"])
    review.pull.threads += threads
    if not review.pending:
        announce(review)
    return review
