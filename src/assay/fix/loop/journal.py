"""How far a run has come. The files change under it, so the same command can go on only by this record."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from assay.change.git import Git
from assay.errors import UsageError
from assay.findings.record import Record
from assay.findings.review import Usage
from assay.fix.fair_check import CheckStatus
from assay.fix.loop.progress import Tracked
from assay.fix.rollback import holds
from assay.mentor.files import write_whole
from assay.store.locks import exclusive_lock


class Rewrite(Record):
    path: str
    before: str | None
    """None for a test that was added."""
    after: str


class LoopState(Record):
    rounds: int = 0
    review: str | None = None
    """The id of the latest review."""
    fingerprint: str | None = None
    """That of its job. While it is the same, the review still holds."""
    tracked: tuple[Tracked, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()
    """A file has a second one only if the user edited it between two rounds."""
    check_command: str | None = None
    check: CheckStatus = "none"
    check_problem: str | None = None
    notes: tuple[str, ...] = ()
    model_failed: bool = False
    refusals: int = 0
    """How often in this round the hand-off has come back with only invalid fixes."""
    usage: Usage = Usage()

    @property
    def due(self) -> list[Tracked]:
        return [each for each in self.tracked if each.state == "left" and each.may_try]

    @property
    def tests(self) -> list[str]:
        return [each.path for each in self.rewrites if each.before is None]

    def rewriting(self, originals: Mapping[str, bytes], contents: Mapping[str, bytes]) -> "LoopState":
        rewrites = list(self.rewrites)
        for path, content in contents.items():
            before = originals[path].decode() if path in originals else None
            if last := next((each for each in rewrites if (each.path, each.after) == (path, before)), None):
                rewrites.remove(last)
            rewrites.append(Rewrite(path=path, before=last.before if last else before, after=content.decode()))
        return self.but(rewrites=tuple(rewrites))

    def as_in_files(self, git: Git) -> "LoopState":
        """Without the edits that were taken back since."""
        firsts = {each.path: each.before for each in reversed(self.rewrites)}
        lasts = {each.path: each.after for each in self.rewrites}
        gone = {path for path, before in firsts.items() if before != lasts[path] and holds(git, path, before)}

        def untried(each: Tracked) -> Tracked:
            # Deleting an added test leaves its fix as it is.
            is_undone = any(path in gone and firsts[path] is not None for path in each.paths)
            reason = "Its fix was taken out of the files again."
            paths = tuple(path for path in each.paths if path not in gone)
            return Tracked(finding=each.finding, reason=reason, may_try=False, paths=paths) if is_undone else each

        rewrites = tuple(each for each in self.rewrites if each.path not in gone)
        return self.but(rewrites=rewrites, tracked=tuple(map(untried, self.tracked)))


class _Saved(Record):
    run: str
    standing: LoopState
    coming: LoopState | None = None
    """Stands instead, if a kill has left its edits in the files."""


@dataclass(frozen=True)
class Journal:
    git: Git
    file: Path
    run: str
    """Identifies the command and the commit. What another run left is not taken up."""

    def load(self) -> LoopState:
        return self._as_saved().as_in_files(self.git)

    def close_if_undone(self) -> None:
        """Whoever has taken back every edit of a run has given it up."""
        if self._as_saved().rewrites and not self.load().rewrites:
            self.close()

    def _as_saved(self) -> LoopState:
        try:
            saved = _Saved.model_validate_json(self.file.read_bytes())
        except FileNotFoundError:
            return LoopState()
        except ValidationError:
            raise UsageError(f"{self.file} is damaged. Look for fixes with `git diff`, then delete it.") from None
        if saved.run != self.run:
            return LoopState()
        if not saved.coming:
            return saved.standing
        new = (each for each in saved.coming.rewrites if each not in saved.standing.rewrites)
        return saved.coming if all(holds(self.git, each.path, each.after) for each in new) else saved.standing

    def save(self, state: LoopState, coming: LoopState | None = None) -> None:
        write_whole(self.file, _Saved(run=self.run, standing=state, coming=coming).model_dump_json().encode())

    def close(self) -> None:
        self.file.unlink(missing_ok=True)


@contextmanager
def open_journal(git: Git, run: str) -> Iterator[Journal]:
    refusal = f"Another `assay review --fix` is at work in {git.folder}. Wait for it to end."
    with exclusive_lock(f"fix loop {git.folder}", refusal):
        yield Journal(git, git.path("rev-parse", "--git-path", "assay-fix-loop.json"), run)
