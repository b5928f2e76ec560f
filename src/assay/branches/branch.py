"""Which branch a review or a dismissal belongs to."""

import re
from typing import NamedTuple

from assay.change.git import Git
from assay.change.revisions import split_range
from assay.findings.branch import View
from assay.findings.record import digest
from assay.store.branches import move_branch
from assay.store.database import Database

_RENAMED = re.compile(r"^Branch: renamed refs/heads/(\S+) to ", re.MULTILINE)


class Branch(NamedTuple):
    key: str
    """The same in every worktree of a repository."""
    name: str | None
    """None for a detached HEAD, of which each worktree has its own."""
    former_keys: tuple[str, ...] = ()
    """Those that it had before it was renamed, the latest first."""

    @property
    def label(self) -> str:
        return f"branch {self.name}" if self.name else "this detached HEAD"


def find_branch(git: Git, name: str | None = None) -> Branch:
    """Without a name, the one that is checked out."""
    name = name or git.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)).removeprefix("refs/heads/") or None
    folder = git.path("rev-parse", "--git-common-dir" if name else "--git-dir").resolve()
    former = tuple(digest(folder, old, length=32) for old in _former_names(git, name)) if name else ()
    return Branch(digest(folder, name, length=32), name, former)


def follow_renames(database: Database, branch: Branch) -> None:
    """Bring the memory of a renamed branch along. Call this before reading it."""
    for key in branch.former_keys:
        move_branch(database, key, branch.key)


def _former_names(git: Git, name: str) -> list[str]:
    """A name that is in use again keeps its memory."""
    reflog = git.text(
        "log", "--walk-reflogs", "--no-show-signature", "--format=%gs", f"refs/heads/{name}", "--", ok=(0, 128)
    )
    return [old for old in _RENAMED.findall(reflog) if not git.commit(f"refs/heads/{old}")]


def branch_under_review(git: Git, target: str | None, *, staged: bool) -> tuple[Branch, View] | None:
    """None for one commit, and for a range that ends in anything but a local branch: those never move on."""
    if not target:
        return find_branch(git), "staged" if staged else "working"
    if not (ends := split_range(target)):
        return None
    command = ("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", ends[1])
    ref = git.text(*command, ok=(0, 1, 128))
    return (find_branch(git, ref.removeprefix("refs/heads/")), "committed") if ref.startswith("refs/heads/") else None
