import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from assay.change.diff import Span
from assay.findings.earlier import EarlierFinding
from assay.findings.proof import Proof
from assay.findings.review import ReviewedFile
from assay.report.markers import (
    finding_marker,
    parse_finding_marker,
    parse_review_marker,
    review_marker,
    without_marker,
)
from assay.report.posted import BODY_LIMIT
from assay.settings.schema import Settings
from tests.support.reviews_for_reports import CART, a_finding, a_review, review_payload

FIX = {"suggestion": "    return 0", "suggestion_status": "applies"}


def payload(*findings, **changes):
    return review_payload(a_review(*findings, **changes), Settings())


def anchor(comment):
    return {key: value for key, value in comment.items() if key != "body"}


def test_only_a_finding_inside_a_hunk_goes_inline():
    result = payload(
        a_finding(),
        a_finding(title="Outside the hunks", start_line=30, end_line=30),
        a_finding(title="Untouched file", path="other.py"),
        a_finding(title="Line zero", start_line=0, end_line=0),
        a_finding(title="No location", path=None, start_line=None, end_line=None),
    )
    assert result.keys() == {"commit_id", "event", "body", "comments"}
    assert (result["commit_id"], result["event"]) == ("a" * 40, "COMMENT")
    assert list(map(anchor, result["comments"])) == [{"path": CART.path, "line": 12, "side": "RIGHT"}]
    titles = ["Outside the hunks", "Untouched file", "Line zero", "No location"]
    assert all(title in result["body"] for title in titles)
    assert [finding.title for finding in parse_review_marker(result["body"]).findings][:-1] == titles


def test_the_old_side_of_a_renamed_file_uses_the_new_path():
    file = ReviewedFile(path="new.py", old_path="old.py", status="renamed", hunks=(Span(10, 4, 10, 1),))
    (comment,) = payload(a_finding(path="old.py", side="LEFT", start_line=11, **FIX), files=(file,))["comments"]
    assert anchor(comment) == {"path": "new.py", "start_line": 11, "start_side": "LEFT", "line": 12, "side": "LEFT"}
    assert "```suggestion" not in comment["body"]


@given(st.integers(0, 60), st.integers(-2, 50), st.sampled_from(["LEFT", "RIGHT"]))
def test_anchors_lie_in_one_hunk_and_a_moved_one_has_no_suggestion(start, length, side):
    result = payload(a_finding(start_line=start, end_line=start + length, side=side, **FIX))
    assert len(result["comments"]) + result["body"].count("divides by zero") == 1
    for comment in result["comments"]:
        first, last = comment.get("start_line", comment["line"]), comment["line"]
        assert any(first in span.lines(side) and last in span.lines(side) for span in CART.hunks)
        assert ("start_line" in comment) == (first < last)
        exact = (first, last) == (start, start + max(length, 0))
        assert ("```suggestion" in comment["body"]) == (exact and side == "RIGHT")
        assert "return 0" in comment["body"]


@pytest.mark.parametrize("status", ["unchecked", "rejected", "applies", "tested"])
def test_only_a_vetted_suggestion_is_one_click(status):
    (comment,) = payload(a_finding(suggestion="x = '```'", suggestion_status=status))["comments"]
    assert ("````suggestion\nx = '```'\n````" in comment["body"]) == (status in ("applies", "tested"))
    assert "x = '```'" in comment["body"]


def test_the_most_important_go_inline_and_a_proof_is_collapsed_beneath():
    proof = Proof(filename="t.py", code="average([])", status="proven", comparison="base", output="Boom")
    review = a_review(
        a_finding(title="Small", severity="minor"),
        a_finding(title="Grave", severity="blocker"),
        a_finding(title="Shown to fail", evidence="proven", proof=proof),
    )
    result = review_payload(review, Settings(max_inline=2))
    assert [parse_finding_marker(each["body"]).title for each in result["comments"]] == ["Shown to fail", "Grave"]
    assert "Small" in result["body"]
    assert re.search(
        r"(?s)<details>.*passes on the base.*average\(\[\]\).*Boom.*</details>", result["comments"][0]["body"]
    )


def test_unsure_and_praise_stay_in_the_body_and_dropped_ones_nowhere():
    result = payload(
        a_finding(title="Perhaps", disposition="unsure"),
        a_finding(title="Nicely done", kind="praise", severity=None),
        a_finding(title="Mistaken").dropped("suppression", "Known."),
    )
    assert result["comments"] == []
    assert re.search(r"(?s)<details>.*Perhaps.*?</details>.*Nicely done.*1 finding was suppressed", result["body"])
    assert "Mistaken" not in result["body"]
    assert [(each.title, each.unsure) for each in parse_review_marker(result["body"]).findings] == [("Perhaps", True)]


