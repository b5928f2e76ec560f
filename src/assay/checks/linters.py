"""Starting other people's linters, on copies of files, with none of the user's environment."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from assay.change.git import decode
from assay.change.tree import is_safe_path
from assay.errors import AssayError

TIMEOUT = 60
FROM_EXTRA = "In a clone of Assay, run: pip install '.[checks]'"


def _search_path() -> str:
    """Beside Assay first, where its extras are. A relative entry could lead into the reviewed tree."""
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    return os.pathsep.join(folder for folder in folders if Path(folder).is_absolute())


def find_program(name: str) -> str | None:
    return shutil.which(name, path=_search_path())


@contextmanager
def copies(texts: Mapping[str, str]) -> Iterator[Path]:
    """A private folder that holds these files and nothing else, so no linter finds a config or a plugin."""
    with tempfile.TemporaryDirectory(prefix="assay-check-") as name:
        folder = Path(name).resolve() / "tree"
        folder.mkdir()
        for path in filter(is_safe_path, texts):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(texts[path].encode())
        yield folder


def own_config(folder: Path, name: str, text: str = "") -> str:
    """Write Assay's settings for a linter outside the copied tree. Naming them stops its search for others."""
    (folder.parent / name).write_text(text, encoding="utf-8")
    return str(folder.parent / name)


def run_program(program: str, *args: str, folder: Path, ok: tuple[int, ...] = (0, 1)) -> str:
    """The program's output. `folder` comes from `copies`."""
    name = Path(program).name
    env = {"PATH": _search_path(), "HOME": str(folder.parent), "LC_ALL": "C.UTF-8", "NO_COLOR": "1"}
    command = [find_program(program) or program, *args]
    try:
        done = subprocess.run(
            command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT
        )
    except subprocess.TimeoutExpired:
        raise AssayError(f"{name} did not finish within {TIMEOUT} s") from None
    if done.returncode not in ok or (done.returncode and not done.stdout.strip()):
        raise AssayError(f"{name} exited with {done.returncode}: {decode(done.stderr or done.stdout).strip()}")
    return decode(done.stdout)


def arguments(paths: list[str]) -> list[str]:
    """Paths in a form that no program takes for an option."""
    return [f"./{path}" for path in paths]


def tree_path(reported: str, folder: Path) -> str:
    """The path in the repository of a file that a program names."""
    return Path(os.path.relpath(folder / reported, folder)).as_posix()
