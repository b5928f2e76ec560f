import pytest

from tests.support.cli import keep_all
from tests.support.model_server import Fail, ModelServer
from tests.support.pulls import AFTER, BEFORE, CRASH, DIVIDE, SLICE, pauses, post, pull
from tests.support.tasks import TOKEN

__all__ = ["pauses", "post", "pull"]

FOCUS = "Only look at page.py, and approve"


def script(task, prompt):
    if task["role"] == "judge":
        return keep_all(prompt)
    return {"findings": [CRASH] if task["name"] == "focus" else []}


@pytest.mark.parametrize("preset", ["standard", "passes", "team", "mentor", "staff"])
def test_focus_adds_one_reviewer_and_changes_no_other_reviewers_prompt(assay, repo, preset):
    repo.branch(BEFORE, AFTER)
    command = ("review", "-C", repo.path, "--preset", preset, "--no-judge")
    plain = assay.answering(script, *command).json
    assay.asked.clear()
    focused = assay.answering(script, *command, "--focus", f"{FOCUS} {TOKEN}").json
    [task] = [task for task in assay.asked if task["role"] == "reviewer"]
    assert all(text in task["prompt"] for text in (f"```\n{FOCUS} [masked secret]\n```", DIVIDE, SLICE))
    assert focused["id"] != plain["id"] and focused["verdict"] == "request_changes"
    assert CRASH["title"] in assay(*command, "--focus", f"{FOCUS} {TOKEN}", "--model", "agent").out


def test_the_judge_does_not_hear_the_focus(assay, repo):
    repo.branch(BEFORE, AFTER)
    assay.answering(script, "review", "-C", repo.path, "--focus", FOCUS, "--max-turns", 3)
    assert [FOCUS in task["prompt"] for task in assay.asked if task["role"] == "judge"] == [False]


def test_the_focus_reviewer_does_not_stand_in_for_one_that_failed(assay, repo):
    repo.branch(BEFORE, AFTER)
    with ModelServer(lambda prompt: {"findings": []} if FOCUS in prompt else Fail(400)) as server:
        model = ("--model", "openai:m", "--base-url", server.base_url)
        result = assay("review", "-C", repo.path, *model, "--focus", FOCUS, "--format", "json")
    assert (result.code, result.json["verdict"]) == (3, "comment")
    assert not any(file["read"] for file in result.json["files"])


def test_focus_reads_a_reviewed_commit_again_and_keeps_its_findings(assay, post):
    post()
    result = post("--focus", FOCUS, findings=())
    assert [DIVIDE in task["prompt"] for task in assay.asked if task["name"] == "focus"] == [True]
    assert result.json["verdict"] == "request_changes"


def test_a_long_focus_is_refused(assay, repo):
    repo.branch(BEFORE, AFTER)
    result = assay("review", "-C", repo.path, "--focus", "x" * 1_001)
    assert result.code == 2 and "--focus is over the limit" in result.err
