"""Signs that a model's replacement is not code to apply. They hold for any language, and err towards refusing."""

import re
from typing import Literal

from assay.change.globs import is_documentation, matcher
from assay.findings.quotes import squeeze

Flaw = Literal["prose", "placeholder", "diff", "escape", "fragment"]

_is_plain_text = matcher(["*.txt", "*.tex", "README", "!CMakeLists.txt", "!*requirements*", "!constraints*"])
_STRING_OR_COMMENT = re.compile(
    r"""(?P<string> (?P<triple>"{3}|'{3})[\s\S]*?(?:(?P=triple)|\Z) | "(?:\\.|[^"\\\n])*" | (?<!\w\w)'[^'\n]*'
        | (?<!`)`[^`]+`(?!`) | >[^<>\n]+< | \becho\ .*                           # Templates, HTML and shell
        | (?i:name|title|description|summary|message|label|help|text)[:=].* )    # Unquoted text in settings
    | (?<![\w.])/\*[\s\S]*?(?:\*/|\Z) | <!--[\s\S]*?(?:-->|\Z)                   # Block comments
    | (?<!\S)(?:\#+:?\s|//|--\s).* | ^[ \t]*(?:[*;%']+|REM)\ .*""",
    re.MULTILINE | re.VERBOSE,
)
_VERB = (
    "(?:Add|Avoid|Call|Change|Check|Consider|Delete|Drop|Ensure|Fix|Guard|Handle|Make|Move|Remove|Rename|Replace"
    "|Use|Validate|Wrap)"
)
_PROSE = re.compile(
    rf"""```                                                                     # A Markdown fence
    | ^[ \t(]*(?:{_VERB}|TODO|N/A)(?:[.:)]?$|:?\ [^\s=:({{|<-])                  # "Use Decimal"
    | (?<![\w.])(?i:{_VERB})\ (?:a|this|that|for|against|whether)\ [a-z]{{3}}    # "add a guard"
    | ^[ \t]*[A-Z][a-z']+(?:\ [a-z'-]+,?){{2,}}(?:[.:]?$|\ \w)                   # The start of a sentence
    | (?<!\S)(?:(?i:an|the|should|must|please)\ [a-z] | instead\b(?!\ of\ (?:insert|update|delete)))
    | [^\W\0-\x7f]{{2}}\ [^\W\0-\x7f]{{2}} | [\u3040-\u9fff]{{6}}                # Words in another script""",
    re.MULTILINE | re.VERBOSE,
)
_TEXT_LINE = re.compile(r"\s*[A-Z][a-z]+[\w ,.'!?:]*")
_MARKS: dict[Flaw, re.Pattern[str]] = {
    "placeholder": re.compile(
        r"""(?:^|\s(?:\#|//|--)|/\*|<!--|\{)[ \t\#/(\[]{0,80}(?:\.\.\.|…)(?:[ \t;,)\]]*$|\ [a-z*}(-])
        | (?:\#|//|/\*|--|^)[^\w\n]{0,80}(?:(?:the|keep|your)\ )?(?:
            (?:rest|remainder|remaining|existing|other|everything)\b.{0,40}\b(?:unchanged|same|as\ before|omitted|here)
            | (?:rest\ of\ (?:the\ )?\w+|existing\ (?:code|logic)|unchanged|same\ as\ before) )[^\w\n]*$""",
        re.MULTILINE | re.VERBOSE | re.IGNORECASE,
    ),
    "diff": re.compile(r"^(?:\+|-  |@@ | *\d+ [+|] |\d+   )", re.MULTILINE),
    "escape": re.compile(r"(?<![\\\w])[A-Za-z]+\\x[89a-f][0-9a-f]"),
}
"""What a replacement may hold only if the replaced lines do. `caf\\xe9` is how Assay shows a model a Latin-1 word."""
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
