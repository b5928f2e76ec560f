"""The code that a reviewer would look up first, found before anyone asks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

from assay.change.globs import is_documentation, is_test
from assay.change.model import Change, FileChange
from assay.context.edits import Edit
from assay.context.excerpts import Excerpt, pack
from assay.context.languages import family_of
from assay.context.neighbours import find_neighbours
from assay.context.pins import find_pins
from assay.context.resolve_names import is_common, likelihood
from assay.context.symbols import Call, Definition, Symbols, mentions

WINDOW = 12
"""Lines shown on each side of a change that no function holds."""
RINGS = ((15, 1.0), (40, 0.7), (100, 0.35))
"""What the lines of an enclosing function are worth, by their distance from the change."""
WHOLE_DEFINITION_LINES = 35
OPENING_LINES = 12
COMMENT_LINES = 4
MAX_MEANINGS = 2
MAX_CALLERS = 4
SURE = 0.8
"""The likelihood that a use needs where several types have a method of its name."""
MAX_SEARCHED_NAMES = 60
TEST_WEIGHT = 0.25

_AROUND = "around the change"
_CONSTRUCTORS = ("__init__", "constructor")


class _Use(NamedTuple):
    """A name that the change relies on."""

    worth: float
    user: Symbols
    call: Call


class _Target(NamedTuple):
    """A definition whose users the change may break."""

    worth: float
    home: Symbols
    definition: Definition
    relation: str


def gather_context(change: Change, files: Sequence[FileChange], budget: int) -> str:
    """Fenced, numbered excerpts of the new code around `files`, in at most `budget` characters."""
    if not change.source_read or budget <= 0:
        return ""
    edits = [Edit(change, file) for file in files if file.hunks and not file.skipped]
    excerpts = [excerpt for edit in edits for excerpt in _surroundings(edit)]
    families: dict[str, list[Edit]] = {}
    for edit in edits:
        if edit.new:
            families.setdefault(edit.new.language.family, []).append(edit)
    for related in families.values():
        excerpts += _linked_code(change, related)
    return pack(change.head, files, [*excerpts, *find_pins(change.head, edits)], budget)


def _weight(edit: Edit) -> float:
    """Code around a test seldom decides anything, unless tests are all that changed."""
    others = (file.path for file in edit.change.reviewable if family_of(file.path))
    return TEST_WEIGHT if is_test(edit.file.path) and not all(map(is_test, others)) else 1


def _surroundings(edit: Edit) -> Iterator[Excerpt]:
    path, weight = edit.file.path, _weight(edit)
    if edit.file.status == "deleted" or is_documentation(path):
        return
    changed = set(edit.changed)
    for first, last in _runs(edit.touched):
        if not edit.new:
            yield Excerpt(0.5 * weight, path, range(first - WINDOW, last + WINDOW + 1), _AROUND)
            continue
        around = dict.fromkeys([*edit.new.enclosing(first), *edit.new.enclosing(last)])
        holders = [found for found in around if found.kind != "class" and found in changed]
        yield from (Excerpt(0.5 * weight, path, found.signature, _AROUND) for found in around if found.kind == "class")
        for holder in holders:
            # The function that holds a closure matters less than the closure, and data less than code.
            depth = sum(other != holder and other.start in holder.lines for other in holders)
            share = weight * 0.6**depth * (1 if holder.is_callable else 0.35)
            for reach, worth in RINGS:
                ring = range(max(holder.start, first - reach), min(holder.end, last + reach) + 1)
                yield Excerpt(worth * share, path, sorted({*holder.signature, *ring}), _AROUND)


def _runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """Neighbouring lines, as the first and last of each run."""
    runs: list[tuple[int, int]] = []
    for number in numbers:
        first = runs.pop()[0] if runs and runs[-1][1] == number - 1 else number
        runs.append((first, number))
    return runs


def _linked_code(change: Change, edits: Sequence[Edit]) -> Iterator[Excerpt]:
    near = [edit.new for edit in edits if edit.new]
    uses = sorted((use for edit in edits for use in _uses(edit)), key=lambda use: -use.worth)
    targets = sorted((target for edit in edits for target in _targets(edit)), key=lambda target: -target.worth)
    defining = _searchable(use.call.name for use in uses if _may_be_elsewhere(use))
    using = _searchable(_search_term(target.definition) for target in targets if not target.definition.local)
    files = [*near, *find_neighbours(change, near, defining, using)]
    for use in uses:
        yield from _meanings(use, files)
        if use.user in near:
            yield from _assignments(use)
    for target in targets:
        yield from _callers(target, files)


def _uses(edit: Edit) -> Iterable[_Use]:
    """Each name once for a receiver and a number of arguments, at its most telling use."""
    shown = {line.new for hunk in edit.file.hunks for line in hunk.lines}
    found: list[_Use] = []
    if new := edit.new:
        found += (_Use(0.85, new, call) for call in new.calls if call.line in edit.file.added)
        found += (_Use(0.55, new, name) for name in mentions(new, edit.file.added))
    if edit.file.removed and (old := edit.old):
        found += (_Use(0.5, old, call) for call in old.calls if call.line in edit.file.removed)
    if new:
        functions = [function.lines for function in edit.changed if function.is_callable]
        nearby = (call for call in new.calls if call.line in shown and any(call.line in lines for lines in functions))
        found += (_Use(0.3, new, call) for call in nearby)
    weight = _weight(edit)
    best = {use.call._replace(line=0): use._replace(worth=use.worth * weight) for use in reversed(found)}
    return reversed(best.values())


def _may_be_elsewhere(use: _Use) -> bool:
    name, user = use.call.name, use.user
    if use.call.receiver is not None:
        return use.call.arity is not None or use.call.receiver in user.imported
    if name in user.by_name and name not in user.imported:
        return False
    if user.language.name == "java" and use.call.arity is None:
        return name.isupper() and name in user.imported
    shares_package = user.language.name in ("go", "java") and (use.call.arity is not None or not name.islower())
    return name in user.imported or shares_package


def _targets(edit: Edit) -> Iterator[_Target]:
    if is_test(edit.file.path) or not (edit.new and edit.old):
        return
    yield from (_Target(0.95, edit.old, found, "uses removed") for found in edit.removed if not found.local)
    for found in edit.changed:
        existed = any(old.owner == found.owner for old in edit.old.by_name.get(found.name, ()))
        if existed:
            resigned = not edit.file.added.keys().isdisjoint(found.signature)
            worth = (0.9 if resigned else 0.6) if found.is_callable else 0.5 if resigned else 0.3
            if found.name in _CONSTRUCTORS and found.owner:
                found = found._replace(name=found.owner, owner=None)
            yield _Target(worth, edit.new, found, "uses")


def _search_term(definition: Definition) -> str:
    """Users of a method with an everyday name are found by its class."""
    return definition.owner if definition.owner and is_common(definition.name) else definition.name


def _searchable(names: Iterable[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if not is_common(name)][:MAX_SEARCHED_NAMES]


def _meanings(use: _Use, files: Sequence[Symbols]) -> Iterator[Excerpt]:
    named = [(home, found) for home in files for found in home.by_name.get(use.call.name, ()) if _suits(use, found)]
    scores = [likelihood(use.user, use.call, home, found) for home, found in named]
    best = max(scores, default=0)
    meanings = [meaning for meaning, score in zip(named, scores, strict=True) if score == best]
    if not best or len({(home.path, found.owner) for home, found in meanings}) > MAX_MEANINGS:
        return
    # Of several overloads, the likeliest has parameters that are named like the arguments.
    arguments = _word_parts(use.user.lines[use.call.line - 1])
    meanings.sort(key=lambda meaning: -len(arguments & _word_parts(meaning[0].lines[meaning[1].signature.start - 1])))
    for place, (home, found) in enumerate(meanings[:MAX_MEANINGS]):
        yield Excerpt(use.worth * best * 0.6**place, home.path, _outline(home, found), "defines", found.qualified_name)


def _assignments(use: _Use) -> Iterator[Excerpt]:
    """Python and JavaScript define an attribute by assigning to it."""
    user, call = use.user, use.call
    if call.receiver not in ("self", "this") or call.name in user.by_name:
        return
    assigns = re.compile(rf"\s*(?:self|this)\.{re.escape(call.name)}\s*(?::[^=]+)?=(?!=)")
    classes = [found for found in user.enclosing(call.line) if found.kind == "class"]
    numbers = [n for found in classes[-1:] for n in found.lines if assigns.match(user.lines[n - 1])]
    for number in numbers[:MAX_MEANINGS]:
        headers = [found.signature.start for found in user.enclosing(number)[-1:]]
        yield Excerpt(use.worth, user.path, [*headers, number], "sets", call.name)


def _suits(use: _Use, found: Definition) -> bool:
    is_call = use.call.arity is not None
    if use.user.language.name == "java":  # Methods have names of their own, and a class's header says little.
        return found.is_callable if is_call else not found.is_callable and found.kind != "class"
    return not (is_call and found.kind == "field")


def _word_parts(line: str) -> set[str]:
    return {part.lower() for part in re.findall(r"[A-Za-z][a-z]+", line)}


def _outline(home: Symbols, found: Definition) -> list[int]:
    """A short definition whole and a long one's opening, with the comment above it."""
    members = [inner for inner in home.definitions if inner.owner == found.name and inner.start in found.lines]
    if found.kind == "class" and len(found.lines) > OPENING_LINES:
        setup = [inner.lines for inner in members if inner.name in _CONSTRUCTORS or inner.kind == "field"]
        body = [number for lines in setup for number in lines]
        return [*range(found.start, found.signature.stop), *body[:WHOLE_DEFINITION_LINES]]
    above = found.start
    while above > 1 and home.lines[above - 2].lstrip().startswith(("//", "#", "/*", "*")):
        above -= 1
    worded = dropwhile(lambda n: not home.lines[n - 1].strip("/*# \t"), range(above, found.start))
    comment = list(takewhile(lambda n: home.lines[n - 1].strip("/*# \t"), worded))[:COMMENT_LINES]
    whole = len(found.lines) <= WHOLE_DEFINITION_LINES
    return [*comment, *(found.lines if whole else found.lines[: len(found.signature) + OPENING_LINES])]


