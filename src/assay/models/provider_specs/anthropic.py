"""Anthropic's own API."""

from typing import TYPE_CHECKING

from assay.models.provider_specs.spec import Connection, ProviderSpec

if TYPE_CHECKING:
    from pydantic_ai.providers.anthropic import AsyncAnthropicClient

    from assay.models.wire import Wire


def claude(name: str, client: "AsyncAnthropicClient") -> Connection:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    model = AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client))
    # This marks the last block. Gateways often refuse the newer mark on the whole request.
    return Connection(model, {"anthropic_cache_messages": True}, marks_cache=True, keeps_tools=True)


def _connect(name: str, key: str | None, wire: "Wire") -> Connection:
    from anthropic import AsyncAnthropic

    root = wire.root_without("/messages", "/v1")
    return claude(name, AsyncAnthropic(api_key=key, base_url=root, http_client=wire.client))


SPEC = ProviderSpec(
    _connect,
    "needs ANTHROPIC_API_KEY",
    key_variables=("ANTHROPIC_API_KEY",),
    address_variables=("ANTHROPIC_BASE_URL",),
    listings=lambda name: [("anthropic", name)],
    suggested_model="claude-sonnet-5-5",
)
