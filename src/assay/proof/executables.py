"""Finding a program on this machine, and the least that must be visible for it to run."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from assay.proof.sandbox import SYSTEM_FOLDERS

_MAX_LINKS = 16
_ALTERNATIVES = Path("/etc/alternatives")  # The sandbox has it already, and Debian links `java` and `cc` through it.


def locate_program(name: str, search_path: str) -> Path | None:
    found = shutil.which(name, path=search_path)
    if not found:
        return None
    program = Path(found).absolute()
    return _behind_shim(program) if program.parent.name == "shims" else program


def required_paths(program: Path, search_path: str) -> Iterator[Path]:
    """The program, what it links to, its interpreter if it is a script, and their libraries."""
    yield from _installations(program)
    if interpreter := _interpreter(program, search_path):
        yield from _installations(interpreter)


def safe_mounts(paths: Iterable[Path], checkout: Path | None) -> tuple[Path, ...]:
    """The paths to mount. Those that are absent, already visible, or hold the home folder or checkout are left out."""
    private = [folder.resolve() for folder in (Path.home(), checkout) if folder]
    kept: list[Path] = []
    existing = {form for path in paths if path.exists() for form in (path, path.resolve())}
    for path in sorted(existing):
        inside_checkout = checkout and path.is_relative_to(checkout)
        visible = (*kept, *(() if inside_checkout else (*SYSTEM_FOLDERS, _ALTERNATIVES)))
        holds_private = any(folder.is_relative_to(path.resolve()) for folder in private)
        if not holds_private and not any(map(path.is_relative_to, visible)):
            kept.append(path)
    return tuple(kept)


def output_of(*argv: str | Path, env: dict[str, str] | None = None) -> str:
    """Run one of the user's own programs away from the reviewed tree. The output is empty if it fails."""
    try:
        done = subprocess.run(argv, cwd="/", env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout).strip() if done.returncode == 0 else ""


def _behind_shim(shim: Path) -> Path | None:
    """Version managers such as pyenv and asdf put a shim on PATH. Their `which` command names the real program."""
    home = shim.parent.parent
    names = [home.name.lstrip("."), *(path.name for path in home.glob("bin/*env"))]
    search_path = os.pathsep.join([str(home / "bin"), os.environ.get("PATH", "")])
    manager = next(filter(None, (shutil.which(name, path=search_path) for name in names)), None)
    if not manager:
        return shim
    answer = output_of(manager, "which", shim.name, env={**os.environ, f"{Path(manager).name.upper()}_ROOT": str(home)})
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
            yield from prefix_parts(Path(home[1]).parent)
    elif (prefix / "pkg" / "tool").is_dir() and (prefix / "src" / "runtime").is_dir():  # A Go toolchain.
        yield prefix
    elif program.parent.name == "bin" and prefix != Path.home():
        yield from prefix_parts(prefix)
    elif program.parent.name == ".bin":
        yield prefix
    else:
        yield program


def prefix_parts(prefix: Path) -> list[Path]:
    # The whole prefix is not mounted, because ~/.local and ~/.cargo keep credentials beside their programs.
    return [prefix / part for part in ("bin", "lib", "lib64", "libexec")]


def _interpreter(script: Path, search_path: str) -> Path | None:
    try:
        with script.open("rb") as file:
            first = file.readline(512)
    except OSError:
        return None
    words = os.fsdecode(first[2:]).split() if first.startswith(b"#!") else []
    named = [word for word in words if not word.startswith("-") and Path(word).name != "env"]
    return locate_program(named[0], search_path) if named else None
