"""What a mentor review adds to its findings."""

import re
from typing import Literal

from assay.findings.description import GitTruth
from assay.findings.finding import Finding, Owner
from assay.findings.record import Record
from assay.findings.severity import rank

Dimension = Literal[
    "correctness",
    "architecture",
    "idioms",
    "consistency",
    "duplication",
    "design",
    "errors",
    "accessibility",
    "performance",
]

# Tried in order: "UI consistency" is about design, and "runtime errors" are bugs.
_WORDS: dict[Dimension, str] = {
    "correctness": r"bugs?|correctness|logic|runtime|security|버그|정확성",
    "architecture": r"architectur\w+|arch|fsd|layers?|아키텍처|구조",
    "design": r"ui|ux|design\w*|디자인\w*",
    "idioms": r"idioms?|react\w*|typescript|ts|language|framework|타입\w*|리액트",
    "consistency": r"siblings?|consistency|일관성",
    "duplication": r"dry|duplicat\w+|중복",
    "errors": r"errors?|errorhandling|exceptions?|에러\w*|오류\w*",
    "accessibility": r"accessibility|a11y|접근성",
    "performance": r"performance|perf|성능",
}
_MECHANICAL = {"style", "formatting", "lint", "naming", "conventions", "docs", "documentation"}
_MECHANICAL_LINES = 3


class Mentoring(Record):
    quick: bool = False
    ticket: str | None = None
    title: str = ""
    """The change's title, without its ticket."""
    dimensions: tuple[Dimension, ...] = ()
    other_tickets: dict[str, str] = {}  # noqa: RUF012  pydantic copies it.
    """The ticket that each out-of-scope file belongs to."""
    review_source: str | None = None
    """Whose comments were to be triaged. None where there were none to be had."""
    walkthroughs: dict[str, GitTruth] = {}  # noqa: RUF012
    """For each review bot with no comments in its latest round, how its summary compares with the diff."""
    second_look: int | None = None
    """How many shown findings a second look added. None if there was none."""


def dimension_named(name: str) -> Dimension | None:
    """`Bugs & Correctness`, `error_handling` and `ErrorHandling` are all understood."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).lower())
    words.append("".join(words))
    return next((key for key, known in _WORDS.items() if any(re.fullmatch(known, word) for word in words)), None)


def default_owner(finding: Finding) -> Owner:
    """The reviewer takes what is mechanical; the author gets what has something to teach."""
    has_short_fix = finding.suggestion is not None and finding.suggestion.count("\n") < _MECHANICAL_LINES
    is_trivial = finding.category in _MECHANICAL or rank(finding.severity) <= rank("nit")
    return "fix_self" if not finding.lesson and (has_short_fix or is_trivial) else "pass_to_creator"
