"""The stage that runs the embedded checks."""

from assay.checks.run import run_checks
from assay.checks.sarif import read_sarif
from assay.findings.placement import anchor
from assay.findings.review import Review
from assay.pipeline.job import Run


def check(run: Run, review: Review) -> Review:
    imported = [read_sarif(path, run.change) for path in run.job.sarif]
    results = run_checks(run.change, run.settings)
    found = [*results.findings, *(finding for sarif in imported for finding in sarif.findings)]
    notes = [*results.notes, *(note for sarif in imported for note in sarif.notes)]
    return review.adding(findings=[anchor(finding, run.change) for finding in found], notes=notes, gaps=results.gaps)
