"""Keeping a list of the tasks behind a review."""

import json
from collections.abc import Sequence

from assay.findings.review import AskedTask
from assay.models.task import Answer, Outcome, Task, TaskRunner


class TaskLog:
    """Implements `TaskRunner` by passing every task on."""

    def __init__(self, model: TaskRunner) -> None:
        self._model = model
        self._asked: list[AskedTask] = []
        self.has_failed = False

    @property
    def prompt_budget(self) -> int:
        return self._model.prompt_budget

    @property
    def tasks(self) -> tuple[AskedTask, ...]:
        return tuple(sorted(self._asked, key=lambda task: (task.wave, task.role, task.name)))

    def ask(self, tasks: Sequence[Task[Answer]]) -> list[Outcome[Answer]]:
        wave = 1 + max((task.wave for task in self._asked), default=0)
        outcomes = self._model.ask(tasks)
        if any(outcome.error for outcome in outcomes):
            self.has_failed = True
        for outcome in outcomes:
            task = outcome.task
            size = len(task.prompt) + len(json.dumps(task.schema.model_json_schema()))
            self._asked.append(
                AskedTask(
                    id=outcome.task_id, role=task.role, name=task.name, wave=wave, characters=size, model=outcome.model
                )
            )
        return outcomes
