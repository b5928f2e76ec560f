"""Finding the files that may define or use some names, with one search and no index."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from assay.change.globs import is_test
from assay.change.skipping import SkipRules
from assay.change.tree import Tree, whole_words
from assay.context.languages import Language, family_of
from assay.context.linking import imports, module_name, same_folder
from assay.context.symbols import Symbols, parse

MAX_SCANNED_FILES = 400
MAX_PARSED_FILES = 24
MAX_PARSED_BYTES = 800_000
FILES_PER_NAME = 3


def find_neighbours(
    tree: Tree, near: Sequence[Symbols], defining: Sequence[str], using: Sequence[str]
) -> list[Symbols]:
    """Files in the language of `near`, nearest to them first. Each list of names starts with those that matter most."""
    language = near[0].language
    patterns = [language.declaring(defining)] if defining else []
    patterns += [whole_words(using).pattern] if using else []
    own, skip = {symbols.path for symbols in near}, SkipRules().reason
    found = tree.files_matching(patterns, regex=True) if patterns else []
    paths = [path for path in found if family_of(path) == language.family and path not in own]
    paths = sorted(paths, key=lambda path: _distance(near, path))[:MAX_SCANNED_FILES]

    modules = {module_name(path) for path in own}
    wanted: Counter[tuple[str, str]] = Counter()
    neighbours: list[Symbols] = []
    room = MAX_PARSED_BYTES
    for path in paths:
        # Unmasked text only decides what to open; it is several times cheaper than `text`.
        raw = "" if skip(path) else (tree.read(path) or b"").decode("utf-8-sig", "replace")
        related = _distance(near, path)[1] < 3 or any(module in raw for module in modules)
        offers = {offer for offer in _offers(language, raw, defining, using) if wanted[offer] < FILES_PER_NAME}
        if offers and len(raw) <= room and (symbols := parse(path, tree.text(path) or "")):
            neighbours.append(symbols)
            room -= len(raw)
            wanted.update(dict.fromkeys(offers, 1 if related else 2))
            if len(neighbours) == MAX_PARSED_FILES:
                break
    return neighbours


def _offers(language: Language, text: str, defining: Collection[str], using: Collection[str]) -> set[tuple[str, str]]:
    offers = {("use", name) for name in using if name in text and whole_words([name]).search(text)}
    for name in defining:
        if name in text:
            lines = "\n".join(line for line in text.split("\n") if name in line and len(line) < 500)
            if re.search(language.declaring([name]), lines, re.MULTILINE):
                offers.add(("definition", name))
    return offers


def _shared_folders(one: str, other: str) -> int:
    return len(set(one.split("/")[:-1]).intersection(other.split("/")))


def _distance(near: Sequence[Symbols], path: str) -> tuple[bool, int, int, str]:
    name = module_name(path)
    imported = any(imports(symbols, path) for symbols in near)
    beside = any(same_folder(symbols.path, path) for symbols in near)
    named = beside and any(name in symbols.words for symbols in near)
    shared = max(_shared_folders(symbols.path, path) for symbols in near)
    return is_test(path), 0 if named else 1 if imported else 2 if beside else 3, -shared, path
