"""What every runner is given, and what it answers with."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from assay.change.model import Change
from assay.proof.dependencies import Dependencies

BUILD_LIMITS = {"timeout": 600, "memory_mb": 4_096, "processes": 1_024, "disk_mb": 4_096}
"""For languages in which every run first compiles the project."""


class RunContext(NamedTuple):
    change: Change
    filename: str
    code: str
    installed: Dependencies | None
    """None where the sandbox brings its own dependencies."""

    @property
    def file(self) -> PurePosixPath:
        return PurePosixPath(self.filename)

    def text(self, path: PurePosixPath) -> str:
        """A file of the head, which decides the command for the base too. It is empty if there is none."""
        return self.change.head.text(str(path)) or ""

    def folders_with(self, *patterns: str) -> list[PurePosixPath]:
        """The folders above the reproduction that hold a file with such a name, the nearest first."""
        return list(dict.fromkeys(path.parent for path in self.files_above(*patterns)))

    def files_above(self, *patterns: str) -> list[PurePosixPath]:
        folders = {"" if folder.name == "" else str(folder) for folder in self.file.parents}
        near = (PurePosixPath(path) for path in self.change.head.all_paths() if path.rpartition("/")[0] in folders)
        found = (path for path in near if any(map(path.match, patterns)))
        return sorted(found, key=lambda path: (-len(path.parts), path))

    def program(self, name: str) -> Path | None:
        return self.installed.program(name, self.filename) if self.installed else None


@dataclass(frozen=True)
class Recipe:
    command: str
    """`sh` runs it from the tree's root."""
    programs: tuple[str, ...] = ()
    setup: str = ""
    """It runs first, also before a command of the user's own."""
    env: Mapping[str, str] = field(default_factory=dict)
    mounts: tuple[Path, ...] = ()
    limits: Mapping[str, int] = field(default_factory=dict)
    """They stand in for the `[sandbox]` limits that the user has not set."""
    sign_of_pass: str = ""
    """A pattern that the output must match before an exit code of zero is believed."""
    sign_of_failure: str = ""
    """The same for any other exit code, where a build tool has many ways to fail before it tests anything."""
    obstacle: str | None = None
    """Why there is no command."""


def in_folder(folder: PurePosixPath, command: str) -> str:
    return f"cd {shlex.quote(str(folder))} && {command}" if folder.name else command


def write_file(path: str, content: str) -> str:
    """A line of shell that writes the file."""
    return f"printf %s {shlex.quote(content)} > {path}"
