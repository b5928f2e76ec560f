"""GraphQL nodes as one token sees them. A connection is a function that returns its items and their shape."""

from tests.support.github.accounts import at_least
from tests.support.github.shapes import ids, stamp
from tests.support.github.wire import Refusal

CHANGE_TYPES = {"removed": "DELETED"}


class Failure(Exception):
    """An error that GitHub gives to a well-formed query."""

    def __init__(self, kind, message):
        super().__init__(message)
        self.type = kind


def _identity(typename, prefix, thing):
    # `databaseId` is left out: it is deprecated, and too small for today's ids.
    return {"__typename": typename, "id": ids(prefix, thing)["node_id"], "fullDatabaseId": str(thing.id)}


def _actor(account):
    if account is None or account.deleted:
        return None
    return _identity(account.type, "U", account) | {"login": account.graphql_login, "name": None}


def _commit(sha):
    return sha and {"__typename": "Commit", "oid": sha, "abbreviatedOid": sha[:7]}


def _file(file):
    change = CHANGE_TYPES.get(file.status, file.status.upper())
    return {"path": file.path, "additions": file.count("+"), "deletions": file.count("-"), "changeType": change}


class Nodes:
    def __init__(self, hub, token):
        self.hub, self.token, self.viewer = hub, token, token.account

    def root(self):
        budget = {"limit": 5000, "remaining": 4999, "used": 1, "cost": 1, "resetAt": stamp(self.hub.now() + 3600)}
        return {
            # Here alone, a bot's login keeps its suffix.
            "viewer": _actor(self.viewer) | {"login": self.viewer.login},
            "repository": self.find_repository,
            "node": self.find_node,
            "rateLimit": budget,
            "resolveReviewThread": lambda input: self.set_resolver(input["threadId"], self.viewer),
            "unresolveReviewThread": lambda input: self.set_resolver(input["threadId"], None),
            "addPullRequestReviewThreadReply": self.reply,
        }

    def require(self, allowed):
        if not allowed:
            raise Failure("FORBIDDEN", self.token.denial())

    def find_repository(self, owner, name, **_):
        repo = self.hub.repositories.get(f"{owner}/{name}".lower())
        if repo is None or self.token.role(repo) == "none":
            raise Failure("NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'.")
        return self.repository(repo)

    def _pulls(self):
        repos = [repo for repo in self.hub.repositories.values() if self.token.role(repo) != "none"]
        return [pull for repo in repos for pull in repo.pulls]

    def _threads(self, pull):
        return [thread for thread in pull.threads if thread.comments[0].review.visible_to(self.viewer)]

    def _reviews(self, pull, states=None, author=None):
        reviews = [review for review in pull.reviews if review.visible_to(self.viewer)]
        return [r for r in reviews if (not states or r.state in states) and author in (None, r.user.graphql_login)]

    def find_thread(self, id):
        for thread in (thread for pull in self._pulls() for thread in self._threads(pull)):
            if thread.id == id:
                return thread
        raise Failure("NOT_FOUND", f"Could not resolve to a node with the global id of '{id}'")

    def find_node(self, id):
        for pull in self._pulls():
            kinds = [("PR", [pull], self.pull), ("PRR", self._reviews(pull), self.review)]
            for prefix, things, shape in [*kinds, ("PRRC", pull.comments, self.comment)]:
                for thing in things if id.startswith(f"{prefix}_") else []:
                    if ids(prefix, thing)["node_id"] == id:
                        return shape(thing)
        return self.thread(self.find_thread(id))

    def can_resolve(self, pull):
        member = self.viewer is pull.user or at_least(self.token.role(pull.repo), "write")
        return member and self.token.allows("contents", "write") and self.token.allows("pull_requests", "write")

    def set_resolver(self, thread_id, account):
        thread = self.find_thread(thread_id)
        self.require(self.can_resolve(thread.pull))
        thread.resolved_by = account
        return {"thread": self.thread(thread), "clientMutationId": None}

    def reply(self, input):
        thread = self.find_thread(input["pullRequestReviewThreadId"])
        self.require(self.token.allows("pull_requests", "write"))
        try:
            return {"comment": self.comment(thread.reply(self.viewer, input["body"])), "clientMutationId": None}
        except Refusal as refusal:
            raise Failure("UNPROCESSABLE", refusal.reply.data["errors"][0]["message"]) from refusal

    def repository(self, repo):
        def numbered(number, typename):
            issue = repo.issues.get(number)
            if issue is None or issue.is_pull != (typename == "PullRequest"):
                raise Failure("NOT_FOUND", f"Could not resolve to a {typename} with the number of {number}.")
            self.require(not repo.private or self.token.allows("pull_requests" if issue.is_pull else "issues", "read"))
            return self.pull(issue) if issue.is_pull else self.issue(issue)

        return _identity("Repository", "R", repo) | {
            "name": repo.name,
            "nameWithOwner": repo.full_name,
            "owner": _actor(repo.owner),
            "url": repo.url,
            "isPrivate": repo.private,
            "viewerPermission": None if self.token.is_integration else self.token.role(repo).upper(),
            "pullRequest": lambda number: numbered(number, "PullRequest"),
            "issue": lambda number: numbered(number, "Issue"),
        }

    def written(self, repo, thing, created):
        return {
            "author": _actor(thing.user),
            "authorAssociation": repo.association(thing.user),
            "editor": _actor(editor) if (editor := getattr(thing, "editor", None)) else None,
            "viewerDidAuthor": thing.user is self.viewer,
            "body": thing.body or "",
            "isMinimized": False,
            "reactionGroups": [],
            **dict.fromkeys(["createdAt", "updatedAt", "publishedAt"], stamp(created)),
        }

    def issue(self, issue):
        return {
            **_identity("Issue", "I", issue),
            **self.written(issue.repo, issue, issue.created),
            "number": issue.number,
            "title": issue.title,
            "url": issue.url,
            "state": issue.state.upper(),
            "closed": issue.state != "open",
            "updatedAt": stamp(issue.updated),
            "repository": lambda: self.repository(issue.repo),
            "labels": lambda **_: (issue.labels, lambda name: {"name": name}),
            "comments": lambda **_: (issue.issue_comments, self.issue_comment),
        }

    def issue_comment(self, comment):
        written = self.written(comment.issue.repo, comment, comment.created)
        return (
            _identity("IssueComment", "IC", comment)
            | written
            | {"url": f"{comment.issue.url}#issuecomment-{comment.id}"}
        )

    def pull(self, pull):
        readable = not pull.repo.private or self.token.allows("issues", "read")
        return {
            **self.issue(pull),
            **_identity("PullRequest", "PR", pull),
            "state": "MERGED" if pull.merged else pull.state.upper(),
            "merged": pull.merged,
            "isDraft": pull.draft,
            "isCrossRepository": pull.head_repo is not pull.repo,
            "headRefName": pull.branch,
            "headRefOid": pull.head_sha,
            "baseRefName": pull.base,
            "baseRefOid": pull.base_sha,
            "headRepository": lambda: pull.head_repo and self.repository(pull.head_repo),
            "additions": lambda: sum(file.count("+") for file in pull.files().values()),
            "deletions": lambda: sum(file.count("-") for file in pull.files().values()),
            "changedFiles": lambda: len(pull.files()),
            "reviewDecision": pull.decision,
            "files": lambda: (list(pull.files().values()), _file),
            "commits": lambda: (pull.commits(), lambda c: {"commit": _commit(c.sha) | {"message": c.message}}),
            "reviews": lambda **filters: (self._reviews(pull, **filters), self.review),
            "reviewThreads": lambda: (self._threads(pull), self.thread),
            "closingIssuesReferences": lambda **_: (pull.closing_issues if readable else [], self.issue),
        }

    def review(self, review):
        return {
            **_identity("PullRequestReview", "PRR", review),
            **self.written(review.pull.repo, review, review.created),
            "state": review.state,
            "url": f"{review.pull.url}#pullrequestreview-{review.id}",
            "submittedAt": None if review.pending else stamp(review.created),
            "commit": _commit(review.commit_id),
            "comments": lambda: (review.comments, self.comment),
        }

    def place(self, thread):
        return {
            "path": thread.path,
            "subjectType": "LINE" if thread.original_line else "FILE",
            "line": lambda: thread.line if thread.original_line else 1,
            "originalLine": thread.original_line or 1,
            "startLine": lambda: thread.start_line,
            "originalStartLine": thread.original_start_line,
            "pullRequest": lambda: self.pull(thread.pull),
        }

    def thread(self, thread):
        allowed = self.can_resolve(thread.pull)
        return self.place(thread) | {
            "__typename": "PullRequestReviewThread",
            "id": thread.id,
            "diffSide": thread.side,
            # A thread on one line has a start line too; only `startDiffSide` tells a range.
            "startLine": lambda: thread.start_line or thread.line,
            "startDiffSide": thread.start_side,
            "isOutdated": lambda: thread.outdated,
            "isResolved": thread.resolved,
            "isCollapsed": thread.resolved,
            "resolvedBy": thread.resolved_by and self.resolver(thread.resolved_by),
            "viewerCanResolve": allowed and not thread.resolved,
            "viewerCanUnresolve": allowed and thread.resolved,
            "viewerCanReply": self.token.allows("pull_requests", "write"),
            "comments": lambda skip=0: (thread.comments[skip:], self.comment),
        }

    def resolver(self, account):
        """The schema types this as a User, so a bot keeps its suffix, as the viewer does."""
        return None if account.deleted else _actor(account) | {"login": account.login}

    def comment(self, comment):
        thread, review = comment.thread, comment.review
        return {
            **_identity("PullRequestReviewComment", "PRRC", comment),
            **self.written(thread.pull.repo, comment, review.created),
            **self.place(thread),
            "url": f"{thread.pull.url}#discussion_r{comment.id}",
            "state": "PENDING" if review.pending else "SUBMITTED",
            "diffHunk": thread.diff_hunk,
            "outdated": lambda: thread.outdated,
            "commit": lambda: _commit(thread.commit_id if thread.outdated else thread.pull.head_sha),
            "originalCommit": _commit(thread.commit_id),
            "replyTo": lambda: comment.in_reply_to and self.comment(comment.in_reply_to),
            "pullRequestReview": lambda: self.review(review),
        }
