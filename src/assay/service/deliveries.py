"""Reading a webhook delivery. Only which pull request it names, and who asked for a review, is taken from it."""

import hashlib
import hmac
from collections.abc import Mapping
from urllib.parse import parse_qs

from pydantic import BaseModel, Field, ValidationError

from assay.errors import UsageError
from assay.findings.record import digest
from assay.settings.load import describe_errors
from assay.settings.service import PullNumber, Repository, ServiceSettings
from assay.store.pull_state import PullId
from assay.store.pulls import PullEvent

MAX_BODY_BYTES = 2**20

_PULL_ACTIONS = {
    *("opened", "reopened", "closed", "edited", "ready_for_review", "converted_to_draft"),
    *("synchronize", "synchronized"),  # The second is Gitea's.
}


class _Payload(BaseModel):
    action: str = ""


class _Repository(BaseModel):
    full_name: Repository


class _Pull(BaseModel):
    number: PullNumber


class _Issue(_Pull):
    pull_request: object = None


class _User(BaseModel):
    login: str = Field(pattern=r"^[\w.\[\]-]{1,100}$")
    type: str = "User"


class _Comment(BaseModel):
    id: int | None = None
    body: str | None = None
    user: _User | None = None


class _PullPayload(BaseModel):
    repository: _Repository
    pull_request: _Pull


class _CommentPayload(BaseModel):
    repository: _Repository
    issue: _Issue
    comment: _Comment


def is_signed(body: bytes, signature: str, secret: str) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return hmac.compare_digest(expected.encode(), signature.encode())


def read_delivery(headers: Mapping[str, str], body: bytes, settings: ServiceSettings) -> PullEvent | None:
    """None for a delivery that calls for nothing. Raises `UsageError` for a malformed one."""
    kind = headers.get("x-github-event")
    if not kind:
        raise UsageError("The X-GitHub-Event header is missing.")
    payload = parse_qs(body.decode("latin-1")).get("payload", [""])[0] if body.startswith(b"payload=") else body
    name = digest(headers.get("x-github-delivery") or headers.get("x-hub-signature-256"), length=32)
    try:
        event = _read_event(name, kind, payload, settings)
    except ValidationError as error:
        raise UsageError(f"This is not a webhook payload: {describe_errors(error).removeprefix('``: ')}") from None
    return event if event and settings.tracks(event.pull.repository) else None


def _read_event(name: str, kind: str, payload: str | bytes, settings: ServiceSettings) -> PullEvent | None:
    action = _Payload.model_validate_json(payload).action
    if kind == "pull_request" and action in _PULL_ACTIONS | {""}:
        changed = _PullPayload.model_validate_json(payload)
        return PullEvent(name, PullId.of(changed.repository.full_name, changed.pull_request.number))
    if kind == "issue_comment" and action == "created":
        said = _CommentPayload.model_validate_json(payload)
        comment, user = said.comment, said.comment.user
        on_pull = said.issue.pull_request is not None
        if on_pull and user and user.type != "Bot" and settings.asks_for_review(comment.body or ""):
            pull = PullId.of(said.repository.full_name, said.issue.number)
            return PullEvent.of_comment(pull, comment.id or name, user.login)
    return None
