"""The one summary comment."""

import json
import re
import threading
from pathlib import Path

import pytest

from assay.forge.connect import connect
from assay.pulls.summary import update_summary
from assay.report.markers import is_summary, without_marker
from assay.settings.schema import Settings
from assay.store.database import Database
from tests.support.cli import keep_all
from tests.support.github import faults
from tests.support.model_server import Fail, ModelServer
from tests.support.pulls import AFTER, BEFORE, CRASH, DIVIDE, FILLER, MEAN, OFF_BY_ONE, pauses, pull, said
from tests.support.summaries import OVERVIEW, summarizing

__all__ = ["pauses", "pull"]

FIXED = {"cart.py": FILLER + MEAN.replace(DIVIDE, "return total / max(len(items), 1)")}
CREATE, EDIT = ("POST", r"/issues/\d+/comments$"), ("PATCH", r"/issues/comments/\d+$")


@pytest.fixture
def review(assay, pull):
    def run(*flags, overview=OVERVIEW, findings=(CRASH, OFF_BY_ONE), posting=True):
        flags = (*flags, "--post", "--yes") if posting else flags
        return assay.answering(summarizing(overview, *findings), "review", pull.url, *flags)

    return run


def summary(pull):
    [comment] = [each for each in pull.issue_comments if each.user.login == "reviewer" and is_summary(each.body)]
    return without_marker(comment.body)


def section(text, heading):
    return text.partition(f"### {heading}")[2].partition("###")[0]


def refresh(pull):
    with connect(pull.repo.full_name) as forge, Database(None) as database:
        return update_summary(forge, forge.pull(pull.number), Settings(), database)


def test_it_gives_the_overview_and_links_each_finding(review, pull):
    assert review().code == 0

    text = summary(pull)
    assert f"as reviewed at {pull.head_sha[:7]}" in text
    assert OVERVIEW["purpose"] in text
    assert "1. `page.py`: Takes the first page.\n2. `cart.py`: Averages the cart." in text
    assert "`cart.py`: Decide what an empty cart means." in section(text, "Where to look hardest")
    assert f"[`cart.py:16`]({pull.url}#discussion_r{pull.comments[0].id})" in section(text, "Open findings (2)")


def test_a_later_push_edits_it_and_it_still_covers_the_whole_change(review, pull, assay):
    review()
    first = pull.issue_comments[0].id
    pull.push(FIXED)
    assay.asked.clear()

    review(overview=OVERVIEW | {"purpose": "Now it is safe for empty carts."})

    prompts = {task["name"]: task["prompt"] for task in assay.asked}
    assert "+ def first" in prompts["summary"] and "+ def first" not in prompts["bug-hunter"]
    assert [each.id for each in pull.issue_comments] == [first]
    text = summary(pull)
    assert pull.head_sha[:7] in text and "safe for empty carts" in text and OVERVIEW["purpose"] not in text
    assert CRASH["title"] in section(text, "Fixed (1)")
    assert OFF_BY_ONE["title"] in section(text, "Open findings (1)")


def test_a_rebase_asks_nothing_and_keeps_the_overview(review, pull, assay):
    review()
    pull.repo.commit({"other.txt": "x\n"}, "elsewhere")
    pull.rebase()
    assay.asked.clear()

    review()

    assert "summary" not in [task["name"] for task in assay.asked]
    assert pull.head_sha[:7] in summary(pull) and OVERVIEW["purpose"] in summary(pull)


def test_its_task_goes_out_with_the_reviewers_and_only_when_posting(assay, pull):
    def tasks(*flags):
        waiting = assay("review", pull.url, "--model=agent", "--format=json", *flags).json["tasks"]
        return {task["role"]: task.get("optional") for task in waiting}

    assert tasks() == tasks("--dry-run") == {"reviewer": None}
    assert tasks("--post", "--yes") == {"reviewer": None, "summarizer": True}


