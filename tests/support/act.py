"""Running workflows under the real `act`. `python -m tests.support.act` fetches what they need, then runs the tests.

The tests run in a network namespace that has only loopback, because `act` has no flag that keeps it off the network.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from tests.support.action import ROOT
from tests.support.github import schemas
from tests.support.programs import program

WHEELS = "ACT_WHEELS"
RUN_ID = "4711"
_ACTION_FILES = ("action.yml", "constraints.txt", "pyproject.toml", "README.md", "LICENSE")


def run_workflow(workflow, github, pull, folder, *, secrets=(), env=(), actions=(), comment=None):
    """`actions` gives the action.yml of a stand-in for each other action that the workflow uses.

    With a `comment` in the conversation, that is the event.
    """
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], "there is a network"
    workspace = folder / "workspace"
    pull.repo.clone(workspace)
    (folder / "workflow.yml").write_text(workflow)
    (folder / "event.json").write_text(json.dumps(_comment_event(comment) if comment else _event(pull)))
    local = {"OWNER/assay@main": _copy_of_assay(folder / "assay")}
    for number, (name, text) in enumerate(dict(actions).items()):
        repository, _, ref = name.partition("@")
        owner, project, *inside = repository.split("/")
        root = local[f"{owner}/{project}@{ref}"] = folder / f"action-{number}"
        root.joinpath(*inside).mkdir(parents=True)
        root.joinpath(*inside, "action.yml").write_text(text)
    token = github.actions_token(contents="read", pull_requests="write", checks="read", statuses="read", issues="read")
    variables = {"GITHUB_API_URL": github.api_url, "GITHUB_RUN_ID": RUN_ID, **dict(env)}
    variables |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": os.environ[WHEELS], "PIP_COMPILE": "0"}
    options = {"--env": variables, "--secret": {"GITHUB_TOKEN": token, **dict(secrets)}, "--local-repository": local}
    command = [
        *(
            program("act"),
            "issue_comment" if comment else "pull_request",
            "-W",
            folder / "workflow.yml",
            "-e",
            folder / "event.json",
        ),
        *("-P", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--no-cache-server"),
        *(f"{flag}={name}={value}" for flag, pairs in options.items() for name, value in pairs.items()),
    ]
    own = {
        "PATH": os.pathsep.join([str(Path(sys.executable).resolve().parent), os.environ["PATH"]]),
        "HOME": str(folder),
        "ACT_DISABLE_VERSION_CHECK": "1",
        "DOCKER_HOST": f"unix://{folder}/no-docker.sock",
    }
    return subprocess.run(
        command, cwd=workspace, env=own, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
    )


def _event(pull):
    repository = {"full_name": "acme/shop", "default_branch": "main"}
    sides = {side: {"repo": repository} for side in ("base", "head")}
    return {"number": pull.number, "repository": repository, "pull_request": {"number": pull.number, **sides}}


def _comment_event(comment):
    issue = {"number": comment.issue.number, "pull_request": {"html_url": comment.issue.url}}
    said = {"action": "created", "comment": {"body": comment.body}, "sender": {"type": "User"}}
    return said | {"issue": issue, "repository": _event(comment.issue)["repository"]}


def _copy_of_assay(folder):
    """Without the environments and tools that lie in a checkout, all of which `act` would copy."""
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in _ACTION_FILES:
        shutil.copy(ROOT / name, folder)
    return folder


def main():
    if not schemas.installed():
        schemas.install(program("npm"))
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["build-system"]["requires"]
    with tempfile.TemporaryDirectory() as wheels:
        pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--wheel-dir", wheels]
        subprocess.run([*pip, "--constraint", "constraints.txt", ".[checks]", *build], cwd=ROOT, check=True)
        offline = [program("bwrap"), "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
        tests = [sys.executable, "-m", "pytest", "tests/test_act.py", *sys.argv[1:]]
        env = os.environ | {WHEELS: wheels, "REQUIRE_TOOLS": "1"}
        return subprocess.run([*offline, *tests], cwd=ROOT, env=env).returncode


if __name__ == "__main__":
    sys.exit(main())
