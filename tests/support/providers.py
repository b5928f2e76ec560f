"""One model of each protocol, for tests against `ModelServer`."""

import json

import pytest

from tests.support.model_server import Say

KEY = "key-for-tests"
OPENAI, ANTHROPIC, GOOGLE, OLLAMA = "openai:gpt-4o", "anthropic:claude-haiku-4-5", "google:gemini-3.8-flash", "ollama:x"
REASONING = "openai:gpt-5.6-terra"
BEDROCK, AZURE = "bedrock:us.anthropic.claude-opus-4-7", "azure:gpt-5.6-terra"
VERTEX_CLAUDE, VERTEX_GEMINI = "vertex:claude-opus-4-7", "vertex:gemini-3.8-flash"
OPENROUTER = "openrouter:anthropic/claude-opus-4.7"
MODELS = [OPENAI, REASONING, ANTHROPIC, GOOGLE, OLLAMA, BEDROCK, VERTEX_CLAUDE, VERTEX_GEMINI, AZURE, OPENROUTER]
every_provider = pytest.mark.parametrize("model", MODELS)
READ = Say(calls=[("read", {"path": "app.py"})])


def address_for(model, server):
    return f"{server.url}/responses" if model == REASONING else server.url


def credentials(folder):
    """Made-up variables for every provider. Google's file holds a token that is still valid, so none is fetched."""
    user = {"type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": "c"}
    (folder / "google.json").write_text(json.dumps(user | {"token": KEY, "expiry": "2999-01-01T00:00:00Z"}))
    keys = {f"{name}_API_KEY": KEY for name in ("OPENAI", "ANTHROPIC", "GOOGLE", "AZURE_OPENAI", "OPENROUTER")}
    return keys | {
        "AWS_BEARER_TOKEN_BEDROCK": KEY,
        "AWS_REGION": "eu-west-1",
        "GOOGLE_APPLICATION_CREDENTIALS": str(folder / "google.json"),
        "GOOGLE_CLOUD_PROJECT": "pond",
    }
