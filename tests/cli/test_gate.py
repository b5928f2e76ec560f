import os
import pty
import select
import subprocess
import sys

import pytest

from assay.cli import output
from assay.cli.dialogs import edit as editing
from assay.report.markers import parse_review_marker
from tests.support.model_server import ModelServer
from tests.support.pulls import CRASH, OFF_BY_ONE, creations, pauses, post, pull, seeing

__all__ = ["pauses", "post", "pull"]

DOWN, ENTER, CLEAR = "\x1b[B", "\r", "\x15"


@pytest.fixture
def stored(assay, pull):
    return assay.answering(seeing(CRASH, OFF_BY_ONE), "review", pull.url, "--no-judge").json["id"]


def on_a_terminal(arguments, dialogue):
    """Type each answer once its question has been drawn. Returns the exit code and all that was shown."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-c", "from assay.cli.app import main; main()", *arguments]
    env = os.environ | {"TERM": "xterm", "COLUMNS": "140", "LINES": "50", "PROMPT_TOOLKIT_NO_CPR": "1"}
    shown, position, waiting = b"", 0, list(dialogue)
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        try:
            while select.select([ours], [], [], 120)[0] and (chunk := os.read(ours, 65536)):
                shown += chunk
                while waiting and (found := shown.find(waiting[0][0].encode(), position)) >= 0:
                    position = found + 1
                    os.write(ours, waiting.pop(0)[1].encode())
            process.kill()
        except OSError:  # The program has closed its end.
            pass
        finally:
            os.close(ours)
    assert not waiting, shown.decode()
    return process.returncode, shown.decode()


def test_edit_and_post_on_a_real_terminal(pull, stored):
    def edit(steps):
        return [("What now?", DOWN + ENTER), ("Edit what?", DOWN * steps + ENTER)]

    def after_the_preview(dialogue):
        return [("inline comment(s)", ""), *dialogue]

    dialogue = [
        *after_the_preview([*edit(0), ("Which one?", DOWN + ENTER)]),
        *after_the_preview([*edit(1), ("Which one?", ENTER), ("Title", f"{CLEAR}Guard it{ENTER}"), ("Text", ENTER)]),
        *after_the_preview([*edit(2), ("Where", f"page.py:1{ENTER}"), ("Title", f"Name it{ENTER}"), ("Text", ENTER)]),
        ("Severity", DOWN * 3 + ENTER),
        *after_the_preview([*edit(3), ("Post as", DOWN * 2 + ENTER)]),
        *after_the_preview([("What now?", ENTER)]),
    ]
    code, shown = on_a_terminal(["post", stored], dialogue)
    [review] = pull.reviews
    assert (code, review.state) == (0, "CHANGES_REQUESTED")
    assert [(comment.path, comment.line) for comment in review.comments] == [("cart.py", 16), ("page.py", 1)]
    assert "Guard it" in review.comments[0].body and "Name it" in review.comments[1].body
    assert all(text in shown for text in (CRASH["title"], "Review Complete", "Inline comments posted", "bug-hunter"))


def test_run_again_makes_a_new_review_at_most_twice(github, pull, assay, monkeypatch):
    offers = []

    def next_step(can_run_again):
        offers.append(can_run_again)
        return "again" if can_run_again else "keep"

    monkeypatch.setattr(output, "is_interactive", lambda: True)
    monkeypatch.setattr(editing, "next_step", next_step)
    result = assay("review", pull.url, "--post")
    assert (result.code, offers, github.writes) == (0, [True, True, False], []) and "Local Only" in result.out
    assert len(assay("list", "--format", "json").json) == 3


def choosing(monkeypatch, *labels):
    """Answer the gate's questions with the options that start so."""
    waiting = list(labels)

    def choose(question, options, cancelled=None):
        label = waiting.pop(0)
        return next(value for name, value in options.items() if name.startswith(label))

    monkeypatch.setattr(output, "is_interactive", lambda: True)
    monkeypatch.setattr(editing, "_choose", choose)


@pytest.mark.parametrize(("choice", "calls"), [("Only security", 6), ("Everything", 10)])
def test_one_pass_can_be_run_again_alone(pull, assay, monkeypatch, choice, calls):
    choosing(monkeypatch, "Run again", choice, "Post")
    pull.edit(body="")
    with ModelServer() as server:
        model = ("--model", "openai:scripted", "--base-url", server.base_url)
        assert assay("review", pull.url, "--post", "--preset", "passes", *model).code == 0
    assert len(server.requests) == calls
    assert [review.state for review in pull.reviews] == ["APPROVED"] and "No issues found." in pull.reviews[0].body


def test_a_removed_finding_stays_away_and_its_words_stay_private(pull, assay, stored, post, monkeypatch):
    choosing(monkeypatch, "Edit", "Remove", "1.", "Post")
    assert "removed before posting: 1" in " ".join(assay("post", stored).out.split())
    assert CRASH["title"] not in str(parse_review_marker(pull.reviews[0].body))
    pull.push({"notes.py": "NOTE = 1\n"})
    later = post("--fresh", "--no-judge", findings=[CRASH | {"title": "ZeroDivisionError"}]).json
    assert [finding["dropped_by"] for finding in later["findings"] if finding["path"] == "cart.py"] == [
        "earlier_review"
    ]
    assert (
        [comment.path for comment in pull.comments] == [earlier["path"] for earlier in later["earlier"]] == ["page.py"]
    )


def test_a_dry_run_shows_exactly_what_is_then_posted(github, assay, stored):
    assert CRASH["title"] in assay("post", stored, "--dry-run").out
    payload = assay("post", stored, "--dry-run", "--yes", "--format", "github").json
    refused = assay("post", stored)
    assert refused.code == 2 and f"assay post {stored} --yes" in refused.out and github.writes == []
    assert assay("post", "--yes").code == 0
    assert [request.json for request in creations(github)] == [payload]


def test_a_local_review_cannot_be_posted(assay, repo):
    repo.branch({"a.py": "x = 1\n"}, {"a.py": "x = 2\n"})
    assay("review", "-C", repo.path)
    result = assay("post", "--yes")
    assert result.code == 2 and "not of a pull request" in result.err


def test_an_empty_pull_request_gets_no_review(github, assay):
    empty = github.pull({"a.py": "x = 1\n"}, {})
    assert (assay("review", empty.url, "--post", "--yes").code, github.writes) == (0, [])


def test_a_read_only_preset_refuses_before_any_model_is_asked(github, post, assay):
    assert (post("--preset", "staff").code, assay.asked, github.writes) == (2, [], [])


def test_a_smaller_point_can_be_raised_and_the_others_removed_at_once(pull, assay, monkeypatch):
    points = [finding | {"severity": "minor"} for finding in (CRASH, OFF_BY_ONE)]
    stored = assay.answering(seeing(*points), "review", pull.url, "--no-judge").json["id"]
    choosing(monkeypatch, "Edit", "Change a severity", "1.", "major", "Edit", "Remove all", "Post")
    assert assay("post", stored).code == 0
    assert [comment.path for comment in pull.comments] == ["cart.py"] and "Smaller points" not in pull.reviews[0].body


def test_the_command_for_later_keeps_the_inline_threshold(assay, stored):
    assert f"assay post {stored} --inline-threshold nit --yes" in assay("post", stored, "--inline-threshold", "nit").out
