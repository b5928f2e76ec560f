"""Reading a webhook delivery. Only which pull request it names, and who asked for a review, is taken from it."""

import hashlib
import hmac
from collections.abc import Mapping
from urllib.parse import parse_qs

from pydantic import AliasPath, BaseModel, Field, ValidationError

from assay.errors import UsageError
from assay.findings.record import digest
from assay.settings.load import describe_errors
from assay.settings.service import PullNumber, Repository, ServiceSettings
from assay.store.pull_state import PullId
from assay.store.pulls import PullEvent

MAX_BODY_BYTES = 2**20

_PULL_ACTIONS = {
    *("opened", "reopened", "closed", "edited", "ready_for_review", "converted_to_draft"),
    *("synchronize", "synchronized"),  # Gitea sends the second: https://github.com/go-gitea/gitea/issues/27118
    *("labeled", "unlabeled", "label_updated", "label_cleared"),  # The last two are Gitea's.
}
_DISMISSALS = {
    ("pull_request_review", "dismissed"),
    ("pull_request_review_thread", "resolved"),
    ("pull_request_review_thread", "unresolved"),
}
"""These can change the status."""


class _Payload(BaseModel):
    action: str = ""


class _User(BaseModel):
    login: str = Field(pattern=r"^[\w.\[\]-]{1,100}$")
    type: str = "User"


class _Comment(BaseModel):
    id: int | None = None
    body: str | None = None
    user: _User | None = None


class _PullPayload(BaseModel):
    repository: Repository = Field(validation_alias=AliasPath("repository", "full_name"))
    number: PullNumber = Field(validation_alias=AliasPath("pull_request", "number"))


class _CommentPayload(_PullPayload):
    number: PullNumber = Field(validation_alias=AliasPath("issue", "number"))
    pull_request: object = Field(None, validation_alias=AliasPath("issue", "pull_request"))
    comment: _Comment


def is_signed(body: bytes, signature: str, secret: str) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return hmac.compare_digest(expected.encode(), signature.encode())


def read_delivery(headers: Mapping[str, str], body: bytes, settings: ServiceSettings) -> PullEvent | None:
    """Return None for a delivery that needs no action, and raise `UsageError` for a malformed one."""
    kind = headers.get("x-github-event")
    if not kind:
        raise UsageError("The X-GitHub-Event header is missing.")
    payload = parse_qs(body.decode("latin-1")).get("payload", [""])[0] if body.startswith(b"payload=") else body
    name = digest(headers.get("x-github-delivery") or headers.get("x-hub-signature-256"), length=32)
    try:
        event = _read_event(name, kind, payload, settings)
    except ValidationError as error:
        raise UsageError(f"This is not a webhook payload: {describe_errors(error)}") from None
    return event if event and settings.tracks(event.pull.repository) else None


def _read_event(name: str, kind: str, payload: str | bytes, settings: ServiceSettings) -> PullEvent | None:
    action = _Payload.model_validate_json(payload).action
    if (kind == "pull_request" and action in _PULL_ACTIONS | {""}) or (kind, action) in _DISMISSALS:
        changed = _PullPayload.model_validate_json(payload)
        return PullEvent(name, PullId.of(changed.repository, changed.number))
    if kind == "issue_comment" and action == "created":
        said = _CommentPayload.model_validate_json(payload)
        comment, user = said.comment, said.comment.user
        on_pull = said.pull_request is not None
        if on_pull and user and user.type != "Bot" and settings.asks_for_review(comment.body or ""):
            return PullEvent.of_comment(PullId.of(said.repository, said.number), comment.id or name, user.login)
    return None
