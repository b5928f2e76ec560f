"""Gateways that answer otherwise than the provider behind them."""

import httpx2
import pytest

from assay.models.wire import may_explain_a_fault
from tests.support.model_server import Fail, Say, in_turn
from tests.support.providers import ANTHROPIC, GOOGLE, OPENAI, READ, REASONING
from tests.support.tasks import answer, task, titles


@pytest.mark.parametrize("model", [OPENAI, REASONING, ANTHROPIC, GOOGLE])
def test_a_whole_reply_to_a_request_for_a_stream_is_paid_for_once(ask, server, model):
    server.streams = False
    assert titles(ask(READ, answer("a"), model=model, retries=0)) == ["a"]
    assert len(server.requests) == 2


def test_giving_up_streams_takes_no_retry(ask):
    assert titles(ask(Say(answer("a"), breaks="ends"), retries=1, retry_timeout=0)) == ["a"]


@pytest.mark.parametrize(
    ("refusal", "streams_and_has_tools"),
    [
        (Fail(404, "No endpoints found that support tool use."), (True, False)),
        (Fail(500, "Cannot use tools with stream"), (False, True)),
        (Fail(400, "This model doesn't support tool use in streaming mode."), (False, True)),
    ],
)
def test_only_what_is_refused_is_left_out(ask, server, refusal, streams_and_has_tools):
    assert ask(refusal, answer(), retries=0).error is None
    assert (server.requests[1].is_streamed, "tools" in server.requests[1].body) == streams_and_has_tools


def test_flagged_content_is_not_blamed_on_the_key(ask):
    outcome = ask(Fail(403, "Your input was flagged"))
    assert outcome.refused and "flagged" in outcome.error and "key" not in outcome.error


@pytest.mark.parametrize(("kind", "is_whole"), [("text/html", True), ("application/json", True), ("text/plain", False)])
def test_a_body_in_chunks_is_whole_if_its_type_says_so(kind, is_whole):
    assert may_explain_a_fault(httpx2.Response(200, headers={"Content-Type": kind})) == is_whole


@pytest.mark.parametrize("model", [REASONING, "openai:gpt-6.2-sol"])
def test_a_model_that_cannot_reason_beside_tools_over_chat_completions_still_answers(open_runner, server, model):
    server.script = in_turn(answer("a"))
    address = f"{server.url}/openai/deployments/pond?api-version=2024-10-21"
    assert titles(open_runner(model, base_url=address, retries=0).ask([task()])[0]) == ["a"]
    [request] = server.requests
    assert ("tools" in request.body) == (request.body["reasoning_effort"] == "none")


def test_the_password_of_an_address_is_masked(open_runner, server):
    server.script = in_turn(Fail(401, "Refused pond-water-9, sent as bWU6cG9uZC13YXRlci05"))
    [outcome] = open_runner(OPENAI, base_url=server.url.replace("//", "//me:pond-water-9@")).ask([task()])
    assert outcome.error.endswith("Refused [key], sent as [key]")
