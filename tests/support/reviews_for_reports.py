"""Ready-made reviews for tests of reports."""

from datetime import UTC, datetime

from assay.change.diff import Span
from assay.findings.finding import Excerpt, Finding, with_ids
from assay.findings.review import Coverage, Review, ReviewedFile, Target, Usage
from assay.forge.github.shapes import review_request
from assay.report.posted import draft_review

CART = ReviewedFile(
    path="shop/cart.py", status="modified", additions=9, deletions=3, hunks=(Span(8, 6, 8, 8), Span(40, 7, 42, 7))
)
LOCK = ReviewedFile(path="uv.lock", status="modified", skipped="lock file")


def a_finding(**changes) -> Finding:
    lines = ("def average(prices):", "    total = sum(prices)", "    return total / len(prices)", "")
    fields = {
        "path": CART.path,
        "start_line": 12,
        "end_line": 12,
        "severity": "major",
        "title": "An empty cart divides by zero",
        "body": "`checkout` calls `average([])` once the last item is removed, which raises ZeroDivisionError.",
        "quote": lines[2],
        "excerpt": Excerpt(first_line=10, lines=lines),
        "confidence": 0.9,
        "evidence": "judged",
        "sources": ("bug-hunter",),
    }
    return Finding(**fields | changes)


def a_review(*findings: Finding, status="complete", gaps=(), **changes) -> Review:
    fields = {
        "id": "5d1c0ffee123",
        "verdict": "comment",
        "coverage": Coverage(status=status, gaps=gaps),
        "target": Target(label="main...averages", base="b" * 40, head="a" * 40, title="Show the average price"),
        "preset": "standard",
        "model": "anthropic:some-model",
        "created_at": datetime(2026, 1, 2, tzinfo=UTC),
        "seconds": 12.34,
        "files": (CART, LOCK),
        "usage": Usage(calls=3, input_tokens=18200, output_tokens=950, cost_usd=0.0712),
        "findings": tuple(with_ids(findings)),
    }
    return Review(**fields | changes)


def review_payload(review, settings, event="COMMENT", **options):
    return review_request(draft_review(review, settings, event.lower(), **options))
