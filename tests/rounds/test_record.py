"""The round record as people edit it, and the moves between statuses."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.errors import UsageError
from assay.mentor.files import read_if_any
from assay.rounds.document import Document, render_blocks
from assay.rounds.record import Decision, Meta, next_status

META = Meta(
    round_number=1,
    status="dry-run-verified",
    pr_number=7,
    repo="acme/shop",
    branch="topic",
    head_sha="a" * 40,
    review_source="all",
    provider_review_ids={"coderabbit": 5, "copilot": None},
    latest_comment_ids={"coderabbit": [11, 12], "copilot": []},
)
ROWS = [
    Decision(provider="coderabbit", review_id=5, comment_id=11, verdict="accepted", reason="Done."),
    Decision(provider="coderabbit", review_id=5, comment_id=12, verdict="declined", reason="Intended."),
]
TEXT = f"# Review\n\n## Round 1\n\n{render_blocks(META, ROWS)}"
ALLOWED = {
    ("draft", "dry-run-verified"),
    ("dry-run-verified", "live-posted"),
    ("dry-run-verified", "mutation-partial"),
    ("dry-run-verified", "blocked"),
    ("mutation-partial", "live-posted"),
}


def read(text):
    document = Document(Path("review.md"), text)
    meta = document.latest("Acme/Shop", 7)
    return meta, document.decisions(meta)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\n\n"),
        TEXT.replace("\n", "  \n"),
        TEXT.rstrip(),
        re.sub(r'"\w+":|<!--.*-->|```json|accepted|declined|dry-run-verified|coderabbit', lambda m: m[0].upper(), TEXT),
        TEXT.replace('"comment_id": 11', '"comment_id": "11"'),
        f"````\n{TEXT.replace('accepted', 'declined')}````\n{TEXT}",
    ],
    ids=[
        "bom",
        "crlf",
        "blank lines",
        "trailing spaces",
        "no final newline",
        "upper case",
        "quoted id",
        "quoted record",
    ],
)
def test_a_record_reads_the_same_however_it_is_saved(tmp_path, saved):
    (tmp_path / "review.md").write_bytes(saved.encode())
    text = read_if_any(tmp_path / "review.md")
    assert read(text) == (META, ROWS)
    moved = META.but(status="blocked")
    assert read(Document(tmp_path, text).with_meta(moved)) == (moved, ROWS)


@pytest.mark.parametrize(
    ("old", "new", "at", "words"),
    [
        ('"declined"', '"maybe"', '"maybe"', "`verdict`"),
        ('"declined"', "declined", ": declined", "not valid JSON"),
        ('"Intended."', '" "', '"reason": " "', "needs a reason"),
        ('"dry-run-verified"', '"done"', '"done"', "`status`"),
        ('"comment_id": 12', '"comment_id": 11', "  },\n  {", "two rows"),
        ('"comment_id": 12', '"comment_id": 13', "  },\n  {", "not in coderabbit's review"),
        ("      11,", "      11, 10,", "```json\n[", "missing"),
        ("<!-- round_meta:end round=1 -->", "", "round_meta:start round=1", "round_meta:end"),
        ("]\n```", "]", "round_decisions:start", "closed"),
    ],
)
def test_a_broken_record_names_the_line(old, new, at, words):
    text = TEXT.replace(old, new)
    line = text[: text.index(at) + len(at)].count("\n") + 1
    with pytest.raises(UsageError, match=f"review.md, line {line}: .*{words}"):
        read(text)


@settings(derandomize=True, deadline=None)
@given(st.text().map(str.strip).filter(bool) | st.just("```\n<!-- round_decisions:end round=1 -->"))
def test_any_reason_survives(reason):
    rows = [ROWS[0].but(reason=reason), ROWS[1]]
    assert read(render_blocks(META, rows)) == (META, rows)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(0, len(TEXT)), st.integers(0, 30), st.sampled_from(["", "\n", '"', "{", "[]", "null", "```"]))
def test_damage_is_reported_or_harmless(at, length, inserted):
    document = Document(Path("review.md"), TEXT[:at] + inserted + TEXT[at + length :])
    try:
        outcome = len(document.decisions(document.meta(1))) == len(ROWS)
    except UsageError as error:
        outcome = re.match(r"review.md, line \d+: ", str(error))
    assert outcome


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["dry-run-verified", "mutation-partial", "live-posted", "blocked"])))
def test_a_round_makes_only_allowed_moves_and_writes_only_after_a_preview(wishes):
    status, seen = "draft", set()
    for wanted in wishes:
        may_write = "dry-run-verified" in seen and "blocked" not in seen
        try:
            following = next_status(status, wanted)
        except UsageError:
            assert not may_write or status == "live-posted"
            continue
        assert following == status or (status, following) in ALLOWED
        assert may_write or wanted not in ("mutation-partial", "live-posted")
        seen.add(status := following)
