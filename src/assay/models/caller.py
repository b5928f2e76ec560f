"""Asking one model about a task, until its answer is valid or it is clear that none will come."""

import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, NamedTuple

from assay.change.model import Change
from assay.change.secrets import mask
from assay.errors import AssayError, UsageError
from assay.findings.record import digest
from assay.findings.review import Usage
from assay.models.exchange import (
    Conversation,
    ModelBackend,
    ModelFailure,
    Outage,
    Refused,
    RequestRefused,
    TooLarge,
    TransientFailure,
    prompt_characters,
)
from assay.models.instructions import render_instruction
from assay.models.ollama import review_window
from assay.models.parse import Parsed, parse_answer
from assay.models.patience import Patience
from assay.models.routes import AGENT_PROGRAMS, server_address, usable_route
from assay.models.task import Answer, Task
from assay.models.usage import Spending
from assay.settings.schema import Settings
from assay.store.database import Database

_CUT_OFF = "the reply was cut off at the model's output limit"
_LONGEST_ERROR = 600


class Called(NamedTuple, Generic[Answer]):
    parsed: Parsed[Answer]
    usage: Usage = Usage()
    too_large: bool = False
    refused: bool = False
    is_outage: bool = False
    """The model could not have answered any other task either."""


class Caller:
    """Calls `settings.model` for one review. It is safe to share between threads."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        change: Change,
        spending: Spending,
        salt: object,
        progress: Callable[[str], None],
    ) -> None:
        self.route = usable_route(settings)
        self.outage: str | None = None
        """Why the model is down, if it has answered nothing since."""
        self._settings, self._change, self._spending, self._progress = settings, change, spending, progress
        effort = [settings.effort] if settings.effort and self.route.kind != "agent" else []
        self._scope = (str(self.route), server_address(settings), change.base.id, change.head.id, salt, *effort)
        self._database = database
        self._patience = Patience(settings, self._announce_pause)
        self._stopped = False
        self._backend: ModelBackend | None = None
        self._backend_lock = threading.Lock()

    @cached_property
    def prompt_budget(self) -> int:
        return prompt_characters(review_window(self._settings, self._database, self._scope))

    def identify(self, task: Task[Any]) -> str:
        """The id under which this model's answer is stored."""
        return digest(self._scope, task.role, task.name, task.prompt, task.schema.model_json_schema(), length=20)

    def call(self, task: Task[Answer], is_replaced: Callable[[], bool]) -> Called[Answer]:
        """Once `is_replaced` says that another model has taken over, no fault is waited out."""
        conversation = self._open_backend().start(task)
        best: Parsed[Answer] = Parsed()
        for _ in range(self._settings.retries + 1):
            try:
                parsed = self._attempt(conversation, task, is_replaced)
            except ModelFailure as failure:
                if is_down := isinstance(failure, Outage):
                    self.outage = _for_report(str(failure))
                error = _for_report("; then ".join(filter(None, [best.error, str(failure)])))
                too_large = isinstance(failure, TooLarge) and not best.answer
                refused = isinstance(failure, Refused | RequestRefused)
                return Called(Parsed(best.answer, error), too_large=too_large, refused=refused, is_outage=is_down)
            if not parsed.error:
                self.outage = None
                return Called(parsed, conversation.usage)
            if task.divisible and parsed.answer and parsed.error == _CUT_OFF:
                return Called(parsed, too_large=True)
            best = parsed if parsed.answer or not best.answer else best
        return Called(best)

    def give_up(self, error: UsageError) -> Called[Any]:
        """Note that the model is not set up, where another model can answer or has been asked."""
        self.outage = _for_report(str(error))
        return Called(Parsed(error=self.outage), refused=True, is_outage=True)

    def _attempt(
        self, conversation: Conversation, task: Task[Answer], is_replaced: Callable[[], bool]
    ) -> Parsed[Answer]:
        reply = None
        try:
            while reply is None:
                reply = self._patience.persist(lambda: conversation.reply(self._settings.model_timeout), is_replaced)
        except TimeoutError:
            raise TransientFailure(f"timed out after {self._settings.model_timeout:g} s (`model_timeout`)") from None
        parsed = parse_answer(reply.text, task.schema, self._change.head.passwords)
        if reply.cut_off:  # Even a whole object may be a draft of the answer that never came.
            parsed = Parsed(parsed.answer, "the reply only repeated itself" if reply.looped else _CUT_OFF)
        if parsed.error:
            conversation.correct(render_instruction("correction", error=parsed.error, cut_off=reply.cut_off))
        return parsed

    def _announce_pause(self, seconds: float, fault: TransientFailure) -> None:
        self._progress(f"Trying again in {seconds:.0f} s: {_for_report(str(fault))}")

    def _open_backend(self) -> ModelBackend:
        with self._backend_lock:
            if self._stopped:
                raise AssayError("The review was stopped.")
            self._backend = self._backend or self._create_backend()
            return self._backend

    def _create_backend(self) -> ModelBackend:
        if self.route.kind == "none":
            raise UsageError("This needs a model. Choose one with --model; `agent` needs no key.")
        if self.route.kind in AGENT_PROGRAMS:
            from assay.models.agents import ProgramBackend

            return ProgramBackend(self.route, self._settings, self._change, self._spending)
        from assay.models.chat import ChatBackend

        return ChatBackend(self.route, self._settings, self._change, self._spending)

    def stop(self) -> None:
        self._patience.stop()
        with self._backend_lock:
            backend, self._backend, self._stopped = self._backend, None, True
        if backend:
            backend.close()


def _for_report(error: str) -> str:
    return " ".join(mask(error).split())[:_LONGEST_ERROR]
