"""Secrets that are known wherever they stand: providers' tokens, private keys and this process's own credentials."""

import os
import re
from collections.abc import Iterator

from assay.change.secrets.public import is_in_client_settings
from assay.change.secrets.secret import GOOGLE_KEY, OWN_CREDENTIAL, PRIVATE_KEY, RULES, Secret
from assay.change.secrets.values import is_random


def _token(prefix: str, rest: str) -> re.Pattern[str]:
    """A token starts a word, or follows an escape such as `\\n` or `%3A`."""
    starts = rf"(?:(?<![A-Za-z0-9]{prefix})|(?<=\\[nrt]{prefix})|(?<=%[0-9A-F]{{2}}{prefix}))"
    return re.compile(prefix + starts + rest, re.ASCII)


_TOKENS = [(row["kind"], _token(row["prefix"], row["rest"])) for row in RULES["tokens"]]
_BLANKED = re.compile(r"x{8}|[_-]your[_-]", re.IGNORECASE)


def provider_tokens(text: str) -> Iterator[Secret]:
    for kind, pattern in _TOKENS:
        for found in pattern.finditer(text):
            if not _BLANKED.search(found[0]):
                for_clients = kind == GOOGLE_KEY and is_in_client_settings(text, *found.span())
                is_example = found[0].endswith("EXAMPLE") or "k_test_" in found[0]
                yield Secret(kind, (found.span(),), doubtful=for_clients or is_example)


_KEY_HEADER = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
# The body follows at once, or after a few header fields. Code that only names the header has neither.
_KEY_START = re.compile(
    r"""(?:[\s"'+,]|\\{1,2}[nr])*+(?=[A-Za-z0-9+/]{16,}+(?![(._]))|.{0,300}?(?<![\\\w])(?=[A-Za-z0-9+/]{40})"""
    r"|.{0,300}?\\n(?=[A-Za-z0-9+/]{40})",
    re.DOTALL,
)
_KEY_PIECE = re.compile(r"\\+[nrt]|((?:[A-Za-z0-9+/=]|\\/)++)")
_MAX_KEY_CHARS = 30_000


def private_keys(text: str) -> Iterator[Secret]:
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


_CREDENTIAL_VARIABLES = (
    *("TOKEN", "SECRET", "PASSWORD", "API_KEY", "ACCESS_KEY", "SECRET_KEY", "PRIVATE_KEY"),
    *("AWS_BEARER_TOKEN_BEDROCK", "IDENTITY_HEADER"),
)


def own_credentials(text: str) -> Iterator[Secret]:
    for name in os.environ:
        value = os.environ.get(name, "").strip() if name.endswith(_CREDENTIAL_VARIABLES) else ""
        # Hiding a word such as `postgres`, or a path, would damage ordinary code.
        is_word = len(value) < 16 and value.isalpha() and value.islower()
        if len(value) >= 8 and not is_word and "\n" not in value and value in text and not os.path.lexists(value):
            for found in re.finditer(re.escape(value), text):
                yield Secret(OWN_CREDENTIAL, (found.span(),), doubtful=not is_random(value))
