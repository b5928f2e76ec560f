"""What `assay review --fix` ends with."""

from dataclasses import dataclass
from typing import Any

from assay.findings.review import Review
from assay.fix.loop.journal import LoopState
from assay.fix.loop.progress import State, Tracked
from assay.fix.plan import diff_of
from assay.settings.schema import Settings

_LISTED = {"id", "path", "start_line", "end_line", "severity", "title", "evidence"}


@dataclass(frozen=True)
class LoopResult:
    review: Review
    """Of the code as it now stands."""
    settings: Settings
    state: LoopState
    command: str | None
    commit: str | None = None
    notes: tuple[str, ...] = ()
    has_failed: bool = False
    """Whether a fixer gave no answer, or a commit that was asked for could not be made."""

    @property
    def diff(self) -> str:
        return "\n".join(
            diff_of(each.path, None if each.before is None else each.before.encode(), each.after.encode())
            for each in self.state.rewrites
        )

    @property
    def unsettled(self) -> list[Tracked]:
        """Those that are left, and those whose fix neither a run nor the review has confirmed."""
        outstanding = {old.id for old in self.review.earlier if old.is_outstanding}
        return [*self.listed("left"), *(each for each in self.listed("untested") if each.finding.id in outstanding)]

    def listed(self, outcome: State) -> list[Tracked]:
        return [each for each in self.state.tracked if each.state == outcome]

    def as_json(self) -> dict[str, Any]:
        """The keys that go beside the review's own."""

        def rows(outcome: State) -> list[dict[str, Any]]:
            return [each.finding.model_dump(include=_LISTED) | {"reason": each.reason} for each in self.listed(outcome)]

        return {
            "fixing": {
                "verified": rows("verified"),
                "untested": rows("untested"),
                "left": rows("left"),
                "tests": self.state.tests,
                "rounds": self.state.rounds,
                "diff": self.diff,
                "check_command": self.command,
                "check": self.state.check,
                "commit": self.commit,
                "notes": self.notes,
            }
        }
