"""The figures of an evaluation."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from assay.errors import UsageError
from assay.evaluation.results import CaseResult, Results
from assay.findings.record import Record

LARGE_CHANGE = 250
_CONFIDENCE_EDGES = (0, 0.3, 0.5, 0.7, 0.85, 1)
_Z_95 = 1.96


class Score(Record):
    changes: int
    defects: int
    found: int
    """Known defects that a shown comment names."""
    recall_interval: tuple[float, float]
    found_unshown: int
    """Known defects that only an unsure or dropped finding names."""
    comments: int
    matching_comments: int
    clean_changes: int
    comments_on_clean: int
    clean_with_comments: int
    calls: int
    tokens: int
    median_input_characters: float
    median_waves: float


class ConfidenceBand(Record):
    low: float
    high: float
    findings: int
    matching: int


class Scores(Record):
    name: str
    groups: dict[str, Score]
    """The groups are `all`, then each language, then each size."""
    calibration: tuple[ConfidenceBand, ...]
    problems: dict[str, str]


class Comparison(NamedTuple):
    first: Scores
    second: Scores
    only_first: list[str]
    only_second: list[str]
    p_value: float
    """The chance of a split at least this uneven between equally good runs (McNemar's exact test)."""


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """Return the 95% confidence interval of a share."""
    if not trials:
        return 0, 1
    share, weight = successes / trials, _Z_95**2 / trials
    spread = _Z_95 * math.sqrt((share * (1 - share) + weight / 4) / trials)
    centre = share + weight / 2
    return max((centre - spread) / (1 + weight), 0), min((centre + spread) / (1 + weight), 1)


def score(results: Results) -> Scores:
    cases = results.cases
    groups = {"all": list(cases)}
    for language in sorted({result.case.language for result in cases}):
        groups[language] = [result for result in cases if result.case.language == language]
    groups[f"up to {LARGE_CHANGE} lines"] = [result for result in cases if result.changed_lines <= LARGE_CHANGE]
    groups[f"over {LARGE_CHANGE} lines"] = [result for result in cases if result.changed_lines > LARGE_CHANGE]
    return Scores(
        name=results.name,
        groups={name: _score(members) for name, members in groups.items() if members},
        calibration=_calibration(cases),
        problems={result.case.id: result.problem for result in cases if result.problem},
    )


def compare_runs(first: Results, second: Results) -> Comparison:
    """Compare two runs on the changes that both have."""
    shared = {result.case for result in first.cases} & {result.case for result in second.cases}
    if not shared:
        raise UsageError("The two runs have no change with the same labels in common.")
    runs = [run.but(cases=tuple(result for result in run.cases if result.case in shared)) for run in (first, second)]
    one, other = ({f"{r.case.id}, defect {number}" for r in run.cases for number in r.found} for run in runs)
    only_one, only_other = sorted(one - other), sorted(other - one)
    differing, fewer = len(only_one) + len(only_other), min(len(only_one), len(only_other))
    p_value = min(2 * sum(math.comb(differing, k) for k in range(fewer + 1)) / 2**differing, 1)
    return Comparison(score(runs[0]), score(runs[1]), only_one, only_other, p_value)


def _score(cases: Sequence[CaseResult]) -> Score:
    clean = [result for result in cases if not result.case.defects]
    defects, found = sum(len(result.case.defects) for result in cases), sum(len(result.found) for result in cases)
    return Score(
        changes=len(cases),
        defects=defects,
        found=found,
        recall_interval=wilson_interval(found, defects),
        found_unshown=sum(len({c.defect for c in result.comments if c.defect} - result.found) for result in cases),
        comments=sum(len(result.shown) for result in cases),
        matching_comments=sum(bool(comment.defect) for result in cases for comment in result.shown),
        clean_changes=len(clean),
        comments_on_clean=sum(len(result.shown) for result in clean),
        clean_with_comments=sum(bool(result.shown) for result in clean),
        calls=sum(result.calls for result in cases),
        tokens=sum(result.tokens for result in cases),
        median_input_characters=median(result.input_characters for result in cases),
        median_waves=median(result.waves for result in cases),
    )


def _calibration(cases: Sequence[CaseResult]) -> tuple[ConfidenceBand, ...]:
    rated = [(c.confidence, bool(c.defect)) for result in cases for c in result.comments if c.confidence is not None]
    bands = []
    for low, high in pairwise(_CONFIDENCE_EDGES):
        if inside := [matches for confidence, matches in rated if low <= confidence < high or confidence == high == 1]:
            bands.append(ConfidenceBand(low=low, high=high, findings=len(inside), matching=sum(inside)))
    return tuple(bands)
