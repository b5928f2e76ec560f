import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from assay.errors import UsageError
from assay.models.providers import Provider
from assay.models.routes import diagnose_route, parse_route
from assay.settings.schema import Settings
from assay.store.answers import load_answer
from tests.support.model_server import Fail, Say, in_turn
from tests.support.providers import ANTHROPIC, GOOGLE, KEY, OLLAMA, OPENAI, READ, REASONING, address_for, every_provider
from tests.support.tasks import TOKEN, answer, task, titles


@every_provider
def test_look_ups_then_an_answer_that_is_stored_masked(open_runner, server, database, model):
    calls = [("read", {"path": "keys.py"}), ("old_version", {"path": "app.py"}), ("read", {}), ("rm", {})]
    server.script = in_turn(Say(calls=calls), answer(TOKEN, "<think> stays </think>"))
    first, second = (open_runner(model, base_url=address_for(model, server)) for _ in range(2))
    [outcome] = first.ask([task(TOKEN)])
    assert (titles(outcome), outcome.error) == (["[masked secret]", "<think> stays </think>"], None)
    seen = server.requests[1].prompt
    assert all(part in seen for part in ("TOKEN =", "sum(items)", "Bad arguments", "no such tool"))
    assert TOKEN not in seen + load_answer(database, outcome.task_id).answer
    assert first.usage.calls == 2 and first.usage.input_tokens > 0
    assert (first.usage.cost_usd is None) == (model == OLLAMA)

    assert second.ask([task(TOKEN)]) == [outcome]
    assert (len(server.requests), second.usage.calls, second.usage.cached) == (2, 0, 1)


@every_provider
@pytest.mark.parametrize(("status", "requests"), [(401, 1), (404, 1), (429, 3), (503, 3)])
def test_only_passing_faults_are_retried(ask, server, database, model, status, requests):
    outcome = ask(Fail(status, f"no, {KEY}"), model=model, retry_timeout=0)
    assert (outcome.answer, len(server.requests)) == (None, requests)
    assert str(status) in outcome.error and KEY not in outcome.error
    assert load_answer(database, outcome.task_id) is None


@every_provider
@pytest.mark.parametrize("body", [b"<html>Sign in</html>", b"{}", b"[]"])
def test_a_malformed_response_is_survived(ask, model, body):
    assert titles(ask(Fail(200, body=body), answer("a"), model=model)) == ["a"]


@every_provider
def test_reasoning_alone_is_no_answer(ask, model):
    outcome = ask(Say(reasoning=answer("draft")), model=model)
    assert outcome.answer is None and outcome.error and "draft" not in outcome.error


@every_provider
def test_truncation_keeps_the_whole_findings_but_is_not_stored(ask, database, model):
    outcome = ask(Say(answer("a", "b", "third")[:-6], cut_off=True), model=model)
    assert titles(outcome) == ["a", "b"] and "cut off" in outcome.error
    assert load_answer(database, outcome.task_id) is None


@every_provider
def test_the_last_turn_has_no_tools(ask, server, model):
    assert titles(ask(READ, READ, answer("a"), model=model, max_turns=3)) == ["a"]
    first, _, last = server.requests
    assert (first.body.get("tools") or first.body["toolConfig"]["tools"]) and "No more look-ups" in last.prompt
    assert not last.body.get("tools") or last.body["tool_choice"] in ("none", {"type": "none"})


@pytest.mark.parametrize(
    ("model", "wording"),
    [
        (OPENAI, "This model's maximum context length is 8192 tokens."),
        (OPENAI, "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it"),
        (ANTHROPIC, "prompt is too long: 210000 tokens > 200000 maximum"),
        (GOOGLE, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."),
    ],
)
def test_overflow(ask, server, model, wording):
    assert ask(Fail(400, wording), model=model).too_large and len(server.requests) == 1


def test_overflow_from_a_look_up_costs_only_the_look_up(ask, server):
    assert titles(ask(READ, Fail(400, "maximum context length"), answer("a"))) == ["a"]
    assert "sum(items" not in server.requests[-1].prompt


def test_a_prompt_that_ollama_cut_silently_is_too_large(ask):
    long = task("word " * 8000)
    assert ask(Say(answer(), input_tokens=4096), model=OLLAMA, asked=long).too_large
    assert ask(answer(), model=OLLAMA, asked=long).error is None


def test_an_invalid_answer_is_asked_again_with_the_error(ask, server):
    assert titles(ask({"findings": [{}]}, answer("a"))) == ["a"]
    assert "findings.0.title: Field required" in server.requests[1].prompt


@pytest.mark.parametrize("refusal", [Fail(400, "x does not support tools"), Fail(500, "tools param requires --jinja")])
def test_a_server_that_refuses_tools_is_asked_without(ask, server, refusal):
    assert titles(ask(refusal, answer("a"), retries=0)) == ["a"]
    assert ["tools" in request.body for request in server.requests] == [True, False]


def test_the_shared_prefix_is_cached_by_anthropic(ask, server):
    ask(answer(), model=ANTHROPIC, asked=task("Shared. Own.", shared_prefix=7))
    block = server.requests[0].body["messages"][0]["content"][0]
    assert block["text"] == "Shared." and block["cache_control"]


@pytest.mark.parametrize(
    ("limit", "requests"),
    [({"max_tokens": 10}, 0), ({"max_cost": 1e-6}, 0), ({"max_tokens": 900}, 1), ({"max_cost": 0.002}, 1)],
)
def test_spending_stops_at_its_limits(ask, server, limit, requests):
    outcome = ask(Say(calls=READ.calls, input_tokens=1000), **limit)
    assert next(iter(limit)) in outcome.error and len(server.requests) == requests


def test_a_model_that_never_stops_looking_or_never_replies(ask, server):
    assert "max_turns" in ask(READ, max_turns=2).error
    server.latency = 60
    assert "model_timeout" in ask(answer(), model_timeout=0.05).error


def test_threads_share_the_slots_and_never_pay_twice(open_runner, server):
    pair, inside, crowds = threading.Barrier(2, timeout=30), set(), []

    def script(prompt):
        inside.add(prompt)
        crowds.append(len(inside))
        pair.wait()
        inside.remove(prompt)
        return answer(prompt[0])

    server.script = script
    shared = open_runner(OPENAI, base_url=server.url, concurrency=2)
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(shared.ask, [[task(letter) for letter in word] for word in ("aba", "cd")]))
    assert [[titles(outcome)[0] for outcome in outcomes] for outcomes in results] == [list("aba"), list("cd")]
    assert (max(crowds), len(server.requests)) == (2, 4)


