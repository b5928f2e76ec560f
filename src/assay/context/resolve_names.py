"""Whether a use of a name refers to a definition, judged from imports and receivers, without types."""

import posixpath
import re
from functools import lru_cache

from assay.change.globs import is_test
from assay.context.symbols import WORD, Call, Definition, Symbols

_SELF = frozenset({"self", "this", "cls", "super", "Self"})
_INDEX_FILES = frozenset({"__init__", "index", "mod", "lib"})
_COMMON = (
    "add append apply assert bind build call catch clear clone close contains copy create debug decode default delete "
    "done encode equals err error errorf execute exists expect extend filter find flush foreach format from get has "
    "hashcode includes index indexof info init insert into isempty items iter join keys len length list load lock log "
    "main map match name new next of open parse pop print println push put read remove replace reset resolve run send "
    "set size slice sort split start startswith stop str string strip test then tostring trim type unlock unwrap "
    "update value valueof values wait warn write"
)
COMMON_NAMES = frozenset(_COMMON.split())
"""So many types have these that the name alone identifies nothing."""


def is_common(name: str) -> bool:
    return len(name) < 3 or name.startswith("__") or name.lower().replace("_", "") in COMMON_NAMES


@lru_cache(maxsize=20_000)
def module_name(path: str) -> str:
    """What other files write to import this one."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    return posixpath.basename(folder) if stem in _INDEX_FILES or name.endswith(".go") else stem


def imports(user: Symbols, path: str) -> bool:
    words = WORD.findall(module_name(path))
    return bool(words) and user.imported.issuperset(words)


def same_folder(one: str, other: str) -> bool:
    return one.rpartition("/")[0] == other.rpartition("/")[0]


def likelihood(user: Symbols, use: Call, home: Symbols, definition: Definition) -> float:
    """From 0 to 1: how sure it is that `use`, in the file `user`, means `definition`, in the file `home`."""
    if user.language.family != home.language.family:
        return 0
    if user.path != home.path and (definition.local or (is_test(home.path) and not is_test(user.path))):
        return 0
    counts_arguments = user.language.name == "java" and None not in (use.arity, definition.arity)
    if counts_arguments and use.arity != definition.arity:
        return 0
    if definition.local:
        scopes = [outer for outer in home.enclosing(definition.start) if outer.is_callable and outer != definition]
        return float(any(use.line in scope.lines for scope in scopes[-1:]))
    if definition.name == definition.owner:  # A Java constructor is called as its class is.
        return _bare(user, use, home, definition._replace(owner=None))
    if use.receiver is None:
        return _bare(user, use, home, definition)
    if use.receiver in _SELF:
        return _member(user, use, home, definition)
    if definition.owner:
        return _through_object(user, use.receiver, home, definition, definition.owner)
    if use.receiver == module_name(home.path) and user.path != home.path:
        return 1 if imports(user, home.path) else 0.3
    re_exported = use.receiver in user.imported and use.receiver in home.path.split("/")
    return 0.6 if re_exported and user.language.name != "go" else 0


def _bare(user: Symbols, use: Call, home: Symbols, definition: Definition) -> float:
    language = user.language.name
    if definition.owner:
        return _member(user, use, home, definition) if language == "java" else 0
    if user.path == home.path:
        return 1
    if any(not own.owner and own.kind != "variable" for own in user.by_name.get(use.name, ())):
        return 0
    if language in ("go", "java") and same_folder(user.path, home.path):
        return 1
    if language == "go" or use.name not in user.imported:
        return 0
    if imports(user, home.path):
        return 1
    # Imported through a package's index, or from a dependency that has the same name for something.
    statements = (WORD.findall(statement) for statement in user.imports)
    names_a_folder = any(use.name in words and set(words) & set(home.path.split("/")) for words in statements)
    return 0.8 if names_a_folder else 0.4 if _is_distinctive(use.name) else 0


def _member(user: Symbols, use: Call, home: Symbols, definition: Definition) -> float:
    """A use from inside a class: of its own member, or of one that it inherits."""
    if not definition.owner:
        return 0
    around = user.enclosing(use.line)
    if user.path == home.path and any(definition.owner in (outer.name, outer.owner) for outer in around):
        return 0 if use.receiver == "super" else 1
    headers = (user.lines[n - 1] for outer in around if outer.kind == "class" for n in outer.signature)
    if definition.owner in WORD.findall(" ".join(headers)):
        return 0.9
    if definition.owner in user.imported and use.name in user.imported:
        return 0.9
    if use.receiver != "super" and use.name in user.by_name:
        return 0
    return 0.4 if _is_distinctive(use.name) and (around or user.path == home.path) else 0


def _through_object(user: Symbols, receiver: str, home: Symbols, definition: Definition, owner: str) -> float:
    in_package = user.language.name == "go" and (same_folder(user.path, home.path) or imports(user, home.path))
    # Go cannot name a type without importing its package, so `owner` in another file is a namesake.
    known = in_package or (owner in user.words and user.language.name != "go")
    if known and receiver == owner:
        return 1
    if receiver in user.imported and (receiver[0].isupper() or user.language.name == "go"):
        return 0
    if known and receiver and _declares(user, receiver, owner):
        return 0.9
    hint = receiver.lower().replace("_", "")
    if known and len(hint) > 2 and owner.lower().endswith(hint):
        return 0.8
    if is_common(definition.name):
        return 0
    if _is_distinctive(definition.name):
        return 0.7 if known else 0.45
    return 0.45 if known and user.path == home.path else 0


def _declares(user: Symbols, variable: str, type_name: str) -> bool:
    """Whether the file has `Type variable`, `variable: Type`, `variable *Type` or `variable = Type(`."""
    name, kind = re.escape(variable), re.escape(type_name)
    typed = rf"{name}(?<!\w{name})(?::? | :?= (?:new )?)[*&]?(?:\w+\.)?{kind}\b"
    return bool(re.search(rf"{kind}(?<!\w{kind})(?:<[^>\n]*>)? {name}\b", user.text) or re.search(typed, user.text))


def _is_distinctive(name: str) -> bool:
    """A name of several words seldom has two meanings in one project."""
    return not is_common(name) and bool(re.search(r"[a-z0-9][A-Z]|[^_]_[^_]|[A-Z]{2}[a-z]", name))
