import re

import pytest

from assay.models.provider_specs import PROVIDERS
from tests.support.github import faults
from tests.support.model_server import Fail, ModelServer, Say
from tests.support.providers import credentials


def reading(prompt):
    word = re.search(r"\b[0-9a-f]{8}\b", prompt)
    return {"word": word[0]} if word else Say(calls=[("read", {"path": "word.txt"})])


@pytest.fixture
def doctor(repo, assay, monkeypatch, tmp_path):
    for name, value in (credentials(tmp_path) | {"OPENAI_API_KEY": "a-key-for-tests"}).items():
        monkeypatch.setenv(name, value)

    def run(server, model="openai:small", flags=("--online",)):
        return assay("doctor", "-C", repo.path, "--model", model, "--base-url", server.base_url, *flags)

    return run


@pytest.mark.parametrize(
    "model",
    [f"{kind}:maker/small" if kind == "openrouter" else f"{kind}:small" for kind in PROVIDERS if kind != "ollama"],
)
def test_a_working_model_is_asked_every_time_and_only_when_told(doctor, model):
    with ModelServer(reading) as server:
        assert (doctor(server, model, flags=()).code, server.requests) == (0, [])
        for requests in (2, 4):
            result = doctor(server, model)
            assert (result.code, len(server.requests)) == (0, requests)
            assert "read a file with its tools." in result.out


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Fail(401, "Incorrect API key: a-key-for-tests"), "check OPENAI_API_KEY"),
        (Fail(403, "Project has no access"), "not permitted"),
        (Fail(404, "model: small\x1b[2J"), "no such model"),
        (Fail(400, "The model `small` has been decommissioned"), "is retired"),
        ("Hello.", "no JSON object"),
    ],
)
def test_what_is_wrong_with_a_model(doctor, reply, said):
    with ModelServer(lambda _: reply) as server:
        result = doctor(server)
    assert (result.code, said in result.out) == (2, True)
    assert "a-key-for-tests" not in result.out and "\x1b" not in result.out


def test_a_server_without_tools(doctor):
    def script(_):
        return Fail(400, "small does not support tools") if server.requests[-1].body.get("tools") else {"word": ""}

    with ModelServer(script) as server:
        result = doctor(server)
    assert (result.code, "did not read a file" in result.out) == (0, True)


def test_a_coming_retirement(doctor, monkeypatch):
    from anthropic.resources.messages.messages import DEPRECATED_MODELS

    monkeypatch.setitem(DEPRECATED_MODELS, "small", "May 1st")
    with ModelServer(reading) as server:
        result = doctor(server, "anthropic:small")
    assert (result.code, result.out.count("end-of-life on May 1st")) == (0, 1)


@pytest.fixture
def clone(github, tmp_path):
    github.repo("acme/shop", private=True).grant("dana", "read")
    return github.pull({"a.py": "x = 1\n"}, {"a.py": "x = 2\n"}).repo.clone(tmp_path / "clone").path


@pytest.mark.parametrize(
    ("token", "code", "said"),
    [
        (lambda github: github.token, 0, "reviewer can read acme/shop"),
        (lambda github: github.actions_token(contents="read", pull_requests="write"), 0, "[bot] can read"),
        (lambda github: github.token_for("dana"), 0, "dana has no write access"),
        (lambda github: github.token_for("stranger"), 2, "cannot see it"),
        (lambda github: github.actions_token(pull_requests="write"), 2, "need permission"),
        (lambda github: github.actions_token(contents="read"), 2, "need permission"),
        (lambda _: "expired", 2, "wrong or have expired"),
        (lambda _: "", 0, "It was not tried. Set GITHUB_TOKEN"),
    ],
)
def test_what_a_token_can_do(github, clone, assay, monkeypatch, token, code, said):
    monkeypatch.setenv("GITHUB_TOKEN", token(github))
    result = assay("doctor", "--online", "-C", clone)
    assert (result.code, said in result.out, github.writes) == (code, True, []), result.out


def test_a_rate_limit_is_not_taken_for_a_missing_permission(github, clone, assay):
    github.fail("GET", "/pulls$", faults.RateLimit(403, retry_after=30))
    result = assay("doctor", "--online", "-C", clone)
    assert (result.code, "rate limit" in result.out, "need permission" in result.out) == (2, True, False)
