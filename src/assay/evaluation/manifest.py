"""Manifests of changes with known defects, and other tools' findings on them."""

from collections import Counter
from pathlib import Path
from typing import TypeVar

from pydantic import Field, ValidationError

from assay.change.diff import split_lines
from assay.errors import UsageError
from assay.findings.record import Record
from assay.settings.load import describe_errors, read_user_file

_MAX_BYTES = 100_000_000


class Defect(Record):
    path: str
    start_line: int
    end_line: int
    summary: str
    source: str = ""
    labelled_by: str = ""


class Case(Record):
    id: str
    repo: str
    base: str
    head: str
    language: str = "unknown"
    defects: tuple[Defect, ...]


class Comment(Record):
    """A finding, reduced to what any tool has."""

    path: str | None = None
    start_line: int | None = None
    title: str = ""
    body: str = ""
    confidence: float | None = Field(None, ge=0, le=1)
    disposition: str = "shown"
    evidence: str | None = None
    defect: int | None = None
    """The number, from 1, of the known defect that it names."""


class OtherReview(Record):
    id: str
    findings: tuple[Comment, ...]
    input_characters: int = 0
    calls: int = 0


Row = TypeVar("Row", Case, OtherReview)


def read_rows(path: Path, shape: type[Row]) -> list[Row]:
    """Read a JSON Lines file whose rows have distinct ids."""
    rows = []
    for number, line in enumerate(split_lines(read_user_file(path, _MAX_BYTES)), 1):
        try:
            rows += [shape.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise UsageError(f"{path}, line {number}: {describe_errors(error)}") from None
    if not rows:
        raise UsageError(f"{path} lists no changes.")
    repeated, count = Counter(row.id for row in rows).most_common(1)[0]
    if count > 1:
        raise UsageError(f"{path} lists {repeated!r} {count} times.")
    return rows


def find_clone(clones: Path, repository: str) -> Path:
    owner, _, name = repository.rpartition("/")
    names = [repository, *(f"{owner}{joiner}{name}" for joiner in ("+", "__", "_", "-")), name]
    for folder in (clones / f"{each}{ending}" for each in names for ending in ("", ".git")):
        if (folder / ".git").exists() or (folder / "HEAD").is_file():
            return folder
    raise UsageError(f"No clone of {repository} is in {clones}. Clone it to {clones / repository}, or set --clones.")
