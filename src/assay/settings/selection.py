"""The `[select]` section, and which of its rules leaves a pull request out."""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

from assay.change.globs import matcher
from assay.findings.record import Record
from assay.findings.rules import Globs, Names, Sentences
from assay.settings.mentor import MENTOR_FILE


def _trimmed(entries: tuple[str, ...]) -> tuple[str, ...]:
    if not all(entry.strip() for entry in entries):
        raise ValueError("an entry is empty")
    return tuple(entry.strip() for entry in entries)


Patterns = Annotated[Names, AfterValidator(_trimmed)]
Phrases = Annotated[Sentences, AfterValidator(_trimmed)]
_is_settings_file = matcher([".assay.toml", MENTOR_FILE])


class Selection(Record):
    authors: Patterns = Field((), description="Review only pull requests by these accounts.")
    skip_authors: Patterns = Field((), description="Leave out pull requests by these accounts.")
    paths: Globs = Field((), description="Review only if a changed file matches these gitignore patterns.")
    skip_paths: Globs = Field((), description="Leave it out if every changed file matches these gitignore patterns.")
    base_branches: Patterns = Field((), description="Review only pull requests into these branches.")
    skip_base_branches: Patterns = Field((), description="Leave out pull requests into these branches.")
    labels: Patterns = Field((), description="Review only pull requests that have one of these labels.")
    skip_labels: Patterns = Field((), description="Leave out pull requests that have one of these labels.")
    titles: Phrases = Field((), description="Review only if the title holds one of these phrases.")
    skip_titles: Phrases = Field((), description="Leave it out if the title holds one of these phrases.")


class Candidate(NamedTuple):
    author: str
    base_branch: str
    title: str
    labels: Sequence[str]
    paths: Sequence[str]
    """Old and new. It is empty unless all are known, and then no path rule applies."""


class LeftOut(Record):
    """The rule that leaves a pull request out."""

    rule: str
    """Its key in `[select]`."""
    values: tuple[str, ...]
    """The entry that matched or, of a rule that includes, those that did not."""

    @property
    def is_authors_choice(self) -> bool:
        """Whether an author can bring it about for any code at all."""
        return self.rule.removeprefix("skip_") not in ("authors", "paths")

    def __str__(self) -> str:
        return f"select.{self.rule} = {', '.join(self.values)}"


def left_out_by(rules: Selection, pull: Candidate) -> LeftOut | None:
    """The first rule that applies. Those that are not the author's choice come first."""
    by_author = _by("authors", rules, lambda entry: _matches(entry.removeprefix("@"), [pull.author]))
    return (
        by_author
        or _by_paths(rules, pull.paths)
        or _by("base_branches", rules, lambda entry: _matches(entry, [pull.base_branch]))
        or _by("labels", rules, lambda entry: _matches(entry, pull.labels))
        or _by("titles", rules, lambda entry: _holds(pull.title, entry))
    )


def _by(key: str, rules: Selection, applies: Callable[[str], bool]) -> LeftOut | None:
    if entry := next(filter(applies, getattr(rules, f"skip_{key}")), None):
        return LeftOut(rule=f"skip_{key}", values=(entry,))
    wanted = getattr(rules, key)
    return LeftOut(rule=key, values=wanted) if wanted and not any(map(applies, wanted)) else None


def _by_paths(rules: Selection, paths: Sequence[str]) -> LeftOut | None:
    """A change to the settings is always read, since it decides what is read from then on."""
    if not paths or any(map(_is_settings_file, paths)):
        return None
    is_skipped = matcher(rules.skip_paths)
    if not (rest := [path for path in paths if not is_skipped(path)]):
        return LeftOut(rule="skip_paths", values=rules.skip_paths)
    is_unwanted = rules.paths and not any(map(matcher(rules.paths), rest))
    return LeftOut(rule="paths", values=rules.paths) if is_unwanted else None


def _matches(entry: str, names: Iterable[str]) -> bool:
    """Only `*` is special, so that `dependabot[bot]` means itself."""
    pattern = re.sub(r"[\[?]", r"[\g<0>]", entry.casefold())
    return any(fnmatchcase(name.casefold(), pattern) for name in names)


def _holds(title: str, phrase: str) -> bool:
    """As whole words, so that `wip` is not found in `wipe`. Scripts that have no spaces match anywhere."""
    inside_word = r"(?<=[a-z0-9])[a-z0-9]"
    words = r"\s+".join(map(re.escape, phrase.casefold().split()))
    return bool(re.search(f"(?!{inside_word}){words}(?!{inside_word})", title.casefold()))
