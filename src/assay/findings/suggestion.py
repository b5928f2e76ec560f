"""Turning a model's suggestion into a replacement for whole lines."""

from difflib import SequenceMatcher

from assay.findings.finding import Finding
from assay.findings.quotes import Occurrence


def whole_line_suggestion(claimed: Finding, lines: str, found: Occurrence) -> str | None:
    suggestion, fragment = claimed.suggestion, claimed.quote.strip()
    if suggestion is None or found.elided:  # It would delete the lines that the dots stand for.
        return None
    if found.whole_lines or fragment not in lines:
        return suggestion

    def likeness(text: str) -> float:
        return SequenceMatcher(None, text.strip()[:2000], suggestion.strip()[:2000]).ratio()

    # A model that quotes part of a line often rewrites only that part.
    return lines.replace(fragment, suggestion.strip(), 1) if likeness(fragment) > likeness(lines) else suggestion
