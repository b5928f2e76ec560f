"""What the user has installed for their checkout."""

import os
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from assay.change.git import Git
from assay.change.globs import matcher
from assay.proof.executables import locate_program

# Generated files are known by name, since other untracked files are where people keep their credentials.
_is_generated = matcher(
    [
        "_version.py",
        "version.py",
        "__version__.py",
        "*_pb2.py",
        "*_pb2_grpc.py",
        "*.cpython-*.so",
        "*.abi3.so",
        "Cargo.lock",
    ]
)


@dataclass(frozen=True)
class Dependencies:
    """Only what git does not track counts: a change could commit a `node_modules` that links to anything."""

    checkout: Path | None

    @cached_property
    def _untracked(self) -> list[Path]:
        if not self.checkout:
            return []
        listing = Git(self.checkout).run("-c", "core.fsmonitor=false", "ls-files", "-z", "--others", "--directory")
        return [self.checkout / os.fsdecode(name) for name in listing.split(b"\0")[:-1]]

    @cached_property
    def node_modules(self) -> list[Path]:
        return [path for path in self._untracked if path.name == "node_modules"]

    @cached_property
    def venvs(self) -> list[Path]:
        found = [path for path in self._untracked if os.access(path / "pyvenv.cfg", os.R_OK)]
        return sorted(found, key=lambda path: (path.name != ".venv", path.name != "venv"))

    @cached_property
    def generated(self) -> list[Path]:
        """Files that building the project left among its sources."""
        return [
            path for path in self._untracked if _is_generated(path.name) and path.is_file() and not path.is_symlink()
        ]

    @cached_property
    def metadata(self) -> list[Path]:
        return [path for path in self._untracked if path.suffix == ".egg-info"]

    def search_path(self, near: str) -> str:
        """Where to look for programs: the environments nearest to that file of the tree, then PATH."""
        file = (self.checkout or Path("/")) / near
        venvs = sorted(self.venvs, key=lambda venv: (not file.is_relative_to(venv.parent), -len(venv.parts)))
        active = [Path(os.environ["VIRTUAL_ENV"])] if os.environ.get("VIRTUAL_ENV") else []
        folders = [
            *(venv / "bin" for venv in (*venvs, *active)),
            *(modules / ".bin" for modules in self.modules_for(near)),
            *map(Path, os.get_exec_path()),
            Path(sys.executable).parent,
        ]
        return os.pathsep.join(str(folder) for folder in folders if folder.is_absolute())

    def modules_for(self, near: str) -> list[Path]:
        """The `node_modules` folders that a file of the tree can import from, the nearest first."""
        file = (self.checkout or Path("/")) / near
        reachable = (modules for modules in self.node_modules if file.is_relative_to(modules.parent))
        return sorted(reachable, key=lambda modules: -len(modules.parts))

    def program(self, word: str, near: str) -> Path | None:
        """The program that a word of a command names. Inside the checkout, only untracked programs count."""
        if "/" not in word:
            return locate_program(word, self.search_path(near))
        path = Path(os.path.normpath((self.checkout or Path("/")) / Path(word).expanduser()))
        return locate_program(str(path), "") if self.may_lend(path) else None

    def may_lend(self, path: Path) -> bool:
        """The checkout's own sources are never lent, since they would cover those under review."""
        in_checkout = self.checkout and path.is_relative_to(self.checkout)
        return not in_checkout or any(path.is_relative_to(folder) for folder in self._untracked)
