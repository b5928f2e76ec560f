"""A host with only the pull request's own routes and sparse JSON, such as a proxy or somebody's test server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.auditing import auditor
from tests.support.pulls import AFTER, BEFORE, CRASH, OFF_BY_ONE, pauses, seeing

__all__ = ["pauses"]

PULL = "/repos/acme/shop/pulls/7"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        found = self.server.routes.get(self.path.partition("?")[0])
        self.answer(404 if found is None else 200, {"message": "Not Found"} if found is None else found)

    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != f"{PULL}/reviews":
            return self.answer(404, {"message": "Not Found"})
        reviews = self.server.routes[self.path]
        reviews.append({"id": len(reviews) + 1, "user": {"login": "reviewer"}, "body": sent["body"]})
        self.server.sent.append(sent)
        return self.answer(self.server.status, {"id": len(reviews)})

    def answer(self, status, value):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def host(repo, monkeypatch):
    repo.branch(BEFORE, AFTER)
    base, head = (repo.git("rev-parse", name).strip() for name in ("HEAD^", "HEAD"))
    patches = {path: "@@" + repo.git("diff", base, head, "--", path).partition("@@")[2].rstrip("\n") for path in AFTER}
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pull = {"number": 7, "head": {"sha": head}, "base": {"sha": base}, "changed_files": 2}
        server.sent, server.status = [], 200
        server.routes = {
            PULL: server.pull,
            f"{PULL}/files": [{"filename": path, "patch": patch} for path, patch in patches.items()],
            f"{PULL}/reviews": [],
            f"{PULL}/comments": [],
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("GITHUB_API_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("GITHUB_TOKEN", "a-token")
        yield server
        server.shutdown()


@pytest.mark.parametrize("code_from", ["clone_url", "clone", "diff"])
def test_a_review_is_posted_once(host, repo, assay, code_from):
    if code_from == "clone_url":
        host.pull["base"]["repo"] = {"clone_url": str(repo.path)}
    command = ("review", "acme/shop#7", "--post", "--yes", *(("-C", repo.path) if code_from == "clone" else ()))
    results = [assay.answering(seeing(CRASH, OFF_BY_ONE), *command) for _ in range(2)]
    assert [result.code for result in results] == [0, 0], results[0].err
    [sent] = host.sent
    assert [(comment["path"], comment["line"]) for comment in sent["comments"]] == [("cart.py", 16), ("page.py", 2)]
    assert ("source was not read" in sent["body"]) == (code_from == "diff")


def test_a_review_that_arrived_is_not_sent_again_although_the_account_is_unknown(host, repo, assay):
    host.status = 502
    assert assay("review", "acme/shop#7", "--post", "--yes", "-C", repo.path).code == 0
    assert len(host.sent) == 1


def test_a_triage_reads_the_plain_list_of_comments(host, repo, assay):
    host.routes[f"{PULL}/comments"].append({"id": 1, "path": "cart.py", "line": 16, "body": "It may be empty."})
    result = assay.answering(auditor(), "triage", "acme/shop#7", "-C", repo.path)
    assert [finding["audit"]["outcome"] for finding in result.json["findings"]] == ["actionable"]
