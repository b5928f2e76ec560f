"""OpenAI's own API, and any server that is compatible with it."""

import ipaddress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from assay.models.provider_specs.spec import Connection, ProviderSpec

if TYPE_CHECKING:
    from openai import AsyncOpenAI
    from pydantic_ai.profiles import ModelProfile
    from pydantic_ai.providers import Provider

    from assay.models.wire import Wire

_LOCAL_DOMAINS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")
# pydantic-ai would cut think tags out of a finding that quotes them. Our parser knows where strings are.
KEEP_THINK_TAGS: "ModelProfile" = {"thinking_tags": ("\0<", "\0>")}


def chat_completions(name: str, provider: "Provider[AsyncOpenAI]") -> Connection:
    from pydantic_ai.models.openai import OpenAIChatModel

    return Connection(OpenAIChatModel(name, provider=provider, profile=KEEP_THINK_TAGS), enforces_schema=True)


def responses(name: str, provider: "Provider[AsyncOpenAI]") -> Connection:
    from pydantic_ai.models.openai import OpenAIResponsesModel

    # The Responses API stores every conversation unless told not to.
    return Connection(OpenAIResponsesModel(name, provider=provider), {"openai_store": False})


def _connect(name: str, key: str | None, wire: "Wire") -> Connection:
    from pydantic_ai.providers.openai import OpenAIProvider

    root = wire.root_without("/responses", "/chat/completions")
    provider = OpenAIProvider(root, key or "none", http_client=wire.client)
    # Over Chat Completions, OpenAI's newer models refuse tools or are absent. Other servers may know nothing else.
    if (wire.root or "").endswith("/responses") or provider.client.base_url.host == "api.openai.com":
        return responses(name, provider)
    return chat_completions(name, provider)


def _is_private(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_DOMAINS)


SPEC = ProviderSpec(
    _connect,
    "needs OPENAI_API_KEY",
    key_variables=("OPENAI_API_KEY",),
    address_variables=("OPENAI_BASE_URL",),
    needs_key=lambda address: not address,
    listings=lambda name: [("openai", name)],
    is_self_hosted=_is_private,
    suggested_model="gpt-6.2-sol",
)
