"""Comparing the files that a description lists with the files that changed."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from assay.change.globs import matcher
from assay.change.model import Change
from assay.change.skip_rules import DESCRIBES_THE_CHANGE
from assay.checks.description.file_lists import Exists, Listing, read_listing
from assay.findings.description import GitTruth


def compare_files(description: str, change: Change, read: Callable[[str, Exists], Listing] = read_listing) -> GitTruth:
    """If the description lists no files at all, none counts as left out."""
    changed: dict[str, set[str]] = defaultdict(set)
    for file in change.files:
        for name in (*_names(file.path), *_names(file.old_path)):
            changed[name.lower()].add(file.path)

    @cache
    def all_names() -> set[str]:
        paths = {*change.head.all_paths(), *change.by_path, *(file.old_path for file in change.files)}
        return {name for path in paths for name in _names(path)}

    def exists(name: str) -> bool:
        return name in all_names()

    def named_by(entry: str) -> set[str]:
        found = {path for name in _spellings(entry) for path in changed.get(name.lower(), ())}
        if not found and re.search(r"\*|\.\.\.|…", entry):
            glob = re.sub(r"\.\.\.|…", "**", re.sub(r"[\[\]]", r"\\\g<0>", entry))
            found = set(filter(matcher([f"**/{glob}"]), change.by_path))
        root, _, rest = entry.partition("/")
        if not found and "/" in rest and not exists(f"{root}/"):  # A tree often starts at the repository's name.
            found = changed.get(rest.lower(), set())
        return found

    listing = read(description, exists)
    listed = {entry: named_by(entry) for entry in listing.listed}
    if not listed:
        return GitTruth()
    documented = {path for paths in listed.values() for path in paths}
    documented |= {path for word in listing.mentioned for path in changed.get(word.lower(), ())}
    undocumented = (
        file.path
        for file in change.files
        if file.path not in documented
        and file.skipped != DESCRIBES_THE_CHANGE
        and posixpath.splitext(posixpath.basename(file.path))[0] not in listing.mentioned
    )
    phantom = (entry for entry, paths in listed.items() if not paths)
    return GitTruth(undocumented=tuple(undocumented), phantom=tuple(phantom), lists_files=True)


def _names(path: str) -> Iterator[str]:
    """Every way to name a file or a folder above it: `a/b.py`, `b.py` and `a/`."""
    parts = path.split("/")[-20:]
    for start in range(len(parts)):
        yield "/".join(parts[start:])
        yield from ("/".join(parts[start:end]) + "/" for end in range(start + 1, len(parts)))


def _spellings(entry: str) -> list[str]:
    """`a.{ts,css}` is two files."""
    braces = re.fullmatch(r"([^{]*)\{([^}]*)\}(.*)", entry)
    return [entry, *(f"{braces[1]}{choice}{braces[3]}" for choice in braces[2].split(","))] if braces else [entry]
