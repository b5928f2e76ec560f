"""A scripted model for conversations, and ways to read what Assay replied."""

import pytest

from assay.report.markers import parse_reply_marker, without_marker
from tests.support.pulls import CRASH, OFF_BY_ONE, seeing

ANSWER = "An empty list reaches the division."
DESCRIPTION = "Adds a mean and paging."


def talking(kind="question", ruling=None, reply=ANSWER, findings=(CRASH, OFF_BY_ONE)):
    """The responder calls every comment a `kind`, and the verifier answers an objection with `ruling`."""
    reviewing = seeing(*findings)

    def script(task, prompt):
        if task["name"] == "responder":
            return {"reply": reply, "kind": kind}
        if task["name"] == "objection":
            return ruling
        return {"description": DESCRIPTION} if task["role"] == "describer" else reviewing(task, prompt)

    return script


def withdrawing(quote="LIMIT_3 = 3", path="cart.py"):
    evidence = {"path": path, "quote": quote}
    return talking("objection", {"reason": "Read it.", "ruling": "withdrawn", "reply": "You are right.", **evidence})


def upholding():
    return talking("objection", {"reason": "Read it.", "ruling": "stands", "reply": "Nothing checks the length."})


@pytest.fixture
def respond(assay, pull):
    def run(script=None, *flags, target=None):
        return assay.answering(script or talking(), "respond", target or pull.url, "--yes", *flags)

    return run


def replies(pull):
    """Assay's replies on a pull request of the GitHub double, oldest first, each as its kind and its text."""
    comments = sorted([*pull.comments, *pull.issue_comments], key=lambda comment: comment.id)
    ours = (comment for comment in comments if comment.user.login not in ("author", "dana", "stranger"))
    return [(marker.kind, without_marker(each.body)) for each in ours if (marker := parse_reply_marker(each.body))]


def kinds(pull):
    return [kind for kind, _ in replies(pull)]
