"""What a check is, and how it states a finding."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from assay.change.model import Change
from assay.change.secrets import mask
from assay.findings.finding import Finding
from assay.findings.severity import Severity
from assay.settings.schema import Settings

MAX_QUOTED_LINES = 6


class Problem(NamedTuple):
    """Something wrong in one version of a file. It becomes a finding if the change introduced it."""

    path: str
    line: int
    rule: str
    title: str
    body: str = ""
    severity: Severity = "major"
    category: str = "correctness"
    end_line: int | None = None
    confidence: float = 0.9


@dataclass(frozen=True)
class Check:
    name: str
    find: Callable[[Change, Settings], Iterable[Finding | str]]
    """Yields findings, and a sentence for anything that it could not check."""
    program: str | None = None
    """The check runs only where this is installed."""
    install: str = ""
    """How to get `program`."""
    needs_source: bool = True
    """False if the diff alone is enough."""


def problem_check(name: str, find: Callable[[Change], Iterable[Problem]], *, needs_source: bool = True) -> Check:
    """A check that needs no settings, and reports every problem that it finds."""
    return Check(
        name, lambda change, _: (as_finding(found, name, change) for found in find(change)), needs_source=needs_source
    )


def as_finding(problem: Problem, check: str, change: Change) -> Finding:
    last = min(max(problem.end_line or 0, problem.line), problem.line + MAX_QUOTED_LINES - 1)
    if change.source_read:
        quoted = change.head.lines(problem.path)[problem.line - 1 : last]
    else:
        known = change.lines(problem.path, "RIGHT")
        quoted = [known[number] for number in range(problem.line, last + 1) if number in known]
    return Finding(
        path=problem.path,
        start_line=problem.line,
        end_line=problem.line + max(len(quoted) - 1, 0),
        quote="\n".join(quoted),
        severity=problem.severity,
        category=problem.category,
        title=mask(problem.title)[:200],
        body=mask(problem.body)[:2000],
        rule=problem.rule,
        confidence=problem.confidence,
        evidence="checked",
        sources=(f"check:{check}",),
    )
