"""The verifier's answer: a ruling on each comment."""

from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from assay.findings.filters import SHOWN_FROM
from assay.findings.finding import Owner, Worth
from assay.findings.rules import AnySeverity
from assay.findings.severity import SEVERITIES, Severity, is_serious, rank
from assay.reviewers.answers import Chance, Salvaged


def _as_word(value: object) -> object:
    """JSON's own `false` is an easy slip for the word."""
    return str(value).strip().lower() if isinstance(value, str | bool) else value


AsWord = BeforeValidator(_as_word)
AnyWorth = Annotated[Worth, AsWord]


class Ruling(BaseModel):
    # A slip in an optional field must not cost the verdict.
    id: str
    reason: str
    verdict: AnyWorth
    severity: Annotated[AnySeverity | None, Salvaged] = None
    confidence: Annotated[Chance | None, Salvaged] = None
    same_as: Annotated[str | None, Salvaged] = Field(
        None, description="the id of another comment that the same fix would settle"
    )

    @property
    def upholds(self) -> bool:
        return self.verdict in ("minor", "serious")

    def chance(self, proposed: float) -> float:
        """A verifier that upholds a comment and states no doubt has settled its reviewer's."""
        if self.confidence is not None:
            return self.confidence
        return max(proposed, SHOWN_FROM) if self.upholds else proposed

    def rate(self, proposed: Severity | None) -> Severity:
        """The verdict chooses the tier. Within it, the verifier's severity counts, and then the reviewer's."""
        serious = self.verdict == "serious"
        fitting = (each for each in (self.severity, proposed) if each and is_serious(each) == serious)
        return next(fitting, "major" if serious else "minor")


AnyRuling = TypeVar("AnyRuling", bound=Ruling)


def by_comment(rulings: Iterable[AnyRuling | None], asked: Collection[str]) -> dict[str, AnyRuling]:
    """The rulings on the comments that were `asked` about. Where two contradict each other, the graver counts."""
    given = [ruling for ruling in rulings if ruling and ruling.id in asked]
    given.sort(key=lambda ruling: rank(ruling.rate(None)) if ruling.upholds else 0)
    return {ruling.id: ruling for ruling in given}


class PlacingRuling(Ruling):
    path: Annotated[str | None, Salvaged] = None
    quote: Annotated[str | None, Salvaged] = None


class _ReleasedRuling(PlacingRuling):
    def chance(self, proposed: float) -> float:
        """In 0.1.0, to give no confidence was to leave the reviewer's."""
        return proposed if self.confidence is None else self.confidence


class Decision(BaseModel):
    """A ruling as 0.1.0 asked for it. Programs that answer the hand-off may still give it."""

    id: str
    reason: str
    decision: Literal["keep", "downgrade", "drop"]
    severity: AnySeverity | None = None
    confidence: Chance | None = None
    path: str | None = None
    quote: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _split_decision(cls, values: Any) -> Any:
        """Takes `"decision": "downgrade minor"` too."""
        if isinstance(values, dict) and isinstance(values.get("decision"), str):
            decision, _, severity = values["decision"].strip().lower().partition(" ")
            return {**values, "decision": decision, "severity": severity or values.get("severity")}
        return values

    def as_ruling(self, severity: Severity | None) -> PlacingRuling:
        lower = [each for each in SEVERITIES if rank(each) < rank(severity)]
        if self.decision == "downgrade" and lower and self.severity in (None, *lower):
            severity = self.severity or lower[0]
        verdict = "false" if self.decision == "drop" else "serious" if is_serious(severity) else "minor"
        return _ReleasedRuling.model_validate(dict(self) | {"verdict": verdict, "severity": severity})


class Assessment(Ruling):
    """A ruling on another reviewer's comment, which may be old or beside the point."""

    addressed: Annotated[bool, BeforeValidator(lambda given: given or False)] = False
    dismissal: Annotated[Literal["out_of_scope", "convention", "no_request"] | None, Salvaged] = None
    owner: Annotated[Owner | None, Salvaged] = None

    @model_validator(mode="before")
    @classmethod
    def _from_released_shape(cls, values: Any) -> Any:
        """0.1.0 asked for `why` and `valid`."""
        if not (isinstance(values, dict) and "valid" in values and "verdict" not in values):
            return values
        old = _Validity.model_validate(values)
        verdict = "false" if not old.valid else "serious" if is_serious(old.severity) else "minor"
        return {**values, "reason": old.why, "verdict": verdict}


class _Validity(BaseModel):
    why: str
    valid: bool
    severity: AnySeverity | None = None


class JudgeAnswer(BaseModel):
    decisions: Sequence[Annotated[Ruling | SkipJsonSchema[Decision] | None, Salvaged]]
    merges: SkipJsonSchema[Annotated[list[Annotated[list[str] | None, Salvaged]] | None, Salvaged]] = []
    """How 0.1.0 asked for duplicates."""


class PlacingAnswer(JudgeAnswer):
    decisions: Sequence[Annotated[PlacingRuling | SkipJsonSchema[Decision] | None, Salvaged]]


class AuditAnswer(BaseModel):
    comments: list[Annotated[Assessment | None, Salvaged]]
