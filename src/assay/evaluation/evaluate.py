"""One evaluation, from its manifest to its matched results."""

from functools import partial
from pathlib import Path

from assay.change.git import Git
from assay.errors import UsageError
from assay.evaluation.cache import ResultCache
from assay.evaluation.check import check_comments, sample
from assay.evaluation.manifest import Case, OtherReview, read_rows
from assay.evaluation.match import match_all
from assay.evaluation.results import CaseResult, Results
from assay.evaluation.run import by_assay, for_each_case, from_file
from assay.findings.record import digest
from assay.models.lineup import alone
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
    *,
    check: int = 0,
    fresh: bool = False,
) -> Results:
    """Review each change, or read another tool's `findings`. The repositories' own settings do not apply."""
    if fresh and findings:
        raise UsageError("--fresh reviews the changes again, which --findings does not do. Give only one of them.")
    settings, warnings = load_settings(overrides)
    for warning in warnings:
        progress(warning)
    settings = settings.but(fallback_model="none")  # Or a score could be partly another model's.
    matcher = alone(settings).but(model=match_model or settings.model)
    if usable_route(matcher).kind == "none":
        raise UsageError("Matching comments with defects needs a model. Give --model or --match-model.")
    cases = read_rows(manifest, Case)
    others = {row.id: row for row in read_rows(findings, OtherReview)} if findings else None
    variations = ["no judge"] * (not settings.judge) + ["with proof"] * settings.prove
    name = findings.stem if findings else ", ".join([settings.preset, settings.model, *variations])
    with Database(settings.database_url) as database:
        cache = ResultCache(settings, database, fresh=fresh)

        def review(case: Case, git: Git) -> CaseResult:
            if others:
                return cache.result(case, git, partial(from_file, others), ("findings", others.get(case.id)))
            return cache.result(case, git, partial(by_assay, database))

        results = {result.case.id: result for result in for_each_case(cases, clones, review, progress)}
        chosen = sample(list(results.values()), check)

        def check_sample(case: Case, git: Git) -> CaseResult:
            result, indexes = results[case.id], chosen[case.id]
            inputs = ("check", matcher.model, result.model_dump(exclude={"case"}), indexes)
            return cache.result(case, git, partial(check_comments, matcher, database, result, indexes), inputs)

        checked = for_each_case([case for case in cases if case.id in chosen], clones, check_sample, progress)
        results |= {result.case.id: result for result in checked}
        matched = match_all(list(results.values()), matcher, database, progress)
        cache.finish()
        return Results(name=name, cases=tuple(matched))


def default_folder(manifest: Path, findings: Path | None, overrides: Overrides) -> Path:
    return data_folder() / "evaluations" / digest(manifest.resolve(), findings, overrides)
