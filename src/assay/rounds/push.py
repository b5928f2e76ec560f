"""The round's commit and its push. The local branch moves only once the remote has it."""

from typing import NamedTuple

from assay.change.git import Git, GitError, decode
from assay.errors import AssayError, UsageError
from assay.fix import commits
from assay.fix.commits import NO_HOOKS, Entry, contains
from assay.mentor.files import plain_file
from assay.rounds.context import RoundContext
from assay.rounds.record import Meta

_SECONDS = 300


class PendingPush(NamedTuple):
    remote: str
    files: list[str]
    """The files that go into the round's commit."""
    commits: list[str]
    """The user's own unpushed commits, which are pushed with it."""


def pending_push(context: RoundContext, meta: Meta) -> PendingPush:
    if not contains(context.work, meta.head_sha):
        raise UsageError(f"{context.work.folder} lacks {meta.head_sha[:7]}, so a push would not be a fast-forward.")
    commits = context.work.text("log", "--no-show-signature", "--format=%h %s", f"{meta.head_sha}..HEAD")
    return PendingPush(context.remote, sorted(_files_to_commit(context)), commits.split("\n") if commits else [])


def uncommitted_edits(context: RoundContext) -> list[str]:
    """List the files that the user edited, and might wrongly expect the round to push."""
    edited = decode(context.work.run("diff", "--name-only", "-z", "HEAD")).split("\0")[:-1]
    return sorted({*edited} - {context.document_name, *context.artifacts.journal().fixed})


def remote_head(context: RoundContext) -> str | None:
    """Ask git, because the forge's API can lag behind a push: https://github.com/tanium/octobot/pull/75"""
    git, url = _authenticated_git(context)
    ref = f"refs/heads/{context.details.head_branch}"
    rows = git.run_remote("ls-remote", "--", url, ref, timeout=_SECONDS).decode(errors="replace").split("\n")
    return next((commit for commit, _, name in (row.partition("\t") for row in rows) if name == ref), None)


def commit_and_push(context: RoundContext, meta: Meta) -> None:
    work, entries = context.work, _files_to_commit(context)
    parent = commit = work.text("rev-parse", "HEAD")
    if entries:
        has_fixes = entries.keys() - {context.document_name}
        subject = commits.subject_for(work, "fix" if has_fixes else "docs", meta.ticket_id)
        commit = commits.build_commit(work, parent, entries, subject)
    if commit == meta.head_sha:
        return
    context.artifacts.update_journal(folder=str(work.folder), parent=parent, commit=commit)
    target = f"{commit}:refs/heads/{context.details.head_branch}"
    only_this = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
    try:
        git, _ = _authenticated_git(context)
        git.run_remote(*NO_HOOKS, "push", *only_this, "--", context.remote, target, timeout=_SECONDS)
    except GitError as error:
        if remote_head(context) != commit:  # A push can succeed although its answer is lost.
            raise AssayError(f"The push failed, so no reply was posted. {error}") from None


def follow_push(context: RoundContext) -> None:
    """Bring the work tree's branch and index up to the pushed commit, unless the user has moved on."""
    work, journal = context.work, context.artifacts.journal()
    if journal.parent and journal.commit and work.commit("HEAD") == journal.parent != journal.commit:
        paths = (context.document_name, *journal.fixed)
        index = {
            path: entry
            for path in paths
            if (entry := commits.committed(work, path, journal.commit))
            and commits.staged(work, path) == commits.committed(work, path)
        }
        commits.advance(work, journal.parent, journal.commit, index)


def _files_to_commit(context: RoundContext) -> dict[str, Entry]:
    """Only the fixed files and the document are ever committed."""
    work, fixed, entries = context.work, context.artifacts.journal().fixed, {}
    is_ignored = work.run("check-ignore", "--", context.document_name, ok=(0, 1))
    for path in [*fixed, *([] if is_ignored else [context.document_name])]:
        file, old = plain_file(work.folder, path), commits.committed(work, path)
        blob = commits.store(work, path, file.read_bytes()) if file.is_file() else None
        if blob == (old and old.blob):
            continue
        if not blob or blob != fixed.get(path, blob):
            raise UsageError(f"{file} was edited after Assay fixed it. Commit that file yourself, or undo your edit.")
        entries[path] = Entry(old.mode if old else "100644", blob)
    return entries


def _authenticated_git(context: RoundContext) -> tuple[Git, str]:
    url = context.work.text("remote", "get-url", "--push", "--", context.remote)
    return context.work.with_env(**context.forge.git_environment(url)), url
