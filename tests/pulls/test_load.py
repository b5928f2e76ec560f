import subprocess

import pytest

from assay.errors import UsageError
from assay.forge.protocol import ForgeError
from assay.pipeline.request import Request
from assay.settings.folders import data_folder
from assay.targets import open_job
from tests.support.github import faults
from tests.support.pulls import AFTER, BEFORE, pauses, post, pull

__all__ = ["pauses", "post", "pull"]


def job_of(target, folder=None, **options):
    with open_job(Request(target, folder, needs_pull=True, **options)) as opened:
        return opened.job


def paths(job):
    return [file.path for file in job.change.files]


def test_a_users_clone_is_used_and_left_as_it_was(github, pull, tmp_path):
    clone = pull.repo.clone(tmp_path / "clone")
    clone.git("checkout", "-q", "feature")
    clone.write({"cart.py": "unsaved", ".assay.toml": "max_nits = 9\n"})
    pull.force_push({"late.py": "x = 1\n"})

    def state():
        refs = clone.git("for-each-ref", "refs/heads", "refs/remotes", "refs/tags")
        return refs, clone.git("status", "--porcelain", "--branch"), (clone.path / ".git" / "config").read_text()

    before = state()
    for target in (None, "1", "acme/shop#1"):
        job = job_of(target, clone.path)
        assert (job.change.head_sha, job.settings.max_nits, job.change.source_read) == (pull.head_sha, 9, True)
    assert state() == before and not (data_folder() / "clones").exists()


def test_any_other_folder_gets_a_cached_clone_and_no_token_is_left_about(github, pull, repo, monkeypatch):
    repo.commit({"unrelated.py": "x = 1\n"})
    commands, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda command, **how: commands.append(command) or start(command, **how))
    job = job_of(pull.url, repo.path)
    assert job.change.source_read and job.change.checkout is None and repo.git("for-each-ref", "refs/assay") == ""
    [config] = data_folder().rglob("config")
    assert all(text not in f"{commands}{config.read_text()}" for text in (github.token, "Authorization"))


def test_a_clone_whose_remote_is_a_local_path(github, pull, tmp_path):
    clone = pull.repo.clone(tmp_path / "clone")
    clone.git("remote", "set-url", "origin", pull.repo.git.path)
    github.git_access = False
    pull.push({"late.py": "x = 1\n"})
    job = job_of("1", clone.path)
    assert job.change.source_read and "late.py" in paths(job)


def test_a_shallow_clone_stays_shallow(pull, repo, tmp_path):
    pull.push({"late.py": "x = 1\n"})
    repo.git("clone", "-q", "--depth=1", "-b", "feature", f"file://{pull.repo.git.path}", tmp_path / "shallow")
    assert paths(job_of(pull.url, tmp_path / "shallow")) == ["cart.py", "late.py", "page.py"]
    assert (tmp_path / "shallow" / ".git" / "shallow").exists()


def test_a_deleted_fork_a_moved_base_and_a_merge_leave_the_diff_alone(github):
    pull = github.pull(BEFORE, AFTER, fork=True, author="outsider")
    pull.repo.commit({"newer.py": "x = 1\n"})
    assert paths(job_of(pull.url)) == list(AFTER)
    pull.merge()
    pull.delete_fork()
    job = job_of(pull.url)
    assert paths(job) == list(AFTER) and job.change.intent.description == "" and "merged" in job.notes[0]


def test_a_strangers_branch_of_the_same_name_is_not_ours(github, tmp_path):
    pull = github.pull(BEFORE, AFTER, fork=True, author="outsider")
    clone = pull.repo.clone(tmp_path / "clone")
    clone.git("checkout", "-q", "-b", pull.branch)
    with pytest.raises(UsageError, match="no open pull request"):
        job_of(None, clone.path)


@pytest.mark.parametrize("source", ["preferred", "off"])
def test_settings_come_from_the_base_and_the_intent_is_masked(github, source):
    secret = "ghp_" + "a1B2c3D4e" * 4
    before = BEFORE | {".assay.toml": 'exclude = ["page.py"]\n[review]\nignore = ["x"]\n'}
    after = AFTER | {".assay.toml": 'exclude = ["*"]\n', "key.py": f'KEY = "{secret}"\n'}
    github.repo().issue("Empty carts", f"Mean must be 0. {secret}")
    pull = github.pull(before, after, title=f"Use {secret}", body="Fixes #1, closes #99", labels=["breaking-change"])
    pull.repo.status(pull.head_sha, "tests", "failure")
    job = job_of(pull.url, source=source)
    intent, notes = job.change.intent, " ".join(job.notes)
    assert [file.path for file in job.change.reviewable] == [".assay.toml", "cart.py", "key.py"]
    assert secret not in f"{intent}{job.change.files}" and intent.ci == "failing"
    assert len(intent.linked_issues) == 1 and intent.linked_issues[0].startswith("#1 Empty carts\n\nMean must be 0.")
    assert "unknown key `review`" in notes and "breaking" in notes
    assert ("source was not read" in notes) == (source == "off")


def test_with_no_git_a_huge_pull_request_is_read_from_its_file_list(github):
    github.git_access, github.limits.patch_lines = False, 50
    pull = github.pull(BEFORE, {f"f{number}.py": "x = 1\n" for number in range(301)} | {"long.py": "x = 1\n" * 99})
    job = job_of(pull.url)
    assert len(job.change.reviewable) == 301 and job.change.by_path["long.py"].skipped == "the forge gave no patch"
    github.limits.files = 200
    with pytest.raises(ForgeError, match="only 200 of 302"):
        job_of(pull.url)


def test_an_error_tells_its_phase_and_whether_it_will_pass(github, pull):
    def failure(target):
        with pytest.raises(ForgeError) as raised:
            job_of(target, source="required")
        return raised.value.phase, raised.value.permanent

    github.git_access = False
    assert [failure(pull.url), failure("acme/shop#9")] == [("clone", False), ("fetch", True)]
    github.fail("GET", "/pulls/1$", faults.ServerError(503), times=None)
    assert failure(pull.url) == ("fetch", False)


@pytest.mark.parametrize("token", ["", "ghp_wrong"])
def test_access_is_checked_before_any_model_is_asked(github, post, assay, monkeypatch, token):
    pull = github.pull(BEFORE, AFTER, repo=github.repo("acme/open", private=False))
    monkeypatch.setenv("GITHUB_TOKEN", token)
    result = post(target=pull.url)
    assert (result.code, assay.asked) == (2, []) and "GITHUB_TOKEN" in result.err
