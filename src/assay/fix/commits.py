"""Commits that hold only Assay's edits. They are built in a temporary index, and no hook runs."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from assay.change.git import Git
from assay.change.temporary import private_folder
from assay.errors import UsageError
from assay.fix.commit_style import Purpose, styled_subject

NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
"""A hook can be the change's own code, and would run with the user's credentials."""

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_CONFLICTS = tuple(range(128))
"""`git merge-file` exits with the number of conflicts, up to 127: https://git-scm.com/docs/git-merge-file"""


class Entry(NamedTuple):
    mode: str
    blob: str


def check_can_commit(git: Git) -> None:
    if any(git.path("rev-parse", "--git-path", name).exists() for name in _UNFINISHED):
        raise UsageError(f"A merge, rebase or cherry-pick is under way in {git.folder}. Finish it first.")
    if not git.run("var", "GIT_COMMITTER_IDENT", ok=(0, 128)):
        raise UsageError("Git does not know who you are. Set user.name and user.email with `git config`.")


def contains(git: Git, commit: str) -> bool:
    return bool(git.commit(commit)) and git.text("merge-base", commit, "HEAD", ok=(0, 1, 128)) == commit


def store(git: Git, path: str, content: bytes) -> str:
    """The blob that `git add` would make of this content, line endings and filters applied."""
    return git.text("hash-object", "-w", "--stdin", f"--path={path}", stdin=content)


def committed(git: Git, path: str, commit: str = "HEAD") -> Entry | None:
    fields = git.text("--literal-pathspecs", "ls-tree", commit, "--", path, ok=(0, 128)).split()
    return Entry(fields[0], fields[2]) if fields else None


def staged(git: Git, path: str) -> Entry | None:
    fields = git.text("--literal-pathspecs", "ls-files", "--stage", "--", path).split()
    return Entry(fields[0], fields[1]) if fields and fields[2] == "0" else None


def new_file(git: Git, path: str, content: bytes) -> Entry:
    return Entry("100644", store(git, path, content))


def carried_over(git: Git, before: str, after: str, onto: Entry | None) -> Entry | None:
    """Apply the change from blob `before` to blob `after` to the entry `onto`. None if they conflict."""
    if not onto or onto.blob == before:
        return onto and onto._replace(blob=after)
    with private_folder() as folder:
        files = [Path(folder, name) for name in ("onto", "before", "after")]
        for file, blob in zip(files, (onto.blob, before, after), strict=True):
            file.write_bytes(git.run("cat-file", "blob", blob))
        # Taking our side and taking theirs give the same file only if there is no conflict.
        ours, theirs = (
            git.run("merge-file", "--stdout", side, *map(str, files), ok=_CONFLICTS) for side in ("--ours", "--theirs")
        )
    if ours != theirs:
        return None
    return onto._replace(blob=git.text("hash-object", "-w", "--stdin", stdin=ours))


class Pending(NamedTuple):
    """What a file is to become."""

    in_commit: Entry
    in_index: Entry


def with_edit(git: Git, path: str, before: bytes | None, after: bytes, so_far: Pending | None = None) -> Pending | None:
    """Carry an edit of the file, or its creation, over to the commit and the index. None if either conflicts."""
    if before is None:
        return Pending(entry := new_file(git, path, after), entry)
    old, new = store(git, path, before), store(git, path, after)
    bases = so_far or (committed(git, path), staged(git, path))
    in_commit, in_index = (carried_over(git, old, new, base) for base in bases)
    return Pending(in_commit, in_index) if in_commit and in_index else None


def commit_pending(git: Git, parent: str, files: Mapping[str, Pending], message: str) -> str:
    commit = build_commit(git, parent, {path: each.in_commit for path, each in files.items()}, message)
    advance(git, parent, commit, {path: each.in_index for path, each in files.items()})
    return commit


def subject_for(git: Git, purpose: Purpose, ticket: str | None) -> str:
    return styled_subject(
        git.text("log", "-10", "--no-merges", "--no-show-signature", "--format=%s").split("\n"), purpose, ticket
    )


def build_commit(git: Git, parent: str, entries: Mapping[str, Entry], message: str) -> str:
    """A commit that no branch points to yet."""
    with private_folder() as folder:
        apart = git.with_env(GIT_INDEX_FILE=str(Path(folder, "index")))
        apart.run(*NO_HOOKS, "read-tree", parent)
        _stage(apart, entries)
        tree = apart.text(*NO_HOOKS, "write-tree")
    signing = ["-S"] if git.text("config", "--type=bool", "commit.gpgSign", ok=(0, 1)) == "true" else []
    return git.text("commit-tree", *signing, "-p", parent, tree, stdin=message.encode() + b"\n")


def advance(git: Git, parent: str, commit: str, index: Mapping[str, Entry]) -> None:
    """Move the checkout from `parent` to `commit`. If this is cut short, it can be done again."""
    if git.commit("HEAD") != parent:
        raise UsageError(f"{git.folder} moved to another commit meanwhile. Run the command again.")
    tagged = git.run("--literal-pathspecs", "ls-files", "-v", "-z", "--", *index).split(b"\0") if index else []
    _stage(git, index)
    # Staging clears an entry's flags. `ls-files -v` tags skip-worktree with S, and assume-unchanged with lower case.
    for flag, tags in (("--skip-worktree", (b"S", b"s")), ("--assume-unchanged", (b"h", b"s"))):
        if paths := [os.fsdecode(row[2:]) for row in tagged if row.startswith(tags)]:
            git.run(*NO_HOOKS, "update-index", flag, "--", *paths)
    git.run(*NO_HOOKS, "update-ref", "-m", "commit: assay", "HEAD", commit, parent)


def _stage(git: Git, entries: Mapping[str, Entry]) -> None:
    rows = b"".join(os.fsencode(f"{entry.mode} {entry.blob}\t{path}\0") for path, entry in entries.items())
    git.run(*NO_HOOKS, "update-index", "--add", "-z", "--index-info", stdin=rows)
