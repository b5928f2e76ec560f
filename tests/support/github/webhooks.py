"""Signed webhook deliveries. They wait in a list, so a test sends them late, twice, out of order or never."""

import hashlib
import hmac
import http.client
import json
import uuid
from contextlib import closing
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tests.support.github import shapes


def signature(secret, body):
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


@dataclass
class Delivery:
    event: str
    payload: dict = field(repr=False)
    secret: str | None = field(repr=False)
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    @property
    def body(self):
        return json.dumps(self.payload).encode()

    @property
    def headers(self):
        headers = {"Content-Type": "application/json", "User-Agent": "GitHub-Hookshot/double"}
        headers |= {"X-GitHub-Event": self.event, "X-GitHub-Delivery": self.id}
        return headers | ({"X-Hub-Signature-256": signature(self.secret, self.body)} if self.secret else {})

    def send(self, url):
        """Post it, and return the status of the answer."""
        address = urlsplit(url)
        with closing(http.client.HTTPConnection(address.netloc, timeout=10)) as connection:
            connection.request("POST", address.path or "/", self.body, self.headers)
            return connection.getresponse().status


@dataclass
class Webhook:
    secret: str | None
    deliveries: list = field(default_factory=list)

    def ping(self):
        return Delivery("ping", {"zen": "Keep it logically awesome.", "hook_id": 1}, self.secret)

    def take(self):
        """The deliveries since the last call."""
        taken, self.deliveries = self.deliveries, []
        return taken


def payload(event, action, issue, sender, subject, details):
    hub = issue.hub
    if event == "pull_request":
        about = {"number": issue.number, "pull_request": shapes.pull(issue)}
    elif event == "issue_comment":
        about = {"issue": shapes.issue(issue), "comment": shapes.issue_comment(subject)}
    elif event == "pull_request_review":
        review = shapes.review(subject) | {"state": subject.state.lower()}
        about = {"pull_request": shapes.pull_summary(issue), "review": review}
    else:
        about = {"pull_request": shapes.pull_summary(issue), "comment": shapes.comment(subject)}
    if hub.apps:
        about["installation"] = {"id": hub.apps[0].installation_id}
    origin = {"repository": shapes.repository(issue.repo), "sender": shapes.user_or_ghost(hub, sender)}
    return {"action": action, **details, **about, **origin}
