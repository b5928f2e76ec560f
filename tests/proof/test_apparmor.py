"""Ubuntu's restriction on user namespaces. Every program that could change this machine is a stand-in."""

import os
import shutil

import pytest

from tests.support.action import run_step
from tests.support.cli import reported

LOOPBACK = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"
UID_MAP = "bwrap: setting up uid map: Permission denied"
OTHER = "bwrap: Creating new namespace failed: Operation not permitted"
LOAD = "apparmor_parser -r /usr/share/apparmor/extra-profiles/bwrap-userns-restrict"


def stand_in(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.mark.parametrize("said", [LOOPBACK, UID_MAP, OTHER])
def test_a_review_and_the_doctor_give_the_remedy(assay, repo, monkeypatch, tmp_path_factory, said):
    folder = tmp_path_factory.mktemp("bin")
    stand_in(folder / "bwrap", f"echo '{said}' >&2; exit 1")
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    repo.branch({"a.py": "x = 1\n"}, {"a.py": "x = 2\n"})
    answer = {"findings": [reported("a.py", "x = 2", "Wrong")]}
    review = assay.answering(lambda task, prompt: answer, "review", "-C", repo.path, "--prove", "--no-judge")
    for text in (" ".join(review.json["notes"]), " ".join(assay("doctor", "-C", repo.path).out.split())):
        assert said in text and ("sudo apparmor_parser -r" in text) == (said != OTHER)


@pytest.fixture
def set_up(tmp_path):
    """Runs the step with nothing on PATH but a shell and stand-ins. Returns its warning and what it changed."""

    def run(blocked="", installed=False, failing="", absent="", **env):
        folder, log = tmp_path / "bin", tmp_path / "log"
        folder.mkdir()
        log.touch()
        for name in ("bash", "env", "cp", "true"):
            (folder / name).symlink_to(shutil.which(name))
        bwrap = f"[ -e {tmp_path}/loaded ] || {{ echo '{blocked}' >&2; exit 1; }}" if blocked else "exit 0"
        stand_in((folder if installed else tmp_path) / "bwrap", bwrap)
        scripts = {
            "id": "echo 1001",
            "sudo": 'shift; exec "$@"',
            "apt-get": f'case "$*" in install*) for last; do :; done; echo "$last" >> {log};; esac\n'
            f'[ "$last" != bubblewrap ] || cp {tmp_path}/bwrap {folder}',
            "apparmor_parser": f'echo "apparmor_parser $*" >> {log}; : > {tmp_path}/loaded',
        }
        for name in scripts.keys() - {absent}:
            stand_in(folder / name, "exit 1" if name == failing else scripts[name])
        runner = {"PATH": str(folder), "RUNNER_OS": "Linux", "RUNNER_ENVIRONMENT": "github-hosted"}
        done, _, _ = run_step("Set up the sandbox", tmp_path, env=runner | env)
        assert done.returncode == 0, done.stderr
        return done.stdout, log.read_text().splitlines()

    return run


@pytest.mark.parametrize(
    ("machine", "changes"),
    [
        ({"installed": True}, []),
        ({"ASSAY_SANDBOX_WRAPPER": "docker run"}, []),
        ({}, ["bubblewrap"]),
        ({"blocked": LOOPBACK}, ["bubblewrap", "apparmor-profiles", LOAD]),
        ({"blocked": UID_MAP, "installed": True}, ["apparmor-profiles", LOAD]),
    ],
)
def test_the_action_changes_only_what_is_needed(set_up, machine, changes):
    assert set_up(**machine) == ("", changes)


@pytest.mark.parametrize(
    ("machine", "why", "changes"),
    [
        ({"RUNNER_OS": "macOS"}, "needs a Linux runner", []),
        ({"RUNNER_ENVIRONMENT": "self-hosted"}, "left as it is", []),
        ({"absent": "apt-get"}, "no apt-get", []),
        ({"failing": "sudo"}, "may not use sudo", []),
        ({"failing": "apt-get"}, "could not be installed", []),
        ({"blocked": OTHER}, OTHER, ["bubblewrap"]),
        ({"blocked": LOOPBACK, "failing": "apparmor_parser"}, "not be loaded", ["bubblewrap", "apparmor-profiles"]),
    ],
)
def test_the_action_says_when_it_cannot(set_up, machine, why, changes):
    warning, changed = set_up(**machine)
    assert (warning.startswith("::warning "), why in warning, changed) == (True, True, changes)
