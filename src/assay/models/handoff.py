"""The `agent` route: tasks go out as files, and their answers are read on the next run."""

import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from assay import __version__
from assay.change.model import Change
from assay.change.secrets import MASK
from assay.errors import AssayError
from assay.findings.record import digest
from assay.models.exports import Export
from assay.models.instructions import full_prompt
from assay.models.parse import MAX_REPLY_CHARACTERS, Parsed, parse_answer
from assay.models.task import Answer, Task
from assay.settings.folders import data_folder

STALE_AFTER_SECONDS = 14 * 24 * 3600
FOLDER_PATTERN = "[0-9a-f]" * 12
"""Any other folder is not Assay's, since ASSAY_HOME can be a folder that holds other things."""
_OPTIONAL = ".optional"


class OpenTask(NamedTuple):
    id: str
    role: str
    name: str
    prompt_path: Path
    answer_path: Path
    workdir: Path
    error: str | None = None
    """What is wrong with the answer that is there."""
    optional: bool = False


class Waiting(Exception):
    """The review goes on when these tasks have answers. It is no failure, so it is not an `AssayError`."""

    exit_code = 4

    def __init__(self, tasks: Sequence[OpenTask]) -> None:
        super().__init__(tasks)
        self.tasks = tuple(tasks)

    def __str__(self) -> str:
        return f"Waiting for {len(self.tasks)} answer{'' if len(self.tasks) == 1 else 's'}."

    def as_json(self) -> dict[str, Any]:
        tasks = [
            {key: str(value) if isinstance(value, Path) else value for key, value in task._asdict().items() if value}
            for task in self.tasks
        ]
        return {"status": "waiting", "tasks": tasks}


class Handoff:
    """A change's folder, which every review of it shares. It holds the export and each task's prompt and answer.

    Each subject that waits there leaves a claim. When a subject's code changes, its claim moves to the new folder, and
    an export that nobody claims any more is removed.
    """

    def __init__(self, change: Change, exclude: Sequence[str]) -> None:
        self._change = change
        self._folder = _root() / digest(change.base.id, change.head.id, exclude, __version__)
        self._export = Export(self._folder / "files")
        self._claim = self._folder / f"{digest(change.subject or self._folder.name, exclude)}.claim"

    def read(self, task_id: str, task: Task[Answer]) -> Parsed[Answer]:
        """The result has neither an answer nor an error while the agent has written nothing."""
        path = self._answer_path(task_id)
        try:
            with path.open(encoding="utf-8-sig") as file:
                parsed = parse_answer(file.read(MAX_REPLY_CHARACTERS + 1), task.schema, self._change.head.passwords)
            if MASK in parsed.source:  # An agent can read the real checkout, and may have quoted a secret.
                path.write_text(parsed.source, encoding="utf-8")
            return parsed
        except FileNotFoundError:
            return Parsed()
        except UnicodeDecodeError:
            return Parsed(error="the file is not UTF-8")
        except OSError as error:
            return Parsed(error=f"the file cannot be read: {error.strerror}")

    def hand_out(self, tasks: Mapping[str, tuple[Task[Any], str | None]]) -> Waiting:
        """Write the prompts of these tasks, given by id with the error in their last answer."""
        with handoff_lock():
            self._folder.mkdir(exist_ok=True, mode=0o700)
            self._folder.touch()
            self._claim.touch()
            self._remove_abandoned()
            self._export.write(self._change)
            return Waiting([self._write_prompt(task_id, *rest) for task_id, rest in tasks.items()])

    def clean_up(self, is_answered: Callable[[str], bool]) -> None:
        """Remove the export, unless another review of this change still waits for an answer."""
        if not _root().exists():
            return
        with handoff_lock():
            awaited = (path for path in self._folder.glob("*.prompt.md") if _OPTIONAL not in path.name)
            if all(is_answered(path.name.partition(".")[0]) for path in awaited):
                self._export.remove()
                for claim in self._folder.glob("*.claim"):
                    claim.unlink()
            self._remove_abandoned()

    def _answer_path(self, task_id: str) -> Path:
        return self._folder / f"{task_id}.answer.json"

    def _write_prompt(self, task_id: str, task: Task[Any], error: str | None) -> OpenTask:
        prompt_path = self._folder / f"{task_id}{_OPTIONAL if task.optional else ''}.prompt.md"
        answer_path = self._answer_path(task_id)
        draft = prompt_path.with_suffix(".partial")  # An agent may be reading the prompt right now.
        draft.write_bytes(
            full_prompt(task, "handoff", export=self._export, answer_path=answer_path, error=error).encode()
        )
        draft.replace(prompt_path)
        return OpenTask(
            task_id, task.role, task.name, prompt_path, answer_path, self._export.head, error, task.optional
        )

    def _remove_abandoned(self) -> None:
        for folder in _root().glob(FOLDER_PATTERN):
            if folder.is_symlink() or not folder.is_dir():
                continue
            if _is_stale(folder):
                shutil.rmtree(folder, ignore_errors=True)
            elif folder != self._folder and (claim := folder / self._claim.name).exists():
                claim.unlink()
                if not any(folder.glob("*.claim")):  # The answers stay, in case the code is changed back.
                    Export(folder / "files").remove()
                    for prompt in folder.glob("*.prompt.md"):
                        prompt.unlink()


def spare_files(folder: Path) -> list[Path]:
    """What the next run would write again. An answer may not have been read yet, so it stays until it is stale."""
    if _is_stale(folder):
        return [folder]
    return sorted(path for pattern in ("files", "*.partial", "*.prompt.md", "*.claim") for path in folder.glob(pattern))


@contextmanager
def handoff_lock() -> Iterator[None]:
    from filelock import FileLock

    try:
        for folder in (data_folder(), _root()):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(_root() / "lock"):
            yield
    except OSError as error:
        raise AssayError(f"Cannot write the tasks under {_root()}: {error}. Free space or set ASSAY_HOME.") from None


def _root() -> Path:
    return data_folder() / "handoff"


def _is_stale(folder: Path) -> bool:
    return time.time() - folder.stat().st_mtime > STALE_AFTER_SECONDS
