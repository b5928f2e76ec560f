"""Reading the change between two revisions out of git."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from assay.change.diff import Hunk, Line, parse_hunks
from assay.change.git import decode
from assay.change.model import Change, Commit, FileChange, FileStatus
from assay.change.revisions import Revisions
from assay.change.secrets import MASK, mask, passwords_in, searchable
from assay.change.skip_rules import EXCLUDED, GUESSED, LONG_LINE, MOVED_OUT, SkipRules, oversized_reason
from assay.change.tree import MAX_FILE_BYTES, MAX_INSPECTED_BYTES, SUBMODULE, SYMLINK, Objects, Tree
from assay.errors import UsageError

MAX_FILES = 3_000
MAX_CHANGED_LINES = 50_000
MAX_GUESSED_LINES = 2_000
MAX_TOTAL_BYTES = 100_000_000
MAX_COMMITS = 250
MAX_PASSWORDS = 200

_STATUSES: dict[str, FileStatus] = {"A": "added", "D": "deleted", "R": "renamed"}
_SPECIAL_MODES = {SUBMODULE: "submodule", SYMLINK: "symbolic link"}
_BLOBS_OF_SECTION = re.compile(rb"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)
_CHANGED_LINE = re.compile(rb"\n[+-].*")
_DIFF_TREE = (
    *("-c", f"core.bigFileThreshold={MAX_FILE_BYTES}", "-c", f"core.attributesFile={os.devnull}"),
    *("diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"),
)

_Blobs = tuple[str, str]
"""A file's old and new object id. A side on which it is absent has zeros."""


class ChangeTooLarge(UsageError):
    def __init__(self, amount: int, limit: int, unit: str) -> None:
        super().__init__(
            f"The change has at least {amount:,} {unit} to review; the limit is {limit:,}. "
            "Review a smaller range, or add patterns to `exclude`."
        )


def read_change(revisions: Revisions, exclude: Sequence[str] = ()) -> Change:
    gitattributes = revisions.base.text(".gitattributes") or ""
    rules = SkipRules(exclude, gitattributes, revisions.base.all_paths(), revisions.head.all_paths())
    base, head = revisions.base.hiding(rules.is_excluded), revisions.head.hiding(rules.is_excluded)
    listed = _list_files(revisions, rules)
    files = {file.path: file for file in _inspect_all(listed, rules, revisions.objects)}
    wanted = {file.path: blobs for file, blobs in listed.items() if not files[file.path].skipped}
    patches = _read_patches(revisions, wanted)
    for path in check_size({path: _CHANGED_LINE.findall(patch) for path, patch in patches.items()}, rules):
        files[path] = replace(files[path], skipped=GUESSED)
        del patches[path]
    if passwords := _passwords(base, head, [files[path] for path in patches], list(files.values())):
        base, head = base.hiding(rules.is_excluded, passwords), head.hiding(rules.is_excluded, passwords)
    for path, patch in patches.items():
        file = files[path]
        files[path] = replace(file, hunks=_masked_hunks(patch, base.lines(file.old_path), head.lines(path)))
    for path in revisions.oversized:
        file = FileChange(path, path, "modified" if path in base.all_paths() else "added")
        files[path] = replace(file, skipped=rules.reason_from_path(file) or oversized_reason(path))
    return Change(
        base=base,
        head=head,
        base_sha=revisions.base_sha,
        head_sha=revisions.head_sha,
        files=tuple(files.values()),
        commits=_read_commits(revisions, passwords),
        label=mask(revisions.label),
        branch=revisions.branch and mask(revisions.branch),
        uncommitted=revisions.uncommitted,
        checkout=revisions.checkout,
    )


