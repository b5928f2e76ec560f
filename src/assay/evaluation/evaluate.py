"""One evaluation, from its manifest to its matched results."""

from functools import partial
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
from assay.store.database import Database


def evaluate(
    manifest: Path,
    clones: Path,
    overrides: Overrides,
    findings: Path | None,
    match_model: str | None,
    progress: Progress,
) -> Results:
    """Review each change, or read another tool's `findings`. The repositories' own settings do not apply."""
    settings, warnings = load_settings(overrides)
    for warning in warnings:
        progress(warning)
    matcher = settings.but(model=match_model or settings.model)
    if usable_route(matcher).kind == "none":
        raise UsageError("Matching comments with defects needs a model. Give --model or --match-model.")
    cases = read_rows(manifest, Case)
    others = {row.id: row for row in read_rows(findings, OtherReview)} if findings else None
    variations = ["no judge"] * (not settings.judge) + ["with proof"] * settings.prove
    name = findings.stem if findings else ", ".join([settings.preset, settings.model, *variations])
    with Database(settings.database_url) as database:
        reviewer = partial(from_file, others) if others else partial(by_assay, database)
        results = review_all(cases, clones, settings, reviewer, progress)
        return Results(name=name, cases=tuple(match_all(results, matcher, database, progress)))


def default_folder(manifest: Path, findings: Path | None, overrides: Overrides) -> Path:
    return data_folder() / "evaluations" / digest(manifest.resolve(), findings, overrides)
