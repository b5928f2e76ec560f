"""The code that a reviewer would look up first, found before anyone asks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from assay.change.globs import is_documentation, is_test
from assay.change.model import Change, FileChange
from assay.context.edits import Edit
from assay.context.excerpts import Excerpt, pack
from assay.context.linking import is_common, likelihood
from assay.context.neighbours import find_neighbours
from assay.context.pins import find_pins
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
MAX_SEARCHED_NAMES = 60
TEST_WEIGHT = 0.35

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


def _weight(path: str) -> float:
    return TEST_WEIGHT if is_test(path) else 1


def _surroundings(edit: Edit) -> Iterator[Excerpt]:
    path, weight = edit.file.path, _weight(edit.file.path)
    if edit.file.status == "deleted" or is_documentation(path):
        return
    for first, last in _runs(edit.touched):
        around = edit.new.enclosing(first) if edit.new else []
        inner = [found for found in around if found.kind != "class"]
        if not inner:
            worth = 0.2 if edit.new else 0.5
            yield Excerpt(worth * weight, path, range(first - WINDOW, last + WINDOW + 1), "around the change")
            continue
        headers = [number for found in around for number in range(found.start, found.signature.stop)]
        # The function that holds a closure matters too, but less.
        for depth, holder in enumerate(reversed(inner)):
            for reach, worth in RINGS:
                ring = range(max(holder.start, first - reach), min(holder.end, last + reach) + 1)
                yield Excerpt(worth * weight * 0.6**depth, path, [*headers, *ring], "around the change")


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
    files = [*near, *find_neighbours(change.head, near, defining, using)]
    for use in uses:
        yield from _meanings(use, files)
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
    weight = _weight(edit.file.path)
    best = {use.call._replace(line=0): use._replace(worth=use.worth * weight) for use in reversed(found)}
    return reversed(best.values())


def _may_be_elsewhere(use: _Use) -> bool:
    name, user = use.call.name, use.user
    if use.call.receiver is not None:
        return use.call.arity is not None or use.call.receiver in user.imported
    if name in user.by_name and name not in user.imported:
        return False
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
    scored = [
        (likelihood(use.user, use.call, home, found), home, found)
        for home in files
        for found in home.by_name.get(use.call.name, ())
        if use.call.arity is None or found.kind != "field"
    ]
    best = max((score for score, _, _ in scored), default=0)
    meanings = [(home, found) for score, home, found in scored if score == best]
    if best and len(meanings) <= MAX_MEANINGS:
        for home, found in meanings:
            yield Excerpt(use.worth * best, home.path, _outline(home, found), "defines", found.qualified_name)


def _outline(home: Symbols, found: Definition) -> list[int]:
    """A short definition whole and a long one's opening, with the comment above it."""
    members = [inner for inner in home.definitions if inner.owner == found.name and inner.start in found.lines]
    if found.kind == "class" and len(found.lines) > OPENING_LINES:
        setup = [inner.lines for inner in members if inner.name in _CONSTRUCTORS or inner.kind == "field"]
        body = [number for lines in setup for number in lines if home.language.name != "java"]
        return [*range(found.start, found.signature.stop), *body[:WHOLE_DEFINITION_LINES]]
    above = found.start
    while above > 1 and home.lines[above - 2].lstrip().startswith(("//", "#", "/*", "*")):
        above -= 1
    comment = [n for n in range(above, found.start) if home.lines[n - 1].strip("/*# \t")][:COMMENT_LINES]
    whole = len(found.lines) <= WHOLE_DEFINITION_LINES
    return [*comment, *(found.lines if whole else found.lines[: len(found.signature) + OPENING_LINES])]


def _callers(target: _Target, files: Sequence[Symbols]) -> Iterator[Excerpt]:
    definition = target.definition
    sites: list[_Use] = []
    for user in files:
        lines = {n: line for n, line in enumerate(user.lines, 1) if definition.name in line}
        own = {found.signature.start for found in user.by_name.get(definition.name, ())}
        calls = [call for call in user.calls if call.name == definition.name]
        calls += (name for name in mentions(user, lines.keys() - own) if name.name == definition.name)
        for call in calls:
            around = user.enclosing(call.line)
            if definition not in around and not any(lines.get(call.line, "").strip() in text for text in user.imports):
                sure = likelihood(user, call, target.home, definition)
                sites.append(_Use(sure * _weight(user.path), user, call))
    sites.sort(key=lambda site: -site.worth)
    for place, (worth, user, call) in enumerate(sites[:MAX_CALLERS]):
        holder = [found for found in user.enclosing(call.line) if found.kind != "class"][-1:]
        numbers = [n for n in range(call.line - 3, call.line + 5) if not holder or n in holder[0].lines]
        numbers += (found.signature.start for found in holder)
        yield Excerpt(target.worth * worth * 0.8**place, user.path, numbers, target.relation, definition.qualified_name)
