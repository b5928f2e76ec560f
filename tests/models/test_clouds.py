"""Bedrock, Vertex and Azure: their credentials and addresses. Every token comes from a server on loopback."""

import json
import sys

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography.hazmat.primitives.asymmetric import rsa

from assay.change.secrets import mask
from assay.errors import UsageError
from assay.models.cloud_variables import unneeded_cloud_variables
from assay.models.routes import diagnose_route, usable_route
from assay.settings.schema import Settings
from tests.support.model_server import Fail
from tests.support.network import INSIDE, private_pem, serving
from tests.support.providers import AZURE, BEDROCK, KEY, OPENROUTER, VERTEX_CLAUDE, VERTEX_GEMINI
from tests.support.tasks import answer, task

SHORT_LIVED = "only valid for an hour"


@pytest.fixture
def sign_in_server(server, socks, authority, monkeypatch):
    """A token server behind the company's proxy and authority."""
    monkeypatch.setenv("HTTPS_PROXY", f"socks5://{socks.address}")
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    with serving(authority) as running:
        yield running


def test_bedrock_signs_with_a_profile_and_never_repeats_its_token(open_runner, server, tmp_path, monkeypatch):
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    monkeypatch.delenv("AWS_REGION")
    profile = f"region=eu-north-1\naws_access_key_id=ID\naws_secret_access_key=S\naws_session_token={SHORT_LIVED}"
    (tmp_path / "config").write_text(f"[profile work]\n{profile}\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "work")
    server.script = lambda _: Fail(403, f"The canonical string has x-amz-security-token:{SHORT_LIVED}")
    [outcome] = open_runner(BEDROCK, base_url=f"{server.url}?team=a").ask([task()])
    assert "credentials were refused" in outcome.error and SHORT_LIVED not in outcome.error

    [sent] = server.requests
    again = AWSRequest("POST", server.url + sent.path, data=json.dumps(sent.body))
    for name in ("content-type", "x-amz-date", "x-amz-security-token"):
        again.headers[name] = sent.headers[name]
    again.context["timestamp"] = sent.headers["x-amz-date"]
    signer = SigV4Auth(Credentials("ID", "S"), "bedrock", "eu-north-1")
    signature = signer.signature(signer.string_to_sign(again, signer.canonical_request(again)), again)
    assert sent.path.endswith("?team=a") and sent.headers["authorization"].endswith(f"Signature={signature}")


def test_bedrock_assumes_a_role(ask, server, sign_in_server, tmp_path, monkeypatch):
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    (tmp_path / "identity").write_text("from the workflow")
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "identity"))
    monkeypatch.setenv("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/review")
    monkeypatch.setenv("AWS_ENDPOINT_URL_STS", sign_in_server.url)
    sign_in_server.reply = 403, "<ErrorResponse><Error><Message>Not this repository</Message></Error></ErrorResponse>"
    assert "Not this repository" in ask(answer(), model=BEDROCK).error
    expiry = "2999-01-01T00:00:00Z"
    fields = {"AccessKeyId": "ID", "SecretAccessKey": "S", "SessionToken": SHORT_LIVED, "Expiration": expiry}
    xml = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
    for element in ("Credentials", "AssumeRoleWithWebIdentityResult", "AssumeRoleWithWebIdentityResponse"):
        xml = f"<{element}>{xml}</{element}>"
    sign_in_server.reply = 200, xml.replace(expiry, "never")
    assert SHORT_LIVED not in ask(answer(), model=BEDROCK).error
    sign_in_server.reply = 200, xml
    assert ask(answer(), model=BEDROCK).error is None
    assert server.requests[0].headers["x-amz-security-token"] == SHORT_LIVED


