"""Resolving a local target, such as a branch or a range, to the two trees that it compares."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from assay.change.base_branch import SHALLOW, Start, commit_named, find_start, merge_base
from assay.change.git import Git, decode
from assay.change.globs import PATHS
from assay.change.partial_clone import Fetcher
from assay.change.temporary import in_use, private_folder
from assay.change.tree import GitTree, Objects, inspection_limit
from assay.errors import UsageError

OnTop = Literal["uncommitted", "staged"]

MAX_UNCOMMITTED_FILES = 10_000
_QUIETLY = (
    *("-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"),
    *("-c", "core.safecrlf=false", "-c", f"core.hooksPath={os.devnull}"),
)


@dataclass(frozen=True)
class Revisions:
    """Two readable trees. They last as long as the `with` block that opened them."""

    objects: Objects
    base: GitTree
    head: GitTree
    base_sha: str
    head_sha: str
    label: str
    checkout: Path | None
    branch: str | None = None
    uncommitted: bool = False
    oversized: tuple[str, ...] = ()
    """Uncommitted files that were too large to copy into `head`."""
    notes: tuple[str, ...] = ()
    """What the user should know about the choice of the base."""

    def changed_paths(self) -> list[str]:
        command = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", self.base.id, self.head.id)
        return [*map(decode, self.objects.git.run(*command).split(b"\0")[:-1]), *self.oversized]


@contextmanager
def open_commits(git: Git, base: str, head: str, label: str, on_top: OnTop | None = None) -> Iterator[Revisions]:
    """Compare exactly these commits, with any work `on_top` of the head. Only a partial clone gains objects."""
    with private_folder() as scratch, in_use(git.folder):
        checkout = None if git.is_bare() else git.folder
        fetcher = Fetcher(git)
        fetcher.fetch_history(base, head)
        tree, oversized = head, list[str]()
        if on_top and checkout:
            git = _with_scratch_storage(git, scratch, on_top)
            oversized = _stage_everything(git) if on_top == "uncommitted" else []
            tree = git.text(*_QUIETLY, "write-tree", "--missing-ok")
        with closing(Objects(_without_work_tree(git, scratch), fetcher)) as objects:
            old, new = GitTree(objects, base), GitTree(objects, tree)
            fetcher.fetch_change(objects.git, old.id, new.id)
            uncommitted = tree != head and new.id != git.text("rev-parse", f"{head}^{{tree}}")
            yield Revisions(objects, old, new, base, head, label, checkout, None, uncommitted, tuple(oversized))


@contextmanager
def open_local(
    git: Git, target: str | None, base_branch: str | None = None, *, staged: bool = False
) -> Iterator[Revisions]:
    """`target` is nothing (this branch and its uncommitted work), one commit, or a range."""
    if bool(target) + bool(base_branch) + staged > 1:
        raise UsageError("Give only one of a target, --base and --staged. To compare two commits, use BASE..HEAD.")
    current = git.commit("HEAD")
    on_top: OnTop | None = None
    if target:
        start, head, label = _resolve(git, target)
    elif staged or not current:
        head = current or git.empty_tree()
        start = Start(head, "HEAD")
        on_top = "staged" if staged else "uncommitted"
        label = f"{on_top} work"
    else:
        head, on_top = current, "uncommitted"
        start, name = find_start(git, base_branch), git.branch() or "HEAD"
        label = f"uncommitted work on {name}" if name == start.against else f"{name} against {start.against}"
    with open_commits(git, start.commit, head, label, on_top) as revisions:
        if on_top == "uncommitted" and revisions.base.id == revisions.head.id and git.is_shallow():
            raise UsageError(SHALLOW)
        yield replace(revisions, branch=git.branch() if head == current else None, notes=start.notes)


def split_range(target: str) -> tuple[str, str] | None:
    """The ends of `A..B` or `A...B`, with HEAD for one that is left out. None if it is no range."""
    start, dots, end = target.replace("...", "..", 1).partition("..")
    return (start or "HEAD", end or "HEAD") if dots else None


def _resolve(git: Git, target: str) -> tuple[Start, str, str]:
    if ends := split_range(target):
        left, right = ends
        start = Start(merge_base(git, left, right), left) if git.commit(left) else find_start(git, left, right)
        label = target.replace(left, start.against, 1) if target.startswith(left) else target
        return start, commit_named(git, right), label
    head = commit_named(git, target)
    parent = git.commit(f"{head}^")
    if not parent and b"\nparent " in git.run("cat-file", "commit", head).partition(b"\n\n")[0]:
        raise UsageError(SHALLOW)
    return Start(parent or git.empty_tree(), ""), head, f"commit {head[:7]}"


def _with_scratch_storage(git: Git, scratch: Path, on_top: OnTop) -> Git:
    """Git with a copy of the index, writing its objects to `scratch`."""
    index = git.path("rev-parse", "--git-path", "index")
    if on_top == "staged":  # `git commit -a` hands its hooks an index of its own.
        index = git.folder / os.environ.get("GIT_INDEX_FILE", index)
    if index.exists():
        shutil.copy2(index, scratch / "index")  # Git needs its modification time to spot edited files.
    (scratch / "objects" / "info").mkdir(parents=True)
    objects = git.path("rev-parse", "--git-path", "objects").resolve()
    (scratch / "objects" / "info" / "alternates").write_bytes(os.fsencode(objects) + b"\n")
    return git.with_env(GIT_INDEX_FILE=str(scratch / "index"), GIT_OBJECT_DIRECTORY=str(scratch / "objects"))


def _stage_everything(git: Git) -> list[str]:
    """Add all uncommitted work to the scratch index. Returns the files that were left out for their size."""
    ignored = ("--exclude-standard", *(f"--exclude={pattern}" for pattern in PATHS["own_files"]))
    listed = git.run(*_QUIETLY, "ls-files", "-z", "--modified", "--others", *ignored).split(b"\0")[:-1]
    names = {name for name in listed if not name.endswith(b"/")}  # Those are repositories of their own.
    if len(names) > MAX_UNCOMMITTED_FILES:
        raise UsageError(
            f"{len(names):,} files are uncommitted; the limit is {MAX_UNCOMMITTED_FILES:,}. Add some to .gitignore."
        )
    files = {name: path for name in names if (path := git.folder / os.fsdecode(name)).is_file()}
    oversized = {name for name, path in files.items() if path.lstat().st_size > inspection_limit(path.name)}
    update = b"".join(name + b"\0" for name in sorted(names - oversized))
    git.run(*_QUIETLY, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=update)
    return sorted(map(decode, oversized))


def _without_work_tree(git: Git, scratch: Path) -> Git:
    """Git with an empty work tree, so that a change cannot use `.gitattributes` to pass its code off as binary."""
    empty = scratch / "empty"
    empty.mkdir()
    located = git.with_env(
        GIT_DIR=str(git.path("rev-parse", "--absolute-git-dir")),
        GIT_WORK_TREE=str(empty),
        GIT_INDEX_FILE=str(scratch / "no-index"),
    )
    return replace(located, folder=empty)
