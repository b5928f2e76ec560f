"""The stage that runs the embedded checks."""

from assay.checks.run import run_checks
from assay.checks.sarif import read_sarif
from assay.findings.placement import anchor
from assay.findings.review import Review
from assay.pipeline.job import Run


def check(run: Run, review: Review) -> Review:
    imported = [finding for path in run.job.sarif for finding in read_sarif(path, run.change)]
    results = run_checks(run.change, run.settings)
    findings = [anchor(finding, run.change) for finding in (*results.findings, *imported)]
    return review.adding(findings=findings, notes=results.notes, gaps=results.gaps)
