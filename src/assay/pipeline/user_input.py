"""What the user tells about a change: a PR document, the author, the ticket, references and a conversation."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from assay.change.model import Change
from assay.change.secrets import mask
from assay.change.skip_rules import DESCRIBES_THE_CHANGE
from assay.checks.description.own_block import without_block
from assay.checks.description.parse import LOGIN, MAX_CHARACTERS, read_document, split_off_bots
from assay.checks.description.tickets import derive_ticket, other_tickets
from assay.errors import UsageError
from assay.pipeline.comments import CommentSource
from assay.pipeline.document_comments import Pasted, read_sidecar
from assay.pipeline.request import Request
from assay.settings.load import read_user_file
from assay.settings.presets import Preset

_TICKET = re.compile(r"#?\w[\w.-]{0,59}")


class Described(NamedTuple):
    change: Change
    ticket: str | None = None
    read_comments: Callable[[], CommentSource] | None = None
    """Reads the review bots' comments that came with the PR document."""


def describe_change(change: Change, request: Request, preset: Preset) -> Described:
    """Flags win over the PR document, which replaces the forge's title and description but not its author."""
    change, _, read_comments = _with_document(change, request.pr_doc) if request.pr_doc else Described(change)
    intent = replace(change.intent, author=checked_login(request.author)) if request.author else change.intent
    if intent.description and (written := without_block(intent.description)) != intent.description:
        intent = replace(intent, description=written, has_draft=True)
    if preset.bot_summaries == "hidden" and intent.description and len(intent.description) <= MAX_CHARACTERS:
        intent = replace(intent, description=split_off_bots(intent.description)[0])
    change = replace(change, intent=intent)
    ticket = _checked_ticket(request.ticket) if request.ticket else derive_ticket(change)
    if outside := other_tickets(change, ticket):
        files = (replace(file, scope="out") if file.path in outside else file for file in change.files)
        change = replace(change, files=tuple(files))
    return Described(change, ticket, read_comments)


def read_references(paths: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """Each document's name and text. One entry may hold several paths, separated by commas."""
    files = (Path(name.strip()).expanduser() for entry in paths for name in entry.split(",") if name.strip())
    return tuple((file.name, mask(read_user_file(file))) for file in files)


def read_conversation(text_or_path: str | None) -> str:
    text = text_or_path or ""
    # Unlike Path.is_file, this does not raise on text that is too long for a path.
    return mask(read_user_file(Path(text)) if os.path.isfile(text) else text)  # noqa: PTH113


def checked_login(login: str) -> str:
    login = login.strip().removeprefix("@")
    if not re.fullmatch(LOGIN, login, re.ASCII):
        raise UsageError(f"{login!r} is not a login. It has only letters, digits, `-`, `_` and `.`.")
    return login


def _checked_ticket(ticket: str) -> str:
    ticket = ticket.strip("[] ")
    if not _TICKET.fullmatch(ticket) or ".." in ticket:
        raise UsageError(f"{ticket!r} is not a ticket. Write it like ACME-595.")
    return ticket.upper()


def _with_document(change: Change, path: Path) -> Described:
    text = mask(read_user_file(path, max_bytes=1_000_000))
    if not text.strip():
        raise UsageError(f"{path} is empty. Write the description in it, or leave out --pr-doc.")
    sidecar = path.with_suffix(".review-data.json")
    document = read_document(text, has_byline=sidecar.is_file())
    if len(document.description) > MAX_CHARACTERS:
        raise UsageError(f"The description in {path} is over the limit of {MAX_CHARACTERS:,} characters.")
    intent = replace(
        change.intent,
        title=document.title or change.intent.title,
        author=change.intent.author or document.author,
        description=document.description,
    )
    # Left in the diff, these two would show the reviewers what the bots said.
    root = change.checkout and change.checkout.resolve()
    own = {
        real.relative_to(root).as_posix()
        for p in (path, sidecar)
        if root and (real := p.resolve()).is_relative_to(root)
    }
    files = (replace(f, hunks=(), skipped=DESCRIBES_THE_CHANGE) if f.path in own else f for f in change.files)
    said = partial(read_sidecar, sidecar) if sidecar.is_file() else partial(Pasted, document.bot_sections)
    has_comments = sidecar.is_file() or document.bot_sections
    return Described(replace(change, intent=intent, files=tuple(files)), None, said if has_comments else None)
