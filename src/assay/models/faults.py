"""What a provider's error means for a task."""

import re

from pydantic_ai import exceptions

from assay.models.exchange import OVERFLOW, ModelFailure, TooLarge, TransientFailure
from assay.models.routes import KEY_VARIABLES, Route

_REFUSAL = re.compile(
    r"not support|unsupported|not enabled|not allowed|not permitted|requires|unknown|unrecognized|too large|at most",
    re.IGNORECASE,
)
_SCHEMA = re.compile(r"response_format|json.schema|grammar", re.IGNORECASE)
_OPTIONAL_PARTS = {
    "tools": re.compile(r"\btools?\b|tool_choice|function.call", re.IGNORECASE),
    "max_tokens": re.compile(r"max_(completion_|output_)?tokens"),
}
_TRY_AGAIN = frozenset({408, 409, 425, 429})


class UnsupportedPart(ModelFailure):
    """The server turned down a part of the request that a task can do without."""

    def __init__(self, message: str, part: str) -> None:
        super().__init__(message)
        self.part = part


def classify(error: exceptions.AgentRunError | exceptions.UserError, route: Route) -> ModelFailure:
    status = error.status_code if isinstance(error, exceptions.ModelHTTPError) else None
    reason = _reason_of(error)
    message = f"{route} answered HTTP {status}: {reason}" if status else f"{route} failed: {reason}"
    if status in (401, 403) or isinstance(error, exceptions.ModelAuthenticationError):
        return ModelFailure(f"the key was refused; check {KEY_VARIABLES[route.kind][0]}. {message}")
    overflowed = isinstance(error, exceptions.ModelContextWindowExceededError) or OVERFLOW.search(reason)
    if status == 413 or (overflowed and status != 429):
        return TooLarge(f"the prompt is too large for the model; set `context_window` to its real size. {message}")
    # OpenAI says this of a request above a whole minute's tokens, so waiting does not help.
    # https://github.com/Aider-AI/aider/issues/1880
    if status == 429 and reason.startswith("Request too large"):
        return TooLarge(f"the prompt is too large for this account's rate limit; lower `context_window`. {message}")
    if status != 429 and _SCHEMA.search(reason):
        return UnsupportedPart(message, "schema")
    if status != 429 and _REFUSAL.search(reason):
        for part, wording in _OPTIONAL_PARTS.items():
            if wording.search(reason):
                return UnsupportedPart(message, part)
    if isinstance(error, exceptions.ModelConnectionError):
        return TransientFailure(f"{route} could not be reached; check the network and --base-url. {reason}")
    permanent = exceptions.ModelQuotaExceededError | exceptions.ContentFilterError | exceptions.UserError
    if isinstance(error, permanent) or (status and status < 500 and status not in _TRY_AGAIN):
        return ModelFailure(message)
    return TransientFailure(message, getattr(error, "retry_after", None))


def _reason_of(error: exceptions.AgentRunError | exceptions.UserError) -> str:
    if not isinstance(error, exceptions.ModelHTTPError):
        return error.message.partition("\n")[0]  # The rest may be the response, reasoning and all.
    body = error.body
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body or "no reason given")
