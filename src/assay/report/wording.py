"""What every report says about a review, as plain text in the review's language."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from assay.findings.earlier import EarlierFinding
from assay.findings.finding import Finding
from assay.findings.ledger import outstanding
from assay.findings.proof import Proof
from assay.findings.repeats import code_is_gone
from assay.findings.review import Review
from assay.findings.severity import is_serious, is_smaller, rank
from assay.findings.tally import filter_counts
from assay.report.locales import Translator, translator


def by_importance(findings: Iterable[Finding]) -> list[Finding]:
    """Serious findings first. In each tier proven ones lead, then severity decides. Ties keep the review's order."""
    return sorted(findings, key=lambda f: (not is_serious(f.severity), f.evidence != "proven", -rank(f.severity)))


def _stays_listed(finding: EarlierFinding) -> bool:
    """What `assay dismiss` waved through is shown for as long as its code stands."""
    return bool(finding.dismissal and finding.dismissal.how == "command") and not code_is_gone(finding)


@dataclass(frozen=True)
class Wording:
    review: Review

    @property
    def t(self) -> Translator:
        return translator(self.review.language)

    @property
    def raised(self) -> list[Finding]:
        """The shown findings that ask something of the author."""
        return by_importance(finding for finding in self.review.shown if finding.kind != "praise")

    @property
    def in_full(self) -> list[Finding]:
        """The first tier: serious findings, then questions and notes."""
        return [finding for finding in self.raised if not is_smaller(finding.severity)]

    @property
    def smaller(self) -> list[Finding]:
        """The second tier, which gets a line each."""
        return [finding for finding in self.raised if is_smaller(finding.severity)]

    @property
    def praise(self) -> list[Finding]:
        return [finding for finding in self.review.shown if finding.kind == "praise"]

    @property
    def set_aside(self) -> list[Finding]:
        return [finding for finding in self.review.findings if not finding.is_live]

    @property
    def filtered(self) -> str:
        """How many findings were dropped, and by what."""
        counts = filter_counts(self.review.findings)
        causes = ", ".join(f"{self.t('filtered.' + name)}: {count}" for name, count in counts.items())
        return f"{sum(counts.values())} ({causes})"

    @property
    def earlier(self) -> list[EarlierFinding]:
        """What is still open, then what was settled since the last review."""
        news = (each for each in self.review.earlier if each.is_outstanding or each.changed or _stays_listed(each))
        return sorted(news, key=lambda finding: (not finding.is_outstanding, finding.status, -rank(finding.severity)))

    def listed_earlier(self, everything: bool = False) -> list[EarlierFinding]:
        """A local branch has no page on which its smaller points could be looked up, so it lists them too."""
        lists_all = everything or self.review.target.tree
        return [finding for finding in self.earlier if lists_all or not is_smaller(finding.severity)]

    @property
    def earlier_points(self) -> str:
        """Smaller points are listed once. Later reviews only count them."""
        if self.review.target.tree:
            return ""
        counts = Counter(finding.status for finding in self.earlier if is_smaller(finding.severity))
        parts = [self.t(f"earlier_points.{status}", count=count) for status, count in counts.items()]
        return self.t("earlier_points.line", counts=", ".join(parts)) if parts else ""

    @property
    def objections(self) -> list[str]:
        """Why there is no approval, where the shown and the open findings do not explain it."""
        entries = (entry for entry in outstanding(self.review) if entry.state != "open")
        return list(dict.fromkeys(self.t(f"ledger.{state}", title=finding.title) for finding, state in entries))

    def status(self, earlier: EarlierFinding) -> str:
        key = "unaccounted" if earlier.unaccounted else "unconfirmed" if not earlier.confirmed else "open"
        return self.t(f"earlier_findings.{key if earlier.is_outstanding else earlier.status}")

    @property
    def outcome(self) -> str:
        """The verdict of a complete review. Any other is known by its coverage, so that it never reads as a pass."""
        review = self.review
        readable = any(not file.skipped for file in review.files)
        if not (readable or review.findings or review.coverage.gaps or review.coverage.status == "failed"):
            return "empty"
        return review.verdict if review.coverage.status == "complete" else review.coverage.status

    @property
    def headline(self) -> str:
        counts = Counter(
            self.label(finding) for finding in sorted(self.raised, key=lambda finding: -rank(finding.severity))
        )
        tally = [self.t("report.tally", count=count, label=label) for label, count in counts.items()]
        if still_open := sum(finding.is_open for finding in self.listed_earlier()):
            tally.append(self.t("earlier_findings.tally", count=still_open))
        return self.t(f"headline.{self.outcome}") + (f": {', '.join(tally)}" if tally else "")

    @property
    def recommendation(self) -> str:
        return self.t("report.recommendation", verdict=self.t(f"verdict.{self.review.verdict}"))

    @property
    def coverage(self) -> str:
        files = self.review.files
        read = sum(not file.skipped for file in files)
        total = self.t("report.files", count=len(files))
        return self.t(f"coverage.{self.review.coverage.status}", read=read, files=total)

    @property
    def size(self) -> str:
        files = self.review.files
        added, removed = sum(file.additions for file in files), sum(file.deletions for file in files)
        return f"{self.t('report.files', count=len(files))}, +{added} -{removed}"

    @property
    def models(self) -> str:
        """Those that answered, which need not include the chosen one."""
        if self.review.model == "none":
            return self.t("usage.no_model")
        models = self.review.answered_by
        if len(models) == 1:
            return models[0][0]
        return ", ".join(self.t("usage.tasks_of", model=model, count=count) for model, count in models)

    @property
    def usage(self) -> str:
        review, usage = self.review, self.review.usage
        parts = [review.preset, self.models]
        if review.model != "none":
            parts.append(self.t("usage.calls", count=usage.calls))
        if usage.cached:
            parts.append(self.t("usage.cached", count=usage.cached))
        if usage.input_tokens or usage.output_tokens:
            parts.append(self.t("usage.tokens", input=usage.input_tokens, output=usage.output_tokens))
        if usage.cost_usd:
            parts.append(f"${usage.cost_usd:.{2 if usage.cost_usd >= 0.1 else 4}f}")
        if usage.assumed_cost_usd:
            parts.append(self.t("usage.assumed_cost", dollars=max(usage.assumed_cost_usd, 0.01)))
        return " · ".join([*parts, self.t("usage.seconds", seconds=review.seconds)])

    def label(self, finding: Finding) -> str:
        return self.t(f"severity.{finding.severity}" if finding.severity else f"kind.{finding.kind}")

    def basis(self, finding: Finding) -> str:
        """Why the reader should believe it."""
        parts = [finding.category]
        if finding.kind == "issue":
            parts.append(self.t(f"evidence.{finding.evidence}"))
            parts.append(self.t("report.confidence", percent=round(finding.confidence * 100)))
        return " · ".join(filter(None, [*parts, finding.rule or ", ".join(finding.sources)]))

    def suggestion_label(self, finding: Finding) -> str:
        if finding.suggestion_status == "rejected" and finding.suggestion_problem:
            return self.t("report.suggestion_rejected", problem=finding.suggestion_problem.rstrip("."))
        return self.t("report.suggestion_tested" if finding.suggestion_status == "tested" else "report.suggestion")

    def comparison(self, proof: Proof) -> str:
        return self.t(f"reproduction.{proof.comparison}") if proof.comparison else proof.reason

    def fate(self, finding: Finding) -> str:
        """Why a dropped or merged finding is not shown."""
        if finding.merged_into:
            what = self.t("report.merged", id=finding.merged_into)
        else:
            what = self.t("report.dropped") + (f" ({finding.dropped_by})" if finding.dropped_by else "")
        return f"{what}: {finding.reason}" if finding.reason else what