CHILD = """
import sys
from assay.change.model import Change
from assay.change.tree import MemoryTree
from assay.models.runner import CachedTaskRunner
from assay.settings.schema import Settings
from assay.store.database import Database
from tests.support.tasks import task

settings = Settings(model="openai:x", base_url=sys.argv[1], concurrency=1)
with CachedTaskRunner(settings, Database(), Change(MemoryTree({}), MemoryTree({}), "", "", ())) as open_runner:
    open_runner.ask([task(prompt) for prompt in sys.argv[2:]])
print(open_runner.usage.cached, "pydantic_ai" in sys.modules)
"""


def test_ctrl_c_loses_no_answer_and_a_stored_answer_imports_no_provider(server):
    hanging = threading.Event()

    def script(prompt):
        if prompt.startswith("slow"):
            hanging.set()
            server.closed.wait()
        return answer()

    server.script = script
    restore = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", restore + CHILD, server.url, "quick"]
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    with subprocess.Popen([*command, "slow"], env=env, stderr=subprocess.DEVNULL) as child:
        try:
            assert hanging.wait(180)
            child.send_signal(signal.SIGINT)
            assert child.wait(60) != 0
        finally:
            child.kill()
    assert subprocess.check_output(command, env=env, text=True) == "1 False\n"


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"model": "gpt-4o"}, "openai:NAME"),
        ({"model": "openai:"}, "needs a model's name"),
        ({"model": ANTHROPIC}, "ANTHROPIC_API_KEY"),
        ({"model": OPENAI}, "OPENAI_API_KEY"),
        ({"model": OPENAI, "base_url": "localhost:8080"}, "http://"),
    ],
)
def test_a_route_that_cannot_work_is_refused_at_once(open_runner, settings, advice):
    with pytest.raises(UsageError, match=advice) as raised:
        open_runner(**settings)
    assert diagnose_route(Settings(**settings)) == (False, str(raised.value))


def test_a_compatible_server_needs_no_key(ask, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert titles(ask(answer("a"), model="OpenAI:local")) == ["a"]
    assert KEY not in json.dumps(server.requests[0].headers)


def test_after_an_invalid_answer_the_schema_is_enforced_where_the_server_can(ask, server):
    assert ask("no JSON here", Fail(400, "This response_format type is unavailable"), {"findings": []}).answer
    assert ["response_format" in request.body for request in server.requests] == [False, True, False]


def test_an_address_can_choose_the_responses_api_and_nothing_is_kept_there(ask, server):
    assert titles(ask(READ, "no JSON here", answer("a"), model=REASONING)) == ["a"]
    assert {(request.path, request.body["store"]) for request in server.requests} == {("/responses", False)}
    last = server.requests[-1].body
    assert last["tools"] and "response_format" not in last
    assert "sealed" in [item.get("encrypted_content") for item in last["input"]]


def test_openai_itself_gets_the_responses_api_for_any_model(server):
    providers = [Provider(parse_route(REASONING), Settings(base_url=address)) for address in (None, server.base_url)]
    for provider in providers:
        provider.close()
    assert [type(each.connection.model).__name__ for each in providers] == ["OpenAIResponsesModel", "OpenAIChatModel"]


def test_a_request_above_the_rate_limit_itself_is_not_waited_for(ask, server):
    outcome = ask(Fail(429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 41000."))
    assert outcome.too_large and len(server.requests) == 1


def test_a_tool_call_that_gemini_garbled_is_asked_again(ask):
    garbled = json.dumps({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}).encode()
    assert titles(ask(Fail(200, body=garbled), answer("a"), model=GOOGLE)) == ["a"]


def test_an_answer_is_not_taken_once_ollama_has_dropped_the_task(ask, server):
    blind = Say(answer("blind"), input_tokens=700)
    assert titles(ask(READ, blind, answer("a"), model=OLLAMA, asked=task("word " * 3000))) == ["a"]
    assert "sum(items" not in server.requests[-1].prompt
