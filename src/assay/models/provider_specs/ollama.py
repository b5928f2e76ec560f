"""Ollama."""

from typing import TYPE_CHECKING

from assay.models.provider_specs.openai import chat_completions
from assay.models.provider_specs.spec import Connection, ProviderSpec

if TYPE_CHECKING:
    from assay.models.wire import Wire


_ADDRESS = "http://localhost:11434"


def _connect(name: str, key: str | None, wire: "Wire") -> Connection:
    from pydantic_ai.providers.ollama import OllamaProvider

    root = wire.root_without("/v1") or _ADDRESS
    return chat_completions(name, OllamaProvider(f"{root}/v1", key, http_client=wire.client))


SPEC = ProviderSpec(
    _connect,
    "a model on your own machine",
    key_variables=("OLLAMA_API_KEY",),
    address_variables=("OLLAMA_BASE_URL",),
    needs_key=lambda address: False,
    is_self_hosted=lambda address: True,
    truncates_silently=True,
)
