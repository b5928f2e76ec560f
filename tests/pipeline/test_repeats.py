"""A repeated review is the stored one, but only where the stages would give just that."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from sqlalchemy import text

import assay as package
from assay.checks import run as checks
from assay.pipeline.installation import installed_code
from assay.proof import check_suggestion
from assay.store.answers import forget_answers
from assay.store.database import Database
from assay.store.reviews import load_review, update_review
from tests.support.auditing import auditor
from tests.support.cli import keep_all
from tests.support.github import faults
from tests.support.model_server import Fail, ModelServer
from tests.support.pulls import AFTER, BEFORE, CRASH, creations, pauses, post, pull, seeing

__all__ = ["pauses", "post", "pull"]


@pytest.fixture
def is_reused(monkeypatch):
    """Whether no stage, of which the checks are one, has run since the last call."""
    runs, run_checks = [], checks.run_checks
    monkeypatch.setattr(checks, "run_checks", lambda *arguments: runs.append(1) or run_checks(*arguments))

    def ask():
        count = len(runs)
        runs.clear()
        return not count

    return ask


@pytest.fixture
def review(repo, assay):
    repo.branch(BEFORE, AFTER)
    return lambda *flags, finding=CRASH: assay.answering(seeing(finding), "review", "-C", repo.path, *flags)


@pytest.fixture
def reviewed(review, is_reused):
    """The first review, which is seen to be reused while nothing changes."""
    first = review().json
    assert not is_reused()
    review()
    assert is_reused()
    return first


def said(result):
    return {key: value for key, value in result.json.items() if key not in ("created_at", "seconds", "usage")}


@pytest.mark.parametrize("preset", ["standard", "passes", "team", "mentor"])
def test_a_repeat_says_the_same_and_spends_nothing(review, is_reused, preset, tmp_path):
    (tmp_path / "pr.md").write_text("# Paging\n")
    flags = ("main..feature", "--preset", preset, "--fail-on", "major", "--no-judge", "--pr-doc", tmp_path / "pr.md")
    first = review(*flags)
    is_reused()
    again = review(*flags)
    assert is_reused()
    assert (again.code, said(again)) == (first.code, said(first))
    spent = {key: value for key, value in again.json["usage"].items() if value}
    assert spent == {"cached": len(first.json["tasks"])}


def test_a_repeat_fails_as_the_first_did_and_is_the_latest_review(review, is_reused, assay):
    first = review("--fail-on", "major")
    review("--no-judge")
    is_reused()
    again = review("--fail-on", "major")
    # The stages run over the stored answers, since the branch now also remembers what the other review found.
    assert (again.code, first.code, again.json["usage"]["calls"], is_reused()) == (1, 1, 0, False)
    assert assay("show", "--format", "json").json["id"] == first.json["id"]


def test_a_review_without_a_model_is_reused_in_any_format(repo, assay, is_reused):
    repo.branch(BEFORE, {"cart.py": "print(missing)\n"})
    first = assay("review", "-C", repo.path, "--format", "sarif")
    assert "missing" in first.out and not is_reused()
    assert "missing" in assay("review", "-C", repo.path).out
    assert assay("review", "-C", repo.path, "--format", "sarif").out == first.out
    assert is_reused()


@pytest.mark.parametrize(
    "flags", [["--fresh"], ["--no-judge"], ["--fail-on", "nit"], ["--conversation", "Why?"], ["--ticket", "A-1"]]
)
def test_other_flags_run_the_stages(review, reviewed, is_reused, flags):
    review(*flags)
    assert not is_reused()


@pytest.mark.parametrize(
    "change",
    [
        lambda repo: repo.write({"page.py": "x = 1\n"}),
        lambda repo: repo.write({"untracked.py": "x = 1\n"}),
        lambda repo: repo.git("commit", "--amend", "-qm", "Other words"),
        lambda repo: repo.git("branch", "-m", "renamed"),
        lambda repo: Path(os.environ["ASSAY_HOME"], "config.toml").write_text("large_pr_threshold = 1\n"),
    ],
)
def test_other_work_or_settings_run_the_stages(repo, review, reviewed, is_reused, change):
    change(repo)
    review()
    assert not is_reused()


def test_another_server_in_the_environment_is_asked_anew(repo, assay, monkeypatch):
    repo.branch(BEFORE, AFTER)
    for findings in ([], [CRASH]):
        with ModelServer(lambda _, findings=findings: {"findings": findings}) as server:
            monkeypatch.setenv("OPENAI_BASE_URL", server.base_url)
            result = assay("review", "-C", repo.path, "--model", "openai:local", "--no-judge", "--format", "json")
        assert server.requests and (result.json["verdict"] == "approve") == (not findings)


def test_a_linter_that_is_installed_replaced_or_removed_runs_the_stages(review, is_reused, tmp_path, monkeypatch):
    linter = tmp_path / "bin" / "oxlint"
    linter.parent.mkdir()
    monkeypatch.setenv("PATH", f"{linter.parent}{os.pathsep}{os.environ['PATH']}")

    def install(script):
        linter.write_text(script)
        linter.chmod(0o755)

    review()
    for step in (lambda: install("#!/bin/sh\n"), lambda: install("#!/bin/sh\n# Newer\n"), linter.unlink):
        is_reused()
        step()
        review()
        assert not is_reused()


@pytest.fixture
def new_process():
    yield installed_code.cache_clear
    installed_code.cache_clear()


def test_another_assay_runs_the_stages(review, reviewed, is_reused, tmp_path, monkeypatch, new_process):
    copy = shutil.copytree(Path(package.__file__).parent, tmp_path / "assay", ignore=lambda *_: ["__pycache__"])
    monkeypatch.setattr(package, "__file__", str(copy / "__init__.py"))
    new_process()
    review()
    assert is_reused()
    with (copy / "checks/data/syntax.toml").open("a") as file:
        file.write("\n")
    new_process()
    assert (review().json["id"], is_reused()) == (reviewed["id"], False)


def test_an_upgraded_package_runs_the_stages(review, reviewed, is_reused, tmp_path, monkeypatch, new_process):
    (tmp_path / "site" / "grammar-2.0.dist-info").mkdir(parents=True)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path / "site")])
    new_process()
    review()
    assert not is_reused()


def test_another_packages_check_always_runs(review, is_reused, tmp_path, monkeypatch, new_process):
    (tmp_path / "site" / "house-1.0.dist-info").mkdir(parents=True)
    (tmp_path / "site" / "house-1.0.dist-info" / "entry_points.txt").write_text("[assay.checks]\nhouse = house:find\n")
    (tmp_path / "site" / "house.py").write_text("def find(change, settings):\n    return []\n")
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert review().json["coverage"]["status"] == "complete"
    is_reused()
    assert "check:house" in review().json["checks"]
    assert not is_reused()


def test_proof_always_runs(review, is_reused):
    minor = CRASH | {"severity": "minor"}
    assert review("--prove", finding=minor).json["coverage"]["status"] == "complete"
    is_reused()
    review("--prove", finding=minor)
    assert not is_reused()


def test_a_fresh_review_takes_the_place_of_the_stored_one(review, reviewed):
    fresh = review("--fresh", finding=CRASH | {"title": "Seen afresh"}).json
    for _ in range(2):
        again = review().json
        assert (again["id"], again["findings"][0]["title"], again["fresh"]) == (fresh["id"], "Seen afresh", False)


def test_a_forgotten_answer_is_asked_for_again(review, reviewed, assay):
    with Database() as database:
        forget_answers(database, reviewed["reviewers"][0]["task_ids"])
    assert review().json["usage"]["calls"] == 1


def test_an_edited_review_is_made_again(review, reviewed):
    with Database() as database:
        update_review(database, load_review(database).but(findings=()))
    assert review().json["findings"] == reviewed["findings"] != []


def test_a_damaged_review_is_made_again(review, reviewed):
    with Database() as database:
        database.execute(text("UPDATE reviews SET document = '{'"))
    assert review().json["findings"] == reviewed["findings"]


def test_a_failed_check_is_tried_again(review, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checks, "run_checks", lambda *_: checks.CheckResults(gaps=("The ruff check failed.",)))
        assert review().code == 3
    assert review().code == 0


def test_a_suggestion_that_could_not_be_checked_is_tried_again(review, monkeypatch):
    mended = CRASH | {"suggestion": "    return total / max(len(items), 1)"}
    with monkeypatch.context() as patch:
        patch.setattr(check_suggestion, "run_checks", lambda *_: checks.CheckResults(gaps=("It hung.",)))
        assert review(finding=mended).json["findings"][0]["suggestion_status"] == "rejected"
    assert review(finding=mended).json["findings"][0]["suggestion_status"] != "rejected"


@pytest.mark.parametrize(("failing", "status"), [("reviewer", "failed"), ("judge", "complete")])
def test_a_failed_task_is_asked_again(repo, assay, is_reused, failing, status):
    def script(prompt):
        role = "judge" if keep_all(prompt)["decisions"] else "reviewer"
        return Fail(400) if role == failing else keep_all(prompt) if role == "judge" else {"findings": [CRASH]}

    repo.branch(BEFORE, AFTER)
    with ModelServer(script) as server:
        flags = ("-C", repo.path, "--model", "openai:m", "--base-url", server.base_url, "--format", "json")
        assert assay("review", *flags).json["coverage"]["status"] == status
        failing = None
        resumed = assay("review", *flags).json
        assert resumed["findings"][0]["evidence"] == "judged" and resumed["usage"]["input_tokens"]
        is_reused()
        again = assay("review", *flags).json["usage"]
    assert (is_reused(), again["calls"], again["input_tokens"], again["cached"]) == (True, 0, 0, 2)


@pytest.mark.parametrize(
    "change",
    [
        lambda pull: pull.edit(body="Another description."),
        lambda pull: pull.edit(title="Another title"),
        lambda pull: pull.repo.check_run(pull.head_sha, "tests", "failure"),
        lambda pull: pull.repo.commit({"AGENTS.md": "Never divide.\n"}, "Add a rule", branch="main"),
        lambda pull: pull.push({"more.py": "x = 1\n"}),
        lambda pull: pull.close(),
    ],
)
def test_news_on_a_pull_request_runs_the_stages(pull, assay, is_reused, change):
    for expected in (False, True):
        assay.answering(seeing(CRASH), "review", pull.url)
        assert is_reused() == expected
    change(pull)
    assay.answering(seeing(CRASH), "review", pull.url)
    assert not is_reused()


def test_a_stored_review_is_posted_once_and_a_dismissal_counts(github, pull, post, assay, is_reused):
    stored = assay.answering(seeing(CRASH), "review", pull.url).json
    is_reused()
    assay.asked.clear()
    assert (post().json["id"], [task["name"] for task in assay.asked]) == (stored["id"], [])
    post()
    is_reused()
    assert (post().json["verdict"], is_reused()) == ("request_changes", True)
    assert len(creations(github)) == 1

    pull.threads[0].reply("reviewer", "Won't fix.")
    assert assay.answering(seeing(CRASH), "review", pull.url).json["verdict"] != "request_changes"


def audit(assay, pull):
    def script(task, prompt):
        return (auditor() if task["role"] == "auditor" else seeing())(task, prompt)

    return assay.answering(script, "review", pull.url, "--preset", "staff").json


def test_a_new_comment_is_audited(pull, assay, is_reused):
    for expected in (False, True):
        assert (audit(assay, pull)["findings"], is_reused()) == ([], expected)
    pull.comment("dana", "This divides by zero.")
    assert [finding["title"] for finding in audit(assay, pull)["findings"]] == ["This divides by zero."]


def test_comments_that_could_not_be_fetched_are_fetched_again(github, pull, assay):
    github.fail("GET", "/issues/1/comments", faults.Refuse(403, "Forbidden"))
    for has_failed in (True, False):
        notes = assay("review", pull.url, "--preset", "staff", "--format", "json").json["notes"]
        assert any("could not be fetched" in note for note in notes) == has_failed
