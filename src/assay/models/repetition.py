"""Telling when a model has fallen into a loop, from which it will not come out."""

import re

SHORTEST_LOOP = 2_000
"""Characters. Quoted code may repeat itself for a while."""

_COUNTING_SPAN = 8_000
_ROUNDS = 4
_SPANS = tuple(SHORTEST_LOOP * 2**doublings for doublings in range(5))


def is_looping(text: str) -> bool:
    """Whether the text ends in one passage over and over."""
    return bool(_loop(text))


def is_counting_on(text: str) -> bool:
    """Whether it ends in one passage with other numbers each time. That is weaker evidence: honest rows may be so."""
    return len(text) >= _COUNTING_SPAN and bool(_period(re.sub(r"\d+", "0", text[-_COUNTING_SPAN:])))


def without_loop(text: str) -> str:
    """The text up to the end of its loop's first round."""
    period, end = _loop(text), len(text)
    while period and end > period and text[end - 1] == text[end - 1 - period]:
        end -= 1
    return text[:end]


def _loop(text: str) -> int:
    """The length of the passage that the text's end repeats, or 0."""
    return next(filter(None, (_period(text[-span:]) for span in _SPANS if span <= len(text))), 0)


def _period(text: str) -> int:
    """The length of a passage that the text consists of at least `_ROUNDS` times, or 0."""
    shift = text.find(text[: len(text) - len(text) // _ROUNDS], 1)
    return shift if shift > 0 and text[shift:] == text[:-shift] else 0
