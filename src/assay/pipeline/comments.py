"""Other reviewers' comments, as findings that await the audit."""

from collections.abc import Iterable
from typing import Protocol

from assay.change.secrets import mask
from assay.findings.audit import Audit, ReviewBot
from assay.findings.finding import Finding
from assay.findings.record import digest
from assay.forge.bots import coderabbit
from assay.forge.bots.sections import Point
from assay.report.plain import clip
from assay.reviewers.answers import MAX_BODY, MAX_TITLE
from assay.settings.mentor import ReviewSource


class CommentSource(Protocol):
    def comments(self, source: ReviewSource) -> list[Finding]:
        """The comments of these reviewers, from all their reviews."""

    def walkthroughs(self) -> dict[ReviewBot, str]:
        """Each review bot's latest summary of the change."""


def latest_only(comments: Iterable[Finding]) -> list[Finding]:
    """Dismiss the comments of earlier rounds, which the audit then lists without reading."""
    return [
        finding.but(audit=audit.but(outcome="earlier_round"))
        if (audit := finding.audit) and not audit.latest
        else finding
        for finding in comments
    ]


def as_finding(point: Point, audit: Audit, identity: object) -> Finding:
    """A note of unknown worth, until the audit has read it. `identity` is what stays the same between runs."""
    text = mask(point.text).strip()
    title = (audit.provider == "coderabbit" and coderabbit.title(text)) or text.partition("\n\n")[0].strip("#* ")
    return Finding(
        id=digest(identity, length=10),
        path=point.path,
        start_line=point.start_line,
        end_line=point.end_line,
        kind="note",
        title=clip(" ".join(title.split()), MAX_TITLE),
        body=text[:MAX_BODY],
        confidence=0.5,
        sources=(audit.source,),
        disposition="unsure",
        audit=audit,
    )