@pytest.mark.parametrize("model", [VERTEX_CLAUDE, VERTEX_GEMINI])
def test_vertex_signs_in_with_a_service_account(ask, server, sign_in_server, socks, tmp_path, monkeypatch, model):
    key = private_pem(rsa.generate_private_key(65537, 2048)).decode()
    account = {"type": "service_account", "project_id": "own", "client_email": "a@own.invalid", "private_key": key}
    (tmp_path / "google.json").write_text(json.dumps(account | {"token_uri": sign_in_server.url}))
    monkeypatch.delenv("GOOGLE_CLOUD_PROJECT")
    monkeypatch.setenv("CLOUD_ML_REGION", "europe-west1")
    sign_in_server.reply = 400, '{"error": "invalid_grant", "error_description": "The key was deleted"}'
    error = ask(answer(), model=model).error
    assert "The key was deleted" in error and "gcloud auth" in error and len(sign_in_server.paths) == 1

    sign_in_server.reply = 200, json.dumps({"access_token": SHORT_LIVED, "expires_in": 3600})
    assert SHORT_LIVED not in ask(Fail(503, f"No, {SHORT_LIVED}"), model=model, retry_timeout=0).error
    assert {request.headers["authorization"] for request in server.requests} == {f"Bearer {SHORT_LIVED}"}
    assert "/projects/own/locations/europe-west1/" in server.requests[0].path
    assert len(sign_in_server.paths) == 2 and set(socks.hosts) == {INSIDE}


def test_azure_signs_in_with_entra_id(ask, server, sign_in_server, monkeypatch):
    monkeypatch.delenv("AZURE_OPENAI_API_KEY")
    for name, value in {
        "AUTHORITY_HOST": sign_in_server.url,
        "TENANT_ID": "adfs",  # For any other tenant, the library asks Microsoft whether it knows the host.
        "CLIENT_ID": "assay",
        "CLIENT_SECRET": "made up",
    }.items():
        monkeypatch.setenv(f"AZURE_{name}", value)
    tenant = f"{sign_in_server.url}/adfs"
    endpoints = {"issuer": tenant, "authorization_endpoint": f"{tenant}/authorize", "token_endpoint": f"{tenant}/token"}
    sign_in_server.reply = 200, json.dumps(endpoints | {"access_token": SHORT_LIVED, "expires_in": 3600})
    assert ask(answer(), model=AZURE).error is None
    assert server.requests[0].headers["authorization"] == f"Bearer {SHORT_LIVED}"
    assert "api-key" not in server.requests[0].headers


def test_azure_with_no_credentials_says_so_once(ask, server, monkeypatch, caplog):
    monkeypatch.delenv("AZURE_OPENAI_API_KEY")
    assert "az login" in ask(answer(), model=AZURE).error
    assert not server.requests and not caplog.records


@pytest.mark.parametrize(
    ("name", "address", "version", "path"),
    [
        ("pond", "/", "", "/openai/v1/chat/completions"),
        ("gpt-4o", "/openai/v1/", "2024-10-21", "/openai/v1/responses"),
        ("pond", "", "2024-10-21", "/openai/deployments/pond/chat/completions?api-version=2024-10-21"),
        (
            "pond",
            "/openai/deployments/p/chat/completions?api-version=1",
            "2",
            "/openai/deployments/p/chat/completions?api-version=1",
        ),
        ("pond", "/openai/responses?api-version=1", "", "/openai/responses?api-version=1"),
    ],
)
def test_azure_takes_the_addresses_that_its_portal_shows(
    open_runner, server, monkeypatch, name, address, version, path
):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url + address)
    monkeypatch.setenv("OPENAI_API_VERSION", version)
    assert open_runner(f"azure:{name}").ask([task()])[0].error is None
    assert [request.path for request in server.requests] == [path]


