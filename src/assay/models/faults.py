"""What a provider's error means for a task."""

import re

import httpx2
from pydantic_ai import exceptions

from assay.models.exchange import (
    ModelFailure,
    Outage,
    RateLimited,
    Refused,
    RequestRefused,
    TooLarge,
    TransientFailure,
    Unavailable,
    answer_tokens,
)
from assay.models.output_cap import SMALLEST_CAP, lower_cap, numbers_in
from assay.models.provider_specs import PROVIDERS
from assay.models.routes import Route
from assay.models.wording import FLAGGED, OVERFLOW, refuses_every_task
from assay.network.clients import causes, lasting_fault
from assay.network.error_text import error_text

_REFUSAL = re.compile(
    r"n[o']t support|unsupported|not enabled|not allowed|not permitted|requires|must be verified|unknown|unrecognized"
    r"|cannot use|no endpoints found that support",
    re.IGNORECASE,
)
_SCHEMA = re.compile(r"response_format|json.schema|grammar", re.IGNORECASE)
_CAP = re.compile(r"max(imum)?[_ ]?(completion|output|new)?[_ ]?tokens|(completion|output) tokens", re.IGNORECASE)
_EFFORT = re.compile(r"effort|thinking|\breasoning\b", re.IGNORECASE)
_TOOLS = re.compile(r"\btools?\b|tool_choice|function.call", re.IGNORECASE)
_STREAM = re.compile(r"\bstream(ing|_options)?\b", re.IGNORECASE)
_PLAIN_LIMIT = re.compile(r"max_\w*tokens\W* must be less than or equal", re.IGNORECASE)
"""Groq goes on to mention the window, although the prompt plays no part."""
_STATED_WINDOW = re.compile(r"context (?:length|size|window) (?:is|of) (\d+)", re.IGNORECASE)
_SMALLEST_SHARE_OF_WINDOW = 4_000
"""With less than this left for the reply, a smaller prompt is the better cure, unless the window itself is small."""
_REJECTED = frozenset({400, 402, 413, 422})
_NO_CONNECTION = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_TRY_AGAIN = frozenset({408, 409, 424, 425, 429})


class UnsupportedPart(ModelFailure):
    """The server turned down a part of the request that a task can do without."""

    def __init__(self, message: str, part: str) -> None:
        super().__init__(message)
        self.part = part


class Unreachable(TransientFailure):
    """No connection was made. A wrong address is the usual cause, so this alone is not worth waiting out."""


class CapRefused(ModelFailure):
    """The server wants a lower cap on the reply."""

    def __init__(self, message: str, cap: int, *, for_any_prompt: bool) -> None:
        super().__init__(message)
        self.cap, self.for_any_prompt = cap, for_any_prompt


def classify(error: exceptions.AgentRunError | exceptions.UserError, route: Route, cap: int | None) -> ModelFailure:
    """`cap` is the limit on the reply that the request carried."""
    if fault := lasting_fault(error):
        return Refused(f"{route} could not be reached. {fault}")
    status = error.status_code if isinstance(error, exceptions.ModelHTTPError) else None
    reason = _reason_of(error)
    message = f"{route} answered HTTP {status}: {reason}" if status else f"{route} failed: {reason}"
    if status in (*_REJECTED, 403) and FLAGGED.search(reason):
        return RequestRefused(message)
    if status in (401, 403) or isinstance(error, exceptions.ModelAuthenticationError):
        return Refused(f"{_about_credentials(route)}. {message}")
    overflowed = isinstance(error, exceptions.ModelContextWindowExceededError) or bool(OVERFLOW.search(reason))
    overflowed = overflowed and not _PLAIN_LIMIT.search(reason)
    if cap and (lower := _acceptable_cap(cap, status, reason, overflowed)):
        return CapRefused(message, lower, for_any_prompt=not overflowed)
    if status == 413 or (overflowed and status != 429):
        return TooLarge(f"the prompt is too large for the model; set `context_window` to its real size. {message}")
    # OpenAI says this of a request above a whole minute's tokens, so waiting does not help.
    # https://github.com/Aider-AI/aider/issues/1880
    if status == 429 and reason.startswith("Request too large"):
        return TooLarge(f"the prompt is too large for this account's rate limit; lower `context_window`. {message}")
    if status != 429 and (part := _refused_part(status, reason)):
        return UnsupportedPart(message, part)
    if status and status < 500 and status not in _TRY_AGAIN:
        return refusal(message) if status >= 400 else Refused(f"{message}. It is a redirect; check --base-url.")
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return Outage(message)
    if isinstance(error, exceptions.ContentFilterError | exceptions.UserError):
        return ModelFailure(message)
    return _passing_fault(error, status, message)


