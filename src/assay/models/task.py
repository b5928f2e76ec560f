"""A task: one question for a model, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from pydantic import BaseModel

Answer = TypeVar("Answer", bound=BaseModel)


@dataclass(frozen=True)
class Task(Generic[Answer]):
    role: str
    """`reviewer`, `judge`, `prover` or another."""
    name: str
    """The persona."""
    prompt: str
    """Everything but the answer's schema and the tools, which the route adds."""
    schema: type[Answer]
    shared_prefix: int = 0
    """How many characters at the start of `prompt` other tasks share, for providers that cache."""
    divisible: bool = False
    """If its answer outgrows the model's output limit, the caller would rather split it than have a briefer one."""
    minor: bool = False
    """The `small_model` may answer it. No approval may rest on it: it must not raise or settle a finding."""
    optional: bool = False
    """A hand-off lists it beside the tasks of the stages that run with its own, but never waits for it alone."""


@dataclass(frozen=True)
class Outcome(Generic[Answer]):
    task: Task[Answer]
    task_id: str
    answer: Answer | None = None
    error: str | None = None
    """Why there is no answer. Beside an answer, why it is incomplete."""
    too_large: bool = False
    """The prompt did not fit the model's window, or the answer its output limit; smaller tasks may."""
    refused: bool = False
    """The provider turned the request down for good, as it does a wrong key."""
    model: str | None = None
    """The route that gave the answer."""


class TaskRunner(Protocol):
    @property
    def prompt_budget(self) -> int:
        """Characters of `Task.prompt` that fit the model's window, with room left for tools and the answer."""

    def ask(self, tasks: Sequence[Task[Answer]]) -> list[Outcome[Answer]]:
        """Answer the tasks in parallel, in order. A failure is an outcome; only a hand-off raises (`Waiting`)."""
