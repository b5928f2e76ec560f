"""Finding a program on this machine, and the least that must be visible for it to run."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from assay.proof.sandbox import SYSTEM_FOLDERS

_MAX_LINKS = 16


def locate(name: str, search_path: str) -> Path | None:
    found = shutil.which(name, path=search_path)
    if not found:
        return None
    program = Path(found).absolute()
    return _behind_shim(program) if program.parent.name == "shims" else program


def needs(program: Path, search_path: str) -> Iterator[Path]:
    """The program, what it links to, its interpreter if it is a script, and their libraries."""
    yield from _installations(program)
    if interpreter := _interpreter(program, search_path):
        yield from _installations(interpreter)


def lendable(paths: Iterable[Path], checkout: Path | None) -> tuple[Path, ...]:
    """The outermost of those that exist. None holds the home folder or the checkout, or is visible anyway."""
    private = [folder.resolve() for folder in (Path.home(), checkout) if folder]
    kept: list[Path] = []
    existing = {form for path in paths if path.exists() for form in (path, path.resolve())}
    for path in sorted(existing):
        inside_checkout = checkout and path.is_relative_to(checkout)
        visible = (*kept, *(() if inside_checkout else SYSTEM_FOLDERS))
        if not any(folder.is_relative_to(path.resolve()) for folder in private) and not _within(path, visible):
            kept.append(path)
    return tuple(kept)


def ask(*argv: str | Path, env: dict[str, str] | None = None) -> str:
    """What one of the user's own programs answers, away from the reviewed tree. Empty if it fails."""
    try:
        done = subprocess.run(argv, cwd="/", env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout).strip() if done.returncode == 0 else ""


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _behind_shim(shim: Path) -> Path | None:
    """pyenv, asdf, mise and their like put a stand-in on PATH, and all answer `which`."""
    home = shim.parent.parent
    names = [home.name.lstrip("."), *(path.name for path in home.glob("bin/*env"))]
    search_path = os.pathsep.join([str(home / "bin"), os.environ.get("PATH", "")])
    manager = next(filter(None, (shutil.which(name, path=search_path) for name in names)), None)
    if not manager:
        return shim
    answer = ask(manager, "which", shim.name, env={**os.environ, f"{Path(manager).name.upper()}_ROOT": str(home)})
    return Path(answer) if answer else None


def _installations(program: Path) -> Iterator[Path]:
    for _ in range(_MAX_LINKS):
        yield from _installation(program)
        if not program.is_symlink():
            return
        program = Path(os.path.normpath(program.parent.resolve() / program.readlink()))


def _installation(program: Path) -> Iterator[Path]:
    prefix = program.parent.parent
    if (prefix / "pyvenv.cfg").is_file():
        yield prefix
        config = (prefix / "pyvenv.cfg").read_text(encoding="utf-8-sig", errors="replace")
        if home := re.search(r"^home *= *(/.*?)\s*$", config, re.MULTILINE):
            yield from _prefix_parts(Path(home[1]).parent)
    elif (prefix / "pkg" / "tool").is_dir() and (prefix / "src" / "runtime").is_dir():  # A Go toolchain.
        yield prefix
    elif program.parent.name == "bin" and prefix != Path.home():
        yield from _prefix_parts(prefix)
    elif program.parent.name == ".bin":
        yield prefix
    else:
        yield program


def _prefix_parts(prefix: Path) -> list[Path]:
    # Not the whole prefix: ~/.local and ~/.cargo keep credentials beside their programs.
    return [prefix / part for part in ("bin", "lib", "lib64", "libexec")]


def _interpreter(script: Path, search_path: str) -> Path | None:
    try:
        with script.open("rb") as file:
            first = file.readline(512)
    except OSError:
        return None
    words = os.fsdecode(first[2:]).split() if first.startswith(b"#!") else []
    named = [word for word in words if not word.startswith("-") and Path(word).name != "env"]
    return locate(named[0], search_path) if named else None