def refusal(message: str) -> ModelFailure:
    return Refused(message) if refuses_every_task(message) else RequestRefused(message)


def _refused_part(status: int | None, reason: str) -> str | None:
    """Some servers refuse tools only together with reasoning or streaming. Look-ups matter most, so those go first."""
    if _SCHEMA.search(reason):
        return "schema"
    if status in _REJECTED and _EFFORT.search(reason):
        return "effort"
    if not _REFUSAL.search(reason):
        return None
    has_tools, has_stream = _TOOLS.search(reason), _STREAM.search(reason)
    if has_tools:
        return "stream" if has_stream else "tools"
    if _CAP.search(reason):
        return "max_tokens"
    return "stream" if has_stream and status in _REJECTED else None


def sign_in_failure(error: Exception, route: Route) -> ModelFailure:
    """A cloud's library could not turn the user's credentials into a token."""
    chain = PROVIDERS[route.kind].chain
    message = f"the sign-in for {route} failed."
    if fault := lasting_fault(error):
        return Refused(f"{message} {fault}")
    said = error_text(str(error.args[0]) if error.args else type(error).__name__)
    lost = (isinstance(cause, ConnectionError | TimeoutError) for cause in causes(error))
    if getattr(error, "retryable", False) or any(lost):
        return TransientFailure(f"{message} {said}")
    return Refused(f"{message} {chain.advice if chain else ''} {said}")


def _about_credentials(route: Route) -> str:
    spec = PROVIDERS[route.kind]
    if spec.chain and not spec.key():
        return "the credentials were refused; check that they are current and may use this model"
    return f"the key was refused; check {spec.key_variables[0]}"


def _passing_fault(error: Exception, status: int | None, message: str) -> TransientFailure:
    retry_after = getattr(error, "retry_after", None)
    if status == 429 or isinstance(error, exceptions.ModelRateLimitError):
        return RateLimited(message, retry_after)
    if any(isinstance(cause, _NO_CONNECTION) for cause in causes(error)):
        return Unreachable(f"{message.rstrip('.')}. It could not be reached; check the network and --base-url.")
    if isinstance(error, exceptions.UnexpectedModelBehavior):  # Such as a proxy's sign-in page.
        return TransientFailure(message)
    return Unavailable(message, retry_after)


def _acceptable_cap(cap: int, status: int | None, reason: str, overflowed: bool) -> int | None:
    """A lower cap to try, if the error is one that a lower cap may cure."""
    numbers, lower = numbers_in(reason), lower_cap(cap, reason)
    if status == 429 and reason.startswith("Request too large"):  # The cap alone may be above a minute's tokens.
        return lower // 2 if lower in numbers else None
    # A gateway may pass a refusal on under a status of its own, so there the words must leave no doubt.
    is_passed_on = (not status or status >= 500) and _CAP.search(reason) and lower in numbers
    if not (is_passed_on or (status in _REJECTED and (_CAP.search(reason) or cap in numbers))):
        return None
    if overflowed:
        shares = (answer_tokens(int(window)) for window in _STATED_WINDOW.findall(reason))
        return cap // 2 if cap // 2 >= max(min([_SMALLEST_SHARE_OF_WINDOW, *shares]), SMALLEST_CAP) else None
    is_about_size = numbers or not _REFUSAL.search(reason)
    return lower if is_about_size and lower >= SMALLEST_CAP else None


def _reason_of(error: exceptions.AgentRunError | exceptions.UserError) -> str:
    if not isinstance(error, exceptions.ModelHTTPError):
        return error.message.partition("\n")[0]  # The rest may be the response, reasoning and all.
    return error_text(error.body) or "no reason given"
