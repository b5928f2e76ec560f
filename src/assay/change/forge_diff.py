"""Reading a change from a forge's diff, where git cannot fetch the code."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from assay.change.diff import Hunk, Side
from assay.change.model import FileChange
from assay.change.reader import check_size
from assay.change.secrets import mask
from assay.change.skip_rules import BINARY, EXCLUDED, GUESSED, MOVED_OUT, SkipRules, has_binary_suffix

_MAX_FETCHED_FILES = 50


def read_forge_diff(
    listed: Sequence[FileChange], exclude: Sequence[str], gitattributes: str, fetch: Callable[[str, Side], bytes | None]
) -> tuple[FileChange, ...]:
    """The files, masked, and skipped by the same rules as with git. `fetch` gets a file that came with no patch."""
    old_paths = (file.old_path for file in listed if file.status != "added")
    rules = SkipRules(exclude, gitattributes, old_paths, (file.path for file in listed if file.status != "deleted"))
    to_fetch = [file for file in listed if file.skipped and not rules.is_excluded(file.path)][:_MAX_FETCHED_FILES]
    files = [_inspected(file, rules, fetch if file in to_fetch else None) for file in listed]
    guessed = check_size({file.path: [*file.added.values(), *file.removed.values()] for file in files}, rules)
    return tuple(replace(file, hunks=(), skipped=GUESSED) if file.path in guessed else file for file in files)


def _inspected(file: FileChange, rules: SkipRules, fetch: Callable[[str, Side], bytes | None] | None) -> FileChange:
    reason = rules.reason_from_path(file)
    if reason in (EXCLUDED, MOVED_OUT):
        return replace(file, hunks=(), skipped=reason)
    if fetch:
        old = b"" if file.status == "added" else fetch(file.old_path, "LEFT") or b""
        new = b"" if file.status == "deleted" else fetch(file.path, "RIGHT") or b""
    else:
        old, new = _shown_part(file, "LEFT"), _shown_part(file, "RIGHT")
    if file.skipped and not (old or new) and has_binary_suffix(file.path):  # Only the name is left to go by.
        reason = reason or BINARY
    inspected = rules.inspected(replace(file, skipped=reason), old, new)
    reason = inspected.skipped or file.skipped
    return replace(inspected, hunks=() if reason else tuple(map(_masked, file.hunks)), skipped=reason)


def _shown_part(file: FileChange, side: Side) -> bytes:
    """One version of the file, with blank lines in place of those that the diff leaves out."""
    shown = file.shown(side)
    lines = (shown.get(number, "") for number in range(1, max(shown, default=0) + 1))
    return "\n".join(lines).encode(errors="replace")


def _masked(hunk: Hunk) -> Hunk:
    texts = mask("\n".join(line.text for line in hunk.lines)).split("\n")
    return Hunk(hunk.span, tuple(line._replace(text=text) for line, text in zip(hunk.lines, texts, strict=True)))
