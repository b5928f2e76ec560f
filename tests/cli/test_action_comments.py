"""`assay action` as a gate, on comments, and on a push that follows them."""

import json

import pytest

from assay.change.reader import MAX_CHANGED_LINES
from tests.support.cli import reported
from tests.support.github import faults
from tests.support.model_server import Fail, ModelServer
from tests.support.pulls import said
from tests.support.running import finding
from tests.support.talking import kinds

BEFORE, AFTER = {"a.py": "x = 1\n"}, {"a.py": "x = 2\n"}


@pytest.fixture
def model(monkeypatch):
    with ModelServer(lambda prompt: {"findings": [], "reply": "It is two."}) as server:
        monkeypatch.setenv("ASSAY_MODEL", "openai:scripted")
        monkeypatch.setenv("ASSAY_BASE_URL", server.base_url)
        yield server


@pytest.fixture
def run(assay, model, tmp_path, monkeypatch):
    def on(name, pull, **settings):
        repository = {"full_name": pull.repo.full_name}
        sides = {"base": {"repo": repository}, "head": {"repo": {"full_name": pull.head_repo.full_name}}}
        payload = {"pull_request": {"number": pull.number, **sides}}
        if name == "issue_comment":
            payload = {"issue": {"number": pull.number, "pull_request": {"url": pull.url}}, "repository": repository}
        (tmp_path / "event").write_text(json.dumps(payload))
        pull.hub.advance(2)
        with monkeypatch.context() as patch:
            patch.setenv("GITHUB_EVENT_NAME", name)
            patch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event"))
            for key, value in {"verdict": "auto", **settings}.items():
                patch.setenv(f"ASSAY_{key.upper()}", value)
            return assay("action", "--post")

    return on


def test_a_comment_on_a_plain_issue_ends_quietly(assay, github, tmp_path, monkeypatch):
    (tmp_path / "event").write_text(json.dumps({"issue": {"number": 1}, "repository": {"full_name": "acme/shop"}}))
    monkeypatch.setenv("GITHUB_EVENT_NAME", "issue_comment")
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event"))
    assert (assay("action", "--post").code, github.requests) == (0, [])


def test_a_paused_push_is_neither_green_nor_approved_until_it_is_resumed(github, run):
    pull = github.pull(BEFORE, AFTER)
    run("pull_request", pull)
    pull.comment("author", "/pause")
    pull.push({"a.py": "x = 3\n"})
    paused = run("pull_request", pull, fail_on="major")
    assert (paused.code, "paused" in paused.out, pull.decision) == (3, True, None)
    assert run("pull_request_review", pull, fail_on="major").code == 3

    pull.comment("author", "/resume")
    assert [run("issue_comment", pull).code for _ in range(2)] == [0, 0]
    assert (kinds(pull), len(said(pull)), pull.decision) == (["paused", "resumed"], 2, "APPROVED")


@pytest.mark.parametrize("event", ["issue_comment", "pull_request"])
def test_review_overrides_a_rule_and_a_pause_and_a_second_run_of_the_gate_sees_it(github, run, event):
    pull = github.pull(BEFORE | {".assay.toml": '[select]\nskip_titles = "hush"\n'}, AFTER, title="Hush")
    pull.repo.grant("dana", "write")
    for words in ("/pause", "/review"):
        pull.comment("dana", words)
    run(event, pull)
    assert (kinds(pull), len(said(pull))) == (["paused", "reviewing"], 1)
    assert (run("pull_request", pull, fail_on="major").code, len(said(pull))) == (0, 1)


def test_a_fork_spends_nothing_until_a_writer_asks(github, run, model):
    pull = github.pull(BEFORE, AFTER, fork=True)
    pull.repo.grant("dana", "write")
    pull.repo.grant("author", "read")
    for words in ("/ask What is x?", "/resume"):
        pull.comment("author", words)
    assert (run("pull_request_review_comment", pull).code, kinds(pull)) == (0, [])
    run("issue_comment", pull)
    assert (kinds(pull), model.requests) == (["refused", "resumed"], [])

    for who, words in (("dana", "/review"), ("author", "/ask And now?")):
        pull.comment(who, words)
        run("issue_comment", pull)
    assert (kinds(pull)[2:], len(said(pull))) == (["reviewing", "answer"], 1)


