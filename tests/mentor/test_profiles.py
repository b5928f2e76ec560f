from hypothesis import given
from hypothesis import strategies as st

from assay.mentor.profiles import Profile, ReviewRecord

BY_HAND = """\
# Developer Profile: @mina

## 통계 (Statistics)

- 총 리뷰 횟수: 7
- 주요 강점: asks good questions

## 리뷰 이력 (Review History)

### 2026/01/02 - [A-1] Cards

We talked this through.

## 카테고리별 이력 (History by Category)

### error handling

- [2026/01/02] [A-1] Swallows a timeout (a.py:1) [Pass-to-Creator]

## My notes

Wants to learn Go.
"""


def review_record(ticket="A-1", date="2026/01/02", entries=()):
    return ReviewRecord(date, ticket, "Cards", "Fine.", (0, len(entries), 0), ["Tests"], entries)


def recorded(text, *records):
    for each in records:
        profile = Profile("mina", text)
        profile.add(each)
        text = profile.text
    return text


def test_a_profile_written_by_hand_is_extended():
    text = recorded(
        BY_HAND, review_record(entries=[("Error Handling", "old")]), review_record(entries=[("Error Handling", "new")])
    )
    profile = Profile("mina", recorded(text, review_record("A-2")))
    assert profile.review_count == 8
    assert (profile.strengths, profile.watch_areas) == (["Tests", "asks good questions"], ["Error Handling"])
    assert [entry.text[:8] for entry in profile.topics["Error Handling"]] == ["Swallows", "new"]
    assert "We talked this through." in profile.text and "## My notes\n\nWants to learn Go." in profile.text


def test_an_annotated_entry_is_kept_and_not_repeated():
    once = review_record(entries=[("Performance", "A query in a loop")])
    text = recorded(recorded("", once).replace("in a loop", "in a loop (discussed)"), once)
    assert [entry.text for entry in Profile("mina", text).topics["Performance"]] == ["A query in a loop (discussed)"]


entries = st.lists(st.tuples(st.sampled_from(["Performance", "Tests"]), st.sampled_from(["one", "two"])), max_size=3)
records = st.builds(
    review_record, st.sampled_from(["A-1", "A-2"]), st.sampled_from(["2026/01/02", "2026/02/03"]), entries
)


@given(st.sampled_from(["", BY_HAND]), st.lists(records, min_size=1, max_size=4))
def test_recording_twice_is_recording_once(start, history):
    once = recorded(start, *history)
    assert recorded(once, history[-1]) == once
    assert {line for line in start.split("\n") if not line.startswith(("- 총", "- 주요"))} <= set(once.split("\n"))
