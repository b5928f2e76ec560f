"""Finding secrets in text, and hiding them.

Everything that Assay reads passes through here, so speed matters. Each pattern starts with a literal, which `re` finds
quickly, and uses possessive repeats, which never backtrack.
"""

import os
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from assay.resources import read_toml

MASK = "[masked secret]"

PRIVATE_KEY = "private key"
JWT = "JSON web token"
URL_PASSWORD = "password in a URL"
ASSIGNED = "password or token"
OWN_CREDENTIAL = "credential of this environment"

_KNOWN = read_toml("change/data/secrets.toml")


class Secret(NamedTuple):
    kind: str
    spans: tuple[tuple[int, int], ...]
    """Offsets into the text. None of them crosses a line."""
    doubtful: bool = False
    """Worth hiding, but probably an example."""

    def value(self, text: str) -> str:
        return "".join(text[start:end] for start, end in self.spans)


def mask(text: str, known: Iterable[str] = ()) -> str:
    """`text` with each secret, and each `known` value, replaced by `MASK`. Every line stays at its number."""
    spans = [span for secret in find_secrets(text) for span in secret.spans]
    spans += (found.span() for value in known if value in text for found in re.finditer(re.escape(value), text))
    parts, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*parts, text[done:]]) if parts else text


def find_secrets(text: str) -> Iterator[Secret]:
    """The most specific kinds come first. Two secrets may overlap."""
    for finder in (_private_keys, _provider_tokens, _own_credentials, _url_passwords, _assigned_values):
        yield from finder(text)


def searchable(content: bytes) -> str:
    """Without its NULs, the ASCII in UTF-16 and UTF-32 can be searched too."""
    return content.replace(b"\0", b"").decode(errors="replace")


def secrets_by_line(text: str) -> Iterator[tuple[int, Secret]]:
    """Each secret with the number of its first line."""
    if secrets := list(find_secrets(text)):
        line_ends = [found.start() for found in re.finditer("\n", text)]
        yield from ((bisect_left(line_ends, secret.spans[0][0]) + 1, secret) for secret in secrets)


def lines_with_new_secrets(old: bytes, new: bytes) -> tuple[int, ...]:
    before, after = searchable(old), searchable(new)
    found = list(secrets_by_line(after))
    known = {secret.value(before) for secret in find_secrets(before)} if found else set()
    return tuple(sorted({line for line, secret in found if secret.value(after) not in known}))


def passwords_in(text: str) -> Iterator[str]:
    """Secrets that are recognised by their context, as in `password = ...`. Elsewhere they must be masked by value."""
    for secret in (*_url_passwords(text), *_assigned_values(text)):
        value = text[slice(*secret.spans[0])]
        # Hiding what could also be a name would damage ordinary code.
        if not secret.doubtful and (_is_random(value) or (len(value) >= 8 and not value.isidentifier())):
            yield value


def _token(prefix: str, rest: str) -> re.Pattern[str]:
    """A token starts a word, or follows an escape such as `\\n` or `%3A`."""
    starts = rf"(?:(?<![A-Za-z0-9]{prefix})|(?<=\\[nrt]{prefix})|(?<=%[0-9A-F]{{2}}{prefix}))"
    return re.compile(prefix + starts + rest, re.ASCII)


_TOKENS = [(row["kind"], _token(row["prefix"], row["rest"])) for row in _KNOWN["tokens"]]
_BLANKED = re.compile(r"x{8}|[_-]your[_-]", re.IGNORECASE)


def _provider_tokens(text: str) -> Iterator[Secret]:
    for kind, pattern in _TOKENS:
        for found in pattern.finditer(text):
            if not _BLANKED.search(found[0]):
                yield Secret(kind, (found.span(),), doubtful=found[0].endswith("EXAMPLE") or "k_test_" in found[0])


_KEY_HEADER = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
# The body follows at once, or after a few header fields. Code that only names the header has neither.
_KEY_START = re.compile(
    r"""(?:[\s"'+,]|\\{1,2}[nr])*+(?=[A-Za-z0-9+/]{16,}+(?![(._]))|.{0,300}?(?<![\\\w])(?=[A-Za-z0-9+/]{40})"""
    r"|.{0,300}?\\n(?=[A-Za-z0-9+/]{40})",
    re.DOTALL,
)
_KEY_PIECE = re.compile(r"\\+[nrt]|((?:[A-Za-z0-9+/=]|\\/)++)")
_MAX_KEY_CHARS = 30_000


def _private_keys(text: str) -> Iterator[Secret]:
    for header in _KEY_HEADER.finditer(text):
        limit = header.end() + _MAX_KEY_CHARS
        dashes = text.find("-----", header.end(), limit)
        closed = dashes >= 0 and text.startswith("-----END", dashes)
        end = dashes if dashes >= 0 else limit
        if body := _KEY_START.match(text, header.end(), end):
            spans = []
            for piece in _KEY_PIECE.finditer(text, body.end(), end):
                word = piece[1] or ""
                if len(word) < 4 or (word.isdigit() and len(word) < 8):  # An escape, a `+` or a line number.
                    continue
                if not closed and len(word) < 16 and not word.endswith("="):
                    break
                spans.append(piece.span())
            if spans:
                yield Secret(PRIVATE_KEY, tuple(spans))