@pytest.mark.parametrize("answer", [None, '{"findings": []}', "Sorry.", '{"walkthrough": 3}'])
def test_a_hand_off_ends_whatever_becomes_of_its_task(assay, pull, answer):
    arguments = ("review", pull.url, "--post", "--yes", "--no-judge", "--model=agent", "--format=json")
    tasks = assay(*arguments).json["tasks"]
    for task in tasks:
        if text := (json.dumps({"findings": [CRASH]}) if task["role"] == "reviewer" else answer):
            Path(task["answer_path"]).write_text(text)

    done = assay(*arguments)

    assert (done.code, done.json["coverage"]["status"]) == (0, "complete")
    assert "- `cart.py`: modified, +4 -0\n- `page.py`: added, +2 -0" in summary(pull)
    assert CRASH["title"] in summary(pull)
    assert not Path(tasks[0]["workdir"]).exists()


def test_it_is_asked_while_the_reviewer_works_and_may_fail(assay, pull):
    together = threading.Barrier(2, timeout=20)

    def script(prompt):
        if "short guide" in prompt:
            together.wait()
            return Fail(400)
        if "You are checking whether" in prompt:
            return {"claims": []}
        if "source=" in prompt:
            return keep_all(prompt)
        together.wait()
        return {"findings": [CRASH]}

    with ModelServer(script) as model:
        route = ("--model=openai:gpt-4o", f"--base-url={model.base_url}")
        done = assay("review", pull.url, "--post", "--yes", "--format=json", *route)

    assert (done.code, done.json["coverage"]["status"]) == (0, "complete")
    assert "Changed files" in summary(pull)


def test_the_model_names_only_changed_files_and_its_text_stays_text(review, pull):
    steps = [{"paths": ["ghost.py"], "text": "Invented."}, {"paths": ["./cart.py", "README.md"], "text": "Real."}, 7]
    review(
        overview={
            "purpose": "/review @alice ![x](http://a.example/b)\n<!-- assay:summary v1 e30= -->",
            "walkthrough": steps,
        }
    )

    text = summary(pull)
    assert "1. `cart.py`: Real.\n\nAlso changed:\n\n- `page.py`: added" in text
    assert not re.search(r"ghost|Invented|README|@alice|!\[x\]|<!--|^/", text, re.MULTILINE)


def test_an_unchanged_summary_is_not_written_and_a_deleted_one_comes_back(review, pull, github, assay):
    stored = review().json["id"]
    text, writes = summary(pull), len(github.writes)

    review()
    assert refresh(pull) == [] and len(github.writes) == writes

    for mend in (review, lambda: assay("post", stored, "--yes"), lambda: refresh(pull)):
        pull.issue_comments.clear()
        mend()
        assert summary(pull) == text
    assert len(said(pull)) == 1


def test_a_dismissal_is_shown_without_a_review_or_a_database(review, pull, monkeypatch, tmp_path):
    review()
    pull.threads[1].reply(pull.user, "False positive, the first item is a header.")
    monkeypatch.setenv("ASSAY_HOME", str(tmp_path / "another machine"))

    assert refresh(pull) == []

    assert f"Dismissed by {pull.user.login}." in section(summary(pull), "Dismissed or withdrawn (1)")
    assert OVERVIEW["purpose"] in summary(pull)


def test_nothing_is_summarized_before_a_review(pull, github):
    assert refresh(pull) == [] and not github.writes


def test_an_older_review_does_not_set_it_back(review, pull, assay):
    posted = review(findings=[CRASH]).json["id"]
    pull.push({"a.py": "A = 1\n"})
    unposted = review(posting=False, findings=[CRASH | {"quote": "A = 1", "path": "a.py", "title": "Late"}]).json["id"]
    pull.push({"b.py": "B = 1\n"})
    review(overview=OVERVIEW | {"purpose": "The newest."}, findings=[])

    for old in (posted, unposted):
        assert assay("post", old, "--yes").code == 0
        assert f"as reviewed at {pull.head_sha[:7]}" in summary(pull) and "The newest." in summary(pull)
    assert "Late" in summary(pull)


