"""Compares the files that the description lists with those that changed, and collects its statements."""

from assay.checks.description.compare_files import compare_files
from assay.checks.description.parse import MAX_CHARACTERS, split_off_bots, statements
from assay.findings.description import Statement
from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.pipeline.job import Run
from assay.report.locales import Translator, translator
from assay.report.plain import clip

GIT_TRUTH = "git-truth"
_MAX_STATEMENTS = 25

_MAX_STATEMENT_CHARACTERS = 600
_MAX_NAMED_FILES = 30


def compare_description(run: Run, review: Review) -> Review:
    t = translator(review.language)
    if (outside := sum(file.scope == "out" for file in review.files)) and run.preset.out_of_scope == "read":
        review = review.adding(notes=[t("truth.out_of_scope", count=outside)])
    written = run.change.intent.description or ""
    if len(written) > MAX_CHARACTERS:
        return review.adding(notes=[t("truth.too_long", count=MAX_CHARACTERS)])
    if not (description := written and split_off_bots(written)[0]):
        return review
    said = statements(description)
    if len(said) > _MAX_STATEMENTS and run.model:
        review = review.adding(notes=[t("truth.too_many", count=_MAX_STATEMENTS)])
    unchecked = t("truth.no_ruling" if run.model else "truth.no_model")
    listed = (
        Statement(id=f"claim-{number}", text=clip(text, _MAX_STATEMENT_CHARACTERS), evidence=unchecked)
        for number, text in enumerate(said[:_MAX_STATEMENTS], 1)
    )
    truth = compare_files(description, run.change).but(claims=tuple(listed))
    mismatches = {"undocumented": truth.undocumented, "phantom": truth.phantom}
    findings = [_mismatch(rule, paths, t) for rule, paths in mismatches.items() if paths]
    return review.but(git_truth=truth).adding(findings=findings)


def _mismatch(rule: str, paths: tuple[str, ...], t: Translator) -> Finding:
    """A note: it is about the description, so it takes no defect's place and does not sway the verdict."""
    named = [f"`{path}`" for path in paths[:_MAX_NAMED_FILES]]
    more = [t("report.more", count=len(paths) - len(named))] if len(paths) > len(named) else []
    return Finding(
        kind="note",
        category="description",
        title=t(f"truth.{rule}", count=len(paths)),
        body=", ".join(named + more),
        evidence="checked",
        sources=(GIT_TRUTH,),
        rule=rule,
    )
