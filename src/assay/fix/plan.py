"""From chosen findings to the edits that would fix them. Nothing is written here."""

import difflib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from assay.change.diff import split_lines
from assay.change.git import Git, decode
from assay.change.globs import matcher
from assay.change.notebook import is_notebook
from assay.change.secrets import MASK, mask
from assay.change.tree import MAX_FILE_BYTES
from assay.context.languages import is_test
from assay.errors import UsageError
from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.findings.severity import is_serious
from assay.findings.suggestion_flaws import find_flaw
from assay.fix.edits import Edit, Unfit, edited, exact_edit, find_again, is_applied
from assay.fix.fixer import FIRST_TRY, FixerAnswer, SoFar, ask_fixer
from assay.fix.regression_test import RegressionTest
from assay.mentor.files import plain_file
from assay.models.routes import has_model
from assay.models.task import Outcome
from assay.pipeline.job import Progress
from assay.proof.suggestions import is_utf8_text
from assay.proof.syntax import breaks_syntax
from assay.report.locales import translate
from assay.settings.schema import Settings
from assay.store.database import Database


class Consent(Protocol):
    def to_fix(self) -> None:
        """Raises `UsageError` if no edit could be agreed to later."""

    def to_apply(self, diff: str) -> bool:
        """Whether to make these edits, for which nobody has chosen the findings."""

    def to_edit(self, outside: Sequence[str], diff: str) -> bool:
        """Whether a fix may touch these files, which are not part of the reviewed change."""

    def to_run(self, command: str | None) -> None:
        """Raises `UsageError` unless the check command may run."""

    def to_restore(self, intact: Sequence[str], edited: Sequence[str], *, dry_run: bool) -> bool:
        """Whether to take a killed run's fixes out of the `intact` files. The user has changed the `edited` ones."""


class Fix(NamedTuple):
    finding: Finding
    edits: tuple[Edit, ...]
    origin: Literal["tested", "suggestion", "fixer"]

    @property
    def paths(self) -> list[str]:
        return sorted({edit.path for edit in self.edits})

    @property
    def edited_tests(self) -> list[str]:
        """The tests and fixtures that it edits, unless its finding is about one."""
        return [] if is_test(self.finding.path or "") else list(filter(is_test, self.paths))


class Skip(NamedTuple):
    finding: Finding
    reason: str
    cause: str = ""
    """The `reason` of its `Unfit`."""
    diff: str = ""
    """The fix that was tried, if it got that far."""
    output: str = ""
    """What the run that failed with it printed."""


@dataclass
class FixPlan:
    review: Review
    originals: dict[str, bytes] = field(default_factory=dict)
    """The files as they were read. Every edit's lines refer to these."""
    fixes: list[Fix] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    tests: dict[str, RegressionTest] = field(default_factory=dict)
    """The new file that goes with a fix, by its finding's id."""
    notes: list[str] = field(default_factory=list)
    model_failed: bool = False

    @property
    def all_notes(self) -> list[str]:
        """A check says little about a fix that has changed what it checks."""
        warning = "The fix for {} also edits {}. Make sure that no test was weakened."
        edited = (warning.format(fix.finding.id, ", ".join(fix.edited_tests)) for fix in self.fixes if fix.edited_tests)
        return [*self.notes, *edited]

    def skip(self, finding: Finding, why: Unfit, output: str = "") -> None:
        tried = self.diff([fix for fix in self.fixes if fix.finding.id == finding.id])
        self.fixes = [fix for fix in self.fixes if fix.finding.id != finding.id]
        reason = translate(self.review.language, f"fixing.skipped.{why.reason}", **why.values)
        self.tests.pop(finding.id, None)
        self.skips.append(Skip(finding, reason, why.reason, tried, output))

    def contents(self, fixes: Sequence[Fix]) -> dict[str, bytes]:
        """The files that these fixes and their tests touch, once they are made."""
        edits = [edit for fix in fixes for edit in fix.edits]
        paths = sorted({edit.path for edit in edits})
        fixed = {path: edited(self.originals[path], (edit for edit in edits if edit.path == path)) for path in paths}
        tests = filter(None, (self.tests.get(fix.finding.id) for fix in fixes))
        return fixed | {test.path: test.code.encode(errors="replace") for test in tests}

    def diff(self, fixes: Sequence[Fix]) -> str:
        return "\n".join(
            diff_of(path, self.originals.get(path), content) for path, content in self.contents(fixes).items()
        )


def diff_of(path: str, before: bytes | None, after: bytes) -> str:
    old, new = (split_lines(mask(decode(version), path=path)) for version in (before or b"", after))
    return "\n".join(
        difflib.unified_diff(old, new, "/dev/null" if before is None else f"a/{path}", f"b/{path}", n=2, lineterm="")
    )


