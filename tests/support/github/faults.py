"""Things that go wrong. A fault is called with the request and a function that would serve it normally."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass

from tests.support.github.wire import Refusal, Reply, Silence


@dataclass
class ServerError:
    """An HTML error page. With `after`, the request took effect all the same."""

    status: int = 502
    after: bool = False

    def __call__(self, request, serve):
        if self.after:
            serve()
        return Reply(self.status, b"<html><body><h1>Server Error</h1></body></html>", {"Content-Type": "text/html"})


@dataclass
class Hang:
    """No answer until the client gives up."""

    after: bool = False
    seconds: float = 120

    def __call__(self, request, serve):
        if self.after:
            serve()
        return Silence(self.seconds)


@dataclass
class Drop(Hang):
    """The connection closes with no answer."""

    seconds: float = 0


@dataclass
class RateLimit:
    """The secondary limit if `retry_after` or `secondary` is given, otherwise the hourly one."""

    status: int = 403
    retry_after: int | None = None
    reset_in: int = 0
    secondary: bool = False

    def __call__(self, request, serve):
        if self.secondary or self.retry_after is not None:
            message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
            headers = {} if self.retry_after is None else {"Retry-After": self.retry_after}
            return Refusal(self.status, message, headers=headers).reply
        message = "API rate limit exceeded"
        headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + self.reset_in}
        if request.graphql:
            return Reply(200, {"errors": [{"type": "RATE_LIMITED", "message": message}]}, headers)
        return Refusal(self.status, message, headers=headers).reply


@dataclass
class GraphQLError:
    """HTTP 200 with errors, beside the real data if `partial`."""

    type: str = "INTERNAL"
    message: str = "Something went wrong while executing your query."
    partial: bool = False

    def __call__(self, request, serve):
        data = serve().data.get("data") if self.partial else None
        return Reply(200, {"data": data, "errors": [{"type": self.type, "message": self.message}]})


@dataclass
class Refuse:
    """Any error in GitHub's envelope. With `after`, the request took effect all the same."""

    status: int
    message: str = "Unprocessable Entity"
    errors: list | None = None
    after: bool = False

    def __call__(self, request, serve):
        if self.after:
            serve()
        return Refusal(self.status, self.message, self.errors).reply


@dataclass
class Callback:
    function: Callable
    after: bool = False

    def __call__(self, request, serve):
        if not self.after:
            self.function()
        reply = serve()
        if self.after:
            self.function()
        return reply


@dataclass(eq=False)
class Rule:
    """Applies a fault to `times` matching requests (None: all of them), after letting `skip` pass."""

    method: str
    pattern: str
    fault: Callable
    times: int | None
    skip: int
    fired: int = 0

    def claims(self, request):
        if self.method not in ("*", request.method) or self.fired == self.times:
            return False
        texts = [request.path, f"{request.path} {request.graphql}"] if request.graphql else [request.path]
        if not any(re.search(self.pattern, text) for text in texts):
            return False
        if self.skip:
            self.skip -= 1
            return False
        self.fired += 1
        return True
