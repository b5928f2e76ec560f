"""Marks for settings that matter less to a review's fingerprint. An unmarked setting counts in full."""

from typing import Annotated, TypeVar

T = TypeVar("T")

Operational = Annotated[T, "operational"]
"""It changes how a review is obtained or delivered, not what it says."""

KeepsReading = Annotated[T, "keeps reading"]
"""It can change what a review says, but code that was read before it changed need not be read again."""
