"""The Gemini API."""

from typing import TYPE_CHECKING

from assay.models.provider_specs.spec import Connection, ProviderSpec

if TYPE_CHECKING:
    from google.genai.types import HttpOptions

    from assay.models.wire import Wire


def http_options(wire: "Wire", version: str) -> "HttpOptions":
    from google.genai.types import HttpOptions

    return HttpOptions(
        base_url=wire.root_without("/v1beta1", "/v1beta", "/v1"),
        api_version="v1" if (wire.root or "").endswith("/v1") else version,
        httpx_async_client=wire.client,
        httpx_client=wire.blocking_client,  # It is never used, but the library would fail to make one behind SOCKS.
    )


def _connect(name: str, key: str | None, wire: "Wire") -> Connection:
    from google.genai import Client
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    client = Client(vertexai=False, api_key=key, http_options=http_options(wire, "v1beta"))
    return Connection(GoogleModel(name, provider=GoogleProvider(client=client)))


SPEC = ProviderSpec(
    _connect,
    "needs GOOGLE_API_KEY",
    key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    address_variables=("GOOGLE_GEMINI_BASE_URL",),
    listings=lambda name: [("google", name)],
    suggested_model="gemini-3.8-flash",
)