def plan_fixes(
    git: Git,
    review: Review,
    findings: Sequence[Finding],
    settings: Settings,
    database: Database,
    progress: Progress,
    so_far: SoFar = FIRST_TRY,
) -> FixPlan:
    """Where two fixes meet, a serious finding's wins. Next comes a tested suggestion, then any, then a fixer's edit."""
    planner, fixes, unsuggested = _Planner(git, FixPlan(review), settings), [], []
    for finding in sorted(findings, key=lambda finding: finding.suggestion_status != "tested"):
        with planner.skipping_unfit(finding):
            if fix := planner.suggested(finding):
                fixes.append(fix)
            elif has_model(settings):
                unsuggested.append(finding)
            else:
                raise Unfit("no_suggestion")
    outcomes = ask_fixer(git, review, unsuggested, settings, database, progress, so_far) if unsuggested else []
    for finding, outcome in zip(unsuggested, outcomes, strict=True):
        with planner.skipping_unfit(finding):
            fixes.append(planner.proposed(finding, outcome))
    for fix in sorted(fixes, key=lambda fix: not is_serious(fix.finding.severity)):
        with planner.skipping_unfit(fix.finding):
            planner.add(fix)
    return planner.plan


def drop_unapproved(plan: FixPlan, consent: Consent) -> None:
    """Skip each fix that reaches outside the reviewed change, unless the user agrees to it."""
    changed = {file.path for file in plan.review.files}
    for fix in plan.fixes:
        outside = [path for path in fix.paths if path not in changed]
        if outside and not consent.to_edit(outside, plan.diff([fix])):
            plan.skip(fix.finding, Unfit("outside", path=", ".join(outside)))


@dataclass
class _Planner:
    git: Git
    plan: FixPlan
    settings: Settings

    @contextmanager
    def skipping_unfit(self, finding: Finding) -> Iterator[None]:
        try:
            yield
        except Unfit as why:
            self.plan.skip(finding, why)

    def suggested(self, finding: Finding) -> Fix | None:
        if not finding.path:
            raise Unfit("no_location")
        lines = self._lines(finding.path)
        if finding.side == "LEFT" or not finding.quote.strip():
            return None
        start, end = find_again(finding, lines, self._reviewed(finding.path))
        if finding.suggestion is None or finding.suggestion_status == "rejected":
            return None
        origin: Literal["tested", "suggestion"] = "tested" if finding.suggestion_status == "tested" else "suggestion"
        return Fix(finding, (Edit(finding.path, start, end, finding.suggestion),), origin)

    def proposed(self, finding: Finding, outcome: Outcome[FixerAnswer]) -> Fix:
        if not outcome.answer or outcome.error:
            self.plan.model_failed = True
            raise Unfit("fixer_failed", why=outcome.error)
        if not outcome.answer.edits:
            raise Unfit("fixer_declined", why=outcome.answer.reason)
        edits = (exact_edit(edit.path, edit.old, edit.new, self._lines(edit.path)) for edit in outcome.answer.edits)
        return Fix(finding, tuple(edits), "fixer")

    def add(self, fix: Fix) -> None:
        taken = [edit for other in self.plan.fixes for edit in other.edits]
        for edit in fix.edits:
            if MASK in mask(edit.text):
                raise Unfit("secret")
            if any(map(edit.overlaps, taken)):
                raise Unfit("overlap")
            lines = self._lines(edit.path)
            above, old = "\n".join(lines[: edit.start - 1]), "\n".join(lines[edit.start - 1 : edit.end])
            if flaw := find_flaw(edit.path, old, edit.text, above):
                raise Unfit(flaw)
            taken.append(edit)
        if all(is_applied(edit, self._lines(edit.path)) for edit in fix.edits):
            raise Unfit("applied")
        together = self.plan.contents([*self.plan.fixes, fix])
        for path in fix.paths:
            if breaks_syntax(path, self.plan.originals[path], together[path]):
                raise Unfit("syntax", path=path)
        self.plan.fixes.append(fix)

    def _lines(self, path: str) -> list[str]:
        if path not in self.plan.originals:
            self.plan.originals[path] = self._read(path)
        return split_lines(decode(self.plan.originals[path]))

    def _read(self, path: str) -> bytes:
        try:
            file = plain_file(self.git.folder, path)
        except UsageError:
            raise Unfit("unsafe", path=path) from None
        # Letter case is ignored, as some file systems ignore it.
        if matcher(map(str.lower, (*self.settings.fix_forward_exclusions, *self.settings.exclude)))(path.lower()):
            raise Unfit("excluded", path=path)
        known = self.git.run("--literal-pathspecs", "ls-files", "-z", "-co", "--exclude-standard", "--", path)
        if not known or not file.is_file():
            raise Unfit("missing", path=path)
        if is_notebook(path):
            raise Unfit("notebook", path=path)
        if file.stat().st_size > MAX_FILE_BYTES or not is_utf8_text(content := file.read_bytes()):
            raise Unfit("not_text", path=path)
        return content

    def _reviewed(self, path: str) -> list[str] | None:
        target = self.plan.review.target
        if target.uncommitted:
            return None
        return split_lines(decode(self.git.run("cat-file", "blob", f"{target.head}:{path}", ok=(0, 128)))) or None
