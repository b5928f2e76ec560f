"""The workflows of docs/actions.md under the real `act`. Each installs Assay, so they run only with `make test-act`."""

import json
import os
import re

import pytest
import yaml

from tests.support.act import RUN_ID, WHEELS, run_workflow
from tests.support.action import ROOT
from tests.support.cli import handles, keep_all, reported
from tests.support.model_server import ModelServer
from tests.support.talking import kinds

pytestmark = pytest.mark.skipif(not os.environ.get(WHEELS), reason="run `make test-act`")

WORKFLOW, SCANNING_STEPS, _ = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / "actions.md").read_text(), re.DOTALL)
KEY = "key-of-the-scripted-model"
CRASH = reported("cart.py", "return total / len(items)", "An empty cart divides by zero")
UNPLACED = {"title": "Nothing tests the mean", "body": "No test calls it.", "severity": "major", "confidence": 0.9}
UPLOAD = """
inputs: {sarif_file: {required: true}}
runs:
  using: composite
  steps:
    - {shell: bash, run: 'cp "$FILE" "$UPLOADED"', env: {FILE: "${{ inputs.sarif_file }}"}}
"""


@pytest.fixture
def pull(github):
    return github.pull(
        {"cart.py": "RATE = 1\n"}, {"cart.py": "def mean(total, items):\n    return total / len(items)\n"}
    )


@pytest.fixture
def model():
    with ModelServer(lambda prompt: keep_all(prompt) if handles(prompt) else {"findings": [CRASH, UNPLACED]}) as server:
        yield server


@pytest.fixture
def act(github, pull, model, tmp_path):
    def run(workflow, env=(), **options):
        env = {"ANTHROPIC_BASE_URL": model.url, **dict(env)}
        done = run_workflow(workflow, github, pull, tmp_path, secrets={"ANTHROPIC_API_KEY": KEY}, env=env, **options)
        return done.returncode, done.stdout + done.stderr

    return run


def start_job(pull, name, run):
    check = pull.repo.check_run(pull.head_sha, name)
    check.details_url = f"{pull.repo.url}/actions/runs/{run}/job/{check.id}"


def test_the_workflow_that_init_writes_posts_a_review(act, pull, model):
    start_job(pull, "assay", RUN_ID)
    start_job(pull, "Tests", "1")
    code, log = act(WORKFLOW)
    assert code == 0, log
    assert {KEY in str(request.headers) for request in model.requests} == {True}
    assert [(comment.line, CRASH["title"] in comment.body) for comment in pull.comments] == [(2, True)]
    assert "file=cart.py,line=2" in log and "Coverage: complete" in log
    assert "CI was still running" in log


def test_a_comment_is_answered_under_another_name_than_the_reviews(act, pull):
    code, log = act(WORKFLOW, comment=pull.comment("author", "/help"))
    assert code == 0, log
    assert (kinds(pull), pull.reviews) == (["help"], [])
    assert "assay (comments)" in log


def test_an_unrelated_comment_starts_no_job(act, pull):
    code, log = act(WORKFLOW, comment=pull.comment("author", "Ready for another look."))
    assert (code, "Install Assay" in log) == (0, False), log


def test_a_named_job_takes_its_model_from_the_environment_and_uploads_sarif(act, pull, model, tmp_path):
    workflow = yaml.safe_load(WORKFLOW.replace("\non:", '\n"on":'))
    review, upload = yaml.safe_load(SCANNING_STEPS)
    review["with"] = {"fail-on": "major"}
    workflow["jobs"]["assay"] |= {"name": "Code review", "steps": [review, upload]}
    workflow["env"] = {"ASSAY_MODEL": "anthropic:from-the-environment"}
    start_job(pull, "Code review", RUN_ID)
    uploaded = tmp_path / "uploaded.sarif"

    code, log = act(yaml.safe_dump(workflow), env={"UPLOADED": uploaded}, actions={upload["uses"]: UPLOAD})

    assert (code, len(pull.reviews)) == (1, 1), log
    assert {request.body["model"] for request in model.requests} == {"from-the-environment"}
    assert "Coverage: complete" in log and "CI was still running" not in log
    results = json.loads(uploaded.read_text())["runs"][0]["results"]
    assert any(UNPLACED["title"] in result["message"]["text"] for result in results)
    places = [result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in results]
    assert places == ["cart.py", "cart.py"]
