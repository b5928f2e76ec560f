"""What passes between a provider's library and its server."""

import re
from contextvars import ContextVar
from functools import cached_property
from urllib.parse import parse_qsl, urlsplit, urlunsplit

import httpx2

from assay.network.clients import AsyncTransport, Transport

CONNECT_SECONDS = 10
_CREDENTIAL = re.compile(r"authorization|key|token$|secret|^code$|^sig$", re.IGNORECASE)

explanations: ContextVar[list[httpx2.Response]] = ContextVar("explanations")
"""The responses to the request at hand. Of an error's body, a library keeps only what its own server would send."""
replayed: ContextVar[httpx2.Response] = ContextVar("replayed")
"""If set, it is given in place of a new response, so that a library can read it in another way."""


class _Transport(AsyncTransport):
    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if earlier := replayed.get(None):
            return httpx2.Response(200, headers={"Content-Type": "application/json"}, content=earlier.content)
        return await super().handle_async_request(request)


class Wire:
    """Libraries append their paths to an address, so they get it without its query, which is put back here."""

    def __init__(self, address: str | None) -> None:
        parts = urlsplit(address or "")
        self.root = urlunsplit((*parts[:2], parts.path.rstrip("/"), "", "")) or None
        self.query = parts.query
        self._sent_credentials: set[str] = set()

    def root_without(self, *endings: str) -> str | None:
        """People give the address with or without the API's version, or copy a whole request's."""
        root = self.root
        for ending in endings:
            root = root and root.removesuffix(ending)
        return root

    def with_query(self, url: str) -> str:
        parts = urlsplit(url)
        return parts._replace(query="&".join(filter(None, [parts.query, self.query]))).geturl()

    @cached_property
    def client(self) -> httpx2.AsyncClient:
        async def on_request(request: httpx2.Request) -> None:
            request.url = httpx2.URL(self.with_query(str(request.url)))
            self._prepare(request)

        async def on_response(response: httpx2.Response) -> None:
            if may_explain_a_fault(response):
                await response.aread()
                explanations.get([]).append(response)

        return httpx2.AsyncClient(
            transport=_Transport(), timeout=None, event_hooks={"request": [on_request], "response": [on_response]}
        )

    @cached_property
    def blocking_client(self) -> httpx2.Client:
        """It adds no query, because a signed request must not be changed."""
        return httpx2.Client(transport=Transport(), timeout=None, event_hooks={"request": [self._prepare]})

    async def close(self) -> None:
        self.blocking_client.close()
        await self.client.aclose()

    def without_credentials(self, text: str) -> str:
        """Servers quote what they refuse, and a token from a credential chain is in no variable that is masked."""
        for value in sorted(self._sent_credentials.copy(), key=len, reverse=True):
            text = text.replace(value, "[key]")
        return text

    def _prepare(self, request: httpx2.Request) -> None:
        request.extensions["timeout"] = {**request.extensions.get("timeout", {}), "connect": CONNECT_SECONDS}
        fields = [*request.headers.items(), *parse_qsl(self.query), *re.findall(r"([^&=]+)=([^&]+)", self.query)]
        named = (value for name, value in fields if _CREDENTIAL.search(name))
        values = [request.url.password, *(value.removeprefix("Bearer ").removeprefix("Basic ") for value in named)]
        # Local servers are often given a word such as "x" for a key.
        self._sent_credentials.update(value for value in values if len(value) >= 8)


def may_explain_a_fault(response: httpx2.Response) -> bool:
    """A live stream is left to its library. A gateway may send a whole body in chunks, with no stated length."""
    kind = response.headers.get("content-type", "").lower()
    has_length = "content-length" in response.headers and "stream" not in kind
    is_whole = has_length or kind.startswith(("application/json", "text/html"))
    return is_whole or not response.is_success
