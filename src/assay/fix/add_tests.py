"""`--add-tests`: giving each planned fix the regression test that its proof makes."""

from contextlib import nullcontext

from assay.change.git import Git
from assay.fix.fixer import open_checkout
from assay.fix.plan import FixPlan
from assay.fix.regression_test import run_test, verified_tests
from assay.models.routes import has_model
from assay.models.runner import CachedTaskRunner
from assay.models.usage import Spending
from assay.pipeline.job import Progress
from assay.proof.reproduction import ReproductionRunner
from assay.proof.sandbox import NoSandbox, open_sandbox
from assay.settings.schema import Settings
from assay.store.database import Database


def add_tests(
    git: Git, plan: FixPlan, settings: Settings, database: Database, progress: Progress, spending: Spending
) -> None:
    """Each test fails now, and passes both with all the fixes and with its own, as the check may take out others."""
    if not plan.fixes:
        return
    try:
        sandbox = open_sandbox(settings.sandbox)
    except NoSandbox as error:
        plan.notes.append(f"No test was added, as there is no sandbox: {error}")
        return
    progress("Turning the proofs into tests")
    with open_checkout(git, plan.review, settings) as change:
        runner, findings = ReproductionRunner(change, settings, sandbox), [fix.finding for fix in plan.fixes]
        model = None
        if has_model(settings):
            model = CachedTaskRunner(settings, database, change, progress=progress, whole=spending)
        with model or nullcontext():
            attempts = verified_tests(findings, runner, plan.contents(plan.fixes), model)
        for fix, (finding, test, why_not, _) in zip(plan.fixes, attempts, strict=True):
            if test and run_test(test, runner, change.head, plan.contents([fix])).status == "passed":
                plan.tests[finding.id] = test
            else:
                plan.notes.append(f"No test for {finding.id}. {why_not or 'It does not pass with its own fix alone.'}")
