"""What a mentor review leaves in the checkout: its document, and an entry in its author's profile."""

import re
from pathlib import Path

from assay.change.git import Git
from assay.checks.description.parse import LOGIN
from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.findings.severity import rank
from assay.mentor.document import document_path, ticket_of, write_document
from assay.mentor.files import PROFILES_FOLDER, exclude_from_git, read_if_any, save
from assay.mentor.profiles import Profile, ReviewRecord, profile_path, topic_of
from assay.report import safe
from assay.report.locales import translator
from assay.report.plain import clip
from assay.report.wording import Wording
from assay.settings.schema import Settings


def save_records(review: Review, settings: Settings, document: Path | None = None) -> list[str]:
    """Save the document and profile of a mentor review that did not fail. Return the messages for the user."""
    t = translator(review.language)
    if not review.mentoring or review.coverage.status == "failed" or not review.files:
        return []
    if not review.target.checkout:
        return [t("mentor.saved.no_checkout")]
    checkout, login = Path(review.target.checkout), review.target.author or ""
    document = document or document_path(review, checkout)
    tracks = settings.track_developer_profiles and not review.mentoring.quick
    path = profile_path(checkout, login) if tracks and re.fullmatch(LOGIN, login, re.ASCII) else None
    profile = Profile(login, read_if_any(path) if path else "")
    record = _review_record(review)
    praised_before = profile.praise_counts(except_ticket=record.ticket)
    strengths = ", ".join(topic for topic in record.praised if praised_before[topic])
    copy = write_document(review, document, _recurring(review, profile), strengths)
    messages = [t("mentor.saved.document", path=document), *([t("mentor.saved.copy", path=copy)] if copy else [])]
    if not path:
        return [*messages, *([t("mentor.saved.no_author")] if tracks else [])]
    # A review that read less, or raised only what is new, must not erase what a full one recorded today.
    if (review.coverage.status == "complete" and not review.earlier) or not profile.has(record):
        exclude_from_git(checkout, f"/{PROFILES_FOLDER}/")
        profile.add(record)
        save(path, profile.text)
        is_tracked = Git(checkout).tracks(f"{PROFILES_FOLDER}/{path.name}")
        messages.append(t("mentor.saved.profile_tracked" if is_tracked else "mentor.saved.profile", path=path))
    return messages


def _issues(review: Review) -> list[Finding]:
    return [finding for finding in Wording(review).raised if finding.kind == "issue"]


def _recurring(review: Review, profile: Profile) -> dict[str, str]:
    """Each topic is brought up once, on its most important finding."""
    first = {topic_of(finding): finding.id for finding in reversed(_issues(review))}
    return {id: topic for topic, id in first.items() if profile.recurs(topic, ticket_of(review))}


def _review_record(review: Review) -> ReviewRecord:
    assert review.mentoring
    say, issues = Wording(review), _issues(review)
    fix_self = sum(finding.owner == "fix_self" for finding in issues)
    dismissed = sum(finding.audit.is_dismissed for finding in review.findings if finding.audit)
    notable = (
        finding
        for finding in issues
        if finding.owner != "fix_self" or (finding.category != "style" and rank(finding.severity) > rank("nit"))
    )
    return ReviewRecord(
        date=review.created_at.astimezone().strftime("%Y/%m/%d"),
        ticket=ticket_of(review),
        title=safe.inline(review.mentoring.title),
        assessment=safe.inline(f"{say.t(f'headline.{say.outcome}')}. {clip(review.summary, 300)}"),
        counts=(fix_self, len(issues) - fix_self, dismissed),
        praised=list(dict.fromkeys(topic_of(finding) for finding in say.praise)),
        entries=[(topic_of(finding), _entry(finding)) for finding in notable],
    )


def _entry(finding: Finding) -> str:
    place = f" ({finding.but(end_line=None).location})" if finding.path else ""
    return safe.inline(finding.title + place) + (" [Fix-Self]" if finding.owner == "fix_self" else " [Pass-to-Creator]")
