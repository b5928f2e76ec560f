"""Signs that a model's replacement is not code to apply. They hold for any language, and err towards refusing."""

import re
from typing import Literal

from assay.change.globs import is_documentation, matcher
from assay.findings.quotes import squeeze
from assay.resources import read_toml

Flaw = Literal["prose", "placeholder", "diff", "escape", "fragment"]

_is_plain_text = matcher(["*.txt", "*.tex", "README", "!CMakeLists.txt", "!*requirements*", "!constraints*"])
_PATTERNS = read_toml("findings/data/suggestion_flaws.toml")
_FLAGS = re.MULTILINE | re.VERBOSE
_STRING_OR_COMMENT: re.Pattern[str] = re.compile(_PATTERNS["string_or_comment"], _FLAGS)
_PROSE = re.compile(_PATTERNS["prose"].replace("VERB", f"(?:{'|'.join(_PATTERNS['verbs'])})"), _FLAGS)
_MARKS: dict[Flaw, re.Pattern[str]] = {flaw: re.compile(mark, _FLAGS) for flaw, mark in _PATTERNS["marks"].items()}
_ONLY_WORDS = re.compile(_PATTERNS["only_words"], _FLAGS)
_TEXT_LINE = re.compile(r"\s*[A-Z][a-z]+[\w ,.'!?:]*")
_RETURN_OR_ASSIGNMENT = re.compile(r"(?:return |[^=(]+ [-+*/|:]?= )(?P<value>.*)")
_STATEMENT = re.compile(r"(?:assert|await|del|for|if|raise|return|throw|while|with|yield)\b|.* [-+*/|:]?= ")


def find_flaw(path: str, old: str, new: str, above: str = "") -> Flaw | None:
    """Why `new` must not replace the whole lines `old`. `above` is the file up to them, if it is known."""
    if flaw := next((flaw for flaw, mark in _MARKS.items() if mark.search(new) and not mark.search(old)), None):
        return flaw
    if is_documentation(path) or _is_plain_text(path) or _ends_inside_a_comment(above):
        return None
    old_code, new_code = _code_of(old), _code_of(new)
    if _PROSE.search(old_code) or _TEXT_LINE.fullmatch(old):
        return None
    swaps_code_for_a_comment = old_code.strip() and new.strip() and not new_code.strip()
    is_inline_markdown = re.fullmatch(r"\s*`[^`$]+`\s*", new) and "`" not in old
    if _PROSE.search(new_code) or is_inline_markdown or (swaps_code_for_a_comment and squeeze(old) not in squeeze(new)):
        return "prose"
    if _ONLY_WORDS.fullmatch(new) and new.split()[:1] != old.split()[:1]:  # `USER root` may become `USER app`.
        return "prose"
    return "fragment" if _keeps_only_a_value(old_code.strip(), new_code.strip()) else None


def _code_of(text: str) -> str:
    """The text without comments, and with a stand-in for each string."""
    return _STRING_OR_COMMENT.sub(lambda found: "S" if found["string"] else "", text)


def _ends_inside_a_comment(text: str) -> bool:
    return bool(text.count('"""') % 2 or re.search(r"(?m)^[ \t]*/\*", text.rpartition("*/")[2]))


def _keeps_only_a_value(old: str, new: str) -> bool:
    """Whether `x = a / b` would become `max(b, 1)`. Dropping just the `x =`, or calling `x.update(b)`, can be meant."""
    statement = _RETURN_OR_ASSIGNMENT.fullmatch(old)
    if not statement or "\n" in new or _STATEMENT.match(new) or new.rstrip(";") == statement["value"].rstrip(";"):
        return False
    words = re.findall(r"\w+", new)
    return bool({*words} & {*re.findall(r"\w+", statement["value"])}) and words[:1] != re.findall(r"\w+", old)[:1]
