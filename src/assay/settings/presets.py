"""Presets: who reviews, which report they write and which verdict is posted."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from assay.errors import UsageError
from assay.findings.record import Record
from assay.findings.rules import Globs, Regex
from assay.settings.load import parse_toml, read_user_file

_FOLDER = Path(__file__).with_name("data")


class Triggers(Record):
    paths: Globs = ()
    content: tuple[Regex, ...] = ()


class Tiers(Record):
    """Fewer reviewers for a large or a light change."""

    core: tuple[str, ...]
    """The review fails if one of these does. They alone read a large change."""
    large_lines: int
    large_files: int
    light: tuple[str, ...]
    """These alone read a change whose files all match `light_paths`."""
    light_paths: Globs


class Preset(Record):
    name: str
    description: str
    reviewers: tuple[str, ...] = ()
    """Personas that always review."""
    specialists: tuple[str, ...] = ()
    """Personas that review the files that trigger them."""
    max_specialists: int | None = None
    casts_custom: bool = False
    """Whether a user's own personas are specialists too."""
    more_triggers: dict[str, Triggers] = Field(default_factory=dict)
    """By persona, beside its own."""
    tiers: Tiers | None = None
    documentation_reviewer: str | None = None
    """Reviews alone where nothing but documentation changed."""
    afterwards: tuple[str, ...] = ()
    """Reviewers that wait for the others, and leave alone what those found."""
    rules: dict[str, str] = Field(default_factory=dict)
    """By persona, the rule that its findings carry, for suppressions to name."""
    brief: str = ""
    """Added to every persona's own."""
    scouts_above: int | None = None
    """With more files than this, scouts map the change first."""
    panel: bool = False
    """Whether the cast is shown beforehand, and its findings are consolidated."""
    report: str = "standard"
    verdict: Literal["comment", "auto"] = "comment"
    """The event that is posted unless `--verdict` says otherwise."""
    can_post: bool = True
    audits_comments: bool = False
    audits_all_rounds: bool = False
    """Whether a bot's earlier rounds are read too."""
    audit_only: bool = False
    """Whether the audit is all: no check runs and nobody reviews."""
    prefers_pull: bool = False
    """Whether no target means the branch's pull request, in a clone that has a forge."""
    announces: bool = False
    """Whether it states its mode and, on a terminal, asks before it starts."""
    judge_minimum: int = 0
    """If set, the judge runs only on this many findings or more, and only if one is above minor."""
    nit_budget: bool = True
    mentors: bool = False


def preset_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load_preset(name: str) -> Preset:
    if name not in preset_names():
        raise UsageError(f"There is no preset {name!r}. Choose from: {', '.join(preset_names())}.")
    path = _FOLDER / f"{name}.toml"
    return Preset(name=name, **parse_toml(read_user_file(path), path.name))
