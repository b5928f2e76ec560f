"""GitHub's JSON as Assay's types, and Assay's review as GitHub's JSON."""

from typing import Any

from assay.change.diff import parse_hunks
from assay.change.model import CiState, FileChange, FileStatus
from assay.change.skip_rules import NO_PATCH
from assay.findings.draft import InlineComment, ReviewDraft
from assay.findings.review import Pull
from assay.forge.protocol import Account, Comment, Host, PostedReview, PullDetails, Refusal, Size, Thread

Json = dict[str, Any]

_EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
_FAILED = {"failure", "error", "timed_out", "action_required", "startup_failure"}
_MEMBERS = {"OWNER", "MEMBER", "COLLABORATOR"}
_STATUSES: dict[str, FileStatus] = {"added": "added", "copied": "added", "removed": "deleted", "renamed": "renamed"}
_REFUSALS: dict[Refusal, tuple[str, ...]] = {
    "draft": ("one pending review",),
    "verdict": ("your own pull request", "not permitted to approve", "only approve open", "not mergeable"),
    "commit": ("commitoid",),
    "anchors": ("could not be resolved", "review thread", "submitted too quickly", "position", "part of the diff"),
}


def review_request(draft: ReviewDraft) -> Json:
    """The body of a create-review request, which `--format github` also prints."""

    def inline(comment: InlineComment) -> Json:
        start = {"start_line": comment.lines[0], "start_side": comment.side} if len(comment.lines) > 1 else {}
        return {"path": comment.path, **start, "line": comment.lines[-1], "side": comment.side, "body": comment.body}

    comments = list(map(inline, draft.comments))
    return {"commit_id": draft.commit, "event": draft.verdict.upper(), "body": draft.body, "comments": comments}


def refusal(message: str) -> Refusal:
    return next((kind for kind, texts in _REFUSALS.items() if any(text in message.lower() for text in texts)), "other")


def ci_state(states: set[str]) -> CiState:
    return "failing" if states & _FAILED else "pending" if "pending" in states else "passing" if states else "none"


def account(user: Json | None) -> Account:
    if not user or user["login"] == "ghost":
        return Account("")
    login = user["login"]
    if user.get("__typename") == "Bot":
        return Account(f"{login.removesuffix('[bot]')}[bot]", True)
    if user.get("type") == "Bot" and login == "Copilot":  # Its name on inline comments only.
        return Account("copilot-pull-request-reviewer[bot]", True)
    return Account(login, user.get("type") == "Bot" or login.endswith("[bot]"))


def pull_details(host: Host, repository: str, data: Json) -> PullDetails:
    """Only the number and the commits are needed. A proxy may leave out the rest."""
    base, head, number = data["base"], data["head"], data["number"]
    base_repository = base.get("repo") or {}
    repository = base_repository.get("full_name", repository)
    size = Size(*(data.get(key, 0) for key in ("changed_files", "additions", "deletions")))
    return PullDetails(
        pull=Pull(
            host=host.name,
            repository=repository,
            number=number,
            url=data.get("html_url") or f"{host.origin}/{repository}/pull/{number}",
            state="merged" if data.get("merged_at") or data.get("merged") else data.get("state", "open").lower(),
            draft=bool(data.get("draft")),
            base_branch=base.get("ref", ""),
        ),
        title=data.get("title") or "",
        description=data.get("body") or "",
        author=account(data.get("user")),
        labels=tuple(label["name"] for label in data.get("labels") or ()),
        head_sha=head["sha"],
        head_branch=head.get("ref", ""),
        head_repository=(head.get("repo") or {}).get("full_name"),
        base_sha=base["sha"],
        clone_url=base_repository.get("clone_url", ""),
        updated_at=data.get("updated_at", ""),
        size=size if "changed_files" in data else None,
        merged_at=data.get("merged_at"),
    )


def file_change(data: Json) -> FileChange:
    path, status = data["filename"], _STATUSES.get(data.get("status", ""), "modified")
    old_path = data.get("previous_filename") or path if status == "renamed" else path
    if data.get("patch"):
        return FileChange(path, old_path, status, parse_hunks(data["patch"] + "\n"))
    # GitHub counts no lines in a binary, and sometimes none in a very large text file either.
    unchanged = not data.get("changes") and (status == "renamed" or data.get("sha") == _EMPTY_BLOB)
    return FileChange(path, old_path, status, skipped=None if unchanged else NO_PATCH)


def posted_review(data: Json) -> PostedReview:
    return PostedReview(
        id=data["id"],
        author=account(data.get("user")),
        state=data.get("state", "commented").lower(),
        body=data.get("body") or "",
        url=data.get("html_url", ""),
        commit=data.get("commit_id"),
        submitted_at=data.get("submitted_at"),
    )


def comment(data: Json) -> Comment:
    author, body = account(data.get("user")), data.get("body") or ""
    url, created_at = data.get("html_url", ""), data.get("created_at", "")
    review_id, is_by_member = data.get("pull_request_review_id"), data.get("author_association") in _MEMBERS
    # REST names no editor, and an inline comment's time also changes without an edit.
    may_be_altered = not review_id and (data.get("updated_at") or created_at) != created_at
    return Comment(data["id"], author, body, url, created_at, review_id, is_by_member, may_be_altered)


def thread(node: Json, comments: list[Json]) -> Thread:
    line, start = (
        (node["line"], node["startLine"]) if node["line"] else (node["originalLine"], node["originalStartLine"])
    )
    return Thread(
        id=node["id"],
        path=node["path"],
        line=None if node["subjectType"] == "FILE" else line,
        start_line=start if node["startDiffSide"] == node["diffSide"] else None,
        side=node["diffSide"],
        resolved=node["isResolved"],
        outdated=node["isOutdated"],
        diff_hunk=comments[0]["diffHunk"],
        comments=tuple(map(_thread_comment, comments)),
        resolved_by=account(node["resolvedBy"]),
    )


def _thread_comment(node: Json) -> Comment:
    review = node["pullRequestReview"]
    review_id = int(review["fullDatabaseId"]) if review else None
    author, is_by_member = account(node["author"]), node.get("authorAssociation") in _MEMBERS
    is_altered = bool(node.get("editor")) and not account(node["editor"]).is_same(author)
    id, body = int(node["fullDatabaseId"]), node["body"]
    return Comment(id, author, body, node["url"], node["createdAt"], review_id, is_by_member, is_altered)


def threads_without_state(comments: list[Json]) -> list[Thread]:
    """Threads rebuilt from the REST list of inline comments, which does not say which are resolved."""
    grouped: dict[int, list[Json]] = {}
    for data in sorted(comments, key=lambda data: data["id"]):
        grouped.setdefault(data.get("in_reply_to_id") or data["id"], []).append(data)
    return list(map(_thread_without_state, grouped.values()))


def _thread_without_state(comments: list[Json]) -> Thread:
    first, on_file = comments[0], comments[0].get("subject_type") == "file"
    return Thread(
        id=None,
        path=first["path"],
        line=None if on_file else first.get("line") or first.get("original_line"),
        start_line=first.get("start_line" if first.get("line") else "original_start_line"),
        side=first.get("side") or "RIGHT",
        resolved=False,
        outdated=not on_file and not first.get("line"),
        diff_hunk=first.get("diff_hunk", ""),
        comments=tuple(map(comment, comments)),
    )
