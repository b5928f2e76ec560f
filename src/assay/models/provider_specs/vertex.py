"""Google Cloud's Vertex AI, for Gemini and Claude."""

import threading
import warnings
from typing import TYPE_CHECKING

from assay.errors import UsageError
from assay.models.provider_specs.anthropic import claude
from assay.models.provider_specs.google import http_options
from assay.models.provider_specs.spec import Connection, CredentialChain, ProviderSpec, first_set

if TYPE_CHECKING:
    from google.auth.credentials import Credentials

    from assay.models.wire import Wire


_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_CHAIN = CredentialChain(
    ("GOOGLE_APPLICATION_CREDENTIALS",),
    lambda: [
        f"{folder}/application_default_credentials.json"
        for folder in [first_set("CLOUDSDK_CONFIG") or f"{first_set('APPDATA') or '~/.config'}/gcloud"]
    ],
    "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a key file.",
)


def _check(name: str, key: str | None, address: str | None) -> None:
    if "{" in (first_set("GOOGLE_APPLICATION_CREDENTIALS") or ""):  # Google's library would quote the key in its error.
        raise UsageError("GOOGLE_APPLICATION_CREDENTIALS must be the path of a key file, not what the file holds.")


def _connect(name: str, key: str | None, wire: "Wire") -> Connection:
    import google.auth
    from google.auth.exceptions import GoogleAuthError
    from google.auth.transport.requests import Request

    from assay.network.clients import requests_session

    request, lock = Request(requests_session()), threading.Lock()
    try:
        with warnings.catch_warnings(action="ignore"):  # Of a missing quota project, which Vertex does not need.
            credentials, own_project = google.auth.default([_SCOPE], request)
    except GoogleAuthError as error:
        said = str(error.args[0]).partition(". ")[0].rstrip(".")
        raise UsageError(f"The route `vertex` has no usable credentials: {said}. {_CHAIN.advice}") from None
    project = first_set("GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID") or own_project
    if not (project := project or credentials.quota_project_id):
        raise UsageError("The route `vertex` needs a project. Set GOOGLE_CLOUD_PROJECT.")
    location = first_set("GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION") or "global"

    def sign_in() -> None:
        with lock:
            if not credentials.valid:
                credentials.refresh(request)  # type: ignore[no-untyped-call]

    connect = _claude if name.startswith("claude") else _gemini
    return connect(name, credentials, project, location, wire)._replace(sign_in=sign_in)


def _claude(name: str, credentials: "Credentials", project: str, location: str, wire: "Wire") -> Connection:
    from anthropic import AsyncAnthropicVertex

    root = wire.root and f"{wire.root_without('/v1')}/v1"
    client = AsyncAnthropicVertex(
        region=location, project_id=project, credentials=credentials, base_url=root, http_client=wire.client
    )
    return claude(name, client)


def _gemini(name: str, credentials: "Credentials", project: str, location: str, wire: "Wire") -> Connection:
    from google.genai import Client
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    options = http_options(wire, "v1beta1")
    client = Client(vertexai=True, credentials=credentials, project=project, location=location, http_options=options)
    return Connection(GoogleModel(name, provider=GoogleCloudProvider(client=client)))


SPEC = ProviderSpec(
    _connect,
    "Gemini or Claude on Google Cloud; needs application default credentials",
    chain=_CHAIN,
    check=_check,
    listings=lambda name: [("google", name)],
    suggested_model="claude-sonnet-5-5",
    workflow_secrets=("GOOGLE_CREDENTIALS",),
    # A fork's run has no secrets, and goes on without a model.
    workflow_step="{uses: google-github-actions/auth@v3, continue-on-error: true, "
    'with: {credentials_json: "${{ secrets.GOOGLE_CREDENTIALS }}"}}',
)
