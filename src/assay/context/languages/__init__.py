"""The languages that Assay parses. Every module in this folder is found by itself, and defines one as `LANGUAGE`."""

import pkgutil
import posixpath
from functools import cache
from importlib import import_module

from assay.context.language_base import Grammar, Language


def language_of(path: str) -> Language | None:
    return _by_suffix().get(_suffix(path))


def grammar_of(path: str) -> Grammar | None:
    language = language_of(path)
    return language.grammars[_suffix(path)] if language else None


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


@cache
def _by_suffix() -> dict[str, Language]:
    languages = (import_module(f"{__name__}.{module.name}").LANGUAGE for module in pkgutil.iter_modules(__path__))
    return {suffix: language for language in languages for suffix in language.grammars}
