"""Clone, fetch and push, through `git http-backend`."""

import re
import subprocess
from contextlib import nullcontext
from urllib.parse import urlencode

from tests.support.github.accounts import at_least
from tests.support.github.bare import git_environment
from tests.support.github.wire import Reply

PATH = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)")
CHALLENGE = {"WWW-Authenticate": 'Basic realm="GitHub"'}
PLAIN = {"Content-Type": "text/plain"}


def serve(hub, request, token):
    name, action = PATH.fullmatch(request.path).groups()
    repo = hub.repositories.get(name.lower())
    level = "write" if "git-receive-pack" in (action, request.query.get("service")) else "read"
    if not hub.git_access:
        return Reply(403, b"Git access is disabled.", PLAIN)
    if repo is None or repo.private or level == "write":
        if token is None:
            return Reply(401, b"Authentication required.", PLAIN | CHALLENGE)
        if repo is None or token.role(repo) == "none":
            return Reply(404, b"Repository not found.", PLAIN)
        if not (at_least(token.role(repo), level) and token.allows("contents", level)):
            return Reply(403, f"Permission to {name} denied to {token.account.login}.".encode(), PLAIN)
    pushing = action == "git-receive-pack"
    with hub.lock if pushing else nullcontext():
        reply = _backend(repo, action, request)
        if pushing:
            repo.pushed()
    return reply


def _backend(repo, action, request):
    environment = git_environment() | {
        "GIT_PROJECT_ROOT": str(repo.git.path),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        "PATH_INFO": f"/{action}",
        "QUERY_STRING": urlencode(request.query),
        "REQUEST_METHOD": request.method,
        "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        "CONTENT_LENGTH": str(len(request.body)),
        "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
    }
    done = subprocess.run(["git", "http-backend"], input=request.body, env=environment, capture_output=True)
    head, _, body = done.stdout.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
    return Reply(int(headers.pop("Status", "200")[:3]), body, headers)
