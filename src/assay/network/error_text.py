"""What a server or a gateway said in the body of an error, whatever its shape."""

import html
import json
import re
from collections.abc import Iterator

_LONGEST_BODY = 100_000
_LONGEST_TEXT = 1_000
_MAX_DEPTH = 8
_EXPLAINING_KEYS = (
    *("error", "errors", "fault", "loc", "message", "msg", "errormessage", "error_message", "error_description"),
    *("faultstring", "title", "detail", "details", "description", "reason", "metadata", "raw"),
)
_PAGE = re.compile(r"\s*<[!?a-z]", re.IGNORECASE)
_MARKUP = re.compile(r"<(script|style)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)|<[^<>]*>", re.IGNORECASE | re.DOTALL)


def error_text(body: object) -> str:
    """One line. `body` is text, or JSON that is parsed already. JSON with no familiar key is given as it is."""
    words = ": ".join(dict.fromkeys(filter(str.strip, _sentences(body, _MAX_DEPTH))))
    if not words and body and not _PAGE.match(str(body)):
        words = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False, default=str)
    line = " ".join("".join(each if each.isprintable() else " " for each in words[:_LONGEST_BODY]).split())
    # Cut between words, because half of a secret would no longer be recognised and masked.
    return line if len(line) <= _LONGEST_TEXT else line[:_LONGEST_TEXT].rpartition(" ")[0] + " ..."


def _sentences(value: object, depth: int) -> Iterator[str]:
    if not depth:
        return
    if isinstance(value, dict):
        fields = {str(key).lower(): inner for key, inner in value.items()}
        for key in _EXPLAINING_KEYS:
            yield from _sentences(fields.get(key), depth - 1)
    elif isinstance(value, list):
        for item in value:
            yield from _sentences(item, depth - 1)
    elif isinstance(value, str):
        text = value[:_LONGEST_BODY].lstrip("\ufeff")
        try:  # A gateway often quotes the JSON of the server behind it.
            yield from list(_sentences(json.loads(text), depth - 1)) or [text]
        except (ValueError, RecursionError):
            yield html.unescape(_MARKUP.sub(" ", text)) if _PAGE.match(text) else text


def reports_an_error(body: str) -> bool:
    """For a response that claims success. A proxy's sign-in page does, and so do some gateways' errors."""
    return bool(_PAGE.match(body) or re.match(r'\s*\{\s*"(errors?|detail|message|fault)"\s*:\s*[\[{"]', body))
