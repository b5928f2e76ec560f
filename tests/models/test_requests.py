"""What each provider's server really receives, and what comes of its errors."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from assay.models.catalogue import context_window
from assay.settings.schema import Settings
from tests.support.model_server import Fail, ModelServer, Say, in_turn
from tests.support.network import INSIDE
from tests.support.providers import (
    ANTHROPIC,
    AZURE,
    BEDROCK,
    GOOGLE,
    KEY,
    OLLAMA,
    OPENAI,
    OPENROUTER,
    READ,
    REASONING,
    VERTEX_CLAUDE,
    VERTEX_GEMINI,
    address_for,
    every_provider,
)
from tests.support.tasks import answer, task, titles

VERTEX = "projects/pond/locations/global/publishers"
STREAM_GEMINI = "models/gemini-3.8-flash:streamGenerateContent"
CLAUDES = [ANTHROPIC, BEDROCK, VERTEX_CLAUDE, OPENROUTER]


def cache_marks(value):
    text = json.dumps(value)
    return text.count('"cache_control"') + text.count('"cachePoint"')


@pytest.mark.parametrize(
    ("model", "path", "header", "reasoning"),
    [
        (ANTHROPIC, "/v1/messages", "authorization", '"budget_tokens": 16384'),
        (REASONING, "/responses", "authorization", '"effort": "high"'),
        (GOOGLE, f"/v1beta/{STREAM_GEMINI}", "x-goog-api-key", 'level": "high"'),
        (OLLAMA, "/v1/chat/completions", None, '"reasoning_effort": "high"'),
        (BEDROCK, "/model/us.anthropic.claude-opus-4-7/converse-stream", "authorization", '"effort": "high"'),
        ("bedrock:us.anthropic.claude-haiku-4-5-20251001-v1:0", "/converse-stream", "authorization", '"budget_tokens"'),
        (
            "bedrock:arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-4-7",
            "/converse-stream",
            "authorization",
            '"effort": "high"',
        ),
        (
            VERTEX_CLAUDE,
            f"/v1/{VERTEX}/anthropic/models/claude-opus-4-7:streamRawPredict",
            "authorization",
            '"effort": "high"',
        ),
        ("vertex:claude-haiku-4-5@20251001", ":streamRawPredict", "authorization", '"budget_tokens"'),
        (VERTEX_GEMINI, f"/v1beta1/{VERTEX}/google/{STREAM_GEMINI}", "authorization", 'level": "high"'),
        (AZURE, "/openai/v1/responses", "api-key", '"effort": "high"'),
        (OPENROUTER, "/chat/completions", "authorization", '"effort": "high"'),
    ],
)
def test_reasoning_cap_caching_and_streaming(ask, server, model, path, header, reasoning):
    outcome = ask(answer("a"), model=model, effort="high", asked=task("Shared. Own.", shared_prefix=7))
    [request] = server.requests
    assert titles(outcome) == ["a"] and urlsplit(request.path).path.endswith(path)
    assert header is None or request.headers[header].removeprefix("Bearer ") == KEY
    assert reasoning in json.dumps(request.body).lower()
    assert request.cap == 64_000 and request.is_streamed
    # The others cache a repeated start by themselves.
    assert cache_marks(request.body) == (2 if "claude" in model else 0)
    assert request.prompt.replace("\n", "").startswith("Shared. Own.")


@pytest.mark.parametrize("model", CLAUDES)
def test_each_look_up_turn_is_cached_within_the_limit_on_marks(ask, server, model):
    many = Say(calls=READ.calls * 12, reasoning="Hm.")
    outcome = ask(*[READ] * 4, many, answer("a"), model=model, asked=task("Shared. Own.", shared_prefix=7))
    assert titles(outcome) == ["a"] and len(server.requests) == 6
    for request in server.requests[1:]:
        messages = request.body["messages"]
        assert cache_marks(messages[0]) == cache_marks(messages[-1]) == 1
        assert cache_marks(request.body) <= 4
    if model == BEDROCK:  # It looks back only 20 blocks for the last turn's mark, so that is marked again.
        assert cache_marks(server.requests[-1].body["messages"][-3]) == 1


def test_the_verifiers_material_is_cached(repo, assay, server):
    repo.commit({"app.py": "x = 1\n"})
    (repo.path / "app.py").write_text("x = 1 / 0\n")
    finding = {"path": "app.py", "quote": "x = 1 / 0", "title": "It divides by zero", "body": "It always raises."}
    found = {"findings": [finding | {"severity": "major", "category": "correctness", "confidence": 0.9}]}
    server.script = lambda prompt: {"decisions": []} if "You are the judge" in prompt else found
    assay("review", "-C", repo.path, "--model", ANTHROPIC, "--base-url", server.url)
    judging = next(request for request in server.requests if "You are the judge" in request.prompt)
    material, comments = judging.body["messages"][0]["content"]
    assert material["cache_control"] and "x = 1 / 0" in material["text"]
    assert "It divides by zero" in comments["text"] and "It divides by zero" not in material["text"]


@pytest.mark.parametrize(
    "model", [BEDROCK, VERTEX_CLAUDE, VERTEX_GEMINI, AZURE, OPENROUTER, "openrouter:openai/gpt-6.2-sol"]
)
def test_prices_and_windows_are_known(open_runner, server, model):
    runner = open_runner(model, base_url=server.url)
    runner.ask([task()])
    assert runner.usage.cost_usd > 0 and not runner.usage.assumed_cost_usd
    assert context_window(Settings(model=model)) == 200_000


@every_provider
def test_the_query_of_an_address_is_kept_and_its_secret_is_not_repeated(open_runner, server, model):
    server.script = in_turn(Fail(404, "No route for code=open-sesame"))
    address = f"{address_for(model, server)}/?team=a%20b&team=c&code=open-sesame"
    [outcome] = open_runner(model, base_url=address).ask([task()])
    sent = urlsplit(server.requests[0].path)
    assert parse_qsl(sent.query)[-3:] == [("team", "a b"), ("team", "c"), ("code", "open-sesame")]
    assert "//" not in sent.path and "No route for" in outcome.error and "sesame" not in outcome.error


@every_provider
def test_a_gateways_own_words_are_passed_on(open_runner, server, model):
    runner = open_runner(model, base_url=address_for(model, server), retries=0)
    for status, body in [
        (403, b'{"error": "denied", "error_description": "Ask the platform team"}'),
        (400, b'[{"verdict": {"why": "Ask the platform team"}}]'),
        (402, b'"Ask the platform team"'),
        (404, b"Ask the platform team \xff"),
        (502, b"<html><style>p {}</style><p>Ask the\n<b>platform</b> team</p></html>"),
        (200, b"<html><p>Ask the platform team</p></html>"),
        (200, b'{"error": {"message": "Ask the platform team"}}'),
    ]:
        server.script = in_turn(Fail(status, body=body))
        [outcome] = runner.ask([task()])
        assert "Ask the platform team" in outcome.error and "<" not in outcome.error, body
        assert status == 200 or f"HTTP {status}" in outcome.error


@every_provider
def test_a_companys_proxy_and_authority(open_runner, server, socks, authority, monkeypatch, model):
    monkeypatch.setenv("ALL_PROXY", f"socks://{socks.address}")
    with ModelServer(tls=authority.server_context()) as inside:
        address = address_for(model, inside).replace("127.0.0.1", INSIDE)
        [refused] = open_runner(model, base_url=address).ask([task()])
        assert "certificate is not trusted" in refused.error and "SSL_CERT_FILE" in refused.error
        assert socks.hosts == [INSIDE] * (1 + (model == OLLAMA))  # No retry. Ollama is first asked for its window.

        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(authority.file))
        assert open_runner(model, base_url=address).ask([task()])[0].error is None


@pytest.mark.parametrize("model", [OPENAI, GOOGLE, BEDROCK])
@pytest.mark.parametrize(
    ("proxy", "said"),
    [
        ("socks5://me:guessed@{}", "The proxy refused"),
        ("socks4://{}", "ALL_PROXY must start with"),
        ("http://me:guessed@host:port", "is not an address"),
        ("socks5://me:guessed@127.0.0.1:9", "through the proxy 127.0.0.1:9"),
    ],
)
def test_a_proxy_that_does_not_work_is_named(ask, socks, monkeypatch, model, proxy, said):
    socks.password = "right"
    monkeypatch.setenv("all_proxy", proxy.format(socks.address))
    error = ask(answer(), model=model).error
    assert said in error and "guessed" not in error
    monkeypatch.setenv("NO_PROXY", "example.invalid, 127.0.0.0/8")
    assert ask(answer(), model=model).error is None
