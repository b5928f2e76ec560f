"""Withdraws the ruling that a description's statement is unmet, once the finding that said so has fallen."""

from assay.findings.description import Statement
from assay.findings.review import Review
from assay.pipeline.job import Run
from assay.report.locales import translator
from assay.reviewers.statements import STATEMENT_CHECKER


def revise_statements(run: Run, review: Review) -> Review:
    if not review.git_truth:
        return review
    t = translator(review.language)
    by_rule = {finding.rule: finding for finding in review.findings if STATEMENT_CHECKER in finding.sources}

    def settled(statement: Statement) -> Statement:
        finding = by_rule.get(statement.id)
        if finding and finding.dropped_by == "judge":
            return statement.but(status="UNCHECKED", evidence=t("truth.overruled", reason=finding.reason))
        if finding and (finding.dropped_by == "confidence" or finding.disposition == "unsure"):
            return statement.but(status="UNCHECKED", evidence=t("truth.doubted", reason=statement.evidence))
        return statement

    return review.but(git_truth=review.git_truth.but(claims=tuple(map(settled, review.git_truth.claims))))