_CREDENTIAL_VARIABLES = ("TOKEN", "SECRET", "PASSWORD", "API_KEY", "ACCESS_KEY", "SECRET_KEY", "PRIVATE_KEY")


def _own_credentials(text: str) -> Iterator[Secret]:
    for name in os.environ:
        value = os.environ.get(name, "").strip() if name.endswith(_CREDENTIAL_VARIABLES) else ""
        # Hiding a word such as `postgres`, or a path, would damage ordinary code.
        is_word = len(value) < 16 and value.isalpha() and value.islower()
        if len(value) >= 8 and not is_word and "\n" not in value and value in text and not os.path.lexists(value):
            for found in re.finditer(re.escape(value), text):
                yield Secret(OWN_CREDENTIAL, (found.span(),), doubtful=not _is_random(value))


_URL = re.compile(r"""://([^\s:/@"'`\\]{0,100}+):([^\s/"'`\\\[]{1,300})@([\w.\[-]{1,100})""")
_TEMPLATE = re.compile(r"\$[{(]|^\$[A-Za-z_]+$|\{[\w.{ ]*\}|\{\{|^[<{\[]|%[sv(]|^%\w+%$|\.\.\.|\*\*\*|…")
_PLACEHOLDER = re.compile("|".join(_KNOWN["placeholders"]), re.IGNORECASE)
_LOCAL_HOST = re.compile(r"localhost|127\.|\[|example\.|[^.]*$")


def _url_passwords(text: str) -> Iterator[Secret]:
    for found in _URL.finditer(text):
        user, password, host = found.groups()
        if not _TEMPLATE.search(password) and not _PLACEHOLDER.fullmatch(password) and password != user:
            doubtful = not _is_random(password) and (bool(_LOCAL_HOST.match(host)) or not _is_password(password))
            yield Secret(URL_PASSWORD, (found.span(2),), doubtful)


_ASSIGNMENT = (
    r"""(?P<suffix>[\w-]{0,30}+)(?:\\?["'])?\]?[ \t]{0,40}+"""
    r"(?::[ \t]?&?(?:str|string)[ \t]{0,4}=|string[ \t]=|:=|=>|=(?!=)|:)[ \t]{0,40}+"
    r"""(?:b?\\?["'`](?P<quoted>[^\s"'`\\]{8,2000}+)\\?["'`]|(?P<bare>[\w+/.~@#!%^*$-]{8,2000}+=*+)(?![^\s&;"'\\]))"""
)
_ASSIGNMENTS = tuple(re.compile(name + _ASSIGNMENT) for name in _KNOWN["secret_names"])
_AUTHORIZATION = re.compile(r"""authorization["'\]:=, \\]{1,8}(?:bearer|basic|token) ([\w+/=.~-]{16,}+)""")
_ABOUT_A_SECRET = re.compile("|".join(_KNOWN["about_a_secret"]))
_PIECES = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]+|[a-z]|\d+")
_CODE = re.compile(r"[A-Za-z_$][\w$]*(?:\.[A-Za-z_$][\w$]*)+|[a-z0-9]+(?:_[a-z0-9]+)+|[A-Z0-9]+(?:_[A-Z0-9]+)+")
_NOT_A_VALUE = re.compile(r"://|^\.{0,2}/[a-z]+/|^0x[0-9a-fA-F]{40}$|^\$(?:2[aby]|argon2\w*|\d)\$|\[[\w-]+\]|\(.*\)")


def _assigned_values(text: str) -> Iterator[Secret]:
    lowered = text.encode("ascii", "replace").lower().decode()  # Unlike str.lower, this keeps every offset.
    for found in _AUTHORIZATION.finditer(lowered):
        if _is_random(text[found.start(1) : found.end(1)]):
            yield Secret(ASSIGNED, (found.span(1),))
    for pattern in _ASSIGNMENTS:
        for found in pattern.finditer(lowered):
            start, end = found.span("quoted" if found["quoted"] else "bare")
            value, name = text[start:end], text[found.start() : start]
            if _ABOUT_A_SECRET.search(found["suffix"]) or (found["bare"] and _CODE.fullmatch(value)):
                continue
            # Without quotes, only the form of a `.env` file tells a chosen password from a variable.
            is_literal = found["quoted"] or (name.isupper() and name.endswith("="))
            if _is_random(value) or (is_literal and found[0].startswith("pass") and _is_password(value)):
                yield Secret(ASSIGNED, ((start, end),))


def _is_literal_value(value: str) -> bool:
    return value.isascii() and not any(other.search(value) for other in (_TEMPLATE, _PLACEHOLDER, _NOT_A_VALUE))


def _is_random(value: str) -> bool:
    """Whether the value looks machine-made: its characters vary, and its pieces are too short to be words."""
    if len(value) < 16 or len(set(value)) < 8 or not _is_literal_value(value):
        return False
    pieces = _PIECES.findall(value) if re.search(r"[A-Za-z0-9]{10}", value) else []
    return len(pieces) >= 6 and sum(map(len, pieces)) / len(pieces) < (3.6 if re.search(r"\d", value) else 2.8)


def _is_password(value: str) -> bool:
    """Whether the value looks like a password that a person chose: letters with digits, and not a name in code."""
    mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    return bool(mixed) and len(set(value)) >= 6 and _is_literal_value(value) and not _CODE.fullmatch(value)
