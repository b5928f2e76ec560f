"""Finding the round to go on with, or the place for a new one."""

from pathlib import Path
from typing import NamedTuple

from assay.change.git import Git, decode
from assay.errors import UsageError
from assay.fix.log import next_round_number
from assay.fix.rollback import offer_restore
from assay.forge.clones import fetch_commit
from assay.forge.protocol import Forge, PullDetails
from assay.mentor.files import exclude_from_git, plain_file, read_if_any, save
from assay.models.routes import has_model
from assay.pulls.discussion import Discussion
from assay.rounds import worktrees
from assay.rounds.artifacts import FOLDER, Artifacts, Journal
from assay.rounds.bot_comments import latest_comments
from assay.rounds.context import RoundContext
from assay.rounds.document import Document
from assay.rounds.record import Decision, Meta
from assay.rounds.repository import document_name, head_remote
from assay.rounds.request import RoundRequest
from assay.settings.schema import Settings


class OpenedRound(NamedTuple):
    context: RoundContext
    is_new: bool
    earlier: list[Decision]
    """A new round starts with these decisions of the round before."""


def open_round(
    request: RoundRequest, git: Git, forge: Forge, details: PullDetails, settings: Settings, discussion: Discussion
) -> OpenedRound:
    pull, name = details.pull, document_name(git, request.review_doc, details.head_branch)
    if git.tracks(FOLDER):
        raise UsageError(f"{FOLDER} is tracked by git, but must hold local state only. Use a checkout without it.")
    fetch_commit(git, forge, details, details.head_sha)
    document = _current_document(git, worktrees.existing(git, request.worktree, pull.number), name, details)
    last = document.latest(pull.repository, pull.number)
    journal = Artifacts(git.folder, pull.number, last.round_number).journal() if last else Journal()
    is_new = not last or _needs_new_round(request, last, journal, details.head_sha, discussion, settings)
    number = last.round_number if last else 0
    if is_new:
        number = max(next_round_number(document.text), number + 1)
    earlier = _decisions_to_carry_over(document, last, journal) if last and is_new and journal.folder else []

    artifacts = Artifacts(git.folder, pull.number, number)
    work = Git(worktrees.folder_for(git, request.worktree, pull.number, number))
    _check_not_elsewhere(artifacts, work.folder, is_new=is_new)
    created = worktrees.create_if_missing(git, work.folder, details.head_sha)
    offer_restore(work, request.consent)
    if is_new or not journal.commit:  # After the commit, an interrupted run may have staged our own files.
        worktrees.check_unstaged(work)
    worktrees.check_branch(work, details, may_be_detached=request.worktree is not None)
    if is_new:
        worktrees.fast_forward(work, details.head_sha)
    context = RoundContext(
        work, head_remote(git, details), name, artifacts, forge, details, discussion, settings, request
    )
    if document.text and (created or not context.document_path.exists()):
        save(context.document_path, document.text)
    exclude_from_git(git.folder, f"{FOLDER}/")
    artifacts.write("worktree.json", _worktree_record(context, created=created))
    return OpenedRound(context, is_new, earlier)


def _current_document(git: Git, previous: Path | None, name: str, details: PullDetails) -> Document:
    """Prefer the worktree's copy. Without one, take the checkout's or the branch's, whichever has later rounds."""
    if previous and (path := plain_file(previous, name)).exists():
        return Document(path, read_if_any(path))
    path = plain_file(git.folder, name)
    pushed = decode(git.run("cat-file", "blob", f"{details.head_sha}:{name}", ok=(0, 128))).replace("\r\n", "\n")
    return Document(path, max(filter(None, [read_if_any(path), pushed]), key=next_round_number, default=""))


def _needs_new_round(
    request: RoundRequest, last: Meta, journal: Journal, head: str, discussion: Discussion, settings: Settings
) -> bool:
    """A round starts only if something is new, so that repeating a command never piles up rounds."""
    has_moved = head not in (last.head_sha, journal.commit)
    if last.status == "live-posted" or journal.finished:
        latest = latest_comments(discussion, settings.default_review_source).provider_review_ids
        return has_moved or any(id not in (None, last.provider_review_ids.get(name)) for name, id in latest.items())
    bot_changes = last.bot_changes(latest_comments(discussion, last.review_source))
    is_stuck = has_moved or last.status == "blocked" or bot_changes
    can_read_more = journal.coverage != "complete" and has_model(settings)
    return request.new_round and bool(is_stuck or can_read_more or request.changes_source(last.review_source))


def _decisions_to_carry_over(document: Document, last: Meta, journal: Journal) -> list[Decision]:
    """Accepted rows become pending again if the round's fixes were never pushed, since they may rest on those."""
    rows = document.decisions(last)
    if not journal.fixed or journal.finished or last.status == "mutation-partial":
        return rows
    return [row.but(verdict="pending", proposed="accepted") if row.verdict == "accepted" else row for row in rows]


def _check_not_elsewhere(artifacts: Artifacts, folder: Path, *, is_new: bool) -> None:
    journal = artifacts.journal()
    if journal.folder in ("", str(folder)) or not Path(journal.folder).exists():
        return
    if is_new or ((journal.fixed or journal.commit) and not journal.finished):
        flag = "no --worktree" if Path(journal.folder) == artifacts.root else f"--worktree {journal.folder}"
        raise UsageError(f"Round {artifacts.round_number} is kept in {journal.folder}. Go on there, with {flag}.")


def _worktree_record(context: RoundContext, *, created: bool) -> dict[str, object]:
    return {
        "status": "ready",
        "repo_path": context.artifacts.root,
        "worktree_path": context.work.folder,
        "review_doc_path": context.document_path,
        "created": created,
        "reused": not created and context.work.folder != context.artifacts.root,
        "push_remote": context.remote,
        "push_branch": context.details.head_branch,
        "expected_head_sha": context.details.head_sha,
        "actual_head_sha": context.work.commit("HEAD"),
        "round_number": context.number,
        "artifact_dir": context.artifacts.name,
    }
