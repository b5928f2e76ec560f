from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.findings.audit import Audit
from assay.findings.earlier import Dismissal, EarlierFinding
from assay.findings.finding import DroppedBy, Finding
from assay.findings.ledger import recommend
from assay.findings.review import Coverage, ReviewedFile
from tests.support.reviews_for_reports import a_review

READ = ReviewedFile(path="a.py", status="added", additions=1, read=True)
CRASH = Finding(title="It crashes", severity="critical")
OLD = EarlierFinding(title="It crashed", severity="critical")
BY_AUTHOR, BY_WRITER = (Dismissal(how="reply", role=role) for role in ("author", "writer"))
ACCOUNTED_FOR = [
    READ.but(skipped="lock file", read=False),
    CRASH.but(severity="minor"),
    CRASH.but(severity="minor").dropped("grounding", ""),
    CRASH.but(disposition="unsure"),
    CRASH.but(disposition="merged"),
    *(CRASH.dropped(by, "") for by in get_args(DroppedBy) if by not in ("grounding", "overlap")),
    OLD.with_status("fixed", ""),
    OLD.dismissed(BY_WRITER, "writer"),
    OLD.dismissed(BY_AUTHOR, "author"),
    OLD.but(severity="major").dismissed(BY_AUTHOR, "admin"),
]
OBSTACLES = [
    (READ.but(read=False), "comment"),
    (READ.but(read=None, scope="out"), "comment"),
    (READ.but(read=None, skipped="vendored"), "comment"),
    (READ.but(skipped="a reason from a later release"), "comment"),
    (CRASH, "request_changes"),
    (CRASH.but(severity="major"), "comment"),
    (CRASH.but(audit=Audit(author="dana", outcome="actionable")), "comment"),
    (CRASH.dropped("grounding", ""), "comment"),
    (CRASH.dropped("overlap", ""), "comment"),
    (CRASH.but(disposition="dropped"), "comment"),
    (OLD, "request_changes"),
    (OLD.but(unaccounted=True), "comment"),
    (OLD.dismissed(BY_AUTHOR, "writer"), "comment"),
    (OLD.dismissed(BY_WRITER, "admin"), "comment"),
    (OLD.dismissed(Dismissal(how="thread"), "author"), "comment"),
]


def review_of(entries, status="complete"):
    def of(kind):
        return tuple(entry for entry in entries if type(entry) is kind)

    return a_review().but(
        files=(READ, *of(ReviewedFile)),
        findings=of(Finding),
        earlier=of(EarlierFinding),
        coverage=Coverage(status=status),
    )


@given(st.lists(st.sampled_from(ACCOUNTED_FOR)))
def test_it_approves_when_everything_is_accounted_for_and_was_read(entries):
    verdicts = [recommend(review_of(entries, status)) for status in ("complete", "partial", "static_only", "failed")]
    assert verdicts == ["approve", "comment", "comment", "comment"]


@pytest.mark.parametrize(("obstacle", "verdict"), OBSTACLES)
def test_one_entry_that_is_not_accounted_for_prevents_approval(obstacle, verdict):
    assert recommend(review_of([*ACCOUNTED_FOR, obstacle])) == verdict


def test_another_reviewers_comment_that_the_audit_rejected_is_accounted_for():
    rejected = CRASH.but(audit=Audit(author="dana", outcome="invalid"), disposition="dropped")
    assert recommend(review_of([rejected])) == "approve"


def test_a_misspelt_field_is_an_error():
    with pytest.raises(TypeError, match="severty"):
        CRASH.but(severty="nit")
