"""Fetching what a partial clone lacks in a few batches. Left to itself, git makes a connection for each file."""

import os
import threading
from collections.abc import Collection, Iterable

from assay.change.git import Git, GitError, decode

_FETCH_SECONDS = 600
_SETTINGS = b"/.assay.toml"
"""Every review reads each package's, however far from the change."""
# As git's own fetch on demand: https://git-scm.com/docs/partial-clone#_fetching_missing_objects
_FETCH = (
    *("-c", "fetch.negotiationAlgorithm=noop", "-c", f"core.hooksPath={os.devnull}", "fetch", "--quiet", "--no-tags"),
    *("--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--filter=blob:none", "--stdin", "--"),
)


class FetchFailed(GitError):
    """Unlike a file that is absent, this must never be passed over."""


def promisor_remotes(git: Git) -> list[str]:
    """The remotes that hold what the clone left out. A full clone has none."""
    rows = git.text("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$", ok=(0, 1))
    names = []
    for key, _, value in (row.partition(" ") for row in rows.split("\n") if row):
        if key.startswith("extensions."):
            names.append(value)
        elif value.lower() not in ("false", "no", "off", "0"):
            names.append(key.removeprefix("remote.").removesuffix(".promisor"))
    return list(dict.fromkeys(names))


class Fetcher:
    """Does nothing in a full clone. What it fetches stays in the clone, so the next run needs no network."""

    def __init__(self, clone: Git) -> None:
        self._clone = clone
        self._remotes = promisor_remotes(clone)
        self._absent: set[str] = set()
        self._failure: str | None = None
        self._lock = threading.Lock()

    def fetch_history(self, base: str, head: str) -> None:
        """The folders of both commits and of those between them, which a treeless clone lacks."""
        if self._remotes:
            between = self._clone.text("rev-list", "--boundary", head, f"^{base}").replace("-", "").split()
            self._fetch(_missing(self._clone, [base, head, *between], "--filter=blob:none"))

    def add_tree(self, git: Git, revision: str) -> None:
        """Note which files of a tree are absent. `git` can see the tree even if it holds uncommitted work."""
        if self._remotes:
            self._fetch(_missing(git, [revision], "--filter=blob:none"))
            self._absent |= _missing(git, [revision])

    def fetch_change(self, git: Git, base: str, head: str) -> None:
        """The changed files, and those beside and above them, where settings and attributes are looked for."""
        if not self._absent:
            return
        changed = git.run("diff-tree", "-r", "-z", "--name-only", "--no-renames", base, head).split(b"\0")[:-1]
        folders = {b"", *(b"/".join(path.split(b"/")[:n]) for path in changed for n in range(path.count(b"/") + 1))}
        rows = (row for tree in (base, head) for row in git.run("ls-tree", "-r", "-z", tree).split(b"\0")[:-1])
        entries = (row.split(b"\t", 1) for row in rows)
        near = (entry for entry, path in entries if path.rpartition(b"/")[0] in folders or path.endswith(_SETTINGS))
        self._fetch({decode(entry.split()[2]) for entry in near} & self._absent)

    def require(self, blob: str) -> None:
        """A reader that wants one more file usually wants many, so all the rest comes with it."""
        if blob in self._absent:
            self.fetch_rest()

    def fetch_rest(self) -> None:
        with self._lock:
            self._fetch(set(self._absent))

    def _fetch(self, ids: Collection[str]) -> None:
        if not ids:
            return
        if not self._failure:
            reasons = []
            for remote in self._remotes:
                try:
                    self._clone.run_remote(*_FETCH, remote, stdin=_lines(sorted(ids)), timeout=_FETCH_SECONDS)
                except GitError as error:
                    reasons.append(f"the remote {remote} ({' '.join(str(error).split()[:40])})")
                else:
                    self._absent.difference_update(ids)
                    return
            self._failure = " or ".join(reasons)  # Remembered, or each reader would wait for the remote in turn.
        raise FetchFailed(
            f"This partial clone lacks files that the review needs, and they could not be fetched from "
            f"{self._failure}. Run it again when the remote can be reached."
        )


def _missing(git: Git, revisions: Iterable[str], *options: str) -> set[str]:
    """`--missing=print` is the one way to ask that never fetches."""
    command = ("rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", *options, "--stdin")
    return set(git.text(*command, stdin=_lines(revisions)).replace("?", "").split())


def _lines(words: Iterable[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()
