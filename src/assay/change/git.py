"""The one place that starts git."""

import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from assay.change.secrets import mask
from assay.errors import AssayError, UsageError
from assay.network.certificates import REMEDY, git_variables
from assay.network.proxies import socks_variables
from assay.processes import stop_tree

# Hooks export these, and they would point git at another repository or index.
_INHERITED_LOCATIONS = frozenset(
    {
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_PREFIX",
        "GIT_COMMON_DIR",
        "GIT_OBJECT_DIRECTORY",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_DIFF_OPTS",
    }
)
# Each TLS library that git is built with has a wording of its own.
_UNTRUSTED = re.compile(r"certificate (problem|verif|file|chain)|SSL CA cert|SEC_E_UNTRUSTED_ROOT", re.IGNORECASE)


class GitError(AssayError):
    """Git failed; the message holds what it said."""


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 stay visible, and distinct, as escapes."""
    return data.decode("utf-8-sig", "backslashreplace")


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Added to the environment. May hold credentials."""

    @classmethod
    def discover(cls, folder: Path) -> "Git":
        """The repository that holds `folder`, at its root."""
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder.")
        git = cls(folder)
        try:
            return cls(git.path("rev-parse", "--absolute-git-dir" if git.is_bare() else "--show-toplevel"))
        except GitError as error:
            raise UsageError(
                f"{folder.resolve()} is not a usable git repository (choose one with -C). {error}"
            ) from None

    def with_env(self, **env: str) -> "Git":
        return replace(self, env={**self.env, **env})

    def start(self, *args: str) -> "subprocess.Popen[bytes]":
        inherited = {name: value for name, value in os.environ.items() if name not in _INHERITED_LOCATIONS}
        env = {**inherited, **socks_variables(), "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", **self.env}
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(["git", *args], cwd=self.folder, env=env, stdin=pipe, stdout=pipe, stderr=pipe)
        except FileNotFoundError as error:
            raise UsageError(f"Could not start git: {error}") from None

    def run(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,), timeout: float | None = None) -> bytes:
        """Git's output, untouched. An exit code outside `ok` raises `GitError`."""
        with self.start(*args) as process:
            try:
                out, err = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                stop_tree(process)  # On Windows, `git` only starts the real one.
                raise GitError(f"git did not finish within {timeout:g} s.") from None
        if process.returncode not in ok:
            raise GitError(mask(f"git: {decode(err or out).strip()}"))
        return out

    def run_remote(self, *args: str, stdin: bytes = b"", timeout: float | None = None) -> bytes:
        """For a fetch or a push. If git's own settings do not trust the server, the environment's may."""
        for variables in ({}, *git_variables()):
            try:
                return self.with_env(**variables).run(*args, stdin=stdin, timeout=timeout)
            except GitError as error:
                if not _UNTRUSTED.search(str(error)):
                    raise
                failure = error
        raise GitError(f"{failure} {REMEDY}")

    def text(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> str:
        """A short answer, such as a commit id."""
        return decode(self.run(*args, stdin=stdin, ok=ok)).strip()

    def path(self, *args: str) -> Path:
        return self.folder / os.fsdecode(self.run(*args).removesuffix(b"\n"))

    def commit(self, revision: str) -> str | None:
        """The full id of the commit that `revision` names, if any."""
        name = f"{revision}^{{commit}}"
        return self.text("rev-parse", "--verify", "--quiet", "--end-of-options", name, ok=(0, 1, 128)) or None

    def tracks(self, path: str) -> bool:
        """Whether the index holds this file, or a file in this folder."""
        return bool(self.run("--literal-pathspecs", "ls-files", "--", path))

    def supplies(self, path: str) -> bool:
        """Whether a checkout can put a file here: also through a link, in a submodule, or in other letter case."""
        root = self.folder.resolve()
        entry = (root / path).parent.resolve() / Path(path).name
        if not entry.is_relative_to(root):
            return False
        name = entry.relative_to(root)
        itself_or_above = {each.as_posix().lower() for each in (name, *name.parents)}
        listed = self.run("ls-files", "-z", "--", f":(icase,literal){name.parts[0]}").split(b"\0")
        return any(os.fsdecode(each).lower() in itself_or_above for each in listed)

    def branch(self) -> str | None:
        return self.text("symbolic-ref", "--quiet", "--short", "HEAD", ok=(0, 1)) or None

    def is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def is_bare(self) -> bool:
        return self.text("rev-parse", "--is-bare-repository") == "true"

    def empty_tree(self) -> str:
        return self.text("hash-object", "-t", "tree", "--stdin")
