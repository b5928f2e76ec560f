"""Getting tasks answered: from the store if possible, otherwise by the first of the chosen models that can."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Self

from assay.change.model import Change
from assay.errors import AssayError, UsageError
from assay.findings.review import Usage
from assay.models.caller import Called, Caller
from assay.models.handoff import Handoff
from assay.models.lineup import FURTHER_MODELS, further_model
from assay.models.parse import Parsed, parse_answer
from assay.models.task import Answer, Outcome, Task
from assay.models.usage import Spending
from assay.settings.schema import Settings
from assay.store.answers import StoredAnswer, load_answer, save_answer
from assay.store.database import Database


class CachedTaskRunner:
    """Implements `TaskRunner` for one review. Any thread may create it, and several may ask at once."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        change: Change,
        salt: object = "",
        progress: Callable[[str], None] = lambda _: None,
        whole: Spending | None = None,
    ) -> None:
        self._spending = Spending(settings, whole)
        self._first = Caller(settings, database, change, self._spending, salt, progress)
        self._small, self._fallback = (
            Caller(own, database, change, self._spending, salt, progress)
            if (own := further_model(settings, key))
            else None
            for key in FURTHER_MODELS
        )
        change.head.fetch_all()  # Or a look-up could fail later, and only the model would be told.
        self._database, self._change, self._progress = database, change, progress
        self._handoff = Handoff(change, settings.exclude) if self._first.route.kind == "agent" else None
        self._slots = threading.Semaphore(settings.concurrency)
        self._task_locks: dict[str, threading.Lock] = {}
        self._passed_over: dict[Caller, str] = {}
        """The models whose tasks went to the next one, and why the first time."""
        self._has_fallen_back = self._is_writable = self._stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.stop()
        if self._handoff and not failure:
            self._handoff.clean_up(lambda task_id: load_answer(self._database, task_id) is not None)

    @property
    def usage(self) -> Usage:
        return self._spending.usage

    @property
    def prompt_budget(self) -> int:
        """A fallback with a smaller window narrows no prompt until it is needed, nor while it is down."""
        budget = self._first.prompt_budget
        if self._fallback and self._has_fallen_back and not self._fallback.outage:
            with suppress(UsageError):  # A task that needs it will say what is wrong.
                return min(budget, self._fallback.prompt_budget)
        return budget

    @property
    def notes(self) -> list[str]:
        """For the report: why a task went to another model than it was meant for."""
        notes = []
        if self._small in self._passed_over:
            reason = self._passed_over[self._small]
            notes.append(f"The small model {self._small.route} gave no answer, so its work was passed on: {reason}")
        if self._fallback and self._has_fallen_back:
            lead = f"The fallback model {self._fallback.route} was asked in place of {self._first.route}"
            why = self._passed_over.get(self._first)
            notes.append(f"{lead}: {why}" if why else f"{lead} in an earlier run. `--fresh` asks anew.")
        return notes

    def ask(self, tasks: Sequence[Task[Answer]]) -> list[Outcome[Answer]]:
        masked = [self._masked(task) for task in tasks]
        ids = [self._callers_for(task)[0].identify(task) for task in masked]
        distinct = dict(zip(ids, masked, strict=True))
        outcomes = self._collect(self._handoff, distinct) if self._handoff else self._call_all(distinct)
        return [replace(outcomes[task_id], task=task) for task_id, task in zip(ids, tasks, strict=True)]

    def stop(self) -> None:
        self._stopped = True
        for caller in filter(None, (self._small, self._first, self._fallback)):
            caller.stop()

    def _masked(self, task: Task[Answer]) -> Task[Answer]:
        mask = self._change.head.mask
        prompt = mask(task.prompt.encode(errors="replace").decode())
        return replace(task, prompt=prompt, shared_prefix=len(mask(task.prompt[: task.shared_prefix])))

    def _callers_for(self, task: Task[Any]) -> list[Caller]:
        """In the order in which they are tried."""
        return list(filter(None, (self._small if task.minor else None, self._first, self._fallback)))

    def _recall(self, task: Task[Answer]) -> Outcome[Answer] | None:
        """Each model's answers have ids of their own, so they count only while that model is chosen."""
        for caller in self._callers_for(task):
            stored = load_answer(self._database, caller.identify(task))
            if stored and not (parsed := parse_answer(stored.answer, task.schema)).error:
                self._spending.add(Usage(cached=1))
                if caller is self._fallback:
                    self._has_fallen_back = True
                return Outcome(task, stored.task_id, parsed.answer, model=stored.model)
        return None

    def _conclude(self, caller: Caller, task: Task[Answer], called: Called[Answer]) -> Outcome[Answer]:
        """Only a complete answer is stored."""
        task_id, model, parsed = caller.identify(task), str(caller.route), called.parsed
        if not parsed.error:
            save_answer(self._database, StoredAnswer(task_id, task.role, task.name, model, parsed.source, called.usage))
        answered_by = model if parsed.answer else None
        return Outcome(task, task_id, parsed.answer, parsed.error, called.too_large, called.refused, answered_by)

    def _collect(self, handoff: Handoff, tasks: dict[str, Task[Answer]]) -> dict[str, Outcome[Answer]]:
        outcomes, still_open = {}, {}
        for task_id, task in tasks.items():
            if recalled := self._recall(task):
                outcomes[task_id] = recalled
            elif (parsed := handoff.read(task_id, task)).answer is None or parsed.error:
                still_open[task_id] = task, parsed.error
            else:
                self._spending.add(Usage(calls=1))
                outcomes[task_id] = self._conclude(self._first, task, Called(parsed, Usage(calls=1)))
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
                future.set_result(self._recall(task) or self._call_in_turn(task))
        except BaseException as error:  # Raised again in the thread that asked.
            future.set_exception(error)
        finally:
            self._slots.release()

    def _call_in_turn(self, task: Task[Answer]) -> Outcome[Answer]:
        """The small model passes on whatever it fails at, but the first model passes on only in an outage.

        Otherwise a change could pick a weaker reader for itself, by making the first one refuse or ramble.
        """
        if self._stopped:
            raise AssayError("The review was stopped.")
        if not self._is_writable:
            self._database.require_writable()  # Or an answer would be paid for and lost.
            self._is_writable = True
        callers, outcomes = self._callers_for(task), []
        while callers:
            caller = callers.pop(0)
            is_replaced = partial(_is_replaced, caller, callers)
            if is_replaced():
                self._passed_over.setdefault(caller, caller.outage or "")
                continue
            called = self._call(caller, task, is_replaced)
            outcomes.append(self._conclude(caller, task, called))
            passes_on = callers and (called.is_outage or caller is self._small)
            if not (called.parsed.error and passes_on) or self._stopped:
                break
            self._passed_over.setdefault(caller, called.parsed.error)
        return _best_of(outcomes)

    def _call(self, caller: Caller, task: Task[Answer], is_replaced: Callable[[], bool]) -> Called[Answer]:
        if caller is self._first:
            self._progress(f"Asking {task.name}")
            return caller.call(task, is_replaced)
        if caller is self._fallback:
            self._has_fallen_back = True
        needed = min(len(task.prompt), self._first.prompt_budget)
        try:
            if caller.prompt_budget < needed:  # Some servers would cut the prompt, and not say so.
                error = f"the prompt is too large for the window of {caller.route}"
                return Called(Parsed(error=error), too_large=True)
            self._progress(f"Asking {task.name} ({caller.route})")
            return caller.call(task, is_replaced)
        except UsageError as error:  # Such as a model that was never pulled, which only its server can tell.
            return caller.give_up(error)


def _is_replaced(caller: Caller, later: Sequence[Caller]) -> bool:
    """A model that is down is left out, unless all those after it are down too."""
    return bool(caller.outage) and any(not each.outage for each in later)


def _best_of(outcomes: Sequence[Outcome[Answer]]) -> Outcome[Answer]:
    """The last one if it is complete or can be split. Otherwise any partial answer, with every model's error."""
    last = outcomes[-1]
    if not last.error or last.too_large:
        return last
    best = next((outcome for outcome in reversed(outcomes) if outcome.answer), last)
    error = "; then ".join(dict.fromkeys(outcome.error or "" for outcome in outcomes))
    return replace(best, error=error, refused=all(outcome.refused for outcome in outcomes))
