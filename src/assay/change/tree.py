"""One version of a repository's files, read without a checkout."""

import copy
import json
import os
import re
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from assay.change.diff import split_lines
from assay.change.git import Git, GitError, decode
from assay.change.notebook import MAX_NOTEBOOK_BYTES, Notebook, is_notebook, notebook_in
from assay.change.partial_clone import Fetcher
from assay.change.secrets import mask

MAX_FILE_BYTES = 1_000_000
MAX_INSPECTED_BYTES = 10_000_000
"""A file up to this size is still searched for secrets, and for evidence that it needs no review."""
SYMLINK, SUBMODULE = "120000", "160000"
# Separators, drives, devices and other spellings of `.git`: https://learn.microsoft.com/windows/win32/fileio/naming-a-file
_NOT_PLAIN_ON_WINDOWS = re.compile(
    r'[\\:*?"<>|\x00-\x1f]|[. ]$|^git~\d+$|^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)', re.IGNORECASE
)


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:8000]  # git's own rule


def inspection_limit(path: str) -> int:
    """Most of a large notebook is output, so its size says nothing about how much there is to review."""
    return MAX_NOTEBOOK_BYTES if is_notebook(path) else MAX_INSPECTED_BYTES


class Match(NamedTuple):
    path: str
    line: int
    text: str


class Tree(ABC):
    """`text`, `lines`, `grep` and `export` give what a model may see: secrets masked, excluded files absent.

    They give a notebook as its cells.
    """

    def __init__(self, identity: str) -> None:
        self.id = identity
        self.is_hidden: Callable[[str], bool] = lambda path: False
        self.passwords: Sequence[str] = ()
        """Found in the change, and masked wherever else they stand."""
        self.notebooks: dict[str, Notebook] = {}
        """Those that were parsed to read the change. A large one takes seconds."""
        self._texts: dict[str, str | None] = {}

    @abstractmethod
    def all_paths(self) -> Iterable[str]:
        """Every regular file, hidden ones too."""

    @abstractmethod
    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
        """A regular file's exact bytes, unmasked and even if hidden. None if absent or over `limit` bytes."""

    @abstractmethod
    def files_matching(self, patterns: Sequence[str], *, regex: bool = False) -> list[str]:
        """Visible text files that hold one of the whole words, or match one of the expressions."""

    def symlinks(self) -> Iterable[str]:
        return ()

    def link_target(self, path: str) -> str | None:
        """What a symbolic link points to, as written. None for anything else."""
        return None

    def hiding(self, is_hidden: Callable[[str], bool], passwords: Sequence[str] = ()) -> Self:
        tree = copy.copy(self)
        tree.is_hidden, tree.passwords, tree._texts = is_hidden, passwords, {}
        return tree

    def fetch_all(self) -> None:  # noqa: B027
        """Make sure that every file can be read. Only a partial clone has anything to do."""

    def mask(self, text: str, path: str = "") -> str:
        return mask(text, self.passwords, path)

    def paths(self) -> list[str]:
        return [path for path in self.all_paths() if not self.is_hidden(path)]

    def text(self, path: str) -> str | None:
        if path not in self._texts:
            self._texts[path] = self._read_text(path)
        return self._texts[path]

    def _read_text(self, path: str) -> str | None:
        if self.is_hidden(path):
            return None
        if is_notebook(path):
            text = notebook.text if (notebook := self.notebook(path)) else None
            return None if text is None or len(text) > MAX_FILE_BYTES else self.mask(text)
        content = self.read(path)
        return None if content is None or is_binary(content) else self.mask(decode(content), path)

    def notebook(self, path: str) -> Notebook | None:
        """Unmasked, like `read`."""
        if path in self.notebooks or not is_notebook(path):
            return self.notebooks.get(path)
        return notebook_in(path, self.read(path, MAX_NOTEBOOK_BYTES))

    def searchable(self, path: str) -> bytes:
        """What to search for secrets. It is unmasked, and its lines have the numbers that `lines` gives them."""
        notebook = self.notebook(path)
        return notebook.searchable if notebook else self.read(path, inspection_limit(path)) or b""

    def files_containing(self, text: str) -> list[str]:
        """Visible files that may hold the text, also in the way that a notebook's JSON spells it."""
        spellings = {text, *(json.dumps(text, ensure_ascii=only)[1:-1] for only in (True, False))}
        return self.files_matching(sorted(map(re.escape, spellings)), regex=True)

    def lines(self, path: str) -> list[str]:
        return split_lines(self.text(path) or "")

    def grep(self, word: str, limit: int) -> list[Match]:
        """The first `limit` lines that hold a whole word."""
        found: list[Match] = []
        pattern = whole_words([word])
        for path in self.files_matching([word]):
            found += (Match(path, n, line) for n, line in enumerate(self.lines(path), 1) if pattern.search(line))
            if len(found) >= limit:
                break
        return found[:limit]

    def export(self, folder: Path, paths: Iterable[str] | None = None) -> None:
        """Write the visible text files, masked: all of them, or those among `paths`."""
        for path in filter(is_safe_path, self.paths() if paths is None else paths):
            if (text := self._read_text(path)) is not None:
                # Where letter case does not count, a file `build` and a folder `Build` cannot both exist.
                with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
                    _write(folder / path, text.encode())

    def checkout(self, folder: Path) -> None:
        """Write every file as it is, for code that will run in a sandbox."""
        for path in filter(is_safe_path, self.all_paths()):
            _write(folder / path, self.read(path) or b"")


def whole_words(words: Sequence[str]) -> re.Pattern[str]:
    """In a notebook's JSON, a word that starts a line follows the escape of a line break."""
    return re.compile(rf"(?:(?<!\w)|(?<=\\[nt]))(?:{'|'.join(map(re.escape, words))})(?!\w)")


