"""Getting tasks answered: from the store if possible, otherwise by the chosen route."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from assay.change.model import Change
from assay.change.secrets import mask
from assay.errors import AssayError, UsageError
from assay.findings.record import digest
from assay.findings.review import Usage
from assay.models.exchange import (
    Conversation,
    ModelBackend,
    ModelFailure,
    Refused,
    TooLarge,
    TransientFailure,
    prompt_characters,
)
from assay.models.handoff import Handoff
from assay.models.instructions import render_instruction
from assay.models.ollama import review_window
from assay.models.parse import Parsed, parse_answer
from assay.models.patience import Patience
from assay.models.routes import AGENT_PROGRAMS, KEY_VARIABLES, api_key, usable_route
from assay.models.task import Answer, Outcome, Task
from assay.models.usage import Spending
from assay.settings.schema import Settings
from assay.store.answers import StoredAnswer, load_answer, save_answer
from assay.store.database import Database

_CUT_OFF = "the reply was cut off at the model's output limit"


class CachedTaskRunner:
    """Implements `TaskRunner` for one review. Any thread may create it, and several may ask at once."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        change: Change,
        salt: object = "",
        progress: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._route = usable_route(settings)
        change.head.fetch_all()  # Or a look-up could fail later, and only the model would be told.
        self._settings, self._database, self._change, self._progress = settings, database, change, progress
        server = settings.base_url if self._route.kind in KEY_VARIABLES else None
        effort = [settings.effort] if settings.effort and self._route.kind in KEY_VARIABLES else []
        self._scope = (str(self._route), server, change.base.id, change.head.id, salt, *effort)
        self._handoff = Handoff(change, settings.exclude) if self._route.kind == "agent" else None
        self._spending = Spending(settings)
        self._slots = threading.Semaphore(settings.concurrency)
        self._task_locks: dict[str, threading.Lock] = {}
        self._patience = Patience(settings, self._announce_pause)
        self._stopped = threading.Event()
        self._backend: ModelBackend | None = None
        self._backend_lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.stop()
        if self._handoff and not failure:
            self._handoff.clean_up(lambda task_id: load_answer(self._database, task_id) is not None)

    @property
    def usage(self) -> Usage:
        return self._spending.usage

    @cached_property
    def prompt_budget(self) -> int:
        return prompt_characters(review_window(self._settings, self._database, self._scope))

    def ask(self, tasks: Sequence[Task[Answer]]) -> list[Outcome[Answer]]:
        masked = [self._masked(task) for task in tasks]
        ids = [self._identify(task) for task in masked]
        distinct = dict(zip(ids, masked, strict=True))
        outcomes = self._collect(self._handoff, distinct) if self._handoff else self._call_all(distinct)
        return [replace(outcomes[task_id], task=task) for task_id, task in zip(ids, tasks, strict=True)]

    def _masked(self, task: Task[Answer]) -> Task[Answer]:
        mask = self._change.head.mask
        prompt = mask(task.prompt.encode(errors="replace").decode())
        return replace(task, prompt=prompt, shared_prefix=len(mask(task.prompt[: task.shared_prefix])))

    def _identify(self, task: Task[Any]) -> str:
        return digest(self._scope, task.role, task.name, task.prompt, task.schema.model_json_schema(), length=20)

    def _recall(self, task_id: str, task: Task[Answer]) -> Outcome[Answer] | None:
        stored = load_answer(self._database, task_id)
        parsed = parse_answer(stored.answer, task.schema) if stored else None
        if parsed is None or parsed.error:
            return None
        self._spending.add(Usage(cached=1))
        return Outcome(task, task_id, parsed.answer)

    def _keep(self, task_id: str, task: Task[Answer], parsed: Parsed[Answer], usage: Usage) -> Outcome[Answer]:
        save_answer(self._database, StoredAnswer(task_id, task.role, task.name, str(self._route), parsed.source, usage))
        return Outcome(task, task_id, parsed.answer)

    def _collect(self, handoff: Handoff, tasks: dict[str, Task[Answer]]) -> dict[str, Outcome[Answer]]:
        outcomes, still_open = {}, {}
        for task_id, task in tasks.items():
            if recalled := self._recall(task_id, task):
                outcomes[task_id] = recalled
            elif (parsed := handoff.read(task_id, task)).answer is None or parsed.error:
                still_open[task_id] = task, parsed.error
            else:
                self._spending.add(Usage(calls=1))
                outcomes[task_id] = self._keep(task_id, task, parsed, Usage(calls=1))
        if still_open:
            raise handoff.hand_out(still_open)
        return outcomes

    def _call_all(self, tasks: dict[str, Task[Answer]]) -> dict[str, Outcome[Answer]]:
        futures: dict[str, Future[Outcome[Answer]]] = {task_id: Future() for task_id in tasks}
        try:
            for task_id, task in tasks.items():
                self._slots.acquire()
                # Daemon threads, because Python waits for a pool's threads even after Ctrl-C.
                threading.Thread(target=self._work, args=(task_id, task, futures[task_id]), daemon=True).start()
            return {task_id: future.result() for task_id, future in futures.items()}
        except KeyboardInterrupt:
            self.stop()
            raise

    def _work(self, task_id: str, task: Task[Answer], future: Future[Outcome[Answer]]) -> None:
        try:
            with self._task_locks.setdefault(task_id, threading.Lock()):
                future.set_result(self._recall(task_id, task) or self._call(task_id, task))
        except BaseException as error:  # Raised again in the thread that asked.
            future.set_exception(error)
        finally:
            self._slots.release()

    def _call(self, task_id: str, task: Task[Answer]) -> Outcome[Answer]:
        self._progress(f"Asking {task.name}")
        conversation = self._open_backend().start(task)
        best: Parsed[Answer] = Parsed()
        for _ in range(self._settings.retries + 1):
            try:
                parsed = self._attempt(conversation, task)
            except ModelFailure as failure:
                error = self._without_secrets("; then ".join(filter(None, [best.error, str(failure)])))
                too_large = isinstance(failure, TooLarge) and not best.answer
                return Outcome(task, task_id, best.answer, error, too_large, isinstance(failure, Refused))
            if not parsed.error:
                return self._keep(task_id, task, parsed, conversation.usage)
            if task.divisible and parsed.answer and parsed.error == _CUT_OFF:
                return Outcome(task, task_id, parsed.answer, parsed.error, too_large=True)
            best = parsed if parsed.answer or not best.answer else best
        return Outcome(task, task_id, best.answer, best.error)

    def _attempt(self, conversation: Conversation, task: Task[Answer]) -> Parsed[Answer]:
        reply = None
        try:
            while reply is None:
                reply = self._patience.persist(lambda: conversation.reply(self._settings.model_timeout))
        except TimeoutError:
            raise ModelFailure(f"timed out after {self._settings.model_timeout:g} s (`model_timeout`)") from None
        parsed = parse_answer(reply.text, task.schema, self._change.head.passwords)
        if reply.cut_off:  # Even a whole object may be a draft of the answer that never came.
            parsed = Parsed(parsed.answer, "the reply only repeated itself" if reply.looped else _CUT_OFF)
        if parsed.error:
            conversation.correct(render_instruction("correction", error=parsed.error, cut_off=reply.cut_off))
        return parsed

    def _announce_pause(self, seconds: float, fault: TransientFailure) -> None:
        self._progress(f"Trying again in {seconds:.0f} s: {self._without_secrets(str(fault))}")

    def _without_secrets(self, text: str) -> str:
        key = api_key(self._route) or ""
        # Local servers are often given a word such as "x" for a key.
        return " ".join(mask(text.replace(key, "[key]") if len(key) >= 8 else text).split())[:600]

    def _open_backend(self) -> ModelBackend:
        with self._backend_lock:
            if self._stopped.is_set():
                raise AssayError("The review was stopped.")
            self._backend = self._backend or self._create_backend()
            return self._backend

    def _create_backend(self) -> ModelBackend:
        if self._route.kind == "none":
            raise UsageError("This needs a model. Choose one with --model; `agent` needs no key.")
        self._database.require_writable()  # Or an answer would be paid for and lost.
        if self._route.kind in AGENT_PROGRAMS:
            from assay.models.agents import ProgramBackend

            return ProgramBackend(self._route, self._settings, self._change, self._spending)
        from assay.models.chat import ChatBackend

        return ChatBackend(self._route, self._settings, self._change, self._spending)

    def stop(self) -> None:
        self._stopped.set()
        self._patience.stop()
        with self._backend_lock:
            backend, self._backend = self._backend, None
        if backend:
            backend.close()