def check_size(changed_lines: Mapping[str, Sequence[str | bytes]], rules: SkipRules) -> set[str]:
    """Refuse a change that is too large, given each file's added and removed lines.

    Files with a suspect name are counted apart. If they are too much to read, their paths are returned.
    """
    guessed = {path for path, lines in changed_lines.items() if lines and rules.has_suspect_name(path)}
    if (own := sum(len(lines) for path, lines in changed_lines.items() if path not in guessed)) > MAX_CHANGED_LINES:
        raise ChangeTooLarge(own, MAX_CHANGED_LINES, "lines")
    size = sum(1 + len(line) // LONG_LINE for path in guessed for line in changed_lines[path])
    return guessed if size > MAX_GUESSED_LINES else set()


def _list_files(revisions: Revisions, rules: SkipRules) -> dict[FileChange, _Blobs]:
    """Each changed file, skipped already if its mode or its path is reason enough."""
    output = revisions.objects.git.run(*_DIFF_TREE, "-z", "--raw", revisions.base.id, revisions.head.id)
    fields = map(decode, output.split(b"\0")[:-1])
    listed = {}
    for description in fields:
        old_mode, new_mode, old_blob, new_blob, letter = description[1:].split()
        status = _STATUSES.get(letter[0], "modified")
        old_path = next(fields)
        path = next(fields) if status == "renamed" else old_path
        if old_mode in (SYMLINK, SUBMODULE):  # Git shows a file that replaces one of these as new.
            old_blob = "0" * len(old_blob)
        file = FileChange(path, old_path, status)
        reason = _SPECIAL_MODES.get(file.sides(old_mode, new_mode)[-1]) or rules.reason_from_path(file)
        listed[replace(file, skipped=reason)] = old_blob, new_blob
    return listed


def _inspect_all(listed: Mapping[FileChange, _Blobs], rules: SkipRules, objects: Objects) -> Iterator[FileChange]:
    """Each file, with what its size and its content show."""
    edited = {file for file, (old, new) in listed.items() if old != new}
    own = {file.path for file in edited if not file.skipped and not rules.has_suspect_name(file.path)}
    if len(own) > MAX_FILES:
        raise ChangeTooLarge(len(own), MAX_FILES, "files")
    total = 0
    for file, blobs in listed.items():
        if file in edited and file.skipped not in (EXCLUDED, MOVED_OUT, *_SPECIAL_MODES.values()):
            size = max(objects.size(blob) for blob in blobs if blob.strip("0"))
            if size <= MAX_INSPECTED_BYTES:
                file = rules.inspected(file, *(objects.read(blob) if blob.strip("0") else b"" for blob in blobs))
            if size > MAX_FILE_BYTES and not file.skipped:
                file = replace(file, skipped=oversized_reason(file.path))
            if file.path in own and not file.skipped and (total := total + size) > MAX_TOTAL_BYTES:
                raise ChangeTooLarge(total, MAX_TOTAL_BYTES, "bytes")
        yield file


def _read_patches(revisions: Revisions, wanted: Mapping[str, _Blobs]) -> dict[str, bytes]:
    """Each file's patch. Sections are matched by their blob ids, which spares reading git's quoted paths."""
    if not wanted:
        return {}
    output = revisions.objects.git.run(*_DIFF_TREE, "-p", "-U3", "--full-index", revisions.base.id, revisions.head.id)
    sections = {
        (found[1].decode(), found[2].decode()): section.partition(b"\n@@")[2]
        for section in output.split(b"\ndiff --git ")
        if (found := _BLOBS_OF_SECTION.search(section))
    }
    return {path: b"@@" + sections[blobs] for path, blobs in wanted.items() if sections.get(blobs)}


def _passwords(base: Tree, head: Tree, read: list[FileChange], files: list[FileChange]) -> tuple[str, ...]:
    """The passwords on both sides of the files that are read, then those in skipped files that gained a secret."""
    sides = [*((head, file.path) for file in read), *((base, file.old_path) for file in read)]
    holders = [(tree, path) for tree, path in sides if MASK in (tree.text(path) or "")]
    holders += ((head, file.path) for file in files if file.skipped and file.secret_lines)
    texts = (searchable(tree.read(path, MAX_INSPECTED_BYTES) or b"") for tree, path in holders)
    return tuple(dict.fromkeys(value for text in texts for value in passwords_in(text)))[:MAX_PASSWORDS]


def _masked_hunks(patch: bytes, old: list[str], new: list[str]) -> tuple[Hunk, ...]:
    """Take each line's text from the masked file. Masking the patch would miss a key whose header lies outside it."""

    def masked(line: Line) -> Line:
        lines, number = (new, line.new) if line.new else (old, line.old or 0)
        return line._replace(text=lines[number - 1] if number <= len(lines) else "")

    return tuple(Hunk(hunk.span, tuple(map(masked, hunk.lines))) for hunk in parse_hunks(decode(patch) + "\n"))


def _read_commits(revisions: Revisions, passwords: Sequence[str]) -> tuple[Commit, ...]:
    if revisions.base_sha == revisions.head_sha:
        return ()
    from_root = revisions.base_sha == revisions.base.id
    output = revisions.objects.git.run(
        *("log", "-z", "--name-only", "--no-renames", "--no-show-signature", "--encoding=UTF-8", "--reverse"),
        *(f"--max-count={MAX_COMMITS}", "--format=%x00%x00%H%x00%an%x00%B"),
        revisions.head_sha if from_root else f"{revisions.base_sha}..{revisions.head_sha}",
    )
    commits = []
    for record in re.split(rb"\0\0(?=[0-9a-f]{40,64}\0)", output)[1:]:
        sha, author, message, *paths = map(decode, record.split(b"\0"))
        touched = tuple(path.removeprefix("\n") for path in paths if path)
        commits.append(Commit(sha, author, mask(message.strip(), passwords), touched))
    return tuple(commits)
