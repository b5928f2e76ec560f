"""A small pull request with two defects, and a scripted reviewer that sees whatever it is shown of them."""

import re

import pytest

from assay.forge import http
from tests.support.cli import keep_all, reported

FILLER = "".join(f"LIMIT_{number} = {number}\n" for number in range(12))
BEFORE = {"cart.py": FILLER, "README.md": "A shop.\n"}
DIVIDE, SLICE = "return total / len(items)", "return items[1:count]"
MEAN = f"\n\ndef mean(total, items):\n    {DIVIDE}\n"
AFTER = {"cart.py": FILLER + MEAN, "page.py": f"def first(items, count):\n    {SLICE}\n"}
CRASH = reported("cart.py", DIVIDE, "An empty cart divides by zero", severity="critical")
OFF_BY_ONE = reported("page.py", SLICE, "The first item is skipped")


def seeing(*findings, follow_up=None):
    """A script that reports each finding whose quote is on a changed line of the diff that it is shown."""

    def script(task, prompt):
        if task["name"] == "follow-up":
            return follow_up(prompt) if follow_up else {"earlier": []}
        if task["role"] == "judge":
            return keep_all(prompt)
        changed = "\n".join(re.findall(r"^\d+ [+-] .*", prompt, re.MULTILINE))
        visible = [finding for finding in findings if finding["quote"].split("\n")[0] in changed]
        return {"findings": visible if task["name"] == "bug-hunter" else []}

    return script


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The waits that Assay asked for, which take no time."""
    asked = []
    monkeypatch.setattr(http, "pause", asked.append)
    return asked


@pytest.fixture
def pull(github):
    return github.pull(BEFORE, AFTER, title="Add paging", body="Adds mean in cart.py and first in page.py.")


@pytest.fixture
def post(assay, pull):
    """`post(*flags)` reviews the pull request and posts unattended."""

    def run(*flags, findings=(CRASH, OFF_BY_ONE), target=None, follow_up=None):
        script = seeing(*findings, follow_up=follow_up)
        return assay.answering(script, "review", target or pull.url, "--post", "--yes", *flags)

    return run


def creations(github):
    return [request for request in github.writes if request.method == "POST" and request.path.endswith("/reviews")]


def said(pull):
    """The reviews that have a body. A reply makes one that has none."""
    return [review for review in pull.reviews if review.body]
