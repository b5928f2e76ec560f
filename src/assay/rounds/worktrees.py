"""The work tree in which a round happens: the user's checkout, or a detached worktree beside it."""

import os
import re
from pathlib import Path

from assay.change.git import Git, GitError
from assay.errors import UsageError
from assay.findings.record import digest
from assay.fix.commits import NO_HOOKS, contains
from assay.forge.protocol import PullDetails


def existing(git: Git, option: str | None, pull_number: int) -> Path | None:
    """Find the folder in which an earlier run with this `--worktree` worked."""
    if option is None:
        return git.folder
    listed = _worktrees(git)
    if not _is_auto(option):
        return next((path for path in listed if path == _given_path(option)), None)
    rounds = {int(found[1]): path for path in listed if (found := re.search(r"-round-(\d+)-\w+$", path.name))}
    own = [number for number, path in rounds.items() if path == folder_for(git, option, pull_number, number)]
    return rounds[max(own)] if own else None


def folder_for(git: Git, option: str | None, pull_number: int, round_number: int) -> Path:
    if option is None:
        return git.folder
    if not _is_auto(option):
        return _given_path(option)
    name = f"{git.folder.name}-pr-{pull_number}-round-{round_number}-{digest(str(git.folder), length=8)}"
    return git.folder.with_name(name)


def create_if_missing(git: Git, folder: Path, commit: str) -> bool:
    """The worktree is detached, so that no branch is made or moved. Return whether it was created."""
    if folder == git.folder or folder in _worktrees(git):
        return False
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} exists and is not a worktree of {git.folder}. Choose another --worktree.")
    # `--force` takes over the registration of a worktree whose folder was deleted.
    git.run(*NO_HOOKS, "worktree", "add", "--quiet", "--force", "--detach", str(folder), commit)
    return True


def check_unstaged(work: Git) -> None:
    if work.run("diff", "--cached", "--name-only", "-z"):
        raise UsageError(
            f"{work.folder} has staged changes, so nothing was done. "
            "Commit or unstage them, or work elsewhere with --worktree auto or --worktree PATH."
        )


def check_branch(work: Git, details: PullDetails, *, may_be_detached: bool) -> None:
    branch = work.branch()
    if branch != details.head_branch and (branch or not may_be_detached):
        raise UsageError(
            f"{work.folder} is on {branch or 'no branch'}, not on {details.head_branch}. "
            "Check that branch out, or use --worktree auto."
        )


def fast_forward(work: Git, head: str) -> None:
    """Only a detached worktree is moved. A branch is for its owner to pull."""
    if contains(work, head):
        return
    advice = f"{work.folder} lacks the pull request's head, {head[:7]}. Pull it, or use --worktree auto."
    if work.branch():
        raise UsageError(advice)
    try:
        work.run(*NO_HOOKS, "merge", "--quiet", "--ff-only", "--no-autostash", head)
    except GitError as error:
        raise UsageError(f"{advice}\n{error}") from None


def _is_auto(option: str) -> bool:
    return option.lower() == "auto"


def _given_path(option: str) -> Path:
    return Path(option).expanduser().resolve()


def _worktrees(git: Git) -> list[Path]:
    rows = os.fsdecode(git.run("worktree", "list", "--porcelain")).split("\n")
    paths = (Path(row.removeprefix("worktree ")).resolve() for row in rows if row.startswith("worktree "))
    return [path for path in paths if (path / ".git").exists()]
