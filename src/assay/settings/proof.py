"""The `[sandbox]` section."""

import re
import shlex
from pathlib import Path

from pydantic import Field, field_validator

from assay.findings.record import Record


class SandboxSettings(Record):
    timeout: float = Field(120, gt=0, le=3_600, description="Seconds that one run of a reproduction may take.")
    memory_mb: int = Field(2_048, ge=64, description="Memory that a run's processes may hold together.")
    processes: int = Field(256, ge=16, description="Processes and threads that a run may have at once.")
    disk_mb: int = Field(1_024, ge=1, description="The size of the throw-away tree, and of its temporary folder.")
    output_kb: int = Field(1_024, ge=1, description="A run that prints more than this is stopped.")
    max_findings: int = Field(10, ge=1, description="Findings of one review that get a reproduction.")
    wrapper: str | None = Field(
        None, description="A sandbox of your own, in place of bubblewrap. `{tree}` is the folder to run in."
    )
    dependencies: dict[str, Path] = Field(
        {}, description="For each `OWNER/NAME`, a checkout of its base branch with the dependencies installed."
    )

    @field_validator("dependencies", mode="before")
    @classmethod
    def _from_pairs(cls, value: object) -> object:
        """A variable holds `OWNER/NAME=FOLDER`, separated by commas or lines."""
        if not isinstance(value, str):
            return value
        pairs = (pair.partition("=") for pair in re.split(r"[,\n](?=\s*[\w.-][\w./-]*=)", value.strip()))
        return {name: folder.strip() for name, _, folder in pairs}

    @field_validator("dependencies")
    @classmethod
    def _by_repository(cls, folders: dict[str, Path]) -> dict[str, Path]:
        named = {name.strip().lower(): folder.expanduser() for name, folder in folders.items()}
        if not all(re.fullmatch(r"[\w.-]+(/[\w.-]+)+", name) and named[name].is_absolute() for name in named):
            raise ValueError("give a repository as OWNER/NAME, and an absolute path for each")
        return named

    @field_validator("wrapper")
    @classmethod
    def _is_a_command(cls, wrapper: str | None) -> str | None:
        return wrapper if wrapper and shlex.split(wrapper) else None
