import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from assay.models.parse import MAX_REPLY_CHARACTERS, parse_answer
from tests.support.tasks import Remark, Remarks, answer, titles

AWKWARD = ["```", "{", "}", "]}", '"', "\\", "\n", "<think>", "</think>", '{"findings": []}', "한", "a", " "]
title_lists = st.lists(st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join), min_size=1, max_size=4)
PROSE = ["${{ secrets.X }}", "{", "}", '{"on": "push"}', '{"findings": []}', "```json", "```", "Well.", "`<think>`"]
prose = st.lists(st.sampled_from(PROSE), max_size=4).map("\n".join)


class Lenient(BaseModel):
    findings: list[Remark] = []
    summary: str = ""


@given(title_lists, prose, prose, st.sampled_from(["", "<think>DRAFT</think>", "DRAFT</think>"]))
def test_the_answer_is_found_whatever_surrounds_it(written, before, after, thinking):
    parsed = parse_answer(f"{thinking.replace('DRAFT', answer('draft'))}{before}\n{answer(*written)}\n{after}", Remarks)
    assert (titles(parsed), parsed.error) == (written, None)
    assert parse_answer(parsed.source, Remarks) == parsed


@given(title_lists, st.data())
def test_a_reply_cut_anywhere_keeps_exactly_its_whole_findings_and_is_never_complete(written, data):
    whole = answer(*written)
    cut = data.draw(st.integers(2, len(whole) - 1))
    parsed = parse_answer(f"Such as {answer()}. So:\n{whole[:cut]}", Remarks)
    assert parsed.error
    finished = [title for n, title in enumerate(written, 1) if len(answer(*written[:n])) - 2 <= cut]
    assert (titles(parsed) if parsed.answer else []) == finished


@given(st.lists(st.sampled_from([*AWKWARD, '{"findings":', "[", ",", "1", "\\ud83d", "\0"])).map("".join))
def test_any_reply_gives_an_answer_or_an_error(reply):
    parsed = parse_answer(reply, Remarks)
    assert parsed.answer or parsed.error


@pytest.mark.parametrize("schema", [Remarks, Lenient])
@pytest.mark.parametrize(
    "reply",
    [
        " ",
        "Looks good.",
        "{}",
        '{"error": "overloaded"}',
        '{"summary": "Two bugs.", "issues": [1, 2]}',
        f"<think>{answer('draft')}</think>",
        f"<think>{answer()}",
        json.dumps(Remarks.model_json_schema()),
        answer() + ' I mean {"findings": [{"title": "a" "confidence": 1}]}',
        pytest.param('{"findings":' * 5000, id="deep"),
        pytest.param('{"a" ' * 100_000, id="broken"),
        pytest.param(answer() + "." * MAX_REPLY_CHARACTERS, id="long"),
    ],
)
def test_what_is_no_answer_never_passes_for_a_clean_one(reply, schema):
    parsed = parse_answer(reply, schema)
    assert parsed.answer is None and parsed.error


@pytest.mark.parametrize(
    "reply",
    [
        "I could not read the diff. Had it been sound, I would have said EMPTY.",
        "I can\u2019t help with that request.\n\nEMPTY",
        "EMPTY\n\nNote that I was unable to open the files.",
        "Unable to review.\n```json\nEMPTY\n```",
        "If the change were clean, the answer is:\n```json\nEMPTY\n```",
        "The diff was not provided. EMPTY",
        "You asked for `EMPTY` where nothing is wrong.",
        "EMPTY is not my answer, since line 3 divides by zero.",
        "Ohne den Diff kann ich nicht EMPTY antworten.",
        '{"summary": "I could not read the diff.", "findings": []}',
    ],
)
def test_a_refusal_or_a_mention_of_the_empty_answer_is_no_answer(reply):
    parsed = parse_answer(reply.replace("EMPTY", answer()), Remarks)
    assert parsed.answer is None and "empty answer" in parsed.error


@pytest.mark.parametrize(
    "reply",
    [
        "EMPTY",
        "```json\nEMPTY\n```",
        "I couldn't find any problems. EMPTY",
        "Here is my review: `EMPTY`",
        "It would fail if `items` were empty, but it cannot be. All is well.\n\n```\nEMPTY\n```\nAsk if in doubt.",
        "<think>I cannot tell yet. If so, I would say</think>EMPTY",
        "문제가 없습니다.\r\nEMPTY\r\n",
        '{"summary": "I could not run the tests, but the code is sound.", "findings": []}',
    ],
)
def test_an_ordinary_clean_answer_is_accepted(reply):
    parsed = parse_answer(reply.replace("EMPTY", answer()), Remarks)
    assert (titles(parsed), parsed.error) == ([], None)


def test_one_invalid_finding_does_not_cost_the_others():
    parsed = parse_answer('{"findings": [{"title": "a"}, {"title": "b", "confidence": 7}]}', Remarks)
    assert titles(parsed) == ["a"] and "findings.1.confidence" in parsed.error


def test_raw_line_breaks_and_half_characters_are_accepted():
    assert titles(parse_answer('{"findings": [{"title": "a\nb\\ud83d"}]}', Remarks)) == ["a\nb?"]