def files_above(paths: Iterable[str], name: str) -> list[str]:
    """Where a file called `name` would be in each folder above `paths`, the root's first."""
    folders = {tuple(path.split("/")[:depth]) for path in paths for depth in range(path.count("/") + 1)}
    return ["/".join((*folder, name)) for folder in sorted(folders, key=lambda parts: (len(parts), parts))]


def is_safe_path(path: str) -> bool:
    """Whether writing to the path stays inside its folder and out of `.git`. A crafted tree can hold any name."""
    parts = path.split("/")
    if sys.platform == "win32" and any(map(_NOT_PLAIN_ON_WINDOWS.search, parts)):
        return False
    return not any(part.lower() in ("", ".", "..", ".git") for part in parts)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


class MemoryTree(Tree):
    """Files that did not come from git."""

    def __init__(self, files: Mapping[str, bytes], identity: str = "") -> None:
        super().__init__(identity)
        self._files = files

    def all_paths(self) -> Iterable[str]:
        return self._files

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
        return self._files.get(path)

    def files_matching(self, patterns: Sequence[str], *, regex: bool = False) -> list[str]:
        pattern = re.compile("|".join(patterns), re.MULTILINE) if regex else whole_words(patterns)
        return [path for path in self.paths() if patterns and pattern.search(self.text(path) or "")]


class Objects:
    """Reads blobs through two long-lived git processes. Safe to share between threads."""

    def __init__(self, git: Git, fetcher: Fetcher | None = None) -> None:
        self.git, self.fetcher = git, fetcher or Fetcher(git)
        self._lock = threading.Lock()
        self._processes = {mode: git.start("cat-file", mode) for mode in ("--batch-check", "--batch")}

    def size(self, blob: str) -> int:
        self.fetcher.require(blob)
        with self._lock:
            return self._request("--batch-check", blob)

    def read(self, blob: str) -> bytes:
        self.fetcher.require(blob)
        with self._lock:
            size = self._request("--batch", blob)
            output = self._processes["--batch"].stdout
            assert output
            return output.read(size + 1)[:-1]

    def _request(self, mode: str, blob: str) -> int:
        process = self._processes[mode]
        assert process.stdin and process.stdout
        process.stdin.write(f"{blob}\n".encode())
        process.stdin.flush()
        header = process.stdout.readline().split()
        if len(header) != 3:
            raise MissingObject(f"The repository lacks object {blob}. Fetch it again, then retry.")
        return int(header[2])

    def close(self) -> None:
        for process in self._processes.values():
            process.kill()
            process.communicate()


class MissingObject(GitError):
    """A damaged clone does not hold a file's content."""


class GitTree(Tree):
    def __init__(self, objects: Objects, revision: str) -> None:
        objects.fetcher.add_tree(objects.git, revision)
        super().__init__(objects.git.text("rev-parse", f"{revision}^{{tree}}"))
        self._objects = objects

    def fetch_all(self) -> None:
        self._objects.fetcher.fetch_rest()

    @cached_property
    def _entries(self) -> dict[str, tuple[str, str]]:
        """Mode and object id, by path."""
        entries = {}
        for row in self._objects.git.run("ls-tree", "-r", "-z", "--full-tree", self.id).split(b"\0")[:-1]:
            description, _, path = row.partition(b"\t")
            mode, _, blob = description.decode().split()
            entries[decode(path)] = mode, blob
        return entries

    def all_paths(self) -> Iterable[str]:
        return (path for path, (mode, _) in self._entries.items() if mode not in (SYMLINK, SUBMODULE))

    def symlinks(self) -> Iterable[str]:
        return (path for path, (mode, _) in self._entries.items() if mode == SYMLINK)

    def link_target(self, path: str) -> str | None:
        mode, blob = self._entries.get(path, ("", ""))
        return decode(self._blob(blob, MAX_FILE_BYTES) or b"") if mode == SYMLINK else None

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
        mode, blob = self._entries.get(path, (SUBMODULE, ""))
        return None if mode in (SYMLINK, SUBMODULE) else self._blob(blob, limit)

    def _blob(self, blob: str, limit: int) -> bytes | None:
        try:
            return self._objects.read(blob) if self._objects.size(blob) <= limit else None
        except MissingObject:  # One that the change touches was reported when the diff was read.
            return None

    def files_matching(self, patterns: Sequence[str], *, regex: bool = False) -> list[str]:
        if not patterns:
            return []
        self.fetch_all()
        # git's fixed-string search is slow with many words; one Perl expression is not.
        expression = "|".join(patterns) if regex else whole_words(patterns).pattern
        command = ("grep", "--no-color", "--no-recurse-submodules", "-I", "-l", "-z", "-P", "-f", "-", self.id)
        rows = self._objects.git.run(*command, stdin=expression.encode(), ok=(0, 1), timeout=60).split(b"\0")[:-1]
        paths = (decode(row).partition(":")[2] for row in rows)
        return [path for path in paths if not self.is_hidden(path)]

    def checkout(self, folder: Path) -> None:
        links = {}
        for path, (mode, blob) in self._entries.items():
            if mode == SUBMODULE or not is_safe_path(path):
                continue
            try:
                content = self._objects.read(blob)
            except MissingObject:
                continue
            if mode == SYMLINK:
                links[folder / path] = os.fsdecode(content)
            else:
                _write(folder / path, content)
                (folder / path).chmod(int(mode, 8) & 0o755)
        # Folders first and links last, so that nothing is ever written through a link.
        for link in links:
            link.parent.mkdir(parents=True, exist_ok=True)
        for link, target in links.items():
            if not os.path.lexists(link):
                link.symlink_to(target)
