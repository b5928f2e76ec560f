"""GitHub: REST for everything that it can do, GraphQL for the state of threads."""

import os
import time
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from assay.change.model import CiState, FileChange
from assay.change.secrets import mask
from assay.errors import UsageError
from assay.findings.draft import ReviewDraft
from assay.forge import http
from assay.forge.github import shapes
from assay.forge.github.app import HEADERS, find_installation
from assay.forge.github.shapes import Json
from assay.forge.hosts import find_token, host_at, how_to_sign_in
from assay.forge.protocol import (
    Abilities,
    Account,
    Comment,
    ForgeError,
    Host,
    PostedReview,
    PullDetails,
    ReviewRefused,
    Thread,
)
from assay.forge.rest import RestForge

_QUERIES = tomllib.loads(Path(__file__).with_name("queries.toml").read_text("utf-8"))
_FAILED = {"failure", "error", "timed_out", "action_required", "startup_failure"}
_GRAPHQL_STATUSES = {"FORBIDDEN": 403, "INSUFFICIENT_SCOPES": 403, "NOT_FOUND": 404, "UNPROCESSABLE": 422}
_SECONDS_BETWEEN_WRITES = 1.0

Result = TypeVar("Result")


class GitHub(RestForge):
    abilities = Abilities(one_click_suggestions=True, thread_writes=True)

    def __init__(self, host: Host, repository: str, *, read_only: bool = False) -> None:
        self._app = find_installation(host, repository)
        token = None if self._app else find_token(host)
        super().__init__(host, repository, self._app.token if self._app else lambda: token, HEADERS, read_only)
        self._next_write = 0.0

    @staticmethod
    def find_host(origin: str | None) -> Host:
        return host_at(origin)

    @staticmethod
    def describe_credentials(host: Host) -> str:
        if find_installation(host, repository=""):
            return "A GitHub App is set."
        if not find_token(host):
            raise UsageError(how_to_sign_in(host))
        return "A token is set."

    def viewer(self) -> Account | None:
        return self._viewer

    @cached_property
    def _viewer(self) -> Account | None:
        if not self._token():
            return None
        if self._app:
            return Account(self._app.login, True)
        try:
            return shapes.account(self._get("/user"))
        except ForgeError as error:
            if not error.permanent or error.status == 401:
                raise
        try:  # Only GraphQL names the owner of an installation's token.
            return shapes.account(self._query("viewer")["viewer"])
        except ForgeError:
            return Account("github-actions[bot]", True) if os.environ.get("GITHUB_ACTIONS") else None

    def files(self, number: int) -> list[FileChange]:
        return [shapes.file_change(data) for data in self._list(f"/pulls/{number}/files")]

    def ci_state(self, commit: str) -> CiState:
        states: set[str] = set()
        for path, key in (("check-runs", "check_runs"), ("status", "statuses")):
            try:
                for page in self._api.pages(f"{self._root}/commits/{commit}/{path}", per_page=100):
                    others = (item for item in page[key] if not _is_this_job(item))
                    states |= {item.get("conclusion") or item.get("state") or "pending" for item in others}
            except ForgeError as error:  # A token may be allowed one of the two lists.
                if not error.permanent:
                    raise
        return "failing" if states & _FAILED else "pending" if "pending" in states else "passing" if states else "none"

    def _issues_linked_by_hand(self, details: PullDetails) -> dict[int, Json]:
        issues: dict[int, Json] = {}
        with suppress(ForgeError):
            pull = self._graphql("closing_issues", self._about(details.pull.number))["repository"]["pullRequest"]
            for node in filter(None, pull["closingIssuesReferences"]["nodes"]):
                # Another repository's issue may be private to readers of this one.
                if node["repository"]["nameWithOwner"] == details.pull.repository:
                    issues[node["number"]] = node
        return issues

    def reviews(self, number: int) -> list[PostedReview]:
        return [shapes.posted_review(data) for data in self._list(f"/pulls/{number}/reviews")]

    def threads(self, number: int) -> list[Thread]:
        try:
            return list(self._threads(number))
        except ForgeError:
            return shapes.threads_without_state(self._list(f"/pulls/{number}/comments"))

    def _threads(self, number: int) -> Iterator[Thread]:
        def page(after: str | None) -> Any:
            return self._query("threads", **self._about(number), after=after)["repository"]["pullRequest"]

        for node in _nodes(page(None)["reviewThreads"], lambda after: page(after)["reviewThreads"]):
            if published := [comment for comment in self._comments_of(node) if comment["state"] != "PENDING"]:
                yield shapes.thread(node, published)

    def _comments_of(self, thread: Json) -> Iterator[Json]:
        def following(after: str) -> Any:
            return self._query("more_comments", id=thread["id"], after=after)["node"]["comments"]

        return _nodes(thread["comments"], following)

    def review_dismissers(self, number: int) -> dict[int, Account]:
        events = (event for event in self._list(f"/issues/{number}/events") if event["event"] == "review_dismissed")
        return {event["dismissed_review"]["review_id"]: shapes.account(event["actor"]) for event in events}

    def conversation(self, number: int) -> list[Comment]:
        return [shapes.comment(data) for data in self._list(f"/issues/{number}/comments")]

    def create_review(self, number: int, draft: ReviewDraft) -> PostedReview:
        try:
            return shapes.posted_review(self._write("POST", f"/pulls/{number}/reviews", shapes.review_request(draft)))
        except ForgeError as error:
            if error.status == 422:
                raise ReviewRefused(str(error), shapes.refusal(str(error))) from None
            raise

    def dismiss_review(self, number: int, review_id: int, message: str) -> None:
        self._write("PUT", f"/pulls/{number}/reviews/{review_id}/dismissals", {"message": message})

    def reply(self, number: int, thread: Thread, body: str) -> Comment:
        path = f"/pulls/{number}/comments/{thread.comments[0].id}/replies"
        return shapes.comment(self._write("POST", path, {"body": body}))

    def resolve(self, thread: Thread) -> None:
        if thread.id is None:
            raise ForgeError(f"Resolving a thread needs the GraphQL API of {self.host}, which did not answer.")
        self._before_writing()
        try:
            self._signed(lambda: self._graphql("resolve", {"id": thread.id}))
        except ForgeError as error:
            if error.status != 403 or not error.permanent:
                raise
            raise ForgeError(
                f"{str(error).rstrip('.')}. An App or Actions token needs `contents: write`.", 403
            ) from None

    def _how_to_sign_in(self) -> str:
        return how_to_sign_in(self._host)

    def _get(self, path: str, **query: str) -> Any:
        return self._signed(lambda: self._api.get(path, **query))

    def _list(self, path: str, **query: str) -> list[Json]:
        pages = self._signed(lambda: list(self._api.pages(self._root + path, per_page=100, **query)))
        return [item for page in pages for item in page]

    def _write(self, method: str, path: str, body: Mapping[str, Any]) -> Any:
        self._before_writing()
        return http.parse_json(self._signed(lambda: self._api.send(method, self._root + path, body)))

    def _before_writing(self) -> None:
        super()._before_writing()
        http.pause(max(0.0, self._next_write - time.monotonic()))
        self._next_write = time.monotonic() + _SECONDS_BETWEEN_WRITES

    def _signed(self, request: Callable[[], Result]) -> Result:
        """An App's token can end early. A 401 had no effect, so even a write may be sent again."""
        try:
            return request()
        except ForgeError as error:
            if error.status != 401 or not self._app:
                raise
        self._app.expire()
        return request()

    def _about(self, number: int) -> Json:
        owner, _, name = self.repository.partition("/")
        return {"owner": owner, "name": name, "number": number}

    def _query(self, name: str, /, **variables: Any) -> Any:
        return self._signed(lambda: self._api.retrying(lambda: self._graphql(name, variables)))

    def _graphql(self, name: str, variables: Json) -> Any:
        """Errors come with HTTP 200, perhaps beside data that is then incomplete."""
        response = self._api.send("POST", self._host.graphql, {"query": _QUERIES[name], "variables": variables})
        answer = http.parse_json(response)
        if answer.get("data") and not answer.get("errors"):
            return answer["data"]
        error = (answer.get("errors") or [{}])[0]
        wait = http.rate_limit_wait(response) if error.get("type") in ("RATE_LIMIT", "RATE_LIMITED") else None
        message = mask(f"{self.host} answered: {error.get('message', 'no data')}")
        raise ForgeError(message, _GRAPHQL_STATUSES.get(error.get("type")), retry_after=wait)


def _is_this_job(check: Json) -> bool:
    """In a workflow, the job that runs Assay is itself an unfinished check on the commit."""
    return check.get("status") == "in_progress" and check["name"] == os.environ.get("GITHUB_JOB")


def _nodes(connection: Json, following: Callable[[str], Json]) -> Iterator[Json]:
    yield from filter(None, connection["nodes"])
    while connection["pageInfo"]["hasNextPage"]:
        connection = following(connection["pageInfo"]["endCursor"])
        yield from filter(None, connection["nodes"])
