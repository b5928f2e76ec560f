"""Azure OpenAI, where a model goes by the name of its deployment."""

import logging
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import quote

from assay.errors import UsageError
from assay.models.provider_specs.openai import chat_completions, responses
from assay.models.provider_specs.spec import Connection, CredentialChain, ProviderSpec, first_set, require_extra

if TYPE_CHECKING:
    from assay.models.wire import Wire


_SCOPE = "https://cognitiveservices.azure.com/.default"
_TOKEN_VARIABLE = "AZURE_OPENAI_AD_TOKEN"
_OPENAIS_OWN = re.compile(r"gpt-\d|o\d", re.IGNORECASE)


def _check(name: str, key: str | None, address: str | None) -> None:
    if not address:
        raise UsageError(
            "The route `azure` needs your resource's address. "
            "Set AZURE_OPENAI_ENDPOINT or --base-url, such as https://NAME.openai.azure.com."
        )
    if not key and not first_set(_TOKEN_VARIABLE):
        require_extra("azure.identity", "Without AZURE_OPENAI_API_KEY, the route `azure`", "azure")


def _connect(name: str, key: str | None, wire: "Wire") -> Connection:
    from openai import AsyncOpenAI
    from pydantic_ai.providers.azure import AzureProvider

    if "api-version=" not in wire.query and (version := first_set("OPENAI_API_VERSION")) and not _is_v1(wire):
        wire.query = "&".join(filter(None, [wire.query, f"api-version={quote(version)}"]))
    root = _api_root(name, wire)
    fetch_token = None if key else _token_source()
    # The versioned API reads a key only from this header.
    headers = {"api-key": key} if key else None
    client = AsyncOpenAI(base_url=root, api_key=key or "none", default_headers=headers, http_client=wire.client)

    def sign_in() -> None:
        if fetch_token:
            client.api_key = fetch_token()

    uses_responses = (wire.root or "").endswith("/responses") or (root.endswith("/v1") and _OPENAIS_OWN.match(name))
    protocol = responses if uses_responses else chat_completions
    return protocol(name, AzureProvider(openai_client=cast(Any, client)))._replace(sign_in=sign_in)


def _is_v1(wire: "Wire") -> bool:
    return (wire.root_without("/responses", "/chat/completions") or "").endswith("/v1")


def _api_root(name: str, wire: "Wire") -> str:
    """The address is the resource's, or one that the portal shows for a deployment. With no version it means v1."""
    root = wire.root_without("/responses", "/chat/completions") or ""
    if _is_v1(wire) or "/deployments/" in root or root.endswith("/models"):
        return root
    root = root.removesuffix("/openai") + "/openai"
    if "api-version=" not in wire.query:
        return f"{root}/v1"
    return root if (wire.root or "").endswith("/responses") else f"{root}/deployments/{quote(name, safe='')}"


def _token_source() -> Callable[[], str]:
    if token := first_set(_TOKEN_VARIABLE):
        return lambda: token
    from azure.core.pipeline.transport import RequestsTransport
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    from assay.network.clients import requests_session

    for name in ("azure", "msal"):  # They would print each failure, unmasked, beside our own report of it.
        logging.getLogger(name).propagate = False
        logging.getLogger(name).handlers = [logging.NullHandler()]
    transport = RequestsTransport(session=requests_session(), session_owner=False)
    try:
        return get_bearer_token_provider(DefaultAzureCredential(transport=transport, retry_total=0), _SCOPE)
    except ValueError as error:
        raise UsageError(f"Azure's credentials cannot be used: {error}") from None


SPEC = ProviderSpec(
    _connect,
    "Azure OpenAI; needs AZURE_OPENAI_ENDPOINT, and a key or an Entra ID sign-in",
    key_variables=("AZURE_OPENAI_API_KEY",),
    address_variables=("AZURE_OPENAI_ENDPOINT",),
    chain=CredentialChain(
        (_TOKEN_VARIABLE, "AZURE_CLIENT_ID"),
        lambda: [f"{first_set('AZURE_CONFIG_DIR') or '~/.azure'}/azureProfile.json"],
        "Set AZURE_OPENAI_API_KEY, or run `az login`.",
    ),
    check=_check,
    listings=lambda name: [("azure", name)],
    suggested_model="gpt-6.2-sol",
    workflow_secrets=("AZURE_OPENAI_ENDPOINT",),
)
