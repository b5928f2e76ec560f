"""A change under review."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeVar

from assay.change.diff import Hunk, Side, Span
from assay.change.notebook import Notebook
from assay.change.tree import Tree

FileStatus = Literal["added", "modified", "deleted", "renamed"]
CiState = Literal["failing", "pending", "passing", "none"]
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class FileChange:
    path: str
    """The new path, for both sides of a renamed file."""
    old_path: str
    status: FileStatus
    hunks: tuple[Hunk, ...] = ()
    skipped: str | None = None
    """Why nobody reads this file."""
    scope: Literal["in", "out"] = "in"
    secret_lines: tuple[int, ...] = ()
    """Where each secret starts that the old version lacked. Skipped files have these too, unless excluded."""
    is_utf8: bool = True
    says_generated: bool = False
    """Set on a new file that calls itself generated."""
    notebooks: tuple[Notebook | None, Notebook | None] = field(default=(None, None), compare=False)
    """The old and the new version, where that is a notebook. `hunks` then compare cells."""
    stored_spans: tuple[Span, ...] | None = None
    """Where a forge's diff has its hunks, if those are not `hunks`."""
    is_first_read: bool = False
    """Set where the old version was one that no review reads. `hunks` then add the whole file."""
    endings: tuple[str, ...] = ()
    """What changed about its line endings, byte order mark or final newline."""
    reformatted: bool = False
    """Whether `hunks` leave out lines of which only the layout changed."""

    def sides(self, old: _Value, new: _Value) -> list[_Value]:
        """Both values, or only `new` for an added file, or only `old` for a deleted one."""
        return [new] if self.status == "added" else [old] if self.status == "deleted" else [old, new]

    @property
    def spans(self) -> list[Span]:
        return [hunk.span for hunk in self.hunks]

    @property
    def commentable(self) -> tuple[Span, ...]:
        """The lines of the stored file that can take an inline comment."""
        return tuple(self.spans) if self.stored_spans is None else self.stored_spans

    def shown(self, side: Side) -> dict[int, str]:
        """One version's lines that the hunks hold, by number."""
        return {number: line.text for hunk in self.hunks for line in hunk.lines if (number := line.number(side))}

    @cached_property
    def added(self) -> dict[int, str]:
        """Added lines by their number in the new file."""
        return {line.new: line.text for hunk in self.hunks for line in hunk.lines if line.new and not line.old}

    @cached_property
    def removed(self) -> dict[int, str]:
        """Removed lines by their number in the old file."""
        return {line.old: line.text for hunk in self.hunks for line in hunk.lines if line.old and not line.new}

    @property
    def changed_lines(self) -> int:
        return len(self.added) + len(self.removed)


@dataclass(frozen=True)
class Commit:
    sha: str
    author: str
    message: str
    paths: tuple[str, ...] = ()


@dataclass(frozen=True)
class Intent:
    """What the author and the forge say about the change. Untrusted, and already masked."""

    title: str = ""
    description: str | None = None
    """None where the change has no place for one; empty where the author left it out."""
    author: str | None = None
    labels: tuple[str, ...] = ()
    ci: CiState = "none"
    linked_issues: tuple[str, ...] = ()
    """Each issue's number, title and text."""
    has_draft: bool = False
    """Whether the description also holds a block by Assay, which `description` leaves out."""


@dataclass(frozen=True)
class Change:
    base: Tree
    head: Tree
    base_sha: str
    head_sha: str
    files: tuple[FileChange, ...]
    commits: tuple[Commit, ...] = ()
    intent: Intent = field(default_factory=Intent)
    label: str = ""
    branch: str | None = None
    uncommitted: bool = False
    """Whether `head` holds work on top of `head_sha`."""
    checkout: Path | None = None
    """The user's own work tree, if there is one. A review never writes there."""
    source_read: bool = True
    """False where only the forge's diff could be had, so that the trees hold no code."""
    subject: str | None = None
    """What was asked for and where, such as a checkout and its branch. It stays the same when the code is edited."""
    without_noise: Mapping[str, FileChange] = field(default_factory=dict)
    """The files that a model is shown in another form than git's, by path. Checks and comments go by `files`."""
    base_tip: Tree | None = None
    """A pull request's base branch as it is now. Rules are read there, so an old branch gets today's."""

    @cached_property
    def by_path(self) -> dict[str, FileChange]:
        return {file.path: file for file in self.files}

    @cached_property
    def reviewable(self) -> tuple[FileChange, ...]:
        """The files that have lines to read."""
        return tuple(file for file in self.files if file.hunks and not file.skipped)

    @cached_property
    def as_read(self) -> tuple[FileChange, ...]:
        """The reviewable files as a model reads them. One with nothing but noise has no hunks."""
        return tuple(self.without_noise.get(file.path, file) for file in self.reviewable)

    def lines(self, path: str, side: Side) -> dict[int, str]:
        """A file's known lines by number: all of them or, without the source, those in its hunks."""
        file = self.by_path.get(path)
        if self.source_read:
            whole = self.head.lines(path) if side == "RIGHT" else self.base.lines(file.old_path if file else path)
            return dict(enumerate(whole, 1))
        return file.shown(side) if file else {}

    def notebook(self, path: str, side: Side) -> Notebook | None:
        known = file.notebooks[side == "RIGHT"] if (file := self.by_path.get(path)) else None
        return known or (self.head.notebook(path) if side == "RIGHT" else self.base.notebook(path))
