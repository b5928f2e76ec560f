import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from assay.change.reader import MAX_CHANGED_LINES
from assay.findings.finding import Finding
from assay.report.annotations import annotations
from assay.settings.schema import Settings
from tests.support.action import ROOT, run_step
from tests.support.model_server import Fail, ModelServer, in_turn
from tests.support.programs import program
from tests.support.reviews_for_reports import a_review

BEFORE, AFTER = {"a.py": "x = 1\n"}, {"a.py": "x = missing\n"}


@pytest.fixture
def job(tmp_path_factory):
    """Each run is on a new runner, where this environment stands in for the installation."""

    def run(pull, **options):
        temp = tmp_path_factory.mktemp("runner")
        (temp / "assay").symlink_to(sys.prefix)
        return run_step("Review", temp, pull, **options)

    return run


def test_runs_that_share_no_database_do_not_repeat_a_comment(github, job):
    pull = github.pull(BEFORE, AFTER)
    inputs = {"token": github.actions_token(contents="read", pull_requests="write")}
    done, summary, outputs = job(pull, inputs=inputs)
    assert done.returncode == 0, done.stderr
    assert re.search(r"^::\w+ title=.*,file=a\.py,line=1,", done.stdout, re.MULTILINE)
    assert ("missing" in summary, outputs["coverage"], bool(outputs["url"])) == (True, "static_only", True)
    assert len(json.loads(Path(outputs["sarif"]).read_text())["runs"][0]["results"]) == 1
    pull.push({"a.py": "y = 2\nx = missing\n"})
    assert job(pull, inputs=inputs | {"fail-on": "major"})[0].returncode == 1
    assert len(pull.comments) == 1


@pytest.mark.parametrize(("fork", "code", "why"), [(True, 0, "read-only token"), (False, 3, "Not posted")])
def test_a_read_only_token_still_reports_and_says_why(github, job, fork, code, why):
    pull = github.pull(BEFORE, AFTER, fork=fork)
    token = github.actions_token(contents="read", pull_requests="read")
    done, summary, _ = job(pull, fork=fork, inputs={"token": token, "model": "anthropic:x" if fork else "none"})
    assert (done.returncode, pull.reviews) == (code, [])
    assert why in summary
    assert why in done.stdout
    assert "missing" in summary


def test_a_change_too_large_to_review_does_not_keep_the_old_approval(github, job, assay):
    pull = github.pull(BEFORE, {"a.py": "x = 2\n"})
    assay.answering(lambda task, prompt: {"findings": []}, "review", pull.url, "--post", "--yes", "--verdict", "auto")
    pull.push({"big.py": "a = 1\n" * (MAX_CHANGED_LINES + 1)})
    done, _, _ = job(pull, inputs={"token": os.environ["GITHUB_TOKEN"]})
    assert (done.returncode, [review.state for review in pull.reviews]) == (2, ["DISMISSED"])


def test_an_input_that_is_not_given_leaves_the_workflows_variable_alone(github, job):
    pull = github.pull(BEFORE, AFTER)
    inputs = {"token": github.actions_token(contents="read", pull_requests="read"), "post": "false"}
    done, _, _ = job(pull, inputs=inputs, env={"ASSAY_MODEL": "agent"})
    assert (done.returncode, "`agent` route" in done.stderr) == (2, True)
    done, _, outputs = job(
        pull, inputs=inputs | {"model": "none"}, env={"ASSAY_MODEL": "agent", "ASSAY_FAIL_ON": "major"}
    )
    assert (done.returncode, outputs["coverage"]) == (1, "static_only")


def test_an_event_without_a_pull_request_is_refused(job):
    done, _, _ = job(None, inputs={"token": "unused"})
    assert (done.returncode, "on: pull_request" in done.stderr) == (2, True)


def test_a_finding_cannot_start_a_workflow_command():
    finding = Finding(title="a,b::c", body="x\n::set-env name=A::1", severity="major")
    assert list(annotations(a_review().but(findings=(finding,)), Settings())) == [
        "::warning title=a%2Cb%3A%3Ac::x%0A::set-env name=A::1"
    ]


def test_the_action_and_the_documented_workflow_pass_their_linters(repo):
    page = re.sub(r"@(main|v\d+)$", "@" + "a" * 40, (ROOT / "docs" / "actions.md").read_text(), flags=re.MULTILINE)
    workflows = re.findall(r"```yaml\n(name: .*?)```", page, re.DOTALL)
    files = {f".github/workflows/{number}.yml": workflow for number, workflow in enumerate(workflows)}
    repo.commit(files | {"action.yml": (ROOT / "action.yml").read_text()})
    for command in ([program("actionlint")], [program("zizmor"), "--offline", "--no-config", "."]):
        done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("rule", "fail_on", "code"),
    [('skip_titles = "hush"', "", 0), ('skip_titles = "hush"', "major", 3), ('skip_paths = "*.py"', "major", 0)],
)
def test_a_rule_leaves_it_out_and_a_title_cannot_pass_a_gate(github, job, assay, rule, fail_on, code):
    pull = github.pull(BEFORE | {".assay.toml": f"[select]\n{rule}\n"}, {"a.py": "x = 2\n"}, title="Hush")
    assay.answering(lambda task, prompt: {"findings": []}, "review", pull.url, "--post", "--yes", "--verdict", "auto")
    pull.push(AFTER)
    done, summary, outputs = job(pull, inputs={"token": os.environ["GITHUB_TOKEN"], "fail-on": fail_on})
    assert (done.returncode, outputs["coverage"]) == (code, "skipped"), done.stderr
    assert f"select.{rule.split()[0]}" in summary and [review.state for review in pull.reviews] == ["DISMISSED"]


def test_a_fallback_comes_from_the_workflows_variables_and_the_posted_review_names_it(github, job):
    pull = github.pull(BEFORE, {"a.py": "x = 2\n"})
    inputs = {"token": github.actions_token(contents="read", pull_requests="write"), "model": "openai:old"}
    with ModelServer(in_turn(Fail(404), {"findings": []})) as server:
        env = {"ASSAY_BASE_URL": server.base_url, "ASSAY_FALLBACK_MODEL": "openai:new"}
        done, _, outputs = job(pull, inputs=inputs, env=env)
    assert (done.returncode, outputs["coverage"]) == (0, "complete")
    assert "openai:new was asked in place of openai:old" in pull.reviews[0].body


@pytest.mark.parametrize(("fork", "code"), [(True, 0), (False, 2)])
def test_a_run_that_gets_only_some_secrets_goes_without_its_fallback(github, job, fork, code):
    pull = github.pull(BEFORE, {"a.py": "x = 2\n"}, fork=fork)
    inputs = {"token": github.actions_token(contents="read", pull_requests="read"), "post": "false"}
    with ModelServer() as server:
        env = {"ASSAY_MODEL": "openai:x", "ASSAY_BASE_URL": server.base_url, "ASSAY_FALLBACK_MODEL": "anthropic:x"}
        done, _, _ = job(pull, fork=fork, inputs=inputs, env=env)
    assert (done.returncode, bool(server.requests)) == (code, fork)
