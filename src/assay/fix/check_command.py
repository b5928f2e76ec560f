"""The project's own check command. It runs outside the sandbox, so its caller asks first."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from uuid import uuid4

from assay.change.git import decode
from assay.change.secrets import mask
from assay.errors import AssayError
from assay.settings.schema import Settings

_WITHHELD = re.compile(
    r"^(ASSAY|GH|GITHUB|GITEA|GIT|ACTIONS|ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|GOOGLE|OLLAMA|AWS|AZURE)_"
    r"|TOKEN|SECRET|PASSW|CREDENTIAL|_KEY$|APIKEY|ASKPASS|SSH_AUTH_SOCK",
    re.IGNORECASE,
)
_SCRIPTS = ("typecheck", "type-check", "check", "test")
_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_SIGNS = (
    *(("Makefile", rf"^{target}\s*:(?!=)", f"make {target}") for target in _SCRIPTS),
    ("Cargo.toml", r"^\[", "cargo check"),
    ("go.mod", r"^module ", "go vet ./..."),
    ("pyproject.toml", r"^\[tool\.mypy\]", "mypy ."),
    ("pyproject.toml", r"^\[tool\.pytest", "pytest -q"),
    ("pytest.ini", r"^\[pytest\]", "pytest -q"),
)
_SHOWN_CHARACTERS = 3_000
_WATCHED_SHELL = """
exec 3<&0 </dev/null
(trap '' HUP INT TERM; {
    read -r _ <&3
    kill -TERM 0; sleep 0.2
    while kill -KILL $(grep -lsF "$2" /proc/[0-9]*/environ | cut -d/ -f3); do :; done
    kill -KILL 0
} >&2 &)
exec env "$2" /bin/sh -c "$1" 2>&1 3<&-
"""
"""Runs the command $1 beside a watcher, which ends it and its children once standard input closes.

The system closes that pipe however Assay ends. The watcher kills its process group and, where there is a /proc,
whatever has left the group but still has the variable $2 in its environment.
"""


def check_command(root: Path, settings: Settings) -> str | None:
    """The configured command, or else the one that the project's files suggest."""
    if settings.check_command is not None:
        return settings.check_command.strip() or None
    if script := _package_script(_text(root / "package.json")):
        runner = next((name for lock, name in _RUNNERS.items() if (root / lock).exists()), "npm")
        return f"{runner} run {script}"
    return next((command for name, sign, command in _SIGNS if re.search(sign, _text(root / name), re.MULTILINE)), None)


def run_check(root: Path, command: str) -> None:
    """Raises `AssayError` if the command fails. What it started does not outlive it."""
    # Output goes to a file, because a child in the background would keep a pipe open.
    with tempfile.TemporaryFile() as output:
        check = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHED_SHELL, "sh", command, f"STARTED_BY_ASSAY_{uuid4().hex}=1"],
            cwd=root,
            env={name: value for name, value in os.environ.items() if not _WITHHELD.search(name)},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        try:
            check.wait()
        finally:
            check.communicate()  # This closes the watcher's input, and waits until it has gone.
        if check.returncode:
            output.seek(0)
            said = mask(decode(output.read())).strip()[-_SHOWN_CHARACTERS:]
            raise AssayError(f"`{command}` failed with exit code {check.returncode}, so nothing was committed.\n{said}")


def _text(file: Path) -> str:
    return decode(file.read_bytes()) if file.is_file() else ""


def _package_script(manifest: str) -> str | None:
    try:
        scripts = json.loads(manifest)["scripts"]
        return next((name for name in _SCRIPTS if name in scripts and "no test specified" not in scripts[name]), None)
    except (ValueError, KeyError, TypeError):
        return None
