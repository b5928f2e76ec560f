"""Git-truth: the stages that hold a description against its change."""

from assay.change.model import Change
from assay.checks.description.compare_files import compare_files
from assay.checks.description.parse import MAX_CHARACTERS, split_off_bots, statements
from assay.findings.description import Statement
from assay.findings.finding import Finding
from assay.findings.placement import ground
from assay.findings.review import Review
from assay.pipeline.job import Run
from assay.report.locales import Translator, translator
from assay.report.plain import clip
from assay.reviewers.statements import CLAIMS, ClaimRuling, claims_task

GIT_TRUTH = "git-truth"
MAX_CLAIMS = 25

_MAX_CLAIM_CHARACTERS = 600
_MAX_NAMED_FILES = 30


def describe(run: Run, review: Review) -> Review:
    """What code alone can tell."""
    t = translator(review.language)
    if (outside := sum(file.scope == "out" for file in review.files)) and not run.preset.mentors:
        review = review.adding(notes=[t("truth.out_of_scope", count=outside)])
    written = run.change.intent.description or ""
    if len(written) > MAX_CHARACTERS:
        return review.adding(notes=[t("truth.too_long", count=MAX_CHARACTERS)])
    if not (description := written and split_off_bots(written)[0]):
        return review
    said = statements(description)
    if len(said) > MAX_CLAIMS and run.model:
        review = review.adding(notes=[t("truth.too_many", count=MAX_CLAIMS)])
    unchecked = t("truth.no_ruling" if run.model else "truth.no_model")
    claims = (
        Statement(id=f"claim-{number}", text=clip(text, _MAX_CLAIM_CHARACTERS), evidence=unchecked)
        for number, text in enumerate(said[:MAX_CLAIMS], 1)
    )
    truth = compare_files(description, run.change).but(claims=tuple(claims))
    mismatches = {"undocumented": truth.undocumented, "phantom": truth.phantom}
    findings = [_mismatch(rule, paths, t) for rule, paths in mismatches.items() if paths]
    return review.but(git_truth=truth).adding(findings=findings)


def verify_description(run: Run, review: Review) -> Review:
    """It needs nothing from the reviewers, so it runs beside them."""
    truth = review.git_truth
    if not (run.model and truth and truth.claims and run.job.to_read):
        return review
    t = translator(review.language)
    [outcome] = run.model.ask([claims_task(truth.claims, run.material, run.model.prompt_budget, review.language)])
    if outcome.answer is None:
        return review.adding(notes=[t("truth.failed", error=outcome.error)])
    rulings = {ruling.id.lower(): ruling for ruling in outcome.answer.claims}
    claims, findings = [], []
    for claim in truth.claims:
        ruling = rulings.get(claim.id)
        if ruling is None:
            claims.append(claim)
        elif ruling.status != "NOT_A_CLAIM":
            ruled, finding = _ruled(claim, ruling, run.change, t)
            claims.append(ruled)
            findings += [finding] if finding else []
    return review.but(git_truth=truth.but(claims=tuple(claims))).adding(findings=findings)


def settle_description(run: Run, review: Review) -> Review:
    """After the filters. A claim is not reported as unmet once the finding that said so has fallen."""
    if not review.git_truth:
        return review
    t = translator(review.language)
    by_rule = {finding.rule: finding for finding in review.findings if CLAIMS in finding.sources}

    def settled(claim: Statement) -> Statement:
        finding = by_rule.get(claim.id)
        if finding and finding.dropped_by == "judge":
            return claim.but(status="UNCHECKED", evidence=t("truth.overruled", reason=finding.reason))
        if finding and (finding.dropped_by == "confidence" or finding.disposition == "unsure"):
            return claim.but(status="UNCHECKED", evidence=t("truth.doubted", reason=claim.evidence))
        return claim

    return review.but(git_truth=review.git_truth.but(claims=tuple(map(settled, review.git_truth.claims))))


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


def _ruled(claim: Statement, ruling: ClaimRuling, change: Change, t: Translator) -> tuple[Statement, Finding | None]:
    evidence = clip(ruling.evidence.strip(), 2_000)
    if ruling.status == "UNKNOWN":
        return claim.but(evidence=evidence), None
    place = ground(Finding(title=claim.id, path=ruling.path, quote=ruling.quote or ""), change)
    file = change.by_path.get(place.path or "")
    # A binary, renamed or skipped file has no lines to quote.
    is_grounded = bool(place.start_line or (file and (file.skipped or not file.hunks or file.status == "deleted")))
    if ruling.status == "VERIFIED" and not is_grounded:
        return claim.but(evidence=t("truth.ungrounded")), None
    claim = claim.but(status=ruling.status, evidence=evidence, location=place.location if is_grounded else "")
    if ruling.status == "VERIFIED":
        return claim, None
    return claim, (place if place.start_line else Finding(title="")).but(
        title=t(f"truth.{ruling.status}", claim=clip(claim.text, 80)),
        body=f"{t('truth.says', claim=claim.text)}\n\n{evidence}",
        severity="critical",
        category="description",
        confidence=ruling.confidence,
        sources=(CLAIMS,),
        rule=claim.id,
    )
