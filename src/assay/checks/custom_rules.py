"""The regular expressions that a team's settings forbid on added lines."""

from collections.abc import Iterator

from assay.change.globs import matcher
from assay.change.model import Change
from assay.checks.check import Check, Problem, as_finding
from assay.findings.finding import Finding
from assay.findings.rules import RegexRule
from assay.settings.schema import Settings

LINE_TIMEOUT = 1.0


def _find(change: Change, settings: Settings) -> Iterator[Finding | str]:
    for rule in settings.custom_rules:
        yield from _apply(rule, change)


def _apply(rule: RegexRule, change: Change) -> Iterator[Finding | str]:
    import regex  # type: ignore[import-untyped]  # Unlike `re`, it has a timeout.

    pattern = regex.compile(rule.pattern)
    included, excluded = matcher(rule.include or ["*"]), matcher(rule.exclude)
    body = f"This line matches the project's rule `{rule.id}`."
    for file in change.reviewable:
        if not included(file.path) or excluded(file.path):
            continue
        for number, text in file.added.items():
            try:
                found = pattern.search(text, timeout=LINE_TIMEOUT)
            except TimeoutError:
                yield f"The custom rule `{rule.id}` was stopped at {file.path}:{number}: its pattern is too slow."
                return
            if found:
                problem = Problem(file.path, number, rule.id, rule.message, body, rule.severity, "conventions")
                yield as_finding(problem._replace(confidence=1.0), "custom-rules", change)


CHECK = Check("custom-rules", _find, needs_source=False)
