"""GitHub: REST for everything that it can do, GraphQL for the state of threads."""

import base64
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote

from assay.change.model import CiState, FileChange
from assay.change.secrets import mask
from assay.errors import UsageError
from assay.forge import github_shapes as shapes
from assay.forge import http
from assay.forge.github_app import HEADERS, find_installation
from assay.forge.github_shapes import Json
from assay.forge.hosts import Host, find_token, how_to_sign_in
from assay.forge.protocol import (
    Account,
    Comment,
    ForgeError,
    Permission,
    PostedReview,
    PullDetails,
    ReviewRefused,
    Thread,
)

_CLOSING = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d{1,9})\b", re.IGNORECASE)
_MAX_ISSUES = 10
_FAILED = {"failure", "error", "timed_out", "action_required", "startup_failure"}
_GRAPHQL_STATUSES = {"FORBIDDEN": 403, "INSUFFICIENT_SCOPES": 403, "NOT_FOUND": 404, "UNPROCESSABLE": 422}
_SECONDS_BETWEEN_WRITES = 1.0

Result = TypeVar("Result")


class GitHub:
    def __init__(self, host: Host, repository: str, *, read_only: bool = False) -> None:
        self.host, self.repository, self.read_only = host.name, repository, read_only
        self._host, self._root = host, f"/repos/{repository}"
        self._app = find_installation(host, repository)
        token = None if self._app else find_token(host)
        self._token: Callable[[], str | None] = self._app.token if self._app else lambda: token
        self._api = http.Api(host.api, self._token, HEADERS)
        self._next_write = 0.0

    def close(self) -> None:
        self._api.close()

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
            return shapes.account(self._query(shapes.VIEWER)["viewer"])
        except ForgeError:
            return Account("github-actions[bot]", True) if os.environ.get("GITHUB_ACTIONS") else None

    def check_signed_in(self) -> None:
        if not self._token():
            raise UsageError(f"Writing to {self.host} needs a token. {how_to_sign_in(self._host)}")

    def permission(self, login: str) -> Permission:
        try:
            role: Permission = self._get(f"{self._root}/collaborators/{quote(login, safe='')}/permission")["permission"]
        except ForgeError as error:
            if error.status != 404:
                raise
            return "none"
        return role

    def git_environment(self, url: str) -> dict[str, str]:
        if http.origin_of(url) != self._host.origin or not (token := self._token()):
            return {}
        header = f"Authorization: Basic {base64.b64encode(f'x-access-token:{token}'.encode()).decode()}"
        # The empty value clears a header that the clone has of its own, as one made by actions/checkout does.
        config = [("extraHeader", ""), ("extraHeader", header), ("followRedirects", "false")]
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        env = {"GIT_CONFIG_COUNT": str(first + len(config)), "GIT_TRACE_REDACT": "1"}
        for index, (key, value) in enumerate(config, first):
            env |= {f"GIT_CONFIG_KEY_{index}": f"http.{url}.{key}", f"GIT_CONFIG_VALUE_{index}": value}
        return env

    def open_pulls(self) -> list[PullDetails]:
        return [shapes.pull_details(self.host, data) for data in self._list("/pulls", state="open")]

    def pull(self, number: int) -> PullDetails:
        try:
            return shapes.pull_details(self.host, self._get(f"{self._root}/pulls/{number}"))
        except ForgeError as error:
            if error.status == 404:
                problem = f"{self.repository}#{number} does not exist on {self.host}, or it is private to this token."
            elif error.status == 401:
                problem = f"{self.host} refused the credentials."
            else:
                raise
            raise ForgeError(f"{problem} {how_to_sign_in(self._host)}", error.status) from None

    def files(self, number: int) -> list[FileChange]:
        return [shapes.file_change(data) for data in self._list(f"/pulls/{number}/files")]

    def read_file(self, path: str, commit: str) -> bytes | None:
        try:
            data = self._get(f"{self._root}/contents/{quote(path)}", ref=commit)
        except ForgeError as error:
            if error.status != 404:
                raise
            return None
        return base64.b64decode(data["content"]) if isinstance(data, dict) and "content" in data else None

    def ci_state(self, commit: str) -> CiState:
        states: set[str] = set()
        for path, key in (("check-runs", "check_runs"), ("status", "statuses")):
            try:
                for page in self._api.pages(f"{self._root}/commits/{commit}/{path}", per_page=100):
                    states |= {item.get("conclusion") or item.get("state") or "pending" for item in page[key]}
            except ForgeError as error:  # A token may be allowed one of the two lists.
                if not error.permanent:
                    raise
        return "failing" if states & _FAILED else "pending" if "pending" in states else "passing" if states else "none"

    def linked_issues(self, details: PullDetails) -> list[str]:
        issues: dict[int, Json] = {}
        with suppress(ForgeError):  # It adds only the issues that were linked by hand.
            pull = self._graphql(shapes.CLOSING_ISSUES, self._about(details.pull.number))["repository"]["pullRequest"]
            for node in filter(None, pull["closingIssuesReferences"]["nodes"]):
                # Another repository's issue may be private to readers of this one.
                if node["repository"]["nameWithOwner"] == details.pull.repository:
                    issues[node["number"]] = node
        for number in list(dict.fromkeys(map(int, _CLOSING.findall(details.description))))[:_MAX_ISSUES]:
            try:
                issues[number] = issues.get(number) or self._get(f"{self._root}/issues/{number}")
            except ForgeError as error:
                if not error.permanent:
                    raise
        return [f"#{number} {issue['title']}\n\n{issue.get('body') or ''}".strip() for number, issue in issues.items()]

    def reviews(self, number: int) -> list[PostedReview]:
        return [shapes.posted_review(data) for data in self._list(f"/pulls/{number}/reviews")]

    def threads(self, number: int) -> list[Thread]:
        try:
            return list(self._threads(number))
        except ForgeError:
            return shapes.threads_without_state(self._list(f"/pulls/{number}/comments"))

    def _threads(self, number: int) -> Iterator[Thread]:
        def page(after: str | None) -> Any:
            return self._query(shapes.THREADS, **self._about(number), after=after)["repository"]["pullRequest"]

        for node in _nodes(page(None)["reviewThreads"], lambda after: page(after)["reviewThreads"]):
            if published := [comment for comment in self._comments_of(node) if comment["state"] != "PENDING"]:
                yield shapes.thread(node, published)

    def _comments_of(self, thread: Json) -> Iterator[Json]:
        def following(after: str) -> Any:
            return self._query(shapes.MORE_COMMENTS, id=thread["id"], after=after)["node"]["comments"]

        return _nodes(thread["comments"], following)

    def conversation(self, number: int) -> list[Comment]:
        return [shapes.comment(data) for data in self._list(f"/issues/{number}/comments")]

    def create_review(self, number: int, payload: Mapping[str, Any]) -> PostedReview:
        try:
            return shapes.posted_review(self._write("POST", f"/pulls/{number}/reviews", payload))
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
        self._signed(lambda: self._graphql(shapes.RESOLVE, {"id": thread.id}))

    def comment(self, number: int, body: str) -> Comment:
        return shapes.comment(self._write("POST", f"/issues/{number}/comments", {"body": body}))

    def _get(self, path: str, **query: str) -> Any:
        return self._signed(lambda: self._api.get(path, **query))

    def _list(self, path: str, **query: str) -> list[Json]:
        pages = self._signed(lambda: list(self._api.pages(self._root + path, per_page=100, **query)))
        return [item for page in pages for item in page]

    def _write(self, method: str, path: str, body: Mapping[str, Any]) -> Any:
        self._before_writing()
        return http.parse_json(self._signed(lambda: self._api.send(method, self._root + path, body)))

    def _before_writing(self) -> None:
        if self.read_only:
            raise ForgeError(f"This run is read-only, so nothing is written to {self.host}.", 403)
        self.check_signed_in()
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

    def _query(self, query: str, **variables: Any) -> Any:
        return self._signed(lambda: http.retrying(lambda: self._graphql(query, variables)))

    def _graphql(self, query: str, variables: Json) -> Any:
        """Errors come with HTTP 200, perhaps beside data that is then incomplete."""
        response = self._api.send("POST", self._host.graphql, {"query": query, "variables": variables})
        answer = http.parse_json(response)
        if answer.get("data") and not answer.get("errors"):
            return answer["data"]
        error = (answer.get("errors") or [{}])[0]
        wait = http.rate_limit_wait(response) if error.get("type") == "RATE_LIMITED" else None
        message = mask(f"{self.host} answered: {error.get('message', 'no data')}")
        raise ForgeError(message, _GRAPHQL_STATUSES.get(error.get("type")), retry_after=wait)


def _nodes(connection: Json, following: Callable[[str], Json]) -> Iterator[Json]:
    yield from filter(None, connection["nodes"])
    while connection["pageInfo"]["hasNextPage"]:
        connection = following(connection["pageInfo"]["endCursor"])
        yield from filter(None, connection["nodes"])
