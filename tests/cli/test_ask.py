import pytest

from tests.support.model_server import Fail, ModelServer
from tests.support.pulls import AFTER, BEFORE, DIVIDE

QUESTION = "What happens to an empty cart?"


def replying(task, prompt):
    return {"reply": "It raises at cart.py:16."}


def test_a_question_about_local_work_is_handed_off_and_then_answered(assay, repo):
    repo.branch(BEFORE, AFTER)
    repo.write({"draft.py": "UNCOMMITTED = 1\n"})
    result = assay.answering(replying, "ask", QUESTION, "-C", repo.path, "--no-judge")
    assert (result.code, result.json["reply"]) == (0, "It raises at cart.py:16.")
    [task] = assay.asked
    assert task["role"] == "responder" and all(text in task["prompt"] for text in (QUESTION, DIVIDE, "UNCOMMITTED"))
    assert assay("ask", QUESTION, "-C", repo.path, "--model", "agent").out == "It raises at cart.py:16.\n"


def test_a_question_about_a_pull_request_posts_nothing(assay, github):
    pull = github.pull(BEFORE, AFTER, title="Add paging")
    assert assay.answering(replying, "ask", QUESTION, pull.url).json["reply"]
    assert "Add paging" in assay.asked[0]["prompt"] and not github.writes


def test_of_a_large_change_the_part_that_was_asked_about_is_shown(assay, repo):
    files = {f"part{n}.py": "".join(f"VALUE_{n}_{line} = {line}\n" for line in range(900)) for n in range(8)}
    repo.branch(BEFORE, files)
    assay.answering(replying, "ask", "Who reads VALUE_7_850?", "-C", repo.path, "--context-window", 16_000)
    prompt = assay.asked[0]["prompt"]
    assert "VALUE_7_850 = 850" in prompt and "part5.py" in prompt and len(prompt) < 48_000


def test_an_answer_cannot_steer_the_terminal_and_a_failure_exits_with_3(assay, repo):
    repo.branch(BEFORE, AFTER)
    with ModelServer(lambda prompt: {"reply": "\x1b[2Jgone"} if "Why" in prompt else Fail(400, "no")) as server:
        flags = ("-C", repo.path, "--model", "openai:m", "--base-url", server.base_url)
        assert assay("ask", "Why?", *flags).out == "\\x1b[2Jgone\n"
        failed = assay("ask", QUESTION, *flags)
    assert (failed.code, failed.out) == (3, "") and "gave no answer" in failed.err


@pytest.mark.parametrize(("question", "error"), [(QUESTION, "needs a model"), (" ", "empty"), ("x" * 6_001, "limit")])
def test_bad_usage_is_named(assay, repo, question, error):
    repo.branch(BEFORE, AFTER)
    result = assay("ask", question, "-C", repo.path)
    assert result.code == 2 and error in result.err
