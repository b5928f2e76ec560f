"""Keeping the results of finished changes, so that a later wave or run need not open those changes again."""

from contextlib import suppress
from pathlib import Path

from assay.change.git import Git
from assay.change.tree import MemoryTree
from assay.evaluation.manifest import Case
from assay.evaluation.report import write_file
from assay.evaluation.results import CaseResult
from assay.evaluation.run import Reviewer, open_case
from assay.findings.record import Record, digest
from assay.pipeline.installation import installed_code
from assay.reviewers.personas import load_personas
from assay.settings.folders import made_data_folder
from assay.settings.schema import Settings
from assay.store.answers import load_answer
from assay.store.database import Database
from assay.store.reviews import latest_attempt


class _Entry(Record):
    result: CaseResult
    code: str
    """The `code` of the change's fingerprint."""
    attempt: int | None
    """How often that code had been reviewed afresh."""


class ResultCache:
    """An entry holds no label, and is found only by the same commits, settings, personas and installed code."""

    def __init__(self, settings: Settings, database: Database, *, fresh: bool) -> None:
        self._settings, self._database, self._fresh = settings, database, fresh
        self._folder = made_data_folder() / "evaluations" / "finished"
        personas = load_personas(MemoryTree({}, "no repository"))
        self._method = digest(settings.model_dump(mode="json"), personas, installed_code(), length=32)
        self._fresh_marks: list[Path] = []

    def result(self, case: Case, git: Git, reviewer: Reviewer, inputs: object = None) -> CaseResult:
        """What `reviewer` makes of the change. `inputs` is all else that it depends on, and None for Assay's review."""
        key = digest(self._method, git.folder, git.commit(case.base), git.commit(case.head), inputs, length=32)
        path, mark = self._folder / f"{key}.json", self._folder / f"{key}.fresh"
        # A hand-off repeats the command, flags and all. The mark keeps each wave from starting the review once more.
        fresh = self._fresh and inputs is None and not mark.exists()
        self._fresh_marks.append(mark)
        if fresh or not (result := self._recall(path)):
            with open_case(case, git, self._settings, fresh=fresh) as job:
                size = sum(file.changed_lines for file in job.change.reviewable)
                result = reviewer(case, job).but(case=case.but(defects=(), rejected=()), changed_lines=size)
            code = job.fingerprint.code
            write_file(path, _Entry(result=result, code=code, attempt=self._attempt(code)).model_dump_json())
            if fresh:
                write_file(mark, "")
        return result.but(case=case, changed_lines=case.changed_lines or result.changed_lines)

    def finish(self) -> None:
        """The evaluation is over, so the next `--fresh` starts anew."""
        for mark in self._fresh_marks:
            mark.unlink(missing_ok=True)

    def _recall(self, path: Path) -> CaseResult | None:
        with suppress(OSError, ValueError):  # A missing or damaged entry is built again.
            entry = _Entry.model_validate_json(path.read_bytes())
            is_answered = all(load_answer(self._database, task_id) for task_id in entry.result.task_ids)
            if is_answered and not entry.result.problem and entry.attempt == self._attempt(entry.code):
                return entry.result
        return None

    def _attempt(self, code: str) -> int | None:
        return latest_attempt(self._database, code)
