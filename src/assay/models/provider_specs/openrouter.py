"""OpenRouter, whose names for models are MAKER/MODEL."""

from typing import TYPE_CHECKING

from assay.errors import UsageError
from assay.models.provider_specs.openai import KEEP_THINK_TAGS
from assay.models.provider_specs.spec import Connection, ProviderSpec

if TYPE_CHECKING:
    from assay.models.wire import Wire


def _connect(name: str, key: str | None, wire: "Wire") -> Connection:
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    provider = OpenRouterProvider(api_key=key, base_url=wire.root_without("/chat/completions"), http_client=wire.client)
    model = OpenRouterModel(name, provider=provider, profile=KEEP_THINK_TAGS)
    if "anthropic/" in name:
        return Connection(model, {"openrouter_cache_messages": True}, marks_cache=True, keeps_tools=True)
    return Connection(model, enforces_schema=True)


def _check(name: str, key: str | None, address: str | None) -> None:
    if "/" not in name:
        raise UsageError(f"OpenRouter's names start with the model's maker, as in openrouter:{SPEC.suggested_model}.")


def _listings(name: str) -> list[tuple[str, str]]:
    """OpenRouter passes on the maker's price, which is often listed sooner than its own."""
    maker, _, model = name.partition("/")
    return [("openrouter", name), (maker, model)]


SPEC = ProviderSpec(
    _connect,
    "needs OPENROUTER_API_KEY",
    key_variables=("OPENROUTER_API_KEY",),
    check=_check,
    listings=_listings,
    suggested_model="anthropic/claude-sonnet-5.5",
)
