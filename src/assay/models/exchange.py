"""What the routes that call a model have in common."""

from typing import Any, NamedTuple, Protocol

from assay.findings.review import Usage
from assay.models.task import Task

CHARACTERS_PER_TOKEN = 3
"""Numbered code is denser than prose, so this errs towards too many tokens."""


def answer_tokens(window: int) -> int:
    """The part of the model's window that prompts and look-ups leave free for one reply."""
    return min(window // 4, max(16_000, window // 8))


def prompt_characters(window: int) -> int:
    """A prompt gets three quarters of what the reply leaves. The rest is for the schema, the tools and their output."""
    return int((window - answer_tokens(window)) * 0.75) * CHARACTERS_PER_TOKEN


class ModelFailure(Exception):
    """A task got no reply. It becomes the task's outcome."""


class Outage(ModelFailure):
    """The model could not have answered any other task either, so a fallback may take over."""


class TransientFailure(Outage):
    """Trying again may work."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Unavailable(TransientFailure):
    """The server or the network is in trouble, which is worth waiting out."""


class RateLimited(Unavailable):
    """The server wants fewer requests."""


class Refused(Outage):
    """The provider turns every request down, and will do so until the key or the settings change."""


class RequestRefused(ModelFailure):
    """The provider turned down what this request holds. Asking again would not help."""


class TooLarge(ModelFailure):
    """The prompt does not fit the model's window."""


class Reply(NamedTuple):
    text: str
    cut_off: bool = False
    looped: bool = False
    """It was cut off because it only repeated itself."""


class Conversation(Protocol):
    usage: Usage

    def reply(self, seconds: float) -> Reply | None:
        """Take one turn. None if the model spent it on look-ups. May be called again after a `TransientFailure`.

        Raises `ModelFailure`. `seconds` limits a provider's silence, or a program's run, which raises `TimeoutError`.
        """

    def correct(self, message: str) -> None:
        """Tell the model what was wrong with its last reply."""


class ModelBackend(Protocol):
    def start(self, task: Task[Any]) -> Conversation: ...

    def close(self) -> None:
        """Stop whatever is in flight."""
