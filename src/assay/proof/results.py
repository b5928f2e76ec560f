"""The result of one run of a reproduction, and the folder that caches it."""

import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from assay.findings.record import Record
from assay.settings.folders import data_folder

_KEPT_SECONDS = 30 * 24 * 3600


class RunResult(Record):
    status: Literal["passed", "failed", "broken"]
    """`broken` is a run that says nothing about the code."""
    command: str = ""
    output: str = ""
    obstacle: str | None = None
    """Why the run is broken."""


def load_result(key: str) -> RunResult | None:
    try:
        return RunResult.model_validate_json((_folder() / f"{key}.json").read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def save_result(key: str, result: RunResult) -> None:
    _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=_folder(), delete=False) as file:
        file.write(result.model_dump_json().encode())
    Path(file.name).replace(_folder() / f"{key}.json")


def forget_old_results() -> None:
    for file in _folder().glob("*"):
        with suppress(FileNotFoundError):  # Another review got there first.
            if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                file.unlink()


def _folder() -> Path:
    return data_folder() / "reproductions"
