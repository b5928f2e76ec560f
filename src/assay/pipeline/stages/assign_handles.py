"""Numbers the findings: `t1` for core reviewers and checks, `l1` for the others, `a1` bots, `h1` people."""

from collections import Counter

from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.pipeline.job import Run


def assign_handles(run: Run, review: Review) -> Review:
    others = {reviewer.name for reviewer in review.reviewers} - set(run.preset.tiers.core if run.preset.tiers else ())
    counts: Counter[str] = Counter()

    def with_handle(finding: Finding) -> Finding:
        if finding.audit:
            prefix = "a" if finding.audit.is_bot else "h"
        else:
            prefix = "l" if others.intersection(finding.sources[:1]) else "t"
        counts[prefix] += 1
        return finding.but(handle=f"{prefix}{counts[prefix]}")

    return review.but(findings=tuple(map(with_handle, review.findings)))
