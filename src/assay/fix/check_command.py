"""The project's own check command. It runs outside the sandbox, so its caller asks first."""

import json
import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from assay.change.git import decode
from assay.change.secrets import mask
from assay.errors import AssayError
from assay.mentor.files import plain_file, write_whole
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


def check_command(root: Path, settings: Settings) -> str | None:
    """The configured command, or else the one that the project's files suggest."""
    if settings.check_command is not None:
        return settings.check_command.strip() or None
    if script := _package_script(_text(root / "package.json")):
        runner = next((name for lock, name in _RUNNERS.items() if (root / lock).exists()), "npm")
        return f"{runner} run {script}"
    return next((command for name, sign, command in _SIGNS if re.search(sign, _text(root / name), re.MULTILINE)), None)


def run_check(root: Path, command: str) -> None:
    done = subprocess.run(
        command,
        shell=True,
        cwd=root,
        env={name: value for name, value in os.environ.items() if not _WITHHELD.search(name)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    if done.returncode:
        said = mask(decode(done.stdout)).strip()[-_SHOWN_CHARACTERS:]
        raise AssayError(f"`{command}` failed with exit code {done.returncode}, so nothing was committed.\n{said}")


@contextmanager
def on_trial(root: Path, originals: Mapping[str, bytes], contents: Mapping[str, bytes]) -> Iterator[None]:
    """Write the files, and put them back unless the block ends well. Somebody else's edit is never overwritten."""
    files = {path: plain_file(root, path) for path in contents}
    for path, file in files.items():
        if not _holds(file, originals[path]):
            raise AssayError(f"{path} changed while its fix was being prepared. Run the command again.")
    try:
        for path, file in files.items():
            write_whole(file, contents[path])
        yield
    except BaseException as failure:
        for path, file in files.items():
            if _holds(file, contents[path]):
                write_whole(file, originals[path])
        if isinstance(failure, AssayError):
            kept = ", ".join(path for path, file in files.items() if not _holds(file, originals[path]))
            ending = f", except in {kept}, which changed meanwhile." if kept else "."
            raise AssayError(f"{str(failure).rstrip()}\nThe fixes were taken out again{ending}") from None
        raise


def _holds(file: Path, content: bytes) -> bool:
    return file.is_file() and file.read_bytes() == content


def _text(file: Path) -> str:
    return decode(file.read_bytes()) if file.is_file() else ""


def _package_script(manifest: str) -> str | None:
    try:
        scripts = json.loads(manifest)["scripts"]
        return next((name for name in _SCRIPTS if name in scripts and "no test specified" not in scripts[name]), None)
    except (ValueError, KeyError, TypeError):
        return None
