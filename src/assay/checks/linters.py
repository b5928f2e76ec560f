"""Starting other people's linters, on copies of files, with none of the user's environment."""

import json
import os
import re
import subprocess
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from assay.change.git import decode
from assay.change.temporary import private_folder
from assay.change.tree import is_safe_path
from assay.errors import AssayError
from assay.processes import find_in, is_batch_file

TIMEOUT = 60
INSTALL_EXTRA = "In a clone of Assay, run: pip install '.[checks]'"
DATA = Path(__file__).with_name("data")
"""It holds Assay's own settings for the linters. Naming a settings file stops a linter's search for others."""
# On Windows a command line has at most 32,767 characters, and 8,191 for a batch file such as npm installs.
_PATH_CHARACTERS, _CMD_CHARACTERS = 24_000, 6_000
_MEANINGFUL_TO_CMD = re.compile(r'[&|<>^%!"\r\n]')
_NEEDED_ON_WINDOWS = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "NODEFAULTCURRENTDIRECTORYINEXEPATH")


class LinterOutput(NamedTuple):
    json: Any
    folder: Path

    def tree_path(self, reported: str) -> str:
        """The path in the repository of a file that the linter names."""
        return Path(os.path.relpath(self.folder / reported, self.folder)).as_posix()


def _search_path() -> list[str]:
    """Assay's own scripts come first. Relative entries are left out, as they could lead into the reviewed tree."""
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    return [folder for folder in folders if Path(folder).is_absolute()]


def find_program(name: str) -> str | None:
    return find_in(_search_path(), name)


def run_linter(
    command: list[str], sources: Mapping[str, str], targets: Iterable[str] = (), ok: tuple[int, ...] = (0, 1)
) -> LinterOutput:
    """Lint `targets`, or else every source. The linter sees only `sources`, so it finds no settings or plugins."""
    with private_folder() as private:
        folder = private.resolve() / "tree"
        folder.mkdir()
        for path in filter(is_safe_path, sources):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(sources[path].encode())
        paths = [f"./{path}" for path in targets or sources]  # No program takes these for options.
        program = find_program(command[0]) or command[0]
        commands = ([program, *command[1:], *batch] for batch in _batches(paths, is_batch_file(program)))
        return LinterOutput(reduce(_joined, (json.loads(_run(each, folder, ok)) for each in commands)), folder)


def _batches(paths: list[str], through_cmd: bool) -> Iterator[list[str]]:
    """As many paths at a time as fit on a command line."""
    batch: list[str] = []
    length = 0
    for path in paths:
        if batch and length + len(path) > (_CMD_CHARACTERS if through_cmd else _PATH_CHARACTERS):
            yield batch
            batch, length = [], 0
        batch.append(path)
        length += len(path) + len('"" ')
    yield batch


def _joined(first: Any, second: Any) -> Any:
    """A linter's report is a list of problems, or an object that holds one."""
    if isinstance(first, dict):
        return first | {key: first[key] + value for key, value in second.items() if isinstance(value, list)}
    return (first or []) + (second or [])


def _run(command: list[str], folder: Path, ok: tuple[int, ...]) -> str:
    name = Path(command[0]).stem
    if is_batch_file(command[0]) and (unsafe := next(filter(_MEANINGFUL_TO_CMD.search, command[1:]), None)):
        raise AssayError(f"{name} is a batch file, and cmd.exe would take part of {unsafe} for a command")
    env = {variable: os.environ[variable] for variable in _NEEDED_ON_WINDOWS if variable in os.environ}
    env |= dict.fromkeys(("HOME", "USERPROFILE"), str(folder.parent))
    env |= {"PATH": os.pathsep.join(_search_path()), "LC_ALL": "C.UTF-8", "NO_COLOR": "1"}
    try:
        done = subprocess.run(
            command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT
        )
    except subprocess.TimeoutExpired:
        raise AssayError(f"{name} did not finish within {TIMEOUT} s") from None
    if done.returncode not in ok or (done.returncode and not done.stdout.strip()):
        raise AssayError(f"{name} exited with {done.returncode}: {decode(done.stderr or done.stdout).strip()}")
    return decode(done.stdout)
