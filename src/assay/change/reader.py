"""Reading the change between two revisions out of git."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from assay.change.diff import Hunk, Line, parse_hunks
from assay.change.git import decode
from assay.change.model import Change, Commit, FileChange, FileStatus
from assay.change.revisions import Revisions
from assay.change.secrets import MASK, mask, passwords_in
from assay.change.skip_rules import BINARY, SkipRules, binary_reason, has_generated_header, oversized_reason
from assay.change.tree import MAX_FILE_BYTES, SUBMODULE, SYMLINK, Objects, Tree, is_binary
from assay.errors import UsageError

MAX_FILES = 3_000
MAX_CHANGED_LINES = 50_000
MAX_TOTAL_BYTES = 100_000_000
MAX_COMMITS = 250
MAX_PASSWORDS = 200

_STATUSES: dict[str, FileStatus] = {"A": "added", "D": "deleted", "R": "renamed"}
_BLOBS_OF_SECTION = re.compile(rb"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)
_DIFF_TREE = (
    *("-c", f"core.bigFileThreshold={MAX_FILE_BYTES}", "-c", f"core.attributesFile={os.devnull}"),
    *("diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"),
)


class ChangeTooLarge(UsageError):
    def __init__(self, amount: int, limit: int, unit: str) -> None:
        super().__init__(
            f"The change has at least {amount:,} {unit} to review; the limit is {limit:,}. "
            "Review a smaller range, or add patterns to `exclude`."
        )


class _Entry(NamedTuple):
    file: FileChange
    modes: tuple[str, str]
    blobs: tuple[str, str]


def read_change(revisions: Revisions, exclude: Sequence[str] = ()) -> Change:
    rules = SkipRules(exclude, revisions.base.text(".gitattributes") or "")
    base, head = revisions.base.hiding(rules.is_excluded), revisions.head.hiding(rules.is_excluded)
    entries = _mark_skipped(_list_entries(revisions), rules, revisions.objects)
    patches = _read_patches(revisions, [entry for entry in entries if not entry.file.skipped])
    files = {entry.file.path: entry.file for entry in entries}
    if passwords := _passwords((head, patches), (base, [files[path].old_path for path in patches])):
        base, head = base.hiding(rules.is_excluded, passwords), head.hiding(rules.is_excluded, passwords)
    for path, patch in patches.items():
        file = files[path]
        files[path] = replace(file, hunks=_masked_hunks(patch, base.lines(file.old_path), head.lines(path)))
    for path in revisions.oversized:
        status: FileStatus = "modified" if path in base.all_paths() else "added"
        files[path] = FileChange(path, path, status, skipped=rules.reason(path) or oversized_reason(path))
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


def _list_entries(revisions: Revisions) -> list[_Entry]:
    output = revisions.objects.git.run(*_DIFF_TREE, "-z", "--raw", revisions.base.id, revisions.head.id)
    fields = map(decode, output.split(b"\0")[:-1])
    entries = []
    for description in fields:
        old_mode, new_mode, old_blob, new_blob, letter = description[1:].split()
        status = _STATUSES.get(letter[0], "modified")
        old_path = next(fields)
        path = next(fields) if status == "renamed" else old_path
        if old_mode in (SYMLINK, SUBMODULE):  # Git shows a file that replaces one of these as new.
            old_blob = "0" * len(old_blob)
        entries.append(_Entry(FileChange(path, old_path, status), (old_mode, new_mode), (old_blob, new_blob)))
    return entries


def _mark_skipped(entries: list[_Entry], rules: SkipRules, objects: Objects) -> list[_Entry]:
    reasons = {entry: _reason_from_name(entry, rules) for entry in entries}
    to_read = [entry for entry, reason in reasons.items() if not reason and entry.blobs[0] != entry.blobs[1]]
    if len(to_read) > MAX_FILES:
        raise ChangeTooLarge(len(to_read), MAX_FILES, "files")
    total = 0
    for entry in to_read:
        blobs = [blob for blob in entry.blobs if blob.strip("0")]
        size = max(map(objects.size, blobs))
        if size > MAX_FILE_BYTES:
            reasons[entry] = oversized_reason(entry.file.path)
            continue
        contents = [objects.read(blob) for blob in blobs]
        if any(map(is_binary, contents)):
            reasons[entry] = BINARY if entry.file.status == "deleted" else binary_reason(entry.file.path)
        elif all(map(has_generated_header, contents)):  # On both sides: adding the header exempts nothing.
            reasons[entry] = "generated"
        elif (total := total + size) > MAX_TOTAL_BYTES:
            raise ChangeTooLarge(total, MAX_TOTAL_BYTES, "bytes")
    return [entry._replace(file=replace(entry.file, skipped=reason)) for entry, reason in reasons.items()]


def _reason_from_name(entry: _Entry, rules: SkipRules) -> str | None:
    mode = entry.modes[0] if entry.file.status == "deleted" else entry.modes[1]
    special = {SUBMODULE: "submodule", SYMLINK: "symbolic link"}.get(mode)
    # The old side of a file that was moved out of an excluded folder is still excluded.
    old_path = entry.file.old_path
    return special or rules.reason(old_path if rules.is_excluded(old_path) else entry.file.path)


def _read_patches(revisions: Revisions, entries: list[_Entry]) -> dict[str, bytes]:
    """Each file's patch. Sections are matched by their blob ids, which spares reading git's quoted paths."""
    if not entries:
        return {}
    output = revisions.objects.git.run(*_DIFF_TREE, "-p", "-U3", "--full-index", revisions.base.id, revisions.head.id)
    sections = {
        (found[1].decode(), found[2].decode()): section.partition(b"\n@@")[2]
        for section in output.split(b"\ndiff --git ")
        if (found := _BLOBS_OF_SECTION.search(section))
    }
    patches = {entry.file.path: b"@@" + sections[entry.blobs] for entry in entries if sections.get(entry.blobs)}
    changed = sum(patch.count(b"\n+") + patch.count(b"\n-") for patch in patches.values())
    if changed > MAX_CHANGED_LINES:
        raise ChangeTooLarge(changed, MAX_CHANGED_LINES, "lines")
    return patches


def _passwords(*sides: tuple[Tree, Iterable[str]]) -> tuple[str, ...]:
    contents = (tree.read(path) for tree, paths in sides for path in paths if MASK in (tree.text(path) or ""))
    return tuple(dict.fromkeys(value for each in contents for value in passwords_in(decode(each or b""))))[
        :MAX_PASSWORDS
    ]


def _masked_hunks(patch: bytes, old: list[str], new: list[str]) -> tuple[Hunk, ...]:
    """Text comes from the masked files: a hunk alone can show the middle of a key, with nothing to know it by."""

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
