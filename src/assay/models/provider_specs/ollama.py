"""Ollama."""

from typing import TYPE_CHECKING

from assay.models.provider_specs.openai import chat_completions
from assay.models.provider_specs.spec import Connection, ProviderSpec

if TYPE_CHECKING:
    from assay.models.wire import Wire


def server_root(wire: "Wire") -> str:
    return wire.root_without("/v1") or "http://localhost:11434"


def _connect(name: str, key: str | None, wire: "Wire") -> Connection:
    from pydantic_ai.providers.ollama import OllamaProvider

    return chat_completions(name, OllamaProvider(f"{server_root(wire)}/v1", key, http_client=wire.client))


SPEC = ProviderSpec(
    _connect,
    "a model on your own machine",
    key_variables=("OLLAMA_API_KEY",),
    address_variables=("OLLAMA_BASE_URL",),
    needs_key=lambda address: False,
    is_self_hosted=lambda address: True,
)
