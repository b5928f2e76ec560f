import json

import pytest

from assay.models.catalogue import context_window
from assay.settings.schema import Settings
from tests.support.model_server import Fail, Say
from tests.support.providers import ANTHROPIC, GOOGLE, OLLAMA, OPENAI, REASONING, address_for, every_provider
from tests.support.tasks import answer, task, titles

LOCAL = "openai:local"
ONLY_THOUGHT = Say(reasoning="Let me see.", cut_off=True)
HALF = Say(answer("a", "second")[:-6], cut_off=True)


def caps(server):
    return [request.cap for request in server.requests]


@pytest.mark.parametrize(
    ("model", "effort", "sent", "cap"),
    [
        (REASONING, None, '"effort": "medium"', 32_000),
        (REASONING, "HIGH", '"effort": "high"', 64_000),
        (ANTHROPIC, None, '"budget_tokens": 10000', 32_000),
        ("anthropic:claude-opus-4-7", "low", '"effort": "low"', 32_000),
        (GOOGLE, "high", 'level": "high"', 64_000),
        (LOCAL, "low", '"reasoning_effort": "low"', 32_000),
        (OLLAMA, "low", '"reasoning_effort": "low"', 32_000),
    ],
)
def test_reasoning_is_asked_for(ask, server, model, effort, sent, cap):
    assert titles(ask(answer("a"), model=model, effort=effort)) == ["a"]
    assert sent in json.dumps(server.requests[0].body).lower() and caps(server) == [cap]


@pytest.mark.parametrize(("model", "cap"), [(OPENAI, 16_000), (LOCAL, 32_000)])
def test_other_models_are_not_asked_to_reason(ask, server, model, cap):
    ask(answer(), model=model)
    assert "reasoning_effort" not in server.requests[0].body and caps(server) == [cap]


def test_a_refused_effort_does_not_cost_the_tools(ask, server):
    refusal = Fail(400, "Function tools with reasoning_effort are not supported")
    assert ask(refusal, answer(), model=LOCAL, effort="high", retries=0).error is None
    assert server.requests[1].body["tools"] and "reasoning_effort" not in server.requests[1].body


def test_another_effort_is_another_task(ask):
    assert [titles(ask(answer(effort), effort=effort)) for effort in ("low", "high")] == [["low"], ["high"]]


@every_provider
@pytest.mark.parametrize("cut", [ONLY_THOUGHT, HALF])
def test_the_cap_is_raised_before_a_piece_is_split(ask, server, model, cut):
    outcome = ask(cut, answer("a", "b"), model=model, asked=task(divisible=True), retries=0, max_turns=1)
    first, second = server.requests
    assert (titles(outcome), outcome.too_large) == (["a", "b"], False)
    assert second.cap >= 2 * first.cap and second.prompt == first.prompt


@pytest.mark.parametrize("then", [HALF, Fail(400, "max_tokens: at most 16384"), Fail(404)])
def test_a_piece_is_split_when_no_cap_is_enough(ask, server, then):
    outcome = ask(HALF, then, asked=task(divisible=True))
    assert (titles(outcome), outcome.too_large, len(server.requests)) == (["a"], True, 2)


def test_effort_falls_when_reasoning_fills_the_largest_cap(ask, server):
    assert titles(ask(ONLY_THOUGHT, ONLY_THOUGHT, answer("a"), model=REASONING)) == ["a"]
    assert [request.body["reasoning"]["effort"] for request in server.requests] == ["medium", "medium", "low"]


@pytest.mark.parametrize(
    ("model", "status", "wording", "sent"),
    [
        (LOCAL, 400, "Invalid max_tokens: the valid range is [1, 8192]", [8192]),
        (LOCAL, 400, "`max_tokens` must be less than or equal to `2048`, less than the `context_window`", [2048]),
        (LOCAL, 500, "APIError: max_tokens: 32000 > 8192, which is the maximum allowed", [8192]),
        (LOCAL, 200, "Invalid max_tokens: the valid range is [1, 8192]", [8192]),
        (LOCAL, 422, "max_completion_tokens is too big for pond-2024-08-06", [16_000, 8000]),
        (LOCAL, 402, "You requested up to 32000 tokens, but can only afford 5,000.", [5000]),
        (REASONING, 429, "Request too large for x on tokens per min (TPM): Limit 10000, Requested 32000.", [5000]),
        (ANTHROPIC, 400, "max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens", [8192]),
        (GOOGLE, 400, "maxOutputTokens: the supported range is from 1 (inclusive) to 8193 (exclusive)", [8192]),
    ],
)
def test_a_refused_cap_is_lowered_for_the_whole_review(open_runner, server, model, status, wording, sent):
    refusal = Fail(status, body=json.dumps({"error": {"message": wording}}).encode())
    server.script = lambda _: refusal if server.requests[-1].cap > 8192 else answer()
    runner = open_runner(model, base_url=address_for(model, server), concurrency=1, retries=0)
    assert [outcome.error for outcome in runner.ask([task("a"), task("b")])] == [None, None]
    assert caps(server) == [32_000, *sent, sent[-1]]


def test_a_cap_that_overflows_the_window_is_lowered_before_the_prompt_is_blamed(ask, server):
    outcome = ask(Fail(400, "input length and `max_tokens` exceed context limit"), model=LOCAL)
    assert outcome.too_large and caps(server) == [32_000, 16_000, 8000, 4000]


def test_a_small_window_that_the_server_names_allows_a_lower_cap(ask, server):
    refusal = Fail(400, "This model's maximum context length is 4096 tokens. Lower max_tokens.")
    assert ask(*[refusal] * 4, answer(), model=LOCAL).error is None and caps(server)[-1] == 2000


def test_a_server_that_knows_no_cap_gets_none(ask, server):
    assert ask(Fail(400, "Unknown parameter: max_completion_tokens"), answer()).error is None
    assert caps(server) == [16_000, None]


def test_the_cap_fits_a_small_window(ask, server):
    ask(answer(), asked=task("x" * 9000), context_window=8000)
    assert 2000 <= server.requests[0].cap < 5000


@pytest.mark.parametrize(
    ("model", "given", "window"),
    [("openai:gpt-4", None, 8192), (GOOGLE, None, 200_000), (LOCAL, None, 128_000), (GOOGLE, 500_000, 500_000)],
)
def test_the_window_follows_the_model(model, given, window):
    assert context_window(Settings(model=model, context_window=given)) == window
