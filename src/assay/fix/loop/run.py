"""The rounds. Each begins and ends with a review of the files as they are."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from assay.change.git import Git
from assay.errors import UsageError
from assay.findings.finding import Finding
from assay.findings.record import digest
from assay.findings.review import Review, Usage
from assay.fix.add_tests import add_tests
from assay.fix.check_command import check_command
from assay.fix.commits import check_can_commit
from assay.fix.edits import Unfit
from assay.fix.fair_check import checked_edits
from assay.fix.fixer import FailedFix, SoFar
from assay.fix.loop.commit import commit_fixes, reasons_not_to_commit
from assay.fix.loop.journal import Journal, LoopState, open_journal
from assay.fix.loop.progress import follow, not_dismissed, still_failing
from assay.fix.loop.result import LoopResult
from assay.fix.loop.target import NOT_THE_CHECKOUT, of_the_checkout
from assay.fix.plan import Consent, Fix, FixPlan, drop_unapproved, plan_fixes
from assay.fix.rollback import offer_restore
from assay.models.handoff import Waiting
from assay.models.routes import has_model
from assay.models.usage import Spending
from assay.pipeline.job import Job, Progress
from assay.pipeline.request import Request
from assay.pipeline.run import run_review
from assay.proof.reproduction import ReproductionRunner
from assay.proof.rerun import rerun
from assay.proof.results import RunResult
from assay.proof.sandbox import NoSandbox, open_sandbox
from assay.store.database import Database
from assay.store.reviews import load_review
from assay.targets import open_job

_FOR_GOOD = frozenset(
    {"applied", "declined", "excluded", "fixer_declined", "fixer_failed", "missing", "no_location", "no_suggestion"}
    | {"not_text", "notebook", "outside", "secret", "unsafe"}
)
"""Reasons for skipping a fix that another round would not change."""
_NOT_SEPARABLE = "the fixes cannot be told apart from your uncommitted work"


@dataclass(frozen=True, kw_only=True)
class LoopOptions:
    consent: Consent
    rounds: int = 3
    commit: bool = False
    add_tests: bool = False
    working: Callable[[], AbstractContextManager[Progress]] = lambda: nullcontext(lambda status: None)
    """Surrounds the slow steps, in which nobody is asked anything."""


def review_and_fix(request: Request, options: LoopOptions) -> LoopResult:
    """After `Waiting` or a kill, the same call goes on where this one stopped."""
    git = Git.discover(request.folder or Path())
    has_target, request = bool(request.target), of_the_checkout(git, request)
    options.consent.to_fix()
    if options.commit:
        check_can_commit(git)
    with open_journal(git, digest(request, git.commit("HEAD"), git.branch())) as journal:
        offer_restore(git, options.consent)
        journal.close_if_undone()
        while True:
            state = journal.load()
            # A fresh review is asked for once. Asked on every run, a hand-off would never end.
            fresh = request.fresh and not state.review
            with open_job(replace(request, fresh=fresh, after_fixes=bool(state.rewrites))) as (job, pull):
                if pull or (has_target and job.change.uncommitted and not state.review):
                    raise UsageError(NOT_THE_CHECKOUT)
                with Database(job.settings.database_url) as database:
                    if result := _Round(git, job, database, journal, options, Spending(job.settings)).run(state):
                        journal.close()
                        return result


@dataclass
class _Round:
    git: Git
    job: Job
    database: Database
    journal: Journal
    options: LoopOptions
    spending: Spending
    """Of the whole run, so that `max_cost` and `max_tokens` hold for that."""

    def run(self, state: LoopState) -> LoopResult | None:
        """The result, if there is nothing more to try."""
        self.options.consent.to_run(self._command())
        self.spending.add(state.usage)
        try:
            result = self._step(state)
        except BaseException:
            # What was recalled from the store will be recalled, and counted, again.
            self._save_usage(self.spending.usage.but(cached=state.usage.cached))
            raise
        self._save_usage(self.spending.usage)
        return result

    def _save_usage(self, usage: Usage) -> None:
        if usage != Usage():
            self.journal.save(self.journal.load().but(usage=usage))

    def _step(self, state: LoopState) -> LoopResult | None:
        with self.options.working() as progress:
            review, state = self._reviewed(state, progress)
            if not state.due or state.rounds >= self.options.rounds:
                return self._result(review, state)
            progress(f"Round {state.rounds + 1}: fixing {len(state.due)} finding(s)")
            plan = self._planned(review, state, progress)
            self._drop_ineffective(plan)
        drop_unapproved(plan, self.options.consent)
        command = self._command([*(each.path for each in state.rewrites), *plan.contents(plan.fixes)])
        if plan.fixes:
            self.options.consent.to_run(command)
        if self.options.add_tests:
            with self.options.working() as progress:
                add_tests(self.git, plan, self.job.settings, self.database, progress, self.spending)
        if plan.fixes and not self.options.consent.to_apply(plan.diff(plan.fixes)):
            for fix in plan.fixes:
                plan.skip(fix.finding, Unfit("declined"))
        with self.options.working() as progress:
            if command and plan.fixes:
                progress("Running the project's check, before and after the fixes")
            self._apply(plan, state, command)
        return None

    def _reviewed(self, state: LoopState, progress: Progress) -> tuple[Review, LoopState]:
        fingerprint = self.job.fingerprint.whole
        if state.review and state.fingerprint == fingerprint:
            with suppress(UsageError):  # The stored review is gone.
                review = load_review(self.database, state.review)
                return review, state.but(tracked=not_dismissed(state.tracked, review))
        if state.rewrites:
            progress("Reviewing the fixes")
        review = run_review(self.job, self.database, progress, whole=self.spending)
        tracked = follow(state.tracked, review, self._reproduce, after_fixes=bool(state.rewrites))
        covered = tuple(each for each in tracked if each.edit or self.job.covers(each.finding.path))
        state = state.but(review=review.id, fingerprint=fingerprint, tracked=covered)
        self.journal.save(state)
        return review, state

    def _planned(self, review: Review, state: LoopState, progress: Progress) -> FixPlan:
        settings, findings = self.job.settings, [each.as_it_stands(self.job.change) for each in state.due]
        attempts = {each.finding.id: each.attempts for each in state.due}
        so_far = SoFar(attempts, asked_enough=state.refusals >= max(settings.retries, 1), spending=self.spending)
        try:
            return plan_fixes(self.git, review, findings, settings, self.database, progress, so_far)
        except Waiting as waiting:
            if all(task.error for task in waiting.tasks):  # A program that knows no fixer must still reach the end.
                self.journal.save(state.but(refusals=state.refusals + 1))
            raise

    def _drop_ineffective(self, plan: FixPlan) -> None:
        """A fix that does not make its reproduction pass never reaches the user's files."""
        planned = plan.fixes

        def run_with(fix: Fix, fixes: Sequence[Fix]) -> RunResult | None:
            # An edit to a fixture could make the reproduction pass and leave the defect.
            tests = {path for each in fixes for path in each.edited_tests} - {fix.finding.path}
            edits = {path: content for path, content in plan.contents(fixes).items() if path not in tests}
            return self._reproduce(fix.finding, edits)

        for fix in planned:
            if not (run := run_with(fix, [fix])) or run.status == "passed":
                continue
            # Its reproduction may also meet another of the defects.
            if not (joint := run_with(fix, planned)) or joint.status != "passed":
                plan.skip(fix.finding, Unfit("reproduction", why=still_failing(run, "").problem), run.output)

    def _apply(self, plan: FixPlan, state: LoopState, command: str | None) -> None:
        if not plan.fixes:
            self.journal.save(self._after(plan, state))
            return
        with checked_edits(self.git, plan, command) as checked:
            coming = self._after(plan, state)
            if plan.fixes:
                coming = coming.but(check_command=command, check=checked.status, check_problem=checked.problem)
            self.journal.save(state, coming)
        self.journal.save(coming)

    def _after(self, plan: FixPlan, state: LoopState) -> LoopState:
        tracked = {each.finding.id: each for each in state.tracked}
        for fix in plan.fixes:
            each = tracked[fix.finding.id]
            tracked[fix.finding.id] = each.but(edit=plan.diff([fix]), paths=tuple(sorted({*each.paths, *fix.paths})))
        for skip in plan.skips:
            attempt = FailedFix(diff=skip.diff, problem=skip.reason, output=skip.output)
            may_try = has_model(self.job.settings) and skip.cause not in _FOR_GOOD
            tracked[skip.finding.id] = tracked[skip.finding.id].failed(attempt, may_try=may_try)
        return state.rewriting(plan.originals, plan.contents(plan.fixes)).but(
            rounds=state.rounds + 1,
            refusals=0,
            notes=(*state.notes, *plan.all_notes),
            tracked=tuple(tracked.values()),
            model_failed=state.model_failed or plan.model_failed,
        )

    def _result(self, review: Review, state: LoopState) -> LoopResult:
        notes = list(filter(None, (*state.notes, state.check_problem)))
        commit, wants_commit = None, self.options.commit and bool(state.rewrites)
        if wants_commit and not state.check_problem:
            doubts = list(reasons_not_to_commit(review, state))
            commit = None if doubts else commit_fixes(self.git, review, state)
            notes += [] if commit else [f"Nothing was committed, because {why}." for why in doubts or [_NOT_SEPARABLE]]
        if any(each.state == "untested" for each in state.tracked) and isinstance(self._runner, NoSandbox):
            notes.append(f"The fixes are untested, as there is no sandbox: {self._runner}")
        has_failed = state.model_failed or (wants_commit and not commit)
        review = review.but(usage=self.spending.usage)
        command = state.check_command or self._command()
        return LoopResult(review, self.job.settings, state, command, commit, tuple(notes), has_failed)

    def _reproduce(self, finding: Finding, edits: Mapping[str, bytes] | None = None) -> RunResult | None:
        if not finding.proof or isinstance(self._runner, NoSandbox):
            return None
        return rerun(finding, self._runner, edits)

    @cached_property
    def _runner(self) -> ReproductionRunner | NoSandbox:
        try:
            return ReproductionRunner(self.job.change, self.job.settings, open_sandbox(self.job.settings.sandbox))
        except NoSandbox as error:
            return error

    def _command(self, fixed: Sequence[str] = ()) -> str | None:
        return check_command(self.git.folder, self.job.settings, fixed)
