"""The judge's answer, and what it does to the findings."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from assay.change.model import Change
from assay.findings.finding import Finding, Judgement
from assay.findings.merge import merge
from assay.findings.placement import ground
from assay.findings.rules import AnySeverity
from assay.findings.severity import SEVERITIES, rank
from assay.reviewers.answers import Chance


class Ruling(BaseModel):
    id: str
    reason: str
    decision: Literal["keep", "downgrade", "drop"]
    severity: AnySeverity | None = Field(None, description="the new one, for a downgrade")
    confidence: Chance | None = None

    @model_validator(mode="before")
    @classmethod
    def _split_decision(cls, values: Any) -> Any:
        """Takes `"decision": "downgrade minor"` too."""
        if isinstance(values, dict) and isinstance(values.get("decision"), str):
            decision, _, severity = values["decision"].strip().lower().partition(" ")
            return {**values, "decision": decision, "severity": severity or values.get("severity")}
        return values


def _salvage(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


Salvaged = WrapValidator(_salvage)
"""A malformed element becomes None, and its neighbours stand."""


class JudgeAnswer(BaseModel):
    decisions: list[Annotated[Ruling | None, Salvaged]]
    merges: Annotated[list[Annotated[list[str] | None, Salvaged]] | None, Salvaged] = []


class PlacingRuling(Ruling):
    path: str | None = None
    quote: str | None = None


class PlacingAnswer(JudgeAnswer):
    decisions: list[Annotated[PlacingRuling | None, Salvaged]]  # type: ignore[assignment]


def apply_rulings(findings: Mapping[str, Finding], answer: JudgeAnswer, change: Change) -> list[Finding]:
    """`findings` is keyed by the handles that the judge was given."""
    rulings = {ruling.id: ruling for ruling in answer.decisions if ruling}
    ruled = [
        _apply(_placed(each, rulings.get(handle), change), rulings.get(handle)) for handle, each in findings.items()
    ]
    # Merging one that still has no place into a refuted one would lose it.
    findings = {handle: each for handle, each in zip(findings, ruled, strict=True) if not each.is_unaccounted}
    groups = ([findings[handle].id for handle in group if handle in findings] for group in answer.merges or () if group)
    return merge(ruled, groups)


def _placed(finding: Finding, ruling: Ruling | None, change: Change) -> Finding:
    if not (isinstance(ruling, PlacingRuling) and ruling.quote and ruling.quote.strip()):
        return finding
    revived = finding.but(disposition="shown", dropped_by=None, reason=None, suggestion=None)
    placed = ground(revived.but(path=ruling.path or finding.path, quote=ruling.quote), change)
    return placed if placed.is_live else finding


def _apply(finding: Finding, ruling: Ruling | None) -> Finding:
    if finding.evidence == "checked":
        return finding
    if ruling is None:
        return finding.but(
            judgement=Judgement(decision="keep", reason="The judge gave no usable ruling.", scored=False)
        )
    judgement = Judgement(decision=ruling.decision, reason=ruling.reason, scored=ruling.confidence is not None)
    finding = finding.but(confidence=finding.confidence if ruling.confidence is None else ruling.confidence)
    if ruling.decision == "drop":
        return finding.but(judgement=judgement).dropped("judge", ruling.reason)
    if ruling.decision == "downgrade":
        lower = [severity for severity in SEVERITIES if rank(severity) < rank(finding.severity)]
        # A description that promises what the code lacks is grave by rule; the judge decides only whether that is so.
        if finding.category != "description" and (ruling.severity in lower or (lower and not ruling.severity)):
            judgement = judgement.but(original_severity=finding.severity)
            finding = finding.but(severity=ruling.severity or lower[0])
        else:
            judgement = judgement.but(decision="keep")
    return finding.but(judgement=judgement, evidence="judged")