def test_a_reply_that_fails_does_not_stop_the_review_of_a_push(github, run):
    pull = github.pull(BEFORE, AFTER)
    pull.comment("author", "/help")
    github.fail("POST", r"/issues/\d+/comments$", faults.ServerError(502), times=2)
    result = run("pull_request", pull)
    assert (result.code, "did not answer" in result.out, pull.decision) == (0, True, "APPROVED")


def test_a_question_that_the_model_fails_on_is_told_so_once_and_answered_later(github, run, model):
    pull, answer = github.pull(BEFORE, AFTER), model.script
    pull.comment("author", "/ask What is x?")
    model.script = lambda prompt: Fail(401)
    assert [run("issue_comment", pull).code for _ in range(2)] == [3, 3]
    model.script = answer
    assert (run("issue_comment", pull).code, kinds(pull)) == (0, ["answer_failed", "answer"])


@pytest.mark.parametrize(("fail_on", "code"), [("critical", 3), ("blocker", 0)])
def test_a_finding_that_is_not_accounted_for_does_not_pass_the_gate(github, run, model, fail_on, code):
    pull = github.pull(BEFORE, AFTER)
    model.script = finding(reported("a.py", "erase(everything)", severity="critical"))
    for _ in range(2):  # The second review has it as an earlier finding.
        result = run("pull_request", pull, fail_on=fail_on)
        assert (result.code, "Incomplete: a finding that could block" in result.out) == (code, bool(code))
        model.script = finding()
        pull.push({"b.py": "y = 1\n"})


@pytest.mark.parametrize(
    ("settings", "code"), [({"fail_on": "major"}, 3), ({}, 0), ({"fail_on": "major", "model": "none"}, 0)]
)
def test_a_file_that_the_model_did_not_read_does_not_pass_the_gate(github, run, settings, code):
    result = run("pull_request", github.pull(BEFORE, AFTER | {"app.min.js": "var a=1;" * 2000}), **settings)
    assert (result.code, "Incomplete: not every file" in result.out) == (code, bool(code))


def test_a_fork_that_gets_no_key_passes_the_gate_on_its_checks(github, run):
    result = run("pull_request", github.pull(BEFORE, AFTER, fork=True), fail_on="major", model="anthropic:x")
    assert (result.code, "Coverage: static_only" in result.out) == (0, True)


@pytest.mark.parametrize("event", ["issue_comment", "pull_request"])
@pytest.mark.parametrize(("lines", "code"), [(1, 3), (MAX_CHANGED_LINES + 1, 2)], ids=["model", "size"])
def test_a_requested_review_that_fails_says_so_once_and_leaves_no_approval(github, run, model, event, lines, code):
    pull = github.pull(BEFORE, AFTER)
    run("pull_request", pull)
    pull.push({"b.py": "y = 1\n" * lines})
    pull.repo.grant("dana", "write")
    pull.comment("dana", "/review")
    model.script = lambda prompt: Fail(401)
    assert (run(event, pull).code, kinds(pull), pull.decision) == (code, ["reviewing", "review_failed"], None)
    asked = len(model.requests)
    assert (run("issue_comment", pull).code, len(model.requests), len(kinds(pull))) == (0, asked, 2)


def test_a_partial_review_fails_the_job_of_the_comment_that_asked_for_it(github, run):
    pull = github.pull(BEFORE, AFTER | {"wide.py": "x = 1\n".encode("utf-16")})
    pull.repo.grant("dana", "write")
    pull.comment("dana", "/review")
    result = run("issue_comment", pull)
    assert (result.code, "did not review everything" in result.out, len(said(pull))) == (3, True, 1)


def test_a_run_reads_the_bases_settings_once(github, run):
    pull = github.pull(BEFORE | {".assay.toml": '[select]\nskip_titles = "hush"\n'}, AFTER, title="Hush")
    pull.comment("author", "/pause")
    assert run("pull_request", pull, fail_on="major").code == 3
    assert sum(".assay.toml" in request.path for request in github.requests) == 1
