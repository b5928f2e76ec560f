"""The first release is killed with work in flight, and this one takes over its database."""

import subprocess
import threading
from pathlib import Path
from shutil import unpack_archive

import pytest

from tests.support.model_server import ModelServer
from tests.support.service import SECRET, Service
from tests.support.talking import kinds

RELEASE = "4d6e0d0"


@pytest.fixture
def released(tmp_path):
    """The variables that make a process run that release."""
    command = ["git", "-c", "safe.directory=*", "archive", "-o", tmp_path / "release.tar", RELEASE, "src"]
    if subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, check=False).returncode:
        pytest.skip("This copy lacks the history.")
    unpack_archive(tmp_path / "release.tar", tmp_path / "release", filter="data")
    return {"PYTHONPATH": str(tmp_path / "release" / "src")}


def test_a_lease_a_queued_job_and_a_pending_request_survive(released, github, tmp_path):
    hook, answer = github.webhook(SECRET), threading.Event()
    settings = {"worker_timeout": 6, "max_reviews": 1}
    with ModelServer(lambda prompt: answer.wait(120) and {"findings": []}) as model:
        flags = ("--model", "openai:gpt-4o", "--base-url", model.base_url)
        with Service(tmp_path / "old.log", *flags, env=released, **settings) as old:
            answer.set()
            asked = github.pull({}, {"a.txt": "1\n"})
            old.deliver(hook)
            old.wait_for(lambda: old.events("review_finished"))
            answer.clear()
            before = len(model.requests)
            others = [github.pull({}, {name: "1\n"}) for name in ("b.txt", "c.txt")]
            old.deliver(hook)
            old.wait_for(lambda: len(model.requests) > before and len(old.events("state")) >= 3)
            github.down = True
            asked.repo.grant("dana", "write")
            asked.comment("dana", "/help")
            asked.comment("dana", "/review")
            assert old.deliver(hook) == [200, 202]
            old.wait_for(lambda: old.events("forge_unreadable"))
        github.down = False
        github.advance(5)
        answer.set()
        with Service(tmp_path / "new.log", *flags, **settings) as new:
            new.wait_for(lambda: len(new.events("review_finished")) == 3)
            asked.comment("dana", "/pause")
            new.deliver(hook)
            new.wait_for(lambda: new.events("replied"))
            assert new.events("jobs_taken_over") and new.stop() == 0
    assert ([len(pull.reviews) for pull in (asked, *others)], kinds(asked)) == ([2, 1, 1], ["paused"])