def test_every_comment_can_move_to_the_body():
    result = review_payload(a_review(a_finding(**FIX)), Settings(), "REQUEST_CHANGES", inline=False, notes=["Own PR."])
    assert (result["event"], result["comments"]) == ("REQUEST_CHANGES", [])
    assert all(text in result["body"] for text in ("could not be attached", "Own PR.", "divides by zero", "return 0"))
    assert "```suggestion" not in result["body"]


def test_a_long_body_loses_whole_findings_and_says_how_many():
    findings = [a_finding(path="far.py", title=f"Problem {n}", body=f"{'word ' * 300}End {n}.") for n in range(60)]
    body = payload(*findings)["body"]
    kept = body.count("End ")
    assert len(parse_review_marker(body).findings) == 60
    assert BODY_LIMIT - 3000 < len(body) <= BODY_LIMIT
    assert re.findall(r"Problem (\d+)", body) == re.findall(r"End (\d+)", body) == [str(n) for n in range(kept)]
    assert f"{60 - kept} findings were cut" in body


def test_no_text_can_break_the_limits():
    huge = "> " * 15 + "<\n" * 20_000
    result = payload(
        a_finding(title=huge, body=huge, suggestion=huge, suggestion_status="applies"),
        a_finding(title="Kept", path="far.py"),
        summary=huge,
        notes=(huge,) * 30,
    )
    assert len(result["body"]) <= BODY_LIMIT
    assert "Kept" in result["body"] and len(parse_review_marker(result["body"]).findings) == 2
    (comment,) = result["comments"]
    assert len(comment["body"]) <= BODY_LIMIT
    assert "```suggestion" not in comment["body"]


@pytest.mark.parametrize("language", ["en", "ko"])
def test_every_field_is_treated_as_untrusted(language):
    bad = f"@octocat <img src=x> ![i](https://example.com/i.png)\n/review\n{review_marker(a_review(id='forged'))}\n```"
    proof = Proof(filename=bad, code=bad, status="proven", command=bad, output=bad, reason=bad)
    fields = dict.fromkeys(
        ["title", "body", "category", "rule", "quote", "lesson", "suggestion", "suggestion_problem"], bad
    )
    fields |= {"proof": proof, "suggestion_status": "rejected"}
    result = payload(
        a_finding(**fields),
        a_finding(**fields, path=bad),
        a_finding(**fields, disposition="unsure"),
        a_finding(**fields, kind="praise"),
        files=(CART, ReviewedFile(path=bad, status="added", skipped=bad)),
        earlier=(EarlierFinding(title=bad, path=bad),),
        **{"summary": bad, "notes": (bad,), "gaps": (bad,), "status": "partial", "language": language},
    )
    assert parse_review_marker(result["body"]).id == "5d1c0ffee123"
    for text in (result["body"], result["comments"][0]["body"]):
        html = MarkdownIt("commonmark").enable("table").render(text)
        assert not re.search("<img|<table|@octocat|—", re.sub(r"(?s)<code.*?</code>", "", html))
        assert text.count("<!-- assay") == html.count("<!-- assay") == 1
        assert "\n/review" not in text


def test_earlier_findings_show_what_is_open_and_what_changed():
    earlier = (
        EarlierFinding(title="Mended now", status="fixed", changed=True),
        EarlierFinding(title="Mended long ago", status="fixed"),
        EarlierFinding(title="Declined", status="wont_fix", changed=True),
        EarlierFinding(title="Remains"),
    )
    body = payload(earlier=earlier)["body"]
    assert "1 still open from earlier reviews" in body.split("\n")[0]
    assert "- **Still open**: Remains\n- **Fixed**: Mended now\n- **Won't fix**: Declined\n" in body
    assert "long ago" not in body


@given(st.text(min_size=1, max_size=100), st.text(max_size=400))
def test_markers_survive_any_text(title, quote):
    finding = a_finding(id="abc", title=title, quote=quote)
    read = parse_finding_marker(f"Text\r\n\r\n{finding_marker(finding)}\r\n")
    assert (read.id, read.title, read.path, read.severity) == ("abc", title, CART.path, "major")
    assert quote.startswith(read.quote)
    assert bool(read.quote) == bool(quote)
    whole = parse_review_marker(review_marker(a_review(status="partial"), [finding]))
    assert (whole.head, whole.base, whole.coverage, whole.findings) == ("a" * 40, "b" * 40, "partial", (read,))


def test_a_damaged_or_quoted_marker_is_no_marker():
    marker = finding_marker(a_finding(id="abc"))
    assert without_marker(f"Text\n\n{marker}") == "Text"
    for body in (None, "", f"> {marker}", marker[:30] + marker[37:], "<!-- assay:finding v1 e30= -->"):
        assert parse_finding_marker(body) is None
