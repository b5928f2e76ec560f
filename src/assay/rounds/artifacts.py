"""A round's folder of local files, which git ignores."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field, ValidationError

from assay.errors import UsageError
from assay.findings.record import Record
from assay.findings.review import CoverageStatus
from assay.mentor.files import plain_file, save

FOLDER = ".pr-review"
NAMES = {
    "review_data_json": "pr.review-data.json",
    "decisions_json": "decisions.json",
    "reply_output": "reply-output.json",
    "resolve_output": "resolve-output.json",
}
_JOURNAL = "progress.json"


class Journal(Record):
    """What Assay has done on this machine. Unlike the review document, a pull request cannot supply it."""

    folder: str = ""
    """The work tree in which the round runs."""
    coverage: CoverageStatus = "complete"
    """The coverage of the round's review."""
    fixed: dict[str, str] = Field(default_factory=dict)
    """The blob that fixes left at each path."""
    findings: tuple[str, ...] = ()
    """The ids of the findings that have been fixed."""
    parent: str | None = None
    commit: str | None = None
    """It is saved before the push, so that a later run recognizes the remote's new head as the round's commit."""
    finished: bool = False


@dataclass(frozen=True)
class Artifacts:
    root: Path
    pull_number: int
    round_number: int

    @property
    def name(self) -> str:
        return f"{FOLDER}/pr-{self.pull_number}/round-{self.round_number}"

    def path(self, file: str) -> Path:
        return plain_file(self.root, f"{self.name}/{file}")

    def write(self, file: str, value: object) -> None:
        save(self.path(file), json.dumps(value, indent=2, ensure_ascii=False, default=str) + "\n")

    def journal(self) -> Journal:
        path = self.path(_JOURNAL)
        try:
            return Journal.model_validate_json(path.read_bytes()) if path.exists() else Journal()
        except ValidationError:
            raise UsageError(f"{path} is damaged. Delete it, then run with --new-round.") from None

    def save_journal(self, journal: Journal) -> None:
        self.write(_JOURNAL, journal.model_dump())

    def update_journal(self, **changes: object) -> None:
        self.save_journal(self.journal().but(**changes))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