@pytest.mark.parametrize(
    ("model", "variables", "advice"),
    [
        (BEDROCK, {"AWS_REGION": ""}, "Set AWS_REGION"),
        (BEDROCK, {"AWS_REGION": "the north"}, "the north"),
        (BEDROCK, {"AWS_BEARER_TOKEN_BEDROCK": ""}, "found no credentials"),
        (BEDROCK, {"AWS_BEARER_TOKEN_BEDROCK": "", "AWS_PROFILE": "absent"}, "absent"),
        (BEDROCK, {"AWS_BEARER_TOKEN_BEDROCK": "", "AWS_ACCESS_KEY_ID": "ID"}, "missing: AWS_SECRET_ACCESS_KEY"),
        (VERTEX_GEMINI, {"GOOGLE_APPLICATION_CREDENTIALS": "absent.json"}, "absent.json was not found"),
        (VERTEX_CLAUDE, {"GOOGLE_APPLICATION_CREDENTIALS": ""}, "gcloud auth"),
        (VERTEX_CLAUDE, {"GOOGLE_APPLICATION_CREDENTIALS": '{"private_key": "pasted"}'}, "the path of"),
        (VERTEX_CLAUDE, {"GOOGLE_CLOUD_PROJECT": ""}, "Set GOOGLE_CLOUD_PROJECT"),
        (OPENROUTER, {"OPENROUTER_API_KEY": ""}, "Set OPENROUTER_API_KEY"),
        ("openrouter:gpt-4o", {}, "start with the model's maker"),
    ],
)
def test_what_is_missing_is_named(ask, server, monkeypatch, model, variables, advice):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match=advice) as raised:
        ask(answer(), model=model)
    assert not server.requests and "pasted" not in str(raised.value)


def test_the_doctor_names_a_missing_extra_or_address(monkeypatch):
    assert "AZURE_OPENAI_ENDPOINT" in diagnose_route(Settings(model=AZURE))[1]
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "http://127.0.0.1:9")
    for model, module in [(BEDROCK, "boto3"), (AZURE, "azure")]:
        monkeypatch.setitem(sys.modules, module, None)
        ready, advice = diagnose_route(Settings(model=model))
        assert not ready and f"pip install '.[{model.partition(':')[0]}]'" in advice
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    assert diagnose_route(Settings(model=AZURE))[0]


def test_a_forks_run_does_not_count_on_the_machines_identity(monkeypatch):
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    settings = Settings(model=BEDROCK)
    assert "this machine's identity" in diagnose_route(settings)[1]
    with pytest.raises(UsageError, match="needs credentials"):
        usable_route(settings, machine_identity=False)
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert usable_route(settings, machine_identity=False) and "AWS_PROFILE" in diagnose_route(settings)[1]


def test_a_program_gets_only_the_clouds_that_it_uses(monkeypatch, tmp_path):
    names = {"AWS_BEARER_TOKEN_BEDROCK", "GOOGLE_API_KEY", "AZURE_OPENAI_API_KEY", "OPENROUTER_API_KEY"}
    for name in names:
        monkeypatch.setenv(name, f"made up for {name}")
        assert mask(f"is made up for {name}") == "is [masked secret]"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    assert names <= unneeded_cloud_variables("claude", []) & unneeded_cloud_variables("codex", [])
    (tmp_path / "settings.json").write_text('{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}')
    assert names - unneeded_cloud_variables("claude", []) == {"AWS_BEARER_TOKEN_BEDROCK"}
    provider = ["-c", 'model_providers={azure = {env_key = "AZURE_OPENAI_API_KEY"}}']
    assert names - unneeded_cloud_variables("codex", provider) == {"AZURE_OPENAI_API_KEY"}


@pytest.mark.parametrize(
    "fault",
    [
        Fail(400, "This model doesn't support tool use in streaming mode."),
        Fail(400, "The maximum tokens you requested exceeds the model limit of 10000. Try again with a lower value."),
        Fail(429, "Too many tokens, please wait before trying again."),
        Fail(424, "The system encountered an unexpected error during processing. Try your request again."),
    ],
)
def test_bedrocks_own_refusals_are_overcome(ask, server, fault):
    assert ask(fault, answer(), model="bedrock:us.amazon.nova-pro-v1:0").error is None
    assert len(server.requests) == 2
