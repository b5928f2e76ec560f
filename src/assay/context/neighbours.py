"""Finding the files that may define or use some names, with one search and no index."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

from assay.change.globs import is_test
from assay.change.model import Change
from assay.change.skip_rules import SkipRules
from assay.change.tree import Tree, whole_words
from assay.context.edits import Edit
from assay.context.languages import Language, family_of
from assay.context.resolve_names import is_common, module_name
from assay.context.symbols import WORD, Symbols, parse

LARGE_CHANGE_LINES = 1_200
"""Past this a change has many groups, which share one search."""
MAX_SHARED_NAMES = 200
MAX_SCANNED_FILES = 150
MAX_PARSED_FILES = 16
MAX_PARSED_BYTES = 500_000
FILES_PER_NAME = 3

_FAR = 4
_shared_searches: WeakKeyDictionary[Tree, list[str]] = WeakKeyDictionary()
_lock = threading.Lock()


def find_neighbours(
    change: Change, near: Sequence[Symbols], defining: Sequence[str], using: Sequence[str]
) -> list[Symbols]:
    """Other files in the language of `near` that seem to define or use these names, nearest first."""
    if not defining and not using:
        return []
    tree, language, distance = change.head, near[0].language, _distance_from(change, near)
    if sum(file.changed_lines for file in change.reviewable) > LARGE_CHANGE_LINES:
        found = {*(path for path in tree.paths() if distance(path) < _FAR), *_users_at_risk(change)}
    else:
        patterns = [language.declaring(defining)] if defining else []
        patterns += [whole_words(using).pattern] if using else []
        found = set(tree.files_matching(patterns, regex=True))
    paths = [path for path in found - {symbols.path for symbols in near} if family_of(path) == language.family]
    folders = {folder for symbols in near for folder in symbols.path.split("/")[:-1]}
    paths.sort(key=lambda path: (is_test(path), distance(path), -len(folders.intersection(path.split("/"))), path))
    return _open_promising(tree, language, paths[:MAX_SCANNED_FILES], defining, using)


def _distance_from(change: Change, near: Sequence[Symbols]) -> Callable[[str], int]:
    folders = {symbols.path.rpartition("/")[0] for symbols in near}
    imported = {word for symbols in near for word in symbols.imported}
    words = {word for symbols in near for word in symbols.words}

    def distance(path: str) -> int:
        name, beside = module_name(path), path.rpartition("/")[0] in folders
        if beside and name in words:
            return 0
        return 1 if name in imported else 2 if beside else 3 if path in change.by_path else _FAR

    return distance


def _users_at_risk(change: Change) -> list[str]:
    """Files anywhere that name something which the change removed, or gave another signature."""
    with _lock:
        if change.head not in _shared_searches:
            edits = [Edit(change, file) for file in change.reviewable if file.removed and not is_test(file.path)]
            names = [found.name for edit in edits for found in (*edit.removed, *edit.resigned) if not found.local]
            searched = [name for name in dict.fromkeys(names) if not is_common(name)][:MAX_SHARED_NAMES]
            _shared_searches[change.head] = change.head.files_matching(searched)
        return _shared_searches[change.head]


def _open_promising(
    tree: Tree, language: Language, paths: Sequence[str], defining: Sequence[str], using: Sequence[str]
) -> list[Symbols]:
    skip = SkipRules().has_suspect_name
    served: Counter[tuple[str, str]] = Counter()
    opened: list[Symbols] = []
    room = MAX_PARSED_BYTES
    for path in paths:
        # Unmasked text only decides what to open; masking every candidate would cost several times more.
        raw = (tree.read(path) or b"").decode("utf-8-sig", "replace")
        offers = [("use", name) for name in using if served["use", name] < FILES_PER_NAME and _lines_with(name, raw)]
        for name in defining:
            if served["definition", name] < FILES_PER_NAME and _declares(language, name, raw):
                offers.append(("definition", name))
        if offers and len(raw) <= room and not skip(path) and (symbols := parse(path, tree.text(path) or "")):
            opened.append(symbols)
            served.update(offers)
            room -= len(raw)
            if len(opened) == MAX_PARSED_FILES:
                break
    return opened


def _lines_with(name: str, text: str) -> list[str]:
    lines = [line for line in text.split("\n") if name in line and len(line) < 500] if name in text else []
    return [line for line in lines if name in WORD.findall(line)]


def _declares(language: Language, name: str, text: str) -> bool:
    # One compiled expression serves every name.
    lines = (line.replace(name, "NAME") for line in _lines_with(name, text))
    return any(re.search(language.declaration, line) for line in lines)
