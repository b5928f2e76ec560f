"""Whether a use of a name refers to a definition, judged from imports and receivers, without types."""

import posixpath
import re
from functools import lru_cache
from pathlib import Path

from assay.change.globs import is_test
from assay.context.languages import language_of
from assay.context.symbols import WORD, Call, Definition, Symbols

_SELF = frozenset({"self", "this", "cls", "super", "Self"})
COMMON_NAMES = frozenset(Path(__file__).with_name("common_names.txt").read_text(encoding="utf-8").split())
"""So many types have these that the name alone identifies nothing."""


def is_common(name: str) -> bool:
    return len(name) < 3 or name.startswith("__") or name.lower().replace("_", "") in COMMON_NAMES


@lru_cache(maxsize=20_000)
def module_name(path: str) -> str:
    """What other files write to import this one."""
    folder, name = posixpath.split(path)
    stem, language = name.partition(".")[0], language_of(path)
    named_by_folder = language and (language.imports_folders or stem in language.index_files)
    return posixpath.basename(folder) if named_by_folder else stem


def _imports(caller: Symbols, path: str) -> bool:
    words = WORD.findall(module_name(path))
    return bool(words) and caller.imported.issuperset(words)


def _same_folder(one: str, other: str) -> bool:
    return one.rpartition("/")[0] == other.rpartition("/")[0]


def likelihood(caller: Symbols, use: Call, definer: Symbols, definition: Definition) -> float:
    """From 0 to 1: how sure it is that `use`, in the file `caller`, means `definition`, in the file `definer`."""
    if caller.language is not definer.language:
        return 0
    if caller.path != definer.path and (definition.local or (is_test(definer.path) and not is_test(caller.path))):
        return 0
    if caller.language.has_overloads and None not in (use.arity, definition.arity) and use.arity != definition.arity:
        return 0
    if definition.local:
        scopes = [outer for outer in definer.enclosing(definition.start) if outer.is_callable and outer != definition]
        return float(any(use.line in scope.lines for scope in scopes[-1:]))
    if definition.name == definition.owner:  # A constructor with the name of its class is called like the class.
        return _bare_name(caller, use, definer, definition._replace(owner=None))
    if use.receiver is None:
        return _bare_name(caller, use, definer, definition)
    if use.receiver in _SELF:
        return _own_member(caller, use, definer, definition)
    if definition.owner:
        return _object_member(caller, use.receiver, definer, definition, definition.owner)
    if use.receiver == module_name(definer.path) and caller.path != definer.path:
        return 1 if _imports(caller, definer.path) else 0.3
    re_exported = use.receiver in caller.imported and use.receiver in definer.path.split("/")
    return 0.6 if re_exported and not caller.language.imports_folders else 0


def _bare_name(caller: Symbols, use: Call, definer: Symbols, definition: Definition) -> float:
    if definition.owner:
        return _own_member(caller, use, definer, definition) if caller.language.has_implicit_self else 0
    if caller.path == definer.path:
        return 1
    if any(not own.owner and own.kind != "variable" for own in caller.by_name.get(use.name, ())):
        return 0
    if caller.language.shares_package_scope and _same_folder(caller.path, definer.path):
        return 1
    if caller.language.imports_folders or use.name not in caller.imported:
        return 0
    if _imports(caller, definer.path):
        return 1
    # Imported through a package's index, or from a dependency that has the same name for something.
    statements = (WORD.findall(statement) for statement in caller.imports)
    names_a_folder = any(use.name in words and set(words) & set(definer.path.split("/")) for words in statements)
    return 0.8 if names_a_folder else 0.4 if _is_distinctive(use.name) else 0


def _own_member(caller: Symbols, use: Call, definer: Symbols, definition: Definition) -> float:
    """A use from inside a class: of its own member, or of one that it inherits."""
    if not definition.owner:
        return 0
    around = caller.enclosing(use.line)
    if caller.path == definer.path and any(definition.owner in (outer.name, outer.owner) for outer in around):
        return 0 if use.receiver == "super" else 1
    headers = (caller.lines[n - 1] for outer in around if outer.kind == "class" for n in outer.signature)
    if definition.owner in WORD.findall(" ".join(headers)):
        return 0.9
    if definition.owner in caller.imported and use.name in caller.imported:
        return 0.9
    if use.receiver != "super" and use.name in caller.by_name:
        return 0
    return 0.4 if _is_distinctive(use.name) and (around or caller.path == definer.path) else 0


def _object_member(caller: Symbols, receiver: str, definer: Symbols, definition: Definition, owner: str) -> float:
    if caller.language.imports_folders:  # A type cannot be named without its package, so its name alone proves nothing.
        knows_type = _same_folder(caller.path, definer.path) or _imports(caller, definer.path)
    else:
        knows_type = owner in caller.words
    if knows_type and receiver == owner:
        return 1
    if receiver in caller.imported and (receiver[0].isupper() or caller.language.imports_folders):
        return 0
    if knows_type and receiver and _declares(caller, receiver, owner):
        return 0.9
    variable = receiver.lower().replace("_", "")
    if knows_type and len(variable) > 2 and owner.lower().endswith(variable):
        return 0.8
    if is_common(definition.name):
        return 0
    if _is_distinctive(definition.name):
        return 0.7 if knows_type else 0.45
    return 0.45 if knows_type and caller.path == definer.path else 0


def _declares(caller: Symbols, variable: str, type_name: str) -> bool:
    """Whether the file has `Type variable`, `variable: Type`, `variable *Type` or `variable = Type(`."""
    name, kind = re.escape(variable), re.escape(type_name)
    typed = rf"{name}(?<!\w{name})(?::? | :?= (?:new )?)[*&]?(?:\w+\.)?{kind}\b"
    return bool(re.search(rf"{kind}(?<!\w{kind})(?:<[^>\n]*>)? {name}\b", caller.text) or re.search(typed, caller.text))


def _is_distinctive(name: str) -> bool:
    """A name of several words seldom has two meanings in one project."""
    return not is_common(name) and bool(re.search(r"[a-z0-9][A-Z]|[^_]_[^_]|[A-Z]{2}[a-z]", name))
