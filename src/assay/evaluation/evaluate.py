"""One evaluation, from its manifest to its matched results."""

from dataclasses import dataclass
from pathlib import Path

from assay.errors import UsageError
from assay.evaluation.manifest import Case, OtherReview, read_rows
from assay.evaluation.match import match_all
from assay.evaluation.results import Results
from assay.evaluation.run import by_assay, from_file, review_all
from assay.findings.record import digest
from assay.models.routes import usable_route
from assay.pipeline.job import Progress
from assay.settings.folders import data_folder
from assay.settings.load import Overrides, load_settings
from assay.settings.schema import Settings
from assay.store.database import Database


@dataclass(frozen=True)
class Evaluation:
    manifest: Path
    clones: Path
    overrides: Overrides
    findings: Path | None = None
    """Another tool's, to score in place of a review."""
    match_model: str | None = None

    @property
    def default_folder(self) -> Path:
        return data_folder() / "evaluations" / digest(self.manifest.resolve(), self.findings, self.overrides)

    def run(self, progress: Progress) -> Results:
        """Every change is reviewed under the same settings: those of the repositories do not apply."""
        settings, warnings = load_settings(self.overrides)
        for warning in warnings:
            progress(warning)
        matcher = settings.but(model=self.match_model or settings.model)
        if usable_route(matcher).kind == "none":
            raise UsageError("Matching comments with defects needs a model. Give --model or --match-model.")
        cases = read_rows(self.manifest, Case)
        others = {row.id: row for row in read_rows(self.findings, OtherReview)} if self.findings else None
        with Database(settings.database_url) as database:
            reviewer = from_file(others) if others else by_assay(database)
            results = review_all(cases, self.clones, settings, reviewer, progress)
            return Results(name=self._name(settings), cases=tuple(match_all(results, matcher, database, progress)))

    def _name(self, settings: Settings) -> str:
        if self.findings:
            return self.findings.stem
        variations = ["no judge"] * (not settings.judge) + ["with proof"] * settings.prove
        return ", ".join([settings.preset, settings.model, *variations])
