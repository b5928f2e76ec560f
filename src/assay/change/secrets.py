"""Finding secrets in text, and hiding them."""

import re

MASK = "[masked secret]"

_TOKENS = re.compile(r"\b(?:gh[pousr]_[\w.-]{30,}|AKIA[0-9A-Z]{16})")


def mask(text: str) -> str:
    """`text` with each secret replaced by `MASK`. Every line stays at its number."""
    return _TOKENS.sub(MASK, text)
