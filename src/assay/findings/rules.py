"""The rules that a team writes into its settings."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from assay.change.globs import matcher
from assay.findings.record import Record
from assay.findings.severity import Severity, normalize_severity


def _listed(value: object) -> object:
    """One string stands for a list, split at its commas."""
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
    return pattern


def _matchable(pattern: str) -> str:
    matcher([pattern])  # Raises ValueError for a malformed pattern.
    return pattern


AnySeverity = Annotated[Severity, BeforeValidator(normalize_severity)]
Regex = Annotated[str, AfterValidator(_compiles)]
Glob = Annotated[str, AfterValidator(_matchable)]
Globs = Annotated[tuple[Glob, ...], BeforeValidator(_listed)]
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class PathRule(Record):
    pattern: Glob
    suppress_below: AnySeverity | None = None
    elevate_security: bool = False
    skip_passes: Names = ()
    """Reviewers, by name, that do not read these paths."""

    def covers(self, path: str | None) -> bool:
        return path is not None and matcher([self.pattern])(path)


class RegexRule(Record):
    id: str
    pattern: Regex
    message: str
    severity: AnySeverity = "minor"
    include: Globs = ()
    exclude: Globs = ()


class Suppression(Record):
    """Applies where everything that it states matches."""

    id: str | None = None
    """The start of a finding's id or rule, or a whole category or source."""
    paths: Globs = ()
    message_pattern: Regex | None = None
    reason: str = ""

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.id or self.message_pattern):
            raise ValueError("a suppression needs `id` or `message_pattern`")
        return self
