"""Requests and replies, as the log and the handlers see them."""

import json
from dataclasses import dataclass, field
from email.message import Message
from functools import cached_property

import graphql

DOCS = "https://docs.github.com/rest"


@dataclass
class Request:
    method: str
    origin: str  # scheme, host and API prefix, as the client addressed them
    path: str  # decoded, without /api/v3
    query: dict
    headers: Message = field(repr=False)
    body: bytes = field(repr=False)
    login: str | None = None
    status: int | None = None  # stays None if no answer was sent

    @cached_property
    def json(self):
        try:
            return json.loads(self.body)
        except ValueError:
            return None

    @property
    def graphql(self):
        return str(self.json.get("query", "")) if self.path == "/graphql" and isinstance(self.json, dict) else ""

    @property
    def is_write(self):
        """Whether it tried to change something. Fetching, querying and asking for a token are reads."""
        if self.path == "/graphql":
            try:
                definitions = graphql.parse(self.graphql).definitions
            except graphql.GraphQLError:
                return False
            return any(getattr(part, "operation", None) == graphql.OperationType.MUTATION for part in definitions)
        return self.method != "GET" and not self.path.endswith(("/git-upload-pack", "/access_tokens"))


@dataclass
class Reply:
    status: int
    data: object = None  # bytes are sent as they are, anything else as JSON
    headers: dict = field(default_factory=dict)

    @cached_property
    def body(self):
        if self.data is None or isinstance(self.data, bytes):
            return self.data or b""
        return json.dumps(self.data).encode()


@dataclass
class Silence:
    """No reply: the connection closes after this long, or when the client gives up."""

    seconds: float = 0


class Refusal(Exception):
    """One of GitHub's error replies. Seeding something that GitHub would refuse raises it too."""

    def __init__(self, status, message, errors=None, headers=None):
        super().__init__(status, message, errors)
        data = {"message": message, "documentation_url": DOCS, "status": str(status)}
        self.reply = Reply(status, data | ({} if errors is None else {"errors": errors}), headers or {})


def not_found():
    return Refusal(404, "Not Found")


def unprocessable(text):
    return Refusal(422, "Unprocessable Entity", [text])


def invalid(resource, name, message):
    error = {"resource": resource, "code": "custom", "field": name, "message": message}
    return Refusal(422, "Validation Failed", [error])


def find(items, identifier):
    for item in items:
        if str(item.id) == str(identifier):
            return item
    raise not_found()
