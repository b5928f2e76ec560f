from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.findings.earlier import Dismissal, EarlierFinding, Post
from assay.pipeline.job import Recalled
from assay.pipeline.request import Request
from assay.pipeline.run import run_review
from assay.reviewers.threads import render_threads, threads_digest
from assay.settings.load import Overrides
from assay.store.database import Database
from assay.targets import open_job
from tests.support.cli import keep_all
from tests.support.model_server import ModelServer
from tests.support.pulls import AFTER, BEFORE, CRASH, DIVIDE, OFF_BY_ONE

OBJECTION = Post(author="dana", text="The checkout never passes an empty cart.")
OURS = Post(author="assay", text="It is public.", is_ours=True)
RAISED = EarlierFinding(id="e1", path="cart.py", quote=DIVIDE, title=CRASH["title"], severity="critical")
DISCUSSED = RAISED.but(replies=(OBJECTION, OURS))
WITHDRAWN = DISCUSSED.dismissed(Dismissal(how="reply", role="author", withdrawn=True), "writer")


@pytest.fixture
def review(repo):
    """Reviews with an earlier finding. Gives the review, and the prompts of reviewer, judge and follow-up."""
    repo.branch(BEFORE, AFTER)

    def run(earlier, *found):
        def script(prompt):
            if "what became of each earlier finding" in prompt:
                return {"earlier": []}
            return keep_all(prompt) if "You are the judge" in prompt else {"findings": found}

        with ModelServer(script) as server:
            overrides = Overrides({"model": "openai:m", "base_url": server.base_url})
            with open_job(Request(None, repo.path, overrides)) as (job, _), Database(None) as database:
                result = run_review(replace(job, recalled=Recalled(earlier=(earlier,))), database)
        return result, [request.prompt for request in server.requests]

    return run


def test_replies_reach_the_reviewer_the_judge_and_the_follow_up(review):
    _, prompts = review(DISCUSSED, OFF_BY_ONE)
    assert [f"A participant wrote:\n```\n{OBJECTION.text}\n```" in prompt for prompt in prompts] == [True] * 3


def test_a_finding_that_only_assay_replied_to_changes_no_prompt(review):
    assert review(RAISED.but(replies=(OURS,)), OFF_BY_ONE)[1] == review(RAISED, OFF_BY_ONE)[1]


def test_a_withdrawn_finding_is_not_raised_again_and_earns_no_approval(review):
    result, prompts = review(WITHDRAWN, CRASH)
    assert "## Withdrawn" in prompts[0]
    assert (list(result.shown), result.verdict) == ([], "comment")


def test_what_people_say_and_a_withdrawal_count_toward_the_fingerprint():
    edited = RAISED.but(replies=(OBJECTION.but(text="No."),))
    assert len({threads_digest([each]) for each in (RAISED, DISCUSSED, WITHDRAWN, edited)}) == 4
    assert threads_digest([RAISED]) == ""
    assert threads_digest([DISCUSSED]) == threads_digest([RAISED.but(replies=(OBJECTION,))])


@given(st.lists(st.lists(st.integers(0, 5_000), min_size=1, max_size=15), max_size=12), st.integers(1_000, 12_000))
def test_threads_keep_to_their_room_and_those_on_the_files_come_first(threads, room):
    others = [RAISED.but(path="other.py", replies=[OBJECTION.but(text="`" * n) for n in sizes]) for sizes in threads]
    text = render_threads([*others, DISCUSSED], {"cart.py"}, room)
    assert len(text) <= room + len(others) and OBJECTION.text in text
