"""The rules that a team writes into its settings."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from assay.change.globs import check_pattern, matcher
from assay.findings.record import Record
from assay.findings.severity import Severity, normalize_severity


def _listed(value: object) -> object:
    """One string stands for a list, split at its commas."""
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _as_sentences(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
    return pattern


AnyCase = BeforeValidator(_lowered)
AnySeverity = Annotated[Severity, BeforeValidator(normalize_severity)]
Regex = Annotated[str, AfterValidator(_compiles)]
Glob = Annotated[str, AfterValidator(check_pattern)]
Globs = Annotated[tuple[Glob, ...], BeforeValidator(_listed)]
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Sentences = Annotated[tuple[str, ...], BeforeValidator(_as_sentences)]


class PathRule(Record):
    pattern: Glob = Field(description="A gitignore pattern.")
    conventions: Sentences = Field((), description="Rules for these paths, in plain words, for the reviewers.")
    severity_threshold: AnySeverity | None = Field(
        None, description="Takes the place of the general threshold here. The last rule that sets one wins."
    )
    suppress_below: AnySeverity | None = Field(None, description="Findings here below this severity are not shown.")
    elevate_security: bool = Field(False, description="Raise minor and major security findings here by one step.")
    skip_passes: Names = Field((), description="Reviewers, by name, that do not read these paths.")

    def covers(self, path: str | None) -> bool:
        return path is not None and matcher([self.pattern])(path)


class RegexRule(Record):
    id: str = Field(description="The rule's name.")
    pattern: Regex = Field(description="A regular expression, tried on each added line.")
    message: str = Field(description="What the finding says.")
    severity: AnySeverity = Field("minor", description="The finding's severity.")
    include: Globs = Field((), description="Only these paths.")
    exclude: Globs = Field((), description="Not these paths.")


class Suppression(Record):
    """Applies where everything that it states matches."""

    id: str | None = Field(None, description="The start of a finding's id or rule, or a whole category or source.")
    paths: Globs = Field((), description="Only in these paths.")
    message_pattern: Regex | None = Field(None, description="A regular expression for the title or body, in any case.")
    reason: str = Field("", description="Shown beside the suppressed finding by `assay show`.")

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.id or self.message_pattern):
            raise ValueError("a suppression needs `id` or `message_pattern`")
        return self
