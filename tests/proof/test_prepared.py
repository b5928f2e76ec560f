"""Proof with an operator's dependencies, through the service and the Action."""

import sys
import venv
from dataclasses import replace

import pytest

from assay.change.tree import MemoryTree
from assay.errors import UsageError
from assay.proof.prepared import with_prepared
from assay.settings.load import load_settings
from assay.settings.proof import SandboxSettings
from assay.store.database import Database
from tests.support.action import run_step
from tests.support.cli import keep_all, reported
from tests.support.model_server import ModelServer
from tests.support.proving import put_on_path
from tests.support.repo import Repo
from tests.support.running import Running

BASE = {"lib/calc.py": "import divisor\nhalf = lambda n: n / divisor.TWO\n", "requirements.txt": "divisor\n"}
HEAD = {"lib/calc.py": "import divisor\nhalf = lambda n: n // divisor.TWO\n", "requirements.txt": "divisor\nmore\n"}
PRIVATE = (".env", ".git/credentials", ".venv/pip.conf", ".venv/src/cloned/.git/config", "node_modules/.npmrc")
# Any doubt about the sandbox fails on the base too, and so proves nothing.
REPRODUCTION = f"""import os, calc
for name in {PRIVATE}:
    assert not os.path.exists(name) or not open(name).read(), name
assert not os.access(os.path.dirname(calc.divisor.__file__), os.W_OK)
assert calc.half(1) == 0.5, "the fraction is lost"
"""


def answer(prompt):
    if "You test one suspicion" in prompt:
        return {"filename": "repro.py", "code": REPRODUCTION}
    if '"proves"' in prompt:
        return {"decisions": [{"id": "r1", "reason": "It shows the loss.", "decision": "proves"}]}
    found = reported("lib/calc.py", "half = lambda n: n // divisor.TWO", "The fraction is lost")
    return keep_all(prompt) if '"decisions"' in prompt else {"findings": [found]}


@pytest.fixture
def prepared(tmp_path, monkeypatch):
    put_on_path(monkeypatch, "bwrap")
    base = Repo(tmp_path / "base")
    base.commit(BASE)
    venv.create(base.path / ".venv", symlinks=True)
    packages = next(base.path.glob(".venv/lib/python*/site-packages"))
    (packages / "divisor.py").write_text("TWO = 2\n")
    (packages / "editable.pth").write_text(str(base.path / "lib"))
    base.write(dict.fromkeys(PRIVATE, "a password"))
    return base.path


def assert_proven(pull):
    (comment,) = pull.comments
    assert "AssertionError: the fraction is lost" in comment.body


def test_the_service_proves_with_them(github, prepared, monkeypatch):
    monkeypatch.setenv("ASSAY_PROVE", "true")
    monkeypatch.setenv("ASSAY_SANDBOX_DEPENDENCIES", f"acme/other=/nowhere, Acme/Shop={prepared}")
    pull = github.pull(BASE, HEAD)
    with ModelServer(answer) as model, Database() as database:
        Running(database, model).settle()
    assert_proven(pull)
    assert "This change edits requirements.txt" in pull.reviews[0].body


def test_the_action_proves_with_them(github, prepared, tmp_path_factory):
    pull, temp = github.pull(BASE, HEAD), tmp_path_factory.mktemp("runner")
    (temp / "assay").symlink_to(sys.prefix)
    token = github.actions_token(contents="read", pull_requests="write")
    inputs = {"token": token, "model": "openai:gpt-4o", "prove": "true", "dependencies": "base"}
    runner = {"GITHUB_WORKSPACE": str(prepared.parent), "GITHUB_REPOSITORY": "acme/shop"}
    with ModelServer(answer) as model:
        done, summary, _ = run_step(
            "Review", temp, pull, inputs=inputs, env=runner | {"ASSAY_BASE_URL": model.base_url}
        )
    assert done.returncode == 0, done.stderr
    assert_proven(pull)
    assert "This change edits requirements.txt" in summary and "another version" not in summary


def test_a_folder_that_is_not_the_bases_is_refused_or_noted(make_change, repo):
    change = replace(make_change(BASE, {"lib/calc.py": ""}), checkout=None)

    def tried(folder):
        lent, notes = with_prepared(change, "acme/shop", SandboxSettings(dependencies={"acme/shop": folder}))
        return bool(lent.checkout), " ".join(notes)

    def refused(folder, why):
        used, notes = tried(folder)
        return not used and why in notes and str(folder) not in notes

    assert refused(repo.path / "absent", "does not exist") and refused(repo.path / "lib", "not the root")
    assert refused(repo.path, "a checkout of the pull request")
    repo.git("checkout", "-q", "--detach", "main")
    assert tried(repo.path) == (True, "")
    repo.commit({"requirements.txt": "older\n"})
    assert "another version of requirements.txt" in tried(repo.path)[1]
    repo.git("merge", "-q", "--no-edit", "feature")
    assert refused(repo.path, "a checkout of the pull request")


def test_a_repository_cannot_name_a_folder():
    base = MemoryTree({".assay.toml": b'[sandbox.dependencies]\n"acme/shop" = "/srv"\n'})
    assert load_settings(base=base).settings.sandbox.dependencies == {}


@pytest.mark.parametrize("value", ["/srv/shop", "shop=/srv/shop", "acme/shop=relative", "acme/shop="])
def test_a_malformed_setting_is_refused(monkeypatch, value):
    monkeypatch.setenv("ASSAY_SANDBOX_DEPENDENCIES", value)
    with pytest.raises(UsageError, match="OWNER/NAME"):
        load_settings()
