"""The text of the summary comment."""

import random

import pytest

from assay.findings.earlier import Dismissal, EarlierFinding
from assay.findings.overview import Overview, Passage
from assay.findings.review import Coverage, ReviewedFile
from assay.report.markers import parse_summary_marker, without_marker
from assay.report.posted import BODY_LIMIT
from assay.report.summary import marker_for, summary_text
from tests.support.reviews_for_reports import a_review


def earlier(number=0, **fields):
    defaults = {"title": "It breaks", "severity": "critical", "path": "a.py", "url": "https://example.com/1#r2"}
    return EarlierFinding(id=f"f{number}", **defaults | fields)


def text_of(findings=(), review=None, overview=None):
    review = review or a_review()
    return summary_text(marker_for(review, overview), findings, review.coverage.status, is_stale=False)


def test_a_dismissal_gives_who_and_why_and_a_withdrawal_says_so():
    dismissal = Dismissal(how="reply", by="alice", role="writer", reason="The caller\nchecks it, @bob")
    findings = [
        earlier(1).dismissed(dismissal, "writer"),
        earlier(2).dismissed(dismissal.but(withdrawn=True), "writer"),
        earlier(3).dismissed(dismissal.but(role="author", reason=""), "writer"),
    ]

    still_open, _, settled = text_of(findings).partition("### Dismissed or withdrawn (2)")

    assert "Dismissed by alice. Reason: The caller checks it, @\u2060bob" in settled
    assert "Withdrawn after an objection by alice. Reason: The caller" in settled
    assert "Open findings (1)" in still_open and "until a maintainer other than the author agrees" in still_open


def test_a_partial_review_says_what_is_missing_before_anything_else():
    review = a_review().but(coverage=Coverage(status="partial", gaps=("a.py was not read.",)))

    text = without_marker(text_of(review=review, overview=Overview(purpose="All is well.")))

    assert text.index("**Partial review") < text.index("a.py was not read.") < text.index("All is well.")
    assert "No finding is open" not in text


@pytest.mark.parametrize("folders", [1, 5, 40])
def test_many_files_are_counted_by_folder_and_none_is_lost(folders):
    files = [ReviewedFile(path=f"p{n % folders}/src/{n}.py", status="added", additions=1) for n in range(200)]

    rows = marker_for(a_review().but(files=tuple(files)), None).other_files

    assert len(rows) <= 13 and sum(int(row.text.partition("+")[2].split()[0]) for row in rows) == 200


@pytest.mark.parametrize("seed", range(3))
def test_it_keeps_to_the_size_limit_and_can_be_written_again_from_its_marker(seed):
    chance = random.Random(seed)

    def noise(length):
        return "".join(chance.choices("<\x01😀&", k=length))

    steps = tuple(Passage(paths=tuple(noise(300) for _ in range(9)), text=noise(900)) for _ in range(8))
    findings = [earlier(n, title=noise(120), status="open" if n >= 95 else "fixed") for n in range(100)] * 2

    text = text_of(findings, overview=Overview(purpose=noise(9_000), walkthrough=steps, look_at=steps[:3]))

    assert len(text) <= BODY_LIMIT and "Fixed (190)" in text and "more" in text.partition("Fixed (190)")[2]
    assert text.partition("Open findings (10)")[2].partition("###")[0].count("**critical**") == 10
    assert summary_text(parse_summary_marker(text), findings, "complete", is_stale=False) == text
