"""Presets with size tiers: a cast by size, reviewers that must not fail, and handles for the findings."""

from collections import Counter
from dataclasses import replace

from assay.change.globs import matcher
from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.pipeline.job import Job, Run
from assay.report.locales import translator
from assay.settings.presets import load_preset


def prepare_staff(job: Job) -> Job:
    """Cast by the size and kind of the change, unless the user named the roles."""
    if not (tiers := load_preset(job.settings.preset).tiers):
        return job
    t, changed = translator(job.settings.output_language), job.change.files
    if not job.pull:
        job = replace(job, notes=(*job.notes, t("staff.no_pull")))
    if job.settings.roles or not changed:
        return job
    lines = sum(file.changed_lines for file in changed)
    if all(matcher(tiers.light_paths)(file.path.lower()) for file in changed):
        roles, note = tiers.light, t("staff.light")
    elif lines > tiers.large_lines or len(changed) > tiers.large_files:
        roles, note = tiers.core, t("staff.large", lines=lines, files=len(changed))
    else:
        return job
    return replace(job, settings=job.settings.but(roles=roles), notes=(*job.notes, note))


def require_core_reviewers(run: Run, review: Review) -> Review:
    """The review fails with any of its core reviewers. It goes on without one of the others."""
    if not (tiers := run.preset.tiers):
        return review
    t = translator(review.language)
    for failed in (reviewer for reviewer in review.reviewers if reviewer.status == "error"):
        if failed.name in tiers.core:
            review = review.adding(gaps=[t("staff.core_failed", name=failed.name)])
            review = review.but(coverage=review.coverage.but(status="failed"))
        else:
            review = review.adding(notes=[t("staff.other_failed", name=failed.name)])
    return review


def give_handles(run: Run, review: Review) -> Review:
    """`t1` for the core reviewers and the checks, `l1` for the other reviewers, `a1` for bots, `h1` for people."""
    if not (tiers := run.preset.tiers):
        return review
    others = {reviewer.name for reviewer in review.reviewers} - set(tiers.core)
    counts: Counter[str] = Counter()

    def with_handle(finding: Finding) -> Finding:
        if finding.audit:
            prefix = "a" if finding.audit.is_bot else "h"
        else:
            prefix = "l" if others.intersection(finding.sources[:1]) else "t"
        counts[prefix] += 1
        return finding.but(handle=f"{prefix}{counts[prefix]}")

    return review.but(findings=tuple(map(with_handle, review.findings)))
