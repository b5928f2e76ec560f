"""Which branch a review or a dismissal belongs to."""

from typing import NamedTuple

from assay.change.git import Git
from assay.findings.branch import View
from assay.findings.record import digest


class Branch(NamedTuple):
    key: str
    """The same in every worktree of a repository."""
    name: str | None
    """None for a detached HEAD, of which each worktree has its own."""

    @property
    def label(self) -> str:
        return f"branch {self.name}" if self.name else "this detached HEAD"


def find_branch(git: Git, name: str | None = None) -> Branch:
    """Without a name, the one that is checked out."""
    name = name or git.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)).removeprefix("refs/heads/") or None
    folder = git.path("rev-parse", "--git-common-dir" if name else "--git-dir").resolve()
    return Branch(digest(folder, name, length=32), name)


def branch_under_review(git: Git, target: str | None, *, staged: bool) -> tuple[Branch, View] | None:
    """None for one commit, and for a range that ends in anything but a local branch: those never move on."""
    if not target:
        return find_branch(git), "staged" if staged else "working"
    _, dots, end = target.replace("...", "..", 1).partition("..")
    command = ("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", end or "HEAD")
    ref = git.text(*command, ok=(0, 1, 128)) if dots else ""
    return (find_branch(git, ref.removeprefix("refs/heads/")), "committed") if ref.startswith("refs/heads/") else None
