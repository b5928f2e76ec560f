"""The `[sandbox]` section."""

import shlex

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

    @field_validator("wrapper")
    @classmethod
    def _is_a_command(cls, wrapper: str | None) -> str | None:
        return wrapper if wrapper and shlex.split(wrapper) else None
