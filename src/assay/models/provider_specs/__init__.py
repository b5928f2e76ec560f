"""The model providers, a module each. Their libraries are slow to import, so a module loads its own only to connect."""

from assay.models.provider_specs import anthropic, azure, bedrock, google, ollama, openai, openrouter, vertex
from assay.models.provider_specs.spec import ProviderSpec

PROVIDERS: dict[str, ProviderSpec] = {
    module.__name__.rpartition(".")[2]: module.SPEC
    for module in (anthropic, openai, google, ollama, bedrock, vertex, azure, openrouter)
}