def _callers(target: _Target, files: Sequence[Symbols]) -> Iterator[Excerpt]:
    definition = target.definition
    owners = {found.owner for home in files for found in home.by_name.get(definition.name, ())}
    needed = SURE if definition.owner and owners - {definition.owner, None} else 0
    sites: list[_Use] = []
    for user in files:
        for call in _occurrences(user, definition.name):
            sure = likelihood(user, call, target.home, definition)
            if sure and sure >= needed and not (user is target.home and call.line in definition.lines):
                sites.append(_Use(sure * (TEST_WEIGHT if is_test(user.path) else 1), user, call))
    sites.sort(key=lambda site: -site.worth)
    for place, (worth, user, call) in enumerate(sites[:MAX_CALLERS]):
        holder = [found for found in user.enclosing(call.line) if found.kind != "class"][-1:]
        numbers = [n for n in range(call.line - 3, call.line + 5) if not holder or n in holder[0].lines]
        numbers += (found.signature.start for found in holder)
        yield Excerpt(target.worth * worth * 0.8**place, user.path, numbers, target.relation, definition.qualified_name)


def _occurrences(user: Symbols, name: str) -> list[Call]:
    """Calls, then other uses, outside imports and the name's own definitions."""
    if name not in user.words:
        return []
    own = {found.signature.start for found in user.by_name.get(name, ())}
    imports = "\n".join(user.imports)
    lines = {n for n, line in enumerate(user.lines, 1) if name in line and line.strip() not in imports} - own
    return [call for call in (*user.calls, *mentions(user, lines)) if call.name == name]
