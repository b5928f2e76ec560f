"""What the user asked `assay round` to do."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from assay.fix.plan import Consent
from assay.pipeline.job import Progress
from assay.settings.load import Overrides


@dataclass(frozen=True, kw_only=True)
class RoundRequest:
    pull: str
    repo_path: Path | None
    overrides: Overrides
    review_doc: Path | None
    worktree: str | None
    live: bool
    new_round: bool
    fix_self: bool
    findings: tuple[str, ...]
    consent: Consent
    working: Callable[[], AbstractContextManager[Progress]]
    """This shows progress around slow work, during which the user is asked nothing."""

    @property
    def wants_fixes(self) -> bool:
        return self.fix_self or bool(self.findings)

    def changes_source(self, recorded: str) -> bool:
        """A round keeps its source when the flag is left out."""
        return (self.overrides.values.get("default_review_source") or recorded).strip().lower() != recorded
