"""Has a model check that the code does what the description says."""

from assay.change.model import Change
from assay.findings.cells import in_stored_lines
from assay.findings.description import Statement
from assay.findings.finding import Finding
from assay.findings.placement import ground
from assay.findings.review import Review
from assay.pipeline.job import Run
from assay.report.locales import Translator, translator
from assay.report.plain import clip
from assay.reviewers.budget import ask_in_batches
from assay.reviewers.statements import STATEMENT_CHECKER, ClaimRuling, statements_task


def verify_statements(run: Run, review: Review) -> Review:
    truth = review.git_truth
    if not (run.model and truth and truth.claims and (run.job.to_read or run.job.recalled.new_description)):
        return review
    t = translator(review.language)
    model, context, language = run.model, run.context, review.language
    [(_, outcome)] = ask_in_batches(
        model, [truth.claims], lambda said: statements_task(said, context, model.prompt_budget, language), lambda _: []
    )
    if outcome.answer is None:
        return review.adding(notes=[t("truth.failed", error=outcome.error)])
    rulings = {ruling.id.lower(): ruling for ruling in outcome.answer.claims}
    statements, findings = [], []
    for statement in truth.claims:
        ruling = rulings.get(statement.id)
        if ruling is None:
            statements.append(statement)
        elif ruling.status != "NOT_A_CLAIM":
            ruled, finding = _ruled(statement, ruling, run.change, t)
            statements.append(ruled)
            findings += [finding] if finding else []
    return review.but(git_truth=truth.but(claims=tuple(statements))).adding(findings=findings)


def _ruled(
    statement: Statement, ruling: ClaimRuling, change: Change, t: Translator
) -> tuple[Statement, Finding | None]:
    evidence = clip(ruling.evidence.strip(), 2_000)
    if ruling.status == "UNKNOWN":
        return statement.but(evidence=evidence), None
    place = ground(Finding(title=statement.id, path=ruling.path, quote=ruling.quote or ""), change)
    file = change.by_path.get(place.path or "")
    # A binary, renamed or skipped file has no lines to quote.
    is_grounded = bool(place.start_line or (file and (file.skipped or not file.hunks or file.status == "deleted")))
    if ruling.status == "VERIFIED" and not is_grounded:
        return statement.but(evidence=t("truth.ungrounded")), None
    location = in_stored_lines(place, change).location if is_grounded else ""
    statement = statement.but(status=ruling.status, evidence=evidence, location=location)
    if ruling.status == "VERIFIED":
        return statement, None
    return statement, (place if place.start_line else Finding(title="")).but(
        title=t(f"truth.{ruling.status}", claim=clip(statement.text, 80)),
        body=f"{t('truth.says', claim=statement.text)}\n\n{evidence}",
        severity="critical",
        category="description",
        confidence=ruling.confidence,
        sources=(STATEMENT_CHECKER,),
        rule=statement.id,
    )
