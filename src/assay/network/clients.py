"""HTTP clients that follow the environment's proxies and trust its certificate authorities."""

import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import httpx2
from socksio import SOCKSError

from assay.errors import UsageError
from assay.network.certificates import REMEDY, tls_context
from assay.network.proxies import proxy_for

if TYPE_CHECKING:
    import requests

_Pool = TypeVar("_Pool")
_UNKNOWN_AUTHORITY = frozenset({2, 18, 19, 20, 21})
"""OpenSSL's codes for a chain that ends in nobody it trusts."""
_PROXY_REFUSALS = ("403", "407", "password", "authentication", "not allowed")


class _Pools(Generic[_Pool]):
    """httpx refuses to start if any proxy variable is odd, even one that it would not use. So each is read on use."""

    def __init__(self, create: Callable[..., _Pool]) -> None:
        self._create, self._lock = create, threading.Lock()
        self.opened: dict[tuple[str | None, bool], _Pool] = {}

    def serving(self, url: httpx2.URL) -> _Pool:
        is_secure = url.scheme == "https"
        proxy = _proxy_for(url)
        with self._lock:
            if (proxy, is_secure) not in self.opened:
                # Loading certificates is slow, and plain HTTP needs none.
                self.opened[proxy, is_secure] = self._create(verify=is_secure and tls_context(), proxy=_proxy(proxy))
            return self.opened[proxy, is_secure]


def _proxy_for(url: httpx2.URL) -> str | None:
    return proxy_for(url.scheme, url.host, url.port or (443 if url.scheme == "https" else 80))


def _proxy(address: str | None) -> httpx2.Proxy | None:
    if not address:
        return None
    try:
        return httpx2.Proxy(address, ssl_context=tls_context() if address.startswith("https:") else None)
    except httpx2.InvalidURL:  # Its message may quote the password.
        raise UsageError("HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not an address such as http://proxy:3128.") from None


@contextmanager
def _socks_errors() -> Iterator[None]:
    try:
        yield
    except SOCKSError as error:  # httpx lets it through.
        raise httpx2.ProxyError("The proxy did not answer as a SOCKS 5 proxy does") from error


class Transport(httpx2.BaseTransport):
    def __init__(self) -> None:
        self._pools = _Pools(httpx2.HTTPTransport)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        with _socks_errors():
            return self._pools.serving(request.url).handle_request(request)

    def close(self) -> None:
        for pool in list(self._pools.opened.values()):
            pool.close()


class AsyncTransport(httpx2.AsyncBaseTransport):
    def __init__(self) -> None:
        self._pools = _Pools(httpx2.AsyncHTTPTransport)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        with _socks_errors():
            return await self._pools.serving(request.url).handle_async_request(request)

    async def aclose(self) -> None:
        for pool in list(self._pools.opened.values()):
            await pool.aclose()


def requests_session() -> "requests.Session":
    """For Google's and Azure's sign-in libraries, which are built on `requests`."""
    import requests.adapters

    class Adapter(requests.adapters.HTTPAdapter):
        def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
            host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
            return host, {**pool, "ssl_context": context}

        def send(self, request: Any, *args: Any, **kwargs: Any) -> requests.Response:
            proxy = _proxy_for(httpx2.URL(request.url))
            kwargs["proxies"] = {"all": proxy} if proxy else {}
            return super().send(request, *args, **kwargs)

    context, session = tls_context(), requests.Session()
    session.trust_env = False
    for scheme in ("http://", "https://"):
        session.mount(scheme, Adapter())
    return session


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and those that libraries have wrapped in it."""
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def lasting_fault(error: BaseException) -> str | None:
    """Why no connection can be made until the user changes something, with the remedy. None for other faults."""
    for cause in causes(error):
        if isinstance(cause, UsageError):
            return str(cause)
        if isinstance(cause, ssl.SSLCertVerificationError):
            said = getattr(cause, "verify_message", None) or str(cause)
            is_unknown = getattr(cause, "verify_code", None) in {None, *_UNKNOWN_AUTHORITY}
            remedy = REMEDY if is_unknown else "Check the address and this machine's clock, or tell the server's owner."
            return f"The server's certificate is not trusted ({said.rstrip('.')}). {remedy}"
        if isinstance(cause, httpx2.ProxyError) and any(sign in str(cause).lower() for sign in _PROXY_REFUSALS):
            return f"The proxy refused ({str(cause).rstrip('.')}). Check HTTPS_PROXY, ALL_PROXY and NO_PROXY."
    return None


def proxy_note(address: str | httpx2.URL) -> str:
    """For the message of a failed connection, which may have been the one to the proxy."""
    proxy = _proxy_for(httpx2.URL(address))
    return f" It is reached through the proxy {httpx2.URL(proxy).netloc.decode()}; see NO_PROXY." if proxy else ""