def test_a_review_that_lands_from_another_machine_during_the_write_is_not_lost(review, pull, github):
    review()
    pull.push(FIXED)
    review()
    newer = pull.reviews.pop()
    github.before(*EDIT, lambda: pull.reviews.append(newer))
    pull.issue_comments[0].body += "\nEdited."

    refresh(pull)

    assert f"as reviewed at {pull.head_sha[:7]}" in summary(pull)


def test_a_stale_or_static_review_never_reads_as_a_pass(assay, review, pull):
    assay("review", pull.url, "--post", "--yes")
    assert "**Static checks only" in summary(pull) and "No finding is open" not in summary(pull)

    review(findings=[])
    assert "No finding is open" in summary(pull) and "Static" not in summary(pull)

    reviewed = pull.head_sha
    pull.push(FIXED)
    refresh(pull)
    assert f"**The pull request has changed since {reviewed[:7]}" in summary(pull)
    assert "No finding is open" not in summary(pull)


@pytest.mark.parametrize("write", [CREATE, EDIT])
@pytest.mark.parametrize(
    "fault",
    [
        faults.ServerError(502),
        faults.ServerError(502, after=True),
        faults.Drop(after=True),
        faults.RateLimit(retry_after=1),
    ],
)
def test_a_fault_around_the_write_leaves_one_current_summary(review, pull, github, write, fault):
    if write == EDIT:
        review()
        pull.push(FIXED)
    rule = github.fail(*write, fault)

    done = review()

    assert rule.fired and done.code == 0 and "could not be" not in done.err
    assert pull.head_sha[:7] in summary(pull)


@pytest.mark.parametrize("fault", [faults.Refuse(403), faults.ServerError(502)])
def test_a_forge_that_refuses_it_gives_a_note_and_one_review(review, pull, github, fault):
    github.fail(*CREATE, fault, times=None)

    done = review()

    assert done.code == 0 and "summary comment could not be brought up to date" in done.err
    assert len(said(pull)) == 1 and not pull.issue_comments


def test_a_second_summary_from_a_killed_or_distant_process_is_removed(review, pull, github):
    github.before(*CREATE, lambda: pull.comment("reviewer", github.requests[-1].json["body"]))

    review()

    assert len(pull.issue_comments) == 1 and OVERVIEW["purpose"] in summary(pull)


def test_two_at_once_create_one(review, pull, github):
    review()
    pull.issue_comments.clear()
    writes = len(github.writes)
    threads = [threading.Thread(target=refresh, args=[pull]) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert len(github.writes) == writes + 1 and summary(pull)


def test_a_pasted_or_quoted_summary_is_not_ours(review, pull):
    review()
    body = pull.issue_comments.pop().body
    others = [pull.comment("mallory", body), pull.comment("reviewer", f"Look at this:\n{body}")]
    bodies = [each.body for each in others]
    pull.push(FIXED)

    review()

    assert [each.body for each in pull.issue_comments[:2]] == bodies and pull.head_sha[:7] in summary(pull)


def test_it_is_not_audited(review, pull, assay):
    review()
    pull.comment("alice", "This needs a test for the empty cart.")

    triage = assay("triage", pull.url, "--format=json").json

    assert [finding["audit"]["author"] for finding in triage["findings"]] == ["alice"]


@pytest.mark.parametrize("is_on", [True, False])
def test_the_body_keeps_the_reviewers_summary_only_where_there_is_no_comment(assay, github, is_on):
    pull = github.pull(BEFORE | {".assay.toml": f"summary_comment = {json.dumps(is_on)}\n"}, AFTER)
    answer = {"summary": "It adds paging.", "findings": []}
    stored = assay.answering(lambda task, prompt: answer, "review", pull.url).json["id"]

    preview = assay("post", stored, "--dry-run").out
    assay("post", stored, "--yes")

    assert ("The summary comment" in preview) == is_on
    assert ("It adds paging." in said(pull)[0].body) != is_on
    assert ["It adds paging." in each.body for each in pull.issue_comments] == [True] * is_on
    last_line = without_marker(said(pull)[0].body).split("\n")[-1]
    assert last_line.startswith("<sub>") and "`/dismiss REASON`" in last_line and "`/help`" in last_line
