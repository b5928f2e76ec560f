"""Compares a silent review bot's summary with the diff. Its silence says nothing of files that it left out."""

from typing import get_args

from assay.checks.description.compare_files import compare_files
from assay.checks.description.file_lists import read_walkthrough
from assay.checks.description.parse import MAX_CHARACTERS
from assay.errors import AssayError
from assay.findings.audit import ReviewBot
from assay.findings.review import Review
from assay.pipeline.job import Run
from assay.report.locales import translate


def check_walkthroughs(run: Run, review: Review) -> Review:
    if not run.job.read_comments:
        return review
    spoke = {finding.audit.provider for finding in review.audited if finding.audit and finding.audit.latest}
    source = run.settings.default_review_source
    silent = [name for name in get_args(ReviewBot) if source in ("all", name) and name not in spoke]
    try:
        texts = run.job.read_comments().walkthroughs() if silent else {}
    except AssayError as error:
        return review.adding(notes=[translate(review.language, "mentor.walkthrough.failed", error=error)])
    # Bots leave out lock files and the like, as Assay does.
    skipped = {file.path for file in run.change.files if file.skipped}
    compared = {}
    for name in filter(texts.get, silent):
        truth = compare_files(texts[name][:MAX_CHARACTERS], run.change, read_walkthrough)
        compared[name] = truth.but(undocumented=tuple(path for path in truth.undocumented if path not in skipped))
    # The released JSON of a mentor review has them under `mentoring`.
    return review.but(walkthroughs=compared, mentoring=review.mentoring and review.mentoring.but(walkthroughs=compared))
