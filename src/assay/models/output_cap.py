"""How many tokens a reply may have, reasoning included."""

import re

LARGEST_CAP = 128_000
SMALLEST_CAP = 500

_NUMBER = re.compile(r"(?<![\w.-])(\d{1,3}(?:,\d{3})+|\d{4,9})(?![\w-])( \(exclusive\))?")


def first_cap(effort: str | None) -> int:
    """`effort` is None for a model that is known not to reason. Such models seldom allow more than 16,384."""
    return {None: 16_000, "high": 64_000}.get(effort, 32_000)


def filled_the_window(read: int, written: int, cap: int) -> bool:
    """Whether a reply was cut off by the end of a local server's window, which a higher cap does not move.

    llama.cpp makes its windows multiples of 256 tokens.
    """
    return 0 < written < cap and read + written >= 2_000 and (read + written + 1) % 256 <= 2


def numbers_in(message: str) -> list[int]:
    """The counts of tokens that a server's message may state. Those in a model's name are left out."""
    return [int(digits.replace(",", "")) - bool(exclusive) for digits, exclusive in _NUMBER.findall(message)]


def lower_cap(refused: int, message: str) -> int:
    """The limit that a refusal states, or else half of what was refused."""
    return max((number for number in numbers_in(message) if number < refused), default=refused // 2)
