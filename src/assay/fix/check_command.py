"""The project's own check command. It runs outside the sandbox, so its caller asks first."""

import json
import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from assay.change.git import decode
from assay.change.secrets import mask
from assay.processes import run_in_shell
from assay.resources import read_toml
from assay.settings.schema import Settings

_WITHHELD = re.compile(
    r"^(ASSAY|GH|GITHUB|GITEA|GIT|ACTIONS|ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|GOOGLE|OLLAMA|AWS|AZURE)_"
    r"|^(OPENROUTER|CLOUDSDK)_|^IDENTITY_HEADER$"
    r"|TOKEN|SECRET|PASSW|CREDENTIAL|_KEY$|APIKEY|ASKPASS|SSH_AUTH_SOCK",
    re.IGNORECASE,
)
_KNOWN = read_toml("fix/data/check_commands.toml")
_SHOWN_CHARACTERS = 3_000


class Failure(NamedTuple):
    command: str
    exit_code: int
    output: str

    def __str__(self) -> str:
        lead = f"`{mask(self.command)}` failed with exit code {self.exit_code}, so nothing was committed."
        return f"{lead}\n{self.output}".rstrip()


def check_command(root: Path, settings: Settings) -> str | None:
    """The configured command, or else the one that the project's files suggest."""
    if settings.check_command is not None:
        return settings.check_command.strip() or None
    if script := _package_script(_text(root / "package.json")):
        runner = next((name for lock, name in _KNOWN["runners"].items() if (root / lock).exists()), "npm")
        return f"{runner} run {script}"
    found = (sign for sign in _KNOWN["signs"] if re.search(sign["pattern"], _text(root / sign["file"]), re.MULTILINE))
    return next((sign["command"] for sign in found), None)


def run_check(root: Path, command: str) -> Failure | None:
    # Output goes to a file, because a child in the background would keep a pipe open.
    with tempfile.TemporaryFile() as output:
        env = {name: value for name, value in os.environ.items() if not _WITHHELD.search(name)}
        # Python trusts bytecode by its source's size and second, which two versions of a file can share.
        if code := run_in_shell(command, root, env | {"PYTHONDONTWRITEBYTECODE": "1"}, output):
            output.seek(0)
            return Failure(command, code, mask(decode(output.read())).strip()[-_SHOWN_CHARACTERS:])
    return None


def _text(file: Path) -> str:
    return decode(file.read_bytes()) if file.is_file() else ""


def _package_script(manifest: str) -> str | None:
    try:
        scripts = json.loads(manifest)["scripts"]
        present = (name for name in _KNOWN["scripts"] if name in scripts)
        return next((name for name in present if "no test specified" not in scripts[name]), None)
    except (ValueError, KeyError, TypeError):
        return None
