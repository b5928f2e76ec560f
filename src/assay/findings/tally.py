"""Counting what the filters removed."""

from collections import Counter
from collections.abc import Iterable

from assay.findings.finding import Finding

REFUTED_BY = ("grounding", "lookup", "judge", "proof", "confidence")
_ALWAYS_COUNTED = {
    "false_positive": REFUTED_BY,
    "below_threshold": ("threshold",),
    "nit_budget": ("nit_budget",),
    "suppressed": ("suppression",),
}


def filter_counts(findings: Iterable[Finding]) -> dict[str, int]:
    """Assay's own dropped findings: the four filters, then any other cause that occurred."""
    causes = Counter(finding.dropped_by for finding in findings if finding.dropped_by and not finding.audit)
    counts = dict.fromkeys(_ALWAYS_COUNTED, 0)
    for cause, count in sorted(causes.items()):
        name = next((name for name, group in _ALWAYS_COUNTED.items() if cause in group), cause)
        counts[name] = counts.get(name, 0) + count
    return counts
