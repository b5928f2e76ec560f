from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.models.repetition import SHORTEST_LOOP, is_looping, without_loop
from tests.support.model_server import Say
from tests.support.providers import ANTHROPIC, GOOGLE, OLLAMA, OPENAI, READ, REASONING
from tests.support.tasks import answer, task, titles

LOOP = "The function is wrong. " * 2000


@given(st.text(max_size=200), st.text(min_size=1, max_size=300), st.integers(0, 300))
def test_any_passage_repeated_for_long_is_a_loop(start, passage, stop):
    text = start + passage * (SHORTEST_LOOP // len(passage) + 1) + passage[:stop]
    assert is_looping(text)
    kept = without_loop(text)
    assert text.startswith(kept) and 0 < len(kept) <= len(start + passage)


def test_a_long_passage_needs_several_rounds():
    passage = Path(__file__).read_text()[:1500]
    assert [is_looping(passage * rounds) for rounds in (2, 3, 6)] == [False, False, True]


def test_a_reply_that_counts_on_may_finish_but_gets_no_higher_cap(ask, server):
    rows = answer(*(f"Fault {n}" for n in range(1000)))
    assert ask(Say(rows[:-5], cut_off=True), retries=0).error and len(server.requests) == 1
    assert ask(rows, retries=0).error is None


def test_real_code_is_no_loop():
    for path in sorted(Path(__file__).parent.glob("*.py")):
        text = path.read_text()
        assert not any(is_looping(text[:end]) for end in range(0, len(text), 250)) and without_loop(text) == text


@pytest.mark.parametrize(
    ("model", "loop"),
    [(model, Say(LOOP)) for model in (OPENAI, REASONING, ANTHROPIC, GOOGLE, OLLAMA)]
    + [(model, Say(reasoning=LOOP)) for model in (ANTHROPIC, GOOGLE, OLLAMA)],
)
def test_a_loop_is_corrected_and_gets_no_more_room(ask, server, model, loop):
    assert titles(ask(loop, answer("a"), model=model)) == ["a"]
    first, second = server.requests
    assert second.cap <= first.cap and "only repeated itself" in second.prompt
    assert second.prompt.count("The function is wrong.") <= 1


def test_a_loop_is_ended_without_waiting_for_the_server(ask):
    assert "repeated itself" in ask(Say(LOOP, breaks="stalls"), model_timeout=30, retries=0).error


@pytest.mark.parametrize(("read", "requests"), [(4096 - 10, 1), (4000, 2)])
def test_the_cap_is_not_raised_for_a_reply_that_filled_the_servers_window(ask, server, read, requests):
    rambling = Say("Forty characters that lead to no answer.", cut_off=True, input_tokens=read)
    assert ask(rambling, model="openai:local", retries=0).error and len(server.requests) == requests


def test_a_loop_of_look_ups_is_ended(ask):
    assert "repeated itself" in ask(Say(calls=READ.calls * 200), retries=0).error


def test_the_findings_before_a_loop_are_kept_but_not_as_a_whole_answer(ask, server):
    outcome = ask(answer("a", "b" + LOOP), asked=task(divisible=True), retries=0)
    assert (titles(outcome), outcome.too_large, len(server.requests)) == (["a"], False, 1) and outcome.error
