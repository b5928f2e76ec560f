"""Sending botocore's requests with our client, because its own knows neither SOCKS nor the system's authorities."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
from botocore.awsrequest import AWSResponse
from botocore.exceptions import EndpointConnectionError, HTTPClientError

from assay.models.wire import explanations, may_explain_a_fault

_ABANDONED_SECONDS = 3_600
"""The caller times silence. This only ends the thread of a request that it has given up."""
_SIGN_IN_SECONDS = 30


def send_through(client: httpx2.Client, session: Any) -> None:
    """It applies to every client of the session, so also to those that fetch credentials."""

    def send(request: Any, event_name: str, **_: object) -> AWSResponse:
        is_for_model = ".bedrock-runtime." in event_name
        seconds = _ABANDONED_SECONDS if is_for_model else _SIGN_IN_SECONDS
        headers = {"Accept-Encoding": "identity", **request.headers}
        built = client.build_request(
            request.method, request.url, headers=headers, content=request.body, timeout=seconds
        )
        with _as_botocore_errors(built.url):
            response = client.send(built, stream=True)
            if is_for_model and may_explain_a_fault(response):  # The other responses hold credentials.
                response.read()
                explanations.get([]).append(response)
        return AWSResponse(request.url, response.status_code, response.headers, _Body(response))

    session.register("before-send", send)


class _Body:
    """As much of urllib3's response as botocore uses."""

    def __init__(self, response: httpx2.Response) -> None:
        self._response, self.close = response, response.close

    def stream(self) -> Iterator[bytes]:
        with _as_botocore_errors(self._response.url):
            yield from self._response.iter_bytes()


@contextmanager
def _as_botocore_errors(url: httpx2.URL) -> Iterator[None]:
    try:
        yield
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
        raise EndpointConnectionError(endpoint_url=url.host) from error
    except httpx2.RequestError as error:
        raise HTTPClientError(error=error) from error
